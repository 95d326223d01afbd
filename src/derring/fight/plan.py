"""A fight as its file and the command line describe it: who takes part, and under which settings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from msgspec import Struct

from derring import files, limits
from derring.catalog.features import FEATURES, FIGHT_WORDS, NUMBERS, Features, grant
from derring.catalog.games import FLAGS, Game, load_game
from derring.catalog.inputs import STANDARD, Input, tidy
from derring.catalog.rules import PLAIN_ATTACK, Rule
from derring.catalog.stunts import Stunt, find_stunt
from derring.dice.notation import Dice, plain
from derring.errors import AmbiguousError, FileError, InputError, LimitError, MissingError, place
from derring.roster.creature import Creature, checked_class, parse_class
from derring.roster.names import pasted
from derring.roster.statblock import split_name
from derring.roster.table import Table, load_table, starter
from derring.situation.build import check_names, choose_rule, situate, stance_name
from derring.situation.model import Situation

Source = files.PathLike | Table | None
POLICIES = ("never", "always", "best")
TARGETING = ("random", "first", "weakest", "strongest")
_WORDS = (*FEATURES, *FIGHT_WORDS, "stance", "foe_stance", "choice", "stunt", "rule", "game")
_EVERYONE = ("naturals", "criticals", "ties_hit", "save_against", "needs_hit")  # other standard inputs are the party's
_ONE_EACH = ("ac", "defence", "hd", "foe_save", "reckless", "damage")


class Member(Struct, frozen=True):
    """One entry of a side: a creature, or several alike."""

    creature: Creature
    side: int
    hp: tuple[Dice, ...]  # one for each of them
    damage: tuple[Dice, ...]
    features: Features

    @property
    def names(self) -> list[str]:
        name = self.creature.name
        return [name] if len(self.hp) == 1 else [f"{name} {n}" for n in range(1, len(self.hp) + 1)]


class Side(Struct, frozen=True):
    policy: str
    stunt: Stunt | None  # None if it never tries one
    targets: str
    choice: str  # how it takes a partial result, short of best play


class Plan(Struct, frozen=True):
    rule: Rule
    game: Game
    stunts: Mapping[str, Stunt]
    settings: Mapping[str, Any]  # those that rules read
    members: tuple[Member, ...]
    sides: tuple[Side, Side]
    morale: bool
    reach: int

    def situation(self, actor: Member, target: Member) -> Situation:
        stunt = self.sides[actor.side].stunt
        return situate(
            self.rule, self.settings, stunt=stunt, game=self.game, attacker=actor.creature, target=target.creature
        )


class Setup:
    """A fight's file with what was typed over it. `variants` are the swept settings, and `plan` makes one fight."""

    def __init__(
        self, fight: Source, table: Source, party: Sequence[str], foes: Sequence[str], settings: Mapping[str, Any]
    ):
        self.file = load_table(fight or table or starter())
        self.names = load_table(table) if fight and table else self.file
        self.named = [[names] if isinstance(names, str) else list(names) for names in (party, foes)]
        self.typed = tidy(settings)
        self.inputs = {**STANDARD, **NUMBERS, "morale": Input(flag=True)}
        rules = [self._rule(rule)[0] for rule in self._values("rule", self.typed.get("rule"))]
        check_names(self.typed, rules, (*_WORDS, "damage"))
        self.home = rules[0].game  # one game serves every rule of a sweep, or the comparison would not be fair
        self.inputs |= {name: spec for rule in rules for name, spec in {**rule.inputs, **rule.options}.items()}

    def _rule(self, rule: Any) -> tuple[Rule, dict[str, Any], dict[str, Any]]:
        return choose_rule(rule or self.file.settings.get("rule") or PLAIN_ATTACK, self.file)

    def _values(self, name: str, given: Any) -> Sequence[Any]:
        if name in self.inputs:
            read = self.inputs[name].read(name, given)
            return read if isinstance(read, tuple) else [read]
        if isinstance(given, str):
            return [part.strip() for part in (_split_rules(given) if name == "rule" else plain(given).split(","))]
        return given if isinstance(given, list | tuple) else [given]

    def variants(self) -> list[dict[str, Any]]:
        values = {name: self._values(name, given) for name, given in self.typed.items()}
        if any("from" in str(part) for part in values.get("extra_attacks", ())[1:]) and isinstance(
            self.typed["extra_attacks"], str
        ):
            raise AmbiguousError(
                'In extra_attacks a comma compares two settings. For one, write "3/2 from 7 and 2 from 13".'
            )
        if not 0 < (count := prod(map(len, values.values()))) <= limits.VARIANTS:
            raise LimitError(f"That is {count:,} settings to compare, and the limit is {limits.VARIANTS}. Sweep fewer.")
        return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]

    def plan(self, typed: Mapping[str, Any]) -> Plan:
        rule, options, stored = self._rule(typed.get("rule"))
        settings = stored | tidy(typed, options)
        if wrong := settings.keys() & _ONE_EACH:
            raise InputError(
                f"In a fight, {min(wrong)} belongs to one creature. Put it under its [[party]] or [[foes]]."
            )
        game = load_game(str(settings.get("game") or self.home))
        stunts = {**self.names.stunts, **self.file.own_stunts}
        sides = tuple(self._side(settings, prefix, rule, stunts) for prefix in ("", "foe_"))
        if sides[0].policy == sides[1].policy == "best":
            raise InputError("Only one side can play best. Set policy or foe_policy to never or always.")
        members = [
            _member(_with_facts(creature, side, rule, settings, typed), side, game, settings, typed)
            for side in (0, 1)
            for creature in self._creatures(side, game, game if "game" in settings else None)
        ]
        if len(members) > limits.KINDS or sum(len(member.hp) for member in members) > limits.COMBATANTS:
            raise LimitError(
                f"A fight may have {limits.KINDS} entries and {limits.COMBATANTS:,} combatants. Use count."
            )
        read = {name: value for name, value in settings.items() if name in (*_EVERYONE, *rule.options)}
        for side, key in enumerate(("stance", "foe_stance")):
            if key in typed and all(m.creature.stance != typed[key] for m in members if m.side == side):
                raise InputError(f"Nobody on that side may take the stance {typed[key]}, which is for fighters.")
        morale = self.inputs["morale"].one("morale", settings.get("morale", True))
        reach = grant(settings, None, False, None).reach
        return Plan(rule, game, stunts, read, tuple(members), (sides[0], sides[1]), bool(morale), reach)

    def _side(self, settings: Mapping[str, Any], prefix: str, rule: Rule, stunts: Mapping[str, Stunt]) -> Side:
        policy = files.one_of(settings.get(f"{prefix}policy", "never"), POLICIES, "policy")
        targets = files.one_of(
            settings.get(f"{prefix}targets", settings.get("targets", "random")), TARGETING, "targeting"
        )
        name = str(settings.get(f"{prefix}stunt", settings.get("stunt", "trip")))
        stunt = find_stunt(name, stunts, self.file.allowed) if policy != "never" or "stunt" in settings else None
        if stunt and not stunt.listed and policy != "never":
            files.one_of(name, stunts, "stunt with known effects called")
        offered = rule.choices
        choice = (
            files.one_of(settings[key], offered, "choice") if (key := f"{prefix}choice") in settings and offered else ""
        )
        tries = policy != "never" and rule.has_stunts
        return Side(policy, stunt if tries else None, targets, choice)

    def _creatures(self, side: int, game: Game, named: Game | None) -> Iterator[Creature]:
        kind = ("party", "foes")[side]
        for text in self.named[side]:
            classed = parse_class(split_name(text)[0])
            if not (classed and classed.kind in game.class_names) and (blocks := pasted(text)):
                yield from (make(game, named) for _, make in blocks)
                continue
            for part in re.split(r"(?:,| and|, and) (?=\d+ |an? )", text):  # 4 orcs and an ogre
                name, count = split_name(re.sub("^an? ", "", part))
                creature = self.names.find(name, game, named)
                yield creature.but(count=count, hp=creature.hp[:1]) if count is not None else creature
        if not self.named[side]:
            listed = self.file.side(kind, self.names) or (self.names.side(kind) if side == 0 else [])
            if not listed:
                raise FileError(
                    f"{self.file.name} has no {kind}. Add [[{kind}]] tables, or use {('--as', '--vs')[side]}."
                )
            yield from (make(game, named) for _, make in listed)


def _split_rules(text: str) -> list[str]:
    """In m74,level:target=19,cap=15 an option stays with the rule before it."""
    rules: list[str] = []
    for part in text.split(","):
        if rules and "=" in part.partition(":")[0]:
            rules[-1] += f",{part}"
        else:
            rules.append(part)
    return rules


def _with_facts(
    creature: Creature, side: int, rule: Rule, settings: Mapping[str, Any], typed: Mapping[str, Any]
) -> Creature:
    """A fact about an attacker is the party's, and one about a target the foes'. Its own beats the file's."""
    inputs, role = {**STANDARD, **rule.inputs}, ("attacker", "target")[side]
    facts = {n: v for n, v in settings.items() if n in inputs and n not in _EVERYONE and inputs[n].of == role}
    monster = dict.fromkeys(FLAGS, False) if side and not creature.kind else {}  # unless it says otherwise
    merged = monster | facts | creature.inputs | {name: value for name, value in facts.items() if name in typed}
    with place(creature.name):
        return creature.but(inputs=merged | {n: inputs[n].one(n, value) for n, value in merged.items() if n in inputs})


def _member(creature: Creature, side: int, game: Game, settings: Mapping[str, Any], typed: Mapping[str, Any]) -> Member:
    with place(creature.name):
        creature = checked_class(creature, game)
        fighter, kind, key = creature.number("fighter", game), creature.in_game(game), ("stance", "foe_stance")[side]
        creature = creature.but(
            stance=stance_name(game, settings.get(key), None if key in typed else creature, fighter)
        )
        points = creature.hp or tuple(Dice(plus=hp) for hp in [creature.number("hp", game)] if hp)
        damage = creature.attacks(game)
        needed = {"hp": points or None, "ac": creature.number("ac", game), "damage": damage}
        for name, value in (needed | {"attack": creature.number("attack", game) if damage else 0}).items():
            if value is None:
                example = '"1d6"' if name == "damage" else "..."
                typed_too = (
                    ', or type it as in "fighter 4 ac 16"' if name == "ac" else " in the file, or to its stat block"
                )
                raise MissingError(f"a fight needs its {name}. Add {name} = {example} to its entry{typed_too}.")
        if not 0 < creature.count <= limits.COMBATANTS:
            raise LimitError(f"there may be from 1 to {limits.COMBATANTS:,} of it.")
        features = grant(settings, kind, fighter, creature.number("level", game))
        attacks = (damage or ()) if game.stance(creature.stance, fighter).attacks else ()
        return Member(creature, side, points if len(points) > 1 else points * creature.count, attacks, features)
