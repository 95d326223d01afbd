"""A rule worked out with real faces, keeping what a referee needs to explain the result."""

import ast
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from operator import itemgetter

from msgspec.structs import replace

from derring.attempt.explain import lacks, meaning
from derring.attempt.model import Attempt
from derring.catalog.rules import Verdict
from derring.dice.faces import Faces
from derring.dice.model import Pool, Rolled
from derring.dice.readings import Aspect, Reading
from derring.formula import scope, syntax
from derring.formula.compiler import Formula
from derring.formula.scope import Scope, Survey, Test, Value
from derring.ruling.record import ShownRoll
from derring.settings.kinds import Counting
from derring.text import capital


class Trace(Scope):
    def __init__(self, attempt: Attempt, faces: Faces, calling: str = "") -> None:
        self.calling = calling  # another name for its dice
        self.answers = dict(attempt.values)
        super().__init__(self.answers, attempt.formulas(typical=False), attempt.shifts)
        self.attempt, self.faces = attempt, faces
        self.dice: dict[str, dict[Hashable, tuple[Pool, list[Rolled]]]] = {}  # by roll, and by place in it
        self.tests: dict[str, dict[tuple[str, int], bool]] = {}
        self.readings: dict[str, dict[str, None]] = {}  # each in a sentence

    def decide(self) -> Verdict:
        found: list[Verdict] = []
        self.attempt.rule.decide(self, found.append)
        return Verdict.of(found[0].flat())

    def _kept(self, throw: scope.Throw) -> tuple[Pool, list[int]]:
        if throw.place not in self.dice.get(throw.roll, ()):
            pool = throw.pool(*map(int, throw.numbers))
            rolled = self.faces.roll(self.calling or throw.roll, [pool.die] * pool.count)
            self.dice.setdefault(throw.roll, {})[throw.place] = pool, rolled
        pool, rolled = self.dice[throw.roll][throw.place]
        return pool, pool.keeping([die.value for die in rolled])

    def reading(self, throw: scope.Throw, kind: Aspect, test: Test | None = None) -> Value:
        pool, kept = self._kept(throw)
        return _reading(kind, test, pool.die.values).of(kept)

    def alike(self, throw: scope.Throw) -> Mapping[int, Value]:
        return Counter(self._kept(throw)[1])

    def read(self, roll: str, kind: Aspect, test: Test | None = None) -> Value:
        found = super().read(roll, kind, test)
        possible = sorted({value for pool, _ in self.dice.get(roll, {}).values() for value in pool.die.values})
        self.readings.setdefault(roll, {})[_reading(kind, test, possible).told(found, possible)] = None
        return found

    def missing(self, name: str) -> Value:
        self.find_out(self.deriving)
        raise _AnsweredError

    def find_out(self, trail: list[str]) -> None:
        """Ask for a missing fact, or fail naming it."""
        error = lacks(self.attempt, trail)
        if not self.faces.ask:
            raise error
        setting, counting = self.attempt.rule.settings[error.name], self.attempt.playing.counting
        hint = f"{setting.name}, yes or no" if setting.is_flag else setting.name
        question = f"{capital(meaning(setting))} ({hint})" if setting.help else hint
        answer = self.faces.ask(question, lambda text: _read_answer(self.attempt, error.name, text, counting))
        self.attempt = self.attempt.adding({setting.name: answer})
        self.answers[setting.name] = answer
        self.formulas = self.attempt.formulas(typical=False)

    def value(self, name: str) -> Value:
        while True:  # an answer may settle a name further out than the one that was found missing
            try:
                return super().value(name)
            except _AnsweredError:
                if any(outer in self.answers for outer in self.deriving):
                    raise

    def compared(self, name: str, symbol: str, target: Value, result: Value) -> None:
        if name in self.attempt.rule.rolls:
            self.tests.setdefault(name, {})[symbol, int(target)] = bool(result)

    def throws(self) -> list[ShownRoll]:
        return [self._told(name) for name in list(self.dice)]

    def _told(self, name: str) -> ShownRoll:
        rule, summed, thrown = self.attempt.rule, name in self.known, self.dice[name].values()
        total = int(self.value(name))
        modified = self.attempt.modified.rolls.get(name) if self.known.get("modifier") else None
        helped = [node for node, help_ in modified.helped.items() if help_.modifier] if modified else []
        bonuses = list(self._bonuses(rule.formulas[name], 1)) if summed else []
        pools = Counter(pool.in_words for pool, _ in thrown if pool.count) or Counter(["no dice"])
        dice = " and ".join(f"{number} of {pool}" if number > 1 else pool for pool, number in pools.items())
        if modified and helped and set(helped) <= {part for _, part in syntax.terms(modified.tree)}:
            bonuses.append((total - int(rule.formulas[name].run(self)), "modifier"))
        elif helped:
            dice += f", with the modifier of {self.value('modifier'):+},"
        rolled, is_defenders = [die for _, each in thrown for die in each], rule.rolls[name].by == "defender"
        told = ShownRoll.of(self.calling or name, dice, rolled, tuple(bonuses), total, self._needs(name))
        return replace(told, defender=is_defenders, summed=summed)

    def _bonuses(self, formula: Formula, outer: int) -> Iterator[tuple[int, str]]:
        """Each part of a sum with where it came from. The attack bonus is opened up where the game made it."""
        kind = self.attempt.kind
        for sign, node in syntax.terms(formula.tree, outer):
            if syntax.throws(node):
                continue
            name = node.id if isinstance(node, ast.Name) else ""
            amount, stance = sign * int(formula.compile(node)(self)), sign * self.shifts.get(name, 0)
            if name == "attack" and kind and name not in self.answers:
                yield from self._bonuses(kind.formulas[f"{kind.name}.attack"], sign)
            elif amount != stance or name in ("attack", "base", "defence"):
                yield amount - stance, self._label(name) if name else _written(node)
            if stance:
                yield stance, self.attempt.shifted_by

    def _label(self, name: str) -> str:
        kind, source = self.attempt.kind, self.attempt.source(name)
        if name == "base" and kind and not source:
            return f"{kind.name} {self.value('level')}" if "level" in self.known else kind.name
        if name == "ability":
            return "dexterity" if self.value("missile") else "strength"
        whose = f" of {source.name}" if source and source.kind == "creature" else ""
        return name.replace("_", " ") + whose

    def _needs(self, name: str) -> str:
        if text := self.attempt.rule.rolls[name].needs:
            return f"It needs {self.fill(text)}."
        said, tests = list(self.readings.get(name, ())), self.tests.get(name, {})
        for (symbol, target), passed in _closest(tests).items():
            if symbol == "hits":
                by_total = passed == (self.value(name) >= target)
                reason = "so it" if by_total else f"but a natural {self.value(f'{name}.natural')}"
                verbs = ("fails", "succeeds") if self.attempt.rule.rolls[name].by == "defender" else ("misses", "hits")
                said.append(f"It needs {target}, {reason} {verbs[passed]}.")
            elif symbol == ">=":
                said.append(f"That {'reaches' if passed else 'falls short of'} {target}.")
            elif symbol == "<=":
                said.append(f"That is {f'{target} or less' if passed else f'over {target}'}.")
        return " ".join(said)

    def facts(self) -> Survey:
        """A scope for what is worth telling if it can be had, but not worth a question or a die."""
        survey = Survey(self.answers, self.formulas, self.shifts)
        survey.known = dict(self.known)
        return survey

    def fact(self, name: str) -> int | None:
        return self.facts().number(name)

    def fill(self, text: str) -> str:
        return filled(text, self.facts()) if "{" in text else text


def filled(text: str, facts: Survey) -> str:
    """Text with the value of each {name} put in, or where that is not known, its name."""

    def value(name: re.Match[str]) -> str:
        number = facts.number(name[1])
        return name[1].replace("_", " ") if number is None else str(number)

    return re.sub(r"\{(\w+)\}", value, text)


def _closest(tests: Mapping[tuple[str, int], bool]) -> dict[tuple[str, int], bool]:
    """Of the marks that a roll was measured against, only the nearest on each side tells anything."""
    marks: dict[tuple[str, int], bool] = {}
    for (symbol, target), passed in tests.items():
        marks[{">": (">=", target + 1), "<": ("<=", target - 1)}.get(symbol, (symbol, target))] = passed
    under = [mark for mark, passed in marks.items() if mark[0] == (">=" if passed else "<=")]
    over = [mark for mark, passed in marks.items() if mark[0] == ("<=" if passed else ">=")]
    nearest = [*sorted(under, key=itemgetter(1))[-1:], *sorted(over, key=itemgetter(1))[:1]]
    return {mark: passed for mark, passed in marks.items() if mark[0] == "hits" or mark in nearest}


def _reading(kind: Aspect, test: Test | None, possible: Sequence[int]) -> Reading:
    return Reading(kind, frozenset(filter(test, possible)) if test else frozenset())


def _read_answer(attempt: Attempt, name: str, text: str, counting: Counting) -> object:
    """An answer may also be written as a setting, such as ascending_ac=5."""
    spelling, _, given = text.rpartition("=")
    setting, kind = attempt.rule.vocabulary.spellings.get(spelling.strip().lower() or name, (None, None))
    if not kind or setting is not attempt.rule.settings[name]:
        kind, given = attempt.rule.settings[name].kind, text
    return kind.one(name, given, counting)


def _written(node: ast.expr) -> str:
    return "" if isinstance(node, ast.Constant) else syntax.written(ast.unparse(node))


class _AnsweredError(Exception):
    """A missing fact has been supplied, so work the value out again."""
