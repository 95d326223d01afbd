"""A row of a sheet or an object of a structured file: cells whose headings are labels, as in text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from derring.roster.reader.account import has_digit
from derring.roster.reader.block import StatBlock
from derring.roster.reader.labels import ANCHORS, FIELDS, TELLING, WORDS, spelling
from derring.roster.reader.layout import clean_cell
from derring.settings.model import Doubt

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(rf"(?i)(?:(\d\d?)[-. ]+)?({'|'.join(_MONTHS)})(?:[-. ]+(\d\d?))?")
_WAYS = {"asc": "aac", "ascending": "aac", "desc": "dac", "descending": "dac"}


class Record(NamedTuple):
    place: str  # such as "row 4"
    head: Sequence[str]
    cells: Sequence[str]
    prose: Sequence[str] = ()
    fault: str = ""

    def given(self) -> list[tuple[str, str]]:
        """Each heading as it is written, with its cell, if that holds anything."""
        pairs = ((title, clean_cell(cell)) for title, cell in zip(self.head, self.cells, strict=False))
        return [(title, cell) for title, cell in pairs if cell]

    @property
    def name(self) -> str:
        words = [(label_of(title), cell) for title, cell in zip(self.head, self.cells, strict=False) if cell.strip()]
        names = [cell for wanted in WORDS["names"] for word, cell in words if word == wanted]
        names += [cell for word, cell in words[:2] if word not in FIELDS and not cell.isdigit()]
        return clean_cell(names[0])[:200] if names else ""

    @property
    def is_total(self) -> bool:
        return spelling(self.name) in WORDS["totals"]

    def block(self) -> StatBlock:
        block = StatBlock(self.name, self.fault)
        block.prose = [clean_cell(line) for line in self.prose]
        for title, cell in self.given():
            word = label_of(title)
            if word in FIELDS:
                block.add(FIELDS[word], word, undated(FIELDS[word], cell))
            elif has_digit(cell):
                named = {FIELDS.get(part, "") for part in word.split() if len(part) > 1}
                for field in ("attacks", "bonus") if word == "actions" else named & {*TELLING, "bonus"}:
                    block.strays[field] = Doubt(f"{title}: {cell}", "is under a heading that derring does not know")
        return block


@lru_cache(maxsize=256)
def label_of(title: str) -> str:
    """The label that a heading or a key stands for: "hitDice", "Max HP" and "AC (desc.)" all have one."""
    word = spelling(re.sub(r"_|(?<=[a-z]{2})(?=[A-Z])", " ", clean_cell(title.replace("_", " "))))
    parts = re.findall(r"[^\s()\[\]/-]+", word)
    if word in FIELDS or not parts:
        return word
    ways = [_WAYS[part] for part in parts if part in _WAYS]
    bare = " ".join(part for part in parts if part not in (*WORDS["qualifiers"], *_WAYS))
    outside = re.sub(r" ?[(\[].*", "", word)
    found = next((each for each in (bare, outside) if each in FIELDS), word)
    return ways[0] if ways and FIELDS.get(found) == "ac" else found


def is_head(row: Sequence[str]) -> bool:
    if any(cell[:1].isdigit() for cell in row):
        return False
    fields = {FIELDS.get(label_of(cell)) for cell in row if len(cell) < 40 and not re.search(r"[ :]\d", cell)}
    return bool(fields & ANCHORS) and len(fields - {None}) > 1


def undated(field: str, cell: str) -> str:
    """A spreadsheet makes dates of 1-8 and 1/2. Whichever it took for the month, the lower number came first."""
    date = _DATE.fullmatch(cell)
    if not date or bool(date[1]) == bool(date[3]) or field not in ("hd", "damage"):
        return cell
    low, high = sorted((_MONTHS.index(date[2].lower()) + 1, int(date[1] or date[3])))
    return f"{low}/{high}" if field == "hd" and (low, high) in ((1, 2), (1, 4), (1, 8)) else f"{low}-{high}"
