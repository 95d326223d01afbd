"""A game: its classes and their tables, its armour and stances, and what a critical does."""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from derring import files, limits
from derring.catalog.definitions import check_formulas, check_name, locate
from derring.catalog.inputs import STANDARD
from derring.dice.notation import Dice, parse_dice
from derring.errors import FileError, InputError, place, suggest
from derring.formula.compiler import Formula

FLAGS = ("fighter", "mage", "cleric")
PUBLIC = ("base", "attack", "fb", "save")  # what a game tells a rule; its other values are its own affair
MONSTER = "monster"


class Stance(Struct, frozen=True):
    attack: int = 0
    ac: int = 0
    fighter_ac: int | None = None  # where fighters do better
    fighters_only: bool = False
    attacks: bool = True
    reckless: bool = False


class _ClassTable(Struct):
    like: str = ""  # another class, whose entries this one starts from
    called: tuple[str, ...] = ()
    fighter: bool = False
    mage: bool = False
    cleric: bool = False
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
    descending: bool = False  # whether its stat blocks print descending AC
    critical: Literal["double-dice", "double", "maximum"] = "double-dice"
    levels: int = 14
    capped: bool = False  # whether nobody rises past the top level; otherwise its numbers carry on
    settings: dict[str, Any] = {}
    armour: dict[str, int] = {}
    stances: dict[str, Any] = {}
    values: dict[str, bool | int | str | list[int]] = {}
    classes: dict[str, Any] = {}


class Class:
    """A class, or the monster. Its formulas are compiled when it is first used."""

    def __init__(self, name: str, table: _ClassTable, file: _File, where: str) -> None:
        self.name, self.table, self.where = name, table, where
        self.flags = {flag: getattr(table, flag) for flag in FLAGS}
        self.levels, self.capped = table.levels or file.levels, file.capped
        self.own = files.lower_keys(file.values) | files.lower_keys(table.values)
        self.values = _DEFAULT_VALUES | self.own

    @cached_property
    def weapon(self) -> Dice:
        return parse_dice(self.table.weapon)

    @cached_property
    def alone(self) -> dict[str, Formula]:
        return self.compiled("", {})

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        return self.compiled(f"{self.name}.", {name: name for name in PUBLIC})

    def compiled(self, prefix: str, aliases: Mapping[str, str]) -> dict[str, Formula]:
        """Its values under prefixed names, so that none clashes with a name in a rule."""
        renamed = {name: prefix + name for name in self.values} | dict(aliases)
        found = {}
        for name, value in self.values.items():
            if isinstance(value, list):
                value = f"pick(ceil(level / {self.table.band}), {', '.join(map(str, value))})"
            with place(f'{self.where}, value "{name}"'):
                found[prefix + name] = Formula(str(value), aliases=renamed)
        return found

    def check(self) -> None:
        with place(self.where):
            for name in self.values:
                check_name(name, STANDARD.keys() - PUBLIC)
            if "base" not in self.values or not 0 < self.levels <= 100 or len(self.values) > limits.RULE_PARTS:
                raise FileError("a class needs 1 to 100 levels, and values.base: its attack bonus at each level.")
            parse_dice(self.table.weapon)
        named = self.alone
        placed = [(f'{self.where}, value "{name}"', formula) for name, formula in named.items()]
        check_formulas(named, placed, ("level", "strength", "dexterity", "missile", "save_against", "hd_plus", *FLAGS))
        for where, formula in placed:
            if formula.attacks or formula.naturals:
                raise InputError(f"{where}: a game has no rolls for hits(...) or natural(...) to read.")


_DEFAULT_VALUES: dict[str, Any] = {
    "attack": "base",
    "damage_bonus": 0,
    "fb": "min(5, ceil(level / 3)) if fighter else 0",
    "save": "max(2, 15 - level // 2)",
    "hp": "4 * level",
}


class Game:
    def __init__(self, name: str, text: str) -> None:
        with place(name):
            file = files.convert(files.parse_toml(text), _File)
            self.settings = {
                files.one_of(key, (key.replace("_", "-") for key in STANDARD), "setting").replace("-", "_"): value
                for key, value in file.settings.items()
            }
            self.settings = {key: STANDARD[key].one(key, value) for key, value in self.settings.items()}
            self.stances = {"standard": Stance()} | {
                key: files.convert(table, Stance, _File.__struct_fields__)
                for key, table in files.lower_keys(file.stances).items()
            }
            tables = files.lower_keys(file.classes)
            if len(tables) > limits.RULE_PARTS:
                raise FileError(f"a game may have {limits.RULE_PARTS} classes.")
        self.name, self.title, self.origin, self.caveats = name, file.title or name, file.origin, file.caveats
        self.descending, self.critical, self.levels = file.descending, file.critical, file.levels
        self.provisional = file.provisional
        self.armour = {"none": 10, "shield": 1} | files.lower_keys(file.armour)
        self.classes: dict[str, Class] = {}
        for key, entry in ({MONSTER: {"values": {"base": "level"}}} | tables).items():
            with place(where := f'{name}, class "{key}"'):
                table = files.convert(entry, _ClassTable, _File.__struct_fields__)
                if table.like:
                    parent = files.lower_keys(tables[files.one_of(table.like, tables, "class")])
                    own = files.lower_keys(entry) | {"called": table.called}
                    table = files.convert(
                        parent | own | {"values": parent.get("values", {}) | table.values}, _ClassTable
                    )
            self.classes[key] = Class(key, table, file, where)
        self.monster = self.classes.pop(MONSTER)
        # The first class of each kind stands in where only `fighter` is known.
        self.typical = {kind.flags["fighter"]: kind for kind in reversed(self.classes.values())}
        if len(self.typical) < 2:
            raise FileError(f"{name}: it needs a [classes.NAME] with fighter = true, and one without.")

    @cached_property
    def class_names(self) -> dict[str, Class]:
        names = {name: kind for kind in self.classes.values() for name in (kind.name, *kind.table.called)}
        return {name.lower().replace(" ", "-"): kind for name, kind in names.items()} | {MONSTER: self.monster}

    @cached_property
    def as_target(self) -> dict[str, Formula]:
        """The monster's values, worked out from the target's hit dice."""
        return self.monster.compiled("target.", {"level": "hd", "hd_plus": "target.hd_plus"})

    def with_flag(self, flag: str) -> list[Class]:
        return [kind for kind in self.classes.values() if kind.flags[flag]]

    def stance(self, name: object, fighter: int | None) -> Stance:
        key = files.one_of(str(name).lower().replace("defense", "defence"), self.stances, f"{self.name} stance")
        stance = self.stances[key]
        if stance.fighters_only and not fighter:
            raise InputError(f"Only a fighter may take the stance {key}. If this is one, add fighter=true.")
        if fighter and stance.fighter_ac is not None:
            return replace(stance, ac=stance.fighter_ac)
        return stance


def load_game(name: files.PathLike | Game) -> Game:
    if isinstance(name, Game):
        return name
    path = locate(name, "game")
    if path.parent == files.DATA / "games":
        return _shipped(path)
    game = Game(str(name), files.read_text(path, limits.TOML_BYTES))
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
