"""The `read` command: every monster in a text, and why any could not be read."""

import os
from typing import Any

from derring import files
from derring.catalog.games import Game, Playing, load_game
from derring.errors import DerringError, InputError
from derring.report.blocks import Block, Cell, Table, Text
from derring.report.result import Result
from derring.roster.counts import named_count
from derring.roster.creature import Creature
from derring.roster.reader.hardiness import FAMILY
from derring.roster.reader.sources import Document, open_source
from derring.roster.reader.statblock import understand
from derring.roster.summary import summary
from derring.settings.kinds import Counting
from derring.settings.model import Facts
from derring.settings.registry import AC, ARMED, ATTACK, COUNT, DAMAGE, HP, LEVEL, NERVE
from derring.settings.values import with_slashes
from derring.text import counted

NO_BLOCK = 'No stat block was found. One looks like "Ogre: AC 5 [14], HD 4+1 (19hp), Att 1 x club (1d10), ML 10".'


class Bestiary(Result, frozen=True):
    monsters: tuple[Creature, ...]
    unread: tuple[tuple[str, str], ...]  # name and reason
    counting: Counting

    def document(self) -> dict[str, Any]:
        def entry(monster: Creature) -> dict[str, Any]:
            facts = monster.facts.sure
            points = [dice.plus for dice in facts.get(HP) or () if not dice.terms]
            return {
                "name": monster.name,
                "ac": facts.get(AC),
                "hd": monster.hit_dice and monster.hit_dice.count,
                "hp": points[0] if len(points) == 1 else None,
                "hp_each": points if len(points) > 1 else None,
                "count": _count(monster),
                "attack": facts.get(ATTACK),
                "damage": [str(dice) for dice in facts.get(DAMAGE) or ()],
                "morale": facts.get(NERVE),
                "armed": facts[ARMED],
                "derived": list(monster.derived),
                "ignored": list(monster.ignored),
                "unsure": list(monster.unsure),
                "doubts": {
                    field: {"text": doubt.text, "why": doubt.why, "guess": doubt.guess or None}
                    for field, doubt in monster.unsure.items()
                },
            }

        unread = [{"name": name, "why": why} for name, why in self.unread]
        return {"monsters": [entry(monster) for monster in self.monsters], "unread": unread}

    def sheet(self) -> Table:
        head = ["name", "count", "ascending_ac", "hd", "hp", "attack", "damage", "morale", "unsure"]
        rows: list[list[Cell]] = [
            [
                monster.name,
                _count(monster),
                monster.facts.sure.get(AC),
                monster.hit_dice.count if monster.hit_dice else None,
                "" if HP in monster.facts.doubts else ", ".join(map(str, monster.hp)),
                monster.facts.sure.get(ATTACK),
                with_slashes(monster.facts.sure.get(DAMAGE) or ()),
                monster.facts.sure.get(NERVE),
                ", ".join(monster.unsure),
            ]
            for monster in self.monsters
        ]
        return Table(head, rows)

    def report(self) -> list[Block]:
        report: list[Block] = []
        for monster in self.monsters:
            report += [Text(f"{monster.name}: {summary(monster, self.counting)}")]
            for field, doubt in monster.unsure.items():
                is_armour = field == AC.name and doubt.guess.isdigit()
                meant = self.counting.shown(int(doubt.guess)) if is_armour else doubt.guess
                guess = f" It may be {meant}." if meant else ""
                report.append(Text(f"unsure of {field}: {doubt}.{guess}", "item"))
            report += [Text(f"{kind}: {'; '.join(notes)}", "item") for kind, notes in _notes(monster) if notes]
        if self.unread:
            report.append(Table(["not read", "why"], self.unread, labels=2))
        which = "The AC in brackets is ascending." if self.counting.down else "AC is ascending."
        report.append(Text(f"{len(self.monsters)} read, {len(self.unread)} not. {which}", "note"))
        if doubted := sum(bool(monster.unsure) for monster in self.monsters):
            remedy = "Such a number is not used until you correct it, or give it in your table's file."
            report.append(Text(f"Something is unsure in {counted(doubted, 'monster')}. {remedy}", "note"))
        return report


def _count(monster: Creature) -> int | None:
    return None if COUNT in monster.facts.doubts else monster.count


def _notes(monster: Creature) -> list[tuple[str, tuple[str, ...]]]:
    return [("derived", monster.derived), ("ignored", monster.ignored)]


def read(source: files.PathLike | Document, game: files.PathLike | Game | None = None) -> Bestiary:
    """Read stat blocks from a file, or from the text itself."""
    if isinstance(source, str) and ("\n" in source or (not os.path.exists(source) and Document(source).blocks())):  # noqa: PTH110
        source = Document(source)
    found = (source if isinstance(source, Document) else open_source(source)).blocks()
    if not found:
        raise InputError(NO_BLOCK)
    played = load_game(game) if game else None
    monsters, unread = [], []
    for block in found:
        try:
            monsters.append(_one_monster(understand(block, Playing(played, played) if played else None), played))
        except DerringError as error:
            unread.append((named_count(block.name)[0] or "Monster", str(error)))
    return Bestiary(tuple(monsters), tuple(unread), played.counting if played else Counting())


def _one_monster(monster: Creature, game: Game | None) -> Creature:
    """The monster with the bonus that its hit dice give it, if it prints none. A whole family is no one monster."""
    doubt = monster.facts.doubts.get(LEVEL)
    if doubt and doubt.why == FAMILY:
        raise InputError(f'HD {doubt}. Choose one, as in "HD {doubt.guess}".')
    if not game or doubt or ATTACK in monster.facts or (attack := monster.number(ATTACK.name, game)) is None:
        return monster
    monster = monster.adding(Facts.of(ATTACK, attack, monster.source))
    return monster.noting(f"attack {attack:+}, from its hit dice in {game.name}")
