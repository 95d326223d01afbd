"""Tactics, `best`, and playtests that set like against like."""

import csv

import pytest
from conftest import run, write

import derring

GIANT = {"vs": "hill giant", "seed": 1}


def wins(**settings):
    return [row.win for row in derring.playtest(**settings).results]


def test_best_is_never_worse_than_never():
    never, best = wins(rule="acks", stunt="net", policy="never,best", **GIANT)
    assert best >= never - 0.001


def test_best_sees_what_a_feint_does_for_allies_and_says_so():
    (row,) = derring.playtest(rule="gambit", stunt="feint", policy="best", **GIANT).results
    assert row.win > 0.84
    assert "feint" in row.tactics[0]
    assert "Brannoc" not in row.tactics[0]
    assert row.members[0].stunts_tried == 0 < row.members[3].stunts_tried


@pytest.mark.parametrize("rule", ["gambit", "defenders-choice", "exploit", "margin"])
def test_in_a_duel_best_is_the_solvers(rule):
    duel = {"as_": "brannoc", "vs": "hill giant", "rule": rule, "stunt": "leap", "policy": "best"}
    assert derring.playtest(seed=1, **duel).win == pytest.approx(derring.duel(**duel).win, abs=0.005)


def test_best_in_a_duel_follows_who_is_bloodied():
    outcomes = '[[outcome]]\nwhen = "die <= 1 + 2 * bloodied + foe_bloodied"\nstunt = "success"\ndamage = 9\n'
    rule = write("r.toml", f'[rolls]\ndie = "d6"\n{outcomes}[[outcome]]\nstunt = "failure"')
    duel = {"as_": "brannoc", "vs": "hill giant", "rule": rule, "policy": "best"}
    assert derring.playtest(seed=1, **duel).win == pytest.approx(derring.duel(**duel).win, abs=0.005)


def test_any_is_at_least_as_good_as_each_stunt():
    *named, picked = wins(rule="gambit", stunt="trip,net,feint,any", policy="best", fights=40_000, **GIANT)
    assert picked > max(named) - 0.01
    duel = {"as_": "brannoc", "vs": "ogre", "rule": "m81", "policy": "best"}
    assert derring.duel(stunt="any", **duel).win >= derring.duel(stunt="net", **duel).win
    with pytest.raises(derring.InputError, match="only best"):
        derring.playtest(stunt="any", policy="always")


def test_a_seed_repeats_on_any_number_of_cores():
    one, three = (derring.playtest(stunt="net", policy="best", fights=20_000, cores=n, **GIANT) for n in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_what_is_typed_beats_a_members_own_tactic():
    party = '[[party]]\nname = "A"\nas = "fighter 3"\nac = 16\npolicy = "first"\nstunt = "net"'
    table = write("f.toml", f'rule = "gambit"\npolicy = "never"\n{party}')
    tried = [derring.playtest(table, vs="orc", fights=500, **typed).results[0] for typed in ({}, {"policy": "never"})]
    assert [row.members[0].stunts_tried for row in tried] == [1, 0]


def test_the_shell_teaches_by_default_and_json_does_not():
    assert "The best that was found" in run("playtest", "--fights", "2000").stdout
    assert run("playtest", "--fights", "2000", "--json").stdout.count('"policy": "never"') == 1


def test_a_party_that_never_strikes_is_told_why():
    played = derring.playtest(rule="gambit", stunt="trip", policy="always", fights=200)
    assert played.win == 0
    assert "nobody ever strikes" in " ".join(played.notes)


def test_each_row_is_set_against_its_like():
    played = derring.playtest(as_=["fighter 1 ac 16"] * 2, vs="9 orcs", level="1..9", cleave="0,1", fights=2000, seed=1)
    for without, cleaving in zip(played.results[::2], played.results[1::2], strict=True):
        assert (without.difference, cleaving.difference) == (0, cleaving.win - without.win)
    assert len(str(played).splitlines()) < 45
    assert any(note.startswith("With level=9: ") for note in played.notes)


def test_foes_are_swept_and_rolled():
    given = {"as_": "brannoc", "fights": 60_000, "seed": 1}
    played = derring.playtest(vs="1..4 gnolls", **given)
    assert [row.settings["foes"] for row in played.results] == [f"{n} gnolls" for n in range(1, 5)]
    assert wins(vs="2 gnolls | ogre", **given) == [played.results[1].win, *wins(vs="ogre", **given)]
    rolled = derring.playtest(vs="1d4 gnolls", **given).win
    assert rolled == pytest.approx(sum(row.win for row in played.results) / 4, abs=0.006)
    played.chart("gnolls.svg")
    with pytest.raises(derring.AmbiguousError, match=r"2\.\.8"):
        derring.playtest(vs="2-8 orcs")
    with pytest.raises(derring.InputError, match="at least 1"):
        derring.playtest(vs="1d4-1 orcs")


def test_a_number_before_a_stat_line_is_swept_or_rolled():
    orc, given = "Orc: AC 6 [13], HD 1, Att 1 x spear (1d6)", {"as_": "pell", "fights": 40_000, "seed": 1}
    one, two = wins(vs=f"1..2 {orc}", **given)
    assert [one, two] == wins(vs=f"1 {orc} | 2 {orc}", **given)
    rolled = derring.playtest(vs=f"1d2 {orc}", **given)
    assert rolled.win == pytest.approx((one + two) / 2, abs=0.01)
    assert "number 1d2 for each fight" in " ".join(rolled.notes)


def test_best_keeps_each_member_to_its_own_stunt():
    entry = '[[party]]\nname = "{0}"\nas = "fighter 3"\nac = 15\nstunt = "{0}"\n'
    table = write("f.toml", 'rule = "gambit"\n' + "".join(map(entry.format, ("net", "feint", "trip"))))
    for seed in range(3):
        (row,) = derring.playtest(table, vs="hill giant", policy="best", fights=1000, seed=seed).results
        assert "Net tries net" in " ".join(row.tactics)


def test_one_who_cannot_stunt_is_not_said_to_try():
    given = {"as_": ["fighter 5 ac 16", "cleric 5 ac 16"], "vs": "2 hill giants", "game": "5e", "fights": 2000}
    (row,) = derring.playtest(rule="battle-master", policy="best", seed=1, **given).results
    assert row.members[0].stunts_tried > 0 == row.members[1].stunts_tried


def test_a_sweep_of_levels_says_whose_hit_points_stay():
    notes = derring.playtest(as_=["brannoc", "fighter 1 ac 16"], level="1,9", fights=100).notes
    assert "The level does not change the hit points of Brannoc, since their entries give them." in notes


def test_a_default_that_the_stunt_and_the_plain_attack_share_is_told_once():
    notes = derring.duel(as_="brannoc", vs="ogre", rule="bastionland", policy="always").notes
    assert sum("vigour is 10" in note for note in notes) == 1
    played = derring.playtest(
        as_="brannoc", vs="ogre", rule="bastionland", policy="always", foe_policy="always", fights=10
    )
    assert sum("weapon_die is 8" in note for note in played.notes) == 1


def test_a_sheet_of_different_foes_has_each_ones_figures_under_its_own_name():
    played = derring.playtest(vs="2 orcs | ogre and a goblin", fights=100).format("csv")
    orcs, ogre = csv.DictReader(played.splitlines())
    assert [bool(row[f"{who} falls"]) for row in (orcs, ogre) for who in ("Orc", "Ogre")] == [True, False, False, True]


def _stunned(store):
    """The foe cannot act for as long as the stunts last. With none left, the hero is helpless."""
    spend = "spend = { tricks = 1 }" if store else ""
    rule = f"[resources]\ntricks = {store}\n" * bool(store) + '[rolls]\nany = "d2"\n'
    rule += f'[[outcome]]\nwhen = "any > 0"\nstunt = "success"\n{spend}\n[[outcome]]\nstunt = "failure"'
    fight = 'stunts.hold = { lose_actions = true, rounds = 2 }\nparty = [{ as = "fighter 1", hp = 900, ac = 15 }]\n'
    fight += 'foes = [{ stats = "Brute: AC 12, HD 1, hp 4, damage 90" }]'
    settings = {"rule": write("sure.toml", rule), "game": "bx", "policy": "always", "stunt": "hold", "seed": 1}
    return derring.playtest(write("f.toml", fight), fights=300, **settings).results[0]


def test_a_fight_that_is_locked_by_a_sure_stunt_is_soon_a_draw_unless_the_stunts_run_out():
    locked, ending = _stunned(0), _stunned(700)
    assert (locked.draw, locked.rounds < 500, ending.lose) == (1, True, 1)


@pytest.mark.parametrize("rounds", [10, 100])
def test_a_crowd_that_is_locked_by_a_sure_stun_is_soon_a_draw(rounds):
    fight = f"stunts.hold = {{ lose_actions = true, rounds = {rounds} }}\n"
    fight += 'party = [{ as = "fighter 3", hp = 99, ac = 15, count = 3 }]\nfoes = [{ stats = "orc", count = 3 }]'
    settings = {"rule": write("sure.toml", '[[outcome]]\nstunt = "success"'), "policy": "always", "stunt": "hold"}
    played = derring.playtest(write("f.toml", fight), game="bx", fights=200, seed=1, **settings).results[0]
    assert (played.draw, played.rounds < 400) == (1, True)


def test_one_against_one_is_played_as_well_as_a_duel_is_however_many_turns_it_has():
    two = {"as_": "thief 4 ac 10 hp 7", "vs": "Z: AC 18, HD 1, hp 9, damage 1d8+1", "game": "m81", "rule": "runequest"}
    two |= {"stunt": "scream", "policy": "best", "foe_policy": "always", "foe_stunt": "leap"}
    exact, played = derring.duel(**two), derring.playtest(seed=1, fights=200_000, **two).results[0]
    assert played.win == pytest.approx(exact.win, abs=0.004)
    assert played.tactics == tuple(exact.advice())[:-1]
