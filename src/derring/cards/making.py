"""The `card` command: one HTML file that prints on a page and rolls on a phone."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup
from msgspec.structs import replace

from derring import files
from derring.attempt import explain
from derring.attempt.build import Who, prepare
from derring.attempt.idle import refuse_idle
from derring.attempt.model import Attempt
from derring.audience import either
from derring.cards.printed import PaperCard
from derring.cards.roller import roller
from derring.errors import FileError, InputError, LimitError, place
from derring.report.blocks import Block, Text
from derring.report.result import Result
from derring.roster.table import TableFile, TableLike, load_table
from derring.seal import sealed
from derring.settings.model import TYPED, Task
from derring.settings.reading import entries
from derring.settings.registry import AC

FOLDER = Path(__file__).parent
_MOST_CHARACTERS = 30


class Card(Result, frozen=True):
    html: str
    file: str | None

    def document(self) -> dict[str, object]:
        return {"file": self.file}

    def report(self) -> list[Block]:
        return [
            Text(
                f"Wrote {self.file}. Open it in a browser to print it or to roll." if self.file else "An unsaved card."
            )
        ]


def _people(common: Attempt, table: TableFile, named: object) -> list[Who]:
    if named:
        return list(named) if isinstance(named, list | tuple) else [str(named)]
    party: list[Who] = [make(common.playing) for _, make in table.side("party")]
    levels = {True: (1, 4, 7, 10), False: (1, 5, 9)}
    return party or [f"{common.game.typical[sort].name} {level}" for sort in levels for level in levels[sort]]


def _render(common: Attempt, party: Sequence[Attempt]) -> str:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    data, (style, script) = roller(party), map(Markup, inline())
    return pages.get_template("card.html").render(card=PaperCard(common, party), data=data, style=style, script=script)


@cache
def inline() -> tuple[str, str]:
    """The style and the script, which are the same in every card, so that a page can allow just these."""
    base, own, script = (files.read_text(FOLDER / name) for name in ("base.css", "card.css", "card.js"))
    return base + own, script


def card(
    rule: object = None,
    output: files.PathLike | None = None,
    *,
    game: object = None,
    as_: str | Sequence[str] | None = None,
    table: TableLike = None,
    overwrite: bool = False,
    **settings: object,
) -> Card:
    """A card for the table's party, or for those named. It is written to `output` if that is given."""
    if output and Path(output).suffix.lower() not in (".html", ".htm"):
        raise FileError(f"A card is an HTML file, so end {output} with .html. For a PDF, print it from a browser.")
    file = load_table(table)

    def for_any_armour(who: Who) -> Attempt:
        attempt = prepare(
            rule, settings if who else entries(settings) | {"stance": None}, game=game, attacker=who, table=file
        )
        if attempt.facts.source(AC) == TYPED:
            raise InputError("A card covers every usual armour class itself, so leave ac out.")
        attempt = replace(attempt, facts=attempt.facts.without(AC))
        if attempt.sweeps:
            raise InputError(f"A card takes one value for {next(iter(attempt.sweeps))}.")
        return attempt

    common = for_any_armour(None)
    people = _people(common, file, as_)
    if len(people) > _MOST_CHARACTERS:
        raise LimitError(f"A card has room for {_MOST_CHARACTERS} characters.{either(' Name some with --as.', '')}")
    attempts = list(map(for_any_armour, people))
    refuse_idle(Task.CARD, attempts)
    for attempt in attempts:
        with place(attempt.attacker.name if attempt.attacker else ""):
            explain.require(attempt.plain_attack.adding({AC.name: 10}))
    html = sealed(_render(common, attempts).encode())
    if output:
        files.write(output, html, overwrite=overwrite)
    return Card(html.decode(), str(output) if output else None)
