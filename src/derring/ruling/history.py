"""The log: every ruling as it was made, in SQLite. Nothing in it is ever rewritten or erased."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from derring import files
from derring.catalog.rules import FATES
from derring.catalog.stunts import key
from derring.errors import FileError, InputError, MissingError
from derring.report.blocks import Block, Table, Text
from derring.report.result import Result
from derring.ruling.record import Ruling
from derring.situation.model import Situation

DEFAULT = "derring-log.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"DRNG")
_SCHEMA = (
    "CREATE TABLE rulings (id INTEGER PRIMARY KEY, token TEXT UNIQUE, at TEXT NOT NULL, words TEXT NOT NULL,"
    " ruling TEXT NOT NULL, odds TEXT NOT NULL)",
    # What the referee did afterwards. Of several marks of one kind, the latest holds.
    "CREATE TABLE marks (id INTEGER PRIMARY KEY, ruling INTEGER NOT NULL REFERENCES rulings, at TEXT NOT NULL,"
    " kind TEXT NOT NULL, value TEXT NOT NULL)",
    "CREATE INDEX marks_by_ruling ON marks (ruling, kind)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)
_STANDING = "NOT EXISTS (SELECT 1 FROM marks WHERE marks.ruling = rulings.id AND kind = 'undone')"
_EVENING = 6 * 3600  # seconds without a ruling that end one


class Entry(Struct, frozen=True, gc=False):
    id: int
    at: str
    ruling: Ruling
    odds: dict[str, str]  # the exact chance of each result, as it stood then
    marks: dict[str, Any]

    @property
    def choice(self) -> str | None:
        return self.marks.get("choice", self.ruling.choice)

    @property
    def result(self) -> str:
        parts = [self.ruling.verdict.lower(), self.choice and f"chose {self.choice}"]
        parts += [f"picked {', '.join(self.marks['picked'])}"] if self.marks.get("picked") else []
        parts += [f"overridden to {self.marks['override']}"] if self.marks.get("override") else []
        return "; ".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        later = {"choice": self.choice, "picked": self.marks.get("picked", []), "override": self.marks.get("override")}
        return {"id": self.id, "at": self.at, **self.ruling.to_dict(), **later, "odds": self.odds}


class Log(Result, frozen=True):
    rulings: tuple[Entry, ...]
    undone: Entry | None = None
    searched: bool = False

    def document(self) -> dict[str, Any]:
        return {"rulings": [entry.to_dict() for entry in self.rulings], "undone": self.undone and self.undone.id}

    def evening(self) -> Sequence[Entry]:
        times = [datetime.fromisoformat(entry.at).timestamp() for entry in self.rulings]
        return self.rulings[max((i for i in range(1, len(times)) if times[i] - times[i - 1] > _EVENING), default=0) :]

    def report(self) -> list[Block]:
        if self.undone:
            return [Text(f"Undone: {self.undone.ruling.heading}: {self.undone.result}.")]
        if not self.rulings:
            return [Text("No ruling in the log has those words." if self.searched else "The log has no rulings.")]
        rows = [
            [e.at[:16].replace("T", " "), e.ruling.heading, ", ".join(str(die.face) for die in e.ruling.dice), e.result]
            for e in self.rulings
        ]
        return [Table(["when", "what", "dice", "ruling"], rows, labels=4), *([] if self.searched else self._luck())]

    def _luck(self) -> Iterator[Block]:
        from fractions import Fraction

        counted = [entry for entry in self.evening() if entry.odds]
        rows = []
        for fate in FATES:
            chances = [float(Fraction(entry.odds[fate])) for entry in counted]
            seen, due = sum(entry.ruling.stunt == fate for entry in counted), sum(chances)
            spread = sum(p * (1 - p) for p in chances) ** 0.5
            luck = (
                "as expected"
                if abs(seen - due) <= 2 * spread + 0.5
                else "unusually " + ("many" if seen > due else "few")
            )
            rows += [[fate, str(seen), f"{due:.1f}", luck]] if due else []
        title = "The last evening's rulings against their exact odds, before any override"
        yield from [Table(["result", "rolled", "expected", "luck"], rows, title)] if rows else []


@contextmanager
def _opened(path: files.PathLike, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. A file that is not a log of ours is refused before anything is written to it."""
    foreign = FileError(f"{path} is not a derring log, and was left as it is. Name another file.")
    with files.touching(path, "open"):
        file = Path(path).resolve()
        if not (create or file.exists()):
            raise FileError(f"There is no log at {path}. Start one with: derring roll ... --log {path}")
        if file.exists() and (not file.is_file() or 0 < file.stat().st_size < 512):
            raise foreign
    try:
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            application, version = (
                db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
            )
            if not file.stat().st_size:
                for statement in _SCHEMA:
                    db.execute(statement)
            elif application != _APPLICATION:
                raise foreign
            elif version > FORMAT:
                raise FileError(f"{path} was written by a newer derring. Upgrade derring to open it.")
            yield db
            db.execute("COMMIT" if write else "ROLLBACK")
    except (sqlite3.Error, msgspec.DecodeError) as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            raise foreign from None
        raise FileError(f"Cannot use the log {path}: {error}.") from None


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def check_log(path: files.PathLike) -> None:
    if Path(path).exists():
        with _opened(path):
            pass


def record(path: files.PathLike, ruling: Ruling, at: Situation, token: str | None = None) -> Entry:
    """Add a ruling. One that is sent again under the same token is kept once, as it was first."""
    from derring.chances.odds import compute

    odds = None if ruling.forbidden or at.survey(typical=False).lacking else compute(at)
    chances = {fate: str(odds.chance(fate)) for fate in FATES} if odds else {}
    words = key(f"{ruling.attempt} {at.stunt.name if at.stunt else ''} {ruling.attacker} {ruling.target} {ruling.rule}")
    with _opened(path, write=True, create=True) as db:
        row = (token, _now(), words, msgspec.json.encode(ruling).decode(), json.dumps(chances))
        added = db.execute("INSERT OR IGNORE INTO rulings (token, at, words, ruling, odds) VALUES (?, ?, ?, ?, ?)", row)
        return _entries(db, "token = ?", [token])[0] if token else _entries(db, "id = ?", [added.lastrowid])[0]


def mark(path: files.PathLike, number: int, kind: str, value: object) -> Entry:
    """Note a choice, effects picked, an override or an undo."""
    with _opened(path, write=True) as db:
        return _mark(db, number, kind, value)


def _mark(db: sqlite3.Connection, number: int, kind: str, value: object) -> Entry:
    _entry(db, number)  # which refuses an unknown one
    db.execute(
        "INSERT INTO marks (ruling, at, kind, value) VALUES (?, ?, ?, ?)", (number, _now(), kind, json.dumps(value))
    )
    return _entry(db, number)


def _entry(db: sqlite3.Connection, number: int) -> Entry:
    if found := _entries(db, "id = ?", [number]):
        return found[0]
    raise InputError(f"The log has no ruling number {number}.")


def _entries(db: sqlite3.Connection, where: str, values: Sequence[object], last: int = -1) -> list[Entry]:
    query = f"SELECT id, at, ruling, odds FROM rulings WHERE {where} ORDER BY id DESC LIMIT ?"
    entries = {
        number: Entry(number, at, msgspec.json.decode(ruling, type=Ruling), msgspec.json.decode(odds), {})
        for number, at, ruling, odds in db.execute(query, [*values, last])
    }
    marks = "SELECT ruling, kind, value FROM marks WHERE ruling >= ? ORDER BY id"
    for number, kind, value in db.execute(marks, [min(entries, default=None)]):
        if number in entries:
            entries[number].marks[kind] = msgspec.json.decode(value)
    return list(entries.values())[::-1]


def entry(path: files.PathLike, number: int) -> Entry:
    with _opened(path) as db:
        return _entry(db, number)


def log(path: files.PathLike = DEFAULT, *, undo: bool = False, find: str = "", last: int | None = None) -> Log:
    """The rulings that stand, oldest first. `find` keeps those with all its words; `undo` marks the latest of them."""
    words = key(find).split("-")[:20]
    wanted = _STANDING + " AND instr(words, ?)" * len(words)
    with _opened(path, write=undo) as db:
        undone = None
        if undo:
            if not (latest := _entries(db, wanted, words, last=1)):
                raise MissingError(f"{path} has no ruling to undo{' with those words' if find else ''}.")
            undone = _mark(db, latest[0].id, "undone", True)
        found = _entries(db, wanted, words, -1 if last is None else last)
    return Log(tuple(found), undone, searched=bool(find))
