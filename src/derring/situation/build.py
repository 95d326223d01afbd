"""Making a situation from a table's file, the creatures named and the settings typed."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from derring import files
from derring.catalog.definitions import shipped
from derring.catalog.features import FEATURES, FIGHT_WORDS, RULING_WORDS, grant
from derring.catalog.games import Game, Stance, load_game
from derring.catalog.inputs import DESCENDING, STANDARD, Input, Sweep, tidy
from derring.catalog.rule_file import RuleLike, load_rule, split_rule
from derring.catalog.rules import Rule
from derring.catalog.stunts import Stunt, find_stunt
from derring.dice.notation import parse_attacks
from derring.errors import AmbiguousError, InputError, MissingError, place, quote, suggest
from derring.roster.creature import Creature
from derring.roster.table import Table, load_table
from derring.situation.model import GIVEN, Situation

Who = str | Creature | None
_AS_TARGET = {"defence": "attack", "hd": "level", "foe_save": "save"}  # a target's numbers, by their names as its own


def check_names(names: Iterable[str], rules: Iterable[Rule], words: Iterable[str]) -> None:
    known = [*STANDARD, *DESCENDING, *words, *(name for rule in rules for name in (*rule.options, *rule.inputs))]
    for name in names:
        if name not in known:
            owners = [rule.name for rule in _shipped_rules() if name in rule.options or name in rule.inputs]
            remedy = f"It belongs to the rule {owners[0]}." if owners else suggest(name, known)
            raise InputError(f"There is no setting {quote(name)} here. {remedy}")


def _shipped_rules() -> Iterable[Rule]:
    return map(load_rule, shipped("rules"))


def _check_stored(settings: Mapping[str, Any], rule: Rule, table: Table, words: Iterable[str]) -> None:
    """A file may hold settings for another rule than the one in use, but not misspelt ones."""
    if strange := settings.keys() - {*STANDARD, *rule.options, *rule.inputs, *words}:
        own = [split_rule(table.settings["rule"])[0]] if isinstance(table.settings.get("rule"), str) else []
        check_names(sorted(strange), [rule, *own, *_shipped_rules()], words)


def choose_rule(rule: RuleLike | None, table: Table) -> tuple[Rule, dict[str, Any], dict[str, Any]]:
    """The rule, the options typed with it, and those of the table's settings that apply to it."""
    usual = table.settings.get("rule")
    if not (rule or usual):
        raise MissingError("Name a rule, such as gambit. To see them all: derring rules. To keep one: derring init.")
    chosen, options = split_rule(rule or str(usual))
    check_names(options, [chosen], ())
    with place(table.name):
        _check_stored(table.settings, chosen, table, (*FEATURES, *RULING_WORDS, *FIGHT_WORDS, "game", "rule", "stunt"))
        home, kept = split_rule(str(usual)) if usual else (chosen, {})
    if home.text == chosen.text:
        return chosen, options, table.settings | kept
    return chosen, options, {name: value for name, value in table.settings.items() if name not in home.options}


def situate(
    rule: RuleLike | None,
    settings: Mapping[str, Any],
    *,
    stunt: str | Stunt | None = None,
    game: files.PathLike | Game | None = None,
    attacker: Who = None,
    target: Who = None,
    table: files.PathLike | Table | None = None,
) -> Situation:
    """Later sources beat earlier ones: the game, the table, the stunt, the creatures, and what was typed."""
    table, typed = load_table(table), tidy(settings)
    attacker = typed.pop("as", attacker)
    chosen, options, stored = choose_rule(rule, table)
    check_names(typed, [chosen], (*FEATURES, *RULING_WORDS))
    typed = tidy(typed, options)
    named = game or stored.get("game")
    played = load_game(named if isinstance(named, Game | os.PathLike) else str(named or chosen.game))
    if not isinstance(stunt, Stunt | None):
        stunt = find_stunt(str(stunt), table.stunts, table.allowed) if str(stunt).strip() else None
    inputs = {**STANDARD, **chosen.inputs, **chosen.options}

    def find(who: Who) -> Creature | None:
        creature = table.find(who, played, played if named else None) if isinstance(who, str) else who
        if not isinstance(creature, Creature | None):
            raise InputError(f'Name a character or monster in words, such as "fighter 4", not {quote(who)}.')
        if creature:
            with place(creature.name):
                _check_stored(creature.inputs, chosen, table, ())
                if misplaced := creature.inputs.keys() & chosen.options:
                    raise InputError(f"{quote(min(misplaced))} {files.TOO_LOW}")
        return creature

    attacker, target = find(attacker), find(target)
    layers = [(played.name, played.settings), (table.name, stored)]
    if stunt and (stunt.listed or stunt.needs_hit):
        layers.append((stunt.name, {"needs_hit": stunt.needs_hit}))
    if attacker:
        kind = attacker.in_game(played)
        layers.append((attacker.name, (kind.flags if kind else {}) | _own(attacker, inputs, "attacker")))
    if target:
        saving = typed.get("save_against", stored.get("save_against")) if "foe_save" in chosen.reads else None
        against = {"save_against": inputs["save_against"].one("save_against", saving)} if saving else {}
        numbers = {
            name: n for name, own in _AS_TARGET.items() if (n := target.number(own, played, against)) is not None
        }
        layers.append((target.name, numbers | _own(target, inputs, "target")))
    values: dict[str, int | Sweep] = {"hd_plus": attacker.hd_plus} if attacker else {}
    sources = {}
    for source, layer in [*layers, (GIVEN, typed)]:
        for name in (name for name in layer if name in inputs):
            values.pop(name, None)  # so that sweeps keep the order in which they were typed
            with place("" if source == GIVEN else source):
                values[name], sources[name] = inputs[name].read(name, layer[name]), source

    if chosen.unsure and values.get("modifier"):
        raise AmbiguousError(
            f'{chosen.name} does not show whether low or high is good on "{chosen.unsure}". For a modifier to '
            f'work, write {chosen.unsure} = {{ dice = "...", under = true }}, or false if high is good.'
        )
    words = _words(chosen, stored, attacker, typed)
    at = Situation(chosen, played, table, stunt, attacker, target, inputs, values, sources, words, {})
    return _with_stances(at, stored, typed)


def _words(
    rule: Rule, stored: Mapping[str, Any], attacker: Creature | None, typed: Mapping[str, Any]
) -> dict[str, Any]:
    words = {name: value for name, value in {**stored, **typed}.items() if name in (*FEATURES, "damage", "choice")}
    grant(words, None, False, None)  # which checks the features' values
    if "damage" not in typed and attacker and attacker.damage is not None:
        words.pop("damage", None)
    if "damage" in words:
        words["damage"] = parse_attacks(words["damage"])
    if "choice" in typed or ("choice" in words and rule.choices):
        words["choice"] = files.one_of(words["choice"], rule.choices, f"choice in {rule.name} called")
    return words


def _own(creature: Creature, inputs: Mapping[str, Input], role: str) -> dict[str, Any]:
    return {name: value for name, value in creature.inputs.items() if name in inputs and inputs[name].of == role}


def stance_name(game: Game, usual: object, creature: Creature | None, fighter: object) -> str:
    """A creature's own stance, or else the usual one if it may take that."""
    if creature and creature.stance:
        return creature.stance
    return str(usual) if usual and (fighter == 1 or not game.stance(usual, True).fighters_only) else "standard"


def _with_stances(at: Situation, stored: Mapping[str, Any], typed: Mapping[str, Any]) -> Situation:
    def stance(key: str, creature: Creature | None, fighter: object) -> Stance:
        name = typed.get(key) or stance_name(at.game, stored.get(key), creature, fighter)
        if fighter is None and key == "foe_stance":  # only a fighter could be in a fighter's stance
            if at.game.stance(name, True).fighter_ac is not None:
                raise MissingError(
                    f"What {name} is worth depends on the foe's class. Name it with --vs, or add it to ac."
                )
            fighter = True
        return at.game.stance(name, fighter == 1)

    mine = stance("stance", at.attacker, at.values.get("fighter"))
    theirs = stance("foe_stance", at.target, at.target and at.target.number("fighter", at.game))
    if not mine.attacks:
        raise InputError("That stance gives up the attack, so no stunt can be tried from it.")
    shifts = {"attack": mine.attack, "ac": theirs.ac, "defence": theirs.attack}
    if theirs.reckless and "reckless" not in at.values:
        at = at.adding({"reckless": True}, "its stance")
    return replace(at, shifts={name: shift for name, shift in shifts.items() if shift})
