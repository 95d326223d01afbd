"""Damage and hit points as people write them: 1d8+1, d%, 2d6 x 10, 2-7."""

import re
import unicodedata
from collections.abc import Iterable

from msgspec import Struct

from derring import limits
from derring.errors import InputError, LimitError, quote

_ODD = re.compile(r"[^\x00-\x7f]")
_SPELLED = {"½": " 1/2", "¼": " 1/4", "⅛": " 1/8", "×": "x", "≥": ">=", "≤": "<=", "≠": "!=", "−": "-", "’": "'"}
_TERM = r"([-+]{1,2})(?:(\d*)d(\d+)|(\d+))"
_COMMON = (6, 4, 8, 10, 12, 20, 100)


def plain(text: str) -> str:
    """Text with the dashes, signs, fractions and spaces of typeset pages as they would be typed."""

    def typed(match: re.Match[str]) -> str:
        letter = match[0]
        kind = unicodedata.category(letter)
        if letter in _SPELLED or kind in ("Pd", "Cf"):
            return _SPELLED.get(letter, "-" if kind == "Pd" else "")
        return " " if kind == "No" else unicodedata.normalize("NFKC", letter)  # No: a footnote mark is not a digit

    return _ODD.sub(typed, text)


class Dice(Struct, frozen=True):
    """The sum of some dice, times a factor, plus a number. A negative count subtracts."""

    pools: tuple[tuple[int, int], ...] = ()
    plus: int = 0
    times: int = 1

    def __str__(self) -> str:
        dice = "".join(f"{count:+}d{sides}" for count, sides in self.pools).removeprefix("+")
        if self.times != 1:
            dice = f"({dice})x{self.times}" if "+" in dice or "-" in dice else f"{dice}x{self.times}"
        return f"{dice}{self.plus:+}" if dice and self.plus else dice or str(self.plus)

    @property
    def sides(self) -> list[int]:
        """The size of each die to be rolled."""
        return [sides for count, sides in self.pools for _ in range(abs(count))]

    @property
    def most(self) -> int:
        return self.times * sum(count * sides if count > 0 else count for count, sides in self.pools) + self.plus

    def total(self, faces: Iterable[int]) -> int:
        signs = [1 if count > 0 else -1 for count, _ in self.pools for _ in range(abs(count))]
        return self.times * sum(sign * face for sign, face in zip(signs, faces, strict=True)) + self.plus

    def add(self, bonus: int) -> "Dice":
        return Dice(self.pools, self.plus + bonus, self.times)

    def critical(self, kind: str) -> "Dice":
        """The damage of a critical hit, in a game that rolls it the given way."""
        if kind == "maximum":
            return Dice(plus=self.most)
        if kind == "double-dice":
            return Dice(tuple((2 * count, sides) for count, sides in self.pools), self.plus, self.times)
        return Dice(self.pools, 2 * self.plus, 2 * self.times if self.pools else 1)


def check_pool(count: int, sides: int, span: int = limits.DICE_SPAN) -> None:
    if count < 1 or sides < 1:
        raise InputError(f"{count}d{sides} cannot be rolled: it takes at least one die with at least one side.")
    if count > limits.DICE or sides > limits.SIDES or count * sides > span:
        raise LimitError(
            f"{count}d{sides} is past the limit of {limits.DICE} dice, {limits.SIDES:,} sides "
            f"and {span:,} sides in all."
        )


def parse_dice(given: object) -> Dice:
    spaced = plain(str(given)[:200]).lower().strip()
    text = re.sub(r"\s", "", spaced).replace("d%", "d100").replace("*", "x")
    if len(spaced) > 100:
        raise LimitError(f"{quote(given)} is too long to be dice.")
    if ends := re.fullmatch(r"(\d+)-(\d+)", text):
        return _from_range(int(ends[1]), int(ends[2]))
    # A factor takes one die or a bracket: 1d6+1x10 could mean two things.
    scaled = re.fullmatch(r"(?:\((.+)\)|(\d*d\d+))x([1-9]\d*)([-+]\d+)?", text)
    terms = (scaled[1] or scaled[2]) if scaled else text
    terms = terms if terms.startswith(("+", "-")) else f"+{terms}"
    if not re.fullmatch(f"(?:{_TERM})+", terms) or re.search(r"\d\s+\d", spaced):
        raise InputError(f"{quote(given)} is not dice. Write something like 1d8+1, 2d6 x 10, 2-7 or 4.")
    pools, plus = [], 0
    for signs, count, sides, number in re.findall(_TERM, terms):
        sign = (-1) ** signs.count("-")
        if sides:
            check_pool(int(count or 1), int(sides))
            pools.append((sign * int(count or 1), int(sides)))
        else:
            plus += sign * int(number)
    times, after = (int(scaled[3]), int(scaled[4] or 0)) if scaled else (1, 0)
    return _checked(Dice(tuple(pools), plus * times + after, times if pools else 1))


def parse_attacks(given: object) -> tuple[Dice, ...]:
    """Damage for each attack of a round: "1d8", "1d4/1d4/1d8" or a list."""
    parts = given if isinstance(given, list | tuple) else re.split("[/,]", str(given))
    if len(parts) > limits.ATTACKS:
        raise LimitError(f"one creature may make {limits.ATTACKS} attacks a round.")
    return tuple(map(parse_dice, parts))


def _checked(dice: Dice) -> Dice:
    if dice.times * sum(dice.sides) + abs(dice.plus) > limits.DICE_SPAN or len(dice.sides) > limits.DICE:
        raise LimitError(f"{quote(dice)} is past the limit of {limits.DICE} dice and a total of {limits.DICE_SPAN:,}.")
    return dice


def _from_range(low: int, high: int) -> Dice:
    """The dice that old books mean: 2-8 is 2d4, and 2-7 is 1d6+1."""
    if high <= low:
        raise InputError(f'"{low}-{high}" is not a range of damage. Put the lower number first, as in 2-7.')
    fits = [(n, s) for n in range(1, 21) for s in (*_COMMON, 3) if n * (s - 1) == high - low]
    bare = [(count, sides) for count, sides in fits if count == low and sides in _COMMON]
    count, sides = (bare or [fit for fit in fits if fit[0] <= max(low, 1)] or [(1, high - low + 1)])[0]
    check_pool(count, sides)
    return _checked(Dice(((count, sides),), low - count))
