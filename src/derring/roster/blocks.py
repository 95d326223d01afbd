"""Cutting a text into stat blocks: each a name and its labelled values, not yet understood."""

import re
from collections.abc import Iterator, Sequence

from derring.roster.labels import AFTER, ANCHORS, FIELDS, SECTIONS, WORDS, Label, find_labels, may_be_labelled, spelling
from derring.roster.layout import cells, clean, is_title, name_in, title_in, unwrap

_HEADING = re.compile(r"#+ (?!of |at\b)", re.I)
_NEXT_NAME = re.compile(r"[.;] ([^.;]+[:(])$")
_TELLING = {*ANCHORS, "level", "attacks", "damage", "thac0", "morale"}
_LONGEST = 1000  # what is kept of a value, so that the work on each is bounded


class Block:
    def __init__(self, name: str) -> None:
        self.name = name
        self.values: dict[str, str] = {}
        self.words: set[str] = set()  # its labels as written, some of which betray the game
        self.prose: list[str] = []
        self.columns: list[str] = []  # the names above it, if it is a table of several monsters
        self.last = ""

    def add(self, field: str, word: str, value: str) -> None:
        self.last = f"{field} again" if self.values.get(field) else field
        self.values[self.last] = value[:_LONGEST]
        self.words.add(word)

    @property
    def is_monster(self) -> bool:
        """A stray label or two in a description is not."""
        anchors = [self.values[field] for field in ANCHORS if field in self.values]
        if self.name and any(value[:1].isdigit() for value in anchors):
            return True
        return bool(anchors) and len(self.values.keys() & _TELLING) > 1

    def variants(self) -> Iterator["Block"]:
        """A table with a named column for each of several monsters is several blocks."""
        count = self.values.get("ac", "").count("|") + 1
        if not 1 < count <= len(self.columns):
            yield self
            return
        for column, name in enumerate(self.columns[-count:]):
            variant = Block(name if self.name.lower() in name.lower() else f"{self.name}, {name}")
            variant.words, variant.prose = self.words, self.prose
            for field, value in self.values.items():
                row = cells(value)
                variant.values[field] = row[column] if len(row) == count else value
            yield variant


def split_blocks(text: str) -> list[Block]:
    cutter = _Cutter()
    for line in unwrap(clean(text)):
        cutter.feed(line)
    real = [block for block in cutter.blocks if block.is_monster] or cutter.blocks[:1]
    return [variant for block in real for variant in block.variants()]


def from_row(head: Sequence[str], row: Sequence[str]) -> Block:
    """A monster that is one row of a table with a column for each label."""
    given = [(spelling(title), cell) for title, cell in zip(head, row, strict=False) if cell]
    names = [cell for word, cell in given if word in WORDS["names"]]
    names += [cell for word, cell in given[:2] if word not in FIELDS and not cell.isdigit()]
    block = Block(names[0] if names else "")
    for word, cell in given:
        if word in FIELDS:
            block.add(FIELDS[word], word, cell)
    return block


def is_head(row: Sequence[str]) -> bool:
    fields = {FIELDS.get(spelling(cell)) for cell in row}
    return bool(fields & ANCHORS) and len(fields - {None}) > 1 and not any(cell[:1].isdigit() for cell in row)


def _opens_block(line: str, before: str, labels: Sequence[Label]) -> bool:
    """Whether labels that follow these words are a stat block, and not part of a sentence."""
    fields = {label.field for label in labels} - {AFTER}
    telling = len(fields & _TELLING)
    if not before:
        return len(fields) > 1 or labels[0].start != labels[0].end  # "4 HD or less" starts a sentence
    if before.endswith(":") or is_title(before.rstrip("([,.- ")):
        is_sentence = len(fields) == 1 and line.rstrip(".")[-1].isalpha()  # "Shield: AC 2 against missiles"
        return telling > 1 or ("ac" in fields and not is_sentence)
    is_short = before.count(" ") < 3 and "ac" in fields
    return bool(fields & ANCHORS) and telling >= (2 if is_short else 3)


class _Cutter:
    """Reads line by line. A block ends where a label comes again, or at a name."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.block: Block | None = None  # the one that may take more labels
        self.owner = Block("")  # the last real monster, to which prose belongs
        self.heading = ""
        self.between: list[str] = []  # the lines since the last heading or label, where the next name is
        self.in_labels = False  # the last line held labels
        self.head: list[str] = []  # of a table with a row for each monster

    def feed(self, line: str) -> None:
        if not line:
            self.in_labels, self.head = False, []
            self.between += [""] if self.between and self.between[-1] else []
        elif line[0] == "|" and self.table_row(line):
            return
        elif not line.strip("-=|:+ ") or line.strip("#: ").lower() in SECTIONS:
            self.in_labels = self.in_labels and "|" in line
        elif line[0] == "#" and _HEADING.match(line):
            self.heading, self.between, self.head = line.strip("#: "), [], []
            self.block, self.owner, self.in_labels = None, Block(""), False
        elif not ("|" in line and self.wide_row(cells(line))) and not self.stat_line(line):
            self.other_line(line)

    def table_row(self, line: str) -> bool:
        """The short way for the commonest line of a bestiary: "| Morale | 7 |" within a block."""
        row = line.split("|")
        if len(row) != 4 or not (self.block is self.owner and self.in_labels):
            return False
        field = FIELDS.get(word := spelling(row[1]))
        if not field or field in self.owner.values:
            return False
        self.owner.add(field, word, row[2].strip())
        return True

    def wide_row(self, row: list[str]) -> bool:
        """A row of a table with a column for each label."""
        if is_head(row):
            self.head = row
        elif self.head:
            self.owner = from_row(self.head, row)
            self.owner.name = self.owner.name or title_in(self.between, self.heading)
            self.blocks.append(self.owner)
            self.block, self.in_labels = None, False
        return bool(self.head)

    def stat_line(self, line: str) -> bool:
        if not (may_be_labelled(line) and (labels := find_labels(line))):
            return False
        block, before = self.block, line[: labels[0].start].strip("| ")
        if block and self.continues(block, before, labels):
            block.values[block.last] += f" {before[:_LONGEST]}".rstrip()
        elif _opens_block(line, before, labels):
            block = self.start(before)
        else:
            return False
        self.take(block, line, labels)
        return True

    def continues(self, block: Block, before: str, labels: Sequence[Label]) -> bool:
        """Whether a line's labels belong to the block above it."""
        fields = {label.field for label in labels}
        repeated = fields.intersection(block.values)
        is_apart = bool(before or self.between)
        if "name" in fields or repeated & ANCHORS or (repeated and is_apart):
            return False
        if before:  # the end of a value that was cut by a page or a column
            return before[-1] in ",;" and not self.between
        if not any(map(is_title, self.between)):
            return True
        # A lone title before the block has its numbers is the end of a wrapped value.
        return len(self.between) == 1 and len(block.values.keys() & _TELLING) < 2

    def start(self, before: str) -> Block:
        self.block = Block(name_in(before) or title_in(self.between, self.heading))
        self.block.columns = next((cells(line) for line in reversed(self.between) if "|" in line), [])
        self.blocks.append(self.block)
        return self.block

    def take(self, block: Block, line: str, labels: Sequence[Label]) -> None:
        """Give a line's values to the block, and to any others that start on the same line."""
        ends = [label.start for label in labels[1:]] + [len(line)]
        for index, (label, end) in enumerate(zip(labels, ends, strict=True)):
            if label.field in block.values or block.last == AFTER:
                block = self.next_on_line(block, labels[index : index + 6])
            value = line[label.end : end].strip("| ")
            block.add(label.field, label.word, value)
            if label.field == "name":
                block.name = value.strip(',;" ')[:80]
        self.in_labels, self.between = True, []
        if block is self.owner or block.is_monster:
            self.owner, self.heading = block, ""

    def next_on_line(self, block: Block, coming: Sequence[Label]) -> Block:
        value = block.values[block.last]
        name = _NEXT_NAME.search(f". {value}" if block.last == AFTER else value)
        if name and "ac" in block.values and any(label.field == "ac" for label in coming):
            block.values[block.last] = value.removesuffix(name[0])
            return self.start(name[1])
        return block

    def other_line(self, line: str) -> None:
        block = self.block
        if block and self.in_labels and not block.values[block.last] and block.last != AFTER:
            block.values[block.last] = line[:_LONGEST]  # a value below its label
        else:
            self.in_labels = False
            self.owner.prose.append(line)
            self.between = [*self.between[-30:], line[:_LONGEST].strip("| ")]
