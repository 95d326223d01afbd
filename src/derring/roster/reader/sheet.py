"""Sheets of characters or monsters, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from derring import limits
from derring.errors import FileError, LimitError
from derring.roster.reader.account import has_digit
from derring.roster.reader.labels import FIELDS, WORDS
from derring.roster.reader.record import Record, is_head, label_of

Rows = Sequence[Sequence[str]]
NO_HEADINGS = "it has no row of headings. Start it with a row such as: name, class, level, hp, ac."
_TITLE_ROWS = 30  # that may stand above the headings


def _is_head(cells: Sequence[str]) -> bool:
    named = {label_of(cell[:40]) for cell in cells}
    return is_head(cells) or (len(named - {""}) > 1 and not named.isdisjoint(WORDS["names"]))


def separator_of(text: str, separators: str = ",;\t|") -> str | None:
    """The one that makes a row of headings."""
    start = text[:20_000]
    for separator in separators:
        rows = list(islice(_rows(start, separator, strict=False), _TITLE_ROWS))
        if any(map(_is_head, rows)):
            return separator
    return None


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    try:
        yield from csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        if strict:
            raise FileError(f"it cannot be read as CSV: {error}.") from None


def read_csv(text: str) -> list[Record]:
    separator = separator_of(text)
    if not separator:
        raise FileError(NO_HEADINGS)
    return _records(list(_rows(text, separator, strict=True)), "")


def _records(rows: Rows, sheet: str) -> list[Record]:
    """A title above the headings and empty rows are passed over. The headings may run down the first column."""
    across = next((row for row in rows[:_TITLE_ROWS] if _is_head(row)), None)
    down = [row[0] for row in rows[:100] if row]
    line = "row"
    if len(rows) <= 100 and _labels(down) > max(2, _labels(across or ())):
        rows, line = list(zip_longest(*(row for row in rows if any(row[1:])), fillvalue="")), "column"
    records, head = [], list[str]()
    for number, cells in enumerate(rows, 1):
        if (not head or not has_digit("".join(cells))) and _is_head(cells):
            head = list(cells)
        elif head and len(cells) - cells.count("") > 1 and "".join(cells).strip(" -:|"):
            is_ragged = any(cell.strip() for cell in cells[len(head) :])
            fault = "it has more cells than there are headings. Put quotes round text with commas." * is_ragged
            records.append(Record(f"{sheet}{line} {number}", head, cells, fault=fault))
    return records


def _labels(cells: Sequence[str]) -> int:
    return len({label_of(cell[:40]) for cell in cells} & {*FIELDS, "class"})


def read_xlsx(raw: bytes) -> list[Record]:
    """Every worksheet that has headings. A formula gives the value that the spreadsheet last showed."""
    sheets = _worksheets(raw, values=False)
    if any(cell.startswith("=") for rows in sheets.values() for row in rows for cell in row):
        shown = _worksheets(raw, values=True)
        for title, rows in sheets.items():
            for row, values in zip(rows, shown[title], strict=True):
                row[:] = [value or cell for cell, value in zip(row, values, strict=True)]
    found = [_records(rows, f"{title}, " * (len(sheets) > 1)) for title, rows in sheets.items()]
    if not any(found):
        raise FileError(NO_HEADINGS)
    return [record for records in found for record in records]


def _worksheets(raw: bytes, *, values: bool) -> dict[str, list[list[str]]]:
    import warnings
    import zipfile

    import openpyxl

    sheets, room = dict[str, list[list[str]]](), limits.CELLS
    too_large = LimitError(f"it is past the limit of {limits.CELLS:,} cells. Save just the monsters as CSV.")
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).infolist()) > 10 * limits.FILE_BYTES:
            raise too_large
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not matter here
            for sheet in openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=values).worksheets:
                sheet.reset_dimensions()
                for row in sheet.iter_rows(values_only=True):
                    if (room := room - max(1, len(row))) < 0:
                        raise too_large
                    sheets.setdefault(sheet.title, []).append([_text(cell) for cell in row])
    except LimitError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise
        raise FileError("it cannot be opened as an Excel workbook. Save it again as .xlsx or as CSV.") from None
    return sheets


def _text(cell: object) -> str:
    if date := re.fullmatch(r"\d{4}-(\d\d)-(\d\d) 00:00:00", str(cell)):
        import calendar

        return f"{int(date[2])}-{calendar.month_abbr[int(date[1])]}"
    return "" if cell is None else str(cell)
