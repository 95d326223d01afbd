"""The `check` command: a rule's flaws, found by searching its odds over its game's classes, levels and usual foes."""

from typing import Any

from derring import files
from derring.catalog.games import Game
from derring.catalog.inputs import Sweep, tidy
from derring.catalog.rule_file import RuleLike
from derring.chances.odds import USUAL, compute, sweep_the_rest
from derring.errors import InputError, join
from derring.report.blocks import Block, Text, word
from derring.report.result import Result
from derring.roster.table import Table, load_table
from derring.situation import explain
from derring.situation.build import situate
from derring.situation.model import Situation
from derring.study.flaws import FINDERS, Finding, Searched

OWN = {"as", "level", "fighter", "mage", "cleric"}  # what check varies itself
_HIT_DICE = (1, 4, 8)  # of the foes, held still as the attacker's level rises


class Findings(Result, frozen=True):
    findings: tuple[Finding, ...]
    rule: str
    searched: str

    def report(self) -> list[Block]:
        number = len(self.findings)
        blocks: list[Block] = [Text(f"{self.rule}: {number or 'no'} flaw{'s' if number != 1 else ''} found", "title")]
        for finding in self.findings:
            example = " ".join(f"{name}={word(value)}" for name, value in finding.example.items())
            blocks += [Text(f"{finding.kind}: {finding.message}"), Text(f"example: {example}", "item")]
        return [*blocks, Text(f"Searched: {self.searched}.", "note")]


def _axes(classes: list[Situation]) -> dict[str, Sweep]:
    """What to sweep besides the level. It is the same for every class, with needs_hit first."""
    rule, given = classes[0].rule, classes[0].values
    with_hit = "needs_hit" in rule.reads and rule.favours == "fighter"
    axes: dict[str, Sweep] = {"needs_hit": (True, False) if with_hit else (False,), "ac": tuple(range(10, 21))}
    for at in classes:
        swept, known = sweep_the_rest(at.adding(axes))
        axes |= swept.sweeps | ({"hd": _HIT_DICE} if "hd" in known else {})
    del axes["level"]
    fixed = {name: value if isinstance(value, tuple) else (value,) for name, value in given.items() if name in axes}
    return axes | fixed


def check(
    rule: RuleLike | None = None,
    *,
    game: files.PathLike | Game | None = None,
    table: files.PathLike | Table | None = None,
    **settings: Any,
) -> Findings:
    """A rule's flaws, worst first."""
    table, typed = load_table(table), tidy(settings)
    played = situate(rule, typed, game=game, table=table).game
    if wrong := typed.keys() & OWN:
        raise InputError(f"check tries every class and level itself. Leave out {min(wrong)}.")
    kinds = [kind for kind in played.classes.values() if kind.levels > 1] or list(played.classes.values())
    classes = [
        situate(rule, typed | {"level": range(1, kind.levels + 1)}, game=played, attacker=kind.name, table=table)
        for kind in kinds
    ]
    axes = _axes(classes)
    grids = [compute(at.adding({"level": at.values["level"], **axes}, USUAL)) for at in classes]
    searched = [Searched(kind, odds) for kind, odds in zip(kinds, grids, strict=True)]
    findings = sorted((found for finder in FINDERS for found in finder(searched)), key=lambda found: -found.severity)
    known, chosen = {name: value for odds in grids for name, value in odds.known.items()}, classes[0].rule
    scope = [f"the {join(kind.name for kind in kinds)} of {played.name} at every level"]
    scope += [explain.span(name, values) for name, values in axes.items() if name in known]
    scope += [f"{n}={word(known[n])}" for n in (*chosen.options, "naturals") if n in known and n not in axes]
    return Findings(tuple(findings), chosen.name, "; ".join(scope))
