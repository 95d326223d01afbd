"""The page that reads a sheet or a bestiary, and shows what it read for correction before any of it is kept."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from derring import files, limits
from derring.audience import in_a_row
from derring.errors import DerringError, InputError, LimitError, join, quote
from derring.roster.counts import named_count
from derring.roster.creature import Creature
from derring.roster.member import WRITTEN_FOR
from derring.roster.names import from_blocks
from derring.roster.reader.bestiary import NO_BLOCK
from derring.roster.reader.characters import read_character
from derring.roster.reader.sources import Document, open_source
from derring.roster.reader.statblock import understand
from derring.roster.summary import in_play
from derring.roster.table import FILES, Pointer, TableFile
from derring.settings import registry as settings
from derring.settings.reading import ENTRY
from derring.text import counted, key
from derring.web.controls import Control, class_control, label, shown
from derring.web.desk import safe
from derring.web.editing import Editing
from derring.web.pages.creature import write
from derring.web.shelf import file_name
from derring.web.visit import Visit, digest

_MOST_SHOWN = 40
_PLUS = settings.WEAPON_PLUS.name
_PASTED = "pasted-stat-blocks.txt"
_BOXES = (settings.AC, settings.HP, settings.ATTACK, settings.DAMAGE)


class Read(NamedTuple):
    name: str
    creature: Creature | None
    fault: str = ""


def _source(visit: Visit, kind: str) -> tuple[str, bytes, str | None]:
    """Its name and its bytes, and the table's own name for it if the table has it already."""
    desk, upload = visit.desk, visit.request.upload
    if upload and len(upload.content) > limits.FILE_BYTES:
        raise LimitError(f"{upload.name} is over the limit of {limits.FILE_BYTES // 1_000_000} MB.")
    if upload:
        _discard(visit)
        visit.put("waiting", desk.keep(upload.name, upload.content, "waiting").name)
    if listed := next((name for name in desk.table.lists[kind] if digest(str(name)) == visit.text("file")), None):
        return file_name(listed), files.read_bytes(desk.table.path(listed)), str(listed)
    if path := _waiting(visit).get(visit.text("waiting")):
        return path.name, files.read_bytes(path), None
    visit.put("waiting", "")
    return _PASTED, visit.text("pasted").encode(errors="replace"), None


def _waiting(visit: Visit) -> dict[str, Path]:
    return {path.name: path for path in (visit.desk.folder / "waiting").glob("*")}


def _discard(visit: Visit) -> None:
    if path := _waiting(visit).get(visit.text("waiting")):
        path.unlink()
    visit.put("waiting", "")


def _read(visit: Visit, source: Document, is_party: bool, written_for: str) -> Iterator[Read]:
    table = visit.desk.table
    playing = table.as_written(visit.desk.playing, written_for)

    def character(record: Any) -> Creature:
        return read_character(record, "the sheet", playing, lambda text: table.find(text, playing))

    parts: Iterable[Any] = source.records() if is_party else source.blocks()
    for part in parts:
        name = part.name if is_party else named_count(part.name)[0]
        try:
            yield Read(name, character(part) if is_party else understand(part, playing))
        except DerringError as error:
            yield Read(name, None, visit.public(error))


def _values(creature: Creature, visit: Visit) -> dict[str, str]:
    """All that was read with certainty, as boxes would hold it."""
    playing, facts = visit.desk.playing, creature.facts.sure
    found = {each.name: shown(each, facts.get(each), playing) for each in facts if each.name in ENTRY}
    found |= {"hp": ", ".join(map(str, facts.get(settings.HP) or ())), "saves": str(creature.saves or "")}
    if creature.hit_dice:
        return found | {"hd": str(creature.hit_dice), "level": ""}
    return ({_PLUS: "0"} if settings.DAMAGE in facts else {}) | found | {"class": creature.kind}


def _boxes(visit: Visit, number: int, creature: Creature, is_party: bool) -> Iterator[Control]:
    doubts, values = dict(creature.unsure), _values(creature, visit)
    if by_class := doubts.get("fighter"):
        doubts = {name: doubt for name, doubt in doubts.items() if doubt is not by_class} | {"class": by_class}
    names = ["name", *(("class", "level") if is_party else ("hd",)), *(each.name for each in _BOXES)]
    for name in dict.fromkeys([*names, *([] if is_party else ["morale"]), *doubts]):
        field, doubt = f"{number}.{name}", doubts.get(name)
        words = {"name": "Name", "class": "Class", "hd": "Hit dice"}.get(name) or label(ENTRY.setting(name))
        value = visit.fields.get(field, [creature.name if name == "name" else values.get(name, "")])[-1]
        if name == "class":
            made = class_control(field, value, visit.desk.playing)
        else:
            made = Control(field, words, value, is_secret=not is_party and name != "name")
        if doubt and doubt.guess and not (visit.hide and made.is_secret):
            is_armour = name == settings.AC.name and doubt.guess.isdigit()
            made.offered = (shown(settings.AC, int(doubt.guess), visit.desk.playing) if is_armour else doubt.guess,)
        yield made.guard(doubt, visit.hide)


def _is_by_class(creature: Creature, visit: Visit) -> bool:
    """Whether its bonus to hit is just what its class, its strength and its weapon come to."""
    unstated = replace(creature, facts=creature.facts.sure.without(settings.ATTACK))
    return creature.facts.sure.get(settings.ATTACK) == unstated.number(settings.ATTACK.name, visit.desk.playing.game)


def _entries(visit: Visit, found: list[Read], is_party: bool) -> Iterator[dict[str, str | None]]:
    """A character is kept with all its numbers. A monster stays in its bestiary, with an entry if corrected.

    None takes a number out of the entry. A bonus to hit then follows the level and the game.
    """
    for number, (name, creature, _) in enumerate(found):
        if not creature:
            continue
        boxes = list(_boxes(visit, number, creature, is_party))
        values = _values(creature, visit) | {"name": creature.name}
        typed = {box.name.partition(".")[2]: box.value.strip() for box in boxes}
        if is_party and (empty := [box.label.lower() for box in boxes if box.doubt and not box.value.strip()]):
            raise InputError(f"Fill in the {join(empty)} of {creature.name}, of which derring is unsure.")
        if is_party:
            follows = typed["attack"] == values.get("attack") and _is_by_class(creature, visit)
            own = {each: str(text) for each, text in creature.written.items()}
            cleared = ["attack"] * follows + [_PLUS] * (values.get(_PLUS) == "0")
            yield {"name": "", **values, **typed, **own, **dict.fromkeys(cleared)}
        elif changed := {field: text for field, text in typed.items() if text != values.get(field, "")}:
            if not name or sum(key(other.name) == key(name) for other in found) > 1:
                raise InputError(f"To be corrected, {creature.name} needs a name of its own in the text.")
            yield {"name": name, "stats": name, **changed}


def _replacements(visit: Visit, chosen: list[tuple[int, Creature]]) -> Iterator[tuple[int, str]]:
    """For each character who is at the table already, the numbers that this sheet would replace."""
    party = {key(named.name): named for named in visit.desk.table.listed("party")}
    for number, creature in (each for each in chosen if key(each[1].name) in party):
        with suppress(DerringError):  # which the Table page tells of
            was, now = _values(party[key(creature.name)].make(visit.desk.playing), visit), _values(creature, visit)
            changed = [name for name, text in was.items() if text and now.get(name) not in (None, "", text)]
            if changed:
                yield number, f"This replaces the table's {in_a_row({name: was[name] for name in changed})}."


def _namesakes(visit: Visit, old: str | None, found: list[Read]) -> dict[int, str]:
    """For each monster whose name another of the table's bestiaries has, that file."""
    table, homes = visit.desk.table, dict[str, str]()
    for listed in (each for each in table.lists["bestiaries"] if each != old):
        with suppress(DerringError):
            homes |= {name: file_name(listed) for name in _names(open_source(table.path(listed)))}
    return {number: homes[key(each.name)] for number, each in enumerate(found) if key(each.name) in homes}


def _remarks(visit: Visit, namesakes: dict[int, str], chosen: list[tuple[int, Creature]]) -> dict[int, str]:
    """What a referee should know of each monster before it is kept."""
    entered = {key(named.name) for named in visit.desk.table.listed("monsters")}
    remarks = {
        number: f"{file} has one of this name too, so neither can be asked for." for number, file in namesakes.items()
    }
    return remarks | {
        number: "Its entry under Monsters comes before these numbers."
        for number, creature in chosen
        if key(creature.name) in entered
    }


def _names(book: Document) -> set[str]:
    return {key(named.name) for named in from_blocks(book.blocks())}


def _game_of_sheet(table: TableFile, sheet: Document) -> str:
    """The game that it was read by before, if any of its characters is at the table already."""
    names = {key(record.name) for record in sheet.records()}
    party = zip(table.listed("party"), table.members("party"), strict=True)
    return next((str(entry.get(WRITTEN_FOR, "")) for named, (_, entry) in party if key(named.name) in names), "")


def _predecessor(table: TableFile, document: Document) -> str | None:
    """The bestiary of which this is a corrected copy: one of the same name, with some of the same monsters.

    Whatever is pasted has one name, so the copy must then have them all.
    """
    for listed in table.lists["bestiaries"]:
        old = table.path(listed)
        if re.fullmatch(rf"{safe(Path(document.name).stem)}(-\d+)?", old.stem) and old.is_file():
            had, has = _names(open_source(old)), _names(document)
            if had <= has if document.name == _PASTED else had & has:
                return str(listed)
    return None


def _keep(visit: Visit, kind: str, source: tuple[str, bytes, str | None], old: str | None, found: list[Read]) -> None:
    """`old` is the table's own name for this file, or for the one whose place it takes."""
    desk, (name, content, listed), is_party = visit.desk, source, kind == "characters"
    side, table, playing = "party" if is_party else "monsters", desk.table, desk.playing
    if unread := next((each for each in found if is_party and each.fault), None):
        raise InputError(f"{unread.name}: {unread.fault}")
    if not is_party and any(each.creature and not each.name for each in found[:1]):
        raise InputError('Put the monster\'s name before its stat block, as in "Ogre: AC 5".')
    entries = list(_entries(visit, found, is_party))
    with desk.editing() as editing:
        others = [each for each in table.lists[kind] if each != old]
        game = Pointer.of(old or "").game
        pointer = [] if is_party else [listed or str(Pointer(desk.pointer(desk.keep(name, content)), game))]
        editing.set(kind, list(dict.fromkeys([*others, *pointer])) or None)
        for entry in entries:
            _put(editing, side, entry, visit)
        written = {key(entry["name"] or "") for entry in entries}
        for named in desk.parse(editing.text).listed(side):
            if key(named.name) in written:
                named.make(playing)  # a correction that cannot be read is refused
    _discard(visit)
    visit.go("#table")


def _put(editing: Editing, side: str, entry: dict[str, str | None], visit: Visit) -> None:
    """One who is at the table already is brought up to date."""
    names = [key(named.name) for named in visit.desk.parse(editing.text).listed(side)]
    if not (called := entry["name"]):
        raise InputError("Give each one a name.")
    if key(called) not in names:
        editing.add(side, {})
    number = names.index(key(called)) if key(called) in names else len(names)
    written, listed = editing.entry(side, number), [ENTRY.setting(name) for name in entry if name in ENTRY]
    if entry.get("class"):
        written.pop("as", None)
    write(written, {name: text or "" for name, text in entry.items() if text != ""}, listed, visit.desk.playing)


def show(visit: Visit) -> dict[str, Any]:
    kind = visit.one_of("kind", FILES, "bestiaries")
    is_party, found, name = kind == "characters", list[Read](), ""
    namesakes: dict[int, str] = {}
    if visit.verb == "discard":
        _discard(visit)
    if visit.request.upload or visit.verb == "discard" or "pasted" in visit.changed:
        visit.fields = {field: values for field, values in visit.fields.items() if not field[0].isdigit()}
    with visit.trying():
        name, content, listed = source = _source(visit, kind)
        document = Document(content, name) if content else None
        old = listed or (_predecessor(visit.desk.table, document) if document and not is_party else None)
        game = Pointer.of(old or "").game or (
            _game_of_sheet(visit.desk.table, document) if document and is_party else ""
        )
        found = list(_read(visit, document, is_party, game)) if document else []
        if not found and (content or visit.verb == "save"):
            raise InputError("No character was found. A sheet needs a row of headings." if is_party else NO_BLOCK)
        namesakes = _namesakes(visit, old, found) if found and not is_party else {}
        if visit.verb == "save" and name == _PASTED and not listed and namesakes:
            number, file = next(iter(namesakes.items()))
            raise InputError(
                f"The table has {found[number].name} already. To correct it, open {file} on the Table page. "
                "If this is another, give it another name in the text."
            )
        if visit.verb == "save":
            _keep(visit, kind, source, old, found)
    read = [(number, each.creature) for number, each in enumerate(found) if each.creature]
    chosen = sorted(read, key=lambda each: not (each[1].unsure or each[0] in namesakes))[
        : None if is_party else _MOST_SHOWN
    ]
    rows = [(number, creature, list(_boxes(visit, number, creature, is_party))) for number, creature in chosen]
    is_hidden = visit.hide and not is_party
    numbers = {number: "" if is_hidden else in_play(creature, visit.desk.playing) for number, creature in chosen}
    remarks = dict(_replacements(visit, chosen)) if is_party else _remarks(visit, namesakes, chosen)
    doubted = sum(bool(creature.unsure) for _, creature in read) or "none"
    told = f"{counted(len(read), 'character' if is_party else 'monster')} read, {doubted} with an unsure number"
    unread = [f"{quote(each.name)}: {each.fault}" for each in found if each.fault]
    return {
        "kind": kind,
        "name": name,
        "rows": rows,
        "summaries": numbers,
        "remarks": remarks,
        "told": told * bool(found),
        "unread": unread,
        "more": len(read) - len(rows),
    }
