"""A CSV sheet of characters, each row as the entry that a table's file would have for it."""

import re
from typing import Any

from derring.catalog.games import Game
from derring.catalog.inputs import DESCENDING, STANDARD, proper_name
from derring.errors import AmbiguousError, quote
from derring.roster.blocks import from_row
from derring.roster.labels import FIELDS, spelling
from derring.roster.member import OWN_KEYS
from derring.roster.statblock import understand

_COLUMNS = {"character": "name", "pc": "name", "character name": "name", "bonus": "attack"}
_COLUMNS |= dict.fromkeys(("attack", "atk", "att"), "attack")
_STAND_INS = {"max hp": "hp", "hp max": "hp", "weapon": "damage"}  # where the sheet has no such column
_NO_MATTER = ("int", "wis", "con", "cha", "intelligence", "wisdom", "constitution", "charisma", "xp", "gp", "gold")


def column(title: str) -> str:
    word = spelling(title)
    if word in _STAND_INS or proper_name(word) in DESCENDING:
        return word if word in _STAND_INS else proper_name(word)
    return _COLUMNS.get(word) or _COLUMNS.get(field := FIELDS.get(word, word)) or proper_name(field)


def ascends(rows: list[dict[str, str]]) -> bool:
    """No descending AC is over 10, so one that is settles the whole sheet."""
    return any(re.fullmatch(r"(1[1-9]|[2-9]\d)", row.get("ac", "")) for row in rows)


def entry(row: dict[str, str], ascending: bool, game: Game | None) -> tuple[dict[str, Any], list[str]]:
    """The entry, and any columns of numbers that mean nothing to derring."""
    found: dict[str, Any] = {}
    ignored = []
    for title, cell in row.items():
        name = title
        if (
            title in _STAND_INS
            and not row.get(_STAND_INS[title])
            and (dice := re.search(r"\d*d?\d+(?: ?[-+] ?\d+)?", cell))
        ):
            name, cell = _STAND_INS[title], dice[0]
        if name in ("strength", "dexterity") and not re.fullmatch(r"[3-9]|\d\d|18/\d+", cell):
            raise AmbiguousError(
                f"{name} {quote(cell)} is not a score. Give the score, from 3 to 18, and not its bonus."
            )
        if name == "attack" and re.fullmatch(r"1[2-9]|2\d", cell):
            raise AmbiguousError(f'an attack of {cell} could be THAC0. Write +{cell}, or head the column "THAC0".')
        if name == "ac" and not (ascending and cell.isdecimal()):  # a sheet copied from a book may descend
            found[name] = understand(from_row(["name", "ac"], ["", cell]), game).inputs["ac"]
        elif name in (*STANDARD, *OWN_KEYS, *DESCENDING):
            found[name] = cell.partition("/")[0] if name == "strength" else cell
        elif title not in _NO_MATTER and re.search(r"\d", cell):
            ignored.append(f"the column {quote(title)}")
    return found, ignored
