"""The `tune` command: the option values that come closest to a designer's goals."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from derring import files
from derring.catalog.definitions import is_path
from derring.catalog.games import Game
from derring.catalog.inputs import Sweep, tidy
from derring.catalog.rule_file import RuleLike, parse_rule
from derring.catalog.rules import Rule
from derring.chances.grid import Array
from derring.chances.odds import USUAL, compute, sweep_the_rest
from derring.dice.notation import plain
from derring.errors import InputError, LimitError, join, place, quote
from derring.report.blocks import Block, Cell, Table, Text, percent, word
from derring.report.result import Result
from derring.roster.table import Table as TableFile
from derring.roster.table import load_table
from derring.situation import explain
from derring.situation.build import Who, situate
from derring.situation.model import Situation

_SETTING = re.compile(r"(\w+) ?= ?(\S+)")
_KEPT = 10
_MOST_GOALS = 60


class Goal(Struct, frozen=True):
    who: str
    chance: float
    situation: Situation


class Fit(Struct, frozen=True):
    options: dict[str, int]
    error: float  # the root of the mean squared miss
    chances: tuple[float, ...]


class Tuning(Result, frozen=True):
    fits: tuple[Fit, ...]
    goals: tuple[Goal, ...]
    tried: int
    notes: tuple[str, ...]

    @property
    def rule(self) -> Rule:
        return self.goals[0].situation.rule

    def document(self) -> dict[str, Any]:
        return {
            "fits": [{"options": fit.options, "error": fit.error, "chances": list(fit.chances)} for fit in self.fits],
            "goals": [{"who": goal.who, "chance": goal.chance} for goal in self.goals],
            "tried": self.tried,
            "notes": list(self.notes),
        }

    def curves(self) -> dict[str, tuple[list[float], dict[int, float]]]:
        """For each class with a goal: the best fit's chance from level 1 up, and the goals by level."""
        found: dict[str, tuple[list[float], dict[int, float]]] = {}
        for goal in self.goals:
            at, level = goal.situation, goal.situation.values.get("level")
            if at.kind and isinstance(level, int):
                label = re.sub(rf" ?\b{level}\b", "", goal.who, count=1)
                if label not in found or level > len(found[label][0]):
                    levels = {"level": tuple(range(1, max(at.kind.levels, level) + 1))}
                    curve = _chances(at.adding(self.fits[0].options), levels)[0].tolist()
                    found[label] = curve, found.get(label, ([], {}))[1]
                found[label][1][level] = goal.chance
        return found

    def report(self) -> list[Block]:
        best = self.fits[0]
        chosen = " ".join(f"{name}={word(value)}" for name, value in best.options.items())
        verdict = "meets every goal" if not best.error else f"comes closest, off by about {100 * best.error:.1f} points"
        rows: list[list[Cell]] = [
            [*fit.options.values(), *map(percent, fit.chances), f"{100 * fit.error:.1f}"] for fit in self.fits[:5]
        ]
        rows.insert(0, ["goal", *[""] * (len(best.options) - 1), *(percent(goal.chance) for goal in self.goals), ""])
        blocks: list[Block] = [
            Text(f"{self.rule.name} with {chosen} {verdict}", "title"),
            Table(
                [*best.options, *(goal.who for goal in self.goals), "miss"],
                rows,
                f"The best of {self.tried:,} tried",
                len(best.options),
            ),
        ]
        if curves := self.curves():
            levels = range(1, max(len(curve) for curve, _ in curves.values()) + 1)
            cells = [
                [
                    ""
                    if n > len(curve)
                    else percent(curve[n - 1], 0) + (f" (goal {percent(goals[n], 0)})" if n in goals else "")
                    for n in levels
                ]
                for curve, goals in curves.values()
            ]
            blocks.append(
                Table(["level", *curves], list(zip(levels, *cells, strict=True)), "Its curve", 1 + len(curves))
            )
        return [*blocks, *(Text(note, "note") for note in self.notes)]

    def chart(self, path: files.PathLike) -> None:
        from derring.study.charts import Chart, Line, save

        lines = [
            Line(who, range(1, len(curve) + 1), curve, list(goals.items()))
            for who, (curve, goals) in self.curves().items()
        ]
        if not lines:
            raise InputError('A chart needs a goal for a class and level, such as "fighter 4=50%".')
        options = ", ".join(f"{name}={word(value)}" for name, value in self.fits[0].options.items())
        save(Chart(f"{self.rule.name} with {options}", "level", {"": lines}), path)

    def save(self, path: files.PathLike) -> None:
        """Write the rule with the best fit as its defaults, to a file that does not exist yet."""
        import tomlkit

        at = self.goals[0].situation
        document: Any = tomlkit.parse(self.rule.text)
        own = {*self.rule.options, *self.rule.inputs}  # those of them that all the goals share
        fixed = {n: v for n, v in at.values.items() if n in own and isinstance(v, int)}
        fixed = {n: v for n, v in fixed.items() if all(goal.situation.values.get(n) == v for goal in self.goals)}
        for name, value in (fixed | self.fits[0].options).items():
            section = "options" if name in self.rule.options else "inputs"
            entries = document.setdefault(
                next((key for key in document if key.lower() == section), section), tomlkit.table()
            )
            key = next((key for key in entries if key.lower() == name), name)
            if isinstance(entries.get(key), dict):
                entries[key]["default"] = value
            else:
                entries[key] = value
        beside = os.path.relpath(at.game.name, Path(path).parent).replace(os.sep, "/")
        document["game"] = beside if is_path(at.game.name) else at.game.name
        text = "# Tuned by derring. Its title and its words may still give the old numbers.\n" + tomlkit.dumps(document)
        parse_rule(text, str(path))
        files.write(path, text, overwrite=False)


def _parse_goal(text: str) -> tuple[str, dict[str, str], float]:
    """Who, under which settings, and the chance: "fighter 4 ac=14 = 50%"."""
    left, _, right = plain(text[:200]).rpartition("=")
    number = re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,9})?|\.\d{1,9}|\d{1,9}/[1-9]\d{0,9}) ?(%?)", right.strip())
    if left.strip() and number and number[0] != "1":  # which could be 1% or a certainty
        chance = Fraction(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if chance <= 1:
            return _SETTING.sub("", left).strip(), tidy(_SETTING.findall(left)), float(chance)
    raise InputError(f'{quote(text)} is not a goal. Write a character and a chance, such as "fighter 4=50%".')


def _chances(at: Situation, swept: Mapping[str, Sweep]) -> tuple[Array, list[str]]:
    """The chance of success for each combination, and whatever else it is averaged over."""
    at = sweep_the_rest(at.adding(swept, USUAL))[0]
    others = {name: values for name, values in at.sweeps.items() if name not in swept}
    shares = compute(at.adding(others, USUAL)).share("success")  # with those as the last axes
    averaged = [explain.span(name, values) for name, values in others.items()]
    return shares.reshape(prod(map(len, swept.values())), -1).mean(axis=1), averaged


def _notes(at: Situation, ranges: Mapping[str, Sweep], chances: Array, averaged: list[str]) -> Iterator[str]:
    if averaged:
        yield f"Chances are averaged over {join(dict.fromkeys(averaged))}."
    if at.rule.passes and "needs_hit" not in at.values:
        yield "This is the check alone. For stunts that must also hit, add needs_hit=true."
    shaped = chances.reshape(*map(len, ranges.values()), -1)
    if idle := [name for i, name in enumerate(ranges) if len(ranges[name]) > 1 and not np.ptp(shaped, axis=i).any()]:
        yield f"For these goals, {join(idle)} makes no difference."
    if "hd" in at.survey(typical=True).known and "hd" not in at.values:
        yield "The foe is a monster of the attacker's level. To hold it still, add hd=4."
    yield f"Game {at.game.name}. The miss is the root mean square of the differences from the goals, in points."


def _ranges(at: Situation) -> dict[str, Sweep]:
    if given := {name: values for name, values in at.sweeps.items() if name in (*at.rule.options, *at.rule.inputs)}:
        return given
    numbers = {
        n: s for n, s in at.rule.options.items() if n not in at.values and isinstance(s.default, int) and not s.is_flag
    }
    if not numbers:
        raise InputError(f"{at.rule.name} has no number to tune. Give a range for an option, as in target=11..25.")
    reach = 10 if len(numbers) < 4 else 2
    return {
        n: tuple(range(max(s.min, int(s.default or 0) - reach), min(s.max, int(s.default or 0) + reach) + 1))
        for n, s in numbers.items()
    }


def tune(
    rule: RuleLike | None = None,
    goals: str | Sequence[str] | Mapping[str, float | str] = (),
    *,
    stunt: str | None = None,
    game: files.PathLike | Game | None = None,
    vs: Who = None,
    table: files.PathLike | TableFile | None = None,
    **settings: Any,
) -> Tuning:
    """Try every combination of the options swept, or with none swept, of values near each default."""
    table, typed = load_table(table), tidy(settings)
    if isinstance(goals, Mapping):
        goals = [f"{who}={chance}" for who, chance in goals.items()]
    listed = [str(goal) for goal in (goals if isinstance(goals, list | tuple) else [goals])]
    if "level" in typed:
        raise InputError('Give each goal its own level, as in "fighter 4=50%".')
    if not listed:
        raise InputError('Give at least one goal, as in --goal "fighter 4=50%".')
    if len(listed) > _MOST_GOALS:
        raise LimitError(f"There may be {_MOST_GOALS} goals.")
    common = situate(rule, typed, game=game, table=table)
    ranges, wanted = _ranges(common), []
    for text in listed:
        who, own, chance = _parse_goal(text)
        with place(f"Goal {quote(text)}"):
            at = situate(rule, typed | own, stunt=stunt, game=game, attacker=who or None, target=vs, table=table)
        wanted.append(Goal(plain(text).rpartition("=")[0].strip(), chance, at))
    columns, others = zip(*(_chances(goal.situation, ranges) for goal in wanted), strict=True)
    chances = np.array(columns).T
    errors = np.sqrt(((chances - [goal.chance for goal in wanted]) ** 2).mean(axis=1)).round(12)
    grid = dict(zip(ranges, (axis.ravel() for axis in np.meshgrid(*ranges.values(), indexing="ij")), strict=True))
    # Of equal fits, the one that changes the rule least comes first.
    usual = {name: spec.default for name, spec in common.inputs.items() if isinstance(spec.default, int)}
    change = sum(abs(values.astype(int) - usual.get(name, 0)) for name, values in grid.items())
    fits = [
        Fit({name: values[i].item() for name, values in grid.items()}, float(errors[i]), tuple(chances[i].tolist()))
        for i in np.lexsort((change, errors))[:_KEPT]
    ]
    notes = _notes(wanted[0].situation, ranges, chances, [axis for axes in others for axis in axes])
    return Tuning(tuple(fits), tuple(wanted), len(errors), tuple(notes))
