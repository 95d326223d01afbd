"""The `card` command: one HTML file that prints on a page and rolls on a phone."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from derring import files
from derring.catalog.features import grant
from derring.catalog.games import Game
from derring.catalog.inputs import STANDARD, Sweep, tidy
from derring.catalog.rule_file import RuleLike
from derring.errors import FileError, InputError, LimitError, place
from derring.formula.scope import UNKNOWN
from derring.report.blocks import Block, Text, percent, word
from derring.report.result import Result
from derring.roster.creature import Creature
from derring.roster.table import Table, load_table
from derring.situation import explain
from derring.situation.build import situate
from derring.situation.model import GIVEN, Situation
from derring.web.export import Reader, Tables, written

PRINTED_AC = tuple(range(10, 21))
ROLLED_AC = tuple(range(7, 24))
MODIFIERS = tuple(range(-4, 5))
_MOST_CHARACTERS, _MOST_SITUATIONS = 30, 20_000


class Card(Result, frozen=True):
    html: str
    file: str | None

    def document(self) -> dict[str, Any]:
        return {"file": self.file}

    def report(self) -> list[Block]:
        return [
            Text(
                f"Wrote {self.file}. Open it in a browser to print it or to roll." if self.file else "An unsaved card."
            )
        ]


class Line(NamedTuple):
    label: str
    cells: list[tuple[str, str]]  # what is needed, and the chance


def _selectors(at: Situation) -> dict[str, Sweep]:
    """What the card must leave open: the target's numbers, the difficulty, and whether a hit is needed."""
    open_: dict[str, Sweep] = {"ac": ROLLED_AC, "modifier": MODIFIERS, "needs_hit": (True, False)}
    if at.rule.unsure:
        del open_["modifier"]
    while True:
        survey = at.adding({name: values for name, values in open_.items() if name not in at.values}).survey(
            typical=False
        )
        if not survey.lacking:
            return {name: values for name, values in open_.items() if name in survey.known and name not in at.values}
        trail = next(iter(survey.lacking.values()))
        usable = [
            n
            for n in trail
            if n in at.inputs and at.inputs[n].usual_values and (n not in STANDARD or STANDARD[n].of == "target")
        ]
        if not usable:
            raise explain.lacks(at, trail)
        open_[usable[0]] = at.inputs[usable[0]].usual_values


def _name(at: Situation, name: str, value: int) -> str:
    spec = at.inputs[name]
    if spec.is_flag:
        return "yes" if value else "no"
    named = {number: text for text, number in spec.words.items()}
    return named.get(value) or (f"{value:+}" if name in ("modifier", "defence") else str(value))


def _cell(at: Situation, reader: Reader, start: int) -> tuple[str, str]:
    chance = reader.chances[start]
    needs = [span for roll, span in reader.needs(start) if at.rule.rolls[roll].by == "attacker"]
    if set(needs) <= {"any"}:  # no one die decides it
        return {0.0: "no chance", 1.0: "sure"}.get(chance, percent(chance, 0)), ""
    return ", ".join(needs), percent(chance, 0)


def _lines(at: Situation, starts: list[int], reader: Reader, what: str) -> Iterator[Line]:
    """A line for a few values of each thing that is left open, besides the armour class."""
    start = dict(zip(product(*at.sweeps.values()), starts, strict=True))
    usual = {"ac": 10, "modifier": 0, "needs_hit": True}
    varied = {
        name: values[:: 1 if len(values) < 5 else math.ceil(len(values) / 3)]
        for name, values in at.sweeps.items()
        if name not in usual
    }

    def where(values: dict[str, int]) -> int:
        return start[tuple(values[name] for name in at.sweeps)]

    for chosen in product(*varied.values()):
        values = usual | dict(zip(varied, chosen, strict=True))
        label = ", ".join([what, *(f"{name.replace('_', ' ')} {_name(at, name, values[name])}" for name in varied)])
        if "needs_hit" in at.sweeps:
            label += f" (check alone {percent(reader.chances[where(values | {'needs_hit': False})], 0)})"
        yield Line(label, [_cell(at, reader, where(values | {"ac": ac})) for ac in PRINTED_AC])


def _also(at: Situation) -> list[str]:
    """What else is built into a character's numbers, or open to it."""
    facts = at.survey(typical=False)
    fighter, level = (None if (value := facts.value(name)) is UNKNOWN else value for name in ("fighter", "level"))
    stance = [f"stance {at.shifts['attack']:+} included"] if "attack" in at.shifts else []
    return stance + grant(at.words, at.kind, fighter, level).describe()


def _people(at: Situation, named: Sequence[str], settled: bool) -> list[Creature | str]:
    party = [make(at.game, at.game if settled else None) for _, make in at.table.side("party")] if not named else []
    stand_ins = [
        f"{at.game.typical[fighter].name} {n}"
        for fighter in (True, False)
        for n in ((1, 4, 7, 10) if fighter else (1, 5, 9))
    ]
    return [*named, *party] or list(stand_ins)


def _render(common: Situation, characters: list[Situation], plain: list[Situation]) -> str:
    tables = Tables()
    starts, plain_starts = ([tables.add(at) for at in each] for each in (characters, plain))
    readers = {"stunt": Reader(tables, lambda result: result["stunt"] == "success")}
    if any(outcome.stunt == "partial" for outcome in common.rule.outcomes):
        readers["at least in part"] = Reader(tables, lambda result: result["stunt"] in ("success", "partial"))
    hit = Reader(tables, lambda result: result["hit"])
    rows, rollers = [], []
    for i, at in enumerate(characters):
        name = at.attacker.name if at.attacker else ""
        lines = [line for what, reader in readers.items() for line in _lines(at, starts[i], reader, what)]
        dice = [die for die in tables.dice_from(starts[i]) if at.rule.rolls[die.roll].by == "attacker"]
        lines += _lines(plain[i], plain_starts[i], hit, "plain attack")
        rows.append(
            {"name": name, "weapon": at.swung, "dice": ", ".join(map(written, dice)), "lines": lines, "also": _also(at)}
        )
        asks = [{"name": n, "values": vs, "labels": [_name(at, n, v) for v in vs]} for n, vs in at.sweeps.items()]
        rollers.append(
            {"name": name, "damage": str(at.swung or "the weapon's damage"), "asks": asks, "starts": starts[i]}
        )
    survey = common.survey(typical=False)
    options = {name: word(survey.value(name)) for name in (*common.rule.options, "naturals", "criticals")}
    given = {name: value for name, value in common.values.items() if common.sources.get(name) == GIVEN}
    options |= {name: word(value) for name, value in given.items()}
    loader = jinja2.FileSystemLoader([Path(__file__).parent / folder for folder in ("templates", "static")])
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    data = tables.to_dict() | {"characters": rollers}
    return pages.get_template("card.html").render(at=common, options=options, acs=PRINTED_AC, rows=rows, data=data)


def card(
    rule: RuleLike | None = None,
    output: files.PathLike | None = None,
    *,
    game: files.PathLike | Game | None = None,
    as_: Sequence[str] = (),
    table: files.PathLike | Table | None = None,
    **settings: Any,
) -> Card:
    """A card for the table's party, or for those named. It is written to `output` if that is given."""
    if output and Path(output).suffix.lower() not in (".html", ".htm"):
        raise FileError(f"A card is an HTML file, so end {output} with .html. For a PDF, print it from a browser.")
    table, typed = load_table(table), tidy(settings)
    common = situate(rule, typed, game=game, table=table)
    if common.sweeps or "ac" in common.values:
        raise InputError("A card covers every usual armour class itself, and takes one value for any other setting.")
    people = _people(common, [as_] if isinstance(as_, str) else as_, bool(game or "game" in table.settings))
    if len(people) > _MOST_CHARACTERS:
        raise LimitError(f"A card has room for {_MOST_CHARACTERS} characters. Name some with --as.")
    characters, plain = [], []
    for who in people:
        at = situate(rule, typed, game=game, attacker=who, table=table)
        with place(at.attacker.name if at.attacker else ""):
            if at.sweeps:
                raise InputError("a card takes one level for each character.")
            plain.append(explain.require(at.plain_attack().adding({"ac": PRINTED_AC})))
            characters.append(at := at.adding(_selectors(at)))
            if math.prod(map(len, at.sweeps.values())) > _MOST_SITUATIONS:
                raise LimitError("the rule leaves too much open for a card. Give some of its inputs a value.")
    html = _render(common, characters, plain)
    if output:
        files.write(output, html)
    return Card(html, str(output) if output else None)
