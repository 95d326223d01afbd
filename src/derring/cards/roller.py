"""What the card's script needs to roll: for each character, what to ask, and where each answer starts in the tables."""

import math
from collections.abc import Iterator, Sequence

from derring.attempt import explain
from derring.attempt.consequence import Choose, resolve
from derring.attempt.model import Attempt
from derring.cards.export import Tables
from derring.cards.wording import called
from derring.errors import LimitError, join, place
from derring.ruling.telling import preview
from derring.ruling.trace import filled
from derring.settings.kinds import Sweep
from derring.settings.registry import AC, CHOICE, MODIFIER

ROLLED_AC = Sweep(range(7, 24))
MODIFIERS = Sweep(range(-4, 5))
_MOST_SITUATIONS = 20_000


def _state(attempt: Attempt) -> dict[str, Sweep]:
    """Whatever changes in a fight, with the value that it starts at first."""
    found: dict[str, Sweep] = {}
    for setting in attempt.rule.state:
        if setting.name not in attempt.rule.resources:
            found |= {} if setting in attempt.facts else {setting.name: Sweep(sorted(setting.usual_values))}
        elif full := attempt.lookup().number(setting.name):
            found[setting.name] = Sweep(range(full, -1, -1))
    return found


def _selectors(attempt: Attempt) -> dict[str, Sweep]:
    """What the card must leave open: the target's numbers, the difficulty, and whether a hit is needed."""
    rule = attempt.rule
    left_open = {"ac": ROLLED_AC, "modifier": MODIFIERS, "needs_hit": Sweep((True, False))}
    if rule.modified(True, False).doubt:
        del left_open["modifier"]
    state = _state(attempt)
    while True:
        added = {name: values for name, values in left_open.items() if name not in attempt.values} | state
        survey = attempt.adding(added).survey(typical=False)
        if not survey.lacking:
            return {name: values for name, values in added.items() if name in survey.known}
        trail = next(iter(survey.lacking.values()))
        settings = [rule.settings[name] for name in trail if name in rule.settings]
        usable = [each for each in settings if each.usual_values and (each.name in rule.own or each.owner == "target")]
        if not usable:
            raise explain.lacks(attempt, trail)
        left_open[usable[0].name] = usable[0].usual_values


def _happenings(attempt: Attempt, tables: Tables) -> Iterator[list[str]]:
    """For each verdict in the tables, what a ruling says of it when this character rolls it."""
    stakes, facts = attempt.stakes(attempt.swung), attempt.lookup()
    for rule, verdict in tables.verdicts:
        if rule != attempt.rule.name:
            continue
        steps = resolve(stakes, verdict).steps
        lines = [attempt.rule.outcomes[verdict.outcome].say, *preview(attempt, stakes, steps)]
        for choose in (step for step in steps if isinstance(step, Choose)):
            chosen = choose.named(attempt.facts.get(CHOICE))
            lines.append(f"The {choose.chooser.replace('attacker', 'player')} chooses:")
            options = [chosen] if chosen else choose.options
            lines += [" ".join([option.say, *preview(attempt, stakes, option.steps)]) for option in options]
        yield [filled(line, facts) for line in lines if line]


def _asks(attempt: Attempt) -> Iterator[dict[str, object]]:
    for name, values in attempt.sweeps.items():
        setting = attempt.rule.settings[name]
        start = int(values[0]) if setting in attempt.rule.state else 0 if setting is MODIFIER else ""
        labels = [setting.in_words(value) for value in values]
        title = "ascending AC" if setting is AC else called(name)
        yield {"name": name, "title": title, "values": values, "labels": labels, "start": start}


def roller(party: Sequence[Attempt]) -> dict[str, object]:
    tables, started = Tables(), []
    for attempt in party:
        name = attempt.attacker.name if attempt.attacker else ""
        with place(name):
            swept = attempt.adding(_selectors(attempt))
            if math.prod(map(len, swept.sweeps.values())) > _MOST_SITUATIONS:
                names = join((each for each in swept.sweeps if each != AC.name), "or")
                raise LimitError(f"the rule leaves too much open for a card. Give {names} a value, or a smaller one.")
        started.append((name, swept, tables.add(swept)))
    characters = [
        {"name": name, "asks": list(_asks(swept)), "starts": starts, "says": list(_happenings(swept, tables))}
        for name, swept, starts in started
    ]
    return tables.to_dict() | {"characters": characters}
