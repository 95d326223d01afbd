"""A rule as tables that a script can follow knowing nothing: roll this die, and go where its total says."""

from collections.abc import Iterator
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np

from derring.attempt.consequence import Upshot, resolve
from derring.attempt.model import Attempt
from derring.audience import either
from derring.catalog.rules import Verdict
from derring.chances.axes import Axis
from derring.chances.counting import grids
from derring.chances.folding import distinct
from derring.chances.tally import columns
from derring.dice.readings import TOTAL
from derring.errors import LimitError
from derring.ruling.record import headline

_SHOWN = 300_000  # combinations of dice, up to which the card rolls each throw by itself
_MOST_CELLS = 1_000_000_000  # combinations of dice, over all the situations of one card


class Roller(NamedTuple):
    """One thing that the card rolls: a throw's total, or another reading of it given those before."""

    roll: str
    dice: str  # empty for a cluster of throws, whose totals mean nothing to a reader
    reading: str  # empty for the total
    totals: tuple[Any, ...]
    weights: tuple[int, ...]


class Tables:
    """A place is a node's number, or if negative, the complement of a verdict's. Alike branches are kept once."""

    def __init__(self) -> None:
        self.dice: list[Roller] = []
        self.numbers: dict[Roller, int] = {}
        self.nodes: dict[tuple[int, ...], int] = {}  # its die, then the place that each total leads to
        self.verdicts: dict[tuple[str, Verdict], int] = {}  # each with its rule's name
        self.results: list[Upshot] = []
        self.cells = 0

    def add(self, attempt: Attempt) -> list[int]:
        """Where to start, for each combination of the attempt's sweeps."""
        starts = np.zeros(prod(map(len, attempt.sweeps.values())), np.int64)
        given, formulas = columns(attempt, attempt.sweeps), attempt.formulas(typical=False)
        for rows, grid, verdicts, regions in grids(attempt.rule, given, formulas, attempt.shifts, len(starts), _SHOWN):
            if self.cells + grid.cells * len(starts) > _MOST_CELLS:
                remedy = either("Name fewer characters with --as.", "Tick fewer characters.")
                raise LimitError(f"This rule's dice fall in too many ways for a card. {remedy}")
            codes = grid.codes(regions)
            met = np.bincount(codes.ravel().astype(np.intp), minlength=len(verdicts))
            places = [~self._verdict(attempt, each) if n else 0 for each, n in zip(verdicts, met, strict=True)]
            for axis in reversed(grid.axes):  # fold in the last die first
                whole = np.broadcast_to(codes, (len(axis), *codes.shape[1:]))
                runs, labels, codes = distinct(whole, len(places), axis.labels)
                branches = np.array(places, np.int64)[runs].tolist()
                places = [self._node(axis, *each) for each in zip(labels.tolist(), branches, strict=True)]
            starts[rows] = np.array(places, np.int64)[codes]
        self.cells += grid.cells * len(starts)
        return list(starts.tolist())

    def _node(self, axis: Axis, label: int, branches: list[int]) -> int:
        row = axis.rows[label]
        places = [place for value, place in zip(axis.values, branches, strict=True) if value in row] or branches[:1]
        if len(set(places)) == 1:  # the die makes no difference here
            return places[0]
        case = axis.cases[label] if axis.cases else None
        reading = case.readings[-1].in_words(case.pool.die.values) if case and case.readings[-1] != TOTAL else ""
        roller = Roller(axis.roll, case.pool.in_words if case else "", reading, tuple(row), tuple(row.values()))
        if self.numbers.setdefault(roller, len(self.dice)) == len(self.dice):
            self.dice.append(roller)
        return self.nodes.setdefault((self.numbers[roller], *places), len(self.nodes))

    def _verdict(self, attempt: Attempt, verdict: Verdict) -> int:
        if (attempt.rule.name, verdict) not in self.verdicts:
            self.verdicts[attempt.rule.name, verdict] = len(self.results)
            self.results.append(resolve(attempt.stakes(None), verdict).result)
        return self.verdicts[attempt.rule.name, verdict]

    def to_dict(self) -> dict[str, object]:
        def runs(places: tuple[int, ...]) -> Iterator[int]:
            for place, run in groupby(places):
                yield from (len(list(run)), place)

        def described(die: Roller) -> dict[str, object]:
            total = sum(die.weights)
            chances = [ways / total for ways in die.weights]
            words = ", ".join(filter(None, (die.dice, die.reading)))
            return {"name": die.roll, "dice": words, "totals": die.totals, "chances": chances}

        results = [
            {"stunt": fate, "hit": hit, "effects": effects, "title": headline(fate, hit, effects, verdict.critical)}
            for (_, verdict), (fate, hit, effects) in zip(self.verdicts, self.results, strict=True)
        ]
        nodes = [[node[0], *runs(node[1:])] for node in self.nodes]
        return {"dice": list(map(described, self.dice)), "nodes": nodes, "results": results}
