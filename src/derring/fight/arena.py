"""Numbering a fight's offers into the kernel's arrays."""

from itertools import accumulate
from math import ceil

import numpy as np

from derring.attempt.consequence import Strike
from derring.audience import either
from derring.catalog.stunts import WHOLE_FIGHT, Stunt
from derring.chances.damage import chances, mean, strike_of
from derring.chances.folding import Array
from derring.dice.model import Dice
from derring.errors import MissingError
from derring.fight import layout
from derring.fight.moves import Move, Row
from derring.fight.offers import Bout, Offer, Offers, marks_of
from derring.fight.plan import Member, Plan
from derring.fight.tactics import Tactic
from derring.fight.threats import Threats
from derring.settings.registry import ATTACK_NUMBER, BLOODIED, FOE_BLOODIED, LEVEL, NERVE, ROUND

_INITIATIVE = [15, 15, 6]  # a d6 for each side: the party is higher, the foes are, or it is a tie
_TWO_DICE = [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]
_FEARLESS = 12


class Compiled:
    """A plan's arena, with all that the numbers in it stand for."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.offers = plan, Offers(plan)
        further = {again: None for agains in self.offers.further.values() for again in agains}
        members, self.threats = plan.members, Threats(self.offers)
        first = layout.STUNT + max(len(member.stunts) for member in members)
        self.further = {again: number for number, again in enumerate(further, first)}
        self.moves = first + len(further)
        self.weapon_stride = len(members) * self.moves
        weapons = (len(self.offers.weapons(member)) * self.weapon_stride for member in members)
        *self.first_blocks, blocks = accumulate(weapons, initial=layout.FIRST_BLOCK)
        self.rows: list[Row] = []
        self._blocks = [layout.BlockRecord()] * blocks
        self._rows: list[layout.RowRecord] = []
        self._chances: list[Array] = []
        self._chances_made = 0
        self._amounts: list[tuple[float, int, int]] = []
        self._strikes: dict[Strike | None, tuple[int, int, int]] = {}
        self._chains: dict[tuple[Bout | None, tuple[Row, ...], str], int] = {}
        self.arena = self._arena()

    def _damage(self, strike: Strike | None) -> tuple[int, int, int]:
        """Where its amounts start, how many there are, and the least."""
        if strike not in self._strikes:
            spread = chances(strike)
            least = int(np.flatnonzero(spread)[0])
            self._strikes[strike] = len(self._amounts), len(spread) - least, least
            self._amounts += _with_aliases(spread[least:].tolist())
        return self._strikes[strike]

    def _record(self, row: Row, bout: Bout | None) -> layout.RowRecord:
        amounts, spread, least = self._damage(row.strike)
        return layout.RowRecord(
            amounts=amounts,
            spread=spread,
            least=least,
            back=row.back,
            marks=sum({1 << self.offers.marks.index(mark) for mark in marks_of(row.afflicts)}),
            then=self._chain(row, bout) if row.then else 0,
            options=len(row.then),
            fan=self.further[row.fan] if row.fan else 0,
            targets=row.fan.targets if row.fan else 0,
            blows=row.fan.stunt.attacks if row.fan else 0,
            plain=row.rolled == "plain",
            tried=isinstance(row.rolled, Stunt),
            lands=row.lands,
            undecided=row.undecided,
            spends=self._price(row, by_target=False),
            drains=self._price(row, by_target=True),
        )

    def _price(self, row: Row, by_target: bool) -> int:
        stride, resources = self.offers.states.stride, self.plan.rule.inputs
        return sum(stride(resources[each.resource]) * each.amount for each in row.spent if each.by_target == by_target)

    def _chain(self, row: Row, bout: Bout | None) -> int:
        """The first of the blocks that can follow a row at once."""
        key = bout, row.then, row.chooser
        if key not in self._chains:
            blocks = [self._block(Offer.certain(option), bout) for option in row.then]
            self._chains[key] = len(self._blocks)
            for block, option in zip(blocks, row.then, strict=True):
                self._blocks.append(
                    block._replace(choice=self._choice(option.choice), theirs=row.chooser == "defender")
                )
        return self._chains[key]

    def _block(self, offer: Offer, bout: Bout | None = None) -> layout.BlockRecord:
        records = [self._record(row, bout) for row in offer.rows]  # which first numbers whatever follows them
        states, shifts, _ = offer.chances.shape
        block = layout.BlockRecord(
            first_row=len(self.rows),
            rows=len(records),
            chances=self._chances_made,
            stride=len(records) if shifts > 1 else 0,
            state_stride=len(records) * shifts if states > 1 else 0,
        )
        self.rows += offer.rows
        self._rows += records
        self._chances.append(offer.chances.ravel())
        self._chances_made += offer.chances.size
        return block

    def _choice(self, name: str | None) -> int:
        return 1 + self.plan.rule.choices().index(name) if name else 0

    def _move(self, kind: int, move: Move) -> int:
        if isinstance(move, Stunt):
            return layout.STUNT + self.plan.members[kind].stunts.index(move)
        return layout.PLAIN if isinstance(move, str) else self.further[move]

    def tactic(self, kind: int, tactic: Tactic) -> layout.TacticRecord:
        is_open = tactic.policy == "best"
        return layout.TacticRecord(
            move=self._move(kind, tactic.stunt) if tactic.stunt and not is_open else layout.PLAIN,
            options=1 + is_open * len(self.plan.members[kind].stunts),
            unless=self.offers.renewed(tactic.stunt) if tactic.policy == "renew" else 0,
            first=tactic.policy == "first",
            over=tactic.over,
            within=tactic.within or 2**31 - 1,
            health={"": 0, "unhurt": layout.UNHURT, "bloodied": layout.BLOODIED}[tactic.health],
            target=0 if tactic.target is None else tactic.target + 1,
            crowd=tactic.crowd,
            choice=self._choice(tactic.choice),
        )

    def _number_moves(self) -> None:
        for bout, offers in self.offers.bouts.items():
            made = {self._move(bout.actor, move): self._block(offer, bout) for move, offer in offers.items()}
            weapons = self.offers.weapons(self.plan.members[bout.actor])
            for slot in (slot for slot, weapon in enumerate(weapons) if weapon == bout.weapon):
                first = self.first_blocks[bout.actor] + slot * self.weapon_stride + bout.target * self.moves
                for move, block in made.items():
                    self._blocks[first + move] = block

    def _standings(self) -> list[layout.Standing]:
        offers, bleeding = self.offers, dict[Dice | None, int]({None: 0})
        for total in offers.totals:
            if total.bleed and total.bleed not in bleeding:
                block = self._block(Offer.certain(Row(strike_of(total.bleed), back=True, say="bleeds")))
                bleeding[total.bleed] = len(self._blocks)
                self._blocks.append(block)
        return [
            layout.Standing(
                attack_shift=offers.attack_shifts.index(total.attack) * len(offers.ac_shifts),
                ac_shift=offers.ac_shifts.index(total.ac),
                idle=total.lose_actions,
                disarmed=total.disarm,
                bleeding=bleeding[total.bleed],
            )
            for total in offers.totals
        ]

    def _arena(self) -> layout.Arena:
        plan = self.plan
        self._blocks[layout.INITIATIVE_BLOCK] = self._block(_plain_chance(_INITIATIVE))
        self._blocks[layout.MORALE_BLOCK] = self._block(_plain_chance(_TWO_DICE))
        self._number_moves()
        standings, units = self._standings(), self._units()
        return layout.Arena(
            units=units,
            sides=layout.table(layout.Side, [self._side(side, units) for side in (0, 1)]),
            tactics=layout.table(
                layout.TacticRecord, [self.tactic(kind, Tactic.of(member)) for kind, member in enumerate(plan.members)]
            ),
            blocks=layout.table(layout.BlockRecord, self._blocks),
            rows=layout.table(layout.RowRecord, self._rows),
            chances=np.concatenate(self._chances),
            amounts=np.array(self._amounts, layout.AMOUNT),
            effects=layout.table(layout.Standing, standings),
            durations=np.array([condition.rounds % WHOLE_FIGHT for _, condition in self.offers.marks], np.uint32),
            counting=layout.table(layout.Strides, self._counting()),
            reach=plan.reach,
            has_stunts=any(member.stunts for member in plan.members),
            whole_action=plan.rule.whole_action,
            leader=int(any(plan.members[kind].side for kind in plan.searched)),
            alternating=any(member.features.halves % 2 for member in plan.members),
        )

    def _counting(self) -> list[layout.Strides]:
        states = self.offers.states
        counting = layout.Strides(
            round=states.stride(ROUND),
            made=states.stride(ATTACK_NUMBER),
            bloodied=states.stride(BLOODIED),
            foe_bloodied=states.stride(FOE_BLOODIED),
            last_round=states.last(ROUND),
            last_made=states.last(ATTACK_NUMBER),
        )
        return [counting] if states.size > 1 else []

    def _units(self) -> Array:
        plan, listed, sizes = self.plan, [layout.Unit()], [0.0]
        points = dict.fromkeys(dice for member in plan.members for dice in (*member.hp, member.number) if dice)
        rows = {dice: self._block(Offer.certain(Row(strike_of(dice)))).first_row for dice in points}
        for kind, member in enumerate(plan.members):
            unit = self._unit(kind, member)
            listed += [
                unit._replace(hp_row=rows[hp], ordinal=n * bool(member.number)) for n, hp in enumerate(member.hp)
            ]
            if member.number:
                listed[-len(member.hp)] = listed[-len(member.hp)]._replace(number_row=rows[member.number])
            sign = {"weakest": 1, "strongest": -1}.get(plan.targets[1 - member.side], 0)
            sizes += [sign * mean(strike_of(hp)) for hp in member.hp]
        units = layout.table(layout.Unit, listed)
        units["order"][1:] = 1 + np.lexsort(np.array([sizes, units["side"]], float)[:, 1:])
        return units

    def _unit(self, kind: int, member: Member) -> layout.Unit:
        plan, creature = self.plan, member.creature
        hd = creature.hit_dice.count if creature.hit_dice else creature.facts.get(LEVEL)
        if hd is None and any(other.features.sweep for other in plan.members if other.side != member.side):
            remedy = either("Add hd = ... to its entry.", "Give it some on the Table page.")
            raise MissingError(f"{creature.name}: sweep needs its hit dice. {remedy}", "hd")
        return layout.Unit(
            kind=kind,
            side=member.side,
            first_block=self.first_blocks[kind],
            weapon_stride=self.weapon_stride,
            as_target=kind * self.moves,
            weapons=len(member.damage),
            halves=member.features.halves,
            cleave=member.features.cleave,
            sweep=member.features.sweep,
            half_hd=max(0, int(2 * (hd or 0)) - (creature.beside_hit_dice["hd_plus"] < 0)),  # 1-1 is under 1
            nerve=(creature.facts.get(NERVE) if plan.morale else None) or _FEARLESS,
        )

    def _side(self, number: int, units: Array) -> layout.Side:
        own = 1 + np.flatnonzero(units["side"][1:] == number)
        nerves = units["nerve"][own]
        can_flee = bool(((nerves > 2) & (nerves < _FEARLESS)).any())
        return layout.Side(int(own[0]), len(own), self.plan.targets[number] == "random", can_flee)

    def bodies(self) -> Array:
        """Room for each combatant, and for the longest queue of blows that any consequence makes.

        The queue is emptied before the next attack, and a queued blow adds nothing to it. A sweep fits in any case.
        """
        largest = int(self.arena.sides["size"].max())
        longest = max(_queued(row, largest) for row in self.rows)
        return np.zeros(max(len(self.arena.units), longest + 1), layout.BODY)


def _queued(row: Row, foes: int) -> int:
    own = min(row.fan.targets, foes) * row.fan.stunt.attacks if row.fan else 0
    return own + max((_queued(option, foes) for option in row.then), default=0)


def _with_aliases(chances: list[float]) -> list[tuple[float, int, int]]:
    """Each chance with Walker's alias: the share of an equal column that it keeps, and who takes the rest."""
    keep, other = [chance * len(chances) for chance in chances], list(range(len(chances)))
    short, tall = ([i for i, share in enumerate(keep) if (share < 1) == low] for low in (True, False))
    while short and tall:
        taker, giver = short.pop(), tall[-1]
        other[taker] = giver
        keep[giver] -= 1 - keep[taker]
        if keep[giver] < 1:
            short.append(tall.pop())
    kept = [min(ceil(share * 2**32), 2**32 - 1) for share in keep]
    return list(zip(chances, kept, other, strict=True))


def _plain_chance(ways: list[int]) -> Offer:
    return Offer([Row()] * len(ways), np.cumsum([[ways]], axis=-1, dtype=float) / sum(ways))
