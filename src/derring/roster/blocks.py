"""Cutting a text into stat blocks: each a name and its labelled values, not yet understood."""

import re
from collections.abc import Iterator, Sequence

from derring.roster.labels import ANCHORS, FIELDS, SECTIONS, Label, clean, find_labels, spelling

_KIND = re.compile(r"(?:tiny|small|medium|large|huge|gargantuan)\b.*,", re.I)  # the line below a 5E name
_HINT = re.compile(r"\b(?:a[acr]|h[dp]|armou?r|hit ?[dp]|defen[sc]e)|\dh[dp]")
_TITLE = re.compile(r"(?:\d+ ?x? )?[^\W\d][^:]{0,58}[^.,;:!?]")
_RULED = re.compile(r"[-=|:+ ]*")
_TELLING = {*ANCHORS, "attacks", "damage", "thac0", "morale"}
_NAME_COLUMNS = ("name", "monster", "creature", "character", "npc", "")


class Block:
    def __init__(self, name: str) -> None:
        self.name = name
        self.values: dict[str, str] = {}
        self.words: set[str] = set()  # its labels as written, some of which betray the game
        self.prose: list[str] = []
        self.last = ""

    def add(self, field: str, word: str, value: str) -> None:
        self.last = f"{field} again" if self.values.get(field) else field
        self.values[self.last] = value
        self.words.add(word)

    @property
    def is_monster(self) -> bool:
        """A stray label or two in a description is not."""
        anchors = [self.values[field] for field in ANCHORS if field in self.values]
        if self.name and any(value[:1].isdigit() for value in anchors):
            return True
        return bool(anchors) and len(self.values.keys() & _TELLING) > 1

    def extend(self, more: str) -> None:
        self.values[self.last] = f"{self.values[self.last][:1000]} {more}".strip()


def split_blocks(text: str) -> list[Block]:
    cutter = _Cutter()
    for line in clean(text):
        cutter.feed(line)
    real = [block for block in cutter.blocks if block.is_monster] or cutter.blocks[:1]
    return [variant for block in real for variant in cutter.variants(block)]


def from_row(head: Sequence[str], cells: Sequence[str]) -> Block:
    """A monster that is one row of a table with a column for each label."""
    words = [spelling(title) for title in head]
    named = next((words.index(word) for word in _NAME_COLUMNS if word in words), 0)
    block = Block(cells[named] if named < len(cells) else "")
    for word, cell in zip(words, cells, strict=False):
        if word in FIELDS and cell:
            block.add(FIELDS[word], word, cell)
    return block


def is_head(cells: Sequence[str]) -> bool:
    fields = {FIELDS.get(spelling(cell)) for cell in cells}
    return bool(fields & ANCHORS) and len(fields - {None}) > 1 and not any(cell[:1].isdigit() for cell in cells)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def _titled(text: str) -> bool:
    return all(word[0].isupper() for word in re.findall(r"[^\W\d]{4,}", text)) and text[0].isupper()


class _Cutter:
    """Reads line by line, remembering the title that the next block will take."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.block: Block | None = None
        self.owner = Block("")  # the last real monster, to which prose belongs
        self.title = ""
        self.headed = False  # the title is a heading, which only a name in capitals displaces
        self.wrapped = False  # the last line held labels, so this one may continue it
        self.head: list[str] = []
        self.columns: dict[Block, list[str]] = {}
        self.row: list[str] = []

    def feed(self, line: str) -> None:
        wrapped, self.wrapped = self.wrapped, False
        bare = line.strip("#: ")
        if _RULED.fullmatch(line) or bare.lower() in SECTIONS:
            self.head = self.head if line else []
        elif re.match(r"#+ (?!of |at\b)", line, re.I):
            self.title, self.headed, self.block, self.head, self.owner = bare, True, None, [], Block("")
        elif "|" in line and is_head(_cells(line)):
            self.head = _cells(line)
        elif self.head and "|" in line:
            block = from_row(self.head, _cells(line))
            if len(self.head) == sum(spelling(title) in FIELDS for title in self.head):  # no column of names
                block.name, self.title = self.title, ""
            self.blocks.append(block)
            self.block, self.owner = None, block
        else:
            worth = wrapped or _HINT.search(line.lower())
            labels = find_labels(line if worth or find_labels(line[:40]) else "")
            if not (labels and self.stat_line(line, labels, wrapped)):
                self.other_line(line, wrapped)

    def stat_line(self, line: str, labels: list[Label], wrapped: bool) -> bool:
        before, fields = line[: labels[0].start].strip("| "), {label.field for label in labels}
        whole = (len(fields) > 1 and "ac" in fields) or (len(fields) > 2 and fields & ANCHORS)
        block = self.block
        fresh = not block or bool(fields & block.values.keys())
        if block and fields & ANCHORS and "ac" in block.values:
            fresh = fresh or bool(self.title) or (before.endswith(":") and not before[0].isdigit())
        if before and not whole and (fresh or not wrapped) and not (before.endswith(":") and len(fields) > 1):
            return False
        if block is None or fresh or (before and not wrapped):
            block = self.start(before)
        elif before:
            block.extend(before)
        for label, following in zip(labels, [*labels[1:], None], strict=True):
            if label.field in block.values and (name := re.search(r"[.;] ([^.;]+):$", block.values[block.last][-99:])):
                block.values[block.last] = block.values[block.last].removesuffix(name[0])
                block = self.start(name[1])  # the next monster, on the same line
            block.add(label.field, label.word, line[label.end : following and following.start].strip("| ")[:1000])
        if block.is_monster:
            self.owner = block
        elif self.owner is not block:
            self.owner.prose.append(line)
        self.wrapped = True
        return True

    def start(self, before: str) -> Block:
        name = re.split(r"(?<=[a-z)]{3})[.!?] ", before[-200:].rstrip(":(,;-.| "))[-1]
        self.block = Block(" ".join(name.split()[-8:]) or self.title)
        if not name:
            self.title, self.headed, self.columns[self.block] = "", False, self.row
        elif not self.headed:
            self.title = ""
        self.blocks.append(self.block)
        return self.block

    def other_line(self, line: str, wrapped: bool) -> None:
        if wrapped and self.block:
            value = self.block.values[self.block.last]
            unfinished = not value or value.count("(") > value.count(")") or value.endswith((" and", " or", "/"))
            if unfinished or not (line[0].isupper() or value.endswith(".")):
                self.block.extend(line.strip("| "))
                self.wrapped = True
                return
        self.owner.prose.append(line)
        name = line.strip("|:[] ")
        if "|" in name:
            self.row = _cells(line)
        elif _TITLE.fullmatch(name) and not _KIND.match(name) and (_titled(name) or not self.title):
            self.title, self.headed = name, False
            self.block = self.block if self.block and self.block.values.keys() & ANCHORS else None

    def variants(self, block: Block) -> Iterator[Block]:
        """A table with a named column for each of several monsters is several blocks."""
        count = len(_cells(block.values.get("ac", "")))
        names = self.columns.get(block, [])[-count:]
        if count == 1 or len(names) != count:
            yield block
            return
        for column, name in enumerate(names):
            variant = Block(name if block.name.lower() in name.lower() else f"{block.name}, {name}")
            variant.words, variant.prose = block.words, block.prose
            for field, value in block.values.items():
                cells = _cells(value)
                variant.values[field] = cells[column] if len(cells) == count else value
            yield variant
