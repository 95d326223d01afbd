"""The Trial page: what a rule is worth, as a bonus to hit, with a post for a blog."""

import re
from collections.abc import Collection
from typing import Any

from derring.errors import InputError
from derring.settings import registry as settings
from derring.settings.model import AnySetting, Task
from derring.web import shelf
from derring.web.controls import swept
from derring.web.pages.playtest import stunts_of
from derring.web.study import WAYS, Display, Study, drawn
from derring.web.visit import Visit

_FIGHTS = {"2000": "2,000, for a quick look", "20000": "20,000, for a post"}
_STUNTS = ("trip", "net", "feint", "spin")
_SETTINGS: list[AnySetting] = [settings.FOE_POLICY, settings.SAVE, settings.FOE_SAVE, *WAYS]
_CLEAVE = {"0": "without Cleave", "1": "with Cleave"}


def _numbers(visit: Visit, name: str, usual: Collection[str], most: int) -> list[str]:
    """Those of an address that the page would not offer by itself."""
    given = visit.fields.get(name, ())
    return [each for each in given if each not in usual and re.fullmatch("[0-9]{1,9}", each) and int(each) <= most]


def show(visit: Visit) -> dict[str, Any]:
    study, typed = Study(visit), dict[str, Any]()
    stunts = [name for name in stunts_of(study) if name != settings.ANY]
    tried = visit.ticked("stunt", stunts, [name for name in _STUNTS if name in stunts] or stunts[:4])
    cleaves = _CLEAVE | {each: f"with Cleave {each}" for each in _numbers(visit, "cleave", _CLEAVE, 99)}
    numbers = _FIGHTS | {each: f"{int(each):,}" for each in _numbers(visit, "fights", _FIGHTS, 1_000_000)}
    cleave, fights = visit.ticked("cleave", cleaves, list(_CLEAVE)), visit.one_of("fights", numbers, "2000")
    party, seed, variants = visit.one_of("party", ("usual", "own"), "usual"), study.seeded(), study.variants()
    linked = [each for each in settings.SETTINGS if visit.text(f"set.{each.name}")]
    bearing = study.bearing([*_SETTINGS, *(each for each in linked if each not in _SETTINGS)], Task.PLAYTEST)
    typed = study.offer("More settings", bearing)
    with visit.trying():
        study.ready()
        if not (tried and cleave):
            raise InputError("Tick at least one stunt, and say whether there is Cleave.")
    if visit.verb == "work":
        from derring.trials.hearing import trial

        study.ready()
        levels = swept(visit.text("levels", "1, 5, 9")) if party == "usual" else ""
        typed |= {"stunt": tried, "cleave": cleave, "level": levels or None, "fights": fights, "seed": seed or None}
        game = shelf.game_named(study.desk, study.game)
        found = trial(variants[0], game=game, table=study.table, party=party == "own", progress=visit.progress, **typed)
        pictures, rest = found.pictures(), found.report()[1 + min(2, len(found.sentences)) :]
        outcome = Display(
            found.sentences,
            pictures,
            rest,
            found.format("csv"),
            found.post([""] * len(pictures), visit.request.address),
        )
        visit.reply["results"] = drawn(visit, outcome)
    return study.long_work(
        stunts=stunts, tried=tried, cleaves=cleaves, cleave=cleave, numbers=numbers, fights=fights, party=party
    )
