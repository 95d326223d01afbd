"""The turns of a duel as a graph, with a band in place of each side's hit points."""

from typing import NamedTuple

import numpy as np

from derring.chances.folding import Array
from derring.errors import LimitError
from derring.fight import kernel
from derring.fight.arena import Compiled
from derring.fight.jit import driver
from derring.fight.layout import INITIATIVE, OVER, TURN, Arena, record
from derring.fight.mixing import mix

# One row out of one turn. `then` is the turn that follows in each band that the row's victim can be left in, and
# `unhurt` the one where it stays as it was. `win` and `lose` are the solver's workspace.
EDGE = record("turn option row hurt unhurt", ("then", "u4", (3,)), ("chance", "f8"), ("win", "f8"), ("lose", "f8"))
# Its edges; the result if it ends the fight; the bands of the two as one number; how far it is from the start of a
# round with no effects wearing off; and the solver's workspace.
NODE = record("first last result bands unrest held", ("win", "f8"), ("lose", "f8"), ("again", "f8"), ("gain", "f8"))
GOING = 3  # not a result
_ENDED = 9  # in place of bands
TOO_LARGE = "This duel is too large to solve exactly. Use playtest, which samples it instead."


class Graph(NamedTuple):
    nodes: Array
    edges: Array
    watched: Array  # for each pair of bands that has one, the first turn on which a stunt's gain is wanted
    start: int


@driver
def _expand(
    arena: Arena, begin: bool, turns: Array, all_bodies: Array, edges: Array, after: Array, bodies_after: Array
) -> int:
    """Every edge out of these states. Its `then` and `unhurt` are places among the states `after` it."""
    found = made = 0
    for i in range(len(turns)):
        turn, bodies = turns[i], all_bodies[i]
        if begin:
            kernel.begin(arena, turn, bodies)
        kernel.aim(arena, turn, bodies, np.uint64(0))
        for option in range(turn.options if turn.phase != OVER else 0):
            block = kernel.offer(arena, turn, bodies, option)
            for drawn in range(block.rows):
                chance = kernel.chance(arena, kernel.first_chance(arena, turn, bodies, block), drawn)
                row = arena.rows[block.first_row + drawn]
                band = bodies[kernel.victim(turn, row)].hp
                can_wound, can_spare = band > 0 and row.least + row.spread > 1, band == 0 or row.least == 0
                for wounds in range(int(not can_spare), int(can_wound) + 1 if chance > 0 else 0):
                    edge = edges[found]
                    edge.turn, edge.option, edge.row = i, option, block.first_row + drawn
                    edge.hurt = kernel.victim(turn, row) * wounds
                    edge.chance = chance * arena.amounts[row.amounts].chance if can_wound and not wounds else chance
                    for left in range(0 if wounds else band, band + 1):
                        after[made] = turn
                        for who in range(len(bodies)):
                            bodies_after[made, who] = bodies[who]
                        kernel.step(arena, after[made], bodies_after[made], drawn, row, band - left)
                        edge.then[left] = edge.then[2] = edge.unhurt = made
                        made += 1
                    found += 1
    return found


def explore(compiled: Compiled, bands: list[int], most: int) -> Graph:
    arena, start = compiled.arena, compiled.bodies()
    start["hp"][1:3] = bands
    state = np.dtype([("turn", TURN), ("bodies", start.dtype, start.shape)])
    widest = 2 * int(arena.blocks["rows"].max() * max(2, arena.rows["options"].max()))
    first = np.zeros(1, state)
    first["bodies"] = start
    states, numbers = [first.tobytes()], dict[bytes, int]()
    found: list[Array] = []
    done = 0
    while done < len(states):
        batch = np.frombuffer(b"".join(states[done : done + max(1, 20_000 // widest)]), state)
        turns, bodies, edges = batch["turn"].copy(), batch["bodies"].copy(), np.zeros(len(batch) * widest, EDGE)
        after, bodies_after = np.zeros(3 * len(edges), TURN), np.zeros((3 * len(edges), len(start)), start.dtype)
        edges = edges[: _expand(arena, not done, turns, bodies, edges, after, bodies_after)]
        if not done:
            states[0] = turns.tobytes() + bodies.tobytes()
            numbers[states[0]] = 0
        made = int(edges["unhurt"][-1]) + 1 if len(edges) else 0
        following = np.zeros(made + 1, np.uint32)
        for place, key in enumerate(_keys(after[:made], bodies_after[:made])):
            following[place] = number = numbers.setdefault(key, len(states))
            if number == len(states):
                states.append(key)
        edges["then"], edges["unhurt"] = following[edges["then"]], following[edges["unhurt"]]
        edges["turn"] += done
        found.append(edges)
        done += len(batch)
        if len(states) > most:
            raise LimitError(TOO_LARGE)
    return _graph(np.frombuffer(b"".join(states), state), np.concatenate(found), arena.leader)


def _keys(turns: Array, bodies: Array) -> list[bytes]:
    """Each state as bytes. Of a finished fight, only who stands matters."""
    if not len(turns):
        return []
    over = turns["phase"] == OVER
    bodies[over], turns["round"][over] = 0, 0
    joined = np.hstack([part.view(np.uint8).reshape(len(turns), -1) for part in (turns, bodies)])
    return list(joined.view(f"V{joined.shape[1]}").ravel().tolist())


def _graph(states: Array, edges: Array, leader: int) -> Graph:
    turns, bodies = states["turn"], states["bodies"][:, 1:3]
    nodes, is_over = np.zeros(len(states), NODE), turns["phase"] == OVER
    nodes["first"], nodes["last"] = _spans(edges, len(nodes))
    nodes["bands"] = np.where(is_over, _ENDED, bodies["hp"] @ [3, 1])
    nodes["unrest"] = bodies["timers"].sum(axis=(1, 2)) + 2**16 * (turns["phase"] != INITIATIVE)
    nodes["result"] = GOING
    for turn in np.flatnonzero(is_over):
        nodes["result"][turn] = kernel.result(turns.view(np.recarray)[turn])
    nodes["win"], nodes["lose"] = nodes["result"] == 0, nodes["result"] == 1
    free = np.flatnonzero(~bodies["marks"].any(axis=1) & (turns["free"] == 1) & (turns["side"] == leader))
    progress = np.column_stack([turns["round"], bodies["spent"], bodies["drained"], bodies["turns"]])
    earliest = free[np.lexsort(progress[free].T)]
    return Graph(nodes, edges, earliest[np.unique(nodes["bands"][earliest], return_index=True)[1]].astype(np.int64), 0)


def _sorts(graph: Graph) -> Array:
    """A number for each turn, the same for those that have the same future. Sorts are split until none can be.

    A sort is a sum of 64 mixed bits for each edge, and two sums are alike by chance once in 10**19.
    """
    nodes, edges = graph.nodes, graph.edges
    own = edges["chance"].view(np.uint64)
    for field in ("option", "row", "hurt"):
        own = mix(own) + edges[field]
    following = np.where(edges["hurt"] > 0, edges["then"].T, edges["unhurt"])
    sorts = 4 * nodes["bands"].astype(np.uint64) + nodes["result"]
    count = 0
    while True:
        marks = own
        for then in following:
            marks = mix(marks + sorts[then])
        sums = np.cumsum(np.append(np.uint64(0), marks), dtype=np.uint64)
        sorts = mix(sorts + np.uint64(1)) + sums[nodes["last"]] - sums[nodes["first"]]
        before, count = count, len(np.unique(sorts))
        if count == before:
            return np.asarray(sorts)


def merged(graph: Graph) -> Graph:
    """The graph with one turn of each sort. With several lasting effects, most turns differ in nothing that matters."""
    calmest = np.argsort(graph.nodes["unrest"], kind="stable")
    _, firsts, sorts = np.unique(_sorts(graph)[calmest], return_index=True, return_inverse=True)
    return renumbered(graph, calmest[firsts], sorts[np.argsort(calmest)])


def renumbered(graph: Graph, kept: Array, numbers: Array) -> Graph:
    """The graph with only the `kept` turns, in that order. Each turn that it had is given one of the new `numbers`."""
    edges, nodes = graph.edges[np.isin(graph.edges["turn"], kept)], graph.nodes[kept]
    for field in ("turn", "then", "unhurt"):
        edges[field] = numbers[edges[field]]
    edges = edges[np.argsort(edges["turn"], kind="stable")]
    nodes["first"], nodes["last"] = _spans(edges, len(nodes))
    return Graph(nodes, edges, numbers[graph.watched].astype(np.int64), int(numbers[graph.start]))


def _spans(edges: Array, turns: int) -> tuple[Array, Array]:
    """Where each turn's edges begin and end."""
    starts = np.searchsorted(edges["turn"], np.arange(turns + 1, dtype=np.int64))
    return starts[:-1], starts[1:]
