"""What a fight's result rests on, in sentences."""

from collections.abc import Iterable

from derring.catalog.inputs import STANDARD
from derring.errors import join
from derring.fight.arena import Compiled
from derring.report.blocks import word
from derring.roster.bestiary import summary
from derring.situation import explain
from derring.situation.model import GIVEN


def assumptions(fights: Iterable[Compiled]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line for compiled in fights for line in _lines(compiled)))


def _lines(compiled: Compiled) -> Iterable[str]:
    plan = compiled.plan
    for member in plan.members:
        creature = member.creature
        numbers = {name: n for name in ("attack", "ac") if (n := creature.number(name, plan.game)) is not None}
        shown = creature.but(inputs=numbers, hp=tuple(dict.fromkeys(member.hp)), damage=member.damage)
        stance = [f"stance {creature.stance}"] if creature.stance != "standard" else []
        reduction = [f"reduction {creature.reduction}"] if creature.reduction else []
        yield f"{creature.name}: {', '.join([summary(shown), *reduction, *stance])}."
        yield from creature.but(derived=()).notes
        if plan.game.descending and numbers["ac"] < 10:
            yield f"{creature.name}'s AC of {numbers['ac']} is ascending. If it should descend, write descending_ac."
    for member in plan.members:
        if granted := member.features.describe():
            yield f"{member.creature.name} has {join(granted)}."
    used = {
        (stunt.name, effect is stunt.lesser): (stunt, effect) for row in compiled.rows for stunt, effect in row.marks
    }
    for (name, lesser), (stunt, effect) in sorted(used.items(), key=lambda item: item[0]):
        yield f"Assumed for {'a lesser ' if lesser else ''}{name}: {stunt.describe(effect) or 'no effect'}."
        if stunt.targets != 1:
            yield f"Assumed: {plan.reach} foes can be in reach."
    for number, at in compiled.situations.items():
        own = {GIVEN, *(f"From {c.name}" for c in (at.attacker, at.target, at.stunt) if c)}
        for source, facts in explain.facts(at, at.survey(typical=True).known).items():
            who = (
                "" if source in ("Options", "By default", "Typical") else f", for {plan.members[number].creature.name}"
            )
            facts = [fact for fact in facts if fact.partition("=")[0] not in ("attack", "base", "naturals", "strength")]
            if facts and source not in own:
                yield f"{source}{who}: {', '.join(facts)}."
    stunting = [side for side in plan.sides if side.stunt]
    if plan.rule.choices and stunting and all(side.policy != "best" for side in plan.sides):
        taken = dict.fromkeys(side.choice or plan.rule.choices[0] for side in plan.sides)
        yield f"On a partial result, the choice is {join(taken, 'or')}."
    naturals = STANDARD["naturals"].one(
        "naturals", {"naturals": True, **plan.game.settings, **plan.settings}["naturals"]
    )
    targets = join(dict.fromkeys(side.targets for side in plan.sides))
    yield f"Game {plan.game.name}, naturals={word(naturals)}, morale={word(plan.morale)}, targets {targets}."
