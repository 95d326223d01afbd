"""What the simulator needs to know beyond the rules: which option looks best, and who can hurt whom at all.

`best` in a playtest is this heuristic. It looks one action ahead and prices everything in the target's hit points:
damage up to what the target has left, a condition at the damage it adds or prevents while it lasts, and harm to
oneself at the rate at which the two sides trade damage.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from derring.catalog.stunts import UNARMED, Condition
from derring.chances.damage import Blow
from derring.chances.grid import Array
from derring.dice.notation import Dice
from derring.fight.arena import Compiled, Offer
from derring.fight.moves import PLAIN, STUNT, Move, Row, leads_to

STEPS = 32  # of a target's hit points
_RENEWAL = 0.3  # what starting an effect afresh is worth, beside landing it


class Advice(NamedTuple):
    options: Array  # by a block's `advice`, the shift, whether the target is already afflicted, and its hit points
    step: Array  # hit points in one step, for each kind
    marks: Array  # the conditions that each side's own stunt brings
    threat: Array  # for each kind, a bit for each kind that it can harm
    lasting: int  # a bit for each condition that lasts the whole fight


def advise(compiled: Compiled) -> Advice:
    plan, f = compiled.plan, compiled.arena
    steps = np.array([-(-max(dice.most for dice in member.hp) // STEPS) for member in plan.members]).clip(1)
    judge, tables = _Judge(compiled, steps), [np.zeros((len(compiled.shifts), 2, STEPS), np.int8)]
    for number, (a, t, weapon, move) in compiled.blocks.items():
        if STUNT not in (offers := compiled.offers[a, t, weapon]):
            continue
        choices = [row.then for row in offers[STUNT].rows if len(row.then) > 1]
        choices += [(PLAIN, STUNT)] if plan.sides[plan.members[a].side].policy == "best" else []
        for options in {options for options in choices if options[0] == move}:
            f.blocks["advice"][number] = len(tables)
            tables.append(judge.choose(a, t, weapon, options).argmax(axis=0).astype(np.int8))
    threat = np.zeros(len(plan.members), np.int64)
    for (a, t, _), offers in compiled.offers.items():
        always = plan.sides[plan.members[a].side].policy == "always" and STUNT in offers
        only_stunts = always and (len(plan.members[a].damage) == 1 or plan.rule.whole_action)
        if any(_harms(offers, move) for move in (STUNT, PLAIN)[: 2 - only_stunts] if move in offers):
            threat[a] |= 1 << t
    names = [side.stunt and side.stunt.name for side in plan.sides]
    marks = [sum(1 << i for i, (name, _) in enumerate(compiled.marks) if name == own) for own in names]
    lasting = sum(1 << i for i, rounds in enumerate(f.durations.tolist()) if not rounds)
    return Advice(np.array(tables), steps, np.array(marks), threat, lasting)


def _harms(offers: dict[Move, Offer], move: Move) -> bool:
    return any(
        row.blow.mean() > 0
        or any(effect.condition and effect.condition.bleed for _, effect in row.marks)
        or any(_harms(offers, later) for later in leads_to(row))
        for row in offers[move].rows
    )


class _Judge:
    def __init__(self, compiled: Compiled, steps: Array) -> None:
        self.compiled, self.members, self.steps = compiled, compiled.plan.members, steps
        self.strength: list[float] = []

    def output(self, a: int, t: int, on_actor: Condition | None = None, on_target: Condition | None = None) -> float:
        """Mean damage in a round of plain attacks."""
        compiled, member = self.compiled, self.members[a]
        mine, theirs = on_actor or Condition(), on_target or Condition()
        if mine.lose_actions or not member.damage:
            return 0.0
        shift = compiled.shifts.tolist().index([mine.attack, theirs.ac])
        means = []
        for weapon in member.damage:
            rows, chances = compiled.offers[a, t, UNARMED if mine.disarm else weapon][PLAIN]
            means.append(float(np.diff(chances[shift], prepend=0) @ [row.blow.mean() for row in rows]))
        return sum(means) + means[0] * (member.features.halves / 2 - 1)

    def rate(self, side: int) -> float:
        """How many of the enemy's hit points one of this side's is worth."""
        if not self.strength:
            self.strength = [0.01, 0.01]
            for a, member in enumerate(self.members):
                foes = [(t, len(other.hp)) for t, other in enumerate(self.members) if other.side != member.side]
                mean = np.average([self.output(a, t) for t, _ in foes], weights=[count for _, count in foes])
                self.strength[member.side] += len(member.hp) * float(mean)
        return self.strength[side] / self.strength[1 - side]

    def choose(self, a: int, t: int, weapon: Dice, options: tuple[Move, ...]) -> Array:
        """The worth of each option to whoever chooses."""
        plan, member = self.compiled.plan, self.members[a]
        worth = np.array([self.worth(a, t, weapon, move) for move in options])
        if options[0] == PLAIN and plan.rule.whole_action:
            worth[0] *= len(member.damage) + member.features.halves / 2 - 1
        defender = options[0] != PLAIN and plan.rule.outcomes[options[0].outcome].chooser == "defender"
        return -worth if defender else worth

    def worth(self, a: int, t: int, weapon: Dice, move: Move) -> Array:
        rows, chances = self.compiled.offers[a, t, weapon][move]
        values = np.array(
            [sum(self.parts(a, t, weapon, row), np.zeros((len(self.compiled.shifts), 2, STEPS))) for row in rows]
        )
        weights = np.diff(chances, axis=1, prepend=0).T[:, :, None, None]
        return np.asarray((weights * values).sum(axis=0))

    def parts(self, a: int, t: int, weapon: Dice, row: Row) -> Iterator[Array | float]:
        side, sides = self.members[a].side, self.compiled.arena.sides
        rate, hp = self.rate(side), (np.arange(STEPS) + 1) * self.steps[t]
        chances = row.blow.chances()
        dealt = np.minimum.outer(hp, np.arange(len(chances))) @ chances
        yield -rate * row.blow.mean() if row.back else dealt
        life = (hp - (0 if row.back else dealt)) / max(self.output(a, t), 0.1)  # rounds that the target has left
        for condition in filter(None, (effect.condition for _, effect in row.marks)):
            bleeding = Blow(condition.bleed).mean()
            if row.back:
                lost = self.output(a, t) - self.output(a, t, condition)
                lost += rate * (self.output(t, a, None, condition) - self.output(t, a) + bleeding)
                yield -lost * np.minimum(condition.rounds, life)
            else:
                gained = bleeding + rate * (self.output(t, a) - self.output(t, a, condition))
                gained += (self.output(a, t, None, condition) - self.output(a, t)) * (1 - 0.5 / condition.rounds)
                yield np.outer([1, _RENEWAL], gained * np.minimum(condition.rounds, life))
        if row.then:
            options = np.array([self.worth(a, t, weapon, move) for move in row.then])
            defender = len(row.then) > 1 and self.compiled.plan.rule.outcomes[row.then[0].outcome].chooser == "defender"
            yield options.min(axis=0) if defender else options.max(axis=0)
        if row.fan:
            blows = int(min(sides[side]["targets"], sides[1 - side]["size"]) * sides[side]["blows"]) - 1
            yield blows * self.worth(a, t, weapon, row.fan)
