"""What formulas are worked out in. A roll, a grid of odds and a survey of needs differ only in dice and branches."""

import ast
from collections.abc import Callable, Hashable, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from derring.dice.model import Die, Pool
from derring.dice.readings import Aspect
from derring.errors import DerringError, MissingError, place

if TYPE_CHECKING:
    from derring.formula.compiler import Formula

Value = Any  # a whole number or a flag, or an array of them
Run = Callable[["Scope"], Value]
Test = Callable[[int], Value]  # of what one die came to


class Throw(NamedTuple):
    """The dice at one place in a roll's formula. They are thrown once, however often they are read."""

    roll: str
    place: Hashable
    die: Die  # its kind
    numbers: tuple[Value, Value, Value, Value]  # a pool's count and keep, and its die's sides and twice

    def pool(self, count: int, keep: int, sides: int, twice: int) -> Pool:
        pool = Pool(replace(self.die, sides=sides, twice=twice), count, keep)
        with place(f'The roll "{self.roll}"'):
            pool.check()
        return pool


class Scope:
    """One situation. Each name is worked out at most once, when it is first needed."""

    def __init__(self, given: Mapping[str, Value], formulas: Mapping[str, Run], shifts: Mapping[str, Value]) -> None:
        self.given, self.formulas, self.shifts = given, formulas, shifts
        self.known: dict[str, Value] = {}
        self.deriving: list[str] = []
        self.dealing: dict[str, list[tuple[Throw, Value]]] = {}

    def value(self, name: str) -> Value:
        if name not in self.known:
            self.deriving.append(name)
            try:
                if name in self.given:
                    found = self.given[name]
                else:
                    found = self.formulas[name](self) if name in self.formulas else self.missing(name)
            finally:
                self.deriving.pop()
            self.known[name] = found + self.shifts[name] if name in self.shifts else found
        return self.known[name]

    def run(self, formula: "Formula") -> Value:
        return formula.run(self)

    def part(self, node: ast.expr, run: Run) -> Value:
        """A part of a formula that was cut out, so that a grid can work it out apart."""
        return run(self)

    def total(self, throw: Throw) -> Value:
        if throw.roll not in self.dealing:
            return self.reading(throw, "total")
        self.dealing[throw.roll].append((throw, self.reached()))
        return 1

    def hand(self, roll: str) -> list[tuple[Throw, Value]]:
        """A roll's throws, each with where it is made. Its formula is followed without reading any total."""
        self.dealing[roll] = hand = list[tuple[Throw, Value]]()
        try:
            self.formulas[roll](self)
        finally:
            del self.dealing[roll]
        return hand

    def read(self, roll: str, kind: Aspect, test: Test | None = None) -> Value:
        """A roll, die by die."""
        hand = self.value(f"{roll}.hand")
        if kind == "matching" and len(hand) > 1:
            alike = [(self.alike(throw), made) for throw, made in hand]
            values = {value for counts, _ in alike for value in counts}
            return reduce(self.larger, (sum(counts.get(v, 0) * made for counts, made in alike) for v in values), 0)
        shown = [self._read_where(made, throw, kind, test) for throw, made in hand]
        if kind in ("count", "matching"):
            return sum(shown)
        sign, best, has_dice = 1 if kind == "highest" else -1, 0, False
        for (throw, made), value in zip(hand, shown, strict=True):
            is_there, signed = made & (throw.numbers[0] > 0), sign * value
            best = self.either(is_there, self.either(has_dice, self.larger(best, signed), signed), best)
            has_dice = has_dice | is_there
        return sign * best

    def _read_where(self, made: Value, throw: Throw, kind: Aspect, test: Test | None) -> Value:
        return self.branch(made, lambda _: self.reading(throw, kind, test), lambda _: 0)

    def reading(self, throw: Throw, kind: Aspect, test: Test | None = None) -> Value:
        raise NotImplementedError

    def alike(self, throw: Throw) -> Mapping[int, Value]:
        """How many of a throw's kept dice came to each value."""
        raise NotImplementedError

    def whole(self, value: Value) -> Value:
        """A flag as 0 or 1, and a number as it is."""
        return value + 0

    def branch(self, test: Value, yes: Run, no: Run) -> Value:
        return yes(self) if test else no(self)

    def either(self, test: Value, yes: Value, no: Value) -> Value:
        return self.branch(test, lambda _: yes, lambda _: no)

    def larger(self, a: Value, b: Value) -> Value:
        return self.either(a >= b, a, b)

    def reached(self) -> Value:
        """Where the branch now being worked is really taken."""
        return True

    def missing(self, name: str) -> Value:
        raise MissingError(f"{name} is needed. Add {name} = ... for it.", name)

    def refuse(self, where: Value, error: DerringError) -> None:
        if where:
            raise error

    def compared(self, name: str, symbol: str, target: Value, result: Value) -> None:
        """Hears of each comparison, so that a ruling can say what a die needed."""


class _Unknown:
    """A value that could be anything, as is whatever is made from it."""

    def _absorb(self, *_: object) -> Value:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __abs__ = _absorb
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __and__ = __rand__ = __or__ = __ror__ = _absorb
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _absorb


UNKNOWN: Value = _Unknown()


class Survey(Scope):
    """Finds, before any die is rolled, every fact that the answer could depend on."""

    def __init__(self, given: Mapping[str, Value], formulas: Mapping[str, Run], shifts: Mapping[str, Value]) -> None:
        super().__init__(given, formulas, shifts)
        self.lacking: dict[str, list[str]] = {}  # each with the names that it was needed for, outermost first

    def number(self, name: str) -> int | None:
        """A value, if it can be had without a die or a question."""
        value = self.value(name)
        return None if value is UNKNOWN else int(value)

    def total(self, throw: Throw) -> Value:
        return UNKNOWN

    def read(self, roll: str, kind: Aspect, test: Test | None = None) -> Value:
        self.value(roll)
        if test:
            test(UNKNOWN)
        return UNKNOWN

    def branch(self, test: Value, yes: Run, no: Run) -> Value:
        if test is not UNKNOWN:
            return super().branch(test, yes, no)
        a, b = yes(self), no(self)
        return a if a is b else UNKNOWN

    def missing(self, name: str) -> Value:
        self.lacking[name] = self.deriving.copy()
        return UNKNOWN

    def refuse(self, where: Value, error: DerringError) -> None:
        """Only a branch that is really taken can be at fault."""
