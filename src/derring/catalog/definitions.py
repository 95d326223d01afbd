"""Checks that hold for any set of formulas that name one another, in a rule file or a game file."""

import keyword
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from derring import files, limits
from derring.errors import FileError, InputError, LimitError, Place, place, quote, suggest
from derring.formula import syntax
from derring.formula.compiler import FUNCTIONS, Formula
from derring.formula.misleading import check_meaning
from derring.formula.trends import Trends
from derring.settings.kinds import Number
from derring.settings.model import AnySetting
from derring.settings.reading import READABLE
from derring.settings.registry import FB, MODIFIER
from derring.text import one_of

Placed = Sequence[tuple[Place, Formula]]
_SCORES = frozenset(name for name, setting in READABLE.items() if setting.reserved and not setting.is_flag) - {
    FB.name,
    MODIFIER.name,
}
_INSTEAD = {
    "df": "For a Fate die, write 1dF.",
    "hit": "For an attack roll that hits, write hits(...) with the roll's name.",
    "damage": "A formula cannot read the weapon's damage. To add to it use bonus, and to double it use critical.",
    "str": 'Write "strength".',
    "dex": 'Write "dexterity".',
}


def shipped(folder: str) -> list[str]:
    return sorted(name.removesuffix(".toml") for name in os.listdir(files.DATA / folder) if name.endswith(".toml"))  # noqa: PTH208


def shipped_name(name: object, kind: str) -> str:
    """The shipped rule or game that a word names. It is never a file."""
    return one_of(str(name).replace("/", ""), shipped(f"{kind}s"), kind)


def is_path(name: str) -> bool:
    return bool(re.search(r"[./\\]", name)) and name.lower() != "b/x"


def locate(name: object, kind: str) -> Path:
    """The file of a rule or game that is given by its name or by its path."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"Give one {kind}, by its name or its file, not {quote(name)}.")
    if not isinstance(name, str) or is_path(name):
        return Path(name)
    return files.DATA / f"{kind}s" / f"{shipped_name(name, kind)}.toml"


def check_name(name: str, taken: Collection[str]) -> None:
    if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name):
        raise FileError(f"{quote(name)} cannot be a name. Use letters, digits and _, starting with a letter.")
    reserved = keyword.iskeyword(name) or re.fullmatch(rf"{syntax.DICE}(x\d+)?|true|false", name)
    if reserved or name in FUNCTIONS or name in taken:
        raise FileError(f"the name {quote(name)} already has a meaning. Choose another, such as my_{name}.")


def trends_of(named: Mapping[str, Formula], settings: Iterable[AnySetting]) -> Trends:
    bounds = {each.name: (each.kind.least, each.kind.most) for each in settings if isinstance(each.kind, Number)}
    return Trends({name: formula.tree for name, formula in named.items()}, bounds)


def check_formulas(named: Mapping[str, Formula], placed: Placed, inputs: Collection[str]) -> None:
    """Refuse unknown names, circles, and numbers that a grid's 64 bits could not hold."""
    for where, formula in placed:
        for name in formula.names:
            if name not in named and name not in inputs:
                known = [*named, *inputs]
                # A name such as fighter_bonus is more likely to mean "fb" than "fighter".
                initials = "".join(part[:1] for part in name.split("_"))
                remedy = suggest(initials if len(initials) > 1 and initials in known else name, known)
                remedy = _INSTEAD.get(name) or syntax.cure(formula.text) or remedy
                with place(where):
                    raise InputError(f'{quote(formula.text)} uses "{name}", a name that does not exist. {remedy}')

    sizes: dict[str, tuple[float, int]] = {}
    trail: list[str] = []

    def size_of(formula: Formula) -> tuple[float, int]:
        for name in formula.names.keys() & named.keys():
            if name in trail:
                circle = " needs ".join([*trail[trail.index(name) :], name])
                raise InputError(f"these go round in a circle: {circle}. Work one of them out another way.")
            if name not in sizes:
                trail.append(name)
                sizes[name] = size_of(named[name])
                trail.pop()

        def size_of_name(name: str) -> tuple[float, int]:
            bound, depth = sizes.get(name, (0, 0))
            return max(bound, 2 * limits.NUMBER), depth

        bound, depth = syntax.size(formula.tree, size_of_name)
        if bound > 2**62:
            raise LimitError(f"{quote(formula.text)} can come to too large a number. Multiply less.")
        if depth > limits.FORMULA_DEPTH:
            raise LimitError(f"{quote(formula.text)} rests on too long a chain of steps and values. Make it shorter.")
        return bound, depth

    for where, formula in placed:
        with place(where):
            size_of(formula)


def check_meanings(placed: Placed, trends: Trends, rolls: Collection[str] = ()) -> None:
    for where, formula in placed:
        with place(where):
            check_meaning(formula, trends, rolls, _SCORES)
