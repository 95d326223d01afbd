"""The Check page: the flaws of each rule that is ticked."""

from typing import Any

from markupsafe import Markup

from derring.report.blocks import Block
from derring.settings.model import Task
from derring.study.check import bearing_on_check, check
from derring.study.compare import compare
from derring.text import counted
from derring.web.study import WAYS, Display, Study, drawn
from derring.web.visit import Visit


def show(visit: Visit) -> dict[str, Any]:
    study, results = Study(visit, several=True), Markup()
    variants, typed = study.variants(), study.offer("More settings", study.bearing(WAYS, Task.ODDS))
    with visit.trying():
        study.ready()
        lead, rest = [], list[Block]()
        for variant in variants:
            own = bearing_on_check(typed, variant, study.playing, study.table)
            found = check(variant, game=study.playing, table=study.table, **own)
            flaws = counted(len(found.findings), "flaw") if found.findings else "no flaw that derring can find"
            lead.append(f"{variant} has {flaws}.")
            rest += found.report()[len(variants) == 1 :]  # a heading would say it again
        picture = compare(*variants, game=study.playing, table=study.table, ac=14, **typed).field.picture()
        results = drawn(visit, Display([" ".join(lead)], [picture], rest))
    return study.shown(results=results)
