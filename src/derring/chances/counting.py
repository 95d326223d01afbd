"""In how many ways each of a rule's verdicts comes about, in each situation."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from math import lcm
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from derring import limits
from derring.catalog.rules import Rule, Verdict
from derring.chances.axes import Axis
from derring.chances.clusters import Cluster, Clusters
from derring.chances.folding import Array, combinations
from derring.chances.grid import Grid, Region, TooManyError, counter, is_flag
from derring.errors import DerringError, LimitError, MissingError, join
from derring.formula.compiler import Formula
from derring.formula.scope import Run, Value

Key = TypeVar("Key")
_FEW_CELLS = 30_000  # past which it pays to work out clusters of throws apart
Fault = tuple[Value, DerringError]


class Counts(NamedTuple, Generic[Key]):
    """In how many ways, out of `total`, each verdict or result comes about in each situation."""

    ways: dict[Key, Array]
    total: int


class _Clustered(Grid):
    """A grid on which each cluster inside its own is one axis, whose values are the ways that it can be seen."""

    def __init__(self, like: Grid, cluster: Cluster, cut: Callable[[Formula], Formula]) -> None:
        super().__init__(like.given, like.formulas, like.shifts, like.size)
        self.cut = cut
        self.inner = {node: each for each in cluster.inner for node in each.seen_through}
        self.seen: dict[ast.expr, tuple[Value, Fault | None]] = {}

    def run(self, formula: Formula) -> Value:
        return self.cut(formula).run(self)

    def part(self, node: ast.expr, run: Run) -> Value:
        if node not in self.inner:
            return run(self)
        if node not in self.seen:
            self._take_in(self.inner[node])
        value, fault = self.seen[node]
        if fault:
            self.refuse(*fault)
        return value

    def _take_in(self, cluster: Cluster) -> None:
        apart = _Clustered(self, cluster, self.cut)
        found = {node: apart.alone(self.cut(formula).compile(node)) for node, formula in cluster.seen_through.items()}
        columns = [value for value, _ in found.values()] + [fault[0] for _, fault in found.values() if fault]
        sights, labels = combinations(columns)
        table, codes = apart.tally(apart.codes([Region(True, labels, len(sights))]), len(sights))
        rows = [{sight: ways for sight, ways in enumerate(row) if ways} for row in table.tolist()]
        axis = Axis(join(cluster.rolls), rows, codes if len(rows) > 1 else 0, apart.denominator)
        shown, positions = np.array(sights, np.int64)[axis.values], self.add(axis)
        moved = {
            id(old): shown[:, i].astype(bool if is_flag(old) else np.int64)[positions] for i, old in enumerate(columns)
        }
        for node, (value, fault) in found.items():
            self.seen[node] = moved[id(value)], fault and (moved[id(fault[0])], fault[1])

    def alone(self, run: Run) -> tuple[Value, Fault | None]:
        """A part's value, and where it is meaningless. Nothing is refused yet, since it may never be reached."""
        self.deriving, self.live, self.taken = ["a part"], True, []
        try:
            return run(self), self.faults.pop("a part", None)
        except MissingError as error:
            return 0, (True, error)


def grids(
    rule: Rule,
    given: Mapping[str, Value],
    formulas: Mapping[str, Run],
    shifts: Mapping[str, Value],
    size: int,
    few: int = _FEW_CELLS,
) -> Iterator[tuple[Array, Grid, list[Verdict], list[Region]]]:
    """Groups of situations, each with its grid, its verdicts, and where on it they fall."""
    waiting, clusters = [np.arange(size, dtype=np.intp)], None
    cut = cache(lambda formula: formula.with_cuts(clusters.cuts if clusters else ()))
    while waiting:
        rows = waiting.pop()
        own = [{k: v[rows] if isinstance(v, np.ndarray) else v for k, v in part.items()} for part in (given, shifts)]
        grid = Grid(own[0], formulas, own[1], len(rows), few)
        grid = _Clustered(grid, clusters.whole, cut) if clusters else grid
        try:
            verdicts, regions = _decided(rule, grid)
        except TooManyError as error:
            if error.cells > few and not clusters:
                named = {name: run for name, run in formulas.items() if isinstance(run, Formula)}
                clusters = Clusters([each for outcome in rule.outcomes for each in outcome.formulas], named)
                waiting.append(rows)
            elif error.cells * size > limits.WORK.get():
                raise LimitError(
                    f"{size:,} situations are too many for this rule's dice, which may fall in {limits.WORK.get():,} "
                    "ways in all. Sweep fewer values."
                ) from None
            else:
                waiting += np.split(rows, range(error.room, len(rows), error.room))
        else:
            yield rows, grid, verdicts, regions


def _decided(rule: Rule, grid: Grid) -> tuple[list[Verdict], list[Region]]:
    verdicts: list[Verdict] = []
    regions: list[Region] = []

    def keep(verdict: Verdict) -> None:
        plain, labels = combinations(verdict.flat())
        verdicts.extend(map(Verdict.of, plain))
        regions.append(Region(grid.reached(), labels, len(plain)))

    rule.decide(grid, keep)
    return verdicts, regions


def count(
    rule: Rule, given: Mapping[str, Value], formulas: Mapping[str, Run], shifts: Mapping[str, Value], size: int
) -> Counts[Verdict]:
    ways: dict[Verdict, Array] = {}
    total = 1
    for rows, grid, verdicts, regions in grids(rule, given, formulas, shifts, size):
        if (common := lcm(total, grid.denominator)) != total:
            ways = {verdict: column.astype(counter(common)) * (common // total) for verdict, column in ways.items()}
            total = common
        for verdict, column in zip(verdicts, grid.ways(regions), strict=True):
            if column.any():
                if len(ways) * size > limits.RESULTS:
                    raise LimitError(f"{size:,} situations are too many for this rule's results. Sweep fewer values.")
                if verdict not in ways:
                    ways[verdict] = np.zeros(size, counter(total))
                ways[verdict][rows] = column.astype(counter(total)) * (total // grid.denominator)
    return Counts(dict(sorted(ways.items())), total)
