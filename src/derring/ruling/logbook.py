"""Rulings from the log, laid out for people and for a spreadsheet."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from derring.catalog.rules import FATES, PLAIN_ATTACK
from derring.report.blocks import Block, Table, Text, table_of
from derring.report.result import Result
from derring.ruling.entry import Entry, Marks
from derring.ruling.record import Ruling

EVENING = 6 * 3600  # seconds without a ruling that end one


class Log(Result, frozen=True):
    rulings: tuple[Entry, ...]
    undone: Entry | None = None
    searched: bool = False
    is_public: bool = False  # its report hides the targets' numbers

    def document(self) -> dict[str, object]:
        return {"rulings": [entry.to_dict() for entry in self.rulings], "undone": self.undone and self.undone.id}

    def report(self) -> list[Block]:
        if self.undone:
            return [Text(f"Undone: {self.undone.ruling.heading}: {self.undone.result}.")]
        if not self.rulings:
            return [Text("No ruling in the log has those words." if self.searched else "The log has no rulings.")]
        rows = []
        for entry in self.rulings:
            ruling, when = entry.ruling, entry.at[:16].replace("T", " ")
            rows.append([when, f"{ruling.heading} ({ruling.rule})", entry.dice(is_public=self.is_public), entry.result])
        return [
            Table(["when", "what", "dice", "ruling"], rows, labels=4),
            *self.luck(),
        ]

    def sheet(self) -> Table:
        blank = Entry(0, "", Ruling("failure", False, 0, "", "", "", "", "", ""), {}, Marks())
        rows = [entry.cells(is_public=self.is_public) | entry.ruling.faces() for entry in self.rulings]
        return table_of(rows, blank.cells())

    def luck(self) -> Iterator[Block]:
        from fractions import Fraction

        evening = self.rulings[::-1][: evenings_length(entry.at for entry in reversed(self.rulings))]
        counted = [entry for entry in evening if entry.odds and entry.rolled.rule != PLAIN_ATTACK]
        rows = []
        for fate in () if self.searched or self.is_public else FATES:
            chances = [float(Fraction(entry.odds[fate])) for entry in counted]
            seen, due = sum(entry.ruling.stunt == fate for entry in counted), sum(chances)
            spread = sum(p * (1 - p) for p in chances) ** 0.5
            luck = (
                "as expected"
                if abs(seen - due) <= 2 * spread + 0.5
                else "unusually " + ("many" if seen > due else "few")
            )
            rows += [[fate, str(seen), f"{due:.1f}", luck]] if due else []
        title = "The stunts that are listed for the last evening, against their exact odds and before any override"
        yield from [Table(["result", "rolled", "expected", "luck"], rows, title)] if rows else []


def evenings_length(latest_first: Iterable[str]) -> int:
    """How many of these times fall in the last evening."""
    times = (datetime.fromisoformat(at).timestamp() for at in latest_first)
    length, later = 0, None
    for time in times:
        if later and later - time > EVENING:
            break
        length, later = length + 1, time
    return length
