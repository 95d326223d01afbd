import json

import pytest
from conftest import cases

import derring


def one(text, game=None):
    found = derring.read(text, game).to_dict()
    assert (len(found["monsters"]), found["unread"]) == (1, [])
    return found["monsters"][0]


@pytest.mark.parametrize("case", cases("statblocks.jsonl"), ids=lambda case: case["style"])
def test_each_style_gives_its_reading_or_its_refusal(case):
    if "ambiguous" in case["expect"]:
        found = derring.read(case["text"], case["game"])
        assert (len(found.monsters), len(found.unread)) == (0, 1)
    else:
        monster = one(case["text"], case["game"])
        assert {key: monster[key] for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize(("book", "readings"), [("ose-srd-monsters", "ose"), ("5e-srd-creatures", "5e")])
def test_real_bestiaries_are_read_and_never_misread(shared, book, readings):
    folder = shared / "cases" / "bestiaries"
    found = {monster["name"]: monster for monster in derring.read(folder / f"{book}.md").to_dict()["monsters"]}
    expected = [json.loads(line) for line in (folder / f"{readings}-expected.jsonl").read_text("utf-8").splitlines()]
    assert [{key: found.get(want["name"], {}).get(key) for key in want} for want in expected] == expected


def test_a_missing_field_that_nobody_needs_does_not_sink_the_block():
    girls = one("Rook Girls (3): Init +1; Atk beak +1 melee (1d3); AC 12; HD 1d8; hp 7, 2, 5;")
    assert (girls["name"], girls["count"], girls["hp_each"]) == ("Rook Girls", 3, [7, 2, 5])


def test_alternatives_are_not_added_together():
    guard = one(
        "Guard\nArmor Class 16\nHit Points 11 (2d8 + 2)\nActions\nSword. Melee Weapon Attack: +3 to hit, one target. "
        "Hit: 6 (1d8 + 2) slashing damage, or 7 (1d10 + 2) slashing damage if used with two hands"
    )
    assert guard["damage"] == ["1d8+2"]
