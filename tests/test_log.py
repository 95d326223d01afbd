import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from conftest import write

import derring

WRITER = """
import derring, sys
for n in range(int(sys.argv[2])):
    derring.roll("gambit", f"{sys.argv[1]} {n}", attack=3, ac=14, log="log.db")
    print(n, flush=True)
"""


def roll(words, dice, rule="gambit"):
    derring.roll(rule, words, attack=3, ac=14, dice=dice, log="log.db")


def attempts(**how):
    return [entry["attempt"] for entry in derring.log("log.db", **how).to_dict()["rulings"]]


def test_undo_marks_a_ruling_and_erases_nothing():
    roll("trip him", [12, 12]), roll("net it", [1, 1])
    assert attempts(undo=True) == attempts() == ["trip him"]
    with closing(sqlite3.connect("log.db")) as db:
        assert db.execute("SELECT count(*) FROM rulings").fetchone() == (2,)


def test_a_stunt_is_found_by_its_words_or_its_name():
    roll("Knock him down", [12, 12]), roll("100% of the net", [1, 1])
    assert (attempts(find="TRIP"), attempts(find="net 100%"), attempts(find="' OR 1")) == (
        ["Knock him down"],
        ["100% of the net"],
        [],
    )


def test_undo_takes_the_ruling_that_is_searched_for():
    roll("trip him", [12, 12]), roll("net it", [1, 1])
    attempts(undo=True, find="trip")
    assert attempts() == ["net it"]


def test_editing_a_rule_does_not_rewrite_history():
    rule = write("house.toml", derring.rules("twenty").rules[0].text)
    roll("trip", [17], rule)
    Path(rule).unlink()
    (entry,) = derring.log("log.db").to_dict()["rulings"]
    assert (entry["stunt"], entry["odds"]["success"], entry["dice"][0]["face"], entry["inputs"]["threshold"]) == (
        "success",
        "1/5",
        17,
        20,
    )


def test_the_evening_is_set_against_its_odds():
    for _ in range(8):
        roll("trip", [1, 1])
    assert "| reversal | 8 | 2.0 | unusually many |" in derring.log("log.db").format("md")


def test_twenty_writers_at_once_lose_nothing():
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, f"w{n}", "5"], stdout=subprocess.DEVNULL) for n in range(20)
    ]
    assert [writer.wait() for writer in writers] == [0] * 20
    assert sorted(attempts()) == sorted(f"w{n} {i}" for n in range(20) for i in range(5))


def test_a_killed_writer_leaves_every_confirmed_ruling():
    for name in "abc":
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, name, "9999"], stdout=subprocess.PIPE, text=True
        ) as writer:
            confirmed = [writer.stdout.readline() for _ in range(10)]
            writer.kill()
            confirmed += writer.stdout.readlines()
        assert {f"{name} {n.strip()}" for n in confirmed if n.endswith("\n")} <= set(attempts())


@pytest.mark.parametrize(
    "content",
    [
        b"x",
        b"my notes\n" * 500,
        "CREATE TABLE rulings (x)",
        "PRAGMA application_id = 1146244679; PRAGMA user_version = 2",
    ],
)
def test_a_file_that_is_not_a_log_of_this_format_is_left_untouched(content):
    if isinstance(content, str):
        with closing(sqlite3.connect("log.db")) as db:
            db.executescript(content)
    else:
        write("log.db", content)
    before = Path("log.db").read_bytes()
    for attempt in (lambda: roll("trip", [1, 1]), lambda: attempts(undo=True)):
        with pytest.raises(derring.FileError, match=r"not a derring log|newer"):
            attempt()
    assert ([path.name for path in Path().iterdir()], Path("log.db").read_bytes()) == (["log.db"], before)
