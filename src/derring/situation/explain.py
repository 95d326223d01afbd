"""Saying what an answer rests on, and what it lacks."""

from collections.abc import Mapping

from derring.catalog.games import PUBLIC
from derring.catalog.inputs import STANDARD, Sweep
from derring.errors import MissingError, join
from derring.formula.compiler import Value
from derring.formula.scope import UNKNOWN
from derring.report.blocks import word
from derring.situation.model import GIVEN, Situation

OPTIONS = "Options"
_READINGS = ("naturals", "criticals", "ties_hit", "save_against")
_QUIET = ("modifier", "criticals", "ties_hit", "missile", "reckless")  # not worth saying unless set


def heading(at: Situation) -> str:
    parts = [
        f"{at.rule.name} in {at.game.name}",
        at.stunt.name if at.stunt else "",
        f"for {at.attacker.name}" if at.attacker else "",
        f"against {at.target.name}" if at.target else "",
    ]
    return ", ".join(filter(None, parts))


def span(name: str, values: Sweep) -> str:
    return f"{name} {f'{values[0]} to {values[-1]}' if len(values) > 3 else join(map(word, values))}"


def lacks(at: Situation, trail: list[str]) -> MissingError:
    """The error for a fact that is missing, given the names that it was needed for, outermost first."""
    needed = [name for name in trail if name in at.inputs]
    name = needed[-1] if at.kind and needed[-1] == "level" else needed[0]
    spec = at.inputs[name]
    about = f", {spec.about[:1].lower()}{spec.about[1:]}" if spec.about else ""
    examples = list(spec.words) or [word(value) for value in spec.usual_values[len(spec.usual_values) // 3 :]]
    remedy = f"Add {name}={examples[0] if examples else 'NUMBER'}{' or false' if spec.is_flag else ''}"
    if name in STANDARD or len(needed) > 1:
        if spec.of == "target" and not at.target:
            remedy += ", or name the target with --vs"
        elif spec.of == "attacker" and not at.attacker:
            remedy += ', or say who tries it, as in --as "fighter 4"'
    return MissingError(f"{at.rule.name} needs {name}{about}. {remedy}.", name)


def require(at: Situation) -> Situation:
    """The situation, if it gives all that a real ruling could need."""
    for trail in at.survey(typical=False).lacking.values():
        raise lacks(at, trail)
    return at


def source(at: Situation, name: str) -> str:
    """Where a value came from, as the heading under which an answer lists it."""
    spec = at.inputs[name]
    tables = f"{'provisional ' if at.game.provisional else ''}tables of {at.game.name}"
    if name in at.rule.options or name in _READINGS:
        return OPTIONS
    if name in at.sources:
        return GIVEN if at.sources[name] == GIVEN else f"From {at.sources[name]}"
    if isinstance(spec.default, str) and spec.default not in spec.words:
        return f"Taken as {spec.default}"
    if name in ("defence", "foe_save", "hd"):
        return f"For a monster of {'those hit dice' if 'hd' in at.values else 'the same level'}"
    if name in ("fb", "save") and name not in (at.kind or at.game.typical[True]).own:
        return f"By a stand-in formula, as {at.game.name} gives none"
    if name in PUBLIC and at.kind:
        return f"From the {tables}"
    if name == "base" and "attack" in at.values:
        return "Taken as attack"
    if name in PUBLIC:
        stand_ins = [kind.name for sort, kind in at.game.typical.items() if at.values.get("fighter") != (not sort)]
        return f"From the {tables} for the {join(stand_ins, 'or')}"
    return "Typical" if spec.default is None else "By default"


def facts(at: Situation, known: Mapping[str, Value]) -> dict[str, list[str]]:
    """What the rule read, which is `known`, grouped by where it came from."""
    groups: dict[str, list[str]] = {}
    for name in at.inputs:
        if name in known and name not in at.sweeps and (name in at.values or name not in _QUIET):
            shown = (
                name
                if known[name] is UNKNOWN
                else f"{name}={word(known[name] - at.shifts[name] if name in at.shifts else known[name])}"
            )
            groups.setdefault(source(at, name), []).append(shown)
    return dict(sorted(groups.items(), key=lambda group: (group[0] != GIVEN, group[0] == OPTIONS)))


def describe(at: Situation, known: Mapping[str, Value]) -> list[str]:
    """The readings used and each input derived, in sentences."""
    said = [f"{origin}: {', '.join(listed)}." for origin, listed in facts(at, known).items()]
    said += [f"Stance then adds {shift:+} to {name}." for name, shift in at.shifts.items() if name in known]
    lines = [" ".join(said), *(line for creature in (at.attacker, at.target) if creature for line in creature.notes)]
    if at.stunt and not at.stunt.listed:
        unrolled = "needs_hit" in known and not at.values.get("needs_hit") and at.sources.get("needs_hit") != GIVEN
        lines.append(
            at.stunt.about + (" It calls for no attack roll unless you add needs_hit=true." if unrolled else "")
        )
    if at.game.descending and isinstance(ac := at.values.get("ac"), int) and ac < 10 and at.sources["ac"] == GIVEN:
        lines.append(f"ac={ac} is ascending, and so worse than no armour. For descending AC {ac}, write dac={ac}.")
    return list(filter(None, lines))
