"""In how many ways each total comes up."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from math import comb

from derring.dice.notation import Dice

Weights = dict[int, int]


def kept_total(faces: Iterable[int], keep: int) -> int:
    """The sum of the highest `keep` faces, of the lowest if it is negative, and of all if it is 0."""
    return sum(sorted(faces, reverse=keep > 0)[: abs(keep) or None])


@lru_cache
def pool_weights(count: int, sides: int, keep: int = 0) -> Weights:
    if not 0 < abs(keep) < count:
        return dice_weights(Dice(((count, sides),)))
    # Deal out the faces from best to worst. Once enough dice are kept, the rest may show anything not yet dealt.
    done: Counter[int] = Counter()
    partial = {(0, 0): 1}
    for dealt, face in enumerate(range(sides, 0, -1) if keep > 0 else range(1, sides + 1), 1):
        grown: Counter[tuple[int, int]] = Counter()
        for (placed, total), ways in partial.items():
            for more in range(count - placed + 1):
                chosen = ways * comb(count - placed, more)
                if placed + more < abs(keep):
                    grown[placed + more, total + more * face] += chosen
                else:
                    done[total + (abs(keep) - placed) * face] += chosen * (sides - dealt) ** (count - placed - more)
        partial = grown
    return dict(sorted(done.items()))


def dice_weights(dice: Dice) -> Weights:
    ways = [1]
    for sides in dice.sides:  # one more die is a running sum over a window as wide as the die
        sums = list(accumulate([0] * sides + ways + [0] * (sides - 1)))
        ways = [high - low for low, high in zip(sums, sums[sides:], strict=False)]
    least = dice.most - dice.times * (len(ways) - 1)
    return {least + dice.times * i: weight for i, weight in enumerate(ways)}


def harm(total: int) -> int:
    """A hit deals at least 1."""
    return max(1, total)


def halved(total: int) -> int:
    """Half, rounded up."""
    return -(-total // 2)
