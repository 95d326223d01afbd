"""A formula's text as a tree, and what can be told from the tree alone."""

import ast
import math
import re
from collections.abc import Callable, Iterator, Mapping

from derring import limits
from derring.dice.notation import plain
from derring.errors import InputError, LimitError, quote

_DICE = re.compile(r"(?<![\w.])(\d*)d(\d+|%)(?:k([hl])(\d*))?(?![\w.])")


def parse(text: str) -> ast.expr:
    if len(text) > limits.FORMULA_LENGTH:
        raise LimitError(f"{quote(text)} is over {limits.FORMULA_LENGTH:,} letters long. Name its parts in [values].")
    typed = " ".join(plain(text.replace("×", "*")).lower().split())
    if odd := re.search(r"[^a-z0-9_ ()+\-*/%<>=!,]", typed):
        raise InputError(f"{quote(text)} has {quote(odd[0])}, which no formula can. {_GRAMMAR}")
    source = re.sub(r"(?<![<>=!])=(?!=)", "==", _DICE.sub(_spell_dice, typed))
    try:
        if re.search(r"(?<!\w)\d+[a-z_]", source):  # Python would read 0x10, 1e3 and 1if
            raise SyntaxError
        return ast.parse(source, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise unreadable(text) from None


_GRAMMAR = "A formula has whole numbers, names, dice, + - * //, comparisons, and, or, not, and 'a if test else b'."


def unreadable(text: str) -> InputError:
    return InputError(f"{quote(text)} cannot be read as a formula. {_GRAMMAR}")


def _spell_dice(match: re.Match[str]) -> str:
    count, sides, end, kept = match.groups()
    keep = f"{'-' if end == 'l' else ''}{kept or 1}" if end else "0"
    return f"dice({count or 1}, {sides.replace('%', '100')}, {keep})"


def is_call(node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def parts(node: ast.AST) -> list[ast.expr]:
    """The formulas directly inside one, left to right."""
    if isinstance(node, ast.Call):
        return node.args
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def first(node: ast.expr, wanted: Callable[[ast.expr], bool]) -> ast.expr | None:
    if wanted(node):
        return node
    return next(filter(None, (first(part, wanted) for part in parts(node))), None)


def first_dice(node: ast.expr) -> ast.Call | None:
    found = first(node, lambda part: is_call(part, "dice", "d"))
    return found if isinstance(found, ast.Call) else None


def main_die(node: ast.expr) -> int:
    """The size of a roll's first die, or 0 if it varies."""
    dice = first_dice(node)
    sides = dice.args[is_call(dice, "dice")] if dice else None
    return sides.value if isinstance(sides, ast.Constant) and isinstance(sides.value, int) else 0


def bare_dice(node: ast.expr) -> ast.expr:
    """A roll without its bonuses: what its first dice show."""
    rolled = [part for part in parts(node) if first_dice(part)]
    if is_call(node, "dice", "d") or not rolled:
        return node
    if isinstance(node, ast.IfExp):
        return ast.IfExp(node.test, bare_dice(node.body), bare_dice(node.orelse))
    if isinstance(node, ast.Call) and is_call(node, "min", "max") and len(rolled) > 1:
        return ast.Call(node.func, [bare_dice(part) for part in rolled], [])
    return bare_dice(rolled[0])


def terms(node: ast.expr, sign: int = 1) -> Iterator[tuple[int, ast.expr]]:
    """What a sum is made of, each part with its sign."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield from terms(node.left, sign)
        yield from terms(node.right, sign if isinstance(node.op, ast.Add) else -sign)
    else:
        yield sign, node


def leanings(node: ast.expr, roll: str, named: Mapping[str, ast.expr]) -> set[int]:
    """Which ways a formula moves as a roll rises: 1 for up or toward true, -1 for down or toward false."""
    known: dict[str, set[int]] = {roll: {1}}

    def lean(node: ast.expr) -> set[int]:
        match node:
            case ast.Name(name):
                if name not in known:
                    known[name] = lean(named[name]) if name in named else set()
                return known[name]
            case ast.UnaryOp(ast.Not() | ast.USub(), operand):
                return against(operand)
            case ast.BinOp(left, ast.Sub(), right):
                return lean(left) | against(right)
            case ast.Compare(left, ops, rights):
                return {way for trio in zip([left, *rights], ops, rights, strict=False) for way in compared(*trio)}
            case ast.Call(ast.Name("natural")):
                return set()  # no modifier touches it
            case ast.Call(ast.Name("abs" | "pick")) | ast.BinOp(_, ast.Mod(), _):
                return {1, -1} if [part for part in parts(node) if lean(part)] else set()
        return {way for part in parts(node) for way in lean(part)}

    def against(node: ast.expr) -> set[int]:
        return {-way for way in lean(node)}

    def compared(left: ast.expr, op: ast.cmpop, right: ast.expr) -> set[int]:
        ways = lean(left) | against(right)
        opposite = {-way for way in ways}
        return (
            ways
            if isinstance(op, ast.Gt | ast.GtE)
            else opposite
            if isinstance(op, ast.Lt | ast.LtE)
            else ways | opposite
        )

    return lean(node)


def size(node: ast.expr, named: Callable[[str], tuple[float, int]]) -> tuple[float, int]:
    """A bound on any value met in working a formula out, and how deeply it nests."""
    if isinstance(node, ast.Name):
        bound, depth = named(node.id)
        return bound, depth + 2
    if isinstance(node, ast.Constant):
        return abs(node.value) if isinstance(node.value, int) else 1, 1
    bounds, depths = zip(*(size(part, named) for part in parts(node)), strict=True)
    if isinstance(node, ast.BinOp):
        grown = math.prod(max(bound, 1.0) for bound in bounds) if isinstance(node.op, ast.Mult) else sum(bounds)
    else:
        grown = max(*bounds, limits.DICE_SPAN if is_call(node, "dice", "d") else 1)
    return grown, max(depths) + len(depths).bit_length()
