"""The Table page: the game, the rule and its options, the party, the monsters and the table's own stunts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from derring import files
from derring.attempt.idle import why_idle
from derring.attempt.stored import stored_facts
from derring.errors import DerringError, FileError
from derring.roster.names import Named
from derring.roster.summary import in_play
from derring.roster.table import FILES, SIDES
from derring.settings.kinds import Number, Sweep
from derring.settings.model import AnySetting, Facts, Task
from derring.settings.registry import (
    CHOICE,
    CLEAVE,
    CLEAVE_FROM,
    EXTRA_ATTACKS,
    MORALE,
    PICKS,
    REACH,
    SWEEP,
    SWEEP_FROM,
)
from derring.web import parcel, shelf
from derring.web.controls import Control, control, shown
from derring.web.desk import CHANGED
from derring.web.editing import stored
from derring.web.regaming import change_game
from derring.web.study import WAYS
from derring.web.visit import Visit, digest

_FEATURES = (CLEAVE, CLEAVE_FROM, SWEEP, SWEEP_FROM, REACH, EXTRA_ATTACKS)
_MOST_LISTED = 200


class EntryLine(NamedTuple):
    name: str
    numbers: str
    is_faulty: bool
    mark: str = ""  # tells this entry from any that takes its place


def _groups(visit: Visit) -> dict[str, list[AnySetting]]:
    """Whatever else the file sets is shown too, so that nothing acts unseen."""
    rule = visit.desk.rule
    own = [each for each in rule.own.values() if each.owner == "table" or each.words]
    own += [each for each in (CHOICE, PICKS) if not why_idle(each, rule, Facts(), Task.ROLL)]
    groups: dict[str, list[AnySetting]] = {
        "The rule's options": own,
        "Hits and morale": [*WAYS, MORALE],
        "Fighter features": list(_FEATURES),
    }
    listed = [each for group in groups.values() for each in group]
    written = rule.vocabulary.known(visit.desk.table.settings)
    others = dict.fromkeys(each for name in written if (each := rule.vocabulary.setting(name)) not in listed)
    return groups | {"Other settings in the table's file": list(others)}


def _saved(visit: Visit) -> dict[str, str]:
    """For each control, a mark of what the file now holds for it."""
    table = visit.desk.table
    held: dict[str, object] = {"game": table.game, "rule": table.rule, "allowed": table.repertoire.allowed}
    for setting in (each for group in _groups(visit).values() for each in group):
        held[f"set.{setting.name}"] = [table.settings.get(name) for name in (setting.name, *setting.also)]
    return {name: digest(repr(value)) for name, value in held.items()}


def _keep_edits_made_elsewhere(visit: Visit) -> None:
    for name, mark in _saved(visit).items():
        if name in visit.changed and visit.raw(f"was.{name}") not in ("", mark):
            visit.changed.remove(name)
            visit.put(name, "")
            visit.error = CHANGED


def _save(visit: Visit) -> None:
    desk = visit.desk
    _keep_edits_made_elsewhere(visit)
    if "rule" in visit.changed and visit.text("rule") in (rules := shelf.rules(desk)):
        visit.said = shelf.use_rule(desk, rules[visit.text("rule")])
    game = visit.text("game")
    if "game" in visit.changed and game != "own" and game in ("", *shelf.games(desk)):
        change_game(desk, game or None)
    if "allowed" in visit.changed:
        with desk.editing() as editing:
            editing.set("allowed", visit.ticked("allowed", desk.table.repertoire.stunts) or None)
    for setting in (each for group in _groups(visit).values() for each in group if f"set.{each.name}" in visit.changed):
        shelf.spell_out_options(desk)
        with desk.editing() as editing:
            editing.set(setting.name, stored(visit.text(f"set.{setting.name}")), setting.also)
        visit.changed.remove(f"set.{setting.name}")


def _act(visit: Visit) -> None:
    desk, (kind, _, rest) = visit.desk, visit.object.partition(" ")
    if visit.verb == "download":
        visit.download("derring-table.zip", parcel.pack(desk))
    elif visit.verb == "load" and visit.request.upload:
        visit.said = parcel.load(desk, visit.request.upload.content)
    elif visit.verb == "bring-back" and (path := desk.earlier().get(visit.object)):
        desk.replace(files.read_text(path), desk.text)
        visit.said = "That table is back. The one that it replaces is kept."
    elif visit.verb == "remove" and kind in SIDES:
        number, _, mark = rest.partition(" ")
        entries = desk.table.members(kind)[Number(0).read("the entry", number) :]
        if not entries or digest(repr(entries[0][1])) != mark:
            raise FileError("That entry has been changed or removed already.")
        with desk.editing() as editing:
            editing.remove(kind, int(number))
    elif visit.verb == "empty" and kind in SIDES:
        with desk.editing() as editing:
            for place in reversed(range(len(desk.table.members(kind)))):
                editing.remove(kind, place)
    elif visit.verb == "drop" and kind in FILES:
        with desk.editing() as editing:
            editing.set(kind, [name for name in desk.table.lists[kind] if digest(str(name)) != rest] or None)
    elif visit.verb == "forget":
        with desk.editing() as editing:
            editing.remove_stunt(visit.object)
            editing.set("allowed", [name for name in desk.table.repertoire.allowed if name != visit.object] or None)


def _row(visit: Visit, named: Named, side: str, mark: str = "") -> EntryLine:
    try:
        creature = named.make(visit.desk.playing)
        numbers = "" if visit.hide and side != "party" else in_play(creature, visit.desk.playing)
        return EntryLine(creature.name, numbers, bool(creature.unsure), mark)
    except DerringError as error:
        return EntryLine(named.name or "No name", visit.public(error), True, mark)


def _rows(visit: Visit, side: str) -> Iterator[EntryLine]:
    table = visit.desk.table
    for named, (_, entry) in list(zip(table.listed(side), table.members(side), strict=True))[:_MOST_LISTED]:
        yield _row(visit, named, side, digest(repr(entry)))


def _controls(visit: Visit, settings: list[AnySetting], facts: Facts) -> Iterator[Control]:
    """Each shows what the file holds, or what was just typed in it if that could not be saved."""
    playing = visit.desk.playing
    for setting in settings:
        name, fact = f"set.{setting.name}", facts.fact(setting)
        saved = "" if not fact else ",".join(map(str, fact.value)) if isinstance(fact.value, Sweep) else None
        saved = shown(setting, fact.value, playing) if fact and saved is None else saved or ""
        is_as_typed = name in visit.changed or (name in visit.request.changed and visit.text(name))
        made = control(
            setting, name, visit.raw(name) if is_as_typed else saved, playing, playing.game.facts.get(setting)
        )
        if setting is CHOICE:
            made.options = {"": "chosen each time"} | {each: each for each in visit.desk.rule.choices()}
        yield made


def show(visit: Visit) -> dict[str, Any]:
    with visit.trying():
        _save(visit)
        _act(visit)
    desk, facts, fault = visit.desk, Facts(), ""
    try:
        facts = stored_facts(desk.table, desk.rule, desk.playing).facts
    except DerringError as error:
        fault = visit.public(error)
    rules, table = shelf.rules(desk), desk.table
    return {
        "fault": fault,
        "was": _saved(visit),
        "games": {"": "Whichever the rule was written for"} | shelf.games(desk),
        "game": shelf.game_in_use(desk),
        "rules": rules,
        "rule": shelf.in_use(desk, rules),
        "groups": {heading: list(_controls(visit, group, facts)) for heading, group in _groups(visit).items() if group},
        "sides": {side: list(_rows(visit, side)) for side in SIDES},
        "files": {kind: {digest(str(name)): shelf.file_name(name) for name in table.lists[kind]} for kind in FILES},
        "repertoire": table.repertoire,
        "earlier": desk.earlier(),
    }
