"""A game: its classes and their tables, its armour and stances, and what a critical does."""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from derring import files, limits
from derring.catalog.definitions import check_formulas, check_meanings, check_name, locate, trends_of
from derring.dice.model import Dice
from derring.errors import FileError, InputError, Place, place, suggest
from derring.formula.amounts import parse_dice
from derring.formula.compiler import Formula
from derring.settings.kinds import Counting
from derring.settings.model import Facts, Source, settle
from derring.settings.reading import READABLE, RESERVED, Vocabulary, entries
from derring.settings.registry import CLERIC, EXTRA_ATTACKS, FIGHTER, MAGE, WEAPON_PLUS
from derring.settings.values import Progression
from derring.text import key, one_of

FLAGS = (FIGHTER, MAGE, CLERIC)
PERSONAL = (
    "strength",
    "dexterity",
    "missile",
    WEAPON_PLUS.name,
    "hd_plus",
    "half_hd",
    *(flag.name for flag in FLAGS),
)  # what a game's values read
FOE = "foe."  # before a name, makes it the target's
PUBLIC = ("base", "attack", "fb", "save")  # what a game tells a rule; its other values are its own affair
MONSTER = "monster"


class Stance(Struct, frozen=True):
    attack: int = 0
    ac: int = 0
    fighter_ac: int | None = None  # where fighters do better
    fighters_only: bool = False
    attacks: bool = True
    reckless: bool = False

    def ac_for(self, as_fighter: bool) -> int:
        return self.fighter_ac if as_fighter and self.fighter_ac is not None else self.ac


class _ClassTable(Struct):
    like: str = ""  # another class, whose entries this one starts from
    called: tuple[str, ...] = ()
    fighter: bool = False
    mage: bool = False
    cleric: bool = False
    fighter_stances: bool = False  # it takes stances as a fighter does, though it is none
    levels: int = 0
    band: int = 1  # levels that each entry of a list covers
    weapon: str = "1d6"
    extra_attacks: str = "off"
    values: dict[str, bool | int | str | list[int]] = {}


class _File(Struct):
    title: str = ""
    origin: str = ""
    caveats: tuple[str, ...] = ()
    provisional: bool = False  # its class tables could not be checked, and answers say so
    descending: bool = False  # whether its armour class counts down
    descending_from: int = Counting().start
    critical: Literal["double-dice", "double", "maximum"] = "double-dice"
    levels: int = 14
    capped: bool = False  # whether nobody rises past the top level; otherwise its numbers carry on
    has_saves: bool = True  # false where a save is no one number, so that a ruling must ask for it
    settings: dict[str, object] = {}
    armour: dict[str, int] = {}
    stances: dict[str, object] = {}
    values: dict[str, bool | int | str | list[int]] = {}
    classes: dict[str, object] = {}


class Class:
    """A class, or the monster. Its formulas are compiled when it is first used."""

    def __init__(self, name: str, table: _ClassTable, file: _File, where: str) -> None:
        self.name, self.table, self.where = name, table, where
        self.flags = {flag.name: getattr(table, flag.name) for flag in FLAGS}
        self.levels, self.capped = table.levels or file.levels, file.capped
        self.own = files.lower_keys(file.values) | files.lower_keys(table.values)
        usual = {name: value for name, value in _DEFAULT_VALUES.items() if file.has_saves or name != "save"}
        self.values = usual | self.own

    @cached_property
    def weapon(self) -> Dice:
        return parse_dice(self.table.weapon)

    @cached_property
    def extra_attacks(self) -> Progression:
        return EXTRA_ATTACKS.kind.one(EXTRA_ATTACKS.name, self.table.extra_attacks, Counting())

    @cached_property
    def facts(self) -> Facts:
        return settle(*(Facts.of(flag, self.flags[flag.name], Source("class", self.name)) for flag in FLAGS))

    @cached_property
    def alone(self) -> dict[str, Formula]:
        return self.compiled("", {})

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        return self.compiled(f"{self.name}.", {name: name for name in PUBLIC})

    @cached_property
    def as_target(self) -> dict[str, Formula]:
        """Its values for a target, worked out from the target's hit dice."""
        return self.compiled(FOE, {"level": "hd"} | {name: FOE + name for name in PERSONAL})

    def compiled(self, prefix: str, aliases: Mapping[str, str]) -> dict[str, Formula]:
        """Its values under prefixed names, so that none clashes with a name in a rule."""
        renamed = {name: prefix + name for name in self.values} | dict(aliases)
        found = {}
        for name, value in self.values.items():
            if isinstance(value, list):
                value = f"pick(ceil(level / {self.table.band}), {', '.join(map(str, value))})"
            if name == "attack":
                value = f"({value}) + {WEAPON_PLUS.name}"
            with place(f'{self.where}, value "{name}"'):
                found[prefix + name] = Formula(str(value), aliases=renamed)
        return found

    def check(self) -> None:
        with place(self.where):
            for name in self.values:
                check_name(name, (READABLE.keys() & RESERVED) - set(PUBLIC))
            if "base" not in self.values or not 0 < self.levels <= 100 or len(self.values) > limits.RULE_PARTS:
                raise FileError("a class needs 1 to 100 levels, and values.base: its attack bonus at each level.")
            _ = self.weapon, self.extra_attacks
        named = self.alone
        placed = [(Place(f'{self.where}, value "{name}"'), formula) for name, formula in named.items()]
        check_formulas(named, placed, ("level", "save_against", *PERSONAL))
        check_meanings(placed, trends_of(named, READABLE.values()))
        for where, formula in placed:
            if formula.attacks or formula.naturals:
                raise InputError("a game has no rolls for hits(...) or natural(...) to read.").at(where)


_DEFAULT_VALUES: dict[str, object] = {
    "attack": "base",
    "damage_bonus": 0,
    "fb": "min(5, ceil(level / 3)) if fighter else 0",
    "save": "max(2, 15 - level // 2)",
    "hp": "4 * level",
}
_SETTINGS = Vocabulary(READABLE.values())


class Game:
    def __init__(self, name: str, text: str) -> None:
        with place(name):
            file = files.convert(files.parse_toml(text), _File)
            if not 10 <= file.descending_from <= 30:
                raise FileError("descending_from must be from 10 to 30. It is 19 in most games, and 20 in AD&D.")
            self.counting = Counting(file.descending, file.descending_from)
            source = Source("game", file.title or name)
            self.facts = _SETTINGS.read(entries(file.settings), source, self.counting, sweeps=False)
            self.stances = {"standard": Stance()} | {
                key(stance): files.convert(table, Stance, _File.__struct_fields__)
                for stance, table in file.stances.items()
            }
            tables = files.lower_keys(file.classes)
            if len(tables) > limits.RULE_PARTS:
                raise FileError(f"a game may have {limits.RULE_PARTS} classes.")
        self.name, self.title, self.origin, self.caveats = name, file.title or name, file.origin, file.caveats
        self.critical, self.levels, self.provisional = file.critical, file.levels, file.provisional
        worn = {"none": 10} | files.lower_keys(file.armour)
        self.shield = abs(worn.pop("shield", 1))
        self.armour = {kind: self.counting.ascending(ac) for kind, ac in worn.items()}
        self.classes: dict[str, Class] = {}
        for title, entry in ({MONSTER: {"values": {"base": "level"}}} | tables).items():
            with place(where := f'{name}, class "{title}"'):
                table = files.convert(entry, _ClassTable, _File.__struct_fields__)
                if table.like:
                    parent = files.lower_keys(tables[one_of(table.like, tables, "class")])
                    own = files.lower_keys(entry) | {"called": table.called}
                    table = files.convert(
                        parent | own | {"values": parent.get("values", {}) | table.values}, _ClassTable
                    )
            self.classes[title] = Class(title, table, file, where)
        self.monster = self.classes.pop(MONSTER)
        # The first class of each kind stands in where only `fighter` is known.
        self.typical = {kind.flags["fighter"]: kind for kind in reversed(self.classes.values())}
        if len(self.typical) < 2:
            raise FileError(f"{name}: it needs a [classes.NAME] with fighter = true, and one without.")

    @cached_property
    def class_names(self) -> dict[str, Class]:
        names = {name: kind for kind in self.classes.values() for name in (kind.name, *kind.table.called)}
        return {name.lower().replace(" ", "-"): kind for name, kind in names.items()} | {MONSTER: self.monster}

    def with_flag(self, flag: str) -> list[Class]:
        return [kind for kind in self.classes.values() if kind.flags[flag]]

    def stance(self, name: str) -> Stance:
        return self.stances[one_of(name.replace("defense", "defence"), self.stances, f"{self.name} stance")]


class Playing(NamedTuple):
    """The game in play, and the one that the user named. Only that can settle what a bare armour class means."""

    game: Game
    named: Game | None

    @property
    def counting(self) -> Counting:
        return self.named.counting if self.named else replace(self.game.counting, down=None)


def load_game(name: object) -> Game:
    if isinstance(name, Game):
        return name
    path = locate(name, "game")
    if path.parent == files.DATA / "games":
        return _shipped(path)
    game = Game(str(name), files.read_text(path))
    for kind in (kinds := [*game.classes.values(), game.monster]):
        kind.check()
    read = {*_DEFAULT_VALUES, "base", *(n for kind in kinds for formula in kind.alone.values() for n in formula.names)}
    for kind in kinds:
        for value in kind.values.keys() - read:
            remedy = f"It {files.TOO_LOW}" if value in _File.__struct_fields__ else suggest(value, sorted(read))
            raise FileError(f'{kind.where}: nothing reads the value "{value}". {remedy}')
    return game


@cache
def _shipped(path: Path) -> Game:
    return Game(path.stem, files.read_text(path))
