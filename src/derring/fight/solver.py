"""The driver that visits every row, for one against one.

Hit points matter to the kernel only in their band: none, some, or where a rule asks, more than half. So it is explored
once with a band for a side's hit points, which gives a small graph of turns, and the chances are then worked out over
that graph for every pair of hit points.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from derring import limits
from derring.chances.damage import chances, strike_of
from derring.chances.folding import Array
from derring.errors import LimitError
from derring.fight.arena import Compiled
from derring.fight.graph import EDGE, GOING, NO_TURN, NODE, TOO_LARGE, Graph, explore, merged
from derring.fight.jit import announcing, driver, shared
from derring.fight.layout import Arena, Record
from derring.settings.registry import BLOODIED, FOE_BLOODIED

_FEW_TURNS = 300  # up to which it does not pay to merge those that are alike
_ALIKE = 5  # turns that may merge into one, at a guess
_TOLERANCE = 1e-14
_MARGIN = 1e-13  # by which an option must be better to displace another


class Guide(NamedTuple):
    """Best play itself, for the simulator to follow. It keeps its place in the graph as it goes."""

    nodes: Array
    edges: Array
    start: int
    is_halved: Array  # for each side
    options: Array  # by hit points and turn, in one flat table after another. It is empty if there is nothing to follow
    tables: Array  # by starting hit points: where the table begins, and how many hit points the foe has in it


NO_GUIDE = Guide(
    np.zeros(0, NODE), np.zeros(0, EDGE), 0, np.zeros(2, bool), np.zeros(0, np.uint8), np.zeros((0, 0, 2), np.int64)
)


class Solution(NamedTuple):
    win: float
    lose: float
    gain: Array  # what the stunt adds to the chooser's chance by each side's hit points, acting first in a fresh fight
    guide: Guide


@shared
def _band(hp: int, half: int) -> int:
    return int(hp > 0) + int(hp > half)


@shared
def _look_down(arena: Arena, edge: Record, value: Array, my_hp: int, their_hp: int, halves: Array) -> None:
    """An edge that wounds leads to fewer hit points, whose chances are already known."""
    row, win, lose = arena.rows[edge.row], 0.0, 0.0
    mine, spared = edge.hurt == 1, int(row.least == 0)
    hp, half, lethal = (
        my_hp if mine else their_hp,
        halves[edge.hurt - 1],
        1.0 - spared * arena.amounts[row.amounts].chance,
    )
    for i in range(spared, min(0 + row.spread, hp - row.least)):
        chance, left = arena.amounts[row.amounts + i].chance, hp - row.least - i
        turn = edge.then[1 + int(left > half)]
        then = value[left, their_hp, turn] if mine else value[my_hp, left, turn]
        win, lose, lethal = win + chance * then[0], lose + chance * then[1], lethal - chance
    then = value[0, their_hp, edge.then[0]] if mine else value[my_hp, 0, edge.then[0]]
    edge.win, edge.lose = win + lethal * then[0], lose + lethal * then[1]


@shared
def _improve(node: Record, nodes: Array, edges: Array, goal: int, root: int, worth_again: float) -> tuple[float, float]:
    """Give a turn the chances of its best option. Returns how far they moved, and what the best stunt gains."""
    e, held, best, first, gain = 0 + node.first, node.held, -1.0, 0.0, 0.0
    was_win, was_lose, was_again = node.win, node.lose, node.again
    while e < node.last:
        option, win, lose, again = edges[e].option, 0.0, 0.0, 0.0
        while e < node.last and edges[e].option == option:
            edge, then = edges[e], nodes[edges[e].unhurt]
            if edge.hurt:
                win, lose = win + edge.chance * edge.win, lose + edge.chance * edge.lose
            elif edge.unhurt == root:
                again += edge.chance
            else:
                win, lose = win + edge.chance * then.win, lose + edge.chance * then.lose
                again += edge.chance * then.again
            e += 1
        worth = (lose if goal else win) + again * worth_again
        first, gain = (first, max(gain, worth - first) if option > 1 else worth - first) if option else (worth, 0.0)
        if worth + _MARGIN * (option == held) > best:
            best = worth + _MARGIN * (option == held)
            node.held, node.win, node.lose, node.again = option, win, lose, again
    return abs(node.win - was_win) + abs(node.lose - was_lose) + abs(node.again - was_again), gain


@shared
def _settle(arena: Arena, nodes: Array, edges: Array, stage: Record) -> float:
    """Solve one stage, and return the watched turn's gain.

    A turn's chances are kept as a part that is settled plus a share, `again`, of the root's. That solves miss after
    miss in one pass, however unlikely a hit is; only lasting effects need more.
    """
    win, lose, change, gain = 0.0, 0.0, 1.0, 0.0
    for turn in range(stage.first, stage.last):
        node = nodes[turn]
        node.win, node.lose, node.again, node.held = 0.0, 0.0, 0.0, 0
    while change > _TOLERANCE:
        change = 0.0
        for turn in range(stage.first, stage.last):
            moved, gained = _improve(nodes[turn], nodes, edges, arena.leader, stage.root, lose if arena.leader else win)
            change, gain = max(change, moved), gained if turn == stage.watched else gain
        if stage.root != NO_TURN and nodes[stage.root].win + nodes[stage.root].lose > 0:  # or nobody can win
            root = nodes[stage.root]
            win, lose = root.win / (1 - root.again), root.lose / (1 - root.again)
    for turn in range(stage.first, stage.last):
        node = nodes[turn]
        node.win, node.lose, node.again = node.win + node.again * win, node.lose + node.again * lose, 0.0
    return gain


@driver
def _solve(arena: Arena, graph: Graph, halves: Array, my_hp: int, value: Array, gain: Array, held: Array) -> None:
    """Solve for one number of the party's hit points. A pair needs only lower pairs, and itself on a miss."""
    nodes, edges = graph.nodes, graph.edges
    for their_hp in range(value.shape[1]):
        for stage in graph.stages:
            is_over = nodes[stage.first].result != GOING
            if stage.bands == 3 * _band(my_hp, halves[0]) + _band(their_hp, halves[1]):
                for e in range(nodes[stage.first].first, nodes[stage.last - 1].last):
                    if edges[e].hurt:
                        _look_down(arena, edges[e], value, my_hp, their_hp, halves)
                gained = _settle(arena, nodes, edges, stage)
                gain[my_hp, their_hp] = gain[my_hp, their_hp] if stage.watched == NO_TURN else gained
            elif not is_over:
                continue
            for turn in range(stage.first, stage.last):
                value[my_hp, their_hp, turn, 0], value[my_hp, their_hp, turn, 1] = nodes[turn].win, nodes[turn].lose
                if len(held):
                    held[my_hp, their_hp, turn] = nodes[turn].held


@shared
def best_option(guide: Guide, table: Array, turn: int, bodies: Array) -> int:
    return int(
        0 + guide.options[table[0] + (max(0, bodies[1].hp) * table[1] + max(0, bodies[2].hp)) * len(guide.nodes) + turn]
    )


@shared
def next_turn(guide: Guide, turn: int, option: int, row: int, hurt: int, body: Record, damage: int) -> int:
    """Where a row leads in the graph. `body` is its victim's, before the damage."""
    wounds = damage > 0 and body.hp > 0
    band = _band(body.hp - damage, body.half if wounds and guide.is_halved[hurt - 1] else body.hp)
    for e in range(guide.nodes[turn].first, guide.nodes[turn].last):
        edge = guide.edges[e]
        if edge.option == option and edge.row == row and (edge.hurt > 0) == wounds:
            return int(0 + (edge.then[band] if wounds else edge.unhurt))
    return turn


def _starts(spread: Array, is_halved: bool) -> list[tuple[int, Array]]:
    """Each point at which a side can become bloodied, with the chances of the starting hit points that give it."""
    if not is_halved:
        return [(len(spread), spread)]
    points = np.arange(len(spread), dtype=np.int64)
    halves = np.unique(np.flatnonzero(spread) // 2).tolist()
    return [(half, (spread * (points // 2 == half))[: 2 * half + 2]) for half in halves]


def solve(compiled: Compiled, effort: float = 1, *, keep_policy: bool = False) -> Solution:
    """`effort` is the share of the limits on a duel that it may use."""
    spreads = [chances(strike_of(member.hp[0])) for member in compiled.plan.members]
    ruled = compiled.offers.in_play
    is_halved = [
        any((BLOODIED if actor == side else FOE_BLOODIED) in each.rule.state for actor, each in ruled)
        for side in (0, 1)
    ]
    starts = list(product(*map(_starts, spreads, is_halved)))
    most = int(effort * min(limits.DUEL_TURNS, limits.DUEL_STATES // (len(spreads[0]) * len(spreads[1]))))
    if most < 10:  # even a plain duel has that many turns
        raise LimitError(TOO_LARGE)
    with announcing():
        graph = explore(
            compiled, [1 + halved for halved in is_halved], min(int(effort * limits.DUEL_TURNS), _ALIKE * most)
        )
        graph = merged(graph) if len(graph.nodes) > min(most, _FEW_TURNS) else graph
        if len(graph.nodes) > most:
            raise LimitError(TOO_LARGE)
        graph.nodes["win"], graph.nodes["lose"] = graph.nodes["result"] == 0, graph.nodes["result"] == 1
        sums = np.minimum(compiled.arena.rows["spread"][graph.edges["row"]], max(map(len, spreads))).sum(dtype=float)
        pairs = sum(len(mine) * len(theirs) for (_, mine), (_, theirs) in starts)
        if sums * pairs / 2 ** sum(is_halved) > effort * limits.DUEL_WORK:
            raise LimitError(TOO_LARGE)
        ends, options, tables = np.zeros(2, float), [NO_GUIDE.options], np.zeros((*map(len, spreads), 2), np.int64)
        for (my_half, mine), (their_half, theirs) in starts:  # the last has the most hit points, and its gain is kept
            shape = len(mine), len(theirs)
            value, gain = np.empty((*shape, len(graph.nodes), 2), float), np.zeros(shape, float)
            value[:, :, graph.start], held = 0, np.zeros((shape[0] * keep_policy, *value.shape[1:3]), np.uint8)
            for my_hp in range(shape[0]):  # a call for each, so that Ctrl-C is heard
                _solve(compiled.arena, graph, np.array([my_half, their_half], np.int64), my_hp, value, gain, held)
            tables[np.ix_(np.flatnonzero(mine), np.flatnonzero(theirs))] = sum(map(len, options)), shape[1]
            options.append(held.ravel())
            ends += np.einsum("a,b,abr->r", mine, theirs, value[:, :, graph.start])
    win, lose = ends.clip(0, 1).tolist()
    guide = Guide(graph.nodes, graph.edges, graph.start, np.array(is_halved, bool), np.concatenate(options), tables)
    return Solution(win, lose, gain, guide)
