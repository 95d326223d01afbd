"""The `card` command: one HTML file that prints on a page and rolls on a phone."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from derring import files
from derring.catalog.games import Game
from derring.catalog.inputs import STANDARD, Sweep, tidy
from derring.catalog.rule_file import RuleLike
from derring.errors import InputError, LimitError, place
from derring.report.blocks import percent, word
from derring.roster.creature import Creature
from derring.roster.table import Table, load_table
from derring.situation import explain
from derring.situation.build import situate
from derring.situation.model import Situation
from derring.web.export import Reader, Tables

PRINTED_AC = tuple(range(10, 21))
ROLLED_AC = tuple(range(7, 24))
MODIFIERS = (-4, -2, 0, 2, 4)
_MOST_CHARACTERS, _MOST_SITUATIONS = 30, 20_000


class Line(NamedTuple):
    label: str
    cells: list[tuple[str, str]]  # what is needed, and the chance


def _selectors(at: Situation) -> dict[str, Sweep]:
    """What the card must leave open: the target's numbers, the difficulty, and whether a hit is needed."""
    open_: dict[str, Sweep] = {"ac": ROLLED_AC, "modifier": MODIFIERS, "needs_hit": (True, False)}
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
    named = {number: text for text, number in at.inputs[name].words.items()}
    return (
        ("yes" if value else "no")
        if at.inputs[name].is_flag
        else named.get(value) or f"{value:{'+' if name in ('modifier', 'defence') else ''}}"
    )


def _lines(at: Situation, starts: list[int], reader: Reader) -> Iterator[Line]:
    start = dict(zip(product(*at.sweeps.values()), starts, strict=True))
    varied = {
        name: values[:: -(-len(values) // 3)]
        for name, values in at.sweeps.items()
        if name not in ("ac", "modifier", "needs_hit")
    }
    for chosen in product(*varied.values()):
        fixed = {"modifier": 0, "needs_hit": True} | dict(zip(varied, chosen, strict=True))

        def where(fixed: dict[str, int] = fixed, **changes: int) -> int:
            return start[tuple((fixed | changes)[name] for name in at.sweeps)]

        cells = []
        for place_ in (where(ac=ac) for ac in PRINTED_AC):
            needs = [span for roll, span in reader.needs(place_) if at.rule.rolls[roll].by == "attacker"]
            cells.append(
                (
                    ", ".join(needs)
                    or ("sure" if reader.chances[place_] == 1 else "any" if reader.chances[place_] else "no"),
                    percent(reader.chances[place_], 0),
                )
            )
        label = ", ".join(f"{name.replace('_', ' ')} {_name(at, name, fixed[name])}" for name in varied) or "stunt"
        if "needs_hit" in at.sweeps:
            label += f" (check alone {percent(reader.chances[where(ac=10, needs_hit=False)], 0)})"
        yield Line(label, cells)


def _people(at: Situation, named: Sequence[str], settled: bool) -> list[Creature | str]:
    party = [make(at.game, at.game if settled else None) for _, make in at.table.side("party")] if not named else []
    stand_ins = [
        f"{at.game.typical[fighter].name} {n}"
        for fighter in (True, False)
        for n in ((1, 4, 7, 10) if fighter else (1, 5, 9))
    ]
    return [*named, *party] or list(stand_ins)


def card(
    rule: RuleLike | None = None,
    output: files.PathLike | None = None,
    *,
    game: files.PathLike | Game | None = None,
    as_: Sequence[str] = (),
    table: files.PathLike | Table | None = None,
    **settings: Any,
) -> str:
    """The card's HTML, which is also written to `output` if that is given."""
    table, typed = load_table(table), tidy(settings)
    common = situate(rule, typed, game=game, table=table)
    if common.sweeps or "ac" in typed:
        raise InputError("A card covers every usual armour class itself, and takes one value for any other setting.")
    people = _people(common, [as_] if isinstance(as_, str) else as_, bool(game or "game" in table.settings))
    if len(people) > _MOST_CHARACTERS:
        raise LimitError(f"A card has room for {_MOST_CHARACTERS} characters. Name some with --as.")
    tables, characters = Tables(), []
    for who in people:
        at = situate(rule, typed, game=game, attacker=who, table=table)
        with place(at.attacker.name if at.attacker else ""):
            if at.sweeps:
                raise InputError("a card takes one level for each character.")
            swept, plain = at.adding(_selectors(at)), at.plain_attack().adding({"ac": PRINTED_AC})
            explain.require(plain)
            if len(list(product(*swept.sweeps.values()))) > _MOST_SITUATIONS:
                raise LimitError("the rule leaves too much open for a card. Give some of its inputs a value.")
            characters.append((swept, tables.add(swept), plain, tables.add(plain)))
    success, hit = Reader(tables, "stunt", "success"), Reader(tables, "hit", True)
    rows, rollers = [], []
    for at, starts, plain, plain_starts in characters:
        name, weapon = at.attacker.name if at.attacker else "", at.swung
        attack = next(_lines(plain, plain_starts, hit))._replace(label="plain attack")
        rows.append({"name": name, "weapon": weapon, "lines": [*_lines(at, starts, success), attack]})
        asks = [
            {"name": key, "values": values, "labels": [_name(at, key, v) for v in values]}
            for key, values in at.sweeps.items()
        ]
        rollers.append({"name": name, "damage": str(weapon or "the weapon's damage"), "asks": asks, "starts": starts})
    survey = common.survey(typical=False)
    options = {name: word(survey.value(name)) for name in (*common.rule.options, "naturals", "criticals")}
    loader = jinja2.FileSystemLoader([Path(__file__).parent / folder for folder in ("templates", "static")])
    html = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("card.html")
    html.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    dice = [name for name, roll in common.rule.rolls.items() if roll.by == "attacker"]
    page = html.render(
        at=common,
        options=options,
        acs=PRINTED_AC,
        rows=rows,
        dice=dice,
        data=tables.to_dict() | {"characters": rollers},
    )
    if output:
        files.write(output, page)
    return page
