"""`playtest --show`: one fight, blow by blow, from the simulator's own record."""

from collections.abc import Iterator

from derring.catalog.stunts import Stunt
from derring.chances.folding import Array
from derring.errors import InputError
from derring.fight import layout
from derring.fight.arena import Compiled
from derring.fight.assumptions import assumptions
from derring.fight.best import make_ready
from derring.fight.offers import marks_of
from derring.fight.playtest import FIGHTS, search_budget
from derring.fight.setup import Names, Setup
from derring.fight.simulator import some_seed
from derring.fight.workers import Workers
from derring.report.blocks import Block, Table, Text, percent
from derring.report.result import Result
from derring.roster.table import TableLike
from derring.settings.model import Task

_LINES = 5_000


class Story(Result, frozen=True):
    rounds: tuple[tuple[str, ...], ...]  # each a heading and its blows
    result: str
    seed: int
    notes: tuple[str, ...]

    def sheet(self) -> Table:
        return Table(["round", "what happens"], [[n, line] for n, lines in enumerate(self.rounds, 1) for line in lines])

    def report(self) -> list[Block]:
        told = [Text(line, "item" if i else "plain") for lines in self.rounds for i, line in enumerate(lines)]
        ending = {"win": "The party wins.", "lose": "The party loses.", "draw": "A draw."}[self.result]
        notes = [Text(note, "note") for note in self.notes]
        return [Text(f"One fight (seed {self.seed})", "title"), *told, Text(ending, "verdict"), *notes]


def narrate(
    fight: TableLike = None,
    *,
    seed: int | None = None,
    table: TableLike = None,
    as_: Names = None,
    vs: Names = None,
    **settings: object,
) -> Story:
    """Tell the first of the fights that `playtest` plays under the same seed."""
    (plan, _), *others = Setup(fight, table, as_, vs, settings).plans(Task.PLAYTEST)
    if others:
        raise InputError("One fight is told under one set of settings. Give each a single value.")
    seed = some_seed(seed)
    with Workers(None) as workers:
        simulator, tactics, found = make_ready(plan, seed, search_budget(FIGHTS, plan), workers)
        compiled, run = simulator.compiled, simulator.tell(tactics, _LINES)
    names = ["", *(name for member in compiled.plan.members for name in member.names)]
    rounds: list[list[str]] = []
    for phase, line in _lines(compiled, names, run.story):
        if phase == layout.INITIATIVE:
            rounds.append([f"Round {len(rounds) + 1}: {line}"])
        else:
            rounds[-1].append(line)
    fled = [name for u, name in enumerate(names) if u and run.bodies["status"][u] == layout.FLED]
    notes = ([f"Fled: {', '.join(fled)}."] if fled else []) + (
        [f"Only the first {_LINES:,} steps are told."] if len(run.story) == _LINES else []
    )
    notes.append("In brackets is the chance that each roll had of going as it did.")
    return Story(
        tuple(map(tuple, rounds)),
        ("win", "lose", "draw")[run.ends[:3].argmax()],
        seed,
        (*notes, *found, *assumptions([compiled])),
    )


def _lines(compiled: Compiled, names: list[str], story: Array) -> Iterator[tuple[int, str]]:
    for phase, side, actor, target, drawn, number, damage, left, chance in story.tolist():
        row = compiled.rows[number]
        if phase == layout.INITIATIVE:
            yield phase, ("the party acts first.", "the foes act first.", "a tie, so both sides act at once.")[drawn]
        elif phase == layout.MORALE:
            yield (
                phase,
                f"Morale for the {('party', 'foes')[side]}: 2d6 shows {2 + drawn}. Any with a lower score flee.",
            )
        else:
            hurt = names[actor if row.back else target]
            line = f"{names[actor]} {row.say}"
            if row.rolled:
                tried = f"tries {row.rolled.name} on" if isinstance(row.rolled, Stunt) else "attacks"
                line = f"{names[actor]} {tried} {names[target]}: {row.say} ({percent(chance, 0)})"
            line += f', by the choice "{row.choice}"' if row.choice else ""
            parts = (
                [f"{damage} damage to {hurt}, who {f'has {left} left' if left > 0 else 'is down'}"] if damage else []
            )
            parts += [
                f"{names[target if each.by_target else actor]} spends {each.amount} {each.resource}"
                for each in row.spent
            ]
            parts += [f"{hurt} suffers {name} ({held})" for name, held in marks_of(row.afflicts) if left > 0]
            yield phase, ". ".join([line, *parts]) + "."
