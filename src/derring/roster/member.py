"""A character or monster as a file lists it: a [[party]] table, or a row of a sheet."""

from collections.abc import Callable, Mapping
from typing import Any

from derring import files, limits
from derring.catalog.features import TABLE_WORDS
from derring.catalog.games import Game
from derring.catalog.inputs import STANDARD, Input, tidy
from derring.dice.notation import parse_attacks, parse_dice, plain
from derring.errors import FileError, InputError, quote
from derring.roster.blocks import from_row
from derring.roster.creature import Creature, checked_class, parse_class
from derring.roster.statblock import understand

_NUMBERS = {
    "count": Input(min=1, max=limits.COMBATANTS),
    "morale": Input(min=2, max=12),
    "reduction": Input(min=0),
}
OWN_KEYS = ("name", "as", "class", "stats", "hp", "hd", "damage", "stance", *_NUMBERS)
_TOP_ONLY = {*TABLE_WORDS, "naturals", "criticals", "ties_hit", "allowed", "bestiaries", "characters"} - {*OWN_KEYS}


def parse_member(entry: Mapping[str, Any], game: Game, look_up: Callable[[str], Creature]) -> Creature:
    """What the entry gives, over what its `stats` or `as` gives."""
    given = tidy(entry)
    for key in given:
        if key in _TOP_ONLY or (key == "morale" and isinstance(given[key], bool)):
            raise FileError(f"{quote(key)} {files.TOO_LOW}")
    creature = look_up(str(given.pop("stats"))) if "stats" in given else Creature("")
    if words := given.pop("as", None) or given.pop("class", None):
        if not (classed := parse_class(str(words))):
            raise InputError(f'as = {quote(words)} should be a class and a level, such as "fighter 5".')
        creature = creature.but(
            name=creature.name or classed.name, kind=classed.kind, inputs=creature.inputs | classed.inputs
        )
    changes: dict[str, Any] = {key: spec.one(key, given.pop(key)) for key, spec in _NUMBERS.items() if key in given}
    changes |= {key: str(given.pop(key)).strip() for key in ("name", "stance") if key in given}
    if "hd" in given:
        counted = understand(
            from_row(["name", "ac", "hd"], ["", "19", hd := plain(str(given.pop("hd"))).strip()]), None
        )
        if counted.hd is None:
            raise InputError(f'hd is a number of hit dice, such as 3, "4+1" or "1/2", not {quote(hd)}.')
        changes |= {"hd": counted.hd, "hd_plus": counted.hd_plus, "kind": creature.kind or counted.kind}
        changes |= {"hp": creature.hp or counted.hp}
        given.setdefault("level", counted.inputs["level"])
    if "hp" in given:
        changes["hp"] = tuple(map(parse_dice, hp if isinstance(hp := given.pop("hp"), list) else [hp]))
        if not changes["hp"] or min(dice.most for dice in changes["hp"]) < 1:
            raise InputError("hp must be at least 1.")
        if len(changes["hp"]) > 1:
            changes.setdefault("count", len(changes["hp"]))
    if "damage" in given:
        changes["damage"] = parse_attacks(given.pop("damage"))
    given |= {key: STANDARD[key].one(key, value) for key, value in given.items() if key in STANDARD}
    creature = creature.but(inputs=creature.inputs | given, **changes)
    if len(creature.hp) not in (0, 1, creature.count):
        raise InputError(f"it lists {len(creature.hp)} hit points for a count of {creature.count}.")
    return checked_class(creature, game)
