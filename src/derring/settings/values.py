"""Readers for the settings that are more than a number or a word."""

import re
from collections.abc import Sequence

from msgspec import Struct

from derring.dice.model import Dice
from derring.errors import AmbiguousError, InputError, quote
from derring.formula.amounts import parse_dice
from derring.settings.kinds import Counting, Kind
from derring.text import key, plain

_NAMED = {"adnd": "3/2 from 7 and 2 from 13", "5e": "2 from 5 and 3 from 11 and 4 from 20"}
_NAMED |= dict.fromkeys(("off", "false", "0"), "1")


class Progression(Struct, frozen=True):
    """How a fighter's attacks grow in number."""

    text: str
    steps: tuple[tuple[int, int], ...]  # attacks in two rounds, and the level from which they are made

    def __str__(self) -> str:
        return self.text


class Attacks(Kind[Progression]):
    def one(self, name: str, given: object, counting: Counting) -> Progression:
        text = plain(str(given)[:200]).lower().strip()
        steps = []
        for part in re.split(r" and |;", _NAMED.get(text, text)):
            step = re.fullmatch(r" ?([1-9])(/2)?(?: from (?:level )?(\d\d?))? ?", part)
            if not step or step[0].strip().startswith("1/2"):
                raise InputError(
                    f"{name} cannot be {quote(given)}. Write a number up to 9, 3/2, "
                    '"3/2 from 7 and 2 from 13", adnd, 5e or off.'
                )
            steps.append((int(step[1]) * (1 if step[2] else 2), int(step[3] or 1)))
        return Progression(text, tuple(steps))

    def several(self, name: str, given: object, counting: Counting) -> Sequence[Progression] | None:
        if isinstance(given, str) and "from" in given.lower().partition(",")[2]:
            raise AmbiguousError(f'In {name} a comma compares two settings. For one, write "3/2 from 7 and 2 from 13".')
        return super().several(name, given, counting)


def parse_hit_points(given: object) -> tuple[Dice, ...]:
    """One amount for all of a kind, or a list with one for each."""
    points = tuple(map(parse_dice, given if isinstance(given, list) else [given]))
    if not points or min(dice.most for dice in points) < 1:
        raise InputError("hp must be at least 1.")
    return points


def parse_name(given: object) -> str:
    if not (name := key(str(given))):
        raise InputError(f"{quote(given)} is not a name.")
    return name


def parse_names(given: object) -> tuple[str, ...]:
    """A list, or text with commas or "and" between the names."""
    parts = given if isinstance(given, list | tuple) else re.split(r"[,;]| and ", str(given))
    return tuple(dict.fromkeys(filter(None, (key(str(part)) for part in parts))))


def with_slashes(amounts: Sequence[Dice]) -> str:
    return "/".join(map(str, amounts))
