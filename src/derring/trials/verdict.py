"""A trial's verdict, in sentences that follow from its rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

from derring.errors import join
from derring.report.blocks import percent
from derring.text import capital
from derring.trials.cast import design
from derring.trials.record import TrialRow
from derring.trials.worth import MOST

Key = TypeVar("Key", bound=Hashable)
_OFTEN, _EVEN = 0.2, 0.2  # a share of turns, and a chance to win or to lose


def groups(rows: Iterable[TrialRow], by: Callable[[TrialRow], Key]) -> dict[Key, list[TrialRow]]:
    found: dict[Key, list[TrialRow]] = {}
    for row in rows:
        found.setdefault(by(row), []).append(row)
    return found


def called(encounter: str) -> str:
    return design().encounters[encounter].called


class Measure:
    """Gains as a bonus to hit, or where the plain attack has no bonus, as points of the chance to win."""

    def __init__(self, has_bonus: bool) -> None:
        self.has_bonus = has_bonus
        self.unit = "bonus to hit" if has_bonus else "points of the chance to win"
        self.slight, self.large = (0.5, 4.0) if has_bonus else (4.0, 25.0)

    def of_stunt(self, row: TrialRow) -> float:
        """A worth that is off the scale counts as the scale's end."""
        if not self.has_bonus:
            return 100 * (row.best - row.never)
        return max(0.0, _on_scale(row.worth, row.best) - _on_scale(row.worth_never, row.never))

    def of_cleave(self, row: TrialRow, without: TrialRow) -> float:
        if not self.has_bonus:
            return 100 * (row.never - without.never)
        return _on_scale(row.worth_never, row.never) - _on_scale(without.worth_never, without.never)

    def shown(self, rows: Sequence[TrialRow]) -> str:
        """The mean gain of the stunt in these rows."""
        is_off = self.has_bonus and any(row.worth is None and row.best > 0.5 for row in rows)
        return f"{'over ' * is_off}{self.figure(fmean(map(self.of_stunt, rows)))}"

    def figure(self, gain: float) -> str:
        return "nothing" if abs(gain) < self.slight / 2 else f"{gain:+.1f}"


def _on_scale(worth: float | None, chance: float) -> float:
    return worth if worth is not None else MOST if chance > 0.5 else -MOST


def sentences(title: str, rows: Sequence[TrialRow], measure: Measure, twins: Mapping[str, str]) -> Iterator[str]:
    least = min(row.cleave for row in rows)
    alone = [row for row in rows if row.cleave == least]
    useful = [row for row in alone if measure.of_stunt(row) >= measure.slight]
    stunts = groups(alone, lambda row: row.stunt)
    if useful:
        yield from _strength(title, alone, measure)
        yield from _when(stunts, measure) if len(stunts) > 1 else ()
        yield from _by_level(alone, measure)
        yield from _who(useful, twins)
    elif fmean(row.used for row in alone) > _OFTEN:
        yield f"Under {title}, a stunt costs little and is worth little: {join(stunts)} gained next to nothing."
    else:
        yield f"Under {title}, a stunt is not worth trying: {join(stunts)} gained next to nothing in every fight."
    yield from _cleave(rows, alone, measure)
    if uneven := [row for row in alone if not _EVEN < row.never < 1 - _EVEN]:
        where = join(called(encounter) for encounter in groups(uneven, lambda row: row.encounter))
        yield f"Under these settings the fights against {where} are far from even, so they say little of the stunt."


def _strength(title: str, rows: Sequence[TrialRow], measure: Measure) -> Iterator[str]:
    fights = groups(rows, lambda row: (row.level, row.encounter))
    picked = [max(each, key=measure.of_stunt) for each in fights.values()]
    usual, top = fmean(map(measure.of_stunt, picked)), max(picked, key=measure.of_stunt)
    foes = groups(picked, lambda row: row.encounter)
    least = min(fmean(map(measure.of_stunt, own)) for own in foes.values())
    size = "very strong" if usual >= measure.large else "strong" if usual >= measure.large / 2 else "modest"
    if least < measure.slight:
        size = "strong in some fights and idle in others" if measure.of_stunt(top) >= measure.large else "modest"
    each = join(f"{measure.shown(own)} against {called(encounter)}" for encounter, own in foes.items())
    best_of = "the best of those tried" if len({row.stunt for row in rows}) > 1 else "it"
    yield f"Under {title}, a stunt is {size}. Played well, and counted in {measure.unit}, {best_of} is worth {each}."


def _when(stunts: dict[str, list[TrialRow]], measure: Measure) -> Iterator[str]:
    idle = [name for name, rows in stunts.items() if max(map(measure.of_stunt, rows)) < measure.slight]
    for name, rows in stunts.items():
        if name not in idle:
            each = (
                f"{measure.shown(own)} against {called(e)}" for e, own in groups(rows, lambda r: r.encounter).items()
            )
            yield f"{capital(name)} is worth {join(each)}."
    if idle:
        yield f"{capital(join(idle))} {'are' if idle[1:] else 'is'} hardly ever worth trying."


def _by_level(rows: Sequence[TrialRow], measure: Measure) -> Iterator[str]:
    levels = groups(sorted(rows, key=lambda row: row.level), lambda row: row.level)
    if len(levels) > 1:
        each = (f"{measure.shown(own)} at level {level}" for level, own in levels.items())
        yield f"Over all these stunts and foes, the mean is {join(each)}."


def _who(useful: Sequence[TrialRow], twins: Mapping[str, str]) -> Iterator[str]:
    shares = defaultdict[str, float](float)
    for row in useful:
        for name, tries in row.tries.items():  # which of two alike does the trying is mere chance
            shares[twins.get(name, name)] += tries / sum(row.tries.values()) / len(useful)
    if shares:
        yield f"Where a stunt pays, it takes {percent(fmean(row.used for row in useful), 0)} of the party's turns."
        most = sorted(shares, key=lambda name: -shares[name])[:5]
        yield f"Of those tries, {join(f'{percent(shares[name], 0)} are by {name}' for name in most)}."


def _cleave(rows: Sequence[TrialRow], alone: Sequence[TrialRow], measure: Measure) -> Iterator[str]:
    without = {(row.level, row.encounter, row.stunt): row for row in alone}
    for cleave, own in groups((row for row in rows if row not in alone), lambda row: row.cleave).items():
        pairs = [(row, without[row.level, row.encounter, row.stunt]) for row in own]
        gains = {
            name: fmean(measure.of_cleave(*p) for p in pairs if p[0].encounter == name) for name in design().encounters
        }
        name = "Cleave" if cleave == 1 else f"Cleave, up to {cleave} a round,"
        each = (f"{measure.figure(gain)} against {called(encounter)}" for encounter, gain in gains.items())
        yield f"{name} alone is worth {join(each)}."
        both = [
            (row, other)
            for row, other in pairs
            if min(measure.of_cleave(row, other), measure.of_stunt(other)) >= measure.slight
            and (row.worth is not None or not measure.has_bonus)
        ]
        if both:
            extra = fmean(measure.of_stunt(row) - measure.of_stunt(other) for row, other in both)
            way = "less than" if extra < -measure.slight / 2 else "more than" if extra > measure.slight / 2 else "about"
            by = "" if way == "about" else f", by {abs(extra):.1f}"
            yield f"Where Cleave and a stunt both pay, together they are worth {way} their sum{by}."
        elif any(measure.of_stunt(other) >= measure.slight for _, other in pairs):
            yield "Cleave and these stunts do not pile up, since no fight that could be measured rewards both."
