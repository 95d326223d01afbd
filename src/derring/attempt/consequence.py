"""What follows from a verdict. `resolve` alone decides it.

A ruling rolls a consequence, odds take its mean, a fight numbers it into rows, and the card prints it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from derring.catalog.rules import Choice, Fate, Harm, Outcome, Role, Rule, Verdict
from derring.catalog.stunts import EVERYONE, Effect, Form, Stunt, halved
from derring.dice.model import Dice
from derring.settings.registry import ATTACK_NUMBER


class Body(Struct, frozen=True):
    """What matters of one of the two, once the dice have fallen."""

    name: str = ""
    weapon: Dice | None = None  # None if it is not known
    reduction: int = 0
    armed: bool = True
    immune: tuple[str, ...] = ()

    def suffered(self, effect: Effect) -> Effect:
        """An effect, less whatever cannot befall this creature."""
        if self.armed or not (effect.condition and effect.condition.disarm):
            return effect
        condition = replace(effect.condition, disarm=False)
        return replace(effect, condition=condition if condition.does_something else None)

    def shrugs_off(self, stunt: Stunt) -> str:
        """Why the stunt can do nothing to it, if it cannot."""
        if stunt.name in self.immune:
            return f"is immune to {stunt.name}"
        left = self.suffered(stunt.full)
        return "has no weapon to lose" if left != stunt.full and not stunt.describe(left) else ""


class Stakes(Struct, frozen=True):
    """All that a consequence depends on, besides the verdict."""

    outcomes: Sequence[Outcome]
    plain: Sequence[Outcome]  # those of any further attack roll
    effects: Mapping[str, Stunt]  # the stunts that outcomes name
    foe_stores: Sequence[str]  # the resources that are the target's
    needs: Mapping[str, int]
    critical: str  # how the game rolls one
    stunt: Stunt | None
    specials: Sequence[Stunt]  # those from which further effects are picked
    picks: Sequence[str]  # those that were picked beforehand, best first
    reach: int
    attacker: Body
    target: Body


class Damage(Struct, frozen=True):
    """One part of a blow."""

    source: str  # the name of its dice: damage for the weapon, effect for a stunt, harm for an outcome, or foe
    dice: Dice | None  # None for a weapon that is not known
    half: bool = False
    critical: bool = False  # these two are already in the dice, where those are known
    bonus: int = 0

    def amount(self, total: int) -> int:
        """Each part deals at least 1, except an outcome's own."""
        if self.source == "harm":
            return max(0, total)
        return halved(max(1, total)) if self.half else max(1, total)


class Strike(Struct, frozen=True):
    parts: tuple[Damage, ...]
    reduction: int = 0
    back: bool = False  # it falls on the attacker

    def amount(self, total: int) -> int:
        """Reduction comes off the sum of the parts, and leaves at least 1 of any."""
        return max(min(1, total), total - self.reduction)


class Afflict(Struct, frozen=True):
    """A stunt takes effect. Any damage that it deals is part of a strike."""

    stunt: Stunt
    form: Form
    effect: Effect
    back: bool = False


class Again(Struct, frozen=True):
    """A manoeuvre's other blows, each of which `resolve_again` settles. The blow just struck counts as the first."""

    stunt: Stunt
    form: Form
    targets: int
    rolled: bool = False  # each needs an attack roll of its own
    back: bool = False  # each is dealt by its target, to the attacker

    @property
    def on_target(self) -> int:
        """How many of them involve the first target."""
        return self.stunt.attacks - 1


class Pick(Struct, frozen=True):
    """Further effects that are still to be picked. They are no part of the consequence until they are."""

    chooser: Role
    count: int
    offered: tuple[Afflict, ...]


class Spend(Struct, frozen=True):
    resource: str
    amount: int
    by_target: bool


class Option(Struct, frozen=True):
    name: str
    say: str
    steps: tuple["Step", ...]


class Choose(Struct, frozen=True):
    """All that happens hangs on a choice, so it is the only step besides what is spent."""

    chooser: Role
    options: tuple[Option, ...]

    def named(self, name: str | None) -> Option | None:
        return next((option for option in self.options if option.name == name), None)


Step = Strike | Afflict | Again | Pick | Spend | Choose


class Upshot(NamedTuple):
    """What became of the stunt."""

    fate: Fate
    hit: bool
    effects: int


LANDED = Upshot("success", True, 1)
NOTHING = Upshot("failure", False, 0)


class Consequence(Struct, frozen=True):
    result: Upshot
    steps: tuple[Step, ...] = ()
    out_of_reach: int = 0  # the effects that the stunt takes, if fewer were won
    spared: str = ""  # why the stunt does nothing to the one that it falls on, if it does nothing

    @property
    def second_chances(self) -> int:
        """How many further attack rolls could each turn this failure into `LANDED`."""
        rolled = (step.on_target for step in self.steps if isinstance(step, Again) and step.rolled)
        return sum(rolled) if self.result.fate == "failure" else 0


def resolve(stakes: Stakes, verdict: Verdict) -> Consequence:
    outcome = stakes.outcomes[verdict.outcome]
    if outcome.effect:
        stakes = replace(stakes, stunt=stakes.effects[outcome.effect])
    stunt, spent = stakes.stunt, _spending(stakes, stakes.outcomes, verdict)
    result = Upshot(outcome.fate, verdict.hit, verdict.effects)
    needed = stakes.needs.get(stunt.name, 1) if stunt else 0
    in_reach = needed <= max(verdict.effects, 1)
    out_of_reach = 0 if in_reach or not verdict.effects else needed
    victim = stakes.attacker if outcome.fate == "reversal" else stakes.target
    spared = victim.shrugs_off(stunt) if stunt and outcome.fate != "failure" else ""
    if (out_of_reach or spared) and outcome.fate != "reversal":
        result = Upshot("failure", verdict.hit, 0)
    playing_out = _PlayingOut(stakes, outcome, verdict, stunt if in_reach else None)
    if not outcome.choices:
        return Consequence(result, (*spent, *playing_out.steps(None)), out_of_reach, spared)
    options = tuple(Option(choice.name, choice.say, playing_out.steps(choice)) for choice in outcome.choices)
    return Consequence(result, (*spent, Choose(outcome.chooser, options)), out_of_reach, spared)


def resolve_again(stakes: Stakes, again: Again, attack: Verdict | None) -> tuple[Step, ...]:
    """One further blow, given the verdict of its own attack roll if it has one."""
    if again.back:
        return (_hit_back(stakes),)
    lands = (not attack or attack.hit) and not stakes.target.shrugs_off(again.stunt)
    landed = [_afflict(stakes, again.stunt, again.form)] if lands else []
    if not attack:
        return (*landed, *_strike(stakes, landed, _UNROLLED, [], hit=lands))
    outcome = stakes.plain[attack.outcome]
    struck = _strike(stakes, landed, attack, _harm(outcome.damage, attack.damage), hit=lands)
    return (
        *_spending(stakes, stakes.plain, attack),
        *landed,
        *struck,
        *_price(stakes, outcome, attack, attack.free_hit),
    )


_UNROLLED = Verdict(0, True, 0, False, 0)


def spent_by(outcomes: Sequence[Outcome], verdict: Verdict) -> dict[str, int]:
    return {name: n for name, n in zip(outcomes[verdict.outcome].spend, verdict.spent, strict=False) if n}


def state_moved(plain: Rule, spent: Mapping[str, int], attacks: int) -> dict[str, int]:
    """How far each count that a plain attack reads is moved by that spending, and by that many attacks."""
    return {each.name: attacks if each is ATTACK_NUMBER else -spent.get(each.name, 0) for each in plain.state}


def _spending(stakes: Stakes, outcomes: Sequence[Outcome], verdict: Verdict) -> list[Spend]:
    return [Spend(name, n, name in stakes.foe_stores) for name, n in spent_by(outcomes, verdict).items()]


class _PlayingOut:
    def __init__(self, stakes: Stakes, outcome: Outcome, verdict: Verdict, stunt: Stunt | None) -> None:
        self.stakes, self.outcome, self.verdict, self.stunt = stakes, outcome, verdict, stunt
        self.back = outcome.fate == "reversal"

    def form(self, choice: Choice | None) -> Form | None:
        """How much of the stunt takes effect."""
        if choice:
            return None if choice.effect == "none" else choice.effect
        if self.outcome.fate == "failure":
            return None
        return "lesser" if self.outcome.fate == "partial" else "full"

    def steps(self, choice: Choice | None) -> tuple[Step, ...]:
        stakes, form = self.stakes, self.form(choice)
        won, open_picks = self.won(form) if form else ([], [])
        hit = self.verdict.hit or bool(choice and choice.hit)
        harm = _harm(self.outcome.damage, self.verdict.damage)
        steps: list[Step] = [*won, *_strike(stakes, [] if self.back else won, self.verdict, harm, hit)]
        if self.back:
            steps += _strike_back(stakes, won)
        steps += _price(stakes, self.outcome, self.verdict, self.verdict.free_hit or bool(choice and choice.free_hit))
        return (*steps, *self.further_blows(won, form), *open_picks)

    def won(self, form: Form) -> tuple[list[Afflict], list[Pick]]:
        """The declared stunt and the further effects that were picked, and any picking that is still to be done."""
        stakes, count = self.stakes, self.verdict.effects
        victim = stakes.attacker if self.back else stakes.target
        declared = [self.stunt] if self.stunt and self.stunt.listed and not victim.shrugs_off(self.stunt) else []
        spare = count - 1 if self.stunt or (not stakes.stunt and self.outcome.counts == (1,)) else count
        offered = [
            stunt
            for stunt in sorted(stakes.specials if spare else (), key=lambda stunt: -stakes.needs.get(stunt.name, 1))
            if stunt != stakes.stunt and stakes.needs.get(stunt.name, 1) <= count and not victim.shrugs_off(stunt)
        ]
        picked = [stunt for name in dict.fromkeys(stakes.picks) for stunt in offered if stunt.name == name][:spare]
        left = tuple(_afflict(stakes, stunt, form, self.back) for stunt in offered if stunt not in picked)
        to_pick = min(spare - len(picked), len(left))
        chooser: Role = "defender" if self.back else self.outcome.chooser
        won = [_afflict(stakes, stunt, form, self.back) for stunt in declared + picked]
        return won, [Pick(chooser, to_pick, left)] if to_pick else []

    def further_blows(self, won: Sequence[Afflict], form: Form | None) -> Iterator[Again]:
        """After a check each blow needs its own attack roll, even if the first missed. Otherwise they all land."""
        follows = self.outcome.follow and self.stunt and self.stunt.several
        manoeuvre = next((afflict.stunt for afflict in won if afflict.stunt.several), None)
        if manoeuvre and form and (self.back or not follows):
            yield Again(manoeuvre, form, self.targets(manoeuvre), back=self.back)
        if self.stunt and follows:
            yield Again(self.stunt, form or "full", self.targets(self.stunt), rolled=True)

    def targets(self, stunt: Stunt) -> int:
        return self.stakes.reach if stunt.targets == EVERYONE else stunt.targets


def _afflict(stakes: Stakes, stunt: Stunt, form: Form, back: bool = False) -> Afflict:
    victim = stakes.attacker if back else stakes.target
    return Afflict(stunt, form, victim.suffered(stunt.effect(form)), back)


def _price(stakes: Stakes, outcome: Outcome, verdict: Verdict, free_hit: bool) -> list[Strike]:
    """What an outcome costs the attacker in blood. Armour is no help against its own damage."""
    own = _harm(outcome.self_damage, verdict.self_damage)
    return [_hit_back(stakes)] * free_hit + [Strike(tuple(own), back=True)] * len(own)


def _harm(harm: Harm, number: int) -> list[Damage]:
    """An outcome's own damage, if it can deal any."""
    dice = (harm.dice or Dice()).add(number) if harm.dice or number else None
    return [Damage("harm", dice)] if dice and dice.most > 0 else []


def _strike(stakes: Stakes, won: Sequence[Afflict], verdict: Verdict, harm: list[Damage], hit: bool) -> list[Strike]:
    """The blow on the target: the weapon if it hits or the stunt is itself an attack, and all other damage."""
    blows = [afflict for afflict in won if afflict.stunt.attacks]
    weapon = stakes.attacker.weapon
    if weapon:
        weapon = (weapon.critical(stakes.critical) if verdict.critical else weapon).add(verdict.bonus)
    half = any(afflict.effect.half for afflict in blows)
    swung = [Damage("damage", weapon, half, verdict.critical, verdict.bonus)] if hit or blows else []
    return _blow(swung + harm, won, stakes.target, back=False)


def _strike_back(stakes: Stakes, won: Sequence[Afflict]) -> list[Strike]:
    """A reversed stunt that is itself an attack comes back as a hit from its target."""
    swung = [Damage("foe", stakes.target.weapon)] if any(afflict.stunt.attacks for afflict in won) else []
    return _blow(swung, won, stakes.attacker, back=True)


def _hit_back(stakes: Stakes) -> Strike:
    return Strike((Damage("foe", stakes.target.weapon),), stakes.attacker.reduction, back=True)


def _blow(swung: list[Damage], won: Sequence[Afflict], victim: Body, back: bool) -> list[Strike]:
    effects = [afflict.effect for afflict in won]
    parts = swung + [Damage("effect", effect.damage, effect.half) for effect in effects if effect.damage]
    reduction = 0 if any(effect.bypass for effect in effects) else victim.reduction
    return [Strike(tuple(parts), reduction, back)] if parts else []
