"""Cutting a text into stat blocks: each a name and its labelled values, not yet understood."""

import re
from collections.abc import Sequence

from derring.roster.reader.block import LONGEST, StatBlock
from derring.roster.reader.labels import (
    AFTER,
    ANCHORS,
    FIELDS,
    SECTIONS,
    TELLING,
    WORDS,
    Label,
    find_labels,
    may_be_labelled,
    spelling,
)
from derring.roster.reader.layout import cells, clean, is_title, name_in, title_in, unwrap
from derring.roster.reader.record import Record, is_head

_HEADING = re.compile(r"#+ (?!of |at\b)", re.I)
_NEXT_NAME = re.compile(r"[.;] ([^.;]+[:(])$")
_NEW_PASSAGE = re.compile(  # where nothing above can matter to what follows
    rf"\n(?=#+ (?!(?i:[*_]*(?:of |at\b|(?:{'|'.join(SECTIONS)})[*_: ]*$)))"  # a heading
    r"|(?<=[\d.)\n]\n)\**[A-Z][\w ,'()-]{1,40}\**:\** (?:AC|HD|Init) [-+]?\d"  # a stat line
    r"[^\n]{0,200}[,;] (?:AC|HD|hp|HP|Att|Atk)\b"
    rf"|(?<=[^A-Za-z*_:\n]\n\n)(?!(?i:{'|'.join([*WORDS['sizes'], *SECTIONS])})\b)"  # a name above a block
    r"[A-Z][\w,'()-]*(?: (?:[A-Z\d(][\w,'()-]*|of|the)){0,5}\n(?:[^\n]{1,400}\n){0,5}?(?:Armou?r Class|AC)\b)",
    re.M,
)
_STAT = r"(?:\b[A-Z][A-Za-z]{1,4}:? ?[-+]?\d[^,;]{0,12}|\b\d+ [A-Z][A-Za-z]{1,5})"
_STAT_LINE = re.compile(rf"(?:{_STAT}[,;] ){{3}}|\| -?\d\d? \[\d\d\] \|")
_LIKE_ANOTHER = re.compile(
    r"([A-Z][^:.]{1,40}): (?i:(?:same )?as|like) [a-z ]{2,30},? (?:but|except|with) .*(?i:hp|hd|ac) \d"
)
_AS_ANOTHER = "it is given as a change to another monster. Write its own armour class and hit dice."
_UNKNOWN_LABELS = "it looks like a stat block, but has no labels that derring knows, such as AC and HD. Add them."


def passages(text: str) -> list[str]:
    """Parts of a text that are cut into blocks apart, so that one monster can be found without cutting the rest."""
    return _NEW_PASSAGE.split(text)


def split_blocks(text: str, *, at_least_one: bool = False) -> list[StatBlock]:
    """With `at_least_one`, labels that are too few to be a monster are taken for one if there is no other."""
    cutter = _Cutter()
    for line in unwrap(clean(text)):
        cutter.feed(line)
    real = [block for block in cutter.blocks if block.is_monster] or cutter.blocks[:at_least_one]
    return [variant for block in real for variant in block.variants()]


def _opens_block(line: str, before: str, labels: Sequence[Label]) -> bool:
    """Whether labels that follow these words are a stat block, and not part of a sentence."""
    fields = {label.field for label in labels} - {AFTER}
    telling = len(fields & TELLING)
    if labels[0].field == "name" and " " not in before:
        return True
    if not before:
        return len(fields) > 1 or labels[0].start != labels[0].end  # "4 HD or less" starts a sentence
    if before.rpartition(" ")[2] in WORDS["describing"] and fields.isdisjoint(("attacks", "damage", "thac0")):
        return False  # "Each is LV 1, AC 12, HP 5"
    if before.endswith(":") or is_title(before.rstrip("([,.- ")):
        is_sentence = len(fields) == 1 and line.rstrip(".")[-1].isalpha()  # "Shield: AC 2 against missiles"
        return telling > 1 or ("ac" in fields and not is_sentence)
    is_short = before.count(" ") < 3 and "ac" in fields
    return bool(fields & ANCHORS) and telling >= (2 if is_short else 3)


class _Cutter:
    """Reads line by line. A block ends where a label comes again, or at a name."""

    def __init__(self) -> None:
        self.blocks: list[StatBlock] = []
        self.block: StatBlock | None = None  # the one that may take more labels
        self.owner = StatBlock("")  # the last real monster, to which prose belongs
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
            self.block, self.owner, self.in_labels = None, StatBlock(""), False
        elif like := ": " in line and _LIKE_ANOTHER.match(line):
            self.unreadable(like[1], _AS_ANOTHER)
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
            record = Record("", self.head, row)
            self.owner = record.block()
            self.owner.name = self.owner.name or title_in(self.between, self.heading)
            self.blocks += [] if record.is_total else [self.owner]
            self.block, self.in_labels = None, False
        return bool(self.head)

    def stat_line(self, line: str) -> bool:
        if not (may_be_labelled(line) and (labels := find_labels(line))):
            return False
        block, before = self.block, line[: labels[0].start].strip("| ")
        if block and self.continues(block, before, labels, ". " in line[labels[0].start : labels[0].end]):
            block.open_value += f" {before[:LONGEST]}".rstrip()
        elif _opens_block(line, before, labels) and not (
            block and labels[0].word in WORDS["ordinary"] and len(labels) == 1
        ):
            block = self.start(before)
        else:
            return False
        self.take(block, line, labels)
        return True

    def continues(self, block: StatBlock, before: str, labels: Sequence[Label], is_sentence: bool) -> bool:
        """Whether a line's labels belong to the block above it."""
        fields = {label.field for label in labels}
        repeated = fields.intersection(block.values)
        is_apart = bool(before or self.between)
        if "name" in fields or repeated & ANCHORS or (repeated and is_apart):
            return False
        if is_apart and labels[0].word in WORDS["ordinary"] and is_sentence:
            return False  # an action that is called "Attack."
        if before:  # the end of a value that was cut by a page or a column
            return before[-1] in ",;" and not self.between
        if not any(map(is_title, self.between)):
            return True
        # A lone title before the block has its numbers is the end of a wrapped value.
        return len(self.between) == 1 and len(block.values.keys() & TELLING) < 2

    def start(self, before: str) -> StatBlock:
        self.block = StatBlock(name_in(before) or title_in(self.between, self.heading))
        self.block.columns = next((cells(line) for line in reversed(self.between) if "|" in line), [])
        self.blocks.append(self.block)
        return self.block

    def take(self, block: StatBlock, line: str, labels: Sequence[Label]) -> None:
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

    def next_on_line(self, block: StatBlock, coming: Sequence[Label]) -> StatBlock:
        value = block.open_value
        name = _NEXT_NAME.search(f". {value}" if block.last == AFTER else value)
        if name and "ac" in block.values and any(label.field == "ac" for label in coming):
            block.open_value = value.removesuffix(name[0])
            return self.start(name[1])
        return block

    def other_line(self, line: str) -> None:
        block = self.block
        if block and self.in_labels and not block.open_value and block.last != AFTER:
            block.open_value = line  # a value below its label
        elif self.is_unknown_monster(line):
            first = re.split(r":| \|", line.lstrip("| "))[0]
            self.unreadable(first if is_title(first) else title_in(self.between, self.heading), _UNKNOWN_LABELS)
        else:
            self.in_labels = False
            self.owner.prose.append(line)
            self.between = [*self.between[-30:], line[:LONGEST].strip("| ")]

    def unreadable(self, name: str, why: str) -> None:
        self.owner = StatBlock(name, why)
        self.blocks.append(self.owner)
        self.block, self.in_labels, self.heading, self.between = None, False, "", []

    def is_unknown_monster(self, line: str) -> bool:
        """A stat line in labels that are not known. Below a monster, it may only list its abilities."""
        if self.in_labels or not (re.search(r"d\d", line[:LONGEST]) and _STAT_LINE.search(line[:LONGEST])):
            return False
        return not (self.owner.is_monster and re.search(r"(?i)\b(?:str|dex|lv|ac|dc)\b", line) and " HP," not in line)
