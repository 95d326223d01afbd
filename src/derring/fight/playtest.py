"""The `playtest` command: many whole fights, under each of the settings swept."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from msgspec import Struct

from derring import files, limits
from derring.audience import either, in_a_row
from derring.chances.folding import Array
from derring.errors import join
from derring.fight.arena import Compiled
from derring.fight.assumptions import assumptions
from derring.fight.best import Ready, make_ready
from derring.fight.plan import Plan
from derring.fight.setup import FOES, Labels, Names, Setup
from derring.fight.simulator import some_seed
from derring.fight.tactics import POLICY_WORDS
from derring.fight.workers import Workers
from derring.report.blocks import Block, Cell, Table, Text, percent, table_of, word
from derring.report.charts import Chart, Line, save
from derring.report.result import Result
from derring.roster.creature import Creature
from derring.roster.table import TableLike
from derring.settings.kinds import Number
from derring.settings.model import Task
from derring.settings.registry import HP, LEVEL, SETTINGS

FIGHTS = 100_000
Z_95 = 1.959964  # 95% of a normal curve lies within this many deviations
_DETAILED = 12  # rows, up to which each member's fortunes are told


class Fortunes(Struct, frozen=True):
    """How one entry of the fight fared."""

    name: str
    side: str
    falls: float  # the risk for each of them
    damage_share: float  # of its side's
    stunts_tried: float  # in a fight
    stunts_landed: float


class Played(Struct, frozen=True):
    settings: Labels
    fights: int
    win: float
    win_interval: tuple[float, float]
    lose: float
    lose_interval: tuple[float, float]
    draw: float
    draw_interval: tuple[float, float]
    rounds: float
    members: tuple[Fortunes, ...]
    difference: float  # in wins, from the first row that has the same party and the same foes
    beyond_noise: bool
    baseline: int  # the place of that row
    tactics: tuple[str, ...]  # what best was found to be


class Playtest(Result, frozen=True):
    results: tuple[Played, ...]
    seed: int
    notes: tuple[str, ...]

    @property
    def win(self) -> float:
        return self.results[0].win

    @property
    def sentence(self) -> str:
        """What it all comes to."""
        worst, best = (pick(self.results, key=lambda row: row.win) for pick in (min, max))
        if not self._swept or percent(best.win) == percent(worst.win):
            return f"The party wins {percent(best.win)} of the time{', whichever is tried' * bool(self._swept)}."
        most, least = (f"with {self._label(row, self._swept)} ({percent(row.win)})" for row in (best, worst))
        return f"The party wins most often {most}, and least often {least}."

    def sheet(self) -> Table:
        """One row for each setting compared, with a few columns for each member."""
        rows: list[dict[str, Cell]] = []
        for row in self.results:
            cells: dict[str, Cell] = {**row.settings, "fights": row.fights, "win": row.win}
            cells |= {"win low": row.win_interval[0], "win high": row.win_interval[1]}
            cells |= {"lose": row.lose, "draw": row.draw, "rounds": row.rounds}
            cells |= {"difference": row.difference, "beyond noise": row.beyond_noise}
            names = [member.name for member in row.members]
            for number, member in enumerate(row.members, 1):
                who = member.name if names.count(member.name) == 1 else f"{member.name} ({number})"
                cells |= {f"{who} falls": member.falls, f"{who} damage share": member.damage_share}
                cells |= {f"{who} stunts tried": member.stunts_tried, f"{who} stunts landed": member.stunts_landed}
            rows.append(cells)
        return table_of(rows)

    @property
    def _swept(self) -> list[str]:
        names = dict.fromkeys([FOES, *(name for row in self.results for name in row.settings)])
        return [name for name in names if len({str(row.settings.get(name)) for row in self.results}) > 1]

    def _label(self, row: Played, names: Sequence[str]) -> str:
        values = {name: row.settings[name] for name in names if name in row.settings}
        spoken = (
            _shown(name, value) if name in (FOES, "policy") else in_a_row({name: value})
            for name, value in values.items()
        )
        return either(in_a_row(values), ", ".join(spoken))

    def report(self) -> list[Block]:
        first, swept = self.results[0], self._swept
        fixed = self._label(first, [name for name in first.settings if name not in swept])
        title = f"{first.fights:,} fights{' each' if swept else ''}{': ' if fixed else ''}{fixed} (seed {self.seed})"
        tables = self._sweep(swept) if swept else self._single()
        return [Text(title, "title"), *tables, *self._tactics(), *(Text(note, "note") for note in self.notes)]

    def _tactics(self) -> Iterator[Text]:
        found: dict[tuple[str, ...], list[str]] = {}
        for row in (row for row in self.results if row.tactics):
            found.setdefault(row.tactics, []).append(self._label(row, self._swept))
        for tactics, labels in found.items():
            under = f" under {'; '.join(labels)}" if len(found) > 1 else ""
            yield Text(f"The best that was found{under}: {' '.join(tactics)}")

    def picture(self) -> Chart:
        """The chance to win, along whichever swept setting has the most values."""
        swept, lines = self._swept, dict[str, list[Played]]()
        scales = {name: _scale([row.settings.get(name, "") for row in self.results]) for name in swept}
        across = max((name for name in swept if len(scales[name]) > 2), key=lambda name: len(scales[name]), default="")
        for row in self.results:
            lines.setdefault(self._label(row, [n for n in swept if n != across]) or "the party", []).append(row)
        drawn = [
            Line(label, [scales[across][t.settings[across]] if across else 0 for t in each], [t.win for t in each])
            for label, each in lines.items()
        ]
        return Chart("The party's chance to win", across, {"": drawn}, "chance to win")

    def chart(self, path: files.PathLike, *, overwrite: bool = False) -> None:
        """Save the chance to win as an SVG or PNG file."""
        save(self.picture(), path, overwrite)

    def _single(self) -> list[Block]:
        row = self.results[0]
        results = [
            [
                label,
                percent(getattr(row, name), 2),
                " to ".join(percent(end, 2) for end in getattr(row, f"{name}_interval")),
            ]
            for name, label in (("win", "wins"), ("lose", "loses"), ("draw", "draws"))
        ]
        members = [
            [
                m.name,
                m.side,
                percent(m.falls),
                percent(m.damage_share),
                f"{m.stunts_tried:.2f}",
                f"{m.stunts_landed:.2f}",
            ]
            for m in row.members
        ]
        width = 6 if any(m.stunts_tried for m in row.members) else 4
        head = ["who", "side", "falls", "damage share", "stunts tried", "landed"]
        return [
            Table(["the party", "chance", "95% interval"], results),
            Text(f"A fight lasts {row.rounds:.1f} rounds on average."),
            Table(head[:width], [cells[:width] for cells in members], labels=2),
        ]

    def _sweep(self, swept: list[str]) -> Iterator[Block]:
        rows, risks = [], []
        names = [m.name for m in self.results[0].members if m.side == "party"]
        has_likes = any(row.baseline != number for number, row in enumerate(self.results))
        for number, row in enumerate(self.results):
            labels = [_shown(name, row.settings.get(name, "")) for name in swept]
            margin = f"{50 * (row.win_interval[1] - row.win_interval[0]):.1f}"
            change = [f"{100 * row.difference:+.1f}", "yes" if row.beyond_noise else "no"]
            figures = [percent(row.win), margin, percent(row.lose), percent(row.draw), f"{row.rounds:.1f}"]
            rows.append([*labels, *figures, *(["", ""] if row.baseline == number else change) * has_likes])
            party = [m for m in row.members if m.side == "party"]
            stunts = [f"{sum(m.stunts_tried for m in party):.2f}", f"{sum(m.stunts_landed for m in party):.2f}"]
            risks.append([*labels, *(f"{percent(m.falls, 0)} / {percent(m.damage_share, 0)}" for m in party), *stunts])
        head = [*swept, "win", "+/-", "lose", "draw", "rounds", *["change", "beyond noise"] * has_likes]
        yield Table(head, rows, labels=len(swept))
        if len(rows) <= _DETAILED:
            yield Table(
                [*swept, *names, "stunts", "landed"], risks, "Risk of falling / share of the damage", len(swept)
            )
        likes = " Change is in points of the win rate, from the first row with the same party and foes." * has_likes
        yield Text(f"+/- is the 95% interval.{likes}", "note")


def _shown(name: str, value: int | str) -> str:
    """On the pages, a policy goes by the words of its box."""
    return either(word(value), POLICY_WORDS.get(str(value), word(value))) if name == "policy" else word(value)


def _scale(values: Sequence[int | str]) -> dict[int | str, int]:
    """The number that each value stands for, if they differ in nothing else, as 4 orcs and 5 orcs do."""
    parts = {value: re.fullmatch(r"(-?\d+)( .*)?", str(value)) for value in values}
    numbers = {value: int(part[1]) for value, part in parts.items() if part}
    return numbers if len(numbers) == len(parts) and len({part and part[2] for part in parts.values()}) == 1 else {}


def interval(count: int, fights: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest near 0 and 1."""
    centre, spread = count + Z_95**2 / 2, Z_95 * (count * (fights - count) / fights + Z_95**2 / 4) ** 0.5
    low, high = ((centre + sign * spread) / (fights + Z_95**2) for sign in (-1, 1))
    return low if count else 0.0, high if count < fights else 1.0


def search_budget(fights: int, plan: Plan) -> int:
    """How many fights a search may play, before its winner is measured on that many fresh ones."""
    least = min(100_000, 2_000_000 // sum(len(member.hp) for member in plan.members))  # so that a battle can be quick
    return min(max(5 * fights // 2, least), 5_000_000)


def _cast(plan: Plan) -> Hashable:
    """Who fights, whatever rule and tactics they fight by."""

    def facts(creature: Creature) -> Hashable:
        return frozenset(
            (each, fact.value) for each, fact in creature.facts.items() if each in SETTINGS and not each.one_off
        )

    return tuple(
        (each.side, each.creature.name, len(each.hp), each.number, facts(each.creature)) for each in plan.members
    )


def _played(ready: Ready, typed: Labels, ends: list[int], tally: Array, baseline: int, first: Played | None) -> Played:
    compiled = ready.simulator.compiled
    plan, units, (win, lose, draw, rounds) = compiled.plan, compiled.arena.units[1:], ends
    fights, members = win + lose + draw, []
    for kind, member in enumerate(plan.members):
        own, side = tally[1:][units["kind"] == kind], tally[1:][units["side"] == member.side]
        fought, fell, dealt, tried, landed = (int(own[n].sum()) for n in ("fought", "fell", "dealt", "tried", "landed"))
        shares = (fell / fought, dealt / max(1, int(side["dealt"].sum())), tried / fights, landed / fights)
        members.append(Fortunes(member.creature.name, ("party", "foes")[member.side], *shares))
    p, q = win / fights, first.win if first else win / fights
    settings: Labels = {"rule": plan.rule.name, "policy": "/".join({each.policy: None for each in plan.side(0)})}
    if (stunts := {stunt.name: None for each in plan.side(0) for stunt in each.stunts}) and not typed:
        settings["stunt"] = "/".join(stunts)
    return Played(
        baseline=baseline,
        tactics=ready.found,
        settings=settings | typed,
        fights=fights,
        win=p,
        win_interval=interval(win, fights),
        lose=lose / fights,
        lose_interval=interval(lose, fights),
        draw=draw / fights,
        draw_interval=interval(draw, fights),
        rounds=rounds / fights,
        members=tuple(members),
        difference=p - q,
        beyond_noise=abs(p - q) > Z_95 * ((p + q) * (1 - (p + q) / 2) / fights) ** 0.5,
    )


def read_fights(given: int | str) -> int:
    return Number(1, limits.FIGHTS).read("fights", str(given).replace(",", "").replace("_", ""))


def playtest(
    fight: TableLike = None,
    *,
    fights: int | str | None = None,
    seed: int | None = None,
    table: TableLike = None,
    as_: Names = None,
    vs: Names = None,
    cores: int | None = None,
    progress: Callable[[float], None] | None = None,
    instructive: bool = False,
    **settings: object,
) -> Playtest:
    """Play a fight many times over. `progress` hears the share that is done, and may raise to stop.

    If it is `instructive`, as the command is for people, it teaches something even if no tactics are given.
    """
    setup = Setup(fight, table, as_, vs, settings)
    if instructive:
        setup.be_instructive()
    count, seed = read_fights(FIGHTS if fights is None else fights), some_seed(seed)
    plans = setup.plans(Task.PLAYTEST)
    rows: list[Played] = []
    firsts: dict[Hashable, int] = {}
    prepared, done = [], 0  # the fights of the present row

    def note(played: int) -> None:
        nonlocal done
        done += played

    def heed() -> None:
        if progress:
            progress((len(rows) + done / count) / len(plans))

    with Workers(cores, heed) as workers:
        for plan, labels in plans:
            done = 0
            prepared.append(ready := make_ready(plan, seed, search_budget(count, plan), workers))
            ready.simulator.heard = note
            ends, tally = ready.simulator.play(ready.tactics, count)
            baseline = firsts.setdefault(_cast(plan), len(rows))
            rows.append(_played(ready, labels, ends, tally, baseline, rows[baseline] if baseline < len(rows) else None))
    return Playtest(tuple(rows), seed, (*dict.fromkeys(_warnings(prepared)), *_assumed(prepared, rows)))


def _warnings(prepared: Sequence[Ready]) -> Iterator[str]:
    plans = [ready.simulator.compiled.plan for ready in prepared]
    members = [member for plan in plans for member in plan.members]
    if all(member.policy == "never" for member in members) and any(plan.rule.has_stunts for plan in plans):
        remedy = either("Add policy=renew or policy=best.", "Tick another way for the party to play.")
        yield f"Nobody tries a stunt here, so the rule makes no difference. {remedy}"
    if any(member.policy != "never" for member in members) and not any(member.stunts for member in members):
        yield "Nobody tries a stunt here, since no rule for stunts is named." + either(
            " Add one, as in rule=gambit.", ""
        )
    given = [each.creature for plan in plans if LEVEL in plan.layers.typed for each in plan.side(0)]
    if fixed := {creature.name: None for creature in given if HP in creature.facts}:
        yield f"The level does not change the hit points of {join(fixed)}, since their entries give them."
    for plan, (simulator, tactics, _) in zip(plans, prepared, strict=True):
        for side, who in enumerate(("the party", "the foes")):
            own = [(kind, tactics[kind]) for kind, member in enumerate(plan.members) if member.side == side]
            if any(tactic.stunt for _, tactic in own) and not any(simulator.compiled.threats.of(*each) for each in own):
                yield (
                    f"Under {plan.rule.name} this stunt deals no damage, so if all of {who} try it every time, nobody "
                    "ever strikes and they cannot win. A player would use renew, first or best."
                )


def _assumed(prepared: Sequence[Ready], rows: Sequence[Played]) -> Iterator[str]:
    """Where the sides differ from row to row, what differs is told only for the first and the last."""
    casts: dict[int, list[Compiled]] = {}
    for ready, row in zip(prepared, rows, strict=True):
        casts.setdefault(row.baseline, []).append(ready.simulator.compiled)
    lines = {baseline: assumptions(fights) for baseline, fights in casts.items()}
    common = [line for line in lines[0] if all(line in others for others in lines.values())]
    yield from common
    for baseline in dict.fromkeys((0, max(lines))) if len(lines) > 1 else ():
        settings = rows[baseline].settings
        label = in_a_row({n: v for n, v in settings.items() if any(rows[b].settings.get(n) != v for b in lines)})
        if own := [line for line in lines[baseline] if line not in common]:
            yield f"With {label}: {' '.join(own)}"
