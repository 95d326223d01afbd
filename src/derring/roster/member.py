"""A character or monster as a file lists it: a [[party]] table, or a row of a sheet."""

from collections.abc import Callable, Mapping
from typing import Any

from derring import files, limits
from derring.catalog.features import TABLE_WORDS
from derring.catalog.games import Game
from derring.catalog.inputs import STANDARD, Input, tidy
from derring.dice.notation import parse_attacks, parse_dice, plain
from derring.errors import FileError, InputError, quote
from derring.roster.blocks import Block
from derring.roster.creature import Creature, checked_class, parse_class
from derring.roster.labels import FIELDS, spelling
from derring.roster.statblock import understand

_NUMBERS = {
    "count": Input(min=1, max=limits.COMBATANTS),
    "morale": Input(min=2, max=12),
    "reduction": Input(min=0),
}
OWN_KEYS = ("name", "as", "class", "stats", "hp", "hd", "damage", "stance", *_NUMBERS)
_TOP_ONLY = {*TABLE_WORDS, "naturals", "criticals", "ties_hit", "allowed", "bestiaries", "characters"} - {*OWN_KEYS}
_COLUMNS = {"bonus": "attack", "attacks": "attack", "str": "strength"}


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
        block = Block("")
        block.values = {"ac": "19", "hd": plain(str(given.pop("hd"))).strip()}
        counted = understand(block, None)
        if counted.hd is None:
            raise InputError(f'hd is a number of hit dice, such as 3, "4+1" or "1/2", not {quote(block.values["hd"])}.')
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


def sheet_entry(head: list[str], cells: list[str], game: Game | None) -> tuple[dict[str, Any], list[str]]:
    """A row of a character sheet as an entry, and the columns that mean nothing to derring."""
    entry: dict[str, Any] = {}
    ignored = []
    for title, cell in zip(head, cells, strict=False):
        field = FIELDS.get(word := spelling(title), word)
        (key,) = tidy({"name" if word in ("character", "pc") else _COLUMNS.get(field, field): 0})
        if word == "weapon" or (key not in STANDARD and key not in OWN_KEYS):
            ignored += [f"the column {quote(title)}"] if cell and title else []
        elif cell and field == "ac":  # a sheet copied from a book may descend
            block = Block("")
            block.add(field, word, cell.removesuffix(".0"))
            entry[key] = understand(block, game).inputs["ac"]
        elif cell:
            entry[word if word in ("thac0", "thaco", "dac", "descending ac") else key] = cell.removesuffix(".0")
    return entry, ignored
