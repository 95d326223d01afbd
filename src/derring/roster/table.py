"""The table's file, derring.toml, and a fight file, which has the same shape."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from derring import files, limits
from derring.catalog.definitions import is_path
from derring.catalog.features import TABLE_WORDS
from derring.catalog.games import Game
from derring.catalog.inputs import tidy
from derring.catalog.stunts import Stunt, key, parse_stunts, shipped_stunts
from derring.errors import FileError, InputError, place, quote, suggest
from derring.roster.creature import Creature, checked_class, parse_class
from derring.roster.names import Named, exactly, from_blocks, loosely, marked, pasted, starters, the_one

DEFAULT = "derring.toml"
LISTS = ("party", "foes", "monsters", "bestiaries", "characters", "allowed")


class Table:
    def __init__(self, text: str = "", name: str = "", folder: Path | None = None) -> None:
        self.name, self.folder = name, folder
        with place(name):
            data = files.lower_keys(files.parse_toml(text))
            self.lists = {kind: _listed(kind, data.pop(kind, [])) for kind in LISTS}
            own = files.lower_keys(data.pop("stunts", {}))
            self.own_stunts = parse_stunts(own, shipped_stunts(), (*TABLE_WORDS, "naturals")) if own else {}
            self.settings = tidy(files.lower_keys(data.pop("options", {})) | data)
            if "modifier" in self.settings:
                raise FileError(
                    "a modifier is for one ruling. Type it with the ruling, or change the character's attack."
                )
        for kind in ("rule", "game"):
            if isinstance(value := self.settings.get(kind), str) and is_path(value):
                self.settings[kind] = str(self.path(value))
        self.allowed = tuple(key(str(stunt)) for stunt in self.lists["allowed"])

    def path(self, name: object) -> Path:
        if self.folder is None:
            raise FileError(f"{self.name}: only a saved file can point at another, such as {quote(name)}.")
        return self.folder / str(name).replace("\\", "/")

    @cached_property
    def stunts(self) -> Mapping[str, Stunt]:
        return {**shipped_stunts(), **self.own_stunts}

    def side(self, kind: str, names: "Table | None" = None) -> list[Named]:
        """The party, the foes or the monsters that the file lists. `names` is another table that they may draw on."""
        found = []
        for number, entry in enumerate(self.lists[kind], 1):
            with place(f"{self.name}, {kind} {number}"):
                entry = files.lower_keys({"stats": entry} if isinstance(entry, str) else entry)
            name = str(entry.get("name", "")).strip() or "".join(
                p.name for p in pasted(str(entry.get("stats", "")))[:1]
            )
            # A monster cannot be built on another of the file's own, or it could be built on itself.
            tables = [] if kind == "monsters" else [self, names] if names and names is not self else [self]
            found.append(Named(name, partial(self._member, name or f"{kind} {number}", entry, tables)))
        return found + (self._characters if kind == "party" else [])

    @cached_property
    def _sides(self) -> dict[str, list[Named]]:
        return {kind: self.side(kind) for kind in ("party", "monsters", "foes")}

    @cached_property
    def _characters(self) -> list[Named]:
        return [named for name in self.lists["characters"] for named in self._sheet(name)]

    def _sheet(self, name: str) -> list[Named]:
        from derring.roster import characters
        from derring.roster.sheet import read_sheet

        def make(number: int, game: Game, chosen: Game | None) -> Creature:
            with place(where := f"{name}, row {number}"):
                entry, ignored = characters.entry(rows[number], ascending, chosen)
            return self._member(where, entry, [self], game, chosen).but(ignored=tuple(ignored))

        text = files.read_text(self.path(name))
        with place(str(name)):
            rows = {
                number: {characters.column(title): cell for title, cell in zip(head, cells, strict=False) if cell}
                for number, head, cells in read_sheet(text)
            }
        ascending = characters.ascends(list(rows.values()))
        return [Named(row.get("name", ""), partial(make, number)) for number, row in rows.items()]

    @cached_property
    def _bestiaries(self) -> list[Named]:
        if not self.lists["bestiaries"]:
            return []
        from derring.roster.bestiary import blocks_in

        return from_blocks(block for name in self.lists["bestiaries"] for block in blocks_in(self.path(name)))

    def _member(
        self, label: str, entry: Mapping[str, Any], tables: list["Table"], game: Game, chosen: Game | None
    ) -> Creature:
        from derring.roster.member import parse_member

        def look_up(text: str) -> Creature:
            own = [table._sides["monsters"] for table in tables]
            own += [named for table in tables[1:] for named in (table._sides["party"], table._bestiaries)]
            return self._one(text, own, starters()).make(game, chosen)

        with place(f"{self.name}, {label}"):
            creature = parse_member(entry, game, look_up)
        return creature if creature.name else creature.but(name=label)

    def find(self, text: str, game: Game, chosen: Game | None) -> Creature:
        """Whoever these words mean: one of the file's own, a class and level, a pasted stat block, or another name."""
        own = [self._sides["party"] + self._sides["monsters"], self._sides["foes"]]
        classed = parse_class(text)
        if classed and classed.kind in game.class_names and not any(exactly(text, among) for among in own):
            return checked_class(classed, game)
        stock = starters() + ([] if self.name else marked(starter().side("party"), "the sample party"))
        return self._one(text, own, stock, tuple(game.class_names)).make(game, chosen)

    def monster_names(self) -> list[str]:
        listed = (*self._sides["monsters"], *self._sides["foes"], *self._bestiaries, *starters())
        return list(dict.fromkeys(named.name for named in listed if named.name))

    def _one(self, text: str, own: list[list[Named]], stock: list[Named], classes: Sequence[str] = ()) -> Named:
        """Of two with the same name, the one in the earlier list is meant."""
        found = the_one(text, pasted(text)) or next(filter(None, (exactly(text, among) for among in own)), None)
        mine = (
            []
            if found
            else list({key(n.name): n for among in reversed(own) for n in among}.values()) + self._bestiaries
        )
        if found := found or exactly(text, mine) or loosely(text, mine, stock):
            return found
        classed = parse_class(text)
        word = classed.kind if classed and "level" in classed.inputs else text
        remedy = suggest(word, [*classes, *(named.name for named in mine + stock if named.name)])
        raise InputError(
            f'{quote(text)} is no known name or class, nor a stat line such as "AC 5 [14], HD 4". {remedy}'
        )


def _listed(kind: str, given: object) -> list[Any]:
    if isinstance(given, dict):  # [party.brannoc], or a lone [party]
        named = all(isinstance(entry, dict) for entry in given.values())
        return [{"name": name} | entry for name, entry in given.items()] if named else [given]
    if not isinstance(given, list | str):
        raise FileError(f"{kind} must be a list, not {quote(given)}.")
    return given if isinstance(given, list) else [given]


@cache
def starter() -> Table:
    """The sample party and its foes."""
    return Table(files.read_text(files.DATA / "starter.toml"), "the sample table")


def load_table(path: "files.PathLike | Table | None") -> Table:
    if path is None or isinstance(path, Table):
        return path or Table()
    return Table(files.read_text(path, limits.TOML_BYTES), str(path), Path(path).parent)


def init(path: files.PathLike = DEFAULT) -> Path:
    """Write a commented starter for the table's file, unless that file exists."""
    files.write(path, files.read_text(files.DATA / "starter.toml"), overwrite=False)
    return Path(path)
