"""What formulas are worked out in. A roll, a grid of odds and a survey of needs differ only in `die` and `branch`."""

from collections.abc import Mapping

from derring import limits
from derring.dice.notation import check_pool
from derring.errors import DerringError, MissingError
from derring.formula.compiler import Run, Value


class Scope:
    """One situation. Each name is worked out at most once, when it is first needed."""

    def __init__(self, given: Mapping[str, Value], formulas: Mapping[str, Run], shifts: Mapping[str, Value]) -> None:
        self.given, self.formulas, self.shifts = given, formulas, shifts
        self.known: dict[str, Value] = {}
        self.pools: dict[tuple[str, int], Value] = {}
        self.deriving: list[str] = []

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

    def pool(self, roll: str, position: int, count: Value, sides: Value, keep: Value) -> Value:
        """The total of some dice, which are rolled once however often they are read."""
        if (roll, position) not in self.pools:
            self.pools[roll, position] = self.die(roll, count, sides, keep)
        return self.pools[roll, position]

    def rollable(self, roll: str, count: int, sides: int, keep: int) -> bool:
        try:
            check_pool(count, sides, limits.KEPT_SPAN if 0 < abs(keep) < count else limits.DICE_SPAN)
        except DerringError as error:
            self.refuse(True, type(error)(f'The roll "{roll}": {error}'))
            return False
        return True

    def die(self, roll: str, count: Value, sides: Value, keep: Value) -> Value:
        raise NotImplementedError

    def branch(self, test: Value, yes: Run, no: Run) -> Value:
        return yes(self) if test else no(self)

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


UNKNOWN = _Unknown()


class Survey(Scope):
    """Finds, before any die is rolled, every fact that the answer could depend on."""

    def __init__(self, given: Mapping[str, Value], formulas: Mapping[str, Run], shifts: Mapping[str, Value]) -> None:
        super().__init__(given, formulas, shifts)
        self.lacking: dict[str, list[str]] = {}  # each with the names that it was needed for, outermost first

    def die(self, roll: str, count: Value, sides: Value, keep: Value) -> Value:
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
