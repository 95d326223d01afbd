"""The turns of a duel as a graph, with a band in place of each side's hit points."""

from typing import NamedTuple

import numpy as np

from derring.chances.folding import Array
from derring.errors import LimitError
from derring.fight import kernel
from derring.fight.arena import Compiled
from derring.fight.jit import driver
from derring.fight.layout import INITIATIVE, OVER, TURN, Arena, record

# One row out of one turn. `then` is the turn that follows in each band that the row's victim can be left in, and
# `unhurt` the one where it stays as it was. `win` and `lose` are the solver's workspace.
EDGE = record("turn option row hurt unhurt", ("then", "u4", (3,)), ("chance", "f8"), ("win", "f8"), ("lose", "f8"))
# Its edges; the result if it ends the fight; and the solver's workspace.
NODE = record("first last result held", ("win", "f8"), ("lose", "f8"), ("again", "f8"))
# Turns that can lead back to one another with no wound: where they stand, the bands of the two as one number, the turn
# that starts a round with no effects in force, and the one whose gain is wanted. The last two may be `NO_TURN`.
_STAGE = record("first last bands root watched")
NO_TURN = 2**32 - 1
GOING = 3  # not a result
TOO_LARGE = "This duel is too large to solve exactly. Use playtest, which samples it instead."


class Graph(NamedTuple):
    nodes: Array
    edges: Array
    stages: Array  # each after all that it can lead to with no wound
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
                chance, row = (
                    kernel.chance(arena, kernel.first_chance(arena, turn, bodies, block), drawn),
                    arena.rows[block.first_row + drawn],
                )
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
    return _in_stages(np.frombuffer(b"".join(states), state), np.concatenate(found), arena.leader)


def _keys(turns: Array, bodies: Array) -> list[bytes]:
    """Each state as bytes. Of a finished fight, only who stands matters."""
    if not len(turns):
        return []
    over = turns["phase"] == OVER
    bodies[over], turns["round"][over] = 0, 0
    joined = np.hstack([part.view(np.uint8).reshape(len(turns), -1) for part in (turns, bodies)])
    return list(joined.view(f"V{joined.shape[1]}").ravel().tolist())


def _in_stages(states: Array, edges: Array, leader: int) -> Graph:
    """Number the turns afresh, stage by stage. Rounds and spending only go forward, so they are solved backward."""
    turns, bodies = states["turn"], states["bodies"][:, 1:3]
    bands = np.where(turns["phase"] == OVER, 9, bodies["hp"] @ [3, 1])
    progress = np.column_stack([turns["round"], bodies["spent"], bodies["drained"], bodies["turns"]]).astype(np.int64)
    order = np.lexsort([-np.arange(len(states), dtype=np.int64), *-progress.T, bands])
    turns, bodies, keys = turns[order], bodies[order], np.column_stack([bands, progress])[order]
    renumbered = np.argsort(order)
    for field in ("turn", "then", "unhurt"):
        edges[field] = renumbered[edges[field]]
    edges = edges[np.argsort(edges["turn"], kind="stable")]
    nodes = np.zeros(len(states), NODE)
    nodes["first"], nodes["last"] = _spans(edges, len(nodes))
    nodes["result"] = GOING
    for turn in np.flatnonzero(turns["phase"] == OVER):
        nodes["result"][turn] = kernel.result(turns.view(np.recarray)[turn])
    is_clear = ~bodies["marks"].any(axis=1)
    is_root = is_clear & (turns["phase"] == INITIATIVE)
    is_watched = is_clear & (turns["free"] == 1) & (turns["side"] == leader)
    firsts = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1)).tolist()
    stages = []
    for first, last in zip(firsts, [*firsts[1:], len(nodes)], strict=True):
        root, watched = (np.flatnonzero(found[first:last])[-1:] + first for found in (is_root, is_watched))
        stages.append(
            (
                first,
                last,
                keys[first, 0],
                *(root if len(root) else [NO_TURN]),
                *(watched if len(watched) else [NO_TURN]),
            )
        )
    return Graph(nodes, edges, np.array(stages, _STAGE), int(renumbered[0]))


def _scrambled(numbers: Array) -> Array:
    """64 bits that stand for each number. Any two sums of them differ, but for a chance of 1 in 10**19."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        numbers = (numbers ^ numbers >> np.uint64(29)) * np.uint64(factor)
    return np.asarray(numbers ^ numbers >> np.uint64(32))


def _sorts(graph: Graph) -> Array:
    """A number for each turn, the same for those that have the same future. Sorts are split until none can be."""
    nodes, edges, sizes = graph.nodes, graph.edges, graph.stages["last"] - graph.stages["first"]
    own = edges["chance"].view(np.uint64)
    for field in ("option", "row", "hurt"):
        own = _scrambled(own) + edges[field]
    following = np.where(edges["hurt"] > 0, edges["then"].T, edges["unhurt"])
    sorts = 4 * np.repeat(np.arange(len(sizes), dtype=np.uint64), sizes.astype(np.intp)) + nodes["result"]
    count = 0
    while True:
        marks = own
        for then in following:
            marks = _scrambled(marks + sorts[then])
        sums = np.cumsum(np.append(np.uint64(0), marks), dtype=np.uint64)
        sorts = _scrambled(sorts + np.uint64(1)) + sums[nodes["last"]] - sums[nodes["first"]]
        before, count = count, len(np.unique(sorts))
        if count == before:
            return np.asarray(sorts)


def merged(graph: Graph) -> Graph:
    """The graph with one turn of each sort. With several lasting effects, most turns differ in nothing that matters."""
    _, firsts, sorts = np.unique(_sorts(graph), return_index=True, return_inverse=True)
    kept = np.sort(firsts)
    renumbered = np.searchsorted(kept, firsts[sorts])
    edges, nodes, stages = graph.edges[np.isin(graph.edges["turn"], kept)], graph.nodes[kept], graph.stages.copy()
    for field in ("turn", "then", "unhurt"):
        edges[field] = renumbered[edges[field]]
    nodes["first"], nodes["last"] = _spans(edges, len(nodes))
    for field in ("first", "last"):
        stages[field] = np.searchsorted(kept, stages[field])
    for field in ("root", "watched"):
        has_one = stages[field] != NO_TURN
        stages[field][has_one] = renumbered[stages[field][has_one]]
    return Graph(nodes, edges, stages, int(renumbered[graph.start]))


def _spans(edges: Array, turns: int) -> tuple[Array, Array]:
    """Where each turn's edges begin and end."""
    starts = np.searchsorted(edges["turn"], np.arange(turns + 1, dtype=np.int64))
    return starts[:-1], starts[1:]
