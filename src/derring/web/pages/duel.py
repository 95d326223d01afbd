"""The Duel page: one against one, solved exactly."""

from typing import Any

from derring.errors import InputError
from derring.fight.tactics import POLICY_WORDS
from derring.report.blocks import percent
from derring.report.charts import Chart, Line
from derring.settings.model import Task
from derring.web.pages.playtest import fight_settings, stunts_of
from derring.web.study import Display, Study, drawn
from derring.web.visit import Visit

_OTHER = "*other"


def show(visit: Visit) -> dict[str, Any]:
    study, typed = Study(visit), dict[str, Any]()
    party = [named.name for named in study.table.side("party")]
    stunts = {name: words for name, words in stunts_of(study).items() if name == words}
    who, stunt = (
        visit.one_of("who", [*party, _OTHER], next(iter(party), _OTHER)),
        visit.one_of("stunt", stunts, next(iter(stunts))),
    )
    with visit.trying():
        typed = fight_settings(study, Task.DUEL)
        study.ready()
        typed |= {
            "as_": visit.text("someone") if who == _OTHER else who,
            "vs": visit.text("foe", "ogre"),
            "stunt": stunt,
        }
        if not (typed["as_"] and typed["vs"]):
            raise InputError("Name the two who fight.")
    if visit.verb == "work":
        study.ready()
        visit.reply["results"] = drawn(visit, _solved(study, typed))
    return study.long_work(party=party, who=who, stunts=stunts, stunt=stunt)


def _solved(study: Study, typed: dict[str, Any]) -> Display:
    from derring.fight.duel import duel

    solved = duel(study.table, **typed)
    me, foe = (member.creature.name for member in solved.plan.members)
    wins = {policy: chances[0] for policy, chances in solved.policies.items()}
    lead = f"{me} beats {foe} {percent(wins['never'])} of the time without stunts"
    lead += f", and {percent(wins['best'])} with the best use of {typed['stunt']}." if "best" in wins else "."
    bars = [Line(f"{me}, with {POLICY_WORDS[policy]}", [0], [win]) for policy, win in wins.items()]
    return Display(
        [lead],
        [Chart(f"{me}'s chance to win", "", {"": bars}, "chance to win")],
        solved.report()[1:],
        solved.format("csv"),
    )
