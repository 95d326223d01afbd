"""Compiling a plan into the kernel's arrays."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from derring import limits
from derring.catalog.rules import FATES
from derring.catalog.stunts import EVERYONE, UNARMED, WHOLE_FIGHT, Condition, further_effects
from derring.chances.damage import Blow
from derring.chances.grid import Array, Counts, count
from derring.dice.notation import Dice
from derring.errors import LimitError, MissingError, place
from derring.fight import layout
from derring.fight.moves import PLAIN, ROLLED, STUNT, Move, Moves, Row, leads_to
from derring.fight.plan import Member, Plan
from derring.situation.model import Situation

Mark = tuple[str, Condition]  # a stunt's name and one of its forms


class Offer(NamedTuple):
    """The rows of one move, with their chances under each pair of shifts."""

    rows: list[Row]
    chances: Array


class Compiled:
    """A plan's arena, with all that the numbers in it stand for."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.marks = _marks(plan)
        self.totals = [_total(self.marks, bits) for bits in range(2 ** len(self.marks))]
        self.attack_shifts = sorted({total.attack for total in self.totals}, key=abs)
        self.ac_shifts = sorted({total.ac for total in self.totals}, key=abs)
        self.shifts = np.array(list(product(self.attack_shifts, self.ac_shifts)))
        self.situations: dict[int, Situation] = {}  # one for each member that stunts
        self.offers: dict[tuple[int, int, Dice], dict[Move, Offer]] = {}  # by actor, target and weapon
        for (a, actor), (t, target) in product(enumerate(plan.members), repeat=2):
            if actor.side != target.side and actor.damage:
                with place(actor.creature.name):
                    self._pair(a, t)
        # The options of a choice are told apart by their order, so they must be numbered side by side.
        later = {move for offers in self.offers.values() for move in offers} - {PLAIN, STUNT}
        self.moves = [PLAIN, STUNT, *sorted(later)]
        self.rows: list[Row] = []
        self._rows: list[tuple[int, ...]] = []
        self._chances: list[float] = []
        self._amounts: list[tuple[float, float, int]] = []
        self._blows: dict[Blow, tuple[int, int, int]] = {}
        self.blocks: dict[int, tuple[int, int, Dice, Move]] = {}
        self.arena = self._arena()

    def weapons(self, member: Member) -> list[Dice]:
        """Its attacks, and last what it is left with when disarmed."""
        return [*member.damage, UNARMED] if any(c.disarm for _, c in self.marks) else list(member.damage)

    def _pair(self, a: int, t: int) -> None:
        actor, target = self.plan.members[a], self.plan.members[t]
        at = self.plan.situation(actor, target)
        counts = {PLAIN: self._count(at.plain_attack())}
        if at.stunt:
            counts[STUNT] = self._count(at)
            self.situations.setdefault(a, at)
        for weapon in set(self.weapons(actor)):
            moves, offers = Moves(self.plan, actor, target, weapon), {}
            waiting = list(counts)
            while waiting:
                if (move := waiting.pop()) in ROLLED:
                    ways, total = counts.get(move, counts[PLAIN])
                    chances = np.cumsum(list(ways.values()), axis=0).T / total
                    offers[move] = Offer([moves.rolled(move, verdict) for verdict in ways], chances.astype(float))
                else:
                    offers[move] = Offer([moves.certain(move)], np.ones((1, 1)))
                waiting += {later for row in offers[move].rows for later in leads_to(row)} - offers.keys()
            self.offers[a, t, weapon] = offers

    def _count(self, at: Situation) -> Counts:
        survey = at.survey(typical=True)
        if at.target and "hd" in survey.known and "hd" not in at.values:  # which is otherwise only typical
            raise MissingError(
                f"the rule {at.rule.name} needs {at.target.name}'s hit dice. Add hd = ... to its entry.", "hd"
            )
        for name, trail in survey.lacking.items():
            reason = f" to work out {trail[0]}" if trail[0] in at.inputs and trail[0] != name else ""
            whose = f"{at.target.name}'s" if at.target and at.inputs[name].of == "target" else "its"
            raise MissingError(
                f"the rule {at.rule.name} needs {name}{reason}. Add {name} = ... to {whose} entry.", name
            )
        shifts = {name: at.shifts.get(name, 0) + self.shifts[:, i] for i, name in enumerate(("attack", "ac"))}
        return count(at.rule, at.values, at.formulas(typical=True), {**at.shifts, **shifts}, len(self.shifts))

    def bits(self, row: Row) -> int:
        return sum(
            {1 << self.marks.index((stunt.name, effect.condition)) for stunt, effect in row.marks if effect.condition}
        )

    def _row(self, row: Row) -> int:
        if row.blow not in self._blows:
            chances = row.blow.chances()
            least = int(np.flatnonzero(chances)[0])
            self._blows[row.blow] = len(self._amounts), len(chances) - least, least
            self._amounts += _with_aliases(chances[least:].tolist())
        then, fan = (self.moves.index(move) if move else 0 for move in (next(iter(row.then), None), row.fan))
        fate = 1 + FATES.index(row.fate) if row.fate in FATES else 0
        self._rows.append((*self._blows[row.blow], row.back, self.bits(row), then, len(row.then), fan, fate))
        self.rows.append(row)
        return len(self.rows) - 1

    def _block(self, offer: Offer) -> tuple[int, ...]:
        block = (len(self.rows), len(offer.rows), len(self._chances), len(offer.rows) * (len(offer.chances) > 1), 0)
        for row in offer.rows:
            self._row(row)
        self._chances += offer.chances.ravel().tolist()
        return block

    def _arena(self) -> layout.Arena:
        plan, members = self.plan, self.plan.members
        slots = [(a, weapon) for a, member in enumerate(members) for weapon in self.weapons(member)]
        bleeds = list({total.bleed: None for total in self.totals if total.bleed})
        blocks = np.zeros(layout.FIRST_BLOCK + len(slots) * len(members) * len(self.moves) + len(bleeds), layout.BLOCK)
        blocks[layout.INITIATIVE_BLOCK] = self._block(_plain_chance([15, 15, 6]))  # a d6 for each side
        blocks[layout.MORALE_BLOCK] = self._block(_plain_chance([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]))
        made = {
            key: {move: self._block(offer) for move, offer in offers.items()} for key, offers in self.offers.items()
        }
        for (slot, (a, weapon)), t in product(enumerate(slots), range(len(members))):
            for move, block in made.get((a, t, weapon), {}).items():
                number = layout.FIRST_BLOCK + (slot * len(members) + t) * len(self.moves) + self.moves.index(move)
                blocks[number], self.blocks[number] = block, (a, t, weapon, move)
        bleeding = {dice: len(blocks) - 1 - i for i, dice in enumerate(bleeds)}
        for dice, number in bleeding.items():
            blocks[number] = self._block(Offer([Row(Blow(dice), back=True, say="bleeds")], np.ones((1, 1))))
        effects = np.zeros(len(self.totals), layout.EFFECT)
        effects["attack_shift"] = [self.attack_shifts.index(c.attack) * len(self.ac_shifts) for c in self.totals]
        effects["ac_shift"] = [self.ac_shifts.index(c.ac) for c in self.totals]
        effects["idle"] = [c.lose_actions for c in self.totals]
        effects["disarmed"] = [c.disarm for c in self.totals]
        effects["bleeding"] = [bleeding[c.bleed] if c.bleed else 0 for c in self.totals]
        units = self._units([a for a, _ in slots])
        return layout.Arena(
            units=units,
            sides=np.array([self._side(side, units) for side in (0, 1)], layout.SIDE),
            blocks=blocks,
            rows=np.array(self._rows, layout.ROW),
            chances=np.array(self._chances),
            amounts=np.array(self._amounts, layout.AMOUNT),
            effects=effects,
            durations=np.array([condition.rounds % WHOLE_FIGHT for _, condition in self.marks], np.uint32),
            kinds=len(members),
            moves=len(self.moves),
            reach=plan.reach,
            whole_action=plan.rule.whole_action,
            leader=int(plan.sides[1].policy == "best"),
            alternating=any(member.features.halves % 2 for member in members),
        )

    def _units(self, slots: list[int]) -> Array:
        plan, listed, sizes = self.plan, [(0,) * 11], [0.0]
        rolls = {dice: self._row(Row(Blow(dice))) for dice in dict.fromkeys(d for m in plan.members for d in m.hp)}
        means = {dice: Blow(dice).mean() for dice in rolls}
        for kind, member in enumerate(plan.members):
            creature, has = member.creature, member.features
            hd = creature.hd or creature.number("level", plan.game)
            if hd is None and any(other.features.sweep for other in plan.members if other.side != member.side):
                raise MissingError(f"{creature.name}: sweep needs its hit dice. Add hd = ... to its entry.", "hd")
            half_hd = max(0, int(2 * (hd or 0)) - (creature.hd_plus < 0))  # 1-1 is under 1
            nerve = creature.morale if plan.morale and creature.morale else 12
            fixed = (kind, member.side, slots.index(kind) if kind in slots else 0, len(member.damage), has.halves)
            listed += [(*fixed, has.cleave, has.sweep, half_hd, nerve, rolls[hp], 0) for hp in member.hp]
            sign = {"weakest": 1, "strongest": -1}.get(plan.sides[1 - member.side].targets, 0)
            sizes += [sign * means[hp] for hp in member.hp]
        units = np.array(listed, layout.UNIT)
        units["order"][1:] = 1 + np.lexsort(
            np.array([sizes, units["side"]])[:, 1:]
        )  # in which its enemy would pick them
        return units

    def _side(self, number: int, units: Array) -> tuple[int, ...]:
        side, own = self.plan.sides[number], 1 + np.flatnonzero(units["side"][1:] == number)
        policy, stunt = side.policy if side.stunt else "never", side.stunt
        targets = 1 if not stunt else self.plan.reach if stunt.targets == EVERYONE else stunt.targets
        first_move, options = layout.STUNT if policy == "always" else layout.PLAIN, 2 if policy == "best" else 1
        blows, nerves = stunt.attacks if stunt else 0, units["nerve"][own]
        willing = int((nerves > 2).sum()) if ((nerves > 2) & (nerves < 12)).any() else 0
        return int(own[0]), len(own), first_move, options, targets, blows, side.targets == "random", willing

    def bodies(self) -> Array:
        """Room for each combatant, and for the longest queue of blows."""
        f = self.arena
        queue = int((np.minimum(f.sides["targets"], f.sides["size"][::-1]) * f.sides["blows"]).max())
        return np.zeros(max(len(f.units), queue + 1), layout.BODY)


def _with_aliases(chances: list[float]) -> list[tuple[float, float, int]]:
    """Each chance with Walker's alias: the share of an equal column that it keeps, and who takes the rest."""
    keep, other = [chance * len(chances) for chance in chances], list(range(len(chances)))
    short, tall = ([i for i, share in enumerate(keep) if (share < 1) == low] for low in (True, False))
    while short and tall:
        other[taker := short.pop()] = giver = tall[-1]
        keep[giver] -= 1 - keep[taker]
        if keep[giver] < 1:
            short.append(tall.pop())
    return list(zip(chances, keep, other, strict=True))


def _plain_chance(ways: list[int]) -> Offer:
    return Offer([Row()] * len(ways), np.cumsum([ways], axis=1) / sum(ways))


def _marks(plan: Plan) -> list[Mark]:
    """Every condition that can arise, each stunt's full form before its lesser one."""
    outcomes = plan.rule.outcomes
    counted = any(outcome.counted for outcome in outcomes)
    stunts = [side.stunt for side in plan.sides if side.stunt]
    if stunts and (counted or plan.rule.needs):
        for won in (1, 2, 3):
            open_to = further_effects(plan.stunts, plan.rule.needs, won)
            stunts += [stunt for stunt in open_to if stunt.full.condition][: won + 1]
    forms = ("full", "lesser") if any(outcome.stunt == "partial" for outcome in outcomes) else ("full",)
    marks = list({(s.name, c): None for s in stunts for form in forms if (c := getattr(s, form).condition)})
    if len(marks) > limits.CONDITIONS:
        raise LimitError(f"A fight may have {limits.CONDITIONS} lasting effects in play. List fewer as special.")
    return marks


def _total(marks: Iterable[Mark], bits: int) -> Condition:
    """Different stunts add up, but a stunt's two forms do not, and only the worst bleeding counts."""
    held = dict(reversed([mark for i, mark in enumerate(marks) if bits >> i & 1])).values()
    return Condition(
        attack=sum(c.attack for c in held),
        ac=sum(c.ac for c in held),
        lose_actions=any(c.lose_actions for c in held),
        disarm=any(c.disarm for c in held),
        bleed=max((c.bleed for c in held if c.bleed), key=lambda dice: Blow(dice).mean(), default=None),
    )
