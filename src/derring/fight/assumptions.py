"""What a fight's result rests on, in sentences."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from derring.attempt import explain
from derring.errors import join
from derring.fight.arena import Compiled
from derring.fight.plan import Member, Plan
from derring.formula.scope import Survey
from derring.roster.summary import summary
from derring.settings.kinds import Flag
from derring.settings.model import AnySetting, Facts
from derring.settings.registry import ATTACK, BASE, COUNT, DAMAGE, HP, IMMUNE, MORALE, NATURALS, REDUCTION, STANCE


def assumptions(fights: Iterable[Compiled]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line for compiled in fights for line in _lines(compiled)))


def _lines(compiled: Compiled) -> Iterator[str]:
    plan = compiled.plan
    for attempt in compiled.offers.attempts.values():
        yield from explain.doubtful_armour(attempt)
    for member in plan.members:
        yield from _of_member(member, plan)
    yield from of_stunts(compiled)
    yield from of_rule(compiled)
    yield from _of_tactics(plan)
    flags = [(setting.kind, plan.facts[setting]) for setting in (NATURALS, MORALE)]
    ways = [kind.yes if is_on else kind.no for kind, is_on in flags if isinstance(kind, Flag)]
    targets = join(dict.fromkeys(plan.targets))
    yield f"The game is {plan.game.title}, {', '.join(ways)}, and the choice of targets is {targets}."


def _of_tactics(plan: Plan) -> Iterator[str]:
    for side in (plan.side(0), plan.side(1)):
        if len({(member.policy, member.stunts) for member in side}) > 1:
            for member in (member for member in side if member.stunts and member.policy != "best"):
                yield f"{member.creature.name} tries {member.stunts[0].name} by the policy {member.policy}."
    if plan.rule.choices() and any(member.stunts for member in plan.members) and not plan.searched:
        own = [member for member in plan.members if member.choice]
        if len({member.choice for member in own}) == 1 and len(own) >= len(plan.side(own[0].side)):
            yield f"On a partial result, the choice is {own[0].choice}."
        else:
            told = [f"{member.choice} for {member.creature.name}" for member in own]
            told.append(plan.rule.choices()[0] + " for others" * bool(told))
            yield f"On a partial result, the choice is {join(told)}."


def numbers(member: Member, plan: Plan) -> str:
    """Its armour, hit points and attacks, as the fight has them."""
    creature = member.creature
    shown = creature.adding(Facts.of(ATTACK, creature.number(ATTACK.name, plan.game), creature.source))
    shown = shown.adding(Facts.of(DAMAGE, member.damage, creature.source))
    shown = shown.adding(Facts.of(HP, member.hp if len(set(member.hp)) > 1 else member.hp[:1], creature.source))
    return summary(replace(shown, facts=shown.facts.without(COUNT)) if member.number else shown, plan.playing.counting)


def _of_member(member: Member, plan: Plan) -> Iterator[str]:
    creature = member.creature
    others = creature.facts.only(lambda setting: setting in (REDUCTION, STANCE, IMMUNE))
    more = [f"{setting.name} {setting.kind.shown(fact.value)}" for setting, fact in others.items()]
    more += [f"number {member.number} for each fight"] if member.number else []
    yield f"{creature.name}: {', '.join([numbers(member, plan), *more])}."
    yield from replace(creature, derived=()).notes
    if granted := member.features.describe():
        yield f"{creature.name} has {join(granted)}."


def of_stunts(compiled: Compiled) -> Iterator[str]:
    used = {(afflict.stunt.name, afflict.form): afflict.stunt for row in compiled.rows for afflict in row.afflicts}
    for (name, form), stunt in sorted(used.items(), key=lambda item: item[0]):
        effect = stunt.describe(stunt.effect(form)) or "no effect"
        yield f"Assumed for {'a lesser ' if form == 'lesser' else ''}{name}: {effect}."
        if stunt.targets != 1:
            yield f"Assumed: {compiled.plan.reach} foes can be in reach."
    rules, conditions = [each.rule for _, each in compiled.offers.in_play], [held for _, held in compiled.offers.marks]
    if rules and not any(rule.can_hit for rule in rules):
        yield "This rule deals damage of its own, so the weapons that are listed play no part, and nor does losing one."
    for name, words in (("attack", "a penalty to hit"), ("ac", "a change of armour class")):
        if any(getattr(held, name) for held in conditions) and all(
            name not in each.known for each in _surveys(compiled)
        ):
            yield f"Nothing in this rule reads {name}, so {words} does nothing."
    for attempt in (attempt for tries in compiled.offers.tries.values() for attempt in tries):
        if attempt.obstacle:
            yield f"{attempt.obstacle} It gets a plain attack in place of the stunt."


def _surveys(compiled: Compiled) -> Iterator[Survey]:
    return (attempt.survey(typical=True) for _, attempt in compiled.offers.in_play)


def of_rule(compiled: Compiled, *, only_defaults: bool = False) -> Iterator[str]:
    """What the rule read for each member, besides the numbers that are told with the member."""
    offers, bases = compiled.offers, set(explain.Basis) - {explain.Basis.TYPED, explain.Basis.CREATURE}
    bases = {explain.Basis.DEFAULT} if only_defaults else bases
    firsts = {actor: (actor, target) for actor, target in reversed(offers.attempts)}
    for pair in reversed(firsts.values()):
        attempt, said = offers.attempts[pair], set[AnySetting]()
        for ruled in offers.tries[pair][:1] + [attempt] * (attempt.rule.text == compiled.plan.rule.text):
            rule, known = ruled.rule, ruled.survey(typical=True).known
            elsewhere = (ATTACK, BASE, NATURALS, *rule.state, *said)
            stated = explain.statements(ruled, known)
            yield from explain.sentences([s for s in stated if s.ground.basis in bases and s.setting not in elsewhere])
            said |= {statement.setting for statement in stated}
            for name in (name for name in rule.resources if name in known and not only_defaults):
                owner = attempt.target if rule.inputs[name].owner == "target" else attempt.attacker
                yield f"{owner.name if owner else ''} starts each fight with {known[name]} {name}."
