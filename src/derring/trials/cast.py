"""Who takes part in a trial: its party, and foes that are sized to give it an even fight."""

from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from derring import files
from derring.audience import either
from derring.catalog.games import Class, Game, Playing
from derring.errors import LimitError, MissingError
from derring.roster.creature import Creature
from derring.roster.member import parse_member

_MOST_IN_MOB, _MOST_HP = 400, 5_000
_USUAL_HP = 4.5  # for each hit die
_NEAR_ENOUGH = 0.03  # to an even chance


class _Seat(Struct, frozen=True):
    sort: str
    armour: str
    shield: bool = False


class Encounter(Struct, frozen=True):
    name: str
    called: str
    hit_dice: int
    per_level: int
    damage: str
    count: int = 0


class Design(Struct, frozen=True):
    levels: list[int]
    stunts: list[str]
    cleave: list[int]
    fights: int
    foe_ac: int
    party: list[_Seat]
    encounters: dict[str, Encounter]


@cache
def design() -> Design:
    return files.convert(files.parse_toml(files.read_text(files.DATA / "trial.toml")), Design)


def _nobody(name: str) -> Creature:
    raise MissingError(name)


def _seated(game: Game) -> Iterator[tuple[_Seat, Class, str]]:
    """Each seat in the usual party, with the class that fills it and its name."""
    sorts = [seat.sort for seat in design().party]
    for number, seat in enumerate(design().party):
        flagged = game.with_flag(seat.sort) if seat.sort in game.typical[True].flags else []
        kind = flagged[0] if flagged else game.class_names.get(seat.sort, game.typical[False])
        ordinal = ("first ", "second ")[sorts[:number].count(seat.sort)] if sorts.count(seat.sort) > 1 else ""
        yield seat, kind, f"the {ordinal}{kind.name}"


def twins(game: Game) -> dict[str, str]:
    """For each of the usual party who has a twin there, the name of the two."""
    seats = list(_seated(game))
    sorts = [seat.sort for seat, _, _ in seats]
    return {name: f"the {kind.name}s" for seat, kind, name in seats if sorts.count(seat.sort) > 1}


def usual_party(level: int, playing: Playing) -> list[Creature]:
    game, party = playing.game, []
    for seat, kind, name in _seated(game):
        if seat.armour not in game.armour:
            raise MissingError(
                f"A trial's party wears {seat.armour}. Add it to the armour of {game.name}, "
                f"or {either('use --party', 'bring your own')}."
            )
        entry = {
            "name": name,
            "as": f"{kind.name} {min(level, kind.levels) if kind.capped else level}",
            "ascending_ac": game.armour[seat.armour] + seat.shield * game.shield,
        }
        party.append(parse_member(entry, playing, _nobody))
    return party


class Foes(Struct, frozen=True):
    """An encounter at one size. Its hit points are shared out as evenly as they can be."""

    encounter: Encounter
    hit_dice: int
    count: int
    hit_points: int  # of them all

    @property
    def each(self) -> list[int]:
        return [(self.hit_points + n) // self.count for n in range(self.count)]

    def creature(self, playing: Playing) -> Creature:
        entry = {"name": self.encounter.name, "hd": self.hit_dice, "hp": self.each, "damage": self.encounter.damage}
        return parse_member(entry | {"ascending_ac": design().foe_ac}, playing, _nobody)

    def __str__(self) -> str:
        points = " or ".join(map(str, dict.fromkeys(self.each)))
        return f"{self.count} of {self.hit_dice} HD and {points} hp, dealing {self.encounter.damage}"


def sized(encounter: Encounter, level: int, wins: Callable[[Foes], float]) -> Foes:
    """The size at which the party comes nearest to winning half the time."""
    hit_dice, count = encounter.hit_dice + encounter.per_level * level, encounter.count
    usual = _USUAL_HP * hit_dice
    if not count:
        foes = _even(lambda n: Foes(encounter, hit_dice, n, round(n * usual)), wins, 4 + 2 * level, 1, _MOST_IN_MOB)
        count = foes.count
    foes = _even(lambda hp: Foes(encounter, hit_dice, count, hp), wins, round(count * usual), count, count * _MOST_HP)
    if wins(foes) > 0.9:
        raise LimitError(
            f"No size of {encounter.called} gives the party an even fight at level {level}. It always wins."
        )
    return foes


def _even(make: Callable[[int], Foes], wins: Callable[[Foes], float], guess: int, least: int, most: int) -> Foes:
    """Step out from a guess until the even chance lies between two sizes, and then close in on it."""
    low, high, size, tried = least - 1, most + 1, guess, []
    while low + 1 < high:
        size = min(max(size, low + 1), high - 1)
        tried.append(make(size))
        if abs((chance := wins(tried[-1])) - 0.5) < _NEAR_ENOUGH:
            break
        low, high = (size, high) if chance > 0.5 else (low, size)
        size = (
            (low + high) // 2 if least <= low and high <= most else 3 * size // 2 + 1 if chance > 0.5 else 2 * size // 3
        )
    return min(tried, key=lambda foes: abs(wins(foes) - 0.5))
