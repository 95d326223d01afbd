import shutil
from fractions import Fraction as F
from pathlib import Path

import pytest
from conftest import ROOT, RULES, run, write

import derring
from derring.catalog.stunts import shipped_stunts

DUEL, SKIRMISH = (ROOT / "bench" / f"{name}.toml" for name in ("duel", "skirmish"))
SURE = "attack = 30\nac = 10\n"  # with naturals off, this always hits its like
HARMLESS = "attack = -30\nac = 10\ndamage = 1\n"
VARIED = """
game = "bx"
[[party]]
as = "elf 7"
cleric = true
hp = "2d4+4"
ac = 15
reduction = 1
[[foes]]
stats = "Brute: AC 13, HD 3, hp 13, Att 2 x club (1d4)"
reduction = 2
"""


def fight(party, foes, top="", stunts=""):
    text = f'game = "bx"\nnaturals = false\n{top}\n[[party]]\nfighter = true\n{party}\n[[foes]]\n{foes}\n{stunts}'
    return write("fight.toml", text)


def chances(duel):
    return duel.win, duel.lose, duel.draw


def trial(file, fights=20_000, **settings):
    return derring.playtest(file, fights=fights, seed=1, **settings).results[0]


def test_the_baseline_duel_and_skirmish():
    assert chances(derring.duel(DUEL)) == pytest.approx((0.7897884699, 0.2005651825, 0.0096463476), abs=1e-10)
    assert trial(SKIRMISH, 300_000).win == pytest.approx(0.977, abs=0.0015)


def test_one_sure_blow_each_comes_down_to_initiative():
    assert chances(derring.duel(fight(*[SURE + "hp = 1\ndamage = 1"] * 2))) == pytest.approx((5 / 12, 5 / 12, 1 / 6))


@pytest.mark.parametrize("faces", [10, 1])
def test_misses_repeat_the_round(faces):
    p, one = F(faces, 20), f"attack = 0\nac = {21 - faces}\nhp = 1\ndamage = 1"
    draw = p * p / 6 / (1 - (1 - p) ** 2)
    assert chances(derring.duel(fight(one, one))) == pytest.approx(((1 - draw) / 2, (1 - draw) / 2, draw), abs=1e-12)


def test_a_hit_deals_at_least_one_in_a_fight():
    # 1d4-2 fells 2 hit points in one round a quarter of the time, and otherwise in two.
    assert trial(fight(SURE + 'hp = 1\ndamage = "1d4-2"', HARMLESS + "hp = 2")).rounds == pytest.approx(1.75, abs=0.015)


def test_a_gambit_that_decides_everything():
    # Each die hits half the time. Success kills, a reversal kills oneself, and the lesser form does nothing.
    stunt = "[stunts.doom]\ndamage = 9\nlesser = {}"
    file = fight(
        "attack = 0\nac = 10\nhp = 5\ndamage = 1",
        HARMLESS.replace("ac = 10", "ac = 11") + "hp = 5",
        'rule = "gambit"\nstunt = "doom"',
        stunt,
    )
    assert derring.duel(file, policy="always").win == pytest.approx(1 / 2)
    assert derring.duel(file, policy="always", choice="cost").win == pytest.approx(3 / 4)
    assert derring.duel(file, policy="best").win == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "rounds"),
    [
        ({}, 6),
        ({"cleave": 1}, 3),
        ({"cleave": 9}, 1),
        ({"cleave": 1, "cleave_from": 6}, 6),
        ({"extra_attacks": "3/2"}, 4),
        ({"extra_attacks": "2 from 5"}, 3),
        ({"sweep": 1}, 1),
        ({"sweep": 1, "reach": 2}, 3),
        ({"sweep": 1, "sweep_from": 6}, 6),
        ({"rule": "gambit", "stunt": "spin", "policy": "always"}, 1),
        ({"rule": "gambit", "stunt": "two-guards", "policy": "always", "extra_attacks": 3, "cleave": 1}, 2),
    ],
)
def test_features_fell_six_rats_in_so_many_rounds(settings, rounds):
    file = fight(SURE + "level = 5\nhp = 1\ndamage = 1", HARMLESS + 'hp = 1\ncount = 6\nhd = "1/2"')
    assert trial(file, 200, **settings).rounds == rounds


def test_a_reversed_spin_has_everyone_hit_the_attacker():
    def falls(hp):
        file = fight(HARMLESS + f"hp = {hp}", HARMLESS + "hp = 1\ncount = 3")
        return derring.narrate(file, rule="gambit", stunt="spin", policy="always", seed=1).rounds

    assert (len(falls(3)), len(falls(4))) == (1, 2)


def test_morale_is_tested_at_the_first_loss_and_at_half():
    file = fight(SURE + "hp = 1\ndamage = 1", HARMLESS + "hp = 1\ncount = 4\nmorale = 7")
    holds = 21 / 36
    assert trial(file).rounds == pytest.approx(1 + holds + 2 * holds**2, abs=0.04)
    assert trial(file, 100, morale=False).rounds == 4


@pytest.mark.parametrize("stunt", ["leap", "bleed", "net", "two-attacks"])
def test_a_duel_with_ones_mirror_image_is_even(stunt):
    twin = "hp = 3\nattack = 0\nac = 11\ndamage = '1d2/1'"
    both = {"rule": "gambit", "policy": "always", "foe_policy": "always", "choice": "cost", "foe_choice": "cost"}
    solved = derring.duel(fight(twin, twin), stunt=stunt, **both)
    assert solved.win == pytest.approx(solved.lose, abs=1e-12)
    assert solved.win > 0.1


def test_morale_favours_neither_side_and_ignores_those_who_never_fight():
    twins = "hp = 1\nattack = 0\nac = 11\ndamage = 1\ncount = 2\nmorale = 5"
    even = trial(fight(twins, twins))
    assert even.win == pytest.approx(even.lose, abs=0.025)
    foes = f"{HARMLESS}hp = 3\nmorale = 3\n[[foes]]\n{HARMLESS}hp = 1\nmorale = 2"
    assert trial(fight(SURE + "hp = 1\ndamage = 1", foes), 100).rounds == 3


def test_copies_of_a_monster_share_no_state_and_nor_do_fights():
    file = fight(
        SURE + "hp = 1\ndamage = 2",
        HARMLESS + 'name = "Pikeman"\nhp = [4, 2, 6]',
        'rule = "twenty"\npolicy = "always"\ntargets = "weakest"',
    )
    told = [line for lines in derring.narrate(file, seed=1).rounds for line in lines if "damage to" in line]
    assert [line.split("damage to ")[1].split(".")[0] for line in told] == [
        *["Pikeman 2, who is down", "Pikeman 1, who has 2 left", "Pikeman 1, who is down"],
        *["Pikeman 3, who has 4 left", "Pikeman 3, who has 2 left", "Pikeman 3, who is down"],
    ]
    assert trial(file, 500).rounds == 6


def test_a_fight_that_nobody_can_win_is_a_draw():
    file = fight(HARMLESS + "hp = 5", HARMLESS + "hp = 5")
    assert chances(derring.duel(file)) == (0, 0, 1)
    assert trial(file).draw == trial(file, rule="gambit", policy="always").draw == 1


def agree(**settings):
    solved, played = derring.duel(write("fight.toml", VARIED), **settings), trial("fight.toml", **settings)
    for name in ("win", "lose", "draw"):
        low, high = getattr(played, f"{name}_interval")
        # Twice the 95% interval, since some hundreds of figures are compared.
        assert abs(getattr(played, name) - getattr(solved, name)) <= high - low
    return solved


@pytest.mark.parametrize("rule", RULES)
def test_the_simulator_agrees_with_the_solver_under_every_rule(rule):
    settings = {"rule": rule, "stunt": "leap"} | ({"criticals": True} if rule != "bastionland" else {})
    policies = agree(policy="always", **settings).policies
    assert policies["best"][0] >= max(policies["never"][0], policies["always"][0]) - 1e-12
    assert trial("fight.toml", policy="best", **settings).win <= policies["best"][0] + 0.012


@pytest.mark.parametrize("stunt", shipped_stunts())
def test_the_simulator_agrees_with_the_solver_on_every_effect(stunt):
    agree(rule="gambit", with_damage=True, stunt=stunt, policy="always", foe_policy="always")


@pytest.mark.parametrize("fate", ["success", "partial", "reversal"])
@pytest.mark.parametrize("stunt", shipped_stunts())
def test_every_stunt_does_something_in_each_form(stunt, fate):
    def win(result):
        rule = f'[rolls]\nx = "d6"\nswing = "d20 + attack"\n[[outcome]]\nwhen = "x > 3"\nstunt = "{result}"\n'
        rule += '[[outcome]]\nstunt = "failure"\nhit = "hits(swing)"'
        return derring.duel(write("fight.toml", VARIED), rule=write("r.toml", rule), stunt=stunt, policy="always").win

    assert (win(fate) - win("failure")) * (-1 if fate == "reversal" else 1) > 1e-4


def test_a_seed_gives_the_same_answer_on_any_number_of_cores():
    one, three = (derring.playtest(SKIRMISH, fights=10_001, seed=7, cores=n).to_dict() for n in (1, 3))
    assert one == three != derring.playtest(SKIRMISH, fights=10_001, seed=8).to_dict()


def test_a_sweep_says_which_differences_are_beyond_noise():
    results = derring.playtest(SKIRMISH, seed=1, rule="m74,m81:threshold=21", cleave="0,1").results
    assert [(r.settings["rule"], r.settings["cleave"], r.beyond_noise) for r in results] == [
        *[("m74", 0, False), ("m74", 1, True)],
        *[("m81:threshold=21", 0, False), ("m81:threshold=21", 1, True)],
    ]


def test_a_class_with_its_armour_is_not_taken_for_a_stat_block():
    assert "attack +5" in derring.duel(as_="fighter 7 ac 16", vs="ogre").notes[0]


def test_a_result_prints_what_it_assumed_and_left_out():
    text = str(derring.playtest(vs="Adder: AC 6 [13], HD 1, Att 1 x bite (1d4 + poison)", policy="best", fights=10))
    assert all(words in text for words in ("trip: -4 to hit and -2 AC for 2 rounds", "poison"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": "m81", "policy": "always"}, "Fighter: .*needs level"),
        ({"rule": "gambit", "policy": "best", "foe_policy": "best"}, "Only one side"),
        ({"rule": "gambit", "policy": "always", "stunt": "trpi"}, 'mean "trip"'),
        ({"cleeve": 1}, 'mean "cleave"'),
        ({"vs": "2 orcs"}, "playtest"),
        ({"as_": "Titan: AC 14, HD 9, hp 9000, D 1d6", "vs": "Titan: AC 14, HD 9, hp 9000, D 1d6"}, "playtest"),
    ],
)
def test_a_duel_that_cannot_be_had_says_why(settings, message):
    with pytest.raises(derring.DerringError, match=message):
        derring.duel(DUEL, **settings)


def test_a_sweep_needs_the_foes_hit_dice():
    with pytest.raises(derring.MissingError, match="Ogre: sweep needs its hit dice"):
        derring.playtest(DUEL, sweep=1)


def test_an_edited_kernel_is_compiled_afresh_even_where_its_folder_cannot_be_written():
    shutil.copytree(ROOT / "src" / "derring", "copy/derring", ignore=shutil.ignore_patterns("__pycache__"))
    write("copy/derring/fight/__pycache__", "")  # not even root can make a folder here
    env = {
        "PYTHONPATH": str(Path("copy").resolve()),
        "XDG_CACHE_HOME": str(Path("cache").resolve()),
        "NUMBA_CACHE_DIR": "",
    }
    first, second = (run("duel", str(DUEL), "--json", **env) for _ in range(2))
    assert ("Compiling" in first.stderr, second.stderr, second.stdout) == (True, "", first.stdout)
    kernel = Path("copy/derring/fight/kernel.py")
    kernel.write_text(kernel.read_text().replace("turn.tie = drawn == 2", "turn.tie = drawn >= 1"))
    assert run("duel", str(DUEL), "--json", **env).stdout not in ("", first.stdout)


def test_a_members_own_fact_beats_the_file_and_the_command_line_beats_both():
    def win(top, own, **typed):
        file = fight(f"{SURE}hp = 3\ndamage = 1\n{own}", "attack = 0\nac = 10\nhp = 3\ndamage = 1", top)
        return derring.duel(file, rule="skill-check", stunt="leap", policy="always", foe_policy="always", **typed).win

    assert win("skill = 0", "skill = 9") == win("", "skill = 9") == win("", "skill = 0", skill=9) > win("", "skill = 0")


@pytest.mark.parametrize(("armour", "is_doubted"), [("5", True), ("5 [14]", False), ("11", False)])
def test_every_answer_doubts_a_descending_armour_class_in_a_game_that_counts_up(armour, is_doubted):
    two = {"game": "lotfp", "as_": "fighter 4 ac 16", "vs": f"Ogre: AC {armour}, HD 4+1, D 1d10, ML 10"}
    answers = [derring.roll("gambit", **two), derring.odds("gambit", **two), derring.duel(**two)]
    answers += [derring.playtest(fights=10, **two), derring.narrate(**two)]
    assert ["far worse than no armour" in " ".join(str(each).split()) for each in answers] == [is_doubted] * 5
