"""One monster's labelled values, not yet understood."""

from collections.abc import Iterator

from derring.roster.reader.labels import ANCHORS, TELLING
from derring.roster.reader.layout import cells
from derring.settings.model import Doubt

LONGEST = 1000  # of a value that is read, so that the work on each is bounded


class StatBlock:
    def __init__(self, name: str, fault: str = "") -> None:
        self.name, self.fault = name, fault  # with a fault, it looks like a monster and cannot be read
        self.values: dict[str, list[str]] = {}  # all that is printed for each field
        self.strays: dict[str, Doubt] = {}  # by field, a column that may be it under a heading that is not known
        self.words: set[str] = set()  # its labels as written, some of which betray the game
        self.prose: list[str] = []
        self.columns: list[str] = []  # the names above it, if it is a table of several monsters
        self.last = ""  # the field that was added last

    def add(self, field: str, word: str, value: str) -> None:
        self.values.setdefault(field, []).append(value[:LONGEST])
        self.words.add(word)
        self.last = field

    @property
    def open_value(self) -> str:
        """The value that was added last, which later lines may go on with."""
        return self.values[self.last][-1]

    @open_value.setter
    def open_value(self, value: str) -> None:
        self.values[self.last][-1] = value[:LONGEST]

    def texts(self, field: str) -> list[str]:
        return list(dict.fromkeys(filter(None, self.values.get(field, ()))))[:10]

    def absorb(self, other: "StatBlock") -> None:
        """Take in another printing of the same monster. Where the two differ, the field will be unsure."""
        for field, texts in other.values.items():
            self.values.setdefault(field, []).extend(texts)
        self.words |= other.words
        self.prose = self.prose or other.prose

    @property
    def is_monster(self) -> bool:
        """A stray label or two in a description is not."""
        anchors = [self.values[field][0] for field in ANCHORS if field in self.values]
        if self.fault or (self.name and any(value[:1].isdigit() for value in anchors)):
            return True
        return bool(anchors) and len(self.values.keys() & TELLING) > 1

    def variants(self) -> Iterator["StatBlock"]:
        """A table with a named column for each of several monsters is several blocks."""
        count = self.values.get("ac", [""])[0].count("|") + 1
        if not 1 < count <= len(self.columns):
            yield self
            return
        for column, name in enumerate(self.columns[-count:]):
            variant = StatBlock(name if self.name.lower() in name.lower() else f"{self.name}, {name}")
            variant.words, variant.prose = self.words, self.prose
            for field, texts in self.values.items():
                variant.values[field] = [row[column] if len(row := cells(text)) == count else text for text in texts]
            yield variant
