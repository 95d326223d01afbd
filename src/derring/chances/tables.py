"""Odds laid out for people."""

from fractions import Fraction
from itertools import product
from math import prod

import numpy as np

from derring import limits
from derring.catalog.rules import FATES
from derring.chances.grid import TINY
from derring.chances.odds import TYPICAL_WEAPON, Odds
from derring.report.blocks import Bar, Block, Cell, Table, Text, percent, word
from derring.situation import explain


def name_ruling(stunt: str, hit: bool, effects: int) -> str:
    if stunt == "failure":
        return "no stunt, but a hit" if hit else "nothing"
    return f"{stunt}{f' ({effects} effects)' if effects > 1 else ''}{' and a hit' if hit else ''}"


def report(odds: Odds) -> list[Block]:
    at, size = odds.situation, prod(odds.shape)
    if size > limits.PRINTED:
        return [Text(f"{size:,} situations are too many to read. Sweep at most {limits.PRINTED:,}, or ask for --json.")]
    plain = odds.plain()
    tables = (
        _single(odds, plain) if size == 1 else _list(odds, plain) if len(odds.axes) == 1 else _matrices(odds, plain)
    )
    notes = explain.describe(at, {**(plain.known if plain else {}), **odds.known})
    if at.values.get("modifier") and "modifier" not in odds.known:
        notes.append("The modifier touches none of this rule's dice.")
    several = (
        len(at.attacks or ()) > 1 or "extra_attacks" in at.words or (at.kind and at.kind.table.extra_attacks != "off")
    )
    if plain and several and at.rule.whole_action:
        notes.append("A try takes the place of all the round's attacks, and each of them deals the plain damage shown.")
    if plain:
        notes.append(f"Damage is the mean for one try, with {weapon_used(odds)}.")
    else:
        notes.append("To see a plain attack beside this, give attack and ac, or --as and --vs.")
    return [Text(explain.heading(at), "title"), *tables, *(Text(note, "note") for note in notes)]


def at_a_glance(odds: Odds) -> list[Block]:
    """One situation, without its small print."""
    return [Text(explain.heading(odds.situation), "title"), *_single(odds, odds.plain())]


def weapon_used(odds: Odds) -> str:
    at = odds.situation
    if not at.weapon:
        return f"a {TYPICAL_WEAPON} weapon (set damage= for another)"
    return f"the class's usual {at.weapon} weapon and its bonus" if at.damage_bonus else f"a {at.weapon} weapon"


def _mean(damage: float) -> str:
    return f"{damage + TINY:.2f}"  # a half rounds up


def _single(odds: Odds, plain: Odds | None) -> list[Block]:
    chances = {key: Fraction(int(ways[0]), odds.counts.total) for key, ways in odds.rulings().items()}
    rows: list[list[Cell]] = [[name_ruling(*key), Bar(float(p)), str(p)] for key, p in chances.items()]
    blocks: list[Block] = [Table(["result", "chance", "exactly"], rows)]
    if plain:
        mine, theirs = odds.damage()[0], plain.damage()[0]
        cost = "nothing" if theirs - mine < TINY else f"{_mean(theirs - mine)} of that" if mine else "all of that"
        hits = percent(plain.share(hit=True)[0])
        said = f"A plain attack hits {hits} of the time, for {_mean(theirs)} damage on average."
        blocks.append(
            Text(f"{said} Trying costs {cost}." if mine < theirs + TINY else f"{said} This deals {_mean(mine)}.")
        )
    return blocks


def _list(odds: Odds, plain: Odds | None) -> list[Block]:
    ((name, values),) = odds.axes.items()
    columns: dict[str, list[Cell]] = {name: [word(value) for value in values]}
    columns["success"] = [Bar(p) for p in odds.share("success").tolist()]
    for fate in ("partial", "reversal"):
        if (share := odds.share(fate)).any():
            columns[fate] = list(map(percent, share))
    if plain:
        for label, these in (("", odds), ("plain ", plain)):
            columns[f"{label}hit"] = list(map(percent, these.share(hit=True)))
            columns[f"{label}damage"] = list(map(_mean, these.damage()))
    return [Table(list(columns), list(zip(*columns.values(), strict=True)))]


def _matrices(odds: Odds, plain: Odds | None) -> list[Block]:
    """A table for each measure, with one swept input across the top."""
    axes = odds.axes
    across = "ac" if "ac" in axes else list(axes)[-1]
    down = {name: values for name, values in axes.items() if name != across}
    labels = [[word(value) for value in values] for values in product(*down.values())]
    measures = {
        f"Chance of {'a ' if fate != 'success' else ''}{fate}": odds.share(fate) for fate in FATES if fate != "failure"
    }
    measures = {title: share for title, share in measures.items() if share.any() or title.endswith("success")}
    cells = {title: [percent(p, 0) for p in share] for title, share in measures.items()}
    if plain:
        cells["Chance that a plain attack hits"] = [percent(p, 0) for p in plain.share(hit=True)]
        cells["Damage given up by trying"] = [f"{round(cost, 1) + 0:.1f}" for cost in plain.damage() - odds.damage()]
    tables: list[Block] = []
    for title, flat in cells.items():
        grid = np.moveaxis(np.array(flat).reshape(odds.shape), list(axes).index(across), -1).reshape(len(labels), -1)
        rows = [[*label, *row] for label, row in zip(labels, grid.tolist(), strict=True)]
        tables.append(Table([*down, *map(word, axes[across])], rows, f"{title}, by {across} (across)", len(down)))
    return tables
