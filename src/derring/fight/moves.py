"""What each move can lead to between two creatures: a rule's verdicts, turned into damage and conditions."""

from collections.abc import Iterator
from typing import NamedTuple

from derring.catalog.rules import Choice, Verdict
from derring.catalog.stunts import Effect, Stunt, further_effects
from derring.chances.damage import Blow
from derring.dice.notation import Dice
from derring.fight.plan import Member, Plan


class Move(NamedTuple):
    """Sorted, the choices of one partial result stand side by side."""

    kind: str  # plain, stunt, follow, choice, reversal, hit-back, or a form: full, lesser or none
    outcome: int = 0
    effects: int = 1
    choice: int = 0
    armed: bool = False  # with a weapon blow
    again: bool = False  # a manoeuvre's further blow


PLAIN, STUNT, HIT_BACK = Move("plain"), Move("stunt"), Move("hit-back")
FOLLOW = Move("follow")  # a manoeuvre's further attack, rolled
ROLLED = (PLAIN, STUNT, FOLLOW)


class Row(NamedTuple):
    blow: Blow = Blow()
    back: bool = False  # it falls on the actor
    marks: tuple[tuple[Stunt, Effect], ...] = ()
    then: tuple[Move, ...] = ()  # next, on the same target; of several, one is chosen
    fan: Move | None = None  # for the manoeuvre's other blows
    fate: str = ""
    say: str = ""


class Moves:
    """The moves of one actor with one weapon on one target."""

    def __init__(self, plan: Plan, actor: Member, target: Member, weapon: Dice) -> None:
        self.plan, self.actor, self.target, self.weapon = plan, actor, target, weapon
        self.stunt = plan.sides[actor.side].stunt or Stunt("")

    def rolled(self, move: Move, verdict: Verdict) -> Row:
        """What one verdict of the dice does."""
        weapon = verdict.damage(self.weapon, self.plan.game.critical)
        hit = Row(self.blow(weapon if verdict.hit else None))
        if move != STUNT:
            row = self.landed("full", 1, weapon) if move == FOLLOW and verdict.hit else hit
            return row._replace(
                fan=None, say=("lands a critical" if verdict.critical else "hits") if verdict.hit else "misses"
            )
        outcome = self.plan.rule.outcomes[verdict.outcome]
        where = (verdict.outcome, verdict.effects)
        if outcome.stunt == "success":
            row = self.landed("full", verdict.effects, weapon if verdict.hit or self.stunt.attacks else None)
        elif outcome.stunt == "reversal":
            row = hit._replace(then=(Move("reversal", *where),))
        elif outcome.stunt == "partial":
            then = tuple(Move("choice", *where, number) for number in self.choices(verdict.outcome))
            row = (Row() if self.stunt.attacks else hit)._replace(then=then or (Move("lesser", *where),))
        else:
            row = hit
        if outcome.follow and self.stunt.several:
            row = row._replace(fan=FOLLOW)
        return row._replace(fate=outcome.stunt, say=f"{outcome.stunt}{', with a hit' if verdict.hit else ''}")

    def choices(self, index: int) -> list[int]:
        """The ways to take a partial result that its chooser considers."""
        outcome = self.plan.rule.outcomes[index]
        side = self.plan.sides[(self.actor if outcome.chooser == "attacker" else self.target).side]
        names = [choice.name for choice in outcome.choices]
        if side.choice in names:
            return [names.index(side.choice)]
        return list(range(len(names)))[: None if side.policy == "best" else 1]

    def certain(self, move: Move) -> Row:
        """What a move that needs no roll does."""
        if move.kind == "choice":
            return self.chosen(self.plan.rule.outcomes[move.outcome].choices[move.choice], move)
        if move.kind == "none":
            return Row(self.blow(self.weapon), say="hits") if move.armed else Row(say="does no harm")
        if move.kind in ("full", "lesser"):
            row = self.landed(move.kind, move.effects, self.weapon if self.stunt.attacks or move.armed else None)
            return row._replace(fan=None, say="lands another blow") if move.again else row
        struck = next(iter(self.target.creature.attacks(self.plan.game) or ()), None)  # even from a parry
        reduction = self.actor.creature.reduction
        if move == HIT_BACK:
            return Row(Blow(struck, reduction=reduction), back=True, say="is hit in return")
        marks = tuple((stunt, stunt.full) for stunt in self.won(move.effects))
        blow = Blow(struck if self.stunt.attacks else None, tuple(effect for _, effect in marks), reduction=reduction)
        return Row(blow, back=True, marks=marks, fan=HIT_BACK if self.stunt.several else None, say="suffers it")

    def chosen(self, choice: Choice, move: Move) -> Row:
        effect = Move(choice.effect, effects=move.effects, armed=choice.hit)
        row = self.certain(HIT_BACK)._replace(then=(effect,)) if choice.free_hit else self.certain(effect)
        return row._replace(say=f'{row.say}, by the choice "{choice.name}"')

    def won(self, count: int) -> list[Stunt]:
        """The declared stunt if enough effects were won for it, then others that would do something."""
        needs = self.plan.rule.needs
        others = further_effects(self.plan.stunts, needs, count)
        useful = [
            s
            for s in others
            if s.name != self.stunt.name and (self.target.creature.reduction or s.full.damage or s.full.condition)
        ]
        return (([self.stunt] if needs.get(self.stunt.name, 1) <= count else []) + useful)[:count]

    def landed(self, form: str, count: int, weapon: Dice | None) -> Row:
        marks = tuple((stunt, getattr(stunt, form)) for stunt in self.won(count))
        half = bool(self.stunt.attacks) and getattr(self.stunt, form).half
        blow = self.blow(weapon)._replace(effects=tuple(effect for _, effect in marks), half_weapon=half)
        fan = Move(form, again=True) if self.stunt.several else None
        return Row(blow, marks=marks, fan=fan, say=f"gets the {form} effect")

    def blow(self, weapon: Dice | None) -> Blow:
        return Blow(weapon, reduction=self.target.creature.reduction)


def leads_to(row: Row) -> Iterator[Move]:
    yield from row.then
    yield from [row.fan] if row.fan else []
