"""The formulas of a rule file while it is being read, each with the line on which it stands."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from derring.catalog.rules import Roll, RoundTest
from derring.errors import DerringError, Place, at_key, place
from derring.formula import syntax
from derring.formula.compiler import Formula
from derring.settings.registry import ROUND


class Part(NamedTuple):
    """A part of the file: what a message calls it, and the headings and keys that lead to it."""

    label: str = ""
    path: tuple[str | int, ...] = ()


class Draft:
    def __init__(self, name: str, lines: Mapping[tuple[str | int, ...], int]) -> None:
        self.name, self.lines = name, lines
        self.named: dict[str, Formula] = {}
        self.placed: list[tuple[Place, Formula]] = []
        self.rolls: dict[str, Roll] = {}

    def where(self, part: Part, key: str = "") -> Place:
        path = (*part.path, key)
        line = next((self.lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.lines), 0)
        words = f"{self.name}, {part.label}" if part.label else self.name
        return Place(f"On line {line} of {words}" if line else words, line)

    @contextmanager
    def at(self, part: Part) -> Iterator[None]:
        """Say where any mistake inside the block was made."""
        try:
            yield
        except DerringError as error:
            with place(self.where(part, error.key)):
                raise

    def formula(
        self, part: Part, key: str, text: object, *, name: str = "", owner: str = "", is_condition: bool = False
    ) -> Formula:
        with at_key(key):
            formula = Formula(str(text), owner, is_condition=is_condition)
        self.placed.append((self.where(part, key), formula))
        if name:
            self.named[name] = formula
        return formula

    def reached(self, names: Iterable[str]) -> dict[str, None]:
        """These names, and all that they are made from."""
        found = dict.fromkeys(names)
        waiting = list(found)
        while waiting:
            more = self.named[name].names if (name := waiting.pop()) in self.named else {}
            waiting += more.keys() - found.keys()
            found |= more
        return found


def round_tests(draft: Draft) -> Iterator[RoundTest]:
    """Each part of a formula that could tell a late round from the last that is counted."""
    for where, formula in draft.placed:
        for node in syntax.walk(formula.tree):
            is_limit = syntax.is_call(node, "min", "max")
            is_test = isinstance(node, ast.Compare) or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod))
            if (is_limit or is_test or syntax.is_call(node, "pick")) and ROUND.name in draft.reached(
                syntax.names(node)
            ):
                yield RoundTest(where, formula.text, formula.compile(node), is_limit)
