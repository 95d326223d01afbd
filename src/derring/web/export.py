"""A rule as tables that a script can follow knowing nothing: roll this die, and go where its total says."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from math import prod
from typing import Any

import numpy as np

from derring.catalog.rules import Verdict
from derring.chances.grid import Axis, grids
from derring.chances.odds import columns
from derring.ruling.record import headline
from derring.situation.model import Situation


def written(die: Axis) -> str:
    count, sides, keep = die.dice
    kept = f" keep {'highest' if keep > 0 else 'lowest'} {abs(keep)}" if 0 < abs(keep) < count else ""
    return f"{count if count > 1 else ''}d{sides}{kept}"


class Tables:
    """A place is a node's number, or if negative, the complement of a result's. Alike branches are kept once."""

    def __init__(self) -> None:
        self.dice: list[Axis] = []
        self.nodes: dict[tuple[int, ...], int] = {}  # its die, then the place that each total leads to
        self.results: dict[tuple[str, Verdict], int] = {}
        self.described: list[dict[str, Any]] = []

    def add(self, at: Situation) -> list[int]:
        """Where to start, for each combination of the situation's sweeps."""
        starts = np.zeros(prod(map(len, at.sweeps.values())), int)
        for rows, grid, found in grids(at.rule, columns(at), at.formulas(typical=False), at.shifts, len(starts)):
            places = np.zeros([*(len(axis.weights) for axis in reversed(grid.axes)), len(rows)], np.int32)
            for verdict, mask in found:
                np.copyto(places, ~self._result(at, verdict), where=mask)
            for axis in reversed(grid.axes):  # fold in the last die first
                branches = np.ascontiguousarray(places.reshape(len(places), -1).T)
                distinct, inverse = np.unique(branches.view(f"V{branches[0].nbytes}"), return_inverse=True)
                folded = [self._node(axis, row) for row in distinct.view(np.int32).reshape(len(distinct), -1).tolist()]
                places = np.array(folded, np.int32)[inverse].reshape(places.shape[1:])
            starts[rows] = places
        return list(starts.tolist())

    def _node(self, axis: Axis, places: list[int]) -> int:
        if len(set(places)) == 1:  # the die makes no difference here
            return places[0]
        self.dice += [axis] if axis not in self.dice else []
        return self.nodes.setdefault((self.dice.index(axis), *places), len(self.nodes))

    def _result(self, at: Situation, verdict: Verdict) -> int:
        if (at.rule.name, verdict) not in self.results:
            self.results[at.rule.name, verdict] = len(self.described)
            outcome = at.rule.outcomes[verdict.outcome]
            say = [
                re.sub(r"\{(\w+)\}", r"\1", outcome.say),
                *([f"Add {verdict.bonus:+} to the damage."] if verdict.bonus else []),
            ]
            say += (
                [
                    f"The {outcome.chooser.replace('attacker', 'player')} chooses:",
                    *(choice.say for choice in outcome.choices),
                ]
                if outcome.choices
                else []
            )
            fields = {"stunt": outcome.stunt, "hit": verdict.hit, "effects": verdict.effects}
            self.described.append(fields | {"title": headline(outcome.stunt, *verdict[1:4]), "say": say})
        return self.results[at.rule.name, verdict]

    def dice_from(self, starts: list[int]) -> list[Axis]:
        """The dice that can be met from these places."""
        nodes, places, met = list(self.nodes), set(starts), dict[int, None]()
        while places := {place for place in places if place >= 0}:
            met |= dict.fromkeys(sorted(nodes[place][0] for place in places))
            places = {then for place in places for then in nodes[place][1:]}
        return [self.dice[die] for die in met]

    def to_dict(self) -> dict[str, Any]:
        def runs(places: tuple[int, ...]) -> Iterator[int]:
            for place, run in groupby(places):
                yield from (len(list(run)), place)

        dice = [
            {"name": die.roll, "dice": written(die), "totals": list(die.weights)}
            | {"chances": [ways / sum(die.weights.values()) for ways in die.weights.values()]}
            for die in self.dice
        ]
        return {"dice": dice, "nodes": [[node[0], *runs(node[1:])] for node in self.nodes], "results": self.described}


class Reader:
    """What a printed card says of the tables: the chance of a result, and the faces that lead to it."""

    def __init__(self, tables: Tables, wanted: Callable[[dict[str, Any]], bool]) -> None:
        self.tables, self.nodes = tables, list(tables.nodes)
        self.chances = {~i: float(wanted(result)) for i, result in enumerate(tables.described)}
        for number, (die, *places) in enumerate(self.nodes):  # a node comes after all that it leads to
            weights = tables.dice[die].weights.values()
            self.chances[number] = sum(w * self.chances[p] for w, p in zip(weights, places, strict=True)) / sum(weights)

    def needs(self, place: int) -> Iterator[tuple[str, str]]:
        """Each die with the totals that keep the result possible, if the dice before it fell as well as they could."""
        while place >= 0 and 0 < self.chances[place] < 1:
            die, *places = self.nodes[place]
            totals = list((axis := self.tables.dice[die]).weights)
            good = [total for total, then in zip(totals, places, strict=True) if self.chances[then]]
            yield axis.roll, _span(good, totals)
            place = max(places, key=self.chances.__getitem__)


def _span(good: list[int], totals: list[int]) -> str:
    if good == totals:
        return "any"
    if good != list(range(good[0], good[-1] + 1)):
        return "/".join(map(str, good)) if len(good) < 4 else "varies"
    return str(good[0]) if len(good) == 1 else f"{good[0]}+" if good[-1] == totals[-1] else f"{good[0]}–{good[-1]}"
