import csv
import io
from fractions import Fraction as F
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import RULES, write

import derring


def kinds(rule, **settings):
    return {finding.kind: finding for finding in derring.check(rule, **settings).findings}


def success(row):
    return sum(F(o["p"]) for o in row["outcomes"] if o["stunt"] == "success")


def test_a_comparison_has_one_game_and_makes_checks_pay_for_their_hit():
    rows = derring.compare("m81", "level", as_="fighter 4", ac=14).to_dict()["rows"]
    assert [(row["inputs"]["attack"], success(row)) for row in rows] == [
        (4, F(11, 20) * F(2, 6)),
        (4, F(4, 20) * F(11, 20)),
    ]
    (alone, _) = derring.compare("level", "tiers", as_="fighter 4").to_dict()["rows"]
    assert success(alone) == F(4, 20)


def test_every_rule_can_be_compared_at_once():
    rows = derring.compare(*RULES, as_="fighter 1..14", ac="10..24").to_dict()["rows"]
    assert len(rows) == len(RULES) * 14 * 15


def test_the_sentences_follow_the_numbers():
    said = " ".join(derring.compare("m81", "m81-d6", "gambit", game="m81", level=1, ac=14).to_dict()["summary"])
    assert "Under m81, the thief does better than the fighter." in said
    assert "Under m81 and m81-d6, the fighter gives up no damage" in said
    assert "Under gambit, 33.1% of tries backfire" in said  # the mean of 0.55 and 0.60, each squared


@pytest.mark.parametrize("name", ["=SUM(A1)", "<script>alert(1)</script>", "[a](b) | *c* $x^$"])
def test_a_name_stays_text_everywhere(name):
    table = write("t.toml", f"[[party]]\nname = '{name}'\nas = 'fighter 3'")
    comparison = derring.compare("m74", "m81", as_=[name, "thief 3"], table=table)
    cell = list(csv.reader(io.StringIO(comparison.format("csv"))))[1][1]
    assert cell == ("'" + name if name[0] == "=" else name)
    assert name in [element.text for element in ElementTree.fromstring(f"<p>{comparison.format('html')}</p>").iter()]
    assert all(mark not in comparison.format("md") for mark in ("<script", "[a]", " *c*", "b) | "))
    comparison.chart("chart.svg")
    assert name in [element.text for element in ElementTree.parse("chart.svg").iter()]


def test_charts_are_svg_or_png():
    comparison = derring.compare("m74", "m81", as_="fighter 3", ac=14)
    comparison.chart("chart.PNG")
    assert Path("chart.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(derring.FileError, match="SVG or PNG"):
        comparison.chart("chart.gif")


def test_m81_is_free_for_fighters_and_can_outclass_them():
    found = kinds("m81")
    assert found.keys() == {"free-stunt", "outclassed"}
    example = found["outclassed"].example
    other = derring.odds("m81", as_=f"thief {example['level']}", ac=example["ac"])
    assert derring.odds("m81", **example).chance("success") < other.chance("success")


@pytest.mark.parametrize("rule", ["gambit", "level", "metamagic", "combat-skill"])
def test_check_does_not_cry_wolf(rule):
    assert kinds(rule) == {}


SOUND = """
[rolls]
swing = "d20 + attack"
trick = "d20 + (min(level, 10) if fighter else 0)"
[[outcome]]
when = "hits(swing) and trick >= 16"
stunt = "success"
[[outcome]]
when = "natural(swing) == 1"
stunt = "reversal"
[[outcome]]
stunt = "failure"
"""


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (
            "free-stunt",
            'stunt = "success"\n[[outcome]]\nwhen = "natural(swing) == 1"\nstunt = "reversal"',
            'stunt = "success"\nhit = true\n[[outcome]]\nwhen = "hits(swing)"\nstunt = "failure"\nhit = true',
        ),
        ("outclassed", "else 0", "else 4"),
        ("falls-with-level", "min(level, 10)", "level % 12"),
        ("impossible", "trick >= 16", "trick >= 21"),
        ("certain", "hits(swing) and trick >= 16", "trick >= 11"),
        ("cliff", "min(level, 10)", "14 * (level > 8)"),
        ("unreachable", "natural(swing) == 1", "hits(swing) and trick >= 18"),
    ],
)
def test_a_planted_flaw_is_caught_and_its_repaired_twin_is_not(kind, old, new):
    assert kinds(write("sound.toml", SOUND)) == {}
    assert kind in kinds(write("flawed.toml", SOUND.replace(old, new)))


def test_an_outcome_that_only_an_option_reaches_is_not_unreachable():
    assert all("unreachable" not in kinds(rule) for rule in RULES)


@pytest.mark.parametrize(
    "hidden", [{"target": 17, "per_level": 2, "cap": 12}, {"target": 23, "per_level": 3, "cap": 19}]
)
def test_tune_recovers_hidden_options_and_saves_them(hidden):
    def chance(level):
        return F(21 - hidden["target"] + min(hidden["cap"], hidden["per_level"] * level), 20)

    tuning = derring.tune("level", [f"fighter {n}={float(100 * chance(n))}%" for n in (1, 3, 15)])
    assert (tuning.fits[0].options, tuning.fits[0].error) == (hidden, 0)
    tuning.save("tuned.toml")
    assert derring.odds("tuned.toml", as_="fighter 4").chance("success") == chance(4)
    with pytest.raises(derring.FileError, match="already exists"):
        tuning.save("tuned.toml")


def test_a_goal_may_carry_its_own_settings():
    assert derring.tune("m81", "thief 1 ac=10=25%", threshold="10..25").fits[0].options == {"threshold": 17}


@pytest.mark.parametrize("goal", ["fighter 1", "fighter 1=25", "fighter 1=120%", "=5%"])
def test_a_goal_that_is_unclear_is_refused(goal):
    with pytest.raises(derring.InputError, match="not a goal"):
        derring.tune("level", goal)


def test_one_entrys_sweep_does_not_leak_into_another():
    comparison = derring.compare("m81:threshold=18..22", "m81", as_="thief 3", ac=14)
    swept, flat = (comparison.field.curve(entry, "success").tolist() for entry in comparison.field.contenders)
    assert (swept, flat) == ([0.2, 0.15, 0.1, 0.05, 0], [0.1] * 5)


@pytest.mark.parametrize(
    "rule",
    [
        'passes = "x <= (2 + mounted if fighter else 1)"\ninputs.mounted.flag = true',
        'passes = "x <= (4 if fighter else max(3 - hd, 1))"',
        'passes = "x <= (0 if weight >= 100 else 2)"\ninputs.weight = 10',
    ],
)
def test_check_copes_with_inputs_that_only_some_classes_read(rule):
    assert kinds(write("r.toml", rule + '\nrolls.x = "d6"')) == {}


def test_a_rare_outcome_is_not_unreachable_and_a_games_quirk_is_not_the_rules():
    rare = SOUND.replace("natural(swing) == 1", "level == 20 and strength == 18 and dexterity == 18")
    assert "unreachable" not in kinds(write("r.toml", rare))
    assert kinds("gambit", game="dcc") == {}


def test_a_saved_rule_keeps_the_inputs_that_it_was_tuned_under():
    derring.tune("skill-check", "fighter 2=51%", dc="5..25", edge=1).save("tuned.toml")
    assert derring.odds("tuned.toml", as_="fighter 2").chance("success") == F(51, 100)


def test_a_bar_is_rounded_as_a_table_is_and_never_to_certain():
    rule = write("sure.toml", 'passes = "luck > 1 or more > 1"\n[rolls]\nluck = "d100"\nmore = "d100"')
    derring.compare(rule, as_="fighter 1").chart("chart.svg")  # it fails once in 10,000
    assert ">99.9%" in [element.text for element in ElementTree.parse("chart.svg").iter()]
