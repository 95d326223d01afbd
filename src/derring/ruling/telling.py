"""A consequence played out with real faces, and put into words. With no faces, each roll is left to the player."""

from collections import Counter
from collections.abc import Sequence
from typing import assert_never

from derring.attempt.consequence import (
    Afflict,
    Again,
    Choose,
    Damage,
    Pick,
    Spend,
    Stakes,
    Step,
    Strike,
    resolve_again,
    state_moved,
)
from derring.attempt.model import Attempt
from derring.catalog.stunts import Condition
from derring.dice.faces import Faces
from derring.errors import MissingError
from derring.ruling.record import FOES_DAMAGE, Aftermath, Landed, Offered, ShownRoll
from derring.ruling.trace import Trace
from derring.text import counted

DICE_NAMES = ("damage", "effect", "harm", "foe", "extra")  # of the dice that follow a verdict
_FLOORS = ("That deals nothing.", "A hit deals at least 1.")


class Telling:
    verb = "roll "  # before dice that are left to the player

    def __init__(self, attempt: Attempt, stakes: Stakes, faces: Faces, throws: Sequence[ShownRoll] = ()) -> None:
        self.attempt, self.stakes, self.faces, self.throws = attempt, stakes, faces, list(throws)
        self.lines: list[str] = []
        self.prompts: list[str] = []
        self.landed: list[Landed] = []
        self.secrets: list[str] = []
        self.dealt: list[int | None] = []  # to the target, by each blow
        self.taken: list[int | None] = []
        self.spent = Counter[str]()
        self.weapon: str | None = None
        self.pick: Pick | None = None
        self.rolled: list[bool] = []  # whether each further attack hit
        self.is_unfinished = False  # some of those are left to the player

    def tell(self, steps: Sequence[Step], *, decisive: bool = False) -> "Telling":
        """Attack rolls come before any damage. They are `decisive` if the result hangs on them."""
        every = list(steps)
        for again in (step for step in steps if isinstance(step, Again)):
            self.add_further_blows(again, every, decisive)
        for step in every:
            match step:
                case Afflict():
                    self.afflict(step)
                case Strike():
                    self.strike(step)
                case Again():
                    self.other_targets(step)
                case Pick():
                    self.pick = step
                case Spend():
                    self.spend(step)
                case Choose():
                    pass  # nothing happens until it is made
                case _:
                    assert_never(step)
        return self

    def aftermath(self, first_hit: bool) -> Aftermath:
        picks = tuple(map(offer, self.pick.offered)) if self.pick else ()
        blows = (first_hit + sum(self.rolled), 1 + len(self.rolled)) if self.rolled and not self.is_unfinished else None
        return Aftermath(
            damage=None if self.is_unfinished else _total(self.dealt),
            damage_taken=_total(self.taken),
            damage_roll=self.weapon,
            landed=tuple(self.landed),
            dice=tuple(self.faces.rolled),
            throws=tuple(self.throws),
            consequences=tuple(self.lines),
            picks=picks,
            to_pick=self.pick.count if self.pick else 0,
            prompts=tuple(self.prompts),
            blows=blows,
            spent=dict(self.spent),
            secrets=tuple(self.secrets),
        )

    def add_further_blows(self, again: Again, steps: list[Step], decisive: bool) -> None:
        for made in range(again.on_target):
            if not again.rolled:
                steps += resolve_again(self.stakes, again, None)
                continue
            trace = Trace(self.attack_after(steps, made + 1), self.faces, calling="extra")
            try:
                attack = trace.decide()
            except MissingError:
                if decisive and not any(self.rolled):
                    raise
                self.prompts.append(f"Now roll {counted(again.on_target - made, 'more attack')}, with no new check.")
                self.is_unfinished = True
                break
            self.throws += trace.throws()
            self.rolled.append(attack.hit)
            steps += resolve_again(self.stakes, again, attack)

    def attack_after(self, steps: Sequence[Step], made: int) -> Attempt:
        """A plain attack, once these steps have been paid for and that many attacks are made."""
        plain, spent = self.attempt.plain_attack, Counter[str]()
        for step in (step for step in steps if isinstance(step, Spend)):
            spent[step.resource] += step.amount
        moved = {name: by for name, by in state_moved(plain.rule, spent, made).items() if by}
        before = {name: plain.lookup().number(name) for name in moved}
        return plain.adding({name: number + moved[name] for name, number in before.items() if number is not None})

    def spend(self, step: Spend) -> None:
        self.spent[step.resource] += step.amount
        store = self.attempt.lookup().number(step.resource)
        who, has = ("The target spends", "has") if step.by_target else ("You spend", "have")
        left = "" if store is None else f", and {has} {store - self.spent[step.resource] or 'none'} left"
        self.secrets += [left] if left and step.by_target else []
        self.lines.append(f"{who} {step.amount} {step.resource.replace('_', ' ')}{left}.")

    def other_targets(self, again: Again) -> None:
        if again.targets == 1:
            return
        others = f"up to {again.targets - 1} more foes in reach" if again.targets > 2 else "one more foe"
        attacks = "a plain attack" if again.stunt.attacks == 1 else f"{again.stunt.attacks} plain attacks"
        if again.back:
            self.prompts.append(f"You take the same from {others}, with no roll to hit.")
        elif again.rolled:
            self.prompts.append(f"Now roll {attacks} on {others}, with no new check.")
        else:
            self.prompts.append(f"Now deal the same to {others}, with no roll to hit.")

    def afflict(self, step: Afflict) -> None:
        landed = _landed(step)
        if landed in self.landed:
            return
        self.landed.append(landed)
        say = step.stunt.reversal if step.back else step.effect.say
        numbers = f"{'You suffer' if step.back else 'Effect'}: {landed.lasting}." if landed.lasting else ""
        if line := f"{say} {numbers}".strip():
            self.lines.append(line)

    def strike(self, step: Strike) -> None:
        total, left = 0, []
        for part in step.parts:
            if part.source == "damage" and part.dice and not self.weapon:
                self.weapon = str(part.dice)
            if part.dice and self.faces.has(part.source, len(part.dice.each)):
                total += self.throw(part)
            else:
                left.append(_to_roll(part))
        less = f", less {step.reduction} for damage reduction" if step.reduction else ""
        amount = None if left else step.amount(total)
        (self.taken if step.back else self.dealt).append(amount)
        self.secrets += [less, f", which is {total}{less}"] if less else []
        title = "Damage to you" if step.back else "Damage"
        if left:
            self.lines.append(f"{title}: {self.verb}{' plus '.join(left)}{f' plus {total}' if total else ''}{less}.")
        else:
            self.lines.append(f"{title}: {amount}{f', which is {total}{less}' if less else ''}.")

    def throw(self, part: Damage) -> int:
        dice = part.dice
        assert dice
        shown = self.faces.roll(part.source, dice.each)
        total = dice.total([die.value for die in shown])
        amount = part.amount(total)
        note = f"Half of that is {amount}." if part.half else "" if amount == total else _FLOORS[amount]
        if shown or note:
            bonus = ((dice.plus, ""),) if dice.plus and shown else ()
            name = {"foe": FOES_DAMAGE, "harm": "further damage"}.get(part.source, part.source)
            self.throws.append(
                ShownRoll.of(name, str(dice.add(-dice.plus) if shown else dice), shown, bonus, total, note)
            )
        return amount


def _landed(step: Afflict) -> Landed:
    held, on = step.effect.condition or Condition(), "attacker" if step.back else "target"
    return Landed(step.stunt.name, step.form, on, str(step.effect.condition or ""), held.attack, held.ac, held.disarm)


def offer(step: Afflict) -> Offered:
    """A further effect that may be picked."""
    deals_damage = bool(step.effect.damage or step.effect.bypass or step.stunt.attacks)
    return Offered(
        step.stunt.name, str(step.effect) or step.stunt.describe(step.effect), None, deals_damage, _landed(step)
    )


class _Preview(Telling):
    verb = ""


def preview(attempt: Attempt, stakes: Stakes, steps: Sequence[Step]) -> list[str]:
    """What the steps do, in words, with no die rolled."""
    told = _Preview(attempt, stakes, Faces([])).tell(steps)
    picks = [f"Pick {told.pick.count} more."] if told.pick else []
    return [*told.lines, *told.prompts, *picks]


def _total(amounts: Sequence[int | None]) -> int | None:
    return None if None in amounts else sum(filter(None, amounts))


def _to_roll(part: Damage) -> str:
    weapon = "the target's weapon" if part.source == "foe" else "the weapon's"
    unknown = f"{weapon} {'critical ' if part.critical else ''}damage{f' {part.bonus:+}' if part.bonus else ''}"
    return f"{'half of ' if part.half else ''}{part.dice or unknown}"
