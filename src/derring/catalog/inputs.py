"""The names that can be set, and the values that they take."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any, Literal

from msgspec import Struct

from derring import limits
from derring.dice.notation import plain
from derring.errors import InputError, LimitError, join, quote

Sweep = tuple[int, ...]

_FLAGS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)
_SYNONYMS = {
    "defense": "defence",
    "str": "strength",
    "dex": "dexterity",
    "dac": "descending_ac",
    "aac": "ac",
    "thaco": "thac0",
    "dr": "reduction",
    "as_": "as",
}


class Input(Struct, frozen=True):
    """A fact about the situation, or a choice of the table."""

    about: str = ""
    default: bool | int | str | None = None  # a value, one of `words`, or a formula
    typical: bool | int | str | None = None  # the same, but never used in a real ruling
    flag: bool = False
    words: dict[str, int] = {}
    min: int = -limits.NUMBER
    max: int = limits.NUMBER
    usual: tuple[int, int] | None = None  # what odds sweeps when nobody gives it
    of: Literal["attacker", "target"] = "attacker"

    @property
    def is_flag(self) -> bool:
        return self.flag or isinstance(self.default, bool) or isinstance(self.typical, bool)

    @property
    def usual_values(self) -> Sweep:
        if self.is_flag:
            return (True, False)
        return tuple(range(self.usual[0], self.usual[1] + 1)) if self.usual else tuple(self.words.values())

    def one(self, name: str, given: object) -> int:
        text = plain(str(given)[:100]).strip().lower()
        if self.is_flag:
            if text not in _FLAGS:
                raise InputError(f"{name} is true or false, not {quote(given)}.")
            return _FLAGS[text]
        if text in self.words:
            return self.words[text]
        if (
            name == "ac"
            and (both := re.fullmatch(r"(-?\d+) ?\[(\d+)\]", text))
            and ascending(int(both[1])) == int(both[2])
        ):
            text = both[2]
        if "percent" in self.about:
            text = text.removesuffix("%")
        if text in ("false", "off") and self.min == 0 == self.default:
            return 0
        if not re.fullmatch(r"[-+]? ?[0-9]+(\.0*)?", text):
            remedy = f"Write {name}={text.replace('-', '..')} for a range." if re.fullmatch(r"\d+-\d+", text) else ""
            kinds = join(["a whole number", *self.words], "or")
            raise InputError(f"{name} takes {kinds}, not {quote(given)}. {remedy}".strip())
        number = int(text.replace(" ", "").partition(".")[0])
        if not self.min <= number <= self.max:
            raise InputError(f"{name} must be from {self.min:,} to {self.max:,}, not {quote(given)}.")
        return number

    def read(self, name: str, given: object) -> int | Sweep:
        """One value, or those of a sweep: 10..20, 0,1,5 or a Python sequence."""
        if isinstance(given, str) and re.search(r",|\.\.", given := plain(given)):
            values: Iterable[int] = (value for part in given.split(",") for value in self._span(name, part))
        elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
            values = (self.one(name, value) for value in given)
        else:
            return self.one(name, given)
        if not 0 < len(swept := tuple(islice(values, 2 * limits.NUMBER + 2))) <= 2 * limits.NUMBER + 1:
            raise LimitError(f"{name} must be given from 1 to {2 * limits.NUMBER + 1:,} values.")
        return swept

    def _span(self, name: str, text: str) -> Iterable[int]:
        ends = [self.one(name, end) for end in re.split(r"\.{2,3}", text, maxsplit=1)]
        step = 1 if ends[-1] >= ends[0] else -1
        return ends if self.is_flag or len(ends) == 1 else range(ends[0], ends[1] + step, step)


# Every rule accepts these, whether it reads them or not.
STANDARD = {
    "attack": Input("the attacker's whole to-hit bonus", usual=(0, 10)),
    "base": Input("the part of the to-hit bonus that comes from class and level"),
    "ac": Input("the target's ascending armour class", usual=(10, 20), of="target"),
    "level": Input("the attacker's level or hit dice", min=0),
    "fighter": Input("whether the attacker is of a fighting class", flag=True),
    "mage": Input("whether the attacker is a magic-user", flag=True),
    "cleric": Input("whether the attacker is a cleric", flag=True),
    "fb": Input("the attacker's Fighter Bonus", min=0, max=5),
    "save": Input("the attacker's saving throw"),
    "strength": Input("the attacker's strength score", default=10, min=1, max=30),
    "dexterity": Input("the attacker's dexterity score", default=10, min=1, max=30),
    "missile": Input("whether the attack is thrown or shot", default=False),
    "defence": Input("the target's own attack bonus", usual=(0, 10), of="target"),
    "hd": Input("the target's hit dice", typical="level", min=0, usual=(1, 12), of="target"),
    "foe_save": Input("the target's saving throw", usual=(4, 17), of="target"),
    "reckless": Input("whether the target is in an attacking stance", default=False, of="target"),
    "modifier": Input("a one-off bonus to the attacker's d20s", default=0),
    "needs_hit": Input("whether the stunt needs an attack roll after its check", default=False),
    "naturals": Input("whether a natural 20 always hits and a natural 1 always misses", default=True),
    "criticals": Input("whether a natural 20 that hits is critical", default=False),
    "ties_hit": Input("whether a total equal to the armour class hits", default=True),
    "save_against": Input(
        "which saving throw decides a stunt",
        default=3,
        words={"death": 1, "poison": 1, "wands": 2, "device": 2, "paralysis": 3, "breath": 4, "spells": 5, "magic": 5},
        min=1,
        max=5,
    ),
}
DESCENDING = {"descending_ac": "ac", "thac0": "attack"}  # each is 19 less the other


def read_seed(seed: object) -> int | None:
    return None if seed is None else Input(min=-(2**64), max=2**64).one("seed", seed)


def ascending(descending: int) -> int:
    return 19 - descending


def proper_name(typed: str) -> str:
    name = re.sub(r"[- ]", "_", plain(typed).strip().lower())
    return _SYNONYMS.get(name, name)


def tidy(*settings: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Settings under their proper names, with descending AC and THAC0 turned into ac and attack.

    A name may come twice, in one of these or in two, only with the same value.
    """
    tidied: dict[str, Any] = {}
    for key, value in chain.from_iterable(part.items() if isinstance(part, Mapping) else part for part in settings):
        name = proper_name(key)
        if value is None:
            continue
        if name in DESCENDING:
            read = Input().read(name, value)
            name, value = DESCENDING[name], tuple(map(ascending, read)) if isinstance(read, tuple) else ascending(read)
        if name in tidied and str(tidied[name]).lstrip("+") != str(value).lstrip("+"):
            raise InputError(f"{name} is given twice, as {quote(tidied[name])} and {quote(value)}. Keep one.")
        tidied[name] = value
    return tidied
