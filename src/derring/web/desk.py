"""The one saved table: its file, the folder of its own files beside it, and its log. Nothing else is ever written."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from derring import files, limits
from derring.attempt.stored import stored_facts
from derring.catalog.games import Playing
from derring.catalog.rule_file import split_rule
from derring.catalog.rules import Rule
from derring.errors import DerringError, FileError, InputError, LimitError, quote
from derring.roster.table import FILES, TableFile
from derring.text import key

if TYPE_CHECKING:
    from derring.web.editing import Editing

NAME = "Your table"
USUAL_RULE = "gambit"
CHANGED = "The table's file was changed elsewhere meanwhile. The page now shows it as it is, so try again."


class Desk:
    def __init__(self, table: files.PathLike, log: files.PathLike) -> None:
        self.path, self.log = Path(table).absolute(), Path(log).absolute()
        self.folder = self.path.with_name(f"{self.path.stem}-files")
        self._loaded: tuple[object, TableFile] | None = None

    @property
    def text(self) -> str:
        """The file as it is now saved. Until there is one, it is the starter."""
        return files.read_text(self.path if self.path.exists() else files.DATA / "starter.toml")

    @property
    def table(self) -> TableFile:
        text, loaded = self.text, self._loaded
        if not loaded or loaded[0] != (text, _stamps(loaded[1])):
            table = self.parse(text)
            self._loaded = loaded = (text, _stamps(table)), table
        return loaded[1]

    def parse(self, text: str) -> TableFile:
        return TableFile(text, NAME, self.path.parent)

    @property
    def rule(self) -> Rule:
        return rule_of(self.table)

    @property
    def playing(self) -> Playing:
        return self.table.playing(None, self.rule.game)

    def fault(self, text: str) -> DerringError | None:
        """Whatever would stop every ruling at a table of this text."""
        try:
            table = self.table if text == self.text else self.parse(text)
            stored_facts(table, rule := rule_of(table), table.playing(None, rule.game))
        except DerringError as error:
            return error
        return None

    @contextmanager
    def editing(self) -> Iterator["Editing"]:
        """A change to the file as it is now saved. One that would spoil a sound table is refused."""
        from derring.web.editing import Editing

        editing = Editing(before := self.text)
        yield editing
        if (fault := self.fault(editing.text)) and not self.fault(before):
            raise fault
        self.save(editing.text, before)

    def save(self, text: str, before: str) -> None:
        if self.text != before:
            raise FileError(CHANGED)
        if self.path.exists() and not self.path.stat().st_mode & 0o200:
            raise FileError(f"{self.path.name} is read-only, so nothing was changed.")
        files.write(self.path, readable(text), overwrite=True)

    def replace(self, text: str, before: str) -> bool:
        """Save a whole new text. The old one is kept, and this says whether there was one to keep."""
        if is_kept := self.path.exists() and text != before:
            self.keep("earlier-table.toml", before.encode(), "earlier")
        self.save(text, before)
        return is_kept

    def earlier(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted((self.folder / "earlier").glob("*.toml"))}

    def keep(self, name: str, content: bytes, inside: str = "") -> Path:
        """Put a file among the table's own, under a safe name that no other file has."""
        stem, suffix = os.path.splitext(re.split(r"[/\\]", name)[-1])  # noqa: PTH122
        stem, suffix = safe(stem), re.sub(r"[^.a-z0-9]", "", suffix.lower())[:9]
        with files.touching(self.folder, "write in"):
            (self.folder / inside).mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = self.folder / inside / f"{stem}{f'-{number}' * (number > 1)}{suffix}"
            if not path.exists():
                files.write(path, content)
            if path.is_file() and path.read_bytes() == content:
                return path
        raise AssertionError

    def pointer(self, path: Path) -> str:
        """One of the table's own files, as the table's file names it."""
        return path.relative_to(self.path.parent).as_posix()

    def drafts(self) -> dict[str, Path]:
        """By name, the latest to be changed first."""
        found = sorted((self.folder / "drafts").glob("*.toml"), key=lambda path: -path.stat().st_mtime_ns)
        return {path.stem: path for path in found}

    def draft(self, name: str) -> Path:
        if name not in (drafts := self.drafts()):
            raise InputError(f"There is no draft {quote(name)}.")
        return drafts[name]

    def add_draft(self, name: str, text: str) -> str:
        return self.keep(f"{safe(name)}.toml", readable(text), "drafts").stem


def readable(text: str) -> bytes:
    """A table or a rule as it is saved. One that is too large to be read again is refused."""
    if len(content := text.encode(errors="replace")) > limits.TOML_BYTES:
        raise LimitError(f"That is over the limit of {limits.TOML_BYTES // 1_000_000} MB, so it was not saved.")
    return content


def safe(name: str) -> str:
    """A name that any system takes for a file."""
    stem = key(name)[:60] or "untitled"
    return f"{stem}-1" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem) else stem


def rule_of(table: TableFile) -> Rule:
    """The table's rule. One in a file goes by the file's name, and not by its whole path."""
    rule = split_rule(table.rule or USUAL_RULE)[0]
    return rule if rule.shipped else replace(rule, name=Path(rule.name).stem)


def _stamps(table: TableFile) -> list[tuple[int, int]]:
    """What changes when a file that the table has already read does."""
    stamps = []
    listed = [table.path(each) for kind in FILES for each in table.lists[kind]]
    for path in [*listed, Path(table.game)] if table.game else listed:
        with suppress(OSError, ValueError):
            found = path.stat()
            stamps.append((found.st_mtime_ns, found.st_size))
    return stamps
