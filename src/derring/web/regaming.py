"""Changing the table's game, so that every armour class at the table keeps its meaning."""

from derring.catalog.definitions import shipped
from derring.catalog.games import Game, load_game
from derring.errors import InputError
from derring.roster.classed import parse_class
from derring.roster.member import WRITTEN_FOR, class_words
from derring.roster.names import pasted
from derring.roster.table import FILES, SIDES, Pointer, TableFile
from derring.settings.reading import Entries
from derring.settings.registry import AC
from derring.web.desk import Desk
from derring.web.editing import Editing, change

_ASCENDING = "ascending_ac"


def change_game(desk: Desk, game: str | None) -> None:
    table = desk.table
    with desk.editing() as editing:
        editing.set("game", game)
        if old := table.own_game:
            _keep_entries(editing, table, old)
            _keep_files(editing, table, old)


def _keep_entries(editing: Editing, table: TableFile, old: Game) -> None:
    """A bare number under 10 is written as an ascending one. An entry that has one among words notes its game."""
    if isinstance(ac := table.settings.get(AC.name), int) and ac < 10:
        editing.set(_ASCENDING, old.counting.ascending(ac), [AC.name])
    for side in SIDES:
        for number, (_, entry) in enumerate(table.members(side)):
            if WRITTEN_FOR in entry:
                continue
            if isinstance(ac := entry.get(AC.name), int) and ac < 10:
                change(editing.entry(side, number), _ASCENDING, old.counting.ascending(ac), [AC.name])
            if side == "party" or _has_armour_in_words(entry):  # a character's sheet may be uploaded again
                change(editing.entry(side, number), WRITTEN_FOR, _counts_like(old))


def _keep_files(editing: Editing, table: TableFile, old: Game) -> None:
    """Bestiaries and sheets stay as they are, and the table notes which game they were written for."""
    for kind in (kind for kind in FILES if table.lists[kind]):
        pointers = map(Pointer.of, table.lists[kind])
        editing.set(kind, [str(each._replace(game=each.game or _counts_like(old))) for each in pointers])


def _has_armour_in_words(entry: Entries) -> bool:
    classed = parse_class(class_words(entry))
    return bool(pasted(str(entry.get("stats", ""))) or (classed and AC.name in classed.written))


def _counts_like(game: Game) -> str:
    """Its name, or for a table's own game, that of a shipped one whose armour class counts the same way."""
    names = sorted(shipped("games"), key=lambda name: name != game.name)
    if found := next((name for name in names if load_game(name).counting == game.counting), None):
        return found
    raise InputError("No other game counts armour class as yours does. Change the game under Edit it as text.")
