"""The `odds` command: exact chances for one situation, or for every combination of swept values."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import prod
from typing import Any

import numpy as np

from derring import files, limits
from derring.catalog.games import Game
from derring.catalog.inputs import Input, Sweep
from derring.catalog.rule_file import RuleLike
from derring.catalog.rules import FATES, Verdict
from derring.chances.damage import Blow
from derring.chances.grid import Array, Counts, Grid, count
from derring.dice.notation import Dice, parse_dice
from derring.errors import LimitError
from derring.formula.compiler import Value
from derring.report.blocks import Block
from derring.report.result import Result
from derring.roster.table import Table
from derring.situation import explain
from derring.situation.build import Who, situate
from derring.situation.model import Situation

TYPICAL_WEAPON = parse_dice("1d8")
USUAL = "its usual range"


class Odds(Result, frozen=True):
    situation: Situation
    counts: Counts
    known: Mapping[str, Value]  # what the rule read

    @property
    def axes(self) -> dict[str, Sweep]:
        """Each swept input with its values, in the order of the axes of `chance`."""
        return self.situation.sweeps

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    def chance(self, stunt: str | None = None, hit: bool | None = None, effects: int | None = None) -> Any:
        """The exact chance of a ruling with these fields: a Fraction, or for a sweep an array of them."""
        ways, total = self._ways(stunt, hit, effects), self.counts.total
        if total <= 4 * len(ways):  # a grid has few distinct fractions, so each is built once
            distinct = np.flatnonzero(np.bincount(ways))
            fractions = np.empty(total + 1, object)
            fractions[distinct] = [Fraction(n, total) for n in distinct.tolist()]
        else:
            distinct, ways = np.unique(ways, return_inverse=True)
            fractions = np.array([Fraction(n, total) for n in distinct.tolist()])
        return fractions[ways].reshape(self.shape)[()]

    def share(self, stunt: str | None = None, hit: bool | None = None, effects: int | None = None) -> Array:
        """The same as floats, in one flat row."""
        return np.asarray(self._ways(stunt, hit, effects) / self.counts.total, float)

    def _ways(self, stunt: str | None, hit: bool | None, effects: int | None) -> Array:
        wanted = (
            None if stunt is None else files.one_of(stunt, FATES, "result"),
            None if hit is None else Input(flag=True).one("hit", hit),
            None if effects is None else Input(min=0).one("effects", effects),
        )
        none = np.zeros_like(next(iter(self.counts.ways.values())))
        columns = self.rulings().items()
        return sum(
            (ways for key, ways in columns if all(w in (None, k) for w, k in zip(wanted, key, strict=True))), none
        )

    def rulings(self) -> dict[tuple[str, bool, int], Array]:
        """The ways to each distinct stunt, hit and effects, best first."""
        merged: dict[tuple[str, bool, int], Array] = {}
        for verdict, ways in self.counts.ways.items():
            key = (self.situation.rule.outcomes[verdict.outcome].stunt, verdict.hit, verdict.effects)
            merged[key] = merged[key] + ways if key in merged else ways
        return dict(sorted(merged.items(), key=lambda item: (FATES.index(item[0][0]), -item[0][2], -item[0][1])))

    def column(self, name: str) -> Array:
        """An input's value in each situation, given or derived."""
        size = prod(self.shape)
        return np.broadcast_to(self._grid().value(name), size)

    def _grid(self) -> Grid:
        at = self.situation
        return Grid(columns(at), at.formulas(typical=True), at.shifts, prod(self.shape))

    def damage(self) -> Array:
        """The mean damage dealt to the target in each situation, by the weapon and the stunt together."""
        at, size = self.situation, prod(self.shape)
        weapon = at.weapon or TYPICAL_WEAPON
        bonuses = self.column(at.damage_bonus) if at.damage_bonus else np.zeros(size, int)
        follows = at.stunt and at.stunt.attacks > 1 and any(outcome.follow for outcome in at.rule.outcomes)
        landing = plain.share(hit=True) if follows and (plain := self.plain()) else 0
        total = np.zeros(size)
        for bonus in np.unique(bonuses).tolist():
            for verdict, ways in self.counts.ways.items():
                first, further = self._dealt(verdict, weapon.add(bonus))
                lands = landing if at.rule.outcomes[verdict.outcome].follow else 1
                total += (bonuses == bonus) * np.asarray(ways / self.counts.total, float) * (first + further * lands)
        return total

    def _dealt(self, verdict: Verdict, weapon: Dice) -> tuple[float, float]:
        """The mean of the first blow, and of a manoeuvre's further blows on the same target if all land."""
        at = self.situation
        outcome = at.rule.outcomes[verdict.outcome]
        choice = at.choice(outcome) or next(iter(outcome.choices), None)
        locked = at.stunt and at.rule.needs.get(at.stunt.name, 1) > verdict.effects
        form = "none" if locked else outcome.form(choice)
        hit, reduction = verdict.hit or bool(choice and choice.hit), at.target.reduction if at.target else 0
        swung = verdict.damage(weapon, at.game.critical)
        if not at.stunt or (form == "none" and not outcome.follow):
            return Blow(swung if hit else None, reduction=reduction).mean(), 0
        effect, blows = at.stunt.lesser if form == "lesser" else at.stunt.full, at.stunt.attacks
        first = Blow(swung if hit or blows else None, (effect,), effect.half and blows > 0, reduction)
        return first.mean() * (form != "none"), max(0, blows - 1) * first._replace(weapon=weapon).mean()

    def plain(self) -> "Odds | None":
        """A plain attack in each of the same situations, if enough is known for one."""
        at = self.situation.plain_attack()
        return None if at.survey(typical=True).lacking else compute(at)

    def rows(self) -> Iterator[dict[str, Any]]:
        at, grid, total = self.situation, self._grid(), self.counts.total
        size, rulings, damage = prod(self.shape), self.rulings(), self.damage()
        names = [name for name in at.inputs if name in self.known or name in at.values]
        inputs = {name: np.broadcast_to(grid.value(name), size) for name in names}
        written: dict[int, str] = {}
        for start in range(0, size, 10_000):
            part = slice(start, start + 10_000)
            values = zip(*(inputs[name][part].tolist() for name in names), strict=True)
            counts = zip(*(ways[part].tolist() for ways in rulings.values()), strict=True)
            for row, mean in zip(counts, damage[part].tolist(), strict=True):
                written |= {ways: str(Fraction(ways, total)) for ways in row if ways not in written}
                outcomes = [
                    {"stunt": stunt, "hit": hit, "effects": effects, "p": written[ways]}
                    for (stunt, hit, effects), ways in zip(rulings, row, strict=True)
                    if ways
                ]
                given = dict(zip(names, next(values, ()), strict=True))
                yield {"rule": at.rule.name, "inputs": given, "outcomes": outcomes, "damage": round(mean, 9)}

    def document(self) -> dict[str, Any]:
        plain = self.plain()
        notes = explain.describe(self.situation, self.known)
        return {
            "game": self.situation.game.name,
            "notes": notes,
            "rows": self.rows(),
            "plain": plain.rows() if plain else [],
        }

    def report(self) -> list[Block]:
        from derring.chances.tables import report

        return report(self)


def columns(at: Situation) -> dict[str, Value]:
    """The situation's values, with each sweep spread over one flat row of every combination."""
    spread = np.meshgrid(*(np.array(values) for values in at.sweeps.values()), indexing="ij", copy=False)
    return {**at.values, **{name: axis.ravel() for name, axis in zip(at.sweeps, spread, strict=True)}}


def sweep_the_rest(at: Situation) -> tuple[Situation, Mapping[str, Value]]:
    """Sweep whatever the answer depends on and nobody gave."""
    while (survey := at.survey(typical=True)).lacking:
        # Level and class come first, since they may settle the attack bonus.
        name = min(survey.lacking, key=lambda name: (name != "fighter", name != "level", name == "ac"))
        levels = at.kind.levels if at.kind else at.game.levels
        usual = tuple(range(1, levels + 1)) if name == "level" else at.inputs[name].usual_values
        if not usual:
            raise explain.lacks(at, [name])
        at = at.adding({name: usual}, USUAL)
    return at, survey.known


def compute(at: Situation) -> Odds:
    at, known = sweep_the_rest(at)
    shape = tuple(map(len, at.sweeps.values()))
    if prod(shape) > limits.SITUATIONS:
        raise LimitError(f"That is {prod(shape):,} situations, and the limit is {limits.SITUATIONS:,}. Sweep fewer.")
    # An axis that nothing reads is worked out once, and copied.
    read = at.adding({name: values if name in known else values[:1] for name, values in at.sweeps.items()})
    small = tuple(map(len, read.sweeps.values()))
    counts = count(at.rule, columns(read), at.formulas(typical=True), at.shifts, prod(small))
    ways = {verdict: np.broadcast_to(row.reshape(small), shape).ravel() for verdict, row in counts.ways.items()}
    return Odds(at, Counts(ways, counts.total), known)


def odds(
    rule: RuleLike | None = None,
    stunt: str | None = None,
    *,
    game: files.PathLike | Game | None = None,
    as_: Who = None,
    vs: Who = None,
    table: files.PathLike | Table | None = None,
    **settings: Any,
) -> Odds:
    """Exact odds. A setting given as a sequence, or as text such as "10..20", is swept."""
    return compute(situate(rule, settings, stunt=stunt, game=game, attacker=as_, target=vs, table=table))
