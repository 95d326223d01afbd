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
from derring.attempt import explain
from derring.attempt.build import Declared, Who, prepare
from derring.attempt.idle import refuse_idle
from derring.attempt.model import Attempt
from derring.audience import either, in_a_row, with_value
from derring.catalog.definitions import is_path
from derring.catalog.rule_file import parse_rule
from derring.catalog.rules import Rule
from derring.chances.folding import Array
from derring.chances.tally import Tally, spread, sweep_the_rest
from derring.errors import InputError, LimitError, join, place, quote
from derring.report.blocks import Block, Cell, Table, Text, percent
from derring.report.charts import Chart, Line, save
from derring.report.result import Result
from derring.roster.table import TableLike, load_table
from derring.settings.kinds import Number, Sweep
from derring.settings.model import USUAL, Task
from derring.settings.reading import entries, parse_line
from derring.text import plain

_KEPT = 10
_MOST_GOALS = 60


class Goal(Struct, frozen=True):
    who: str
    chance: float
    attempt: Attempt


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
        return self.goals[0].attempt.rule

    def document(self) -> dict[str, object]:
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
            attempt, level = goal.attempt, goal.attempt.values.get("level")
            if attempt.kind and isinstance(level, int):
                label = re.sub(rf" ?\b{level}\b", "", goal.who, count=1)
                if label not in found or level > len(found[label][0]):
                    levels = {"level": Sweep(range(1, max(attempt.kind.levels, level) + 1))}
                    curve = _chances(attempt.adding(self.fits[0].options), levels)[0].tolist()
                    found[label] = curve, found.get(label, ([], {}))[1]
                found[label][1][level] = goal.chance
        return found

    def sheet(self) -> Table:
        rows = [[*fit.options.values(), *fit.chances, fit.error] for fit in self.fits]
        return Table([*self.fits[0].options, *(goal.who for goal in self.goals), "miss"], rows)

    def report(self) -> list[Block]:
        best = self.fits[0]
        chosen = in_a_row(best.options)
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

    def chart(self, path: files.PathLike, *, overwrite: bool = False) -> None:
        save(self.picture(), path, overwrite)

    def picture(self) -> Chart:
        lines = [
            Line(who, range(1, len(curve) + 1), curve, list(goals.items()))
            for who, (curve, goals) in self.curves().items()
        ]
        if not lines:
            raise InputError('A chart needs a goal for a class and level, such as "fighter 4=50%".')
        options = ", ".join(with_value(name, value) for name, value in self.fits[0].options.items())
        return Chart(f"{self.rule.title}, with {options}", "level", {"": lines})

    def save(self, path: files.PathLike, *, overwrite: bool = False) -> None:
        """Write the rule with the best fit as its defaults, as a new file."""
        files.write(path, self.tuned(path).encode(), overwrite=overwrite)

    def tuned(self, path: files.PathLike) -> str:
        """The text of that file."""
        import tomlkit

        attempt = self.goals[0].attempt
        document: Any = tomlkit.parse(self.rule.text)
        own = {*self.rule.options, *self.rule.inputs}  # those of them that all the goals share
        fixed = {n: v for n, v in attempt.values.items() if n in own and isinstance(v, int)}
        fixed = {n: v for n, v in fixed.items() if all(goal.attempt.values.get(n) == v for goal in self.goals)}
        for name, value in (fixed | self.fits[0].options).items():
            section = (
                "options" if name in self.rule.options else "resources" if name in self.rule.resources else "inputs"
            )
            listed = document.setdefault(
                next((key for key in document if key.lower() == section), section), tomlkit.table()
            )
            key = next((key for key in listed if key.lower() == name), name)
            if isinstance(listed.get(key), dict):
                listed[key]["default"] = value
            else:
                listed[key] = value
        document["game"] = _from_beside(path, attempt.game.name) if is_path(attempt.game.name) else attempt.game.name
        text = "# Tuned by derring. Its title and its words may still give the old numbers.\n" + tomlkit.dumps(document)
        parse_rule(text, str(path))
        return text


def _from_beside(file: files.PathLike, other: str) -> str:
    """The path to another file as this one would name it."""
    try:
        return Path(os.path.relpath(other, Path(file).parent)).as_posix()
    except ValueError:  # they are on different drives
        return Path(other).resolve().as_posix()


def _parse_goal(text: str) -> tuple[str, dict[str, object], float]:
    """Who, under which settings, and the chance: "fighter 4 ac=14 = 50%"."""
    left, _, right = plain(text[:200]).rpartition("=")
    number = re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,9})?|\.\d{1,9}|\d{1,9}/[1-9]\d{0,9}) ?(%?)", right.strip())
    if left.strip() and number and number[0] != "1":  # which could be 1% or a certainty
        chance = Fraction(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if chance <= 1:
            who, settings = parse_line(left)
            return " ".join(who), settings, float(chance)
    raise InputError(f'{quote(text)} is not a goal. Write a character and a chance, such as "fighter 4=50%".')


def _chances(attempt: Attempt, swept: Mapping[str, Sweep]) -> tuple[Array, list[str]]:
    """The chance of success for each combination, and whatever else it is averaged over."""
    attempt = sweep_the_rest(attempt.adding(swept, USUAL))[0]
    others = {name: values for name, values in attempt.sweeps.items() if name not in swept}
    shares = Tally(attempt.adding(others, USUAL)).share("success")  # with those as the last axes
    averaged = [explain.span(name, values) for name, values in others.items()]
    return shares.reshape(prod(map(len, swept.values())), -1).mean(axis=1), averaged


def _notes(attempt: Attempt, ranges: Mapping[str, Sweep], chances: Array, averaged: list[str]) -> Iterator[str]:
    if averaged:
        yield f"Chances are averaged over {join(dict.fromkeys(averaged))}."
    if attempt.rule.passes and "needs_hit" not in attempt.values:
        yield "This is the check alone." + either(" For stunts that must also hit, add needs_hit=true.", "")
    shaped = chances.reshape(*map(len, ranges.values()), -1)
    if idle := [name for i, name in enumerate(ranges) if len(ranges[name]) > 1 and not np.ptp(shaped, axis=i).any()]:
        yield f"For these goals, {join(idle)} makes no difference."
    if "hd" in attempt.survey(typical=True).known and "hd" not in attempt.values:
        yield "The foe is a monster of the attacker's level. To hold it still, " + either(
            "add hd=4.", "give its hit dice."
        )
    yield f"Game {attempt.game.name}. The miss is the root mean square of the differences from the goals, in points."


def _ranges(attempt: Attempt) -> dict[str, Sweep]:
    """Those that were given, or else the values near each option's default."""
    if given := {name: values for name, values in attempt.sweeps.items() if name in attempt.rule.own}:
        return given
    numbers = {
        name: (option.kind, option.default)
        for name, option in attempt.rule.options.items()
        if name not in attempt.values and not option.is_flag
        if isinstance(option.kind, Number) and isinstance(option.default, int)
    }
    if not numbers:
        remedy = either("Give a range for an option, as in target=11..25.", "Edit a copy, and give it an option.")
        raise InputError(f"{attempt.rule.name} has no number to tune. {remedy}")
    reach = 10 if len(numbers) < 4 else 2
    return {
        name: Sweep(range(max(kind.least, default - reach), min(kind.most, default + reach) + 1))
        for name, (kind, default) in numbers.items()
    }


def _listed(goals: object) -> list[str]:
    if isinstance(goals, Mapping):
        goals = [f"{who}={chance}" for who, chance in goals.items()]
    listed = [str(goal) for goal in (goals if isinstance(goals, list | tuple) else [goals]) if goal is not None]
    if not listed:
        raise InputError('Give at least one goal, as in --goal "fighter 4=50%".')
    if len(listed) > _MOST_GOALS:
        raise LimitError(f"You can tune for at most {_MOST_GOALS} goals at once. Leave some out.")
    return listed


def tune(
    rule: object = None,
    goals: str | Sequence[str] | Mapping[str, float | str] | None = None,
    *,
    stunt: str | None = None,
    game: object = None,
    vs: Who = None,
    table: TableLike = None,
    **settings: object,
) -> Tuning:
    """Try every combination of the options swept, or with none swept, of values near each default."""
    file, typed, declared = load_table(table), entries(settings), Declared.of((), stunt)
    if "level" in typed:
        raise InputError('Give each goal its own level, as in "fighter 4=50%".')
    listed, common = _listed(goals), prepare(rule, typed | {"stance": None}, game=game, table=file)
    ranges, wanted = _ranges(common), []
    for text in listed:
        who, own, chance = _parse_goal(text)
        with place(f"Goal {quote(text)}"):
            attempt = prepare(
                rule, typed | own, declared, game=common.playing, attacker=who or None, target=vs, table=file
            )
        wanted.append(Goal(plain(text).rpartition("=")[0].strip(), chance, explain.require_hit_settled(attempt)))
    refuse_idle(Task.TUNE, [goal.attempt for goal in wanted])
    columns, others = zip(*(_chances(goal.attempt, ranges) for goal in wanted), strict=True)
    chances = np.array(columns, float).T
    errors = np.sqrt(((chances - [goal.chance for goal in wanted]) ** 2).mean(axis=1)).round(12)
    grid = spread(ranges)
    # Of equal fits, the one that changes the rule least comes first.
    usual = {name: each.default for name, each in common.rule.own.items() if isinstance(each.default, int)}
    change: Any = sum(abs(values.astype(np.int64) - usual.get(name, 0)) for name, values in grid.items())
    fits = [
        Fit({name: values[i].item() for name, values in grid.items()}, float(errors[i]), tuple(chances[i].tolist()))
        for i in np.lexsort((change, errors))[:_KEPT]
    ]
    notes = _notes(wanted[0].attempt, ranges, chances, [axis for axes in others for axis in axes])
    return Tuning(tuple(fits), tuple(wanted), len(errors), tuple(notes))
