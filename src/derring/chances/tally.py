"""The exact chances of an attempt, in one situation or in every combination of its swept values."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property, partial
from math import lcm, prod

import numpy as np

from derring import limits
from derring.attempt import explain
from derring.attempt.consequence import (
    LANDED,
    NOTHING,
    Again,
    Consequence,
    Stakes,
    Upshot,
    resolve,
    resolve_again,
    spent_by,
)
from derring.attempt.model import Attempt
from derring.catalog.rules import FATES, Verdict
from derring.chances.counting import Counts, count
from derring.chances.damage import mean_dealt
from derring.chances.folding import Array
from derring.chances.grid import Grid, counter
from derring.chances.volley import Volley
from derring.dice.model import Dice
from derring.errors import LimitError, UnsureError
from derring.formula.scope import Value
from derring.settings.kinds import Flag, Number, Sweep
from derring.settings.model import USUAL
from derring.settings.registry import CHOICE
from derring.text import one_of

TYPICAL_WEAPON = Dice.of(1, 8)


class Tally:
    """Each array that it gives runs over the situations in one flat row, except that of `chance`."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.known = sweep_the_rest(attempt)  # `known` is what the rule read
        self.axes = self.attempt.sweeps
        self.shape = tuple(map(len, self.axes.values()))
        self.size = prod(self.shape)
        if self.size > limits.SITUATIONS:
            raise LimitError(f"That is {self.size:,} situations, and the limit is {limits.SITUATIONS:,}. Sweep fewer.")
        self.verdicts = Counts[Verdict]({}, 1) if self.attempt.obstacle else self._count()

    def _count(self) -> Counts[Verdict]:
        """An axis that nothing reads is worked out once, and copied."""
        attempt = self.attempt
        read = {name: values if name in self.known else values[:1] for name, values in self.axes.items()}
        small = tuple(map(len, read.values()))
        ways, total = count(attempt.rule, columns(attempt, read), attempt.formulas(True), attempt.shifts, prod(small))
        spread = {verdict: np.broadcast_to(row.reshape(small), self.shape).ravel() for verdict, row in ways.items()}
        return Counts(spread, total)

    @cached_property
    def plain(self) -> "Tally | None":
        """A plain attack in each of the same situations, if enough is known for one."""
        attack = self.attempt.plain_attack
        try:
            _ = attack.weapon
            return None if attack.survey(typical=True).lacking else Tally(attack)
        except UnsureError:
            return None

    @cached_property
    def consequences(self) -> dict[Verdict, Consequence]:
        stakes = self.attempt.stakes(self.attempt.weapon or TYPICAL_WEAPON)
        return {verdict: resolve(stakes, verdict) for verdict in self.verdicts.ways}

    @cached_property
    def results(self) -> Counts[Upshot]:
        """The ways to each result, best first."""
        if not self.verdicts.ways:
            return Counts({NOTHING: np.ones(self.size, np.int64)}, 1)
        misses = {verdict: self._all_miss(verdict) for verdict in self.verdicts.ways}
        scale = lcm(*(missed[1] for missed in misses.values() if missed))
        total = self.verdicts.total * scale
        merged: dict[Upshot, Array] = {}
        for verdict, narrow in self.verdicts.ways.items():
            ways, result = narrow.astype(counter(total), copy=False), self.consequences[verdict].result
            if missed := misses[verdict]:
                missing = missed[0].astype(ways.dtype) * (scale // missed[1])
                parts = [(result, ways * missing), (LANDED, ways * (scale - missing))]
            else:
                parts = [(result, ways * scale if scale > 1 else ways)]
            for result, part in parts:
                merged[result] = merged[result] + part if result in merged else part
        order = sorted(merged, key=lambda result: (FATES.index(result.fate), -result.effects, -result.hit))
        return Counts({result: merged[result] for result in order}, total)

    def _all_miss(self, verdict: Verdict) -> tuple[Array, int] | None:
        """A manoeuvre whose first blow missed has failed only if all its other blows miss too."""
        blows = self.consequences[verdict].second_chances
        if not (blows and self._volley):
            return None
        return self._volley.all_miss(blows, self._volley.after(spent_by(self.attempt.rule.outcomes, verdict)))

    @cached_property
    def _volley(self) -> Volley | None:
        return Volley(self.plain.attempt, self.plain._grid, self.plain.verdicts) if self.plain else None

    def ways(self, stunt: str | None = None, hit: bool | None = None, effects: int | None = None) -> Array:
        wanted = (
            None if stunt is None else one_of(stunt, FATES, "result"),
            None if hit is None else Flag().read("hit", hit),
            None if effects is None else Number(0).read("effects", effects),
        )
        found = np.zeros(self.size, counter(self.results.total))
        for result, ways in self.results.ways.items():
            if all(want in (None, field) for want, field in zip(wanted, result, strict=True)):
                found += ways
        return found

    def chance(self, stunt: str | None = None, hit: bool | None = None, effects: int | None = None) -> Value:
        """The exact chance of a ruling with these fields: a Fraction, or for a sweep an array of them."""
        ways, total = self.ways(stunt, hit, effects), self.results.total
        if total <= 4 * len(ways):  # a grid has few distinct fractions, so each is built once
            distinct = np.flatnonzero(np.bincount(ways.astype(np.intp)))
            fractions = np.empty(total + 1, object)
            fractions[distinct] = [Fraction(n, total) for n in distinct.tolist()]
        else:
            distinct, ways = np.unique(ways, return_inverse=True)
            fractions = np.array([Fraction(n, total) for n in distinct.tolist()], object)
        return fractions[ways].reshape(self.shape)[()]

    def share(self, stunt: str | None = None, hit: bool | None = None, effects: int | None = None) -> Array:
        """The same as floats."""
        return np.asarray(self.ways(stunt, hit, effects) / self.results.total, float)

    def column(self, name: str) -> Array:
        """A setting's value in each situation, given or derived."""
        return np.broadcast_to(self._grid.value(name), self.size)

    @cached_property
    def _grid(self) -> Grid:
        attempt = self.attempt
        return Grid(columns(attempt, self.axes), attempt.formulas(typical=True), attempt.shifts, self.size)

    @cached_property
    def damage(self) -> Array:
        """The mean damage to the target, from the weapon and the stunt together."""
        attempt = self.attempt
        weapon, choice = attempt.weapon or TYPICAL_WEAPON, attempt.facts.get(CHOICE)
        bonuses = self.column(attempt.damage_bonus) if attempt.damage_bonus else np.zeros(self.size, np.int64)
        total = np.zeros(self.size, float)
        for bonus in np.unique(bonuses).tolist():
            stakes = attempt.stakes(weapon.add(bonus))
            for verdict, share in self._shares.items():
                dealt = mean_dealt(resolve(stakes, verdict).steps, choice, partial(self._further, stakes, verdict))
                if np.any(dealt):
                    total += (bonuses == bonus) * share * dealt
        return total

    def spent(self, resource: str) -> Array:
        """The mean that the try's own outcome uses up."""
        outcomes = self.attempt.rule.outcomes
        each = (share * spent_by(outcomes, verdict).get(resource, 0) for verdict, share in self._shares.items())
        return sum(each, np.zeros(self.size, float))

    @cached_property
    def _shares(self) -> dict[Verdict, Array]:
        return {verdict: np.asarray(ways / self.verdicts.total, float) for verdict, ways in self.verdicts.ways.items()}

    def _further(self, stakes: Stakes, verdict: Verdict, again: Again) -> Array | float:
        def dealt(attack: Verdict | None) -> Array | float:
            return mean_dealt(resolve_again(stakes, again, attack), None, _no_more)

        if not (again.rolled and self._volley):
            return again.on_target * dealt(None)
        return self._volley.mean(again.on_target, self._volley.after(spent_by(stakes.outcomes, verdict)), dealt)

    def rows(self) -> Iterator[dict[str, object]]:
        """Each situation as JSON has it."""
        attempt, (results, total) = self.attempt, self.results
        names = [name for name in attempt.rule.settings if name in self.known or name in attempt.values]
        inputs = [self.column(name) for name in names]
        written: dict[int, str] = {}
        for start in range(0, self.size, 10_000):
            part = slice(start, start + 10_000)
            values = zip(*(column[part].tolist() for column in inputs), strict=True)
            counts = zip(*(ways[part].tolist() for ways in results.values()), strict=True)
            for row, mean in zip(counts, self.damage[part].tolist(), strict=True):
                written |= {ways: str(Fraction(ways, total)) for ways in row if ways not in written}
                outcomes = [
                    {"stunt": fate, "hit": hit, "effects": effects, "p": written[ways]}
                    for (fate, hit, effects), ways in zip(results, row, strict=True)
                    if ways
                ]
                given = dict(zip(names, next(values, ()), strict=True))
                yield {"rule": attempt.rule.name, "inputs": given, "outcomes": outcomes, "damage": round(mean, 9)}


def _no_more(_: Again) -> float:
    """A further blow leads to no others."""
    return 0.0


def spread(axes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    """Each sweep over one flat row of every combination."""
    lines = (np.array(values, bool if isinstance(values[0], bool) else np.int64) for values in axes.values())
    grids = np.meshgrid(*lines, indexing="ij", copy=False)
    return {name: grid.ravel() for name, grid in zip(axes, grids, strict=True)}


def columns(attempt: Attempt, axes: Mapping[str, tuple[int, ...]]) -> dict[str, Value]:
    """The attempt's values, with each sweep spread out."""
    return attempt.values | {name: column for name, column in spread(axes).items() if name in attempt.values}


def sweep_the_rest(attempt: Attempt) -> tuple[Attempt, Mapping[str, Value]]:
    """Sweep whatever the answer depends on and nobody gave."""
    if explain.hit_is_open(attempt):
        attempt = attempt.adding({"needs_hit": Sweep((True, False))}, USUAL)
    while (survey := attempt.survey(typical=True)).lacking:
        # Level and class come first, since they may settle the attack bonus.
        name = min(survey.lacking, key=lambda name: (name != "fighter", name != "level", name == "ac"))
        levels = attempt.kind.levels if attempt.kind else attempt.game.levels
        usual = Sweep(range(1, levels + 1)) if name == "level" else attempt.rule.settings[name].usual_values
        if not usual:
            raise explain.lacks(attempt, [name])
        attempt = attempt.adding({name: usual}, USUAL)
    return attempt, survey.known
