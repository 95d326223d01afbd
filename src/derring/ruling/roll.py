"""The `roll` command: one ruling."""

from typing import Any

from derring import files
from derring.catalog.games import Game
from derring.catalog.inputs import read_seed
from derring.catalog.rule_file import RuleLike
from derring.dice.faces import Ask, Faces, Given
from derring.errors import InputError
from derring.roster.table import Table
from derring.ruling.record import Ruling
from derring.ruling.telling import Telling
from derring.ruling.trace import Trace
from derring.situation.build import Who, situate
from derring.situation.model import Situation


def roll(
    rule: RuleLike | None = None,
    stunt: str | None = None,
    *,
    dice: Given | None = None,
    seed: int | None = None,
    game: files.PathLike | Game | None = None,
    as_: Who = None,
    vs: Who = None,
    table: files.PathLike | Table | None = None,
    log: files.PathLike | None = None,
    ask: Ask | None = None,
    **settings: Any,
) -> Ruling:
    """Rule on one stunt. `dice` are faces already rolled; `ask` is called for any fact or face that is missing."""
    at = situate(rule, settings, stunt=stunt, game=game, attacker=as_, target=vs, table=table)
    ruling, at = rule_on(at, str(stunt or ""), Faces(dice, read_seed(seed), ask))
    if log:
        from derring.ruling.history import record

        record(log, ruling, at)
    return ruling


def rule_on(at: Situation, attempt: str, faces: Faces) -> tuple[Ruling, Situation]:
    """The ruling, and the situation with whatever had to be asked."""
    if at.sweeps:
        raise InputError(f"A ruling takes one value for {next(iter(at.sweeps))}. For a range, use odds.")
    trace = Trace(at, faces)
    if faces.ask and at.stunt and at.rule.passes and "needs_hit" not in at.values:
        trace.find_out(["needs_hit"])
    # Otherwise a lucky roll would be thrown away for want of a fact that an unlucky one never needed.
    while (faces.chance or faces.ask) and (lacking := trace.at.survey(typical=False).lacking):
        trace.find_out(next(iter(lacking.values())))
    return Telling(trace, attempt.strip()).ruling(), trace.at


def forbid(at: Situation, attempt: str) -> Ruling:
    """The referee's no, as a ruling that can be logged and found again."""
    names = [creature.name if creature else "" for creature in (at.attacker, at.target)]
    say = "It cannot be done. The action is not spent."
    return Ruling("failure", False, 0, at.rule.name, at.game.name, attempt, names[0], names[1], say, forbidden=True)
