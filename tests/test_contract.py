"""What every shipped rule, game and stunt must do."""

from collections import Counter
from fractions import Fraction

import pytest
from conftest import RULES, every_ruling, write

import derring
from derring.catalog.definitions import shipped
from derring.catalog.games import load_game
from derring.catalog.stunts import shipped_stunts

COMMON = {"level": 7, "fighter": True, "mage": True, "cleric": True, "defence": 2, "foe_save": 13, "needs_hit": True}
SITUATIONS = [
    COMMON | {"attack": 6, "base": 4, "ac": 13, "naturals": True, "modifier": 1, "criticals": True},
    COMMON | {"attack": 1, "ac": 17, "naturals": False, "fighter": False, "mage": False, "save": 12},
]
OWN = {"tiers": {"difficulty": "daring"}, "skill-check": {"dc": 15, "edge": -1}, "combat-skill": {"start": 4}}


@pytest.mark.parametrize("situation", SITUATIONS, ids=["fighter", "other"])
@pytest.mark.parametrize("rule", RULES)
def test_rolling_every_combination_of_faces_gives_the_odds(rule, situation):
    settings = situation | OWN.get(rule, {})
    rolled = Counter()
    for chance, ruling in every_ruling(rule, settings):
        rolled[ruling.stunt, ruling.hit, ruling.effects] += chance
    (row,) = derring.odds(rule, **settings).to_dict()["rows"]
    assert {(o["stunt"], o["hit"], o["effects"]): Fraction(o["p"]) for o in row["outcomes"]} == rolled


@pytest.mark.parametrize("game", shipped("games"))
@pytest.mark.parametrize("rule", RULES)
def test_four_facts_are_enough_for_odds_that_sum_to_one(rule, game):
    rows = derring.odds(rule, game=game, attack=4, ac=[12, 19], level=[1, 9], fighter=[True, False]).to_dict()["rows"]
    assert len(rows) >= 8
    for row in rows:
        assert sum(Fraction(o["p"]) for o in row["outcomes"]) == 1
        assert all((o["effects"] == 0) == (o["stunt"] == "failure") and o["effects"] <= 3 for o in row["outcomes"])


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_credits_its_origin_and_its_copy_is_the_same_rule(rule):
    (found,) = derring.rules(rule).rules
    assert found.origin
    assert found.about in " ".join(str(derring.rules(rule)).split())
    copy = write("copy.toml", found.text)
    assert (derring.odds(copy).chance("success") == derring.odds(rule).chance("success")).all()


@pytest.mark.parametrize("game", shipped("games"))
def test_a_shipped_game_passes_the_checks_of_a_users_own(game):
    copy = write("copy.toml", (derring.files.DATA / "games" / f"{game}.toml").read_text("utf-8"))
    assert list(load_game(copy).classes) == list(load_game(game).classes)


@pytest.mark.parametrize("stunt", shipped_stunts().values(), ids=lambda stunt: stunt.name)
def test_a_stunt_answers_to_its_names_and_tells_its_effect(stunt):
    for words in (stunt.name, *stunt.called):
        ruling = derring.roll("gambit", f"I {words.upper()}!", attack=3, ac=14, dice=[20, 20])
        assert stunt.describe(stunt.full) in ruling.consequences[0]
