"""The order in which a duel's turns are solved: each after all that it can lead to with no wound."""

from collections.abc import Iterator

import numpy as np

from derring.chances.folding import Array
from derring.fight.graph import Graph, renumbered
from derring.fight.layout import record

# A run of turns in one pair of bands. In a loop, they can all lead to one another, and the last is the loop's root.
_STAGE = record("first last bands is_loop")
Links = list[list[int]]  # for each turn, some others


def _walk(start: int, links: Links, waiting: set[int]) -> list[int]:
    """The `waiting` turns that can be reached from one, each after those that it leads to. They wait no longer."""
    if start not in waiting:
        return []
    waiting.remove(start)
    path, finished = [(start, iter(links[start]))], []
    while path:
        onward = next((turn for turn in path[-1][1] if turn in waiting), None)
        if onward is None:
            finished.append(path.pop()[0])
        else:
            waiting.remove(onward)
            path.append((onward, iter(links[onward])))
    return finished


def _groups(graph: Graph) -> Iterator[tuple[list[int], bool]]:
    """Each set of turns that lead to one another, by Kosaraju's method, and whether it is a loop."""
    turns, unrest = range(len(graph.nodes)), graph.nodes["unrest"].tolist()
    forward: Links = [[] for _ in turns]
    backward: Links = [[] for _ in turns]
    for turn, onward in graph.edges[graph.edges["hurt"] == 0][["turn", "unhurt"]].tolist():
        forward[turn].append(onward)
        backward[onward].append(turn)
    waiting = set(turns)
    starts = [each for turn in turns for each in _walk(turn, backward, waiting)]
    waiting = set(turns)
    for start in reversed(starts):
        group = _walk(start, forward, waiting)
        if len(group) > 1 or (group and start in forward[start]):
            root = min(group, key=unrest.__getitem__)  # to which the most paths soon come back
            yield _walk(root, forward, set(group)), True
        elif group:
            yield group, False


def in_stages(graph: Graph) -> tuple[Graph, Array]:
    """The graph with its turns in order, and its stages. Turns in no loop share a stage where they can."""
    bands = graph.nodes["bands"].tolist()
    order: list[int] = []
    stages: list[tuple[int, int, int, bool]] = []
    for group, is_loop in sorted(_groups(graph), key=lambda found: bands[found[0][0]]):
        first, band = len(order), bands[group[0]]
        order += group
        if not is_loop and stages and stages[-1][2:] == (band, False):
            first = stages.pop()[0]
        stages.append((first, len(order), band, is_loop))
    kept = np.array(order, np.int64)
    return renumbered(graph, kept, np.argsort(kept)), np.array(stages, _STAGE)
