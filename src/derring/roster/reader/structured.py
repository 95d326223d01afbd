"""Monsters in JSON, YAML or TOML. Any object with an armour class, hit dice or hit points is one, at any depth."""

import json
import re
from collections.abc import Iterator, Mapping

from derring import limits
from derring.errors import FileError, LimitError
from derring.roster.reader.account import has_digit
from derring.roster.reader.labels import ANCHORS, FIELDS, WORDS
from derring.roster.reader.mention import Mention, rough
from derring.roster.reader.record import Record, label_of

_DEEPEST = 40
_TOO_DEEP = f"it is nested more than {_DEEPEST} deep. Export just the monsters."


def parse_json(text: str) -> object:
    """One document, or several in a row."""
    decoder, documents, place = json.JSONDecoder(parse_int=str, parse_float=str), [], 0
    try:
        while start := re.compile(r"\S").search(text, place):
            document, place = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise FileError(f"it is JSON with a mistake on line {error.lineno}: {error.msg.lower()}.") from None
    except RecursionError:
        raise LimitError(_TOO_DEEP) from None
    return documents


def parse_yaml(text: str) -> object:
    """Every value stays text, so that +4 keeps its sign, and no tag can make an object."""
    import yaml

    loader, depth = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0
    try:
        for event in yaml.parse(text, loader):  # the compiled loader would overflow its stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise LimitError(_TOO_DEEP)
        return list(yaml.load_all(text, loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 1}" if mark else ""
        raise FileError(
            f"it is YAML with a mistake{where}: {getattr(error, 'problem', 'a stray character')}."
        ) from None


def records_in(data: object, mention: Mention | None = None) -> list[Record]:
    """With a `mention`, an object is passed over if it has a name that does not hold it."""
    return list(_Walk(mention or Mention("")).records(data, "", 0))


class _Walk:
    def __init__(self, mention: Mention) -> None:
        self.mention, self.room, self.count = mention, limits.CELLS, 0

    def step(self, depth: int) -> int:
        self.room -= 1
        if self.room < 0:
            raise LimitError(f"it has over {limits.CELLS:,} values, counting each reference in full. Split it up.")
        if depth > _DEEPEST + 2:  # the list of documents, and a monster's own values, are a step each
            raise LimitError(_TOO_DEEP)
        return depth + 1

    def records(self, data: object, key: str, depth: int) -> Iterator[Record]:
        depth = self.step(depth)
        if isinstance(data, list):
            for each in data:
                yield from self.records(each, "", depth)
        elif isinstance(data, dict):
            name = _name(data)
            if name and not self.mention.is_in(rough(name)) and _has_anchor(data):
                return
            if _has_anchor(data) or (name and self.holds_one(data, depth)):
                self.count += 1
                cells, prose = [("name", name or key)], list[str]()
                self.flatten(data, cells, prose, depth)
                yield Record(f"entry {self.count}", [key for key, _ in cells], [text for _, text in cells], prose)
            else:
                for inner, each in data.items():
                    yield from self.records(each, str(inner), depth)

    def holds_one(self, data: Mapping[object, object], depth: int) -> bool:
        """Whether its numbers are in an object of their own, such as "stats", that has no other name."""
        depth = self.step(depth)
        inner = [each for key, each in data.items() if isinstance(each, dict) and str(key).lower() in WORDS["groups"]]
        return any(_has_anchor(each) or self.holds_one(each, depth) for each in inner)

    def flatten(
        self, data: Mapping[object, object], cells: list[tuple[str, str]], prose: list[str], depth: int
    ) -> None:
        depth = self.step(depth)
        for key, value in data.items():
            title, field = str(key), FIELDS.get(label_of(str(key)))
            entries = [entry for each in (value if isinstance(value, list) else [value]) if (entry := _entry(each))]
            if entries:
                prose += entries
            elif isinstance(value, dict) and not field:
                self.flatten(value, cells, prose, depth)
            elif field != "name" and value is not None:
                cells.append((title, self.text(value, field or "", depth)))
                prose += value.splitlines() if isinstance(value, str) and "action" in title.lower() else []

    def text(self, value: object, field: str, depth: int) -> str:
        """A value as a stat block would print it. A number under an unknown key is kept, and so makes it unsure."""
        depth = self.step(depth)
        if isinstance(value, list):
            return (" or " if field == "ac" else ", ").join(self.text(each, field, depth) for each in value)
        if not isinstance(value, dict):
            return "" if value is None else str(value)
        parts = {label_of(str(key)): self.text(each, field, depth) for key, each in value.items()}
        parts = {word: text for word, text in parts.items() if text and (has_digit(text) or word in WORDS["names"])}
        return " ".join(filter(None, _in_order(parts, field)))


def _in_order(parts: dict[str, str], field: str) -> Iterator[str]:
    def take(kind: str, form: str) -> str:
        word = next((word for word in parts if word in WORDS[kind] or FIELDS.get(word) == kind), None)
        return form.format(parts.pop(word)) if word else ""

    if field == "attacks":
        yield from (take("counts", "{} x"), take("names", "{}"))
        yield re.sub(r"^(?=\d)", "+", take("bonus", "{}"))
        yield take("damage", "({})")
    else:
        yield from (take("values", "{}"), take("damage", "({})"))
    yield from (f"{word} {text}" for word, text in parts.items() if has_digit(text))


def _name(data: Mapping[object, object]) -> str:
    names = {label_of(str(key)): value for key, value in data.items() if isinstance(value, str) and value}
    return next((names[word] for word in (*WORDS["names"], "title") if word in names), "")


def _has_anchor(data: Mapping[object, object]) -> bool:
    return any(FIELDS.get(label_of(str(key))) in ANCHORS for key in data)


def _entry(value: object) -> str:
    """A trait or an action that has a name and a description, as a line of prose."""
    if not isinstance(value, dict) or not (name := _name(value)):
        return ""
    described = next((each for key, each in value.items() if str(key).lower() in WORDS["descriptions"]), None)
    lines = described if isinstance(described, list) else [described]
    text = " ".join(line for line in lines if isinstance(line, str))
    return f"{name.rstrip('.')}. {' '.join(text.split())}" if text else ""
