"""Mistakes that a user can make. Each message says what is wrong, where, and what to type."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self


class Place(NamedTuple):
    """Where something stands in a file: as a message says it, and its line if that is known."""

    words: str
    line: int = 0


class DerringError(Exception):
    """Any mistake in what derring was given."""

    key = ""  # the key of a file's table at which it was made, where that is known
    line = 0  # of the file, where that is known
    is_public = False  # its numbers give nothing of the foe's away

    def public(self) -> Self:
        self.is_public = True
        return self

    def at(self, where: str | Place) -> Self:
        """The same mistake, which now starts by saying where it was made."""
        words, line = where if isinstance(where, Place) else Place(where)
        self.args, self.line = (f"{words}: {self}" if words else str(self),), self.line or line
        return self


class InputError(DerringError):
    """A name, value, die or formula that cannot be used."""


class FileError(DerringError):
    """A file that cannot be read or written, or whose shape is wrong."""


class AmbiguousError(DerringError):
    """Text that can be read in more than one way."""


class UnsureError(AmbiguousError):
    """A number that the answer depends on, and that was not read with certainty from a stat block or a sheet."""


class LimitError(DerringError):
    """A job past one of the stated limits."""


class MissingError(DerringError):
    """A fact or a die that the answer depends on, and that nobody gave."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


@contextmanager
def place(where: str | Place) -> Iterator[None]:
    """Say where any mistake inside the block was made."""
    try:
        yield
    except DerringError as error:
        error.at(where)
        raise


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Note the key at which any mistake inside the block was made, so that its line can be found."""
    try:
        yield
    except DerringError as error:
        error.key = key
        raise


def quote(text: object) -> str:
    """A user's text, short enough for a message."""
    line = " ".join(str(text)[:200].split())
    return f'"{line}"' if len(line) <= 80 else f'"{line[:77]}..."'


def join(words: Iterable[object], last: str = "and") -> str:
    *rest, final = [str(word) for word in words] or ["none"]
    return f"{', '.join(rest)} {last} {final}" if rest else final


def nearest(word: object, known: Iterable[str], likeness: float = 0.65) -> str | None:
    from difflib import get_close_matches  # which a command with no mistakes need not wait for

    choices = {choice.casefold(): choice for choice in known}
    close = get_close_matches(str(word)[:80].casefold(), choices, n=1, cutoff=likeness)
    return choices[close[0]] if close else None


def suggest(word: object, known: Iterable[str]) -> str:
    """'Did you mean ...?' for a near miss, and otherwise the choices."""
    listed = list(dict.fromkeys(known))
    if close := nearest(word, listed):
        return f'Did you mean "{close}"?'
    return f"Choose from: {', '.join(listed[:30])}{', ...' if listed[30:] else ''}." if listed else "There are none."
