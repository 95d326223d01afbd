"""Understanding one stat block. A field is sure only if all of its text is explained, and nothing competes with it."""

import re
from functools import partial

from derring.catalog.games import MONSTER, Playing
from derring.errors import InputError, MissingError
from derring.roster.counts import named_count
from derring.roster.creature import Creature
from derring.roster.hit_dice import HitDice
from derring.roster.reader import hardiness, numbers
from derring.roster.reader.account import Notes, UnclearError, has_digit
from derring.roster.reader.block import StatBlock
from derring.roster.reader.offence import Offence
from derring.roster.reader.printed import Printed
from derring.roster.saves import Saves, read_saves
from derring.settings.kinds import Counting
from derring.settings.model import Doubt, Facts, Source, settle
from derring.settings.registry import AC, ARMED, ATTACK, COUNT, DAMAGE, HP, LEVEL, NERVE, REDUCTION, SAVE


def understand(block: StatBlock, playing: Playing | None) -> Creature:
    if block.fault:
        raise InputError(block.fault)
    notes, counting = Notes(), playing.counting if playing else Counting()
    printed, (name, count) = Printed(block, notes), named_count(block.name)
    armour = numbers.Armour(playing.named if playing else None, counting, block.words, notes)
    ac, hit_dice, saves = _armour_class(printed, armour), hardiness.hit_dice(printed), _saves(printed)
    hp, offence = hardiness.hit_points(printed, name, count), Offence(printed, armour)
    if isinstance(hit_dice, HitDice) and hit_dice.rolled and not hp:
        notes.derived.append(f"hit points are rolled as {hit_dice.rolled}")
    source = Source("creature", name or "Monster")
    facts = settle(
        Facts.of(AC, ac, source),
        Facts.of(LEVEL, hit_dice.level if isinstance(hit_dice, HitDice) else hit_dice, source),
        Facts.of(HP, hp, source),
        Facts.of(ATTACK, offence.bonus(), source),
        Facts.of(DAMAGE, offence.damage(), source),
        Facts.of(ARMED, None if offence.is_armed else False, source),
        Facts.of(NERVE, printed.read("morale", partial(numbers.morale, notes=notes)), source),
        Facts.of(REDUCTION, _reduction(printed), source),
        Facts.of(SAVE, saves if isinstance(saves, Doubt) else None, source),
        Facts.of(COUNT, count, source),
    )
    return Creature(
        name=source.name,
        kind=MONSTER,
        facts=facts,
        hit_dice=hit_dice if isinstance(hit_dice, HitDice) else None,
        saves=saves if isinstance(saves, Saves) else None,
        derived=tuple(dict.fromkeys(notes.derived)),
        ignored=tuple(dict.fromkeys(notes.ignored + printed.abilities())),
    )


def _armour_class(printed: Printed, armour: numbers.Armour) -> int | Doubt:
    texts = printed.own("ac")
    if "aac" in printed.block.words and len(texts) == 2:  # "AC 6, AAC 13" is "AC 6 [13]"
        texts = [f"{texts[0]} [{texts[1]}]"]
    ac = printed.read("ac", armour.read, texts)
    if ac is None:
        raise MissingError('it has no armour class that derring can find. Give one, as in "AC 7 [12]".')
    return ac


def _reduction(printed: Printed) -> int | Doubt | None:
    def read(text: str) -> int:
        if (number := numbers.plain_number(text, "damage reduction", printed.notes)) < 0:
            raise UnclearError("is below 0")
        return number

    texts = printed.own("reduction")
    printed.notes.ignored += [f"damage reduction: {text}" for text in texts if not has_digit(text)]
    return printed.read("reduction", read, filter(has_digit, texts))


def _saves(printed: Printed) -> Saves | Doubt | None:
    """Saves that are bonuses, as in 5E and DCC, are not the number that a rule asks for."""
    texts = printed.whole("save")[:1] + printed.own("save")[:1] or printed.loose_like(r"[fctme]\d\d?|n[hm]")
    if not texts or re.match(r"[a-z :]*[-+] ?\d|fort|ref|will", texts[0]):
        return None
    found = next(filter(None, map(read_saves, texts)), None)
    return found or (Doubt(texts[-1], "is not a saving throw that derring knows") if has_digit(texts[-1]) else None)
