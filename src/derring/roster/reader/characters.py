"""One row of a party's sheet. Each cell is read on its own, so an odd one raises a question about that cell alone."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from derring.catalog.games import FLAGS, Playing
from derring.dice.model import Dice
from derring.errors import InputError, UnsureError, quote
from derring.roster.classed import parse_class
from derring.roster.creature import Creature, checked_class
from derring.roster.member import parse_member
from derring.roster.reader import numbers
from derring.roster.reader.account import TWICE, Notes, UnclearError, has_digit, split
from derring.roster.reader.attack_item import DICE, Item
from derring.roster.reader.attacks import first_attack, read_attacks
from derring.roster.reader.labels import COLUMNS, FIELDS, WORDS, spelling
from derring.roster.reader.record import Record, label_of, undated
from derring.roster.saves import CLASS_LETTERS, Saves, read_saves
from derring.settings.model import AnySetting, Doubt, Facts, Setting
from derring.settings.reading import ENTRY, OWN_TACTICS, proper_name
from derring.settings.registry import (
    AC,
    ATTACK,
    BASE,
    DAMAGE,
    DEXTERITY,
    FB,
    HP,
    LEVEL,
    MISSILE,
    SAVE,
    STRENGTH,
    WEAPON_PLUS,
)

T = TypeVar("T")

_SAVES = ("d$|death|poison", "w$|wand|device", "p$|paraly|petri", "b$|breath", "s$|spell|magic$")  # in their headings
_BONUSES = ("attack", "to hit", "unsigned", "thac0", "bab", "ab", "melee")  # the first that a sheet has is taken
_EMPTY = re.compile(r"-+|n/a|none|nil")


def read_character(record: Record, where: str, playing: Playing, look_up: Callable[[str], Creature]) -> Creature:
    if record.fault:
        raise InputError(record.fault)
    return _Row(record, where, playing).character(look_up)


def _column(title: str) -> str:
    word = label_of(title)
    name = COLUMNS.get(word) or FIELDS.get(word, word)
    return ENTRY.setting(proper_name(name)).name if proper_name(name) in ENTRY and name != "thac0" else name


def _save_headings(head: Sequence[str]) -> list[str]:
    """The five saves' columns, from death to spells, if the sheet has them. In AD&D the first serves paralysis too."""
    found = [[title for title in head if re.search(rf"(?:^|[ /])(?:{words})", spelling(title))] for words in _SAVES]
    return [titles[0] for titles in found] if all(found) else []


class _Row:
    def __init__(self, record: Record, where: str, playing: Playing) -> None:
        self.where, self.playing, self.game, self.notes = where, playing, playing.game, Notes()
        self.weapon_plus: int | None = None
        self.creature = Creature(record.name or where)
        self.cells: dict[str, list[tuple[str, str]]] = {}  # by what each means, its heading and its text
        saves = _save_headings(record.head)
        for title, cell in record.given():
            if title in saves:
                self.cells.setdefault("saves", []).append((title, cell))
            elif not _EMPTY.fullmatch(cell.lower()):
                self.cells.setdefault(_column(title), []).append((title, undated(_column(title), cell)))
        self.save_headings, self.columns = saves, {_column(title) for title in record.head}
        self.words = {label_of(title) for title, _ in record.given()}

    def character(self, look_up: Callable[[str], Creature]) -> Creature:
        name, stats = self.creature.name, self.cells.pop("stats", None)
        self.creature = replace(look_up(stats[0][1]), name=name) if stats else self.creature
        self.give(
            LEVEL, self.cell("level", lambda text: self.plain(LEVEL, re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", text)))
        )
        self.class_and_hit_dice()
        self.give(AC, self.armour_class())
        self.give(HP, self.cell("hp", lambda text: numbers.hit_points(text, self.listed_count(text), self.notes)))
        self.give(STRENGTH, self.cell("strength", self.score))
        self.give(DEXTERITY, self.cell("dexterity", self.score))
        self.give(MISSILE, self.missile())
        self.saves()
        self.weapon_and_bonus()
        self.give(WEAPON_PLUS, self.weapon_plus)  # only now, or a second column would count it twice
        for setting in [ENTRY.setting(column) for column in self.cells if column in ENTRY and column != MISSILE.name]:
            self.give(setting, self.cell(setting.name, partial(self.plain, setting)))
        written = {column: self.cells.pop(column)[0][1] for column in list(self.cells) if column in OWN_TACTICS}
        for title, cell in (each for cells in self.cells.values() for each in cells):
            if has_digit(cell) and label_of(title) not in (*WORDS["no_matter"], *WORDS["names"]):
                self.notes.ignored.append(f"the column {quote(title.lower())}")
        creature = self.creature
        derived, ignored = (*creature.derived, *self.notes.derived), (*creature.ignored, *self.notes.ignored)
        return replace(creature, derived=derived, ignored=ignored, written={**creature.written, **written})

    def cell(self, column: str, reader: Callable[[str], T]) -> T | Doubt | None:
        """What a column says. Of "HP" and "Max HP" the plain heading wins, and two that are alike must agree."""
        cells = self.cells.pop(column, [])
        cells = [
            (title, cell) for title, cell in cells if re.sub(r"\W*current\W*", "", spelling(title)) == label_of(title)
        ] or cells
        readings = [self.notes.read(cell, partial(reader, cell.lower())) for _, cell in cells]
        if any(reading != readings[0] for reading in readings):
            readings[0] = Doubt(" and ".join(cell for _, cell in cells), TWICE)
        if readings and isinstance(readings[0], Doubt):
            return replace(readings[0], place=f"the {cells[0][0]} cell in {self.where}")
        return readings[0] if readings else None

    def doubt(self, title: str, cell: str, why: str) -> Doubt:
        return Doubt(cell, why, place=f"the {title} cell in {self.where}")

    def give(self, setting: Setting[T], value: T | Doubt | None) -> None:
        self.creature = self.creature.adding(Facts.of(setting, value, self.creature.source))

    def plain(self, setting: Setting[T], text: str) -> T:
        return setting.kind.one(setting.name, text, self.playing.counting)

    def class_and_hit_dice(self) -> None:
        """Beside a class, "d8" is only the size of its hit die."""
        classed = self.cell("class", self.with_class)
        if isinstance(classed, Doubt):
            by_class: tuple[AnySetting, ...] = (*FLAGS, ATTACK, BASE, FB, SAVE, HP, DAMAGE, LEVEL)
            for setting in (each for each in by_class if each not in self.creature.facts):
                self.give(setting, classed)
        elif classed:
            self.creature = classed
        if classed and LEVEL in self.creature.facts:
            self.cells.pop("hd", None)
        if classed and "level" in self.columns and LEVEL not in self.creature.facts and "hd" not in self.cells:
            self.give(LEVEL, self.doubt("Level", "", "is empty"))
        found = self.cell("hd", self.with_hit_dice)
        self.creature = found if isinstance(found, Creature) else self.creature
        self.give(LEVEL, found if isinstance(found, Doubt) else None)

    def with_class(self, text: str) -> Creature:
        if "/" in text:
            raise UnclearError("is more than one class, and derring needs the one that it fights as")
        classed = parse_class(text)
        if not classed:
            raise UnclearError('is not a class such as "fighter" or "fighter 5"')
        own = classed.creature(self.playing)
        level = self.creature.facts.sure.get(LEVEL)
        if level is not None and own.facts.get(LEVEL) not in (None, level):
            raise UnclearError(f"does not agree with its level of {level}")
        creature = replace(self.creature.adding(own.facts), kind=CLASS_LETTERS.get(classed.kind, classed.kind))
        return checked_class(creature, self.game)

    def with_hit_dice(self, text: str) -> Creature:
        if self.creature.kind and re.fullmatch(r"1?d\d+", text):
            return self.creature
        found = parse_member({"hd": text}, self.playing, Creature)
        return replace(
            self.creature.adding(found.facts), hit_dice=found.hit_dice, kind=self.creature.kind or found.kind
        )

    def armour_class(self) -> int | Doubt | None:
        """Each row is read on its own, as a stat block with the same labels would be."""
        cells = self.cells.get("ac", [])
        if len(cells) == 2 and "aac" in self.words:
            low, high = sorted(cells, key=lambda each: label_of(each[0]) == "aac")
            self.cells["ac"] = [(low[0], f"{low[1]} [{high[1]}]")]
        return self.cell("ac", numbers.Armour(self.playing.named, self.playing.counting, self.words, self.notes).read)

    def listed_count(self, text: str) -> int | None:
        count = self.cells.get("count", [("", "")])[0][1]
        return int(count) if count.isdigit() and len(count) < 5 and "," in text else None

    def score(self, text: str) -> int:
        found = re.fullmatch(r"([3-9]|[12]\d|30)(?: ?[/(] ?(\d\d\d?)%?\)?| ?\(?[-+]\d\)?| ?\(0\))?", text)
        if not found:
            raise UnclearError("is not a score. Give the score, from 3 to 18, and not its bonus")
        if found[2] and self.number("attack", strength=18, level=1) != self.number("attack", strength=19, level=1):
            raise UnclearError("is exceptional strength, whose bonuses must be given as attack and damage")
        return int(found[1])

    def missile(self) -> int | Doubt | None:
        """A number there is the bonus with missiles, which is left out. Only yes or no says how it attacks."""
        is_flag = any(not has_digit(cell) for _, cell in self.cells.get("missile", ()))
        return self.cell("missile", partial(self.plain, MISSILE)) if is_flag else None

    def saves(self) -> None:
        def read(text: str) -> Saves:
            if not (found := read_saves(text)):
                raise UnclearError('is not a saving throw such as "14" or "F5"')
            return found

        five, saves = dict(self.cells.pop("saves", [])), self.cell("save", read)
        if five and not saves:
            odd = [title for title in self.save_headings if not re.fullmatch(r"\d\d?\+?", five.get(title, ""))]
            numbers = () if odd else tuple(int(five[title].rstrip("+")) for title in self.save_headings)
            saves = self.doubt(odd[0], five.get(odd[0], ""), "is not a number") if odd else Saves(numbers)
        if isinstance(saves, Saves):
            self.creature = replace(self.creature, saves=saves, facts=self.creature.facts.without(SAVE))
        else:
            self.give(SAVE, saves)

    def number(self, name: str, **given: int) -> int | None:
        """One of the character's numbers by its class, if that can be known."""
        facts = ENTRY.read(given, self.creature.source, self.playing.counting)
        try:
            return self.creature.adding(facts).number(name, self.game)
        except UnsureError:
            return None

    def weapon_and_bonus(self) -> None:
        self.sort_attack_columns()
        title, weapons = self.cells.get("weapon", [("", "")])[0]
        first, *others = split(weapons, r"[,;](?! ?[-+\d])|/(?= ?[A-Za-z]{3})") or [""]
        self.notes.ignored += [f"or {other}" for other in others]
        self.cells |= {"weapon": [(title, first)]} if first else {}
        if MISSILE not in self.creature.facts and not set(WORDS["missiles"]).isdisjoint(Item(first.lower()).words[-1:]):
            self.give(MISSILE, True)
        item = first_attack(first.lower())
        is_whole = item and re.search(r"to[ -]hit|\([-+]\d+[,;]", item.text)
        magic = item.bonus or 0 if item and not is_whole else 0
        self.cells |= {"to hit": [(title, f"{item.bonus:+}")]} if item and is_whole else {}
        self.give(DAMAGE, self.one_blow())
        self.give(DAMAGE, self.cell("attacks", self.so_many) or None)
        found = [self.cell(column, partial(self.bonus, column, magic)) for column in _BONUSES]
        given = [each for each in found if each is not None] or (
            [self.with_magic(title, first, magic)] if magic else []
        )
        self.give(ATTACK, given[0] if given else None)

    def sort_attack_columns(self) -> None:
        """Under "Att", 1 is one attack, +1 is a bonus, and dice are a weapon."""
        cells = [(column, each) for column in ("attack", "att", "attacks") for each in self.cells.pop(column, [])]
        for column, (title, cell) in cells:
            is_count = cell[0] != "+" and (column == "attacks" or (column == "att" and cell == "1"))
            may_be_count = column == "att" and cell in ("2", "3", "4") and self.number("attack") != int(cell)
            meant = "unsigned" if may_be_count else "attacks" if is_count else "attack"
            self.cells.setdefault("weapon" if re.search("[A-Za-z]", cell) else meant, []).append((title, cell))

    def one_blow(self) -> tuple[Dice, ...] | Doubt | None:
        """Damage may add a bonus to the weapon's dice, but not differ from them."""
        title, cell = self.cells.get("damage", [("", "")])[0]
        damage, weapon = self.cell("damage", self.damage), self.cell("weapon", self.damage)
        if (
            damage
            and weapon
            and isinstance(damage, tuple)
            and isinstance(weapon, tuple)
            and damage[0].terms != weapon[0].terms
        ):
            return self.doubt(title, cell, f"is not its weapon's {weapon[0]}")
        return damage or weapon

    def so_many(self, text: str) -> tuple[Dice, ...]:
        """Its damage for this many attacks a round. It is empty where its class gives as many, and so counts them."""
        kind, level = self.creature.in_game(self.game), self.creature.facts.sure.get(LEVEL) or 1
        by_class = max(
            (twice for twice, start in (kind.extra_attacks.steps if kind else ()) if start <= level), default=2
        )
        rate = re.fullmatch(r"([1-9])(?:/([12]))?", text)
        in_two_rounds = 2 * int(rate[1]) // int(rate[2] or 1) if rate else 0
        if self.creature.facts.doubts.keys() & {DAMAGE, STRENGTH}:
            return ()
        blows = self.creature.attacks(self.game) or ()
        if len(blows) < 2 and in_two_rounds == by_class:
            return ()
        if not rate or in_two_rounds % 2 or by_class != 2 or len(blows) not in (1, in_two_rounds // 2):
            raise UnclearError("does not fit its class and its damage")
        return blows if len(blows) > 1 else blows * (in_two_rounds // 2)

    def damage(self, text: str) -> tuple[Dice, ...]:
        is_weapon = bool(re.search("[a-z]{3}", text))
        if is_weapon and not DICE.search(text) and not re.search(r"\d-\d", text):
            raise UnclearError('does not give its dice, as "sword (1d8)" does')
        return read_attacks(text, "", self.notes) if is_weapon else read_attacks("", text, self.notes)

    def bonus(self, column: str, magic: int, text: str) -> int:
        """THAC0 and the like may be the class's own, to which strength and a magic weapon then add."""
        if column == "unsigned":
            raise UnclearError("may be a bonus to hit or a number of attacks")
        if column == "thac0":
            bonus = numbers.from_thac0(text, self.playing.counting, Notes())
        else:
            bonus = numbers.plain_number(text, "its other bonus to hit,", self.notes)
        base, whole = self.number("base"), self.number("attack")
        if column == "attack" and text[0] != "+" and bonus >= 12:
            raise UnclearError(f'could be THAC0. Write +{bonus}, or head the column "THAC0"')
        if column in ("attack", "to hit") or base is None:
            return bonus
        if whole is None:
            raise UnclearError("may or may not count its strength, which is unsure", bonus)
        if column == "melee" and bonus in (whole, whole - base):  # the whole bonus, or what strength adds
            return self.added(whole, magic if bonus != whole else 0)
        if bonus == base and column != "melee":
            return self.added(whole, magic)
        if column == "melee" or (column != "ab" and (whole != base or magic)):
            raise UnclearError("may or may not count its strength and its weapon", bonus)
        return bonus

    def with_magic(self, title: str, cell: str, magic: int) -> int | Doubt:
        whole = self.number("attack")
        if whole is None or abs(magic) > 5:
            return self.doubt(title, cell, "may be its whole bonus to hit, or only a magic weapon's")
        return self.added(whole, magic)

    def added(self, whole: int, magic: int) -> int:
        if magic:
            self.weapon_plus = magic
            self.notes.derived.append(f"attack {whole + magic:+}, which counts {magic:+} for its weapon")
        return whole + magic
