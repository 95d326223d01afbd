"""The ways to read the kept dice of one throw. Real dice and exact counts both build a reading up face by face."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any, Literal

from msgspec import Struct

from derring.errors import join
from derring.text import capital

Aspect = Literal["total", "count", "highest", "lowest", "matching", "faces"]
_JOINS: dict[Aspect, Callable[[Any, Any], Any]] = {
    "highest": max,
    "lowest": min,
    "matching": max,
    "faces": lambda some, others: tuple(sorted(some + others)),
}
_WORDS: dict[Aspect, str] = {
    "total": "the total",
    "highest": "the highest die",
    "lowest": "the lowest die",
    "matching": "the largest set of matching dice",
    "faces": "each die",
}


class Reading(Struct, frozen=True, cache_hash=True):
    """Each kind gives a whole number, except that `faces` gives the dice themselves."""

    kind: Aspect
    passing: frozenset[int] = frozenset()  # the values that a count counts

    def of_alike(self, value: int, dice: int) -> Any:
        """The reading of one or more dice that all came to the same."""
        match self.kind:
            case "total":
                return value * dice
            case "count":
                return dice if value in self.passing else 0
            case "matching":
                return dice
            case "faces":
                return (value,) * dice
        return value

    @property
    def joined(self) -> Callable[[Any, Any], Any]:
        """How the readings of dice with different values make the reading of them all."""
        return _JOINS.get(self.kind, add)

    def of(self, values: Sequence[int]) -> Any:
        if not values:
            return () if self.kind == "faces" else 0
        return reduce(self.joined, (self.of_alike(value, dice) for value, dice in Counter(values).items()))

    def told(self, found: int, possible: Sequence[int]) -> str:
        """What it gave, for dice that can come to these values."""
        if self.kind != "count":
            return f"{capital(_WORDS[self.kind])} is {found}."
        dice = "1 die shows" if found == 1 else f"{found or 'No'} dice show"
        return f"{dice} {self._passing(possible)}."

    def in_words(self, possible: Sequence[int]) -> str:
        return f"the dice that show {self._passing(possible)}" if self.kind == "count" else _WORDS[self.kind]

    def _passing(self, possible: Sequence[int]) -> str:
        passing = [value for value in possible if value in self.passing]
        if len(passing) > 2 and passing == list(possible[-len(passing) :]):
            return f"{passing[0]} or more"
        if len(passing) > 2 and passing == list(possible[: len(passing)]):
            return f"{passing[-1]} or less"
        return join(passing, "or") if 0 < len(passing) < 7 else "a face that counts"


TOTAL = Reading("total")
