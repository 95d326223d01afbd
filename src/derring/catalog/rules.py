"""A rule: which dice decide a stunt, and how."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from derring.catalog.inputs import Input
from derring.dice.notation import Dice
from derring.errors import InputError
from derring.formula.compiler import Formula, Run, Value, constant
from derring.formula.scope import Scope

Fate = Literal["success", "partial", "failure", "reversal"]
FATES: tuple[Fate, ...] = ("success", "partial", "failure", "reversal")
MOST_EFFECTS = 3
PLAIN_ATTACK = "attack"  # the rule that every other is measured against


class Choice(Struct, frozen=True):
    """One way to take a partial result."""

    name: str
    say: str
    effect: Literal["full", "lesser", "none"] = "lesser"
    hit: bool = False
    free_hit: bool = False  # the target hits the attacker, without a roll


class Roll(Struct, frozen=True):
    dice: str
    by: Literal["attacker", "defender"] = "attacker"
    under: bool | None = None  # whether low is good, where the conditions do not show it
    needs: str = ""  # what a ruling says that it needs; {name} stands for a value


class Outcome(Struct, frozen=True):
    when: Run
    stunt: Fate
    hit: Run
    effects: Run
    critical: Run
    bonus: Run  # added to the weapon's damage
    condition: str
    counted: bool  # it can win more than one effect
    say: str
    follow: bool  # the manoeuvre's other attacks are rolled next
    choices: tuple[Choice, ...]
    chooser: Literal["attacker", "defender"]

    def form(self, choice: Choice | None) -> str:
        """How much of the stunt befalls the target: full, lesser or none."""
        if self.choices:
            return choice.effect if choice else "none"
        return {"success": "full", "partial": "lesser"}.get(self.stunt, "none")


class Verdict(NamedTuple):
    """All that the dice decide. On a grid, any field but the first may be an array."""

    outcome: int
    hit: Value
    effects: Value
    critical: Value
    bonus: Value

    def plain(self) -> "Verdict":
        return Verdict(self.outcome, bool(self.hit), int(self.effects), bool(self.critical), int(self.bonus))

    def damage(self, weapon: Dice, critical: str) -> Dice:
        """The weapon's damage with whatever this verdict adds, in a game that rolls criticals the given way."""
        return (weapon.critical(critical) if self.critical else weapon).add(self.bonus)


class Rule(Struct, frozen=True):
    name: str
    text: str
    title: str
    about: str
    origin: str
    readings: tuple[str, ...]
    game: str
    favours: str
    whole_action: bool
    passes: str  # the check, in a rule that is decided by one
    needs: Mapping[str, int]  # effects that must be won before a strong one may be picked
    inputs: Mapping[str, Input]
    options: Mapping[str, Input]
    rolls: Mapping[str, Roll]
    formulas: Mapping[str, Formula]  # rolls and values
    naturals: Mapping[str, Run]  # each roll without its bonuses, as "swing.natural"
    outcomes: tuple[Outcome, ...]
    reads: frozenset[str]
    unsure: str  # a roll of which it cannot be told whether a modifier should be added or taken off

    @property
    def choices(self) -> list[str]:
        return [choice.name for outcome in self.outcomes for choice in outcome.choices]

    @property
    def has_stunts(self) -> bool:
        return self.name != PLAIN_ATTACK

    def in_game(self, game: str) -> "Rule":
        return replace(self, game=game)

    def decide(self, scope: Scope, found: Callable[[Verdict], None], start: int = 0) -> None:
        """Try the outcomes in order. `found` hears of the one that fits, or on a grid of each that fits somewhere."""
        outcome = self.outcomes[start]
        scope.branch(
            outcome.when(scope),
            lambda _: found(self._verdict(scope, start)),
            lambda _: self.decide(scope, found, start + 1),
        )

    def _verdict(self, scope: Scope, index: int) -> Verdict:
        outcome, no = self.outcomes[index], constant(False)
        hit, effects = outcome.hit(scope) != 0, outcome.effects(scope) + 0
        if outcome.stunt != "failure":
            fault = f'{self.name}, outcome {index + 1}: a {outcome.stunt} here has no effects. Tighten its "when".'
            scope.refuse(effects < 1, InputError(fault))
            effects = scope.branch(effects > MOST_EFFECTS, constant(MOST_EFFECTS), constant(effects))
        critical = scope.branch(hit, lambda s: s.branch(s.value("criticals"), outcome.critical, no), no)
        return Verdict(index, hit, effects, critical, scope.branch(hit, outcome.bonus, constant(0)))
