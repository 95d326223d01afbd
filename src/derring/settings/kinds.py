"""The kinds of value that a setting can take. Each reads what a user gave, and shows a value again."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Generic, TypeVar

from msgspec import Struct

from derring import limits
from derring.audience import either
from derring.errors import AmbiguousError, InputError, LimitError, join, quote
from derring.text import one_of, plain

T = TypeVar("T")

_FLAGS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)
_PAIR = r"(-?\d{1,4}) ?[\[(] ?(-?\d{1,4}) ?[\])]"
_MOST_VALUES = 2 * limits.NUMBER + 1


class Sweep(tuple[int, ...]):
    """Several values for one setting, each of which is tried."""


class Counting(Struct, frozen=True):
    """How armour class is counted where a number was written."""

    down: bool | None = None  # None where nobody named a game
    start: int = 19  # a descending AC and its ascending one add up to this, as do a THAC0 and its bonus

    def flipped(self, number: int) -> int:
        return self.start - number

    def ascending(self, bare: int) -> int:
        """What an armour class means that is written as a bare number."""
        if bare >= 10 or self.down is False:
            return bare
        if self.down:
            return self.flipped(bare)
        down, up = f'"{bare} [{self.flipped(bare)}]"', f'"{self.typed(bare)}"'
        down, up = either(f"descending_ac={bare} or {down}", down), either(f"ascending_ac={bare}", up)
        raise AmbiguousError(
            f"AC {bare} could count down or up. For descending AC, write {down}. For ascending AC, write {up}. "
            "Or name your game."
        )

    def paired(self, first: int, second: int) -> int | None:
        """The ascending one of two numbers that are printed together, in either order, if they agree."""
        if first + second not in (self.start, Counting().start):
            return None
        return max(first, second) if first > 10 else second

    def typed(self, ac: int) -> str:
        """Words that are read back as this armour class. Of a pair, the higher is taken for the ascending one."""
        return self.shown(ac) if ac >= 10 else f"{ac} ascending"

    def shown(self, ac: int) -> str:
        return f"{self.flipped(ac)} [{ac}]" if self.down else str(ac)


class Kind(Generic[T]):
    def one(self, name: str, given: object, counting: Counting) -> T:
        raise NotImplementedError

    def each(self, name: str, given: object, counting: Counting) -> Sequence[T]:
        """The one value that is given, or the several."""
        several = self.several(name, given, counting)
        return [self.one(name, given, counting)] if several is None else several

    def several(self, name: str, given: object, counting: Counting) -> Sequence[T] | None:
        """The values of a list or a range, or None if just one was given."""
        parts = plain(given).split(",") if isinstance(given, str) else given
        if not isinstance(parts, list | tuple) or (len(parts) == 1 and isinstance(given, str)):
            return None
        return [self.one(name, part, counting) for part in parts]

    def shown(self, value: T) -> str:
        return str(value)


class Parsed(Kind[T]):
    """A value that a function of its own reads."""

    def __init__(self, parse: Callable[[object], T], show: Callable[[T], str] = str, *, has_commas: bool = False):
        self.parse, self.show, self.has_commas = parse, show, has_commas

    def one(self, name: str, given: object, counting: Counting) -> T:
        return self.parse(given)

    def several(self, name: str, given: object, counting: Counting) -> Sequence[T] | None:
        return None if self.has_commas else super().several(name, given, counting)

    def shown(self, value: T) -> str:
        return self.show(value)


class Word(Kind[str]):
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def one(self, name: str, given: object, counting: Counting) -> str:
        return one_of(given, self.choices, name)


class Number(Kind[int]):
    def __init__(
        self,
        least: int = -limits.NUMBER,
        most: int = limits.NUMBER,
        *,
        words: Mapping[str, int] | None = None,
        signed: bool = False,
        percent: bool = False,
    ) -> None:
        self.least, self.most, self.words = least, most, words or {}
        self.signed = signed  # it is shown as a bonus, with its sign
        self.percent = percent  # it may be typed with a % after it

    def read(self, name: str, given: object) -> int:
        if type(given) is int and self.least <= given <= self.most:
            return given
        text = plain(str(given)[:100]).strip().lower()
        if text in self.words:
            return self.words[text]
        if self.percent:
            text = text.removesuffix("%").rstrip()
        if not re.fullmatch(r"[-+]? ?[0-9]+(\.0*)?", text):
            remedy = (
                f" Write {either(f'{name}=', '')}{text.replace('-', '..')} for a range."
                if re.fullmatch(r"\d+-\d+", text)
                else ""
            )
            kinds = join(["a whole number", *self.words], "or")
            raise InputError(f"{name} takes {kinds}, not {quote(given)}.{remedy}")
        number = int(text.replace(" ", "").partition(".")[0])
        if not self.least <= number <= self.most:
            raise InputError(f"{name} must be from {self.least:,} to {self.most:,}, not {quote(given)}.")
        return number

    def one(self, name: str, given: object, counting: Counting) -> int:
        return self.read(name, given)

    def several(self, name: str, given: object, counting: Counting) -> Sequence[int] | None:
        """10..20, 0,1,5 or a Python sequence."""
        if isinstance(given, str) and re.search(r",|\.\.", plain(given)):
            values: Iterable[int] = (n for part in plain(given).split(",") for n in self.span(name, part, counting))
        elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
            values = (self.one(name, value, counting) for value in given)
        else:
            return None
        swept = Sweep(islice(values, _MOST_VALUES + 1))
        if not 0 < len(swept) <= _MOST_VALUES:
            raise LimitError(f"{name} must be given from 1 to {_MOST_VALUES:,} values.")
        return swept

    def span(self, name: str, text: str, counting: Counting) -> Iterable[int]:
        ends = [self.one(name, end, counting) for end in re.split(r"\.{2,3}", text, maxsplit=1)]
        step = 1 if ends[-1] >= ends[0] else -1
        return range(ends[0], ends[-1] + step, step)

    def shown(self, value: int) -> str:
        word = next((word for word, number in self.words.items() if number == value), None)
        return word or (f"{value:+}" if self.signed else str(value))


class Flag(Number):
    """Yes or no. `yes` and `no` say each in words, where on and off would not do."""

    def __init__(self, yes: str = "", no: str = "") -> None:
        super().__init__(0, 1)
        self.yes, self.no = yes, no

    def read(self, name: str, given: object) -> int:
        text = plain(str(given)[:100]).strip().lower()
        if text not in _FLAGS:
            raise InputError(f"{name} is true or false, not {quote(given)}.")
        return _FLAGS[text]

    def span(self, name: str, text: str, counting: Counting) -> Iterable[int]:
        return [bool(value) for value in super().span(name, text, counting)]

    def shown(self, value: int) -> str:
        return "true" if value else "false"


class Descending(Number):
    """A descending armour class or a THAC0, read as its ascending twin."""

    def one(self, name: str, given: object, counting: Counting) -> int:
        return counting.flipped(self.read(name, given))


class ArmourClass(Number):
    """A bare number, which the game settles, or both numbers as in 5 [14], or "8 ascending"."""

    def one(self, name: str, given: object, counting: Counting) -> int:
        if isinstance(given, str) and (said := re.fullmatch(r"(?i)(.+) ascending", given[:100].strip())):
            return self.read(name, said[1])
        both = isinstance(given, str) and re.fullmatch(_PAIR, plain(given[:100]).strip())
        if not both:
            return counting.ascending(self.read(name, given))
        first, second = int(both[1]), int(both[2])
        ac = counting.paired(first, second)
        if ac is None:
            raise AmbiguousError(
                f"The two numbers of AC {both[0]} disagree. "
                f'Write "{first} [{counting.flipped(first)}]" or "{counting.flipped(second)} [{second}]".'
            )
        return ac

    def several(self, name: str, given: object, counting: Counting) -> Sequence[int] | None:
        listed = list(islice(given, _MOST_VALUES + 1)) if isinstance(given, Iterator) else given
        bare = None if re.search(_PAIR, str(listed)) else Number().several(name, listed, counting)
        if bare and min(bare) < 10 <= max(bare) and counting.down is not False:
            span = given if isinstance(given, str) else f"{min(bare)}..{max(bare)}"
            raise AmbiguousError(
                f"{either('ac=', 'AC ')}{span} crosses from 9 to 10, where armour class changes direction. "
                + either(f"Write descending_ac={span} or ascending_ac={span}.", "Keep to one side of that.")
            )
        return super().several(name, listed, counting)


def read_seed(seed: object) -> int | None:
    return None if seed is None else Number(-(2**64), 2**64).read("seed", seed)
