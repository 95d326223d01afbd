"""Reading a rule file, and refusing a faulty one with the place and the remedy."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from derring import files, limits
from derring.catalog.definitions import check_formulas, check_name, is_path, locate
from derring.catalog.features import TABLE_WORDS
from derring.catalog.inputs import STANDARD, Input, tidy
from derring.catalog.rules import FATES, Choice, Outcome, Roll, Rule
from derring.catalog.stunts import key
from derring.errors import FileError, InputError, LimitError, place, quote, suggest
from derring.formula import syntax
from derring.formula.compiler import Formula, Run, constant

RuleLike = Rule | files.PathLike


class _File(Struct):
    title: str = ""
    about: str = ""
    origin: str = ""
    readings: tuple[str, ...] = ()
    game: str = "lotfp"
    favours: Literal["fighter", "mage", "cleric"] = "fighter"
    whole_action: bool | None = None
    passes: str = ""
    needs: dict[str, int] = {}
    inputs: dict[str, Any] = {}
    options: dict[str, Any] = {}
    rolls: dict[str, Any] = {}
    values: dict[str, Any] = {}
    outcome: list[Any] = []


class _OutcomeTable(Struct):
    stunt: str
    when: str = ""
    hit: bool | str = False
    effects: int | str | None = None
    critical: bool | str | None = None
    bonus: int | str = 0
    say: str = ""
    follow: bool = False
    choices: list[Any] = []
    chooser: Literal["attacker", "defender"] = "attacker"


_TOP = _File.__struct_fields__


def split_rule(given: RuleLike) -> tuple[Rule, dict[str, Any]]:
    """A rule with the options typed after it, as in m81:threshold=21."""
    if isinstance(given, Rule):
        return given, {}
    if not isinstance(given, str):
        return load_rule(given), {}
    name, *pairs = re.split(r"[:,] ?(?=[\w-]+=)", given)
    return load_rule(name), tidy(pair.partition("=")[::2] for pair in pairs)


def load_rule(name: files.PathLike) -> Rule:
    path = locate(name, "rule")
    if path.parent == files.DATA / "rules":
        return _shipped(path)
    rule = parse_rule(files.read_text(path, limits.TOML_BYTES), str(name))
    return rule.in_game(str(path.parent / rule.game)) if is_path(rule.game) else rule


@cache
def _shipped(path: Path) -> Rule:
    return parse_rule(files.read_text(path), path.stem)


@lru_cache(maxsize=8)  # a command asks once for each character; keyed on the text, so an edit is always seen
def parse_rule(text: str, name: str) -> Rule:
    with place(name):
        file = files.convert(files.parse_toml(text), _File)
        if max(map(len, (file.inputs, file.options, file.rolls, file.values, file.outcome))) > limits.RULE_PARTS:
            raise LimitError(f"a rule may have {limits.RULE_PARTS} outcomes, and as many rolls, values or options.")
        if bool(file.passes) == bool(file.outcome):
            raise FileError('it needs either [[outcome]] tables or, at the top, a line passes = "...", and not both.')
    return _Reader(file, name).rule(text)


class _Reader:
    def __init__(self, file: _File, name: str) -> None:
        self.file, self.name = file, name
        self.named: dict[str, Formula] = {}
        self.placed: list[tuple[str, Formula]] = []
        self.taken = {*STANDARD, *TABLE_WORDS}

    def formula(self, where: str, text: object, name: str = "", owner: str = "") -> Formula:
        with place(where := f"{self.name}, {where}"):
            formula = Formula(str(text), owner)
        self.placed.append((where, formula))
        if name:
            self.named[name] = formula
        return formula

    def entries(self, kind: str, table: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
        for name, entry in files.lower_keys(table).items():
            with place(f"{self.name}, [{kind}s]"):
                if name in _TOP and name != "passes" and isinstance(entry, str | bool):
                    raise FileError(f"{quote(name)} {files.TOO_LOW}")
                check_name(name, self.taken)
            self.taken.add(name)
            yield f'{kind} "{name}"', name, entry

    def settings(self, kind: str, table: Mapping[str, Any]) -> dict[str, Input]:
        found = {}
        for where, name, entry in self.entries(kind, table):
            with place(f"{self.name}, {where}"):
                spec = files.convert(entry if isinstance(entry, dict) else {"default": entry}, Input, _TOP)
                spec = replace(spec, words=files.lower_keys(spec.words))
                if kind == "option" and spec.default is None:
                    raise FileError("an option needs a default.")
                for number in (spec.min, spec.max, *spec.words.values(), *(spec.usual or ())):
                    Input().one(name, number)
            for text in (spec.typical, spec.default):
                if isinstance(text, str) and text.lower() not in spec.words:
                    self.formula(where, text, name)
                elif text is not None:
                    with place(f"{self.name}, {where}"):
                        spec.one(name, text)
            found[name] = spec
        return found

    def rolls(self, table: Mapping[str, Any]) -> dict[str, Roll]:
        found = {}
        for where, name, entry in self.entries("roll", table):
            with place(f"{self.name}, {where}"):
                found[name] = files.convert(entry if isinstance(entry, dict) else {"dice": entry}, Roll, _TOP)
            tree = self.formula(where, found[name].dice, name, owner=name).tree
            if not syntax.first_dice(tree) or isinstance(tree, ast.Compare | ast.BoolOp):
                raise FileError(
                    f"{self.name}, {where}: a roll is dice and bonuses, as d20 + attack or (d6 >= 5) + (d6 >= 5)."
                )
        return found

    def add_modifier(self, rolls: Mapping[str, Roll], outcomes: Sequence[Outcome]) -> str:
        """A one-off modifier helps each of the attacker's d20s, and counts five times on a d100.

        Returns a roll for which it cannot be told which way helps.
        """
        trees = {name: formula.tree for name, formula in self.named.items()}
        hoped = [(o.condition, 1) for o in outcomes if o.stunt == "success" and o.condition]
        feared = [(o.condition, -1) for o in outcomes if o.stunt in ("failure", "reversal") and o.condition]
        unsure = ""
        for name, roll in rolls.items():
            die = syntax.main_die(trees[name])
            if roll.by == "defender" or die not in (20, 100):
                continue
            if roll.under is not None or any(name in formula.attacks for _, formula in self.placed):
                ways = {-1 if roll.under else 1}
            else:
                ways = _leanings(name, hoped, trees) or _leanings(name, feared, trees)
            unsure = unsure if len(ways) == 1 else name
            with place(f'{self.name}, roll "{name}"'):
                amount = "5 * modifier" if die == 100 else "modifier"
                self.named[name] = Formula(f"({roll.dice}) {'-' if ways == {-1} else '+'} {amount}", name)
        return unsure

    def reached(self, names: Mapping[str, None]) -> dict[str, None]:
        """These names, and all that they are made from."""
        found, waiting = dict(names), list(names)
        while waiting:
            more = self.named[name].names if (name := waiting.pop()) in self.named else {}
            waiting += more.keys() - found.keys()
            found |= more
        return found

    def outcomes(self, tables: list[Any], rolls: Mapping[str, Roll]) -> Iterator[Outcome]:
        swing = ""  # the attacker's latest attack roll, which by default decides a critical
        for number, table in enumerate(tables, 1):
            with place(f"{self.name}, {(where := f'outcome {number}')}"):
                entry = files.convert(table, _OutcomeTable, _TOP)
                fate = files.one_of(entry.stunt, FATES, "result")
                with place("choices"):
                    listed = [files.convert(choice, Choice) for choice in entry.choices]
                choices = tuple(replace(choice, name=key(choice.name), say=_sentence(choice.say)) for choice in listed)
                if bool(entry.when) == (number == len(tables)):
                    raise FileError('each outcome needs a "when", except the last, which takes whatever is left.')
                if (choices and fate != "partial") or (entry.effects and fate == "failure") or len(choices) > 6:
                    raise FileError("only a partial result has choices, six at most, and a failure has no effects.")

            def field(value: bool | int | str, where: str = where) -> Run:
                return self.formula(where, value).run if isinstance(value, str) else constant(value)

            start = len(self.placed)
            when, hit = field(entry.when or True), field(entry.hit)
            for _, test in self.placed[start:]:
                used = [self.named[name] for name in self.reached(test.names) if name in self.named]
                tested = [roll for formula in (*used, test) for roll in formula.attacks if roll in rolls]
                swing = next((roll for roll in reversed(tested) if rolls[roll].by == "attacker"), swing)
            natural = f"natural({swing}) == 20 and hits({swing})" if swing and entry.hit else False
            critical = natural if entry.critical is None else f"not not ({entry.critical})"
            effects = int(fate != "failure") if entry.effects is None else entry.effects
            yield Outcome(
                when=when,
                stunt=fate,
                hit=hit,
                effects=field(effects),
                critical=field(critical),
                bonus=field(entry.bonus),
                condition=entry.when,
                counted=effects not in (0, 1),
                say=_sentence(entry.say),
                follow=entry.follow,
                choices=choices,
                chooser=entry.chooser,
            )

    def check_dice(self, rolls: Mapping[str, Roll], settings: Mapping[str, Input]) -> None:
        for where, formula in self.placed:
            with place(where):
                for name in (*formula.naturals, *formula.attacks):
                    if name not in rolls:
                        raise InputError(f'{quote(formula.text)} takes "{name}" for a roll. {suggest(name, rolls)}')
                for name in formula.attacks:
                    if syntax.main_die(self.named[name].tree) != 20:
                        raise InputError(f'hits(...) is for a d20, and "{name}" is not one. Write {name} >= ac.')
                sizes = {
                    part.id: None for size in formula.sizes for part in ast.walk(size) if isinstance(part, ast.Name)
                }
                if self.reached(sizes).keys() & rolls or any(map(syntax.first_dice, formula.sizes)):
                    raise InputError("the number and size of dice can depend on inputs, but not on other dice.")
        for name in settings:
            if self.reached({name: None}).keys() & rolls:
                raise InputError(f'{self.name}: the default of "{name}" depends on a roll. Move it to [values].')

    def rule(self, text: str) -> Rule:
        file, tail = self.file, _check_tail() if self.file.passes else _File()
        inputs = self.settings("input", file.inputs)
        options = self.settings("option", file.options | tail.options | file.options)
        rolls = self.rolls(file.rolls)
        values = {name: self.formula(where, entry, name) for where, name, entry in self.entries("value", file.values)}
        if file.passes:
            self.formula("passes", file.passes, "passes")
        shared = self.rolls({name: roll for name, roll in tail.rolls.items() if name not in rolls})
        outcomes = tuple(self.outcomes(file.outcome or tail.outcome, rolls | shared))
        reads = {name for _, formula in self.placed for name in formula.names}
        own = {} if "modifier" in reads else rolls
        rolls = rolls | shared
        check_formulas(self.named, self.placed, {*STANDARD, *inputs, *options})
        self.check_dice(rolls, inputs | options)
        unsure = self.add_modifier(own | shared, outcomes)
        formulas = {name: formula for name, formula in self.named.items() if name in rolls or name in values}
        return Rule(
            name=self.name,
            text=text,
            title=file.title or self.name,
            about=file.about,
            origin=file.origin,
            readings=file.readings,
            game=file.game,
            favours=file.favours,
            whole_action=bool(file.passes) if file.whole_action is None else file.whole_action,
            passes=file.passes,
            needs=files.lower_keys(file.needs),
            inputs=inputs,
            options=options,
            rolls=rolls,
            formulas=formulas | ({"passes": self.named["passes"]} if file.passes else {}),
            naturals={f"{n}.natural": formulas[n].compile(syntax.bare_dice(formulas[n].tree)) for n in rolls},
            outcomes=outcomes,
            reads=frozenset(reads),
            unsure=unsure,
        )


def _leanings(roll: str, conditions: list[tuple[str, int]], trees: Mapping[str, ast.expr]) -> set[int]:
    return {way * sign for text, sign in conditions for way in syntax.leanings(syntax.parse(text), roll, trees)}


def _sentence(text: str) -> str:
    return f"{text.strip()}." if text.strip()[-1:].isalnum() else text.strip()


@cache
def _check_tail() -> _File:
    return files.convert(files.parse_toml(files.read_text(files.DATA / "check.toml")), _File)
