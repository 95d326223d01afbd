"""What each move offers between each two entries of a fight: its rows, and their exact chances."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from derring import limits
from derring.attempt.consequence import Afflict, Again
from derring.attempt.model import Attempt
from derring.audience import either
from derring.catalog.rules import Verdict
from derring.catalog.stunts import UNARMED, Condition, Stunt, halved
from derring.chances.counting import Counts, count
from derring.chances.damage import mean, strike_of
from derring.chances.folding import Array
from derring.dice.model import Dice
from derring.errors import LimitError, MissingError, place
from derring.fight.moves import Move, Moves, Row
from derring.fight.plan import Member, Plan
from derring.fight.states import States
from derring.formula.scope import UNKNOWN

Mark = tuple[str, Condition]  # a stunt's name and one of its forms


class Offer(NamedTuple):
    """The rows of one move, with their chances by state and by pair of shifts, each added to those before it."""

    rows: list[Row]
    chances: Array

    @classmethod
    def certain(cls, row: Row) -> "Offer":
        return cls([row], np.ones((1, 1, 1), float))


class Bout(NamedTuple):
    """An actor and a target, as their places among the members, and the actor's weapon."""

    actor: int
    target: int
    weapon: Dice


class Offers:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.attempts: dict[tuple[int, int], Attempt] = {}  # at a plain attack
        self.tries: dict[tuple[int, int], list[Attempt]] = {}  # at each of the actor's stunts
        for actor, target in product(range(len(plan.members)), repeat=2):
            mine, theirs = plan.members[actor], plan.members[target]
            if mine.side != theirs.side and mine.damage:
                with place(mine.creature.name):
                    tries = self.tries[actor, target] = [plan.attempt(mine, theirs, stunt) for stunt in mine.stunts]
                    self.attempts[actor, target] = (tries[0] if tries else plan.attempt(mine, theirs)).plain_attack
        # Each actor's further blows, in order. `_marks` finds them.
        self.further: dict[int, dict[Again, None]] = {actor: {} for actor, _ in self.attempts}
        self.marks = self._marks()
        self.totals = [_total(self.marks, bits) for bits in range(2 ** len(self.marks))]
        self.attack_shifts = sorted({total.attack for total in self.totals}, key=abs)
        self.ac_shifts = sorted({total.ac for total in self.totals}, key=abs)
        self.shifts = np.array(list(product(self.attack_shifts, self.ac_shifts)), np.int64)
        self.in_play = list(self._in_play())
        self.states = self._states()
        self.bouts: dict[Bout, dict[Move, Offer]] = {}
        for actor, target in self.attempts:
            with place(plan.members[actor].creature.name):
                self.bouts |= self._bouts(actor, target)

    def weapons(self, member: Member) -> list[Dice]:
        """Its attacks, and last what it is left with when disarmed."""
        return [*member.damage, UNARMED] if any(held.disarm for _, held in self.marks) else list(member.damage)

    def renewed(self, stunt: Stunt | None) -> int:
        """A bit for each condition that trying a stunt can bring, other than as a further effect."""
        names = {stunt.name if stunt else "", *(effect.name for effect in self._effects)}
        return sum(1 << bit for bit, (name, _) in enumerate(self.marks) if name in names)

    @cached_property
    def _effects(self) -> list[Stunt]:
        return list(self.plan.repertoire.effects(self.plan.rule).values())

    def _moves(self, attempt: Attempt, pair: tuple[int, int], weapon: Dice) -> Moves:
        return Moves(attempt.stakes(weapon), *(self.plan.members[kind] for kind in pair))

    def _marks(self) -> list[Mark]:
        """Every condition that can arise, each stunt's full form first. The odds wait on these."""
        afflicts: list[Afflict] = []
        tries = [(pair, attempt) for pair, attempts in self.tries.items() for attempt in attempts]
        for pair, attempt in tries:
            for row in self._possible(attempt, pair):
                afflicts += row.afflicts
                self.further[pair[0]] |= {row.fan: None} if row.fan else {}
        for pair, attempt in tries:
            for again in self.further[pair[0]]:
                afflicts += self._moves(attempt, pair, UNARMED).again(again, None).afflicts
        afflicts.sort(key=lambda afflict: afflict.form != "full")
        marks = list(dict.fromkeys(marks_of(afflicts)))
        if len(marks) > limits.CONDITIONS:
            raise LimitError(f"A fight may have {limits.CONDITIONS} lasting effects in play. List fewer as special.")
        return marks

    def _possible(self, attempt: Attempt, pair: tuple[int, int]) -> Iterator[Row]:
        """The rows of every outcome at every count of effects, whatever the dice."""
        moves = self._moves(attempt, pair, UNARMED)
        for number, outcome in enumerate(() if attempt.obstacle else attempt.rule.outcomes):
            for effects in outcome.counts:
                yield from moves.stunt(Verdict(number, False, effects, False, 0)).onward()

    def _in_play(self) -> Iterator[tuple[int, Attempt]]:
        """Each attack and each stunt that can be made, with its actor."""
        for (actor, target), attack in self.attempts.items():
            tries = [attempt for attempt in self.tries[actor, target] if not attempt.obstacle]
            with place(self.plan.members[actor].creature.name):
                required = [(actor, _required(each)) for each in (attack, *tries)]
            yield from required

    def _states(self) -> States:
        states = States([attempt for _, attempt in self.in_play], max(map(self._most_attacks, self.further), default=1))
        bouts = sum(len(self.weapons(self.plan.members[actor])) for actor, _ in self.attempts)
        if states.size > 1 and states.size * len(self.shifts) * bouts > limits.CHANCES:
            raise LimitError(
                f"With so many entries, this rule has over {limits.CHANCES:,} states. Use count, or fewer foes."
            )
        return states

    def _most_attacks(self, actor: int) -> int:
        """A number that the attacks of one turn never pass."""
        member, plan = self.plan.members[actor], self.plan
        foes = sum(len(other.hp) for other in plan.members if other.side != member.side)
        further = sum(min(again.targets, foes) * again.stunt.attacks for again in self.further[actor])
        swept = min(plan.reach, foes) if member.features.sweep else 0
        return (
            (len(member.damage) - 1 + halved(member.features.halves)) * (1 + further) + member.features.cleave + swept
        )

    def _bouts(self, actor: int, target: int) -> Iterator[tuple[Bout, dict[Move, Offer]]]:
        attack, tries = self.attempts[actor, target], self.tries[actor, target]
        attacks = self._count(attack)
        counts = [None if attempt.obstacle else self._count(attempt) for attempt in tries]
        for weapon in dict.fromkeys(self.weapons(self.plan.members[actor])):
            plain = self._moves(attack, (actor, target), weapon)
            offers: dict[Move, Offer] = {"plain": _offer(attacks, map(plain.plain, attacks.ways))}
            for stunt, attempt, ways in zip(self.plan.members[actor].stunts, tries, counts, strict=True):
                moves = self._moves(attempt, (actor, target), weapon)
                # A stunt that cannot be tried on this target does not spend the action, which goes to an attack.
                offers[stunt] = _offer(ways, map(moves.stunt, ways.ways)) if ways else offers["plain"]
                for again in (again for again in self.further[actor] if again not in offers):
                    if not again.rolled:
                        offers[again] = Offer.certain(moves.again(again, None))
                    elif again.stunt in attempt.followed:
                        offers[again] = _offer(attacks, (moves.again(again, verdict) for verdict in attacks.ways))
            yield Bout(actor, target, weapon), offers

    def _count(self, attempt: Attempt) -> Counts[Verdict]:
        """The ways to each verdict, by state and by pair of shifts. A rule that reads no state has only one."""
        states = self.states.size if attempt.rule.state else 1
        pairs = np.tile(self.shifts, (states, 1))
        shifts = {name: attempt.shifts.get(name, 0) + pairs[:, i] for i, name in enumerate(("attack", "ac"))}
        state = {name: np.repeat(column, len(self.shifts)) for name, column in self.states.columns(attempt).items()}
        given, formulas = {**attempt.values, **state}, attempt.formulas(typical=True)
        ways, total = count(attempt.rule, given, formulas, {**attempt.shifts, **shifts}, len(pairs))
        return Counts({verdict: row.reshape(states, -1) for verdict, row in ways.items()}, total)


def marks_of(afflicts: Iterable[Afflict]) -> list[Mark]:
    return [(afflict.stunt.name, afflict.effect.condition) for afflict in afflicts if afflict.effect.condition]


def _offer(counts: Counts[Verdict], rows: Iterable[Row]) -> Offer:
    return Offer(list(rows), (np.stack(list(counts.ways.values()), -1).cumsum(axis=-1) / counts.total).astype(float))


def _required(attempt: Attempt) -> Attempt:
    """The attempt, if it gives all that its rule could need in any state."""
    rule = attempt.rule
    counts = {each.name: each.usual_values for each in rule.state if each.name not in rule.resources}
    survey = (attempt.adding(counts) if counts else attempt).lookup(typical=True)
    for name in (each.name for each in rule.state if each.name in rule.resources):
        survey.value(name)
        survey.known[name] = UNKNOWN
    survey = attempt.surveyed(survey, typical=True)
    foe = attempt.target.name if attempt.target else ""
    if "hd" in survey.known and "hd" not in attempt.values:  # which is otherwise only typical
        remedy = either("Add hd = ... to its entry.", "Give it some on the Table page.")
        raise MissingError(f"the rule {rule.name} needs {foe}'s hit dice. {remedy}", "hd")
    for name, trail in survey.lacking.items():
        reason = f" to work out {trail[0]}" if trail[0] in rule.settings and trail[0] != name else ""
        whose = f"{foe}'s" if rule.settings[name].owner == "target" else "its"
        remedy = either(f"Add {name}=NUMBER for its whole side, or put that in {whose} entry.", "Fill it in.")
        raise MissingError(f"the rule {rule.name} needs {name}{reason}. {remedy}", name)
    return attempt


def _total(marks: Iterable[Mark], bits: int) -> Condition:
    """Different stunts add up, but a stunt's two forms do not, and only the worst bleeding counts."""
    held = dict(reversed([mark for i, mark in enumerate(marks) if bits >> i & 1])).values()
    bleeds = (condition.bleed for condition in held if condition.bleed)
    return Condition(
        attack=sum(condition.attack for condition in held),
        ac=sum(condition.ac for condition in held),
        lose_actions=any(condition.lose_actions for condition in held),
        disarm=any(condition.disarm for condition in held),
        bleed=max(bleeds, key=lambda dice: mean(strike_of(dice)), default=None),
    )
