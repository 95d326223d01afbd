"""The plain numbers of a stat block or a sheet: armour class, hit points, the bonus to hit and morale."""

import re
from collections.abc import Collection

from derring import limits
from derring.audience import either
from derring.catalog.games import Game
from derring.dice.model import Dice
from derring.errors import AmbiguousError, quote
from derring.formula.amounts import parse_dice
from derring.roster.reader.account import Notes, UnclearError
from derring.roster.reader.labels import ARMOUR, SIGNS
from derring.settings.kinds import Counting

_INT = r"[-+]?\d{1,4}(?!\d)"
_PAIR = re.compile(rf"({_INT})(?: ?[\[(] ?(?:aac )?({_INT}) ?[\])]| ?/ ?({_INT})(?! ?[\[/]))?")
_WORN = re.compile(r"(?:as |like )?([a-z ]+?)(?: armou?r)?( ?(?:\+|&|and|with|plus) ?shield)?( ?[-+] ?\d)?")
_POINTS = re.compile(r"\d+(?:(?:,? and |,? ?&? |[,/] ?)\d+(?![\d/]*[a-z]| [a-z](?!nd |ach)))*")
_BEST_AC = 40


class Armour:
    """Reads an armour class as an ascending one. `words` are the block's labels, some of which betray its game."""

    def __init__(self, game: Game | None, counting: Counting, words: Collection[str], notes: Notes) -> None:
        self.game, self.counting, self.words, self.notes = game, counting, words, notes
        self.descends = False  # whether the block prints a descending one

    def read(self, text: str) -> int:
        text = re.sub(r"^([-+]) ", r"\1", text)
        is_bracketed = bool(re.match(rf"\[{_INT}\]", text))
        pair = _PAIR.match(text.lstrip("["))
        if not pair:
            return self.worn(text)
        first, second, rest = int(pair[1]), pair[2] or pair[3], text.lstrip("[")[pair.end() :]
        if abs(first) > _BEST_AC:
            raise UnclearError("is past any game's armour class")
        if second and (ac := self.counting.paired(first, int(second))) is not None:
            self.descends = True
        elif second and ("[" in pair[0] or first < 10 < int(second) or first + int(second) == 20):
            raise UnclearError("has two numbers that disagree", f"{first} [{self.counting.flipped(first)}]")
        else:
            rest = pair[0][len(pair[1]) :] + rest
            ac = first if is_bracketed else self.bare(first, rest)
        self.notes.rest(rest, "its other armour class,", self.counting.typed(ac) if ac < 10 else ac)
        return ac

    def bare(self, ac: int, rest: str) -> int:
        """The AC's own words beat the block's other labels, and those beat the game."""
        signs = [way for way, words in SIGNS.items() if not set(words).isdisjoint(self.words)]
        if said := re.match(r" ?\(?(asc|desc)", rest):
            self.descends = said[1] == "desc"
        elif "dac" in self.words or ac >= 10:
            self.descends = "dac" in self.words
        elif len(signs) == 1:
            self.descends = signs == ["descending"]
        elif self.counting.down is not None:
            self.descends = self.counting.down
        else:
            up = self.counting.flipped(ac)
            raise AmbiguousError(
                f'AC {ac} could be descending (which is {up}) or ascending. Write "AC {ac} [{up}]" '
                f'or "AC {ac} ascending", or name the game{_how()}.'
            )
        if self.descends:
            self.notes.derived.append(f"AC {self.counting.flipped(ac)}, from descending AC {ac}")
        return self.counting.flipped(ac) if self.descends else ac

    def worn(self, text: str) -> int:
        parts = _WORN.fullmatch(text.rstrip(")"))
        kind = parts and ARMOUR.get(parts[1], parts[1])
        if not parts or kind not in (self.game.armour if self.game else {*ARMOUR.values(), "leather"}):
            raise UnclearError("is not a number")
        if not self.game:
            raise AmbiguousError(f"AC {quote(text)} differs from game to game. Name the game{_how()}.")
        ac = self.game.armour[str(kind)] + self.game.shield * bool(parts[2])
        ac += int((parts[3] or "0").replace(" ", ""))
        self.notes.derived.append(f"AC {ac}, which is {parts[0].removeprefix('as ')} in {self.game.name}")
        return ac


def _how() -> str:
    return either(", as in --game bx", " on the Table page")


def hit_points(text: str, count: int | None, notes: Notes) -> tuple[Dice, ...]:
    """One amount for all, or one for each of `count`."""
    text = re.sub(r"^\d*d[\d +-]+\((\d+)(?: ?hp)?\)", r"\1", text)  # dice, then their average
    text = re.sub(r"^(\d),(\d{3})(?![\d,])", r"\1\2", text)
    text = re.sub(r"(?<=\d) ?(?:hp|hit points?)\b", "", text)
    if re.match(r"\d*d\d|\d+ ?- ?\d", text) and (dice := re.match(r"[\dd +-]*\d", text)):
        notes.rest(text[dice.end() :], "hp", dice[0])
        return (parse_dice(dice[0]),)
    left = re.fullmatch(r"(\d{1,4}) ?(?:/|of) ?(\d{1,4})", text)
    if left and count != 2:
        if not 0 < int(left[1]) <= int(left[2]):
            raise UnclearError("is not the hit points that are left of a whole", left[2])
        notes.derived.append(f"hp {left[1]}, which is what is left of {left[2]}")
        return (Dice(plus=int(left[1])),)
    listed = _POINTS.match(text)
    if not listed or re.match(r" ?(?:per|/|\(?x ?\d)", rest := text[listed.end() :]):
        raise UnclearError("is not one plain number")
    points = [int(number[:6]) for number in re.findall(r"\d+", listed[0])]
    notes.rest(re.sub(r" ?\([\dd +-]+\)", "", rest), "hp", points[0])
    if len(points) > limits.COMBATANTS or not all(0 < number <= limits.NUMBER for number in points):
        raise UnclearError(f"is not from 1 to {limits.NUMBER:,}")
    if len(points) > 1 and count not in (None, len(points)):
        raise UnclearError(f"is {len(points)} numbers for {count} monsters")
    return tuple(Dice(plus=number) for number in points)


def from_thac0(text: str, counting: Counting, notes: Notes) -> int:
    pair = _PAIR.match(text)
    if not pair:
        raise UnclearError("is not a number")
    thac0, bonus, rest = int(pair[1]), counting.flipped(int(pair[1])), text[pair.end(1) :]
    if not 0 < thac0 <= 25:
        raise UnclearError("is not a THAC0 that any game has")
    if pair[2] and ("[" in pair[0] or pair[2][0] in "+-0"):
        if thac0 + int(pair[2]) not in (counting.start, Counting().start):
            raise UnclearError("has two numbers that disagree")
        bonus, rest = int(pair[2]), text[pair.end() :]
    else:
        notes.derived.append(f"attack {bonus:+}, from THAC0 {thac0}")
    notes.rest(rest, "its other THAC0,", bonus)
    return bonus


def plain_number(text: str, what: str, notes: Notes) -> int:
    found = re.match(r"[(\[]?([-+]? ?\d{1,4})(?!\d)[)\]]?", text)
    if not found:
        raise UnclearError("is not a number")
    number = int(found[1].replace(" ", ""))
    notes.rest(text[found.end() :], what, number)
    return number


def morale(text: str, notes: Notes) -> int:
    score = plain_number(re.sub(r"^(\d+)(?: [a-z&]+){3}.*", r"\1", text), "morale", notes)  # a sentence may follow it
    if not 2 <= score <= 12 or text[0] in "+-":
        raise UnclearError("is not a score from 2 to 12")
    return score
