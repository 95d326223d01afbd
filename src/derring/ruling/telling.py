"""All that follows from a verdict: damage, effects, choices and further attacks."""

from derring.catalog.features import grant
from derring.catalog.rules import Choice, Verdict
from derring.catalog.stunts import EVERYONE, Effect, further_effects
from derring.dice.notation import Dice
from derring.dice.weights import halved, harm
from derring.errors import MissingError, join
from derring.ruling.record import Option, Ruling, Throw
from derring.ruling.trace import Trace
from derring.situation.explain import describe


class Telling:
    def __init__(self, trace: Trace, attempt: str) -> None:
        trace.faces.check_names([*trace.at.rule.rolls, "damage", "effect", "extra"])
        self.verdict = verdict = trace.decide()
        self.trace, self.at, self.faces, self.attempt = trace, trace.at, trace.faces, attempt
        self.outcome, self.weapon = self.at.rule.outcomes[verdict.outcome], self.at.swung
        self.throws = trace.throws()
        self.lines: list[str] = []
        self.prompts: list[str] = []
        self.blows: tuple[int, int] | None = None
        self.dealt: list[int | None] = []
        declared, needs = self.at.stunt, self.at.rule.needs
        if declared and needs.get(declared.name, 1) > verdict.effects > 0:
            self.lines.append(f"{declared.name} takes {needs[declared.name]} effects, so it is out of reach.")
            declared = None
        self.stunt = declared if declared and declared.listed else None  # if its effects are known
        self.to_pick = max(0, verdict.effects - bool(declared)) if self.outcome.counted or self.lines else 0

    def ruling(self) -> Ruling:
        at, outcome, verdict, choice = self.at, self.outcome, self.verdict, self.at.choice(self.outcome)
        self.lines += [f"Chosen: {choice.say}"] if choice else []
        self.strike(outcome.form(choice), verdict.hit or bool(choice and choice.hit))
        self.backlash(choice)
        self.features()
        known = {name: self.trace.known[name] for name in at.inputs if name in self.trace.known}
        given = {name: value for name, value in at.values.items() if name in at.inputs and isinstance(value, int)}
        unused = self.faces.unused()
        notes = [f"Not needed, and ignored: {join(unused)}."] if unused else []
        if at.values.get("modifier") and "modifier" not in known:
            notes.append("The modifier touches none of the dice that were rolled.")
        offered = further_effects(at.table.stunts, at.rule.needs, verdict.effects) if self.to_pick else []
        return Ruling(
            stunt=outcome.stunt,
            hit=verdict.hit,
            effects=verdict.effects,
            rule=at.rule.name,
            game=at.game.name,
            attempt=self.attempt,
            attacker=at.attacker.name if at.attacker else "",
            target=at.target.name if at.target else "",
            say="" if self.blows else self.trace.fill(outcome.say),
            blows=self.blows,
            critical=verdict.critical,
            damage=None if None in self.dealt else sum(filter(None, self.dealt)),
            damage_roll=str(verdict.damage(self.weapon, at.game.critical)) if self.weapon and verdict.hit else None,
            dice=tuple(self.faces.rolled),
            throws=tuple(self.throws),
            consequences=tuple(self.lines),
            chooser="defender" if outcome.stunt == "reversal" or outcome.chooser == "defender" else "player",
            choices=tuple(map(self.option, outcome.choices)),
            choice=choice.name if choice else None,
            picks=tuple(Option(other.name, other.full.describe()) for other in offered if other is not at.stunt),
            to_pick=self.to_pick,
            prompts=tuple(self.prompts),
            inputs=given | known,
            unused=unused,
            notes=(*notes, *describe(at, known)),
        )

    def option(self, choice: Choice) -> Option:
        effect = self.told(getattr(self.stunt, choice.effect, None))
        damage = f"Roll {self.weapon or 'damage'}." if choice.hit else ""
        return Option(choice.name, " ".join(filter(None, [choice.say, effect, damage])))

    def told(self, effect: Effect | None) -> str:
        if not (self.stunt and effect):
            return ""
        numbers = self.stunt.describe(effect)
        return f"{effect.say} Effect: {numbers}.".strip() if numbers else effect.say

    def strike(self, form: str, hit: bool) -> None:
        """Deal the stunt in its full or lesser form, or in none, and any blows that go with it."""
        stunt, follow = self.stunt, self.outcome.follow
        effect: Effect | None = getattr(stunt, form, None)
        self.lines += filter(None, [self.told(effect)])
        blows = stunt.attacks if stunt and (effect or follow) else 0
        # Under a check, each further blow needs its own attack roll. Otherwise success is that they land.
        further = sum(self.further_attack() if follow else 1 for _ in range(blows - 1))
        if follow and blows > 1 and not self.prompts:
            self.blows = hit + further, blows
        if hit or (effect and (blows or effect.damage)):
            swung = self.weapon and self.verdict.damage(self.weapon, self.at.game.critical)
            self.wound(swung, effect, armed=hit or blows > 0)
        if stunt and blows:
            for _ in range(further):
                self.wound(self.weapon, effect or stunt.full, armed=True)
            others = "each other foe in reach" if stunt.targets == EVERYONE else f"{stunt.targets - 1} more"
            if stunt.targets != 1 and follow:
                self.prompts.append(f"Now roll a plain attack on {others}: the check is not made again.")
            elif stunt.targets != 1:
                self.prompts.append(f"Now deal the same to {others}, with no roll to hit.")

    def further_attack(self) -> bool:
        if not (self.faces.has("extra") or self.faces.ask):
            self.prompts.append("Now roll the manoeuvre's next attack: the check is not made again.")
            return False
        trace = Trace(self.at.plain_attack(), self.faces, calling="extra")
        hit: bool = trace.decide().hit
        self.throws += trace.throws()
        return hit

    def wound(self, weapon: Dice | None, effect: Effect | None, armed: bool) -> None:
        half = bool(effect and effect.half)
        parts = [("damage", weapon, half and bool(self.stunt and self.stunt.attacks))] if armed else []
        if effect and effect.damage:
            parts.append(("effect", effect.damage, half))
        total, left = 0, []
        for name, dice, halve in parts:
            if dice and self.faces.has(name, len(dice.sides)):
                total += self.throw(name, dice, halve)
            else:
                left.append(f"{'half of ' if halve else ''}{dice or _unknown_weapon(self.verdict)}")
        reduction = self.at.target.reduction if self.at.target and not (effect and effect.bypass) else 0
        less = ", less the target's reduction" if reduction else ""
        self.dealt.append(None if left else harm(total - reduction))
        if left:
            self.lines.append(f"Damage: roll {' plus '.join(left)}{f' plus {total}' if total else ''}{less}.")
        else:
            self.lines.append(f"Damage: {self.dealt[-1]}{f' ({total}{less})' if less else ''}.")

    def throw(self, name: str, dice: Dice, halve: bool) -> int:
        shown = tuple(self.faces.take(name, sides) for sides in dice.sides)
        total = dice.total(shown)
        amount = halved(harm(total)) if halve else harm(total)
        note = f"Halved, {amount}." if halve else "A hit deals at least 1." if amount != total else ""
        bonus = ((dice.plus, ""),) if dice.plus and shown else ()
        self.throws.append(Throw(name, str(dice.add(-dice.plus) if shown else dice), shown, bonus, total, note))
        return amount

    def backlash(self, choice: Choice | None) -> None:
        if self.outcome.stunt == "reversal" and self.stunt:
            said = self.stunt.reversal or ("The target hits you." if self.stunt.attacks else "")
            numbers = self.stunt.full.describe()
            self.lines += filter(None, [f"{said} You suffer: {numbers}.".strip() if numbers else said])
        if choice and choice.free_hit:
            self.lines.append("The target hits you: roll its damage.")

    def features(self) -> None:
        """Remind the table of whatever else the character may do this round."""
        at = self.at
        try:
            granted = grant(at.words, at.kind, self.trace.fact("fighter"), self.trace.fact("level"))
        except MissingError as error:
            self.prompts.append(str(error))
            return
        if granted.cleave and self.dealt:
            self.prompts.append(
                f"If the target falls, Cleave: a plain attack on another foe, up to {granted.cleave} a round."
            )
        if granted.sweep and not at.rule.has_stunts:
            self.prompts.append(
                f"Sweep: a plain attack on each other foe in reach that has under {granted.sweep} hit dice."
            )
        more = len(at.attacks or [0]) - 2 + halved(granted.halves)
        if more > 0 and at.rule.whole_action:
            self.prompts.append("This takes the whole action: no other attacks this round.")
        elif more > 0:
            fewer = ", or one fewer in even rounds" if granted.halves % 2 else ""
            self.prompts.append(f"Attacks this round: {more + 1}{fewer}. Roll each in its turn.")


def _unknown_weapon(verdict: Verdict) -> str:
    bonus = f" {verdict.bonus:+}" if verdict.bonus else ""
    return f"the weapon's {'critical ' if verdict.critical else ''}damage{bonus}"
