"""Finding good tactics by playing them.

Every set of tactics plays the same fights, with the same dice for each turn, so two sets differ only where the tactics
do. One set leads. Its neighbours, which differ from it by one change, are raced against it, and more fights go to
whichever of them could still turn out better.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from math import erfc, exp, pi, sqrt

import numpy as np
from msgspec.structs import replace

from derring.catalog.rules import Role
from derring.chances.damage import mean, strike_of
from derring.fight.simulator import Simulator
from derring.fight.tactics import Tactic, Tactics

_APART = 2**40  # the number of the search's first fight, so that no playtest measures on the same ones
_FUSS = 0.0007  # what each part of a tactic must add to the chance of winning, to be worth the telling
_SETTLED = 0.0004  # a race is over when no rival is expected to add more than this
_SURE = 2.0  # standard errors by which a rival must lead to take over
_AT_ONCE = 4
_ROLES: tuple[Role, ...] = ("attacker", "defender")


class Search:
    def __init__(self, simulator: Simulator, budget: int) -> None:
        """`budget` is about how many fights it may play."""
        self.simulator, self.budget, self.spent = simulator, budget, 0
        self.plan = plan = simulator.compiled.plan
        self.free = plan.searched
        self.side = plan.members[self.free[0]].side
        self.never = tuple(Tactic() if kind in self.free else Tactic.of(each) for kind, each in enumerate(plan.members))
        self.leader = self.never
        self.played: dict[Tactics, tuple[int, int]] = {}  # how many fights, and a bit for each that was won
        self.named = {kind: list(self._named(kind)) for kind in self.free}
        self.first = int(np.clip(budget // (25 * sum(map(len, self.named.values()))), 100, 1000))

    def best(self, hints: Iterable[Tactics] = ()) -> Tactics:
        self._play(dict.fromkeys([self.never, *hints], max(self.first, self.budget // 50)))
        self._enter([*self._alike(self.never), *self._single(self.never), *self._by_strength()], self.budget)
        self._race(0.55 * self.budget, self._neighbours)
        self._race(0.85 * self.budget, lambda leader: [*self._neighbours(leader), *self._refinements(leader)])
        self._final()
        return self.leader

    def promise(self) -> tuple[float, Tactics]:
        """What the likeliest tactics with a stunt add to never trying it, over further fights, and those tactics."""
        leader = self.best()
        leads = {each: self._lead(each, self.never) for each in self.played if each != self.never}
        likeliest = max(leads, key=lambda each: leads[each][0] - leads[each][1], default=leader)
        best = likeliest if leader == self.never else leader
        self._play(dict.fromkeys((best, self.never), self.played[best][0] + self.budget // 4))
        return self._lead(best, self.never)[0], best

    # What may be tried

    def _named(self, kind: int) -> Iterator[Tactic]:
        member, offers = self.plan.members[kind], self.simulator.compiled.offers
        own, parried = ([] if member.choice else self.plan.rule.choices(who) for who in _ROLES)
        is_tried_on = any(other.stunts for other in self.plan.members if other.side != member.side)
        parries = parried if is_tried_on else []
        yield from (Tactic(choice=choice) for choice in [None, *parries[1:]])
        for stunt in (stunt for stunt in member.stunts if not self.simulator.compiled.threats.is_futile(kind, stunt)):
            for policy in ("always", "renew", "first") if offers.renewed(stunt) else ("always", "first"):
                yield from (Tactic(policy, stunt, choice) for choice in [None, *own[1:], *parries[1:]])

    def _with(self, tactics: Tactics, changes: dict[int, Tactic]) -> Tactics:
        return tuple(changes.get(kind, tactic) for kind, tactic in enumerate(tactics))

    def _single(self, tactics: Tactics) -> Iterator[Tactics]:
        for kind in self.free:
            yield from (self._with(tactics, {kind: tactic}) for tactic in self.named[kind])

    def _alike(self, tactics: Tactics) -> Iterator[Tactics]:
        """Everybody does the same, or all who stunt do, or all who do not."""
        stunting = [kind for kind in self.free if tactics[kind].stunt]
        for group in (self.free, stunting, [kind for kind in self.free if kind not in stunting]):
            yield from self._all_of(tactics, group)

    def _by_strength(self) -> Iterator[Tactics]:
        """The few who deal the least damage, or the most, do the same. Single changes may not lead there."""
        weakest = sorted(self.free, key=self.simulator.compiled.threats.output)
        sizes = sorted({len(weakest) // 2, len(weakest) - 1} - {0, 1})
        for group in (order[:size] for size in sizes for order in (weakest, weakest[::-1])):
            yield from self._all_of(self.never, group)

    def _all_of(self, tactics: Tactics, group: Sequence[int]) -> Iterator[Tactics]:
        for tactic in dict.fromkeys(tactic for kind in group for tactic in self.named[kind]):
            yield self._with(tactics, {kind: tactic for kind in group if tactic in self.named[kind]})

    def _swaps(self, tactics: Tactics) -> Iterator[Tactics]:
        for a, b in combinations(self.free, 2):
            if self.named[a] == self.named[b]:
                yield self._with(tactics, {a: tactics[b], b: tactics[a]})

    def _neighbours(self, tactics: Tactics) -> list[Tactics]:
        return [*self._alike(tactics), *self._single(tactics), *self._swaps(tactics)]

    def _refinements(self, tactics: Tactics) -> Iterator[Tactics]:
        """One more condition on all who stunt. If nobody does, on the policies that came nearest to paying."""
        foes = [kind for kind, member in enumerate(self.plan.members) if member.side != self.side]
        number = sum(len(self.plan.members[kind].hp) for kind in foes)
        toughest = max(dice.most for kind in foes for dice in self.plan.members[kind].hp)
        blows = [mean(strike_of(dice)) for kind in self.free for dice in self.plan.members[kind].damage]
        marks = sorted({round(times * max(blows, default=1)) for times in (1, 2, 4)} & set(range(1, toughest)))
        changes: list[dict[str, object]] = [{"over": hp} for hp in marks]
        changes += [{"within": hp} for hp in marks[:2]]
        changes += [{"health": "unhurt"}, {"health": "bloodied"}]
        changes += [{"target": kind} for kind in foes if len(foes) > 1]
        changes += [{"crowd": size} for size in (2, 3, 5) if size <= number]
        bases = [tactics] if tactics != self.never else [each for each in self._alike(tactics) if _is_open(each)]
        for base in bases:
            stunting = [kind for kind in self.free if base[kind].stunt]
            yield from (self._with(base, {k: replace(base[k], **change) for k in stunting}) for change in changes)
            for model in (base[kind] for kind in stunting if base[kind].conditions):
                able = (kind for kind in self.free if any(each.stunt == model.stunt for each in self.named[kind]))
                yield from (self._with(base, {kind: model}) for kind in able)

    # The race

    def _race(self, until: float, rivals_of: Callable[[Tactics], list[Tactics]]) -> None:
        opened = None
        while self.spent < until:
            self.leader = leader = self._ahead(_SURE, self.played) or self.leader
            if opened != leader:
                self._enter(rivals_of(leader), until)
                opened = leader
                continue
            hopes = {each: _expected_gain(*self._lead(each, leader)) for each in self.played if each != leader}
            hopeful = [each for each, hope in hopes.items() if hope > _SETTLED]
            if not hopeful:
                return
            rivals = sorted(hopeful, key=lambda each: -hopes[each] / sqrt(self.played[each][0]))[:_AT_ONCE]
            room = max(self.first, int(until - self.spent) // (len(rivals) + 1))
            sizes = {each: self.played[each][0] + min(self.played[each][0], room) for each in rivals}
            self._play(sizes | {leader: max(sizes.values())})

    def _final(self) -> None:
        """The leader, its two nearest rivals and plain attacks share what is left, and the one that is ahead wins."""
        hopes = {each: _expected_gain(*self._lead(each, self.leader)) for each in self.played if each != self.leader}
        near = [each for each in sorted(hopes, key=lambda each: -hopes[each])[:2] if hopes[each] > _SETTLED]
        finalists = list(dict.fromkeys([self.leader, *near, *[self.never] * (hopes.get(self.never, 0) > _SETTLED / 8)]))
        more = int(0.15 * self.budget) // len(finalists) * (len(finalists) > 1)
        self._play({each: self.played[each][0] + more for each in finalists})
        self.leader = self._ahead(0.3, finalists) or self.leader

    def _enter(self, rivals: Sequence[Tactics], until: float) -> None:
        threats = self.simulator.compiled.threats
        own = [kind for kind, member in enumerate(self.plan.members) if member.side == self.side]
        new = [each for each in dict.fromkeys(rivals) if each not in self.played]
        armed = [each for each in new if each == self.never or any(threats.of(kind, each[kind]) for kind in own)]
        self._play(dict.fromkeys(armed[: max(1, int(until) - self.spent) // self.first + 1], self.first))

    def _play(self, sizes: dict[Tactics, int]) -> None:
        jobs = [(each, self.played.get(each, (0, 0))[0], size) for each, size in sizes.items()]
        jobs = [(each, done, size) for each, done, size in jobs if size > done]
        results = self.simulator.results([(each, _APART + done, _APART + size) for each, done, size in jobs])
        for (each, done, size), ended in zip(jobs, results, strict=True):
            won = int.from_bytes(np.packbits(ended == self.side, bitorder="little").tobytes(), "little")
            self.played[each] = size, self.played.get(each, (0, 0))[1] | won << done
            self.spent += size - done

    def _lead(self, rival: Tactics, leader: Tactics) -> tuple[float, float]:
        """By how much one set beats another in the fights that both played, less its fuss, and the error in that."""
        (mine, won), (theirs, also_won) = self.played[rival], self.played[leader]
        size = min(mine, theirs)
        differ = (won ^ also_won) & ((1 << size) - 1)
        gained, changed = (differ & won).bit_count(), differ.bit_count()
        fuss = _FUSS * (_parts(rival) - _parts(leader))
        return (2 * gained - changed) / size - fuss, sqrt(changed + 1) / size

    def _ahead(self, errors: float, among: Iterable[Tactics]) -> Tactics | None:
        """The rival that is most surely better than the leader, if any is by that many standard errors."""
        leads = {each: self._lead(each, self.leader) for each in among}
        margins = {each: lead - errors * error for each, (lead, error) in leads.items()}
        best = max(margins, key=margins.__getitem__)
        return best if margins[best] > 0 else None


@lru_cache(4096)
def _parts(tactics: Tactics) -> int:
    return sum(1 + tactic.conditions + bool(tactic.choice) for tactic in set(tactics) if tactic.stunt or tactic.choice)


def _is_open(tactics: Tactics) -> bool:
    """Whether it has a stunt that conditions could confine to its best moments."""
    return any(tactic.policy in ("always", "renew") and not tactic.choice for tactic in tactics)


def _expected_gain(lead: float, error: float) -> float:
    """The mean of the lead where it is positive, on a normal curve."""
    z = lead / error
    return error * exp(-z * z / 2) / sqrt(2 * pi) + lead * erfc(-z / sqrt(2)) / 2
