"""A comparison as tables, and as sentences computed from its numbers."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from derring.chances.grid import TINY, Array
from derring.errors import join
from derring.report.blocks import Block, Cell, Table, Text, percent, word
from derring.situation import explain
from derring.study.compare import Comparison, Entry, measures

_TITLES = {
    "success": "Chance of the stunt",
    "partial": "Chance of a partial result",
    "reversal": "Chance of a reversal",
    "cost": "Damage given up against a plain attack",
}


def _figure(value: float, shape: str = ".1f") -> str:
    return format(round(value, 9) + 0.0 if abs(value) >= 0.05 else 0.0, shape)


def _the(who: str) -> str:
    return f"the {who}" if who.islower() and not who[-1].isdigit() else who


def _is_fighter(entry: Entry) -> bool:
    return entry.odds.situation.values.get("fighter") is True


def leads(comparison: Comparison) -> Iterator[tuple[Entry, Entry, Array]]:
    """For each rule, the first fighter, each other character, and the difference in their chances."""
    fighters = {entry.rule: entry for entry in reversed(comparison.entries) if _is_fighter(entry)}
    for fighter in reversed(fighters.values()):
        for other in comparison.entries:
            if other.rule == fighter.rule and not _is_fighter(other):
                yield fighter, other, fighter.measures["success"] - other.measures["success"]


def tables(comparison: Comparison) -> Iterator[Table]:
    across, several = comparison.across, len({entry.who for entry in comparison.entries}) > 1

    def label(entry: Entry) -> list[Cell]:
        return [entry.rule, *([entry.who] if several else [])]

    head = ["rule", *(["who"] if several else [])]
    shown = [
        m
        for m in _TITLES
        if m == "success" or any((abs(e.measures[m]) > TINY).any() for e in comparison.entries if m in e.measures)
    ]
    write: dict[str, Callable[[float], str]] = {
        m: _figure if m == "cost" else lambda p: percent(p, int(not across)) for m in shown
    }
    if not across:
        rows = [[*label(e), *(write[m](float(e.measures[m])) for m in shown)] for e in comparison.entries]
        yield Table([*head, *("damage given up" if m == "cost" else m for m in shown)], rows, labels=len(head))
    columns = [word(value) for value in comparison.axes[across]] if across else ["points"]
    for measure in shown if across else ():
        entries = [e for e in comparison.entries if measure in ("success", "cost") or e.measures[measure].any()]
        rows = [
            [*label(e), *map(write[measure], comparison.curve(e, measure))] for e in entries if measure in e.measures
        ]
        yield Table([*head, *columns], rows, f"{_TITLES[measure]}, by {across}", len(head))
    rows = [
        [
            fighter.rule,
            other.who,
            *(
                _figure(100 * gap, "+.0f")
                for gap in comparison.curve(fighter, "success") - comparison.curve(other, "success")
            ),
        ]
        for fighter, other, _ in leads(comparison)
    ]
    if rows:
        yield Table(
            ["rule", "over", *columns],
            rows,
            f"The fighter's lead in points of chance{f', by {across}' if across else ''}",
            2,
        )


def every_row(comparison: Comparison) -> Table:
    """One row for each rule, character and situation, for a spreadsheet."""
    rows: list[list[Cell]] = []
    for entry in comparison.entries:
        odds, own = entry.odds, measures(entry.odds)
        for i, swept in enumerate(product(*odds.axes.values())):
            values = {**odds.situation.values, **dict(zip(odds.axes, swept, strict=True))}
            figures = [f"{round(own[name][i], 6) + 0.0:.6f}" if name in own else "" for name in (*_TITLES, "hit")]
            rows.append([entry.rule, entry.who, *(word(values.get(name, "")) for name in comparison.axes), *figures])
    return Table(["rule", "who", *comparison.axes, "success", "partial", "reversal", "damage given up", "hit"], rows)


def sentences(comparison: Comparison) -> list[str]:
    said, entries = [], comparison.entries
    on_average = " on average" if comparison.axes else ""
    for who in dict.fromkeys(entry.who for entry in entries):
        means = {entry.rule: float(entry.measures["success"].mean()) for entry in entries if entry.who == who}
        best, worst = max(means, key=means.__getitem__), min(means, key=means.__getitem__)
        lead = f"For {_the(who)}, the stunt" if who else "The stunt"
        most = f"{percent(means[best])} of the time{on_average}"
        if means[best] - means[worst] < TINY:
            said.append(f"{lead} works {most}{' under each rule' if len(means) > 1 else ''}.")
        else:
            said.append(f"{lead} works most under {best} ({most}) and least under {worst} ({percent(means[worst])}).")
    gaps = {(fighter.rule, other.who): gap for fighter, other, gap in leads(comparison)}
    if gaps:
        (rule, who), widest = max(gaps.items(), key=lambda item: float(item[1].mean()))
        if widest.mean() > TINY:
            said.append(
                f"The fighter leads most under {rule}: {100 * widest.mean():.1f} points over {_the(who)}{on_average}."
            )
        for (rule, who), gap in gaps.items():
            if (behind := gap < -TINY).any() and len(gaps) < 7:
                share = f" in {percent(behind.mean(), 0)} of these situations" if not behind.all() else ""
                said.append(f"Under {rule}, {_the(who)} does better than the fighter{share}.")
    costed = [entry for entry in entries if "cost" in entry.measures and entry.measures["success"].any()]
    free: dict[str, list[str]] = {}
    for entry in costed:
        if (entry.measures["cost"] < TINY).all() and not entry.measures["reversal"].any():
            free.setdefault(entry.who, []).append(entry.rule)
    said += [
        f"Under {join(rules)}, {_the(who or 'attacker')} gives up no damage by trying." for who, rules in free.items()
    ]
    if (
        costed
        and (dearest := max(costed, key=lambda e: float(e.measures["cost"].mean()))).measures["cost"].mean() > TINY
    ):
        whom = f" for {_the(dearest.who)}" if dearest.who else ""
        said.append(
            f"Trying costs most under {dearest.rule}{whom}: {dearest.measures['cost'].mean():.2f} damage a try."
        )
    risks: dict[str, list[float]] = {}
    for entry in entries:
        risks.setdefault(entry.rule, []).append(float(entry.measures["reversal"].mean()))
    said += [
        f"Under {rule}, {percent(np.mean(risk))} of tries backfire{on_average}."
        for rule, risk in risks.items()
        if any(risk)
    ]
    return said


def averaged(comparison: Comparison) -> str:
    others = [explain.span(name, values) for name, values in comparison.axes.items() if name != comparison.across]
    return f"averaged over {join(others)}" if others else ""


def report(comparison: Comparison) -> list[Block]:
    rules, people = (dict.fromkeys(names) for names in zip(*((e.rule, e.who) for e in comparison.entries), strict=True))
    title = f"{join(rules) if len(rules) < 7 else f'{len(rules)} rules'} in {comparison.game}"
    title += (f", for {join(people)}" if any(people) else "") + (
        f", {averaged(comparison)}" if averaged(comparison) else ""
    )
    said = [Text(sentence) for sentence in sentences(comparison)]
    return [Text(title, "title"), *tables(comparison), *said, Text(" ".join(comparison.notes), "note")]
