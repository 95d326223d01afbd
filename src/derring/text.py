"""Text as people type and paste it, brought to one spelling."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from derring.errors import InputError, quote, suggest

Spelling = TypeVar("Spelling", bound=str)

_ODD = re.compile(r"[^\x00-\x7f]")
_SPELLED = {"½": " 1/2", "¼": " 1/4", "⅛": " 1/8", "×": "x", "≥": ">=", "≤": "<=", "≠": "!=", "−": "-", "’": "'"}


def plain(text: str) -> str:
    """Text with the dashes, signs, fractions and spaces of typeset pages as they would be typed."""

    def typed(match: re.Match[str]) -> str:
        letter = match[0]
        kind = unicodedata.category(letter)
        if letter in _SPELLED or kind in ("Pd", "Cf"):
            return _SPELLED.get(letter, "-" if kind == "Pd" else "")
        return " " if kind == "No" else unicodedata.normalize("NFKC", letter)  # No: a footnote mark is not a digit

    return _ODD.sub(typed, text)


@lru_cache(maxsize=20_000)
def key(name: str) -> str:
    """A name without its capitals, accents and punctuation."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", plain(name[:1000]).casefold()))
    return "-".join(re.findall(r"[^\W_]+", letters))


def one_of(value: object, choices: Iterable[Spelling], what: str) -> Spelling:
    """The choice that a word names, whatever its case."""
    word = re.sub(r"[\s_]+", "-", plain(str(value)[:200]).strip().lower())
    listed = list(choices)
    if word not in listed:
        raise InputError(f"There is no {what} {quote(value)}. {suggest(word, listed)}")
    return next(choice for choice in listed if choice == word)


def capital(text: str) -> str:
    """Text as the start of a sentence. Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    return f"{text.strip()}." if text.strip()[-1:].isalnum() else text.strip()
