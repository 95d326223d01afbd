"""The `compare` command: several rules on the same characters and foes."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import prod
from typing import Any

import numpy as np
from msgspec import Struct

from derring import files, limits
from derring.catalog.features import RULING_WORDS
from derring.catalog.games import Game
from derring.catalog.inputs import STANDARD, Sweep, tidy
from derring.catalog.rule_file import RuleLike, split_rule
from derring.catalog.rules import Rule
from derring.chances.grid import Array
from derring.chances.odds import USUAL, Odds, compute, sweep_the_rest
from derring.chances.tables import weapon_used
from derring.errors import InputError, LimitError
from derring.report.blocks import Block
from derring.report.result import Result
from derring.roster.table import Table, load_table
from derring.situation import explain
from derring.situation.build import Who, check_names, situate
from derring.situation.model import Situation

_PERSONAL = {"attack", "base", "fighter", "mage", "cleric", "fb", "skill", "weapon", "save"}  # these describe somebody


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


def _same_people(situations: list[Situation]) -> list[Situation]:
    """If any rule needs the level or class that nobody gave, all rules get the same range of it."""
    swept = [sweep_the_rest(at)[0] for at in situations]
    for name in ("fighter", "level"):
        if ranges := [at.sweeps[name] for at in swept if at.sources.get(name) == USUAL]:
            usual = {name: min(ranges, key=len)}
            situations = [at if name in at.values else at.adding(usual, USUAL) for at in situations]
    return [sweep_the_rest(at)[0] for at in situations]


def _axes(situations: list[Situation]) -> dict[str, Sweep]:
    axes: dict[str, Sweep] = {}
    for name, values in (sweep for at in situations for sweep in at.sweeps.items()):
        if axes.setdefault(name, values) != values:
            raise InputError(f"To be compared, all need the same range of {name}. Give them one.")
    if prod(map(len, axes.values())) * len(situations) > limits.SITUATIONS:
        raise LimitError(f"That is over {limits.SITUATIONS:,} situations in all. Sweep fewer values.")
    return axes


def measures(odds: Odds) -> dict[str, Array]:
    found = {fate: odds.share(fate) for fate in ("success", "partial", "reversal")} | {"hit": odds.share(hit=True)}
    if plain := odds.plain():
        found["cost"] = plain.damage() - odds.damage()
    return found


def _entry(label: str, at: Situation, axes: dict[str, Sweep]) -> Entry:
    """What does not vary for this rule or this character is the same all along that axis."""
    odds = compute(at.adding({name: axes[name] for name in axes if name in at.sweeps}, source=None))
    shape = [len(values) if name in at.sweeps else 1 for name, values in axes.items()]
    full = [len(values) for values in axes.values()]
    spread = {name: np.broadcast_to(flat.reshape(shape), full) for name, flat in measures(odds).items()}
    return Entry(label, at.attacker.name if at.attacker else "", odds, spread)


def _stand_ins(game: Game, rules: list[Rule]) -> list[str]:
    """The game's fighter, one other class, and any class that one of the rules is meant for."""
    flags = sorted({rule.favours for rule in rules} - {"fighter"})
    kinds = [game.typical[True], game.typical[False], *(kind for flag in flags for kind in game.with_flag(flag)[:1])]
    return list(dict.fromkeys(kind.name for kind in kinds))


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
    if not named:
        raise InputError("Name the rules to compare, as in: derring compare m74 m81. To see them all: derring rules.")
    split = [split_rule(rule) for rule in named]
    loaded = [rule for rule, _ in split]
    check_names(typed, loaded, RULING_WORDS)
    notes = []
    if len({bool(rule.passes) for rule in loaded}) > 1 and "needs_hit" not in typed:
        typed["needs_hit"] = True
        notes.append("To be fair to the others, rules with a check of their own must also hit: needs_hit=true.")
    first = situate(named[0], {}, game=game, target=vs, table=table)
    people: list[Any] = list(as_) if isinstance(as_, list | tuple) else [as_]
    if not any(people):
        people = [None] if typed.keys() & _PERSONAL else _stand_ins(first.game, loaded)
    if len(named) * len(people) > limits.COMPARED:
        raise LimitError(f"A comparison may have {limits.COMPARED} pairs of a rule and a character. Name fewer.")
    labels, situations = [], []
    for given, (rule, options) in zip(named, split, strict=True):
        takes = (
            {*STANDARD, *rule.inputs, *rule.options, *RULING_WORDS}
            - options.keys()
            - (set() if rule.choices else {"choice"})
        )
        own = {name: value for name, value in typed.items() if name in takes}
        for who in people:
            labels.append(given if isinstance(given, str) else rule.name)
            situations.append(
                situate(given, own, stunt=stunt, game=first.game, attacker=who, target=first.target, table=table)
            )
    situations = _same_people(situations)
    axes = _axes(situations)
    entries = tuple(_entry(label, at, axes) for label, at in zip(labels, situations, strict=True))
    return Comparison(entries, axes, first.game.name, (*notes, *_notes(entries)))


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
