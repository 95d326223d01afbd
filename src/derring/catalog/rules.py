"""A rule: which dice decide a stunt, and how."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from derring import limits
from derring.catalog.stunts import Stunt
from derring.dice.model import Dice
from derring.errors import InputError, LimitError, Place
from derring.formula.compiler import Formula, constant
from derring.formula.scope import Run, Scope, Value
from derring.settings.model import AnySetting
from derring.settings.reading import READABLE, TOP, Vocabulary

Fate = Literal["success", "partial", "failure", "reversal"]
Role = Literal["attacker", "defender"]

FATES: tuple[Fate, ...] = ("success", "partial", "failure", "reversal")
MOST_EFFECTS = 3
FLAWS = (  # that `check` finds
    *("free-stunt", "outclassed", "falls-with-level", "cliff", "impossible", "certain", "unreachable"),
    *("easier-on-tougher", "hopeless", "no-contest"),
)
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
    by: Role = "attacker"
    under: bool | None = None  # whether low is good, where the conditions do not show it
    needs: str = ""  # what a ruling says that it needs; {name} stands for a value


class Harm(NamedTuple):
    """Damage of an outcome's own: dice that are rolled with the weapon's, and a number that the verdict gives."""

    dice: Dice | None
    plus: Run

    def number(self, scope: Scope) -> Value:
        number = scope.whole(self.plus(scope))
        return number if self.dice else scope.larger(number, 0)


class Outcome(Struct, frozen=True):
    where: Place
    when: Run  # false too where it cannot be paid for
    fate: Fate
    hit: Run
    effects: Run
    critical: Run
    bonus: Run  # added to the weapon's damage
    damage: Harm
    self_damage: Harm
    effect: str  # the stunt that lands in place of the declared one
    free_hit: Run
    spend: Mapping[str, Run]
    formulas: tuple[Formula, ...]  # all that those are made from
    written: Mapping[str, Formula | int]  # each of them by its key, for the card to print
    condition: str
    strikes: bool  # the weapon can hit
    struck: bool  # the target's can
    counts: tuple[int, ...]  # the numbers of effects that it can win
    say: str
    follow: bool  # the manoeuvre's other attacks are rolled next
    choices: tuple[Choice, ...]
    chooser: Role


class Verdict(NamedTuple):
    """All that the dice decide. On a grid, any field but the first may be an array."""

    outcome: int
    hit: Value
    effects: Value
    critical: Value
    bonus: Value
    damage: Value = 0
    self_damage: Value = 0
    free_hit: Value = False
    spent: tuple[Value, ...] = ()  # of each resource that the outcome spends

    def flat(self) -> list[Value]:
        return [*self[:-1], *self.spent]

    @classmethod
    def of(cls, flat: Sequence[Value]) -> "Verdict":
        """A verdict of plain numbers."""
        outcome, hit, effects, critical, bonus, damage, self_damage, free_hit, *spent = map(int, flat)
        return cls(
            outcome, bool(hit), effects, bool(critical), bonus, damage, self_damage, bool(free_hit), tuple(spent)
        )


class Modified(NamedTuple):
    """A rule's rolls as they are made with a one-off modifier, or with advantage."""

    rolls: Mapping[str, Formula]
    doubt: str  # why it cannot be told which way that helps, if it cannot


class RoundTest(NamedTuple):
    """A part of a formula that might tell late rounds apart."""

    where: Place
    text: str
    run: Run
    is_limit: bool  # a min or a max


class Rule(Struct, frozen=True, dict=True):
    name: str
    text: str
    title: str
    summary: str
    about: str
    origin: str
    readings: tuple[str, ...]
    game: str
    favours: str
    intended: tuple[str, ...]  # kinds of flaw that are part of its design
    whole_action: bool
    passes: str  # the check, in a rule that is decided by one
    needs: Mapping[str, int]  # effects that must be won before a strong one may be picked
    inputs: Mapping[str, AnySetting]  # with the resources
    resources: tuple[str, ...]
    options: Mapping[str, AnySetting]
    rolls: Mapping[str, Roll]
    formulas: Mapping[str, Formula]  # rolls and values
    of_rolls: Mapping[str, Run]  # "swing.natural" is a roll without its bonuses, and "swing.hand" its throws
    outcomes: tuple[Outcome, ...]
    stunts: Mapping[str, Stunt]  # its own, for its outcomes to name
    state: tuple[AnySetting, ...]  # what its outcomes read that changes in a fight
    round_tests: tuple[RoundTest, ...]
    names: frozenset[str]  # all that its file names
    reads: frozenset[str]  # those, and the settings that they bring into play
    modified: Callable[[bool, bool], Modified]  # with a modifier, and with advantage; worked out only when needed
    has_stunts: bool
    plain: "Rule | None" = None  # its own plain attack, in place of the usual one
    shipped: bool = False

    @cached_property
    def own(self) -> dict[str, AnySetting]:
        return {**self.inputs, **self.options}

    @cached_property
    def settings(self) -> dict[str, AnySetting]:
        """What its formulas can read, by name."""
        return {name: setting for name, setting in READABLE.items() if name not in self.formulas} | self.own

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return TOP.plus(self.own.values())

    def has(self, setting: AnySetting) -> bool:
        """Whether its formulas can read a setting, and no name of its own shadows it."""
        return self.settings.get(setting.name) is setting

    def choices(self, *choosers: Role) -> list[str]:
        """The names of its choices, or of those that these make."""
        outcomes = [outcome for outcome in self.outcomes if not choosers or outcome.chooser in choosers]
        return list(dict.fromkeys(choice.name for outcome in outcomes for choice in outcome.choices))

    @property
    def counts_effects(self) -> bool:
        """Whether a result can leave effects to be picked."""
        return bool(self.needs) or any(max(outcome.counts) > 1 for outcome in self.outcomes)

    @property
    def strikes_back(self) -> bool:
        """Whether the target's weapon can come into it."""
        return any(outcome.struck for outcome in self.outcomes)

    @property
    def landing(self) -> list[str]:
        """The effect of each outcome in which a stunt lands. It is empty where that is the declared one."""
        return [outcome.effect for outcome in self.outcomes if outcome.fate != "failure"]

    @property
    def can_hit(self) -> bool:
        """A game with no attack roll may have nothing but an outcome's own damage."""
        return any(outcome.strikes for outcome in self.outcomes)

    def in_game(self, game: str) -> "Rule":
        return replace(self, game=game)

    def decide(self, scope: Scope, found: Callable[[Verdict], None], start: int = 0) -> None:
        """Try the outcomes in order. `found` hears of the one that fits, or on a grid of each that fits somewhere."""
        outcome = self.outcomes[start]
        scope.branch(
            outcome.when(scope),
            lambda _: found(self.verdict(scope, start)),
            lambda _: self.decide(scope, found, start + 1),
        )

    def inherits(self, other: "Rule", option: str) -> bool:
        """Whether what was set for the other's option holds here: this is a copy that keeps that option's default."""
        if self.text == other.text:
            return True
        is_alike = self.title == other.title or self.rolls.keys() == other.rolls.keys()
        is_kept = option in self.own and self.own[option].default == other.own[option].default
        return is_alike and is_kept and not (self.shipped and other.shipped)

    def verdict(self, scope: Scope, index: int, *, is_forced: bool = False) -> Verdict:
        """What one outcome gives. Where the referee forces it, its condition need not hold."""
        outcome, where = self.outcomes[index], self.outcomes[index].where
        hit, effects = outcome.hit(scope) != 0, scope.whole(outcome.effects(scope))
        if outcome.fate != "failure":
            effects = scope.larger(effects, 1) if is_forced else effects
            empty = InputError(f'a {outcome.fate} here has no effects. Tighten its "when".')
            scope.refuse(effects < 1, empty.at(where))
            effects = scope.branch(effects > MOST_EFFECTS, constant(MOST_EFFECTS), constant(effects))
        strikes = any(choice.hit for choice in outcome.choices) or hit
        no = constant(False)
        critical = scope.branch(strikes, lambda s: s.branch(s.value("criticals"), outcome.critical, no), no)
        bonus = scope.branch(strikes, outcome.bonus, constant(0))
        damage, self_damage = outcome.damage.number(scope), outcome.self_damage.number(scope)
        free_hit, spent = (
            outcome.free_hit(scope) != 0,
            tuple(scope.whole(price(scope)) for price in outcome.spend.values()),
        )
        for name, amount in (("bonus", bonus), ("damage", damage), ("self_damage", self_damage)):
            scope.refuse(abs(amount) > limits.NUMBER, LimitError(f"its {name} is over {limits.NUMBER:,}.").at(where))
        for amount in spent:
            scope.refuse(amount < 0, InputError("it spends less than nothing. Write max(0, ...) for that.").at(where))
        return Verdict(index, hit, effects, critical, bonus, damage, self_damage, free_hit, spent)
