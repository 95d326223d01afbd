"""A stat block's damage and its bonus to hit, from wherever it prints them."""

import re
from functools import partial

from derring.roster.reader import numbers
from derring.roster.reader.account import TWICE, UnclearError, split
from derring.roster.reader.actions import Actions
from derring.roster.reader.attack_item import COUNTS, DICE, Item
from derring.roster.reader.attacks import Round, first_attack, is_armed, is_blow, read_attacks
from derring.roster.reader.hardiness import BONUS_BESIDE
from derring.roster.reader.printed import Candidate, Printed
from derring.settings.model import Doubt
from derring.settings.values import with_slashes


class Offence:
    def __init__(self, printed: Printed, armour: numbers.Armour) -> None:
        self.printed, self.notes, self.armour = printed, printed.notes, armour
        self.actions = Actions(printed.block.prose)
        self.attacks = printed.whole("attacks")
        self.amounts = [text for text in printed.whole("damage") if text[0] != "+"]  # "D +1" is dexterity

    @property
    def is_armed(self) -> bool:
        listed = self.attacks + self.amounts or self.printed.unlabelled[:1]
        return is_armed(*listed, *(action.name for action in self.actions.listed))

    def damage(self) -> Round | Doubt | None:
        attacks, amounts, loose, strays = self.attacks, self.amounts, self.printed.unlabelled, self.printed.block.strays
        has_dice = any(map(DICE.search, attacks + amounts))
        if self.actions.is_printed and not has_dice:
            return self.notes.read(self.actions.source, partial(self.actions.damage, self.notes))
        if loose and not (has_dice or amounts):
            is_counted = attacks and re.match(rf"(?:\d|{'|'.join(COUNTS)})", attacks[0])
            attacks, amounts = (attacks, loose[:1]) if is_counted else (loose[:1], [])
            loose = loose[1:]
        if other := next((part for run in loose for part in split(run, ",") if is_blow(part)), None):
            return Doubt(other, "may be one more of its attacks")
        if rate := self.printed.loose_like(r".*\b(?:twice|thrice|attacks|strikes)\b.*(?:round|twice|times)"):
            return Doubt(rate[0], "may be its number of attacks")
        self.notes.ignored += loose
        if "damage" in strays and not (amounts or has_dice):
            return strays["damage"]
        if not (attacks or amounts):
            return strays.get("attacks")
        if max(len(attacks), len(amounts)) > 2:
            return Doubt("; ".join(attacks + amounts), "gives its attacks several times")
        ends = [(attacks[end] if attacks else "", amounts[end] if amounts else "") for end in (0, -1)]
        found = self.same_damage(list(dict.fromkeys(ends)))
        return found if isinstance(found, Doubt) else self.with_action_dice(found)

    def same_damage(self, lists: list[tuple[str, str]]) -> Round | Doubt:
        """A sheet may give the attacks in short and in full. One that is clear serves, if both have the same dice."""
        texts = ["; ".join(filter(None, pair)) for pair in lists]
        readers = [partial(read_attacks, attacks, damage, self.notes) for attacks, damage in lists]
        readings = list(map(self.notes.read, texts, readers))
        clear = {reading for reading in readings if not isinstance(reading, Doubt)}
        is_alike = len({frozenset(re.findall(r"\d*d\d+", text)) for text in texts}) == 1
        if len(clear) == 1 and (is_alike or len(set(readings)) == 1):
            return clear.pop()
        return Doubt(" and ".join(texts), TWICE) if clear else readings[0]

    def with_action_dice(self, damage: Round) -> Round | Doubt:
        """In DCC, "Act 2d20" says how many attacks are made."""
        text = next(iter(self.printed.own("actions")), "")
        dice = re.fullmatch(r"(\d)?d\d\d", text)
        number = int(dice[1] or 1) if dice else None
        self.notes.ignored += [f"its action die of {text}"] if dice and not text.endswith("d20") else []
        if not (text and damage) or number == len(damage):
            return damage
        if number and len(damage) == 1:
            self.notes.derived.append(f"{number} attacks, from its action dice")
            return damage * number
        return Doubt(f"{with_slashes(damage)}, Act {text}", "has action dice that do not fit its attacks")

    def bonus(self) -> int | Doubt | None:
        printed, from_thac0 = self.printed, partial(numbers.from_thac0, counting=self.armour.counting, notes=self.notes)
        thac0 = [text for text in printed.own("thac0") if not text.startswith(("by h", "as h"))]
        stated = printed.own("bonus") + [found[1] for text in printed.own("hd") if (found := BONUS_BESIDE.search(text))]
        stated += [part.split()[0] for part in printed.loose_like(r"[-+]\d+ to[ -]hit")]
        readings: list[Candidate[int]] = [(text, partial(from_thac0, text)) for text in thac0]
        readings += [(text, partial(self.stated, text)) for text in stated]
        item = next(filter(None, map(first_attack, self.attacks[:1] + printed.unlabelled[:1])), None)
        if self.attacks and re.match(r"[a-z ]+ \+\d?d\d", self.attacks[0]):
            return Doubt(self.attacks[0], "has a die for its bonus to hit")
        if item and item.bonus is not None:
            readings.append((item.text, partial(self.beside, item, item.bonus)))
        elif self.actions.is_printed and not readings:
            readings.append((self.actions.source, self.actions.bonus))
        return printed.agreed("bonus", readings)

    def stated(self, text: str) -> int:
        """Where armour class descends, "To Hit 19" is the number that is needed."""
        bonus = numbers.plain_number(text, "its other bonus to hit,", self.notes)
        if not text[0].isdigit() or bonus < 10 or self.printed.block.words.isdisjoint({"to hit", "to-hit"}):
            return bonus
        if not self.armour.descends:
            raise UnclearError("may be a bonus or the number that is needed", bonus)
        return numbers.from_thac0(text, self.armour.counting, self.notes)

    def beside(self, item: Item, bonus: int) -> int:
        """The plus in "sword +1" is the whole bonus to hit in newer games, and only the weapon's in older ones."""
        is_weapon = item.words and is_armed(item.text) and not re.search(r"to[ -]hit|melee|\(\+", item.text)
        is_old = self.armour.descends or (self.amounts and not item.dice)
        leads = re.match(r"[\dx ]*\+\d [a-z]\D*(?:\(|\dd|$)", item.text)  # as in "+1 sword (1d8)"
        if is_weapon and (is_old or leads):
            raise UnclearError("may be its whole bonus to hit, or only a magic weapon's")
        return bonus
