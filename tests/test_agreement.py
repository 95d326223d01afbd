"""Whatever the rule and the stunt, a ruling, the odds and a fight's rows tell of the same damage and effects.

Each of the three is reduced to the chance of each toll: the damage to the target, the damage to the attacker, the
lasting effects on each, and what is spent.

Rulings are rolled face by face, and the fight is read from the numbers that the kernel gets.
"""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import tomlkit
from conftest import every_ruling, write
from hypothesis import given, settings
from hypothesis import strategies as st

import derring
from derring.attempt.consequence import Afflict, Again, Choose, Spend, Strike, resolve_again
from derring.chances.damage import chances
from derring.fight import layout
from derring.fight.arena import Compiled
from derring.fight.setup import Setup
from derring.settings.model import Task
from derring.settings.registry import ATTACK_NUMBER

NONE = (0, 0, frozenset(), 0)
WORTH = {"grit": 1, "ward": 100}  # so that one number tells what is spent of each
SPECIALS = ["choose-location", "trip", "bypass", "disarm", "bleed"]  # enough to fill every pick


def some_of(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


CHOICE = some_of(effect=st.sampled_from(["full", "lesser", "none"]), hit=st.booleans(), free_hit=st.booleans())
PRICES = {
    "damage": st.sampled_from([2, -1, "luck - 2", "1d2 - 1", "1d2 + luck - 3"]),
    "self_damage": st.sampled_from([1, "luck - 2"]),
    "free_hit": st.sampled_from([True, "luck == 2"]),
}
SPENDING = {"spend": st.sampled_from([{"grit": 1}, {"grit": 2, "ward": 1}, {"grit": "luck - 1"}])}
PLAIN = st.tuples(
    some_of(
        {"when": st.sampled_from(["aim > 1", "aim > attack_number", "aim <= grit"]), "hit": st.just(True)},
        **PRICES,
        **SPENDING,
    ),
    some_of(**PRICES),
)


@st.composite
def outcomes(draw):
    fate = draw(st.sampled_from(["success", "partial", "partial", "failure", "reversal"]))
    outcome = {"stunt": fate} | draw(some_of(hit=st.sampled_from([True, False, "luck > 2"]), follow=st.booleans()))
    outcome |= draw(some_of(**PRICES))
    if fate != "failure":
        outcome |= draw(some_of(effects=st.sampled_from([1, 2, 3, "luck"])))
        outcome |= draw(some_of(effect=st.sampled_from(["x", "suplex", "two-attacks"])))
    if fate == "partial":
        choices = draw(st.lists(CHOICE, max_size=2))
        outcome["choices"] = [{"name": name, "say": name} | choice for name, choice in zip("ab", choices, strict=False)]
        outcome |= draw(some_of(chooser=st.sampled_from(["attacker", "defender"])))
    if outcome.get("hit") or any(choice.get("hit") for choice in outcome.get("choices", ())):
        outcome |= draw(some_of(bonus=st.sampled_from([4, -3, "luck"]), critical=st.sampled_from([True, "luck == 4"])))
    return outcome


EFFECT = {
    "damage": st.sampled_from(["1d2", 3]),
    "bypass": st.booleans(),
    "attack": st.just(-2),
    "disarm": st.booleans(),
    "rounds": st.integers(1, 3),
}
STUNTS = some_of(
    {"attacks": st.integers(0, 2)}, targets=st.sampled_from([1, 2, "all"]), lesser=some_of(**EFFECT), **EFFECT
)
BODY = {"reduction": st.integers(0, 2), "armed": st.booleans(), "immune": st.sampled_from([[], [], ["x"], ["trip"]])}


@st.composite
def fights(draw):
    listed = draw(st.lists(outcomes(), min_size=1, max_size=3))
    for number, outcome in enumerate(listed[:-1]):
        outcome |= {"when": f"luck <= {number + 1}"} | draw(some_of(**SPENDING))
    luck = draw(st.sampled_from(["d4", "d4", "2d2ro1", "1dF + 2"]))
    stores = {"grit": draw(st.integers(0, 3)), "ward": {"default": 1, "of": "target"}}
    rule = {"rolls": {"luck": luck, "aim": "d3"}, "resources": stores, "outcome": listed}
    rule |= draw(some_of(needs=st.just({"x": 2, "bypass": 3})))
    if plain := draw(st.none() | PLAIN):
        rule["plain"] = tomlkit.loads(tomlkit.dumps({"plain": plain}).replace("luck", "aim"))["plain"].unwrap()
    write("rule.toml", tomlkit.dumps(rule))
    fight = {
        "game": draw(st.sampled_from(["bx", "m81"])),
        "rule": "rule.toml",
        "stunt": "x",
        "policy": "always",
        "criticals": draw(st.booleans()),
        "picks": SPECIALS,
        "party": [{"name": "Hero", "hp": 9, "attack": 3, "ac": 12, "damage": "1d2+1"} | draw(some_of(**BODY))],
        "foes": [{"name": "Foe", "hp": 9, "attack": 1, "ac": 14, "damage": "1d2", "hd": 1} | draw(some_of(**BODY))],
        "stunts": {"x": draw(STUNTS)},
    }
    most = [len(outcome["choices"]) for outcome in listed if outcome.get("choices")]
    if most:
        fight["choice"] = fight["foe_choice"] = draw(st.sampled_from("ab"[: min(most)]))
    return fight


def both(first, second):
    """The chances of the sum of two independent tolls."""
    summed = Counter()
    for (a, b, c, d), p in first.items():
        for (e, f, g, h), q in second.items():
            summed[a + e, b + f, c | g, d + h] += p * q
    return summed


def mixed(weighted):
    tolls = Counter()
    for weight, part in weighted:
        tolls.update({toll: weight * p for toll, p in part.items()})
    return tolls


def blow(amounts, back, least=0):
    return {(0, n, *NONE[2:]) if back else (n, 0, *NONE[2:]): p for n, p in enumerate(amounts, least)}


def lasting(name, condition, back):
    return {(0, 0, frozenset({(name, str(condition), bool(back))} if condition else ()), 0): 1}


def from_rulings(table):
    tolls, results = Counter(), Counter()
    for chance, ruling in every_ruling(None, {}, "x", damage=True, attacker="hero", target="foe", table=table):
        effects = frozenset((each.stunt, each.lasting, each.on == "attacker") for each in ruling.landed if each.lasting)
        spent = sum(amount * WORTH[name] for name, amount in ruling.spent.items())
        tolls[ruling.damage, ruling.damage_taken, effects, spent] += float(chance)
        results[ruling.stunt, ruling.hit, ruling.effects] += chance
    return tolls, results


def from_odds(odds, choice):
    tally = odds.tally
    stakes = tally.attempt.stakes(tally.attempt.weapon)

    def shares(counts):
        return [(ways[0] / counts.total, verdict) for verdict, ways in counts.ways.items()]

    def toll(steps):
        total = {NONE: 1}
        for step in steps:
            if isinstance(step, Choose):
                total = both(total, toll(step.named(choice).steps))
            elif isinstance(step, Strike):
                total = both(total, blow(chances(step), step.back))
            elif isinstance(step, Afflict):
                total = both(total, lasting(step.stunt.name, step.effect.condition, step.back))
            elif isinstance(step, Spend):
                total = both(total, {(0, 0, NONE[2], step.amount * WORTH[step.resource]): 1})
            elif isinstance(step, Again):
                attacks = shares(tally.plain.verdicts) if step.rolled else [(1, None)]
                for _ in range(step.stunt.attacks - 1):
                    total = both(total, mixed((p, toll(resolve_again(stakes, step, each))) for p, each in attacks))
        return total

    return mixed((p, toll(tally.consequences[verdict].steps)) for p, verdict in shares(tally.verdicts))


def from_rows(table):
    ((plan, _),) = Setup(table, None, None, None, {}).plans(Task.PLAYTEST)
    compiled = Compiled(plan)
    arena, states = compiled.arena, compiled.offers.states
    first = layout.FIRST_BLOCK + compiled.moves  # the hero's weapon, on the second kind

    def of_block(number, state, queue):
        block = arena.blocks[number]
        start = block["chances"] + state * block["state_stride"]
        shares = np.diff(arena.chances[start:][: block["rows"]], prepend=0)
        return mixed((p, of_row(block["first_row"] + i, state, queue)) for i, p in enumerate(shares) if p)

    def of_row(number, state, queue):
        row, spent = arena.rows[number], compiled.rows[number].spent
        total = blow(arena.amounts["chance"][row["amounts"] :][: row["spread"]], row["back"], int(row["least"]))
        total = both(total, {(0, 0, NONE[2], sum(each.amount * WORTH[each.resource] for each in spent)): 1})
        for bit, (name, condition) in enumerate(compiled.offers.marks):
            if row["marks"] >> bit & 1:
                total = both(total, lasting(name, condition, row["back"]))
        state, queue = state + row["spends"] + row["drains"], [*queue, *[first + row["fan"]] * (int(row["blows"]) - 1)]
        if row["then"]:
            return both(total, of_block(row["then"], state, queue))
        return both(total, of_block(queue[-1], state + states.stride(ATTACK_NUMBER), queue[:-1])) if queue else total

    return of_block(first + layout.STUNT, 0, [])


def possible(tolls):
    return {toll: p for toll, p in tolls.items() if p > 1e-12}


@settings(max_examples=200)
@given(fights())
def test_rulings_odds_and_a_fights_rows_agree(fight):
    table = write("fight.toml", tomlkit.dumps(fight))
    rolled, results = from_rulings(table)
    odds = derring.odds(stunt="x", as_="hero", vs="foe", table=table)
    (row,) = odds.to_dict()["rows"]
    assert {(each["stunt"], each["hit"], each["effects"]): Fraction(each["p"]) for each in row["outcomes"]} == results
    assert row["damage"] == pytest.approx(sum(toll[0] * p for toll, p in rolled.items()))
    if odds.tally.attempt.obstacle:  # then the action is not spent, and in a fight it goes to an attack
        assert rolled == {NONE: 1}
        assert derring.duel(table).win == pytest.approx(derring.duel(table, policy="never").win)
        return
    if not (odds.tally.attempt.rolls_again and odds.tally.plain.attempt.rule.state):  # then odds keep only the mean
        assert possible(from_odds(odds, fight.get("choice"))) == pytest.approx(possible(rolled))
    assert possible(from_rows(table)) == pytest.approx(possible(rolled))


@settings(max_examples=100)
@given(fights(), st.integers(1, 12), st.integers(1, 10), st.sampled_from(["always", "best"]))
def test_no_rule_takes_the_kernel_out_of_bounds(fight, foes, attacks, policy):
    fight["foes"][0]["count"] = foes
    fight["stunts"]["x"] |= {"attacks": attacks, "targets": "all"}
    fight |= {"policy": policy, "foe_policy": "always", "reach": 50, "choice": None, "foe_choice": None}
    table = write("fight.toml", tomlkit.dumps({name: value for name, value in fight.items() if value is not None}))
    (played,) = derring.playtest(table, fights=50, seed=1).results
    assert played.win + played.lose + played.draw == pytest.approx(1)
    assert all(member.stunts_landed <= member.stunts_tried for member in played.members)


def test_the_bounds_checks_are_on(monkeypatch):
    room = Compiled.bodies
    monkeypatch.setattr(Compiled, "bodies", lambda compiled: room(compiled)[:2])
    with pytest.raises(IndexError):
        derring.playtest(fights=1)
