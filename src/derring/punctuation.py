"""Where things stand in a TOML file, and what is wrong with a line that TOML cannot read."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable

from derring.errors import FileError, quote

Path = tuple[str | int, ...]  # a heading's names, its number if it repeats, and a key

_KEY = r"""[\w-]+|"[^"\n]*"|'[^'\n]*'"""
_TEXT = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_BARE_IN_BRACES = r"""(?<==) ?((?!\s*(?:true|false)\b)[^"'\[\]{},=]*[a-zA-Z%][^"'\[\]{},=]*?)(?= ?(?:,.*)?})"""
_BARE = r"""^([\w-]+ ?=) ?(?!true$|false$)([^"'\[{\s][^"#]*?)(?: *#.*)?$"""


def lines(text: str) -> dict[Path, int]:
    """The line of each heading and each key, by its path in lower case."""
    found: dict[Path, int] = {}
    heading: Path = ()
    repeats = Counter[Path]()
    flat = re.sub(r'(?s)""".*?"""' + r"|'''.*?'''", lambda long: "\n" * long[0].count("\n"), text)
    for number, line in enumerate(flat.lower().split("\n"), 1):
        if title := re.match(r"\s*(\[\[?)([^\[\]=]+)\]\]?\s*(?:#|$)", line):
            heading = tuple(name.strip("\"'") for name in re.findall(_KEY, title[2]))
            found.setdefault(heading[:1], number)
            if title[1] == "[[":
                repeats[heading] += 1
                heading = (*heading, repeats[heading])
            found.setdefault(heading, number)
        elif key := re.match(rf"\s*({_KEY})\s*[=.]", line):
            found.setdefault((*heading, key[1].strip("\"'")), number)
    return found


def _outside_text(slip: str, mended: str | Callable[[re.Match[str]], str]) -> Callable[[str], str]:
    """A repair that leaves whatever is in quotes alone."""

    def repair(line: str) -> str:
        hidden = re.sub(_TEXT, lambda text: f'"{"~" * (len(text[0]) - 2)}"', line)
        for found in reversed(list(re.finditer(slip, hidden))):
            new = found.expand(mended) if isinstance(mended, str) else mended(found)
            line = line[: found.start()] + new + line[found.end() :]
        return line

    return repair


def _whole(slip: str, mended: str | Callable[[re.Match[str]], str]) -> Callable[[str], str]:
    return lambda line: re.sub(slip, mended, line)


def _heading(name: str) -> str:
    return f"[[{name}]]" if name in ("outcome", "plain", "party", "foes", "monsters") else f"[{name}]"


_SLIPS = (
    ("has curly quotes, as a word processor makes them", _whole("[“”„]", '"')),
    ("has curly quotes, as a word processor makes them", _outside_text("[‘’]", '"')),
    ("has a comment that does not start with #", _outside_text(r"^(?://|;|--)|(?<=[\"\]] )//", "#")),
    ("is a heading whose brackets do not match", _whole(r"^(?:\[\[(\w+)\]?|\[?(\w+)\]\])$", r"[[\1\2]]")),
    ("is a heading whose brackets do not match", _whole(r"^(?:\[([\w.-]+)|([\w.-]+)\])$", r"[\1\2]")),
    ("has more than a name in its heading", _whole(r"^(\[\[\w+) ?\d+(\]\])$|^(\[.*\]):$", r"\1\2\3")),
    ("is a heading with no brackets", _whole(r"^(\w+):$", lambda name: _heading(name[1].lower()))),
    ("has round brackets where curly ones belong", _whole(r"^([\w-]+ ?=) ?\( ?([\w-]+ ?=[^=].*?) ?\)$", r"\1 { \2 }")),
    ("has more than a number", _whole(r"^([\w-]+ ?= ?\d+)[%+]$", r"\1")),
    ("has a colon where = belongs", _outside_text(r"(?:^|(?<=[{,]))( ?[\w-]+) ?:=? ?", r"\1 = ")),
    ("has == where = belongs", _whole(r"^([\w-]+) ?== ?", r"\1 = ")),
    ("has a space in a name", _whole(r"^\w+(?: \w+)+(?= ?=)", lambda name: name[0].replace(" ", "_"))),
    ("has no =", _whole(r'^([\w-]+) +(?=["\d{\[])', r"\1 = ")),
    ("needs true or false in small letters", _outside_text(r"(?<==) ?(?i:true|yes|on)(?= ?(?:[,}#]|$))", " true")),
    ("needs true or false in small letters", _outside_text(r"(?<==) ?(?i:false|no|off)(?= ?(?:[,}#]|$))", " false")),
    (
        "has a mark too many",
        _outside_text(r",(?= ?})|(?:(?<=~\")|(?<=[\]\d])|(?<=true)|(?<=false))[,;.](?= ?(?:#|$))", ""),
    ),
    ("lacks a comma", _outside_text(r"(?<=[\"\d}e]) +(?=[\w-]+ ?=[^=].*})|(?<=[\"}]) +(?=[\"{].*\])", ", ")),
    ("lacks its closing }", _whole(r"^([^{}]*\{[^{}]*)$", r"\1 }")),
    ("has text with no quotes round it", _outside_text(_BARE_IN_BRACES, r' "\1"')),
    ("has text with no quotes round it", _whole(_BARE, r'\1 "\2"')),
    ("has quotes that do not pair up", _whole(r"""^([\w-]+ ?=) ?["']?([^"\[{\s][^"]*?)["']?$""", r'\1 "\2"')),
    ("has quotes inside its quotes", _whole(r'(?<== ").*(?="$)', lambda text: text[0].replace('"', "'"))),
)


def _is_sound(line: str) -> bool:
    try:
        tomllib.loads(f"list = [{line}\n]" if line.startswith(("{", '"')) else line)
    except ValueError:
        return False
    return True


def _repair(line: str) -> str:
    """The one slip that spoils a line, or else the several that do."""
    for fault, repair in _SLIPS:
        if _is_sound(mended := repair(line)):
            return f"{fault}. Write it as: {mended}"
    for _, repair in _SLIPS:
        if _is_sound(line := repair(line)):
            return f"has more than one slip of punctuation. Write it as: {line}"
    return ""


def _unclosed(every: list[str]) -> tuple[int, str] | None:
    """The line on which a list or a long text starts and is never ended, and what would end it."""
    opened: list[tuple[int, str]] = []
    text = "\n".join(every)
    for mark in re.finditer(rf'(?s:""".*?""")|"""|{_TEXT}|#.*|[\[\]{{}}]', text):
        if mark[0] in ("[", "{", '"""'):
            opened.append((mark.start(), {"[": "]", "{": "}"}.get(mark[0], mark[0])))
        elif opened and mark[0] == opened[-1][1]:
            opened.pop()
    return (text.count("\n", 0, opened[0][0]) + 1, opened[0][1]) if opened else None


def explain(text: str, error: str) -> FileError:
    """TOML's complaint in a referee's words, with the line and the cure."""
    every = text.rstrip().split("\n")
    place = re.search(r"line (\d+)", error)
    number = min(int(place[1]), len(every)) if place else len(every)
    line = every[number - 1].strip()[:300]
    before = next((n for n in range(number - 1, 0, -1) if re.match(r"\s*[^#\s]", every[n - 1])), number)

    def said(fault: str, number: int = number) -> FileError:
        mistake = FileError(f"line {number}, {quote(every[number - 1])}, {fault}")
        mistake.line = number
        return mistake

    if "Cannot overwrite" in error and not line.startswith("["):
        return said("repeats a name. Keep one, or if a new part starts here, put its [[heading]] above it.")
    if error.startswith("Cannot") and (heading := re.match(r"\[+ ?([\w.-]+)", line)):
        single = (n for n, each in enumerate(every[:number], 1) if each.strip().startswith(f"[{heading[1]}]"))
        cure = f"If there may be several, write each as [[{heading[1]}]]. If not, keep only the first."
        if line.startswith("[[") and (first := next(single, 0)):
            return said(f"needs double brackets, as the others of its kind have. Write it as: [[{heading[1]}]]", first)
        return said(f"repeats a heading. {cure}")
    if "\\" in line and not _is_sound(line):
        return said("has a backslash. Use single quotes round that text, as in 'C:\\games\\party.csv'.")
    if re.fullmatch(r'[^"=]*= ?"[^"]*', line) and every[number:] and re.fullmatch(r'[^"=]*"\s*', every[number]):
        return said('has text that runs on to the next line. Join the two, or put three quotes (""") at each end.')
    if not _is_sound(line) and (cure := _repair(line)):
        return said(cure)
    if odd := re.search(r"[^\t\r -~]", re.sub(r'"[^"]*"|#.*', "", line)):
        return said(f"has the special character U+{ord(odd[0]):04X}. Retype the line in a plain text editor.")
    if line.count("{") > line.count("}"):
        return said("opens a { that it does not close. All from { to } must stand on one line.")
    if "Unclosed array" in error and line.startswith(("{", '"')) and not every[before - 1].rstrip().endswith(","):
        return said("lacks a comma. Put one at its end.", before)
    if unclosed := _unclosed(every):
        return said(f"starts something that is never ended. Put {unclosed[1]} at the end of it.", unclosed[0])
    return said('cannot be read. Write each line as name = 12, name = true or name = "text", or start it with #.')
