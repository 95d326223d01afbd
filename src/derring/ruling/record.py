"""A finished ruling, as plain data. It is what the log keeps, so it never refers back to a rule.

Nor can it be part of a cycle, so gc=False spares the collector from walking a long log.
"""

from msgspec import Struct

from derring.catalog.rules import PLAIN_ATTACK, Fate
from derring.dice.faces import Die
from derring.report.blocks import Block, Text
from derring.report.result import Result


def headline(stunt: str, hit: bool, effects: int, critical: bool) -> str:
    with_hit = f", with a {'critical ' if critical else ''}hit" if hit else ""
    return f"{stunt.upper()}{f', {effects} effects' if effects > 1 else ''}{with_hit}"


class Throw(Struct, frozen=True, gc=False):
    """One roll, told in full."""

    name: str
    dice: str
    faces: tuple[int, ...]
    bonuses: tuple[tuple[int, str], ...]
    total: int
    needs: str = ""
    defender: bool = False

    def __str__(self) -> str:
        return f"{self.name}: {self.working}{'. ' if self.needs else ''}{self.needs}"

    @property
    def working(self) -> str:
        bonuses = "".join(f" {amount:+}{f' ({why})' if why else ''}" for amount, why in self.bonuses)
        total = f" = {self.total}" if self.bonuses or len(self.faces) > 1 else ""
        shown = f"{self.dice} shows {', '.join(map(str, self.faces))}" if self.faces else self.dice
        return f"{shown}{bonuses}{total}"


class Option(Struct, frozen=True, gc=False):
    name: str
    say: str


class Ruling(Result, frozen=True, gc=False):
    stunt: Fate
    hit: bool
    effects: int
    rule: str
    game: str
    attempt: str  # the player's words
    attacker: str
    target: str
    say: str
    critical: bool = False
    damage: int | None = 0  # all that the target takes; None where dice are left to the player
    damage_roll: str | None = None
    dice: tuple[Die, ...] = ()
    throws: tuple[Throw, ...] = ()
    consequences: tuple[str, ...] = ()
    chooser: str = "player"
    choices: tuple[Option, ...] = ()
    choice: str | None = None
    picks: tuple[Option, ...] = ()  # the further effects on offer
    to_pick: int = 0
    prompts: tuple[str, ...] = ()
    inputs: dict[str, int | bool] = {}
    unused: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    blows: tuple[int, int] | None = None  # of a manoeuvre that passed its check: how many land, and of how many
    forbidden: bool = False

    @property
    def heading(self) -> str:
        who = f"{self.attacker} tries" if self.attacker else "Trying"
        what = f'"{self.attempt}"' if self.attempt else "an attack" if self.rule == PLAIN_ATTACK else "a stunt"
        return f"{who} {what}{f' against {self.target}' if self.target else ''} ({self.rule}, {self.game})"

    @property
    def verdict(self) -> str:
        if self.forbidden:
            return "FORBIDDEN"
        if self.blows:
            return f"THE CHECK PASSES, and {self.blows[0]} of {self.blows[1]} attacks hit"
        if self.stunt == "failure" and self.rule == PLAIN_ATTACK:
            return "CRITICAL HIT" if self.critical else "HIT" if self.hit else "MISS"
        return headline(self.stunt, self.hit, self.effects, self.critical)

    def report(self) -> list[Block]:
        blocks: list[Block] = [Text(self.heading, "title"), *(Text(str(throw), "item") for throw in self.throws)]
        blocks.append(Text(f"{self.verdict}. {self.say}".strip(), "verdict"))
        blocks += [Text(line, "item") for line in self.consequences]
        if self.choices and not self.choice:
            blocks.append(Text(f"The {self.chooser} chooses:"))
            blocks += [Text(f"{option.name}: {option.say}", "item") for option in self.choices]
        if self.to_pick:
            blocks.append(Text(f"The {self.chooser} picks {self.to_pick} of these effects:"))
            blocks += [Text(f"{option.name}: {option.say}", "item") for option in self.picks]
        return [*blocks, *(Text(line) for line in self.prompts), *(Text(line, "note") for line in self.notes)]
