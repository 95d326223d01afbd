"""Understanding one stat block. What could be read two ways is refused, with the words that would settle it."""

import re

from derring import limits
from derring.catalog.games import MONSTER, Game
from derring.catalog.inputs import STANDARD, ascending
from derring.dice.notation import Dice, parse_dice
from derring.errors import AmbiguousError, InputError, LimitError, MissingError, quote
from derring.roster.attacks import DICE, Attacks, read_actions, read_attacks, split
from derring.roster.blocks import Block
from derring.roster.creature import Creature
from derring.roster.labels import AFTER, ARMOUR, FIELDS, SIGNS, SPECIAL

_INT = r"[-+]?\d{1,4}(?!\d)"
_PAIR = re.compile(rf"({_INT})(?: ?[\[(] ?(?:aac )?({_INT}) ?[\])]|/({_INT})(?! ?[\[/]))?")
_SEVERAL = re.compile(rf" ?(?:to|or|/|\||-) ?{_INT}")
_HIT_DICE = re.compile(r"(?:(1/[248]|0?\.5)|(\d{1,3})?(?:d(\d{1,3}))?)(?: ?([-+]) ?(\d{1,4})(?![\dd]))?")
_TRAIT = re.compile(r"([A-Z][\w'-]*(?: [\w'-]+){0,3})(?: \([^)]{0,40}\))?[.:] (?!Melee|Ranged)[\w+-]")
_NOT_TRAITS = {"multiattack", "hit", "name", "source", *FIELDS} - {*SPECIAL}
_NOTHING = ("", "-", "none", "nil", "standard")


def split_name(name: str) -> tuple[str, int | None]:
    """A name, and the number of them that it gives: "Orcs (4)", "4 orcs" or "Orc x4"."""
    if counted := re.fullmatch(r"(?P<name>.+?) ?(?:\(x?(?P<n>\d{1,6})\)| x ?(?P<m>\d{1,6}))", name[:200]):
        return counted["name"], int(counted["n"] or counted["m"])
    counted = re.fullmatch(r"(\d{1,6}) ?x? (.+)", name)
    return (counted[2], int(counted[1])) if counted else (name.strip("[] "), None)


def understand(block: Block, game: Game | None) -> Creature:
    return _Reading(block, game).monster()


class _Reading:
    def __init__(self, block: Block, game: Game | None) -> None:
        self.block, self.game = block, game
        self.values = {field: value.lower().strip(" ,;:") for field, value in block.values.items()}
        self.values.pop(AFTER, None)
        self.derived: list[str] = []
        self.ignored: list[str] = []
        self.old_school = False  # it prints a descending AC

    def monster(self) -> Creature:
        if "aac" in self.block.words and "ac again" in self.values:  # "AC 6, AAC 13" is "AC 6 [13]"
            self.values["ac"] += f" [{self.values.pop('ac again')}]"
        for field in ("ac", "hd", "hp", "thac0"):
            if self.values.get(f"{field} again", self.values.get(field)) != self.values.get(field):
                said = f"{quote(self.values[field])} and {quote(self.values[f'{field} again'])}"
                raise AmbiguousError(f"it gives {field.upper()} twice, as {said}. Keep one.")
        hd, plus, rolled = self.hit_dice()
        ac, hp, attacks = self.armour_class(), self.hit_points(), self.attacks()
        name, count = split_name(self.block.name)
        if len(hp) > 1 and count not in (None, len(hp)):
            raise AmbiguousError(f"it lists {len(hp)} hit points for {count} monsters. Give one each, or one for all.")
        if rolled and not hp:
            self.derived.append(f"hit points are rolled as {rolled}")
        known = {"ac": ac, "attack": self.attack_bonus(attacks), "level": None if hd is None else max(1, int(hd))}
        monster = Creature(
            name=name or "Monster",
            kind=MONSTER,
            inputs={key: STANDARD[key].one(key, number) for key, number in known.items() if number is not None},
            hd=hd,
            hd_plus=plus,
            hp=hp or ((rolled,) if rolled else ()),
            damage=attacks.damage,
            morale=self.morale(),
            reduction=self.number("reduction") or 0,
            count=count or max(1, len(hp)),
        )
        if self.game and known["attack"] is None and (attack := monster.number("attack", self.game)) is not None:
            self.derived.append(f"attack {attack:+}, from its hit dice in {self.game.name}")
            monster = monster.but(inputs=monster.inputs | {"attack": attack})
        return monster.but(derived=tuple(self.derived), ignored=tuple(dict.fromkeys(self.ignored + self.abilities())))

    def number(self, field: str) -> int | None:
        found = re.match(rf"[(\[]?({_INT})", self.values.get(field, ""))
        return int(found[1]) if found else None

    def armour_class(self) -> int:
        text = re.sub(r"^([-+]) ", r"\1", self.values.get("ac", ""))
        pair = _PAIR.match(text.lstrip("["))
        if not pair:
            return self.armour_worn(text)
        first, second = int(pair[1]), pair[2] or pair[3]
        if re.match(r"\s*\||\.\d|d\d| \d+(?:$| \d)|-\d", rest := text.lstrip("[")[pair.end() :]):
            raise AmbiguousError(f"AC {quote(text)} is not one number. Keep the one that applies.")
        if re.match(rf"[^,;]*\d|, {_INT} \[", rest) and not DICE.search(rest):
            self.ignored.append(f"other armour classes: {rest.strip(', ')}")
        if second and first + int(second) == 19:
            self.old_school = True
            return max(first, int(second)) if first > 9 else int(second)
        if second and ("[" in pair[0] or (first < 10 < int(second))):
            raise AmbiguousError(
                f"the two numbers of AC {pair[0]} disagree. Write AC {first} [{ascending(first)}] "
                f"or AC {ascending(int(second))} [{second}]."
            )
        if second:
            self.ignored.append(f"its other armour class, {second}")
        if text.startswith("[") or not self.descends(first, rest):
            return first
        self.old_school = True
        self.derived.append(f"AC {ascending(first)}, from descending AC {first}")
        return ascending(first)

    def descends(self, ac: int, rest: str) -> bool:
        signs = {way for way, words in SIGNS.items() if self.block.words.intersection(words)}
        if said := re.match(r" ?\(?(asc|desc)", rest):
            return said[1] == "desc"
        if ac > 10 or ac < 0 or len(signs) == 1:
            return ac < 0 or (ac <= 10 and signs == {"descending"})
        if self.game and self.game.descending and ac < 10:
            return True
        if self.game and not self.game.descending and ac >= self.game.armour["none"] - 3:
            return False
        raise AmbiguousError(
            f'AC {ac} could be descending (which is {ascending(ac)}) or ascending. Write "AC {ac} [{ascending(ac)}]" '
            f'or "AC {ac} ascending"{"" if self.game else ", or name the game, as in --game bx"}.'
        )

    def armour_worn(self, text: str) -> int:
        worn = "".join(split(text, "[,;]")[:1]).rstrip(")")
        parts = re.fullmatch(
            r"(?:as |like )?([a-z ]+?)(?: armou?r)?( ?(?:\+|&|and|with|plus) ?shield)?( ?[-+] ?\d)?", worn
        )
        kind = parts and ARMOUR.get(parts[1], parts[1])
        if not parts or kind not in (self.game.armour if self.game else {*ARMOUR.values(), "leather"}):
            fault = f"AC {quote(text)} is not a number" if text else "it has no armour class"
            raise MissingError(f'{fault}. Give one, as in "AC 7 [12]".')
        if not self.game:
            raise AmbiguousError(f"AC {quote(worn)} differs from game to game. Name the game, as in --game bx.")
        ac = self.game.armour[str(kind)] + self.game.armour["shield"] * bool(parts[2])
        ac += int((parts[3] or "0").replace(" ", ""))
        self.derived.append(f"AC {ac}, which is {worn.removeprefix('as ')} in {self.game.name}")
        return ac

    def hit_dice(self) -> tuple[float | None, int, Dice | None]:
        """How many dice, their plus, and what to roll for hit points."""
        in_hp = DICE.search("".join(split(self.values.get("hp", ""), "[,;]")[:1]))
        text = self.values.get("hd") or (in_hp[0] if in_hp else self.values.get("level", ""))
        if points := re.match(r"([\dd+-]{1,9}) ?(?:hp|hit point)", text):
            self.values.setdefault("hp", points[1])
            return 0.5, 0, None
        found = _HIT_DICE.match(text)
        if not found or not found[0]:
            self.ignored += [f"hit dice {quote(text)}"] if text else []
            return None, 0, None
        fraction, count, sides, sign, plus = found.groups("")
        more = _SEVERAL.match(text, found.end()) or re.match(r", \d+,? (?:or )?\d+\b(?! ?h)", text[found.end() :])
        if more or (sign == "-" and not sides and int(plus) > int(count or 1)):
            raise AmbiguousError(f'HD {quote(text)} is a family of monsters. Choose one, as in "HD {count or 1}".')
        bonus = int(sign + plus or 0)
        if fraction or count == "0":
            return 0.5, bonus, parse_dice("1d4")
        dice = Dice(((int(count or 1), int(sides or 8)),), bonus)
        return int(count or 1), bonus, parse_dice(dice)

    def hit_points(self) -> tuple[Dice, ...]:
        beside = re.search(
            r"(?:hp|hit points):? ?(\d[\d, ]*)|\((\d[\d, ]*?) ?(?:hp|hit points)(?! per|/)", self.values.get("hd", "")
        )
        text = (beside[1] or beside[2]) if beside else self.values.get("hp", "")
        text = re.sub(r"^\d*d[\d +-]+\((\d+)\)", r"\1", text)  # dice, then their average
        text = re.sub(r"^(\d),(\d{3})(?![\d,])", r"\1\2", text)
        if re.match(r"\d*d\d|\d+ ?- ?\d", text) and (dice := re.match(r"[\dd +-]*\d", text)):
            return (parse_dice(dice[0]),)
        if re.match(r"\d+ ?(?:to|or|\|) ?\d|\d+\.\d", text):
            raise AmbiguousError(f'hp {quote(text)} is not one number. Choose one, as in "hp 9".')
        listed = re.match(r"\d+(?:(?:,? and |[,/] ?| )\d+(?= ?(?:[,/;.)]|and |$)| \d))*", text)
        points = re.findall(r"\d+", listed[0]) if listed else []
        if len(points) > limits.COMBATANTS or any(not 0 < int(n[:6]) <= limits.NUMBER for n in points):
            raise LimitError(f"hit points must be from 1 to {limits.NUMBER:,}, not {quote(text)}.")
        if text and not points:
            self.ignored.append(f"hp {quote(text)}")
        return tuple(Dice(plus=int(n)) for n in points)

    def loose(self) -> list[str]:
        """What has no label, and so follows some other value, as in "AC 14, bite +3 (1d4)"."""
        values = (value for field, value in self.values.items() if field not in SPECIAL)
        return [part for value in values for part in split(value, "[,;]")[1:]]

    def attacks(self) -> Attacks:
        listed, damage = self.values.get("attacks", ""), self.values.get("damage", "")
        if not (listed or damage):
            loose = self.loose()
            loose += [line.lower() for line in self.block.prose[:1] if len(line) < 60 and not re.search(r"[:.] ", line)]
            listed = ", ".join(part for part in loose if re.match(r"(?:\d ?x? )?[a-z]", part) and DICE.search(part))
        found = read_attacks(listed, damage) if listed or damage else read_actions(self.block.prose)
        self.ignored += found.ignored
        self.ignored += [self.values[key] for key in ("attacks again", "damage again") if key in self.values]
        dice = re.match(r"([2-9])d20", self.values.get("actions", ""))
        if dice and found.damage and len(found.damage) == 1:
            self.derived.append(f"{dice[1]} attacks, from its action dice")
            return found._replace(damage=found.damage * int(dice[1]))
        return found

    def attack_bonus(self, attacks: Attacks) -> int | None:
        if pair := _PAIR.match(text := self.values.get("thac0", "")):
            bonus = ascending(int(pair[1]))
            if pair[3] or _SEVERAL.match(text, pair.end()):
                raise AmbiguousError(f"THAC0 {quote(text)} is more than one number. Keep the one that applies.")
            if pair[2] and int(pair[2]) != bonus and ("[" in pair[0] or pair[2][0] in "+-"):
                raise AmbiguousError(
                    f"the two numbers of THAC0 {pair[0]} disagree. Write THAC0 {pair[1]} [{bonus:+}] "
                    f"or THAC0 {ascending(int(pair[2]))} [{pair[2]}]."
                )
            if bonus > 18:
                raise InputError(f"THAC0 {pair[1]} is not one that any game has. Write the number needed to hit AC 0.")
            self.derived += [f"attack {bonus:+}, from THAC0 {pair[1]}"] if not pair[2] else []
            return bonus
        beside = re.search(r"\(([-+]\d{1,2})\)", self.values.get("hd", ""))
        for part in self.loose():
            beside = beside or re.fullmatch(r"([-+]\d{1,2}) to[ -]hit", part)
        if (stated := self.number("bonus")) is not None or beside:
            return int(beside[1]) if beside and stated is None else stated
        if attacks.bonus is not None and self.old_school:
            self.ignored.append(f"{attacks.bonus:+} beside its attack, which may be a magic weapon's")
            return None
        return attacks.bonus

    def morale(self) -> int | None:
        text, score = self.values.get("morale", ""), self.number("morale")
        if score is not None and 2 <= score <= 12 and not re.match(r"\d+ ?(?:-|%|to )", text):
            return score
        self.ignored += [f"morale {quote(text)}, which is not a score from 2 to 12"] if text else []
        return None

    def abilities(self) -> list[str]:
        special = [(label, self.values.get(label, "").rstrip(".")) for label in SPECIAL]
        listed = [text if len(label) < 8 else f"{label}: {text}" for label, text in special if text not in _NOTHING]
        traits = (found[1] for line in self.block.prose[:200] if (found := _TRAIT.match(line)))
        return listed + [trait for trait in map(str.lower, traits) if trait not in _NOT_TRAITS]
