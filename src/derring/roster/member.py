"""A character or monster as a file lists it: a [[party]] table, or a row of a sheet."""

from collections.abc import Callable

from msgspec.structs import replace

from derring.catalog.games import MONSTER, Playing
from derring.errors import InputError, quote
from derring.roster.classed import parse_class
from derring.roster.creature import Creature, checked_class
from derring.roster.hit_dice import read_hit_dice
from derring.roster.saves import read_saves
from derring.settings.model import Facts
from derring.settings.reading import ENTRY, Entries
from derring.settings.registry import COUNT, HP, LEVEL, SAVE
from derring.text import plain

WRITTEN_FOR = "written_for"  # the game by which an entry, a bestiary or a sheet is read, if not the table's
KEYS = ("name", "as", "class", "stats", WRITTEN_FOR, "hd", "saves")  # of an entry, besides its facts


def class_words(entry: Entries) -> str:
    """What an entry says of its class, under either key."""
    return str(entry.get("as") or entry.get("class") or "")


def parse_member(entry: Entries, playing: Playing, look_up: Callable[[str], Creature]) -> Creature:
    """What the entry gives, over what its `stats`, `as` and `hd` give."""
    creature = look_up(str(entry["stats"])) if "stats" in entry else Creature("")
    if "as" in entry and "class" in entry:
        raise InputError('it has both "as" and "class". Keep one.')
    if words := class_words(entry):
        creature = _with_class(creature, words, playing)
    if "hd" in entry:
        creature = with_hit_dice(creature, entry["hd"])
    if "saves" in entry:
        creature = with_saves(creature, entry["saves"])
    given = {name: value for name, value in entry.items() if name not in KEYS}
    facts = ENTRY.read(ENTRY.known(given), creature.source, playing.counting, sweeps=False)
    if len(facts.get(HP) or ()) > 1:  # a list of hit points says how many there are
        creature = replace(creature, facts=creature.facts.without(COUNT))
    name = str(entry.get("name", creature.name)).strip()
    creature = replace(creature.adding(facts), name=name, written={**creature.written, **given})
    if len(creature.facts.sure.get(HP) or ()) > 1 and len(creature.hp) != creature.count:
        raise InputError(f"it lists {len(creature.hp)} hit points for a count of {creature.count}.")
    return checked_class(creature, playing.game)


def _with_class(creature: Creature, words: str, playing: Playing) -> Creature:
    if not (classed := parse_class(words)):
        raise InputError(f'as = {quote(words)} should be a class and a level, such as "fighter 5".')
    creature = creature.adding(classed.creature(playing).facts)
    return replace(creature, name=creature.name or classed.name, kind=classed.kind, written=classed.written)


def with_saves(creature: Creature, given: object) -> Creature:
    saves = read_saves(plain(str(given)[:100]).strip().lower())
    if not saves:
        raise InputError(f'saves are written as "D12 W13 P14 B15 S16", "F2" or "14", not {quote(given)}.')
    return replace(creature, saves=saves, facts=creature.facts.without(SAVE))


def with_hit_dice(creature: Creature, given: object) -> Creature:
    """The creature with other hit dice, from which whatever it does not give itself now follows."""
    hit_dice, rest = read_hit_dice(plain(str(given)[:100]).strip().lower())
    if not hit_dice or rest.strip("* "):
        raise InputError(f'hd is a number of hit dice, such as 3, "4+1" or "1/2", not {quote(given)}.')
    creature = creature.adding(Facts.of(LEVEL, hit_dice.level, creature.source))
    return replace(creature, hit_dice=hit_dice, kind=creature.kind or MONSTER)
