"""Reading the [[outcome]] and [[plain]] tables of a rule file."""

import ast
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from derring import files
from derring.catalog.draft import Draft, Part
from derring.catalog.modifier import Hopes
from derring.catalog.rules import FATES, MOST_EFFECTS, Choice, Fate, Harm, Outcome, Role
from derring.errors import FileError, at_key, place, quote, suggest
from derring.formula.amounts import split_dice
from derring.formula.compiler import Formula, constant
from derring.formula.scope import Run, Scope, Value
from derring.settings.kinds import Number
from derring.text import key, one_of, sentence

_MOST_CHOICES = 6


class PlainTable(Struct, kw_only=True):
    when: str = ""
    hit: bool | str = False
    critical: bool | str | None = None
    bonus: int | str = 0
    damage: int | str = 0
    self_damage: int | str = 0
    free_hit: bool | str = False
    spend: dict[str, int | str] = {}
    say: str = ""


class OutcomeTable(PlainTable, kw_only=True):
    stunt: str
    effects: int | str | None = None
    effect: str = ""
    follow: bool = False
    choices: list[object] = []
    chooser: Role = "attacker"


PlacedTable = tuple[Part, OutcomeTable]
_STUNT_KEYS = set(OutcomeTable.__struct_fields__) - set(PlainTable.__struct_fields__)


def entries(draft: Draft, heading: str, tables: Sequence[object], above: Collection[str]) -> Iterator[PlacedTable]:
    """The tables under one repeated heading. `above` are the keys that belong at the top of the file."""
    for number, table in enumerate(tables, 1):
        part = Part(f"{heading} {number}", (heading, number))
        with draft.at(part):
            if heading == "plain":
                for name in files.lower_keys(table).keys() & _STUNT_KEYS:
                    _refuse(name, f'a plain attack tries no stunt, so it has no "{name}". Take that line out.')
                table = {**files.lower_keys(table), "stunt": "failure"}
            entry = files.convert(table, OutcomeTable, above)
            if bool(entry.when) == (number == len(tables)):
                _refuse("when", 'each outcome needs a "when", except the last, which takes whatever is left.')
        yield part, entry


def after_check(tail: Sequence[PlacedTable], plain: Sequence[PlacedTable]) -> Iterator[PlacedTable]:
    """What follows a check, where the file has a plain attack of its own to stand for the usual attack roll."""
    alone, (_, lands), (_, misses), (_, falls_back), nothing = tail

    def all_of(*tests: object) -> str:
        return " and ".join(f"({test})" for test in tests if isinstance(test, str) and test)

    yield alone
    for part, entry in plain:
        if entry.hit:
            when = all_of("passes", entry.when, entry.hit)
            yield part, replace(entry, when=when, stunt=lands.stunt, hit=True, follow=True, say=lands.say)
        if entry.hit is not True:
            missed = replace(entry, hit=False, critical=None, bonus=0, follow=True, say=misses.say)
            yield part, replace(missed, when=all_of("passes", entry.when))
    for part, entry in plain:
        say = f"{falls_back.say.partition(',')[0]}, and a plain attack follows. {entry.say}"
        yield part, replace(entry, when=all_of("fallback", entry.when), say=say)
    yield nothing


class Outcomes:
    """One list of outcomes, with what was learnt in reading it."""

    def __init__(self, draft: Draft, listed: Sequence[PlacedTable], resources: Collection[str]) -> None:
        self.draft, self.resources = draft, resources
        self.hopes = Hopes([], [], [])
        self.swing = ""  # the attacker's latest attack roll, which by default decides a critical
        self.can_be_critical = False
        start, read = len(draft.placed), []
        for part, entry in listed:
            with draft.at(part):
                read.append(self._outcome(part, entry))
        self.outcomes = tuple(read)
        spent = [name for outcome in read for name in outcome.spend]
        self.reached = draft.reached([*(name for _, formula in draft.placed[start:] for name in formula.names), *spent])

    def _outcome(self, part: Part, entry: OutcomeTable) -> Outcome:
        with at_key("stunt"):
            fate = one_of(entry.stunt, FATES, "result")
        choices = _choices(entry)
        strikes = bool(entry.hit) or any(choice.hit for choice in choices)
        _check(entry, fate, strikes)
        self.can_be_critical |= strikes or entry.follow

        written: dict[str, Formula | int] = {}

        def field(name: str, value: bool | int | str, sort: list[ast.expr] | None = None, kept_as: str = "") -> Run:
            if not isinstance(value, str):
                written[kept_as or name] = value
                return constant(value)
            formula = self.draft.formula(
                part, name, value, is_condition=name in ("when", "hit", "critical", "free_hit")
            )
            written[kept_as or name] = formula
            if sort is not None:
                sort.append(formula.tree)
            return formula

        def harm(name: str, given: int | str, sort: list[ast.expr]) -> Harm:
            with at_key(name):
                dice, plus = split_dice(given) if isinstance(given, str) else (None, given)
            return Harm(dice, field(name, plus, sort))

        hopes, start = self.hopes, len(self.draft.placed)
        wounds = entry.hit or (entry.damage and not hopes.gain)  # after something better, it is damage on a miss
        is_loss = fate == "reversal" or (fate == "failure" and not wounds)
        sort = hopes.success if fate == "success" else hopes.loss if is_loss else hopes.gain
        when, hit = field("when", entry.when or True, sort), field("hit", entry.hit, hopes.gain)
        for _, test in self.draft.placed[start:]:
            self._note_swing(test)
        natural = f"natural({self.swing}) == 20 and hits({self.swing})" if self.swing and strikes else False
        critical = field("critical", natural if entry.critical is None else entry.critical)
        effects = int(fate != "failure") if entry.effects is None else entry.effects
        prices = self._prices(entry)
        spend = {name: field("spend", price, hopes.loss, f"spend {name}") for name, price in prices.items()}
        fixed = {name: price for name, price in spend.items() if isinstance(prices[name], int)}
        return Outcome(
            where=self.draft.where(part, "effect"),
            when=_if_paid_for(when, fixed, spend) if spend else when,
            fate=fate,
            hit=hit,
            effects=field("effects", effects, hopes.loss if is_loss else hopes.gain),
            critical=lambda scope: critical(scope) != 0,
            bonus=field("bonus", entry.bonus, hopes.gain),
            damage=harm("damage", entry.damage, hopes.gain),
            self_damage=harm("self_damage", entry.self_damage, hopes.loss),
            effect=key(entry.effect) if entry.effect else "",
            free_hit=field("free_hit", entry.free_hit, hopes.loss),
            spend=spend,
            formulas=tuple(formula for _, formula in self.draft.placed[start:]),
            written=written,
            condition=entry.when,
            counts=tuple(range(1, MOST_EFFECTS + 1)) if isinstance(effects, str) else (min(effects, MOST_EFFECTS),),
            strikes=strikes,
            struck=bool(fate == "reversal" or entry.free_hit or any(choice.free_hit for choice in choices)),
            say=sentence(entry.say),
            follow=entry.follow,
            choices=choices,
            chooser=entry.chooser,
        )

    def _prices(self, entry: OutcomeTable) -> dict[str, int | str]:
        with at_key("spend"):
            prices = files.lower_keys(entry.spend)
            for name, price in prices.items():
                if name not in self.resources:
                    remedy = suggest(name, self.resources) if self.resources else "Give it a line under [resources]."
                    raise FileError(f"there is no resource {quote(name)} to spend. {remedy}")
                if isinstance(price, int):
                    Number(1).read(f"what is spent of {name}", price)
            if prices and not entry.when:
                raise FileError(
                    "the last outcome cannot spend, since it could not be skipped. "
                    'Give it when = "true", and add another after it for when the store is empty.'
                )
        return prices

    def _note_swing(self, test: Formula) -> None:
        named, rolls = self.draft.named, self.draft.rolls
        used = [named[name] for name in self.draft.reached(test.names) if name in named]
        for roll in (roll for formula in (*used, test) for roll in formula.attacks):
            if roll in rolls and rolls[roll].by == "attacker":
                self.swing = roll


def _if_paid_for(when: Run, fixed: dict[str, Run], spend: dict[str, Run]) -> Run:
    """A fixed price is looked at first, so that no die is rolled for an outcome that would be skipped."""

    def can_pay(s: Scope, prices: dict[str, Run]) -> Value:
        return sum((s.value(name) < price(s) for name, price in prices.items()), 0) == 0

    def fits(s: Scope) -> Value:
        return s.branch(when(s), lambda _: can_pay(s, spend), constant(False))

    return lambda s: s.branch(can_pay(s, fixed), fits, constant(False))


def _choices(entry: OutcomeTable) -> tuple[Choice, ...]:
    with at_key("choices"), place("choices"):
        listed = [files.convert(choice, Choice) for choice in entry.choices]
        choices = tuple(replace(choice, name=key(choice.name), say=sentence(choice.say)) for choice in listed)
        if len({choice.name for choice in choices} - {""}) < len(choices):
            raise FileError("each choice needs a name of its own.")
    return choices


def _refuse(name: str, fault: str) -> None:
    with at_key(name):
        raise FileError(fault)


def _check(entry: OutcomeTable, fate: Fate, strikes: bool) -> None:
    if (entry.choices and fate != "partial") or len(entry.choices) > _MOST_CHOICES:
        _refuse("choices", f"only a partial result has choices, and at most {_MOST_CHOICES}.")
    if fate == "failure" and (entry.effects or entry.effect):
        name = "effects" if entry.effects else "effect"
        _refuse(name, f'a failure has no effects. Make it a "success" or a "partial", or take {name} out.')
    if not strikes and (entry.bonus or entry.critical):
        name = "bonus" if entry.bonus else "critical"
        _refuse(name, f"{name} changes the weapon's damage, but there is no hit. Add hit = true, or take {name} out.")
