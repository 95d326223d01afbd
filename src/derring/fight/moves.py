"""What each move can lead to between two creatures: a rule's verdicts, turned into damage and conditions."""

from collections.abc import Iterator
from typing import NamedTuple

from derring.catalog.rules import Choice, Verdict
from derring.catalog.stunts import Effect, Stunt, further_effects
from derring.chances.damage import Blow
from derring.dice.notation import Dice
from derring.fight.plan import Member, Plan

Move = tuple[str, int, int]  # a name, with an outcome and its count of effects where it needs them
PLAIN: Move = ("plain", 0, 0)
STUNT: Move = ("stunt", 0, 0)
FOLLOW: Move = ("follow", 0, 0)  # a manoeuvre's further attack, rolled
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
            row = hit._replace(then=(("reversal", *where),))
        elif outcome.stunt == "partial":
            then = tuple((f"choice {number}", *where) for number in self.choices(verdict.outcome))
            row = (Row() if self.stunt.attacks else hit)._replace(then=then or (("lesser", *where),))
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
        (name, _, number), index, won = move[0].partition(" "), move[1], move[2]
        if name == "choice":
            return self.chosen(self.plan.rule.outcomes[index].choices[int(number)], move)
        if name == "none":
            return Row(self.blow(self.weapon if number == "armed" else None), say="hits" if number else "does no harm")
        if name in ("full", "lesser"):  # "full again" is a manoeuvre's further blow
            row = self.landed(name, won, self.weapon if self.stunt.attacks or number == "armed" else None)
            return row._replace(fan=None, say="lands another blow") if number == "again" else row
        struck = next(iter(self.target.creature.attacks(self.plan.game) or ()), None)  # even from a parry
        if name == "reversal":
            marks = tuple((stunt, stunt.full) for stunt in self.won(won))
            blow = Blow(struck if self.stunt.attacks else None, tuple(effect for _, effect in marks))
            fan = ("hit-back", 0, 0) if self.stunt.several else None
            return Row(blow._replace(reduction=self.actor.creature.reduction), True, marks, fan=fan, say="suffers it")
        return Row(Blow(struck, reduction=self.actor.creature.reduction), back=True, say="is hit in return")

    def chosen(self, choice: Choice, move: Move) -> Row:
        effect = (f"{choice.effect}{' armed' if choice.hit else ''}", move[1], move[2])
        row = self.certain(("hit-back", 0, 0))._replace(then=(effect,)) if choice.free_hit else self.certain(effect)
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
        fan = (f"{form} again", 0, 1) if self.stunt.several else None
        return Row(blow, marks=marks, fan=fan, say=f"gets the {form} effect")

    def blow(self, weapon: Dice | None) -> Blow:
        return Blow(weapon, reduction=self.target.creature.reduction)


def leads_to(row: Row) -> Iterator[Move]:
    yield from row.then
    yield from [row.fan] if row.fan else []
