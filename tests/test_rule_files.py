from fractions import Fraction as F

import pytest
from conftest import every_ruling, write
from hypothesis import assume, given
from hypothesis import strategies as st

import derring

M81 = derring.rules("m81").rules[0].text


def rule_when(condition, more=""):
    outcomes = f'[[outcome]]\nwhen = "{condition}"\nstunt = "success"\n[[outcome]]\nstunt = "failure"'
    return f'{more}\n[rolls]\nx = "d4"\ny = "d3 + attack"\n' + outcomes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trick <= fb", "trick <= fighter_bonus", r'house.toml, outcome 1: .*"fighter_bonus".*Did you mean "fb"'),
        ('stunt = "success"', 'stunt = "sucess"', r'outcome 1: .*Did you mean "success"'),
        ("hit = true", "hits = true", r'outcome 1: .*Did you mean "hit"'),
        ("hit = true", 'game = "bx"', r"outcome 1: .*top of the file"),
        ('trick = "d6"', 'trick = "d6"\ntitle = "Mine"', r"top of the file"),
        ('trick = "d6"', "trick = “d6”", "curly quotes"),
        ('trick = "d6"', 'trick = "d6 + trick"', "circle"),
        ('trick = "d6"', 'trick = "1000000d6"', "past the limit"),
        ("trick <= fb", "d6 <= fb", r"Name the die in \[rolls\]"),
        ("trick <= fb", "trick <= fb / 2", "how to round"),
        ("trick <= fb", "(trick == 1 or 2)", "bare number"),
        ("trick <= fb", "hits(trick)", "is for a d20"),
        ("trick <= fb", "trick <= ac * ac * ac * ac * ac", "too large"),
        ("trick <= fb", "trick <= 6 // (fb - 1)", "divides by zero"),
        ('when = "fb > 0 and hits(swing)"\n', "", r'outcome 2: each outcome needs a "when"'),
        ("default = 20", "default = 2.5", "must be"),
        ("hit = true", 'effects = "fb - 1"', "has no effects"),
    ],
)
def test_a_fault_is_reported_with_its_place_and_remedy(old, new, message):
    with pytest.raises(derring.DerringError, match=message):
        derring.odds(write("house.toml", M81.replace(old, new, 1)), attack=3, ac=14, fb=1)


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os')",
        "open(1)",
        "x.real",
        "[x][0]",
        "(lambda: 1)()",
        "2 ** 9999999",
        "x in y",
        "min(*x)",
        "(" * 400 + "1" + ")" * 400,
        "-" * 900 + "1",
        "1.5",
        "0x10",
    ],
)
def test_a_formula_is_only_arithmetic(formula):
    with pytest.raises(derring.DerringError):
        derring.rules(write("r.toml", rule_when(formula)))


def test_a_branch_that_is_not_taken_cannot_fail():
    rule = write("r.toml", rule_when("x > 1 and share >= 6", '[values]\nshare = "12 // (x - 1)"'))
    assert derring.odds(rule, attack=0).chance("success") == F(2, 4)
    sized = write("s.toml", 'passes = "fb > 0 and pool == 1"\n[rolls]\npool = "d(fb)"')
    assert list(derring.odds(sized, fb=range(4)).chance("success")) == [0, 1, F(1, 2), F(1, 3)]


def test_a_rule_saved_by_windows_or_typed_loosely_is_the_same():
    loose = M81.replace("trick <= fb", "Trick ≤ FB").replace('"d6"', '"1D6"').replace("[rolls]", "[Rolls]")
    saved = write("r.toml", ("\ufeff" + loose.replace("\n", "\r\n")).encode())
    assert derring.odds(saved, attack=3, ac=14, fb=1).chance("success") == F(1, 12)


@pytest.mark.parametrize(
    ("die", "passes", "chance"),
    [
        ("d20", "r <= 10", F(12, 20)),
        ("d20", "10 - r >= 0", F(12, 20)),
        ("d20", "not r < 11", F(12, 20)),
        ("d%", "r >= 51", F(6, 10)),
    ],
)
def test_a_modifier_helps_whichever_way_the_die_is_read(die, passes, chance):
    rule = write("r.toml", f'passes = "{passes}"\n[rolls]\nr = "{die}"')
    assert derring.odds(rule, modifier=2).chance("success") == chance


def test_a_modifier_that_could_go_either_way_is_refused():
    text = 'passes = "5 <= r <= 12"\n[rolls]\nr = "d20"'
    with pytest.raises(derring.AmbiguousError, match="under = true"):
        derring.odds(write("r.toml", text), modifier=6)
    settled = write("r.toml", text.replace('"d20"', '{ dice = "d20", under = false }'))
    assert derring.odds(settled, modifier=6).chance("success") == F(6, 20)


def test_a_value_in_a_game_that_nothing_reads_is_a_mistake():
    game = "[classes]\nknight = { fighter = true, values = { base = 2, saves = 9 } }\nserf = { values = { base = 0 } }"
    with pytest.raises(derring.FileError, match=r'"saves"\. Did you mean "save"'):
        derring.odds("save", game=write("g.toml", game))


def _grow(parts):
    two = st.sampled_from(
        [
            "({} + {})",
            "({} - {})",
            "({} * {})",
            "({} >= {})",
            "({} == {})",
            "min({}, {})",
            "max({}, {})",
            "({} // (abs({}) + 1))",
        ]
    )
    logic = st.sampled_from(
        ["(not {})", "(not not (+{} and +{}))", "(not not (+{} or +{}))", "({} if {} else {})", "({} < {} <= {})"]
    )
    return st.builds(str.format, two | logic, parts, parts, parts)


@given(
    st.recursive(st.sampled_from(["x", "y", "attack", "fighter", "0", "2", "(x > 2)"]), _grow, max_leaves=12),
    st.integers(0, 3),
)
def test_a_grid_a_roll_and_python_agree_on_any_formula(formula, target):
    assume("(0 - 2)" not in formula)  # which is refused beside a roll, as a range
    rule = write("r.toml", rule_when(f"{formula} >= {target}"))
    grid = derring.odds(rule, attack=[-2, 1], fighter=[False, True]).chance("success")
    for i, attack in enumerate([-2, 1]):
        for fighter in (False, True):
            names = [
                {"x": x, "y": y + attack, "attack": attack, "fighter": fighter} for x in (1, 2, 3, 4) for y in (1, 2, 3)
            ]
            expected = F(sum(eval(formula, scope) >= target for scope in names), 12)
            rolled = sum(
                p
                for p, ruling in every_ruling(rule, {"attack": attack, "fighter": fighter})
                if ruling.stunt == "success"
            )
            assert grid[i, int(fighter)] == rolled == expected


@pytest.mark.parametrize(
    ("last", "line"),
    [('stunt = "failure', 8), ('stunt = "fail"', 8), ('stunt = "failure"\nhit = "swnig > 3"', 9)],
)
def test_a_mistake_knows_its_line_whatever_the_file_is_called(last, line):
    text = f'[rolls]\nswing = "d20"\n\n[[outcome]]\nwhen = "swing > 9"\nstunt = "success"\n[[outcome]]\n{last}'
    with pytest.raises(derring.DerringError) as raised:
        derring.odds(write("line 2.toml", text))
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("top", "roll", "outcome", "meant"),
    [
        ('favours = "figter"', "", "", "fighter"),
        ("", ', by = "defendor"', "", "defender"),
        ("", "", 'chooser = "atacker"', "attacker"),
        ("", "", 'choices = [{ name = "a", say = "A.", effect = "ful" }]', "full"),
    ],
)
def test_a_misspelt_word_is_told_the_right_one(top, roll, outcome, meant):
    text = f'{top}\n[rolls]\nx = {{ dice = "d6"{roll} }}\n[[outcome]]\nstunt = "partial"\n{outcome}'
    with pytest.raises(derring.FileError, match=f'Did you mean "{meant}"'):
        derring.odds(write("rule.toml", text))
