"""The `compare` command: several rules on the same characters and foes."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import prod
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derring import files, limits
from derring.catalog.features import FEATURES, RULING_WORDS
from derring.catalog.games import Game
from derring.catalog.inputs import STANDARD, Sweep, tidy
from derring.catalog.rule_file import RuleLike, split_rule
from derring.chances.grid import Array
from derring.chances.odds import USUAL, Odds, compute, sweep_the_rest
from derring.chances.tables import weapon_used
from derring.errors import InputError, LimitError
from derring.report.blocks import Block, word
from derring.report.result import Result
from derring.roster.table import Table, load_table
from derring.situation import explain
from derring.situation.build import Who, check_names, situate
from derring.situation.model import Situation

_MOST = 60  # rules times characters


class Entry(Struct, frozen=True):
    """One rule for one character."""

    rule: str
    who: str
    odds: Odds
    measures: dict[str, Array]  # each shaped by the comparison's axes


class Comparison(Result, frozen=True):
    entries: tuple[Entry, ...]
    axes: dict[str, Sweep]
    game: str
    notes: tuple[str, ...]

    @property
    def across(self) -> str | None:
        """The swept input that tables and charts run along."""
        return next(iter(sorted(self.axes, key=lambda name: (len(self.axes[name]) < 3, name != "level"))), None)

    def curve(self, entry: Entry, measure: str) -> Array:
        """A measure along `across`, averaged over anything else that is swept."""
        others = tuple(i for i, name in enumerate(self.axes) if name != self.across)
        return np.atleast_1d(entry.measures[measure].mean(axis=others))

    def document(self) -> dict[str, Any]:
        from derring.study.verdicts import sentences

        def rows(entry: Entry, odds: Odds | None) -> Iterator[dict[str, Any]]:
            return (row | {"as": entry.who, "label": entry.rule} for row in (odds.rows() if odds else ()))

        firsts = [entry for entry in self.entries if entry.rule == self.entries[0].rule]
        return {
            "game": self.game,
            "summary": sentences(self),
            "notes": list(self.notes),
            "rows": chain.from_iterable(rows(entry, entry.odds) for entry in self.entries),
            "plain": chain.from_iterable(rows(entry, entry.odds.plain()) for entry in firsts),
        }

    def report(self) -> list[Block]:
        from derring.study.verdicts import report

        return report(self)

    def format(self, style: str) -> str:
        from derring.report.markup import to_markup
        from derring.study.verdicts import every_row

        return to_markup([every_row(self)] if style.lower() == "csv" else self.report(), style)

    def chart(self, path: files.PathLike) -> None:
        """Save the chance of success as an SVG or PNG file."""
        from derring.study.charts import comparison_chart, save

        save(comparison_chart(self), path)


def _align(situations: list[Situation]) -> list[Situation]:
    """Sweep the same inputs, in the same order, for every rule and character."""
    swept: dict[str, Sweep] = {}
    for at in situations:
        for name, values in sweep_the_rest(at)[0].sweeps.items():
            swept[name] = (
                min(swept.get(name, values), values, key=len) if name not in at.values else swept.get(name, values)
            )
    aligned = []
    for at in situations:
        if any(at.sweeps.get(name, values) != values for name, values in swept.items()):
            raise InputError(
                'To be compared, everyone needs the same range, as in --as "fighter 1..9" --as "thief 1..9".'
            )
        # A character of one level is the same all along the axis of levels.
        fixed = {name: (v,) * len(swept[name]) for name, v in at.values.items() if name in swept and isinstance(v, int)}
        at = at.adding({name: values for name, values in swept.items() if name not in at.values}, USUAL)
        aligned.append(
            replace(at.adding({name: fixed.get(name, at.values[name]) for name in swept}), sources=at.sources)
        )
    return aligned


def _measures(odds: Odds, plain: Odds | None) -> dict[str, Array]:
    found = {fate: odds.share(fate) for fate in ("success", "partial", "reversal")} | {"hit": odds.share(hit=True)}
    if plain:
        found["cost"] = plain.damage() - odds.damage()
    return {name: values.reshape(odds.shape) for name, values in found.items()}


def compare(
    *rules: RuleLike | Sequence[RuleLike],
    stunt: str | None = None,
    game: files.PathLike | Game | None = None,
    as_: Who | Sequence[str] = None,
    vs: Who = None,
    table: files.PathLike | Table | None = None,
    **settings: Any,
) -> Comparison:
    """Compare rules, in one game. With nobody named, they are tried on its fighter and on one other class."""
    named: list[Any] = [rule for given in rules for rule in (given if isinstance(given, list | tuple) else [given])]
    table, typed = load_table(table), tidy(settings)
    as_ = typed.pop("as", as_)
    loaded = [split_rule(rule)[0] for rule in named]
    if not named:
        raise InputError("Name the rules to compare, as in: derring compare m74 m81. To see them all: derring rules.")
    check_names(typed, loaded, (*FEATURES, *RULING_WORDS))
    notes = []
    checks = [bool(rule.passes) for rule in loaded]
    if any(checks) and not all(checks) and "needs_hit" not in typed:
        typed["needs_hit"] = True
        notes.append("To be fair to the others, rules with a check of their own must also hit: needs_hit=true.")
    played = situate(named[0], {}, game=game, table=table).game
    people: list[Any] = list(as_) if isinstance(as_, list | tuple) else ([as_] if as_ else [])
    if not people:
        personal = typed.keys() & {"attack", "base", "fighter", "mage", "cleric", "fb", "skill", "weapon", "save"}
        favoured = [
            kind for flag in {rule.favours for rule in loaded} - {"fighter"} for kind in played.with_flag(flag)[:1]
        ]
        kinds = [played.typical[True], played.typical[False], *sorted(favoured, key=lambda kind: kind.name)]
        people = [None] if personal else [kind.name for kind in kinds]
    if len(named) * len(people) > 2 * _MOST:
        raise LimitError(f"A comparison may have {2 * _MOST} pairs of a rule and a character. Name fewer.")
    # Only a game that somebody chose may settle what a bare AC means.
    target = table.find(vs, played, played if game or "game" in table.settings else None) if isinstance(vs, str) else vs
    labels, situations = [], []
    for given, rule in zip(named, loaded, strict=True):
        options = split_rule(given)[1]
        own = {
            name: value
            for name, value in typed.items()
            if name in {*STANDARD, *rule.inputs, *rule.options, *RULING_WORDS}
        }
        own = {name: value for name, value in own.items() if name not in options}
        for who in people:
            situations.append(
                at := situate(given, own, stunt=stunt, game=played, attacker=who, target=target, table=table)
            )
            label = given if isinstance(given, str) else rule.name
            labels.append((label, at.attacker.name if at.attacker else ""))
    situations = _align(situations)
    axes = {
        name: max((at.sweeps[name] for at in situations), key=lambda v: len(set(v))) for name in situations[0].sweeps
    }
    if prod(map(len, axes.values())) * len(situations) > limits.SITUATIONS:
        raise LimitError(f"That is over {limits.SITUATIONS:,} situations in all. Sweep fewer values.")
    grids = [compute(at) for at in situations]
    entries = tuple(
        Entry(*label, odds, _measures(odds, odds.plain())) for label, odds in zip(labels, grids, strict=True)
    )
    return Comparison(entries, axes, played.name, (*notes, *_notes(entries)))


def _notes(entries: Sequence[Entry]) -> Iterator[str]:
    said = set()
    for entry in entries:
        at = entry.odds.situation
        for source, facts in explain.facts(at, entry.odds.known).items():
            options = [fact for fact in facts if fact.partition("=")[0] in at.rule.options]
            rest = [fact for fact in facts if fact not in options and fact not in said]
            if options and entry.rule not in said:
                yield f"Options of {entry.rule}: {', '.join(options)}."
            if rest and not (at.attacker and source == f"From {at.attacker.name}"):
                whose = f", for {entry.who}" if "tables" in source and entry.who else ""
                yield f"{source}{whose}: {', '.join(rest)}."
            said |= {*rest, *([entry.rule] if options else [])}
        for note in (
            note for creature in (at.attacker, at.target) if creature for note in creature.notes if note not in said
        ):
            said.add(note)
            yield note
    if "cost" in entries[0].measures:
        yield f"Damage is the mean for one try, with {weapon_used(entries[0].odds)}."


def describe_axis(name: str, values: Sweep) -> str:
    return (
        f"{name} {word(values[0])} to {word(values[-1])}"
        if len(values) > 2
        else f"{name} {' and '.join(map(word, values))}"
    )
