"""Small fights, solved by the naive model and then by derring."""

import naive_fight
import pytest
import tomlkit
from conftest import write

import derring

HERO = {"name": "Hero", "fighter": True, "level": 9, "hp": 4, "attack": 5, "ac": 14, "damage": "1d3"}
FOE = {"name": "Foe", "hp": 4, "attack": 3, "ac": 13, "damage": "1d2", "hd": 1}
RATS = {"name": "Rat", "hp": 1, "count": 3}


def fight(party=({},), foes=({},), **settings):
    members = {"party": [HERO | each for each in party], "foes": [FOE | each for each in foes]}
    return tomlkit.dumps({"game": "bx", "rule": "attack", "policy": "always", "morale": False} | settings | members)


DUELS = {
    "rolled hit points": fight([{"hp": "2d2"}], [{"hp": "1d4", "damage": "1d2/1d4-2"}], extra_attacks="3/2"),
    "at least 1": fight([{"damage": "1d4-2"}], rule="twenty", stunt="leap"),
    "stances": fight([{"stance": "full-attack"}], [{"stance": "active-defence"}], game="m74", criticals=True),
    "criticals": fight(foes=[{"hp": 8}], rule="twenty", stunt="two-attacks", criticals=True),
    **{f"m74 {s}": fight(rule="m74", stunt=s) for s in ("trip", "disarm", "bleed", "net", "leap")},
    **{f"lesser {s}": fight(rule="gambit", stunt=s, with_damage=True) for s in ("pin", "scream", "bleed", "leap")},
    **{f"cost {s}": fight(rule="gambit", stunt=s, with_damage=True, choice="cost") for s in ("disarm", "two-attacks")},
    **{
        f"reduction {s}": fight([{"reduction": 1}], [{"reduction": 2}], rule="gambit", stunt=s)
        for s in ("bypass", "suplex", "two-attacks")
    },
    "own stunt": fight(rule="gambit", stunt="x", stunts={"x": {"damage": "1d3", "ac": -3, "rounds": "fight"}}),
    "best gambit": fight([{"hp": 3}], [{"damage": "1d3"}], rule="gambit", stunt="net", policy="best"),
    "best of two attacks": fight([{"hp": 1}], rule="m74", stunt="net", policy="best", extra_attacks=2),
    "best foe": fight(rule="twenty", stunt="disarm", foe_policy="best", foe_stunt="leap"),
    "both stunt": fight(rule="twenty", stunt="stun", foe_policy="always", foe_stunt="bleed"),
    "defender suffers": fight(rule="defenders-choice", stunt="suplex", foe_choice="stunt"),
    "defender chooses": fight(rule="defenders-choice", stunt="suplex", foe_policy="best"),
    "margin": fight([{"attack": 11}], [{"hp": 9}], rule="margin", stunt="bypass"),
    "margin and reduction": fight([{"attack": 11}], [{"hp": 6, "reduction": 1}], rule="margin"),
    "runequest": fight([{"hp": 2}], [{"hp": 2}], rule="runequest"),
    "check": fight(rule="level", stunt="two-attacks"),
    "fallback": fight(rule="level", stunt="feint", fallback=True, extra_attacks=2),
}
GROUPS = {
    "cleave": fight(foes=[RATS | {"count": 4}], cleave=2, extra_attacks=2),
    "only fighters cleave": fight([{"hp": 1}, {"name": "Mage", "hp": 1, "fighter": False}], [RATS], cleave=1),
    "sweep": fight(foes=[RATS | {"count": 2}, {"hp": 2, "hd": 2}], sweep=2, cleave=1),
    "sweep in reach": fight(foes=[RATS | {"count": 4}], sweep=2, reach=3, extra_attacks=2),
    "morale": fight(foes=[RATS | {"count": 2, "morale": 5}, {"hp": 2, "morale": 8}], morale=True),
    **{
        how: fight(foes=[{"hp": 2}, {"name": "Ox", "hp": 3}, RATS | {"count": 1, "damage": "3"}], targets=how)
        for how in ("first", "weakest", "strongest")
    },
    **{f"{r} spin": fight(foes=[RATS | {"hp": 2}], rule=r, stunt="spin") for r in ("gambit", "level")},
    "two attacks": fight(foes=[RATS], rule="level", stunt="two-attacks", cleave=1),
    "two a side": fight([{"hp": 1, "count": 2}], [{"hp": 2, "count": 2}], rule="twenty", stunt="flip"),
}


@pytest.mark.parametrize("text", DUELS.values(), ids=DUELS)
def test_duel(text):
    win, lose = naive_fight.solve(text)
    solved = derring.duel(write("fight.toml", text))
    assert 0.02 < win < 0.98, "a foregone fight would agree for the wrong reason"
    assert (solved.win, solved.lose) == pytest.approx((win, lose), abs=1e-9)


@pytest.mark.parametrize("text", GROUPS.values(), ids=GROUPS)
def test_playtest(text):
    [played] = derring.playtest(write("fight.toml", text), fights=200_000, seed=7).to_dict()["results"]
    for name, p in zip(("win", "lose"), naive_fight.solve(text), strict=True):
        assert played[name] == pytest.approx(p, abs=4 * (p * (1 - p) / 200_000) ** 0.5)
