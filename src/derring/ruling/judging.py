"""From the dice to a finished ruling: the verdict, any choice, what happens, and why."""

from collections.abc import Iterator

from msgspec.structs import replace

from derring.attempt import consequence, explain
from derring.attempt.consequence import LANDED, Choose, Consequence, Pick, Spend, resolve
from derring.attempt.model import Attempt
from derring.catalog.features import grant
from derring.catalog.rules import PLAIN_ATTACK, Verdict
from derring.catalog.stunts import halved
from derring.dice.faces import Faces
from derring.errors import MissingError, join
from derring.report.blocks import word
from derring.ruling.record import Aftermath, Offered, Ruling, headline
from derring.ruling.telling import DICE_NAMES, Telling, offer, preview
from derring.ruling.trace import Trace
from derring.settings.model import Task
from derring.settings.registry import CHOICE, DAMAGE
from derring.text import capital, one_of


def _blank(attempt: Attempt, words: str) -> Ruling:
    """A ruling in which nothing happens."""
    stunt = attempt.stunt
    return Ruling(
        *consequence.NOTHING,
        rule=attempt.rule.name if attempt.rule.has_stunts else PLAIN_ATTACK,
        can_miss=attempt.rule.can_hit,
        game=attempt.game.name,
        attempt=words,
        attacker=attempt.attacker.name if attempt.attacker else "",
        target=attempt.target.name if attempt.target else "",
        say="",
        listed=stunt.name if stunt and stunt.listed else None,
        unlisted=bool(stunt and not stunt.listed),
    )


def forbid(attempt: Attempt, words: str) -> Ruling:
    """A no with no dice, as a ruling that can be logged and found again."""
    say = f"{attempt.obstacle} The action is not spent.".strip()
    return replace(_blank(attempt, words), say=say, forbidden=True, impossible=bool(attempt.obstacle))


def judge(trace: Trace, words: str, forced: Verdict | None = None) -> Ruling:
    trace.faces.check_names([*trace.attempt.rule.rolls, *DICE_NAMES])
    return _Judging(trace, words, forced or trace.decide()).ruling()


class _Judging:
    def __init__(self, trace: Trace, words: str, verdict: Verdict) -> None:
        self.verdict = verdict
        self.trace, self.attempt, self.faces, self.words = trace, trace.attempt, trace.faces, words
        self.stakes = self.attempt.stakes(self.attempt.swung)
        self.outcome = self.attempt.rule.outcomes[self.verdict.outcome]
        self.consequence: Consequence = resolve(self.stakes, self.verdict)
        self.throws = trace.throws()
        self.has_asked = False
        self.unused: list[tuple[int, ...]] = []  # under each way that the ruling was played out

    def ruling(self) -> Ruling:
        choose, chosen = self.decide()
        options = tuple(self.option(option, is_open=not chosen) for option in choose.options) if choose else ()
        aftermath = self.play(self.faces, chosen)
        result, say = self.consequence.result, self.say()
        if self.consequence.second_chances and aftermath.landed:
            result, say = LANDED, "The first blow misses, but a later one lands."
        attempt, read = self.attempt, self.trace.known
        known = {name: read[name] for name in attempt.rule.settings if name in read}
        could_read = attempt.survey(typical=False).known
        return replace(
            _blank(attempt, self.words).after(aftermath),
            stunt=result.fate,
            hit=result.hit,
            effects=result.effects,
            say=say,
            armour=explain.both_armour_classes(attempt, shifted=True),
            critical=self.verdict.critical,
            chooser=self.chooser(),
            choices=options,
            choice=chosen.name if chosen else None,
            foe_stores=tuple(self.stakes.foe_stores),
            real_dice=not self.faces.chance,
            inputs=attempt.values | known,
            unused=min(self.unused, key=len),
            cautions=tuple(self.cautions(known)),
            notes=(
                *self.workings(),
                *explain.describe(attempt, known),
                *explain.describe_unused(attempt, could_read, Task.ROLL),
            ),
        )

    def workings(self) -> Iterator[str]:
        rule, known = self.attempt.rule, self.trace.known
        names = (name for name in rule.formulas if name in known and name not in rule.rolls and name != "passes")
        if values := [f"{name} is {word(known[name])}" for name in names]:
            yield f"The rule works out that {join(values)}."

    def say(self) -> str:
        say, stunt = (
            self.trace.fill(self.outcome.say),
            self.attempt.effects.get(self.outcome.effect, self.attempt.stunt),
        )
        if self.consequence.spared:
            victim = self.stakes.attacker if self.outcome.fate == "reversal" else self.stakes.target
            return f"{say} But {victim.name or 'the target'} {self.consequence.spared}.".strip()
        if not (stunt and self.consequence.out_of_reach):
            return say
        return f"{capital(stunt.name)} takes {self.consequence.out_of_reach} effects, so it is out of reach."

    def chooser(self) -> str:
        return "defender" if self.outcome.fate == "reversal" or self.outcome.chooser == "defender" else "player"

    def decide(self) -> tuple[Choose | None, consequence.Option | None]:
        """Any choice, and how it is taken. A terminal is asked for it, and then for each further effect."""
        name = self.attempt.facts.get(CHOICE)
        while True:
            choose = next((step for step in self.consequence.steps if isinstance(step, Choose)), None)
            chosen = choose.named(name) if choose else None
            pick = next((step for step in (chosen or self.consequence).steps if isinstance(step, Pick)), None)
            if self.faces.ask and choose and not chosen:
                name = self.ask("choose", {option.name: self.describe(option) for option in choose.options})
            elif self.faces.ask and pick:
                picked = self.ask("pick", {each.stunt.name: offer(each).say for each in pick.offered})
                self.stakes = replace(self.stakes, picks=(*self.stakes.picks, picked))
                self.consequence = resolve(self.stakes, self.verdict)
            else:
                return choose, chosen

    def ask(self, verb: str, options: dict[str, str]) -> str:
        assert self.faces.ask
        numbered = {str(number): name for number, name in enumerate(options, 1)}
        so_far = [*map(str, self.throws), f"{headline(*self.consequence.result, self.verdict.critical)}. {self.say()}"]
        lines = [] if self.has_asked else so_far
        lines += [f"  {number}. {name}: {options[name]}" for number, name in numbered.items()]
        self.has_asked = True
        question = "\n".join([*lines, f"Which does the {self.chooser()} {verb}"])
        return str(self.faces.ask(question, lambda text: one_of(numbered.get(text.strip(), text), options, "choice")))

    def describe(self, option: consequence.Option) -> str:
        return " ".join([self.trace.fill(option.say), *preview(self.attempt, self.stakes, option.steps)])

    def option(self, option: consequence.Option, is_open: bool) -> Offered:
        then = self.play(self.faces.fork(), option) if is_open else None
        return Offered(option.name, self.describe(option), then)

    def play(self, faces: Faces, chosen: consequence.Option | None) -> Aftermath:
        telling, steps = Telling(self.attempt, self.stakes, faces, self.throws), self.consequence.steps
        if chosen:
            steps = (*(step for step in steps if isinstance(step, Spend)), *chosen.steps)
            telling.lines.append(f"The {self.chooser()} chooses: {self.trace.fill(chosen.say)}")
        telling.tell(steps, decisive=bool(self.consequence.second_chances))
        telling.prompts += self.features(wounds=bool(telling.dealt))
        self.unused.append(faces.unused())
        return telling.aftermath(self.verdict.hit)

    def features(self, wounds: bool) -> Iterator[str]:
        """Remind the table of whatever else the character may do this round."""
        attempt = self.attempt
        try:
            granted = grant(attempt.facts, attempt.kind, self.trace.fact("fighter"), self.trace.fact("level"))
        except MissingError as error:
            yield str(error)
            return
        if granted.cleave and wounds:
            yield f"If the target falls, Cleave gives a plain attack on another foe, up to {granted.cleave} a round."
        if granted.sweep and not attempt.rule.has_stunts:
            others = f"up to {granted.reach - 1} more foes in reach"
            yield f"The sweep gives a plain attack on {others} that have under {granted.sweep} hit dice."
        attacks = len(attempt.facts.get(DAMAGE) or [None]) - 1 + halved(granted.halves)
        if attacks > 1 and attempt.rule.whole_action:
            yield "This takes the whole action, so there are no other attacks this round."
        elif attacks > 1:
            fewer = ", or one fewer in even rounds" if granted.halves % 2 else ""
            yield f"There are {attacks} attacks this round{fewer}. Roll each in its turn."

    def unpaid(self) -> Iterator[str]:
        """Each store that could not pay for an earlier outcome."""
        rule, facts = self.attempt.rule, self.trace.facts()
        for outcome in rule.outcomes[: self.verdict.outcome]:
            for name, price in outcome.spend.items():
                if (store := facts.number(name)) is not None and (store < price(facts)) is True:
                    who = "The target has" if rule.inputs[name].owner == "target" else "You have"
                    words = name.replace("_", " ")
                    yield (
                        f"{who} only {store} {words} left, which is too little." if store else f"{who} no {words} left."
                    )

    def cautions(self, known: dict[str, int]) -> Iterator[str]:
        """What is worth saying even to those who do not ask why."""
        attempt, stunt = self.attempt, self.attempt.stunt
        if stunt and stunt.about and not stunt.listed:
            yield stunt.about
        effects = list(attempt.effects.values())
        if self.outcome.effect and stunt and stunt.listed and stunt not in effects:
            yield f"This rule has an effect of its own here, {self.outcome.effect}, in place of {stunt.name}."
        yield from dict.fromkeys(self.unpaid())
        yield from explain.doubtful_armour(attempt)
        stated = explain.statements(attempt, known) if attempt.game.provisional else []
        if any(statement.ground.basis is explain.Basis.TABLES for statement in stated):
            yield f"The class tables of {attempt.game.title} are provisional."
