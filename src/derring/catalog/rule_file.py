"""Reading a rule file, and refusing a faulty one with the place and the remedy."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from derring import files, limits
from derring.catalog import outcomes
from derring.catalog.definitions import check_formulas, check_meanings, check_name, is_path, locate, shipped, trends_of
from derring.catalog.draft import Draft, Part, round_tests
from derring.catalog.modifier import Helping
from derring.catalog.outcomes import Outcomes
from derring.catalog.own_settings import own_setting
from derring.catalog.rules import FLAWS, PLAIN_ATTACK, Modified, Roll, Rule
from derring.catalog.stunts import Stunt, parse_stunts
from derring.errors import FileError, LimitError, nearest, place, quote
from derring.formula import syntax
from derring.formula.compiler import Formula
from derring.formula.scope import Run
from derring.settings.kinds import Number
from derring.settings.model import AnySetting
from derring.settings.reading import READABLE, RESERVED, parse_words
from derring.settings.registry import ADVANTAGE, ARGUMENTS, DISADVANTAGE, ROUND, STATE
from derring.text import key, one_of

_MOST_PLAIN = 20  # outcomes of a plain attack; each comes three times more after a check


class _File(Struct):
    title: str = ""
    summary: str = ""
    about: str = ""
    origin: str = ""
    readings: tuple[str, ...] = ()
    game: str = "lotfp"
    favours: Literal["fighter", "mage", "cleric"] = "fighter"
    intended: list[str] | str = []
    whole_action: bool | None = None
    passes: str = ""
    needs: dict[str, int] = {}
    inputs: dict[str, object] = {}
    options: dict[str, object] = {}
    rolls: dict[str, object] = {}
    values: dict[str, object] = {}
    resources: dict[str, object] = {}
    stunts: dict[str, object] = {}
    outcome: list[object] = []
    plain: list[object] = []


_PASSES = Part("passes", ("passes",))
_TOP = _File.__struct_fields__
_NEVER_NAMES = set(_TOP) - {
    "passes",
    "summary",
    "intended",
    "resources",
    "stunts",
    "plain",
}  # a file may have those for its own


class Variant(Struct, frozen=True):
    """A rule that is already loaded, with options of its own."""

    rule: Rule
    options: dict[str, object]

    def __str__(self) -> str:
        return self.rule.name


def split_rule(given: object) -> tuple[Rule, dict[str, object]]:
    """A rule with the options typed after it, as in m81:threshold=21."""
    if isinstance(given, Rule):
        return given, {}
    if isinstance(given, Variant):
        return given.rule, given.options
    if not isinstance(given, str):
        return load_rule(given), {}
    name, *pairs = re.split(r"[:,] ?(?=[a-zA-Z][\w-]*=)", given)
    rule, (_, options) = load_rule(name), parse_words(pairs)
    rule.vocabulary.check(options, rule_with)
    return rule, options


def rule_with(setting: str) -> str | None:
    """The first shipped rule that has a setting of this name for its own."""
    return next((name for name in shipped("rules") if setting in load_rule(name).own), None)


def load_rule(name: object) -> Rule:
    path = locate(name, "rule")
    if path.parent == files.DATA / "rules":
        return _shipped(path)
    rule = parse_rule(files.read_text(path), str(name))
    return rule.in_game(str(path.parent / rule.game)) if is_path(rule.game) else rule


@cache
def _shipped(path: Path) -> Rule:
    """The tests put each shipped rule through the checks for a user's own, so a ruling need not wait for them."""
    return _Reader(files.read_text(path), Draft(path.stem, {})).rule(shipped=True)


@lru_cache(maxsize=8)  # a command asks once for each character; keyed on the text, so an edit is always seen
def parse_rule(text: str, name: str) -> Rule:
    from derring.punctuation import lines

    return _Reader(text, Draft(name, lines(text))).rule(shipped=False)


def plain_rule(rule: Rule) -> Rule:
    """The plain attack that a rule is measured against."""
    return (rule.plain or load_rule(PLAIN_ATTACK)) if rule.has_stunts else rule


class _Reader:
    def __init__(self, text: str, draft: Draft) -> None:
        with place(draft.name):
            table = files.parse_toml(text)
        with draft.at(Part()):
            self.file = file = files.convert(table, _File)
            if max(map(len, (file.inputs, file.options, file.rolls, file.values, file.outcome))) > limits.RULE_PARTS:
                raise LimitError(
                    f"a rule may have {limits.RULE_PARTS} each of outcomes, rolls, values, options and inputs."
                )
            if len(file.plain) > _MOST_PLAIN or len(file.resources) > limits.RESOURCES:
                raise LimitError(f"a rule may have {_MOST_PLAIN} [[plain]] tables and {limits.RESOURCES} resources.")
            if (file.passes and file.outcome) or not (file.passes or file.outcome or file.plain):
                raise FileError(
                    'it needs either [[outcome]] tables or, at the top, a line passes = "...", and not both.'
                )
        self.text, self.draft = text, draft
        self.taken = set(RESERVED)
        self.parts: dict[str, Part] = {}  # of each name
        self.own: dict[str, AnySetting] = {}

    def entries(self, kind: str, table: Mapping[str, object]) -> Iterator[tuple[Part, str, object]]:
        with self.draft.at(Part(f"[{kind}s]", (f"{kind}s",))):
            lowered = files.lower_keys(table)
        for name, entry in lowered.items():
            path = (f"{kind}s", name)
            with self.draft.at(Part(f"[{kind}s]", path)):
                if name in _NEVER_NAMES and isinstance(entry, str | bool):
                    raise FileError(f"{quote(name)} {files.TOO_LOW}")
                _check_place(kind, name, entry, next(reversed(self.parts), ""))
                check_name(name, self.taken if kind in ("roll", "value") else self.taken | ARGUMENTS)
            self.taken.add(name)
            self.parts[name] = Part(f'{kind} "{name}"', path)
            yield self.parts[name], name, entry

    def settings(self, kind: str, table: Mapping[str, object]) -> dict[str, AnySetting]:
        found = {}
        for part, name, entry in self.entries(kind, table):
            with self.draft.at(part):
                formula = partial(self.draft.formula, part, "default", name=name)
                found[name] = self.own[name] = own_setting(name, entry, kind, _TOP, formula)
        return found

    def read_rolls(self, table: Mapping[str, object]) -> None:
        draft = self.draft
        for part, name, entry in self.entries("roll", table):
            with draft.at(part):
                draft.rolls[name] = files.convert(entry if isinstance(entry, dict) else {"dice": entry}, Roll, _TOP)
                tree = draft.formula(part, "dice", draft.rolls[name].dice, name=name, owner=name).tree
                if not syntax.throws(tree) or isinstance(tree, ast.Compare | ast.BoolOp):
                    cure = syntax.cure(draft.rolls[name].dice) or "Put a test or a count under [values]."
                    raise FileError(f"a roll is dice and bonuses, as d20 + attack or 5d6. {cure}")

    def read_values(self) -> None:
        for part, name, entry in self.entries("value", self.file.values):
            with self.draft.at(part):
                self.draft.formula(part, "", entry, name=name)
        if self.file.passes:
            with self.draft.at(_PASSES):
                self.draft.formula(_PASSES, "", self.file.passes, name="passes", is_condition=True)

    def read_outcomes(self, tail: _File, resources: Collection[str]) -> tuple[Outcomes, Outcomes | None]:
        """Those of a stunt and those of the file's own plain attack. A file with no stunts has only the first."""
        file, draft = self.file, self.draft
        attacks = list(outcomes.entries(draft, "plain", file.plain, _TOP))
        plain = Outcomes(draft, attacks, resources) if attacks else None
        listed = list(outcomes.entries(draft, "outcome", file.outcome or tail.outcome, _TOP))
        if plain and not listed:
            return plain, None
        if plain and file.passes:
            with draft.at(_PASSES):
                for name in draft.reached(["passes"]).keys() & plain.reached.keys() & draft.rolls.keys():
                    raise FileError(f'the check and the attack after it both use "{name}". Give each its own roll.')
            listed = list(outcomes.after_check(listed, attacks))
        return Outcomes(draft, listed, resources), plain

    def needs(self) -> dict[str, int]:
        with self.draft.at(Part("needs", ("needs",))):
            return {key(name): Number(0).read(name, count) for name, count in self.file.needs.items()}

    def intended(self) -> tuple[str, ...]:
        kinds = self.file.intended
        with self.draft.at(Part("intended", ("intended",))):
            return tuple(one_of(kind, FLAWS, "kind of flaw") for kind in ([kinds] if isinstance(kinds, str) else kinds))

    def stunts(self, read: Outcomes) -> dict[str, Stunt]:
        found: dict[str, Stunt] = {}
        for name, entry in self.file.stunts.items():
            with self.draft.at(Part("", ("stunts", name.lower()))):
                found |= parse_stunts({name: entry}, _TOP)
                if key(name) not in (outcome.effect for outcome in read.outcomes):
                    raise FileError(
                        f'no outcome has effect = "{name}". Add that, or move the stunt to a table\'s file.'
                    )
        return found

    def reads(self, names: frozenset[str], can_be_critical: bool) -> frozenset[str]:
        """The names in the file, with the settings that act through them."""
        attacks = any(formula.attacks for _, formula in self.draft.placed)
        implied = {
            "naturals": attacks,
            "ties_hit": attacks,
            "criticals": can_be_critical,
            "save_against": not names.isdisjoint(("save", "foe_save")),
        }
        return names | {name for name, is_read in implied.items() if is_read}

    def check(self, rule: Rule, changing: Collection[str]) -> None:
        from derring.catalog import rule_checks  # which a ruling under a shipped rule need not wait for

        draft = self.draft
        check_formulas(draft.named, draft.placed, rule.settings)
        rule_checks.check_dice(draft)
        for name in self.own:
            rule_checks.check_default(draft, self.parts[name], name, changing if name in rule.resources else ())
        for setting in (ADVANTAGE, DISADVANTAGE):
            if setting.name in self.own and setting.name not in rule.names:
                with draft.at(self.parts[setting.name]):
                    raise FileError(f"no formula reads it. Take it out, and type {setting.name}=true with a ruling.")
        for outcome in rule.outcomes:
            for name in set(re.findall(r"\{(\w+)\}", outcome.say)) - rule.settings.keys() - self.parts.keys():
                if meant := nearest(name, self.parts, 0.8):
                    raise FileError(f'its say has {{{name}}}. Did you mean "{{{meant}}}"?').at(outcome.where)
        check_meanings(draft.placed, trends_of(rule.formulas, rule.settings.values()), draft.rolls)

    def rule(self, shipped: bool) -> Rule:
        file, draft, tail = self.file, self.draft, _check_tail() if self.file.passes else _File()
        inputs, resources = self.settings("input", file.inputs), self.settings("resource", file.resources)
        options = self.settings("option", file.options | tail.options | file.options)
        self.read_rolls(file.rolls)
        written = list(draft.rolls)
        self.read_values()
        self.read_rolls({name: roll for name, roll in tail.rolls.items() if name not in written and not file.plain})
        main, plain = self.read_outcomes(tail, resources)
        lists = [main, plain] if plain else [main]
        formulas = {name: formula for name, formula in draft.named.items() if name not in self.own}
        settings = {name: each for name, each in READABLE.items() if name not in formulas} | self.own
        changing = [each for each in (*STATE, *resources.values()) if settings.get(each.name) is each]
        names = frozenset(name for _, formula in draft.placed for name in formula.names)
        named = [settings[name] for name in names if name in settings]
        said = [outcome.say for each in lists for outcome in each.outcomes] + [r.needs for r in draft.rolls.values()]
        told = set(re.findall(r"\{(\w+)\}", " ".join(said)))

        def state(read: Outcomes) -> tuple[AnySetting, ...]:
            return tuple(each for each in changing if each.name in read.reached)

        def modified(read: Outcomes) -> Callable[[bool, bool], Modified]:
            return cache(Helping(draft.rolls, formulas, read.hopes, settings, written, named))

        rule = Rule(
            name=draft.name,
            text=self.text,
            title=file.title or draft.name,
            summary=file.summary or re.split(r"(?<=[.!?]) ", file.about)[0],
            about=file.about,
            origin=file.origin,
            readings=file.readings,
            game=file.game,
            favours=file.favours,
            intended=self.intended(),
            whole_action=bool(file.passes) if file.whole_action is None else file.whole_action,
            passes=file.passes,
            needs=self.needs(),
            inputs=inputs | resources,
            resources=tuple(resources),
            options=options,
            rolls=draft.rolls,
            formulas=formulas,
            of_rolls={name: run for roll in draft.rolls for name, run in _of_roll(roll, formulas[roll]).items()},
            outcomes=main.outcomes,
            stunts=self.stunts(main),
            state=state(main),
            round_tests=tuple(round_tests(draft)) if ROUND in named else (),
            names=names,
            reads=self.reads(names | told, any(each.can_be_critical for each in lists)),
            modified=modified(main),
            has_stunts=bool(file.outcome or file.passes),
            shipped=shipped,
        )
        if not shipped:
            self.check(rule, [each.name for each in changing])
        if not plain:
            return rule
        attack = replace(rule, name=PLAIN_ATTACK, passes="", whole_action=False, needs={}, has_stunts=False)
        return replace(
            rule, plain=replace(attack, outcomes=plain.outcomes, state=state(plain), modified=modified(plain))
        )


def _check_place(kind: str, name: str, entry: object, above: str) -> None:
    """A line that stands under the wrong heading, or that was meant for the entry `above` it."""
    is_loose = name in ("by", "under") and kind == "roll" and not re.search(r"d[\d(%]", str(entry))
    if above and (is_loose or (name in ("min", "max") and kind != "value")):
        first = "dice" if kind == "roll" else "default"
        raise FileError(f"{name} belongs in braces with the line above: {above} = {{ {first} = ..., {name} = ... }}.")
    if kind == "roll" and name == "passes" and re.search("[<>=]|hits", str(entry)):
        raise FileError(f"{quote(name)} {files.TOO_LOW}")
    if kind not in ("roll", "value") and isinstance(entry, str) and re.search(rf"(?<!\w){syntax.DICE}(?!\w)", entry):
        raise FileError(
            f"{quote(entry)} has dice, which no {kind} can. If it is a roll, put the heading [rolls] above it. "
            "If not, give it a number."
        )


def _of_roll(name: str, roll: Formula) -> dict[str, Run]:
    return {f"{name}.natural": roll.compile(syntax.bare_dice(roll.tree)), f"{name}.hand": lambda s: s.hand(name)}


@cache
def _check_tail() -> _File:
    return files.convert(files.parse_toml(files.read_text(files.DATA / "check.toml")), _File)
