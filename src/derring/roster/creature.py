"""A character or a monster, and what its game says about it."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from derring.catalog.games import MONSTER, Class, Game
from derring.catalog.rules import Rule
from derring.dice.model import Dice
from derring.errors import InputError, place, quote, suggest
from derring.formula.compiler import Formula
from derring.formula.scope import Run, Scope, Survey, Value
from derring.roster.hit_dice import HitDice
from derring.roster.saves import Saves
from derring.settings.kinds import Counting, Sweep
from derring.settings.model import TYPED, AnySetting, Doubt, Facts, Source, settle
from derring.settings.reading import READABLE, Entries, Vocabulary
from derring.settings.registry import COUNT, DAMAGE, HP, LEVEL, SAVE, SAVE_AGAINST, SETTINGS

_DEFAULTS = {name: setting.default for name, setting in READABLE.items() if setting.default is not None}
_ITS_OWN = {setting.name for setting in SETTINGS if setting.owner == "creature"}  # whatever a rule calls its inputs


class Creature(Struct, frozen=True):
    name: str
    kind: str = ""  # its class, or "monster"; empty for one that is only numbers
    facts: Facts = Facts()  # only those that were given: what its game derives is asked for with `number`
    written: Entries = {}  # its entry as it stands, in which a rule may find inputs of its own
    hit_dice: HitDice | None = None
    saves: Saves | None = None  # its own, where they are printed
    derived: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        return Source("creature", self.name)

    @property
    def hp(self) -> tuple[Dice, ...]:
        """One amount for all, or one each. It is empty where nothing but its class gives them."""
        rolled = self.hit_dice.rolled if self.hit_dice else None
        return self.facts.get(HP) or ((rolled,) if rolled else ())

    @property
    def count(self) -> int:
        return self.facts[COUNT] if COUNT in self.facts else max(1, len(self.facts.sure.get(HP) or ()))

    @property
    def beside_hit_dice(self) -> dict[str, int]:
        """What a game's tables may read of its hit dice, besides their whole number."""
        hit_dice = self.hit_dice or HitDice(1)
        return {"hd_plus": hit_dice.plus, "half_hd": hit_dice.count < 1}

    def in_game(self, game: Game) -> Class | None:
        if self.kind and self.kind not in game.class_names:
            raise InputError(f"{game.name} has no class {quote(self.kind)}. {suggest(self.kind, game.class_names)}")
        return game.class_names.get(self.kind)

    def under(self, rule: Rule) -> Facts:
        """Its facts, with those that only this rule has a name for. Such a name shadows one of derring's."""
        written = {name: value for name, value in self.written.items() if name in rule.inputs and name not in _ITS_OWN}
        facts = self.facts.only(lambda setting: setting.name not in written)
        with place(self.name):
            own = Vocabulary(rule.inputs.values()).read(written, self.source, Counting())
        return settle(facts, own).attributed(self.source)

    def number(self, name: str, game: Game) -> int | None:
        """One of its numbers, as given or as its class has it."""
        kind = self.in_game(game)
        facts = settle(game.facts, kind.facts if kind else Facts(), self.facts)
        given = {setting.name: facts.get(setting) for setting in facts.sure if READABLE.get(setting.name) is setting}
        formulas = {name: formula.run for name, formula in kind.alone.items()} if kind else {}
        unsure = {setting.name: refusal(setting, doubt, self.name) for setting, doubt in facts.doubts.items()}
        defaults = {name: value for name, value in _DEFAULTS.items() if name not in unsure}
        return Survey(defaults | self.beside_hit_dice | given, formulas | unsure, {}).number(name)

    def own_save(self, game: Game) -> Run | None:
        """Its saving throw as printed. If it saves as a class that this game lacks, the game's own table serves."""
        if not self.saves or SAVE in self.facts:
            return None
        numbers: Sequence[int | None] = self.saves.numbers
        if not numbers and self.saves.kind in game.class_names:
            numbers = _saves_as(self.saves.kind, self.saves.level, game)
        if not numbers or None in numbers:
            return None
        return _by_kind_of_save(tuple(numbers))

    def hit_points(self, game: Game) -> tuple[Dice, ...]:
        """Its own, or else its class's average."""
        by_class = None if self.hp else self.number(HP.name, game)
        return self.hp or ((Dice(plus=by_class),) if by_class else ())

    def attacks(self, game: Game) -> tuple[Dice, ...] | None:
        """Its damage, which for a character with none given is that of the class's usual weapon."""
        if DAMAGE in self.facts or self.kind == MONSTER or not (kind := self.in_game(game)):
            return self.facts.get(DAMAGE)
        return (kind.weapon.add(self.number("damage_bonus", game) or 0),)

    @property
    def unsure(self) -> dict[str, Doubt]:
        """By the key that would replace each in its entry."""
        names = {LEVEL: "hd"} if self.kind == MONSTER else {}
        return {names.get(setting, setting.name): doubt for setting, doubt in self.facts.doubts.items()}

    @property
    def notes(self) -> list[str]:
        unsure = tuple(f"{field} {doubt}" for field, doubt in self.unsure.items())
        listed = {"Worked out for": self.derived, "Left out for": self.ignored, "Unsure, and not used, for": unsure}
        return [f"{kind} {self.name}: {'; '.join(notes)}." for kind, notes in listed.items() if notes]

    def adding(self, facts: Facts) -> "Creature":
        return replace(self, facts=settle(self.facts, facts))

    def noting(self, derived: str) -> "Creature":
        return replace(self, derived=(*self.derived, derived))


def refusal(setting: AnySetting, doubt: Doubt, owner: str, *, can_type: bool = False) -> Run:
    """Stands for an unsure number among formulas, so that only an answer that reads it is refused."""

    def run(_: Scope) -> Value:
        raise doubt.error(setting, owner, can_type=can_type)

    return run


def checked_class(creature: Creature, game: Game) -> Creature:
    """The creature, if its game has that class at that level."""
    kind, level = creature.in_game(game), creature.facts.fact(LEVEL)
    if not kind or kind is game.monster or LEVEL in creature.facts.doubts:
        return creature
    if not level:
        return creature.adding(Facts.of(LEVEL, 1, creature.source)) if kind.levels == 1 else creature
    levels = level.value if isinstance(level.value, Sweep) else [creature.facts[LEVEL]]
    if kind.levels > 1 and (min(levels) < 1 or (kind.capped and max(levels) > kind.levels)):
        raise InputError(f"In {game.name}, a {kind.name} has a level from 1 to {kind.levels}.")
    if max(levels) > kind.levels:
        return creature.noting(f"{game.name}'s tables end at level {kind.levels}")
    return creature


@lru_cache(256)
def _saves_as(kind: str, level: int, game: Game) -> list[int | None]:
    """A class's saving throw of each kind."""
    like = Creature("", kind, Facts.of(LEVEL, level, TYPED))
    kinds = sorted(set(SAVE_AGAINST.words.values()))
    return [like.adding(Facts.of(SAVE_AGAINST, each, TYPED)).number(SAVE.name, game) for each in kinds]


@lru_cache(256)
def _by_kind_of_save(numbers: tuple[int | None, ...]) -> Run:
    return Formula(f"pick({SAVE_AGAINST.name}, {', '.join(map(str, numbers))})").run
