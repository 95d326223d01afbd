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
from derring.fight.graph import EDGE, GOING, NODE, TOO_LARGE, Graph, explore, merged
from derring.fight.jit import announcing, driver, shared
from derring.fight.layout import Arena, Packed
from derring.fight.stages import in_stages
from derring.settings.registry import BLOODIED, FOE_BLOODIED

_FEW_TURNS = 300  # up to which it does not pay to merge those that are alike
_ALIKE = 5  # turns that may merge into one, at a guess
_MOST_KEPT = 200_000_000  # bytes of best play
_NO_ROOT = -1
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

    @property
    def wins(self) -> tuple[float, float]:
        """Each side's chance."""
        return self.win, self.lose


@shared
def _band(hp: int, half: int) -> int:
    return int(hp > 0) + int(hp > half)


@shared
def _layer(value: Array, my_hp: int) -> int:
    """Where the chances at some of the party's hit points are kept. Layers that no wound can reach are used again."""
    return 1 + (my_hp & len(value) - 2) if my_hp else 0


@shared
def _look_down(arena: Arena, edge: Packed, value: Array, my_hp: int, their_hp: int, halves: Array) -> None:
    """An edge that wounds leads to fewer hit points, whose chances are already known."""
    row, win, lose = arena.rows[edge.row], 0.0, 0.0
    mine, spared, layer = edge.hurt == 1, int(row.least == 0), _layer(value, my_hp)
    hp, half = my_hp if mine else their_hp, halves[edge.hurt - 1]
    lethal = 1.0 - spared * arena.amounts[row.amounts].chance
    for i in range(spared, min(0 + row.spread, hp - row.least)):
        chance, left = arena.amounts[row.amounts + i].chance, hp - row.least - i
        turn = edge.then[1 + int(left > half)]
        then = value[_layer(value, left), their_hp, turn] if mine else value[layer, left, turn]
        win, lose, lethal = win + chance * then[0], lose + chance * then[1], lethal - chance
    then = value[0, their_hp, edge.then[0]] if mine else value[layer, 0, edge.then[0]]
    edge.win, edge.lose = win + lethal * then[0], lose + lethal * then[1]


@shared
def _improve(node: Packed, nodes: Array, edges: Array, goal: int, root: int, worth_again: float) -> float:
    """Give a turn the chances of its best option, and what the best stunt gains. Returns how far the chances moved."""
    e, held, best, plain, gain = 0 + node.first, node.held, -1.0, 0.0, 0.0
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
        if option == 0:
            plain = worth
        elif option == 1 or worth - plain > gain:
            gain = worth - plain
        if worth + _MARGIN * (option == held) > best:
            best = worth + _MARGIN * (option == held)
            node.held, node.win, node.lose, node.again = option, win, lose, again
    node.gain = gain
    return float(abs(node.win - was_win) + abs(node.lose - was_lose) + abs(node.again - was_again))


@shared
def _settle(arena: Arena, nodes: Array, edges: Array, stage: Packed) -> None:
    """Solve one stage.

    In a loop, a turn's chances are kept as a part that is settled plus a share, `again`, of the root's. That solves
    miss after miss in one pass, however unlikely a hit is; only lasting effects need more.
    """
    win, lose, change = 0.0, 0.0, 1.0
    for turn in range(stage.first, stage.last):
        node = nodes[turn]
        node.win, node.lose, node.again, node.held = 0.0, 0.0, 0.0, 0
        if not stage.is_loop:
            _improve(node, nodes, edges, arena.leader, _NO_ROOT, 0.0)
    if not stage.is_loop:
        return
    root = nodes[stage.last - 1]
    while change > _TOLERANCE:
        change, worth_again = 0.0, lose if arena.leader else win
        for turn in range(stage.first, stage.last):
            change = max(change, _improve(nodes[turn], nodes, edges, arena.leader, stage.last - 1, worth_again))
        if root.win + root.lose > 0:  # or nobody can win
            win, lose = root.win / (1 - root.again), root.lose / (1 - root.again)
    for turn in range(stage.first, stage.last):
        node = nodes[turn]
        node.win, node.lose, node.again = node.win + node.again * win, node.lose + node.again * lose, 0.0


@driver
def _solve(
    arena: Arena, graph: Graph, stages: Array, halves: Array, my_hp: int, value: Array, gain: Array, held: Array
) -> None:
    """Solve for one number of the party's hit points. A pair needs only lower pairs, and itself on a miss."""
    nodes, edges, known = graph.nodes, graph.edges, value[_layer(value, my_hp)]
    for their_hp in range(value.shape[1]):
        bands = 3 * _band(my_hp, halves[0]) + _band(their_hp, halves[1])
        for stage in stages:
            if stage.bands == bands:
                for e in range(nodes[stage.first].first, nodes[stage.last - 1].last):
                    if edges[e].hurt:
                        _look_down(arena, edges[e], value, my_hp, their_hp, halves)
                _settle(arena, nodes, edges, stage)
            elif nodes[stage.first].result == GOING:
                continue
            for turn in range(stage.first, stage.last):
                known[their_hp, turn, 0], known[their_hp, turn, 1] = nodes[turn].win, nodes[turn].lose
                if len(held):
                    held[my_hp, their_hp, turn] = nodes[turn].held
        for watched in graph.watched:
            if nodes[watched].bands == bands:
                gain[my_hp, their_hp] = nodes[watched].gain


@shared
def best_option(guide: Guide, table: Array, turn: int, bodies: Array) -> int:
    return int(
        0 + guide.options[table[0] + (max(0, bodies[1].hp) * table[1] + max(0, bodies[2].hp)) * len(guide.nodes) + turn]
    )


@shared
def next_turn(guide: Guide, turn: int, option: int, row: int, hurt: int, body: Packed, damage: int) -> int:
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


def _staged_graph(compiled: Compiled, is_halved: list[bool], pairs: int, effort: float) -> tuple[Graph, Array]:
    """The duel's turns and their stages, unless they are too many for that many pairs of hit points."""
    most = int(effort * min(limits.DUEL_TURNS, limits.DUEL_STATES // pairs))
    if most < 10:  # even a plain duel has that many turns
        raise LimitError(TOO_LARGE)
    graph = explore(compiled, [1 + halved for halved in is_halved], min(int(effort * limits.DUEL_TURNS), _ALIKE * most))
    if len(graph.nodes) > min(most, _FEW_TURNS):
        graph = merged(graph)
    if len(graph.nodes) > most:
        raise LimitError(TOO_LARGE)
    return in_stages(graph)


def _is_halved(compiled: Compiled, side: int) -> bool:
    """Whether any rule in play asks if that side is bloodied."""
    ruled = compiled.offers.in_play
    return any((BLOODIED if actor == side else FOE_BLOODIED) in each.rule.state for actor, each in ruled)


def solve(compiled: Compiled, effort: float = 1, *, keep_policy: bool = False) -> Solution:
    """`effort` is the share of the limits on a duel that it may use."""
    spreads = [chances(strike_of(member.hp[0])) for member in compiled.plan.members]
    is_halved = [_is_halved(compiled, side) for side in (0, 1)]
    starts = list(product(*map(_starts, spreads, is_halved)))
    with announcing():
        graph, stages = _staged_graph(compiled, is_halved, len(spreads[0]) * len(spreads[1]), effort)
        rows = compiled.arena.rows[graph.edges["row"]]
        sums = np.minimum(rows["spread"], max(map(len, spreads))).sum(dtype=float)
        pairs = sum(len(mine) * len(theirs) for (_, mine), (_, theirs) in starts)
        if sums * pairs / 2 ** sum(is_halved) > effort * limits.DUEL_WORK:
            raise LimitError(TOO_LARGE)
        if keep_policy and pairs * len(graph.nodes) > _MOST_KEPT:
            raise LimitError(TOO_LARGE)
        deepest = min(int((rows["least"] + rows["spread"]).max(initial=1)), len(spreads[0])) - 1  # wound
        layers = 1 + 2 ** deepest.bit_length()
        ends, options, tables = np.zeros(2, float), [NO_GUIDE.options], np.zeros((*map(len, spreads), 2), np.int64)
        for (my_half, mine), (their_half, theirs) in starts:  # the last has the most hit points, and its gain is kept
            value = np.zeros((layers, len(theirs), len(graph.nodes), 2), float)
            held = np.zeros((len(mine) * keep_policy, len(theirs), len(graph.nodes)), np.uint8)
            gain, halves = np.zeros((len(mine), len(theirs)), float), np.array([my_half, their_half], np.int64)
            for my_hp, chance in enumerate(mine.tolist()):  # a call for each, so that Ctrl-C is heard
                _solve(compiled.arena, graph, stages, halves, my_hp, value, gain, held)
                if chance:
                    ends += chance * theirs @ value[_layer(value, my_hp), :, graph.start]
            tables[np.ix_(np.flatnonzero(mine), np.flatnonzero(theirs))] = sum(map(len, options)), len(theirs)
            options.append(held.ravel())
    win, lose = ends.clip(0, 1).tolist()
    guide = Guide(graph.nodes, graph.edges, graph.start, np.array(is_halved, bool), np.concatenate(options), tables)
    return Solution(win, lose, gain, guide)
