"""The driver that samples one row at each stop of the kernel."""

import random
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from derring.chances.folding import Array
from derring.fight import kernel
from derring.fight.arena import Compiled
from derring.fight.jit import announcing, driver, seldom, shared
from derring.fight.layout import ABSENT, DOWN, INITIATIVE, OVER, STRIKE, TURN, UP, Arena, Packed
from derring.fight.mixing import GOLDEN, mix
from derring.fight.solver import NO_GUIDE, Guide, best_option, next_turn
from derring.fight.tactics import Tactics
from derring.fight.workers import Workers
from derring.settings.kinds import read_seed

PATIENCE = 10_000  # rounds without a wound, after which a fight is a draw even if one is still possible
_LULL = 16  # rounds without a wound, between looks at whether the fight can still end. It is a power of two
_LOCKED = 100  # rounds of blows with no chance in them, beyond twice the longest effect, after which a fight is a draw
TALLY = np.dtype([(name, "i8") for name in ("fought", "fell", "dealt", "tried", "landed", "turns", "stunt_turns")])
ROUNDS = 3  # its place among the ends, after wins, losses and draws
LINE = np.dtype(
    [
        *((name, "i8") for name in ["phase", "side", "actor", "target", "drawn", "row", "damage", "left"]),
        ("chance", "f8"),
    ]
)

_S32 = np.uint64(32)
_LOW = np.uint64(2**32 - 1)
_SHARE = 2_000  # fights that are worth handing to another core
_STEP_SECONDS = 0.03  # of playing, between chances to stop


class Watch(NamedTuple):
    """What tells that a fight can never end."""

    threat: Array  # for each kind, a bit for each kind that it can harm
    lasting: int  # a bit for each condition that lasts the whole fight
    locked: int  # the rounds that show it to be locked


@shared
def _fractions(counter: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Two fractions from 0 up to 1, each as a whole number of 32 bits."""
    bits = mix(counter)
    return bits >> _S32, bits & _LOW


@shared
def _draw(chances: Array, start: int, size: int, fraction: np.uint64) -> int:
    """The row on which a fraction falls. Counting the rows below it has no branch to mispredict, as a search would."""
    share = np.int64(fraction) * 2.0**-32
    drawn = int(chances[np.uint64(start)] <= share)
    for later in range(1, size - 1):
        drawn += chances[np.uint64(start + later)] <= share
    return drawn


@shared
def _amount(arena: Arena, row: Packed, fraction: np.uint64) -> int:
    """Walker's alias method: the same few steps for a miss as for a hit, which a search would not take."""
    scaled = fraction * row.spread
    column = scaled >> _S32
    entry = arena.amounts[row.amounts + column]
    own, other = np.uint32(column), entry.other
    return int(0 + row.least + (own if scaled & _LOW < entry.keep else other))


@shared
def _choose(arena: Arena, turn: Packed) -> int:
    """How a partial result is taken: as the chooser's tactic says, or else the first way."""
    wanted = arena.tactics[arena.units[turn.target if arena.blocks[turn.then].theirs else turn.actor].kind].choice
    for option in range(0 + turn.options):
        if arena.blocks[turn.then + option].choice == wanted:
            return option
    return 0


@shared
def _hopeless(arena: Arena, watch: Watch, bodies: Array) -> bool:
    """Whether nobody who stands can harm anybody who does."""
    present = threat = 0
    for who in range(1, len(arena.units)):
        if bodies[who].status == UP:
            present |= 1 << arena.units[who].kind
            if not arena.effects[bodies[who].marks & watch.lasting].idle:
                threat |= watch.threat[arena.units[who].kind]
    return not present & threat


@shared
def _is_open(row: Packed, chance: float) -> bool:
    """Whether a blow could have gone another way, or used something up."""
    return bool(chance < 1 or row.spread > 1 or row.spends | row.drains)


@shared
def _muster(arena: Arena, bodies: Array, counter: np.uint64) -> None:
    """Roll everybody's hit points, and where it is rolled, how many turn up."""
    number = 0
    for who in range(1, len(arena.units)):
        unit = arena.units[who]
        for_points, for_number = _fractions(counter - np.uint64(who) * GOLDEN)
        if unit.number_row:
            number = _amount(arena, arena.rows[unit.number_row], for_number)
        bodies[who].hp = (
            0 if unit.ordinal and unit.ordinal >= number else _amount(arena, arena.rows[unit.hp_row], for_points)
        )


@driver
def _fight(
    arena: Arena,
    watch: Watch,
    guide: Guide,
    seed: np.uint64,
    first: int,
    last: int,
    turn: Packed,
    bodies: Array,
    ends: Array,
    tally: Array,
    story: Array,
    results: Array,
) -> int:
    """Play the fights from one number to another, and return how many lines of the story were told.

    Each turn of each fight has its own stream of chance. So it does not matter which core plays a fight, and under
    other tactics the same fight has the same dice.
    """
    told, is_guided = 0, len(guide.options) > 0
    for number in range(first, last):
        counter = this_round = rounds = mix(seed + np.uint64(number) * GOLDEN)
        _muster(arena, bodies, counter)
        node, start_hp = guide.start, (bodies[1].hp, bodies[2].hp)
        kernel.begin(arena, turn, bodies)
        quiet, undecided = 0, np.uint32(0)  # rounds with no wound; whether a later blow can still land the stunt
        has_tried = False  # in this turn
        stuck = latest = 0  # the quiet rounds in a row whose blows had no chance in them, and the last of those
        while turn.phase != OVER:
            if turn.phase == INITIATIVE:
                quiet += 1
                if seldom(quiet & (_LULL - 1) == 0):
                    stuck *= quiet > _LULL
                    if quiet > PATIENCE or stuck > watch.locked or _hopeless(arena, watch, bodies):
                        break
                ends[ROUNDS] += 1
                rounds += GOLDEN
                counter = this_round = mix(rounds)
            elif turn.fresh and turn.phase == STRIKE:
                counter, has_tried = this_round + (np.uint64(turn.actor) << _S32) * GOLDEN, False
                tally[turn.actor].turns += 1
            counter += GOLDEN
            kernel.aim(arena, turn, bodies, _fractions(counter)[0])
            option = 0
            if seldom(turn.options > 1):
                option = best_option(guide, guide.tables[start_hp], node, bodies) if is_guided else _choose(arena, turn)
            block = kernel.offer(arena, turn, bodies, option)
            counter += GOLDEN
            for_row, for_damage = _fractions(counter)
            start = kernel.first_chance(arena, turn, bodies, block)
            drawn = _draw(arena.chances, start, 0 + block.rows, for_row)
            row = arena.rows[np.uint64(block.first_row + drawn)]
            damage, hurt = _amount(arena, row, for_damage), kernel.victim(turn, row)
            if turn.phase == STRIKE:
                tally[turn.target if seldom(row.back) else turn.actor].dealt += max(0, min(damage, bodies[hurt].hp))
                if row.tried | row.lands:
                    tally[turn.actor].tried += row.tried
                    tally[turn.actor].landed += row.lands and (row.tried or undecided)
                    tally[turn.actor].stunt_turns += not has_tried
                    undecided, has_tried = row.undecided, True
            quiet *= damage == 0
            if seldom(quiet >= _LULL) and turn.phase == STRIKE:
                stuck = 0 if _is_open(row, kernel.chance(arena, start, drawn)) else stuck + (latest != quiet)
                latest = quiet
            if seldom(told < len(story)):
                line = story[told]
                line.phase, line.side, line.actor, line.target = turn.phase, turn.side, turn.actor, turn.target
                line.drawn, line.row = drawn, block.first_row + drawn
                line.damage, line.left = damage, bodies[hurt].hp - damage
                line.chance = kernel.chance(arena, start, drawn)
                told += 1
            if seldom(is_guided):
                node = next_turn(guide, node, option, block.first_row + drawn, hurt, bodies[hurt], damage)
            kernel.step(arena, turn, bodies, drawn, row, damage)
        ends[kernel.result(turn)] += 1
        if len(results):
            results[number - first] = kernel.result(turn)
        for who in range(1, len(arena.units)):
            tally[who].fought += bodies[who].status != ABSENT
            tally[who].fell += bodies[who].status == DOWN
    return told


def some_seed(given: int | None) -> int:
    """The seed given, or a fresh one that is short enough to type again."""
    seed = read_seed(given)
    return random.randrange(1_000_000) if seed is None else seed


def _apart(size: int, dtype: np.dtype[np.generic]) -> Array:
    """Zeros with room on both sides, so that no two cores write to one cache line."""
    return np.zeros(size + 32, dtype)[16:-16]


class Batch:
    """One core's share of some fights."""

    def __init__(
        self, simulator: "Simulator", tactics: Tactics, first: int, last: int, lines: int = 0, *, each: bool = False
    ) -> None:
        """It keeps that many `lines` of the story, and with `each`, how each fight ended."""
        self.simulator, self.first, self.last, self.story = simulator, first, last, np.zeros(lines, LINE)
        self.results = np.zeros((last - first) * each, np.uint8)
        self.bodies = _apart(len(simulator.bodies), simulator.bodies.dtype)
        self.ends, self.tally = _apart(4, np.dtype(np.int64)), _apart(len(simulator.compiled.arena.units), TALLY)
        self.fixed = *simulator.under(tactics), simulator.guide, simulator.seed

    def play(self) -> None:
        """In short steps, since the kernel cannot be stopped. Their size never changes a result."""
        simulator, turn, start = self.simulator, _apart(1, TURN)[0], self.first
        while start < self.last:
            step, began = simulator.step, time.perf_counter()
            end, results = min(self.last, start + step), self.results[start - self.first :]
            told = _fight(*self.fixed, start, end, turn, self.bodies, self.ends, self.tally, self.story, results)
            if end - start == step and time.perf_counter() - began < _STEP_SECONDS / 4:
                simulator.step = 4 * step
            simulator.heard(end - start)
            self.story, start = self.story[:told], end
            simulator.workers.pause()


class Simulator:
    def __init__(self, compiled: Compiled, seed: int, workers: Workers, guide: Guide = NO_GUIDE) -> None:
        self.compiled, self.workers, self.guide, self.bodies = compiled, workers, guide, compiled.bodies()
        self.seed = np.random.SeedSequence(seed % 2**65).generate_state(1, np.uint64)[0]
        self.under, self._record = cache(self._under), cache(compiled.tactic)
        self.step = 64  # fights
        self.heard: Callable[[int], None] = lambda _: None  # is told of each step's fights
        self._is_warm = False

    def _under(self, tactics: Tactics) -> tuple[Arena, Watch]:
        arena = self.compiled.arena
        records = np.array([self._record(*each) for each in enumerate(tactics)], arena.tactics.dtype)
        threat = np.array([self.compiled.threats.of(*each) for each in enumerate(tactics)], np.int64)
        lasting = sum(1 << bit for bit, rounds in enumerate(arena.durations.tolist()) if not rounds)
        locked = _LOCKED + 2 * max(arena.durations.tolist(), default=0)
        return arena._replace(tactics=records), Watch(threat, lasting, locked)

    def _play(self, batches: Sequence[Batch]) -> None:
        if batches and not self._is_warm:
            with announcing():  # any compiling is done here, where Ctrl-C can reach it
                batch = batches[0]
                _fight(
                    *batch.fixed,
                    0,
                    0,
                    _apart(1, TURN)[0],
                    batch.bodies,
                    batch.ends,
                    batch.tally,
                    batch.story,
                    batch.results,
                )
            self._is_warm = True
        self.workers.each(Batch.play, batches)

    def _shares(self, first: int, last: int, least: int) -> list[tuple[int, int]]:
        cores = max(1, min(self.workers.cores, (last - first) // least))
        return list(pairwise(first + (last - first) * i // cores for i in range(cores + 1)))

    def play(self, tactics: Tactics, fights: int) -> tuple[list[int], Array]:
        """Wins, losses, draws and rounds, and each combatant's tally."""
        batches = [Batch(self, tactics, *share) for share in self._shares(0, fights, _SHARE // 2)]
        self._play(batches)
        tally = np.sum([batch.tally.view(np.int64) for batch in batches], axis=0).view(TALLY)
        return np.sum([batch.ends for batch in batches], axis=0).tolist(), tally

    def results(self, jobs: Sequence[tuple[Tactics, int, int]]) -> list[Array]:
        """How each fight ends, for each set of tactics with the fights from one number to another."""
        batches = [
            [Batch(self, tactics, *share, each=True) for share in self._shares(first, last, _SHARE)]
            for tactics, first, last in jobs
        ]
        self._play([batch for shares in batches for batch in shares])
        return [np.concatenate([batch.results for batch in shares]) for shares in batches]

    def tell(self, tactics: Tactics, lines: int) -> Batch:
        """The first fight, with its story."""
        batch = Batch(self, tactics, 0, 1, lines)
        self._play([batch])
        return batch
