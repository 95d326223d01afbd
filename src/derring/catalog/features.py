"""Cleave, sweep and extra attacks: what a table grants its fighters beside any rule."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from derring import limits
from derring.catalog.games import Class
from derring.catalog.inputs import Input
from derring.dice.notation import plain
from derring.errors import InputError, MissingError, quote

NUMBERS = {
    "cleave": Input("extra attacks that a fighter's kills can earn in a round", default=0, min=0, max=limits.ATTACKS),
    "cleave_from": Input("the level from which fighters cleave", default=1, min=1),
    "sweep": Input("fighters attack each foe in reach that has fewer hit dice than this", default=0, min=0),
    "sweep_from": Input("the level from which fighters sweep", default=1, min=1),
    "reach": Input("how many foes can be in reach at once", default=6, min=1, max=limits.ATTACKS),
}
FEATURES = (*NUMBERS, "extra_attacks")
RULING_WORDS = ("damage", "stance", "foe_stance", "choice")
FIGHT_WORDS = ("policy", "foe_policy", "foe_stunt", "foe_choice", "morale", "targets", "foe_targets")
# Settings that no formula reads, and that therefore no rule may take as a name of its own.
TABLE_WORDS = (*FEATURES, *RULING_WORDS, *FIGHT_WORDS, "game", "rule", "stunt", "table", "vs", "seed", "ask", "fights")

_PROGRESSIONS = {"adnd": "3/2 from 7 and 2 from 13", "5e": "2 from 5 and 3 from 11 and 4 from 20"}
_PROGRESSIONS |= dict.fromkeys(("off", "false", "0"), "1")


class Features(Struct, frozen=True):
    """What one character may do."""

    cleave: int = 0
    sweep: int = 0
    reach: int = 6
    halves: int = 2  # attacks in two rounds

    def describe(self) -> list[str]:
        rate = f"{self.halves}/2" if self.halves % 2 else self.halves // 2
        return [
            *([f"Cleave, up to {self.cleave} a round"] if self.cleave else []),
            *([f"sweep against up to {self.reach} foes under {self.sweep} HD"] if self.sweep else []),
            *([f"{rate} attacks a round"] if self.halves > 2 else []),
        ]


def grant(settings: Mapping[str, Any], kind: Class | None, fighter: int | None, level: int | None) -> Features:
    """The features that a table's settings give to one character."""
    numbers = {name: spec.one(name, settings.get(name, spec.default)) for name, spec in NUMBERS.items()}

    def has(feature: str, start: int) -> bool:
        if fighter is None:
            raise MissingError(f"{feature} is for fighters. Add fighter = true or fighter = false.", "fighter")
        if fighter and start > 1 and level is None:
            raise MissingError(f"{feature} starts at level {start}. Add level = ... to say if it applies.", "level")
        return bool(fighter) and (level or 1) >= start

    def number(feature: str) -> int:
        return numbers[feature] if numbers[feature] and has(feature, numbers[f"{feature}_from"]) else 0

    steps = _progression(settings.get("extra_attacks", kind.table.extra_attacks if kind else "off"))
    rates = [halves for halves, start in steps if halves > 2 and has("extra_attacks", start)]
    return Features(number("cleave"), number("sweep"), numbers["reach"], max(rates, default=2))


def _progression(given: object) -> list[tuple[int, int]]:
    text = plain(str(given)[:200]).lower().strip()
    steps = []
    for part in re.split(r" and |;", _PROGRESSIONS.get(text, text)):
        step = re.fullmatch(r" ?([1-9])(/2)?(?: from (?:level )?(\d\d?))? ?", part)
        if not step or step[0].strip().startswith("1/2"):
            raise InputError(
                f'extra_attacks cannot be {quote(given)}. Write 2, 3/2, "3/2 from 7 and 2 from 13", adnd, 5e or off.'
            )
        steps.append((int(step[1]) * (1 if step[2] else 2), int(step[3] or 1)))
    return steps
