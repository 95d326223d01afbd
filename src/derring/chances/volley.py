"""The further attack rolls of a manoeuvre. Each has the next number, and sees what those before it have spent."""

from collections.abc import Callable, Mapping
from math import lcm
from typing import NamedTuple

import numpy as np

from derring.attempt.consequence import spent_by, state_moved
from derring.attempt.model import Attempt
from derring.catalog.rules import Verdict
from derring.chances.counting import Counts, count
from derring.chances.folding import Array
from derring.chances.grid import Grid, counter


class Since(NamedTuple):
    """How far each count that the plain attack reads has moved since the try began."""

    moved: tuple[tuple[str, int], ...] = ()


class Volley:
    def __init__(self, plain: Attempt, start: Grid, verdicts: Counts[Verdict]) -> None:
        """`start` has the plain attack's situations as the try begins, and `verdicts` is how it goes in them."""
        self.plain, self.start = plain, start
        self._verdicts = {Since(): verdicts}
        self._misses: dict[tuple[int, Since], tuple[Array, int]] = {}

    def after(self, spent: Mapping[str, int], since: Since = Since()) -> Since:  # noqa: B008
        before, moved = dict(since.moved), state_moved(self.plain.rule, spent, attacks=1)
        return Since(tuple((name, total) for name, by in moved.items() if (total := before.get(name, 0) + by)))

    def _next(self, since: Since) -> list[tuple[Verdict, Array, int, Since]]:
        """Each way that the next attack can go: its ways, out of how many, and how things stand after it."""
        start, rule = self.start, self.plain.rule
        if since not in self._verdicts:
            now = {
                name: np.maximum(start.value(name) + np.full(start.size, by, np.int64), 0) for name, by in since.moved
            }
            self._verdicts[since] = count(rule, {**start.given, **now}, start.formulas, start.shifts, start.size)
        ways, total = self._verdicts[since]
        return [(each, n, total, self.after(spent_by(rule.outcomes, each), since)) for each, n in ways.items()]

    def all_miss(self, blows: int, since: Since) -> tuple[Array, int]:
        """The ways in which that many attacks all miss, and out of how many."""
        if not blows:
            return np.ones(self.start.size, np.int64), 1
        if (blows, since) not in self._misses:
            missed = [
                (n, total, *self.all_miss(blows - 1, then))
                for each, n, total, then in self._next(since)
                if not each.hit
            ]
            common = lcm(*(total * later for _, total, _, later in missed))
            wide = counter(common)
            ways = (
                n.astype(wide) * rest.astype(wide) * (common // (total * later)) for n, total, rest, later in missed
            )
            self._misses[blows, since] = sum(ways, np.zeros(self.start.size, wide)), common
        return self._misses[blows, since]

    def mean(self, blows: int, since: Since, dealt: Callable[[Verdict], Array | float]) -> Array:
        """The mean of all that so many attacks deal."""
        found, standing = np.zeros(self.start.size, float), {since: np.ones(self.start.size, float)}
        for _ in range(blows):
            before, standing = standing, {}
            for now, chance in before.items():
                for verdict, ways, total, then in self._next(now):
                    share = chance * np.asarray(ways / total, float)
                    found += share * dealt(verdict)
                    standing[then] = standing.get(then, 0.0) + share
        return found
