"""Blocks as plain text of a given width. No figure is ever cut: a wide table continues below."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from derring.report.blocks import Bar, Block, Cell, Table, Text, written

_STYLES = {"title": "\x1b[1m", "verdict": "\x1b[1m", "note": "\x1b[2m"}
_BAR = 20


def printable(text: str) -> str:
    """Text from a stranger's file, without the codes that would steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def to_text(blocks: Sequence[Block], width: int = 100, ink: str = "█", colour: bool = False) -> str:
    lines: list[str] = []
    previous = ""
    for block in blocks:
        kind = block.tone if isinstance(block, Text) else "table"
        if lines and kind != "item" and (kind != previous or kind in ("table", "title")):
            lines.append("")
        previous = kind
        drawn = _table(block, width, ink) if isinstance(block, Table) else _paragraph(block, width)
        style = _STYLES.get(kind) if colour else None
        lines += [f"{style}{printable(line)}\x1b[0m" if style else printable(line) for line in drawn]
    return "\n".join(lines)


def _paragraph(block: Text, width: int) -> list[str]:
    if block.tone == "verbatim":
        return block.text.splitlines()
    first, rest = ("  ", "    ") if block.tone == "item" else ("", "")
    return textwrap.wrap(block.text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _table(table: Table, width: int, ink: str) -> Iterator[str]:
    def drawn(cell: Cell) -> str:
        if isinstance(cell, Bar):
            return f"{written(cell):>6} {ink * round(cell.chance * _BAR):<{_BAR}}"
        return " ".join(written(cell).split())

    grid = [list(table.head), *([drawn(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    labels = list(range(table.labels))
    room = width - sum(size + 2 for size in widths[table.labels : table.labels + 1])
    while labels and sum(widths[i] + 2 for i in labels) - 2 > room and max(widths[: table.labels]) > 12:
        widths[max(labels, key=widths.__getitem__)] -= 1  # long labels wrap
    pages = [labels.copy()]
    for column in range(table.labels, len(widths)):
        if len(pages[-1]) > len(labels) and sum(widths[i] + 2 for i in pages[-1]) + widths[column] > width:
            pages.append(labels.copy())
        pages[-1].append(column)
    left = {*labels, *(i for row in table.rows[:1] for i, cell in enumerate(row) if isinstance(cell, Bar))}

    yield from textwrap.wrap(table.title, width)
    for number, page in enumerate(pages):
        if number:
            yield ""
        for row in [grid[0], ["-" * size for size in widths], *grid[1:]]:
            cells = {i: textwrap.wrap(row[i], widths[i]) if len(row[i]) > widths[i] else [row[i]] for i in page}
            for line in range(max(map(len, cells.values()))):
                parts = ((i, "".join(cells[i][line : line + 1])) for i in page)
                yield "  ".join(f"{part:{'<' if i in left else '>'}{widths[i]}}" for i, part in parts).rstrip()
