"""A character or a monster, and what its game says about it."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from derring.catalog.games import MONSTER, Class, Game
from derring.catalog.inputs import STANDARD, tidy
from derring.dice.notation import Dice, plain
from derring.errors import InputError, quote, suggest
from derring.formula.scope import UNKNOWN, Survey

_LEVELS = r"\d[\d.,-]*"


class Creature(Struct, frozen=True):
    name: str
    kind: str = ""  # its class, or "monster"; empty for one that is only numbers
    inputs: dict[str, Any] = {}  # ac, attack, level and anything else that a rule may read
    hd: float | None = None
    hd_plus: int = 0
    hp: tuple[Dice, ...] = ()  # one for all, or one each
    damage: tuple[Dice, ...] | None = None  # an entry for each attack of a round; None where it is not known
    morale: int | None = None
    reduction: int = 0
    count: int = 1
    stance: str = ""
    derived: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()

    def in_game(self, game: Game) -> Class | None:
        if self.kind and self.kind not in game.class_names:
            raise InputError(f"{game.name} has no class {quote(self.kind)}. {suggest(self.kind, game.class_names)}")
        return game.class_names.get(self.kind)

    def number(self, name: str, game: Game, settings: Mapping[str, int] | None = None) -> int | None:
        """One of its numbers, as given or as its class has it."""
        given = {key: STANDARD[key].one(key, value) for key, value in self.inputs.items() if key in STANDARD}
        if name in given or not (kind := self.in_game(game)):
            return given.get(name)
        known = _DEFAULTS | game.settings | kind.flags | given | {"hd_plus": self.hd_plus} | dict(settings or {})
        formulas = {key: formula.run for key, formula in kind.alone.items()}
        value = Survey(known, formulas, {}).value(name)
        return None if value is UNKNOWN else int(value)

    def attacks(self, game: Game) -> tuple[Dice, ...] | None:
        """Its damage, which for a character with none given is that of the class's usual weapon."""
        if self.damage is not None or self.kind == MONSTER or not (kind := self.in_game(game)):
            return self.damage
        return (kind.weapon.add(self.number("damage_bonus", game) or 0),)

    @property
    def notes(self) -> list[str]:
        listed = {"Derived for": self.derived, "Not modelled for": self.ignored}
        return [f"{kind} {self.name}: {'; '.join(notes)}." for kind, notes in listed.items() if notes]

    def but(self, **changes: Any) -> "Creature":
        return replace(self, **changes)


_DEFAULTS = {name: spec.default for name, spec in STANDARD.items() if isinstance(spec.default, int)}


def parse_class(text: str) -> Creature | None:
    """A character from words such as "fighter 5", "level 5 fighter" or "thief 1..14 dex 16"."""
    words = " ".join(plain(text[:200]).lower().split())
    scores = r",? (str|dex|strength|dexterity|ac)[ =]?(\d+)"
    rest = re.sub(r"\b(?:level|lvl|lv)\b|(?<=\d)(?:st|nd|rd|th)\b-?", " ", re.sub(scores, "", words))
    rest = re.sub(r" ?(,|\.\.) ?", r"\1", " ".join(rest.split()))
    parts = re.fullmatch(rf"(?:({_LEVELS}) )?([^\W\d](?:[^\W\d]|[ -](?=[^\W\d]))*),? ?({_LEVELS})?", rest)
    if not parts or (parts[1] and parts[3]):
        return None
    inputs = tidy(dict(re.findall(scores, words)) | {"level": parts[1] or parts[3]})
    swept = re.search(r"[.,]", parts[1] or parts[3] or "")  # a range of levels is no part of a name
    name = parts[2] + "".join(f" {score} {value}" for score, value in re.findall(scores, words)) if swept else words
    return Creature(name, parts[2].replace(" ", "-"), inputs)


def checked_class(creature: Creature, game: Game) -> Creature:
    """The creature, if its game has that class at that level."""
    kind = creature.in_game(game)
    if not kind or kind is game.monster:
        return creature
    if "level" not in creature.inputs:
        return creature.but(inputs=creature.inputs | {"level": 1}) if kind.levels == 1 else creature
    read = STANDARD["level"].read("level", creature.inputs["level"])
    levels = read if isinstance(read, tuple) else (read,)
    if kind.levels > 1 and (min(levels) < 1 or (kind.capped and max(levels) > kind.levels)):
        raise InputError(f"In {game.name}, a {kind.name} has a level from 1 to {kind.levels}.")
    if max(levels) > kind.levels:
        return creature.but(derived=(*creature.derived, f"{game.name}'s tables end at level {kind.levels}"))
    return creature
