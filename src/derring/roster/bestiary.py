"""The `read` command: every monster in a text, and why any could not be read."""

import os
from pathlib import Path
from typing import Any

from derring import files
from derring.catalog.games import Game, load_game
from derring.errors import DerringError, InputError, place
from derring.report.blocks import Block, Table, Text
from derring.report.result import Result
from derring.roster import blocks
from derring.roster.creature import Creature
from derring.roster.sheet import read_sheet
from derring.roster.statblock import split_name, understand

NO_BLOCK = 'No stat block was found. One looks like "Ogre: AC 5 [14], HD 4+1 (19hp), Att 1 x club (1d10), ML 10".'


class Bestiary(Result, frozen=True):
    monsters: tuple[Creature, ...]
    unread: tuple[tuple[str, str], ...]  # name and reason

    def document(self) -> dict[str, Any]:
        def entry(monster: Creature) -> dict[str, Any]:
            points = [dice.plus for dice in monster.hp if not dice.pools]
            return {
                "name": monster.name,
                "ac": monster.inputs["ac"],
                "hd": monster.hd,
                "hp": points[0] if len(points) == 1 else None,
                "hp_each": points if len(points) > 1 else None,
                "count": monster.count,
                "attack": monster.inputs.get("attack"),
                "damage": [str(dice) for dice in monster.damage or ()],
                "morale": monster.morale,
                "derived": list(monster.derived),
                "ignored": list(monster.ignored),
            }

        unread = [{"name": name, "why": why} for name, why in self.unread]
        return {"monsters": [entry(monster) for monster in self.monsters], "unread": unread}

    def report(self) -> list[Block]:
        report: list[Block] = []
        for monster in self.monsters:
            report += [Text(f"{monster.name}: {summary(monster)}")]
            report += [Text(f"{kind}: {'; '.join(notes)}", "item") for kind, notes in _notes(monster) if notes]
        if self.unread:
            report.append(Table(["not read", "why"], self.unread, labels=2))
        return [*report, Text(f"{len(self.monsters)} read, {len(self.unread)} not. AC is ascending.", "note")]


def _notes(monster: Creature) -> list[tuple[str, tuple[str, ...]]]:
    return [("derived", monster.derived), ("ignored", monster.ignored)]


def summary(creature: Creature) -> str:
    attack = creature.inputs.get("attack")
    parts = {
        "number": creature.count if creature.count > 1 else None,
        "AC": creature.inputs.get("ac"),
        "HD": creature.hd and f"{creature.hd:g}{f'{creature.hd_plus:+}' if creature.hd_plus else ''}",
        "hp": "/".join(map(str, creature.hp)) or None,
        "attack": f"{attack:+}" if isinstance(attack, int) else attack,
        "damage": "not known" if creature.damage is None else "/".join(map(str, creature.damage)) or "none",
        "morale": creature.morale,
    }
    return ", ".join(f"{label} {value}" for label, value in parts.items() if value is not None)


def blocks_in(path: files.PathLike) -> list[blocks.Block]:
    text = files.read_text(path)
    if Path(path).suffix.lower() not in (".csv", ".tsv"):
        return blocks.split_blocks(text)
    with place(os.fspath(path)):
        return [blocks.from_row(head, cells) for _, head, cells in read_sheet(text)]


def read(source: files.PathLike, game: files.PathLike | Game | None = None) -> Bestiary:
    """Read stat blocks from a file, or from the text itself."""
    is_text = "\n" in str(source) or (
        isinstance(source, str) and not os.path.exists(source) and blocks.split_blocks(source[:9999])  # noqa: PTH110
    )
    found = blocks.split_blocks(str(source)) if is_text else blocks_in(source)
    if not found:
        raise InputError(NO_BLOCK)
    played = load_game(game) if game else None
    monsters, unread = [], []
    for block in found:
        try:
            monsters.append(understand(block, played))
        except DerringError as error:
            unread.append((split_name(block.name)[0] or "Monster", str(error)))
    return Bestiary(tuple(monsters), tuple(unread))
