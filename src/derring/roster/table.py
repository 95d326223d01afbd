"""The table's file, derring.toml, and a fight file, which has the same shape."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from derring import files
from derring.catalog.definitions import is_path, shipped_name
from derring.catalog.games import Game, Playing, load_game
from derring.catalog.repertoire import Repertoire
from derring.catalog.stunts import parse_stunts
from derring.errors import FileError, InputError, place, quote, suggest
from derring.roster.classed import parse_class
from derring.roster.creature import Creature, checked_class
from derring.roster.member import WRITTEN_FOR, parse_member
from derring.roster.names import Named, classics, exactly, from_blocks, loosely, marked, pasted, the_one
from derring.settings.reading import TOP, Entries, entries
from derring.settings.registry import LEVEL
from derring.text import capital, key

if TYPE_CHECKING:
    from derring.roster.reader.record import Record

DEFAULT = "derring.toml"
SIDES = ("party", "monsters", "foes")
FILES = ("bestiaries", "characters")
LISTS = (*SIDES, *FILES, "allowed")
TOP_KEYS = frozenset({"game", "rule", *LISTS})  # besides the settings


class Pointer(NamedTuple):
    """A bestiary or a sheet as a table names it, such as "marsh.md" or "marsh.md:written_for=bx"."""

    path: str
    game: str = ""

    @classmethod
    def of(cls, written: object) -> "Pointer":
        return cls(*re.split(r"(?i) ?: ?written[_ -]for ?= ?", str(written), maxsplit=1))

    def __str__(self) -> str:
        return f"{self.path}:{WRITTEN_FOR}={self.game}" if self.game else self.path


class TableFile:
    def __init__(self, text: str = "", name: str = "", folder: Path | None = None, *, is_sample: bool = False) -> None:
        self.name, self.folder, self.is_sample = name, folder, is_sample
        with place(name):
            data = files.lower_keys(files.parse_toml(text))
            self.lists = {kind: _listed(kind, data.pop(kind, [])) for kind in LISTS}
            own = parse_stunts(files.lower_keys(data.pop("stunts", {})), {*TOP_KEYS, *TOP.spellings})
            self.settings = entries(files.lower_keys(data.pop("options", {})), data)
        self.rule, self.game = self._pointer("rule"), self._pointer("game")
        self.repertoire = Repertoire(own, tuple(key(str(stunt)) for stunt in self.lists["allowed"]))

    def for_names(self) -> "TableFile":
        """The same people and stunts, with no rule and no settings, for a study that shows all that it uses."""
        bare = copy(self)
        bare.rule, bare.settings = None, {}
        return bare

    def _pointer(self, kind: str) -> str | None:
        """The name of its rule or game, or the path to that file."""
        if kind not in self.settings:
            return None
        name = str(self.settings.pop(kind))
        return str(self.path(name)) if is_path(name) else name

    def path(self, name: object) -> Path:
        if self.folder is None:
            raise FileError(f"{self.name}: only a saved file can point at another, such as {quote(name)}.")
        return self.folder / Pointer.of(name).path.replace("\\", "/")

    @cached_property
    def own_game(self) -> Game | None:
        return load_game(self.game) if self.game else None

    def playing(self, game: object, home: str) -> Playing:
        """The game that is asked for, or else the file's, or else a rule's `home` game."""
        if isinstance(game, Playing):
            return game
        played = load_game(game) if game else self.own_game or load_game(home)
        return Playing(played, played if game or (self.game and not self.is_sample) else None)

    def as_written(self, playing: Playing, written_for: object = "") -> Playing:
        """What the file holds was written for its own game, unless it says another, and keeps its meaning in any."""
        if written_for:
            return Playing(playing.game, load_game(shipped_name(written_for, "game")))
        return Playing(playing.game, self.own_game or playing.named)

    def members(self, kind: str) -> list[tuple[str, Entries]]:
        """The entries of the party, the foes or the monsters, each with the words for its place."""
        return self._members[kind]

    @cached_property
    def _members(self) -> dict[str, list[tuple[str, Entries]]]:
        def listed(kind: str) -> Iterator[tuple[str, Entries]]:
            for number, entry in enumerate(self.lists[kind], 1):
                with place(f"{self.name}, {kind} {number}"):
                    written = entries(files.lower_keys({"stats": entry} if isinstance(entry, str) else entry))
                yield f"{kind} {number}", written

        return {kind: list(listed(kind)) for kind in SIDES}

    def side(self, kind: str, names: "TableFile | None" = None) -> list[Named]:
        """The party, the foes or the monsters. `names` is another table that they may draw on."""
        return self.listed(kind, names) + (self._characters if kind == "party" else [])

    def listed(self, kind: str, names: "TableFile | None" = None) -> list[Named]:
        """Those that have an entry in the file itself. One of the party with no name goes by its place."""
        # A monster cannot be built on another of the file's own, or it could be built on itself.
        tables = [] if kind == "monsters" else [self, names] if names and names is not self else [self]
        found = []
        for label, entry in self.members(kind):
            name = str(entry.get("name", "")).strip()
            name = name or next((block.name for block in pasted(str(entry.get("stats", "")))), "")
            found.append(Named(name or label * (kind == "party"), partial(self._member, name or label, entry, tables)))
        return found

    @cached_property
    def _sides(self) -> dict[str, list[Named]]:
        return {kind: self.side(kind) for kind in SIDES}

    @cached_property
    def _characters(self) -> list[Named]:
        return [named for name in self.lists["characters"] for named in self._sheet(Pointer.of(name))]

    def _sheet(self, pointer: Pointer) -> list[Named]:
        from derring.roster.reader.characters import read_character
        from derring.roster.reader.sources import open_source

        def make(record: "Record", playing: Playing) -> Creature:
            where = f"{pointer.path}, {record.place}"
            with place(where):
                written = self.as_written(playing, pointer.game)
                return read_character(record, where, written, partial(self._look_up, [self], written))

        return [Named(record.name, partial(make, record)) for record in open_source(self.path(pointer)).records()]

    @cached_property
    def _in_bestiaries(self) -> Callable[[str], list[Named]]:
        return lru_cache(32)(self._read_bestiaries)

    def _read_bestiaries(self, name: str) -> list[Named]:
        """All their monsters, or at least those that a name could mean."""
        if not self.lists["bestiaries"]:
            return []
        from derring.roster.reader.sources import open_source

        def make(named: Named, written_for: str, playing: Playing) -> Creature:
            return named.make(self.as_written(playing, written_for))

        return [
            Named(named.name, partial(make, named, pointer.game))
            for pointer in map(Pointer.of, self.lists["bestiaries"])
            for named in from_blocks(open_source(self.path(pointer)).blocks(name))
        ]

    def _look_up(self, tables: list["TableFile"], playing: Playing, text: str) -> Creature:
        own = [table._sides["monsters"] for table in tables]
        own += [named for table in tables[1:] for named in (table._sides["party"], table._in_bestiaries(text))]
        return self._one(text, own, classics()).make(playing)

    def _member(self, label: str, entry: Entries, tables: list["TableFile"], playing: Playing) -> Creature:
        with place(f"{self.name}, {label}"):
            written = self.as_written(playing, entry.get(WRITTEN_FOR))
            creature = parse_member(entry, written, partial(self._look_up, tables, written))
        return creature if creature.name else replace(creature, name=label)

    def find(self, text: str, playing: Playing, *, is_foe: bool = False, is_whole: bool = False) -> Creature:
        """Whoever these words mean: one of the file's own, a class and level, a pasted stat block, or another name.

        As a foe, a bare "dwarf" is the monster of that name and not the class. A name that was picked from a list
        `is_whole`, and so is never the beginning of another.
        """
        own = [self._sides["party"] + self._sides["monsters"], self._sides["foes"]]
        classed = parse_class(text)
        monsters = [self._in_bestiaries(text), classics()] if is_foe and classed and not classed.written else []
        if classed and is_character(text, playing.game) and not any(exactly(text, among) for among in own + monsters):
            with place(classed.name):
                creature = classed.creature(playing)
            return checked_class(creature, playing.game)
        stock = classics() + ([] if self.name else marked(starter().side("party"), "the sample party"))
        if is_whole:
            own += [self._in_bestiaries(text), stock]
        return self._one(text, own, stock, tuple(playing.game.class_names)).make(playing)

    def foe_names(self, *sides: str) -> list[str]:
        """What the entries of its monsters and its foes can be asked for by."""
        entries = (
            (named, entry)
            for side in sides or SIDES[1:]
            for named, (_, entry) in zip(self.listed(side), self.members(side), strict=True)
        )
        return [name for named, entry in entries if (name := named.name or capital(str(entry.get("stats", ""))[:60]))]

    @cached_property
    def bestiary_names(self) -> list[str]:
        return [named.name for named in self._in_bestiaries("") if named.name]

    @cached_property
    def monster_names(self) -> list[str]:
        own, stock = (*self._sides["monsters"], *self._sides["foes"]), [named.name for named in classics()]
        return list(dict.fromkeys([*(named.name for named in own if named.name), *self.bestiary_names, *stock]))

    def _one(self, text: str, own: list[list[Named]], stock: list[Named], classes: Sequence[str] = ()) -> Named:
        """Of two with the same name, the one in the earlier list is meant."""
        if found := the_one(text, pasted(text)) or next(filter(None, (exactly(text, among) for among in own)), None):
            return found
        mine = list({key(named.name): named for among in reversed(own) for named in among}.values())
        mine += self._in_bestiaries(text)
        if found := exactly(text, mine) or loosely(text, mine, stock):
            return found
        classed = parse_class(text)
        word = classed.kind if classed and LEVEL.name in classed.written else text
        remedy = suggest(
            word, [*classes, *(named.name for named in mine + self._in_bestiaries("") + stock if named.name)]
        )
        raise InputError(
            f'{quote(text)} is no known name or class, nor a stat line such as "AC 5 [14], HD 4". {remedy}'
        )


def is_character(text: str, game: Game) -> bool:
    """Whether words are one of the game's classes. Without a level, "dwarf ac 4 hp 5" is a stat line."""
    classed = parse_class(text)
    if not classed or classed.kind not in game.class_names:
        return False
    return LEVEL.name in classed.written or "hp" not in classed.written


def _listed(kind: str, given: object) -> list[object]:
    if isinstance(given, dict):  # [party.brannoc], or a lone [party]
        named = all(isinstance(entry, dict) for entry in given.values())
        return [{"name": name} | entry for name, entry in given.items()] if named else [given]
    if not isinstance(given, list | str):
        raise FileError(f"{kind} must be a list, not {quote(given)}.")
    return given if isinstance(given, list) else [given]


@cache
def starter() -> TableFile:
    """The sample party and its foes."""
    return TableFile(files.read_text(files.DATA / "starter.toml"), "the sample table", is_sample=True)


TableLike = files.PathLike | TableFile | None


def load_table(path: TableLike) -> TableFile:
    if path is None or isinstance(path, TableFile):
        return path or TableFile()
    return TableFile(files.read_text(path), str(path), Path(path).parent)


def init(path: files.PathLike | None = None, *, overwrite: bool = False) -> Path:
    """Write a commented starter for the table's file, unless that file exists."""
    files.write(path or DEFAULT, (files.DATA / "starter.toml").read_bytes(), overwrite=overwrite)
    return Path(path or DEFAULT)
