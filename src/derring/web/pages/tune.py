"""The Tune page: the options that come closest to a designer's goals."""

from typing import Any, NamedTuple

from markupsafe import Markup

from derring.errors import InputError
from derring.settings.model import Task
from derring.settings.registry import HD, NEEDS_HIT
from derring.study.tune import tune
from derring.web.controls import swept
from derring.web.study import Display, Study, drawn
from derring.web.visit import Visit

_MOST_GOALS = 12


class GoalBoxes(NamedTuple):
    kind: str
    level: str
    chance: str


def _goals(visit: Visit, study: Study) -> list[GoalBoxes]:
    """Those that are filled in, and one more row to fill."""
    classes, fighter = study.playing.game.classes, study.playing.game.typical[True].name
    usual = {0: ("2", "30"), 1: ("6", "60")}
    goals = [
        GoalBoxes(
            visit.one_of(f"class.{n}", classes, fighter),
            visit.raw(f"level.{n}", level),
            visit.raw(f"chance.{n}", chance),
        )
        for n in range(_MOST_GOALS)
        for level, chance in [usual.get(n, ("", ""))]
    ]
    last = max((n for n, goal in enumerate(goals, 1) if goal.level or goal.chance), default=0)
    return goals[: last + 1]


def show(visit: Visit) -> dict[str, Any]:
    study, results = Study(visit), Markup()
    goals, variants = _goals(visit, study), study.variants()
    typed = study.offer("More settings", study.bearing((NEEDS_HIT, HD), Task.TUNE))
    with visit.trying():
        study.ready()
        filled = [goal for goal in goals if goal.level.strip() or goal.chance.strip()]
        if not filled or not all(goal.level.strip() and goal.chance.strip() for goal in filled):
            raise InputError("Give each goal a level and a chance.")
        wanted = [f"{goal.kind} {goal.level.strip()}={goal.chance.strip().rstrip('%')}%" for goal in filled]
        found = tune(
            variants[0],
            wanted,
            game=study.playing,
            table=study.table,
            ac=swept(visit.text("ac", "14")) or None,
            **typed,
        )
        title, *rest = found.report()
        results = drawn(visit, Display([f"{getattr(title, 'text', '')}."], [found.picture()], rest))
        if visit.verb == "keep-tuned":
            name = f"{found.rule.name}-tuned"
            visit.go(f"#write?draft={visit.desk.add_draft(name, found.tuned(visit.desk.folder / 'drafts' / name))}")
    return study.shown(results=results, goals=goals)
