"""Trees as closures. Whatever is not handled here is refused, which is what makes a stranger's file safe."""

import ast
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from functools import reduce
from typing import NamedTuple

from derring import limits
from derring.dice.readings import Aspect
from derring.errors import InputError, LimitError, quote, suggest
from derring.formula import syntax
from derring.formula.scope import Run, Scope, Throw, Value

_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_DIVISIONS = {ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod}
_COMPARISONS = {
    ast.GtE: (">=", operator.ge),
    ast.Gt: (">", operator.gt),
    ast.LtE: ("<=", operator.le),
    ast.Lt: ("<", operator.lt),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
}
MODIFIED = {20: 1, 100: 5}  # the dice that take a one-off modifier, and what each point of it is worth on them
FUNCTIONS = {
    "hits": "hits(roll) or hits(roll, number)",
    "natural": "natural(roll)",
    "d": "d(sides)",
    "dice": "dice(count, sides) or dice(count, sides, keep)",
    "min": "min(a, b, ...)",
    "max": "max(a, b, ...)",
    "abs": "abs(a)",
    "floor": "floor(a / b)",
    "ceil": "ceil(a / b)",
    "pick": "pick(n, first, second, ...)",
}
# Unlike the functions above, these leave their names free for a file's own values.
READINGS: dict[Aspect, str] = {
    "count": "count(roll >= 5)",
    "highest": "highest(roll)",
    "lowest": "lowest(roll)",
    "matching": "matching(roll)",
}
EDGE = "advantage.net"  # 1 with advantage, -1 with disadvantage


class Help(NamedTuple):
    """Which way the modifier, and advantage, move one throw: 1 up, -1 down, or 0 not at all."""

    modifier: int = 0
    edge: int = 0


def constant(value: Value) -> Run:
    return lambda _: value


_YES, _NO = constant(True), constant(False)


class Formula:
    """A checked formula. `owner` is the roll that its dice belong to; `aliases` redirects names."""

    def __init__(
        self, text: str, owner: str = "", aliases: Mapping[str, str] | None = None, *, is_condition: bool = False
    ) -> None:
        self.text, self.owner, self.aliases, self.is_condition = text, owner, aliases or {}, is_condition
        self.names: dict[str, None] = {}  # in order of appearance
        self.naturals: set[str] = set()  # rolls whose faces it reads
        self.attacks: list[str] = []  # rolls that it tests with hits()
        self.pools: set[str] = set()  # rolls that it reads die by die
        self.helped: Mapping[ast.Call, Help] = {}
        self.cuts: Collection[ast.expr] = ()
        self.tree = syntax.parse(text)
        self.run = self.compile(self.tree)

    def __call__(self, scope: Scope) -> Value:
        return scope.run(self)

    def with_help(self, helped: Mapping[ast.Call, Help]) -> "Formula":
        """The same formula, in which these throws take the one-off modifier or advantage."""
        modified = copy(self)
        modified.helped = helped
        return modified._compiled_again()

    def with_cuts(self, cuts: Collection[ast.expr]) -> "Formula":
        """The same formula, in which the scope is asked for each of these parts."""
        modified = copy(self)
        modified.cuts = cuts
        return modified._compiled_again()

    def _compiled_again(self) -> "Formula":
        self.attacks = []
        self.run = self.compile(self.tree)
        return self

    def compile(self, node: ast.expr, depth: int = 0) -> Run:
        run = self._compile(node, depth)
        return (lambda s: s.part(node, run)) if node in self.cuts else run

    def _compile(self, node: ast.expr, depth: int) -> Run:
        if depth > limits.FORMULA_DEPTH // 2:
            raise LimitError(f"{quote(self.text)} is nested too deeply. Make it simpler.")
        depth += 1
        match node:
            case ast.Constant(int(number)) if number <= 10**9:
                return constant(number)
            case ast.Name("true" | "false" as truth):
                return constant(truth == "true")
            case ast.Name(name):
                return self._named(name)
            case ast.UnaryOp(ast.Not(), operand):
                test = self.compile(operand, depth)
                return lambda s: s.branch(test(s), _NO, _YES)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                inner, factor = self._number(operand, depth), -1 if isinstance(sign, ast.USub) else 1
                return lambda s: inner(s) * factor
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                a, b, apply = self._number(left, depth), self._number(right, depth), _ARITHMETIC[type(op)]
                return lambda s: apply(a(s), b(s))
            case ast.BinOp(left, op, right) if type(op) in _DIVISIONS:
                return self._division(self._number(left, depth), self._number(right, depth), _DIVISIONS[type(op)])
            case ast.BinOp(_, ast.Div(), _):
                raise InputError(f"{quote(self.text)} does not say how to round. Write floor(a / b) or ceil(a / b).")
            case ast.BoolOp(op, values):
                return _all_or_any([self.compile(value, depth) for value in values], isinstance(op, ast.And))
            case ast.Compare(left, ops, rights) if all(type(op) in _COMPARISONS for op in ops):
                sides = [(self._subject(side), self.compile(side, depth)) for side in (left, *rights)]
                tests = [_comparison(a, op, b) for a, op, b in zip(sides, ops, sides[1:], strict=False)]
                return tests[0] if len(tests) == 1 else _all_or_any(tests, True)
            case ast.IfExp(condition, body, orelse):
                yes, test, no = (self.compile(part, depth) for part in (body, condition, orelse))
                return lambda s: s.branch(test(s), yes, no)
            case ast.Call(ast.Name(name), args, ways) if not ways or syntax.is_throw(node):
                return self._call(node, name, args, depth)
        raise syntax.unreadable(self.text)

    def _named(self, name: str) -> Run:
        name = self.aliases.get(name, name)
        self.names[name] = None
        return lambda s: s.value(name)

    def _subject(self, node: ast.expr) -> str:
        return self.aliases.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def _number(self, node: ast.expr, depth: int) -> Run:
        """A formula whose flags count as 0 and 1: in NumPy, True + True would be True."""
        run = self.compile(node, depth)
        return run if isinstance(node, ast.BinOp | ast.Constant) else lambda s: s.whole(run(s))

    def _division(self, a: Run, b: Run, apply: Callable[[Value, Value], Value]) -> Run:
        def run(s: Scope) -> Value:
            top, bottom = a(s), b(s)
            s.refuse(bottom == 0, InputError(f"{quote(self.text)} divides by zero. Check the values that it names."))
            return apply(top, bottom + (bottom == 0))

        return run

    def _call(self, node: ast.Call, name: str, args: list[ast.expr], depth: int) -> Run:
        match name, args:
            case ["hits", [roll, *target]] if len(target) < 2:
                return self._hits(roll, target[0] if target else ast.Name("ac"), depth)
            case ["natural", [ast.Name(die)]]:
                self.naturals.add(die)
                self.names[die] = None
                return lambda s: (s.value(die), s.value(f"{die}.natural"))[1]
            case ("d", [_]) | ("dice", [_, _] | [_, _, _]):
                return self._throw(node, depth)
            case ["count", [ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) as test]] if syntax.names(test):
                return self._count(syntax.pool_read(node), test, depth)
            case ["highest" | "lowest" | "matching" as kind, [ast.Name(pool)]]:
                self._reads(pool)
                return lambda s: s.read(pool, kind)
            case ["floor" | "ceil", [ast.BinOp(left, ast.Div(), right)]]:
                rounded = operator.floordiv if name == "floor" else lambda a, b: -(-a // b)
                return self._division(self._number(left, depth), self._number(right, depth), rounded)
            case ["abs", [arg]]:
                inner = self._number(arg, depth)
                return lambda s: abs(inner(s))
            case ["min" | "max", [_, _, *_]]:
                runs, wins = [self._number(arg, depth) for arg in args], operator.le if name == "min" else operator.ge
                return lambda s: reduce(lambda a, b: s.either(wins(a, b), a, b), [run(s) for run in runs])
            case ["pick", [_, _, *_]]:
                index, *choices = (self.compile(arg, depth) for arg in args)
                return lambda s: _pick(s, index(s), choices, 1)
        usage = FUNCTIONS | {str(kind): text for kind, text in READINGS.items()}
        remedy = f"Write {usage[name]}." if name in usage else suggest(name, usage)
        raise InputError(f"{quote(self.text)} cannot use {name}(...) so. {remedy}")

    def _reads(self, roll: str) -> None:
        self.pools.add(roll)
        self.names[roll] = None

    def _count(self, roll: str, test: ast.expr, depth: int) -> Run:
        """Within the test, the roll's name stands for each of its dice in turn."""
        outer, die = self.aliases, f"{roll}.die{depth}"
        self.aliases = {**outer, roll: die}
        passes = self.compile(test, depth)
        self.aliases = outer
        self.names.pop(die, None)
        self._reads(roll)

        def run(s: Scope) -> Value:
            def of_one(value: int) -> Value:
                s.known[die] = value
                return passes(s)

            return s.read(roll, "count", of_one)

        return run

    def _throw(self, node: ast.Call, depth: int) -> Run:
        if not self.owner:
            raise InputError(f"{quote(self.text)} rolls a die. Name the die in [rolls], and use the name here.")
        given = [self._number(part(node), depth) for part in (syntax.count, syntax.keep, syntax.sides)]
        die, helped = syntax.die(node), self.helped.get(node, Help())
        has_own_edge = syntax.number(syntax.keep(node)) is None

        def run(s: Scope) -> Value:
            count, keep, sides = (number(s) for number in given)
            twice = helped.edge and helped.edge * s.branch(sides == 20, lambda _: s.value(EDGE), constant(0))
            if helped.edge and has_own_edge:  # the better of two dice is advantage already, and it does not stack
                is_pair = (count == 2) & (abs(keep) == 1)
                count, twice = count - is_pair * (twice * keep < 0), twice - twice * is_pair
            total = s.total(Throw(self.owner, node, die, (count, keep, sides, twice)))
            return total + helped.modifier * _modifier(s, sides) if helped.modifier else total

        return run

    def _hits(self, roll: ast.expr, target: ast.expr, depth: int) -> Run:
        total, against = self.compile(roll, depth), self._number(target, depth)
        die = next((part for part in syntax.walk(roll) if isinstance(part, ast.Name)), None)
        if die is None:
            raise InputError(f"{quote(self.text)} must name a roll from [rolls] in hits(...).")
        self.attacks.append(die.id)

        def run(s: Scope) -> Value:
            rolled, needed = total(s), against(s) + 1 - s.whole(s.value("ties_hit"))
            hit, face = rolled >= needed, s.value(f"{die.id}.natural")
            result = s.branch(s.value("naturals"), lambda _: (face == 20) | (hit & (face != 1)), constant(hit))
            s.compared(die.id, "hits", needed if die is roll else needed - rolled + s.value(die.id), result)
            return result

        return run


def _modifier(s: Scope, sides: Value) -> Value:
    """What the one-off modifier is worth on a die of this size."""
    points = sum((sides == size) * worth for size, worth in MODIFIED.items())
    return s.branch(points > 0, lambda _: points * s.value("modifier"), constant(0))


def _comparison(left: tuple[str, Run], op: ast.cmpop, right: tuple[str, Run]) -> Run:
    (name, a), (_, b), (symbol, test) = left, right, _COMPARISONS[type(op)]

    def run(s: Scope) -> Value:
        value, target = a(s), b(s)
        result = test(value, target)
        s.compared(name, symbol, target, result)
        return result

    return run


def _all_or_any(tests: Sequence[Run], every: bool) -> Run:
    """Tests made left to right, and no further than is needed, so that no die is asked for in vain."""
    if len(tests) == 1:
        return lambda s: s.branch(tests[0](s), _YES, _NO)
    half = len(tests) // 2
    head, rest = tests[0] if half == 1 else _all_or_any(tests[:half], every), _all_or_any(tests[half:], every)
    return (lambda s: s.branch(head(s), rest, _NO)) if every else (lambda s: s.branch(head(s), _YES, rest))


def _pick(s: Scope, index: Value, choices: Sequence[Run], start: int) -> Value:
    if len(choices) == 1:
        return choices[0](s)
    half = len(choices) // 2
    return s.branch(
        index < start + half,
        lambda _: _pick(s, index, choices[:half], start),
        lambda _: _pick(s, index, choices[half:], start + half),
    )
