"""The Compare page: several rules on the same characters and foes."""

from math import prod
from typing import Any

from markupsafe import Markup

from derring.errors import LimitError
from derring.settings.model import Task
from derring.settings.registry import DEFENCE, FOE_SAVE, HD, NEEDS_HIT
from derring.study import verdicts
from derring.study.compare import compare
from derring.web.controls import swept
from derring.web.study import WAYS, Display, Study, drawn
from derring.web.visit import Visit

_MOST_VALUES = 60


def show(visit: Visit) -> dict[str, Any]:
    study, results = Study(visit, several=True), Markup()
    game, party = study.playing.game, [named.name for named in study.table.side("party")]
    usual = [] if visit.text("others") else [kind.name for kind in (game.typical[True], game.typical[False])]
    spelt = {each: kind.name for each, kind in game.class_names.items()}
    if "class" in visit.fields:  # a class of another game may go by another name in this one
        visit.put("class", *(spelt.get(each, each) for each in visit.fields["class"]))
    classes = visit.ticked("class", game.classes, usual)
    people, levels, ac = visit.ticked("who", party), swept(visit.text("levels")), swept(visit.text("ac", "14"))
    stunts = study.table.repertoire.stunts
    stunt, variants = visit.one_of("stunt", ["", *stunts], ""), study.variants()
    typed = study.offer("More settings", study.bearing((NEEDS_HIT, HD, DEFENCE, FOE_SAVE, *WAYS), Task.ODDS))
    with visit.trying():
        study.ready()
        others = [part.strip() for part in visit.text("others").split(";") if part.strip()]
        everybody = [f"{name} {levels}".strip() for name in classes] + people + others
        found = compare(
            *variants, stunt=stunt or None, game=study.playing, as_=everybody, table=study.table, ac=ac or None, **typed
        )
        sizes = list(map(len, found.axes.values()))
        if prod(sizes) > _MOST_VALUES**2 or max(sizes, default=0) > _MOST_VALUES:
            raise LimitError(
                f"The page shows up to {_MOST_VALUES} values of a range, and {_MOST_VALUES**2:,} in all. Ask for fewer."
            )
        rest = [*verdicts.tables(found.field), *found.small_print()]
        results = drawn(visit, Display(verdicts.sentences(found.field), [found.field.picture()], rest))
        if visit.verb == "csv":
            visit.download("comparison.csv", found.format("csv").encode("utf-8-sig"))
    return study.shown(results=results, classes=classes, party=party, people=people, stunts=stunts, stunt=stunt)
