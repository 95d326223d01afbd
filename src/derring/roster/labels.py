"""Finding the labels in a line of a stat block. Which words are labels is data, in labels.toml."""

import re
from typing import NamedTuple

from derring import files
from derring.dice.notation import plain

_DATA = files.parse_toml(files.read_text(files.DATA / "labels.toml"))
FIELDS: dict[str, str] = {label: label for label in _DATA["skip"]["labels"]} | {
    label: label if field == "special" else field for field, labels in _DATA["read"].items() for label in labels
}
SPECIAL: list[str] = _DATA["read"]["special"]
SECTIONS: list[str] = _DATA["skip"]["sections"]
SIGNS: dict[str, list[str]] = _DATA["signs"]
ARMOUR = {word: kind for kind, words in _DATA["armour"].items() for word in words}
ANCHORS = {"ac", "hd", "hp"}  # no monster is without one of these

_FIRST_WORDS = {re.split("[ /(-]", label)[0] for label in FIELDS}
_WORD = re.compile(r"(?<![\w'#/])(?:[a-z#%]+0?|(\d[\d+/-]{0,5})\** ?(hd|hit dice|hp|hit points)\b(?! ?:? ?\d))")
_REST = re.compile(r"[a-z#%./() -]{0,24}0?")
_NUMBER = r"[-+(\[]? ?\d"
_VALUES = {  # how a value starts, where no colon says that the word before it is a label
    "ac": rf"{_NUMBER}|as |like |none|un|leather|chain|plate",
    "attacks": r"[\w\[(+]",
    "damage": r"\(?d?\d|by weapon|as weapon|weapon",
    "hd": r"d?\d",
} | dict.fromkeys(("hp", "level", "thac0", "bonus", "morale", "actions", "reduction"), _NUMBER)


class Label(NamedTuple):
    field: str
    word: str
    start: int
    end: int  # where its value starts


def clean(text: str) -> list[str]:
    """Lines without Markdown's emphasis and links, and with plain dashes and single spaces."""
    text = re.sub(r"\]\([^()\n]{0,300}\)", "]", plain(text).replace("\t", " | "))
    text = re.sub(r"</?(?:b|i|em|strong|br|p|span) ?/?>|[*_`\\]", "", text)
    return [" ".join(line.split()).lstrip(">• ").removeprefix("- ") for line in text.splitlines()]


def spelling(text: str) -> str:
    return " ".join(text.lower().replace(".", " ").split()).strip(": ")


def find_labels(line: str) -> list[Label]:
    """Labels stand after punctuation or a number, and outside brackets. The first may follow a name."""
    lower = line.lower() if len(line.lower()) == len(line) else line.encode("ascii", "replace").decode().lower()
    found: list[Label] = []
    depth = seen = 0
    for word in _WORD.finditer(lower):
        start = word.start()
        if not (word[1] or word[0] in _FIRST_WORDS) or (found and start < found[-1].end):
            continue
        if found:
            depth = max(0, depth + lower.count("(", seen, start) - lower.count(")", seen, start))
        seen, before = start, lower[max(0, start - 3) : start].rstrip()[-1:]
        apart = not before.isalpha() or not found or (start == found[-1].end and found[-1].field not in _VALUES)
        if depth or not (label := _label(lower, word)):
            continue
        shouted = line[start : start + 2].isupper() or ":" in lower[start : label.end]
        placed = apart and (found or not before.isalpha() or label.field in ANCHORS)
        own_value = word[1] and found and start == found[-1].end  # "HD 1hp" is one value
        if (placed or (shouted and len(label.word) > 1)) and not own_value:
            found.append(label)
    return found


def _label(lower: str, word: re.Match[str]) -> Label | None:
    start = word.start()
    if word[1]:  # the number comes first, as in 4HD
        return Label(FIELDS[word[2]], word[2], start, start)
    ahead = _REST.match(lower, start)
    assert ahead
    ends = [match.end() for match in re.finditer(r"[a-z#)]+0?", ahead[0])]
    for end in reversed(ends):
        if (text := spelling(ahead[0][:end])) in FIELDS:
            gap = re.match(r"\.?(?: ?\([a-z ]{1,12}\)(?=:))? ?([:=|])?[ |]*", lower[start + end : start + end + 30])
            assert gap
            end += start + gap.end()
            glued = not gap[0] and len(text) == 1  # d6 is a die
            pattern = _VALUES.get(FIELDS[text], r"[^,;.)]")
            if not glued and (gap[1] or re.match(pattern, lower[end : end + 12]) or (start == 0 and end == len(lower))):
                return Label(FIELDS[text], text, start, end)
    return None
