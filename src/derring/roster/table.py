"""The table's file, derring.toml, and a fight file, which has the same shape."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derring import files, limits
from derring.catalog.definitions import is_path
from derring.catalog.features import TABLE_WORDS
from derring.catalog.games import Game
from derring.catalog.inputs import tidy
from derring.catalog.stunts import Stunt, key, parse_stunts, shipped_stunts
from derring.errors import AmbiguousError, FileError, InputError, join, place, quote, suggest
from derring.roster.creature import Creature, checked_class, parse_class

if TYPE_CHECKING:
    from derring.roster.blocks import Block

DEFAULT = "derring.toml"
LISTS = ("party", "foes", "monsters", "bestiaries", "characters", "allowed")
# Makes a creature, given the game in play and the game that was named, which alone may settle a bare AC.
Maker = Callable[[Game, Game | None], Creature]
Named = list[tuple[str, Maker]]


class Table:
    """Creatures are understood only when they are asked for, so a large bestiary costs a ruling little."""

    def __init__(self, text: str = "", name: str = "", folder: Path | None = None) -> None:
        self.name, self.folder = name, folder
        with place(name):
            data = files.lower_keys(files.parse_toml(text))
            self.lists = {kind: _listed(kind, data.pop(kind, [])) for kind in LISTS}
            self.own_stunts = data.pop("stunts", {})
            self.settings = tidy(files.lower_keys(data.pop("options", {})) | data)
            if self.own_stunts:
                self.stunts  # noqa: B018 - a faulty stunt is reported now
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
        return parse_stunts(files.lower_keys(self.own_stunts), shipped_stunts(), (*TABLE_WORDS, "naturals"))

    def stunts_over(self, other: "Table") -> Mapping[str, Stunt]:
        return {**other.stunts, **{key(name): self.stunts[key(name)] for name in self.own_stunts}}

    def side(self, kind: str, names: "Table | None" = None) -> Named:
        """The party, the foes or the monsters that the file lists. `names` is another table that they may draw on."""
        found: Named = []
        for number, entry in enumerate(self.lists[kind], 1):
            with place(f"{self.name}, {kind} {number}"):
                entry = files.lower_keys({"stats": entry} if isinstance(entry, str) else entry)
            stats = str(entry.get("stats", ""))
            name = str(entry.get("name", "")).strip() or "".join(name for name, _ in pasted(stats)[:1])
            found.append((name, partial(self._member, name or f"{kind} {number}", entry, kind, names)))
        return found + (self._sheets if kind == "party" and self.lists["characters"] else [])

    @cached_property
    def _sheets(self) -> Named:
        from derring.roster.member import sheet_entry
        from derring.roster.sheet import read_sheet

        def make(where: str, head: list[str], cells: list[str], game: Game, named: Game | None) -> Creature:
            with place(where):
                entry, ignored = sheet_entry(head, cells, named)
            return self._member(where, entry, "party", None, game, named).but(ignored=tuple(ignored))

        found: Named = []
        for name in self.lists["characters"]:
            text = files.read_text(self.path(name))
            with place(str(name)):
                for number, head, cells in read_sheet(text):
                    column = next((i for i, title in enumerate(head) if key(title) in ("name", "character", "pc")), 0)
                    found.append((cells[column], partial(make, f"{name}, row {number}", head, cells)))
        return found

    @cached_property
    def _bestiaries(self) -> Named:
        if not self.lists["bestiaries"]:
            return []
        from derring.roster.bestiary import blocks_in

        return _named([block for name in self.lists["bestiaries"] for block in blocks_in(self.path(name))])

    def _member(
        self, label: str, entry: Mapping[str, Any], kind: str, names: "Table | None", game: Game, named: Game | None
    ) -> Creature:
        from derring.roster.member import parse_member

        def look_up(text: str) -> Creature:  # a monster cannot be built on another of the file's own, or on itself
            own = [] if kind == "monsters" else self.side("monsters")
            if names and names is not self:
                own = [*own, *names.side("party"), *names.side("monsters"), *names._bestiaries]
            return self._one(text, own)(game, named)

        with place(f"{self.name}, {label}"):
            creature = parse_member(entry, game, look_up)
        return creature if creature.name else creature.but(name=label)

    def find(self, text: str, game: Game, named: Game | None) -> Creature:
        """Whoever these words mean: a pasted stat block, a class and level, or a name."""
        own = [*self.side("party"), *self.side("monsters"), *self.side("foes")]
        classed = None if pasted(text) or any(key(name) == key(text) for name, _ in own) else parse_class(text)
        if classed and (classed.kind in game.class_names or "level" in classed.inputs):
            return checked_class(classed, game)
        return self._one(text, own, tuple(game.class_names), sample=True)(game, named)

    def monster_names(self) -> list[str]:
        listed = (*self.side("monsters"), *self.side("foes"), *self._bestiaries, *_starters())
        return list(dict.fromkeys(name for name, _ in listed if name))

    def _one(self, text: str, own: Named, classes: Sequence[str] = (), sample: bool = False) -> Maker:
        if found := pasted(text):
            if len(found) > 1:
                raise AmbiguousError(f"That text holds {len(found)} stat blocks. Give just one of them.")
            return found[0][1]
        wanted = key(text)
        if exact := [make for name, make in own if key(name) == wanted != ""]:
            return exact[0]
        mine = own + self._bestiaries
        stock = _starters() + (_marked(starter().side("party"), "the sample party") if sample and not self.name else [])
        tests: list[tuple[Named, Callable[[str], bool]]] = [
            (mine, lambda name: name == wanted),
            (mine, lambda name: name.startswith(wanted)),
            (stock, lambda name: name == wanted),
            (mine + stock, lambda name: f"-{wanted}" in f"-{name}" or f"{name}s" == wanted),
        ]
        for among, fits in tests:
            if len(found := [pair for pair in among if wanted and fits(key(pair[0]))]) == 1:
                return found[0][1]
            if found:
                names = join([quote(name) for name, _ in found[:8]] + (["others"] if len(found) > 8 else []), "or")
                raise AmbiguousError(f"{quote(text)} could be {names}. Type more of the name, or rename one of them.")
        remedy = suggest(text, [*(name for name, _ in mine + stock if name), *classes])
        raise InputError(
            f'Nobody is called {quote(text)}, and it is not a stat line such as "AC 5 [14], HD 4". {remedy}'
        )


def pasted(text: str) -> Named:
    """The stat blocks in a text, if it is more than a name."""
    if not re.search(r"(?i)(?<![a-z])(?:a?ac|ar|armou?r|hd|hp|hit|defen[cs]e)(?![a-z])", text):
        return []
    from derring.roster.blocks import split_blocks

    return _named(split_blocks(text))


def _named(blocks: "list[Block]") -> Named:
    from derring.roster.statblock import split_name, understand

    def make(name: str, block: "Block", _: Game, named: Game | None) -> Creature:
        with place(name or "The stat block"):
            return understand(block, named)

    return [(name := split_name(block.name)[0], partial(make, name, block)) for block in blocks]


def _listed(kind: str, given: object) -> list[Any]:
    if isinstance(given, dict):  # [party.brannoc], or a lone [party]
        named = all(isinstance(entry, dict) for entry in given.values())
        return [{"name": name} | entry for name, entry in given.items()] if named else [given]
    if not isinstance(given, list | str):
        raise FileError(f"{kind} must be a list, not {quote(given)}.")
    return given if isinstance(given, list) else [given]


def _marked(creatures: Named, origin: str) -> Named:
    def marked(make: Maker, game: Game, named: Game | None) -> Creature:
        creature = make(game, named)
        return creature.but(derived=(f"one of {origin}", *creature.derived))

    return [(name, partial(marked, make)) for name, make in creatures]


@cache
def _starters() -> Named:
    return _marked(pasted(files.read_text(files.DATA / "monsters.txt")), "the starter monsters, with B/X's numbers")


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
