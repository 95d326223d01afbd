"""The log: every ruling as it was made, in SQLite. Nothing in it is ever rewritten or erased."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from derring import files
from derring.attempt.explain import hit_is_open
from derring.attempt.model import Attempt
from derring.catalog.rules import FATES
from derring.errors import InputError, LimitError, MissingError, quote
from derring.ruling.entry import Entry, Marks
from derring.ruling.logbook import EVENING, Log, evenings_length
from derring.ruling.overriding import overrides
from derring.ruling.record import Ruling
from derring.ruling.store import opened
from derring.settings.kinds import Number
from derring.text import key

DEFAULT = "derring-log.sqlite"
_LATEST_UNDO = "SELECT value FROM marks WHERE marks.ruling = rulings.id AND kind = 'undone' ORDER BY id DESC LIMIT 1"
_STANDING = f"'true' IS NOT ({_LATEST_UNDO})"
_SMALL_WORDS = {"a", "an", "the", "at", "by", "from", "his", "her", "its", "in", "of", "off", "on", "to", "with"}
_LONGEST_EVENING = 500  # rulings


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _odds(ruling: Ruling, attempt: Attempt) -> dict[str, str]:
    """The chance of each result, where there is one answer and it can be had."""
    from derring.chances.tally import Tally

    if not (ruling.forbidden or hit_is_open(attempt) or attempt.survey(typical=False).lacking):
        with suppress(LimitError, InputError):  # too many dice, or a fault that these faces did not reach
            tally = Tally(attempt)
            return {fate: str(tally.chance(fate)) for fate in FATES}
    return {}


def record(path: files.PathLike, ruling: Ruling, attempt: Attempt, token: str | None = None) -> None:
    """Add a ruling. One that is sent again under the same token is kept once, as it was first."""
    chances, others = _odds(ruling, attempt), [] if ruling.impossible else overrides(ruling, attempt)
    words = key(f"{ruling.attempt} {ruling.listed or ''} {ruling.attacker} {ruling.target} {ruling.rule}")
    with opened(path, write=True, create=True) as db:
        row = (token, _now(), words, msgspec.json.encode(ruling).decode(), json.dumps(chances))
        added = db.execute("INSERT OR IGNORE INTO rulings (token, at, words, ruling, odds) VALUES (?, ?, ?, ?, ?)", row)
        if added.rowcount and added.lastrowid:
            _note(db, added.lastrowid, {"others": others})


def mark(path: files.PathLike, number: int, **marks: object) -> Entry:
    """Note what the referee did afterwards. Each keyword is a field of `Marks`."""
    with opened(path, write=True) as db:
        return _mark(db, number, marks)


def _mark(db: sqlite3.Connection, number: int, marks: Mapping[str, object]) -> Entry:
    _entry(db, number)  # which refuses an unknown one
    _note(db, number, marks)
    return _entry(db, number)


def _note(db: sqlite3.Connection, number: int, marks: Mapping[str, object]) -> None:
    rows = [(number, _now(), kind, msgspec.json.encode(value).decode()) for kind, value in marks.items()]
    db.executemany("INSERT INTO marks (ruling, at, kind, value) VALUES (?, ?, ?, ?)", rows)


def _entry(db: sqlite3.Connection, number: int) -> Entry:
    if found := _entries(db, "id = ?", [number]):
        return found[0]
    raise InputError(f"The log has no ruling number {number}.")


def _entries(db: sqlite3.Connection, where: str, values: Sequence[object], last: int = -1) -> list[Entry]:
    query = f"SELECT id, at, ruling, odds FROM rulings WHERE {where} ORDER BY id DESC LIMIT ?"
    entries = {
        number: Entry(number, at, msgspec.json.decode(ruling, type=Ruling), msgspec.json.decode(odds), Marks())
        for number, at, ruling, odds in db.execute(query, [*values, last])
    }
    marks = "SELECT ruling, kind, value FROM marks WHERE ruling >= ? ORDER BY id"
    for number, kind, value in db.execute(marks, [min(entries, default=None)]):
        if number in entries and kind in Marks.__struct_fields__:
            setattr(entries[number].marks, kind, value if kind == "others" else msgspec.json.decode(value))
    return list(entries.values())[::-1]


def entry(path: files.PathLike, number: int) -> Entry:
    with opened(path) as db:
        return _entry(db, number)


def this_evening(path: files.PathLike, after: int = 0) -> Sequence[Entry]:
    """Its rulings `after` one, those that were undone too. There are none once it has ended."""
    if not Path(path).exists():
        return []
    with opened(path) as db:
        recent = "(julianday('now') - julianday(at)) * 86400 < ?"
        if not db.execute(
            f"SELECT 1 FROM (SELECT at FROM rulings ORDER BY id DESC LIMIT 1) WHERE {recent}", [EVENING]
        ).fetchone():
            return []
        return _entries(db, "id >= ?", [after + 1 if after else _evenings_start(db, _LONGEST_EVENING)])


def _evenings_start(db: sqlite3.Connection, most: int = -1) -> int:
    """The first ruling of the last evening in the log, looking no further back than the `most` latest."""
    latest = db.execute("SELECT id, at FROM rulings ORDER BY id DESC LIMIT ?", [most]).fetchall()
    return int(latest[evenings_length(at for _, at in latest) - 1][0]) if latest else 0


def log(
    path: files.PathLike | None = None,
    *,
    undo: bool = False,
    find: str | None = None,
    last: int | None = None,
    tonight: bool = False,
) -> Log:
    """The rulings that stand, oldest first. `find` keeps those with all its words; `undo` marks the latest of them."""
    path, words = path or DEFAULT, key(str(find or "")).split("-")[:20]
    if find and not any(words):
        raise InputError(f"{quote(find)} has no words to look for.")
    words = [word for word in words if word not in _SMALL_WORDS] or words
    wanted = f"id >= ? AND {_STANDING}" + " AND instr(words, ?)" * len(words)
    with opened(path, write=undo) as db:
        undone, values = None, [_evenings_start(db) if tonight else 0, *words]
        if undo:
            if not (latest := _entries(db, wanted, values, 1)):
                raise MissingError(f"{path} has no ruling to undo{' with those words' if find else ''}.")
            undone = _mark(db, latest[0].id, {"undone": True})
        found = _entries(db, wanted, values, -1 if last is None else Number(0, 2**62).read("last", last))
    return Log(tuple(found), undone, searched=bool(find))


def merge(path: files.PathLike, other: files.PathLike) -> None:
    """Add the rulings of another log that this one lacks, and any marks that it lacks on those that both have."""
    with opened(other) as db:
        rulings = db.execute("SELECT id, at, words, ruling, odds FROM rulings ORDER BY id").fetchall()
        marks = db.execute("SELECT ruling, at, kind, value FROM marks ORDER BY id").fetchall()
        for each in _entries(db, "1", []):  # which refuses a log that could not be shown
            _ = each.result, datetime.fromisoformat(each.at)
    with opened(path, write=True, create=True) as db:
        known: dict[tuple[str, str], list[int]] = {}
        for number, at, ruling in db.execute("SELECT id, at, ruling FROM rulings ORDER BY id"):
            known.setdefault((at, ruling), []).append(number)
        numbers = {}
        for number, *row in rulings:
            twins = known.get((row[0], row[2]))
            insert = "INSERT INTO rulings (at, words, ruling, odds) VALUES (?, ?, ?, ?)"
            numbers[number] = twins.pop(0) if twins else db.execute(insert, row).lastrowid
        noted = set(db.execute("SELECT ruling, at, kind, value FROM marks"))
        rows = [row for number, *rest in marks if (row := (numbers.get(number), *rest)) not in noted and row[0]]
        db.executemany("INSERT INTO marks (ruling, at, kind, value) VALUES (?, ?, ?, ?)", rows)
