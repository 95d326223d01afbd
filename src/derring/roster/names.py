"""Creatures by name. One is understood only when it is asked for, so a large bestiary costs a ruling little."""

import csv
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from derring import files
from derring.catalog.games import Playing
from derring.errors import AmbiguousError, join, place, quote
from derring.roster.counts import named_count
from derring.roster.creature import Creature
from derring.roster.member import parse_member
from derring.text import key

if TYPE_CHECKING:
    from derring.roster.reader.block import StatBlock

_STAT_WORD = re.compile(r"(?i)(?<![a-z])(?:a?ac|ar|armou?r|hd|hp|hit|defen[cs]e)(?![a-z])")


class Named(NamedTuple):
    name: str
    make: Callable[[Playing], Creature]


def from_blocks(blocks: "Iterable[StatBlock]") -> list[Named]:
    def make(name: str, block: "StatBlock", playing: Playing) -> Creature:
        from derring.roster.reader.statblock import understand

        with place(name or "The stat block"):
            return understand(block, playing)

    return [Named(name := named_count(block.name)[0], partial(make, name, block)) for block in blocks]


def pasted(text: str) -> list[Named]:
    """The stat blocks in a text, if it is more than a name."""
    if not (_STAT_WORD.search(text) and re.search(r"[\d:]| as ", text)):
        return []
    from derring.roster.reader.sources import Document

    return from_blocks(Document(text).blocks())


def marked(creatures: Iterable[Named], origin: str) -> list[Named]:
    def make(named: Named, playing: Playing) -> Creature:
        return named.make(playing).noting(f"it is one of {origin}")

    return [Named(named.name, partial(make, named)) for named in creatures]


@cache
def classics() -> list[Named]:
    """The monsters of B/X, which are always there."""

    def make(row: dict[str, str], playing: Playing) -> Creature:
        given = {name: cell for name, cell in row.items() if cell and name != "powers"}
        creature = parse_member({"damage": [], **given}, playing, Creature)
        ignored = ("its special powers",) if row["powers"] else ()
        return replace(creature, written={}, ignored=ignored)

    lines = (line for line in files.read_text(files.DATA / "monsters.csv").splitlines() if not line.startswith("#"))
    listed = (Named(row["name"], partial(make, row)) for row in csv.DictReader(lines))
    return marked(listed, "the classic monsters, with B/X's numbers")


def the_one(text: str, found: list[Named]) -> Named | None:
    if len(found) > 1 and len({key(named.name) for named in found}) == 1 and found[0].name:
        raise AmbiguousError(
            f"{quote(text)} could be any of {len(found)} that are called {quote(found[0].name)}. "
            "Keep just one of them, or give the others names of their own."
        )
    if len(found) > 1:
        names = [quote(named.name) for named in found[:8]] + (["others"] if len(found) > 8 else [])
        raise AmbiguousError(f"{quote(text)} could be {join(names, 'or')}. Give just one, by its whole name.")
    return found[0] if found else None


def exactly(text: str, among: Iterable[Named]) -> Named | None:
    wanted = key(text)
    return the_one(text, [named for named in among if wanted and key(named.name) == wanted])


def loosely(text: str, mine: list[Named], stock: list[Named]) -> Named | None:
    """By its beginning, its plural, its words in any order, or the beginning of a later word. One's own come first."""
    wanted = key(text)
    plurals = {wanted.removesuffix("s"), wanted.removesuffix("es"), re.sub("ves$", "f", wanted)}
    plurals |= {re.sub("men$", "man", wanted), re.sub("ies$", "y", wanted)}
    words = [sorted(form.split("-")) for form in (wanted, *plurals)]

    def is_whole(name: str) -> bool:
        return sorted(name.split("-")) in words or [name.replace("-", "")] in words

    tests: list[tuple[list[Named], Callable[[str], bool]]] = [
        (mine, lambda name: name.startswith(wanted)),
        (mine, is_whole),
        (stock, is_whole),
        (mine, lambda name: f"-{wanted}" in name),
        (stock, lambda name: name.startswith(wanted)),
        (stock, lambda name: any(f"-{form}" in name for form in (wanted, *plurals))),
    ]
    for among, fits in tests if wanted else ():
        if found := the_one(text, [named for named in among if fits(key(named.name))]):
            return found
    return None
