"""How near `best` comes to the best: in fights drawn at random, and in duels."""

import random
import re
from itertools import product

import derring
from derring.fight.best import make_ready
from derring.fight.playtest import FIGHTS, search_budget
from derring.fight.setup import Setup
from derring.fight.simulator import Workers
from derring.fight.tactics import Tactic
from derring.settings.model import Task

RULES = [rule.name for rule in derring.rules().rules if rule.name != "attack"]
STUNTS = ["trip", "net", "disarm", "bleed", "stun", "feint", "grapple", "leap", "two-attacks", "spin", "scream", "push"]
FOES = {"orcs": 1, "gnolls": 2, "ogres": 4.5, "hill giants": 9}  # each with a rough measure of its strength


def drawn(chance, size):
    """A party, and foes that are roughly its match."""
    party = [(chance.choice(["fighter", "fighter", "cleric", "thief"]), chance.randint(1, 7)) for _ in range(size)]
    strength = sum(level * (1.2 if kind == "fighter" else 0.7) for kind, level in party) * chance.uniform(0.7, 1.2)
    foe = chance.choice([name for name, each in FOES.items() if each <= max(1, 1.3 * strength)][-3:])
    number = max(1, round(strength / FOES[foe])) if size > 1 else 1
    names = [f"{kind} {level} ac {chance.randint(12, 17)}" for kind, level in party]
    return names, f"{number} {foe}", {"rule": chance.choice(RULES), "stunt": chance.choice(STUNTS), "policy": "best"}


def shortfall(party, foes, settings, seed):
    """By how many points the best assignment of named policies beats `best`, on fights that neither was picked on."""
    ((plan, _),) = Setup(None, None, party, foes, settings).plans(Task.PLAYTEST)
    with Workers(None) as workers:
        simulator, found, _ = make_ready(plan, seed, search_budget(FIGHTS, plan), workers)
        stunt, others = plan.members[0].stunts[0], found[len(party) :]
        named = [Tactic(), *(Tactic(policy, stunt) for policy in ("always", "first", "renew"))]
        rivals = [(*each, *others) for each in product(named, repeat=len(party))]
        rivals = [each for each in rivals if any(simulator.compiled.threats.of(k, each[k]) for k in range(len(party)))]

        def wins(sets, first, size):
            return [(ended == 0).mean() for ended in simulator.results([(each, first, first + size) for each in sets])]

        for size, kept in ((600, 24), (4_000, 5), (20_000, 1)):
            ranked = sorted(zip(wins(rivals, 10**6, size), rivals, strict=True), key=lambda pair: -pair[0])
            rivals = [each for _, each in ranked[:kept]]
        theirs, ours = wins([rivals[0], found], 10**7, FIGHTS)
    return 100 * (theirs - ours)


def figures(fights=300, duels=60):
    chance = random.Random(2027)
    gaps = sorted(shortfall(*drawn(chance, chance.choice([2, 3, 4, 4])), seed) for seed in range(fights))
    yield [f"of {fights} fights, how many are over a point behind", str(sum(gap > 1 for gap in gaps)), "0"]
    yield ["the most that any of them is behind", f"{gaps[-1]:.2f}", "1"]
    yield ["how far they are ahead on average", f"{-sum(gaps) / fights:.2f}", ""]
    gaps = []
    for seed in range(duels):
        (who,), foe, settings = drawn(chance, 1)
        duel = {"as_": who, "vs": re.sub("^1 ", "", foe), **settings}
        gaps.append(100 * (derring.duel(**duel).win - derring.playtest(seed=seed, **duel).win))
    yield [f"the most that any of {duels} duels is behind the solver", f"{max(gaps):.2f}", "1"]
