"""A stunt: what is attempted, what it needs, and what it does in full and in its lesser form."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Literal

from msgspec import Struct

from derring import files, limits
from derring.dice.model import Dice
from derring.errors import FileError, join, place, quote
from derring.formula.amounts import parse_dice
from derring.text import counted, key, sentence

Form = Literal["full", "lesser"]

WHOLE_FIGHT = limits.ROUNDS + 1
EVERYONE = 0  # as a number of targets: all in reach
UNARMED = Dice.of(1, 2)
_MOST_BLOWS, _MOST_SHIFT = 10, 100


def halved(amount: int) -> int:
    """Half, rounded up."""
    return -(-amount // 2)


class Condition(Struct, frozen=True):
    """What lasts."""

    attack: int = 0
    ac: int = 0
    lose_actions: bool = False
    disarm: bool = False
    bleed: Dice | None = None
    rounds: int = 1

    @property
    def does_something(self) -> bool:
        return self != Condition(rounds=self.rounds)

    def __str__(self) -> str:
        parts = {
            f"{self.attack:+} to hit": self.attack,
            f"{self.ac:+} AC": self.ac,
            "no actions": self.lose_actions,
            f"no weapon ({UNARMED} damage)": self.disarm,
            f"bleeds {self.bleed} a round": self.bleed,
        }
        span = "the whole fight" if self.rounds == WHOLE_FIGHT else counted(self.rounds, "round")
        return f"{join(words for words, held in parts.items() if held)} for {span}"


class Effect(Struct, frozen=True):
    say: str = ""
    damage: Dice | None = None
    half: bool = False  # its damage is halved, rounding up
    bypass: bool = False
    condition: Condition | None = None

    def __str__(self) -> str:
        parts = {
            f"{'half of ' if self.half else ''}{self.damage} damage": self.damage,
            "ignores damage reduction": self.bypass,
            str(self.condition): self.condition,
        }
        return "; ".join(words for words, held in parts.items() if held)


class Stunt(Struct, frozen=True, cache_hash=True):
    name: str
    about: str = ""
    called: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()  # sentences that mean it
    needs_hit: bool | None = None  # None where the player's words leave that open
    attacks: int = 0  # weapon blows on each target, where the stunt is itself an attack
    targets: int = 1
    special: bool = False  # on the list from which further effects are picked
    full: Effect = Effect()
    lesser: Effect = Effect()
    reversal: str = ""
    listed: bool = False
    own: bool = False  # a table wrote it

    @property
    def several(self) -> bool:
        return self.attacks > 1 or self.targets != 1

    def effect(self, form: Form) -> Effect:
        return self.full if form == "full" else self.lesser

    def describe(self, effect: Effect) -> str:
        whom = {EVERYONE: " on each foe in reach", 1: ""}.get(self.targets, f" on each of {self.targets} foes")
        blows = f"{counted(self.attacks, 'weapon blow')}{whom}{' at half damage' if effect.half else ''}"
        return "; ".join(filter(None, [blows if self.attacks else "", str(effect)]))


class _EffectTable(Struct):
    say: str = ""
    damage: int | str = ""
    bypass: bool = False
    attack: int = 0
    ac: int = 0
    lose_actions: bool = False
    disarm: bool = False
    bleed: int | str = ""
    rounds: int | str = 1

    def effect(self, half: bool = False) -> Effect:
        if str(self.rounds).lower() == "fight":
            rounds = WHOLE_FIGHT
        elif isinstance(self.rounds, int) and 1 <= self.rounds <= limits.ROUNDS:
            rounds = halved(self.rounds) if half else self.rounds
        else:
            raise FileError(f'rounds must be from 1 to {limits.ROUNDS}, or "fight" for the whole fight.')
        if max(abs(self.attack), abs(self.ac)) > _MOST_SHIFT:
            raise FileError(f"attack and ac shift a number by at most {_MOST_SHIFT}.")
        bleed, damage = (parse_dice(dice) if dice else None for dice in (self.bleed, self.damage))
        condition = Condition(self.attack, self.ac, self.lose_actions, self.disarm, bleed, rounds)
        return Effect(
            "" if half else sentence(self.say),
            damage,
            half,
            self.bypass,
            condition if condition.does_something else None,
        )


class _StuntTable(_EffectTable):
    about: str = ""
    called: tuple[str, ...] = ()
    needs_hit: bool = True
    attacks: int = 0
    targets: int | str = 1
    special: bool | None = None
    reversal: str = ""
    lesser: dict[str, object] | None = None

    def stunt(self, old: Stunt, own: bool) -> Stunt:
        """One that replaces another still answers to the same words, and stays on the same list."""
        targets = EVERYONE if str(self.targets).lower() == "all" else self.targets or -1
        if isinstance(targets, str) or not (0 <= targets <= limits.ATTACKS and 0 <= self.attacks <= _MOST_BLOWS):
            raise FileError(
                f'targets must be from 1 to {limits.ATTACKS} or "all", and attacks from 0 to {_MOST_BLOWS}.'
            )
        lesser = self.effect(half=True) if self.lesser is None else files.convert(self.lesser, _EffectTable).effect()
        return Stunt(
            name=old.name,
            about=self.about,
            called=self.called or old.called,
            phrases=old.phrases,
            needs_hit=self.needs_hit,
            attacks=max(self.attacks, int(targets != 1)),
            targets=targets,
            special=old.special if self.special is None else self.special,
            full=self.effect(),
            lesser=lesser,
            reversal=sentence(self.reversal),
            listed=True,
            own=own and bool(self.called or not old.phrases),
        )


def parse_stunts(tables: Mapping[str, object], above: Collection[str]) -> dict[str, Stunt]:
    """A table's own stunts. `above` are the keys that belong at the top of its file."""
    stunts = {}
    for written, entry in tables.items():
        with place(f"stunt {quote(written)}"):
            old = shipped_stunts().get(key(written), Stunt(key(written)))
            stunts[old.name] = files.convert(entry, _StuntTable, above).stunt(old, own=True)
    return stunts


@cache
def shipped_stunts() -> Mapping[str, Stunt]:
    stunts = {}
    for name, entry in files.parse_toml(files.read_text(files.DATA / "stunts.toml")).items():
        worded = Stunt(name, phrases=tuple(entry.pop("phrases").splitlines()))
        stunts[name] = files.convert(entry, _StuntTable).stunt(worded, own=False)
    return stunts
