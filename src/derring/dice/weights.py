"""In how many ways each total comes up, and each other reading of a pool."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from math import comb
from operator import call
from typing import Any

from msgspec.structs import replace

from derring import limits
from derring.dice.model import Dice, Die, Pool
from derring.dice.readings import TOTAL, Reading
from derring.errors import LimitError

Weights = dict[Any, int]
Shown = tuple[Any, ...]  # what each of several readings gives


@lru_cache
def die_weights(die: Die) -> Weights:
    """The ways to each value that `Die.roll` can give, lowest first."""
    if die.twice:
        once = list(die_weights(replace(die, twice=0)).items())[:: die.twice]
        no_better = accumulate(ways for _, ways in once)
        return dict(sorted((value, n**2 - (n - ways) ** 2) for (value, ways), n in zip(once, no_better, strict=True)))
    if die.explodes:
        last = limits.EXPLOSIONS
        return {
            tops * die.sides + face: die.sides ** (last - tops)
            for tops in range(last + 1)
            for face in (die.faces if tops == last else die.faces[:-1])
        }
    if die.rerolls:
        return {face: len(die.rerolls) + die.sides * (face not in die.rerolls) for face in die.faces}
    return dict.fromkeys(die.faces, 1)


def all_ways(pool: Pool) -> int:
    return int(sum(die_weights(pool.die).values()) ** pool.count)


@lru_cache(maxsize=1024)
def weights_given(pool: Pool, readings: tuple[Reading, ...]) -> dict[Shown, Weights]:
    """For each way that all but the last of the readings can go, the ways to each value of the last."""
    if readings == (TOTAL,) and not pool.drops:
        ways = _with_dice([1], pool, 1)
        return {(): {total: n for total, n in enumerate(ways, pool.count * pool.die.values[0]) if n}}
    given: dict[Shown, Weights] = {}
    for shown, n in sorted(_dealt(pool, readings).items()):
        given.setdefault(shown[:-1], {})[shown[-1]] = n
    return given


def dice_weights(dice: Dice) -> Weights:
    ways = [1]
    for term in dice.terms:
        if term.pool.drops:
            ways = _convolved(ways, _runs(weights_given(term.pool, (TOTAL,))[()], term.sign))
        else:
            ways = _with_dice(ways, term.pool, term.sign)
    least = dice.most - dice.times * (len(ways) - 1)
    return {least + dice.times * i: weight for i, weight in enumerate(ways) if weight}


def _with_dice(ways: list[int], pool: Pool, sign: int) -> list[int]:
    runs = _runs(die_weights(pool.die), sign)
    for _ in range(pool.count):
        ways = _convolved(ways, runs)
    return ways


def _runs(weights: Weights, sign: int) -> list[tuple[int, int]]:
    """Each weight, with how many values in a row have it, as they are added or taken away."""
    every = [weights.get(value, 0) for value in range(min(weights), max(weights) + 1)]
    return [(weight, len(list(run))) for weight, run in groupby(every[::sign])]


def _convolved(ways: list[int], runs: Sequence[tuple[int, int]]) -> list[int]:
    """A run of equal weights is a window that slides along. So each run is two steps in a running sum."""
    steps = [0] * (len(ways) + sum(length for _, length in runs))
    start = before = 0
    for weight, length in [*runs, (0, 0)]:
        rise, end = weight - before, start + len(ways)
        steps[start:end] = [step + rise * n for step, n in zip(steps[start:end], ways, strict=True)]
        start, before = start + length, weight
    return list(accumulate(steps[:-1]))


def _classes(pool: Pool, readings: Sequence[Reading], falling: bool) -> list[tuple[int, int]]:
    """A value and a weight for each run of values that the readings cannot tell apart, from the first to be kept."""
    weights = die_weights(pool.die)
    only_counts = all(reading.kind == "count" for reading in readings)

    def told_by(value: int) -> Shown:
        return tuple(value in reading.passing for reading in readings) if only_counts else (value,)

    values = sorted(weights, key=None if pool.drops else told_by, reverse=falling)
    runs = (list(run) for _, run in groupby(values, told_by))
    return [(run[0], sum(weights[value] for value in run)) for run in runs]


def _later(_: int, value: int) -> int:
    return value


def _dealt(pool: Pool, readings: tuple[Reading, ...]) -> Counter[Shown]:
    """Deal out the values from best to worst. Once enough dice are kept, the rest may show anything not yet dealt."""
    if not pool.count:
        return Counter({tuple(reading.of([]) for reading in readings): 1})
    falling = pool.keep > 0 if pool.drops else Reading("highest") not in readings
    # One extreme is simply the last value to be dealt. To carry it along until then would multiply the states.
    last = Reading("lowest" if falling else "highest")
    joins = [_later if reading == last else reading.joined for reading in readings]
    classes, kept = _classes(pool, readings, falling), pool.kept
    rest, steps = sum(weight for _, weight in classes), 0
    done: Counter[Shown] = Counter()
    partial: list[Counter[Shown]] = [Counter({(): 1})] + [Counter() for _ in range(kept - 1)]  # by the dice placed
    for number, (value, weight) in enumerate(classes):
        rest -= weight
        cost = sum(len(states) * (kept - placed if rest else 1) for placed, states in enumerate(partial))
        if (steps := steps + cost) + cost * max(0, len(classes) - number - 2) > limits.DEALING:
            raise LimitError(f"{pool} falls in too many ways to be counted. Use fewer dice, or ask less about them.")
        for placed in reversed(range(kept)):
            left, needed = pool.count - placed, kept - placed
            chosen = [comb(left, more) * weight**more for more in range(left + 1)]
            chosen[needed] = sum(chosen[more] * rest ** (left - more) for more in range(needed, left + 1))
            for more in range(1 if rest else needed, needed + 1) if partial[placed] else ():
                alike = tuple(0 if more < needed and each == last else each.of_alike(value, more) for each in readings)
                grown = done if more == needed else partial[placed + more]
                for shown, ways in partial[placed].items():
                    grown[tuple(map(call, joins, shown, alike)) if placed else alike] += ways * chosen[more]
    return done
