"""A stunt: what is attempted, what it needs, and what it does in full and in its lesser form."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from derring import files, limits
from derring.dice.notation import Dice, parse_dice, plain
from derring.dice.weights import halved
from derring.errors import FileError, InputError, join, nearest, place, quote, suggest

WHOLE_FIGHT = limits.ROUNDS + 1
EVERYONE = 0  # as a number of targets: all in reach
UNARMED = parse_dice("1d2")


class Condition(Struct, frozen=True):
    """What lasts."""

    attack: int = 0
    ac: int = 0
    lose_actions: bool = False
    disarm: bool = False
    bleed: Dice | None = None
    rounds: int = 1


class Effect(Struct, frozen=True):
    say: str = ""
    damage: Dice | None = None
    half: bool = False  # its damage is halved, rounding up
    bypass: bool = False
    condition: Condition | None = None

    def describe(self) -> str:
        parts = [f"{'half of ' if self.half else ''}{self.damage} damage"] if self.damage else []
        parts += ["ignores damage reduction"] if self.bypass else []
        if lasting := self.condition:
            held = ([f"{lasting.attack:+} to hit"] if lasting.attack else []) + (
                [f"{lasting.ac:+} AC"] if lasting.ac else []
            )
            held += (["no actions"] if lasting.lose_actions else []) + (
                [f"no weapon ({UNARMED} damage)"] if lasting.disarm else []
            )
            held += [f"bleeds {lasting.bleed} a round"] if lasting.bleed else []
            span = "the whole fight" if lasting.rounds == WHOLE_FIGHT else f"{lasting.rounds} round"
            parts.append(f"{join(held)} for {span}{'s' if 1 < lasting.rounds < WHOLE_FIGHT else ''}")
        return "; ".join(parts)


class Stunt(Struct, frozen=True):
    name: str
    about: str = ""
    called: tuple[str, ...] = ()
    needs_hit: bool = False
    attacks: int = 0  # weapon blows on each target, where the stunt is itself an attack
    targets: int = 1
    special: bool = False  # on the list from which further effects are picked
    full: Effect = Effect()
    lesser: Effect = Effect()
    reversal: str = ""
    listed: bool = False

    @property
    def several(self) -> bool:
        return self.attacks > 1 or self.targets != 1

    def describe(self, effect: Effect) -> str:
        whom = {EVERYONE: " on each foe in reach", 1: ""}.get(self.targets, f" on each of {self.targets} foes")
        blows = f"{self.attacks} weapon blow{'s' if self.attacks > 1 else ''}{whom}"
        blows += " at half damage" if effect.half else ""
        return "; ".join(filter(None, [blows if self.attacks else "", effect.describe()]))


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
        rounds = WHOLE_FIGHT if str(self.rounds).lower() == "fight" else self.rounds
        if isinstance(rounds, str) or rounds < 1 or (rounds == self.rounds and rounds > limits.ROUNDS):
            raise FileError(f'rounds must be from 1 to {limits.ROUNDS}, or "fight" for the whole fight.')
        if max(abs(self.attack), abs(self.ac)) > 100:
            raise FileError("attack and ac shift a number by at most 100.")
        bleed, damage = (parse_dice(dice) if dice else None for dice in (self.bleed, self.damage))
        lasting = (self.attack, self.ac, self.lose_actions, self.disarm, bleed)
        condition = Condition(*lasting, halved(rounds) if half and rounds != WHOLE_FIGHT else rounds)
        return Effect("" if half else self.say, damage, half, self.bypass, condition if any(lasting) else None)


class _StuntTable(_EffectTable):
    about: str = ""
    called: tuple[str, ...] = ()
    needs_hit: bool = True
    attacks: int = 0
    targets: int | str = 1
    special: bool | None = None
    reversal: str = ""
    lesser: dict[str, Any] | None = None


@lru_cache(maxsize=20_000)
def key(name: str) -> str:
    """A name without its capitals, accents and punctuation."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", plain(name[:1000]).casefold()))
    return "-".join(re.findall(r"[^\W_]+", letters))


def parse_stunts(tables: Mapping[str, Any], base: Mapping[str, Stunt], above: tuple[str, ...] = ()) -> dict[str, Stunt]:
    """A file's stunts, of which some may take the place of those in `base`."""
    stunts = {}
    for written, entry in tables.items():
        with place(f"stunt {quote(written)}"):
            table, name = files.convert(entry, _StuntTable, above), key(written)
            targets = EVERYONE if str(table.targets).lower() == "all" else table.targets or -1
            if isinstance(targets, str) or not (0 <= targets <= limits.ATTACKS and 0 <= table.attacks <= 10):
                raise FileError(f'targets must be from 1 to {limits.ATTACKS} or "all", and attacks from 0 to 10.')
            lesser = (
                table.effect(half=True) if table.lesser is None else files.convert(table.lesser, _EffectTable).effect()
            )
            old = base.get(name, Stunt(name))  # a replacement still answers to the same words, in the same list
            stunts[name] = Stunt(
                name=name,
                about=table.about,
                called=table.called or old.called,
                needs_hit=table.needs_hit,
                attacks=max(table.attacks, int(targets != 1)),
                targets=targets,
                special=old.special if table.special is None else table.special,
                full=table.effect(),
                lesser=lesser,
                reversal=table.reversal,
                listed=True,
            )
    return stunts


@cache
def shipped_stunts() -> Mapping[str, Stunt]:
    return parse_stunts(files.parse_toml(files.read_text(files.DATA / "stunts.toml")), {})


def find_stunt(text: str, stunts: Mapping[str, Stunt], allowed: tuple[str, ...] = ()) -> Stunt:
    """The one listed stunt that a player's words name. Any other words are a stunt of their own."""
    words = f"-{_stems(text)}-"
    phrases = [(f"-{_stems(phrase)}-", stunt) for stunt in stunts.values() for phrase in (stunt.name, *stunt.called)]
    found = [(phrase, stunt) for phrase, stunt in phrases if phrase in words]
    # "spin kick" holds "spin", and wins over it.
    named = {stunt.name: stunt for phrase, stunt in found if not any(phrase in other != phrase for other, _ in found)}
    if key(text) in stunts or len(named) == 1:
        stunt = stunts.get(key(text)) or named.popitem()[1]
    elif named:
        about = f"These words name {join(named)}, so the effect is yours to rule."
        stunt = Stunt(text, about, needs_hit=any(stunt.needs_hit for stunt in named.values()))
    else:
        near = [close for word in key(text).split("-")[:20] if (close := nearest(word, stunts, 0.8))]
        stunt = Stunt(text, "This stunt is not on the list." + (f' Did you mean "{near[0]}"?' if near else ""))
    if allowed and key(stunt.name) not in allowed:
        raise InputError(
            f"This table keeps to a list of stunts, and {quote(text)} is not on it. {suggest(text, allowed)}"
        )
    return stunt


def _stems(text: str) -> str:
    """Words without their endings, so that "trips" and "tripping" are "trip"."""
    return "-".join(
        re.sub(r"(.)\1$|e$", r"\1", re.sub(r"(?<=...)(ing|ed|e?s)$", "", word)) for word in key(text).split("-")
    )


def further_effects(stunts: Mapping[str, Stunt], needs: Mapping[str, int], won: int) -> list[Stunt]:
    """The special effects that this many effects can buy, strongest first."""
    open_to = [stunt for stunt in stunts.values() if stunt.special and needs.get(stunt.name, 1) <= won]
    return sorted(open_to, key=lambda stunt: -needs.get(stunt.name, 1))
