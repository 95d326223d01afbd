"""A setting, a fact that gives it a value, and the one order in which facts beat one another."""

import re
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any, Generic, Literal, TypeVar, cast

from msgspec import Struct

from derring.audience import either
from derring.errors import InputError, UnsureError, quote
from derring.formula.compiler import Formula
from derring.settings.kinds import Flag, Kind, Number, Sweep

T = TypeVar("T")

# Whose fact it is. A creature's stands only in its own entry, and a stunt's holds for whoever tries one.
Owner = Literal["attacker", "target", "creature", "stunt", "table"]


class Task(Enum):
    """What derring is asked for, in the words of a message."""

    ROLL = "a ruling"
    ODDS = "the odds of one try"
    TUNE = "the chance of success"
    CARD = "a card"
    DUEL = "a duel"
    PLAYTEST = "a playtest"


class Setting(Struct, Generic[T], frozen=True, eq=False):
    """Settings are told apart by identity, so a rule's own may share its name with one of derring's."""

    name: str
    kind: Kind[T]
    owner: Owner
    label: str  # as a sentence names it
    help: str = ""
    default: T | None = None
    title: str = ""  # on its control, where its label would read badly there
    own_label: str = ""  # where it is one creature's, if its label speaks of the attacker or the target
    own_help: str = ""  # beside its control in one creature's entry
    short: str = ""  # on a card, where its name would not be understood
    typing: str = ""  # other ways to give it, in a terminal or a file
    derived: Formula | None = None  # its default, where that depends on other settings
    typical: Formula | None = None  # the same, but never used in a real ruling
    usual: tuple[int, int] | None = None  # what odds sweep when nobody gives it
    also: Mapping[str, Kind[T] | None] = {}  # other names, each with its own way of reading if it has one
    in_formulas: bool = False
    reserved: bool = False  # no rule may take the name; it shadows any other setting's
    serves: frozenset[Task] = frozenset(Task)  # the answers that it can affect
    one_off: bool = False  # it is for one ruling, and needs a die to act on
    unread_is_fine: bool = False  # as for any fact about the attacker or the target
    needs: "Setting[Any] | None" = None  # another, without which it does nothing
    mirrors: "Setting[T] | None" = None  # the same fact about the target, as its own entry names it

    @property
    def is_flag(self) -> bool:
        return isinstance(self.kind, Flag)

    def in_words(self, value: Any) -> str:
        """A value as a card or a control shows it, where a flag is yes or no."""
        return ("yes" if value else "no") if self.is_flag else self.kind.shown(value)

    @property
    def words(self) -> Mapping[str, int]:
        return self.kind.words if isinstance(self.kind, Number) else {}

    @property
    def usual_values(self) -> Sweep:
        if self.is_flag:
            return Sweep((True, False))
        return Sweep(range(self.usual[0], self.usual[1] + 1) if self.usual else self.words.values())


class Source(Struct, frozen=True):
    """Where a fact came from. `name` is that of the file, game, stunt or creature."""

    kind: Literal["typed", "table", "game", "stunt", "creature", "class", "stance", "fight", "usual"]
    name: str = ""


TYPED, USUAL = Source("typed"), Source("usual")


class Doubt(Struct, frozen=True):
    """Stands for a value that is printed and was not read with certainty. Any use of it is an error."""

    text: str  # as it is printed
    why: str  # what follows the text in a sentence, as in "is a range"
    guess: str = ""
    place: str = ""  # the cell of a sheet

    def __str__(self) -> str:
        return f"{quote(self.text)} {self.why}"

    def error(self, setting: "AnySetting", owner: str, *, can_type: bool = False) -> UnsureError:
        """`can_type` is true where the setting can be given with the question itself, as it cannot in a fight."""
        name = "hd" if setting.name == "level" and not (self.place or can_type) else setting.name
        value = self.guess or ("DICE" if name == "damage" else "NUMBER")
        value = value if re.fullmatch(r"[-+]?\d+|NUMBER", value) or (can_type and " " not in value) else f'"{value}"'
        in_entry = f', or give it an entry in your table\'s file, with stats = "{owner}" and {name} = {value}'
        other = f", or add {name}={value}" if can_type else in_entry
        other += " if that is right" * bool(self.guess)
        remedy = f"Correct {self.place}" if self.place else f"Correct its stat block{other}"
        remedy = either(remedy, "Fill it in here" if can_type else "Give it on the Table page")
        label = "the hit dice" if name == "hd" else setting.own_label or setting.label
        return UnsureError(f"derring is unsure of {label} of {owner}, since {self}. {remedy}.")


class Fact(Struct, frozen=True):
    value: object  # of its setting's kind, a sweep of such values, or a doubt
    source: Source


AnySetting = Setting[Any]


class Facts:
    """What is known, in the order in which it was given."""

    __slots__ = ("_facts",)

    def __init__(self, facts: Mapping[AnySetting, Fact] | None = None) -> None:
        self._facts = facts or {}

    @classmethod
    def of(cls, setting: Setting[T], value: T | Sweep | Doubt | None, source: Source) -> "Facts":
        """One fact, or none if there is no value."""
        return cls({} if value is None else {setting: Fact(value, source)})

    def __contains__(self, setting: object) -> bool:
        return setting in self._facts

    def __iter__(self) -> Iterator[AnySetting]:
        return iter(self._facts)

    def items(self) -> Iterator[tuple[AnySetting, Fact]]:
        return iter(self._facts.items())

    def fact(self, setting: Setting[T]) -> Fact | None:
        return self._facts.get(setting)

    def get(self, setting: Setting[T]) -> T | None:
        """Its one value, or its default."""
        fact = self.fact(setting)
        if fact is None:
            return setting.default
        if isinstance(fact.value, Doubt):
            raise fact.value.error(setting, fact.source.name)
        if isinstance(fact.value, Sweep):
            raise InputError(f"{setting.name} takes one value here, and not a range or a list.")
        return cast(T, fact.value)

    def __getitem__(self, setting: Setting[T]) -> T:
        """The same, for a setting that has a default."""
        value = self.get(setting)
        assert value is not None, setting.name
        return value

    def source(self, setting: Setting[T]) -> Source | None:
        fact = self.fact(setting)
        return fact.source if fact else None

    def only(self, wanted: Callable[[AnySetting], bool]) -> "Facts":
        return Facts({setting: fact for setting, fact in self._facts.items() if wanted(setting)})

    def without(self, *settings: object) -> "Facts":
        return self.only(lambda setting: setting not in settings)

    def renamed(self, setting: Setting[T], other: Setting[T]) -> "Facts":
        """The one fact that is given for a setting, if any is, as a fact for another."""
        fact = self.fact(setting)
        return Facts({other: fact} if fact else {})

    def attributed(self, source: Source) -> "Facts":
        return Facts({setting: Fact(fact.value, source) for setting, fact in self._facts.items()})

    @property
    def doubts(self) -> dict[AnySetting, Doubt]:
        return {setting: fact.value for setting, fact in self._facts.items() if isinstance(fact.value, Doubt)}

    @property
    def sure(self) -> "Facts":
        return self.without(*self.doubts)

    @property
    def sweeps(self) -> dict[AnySetting, Sweep]:
        return {setting: fact.value for setting, fact in self._facts.items() if isinstance(fact.value, Sweep)}


def settle(*layers: Facts) -> Facts:
    """Each layer beats those before it. Sweeps keep the order in which they were last given."""
    settled: dict[AnySetting, Fact] = {}
    for layer in layers:
        for setting, fact in layer.items():
            settled.pop(setting, None)
            settled[setting] = fact
    return Facts(settled)
