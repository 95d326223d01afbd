"""The page for one of the party, a monster or a foe. Only the fields that were changed are written."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from derring.catalog.games import Playing
from derring.errors import DerringError, FileError, InputError, join, quote
from derring.roster.classed import parse_class
from derring.roster.creature import Creature
from derring.roster.member import WRITTEN_FOR, class_words
from derring.roster.summary import in_play
from derring.roster.table import SIDES
from derring.settings import registry as settings
from derring.settings.model import AnySetting
from derring.settings.reading import ENTRY, Entries
from derring.text import key
from derring.web.controls import Control, class_control, control, shown
from derring.web.desk import Desk
from derring.web.editing import Editing, change, stored
from derring.web.visit import Visit

_FIRST = (settings.AC, settings.HP, settings.ATTACK, settings.DAMAGE)
_OWN: dict[str, tuple[AnySetting, ...]] = {
    "party": (settings.STRENGTH, settings.DEXTERITY, settings.MISSILE, settings.WEAPON_PLUS),
    "monsters": (settings.NERVE, settings.ARMED, settings.IMMUNE, settings.REDUCTION),
    "foes": (settings.COUNT, settings.NERVE, settings.ARMED, settings.IMMUNE, settings.REDUCTION),
}
_PLAIN = {
    "name": ("Name", ""),
    "stats": ("Starts from", "A monster's name, or a stat line. The boxes below change its numbers."),
    "hd": ("Hit dice", "Such as 3, 4+1 or 1/2."),
    "saves": ("Saves", "Such as F2, 14, or D12 W13 P14 B15 S16."),
}

_FOLLOWS = {"attack": ("class", "level", "strength"), "damage": ("strength",), "saves": ("class", "level")}


def settings_of(side: str, entry: Entries, visit: Visit) -> list[AnySetting]:
    """The usual ones for its side, the rule's own, and any others that its entry has."""
    desk, owner = visit.desk, "attacker" if side == "party" else "target"
    inputs = [each for each in desk.rule.inputs.values() if each.owner == owner and not each.words]
    stance = [settings.STANCE] * (len(desk.playing.game.stances) > 1)
    listed: list[AnySetting] = [
        *_FIRST,
        *_OWN[side],
        *stance,
        *inputs,
        *(ENTRY.setting(name) for name in ENTRY.known(entry) if name != "hd"),
    ]
    return list({each.name: each for each in listed if each is not settings.LEVEL}.values())


def _saved(entry: Entries, listed: list[AnySetting], desk: Desk) -> dict[str, str]:
    """What each box holds for this entry. A number that was written for another game is given in this one's way."""
    playing, written_for = desk.playing, entry.get(WRITTEN_FOR)
    classed = parse_class(class_words(entry))
    written = {**(classed.written if classed else {}), **entry}
    kind = playing.game.class_names.get(classed.kind) if classed else None
    found = {name: str(written.get(name, "")) for name in (*_PLAIN, "level")}
    found["class"] = kind.name if kind else classed.kind if classed else ""
    for setting in listed:
        name = next((name for name in (setting.name, *setting.also) if name in written), None)
        value = written[name] if name else ""
        found[setting.name] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        with suppress(DerringError):
            if name and (name != setting.name or setting.is_flag or (written_for and setting is settings.AC)):
                counting = desk.table.as_written(playing, written_for).counting
                read = (setting.also.get(name) or setting.kind).one(name, value, counting)
                found[setting.name] = shown(setting, read, playing)
    return found


def write(entry: Any, typed: Mapping[str, str], listed: list[AnySetting], playing: Playing) -> None:
    """Put what was typed into an entry. An armour class is kept so that no change of game can turn it round."""
    by_name = {setting.name: setting for setting in listed}
    for name, text in typed.items():
        value = (text or None) if name in ("name", "stats", "class") else stored(text)
        if name == settings.AC.name and text and not (isinstance(value, int) and value >= 10):
            ascending = settings.AC.kind.one("armour class", text, playing.counting)
            change(entry, "ascending_ac", ascending, [name, "aac", "dac", "descending_ac"])
            continue
        if name == settings.HP.name and "," in text:
            value = [stored(part.strip()) for part in text.split(",") if part.strip()] or text
        change(entry, name, value, by_name[name].also if name in by_name else ())


def _spell_out_class(entry: Any, written: Entries, changed: Collection[str]) -> None:
    """Words such as "fighter 4 str 16" become a key each, before one of them is changed alone."""
    classed = parse_class(class_words(written))
    if classed and (len(classed.written) > 1 or "class" in changed or "level" in changed):
        change(entry, "class", classed.kind, ["as"])
        for name in classed.written.keys() - written.keys():
            change(entry, name, stored(str(classed.written[name])))


def _place(visit: Visit, entries: list[Entries]) -> int:
    """Where the entry now stands, though others may have come or gone since it was opened. A new one is last."""
    asked = [number for number in range(len(entries)) if str(number) == visit.text("number")]
    if not visit.text("number") or "was.name" not in visit.fields:
        return next(iter(asked), len(entries))
    told_by = "name" if visit.raw("was.name") else "stats"
    same = (
        n for n in (*asked, *range(len(entries))) if str(entries[n].get(told_by, "")) == visit.raw(f"was.{told_by}")
    )
    return next(same, len(entries))


class _Form:
    """Each box has three values: what is saved now, what was saved when the page was drawn, and what is typed."""

    def __init__(self, visit: Visit) -> None:
        self.visit, self.playing, self.side = visit, visit.desk.playing, visit.one_of("side", SIDES, "party")
        members = visit.desk.table.members(self.side)
        self.number = _place(visit, [entry for _, entry in members])
        self.is_gone = self.number == len(members) and bool(visit.text("number"))
        self.is_new = self.number == len(members)
        self.entry = {} if self.is_new else members[self.number][1]
        self.settings = settings_of(self.side, self.entry, visit)
        self.saved = saved = _saved(self.entry, self.settings, visit.desk)
        first = ("class", "level") if self.side == "party" or saved["class"] else ("stats", "hd")
        self.plain = list(dict.fromkeys(["name", *first, *filter(saved.get, ("stats", "hd", "level"))]))
        boxes = [*self.plain, *(each.name for each in self.settings), "saves"]
        drawn = {} if self.is_gone else visit.fields
        self.was = {name: drawn.get(f"was.{name}", [saved[name]])[-1] for name in boxes}
        usual = {"class": self.playing.game.typical[True].name, "level": "1"} if self.is_new else {}
        typed = {name: visit.fields.get(name, [usual.get(name, saved[name])])[-1] for name in boxes}
        self.changed = {name: text.strip() for name, text in typed.items() if text != self.was[name]}
        self.typed = {name: typed[name] if name in self.changed else saved[name] for name in boxes}
        self.was |= {name: saved[name] for name in boxes if name not in self.changed}

    def edit(self, editing: Editing) -> Creature:
        if self.is_new:
            editing.add(self.side, {})
        written = editing.entry(self.side, self.number)
        if self.changed.keys() - {"name"}:
            _spell_out_class(written, self.entry, self.changed)
        write(written, self.changed, self.settings, self.playing)
        return self.visit.desk.parse(editing.text).listed(self.side)[self.number].make(self.playing)

    def save(self) -> None:
        for name, text in self.changed.items():
            if self.saved[name] not in (self.was[name], text):
                self.was[name] = now = self.saved[name]  # having been told, the referee may save again
                raise FileError(
                    f"Its {name} was changed elsewhere meanwhile, to {quote(now)}. Save again to use yours."
                )
        if not (self.typed["name"].strip() or (self.side != "party" and self.typed.get("stats"))):
            raise InputError("Give it a name.")
        table, name = self.visit.desk.table, self.changed.get("name", "")
        taken = {key(each.name) for side in ("party", "monsters") for each in table.listed(side)}
        if self.side != "foes" and name and key(name) in taken - {key(self.saved["name"])}:
            raise InputError(f"The table already has somebody called {quote(name)}.")
        with self.visit.desk.editing() as editing:
            self.edit(editing)

    def controls(self, creature: Creature | None) -> Iterator[Control]:
        typed, playing = self.typed, self.playing
        made = [_plain_control(name, typed[name], playing) for name in self.plain]
        for setting in self.settings:
            made.append(
                control(setting, setting.name, typed[setting.name], playing, _usual(creature, setting, playing))
            )
            made[-1].help = setting.own_help if setting.name in ENTRY else made[-1].help
        for each in (*made, _plain_control("saves", typed["saves"], playing)):
            each.is_secret = self.side != "party" and each.name != "name" and not each.options
            each.guard(creature and creature.unsure.get(each.name), self.visit.hide)
            causes = [name for name in _FOLLOWS.get(each.name, ()) if name in self.changed]
            if causes and self.saved[each.name] and each.name not in self.changed:
                each.doubt = f"This does not follow the {join(causes)}. Change it too, or empty it to have the game's."
            yield each


def show(visit: Visit) -> dict[str, Any]:
    form, creature = _Form(visit), None
    with visit.trying():
        if form.is_gone:
            raise FileError("That entry was removed or renamed elsewhere meanwhile. Saving now adds it as a new one.")
        if visit.verb == "save":
            form.save()
            visit.go("#table")
        elif form.changed or form.entry:
            creature = form.edit(Editing(visit.desk.text))
    is_hidden = visit.hide and form.side != "party"
    numbers = in_play(creature, form.playing) if creature and not is_hidden else ""
    return {"form": form, "controls": list(form.controls(creature)), "numbers": numbers}


def _plain_control(name: str, value: str, playing: Playing) -> Control:
    if name == "class":
        return class_control(name, value, playing)
    words, told = _PLAIN.get(name, ("Level", ""))
    return Control(name, words, value, help=told)


def _usual(creature: Creature | None, setting: AnySetting, playing: Playing) -> object:
    """What the creature has while the box is empty."""
    if not creature:
        return None
    with suppress(DerringError):
        match setting:
            case settings.DAMAGE:
                return creature.attacks(playing.game)
            case settings.HP:
                return creature.hit_points(playing.game) or None
            case settings.ATTACK:
                return creature.number(setting.name, playing.game)
        return creature.facts.get(setting)
    return None
