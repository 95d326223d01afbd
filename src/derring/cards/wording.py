"""A rule's formulas in words, for a whole party at once.

Whatever is the same for everybody is worked out. Whatever differs between them becomes a column of their numbers, and
whatever hangs on the dice or on the foe is left in the words.
"""

import ast
from collections.abc import Sequence
from functools import reduce

from markupsafe import Markup
from msgspec.structs import replace

from derring.attempt.model import Attempt
from derring.dice.model import Pool
from derring.formula import syntax
from derring.formula.compiler import Formula
from derring.formula.scope import UNKNOWN, Survey
from derring.settings.kinds import Flag
from derring.settings.reading import READABLE
from derring.settings.registry import NEEDS_HIT

_COMPARED: dict[type[ast.AST], str] = {
    ast.Eq: "is",
    ast.NotEq: "is not",
    ast.GtE: "is at least",
    ast.Gt: "is more than",
    ast.LtE: "is at most",
    ast.Lt: "is less than",
}
_OPPOSITES: dict[type[ast.AST], type[ast.AST]] = {ast.Eq: ast.NotEq, ast.GtE: ast.Lt, ast.Gt: ast.LtE}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}
_CALLS = {
    "min": "the lowest of ({})",
    "max": "the highest of ({})",
    "abs": "the size of ({})",
    "natural": "the natural {}",
    "highest": "the highest die of {}",
    "lowest": "the lowest die of {}",
    "matching": "the most dice alike in {}",
}
Columns = dict[str, list[str]]  # by heading, each character's cell


def called(name: str) -> str:
    return (READABLE[name].short if name in READABLE else "") or name.replace("_", " ")


def left_open(attempt: Attempt) -> list[str]:
    """The settings that differ from try to try, unless they were given: the foe's, the stunt's, and the fight's."""
    rule = attempt.rule
    names = [name for name, each in rule.settings.items() if each.owner == "target" and not each.derived]
    given = attempt.values.keys() - set(rule.resources)
    return [name for name in (*names, NEEDS_HIT.name, *(each.name for each in rule.state)) if name not in given]


def survey_of(attempt: Attempt) -> Survey:
    values = attempt.values | dict.fromkeys(left_open(attempt), UNKNOWN)
    return Survey(values, attempt.formulas(typical=False), attempt.shifts)


class Wording:
    def __init__(self, party: Sequence[Attempt], columns: Columns) -> None:
        self.rule, self.shifts, self.columns = party[0].rule, party[0].shifts, columns
        self.surveys = list(map(survey_of, party))
        self.named: dict[str, None] = {}  # the rolls, values and open settings that the words have used
        self.tests: dict[str, tuple[Formula, ast.expr]] = {}  # each attack roll or check, by its words

    def values(self, formula: Formula, node: ast.expr) -> list[int] | None:
        """What a part comes to for each character, if it hangs on nothing else."""
        found = [formula.compile(node)(survey) for survey in self.surveys]
        return None if any(value is UNKNOWN for value in found) else found

    def fixed(self, formula: Formula, node: ast.expr) -> int | None:
        values = self.values(formula, node)
        return values[0] if values and len(set(values)) == 1 else None

    def column(self, heading: str, cells: list[str]) -> Markup:
        while self.columns.setdefault(heading, cells) != cells:
            heading = f"plain {heading}"
        return _variable(heading)

    def formula_of(self, name: str) -> Formula | None:
        setting = self.rule.settings.get(name)
        return self.rule.formulas.get(name) or (
            setting.derived if setting and name not in self.rule.resources else None
        )

    def is_test(self, node: ast.expr) -> bool:
        """Whether it is a yes or a no, and not a number."""
        if isinstance(node, ast.Name):
            formula, setting = self.rule.formulas.get(node.id), self.rule.settings.get(node.id)
            return self.is_test(formula.tree) if formula else bool(setting and isinstance(setting.kind, Flag))
        if isinstance(node, ast.IfExp):
            return self.is_test(node.body) and self.is_test(node.orelse)
        is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return is_not or isinstance(node, ast.Compare | ast.BoolOp) or syntax.is_call(node, "hits")

    def test(self, formula: Formula, node: ast.expr, holds: bool = True, *, within: bool = False) -> Markup | bool:
        """Words for when it holds, or for when it does not. `within` puts brackets round an "and" or an "or"."""
        if (fixed := self.fixed(formula, node)) is not None:
            return bool(fixed) == holds
        match node:
            case ast.UnaryOp(ast.Not(), inner):
                return self.test(formula, inner, not holds, within=within)
            case ast.BoolOp(op, parts):
                return self.joined(formula, parts, isinstance(op, ast.And) == holds, holds, within)
            case ast.IfExp(condition, yes, no):
                ways = [
                    ast.BoolOp(ast.And(), way) for way in ([condition, yes], [ast.UnaryOp(ast.Not(), condition), no])
                ]
                return self.test(formula, ast.BoolOp(ast.Or(), list[ast.expr](ways)), holds, within=within)
            case ast.Compare(left, [ast.Eq()], [right]) if self.counts_all(left, right):
                return self.joined(formula, [term for _, term in syntax.terms(left)], holds, holds, within)
            case ast.Compare(left, [op], [right]):
                a, b = (self.number(formula, side, within=isinstance(side, ast.IfExp)) for side in (left, right))
                words = _COMPARED[type(op) if holds else _OPPOSITES[type(op)]]
                return Markup("{} {} {}").format(a, words, b)
            case ast.Compare(left, ops, rights):
                pairs = [ast.Compare(a, [op], [b]) for a, op, b in zip([left, *rights], ops, rights, strict=False)]
                return self.joined(formula, pairs, holds, holds, within)
            case ast.Call(ast.Name("hits"), [roll, *against]):
                rolled = self.number(formula, roll, within=True)
                target = [Markup(" against {}").format(self.number(formula, each, within=True)) for each in against]
                self.named |= {} if against else {"ac": None}
                self.tests[f"{rolled.striptags()} hits"] = formula, node
                return Markup("{} {}{}").format(rolled, "hits" if holds else "misses", Markup("").join(target))
            case ast.Name("passes") if self.rule.passes:
                check = self.rule.formulas["passes"]
                self.tests["check passes"] = check, check.tree
                return self.test(check, check.tree, holds, within=within)
            case ast.Name(NEEDS_HIT.name):
                self.named[NEEDS_HIT.name] = None
                return Markup("the stunt needs {} hit").format("a" if holds else "no")
            case ast.Name() if self.is_test(node):
                return Markup("{} is {}").format(self.name(formula, node), "yes" if holds else "no")
        return Markup("{} {} 0").format(self.number(formula, node), "is not" if holds else "is")

    def counts_all(self, total: ast.expr, wanted: ast.expr) -> bool:
        """Whether it is as in hits(first) + hits(second) == 2."""
        terms = list(syntax.terms(total))
        return syntax.number(wanted) == len(terms) and all(sign > 0 and self.is_test(term) for sign, term in terms)

    def joined(
        self, formula: Formula, parts: Sequence[ast.expr], every: bool, holds: bool, within: bool
    ) -> Markup | bool:
        if any((fixed := self.fixed(formula, part)) is not None and (bool(fixed) == holds) != every for part in parts):
            return not every
        live = [part for part in parts if self.fixed(formula, part) is None]
        said = [self.test(formula, part, holds, within=within or len(live) > 1) for part in live]
        words = [each for each in said if not isinstance(each, bool)]
        if (not every) in said or not words:
            return not every if (not every) in said else every
        whole = Markup(" and " if every else " or ").join(words)
        return Markup("({})").format(whole) if within and len(words) > 1 else whole

    def name(self, formula: Formula, node: ast.Name) -> Markup:
        if values := self.values(formula, node):
            cells = [("yes" if value else "no") if self.is_test(node) else str(value) for value in values]
            return self.column(called(node.id), cells)
        self.named[node.id] = None
        shift = self.shifts.get(node.id)
        return Markup("({} {:+})").format(_variable(called(node.id)), shift) if shift else _variable(called(node.id))

    def number(self, formula: Formula, node: ast.expr, *, within: bool = False) -> Markup:
        """`within` puts brackets round anything that has parts."""
        if (fixed := self.fixed(formula, node)) is not None:
            return Markup("{}").format(f"{fixed + 0}".replace("-", "−"))
        if self.is_test(node):
            return self.number(formula, ast.IfExp(node, ast.Constant(1), ast.Constant(0)), within=True)
        match node:
            case ast.Name():
                return self.name(formula, node)
            case ast.IfExp(condition, yes, no):
                test = self.test(formula, condition)
                if isinstance(test, bool):
                    return self.number(formula, yes if test else no, within=within)
                words = Markup("{} if {}, otherwise {}").format(
                    self.number(formula, yes, within=isinstance(yes, ast.IfExp)), test, self.number(formula, no)
                )
            case ast.BinOp() if syntax.is_sum(node):
                terms = [each for each in syntax.terms(node) if self.fixed(formula, each[1]) != 0]
                words, within = self.total(formula, terms), within and len(terms) > 1
            case ast.BinOp(left, op, right):
                a, b = (self.number(formula, side, within=True) for side in (left, right))
                shape = {ast.FloorDiv: "({} ÷ {}, rounded down)", ast.Mod: "the remainder of ({} ÷ {})"}.get(type(op))
                return Markup(shape or "{} × {}").format(a, b)
            case ast.UnaryOp(op, inner):
                words = Markup("{}{}").format("−" * isinstance(op, ast.USub), self.number(formula, inner, within=True))
            case _:
                assert isinstance(node, ast.Call)
                return self.call(formula, node)
        return Markup("({})").format(words) if within else words

    def total(self, formula: Formula, terms: Sequence[tuple[int, ast.expr]]) -> Markup:
        signed = [
            Markup("{} {}").format("+" if sign > 0 else "−", self.number(formula, term, within=True))
            for sign, term in terms
        ]
        return Markup(" ").join(signed).removeprefix("+ ")

    def call(self, formula: Formula, node: ast.Call) -> Markup:
        if syntax.is_throw(node):
            return self.throw(formula, node)
        name, args = ast.unparse(node.func), node.args
        if name == "count":
            return Markup("the number of dice where ({})").format(self.test(formula, args[0]))
        if isinstance(args[0], ast.BinOp) and name in ("floor", "ceil"):
            a, b = (self.number(formula, side, within=True) for side in (args[0].left, args[0].right))
            return Markup("({} ÷ {}, rounded {})").format(a, b, "up" if name == "ceil" else "down")
        parts = [self.number(formula, arg, within=isinstance(arg, ast.IfExp)) for arg in args]
        if name == "pick":
            return Markup("entry ({}) of ({})").format(parts[0], Markup(", ").join(parts[1:]))
        return Markup(_CALLS[name]).format(Markup(", ").join(parts))

    def throw(self, formula: Formula, node: ast.Call) -> Markup:
        parts, die = (syntax.count(node), syntax.sides(node), syntax.keep(node)), syntax.die(node)
        counts, sides, keeps = (self.values(formula, part) for part in parts)
        if counts and sides and keeps:
            pools = [Pool(replace(die, sides=s), n, k) for n, s, k in zip(counts, sides, keeps, strict=True)]
            cells = [pool.in_words for pool in pools]
            return (
                Markup("{}").format(cells[0])
                if len(set(cells)) == 1
                else self.column(f"{called(formula.owner)} dice", cells)
            )
        count, size, keep = (self.number(formula, part, within=True) for part in parts)
        kind = (
            Pool(replace(die, sides=sides[0]), 1).in_words
            if sides and len(set(sides)) == 1
            else Markup("d{}").format(size)
        )
        kept = "" if keep == "0" else Markup(", keeping the best {} (the worst, if that is under 0)").format(keep)
        return Markup("({} dice, each a {}{})").format(count, kind, kept)

    def roll(self, formula: Formula) -> Markup:
        """Each character's bonuses are added up beforehand."""
        terms = list(syntax.terms(formula.tree))
        known = [[sign * value for value in values] for sign, term in terms if (values := self.values(formula, term))]
        words = self.total(formula, [(sign, term) for sign, term in terms if not self.values(formula, term)])
        bonuses = reduce(lambda a, b: list(map(sum, zip(a, b, strict=True))), known, [0] * len(self.surveys))
        if len(set(bonuses)) == 1:
            return words + (f" {'+' if bonuses[0] > 0 else '−'} {abs(bonuses[0])}" if bonuses[0] else "")
        is_attack = bonuses == [survey.number("attack") for survey in self.surveys]
        heading = called("attack") if is_attack else f"{called(formula.owner)} bonus"
        return words + " + " + self.column(heading, list(map(str, bonuses)))


def _variable(words: str) -> Markup:
    return Markup("<var>{}</var>").format(words)
