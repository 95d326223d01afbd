"""The text that a stat block prints for each field, and what several texts for one field come to."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import takewhile
from typing import TypeVar

from derring.roster.reader.account import TWICE, Notes, split
from derring.roster.reader.attack_item import DICE
from derring.roster.reader.block import StatBlock
from derring.roster.reader.labels import FIELDS, SPECIAL, WITH_DICE
from derring.settings.model import Doubt

T = TypeVar("T")
Candidate = tuple[str, Callable[[], T]]  # a text, and what reads it

_NOTHING = re.compile(r"-*|none|nil|n/a|standard")
_SENTENCE_END = re.compile(r"(?<!\b[Nn]o)(?<!\bvs)\. (?=[A-Z])")
_LOOSE = re.compile(r"[a-z]{3}(?<!and)|\dd\d|^[a-z]")  # after a comma, what is no longer part of the value before it
_TRAIT = re.compile(r"([A-Z][\w'-]*(?: [\w'-]+){0,3})(?: \([^)]{0,40}\))?[.:] (?!Melee|Ranged)[\w+-]")
_NOT_TRAITS = {"multiattack", "hit", "name", "source", *FIELDS} - {*SPECIAL}


class Printed:
    def __init__(self, block: StatBlock, notes: Notes) -> None:
        self.block, self.notes = block, notes

    def whole(self, field: str) -> list[str]:
        """Each value that is printed for a field, up to the end of its sentence."""
        sentences = (_SENTENCE_END.split(text)[0] for text in self.block.texts(field))
        return [text for sentence in sentences if (text := sentence.lower().strip(" ,;:.‡†"))]

    def own(self, field: str) -> list[str]:
        """The same, without any words after a comma that have no label of their own."""
        return [_parted(text)[0] for text in self.whole(field) if field == "ac" or not _NOTHING.fullmatch(text)]

    @cached_property
    def loose(self) -> list[list[str]]:
        """After each value, whatever has no label, as in "AC 14, bite +3 (1d4)"."""
        fields = (field for field in self.block.values if field not in (*SPECIAL, *WITH_DICE, "attacks", "damage"))
        return [_parted(text)[1] for field in fields for text in self.whole(field)]

    def loose_like(self, pattern: str) -> list[str]:
        return [part for run in self.loose for part in run if re.fullmatch(pattern, part)]

    @cached_property
    def unlabelled(self) -> list[str]:
        """Each run of loose words with dice, among the values or on a short line below them."""
        below = [line.lower() for line in self.block.prose[:1] if len(line) < 60 and not re.search(r"[:.] |\.$", line)]
        runs = (
            [part for part in run if DICE.search(part) and re.search("[a-z]{3}", part)] for run in (*self.loose, below)
        )
        return [", ".join(run) for run in runs if run]

    def agreed(self, field: str, readings: Iterable[Candidate[T]]) -> T | Doubt | None:
        """What all the texts for one field come to. A column whose heading was not understood may be the field."""
        found = {text: self.notes.read(text, reader) for text, reader in readings}
        if doubt := next((value for value in found.values() if isinstance(value, Doubt)), None):
            return doubt
        if len(set(found.values())) > 1:
            return Doubt(" and ".join(found), TWICE)
        return next(iter(found.values()), self.block.strays.get(field))

    def read(self, field: str, reader: Callable[[str], T], texts: Iterable[str] | None = None) -> T | Doubt | None:
        return self.agreed(
            field, [(text, partial(reader, text)) for text in (self.own(field) if texts is None else texts)]
        )

    def abilities(self) -> list[str]:
        special = [(label, text.lower().strip(" ,;:.")) for label in SPECIAL for text in self.block.texts(label)]
        listed = [
            text if len(label) < 8 else f"{label}: {text}" for label, text in special if not _NOTHING.fullmatch(text)
        ]
        traits = (found[1] for line in self.block.prose[:200] if (found := _TRAIT.match(line)))
        return listed + [trait for trait in map(str.lower, traits) if trait not in _NOT_TRAITS]


def _parted(text: str) -> tuple[str, list[str]]:
    first, *others = split(text, r";|,(?!\d{3}\b)") or [""]
    own = list(takewhile(lambda part: not _LOOSE.search(re.sub(r"^or |\(.*| each", "", part)), others))
    return ", ".join([first, *own]), others[len(own) :]
