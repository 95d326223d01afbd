"""Odds laid out for people, and for a spreadsheet."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import numpy as np

from derring import limits
from derring.attempt import explain
from derring.attempt.consequence import NOTHING, Pick, Upshot
from derring.audience import either
from derring.catalog.rules import FATES
from derring.chances.grid import TINY
from derring.chances.tally import TYPICAL_WEAPON, Tally, spread
from derring.errors import join
from derring.report.blocks import Bar, Block, Cell, Table, Text, percent
from derring.settings.kinds import Sweep
from derring.settings.model import USUAL, Task
from derring.settings.registry import DAMAGE, EXTRA_ATTACKS, NEEDS_HIT


def name_result(result: Upshot, is_bare: bool = True) -> str:
    """A failure `is_bare` if nothing at all comes of it."""
    if result.fate == "failure":
        return "no stunt, but a hit" if result.hit else "nothing" if is_bare else "no stunt"
    effects = f" ({result.effects} effects)" if result.effects > 1 else ""
    return f"{result.fate}{effects}{' and a hit' if result.hit else ''}"


def report(tally: Tally, why: bool) -> list[Block]:
    if tally.size > limits.PRINTED:
        remedy = f"Sweep at most {limits.PRINTED:,}, or ask for --format csv or --json."
        return [Text(f"{tally.size:,} situations are too many to read. {remedy}")]
    return [*at_a_glance(tally), Text(" ".join(small_print(tally, why)), "note")]


def at_a_glance(tally: Tally) -> list[Block]:
    """The odds without their small print."""
    tables = _single(tally) if tally.size == 1 else _list(tally) if len(tally.axes) == 1 else _matrices(tally)
    return [
        Text(explain.heading(tally.attempt), "title"),
        *map(Text, cautions(tally)),
        *tables,
        *map(Text, _spending(tally)),
    ]


def cautions(tally: Tally) -> Iterator[str]:
    """What a reader must know to take the figures rightly."""
    attempt, stunt = tally.attempt, tally.attempt.stunt
    if attempt.obstacle:
        yield f"{attempt.obstacle} The stunt cannot be tried."
    yield from explain.doubtful_armour(attempt)
    if stunt and stunt.about and not stunt.listed:
        yield stunt.about
    if stunt and attempt.facts.source(NEEDS_HIT) == USUAL:
        yield "These words do not say whether the stunt needs a hit, so both answers are given."
    needed = max((consequence.out_of_reach for consequence in tally.consequences.values()), default=0)
    if stunt and needed:
        fewer = "and fewer count as no stunt" if tally.ways("success").any() else "so it is out of reach"
        yield f"{stunt.name.capitalize()} takes {needed} effects, {fewer}."
    known = _known(tally)
    if idle := [name for name in tally.axes if name not in known and len(tally.axes[name]) > 1]:
        yield f"Nothing here depends on {join(idle, 'or')}, so the figures repeat."


def _spending(tally: Tally) -> Iterator[str]:
    for name in tally.attempt.rule.resources:
        if (spent := tally.spent(name)).any():
            least, most = _mean(spent.min()), _mean(spent.max())
            yield f"A try spends {most if least == most else f'from {least} to {most}'} {name} on average."


def _known(tally: Tally) -> dict[str, object]:
    return {**(tally.plain.known if tally.plain else {}), **tally.known}


def small_print(tally: Tally, why: bool) -> Iterator[str]:
    attempt = tally.attempt
    yield from explain.describe(attempt, _known(tally))
    if why:
        yield from explain.describe_unused(attempt, _known(tally), Task.ODDS)
    if not tally.plain:
        yield "To see a plain attack beside this, give attack and ac, or --as and --vs."
        return
    extra = EXTRA_ATTACKS in attempt.facts or (attempt.kind and attempt.kind.table.extra_attacks != "off")
    if attempt.rule.whole_action and (extra or len(attempt.facts.get(DAMAGE) or ()) > 1):
        yield "A try takes the place of all the round's attacks, and each of them deals the plain damage shown."
    swings = attempt.rule.can_hit or tally.plain.attempt.rule.can_hit
    yield f"Damage is the mean for one try{f', with {weapon_used(tally)}' if swings else ''}."
    if any(isinstance(step, Pick) for consequence in tally.consequences.values() for step in consequence.steps):
        yield "It counts a further effect only if you name it, as in picks=choose-location."


def weapon_used(tally: Tally) -> str:
    attempt = tally.attempt
    if not attempt.weapon:
        return f"a {TYPICAL_WEAPON} weapon" + either(" (set damage= for another)", "")
    if attempt.damage_bonus:
        return f"the class's usual {attempt.weapon} weapon and its bonus"
    return f"a {attempt.weapon} weapon"


def _mean(damage: float) -> str:
    return f"{damage + TINY:.2f}"  # a half rounds up


def _has_own_damage(tally: Tally) -> bool:
    """Whether there is damage to tell of that owes nothing to a weapon."""
    return not tally.attempt.rule.can_hit and bool(tally.damage.any())


def _exactly(chance: Fraction) -> str:
    return str(chance) if chance.denominator < 10**20 else "too long to print" + either("; see --json", "")


def _single(tally: Tally) -> list[Block]:
    chances = {result: Fraction(int(ways[0]), tally.results.total) for result, ways in tally.results.ways.items()}
    is_bare = not any(
        each.steps for each in tally.consequences.values() if each.result == NOTHING and not each.second_chances
    )
    rows: list[list[Cell]] = [
        [name_result(result, is_bare), Bar(float(p)), _exactly(p)] for result, p in chances.items() if p
    ]
    blocks: list[Block] = [Table(["result", "chance", "exactly"], rows)]
    if tally.plain:
        mine, theirs = tally.damage[0], tally.plain.damage[0]
        cost = "nothing" if theirs - mine < TINY else f"{_mean(theirs - mine)} of that" if mine else "all of that"
        trying = f" Trying costs {cost}." if mine < theirs + TINY else f" This deals {_mean(mine)}."
        hits = percent(tally.plain.share(hit=True)[0])
        deals = f"hits {hits} of the time, for" if tally.plain.attempt.rule.can_hit else "deals"
        said = f"A plain attack {deals} {_mean(theirs)} damage on average."
        blocks.append(Text(said if tally.attempt.obstacle else said + trying))
    elif _has_own_damage(tally):
        blocks.append(Text(f"A try deals {_mean(tally.damage[0])} damage on average."))
    return blocks


def _labels(tally: Tally, name: str) -> list[str]:
    return [explain.shown(tally.attempt, name, value) for value in tally.axes[name]]


def _list(tally: Tally) -> list[Block]:
    (name,) = tally.axes
    columns: dict[str, list[Cell]] = {name: list(_labels(tally, name))}
    columns["success"] = [Bar(p) for p in tally.share("success").tolist()]
    for fate in ("partial", "reversal"):
        if (share := tally.share(fate)).any():
            columns[fate] = list(map(percent, share))
    if tally.plain:
        for label, these in (("", tally), ("plain ", tally.plain)):
            if tally.plain.attempt.rule.can_hit:
                columns[f"{label}hit"] = list(map(percent, these.share(hit=True)))
            columns[f"{label}damage"] = list(map(_mean, these.damage))
    elif _has_own_damage(tally):
        columns["damage"] = list(map(_mean, tally.damage))
    return [Table(list(columns), list(zip(*columns.values(), strict=True)))]


def _matrices(tally: Tally) -> list[Block]:
    """A table for each measure, with one swept input across the top."""
    axes = list(tally.axes)
    across = "ac" if "ac" in axes else axes[-1]
    down = [name for name in axes if name != across]
    labels = list(product(*(_labels(tally, name) for name in down)))
    cells = {"Chance of success": [percent(p, 0) for p in tally.share("success")]}
    for fate in ("partial", "reversal"):
        if (share := tally.share(fate)).any():
            cells[f"Chance of a {fate}"] = [percent(p, 0) for p in share]
    if tally.plain:
        if tally.plain.attempt.rule.can_hit:
            cells["Chance that a plain attack hits"] = [percent(p, 0) for p in tally.plain.share(hit=True)]
        cells["Damage given up by trying"] = [f"{round(cost, 1) + 0:.1f}" for cost in tally.plain.damage - tally.damage]
    tables: list[Block] = []
    for title, flat in cells.items():
        grid = np.moveaxis(np.array(flat, object).reshape(tally.shape), axes.index(across), -1).reshape(len(labels), -1)
        rows = [[*label, *row] for label, row in zip(labels, grid.tolist(), strict=True)]
        tables.append(Table([*down, *_labels(tally, across)], rows, f"{title}, by {across} (across)", len(down)))
    return tables


def column_name(name: str, values: Sweep) -> str:
    """A spreadsheet's armour classes ascend, and its heading says so where a bare number would not."""
    return "ascending_ac" if name == "ac" and min(values) < 10 else name


def sheet(tally: Tally) -> Table:
    """One row for each situation."""
    head = [column_name(name, values) for name, values in tally.axes.items()]
    figures = {fate: tally.share(fate) for fate in FATES} | {"hit": tally.share(hit=True), "damage": tally.damage}
    if tally.plain:
        figures |= {"plain hit": tally.plain.share(hit=True), "plain damage": tally.plain.damage}
    columns = [*spread(tally.axes).values(), *figures.values()]
    return Table([*head, *figures], list(zip(*(column.tolist() for column in columns), strict=True)))
