"""Making a fight ready to play: wherever its policy is `best`, finding what that is."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from derring.errors import LimitError
from derring.fight.arena import Compiled
from derring.fight.counsel import Counsel
from derring.fight.plan import Plan
from derring.fight.search import Search
from derring.fight.simulator import Simulator
from derring.fight.solver import Solution, solve
from derring.fight.tactics import Tactic, Tactics, in_words
from derring.fight.workers import Workers

_SHORTLIST = 3  # stunts that can be mixed in one fight, where any may be picked
_HEATS = 250_000  # the most of a budget that picking them takes its shares of
_MIXED = 0.2  # of the limits on a duel, that one which mixes several stunts may use
_UNSOLVED = "This duel is too large to work out exactly, so a cunning player could do better."


class Ready(NamedTuple):
    simulator: Simulator
    tactics: Tactics
    found: tuple[str, ...]  # what was found, in sentences


def shortlists(plan: Plan, *heats: Callable[[Plan], float]) -> list[Plan]:
    """The plan with `any` narrowed to the most promising stunts: first to several, and then to fewer.

    Each of the `heats` tells a plan's promise, and a quarter of the stunts go on to the next.
    """
    if not any(member.any_stunt for member in plan.members):
        return [plan]
    ranked = list(next(member.stunts for member in plan.members if member.any_stunt))
    for promise in heats:
        promises = {}
        for stunt in ranked:
            with suppress(LimitError):
                promises[stunt] = round(promise(plan.narrowed([stunt])), 12)
        ranked = sorted(promises, key=promises.__getitem__, reverse=True) or ranked
        ranked = ranked[: max(_SHORTLIST, len(ranked) // 4)]
    return [plan.narrowed(ranked[:size]) for size in range(min(_SHORTLIST, len(ranked)), 0, -1)]


def solved(plan: Plan, side: int, *, keep_policy: bool = False) -> tuple[Compiled, Solution]:
    """One against one. With `any`, it is solved for the stunts that serve that side best."""
    *wider, narrowest = shortlists(plan, lambda each: solve(Compiled(each)).wins[side])
    for each in wider:
        with suppress(LimitError):
            return (compiled := Compiled(each)), solve(compiled, _MIXED, keep_policy=keep_policy)
    return (compiled := Compiled(narrowest)), solve(compiled, keep_policy=keep_policy)


def make_ready(plan: Plan, seed: int, budget: int, workers: Workers, hints: Iterable[Tactics] = ()) -> Ready:
    """`budget` is the number of fights that a search may play, and `hints` are tactics that it should try."""
    if plan.is_duel and plan.searched:
        with suppress(LimitError):
            compiled, solution = solved(plan, plan.members[plan.searched[0]].side, keep_policy=True)
            advice = tuple(Counsel.of(compiled.plan, solution).sentences())
            return Ready(Simulator(compiled, seed, workers, solution.guide), _as_set(compiled.plan), advice)
    found: dict[object, Tactics] = {}  # the latest for each stunt

    def promise(share: int, narrowed: Plan) -> float:
        gain, tactics = Search(Simulator(Compiled(narrowed), seed, workers), min(budget, _HEATS) // share).promise()
        found[tuple(member.stunts for member in narrowed.members)] = tactics
        return gain

    def ready(narrowed: Plan) -> Ready:
        allowed = [(None, *member.stunts) for member in narrowed.members]
        usable = (
            each
            for each in (*hints, *found.values())
            if all(t.stunt in own for t, own in zip(each, allowed, strict=True))
        )
        return _ready(Compiled(narrowed), seed, budget, workers, usable)

    *wider, narrowest = shortlists(plan, partial(promise, 12), partial(promise, 3))
    for each in wider:
        with suppress(LimitError):
            return ready(each)
    return ready(narrowest)


def _as_set(plan: Plan) -> Tactics:
    return tuple(map(Tactic.of, plan.members))


def _ready(compiled: Compiled, seed: int, budget: int, workers: Workers, hints: Iterable[Tactics]) -> Ready:
    plan, simulator = compiled.plan, Simulator(compiled, seed, workers)
    if not plan.searched:
        return Ready(simulator, _as_set(plan), ())
    tactics = Search(simulator, budget).best(hints)
    return Ready(simulator, tactics, (*in_words(plan, tactics, plan.searched), *[_UNSOLVED] * plan.is_duel))
