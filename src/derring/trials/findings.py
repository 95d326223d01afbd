"""A finished trial, as a report, a sheet, charts and a post for a blog."""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from derring import files
from derring.audience import with_value
from derring.errors import FileError
from derring.report import charts
from derring.report.blocks import Block, Cell, Table, Text, percent
from derring.report.charts import Chart, Line
from derring.report.markup import to_markup
from derring.report.result import Result
from derring.seal import sealed
from derring.study.check import Findings
from derring.text import capital
from derring.trials.record import TrialRow
from derring.trials.verdict import Measure, called, groups, sentences

_STYLE = """
body { font: 17px/1.5 Georgia, serif; max-width: 54rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
h1, h3, table, caption { font-family: system-ui, sans-serif }
figure { margin: 2rem 0 }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-size: .85rem; margin: 1rem 0 }
td, th { padding: .2rem .6rem; border-bottom: 1px solid #ddd }
caption { text-align: left; font-weight: bold }
.table { overflow-x: auto }
pre { background: #f5f3ee; padding: 1rem; font-size: .8rem; white-space: pre-wrap }
.verdict { font-weight: bold }
.note, .item { font-size: .9rem; color: #555; margin: .4rem 0 }
"""
_AGAIN = "Run this trial yourself, and change the rule."
_HEAD = '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'


def post_kind(path: files.PathLike) -> str:
    kind = Path(path).suffix.lower()
    if kind not in (".html", ".htm", ".md"):
        raise FileError(f"A post is HTML or Markdown. End {path} with .html or .md.")
    return kind


class Trial(Result, frozen=True):
    rule: str
    settings: str  # those that were given, as they would be typed
    title: str
    about: str
    text: str
    game: str
    rows: tuple[TrialRow, ...]
    flaws: Findings
    has_bonus: bool
    fights: int
    seed: int
    notes: tuple[str, ...]
    twins: dict[str, str]  # in the party, each with the name of the two

    @property
    def _with(self) -> str:
        return f" with {self.settings}" if self.settings else ""

    @property
    def _alone(self) -> list[TrialRow]:
        """The rows with the least Cleave."""
        return min(groups(self.rows, lambda row: row.cleave).items())[1]

    @property
    def measure(self) -> Measure:
        return Measure(self.has_bonus)

    @property
    def sentences(self) -> list[str]:
        return list(sentences(self.rule + self._with, self.rows, self.measure, self.twins))

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def findings(self) -> tuple[object, ...]:
        return self.flaws.findings

    def document(self) -> dict[str, Any]:
        flaws = self.flaws.document()
        return {
            "verdict": self.verdict,
            **{name: flaws[name] for name in ("findings", "intended")},
            "rows": msgspec.json.decode(msgspec.json.encode(self.rows)),
            **{name: getattr(self, name) for name in ("rule", "title", "game", "fights", "seed")},
            "notes": list(self.notes),
        }

    def sheet(self) -> Table:
        head = ["level", "encounter", "foes", "stunt", "cleave", "never", "best", "used", "worth", "worth_never"]
        rows = [[*(getattr(row, name) for name in head), *(row.worth_interval or (None, None))] for row in self.rows]
        return Table([*head, "worth low", "worth high"], rows)

    def _verdict(self) -> list[Block]:
        first, *others = self.sentences
        return [Text(first, "verdict"), *([Text(" ".join(others))] if others else [])]

    def _tables(self) -> Iterator[Table]:
        for cleave, rows in groups(self.rows, lambda row: row.cleave).items():
            stunts, table = list(groups(rows, lambda row: row.stunt)), list[list[Cell]]()
            for (level, encounter), own in groups(rows, lambda row: (row.level, row.encounter)).items():
                table.append([str(level), encounter, percent(own[0].never, 0), *map(self._cell, own)])
            title = f"Each stunt's worth in {self.measure.unit}, and its share of turns"
            yield Table(
                ["level", "against", "wins without", *stunts],
                table,
                title + f", with {with_value('cleave', cleave)}" * bool(cleave),
                2,
            )

    def _cell(self, row: TrialRow) -> str:
        return f"{self.measure.shown([row]).replace('nothing', '0')} ({percent(row.used, 0)})" if row.used else "-"

    def _tactics(self) -> Iterator[Text]:
        """How each stunt was played where it paid most."""
        for stunt, rows in groups(self._alone, lambda row: row.stunt).items():
            if self.measure.of_stunt(top := max(rows, key=self.measure.of_stunt)) >= self.measure.slight:
                where = f"{capital(stunt)} pays most against {called(top.encounter)} at level {top.level}"
                yield Text(f"{where}. {' '.join(top.tactics)}")

    def _assumptions(self) -> list[Block]:
        fights = groups(self.rows, lambda row: (str(row.level), row.encounter, row.foes))
        return [
            Table(["level", "against", "foes"], list(fights), labels=3),
            *(Text(note, "note") for note in self.notes),
        ]

    def report(self) -> list[Block]:
        title = Text(f"{self.rule}{self._with} on trial in {self.game} (seed {self.seed})", "title")
        return [title, *self._verdict(), *self._tables(), *self._tactics(), *self.flaws.report(), *self._assumptions()]

    def pictures(self) -> list[Chart]:
        alone = self._alone

        def chart(title: str, value: Any, up: str, shape: str) -> Chart:
            panels = {
                f"Against {called(encounter)}": [
                    Line(stunt, [row.level for row in own], [round(value(row), 3) for row in own])
                    for stunt, own in groups(rows, lambda row: row.stunt).items()
                ]
                for encounter, rows in groups(alone, lambda row: row.encounter).items()
            }
            return Chart(title, "level" if len({row.level for row in alone}) > 1 else "", panels, up, shape)

        up = "bonus to hit (the scale ends at +10)" if self.has_bonus else self.measure.unit
        return [
            chart(
                f"What each stunt is worth, {'with' if alone[0].cleave else 'without'} Cleave",
                self.measure.of_stunt,
                up,
                "+.1f",
            ),
            chart("How often it is worth trying", lambda row: row.used, "share of the party's turns", ".0%"),
        ]

    def _parts(self) -> tuple[str, list[Block], list[Block]]:
        """A post's title, and what goes before its charts and after them."""
        flaws = [block for block in self.flaws.report() if isinstance(block, Table) or block.tone != "item"]
        opening = [*self._verdict(), Text("The rule", "title"), Text(self.about or "Its file is at the end.")]
        opening.append(Text("What it is worth", "title"))
        closing = [*self._tables(), *self._tactics(), *flaws, Text("What this rests on", "title")]
        closing += [*self._assumptions(), Text("The rule's file", "title"), Text(self.text, "verbatim")]
        return f"{self.title}{self._with}, put on trial", opening, closing

    def post(self, figures: Sequence[str], link: str = "") -> str:
        """The post as a web page, with these drawings of its `pictures`, and any `link` by which to run it again."""
        title, opening, closing = self._parts()
        drawn = "".join(f"<figure>{figure}</figure>" for figure in figures)
        body = f"<h1>{escape(title)}</h1>{to_markup(opening, 'html')}{drawn}{to_markup(closing, 'html')}"
        body += f'<p><a href="{escape(link)}">{_AGAIN}</a></p>' if link else ""
        return f"{_HEAD}<title>{escape(title)}</title><style>{_STYLE}</style>\n{body}</html>\n"

    def save(self, path: files.PathLike, *, overwrite: bool = False, link: str = "") -> None:
        """Write a post. One in Markdown has its charts in files beside it."""
        name, (title, opening, closing) = Path(path), self._parts()
        if post_kind(path) != ".md":
            post = self.post([charts.draw(chart, "svg").decode() for chart in self.pictures()], link)
            files.write(path, sealed(post.encode()), overwrite=overwrite)
            return
        beside = {name.with_name(f"{name.stem}-{n}.png"): chart for n, chart in enumerate(self.pictures(), 1)}
        links = "".join(f"\n![{chart.title}]({quote(file.name)})\n" for file, chart in beside.items())
        start = to_markup([Text(title, "title"), *opening], "md").removeprefix("##")
        post = f"{start}{links}\n{to_markup(closing, 'md')}\n" + f"\n[{_AGAIN}]({link})\n" * bool(link)
        for file in beside:
            files.check_spare(file, overwrite=overwrite)
        files.write(path, sealed(post.encode()), overwrite=overwrite)
        for file, chart in beside.items():
            charts.save(chart, file, overwrite)
