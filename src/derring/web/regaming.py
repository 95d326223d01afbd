"""Changing the table's game, so that every armour class at the table keeps its meaning."""

from contextlib import suppress

from derring.catalog.games import Playing
from derring.errors import AmbiguousError, DerringError
from derring.roster.names import Named
from derring.roster.table import SIDES, TableFile
from derring.settings.registry import AC
from derring.text import key
from derring.web.desk import Desk
from derring.web.editing import Editing, change

_ASCENDING = "ascending_ac"


def change_game(desk: Desk, game: str | None) -> None:
    table, playing = desk.table, desk.playing
    with desk.editing() as editing:
        editing.set("game", game)
        if playing.named:
            _spell_out(editing, table, playing)
            after = desk.parse(editing.text)
            _pin(editing, table, playing, after, after.playing(None, desk.rule.game))


def _spell_out(editing: Editing, table: TableFile, playing: Playing) -> None:
    """A bare number under 10 in the file itself is written as an ascending one."""
    if isinstance(ac := table.settings.get(AC.name), int) and ac < 10:
        editing.set(_ASCENDING, playing.counting.ascending(ac), [AC.name])
    for side in SIDES:
        for number, (_, entry) in enumerate(table.members(side)):
            if isinstance(ac := entry.get(AC.name), int) and ac < 10:
                change(editing.entry(side, number), _ASCENDING, playing.counting.ascending(ac), [AC.name])


def _pin(editing: Editing, table: TableFile, playing: Playing, after: TableFile, then: Playing) -> None:
    """One in a stat block is left as it is printed, and the creature's entry is given what it meant."""

    def flipped(old: Named, new: Named) -> int | None:
        was, now = _armour(old, playing), _armour(new, then)
        return was if was is not None and now is not None and was != now and min(was, now) < 10 else None

    for side in SIDES:
        for number, (old, new) in enumerate(zip(table.side(side), after.side(side), strict=True)):
            if (ac := flipped(old, new)) is not None and number >= len(table.members(side)):
                raise AmbiguousError(
                    f"The armour class of {old.name} would count the other way in that game. "
                    f'In the sheet, write it as "{playing.counting.flipped(ac)} [{ac}]" first.'
                )
            if ac is not None:
                change(editing.entry(side, number), _ASCENDING, ac, [AC.name])
    entered = {key(named.name) for side in SIDES for named in table.side(side)}
    for old, new in zip(table.in_bestiaries, after.in_bestiaries, strict=True):
        if key(old.name) not in entered and (ac := flipped(old, new)) is not None:
            editing.add("monsters", {"name": old.name, "stats": old.name, _ASCENDING: ac})
            entered.add(key(old.name))


def _armour(named: Named, playing: Playing) -> int | None:
    with suppress(DerringError):  # which the Table page shows
        return named.make(playing).facts.get(AC)
    return None
