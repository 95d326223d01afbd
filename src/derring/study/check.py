"""The `check` command: a rule's flaws, found by searching its odds over its game's classes, levels and usual foes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from derring import files
from derring.catalog.games import Class, Game
from derring.catalog.inputs import STANDARD, tidy
from derring.catalog.rule_file import RuleLike
from derring.chances.grid import Array, count
from derring.chances.odds import USUAL, Odds, compute
from derring.errors import DerringError, InputError, join
from derring.report.blocks import Block, Text, percent, word
from derring.report.result import Result
from derring.roster.table import Table, load_table
from derring.situation.build import situate
from derring.situation.model import Situation

_TINY = 1e-9
_FOES = (1, 4, 8)  # hit dice, held still as the attacker's level rises
_CLIFF = 0.5


class Finding(Struct, frozen=True):
    kind: str
    message: str
    example: dict[str, Any]
    severity: float  # 0 to 1, by how much of the game it touches and how badly
    who: str = ""  # the character of the example, as --as takes it


class Findings(Result, frozen=True):
    findings: tuple[Finding, ...]
    rule: str
    searched: str

    def report(self) -> list[Block]:
        number = len(self.findings)
        blocks: list[Block] = [Text(f"{self.rule}: {number or 'no'} flaw{'s' if number != 1 else ''} found", "title")]
        for finding in self.findings:
            example = " ".join(f"{name}={word(value)}" for name, value in finding.example.items())
            blocks += [
                Text(f"{finding.kind}: {finding.message}"),
                *([Text(f"example: {example}", "item")] if example else []),
            ]
        return [*blocks, Text(f"Searched: {self.searched}.", "note")]


class _Swept(NamedTuple):
    """One class's odds. The first axis is its level."""

    kind: Class
    odds: Odds
    success: Array

    def at(self, index: tuple[int, ...]) -> tuple[str, dict[str, Any], str]:
        """A situation in words, as inputs that give the same odds again, and as a character."""
        odds, flat = self.odds, int(np.ravel_multi_index(index, self.odds.shape))
        at = odds.situation
        names = [
            n
            for n in at.inputs
            if n in ("level", "fighter", "attack", "ac")
            or (n in odds.known and n in (*at.values, *_FACTS, *at.rule.inputs))
        ]
        example = {name: odds.column(name)[flat].item() for name in names if name in at.values or name != "ac"}
        who = f"{self.kind.name} {example['level']}"
        foe = f" against AC {example['ac']}" if "ac" in odds.known else ""
        foe += f" and {example['hd']} hit dice" if foe and "hd" in example else ""
        return f"a level {example['level']} {self.kind.name}{foe}", example, who


_FACTS = ("base", "fb", "save", "defence", "foe_save", "naturals")


def _worst(values: Array) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(np.round(values, 9).argmax(), values.shape))


def _classes(swept: list[_Swept]) -> str:
    return join(each.kind.name for each in swept)


def _free(swept: list[_Swept]) -> Iterator[Finding]:
    """At some level, a class can try against every foe without giving up damage or risking a reversal."""
    free: list[tuple[_Swept, Array]] = []
    for each in swept:
        plain = each.odds.plain()
        assert plain
        risk = (plain.damage() - each.odds.damage() > _TINY) | (each.odds.share("reversal") > 0)
        # A stunt that needs no hit deals no damage under any check, which would hide that those that do are free.
        safe: Array = ~np.asarray(risk.reshape(len(each.success), -1, each.odds.shape[-1]).any(axis=1))
        levels: Array = np.asarray((safe & each.success.reshape(len(safe), -1, safe.shape[-1]).any(axis=1)).any(axis=1))
        free += [(each, levels)] if levels.any() else []
    if free:
        each, levels = free[0]
        index = (int(levels.argmax()), *_worst(each.success[levels.argmax()][..., :1]))
        words, example, who = each.at(index)
        others = f" (nor do the {_classes([pair[0] for pair in free[1:]])})" if len(free) > 1 else ""
        when = "at every level" if levels.all() else f"at {levels.sum()} of its levels, from level {example['level']}"
        message = (
            f"The {each.kind.name} loses nothing by trying, {when}, so never makes a plain attack"
            f"{others}. For {words}, the stunt works "
            f"{percent(each.success[index])} of the time, at no cost in damage."
        )
        yield Finding("free-stunt", message, example, 0.5 + float(levels.mean()) / 2, who)


def _outclassed(swept: list[_Swept]) -> Iterator[Finding]:
    flag = swept[0].odds.situation.rule.favours
    favoured = [each for each in swept if each.kind.flags[flag]][:1]
    pairs = [(mine, other) for mine in favoured for other in swept if not other.kind.flags[flag]]
    gaps = [other.success[: len(mine.success)] - mine.success[: len(other.success)] for mine, other in pairs]
    if gaps and max(gap.max() for gap in gaps) > _TINY:
        (mine, other), gap = max(zip(pairs, gaps, strict=True), key=lambda pair: round(float(pair[1].max()), 9))
        index, levels = _worst(gap), np.flatnonzero((gap > _TINY).reshape(len(gap), -1).any(axis=1))
        words, example, who = mine.at(index)
        runs = [run[[0, -1]] + 1 for run in np.split(levels, np.flatnonzero(np.diff(levels) > 1) + 1)]
        span = join(f"{first} to {last}" if last > first else first for first, last in runs)
        message = (
            f"A {other.kind.name} can be better at stunts than a {mine.kind.name} of the same level (at level {span}). "
            f"For {words} the stunt works {percent(mine.success[index])} of the time, and for the {other.kind.name} "
            f"{percent(other.success[index])}."
        )
        yield Finding("outclassed", message, example, 0.5 + float((gap > _TINY).mean()) / 2, who)


def _steps(swept: list[_Swept]) -> Iterator[Finding]:
    rising = [each for each in swept if len(each.success) > 1]
    for kind, sign, least, verb in (("falls-with-level", -1, _TINY, "falls"), ("cliff", 1, _CLIFF, "leaps")):
        changes = [sign * np.diff(each.success, axis=0) for each in rising]
        if changes and (worst := max(change.max() for change in changes)) > least:
            each, change = next(pair for pair in zip(rising, changes, strict=True) if pair[1].max() == worst)
            before = _worst(change)
            after = (before[0] + 1, *before[1:])
            words, example, who = each.at(after)
            message = (
                f"The chance {verb} on gaining a level: for {words} it is {percent(each.success[after])}, "
                f"and a level earlier it was {percent(each.success[before])}."
            )
            yield Finding(kind, message, example, (0.5 if sign < 0 else 0) + float(worst) / 2, who)


def _extremes(swept: list[_Swept]) -> Iterator[Finding]:
    for kind, chance, verb in (("impossible", 0, "cannot succeed"), ("certain", 1, "cannot fail")):
        masks = [each.odds.chance("success") == chance for each in swept]
        if chance == 0:  # a partial result is still the stunt, in part
            masks = [
                mask & (each.odds.share("partial").reshape(mask.shape) == 0)
                for mask, each in zip(masks, swept, strict=True)
            ]
        if struck := [each for each, mask in zip(swept, masks, strict=True) if mask.any()]:
            share = float(np.mean([mask.mean() for mask in masks]))
            words, example, who = struck[0].at(_worst(next(mask for mask in masks if mask.any()).astype(int)))
            message = f"The stunt {verb} in {percent(share, 0)} of the situations searched, as for {words}."
            message += f" It befalls the {_classes(struck)}."
            yield Finding(kind, message, example, share, who)


def _far_afield(at: Situation, size: int, chance: np.random.Generator) -> set[int]:
    """The outcomes that come up under settings drawn at random, from well beyond the usual ones."""
    given = {}
    for name, spec in at.inputs.items():
        spread = chance.choice([5, 20] if name in STANDARD else [5, 20, 60], size)
        usual = spec.default if isinstance(spec.default, int) else max(spec.words.values(), default=spread)
        drawn = np.where(chance.random(size) < 0.3, usual, usual + chance.integers(-2 * spread, spread + 1))
        given[name] = chance.random(size) < 0.5 if spec.is_flag else drawn.clip(spec.min, spec.max)
    try:
        return {verdict.outcome for verdict in count(at.rule, given, at.formulas(typical=True), {}, size).ways}
    except DerringError:  # some of these settings mean nothing to the rule, so try a few one by one
        return {outcome for _ in range(50 * (size > 1)) for outcome in _far_afield(at, 1, chance)}


def _unreachable(at: Situation, swept: list[_Swept]) -> Iterator[Finding]:
    unseen = set(range(len(at.rule.outcomes))) - {
        verdict.outcome for each in swept for verdict in each.odds.counts.ways
    }
    chance = np.random.default_rng(0)
    for size in (200, 3000):
        unseen -= _far_afield(at, size, chance) if unseen else set()
    for index in sorted(unseen):
        outcome = at.rule.outcomes[index]
        message = (
            f"Outcome {index + 1} ({outcome.stunt}, when {outcome.condition or 'nothing else fits'}) never comes up, "
            "under any setting tried. An earlier outcome takes all its cases, or no dice can meet it."
        )
        yield Finding("unreachable", message, swept[0].at((0,) * swept[0].success.ndim)[1], 1.0)


def _sweep(rule: RuleLike | None, typed: Mapping[str, Any], kind: Class, **context: Any) -> _Swept:
    at = situate(rule, {"level": range(1, kind.levels + 1), **typed}, attacker=kind.name, **context)
    read = at.adding({"ac": (0,), "needs_hit": (True,)}).survey(typical=True).known
    usual = {"level": (), "ac": tuple(range(10, 21)), "hd": _FOES[: 3 if "hd" in read else 1]}
    usual |= {name: at.inputs[name].usual_values for name in at.survey(typical=True).lacking if name not in usual}
    usual |= {name: values for name, values in at.sweeps.items() if name != "needs_hit"}
    usual["needs_hit"] = (
        (True, False) if "needs_hit" in read and at.rule.favours == "fighter" else (False,)
    )  # last, where _free looks for it
    given = {
        name: value if isinstance(value := at.values.get(name, values), tuple) else (value,)
        for name, values in usual.items()
    }
    odds = compute(at.adding(given, USUAL))
    return _Swept(kind, odds, odds.share("success").reshape(odds.shape))


def check(
    rule: RuleLike | None = None,
    *,
    game: files.PathLike | Game | None = None,
    table: files.PathLike | Table | None = None,
    **settings: Any,
) -> Findings:
    """A rule's flaws, worst first."""
    table, typed = load_table(table), tidy(settings)
    at = situate(rule, typed, game=game, table=table)
    if wrong := typed.keys() & {"as", "level", "fighter", "mage", "cleric"}:
        raise InputError(f"check tries every class and level itself. Leave out {min(wrong)}.")
    kinds = [kind for kind in at.game.classes.values() if kind.levels > 1]
    swept = [_sweep(rule, typed, kind, game=at.game, table=table) for kind in kinds or at.game.classes.values()]
    findings = [*_free(swept), *_outclassed(swept), *_steps(swept), *_extremes(swept), *_unreachable(at, swept)]
    axes = {
        name: values for name, values in swept[0].odds.axes.items() if name in swept[0].odds.known and name != "level"
    }
    ranges = [f"{name} {f'{v[0]} to {v[-1]}' if len(v) > 3 else join(map(word, v))}" for name, v in axes.items()]
    options = [
        f"{name}={word(value)}"
        for name, value in swept[0].odds.known.items()
        if name in (*at.rule.options, "naturals") and name not in axes
    ]
    searched = "; ".join([f"the {_classes(swept)} of {at.game.name} at every level", *ranges, *options])
    return Findings(tuple(sorted(findings, key=lambda finding: -finding.severity)), at.rule.name, searched)
