"""The `rules` command: the catalogue, or one rule in words."""

from collections.abc import Iterator
from typing import Any

from derring.catalog.definitions import shipped
from derring.catalog.inputs import STANDARD, Input
from derring.catalog.rule_file import RuleLike, load_rule, split_rule
from derring.catalog.rules import Rule
from derring.catalog.stunts import shipped_stunts
from derring.report.blocks import Block, Table, Text, word
from derring.report.result import Result


class Catalogue(Result, frozen=True):
    rules: tuple[Rule, ...]

    def document(self) -> dict[str, Any]:
        def entry(rule: Rule) -> dict[str, Any]:
            named = {key: getattr(rule, key) for key in ("name", "title", "about", "origin", "game")}
            return named | {
                "options": {name: spec.default for name, spec in rule.options.items()},
                "inputs": list(_inputs(rule)),
                "rolls": {name: roll.dice for name, roll in rule.rolls.items()},
                "readings": list(rule.readings),
                "toml": rule.text,
            }

        return {"rules": [entry(rule) for rule in self.rules]}

    def report(self) -> list[Block]:
        if len(self.rules) == 1:
            return list(explain(self.rules[0]))
        return [
            Table(["rule", "game", "what it is"], [[r.name, r.game, r.title] for r in self.rules], labels=3),
            Text(f"Games: {', '.join(shipped('games'))}."),
            Text(f"Stunts: {', '.join(shipped_stunts())}, or any words of your own."),
            Text("For one rule in words: derring rules m81. For its file, to copy and change: add --toml.", "note"),
        ]


def _inputs(rule: Rule) -> dict[str, Input]:
    return {name: spec for name, spec in STANDARD.items() if name in rule.reads} | dict(rule.inputs)


def explain(rule: Rule) -> Iterator[Block]:
    yield Text(f"{rule.name}: {rule.title}", "title")
    yield Text(rule.about)
    yield Table(["roll", "dice", "by"], [[name, r.dice, r.by] for name, r in rule.rolls.items()], labels=3)
    if values := [[name, formula.text] for name, formula in rule.formulas.items() if name not in rule.rolls]:
        yield Table(["value", "worked out as"], values, labels=2)
    rows = [[outcome.condition or "otherwise", outcome.stunt, outcome.say] for outcome in rule.outcomes]
    yield Table(["the first that fits", "stunt", "what happens"], rows, labels=3)
    for kind, settings in (("option", rule.options), ("input", _inputs(rule))):
        if rows := [[name, "" if s.default is None else word(s.default), s.about] for name, s in settings.items()]:
            yield Table([kind, "default", "meaning"], rows, labels=3)
    if rule.readings:
        yield Text("How the source is read:")
        yield from (Text(reading, "item") for reading in rule.readings)
    yield Text(f"Home game: {rule.game}. {rule.origin}", "note")


def rules(rule: RuleLike | None = None) -> Catalogue:
    """Every shipped rule, or the one named."""
    return Catalogue((split_rule(rule)[0],) if rule else tuple(map(load_rule, shipped("rules"))))
