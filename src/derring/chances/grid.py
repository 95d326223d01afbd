"""A rule worked out for every face of its dice in many situations at once.

The last axis of every array runs over situations. Each reading of a throw adds one weighted axis in front.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from math import prod
from typing import Any, NamedTuple

import numpy as np

from derring import limits
from derring.chances.axes import Axis, Thrown
from derring.chances.folding import Array, combinations, distinct
from derring.dice.model import Die, Pool
from derring.dice.readings import Aspect, Reading
from derring.errors import DerringError, LimitError, join
from derring.formula.scope import Run, Scope, Test, Throw, Value

TINY = 1e-9  # two chances or means that differ by less are equal
_CHUNK = 2_000_000  # cells worked on at once


_FEW_KINDS = 12  # of result, up to which each is summed by itself
_NO_DICE = Pool(Die(1), 0)


class TooManyError(Exception):
    """A grid has grown too large, so its situations or its throws must be worked in smaller groups."""

    def __init__(self, cells: int) -> None:
        self.cells, self.room = cells, max(1, _CHUNK // cells)


class Region(NamedTuple):
    """Some cells of a grid, each with one of a few labels."""

    mask: Value
    labels: Array | int
    kinds: int


class Grid(Scope):
    def __init__(
        self,
        given: Mapping[str, Value],
        formulas: Mapping[str, Run],
        shifts: Mapping[str, Value],
        size: int,
        few: int = 0,
    ) -> None:
        """With more combinations of dice than `few`, if that is given, it gives up."""
        super().__init__(given, formulas, shifts)
        self.size, self.few = size, few
        self.axes: list[Axis] = []
        self.live: Value = True  # where the branch now being worked is really taken
        self.taken: list[tuple[Array, bool]] = []  # tests not yet folded into `live`
        self.faults: dict[str, tuple[Value, DerringError]] = {}  # where each name's value is meaningless
        self.thrown: dict[Hashable, tuple[Thrown, list[tuple[Value, DerringError]]]] = {}
        self.readings: dict[Hashable, tuple[Axis, Array | int]] = {}

    def reading(self, throw: Throw, kind: Aspect, test: Test | None = None) -> Value:
        axis, positions = self._axis(throw, kind, test)
        is_spread = isinstance(positions, np.ndarray)
        return np.array(axis.values, np.int64)[positions] if is_spread else axis.values[positions]

    def alike(self, throw: Throw) -> Mapping[int, Value]:
        axis, positions = self._axis(throw, "faces", None)
        values = set[int]().union(*axis.values)
        return {value: np.array([faces.count(value) for faces in axis.values], np.int64)[positions] for value in values}

    def _thrown(self, throw: Throw) -> Thrown:
        if throw.place not in self.thrown:
            found, labels = combinations(list(throw.numbers))
            pools, faults = [_NO_DICE] * len(found), []
            for label, numbers in enumerate(found):
                try:
                    pools[label] = throw.pool(*numbers)
                except DerringError as error:
                    faults.append((labels == label, error))
            self.thrown[throw.place] = Thrown(throw.roll, pools, labels), faults
        thrown, faults = self.thrown[throw.place]
        for fault in faults:
            self.refuse(*fault)
        return thrown

    def _axis(self, throw: Throw, kind: Aspect, test: Test | None) -> tuple[Axis, Array | int]:
        """A reading's axis, and the position on it in each cell."""
        thrown = self._thrown(throw)
        values = thrown.values if test else []
        passes, which = combinations([test(value) != 0 for value in values if test])
        readings = tuple(Reading(kind, frozenset(compress(values, each))) for each in passes)
        key = throw.place, readings, np.shape(which), np.asarray(which).tobytes()
        if key not in self.readings:
            axis = thrown.axis(readings, which)
            positions = axis.foregone()
            if positions is None:
                thrown.follow(axis, positions := self.add(axis))
            self.readings[key] = axis, positions
        return self.readings[key]

    def add(self, axis: Axis) -> Array:
        """The position on a new axis in each cell."""
        self.axes.append(axis)
        if self.few and (self.cells > self.few or len(self.axes) > limits.THROWS):
            raise TooManyError(max(self.cells, self.few + 1))
        if len(self.axes) > limits.THROWS:
            raise LimitError(f"This rule throws dice over {limits.THROWS} times. Throw like dice at once, as in 3d6.")
        if self.cells > limits.COMBINATIONS:
            sizes = join(f"{each.roll} ({len(each):,})" for each in self.axes)
            raise LimitError(
                f"The rolls of this rule combine in over {limits.COMBINATIONS:,} ways, from the values of {sizes}. "
                "Where only a sum or a count matters, make it one roll, such as 3d6."
            )
        if self.size > max(1, _CHUNK // self.cells):
            raise TooManyError(self.cells)
        return _positions(axis, len(self.axes))

    @property
    def cells(self) -> int:
        return prod(map(len, self.axes))

    def possible(self) -> Value:
        """Where the dice can really fall. A pool that is read twice, or whose size varies, leaves other cells."""
        found: Value = True
        for depth, axis in enumerate(self.axes, 1):
            if any(len(row) < len(axis) for row in axis.rows):
                table = np.array([[value in row for value in axis.values] for row in axis.rows], bool)
                found = found & table[axis.labels, _positions(axis, depth)]
        return found

    def whole(self, value: Value) -> Value:
        """NumPy's own choice would have only 32 bits in a browser."""
        return value.astype(np.int64, copy=False) if isinstance(value, np.ndarray | np.generic) else value + 0

    def branch(self, test: Value, yes: Run, no: Run) -> Value:
        if not isinstance(test, np.ndarray):
            return super().branch(test, yes, no)
        test = test.astype(bool, copy=False)
        if (count := np.count_nonzero(test)) in (0, test.size):
            return super().branch(count, yes, no)
        live, taken = self.live, self.taken
        self.taken = [*taken, (test, True)]
        a = yes(self)
        self.live, self.taken = live, [*taken, (test, False)]
        b = no(self)
        self.live, self.taken = live, taken
        if a is b:
            return a
        if b is False and is_flag(a):
            return test if a is True else test & a
        if is_flag(a) and is_flag(b):  # much quicker than np.where
            return test | b if a is True else (test & a) | (~test & b)
        return np.where(test, a, np.asarray(b, np.int64))

    def reached(self) -> Value:
        """Where the branch now being worked is really taken."""
        for test, way in sorted(self.taken, key=lambda taken: taken[0].size):  # so that few large arrays are made
            if self.live is True:
                self.live = test if way else ~test
            else:
                self.live = self.live & test if way else self.live > test
        self.taken = []
        return self.live

    def value(self, name: str) -> Value:
        if name not in self.known:  # it will serve every branch, so it is worked out as if under none
            outer, self.live, self.taken = (self.live, self.taken), True, []
            super().value(name)
            self.live, self.taken = outer
        if name in self.faults:
            self.refuse(*self.faults[name])
        return self.known[name]

    def refuse(self, where: Value, error: DerringError) -> None:
        if where is False or not np.any(where) or not np.any(where := where & self.reached() & self.possible()):
            return
        if not self.deriving:
            raise error
        earlier, _ = self.faults.get(self.deriving[-1], (False, error))
        self.faults[self.deriving[-1]] = (where | earlier, error)

    def codes(self, regions: Sequence[Region]) -> Array:
        """A number for each label of each region, and which of them holds in each cell. They must not overlap."""
        shapes = (np.shape(part) for region in regions for part in region[:2])
        kinds = sum(region.kinds for region in regions)
        codes, first = np.zeros(np.broadcast_shapes((1,) * (len(self.axes) + 1), *shapes), np.min_scalar_type(kinds)), 0
        for mask, labels, more in regions:
            if first or more > 1:
                codes += np.asarray(mask).view(np.uint8) * np.asarray(first + labels, codes.dtype)
            first += more
        return codes

    def ways(self, regions: Sequence[Region]) -> list[Array]:
        """In how many ways the dice can fall on each label of each region, in each situation."""
        kinds = sum(region.kinds for region in regions)
        if kinds <= _FEW_KINDS and self.denominator < 2**63 and all(len(axis.rows) == 1 for axis in self.axes):
            masks = (mask & (labels == n) if more > 1 else mask for mask, labels, more in regions for n in range(more))
            return list(map(self._summed, masks))
        table, codes = self.tally(self.codes(regions), kinds)
        return list(table[codes].T)

    def tally(self, codes: Array, kinds: int) -> tuple[Array, Array]:
        """The distinct rows of ways to each code, and which row holds in each situation."""
        table, most = None, 1  # the ways to each of the first codes, from each of the present ones
        for axis in reversed(self.axes):
            whole = np.broadcast_to(codes, (len(axis), *codes.shape[1:]))
            runs, labels, codes = distinct(whole, kinds if table is None else len(table), axis.labels)
            if len(runs) * kinds > limits.RESULTS:
                raise LimitError("This rule has too many distinct results. Give its bonus or its damage fewer values.")
            most *= max(map(sum, axis.weights))
            weights, grown = np.array(axis.weights, counter(most)), np.zeros((len(runs), kinds), counter(most))
            table = table if table is None else table.astype(grown.dtype, copy=False)
            for position in range(len(axis)):
                weight = weights[labels, position]
                some = np.flatnonzero(weight)
                if table is None:
                    grown[some, runs[some, position]] += weight[some]
                else:
                    grown[some] += table[runs[some, position]] * weight[some, None]
            table = grown
        return np.identity(kinds, np.int64) if table is None else table, codes

    def _summed(self, mask: Value) -> Array:
        """Far quicker, where every cell has the same weights and 64 bits hold them."""
        found = np.atleast_1d(mask)
        found = found.reshape((1,) * (len(self.axes) + 1 - found.ndim) + found.shape).view(np.uint8)
        most = 1
        for axis in reversed(self.axes):
            (weights,) = axis.weights
            most *= sum(weights)
            narrow = np.int64 if most >= 2**31 else np.int32 if most > 255 else np.uint8
            if len(found) == 1:
                found = found[0].astype(narrow) * sum(weights)
            elif max(weights) == 1:
                found = found.sum(axis=0, dtype=narrow)
            else:
                found = np.tensordot(np.array(weights, narrow), found.astype(narrow), 1)
        return found.astype(np.int64)

    @property
    def denominator(self) -> int:
        return prod(axis.total for axis in self.axes if not axis.superseded)


def _positions(axis: Axis, depth: int) -> Array:
    return np.arange(len(axis), dtype=np.intp).reshape(-1, *[1] * depth)


def is_flag(value: Value) -> bool:
    return isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_


def counter(total: int) -> Any:
    """Counts past 64 bits are kept as Python's own integers."""
    return np.int64 if total < 2**63 else object
