"""A rule as steps that a referee can follow with real dice: what to roll, what to work out, and what then happens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from derring.attempt.model import Attempt
from derring.cards.wording import Columns, Wording, called
from derring.catalog.rules import MOST_EFFECTS, Choice, Harm, Outcome
from derring.formula.compiler import Formula

_FORMS = {"full": "the full effect", "lesser": "the lesser effect", "none": "no effect"}


class Instruction(NamedTuple):
    when: Markup | None  # None for whatever is left
    outcome: Outcome
    happens: list[Markup]
    choices: list[tuple[str, str]]  # what the rule says of each, and what it does


class Procedure:
    def __init__(self, party: Sequence[Attempt], columns: Columns) -> None:
        self.rule, self.words = party[0].rule, Wording(party, columns)
        self.has_criticals = any(survey.number("criticals") for survey in self.words.surveys)
        self.steps = list(self._steps())
        told: dict[str, Markup] = {}
        while waiting := [name for name in self.words.named if name not in told and self.words.formula_of(name)]:
            told |= {name: self._definition(name) for name in waiting}
        self.rolls = [(called(name), told[name], roll.by) for name, roll in self.rule.rolls.items() if name in told]
        order = [*self.rule.inputs, *self.rule.formulas]
        self.values = [(called(name), told[name]) for name in order if name in told and name not in self.rule.rolls]
        self.open = [self.rule.settings[name] for name in self.words.named if name not in told]

    def _definition(self, name: str) -> Markup:
        formula = self.words.formula_of(name)
        assert formula
        if name in self.rule.rolls:
            return self.words.roll(formula)
        if self.words.is_test(formula.tree):
            test = self.words.test(formula, formula.tree)
            return Markup("yes" if test else "no") if isinstance(test, bool) else Markup("yes if {}").format(test)
        return self.words.number(formula, formula.tree)

    def _test(self, written: Formula | int) -> Markup | bool:
        return self.words.test(written, written.tree) if isinstance(written, Formula) else bool(written)

    def _number(self, written: Formula | int) -> Markup:
        return self.words.number(written, written.tree) if isinstance(written, Formula) else Markup(written)

    def _steps(self) -> Iterator[Instruction]:
        for outcome in self.rule.outcomes:
            when = self._test(outcome.written["when"])
            if when is False:
                continue
            tests = [] if when is True else [Markup("({})").format(when) if outcome.spend and " or " in when else when]
            for name in outcome.spend:
                self.words.named[name] = None
                price = self._number(outcome.written[f"spend {name}"])
                tests.append(Markup("<var>{}</var> is at least {}").format(called(name), price))
            choices = [(choice.say, _does(choice)) for choice in outcome.choices]
            yield Instruction(Markup(" and ").join(tests) or None, outcome, list(self._happens(outcome)), choices)
            if not tests:
                return

    def _happens(self, outcome: Outcome) -> Iterator[Markup]:
        written = outcome.written
        if outcome.effect:
            yield Markup("The effect is {}.").format(outcome.effect)
        if outcome.fate != "failure" and (effects := self._number(written["effects"])) != "1":
            yield Markup("The number of effects is {}, up to {}.").format(effects, MOST_EFFECTS)
        hit = self._test(written["hit"])
        yield from _provided("The weapon hits", hit)
        if hit or any(choice.hit for choice in outcome.choices):
            yield from _provided("A hit is critical", self.has_criticals and self._test(written["critical"]))
            if (bonus := self._number(written["bonus"])) != "0":
                yield Markup("A hit adds {} to its damage.").format(bonus)
        yield from self._harm("The target takes", outcome.damage, written["damage"])
        yield from self._harm("You take", outcome.self_damage, written["self_damage"])
        yield from _provided("The target gets a free hit", self._test(written["free_hit"]))
        for name in outcome.spend:
            yield Markup("It costs {} <var>{}</var>.").format(self._number(written[f"spend {name}"]), called(name))

    def _harm(self, who: str, harm: Harm, plus: Formula | int) -> Iterator[Markup]:
        parts = [part for part in (str(harm.dice or "0"), self._number(plus)) if part != "0"]
        if parts:
            yield Markup("{} damage of {}.").format(who, Markup(" + ").join(parts))


def _provided(what: str, test: Markup | bool) -> Iterator[Markup]:
    if test:
        yield Markup("{}.").format(what) if test is True else Markup("{} if {}.").format(what, test)


def _does(choice: Choice) -> str:
    parts = [_FORMS[choice.effect], "the weapon hits" * choice.hit, "the target gets a free hit" * choice.free_hit]
    return ", ".join(filter(None, parts))
