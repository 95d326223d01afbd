"""A rule worked out with real faces, keeping what a referee needs to explain the result."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from derring.catalog.rules import Verdict
from derring.dice.faces import Faces
from derring.dice.weights import kept_total
from derring.formula import syntax
from derring.formula.compiler import Formula, Value
from derring.formula.scope import UNKNOWN, Scope, Survey
from derring.ruling.record import Throw
from derring.situation.explain import lacks
from derring.situation.model import GIVEN, Situation


class Trace(Scope):
    def __init__(self, at: Situation, faces: Faces, calling: str = "") -> None:
        self.calling = calling  # another name for its dice
        self.answers = dict(at.values)
        super().__init__(self.answers, at.formulas(typical=False), at.shifts)
        self.at, self.faces = at, faces
        self.dice: dict[str, list[tuple[str, list[int]]]] = {}
        self.tests: dict[str, dict[tuple[str, int], bool]] = {}

    def decide(self) -> Verdict:
        found: list[Verdict] = []
        self.at.rule.decide(self, found.append)
        return found[0].plain()

    def die(self, roll: str, count: Value, sides: Value, keep: Value) -> Value:
        self.rollable(roll, count, sides, keep)
        shown = [self.faces.take(self.calling or roll, sides) for _ in range(count)]
        kept = f" (keep {'highest' if keep > 0 else 'lowest'} {abs(keep)})" if 0 < abs(keep) < count else ""
        self.dice.setdefault(roll, []).append((f"{count if count > 1 else ''}d{sides}{kept}", shown))
        return kept_total(shown, keep)

    def missing(self, name: str) -> Value:
        self.find_out(self.deriving)
        raise _AnsweredError

    def find_out(self, trail: list[str]) -> None:
        """Ask for a missing fact, or fail naming it."""
        error = lacks(self.at, trail)
        if not self.faces.ask:
            raise error
        name, spec = error.name, self.at.inputs[error.name]
        answer = self.faces.ask(
            f"{name} ({spec.about or 'a number'}{', yes or no' if spec.is_flag else ''})",
            lambda text: spec.one(name, text),
        )
        self.at = self.at.adding({name: answer})
        self.answers[name] = answer
        self.formulas = self.at.formulas(typical=False)

    def value(self, name: str) -> Value:
        while True:  # an answer may settle a name further out than the one that was found missing
            try:
                return super().value(name)
            except _AnsweredError:
                if any(outer in self.answers for outer in self.deriving):
                    raise

    def compared(self, name: str, symbol: str, target: Value, result: Value) -> None:
        if name in self.at.rule.rolls:
            self.tests.setdefault(name, {})[symbol, int(target)] = bool(result)

    def throws(self) -> list[Throw]:
        return [self.throw(name) for name in list(self.dice)]

    def throw(self, name: str) -> Throw:
        dice, total = self.dice[name], int(self.value(name))
        bonuses = tuple(self._bonuses(self.at.rule.formulas[name], 1))
        faces = tuple(face for _, shown in dice for face in shown)
        shown = " and ".join(
            f"{n} of {kind}" if n > 1 else kind for kind, n in Counter(kind for kind, _ in dice).items()
        )
        needs = self._needs(name, total - faces[0] if len(faces) == 1 else 0)
        return Throw(
            self.calling or name, shown, faces, bonuses, total, needs, self.at.rule.rolls[name].by == "defender"
        )

    def _bonuses(self, formula: Formula, outer: int) -> Iterator[tuple[int, str]]:
        """Each part of a sum with where it came from. The attack bonus is opened up where the game made it."""
        at = self.at
        for sign, node in syntax.terms(formula.tree, outer):
            if syntax.first_dice(node):
                continue
            name = node.id if isinstance(node, ast.Name) else ""
            amount, stance = sign * int(formula.compile(node)(self)), sign * self.shifts.get(name, 0)
            if name == "attack" and at.kind and name not in at.values:
                yield from self._bonuses(at.kind.formulas[f"{at.kind.name}.attack"], sign)
            elif amount != stance or name in ("attack", "base", "defence"):
                yield (
                    amount - stance,
                    self._label(name) if name else "" if isinstance(node, ast.Constant) else ast.unparse(node),
                )
            if stance:
                yield stance, "stance"

    def _label(self, name: str) -> str:
        at = self.at
        if name == "base" and at.kind and name not in at.values:
            return f"{at.kind.name} {self.value('level')}" if "level" in self.known else at.kind.name
        if name == "ability":
            return "dexterity" if self.value("missile") else "strength"
        source = at.sources.get(name, GIVEN)
        return name.replace("_", " ") + (f" of {source}" if source not in (GIVEN, at.table.name) else "")

    def _needs(self, name: str, bonus: int) -> str:
        if text := self.at.rule.rolls[name].needs:
            return f"Needs {self.fill(text)}."
        said = []
        for (symbol, target), passed in self.tests.get(name, {}).items():
            symbol, target = {">": (">=", target + 1), "<": ("<=", target - 1)}.get(symbol, (symbol, target))
            if symbol == "hits":
                face, naturals = target - bonus, self.value("naturals")
                on_die = f" ({min(max(face, 2), 20) if naturals else face} on the die)" if bonus else ""
                natural = (
                    f"a natural {self.value(f'{name}.natural')} " if passed != (self.value(name) >= target) else ""
                )
                said.append(f"Needs {target}{on_die}: {natural}{'hits' if passed else 'misses'}.")
            elif symbol in (">=", "<="):
                on_die = f" ({target - bonus} on the die)" if bonus else ""
                said.append(
                    f"Needs {target}{' or less' if symbol == '<=' else ''}{on_die}: {'yes' if passed else 'no'}."
                )
        return " ".join(said)

    def fact(self, name: str) -> int | None:
        """A value that is worth telling if it can be had, but not worth a question or a die."""
        survey = Survey(self.answers, self.formulas, self.shifts)
        survey.known = dict(self.known)
        value = survey.value(name)
        return None if value is UNKNOWN else int(value)

    def fill(self, text: str) -> str:
        """Text with the value of each {name} put in."""
        return re.sub(r"\{(\w+)\}", lambda name: name[1] if (n := self.fact(name[1])) is None else str(n), text)


class _AnsweredError(Exception):
    """A missing fact has been supplied, so work the value out again."""
