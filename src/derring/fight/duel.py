"""The `duel` command: one against one, solved without sampling."""

from collections.abc import Iterator

from derring.audience import either, with_value
from derring.chances.folding import Array
from derring.errors import InputError, LimitError, MissingError
from derring.fight.arena import Compiled
from derring.fight.assumptions import assumptions
from derring.fight.best import solved
from derring.fight.counsel import Counsel
from derring.fight.plan import Plan
from derring.fight.setup import Names, Setup
from derring.fight.solver import Solution
from derring.report.blocks import Block, Table, Text, percent
from derring.report.result import Result
from derring.roster.table import TableLike
from derring.settings.model import TYPED, Facts, Task, settle
from derring.settings.registry import FOE_POLICY, POLICIES, POLICY

Chances = tuple[float, float, float]
_BESIDE = ("never", "always", "best")  # the policies that are always set beside the one that was asked for


class Duel(Result, frozen=True):
    win: float
    lose: float
    draw: float
    policy: str
    policies: dict[str, Chances]  # win, lose and draw for the party, as the side that is studied varies its play
    plan: Plan
    side: int  # whose play is varied
    counsel: Counsel | None
    notes: tuple[str, ...]

    def document(self) -> dict[str, object]:
        names = ("win", "lose", "draw")
        return {
            **{name: getattr(self, name) for name in (*names, "policy")},
            "policies": {policy: dict(zip(names, chances, strict=True)) for policy, chances in self.policies.items()},
            "advice": list(self.advice()),
            "notes": list(self.notes),
        }

    def _names(self) -> list[str]:
        return [member.creature.name for member in self.plan.members][:: -1 if self.side else 1]

    @property
    def gain(self) -> Array | None:
        return self.counsel.gain if self.counsel else None

    def advice(self) -> Iterator[str]:
        if self.counsel:
            yield from self.counsel.sentences()
            worth = 100 * abs(self.policies["best"][self.side] - self.policies["never"][self.side])
            yield f"Best play adds {worth:.2f} points to {self.counsel.me}'s chance of winning, over never trying it."

    def sheet(self) -> Table:
        return Table(["policy", "win", "lose", "draw"], [[policy, *row] for policy, row in self.policies.items()])

    def report(self) -> list[Block]:
        party, foe = (member.creature.name for member in self.plan.members)
        rows = [
            [policy + (" (as set)" if policy == self.policy else ""), *(percent(p, 4) for p in row)]
            for policy, row in self.policies.items()
        ]
        return [
            Text(f"{party} against {foe}, under {self.plan.rule.name} in {self.plan.game.name}", "title"),
            Table([f"{self._names()[0]} stunts", f"{party} wins", "loses", "draw"], rows),
            *map(Text, self.advice()),
            *(self.counsel.map() if self.counsel else ()),
            *(Text(note, "note") for note in self.notes),
        ]


def _chances(solution: Solution) -> Chances:
    draw = 1 - solution.win - solution.lose
    return solution.win, solution.lose, draw if draw > 1e-12 else 0.0


def duel(
    fight: TableLike = None, *, table: TableLike = None, as_: Names = None, vs: Names = None, **settings: object
) -> Duel:
    """The chances of a duel under the policy that is set, beside those under never, always and best."""
    setup = Setup(fight, table, as_, vs, settings)
    (plan, _), *others = setup.plans(Task.DUEL)
    if others:
        raise InputError("A duel takes one value for each setting. To compare several, use playtest.")
    if not plan.is_duel:
        raise InputError(
            f"A duel is one against one. Name the two{either(' with --as and --vs', '')}, or use playtest for more."
        )
    side = int(plan.members[1].policy == "best")
    setting, asked = (POLICY, FOE_POLICY)[side], plan.members[side].policy
    has_stunts = plan.rule.has_stunts
    answers: dict[str, tuple[Compiled, Solution]] = {}
    notes = []
    for policy in dict.fromkeys([asked, *_BESIDE * has_stunts]):
        try:
            typed = settle(plan.layers.typed, Facts.of(setting, policy, TYPED))
            answers[policy] = solved(plan if policy == asked else setup.plan(plan.rule, plan.playing, typed), side)
        except (InputError, MissingError, LimitError) as error:
            if policy == asked:
                raise
            notes.append(f"Not solved for {with_value(setting.name, policy)}. {error}")
    chances = {policy: _chances(answers[policy][1]) for policy in POLICIES if policy in answers}
    counsel = None
    if has_stunts and answers.keys() >= {"never", "best"}:
        counsel = Counsel.of(answers["best"][0].plan, answers["best"][1])
    notes += assumptions(compiled for compiled, _ in answers.values())
    return Duel(
        *chances[asked],
        asked,
        chances if has_stunts else dict.fromkeys([*_BESIDE, asked], chances[asked]),
        plan,
        side,
        counsel,
        tuple(notes),
    )
