"""A situation, and the formulas that derive whatever it does not give."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from derring.catalog.games import PUBLIC, Class, Game
from derring.catalog.inputs import STANDARD, Input, Sweep
from derring.catalog.rule_file import load_rule
from derring.catalog.rules import PLAIN_ATTACK, Choice, Outcome, Rule
from derring.catalog.stunts import Stunt
from derring.dice.notation import Dice
from derring.formula.compiler import Formula, Run, constant
from derring.formula.scope import UNKNOWN, Survey
from derring.roster.creature import Creature
from derring.roster.table import Table

GIVEN = "Given"


class Situation(Struct, frozen=True):
    rule: Rule
    game: Game
    table: Table
    stunt: Stunt | None
    attacker: Creature | None
    target: Creature | None
    inputs: Mapping[str, Input]  # every name that can be set
    values: Mapping[str, int | Sweep]
    sources: Mapping[str, str]  # where each value came from
    words: Mapping[str, Any]  # settings that no formula reads
    shifts: Mapping[str, int]  # to attack, ac and defence, from stances

    @property
    def sweeps(self) -> dict[str, Sweep]:
        return {name: value for name, value in self.values.items() if isinstance(value, tuple)}

    @property
    def kind(self) -> Class | None:
        return self.attacker.in_game(self.game) if self.attacker else None

    def adding(self, values: Mapping[str, int | Sweep], source: str | None = GIVEN) -> "Situation":
        """The same with these values set, in this order and after all the others."""
        rest = {name: value for name, value in self.values.items() if name not in values}
        sources = {**self.sources, **dict.fromkeys(values, source)} if source else self.sources
        return replace(self, values={**rest, **values}, sources=sources)

    def plain_attack(self) -> "Situation":
        """The same situation, with no stunt tried."""
        return replace(
            self, rule=load_rule(PLAIN_ATTACK), stunt=None, inputs=STANDARD, values=self._values_for_another_rule()
        )

    def _values_for_another_rule(self) -> dict[str, int | Sweep]:
        """The rule's own inputs stay, so that the axes match, but under names that no formula can read."""
        own = {*self.rule.inputs, *self.rule.options}
        return {f"{name}." if name in own else name: value for name, value in self.values.items()}

    def formulas(self, typical: bool) -> dict[str, Run]:
        """How to derive what is not given. A real ruling is not `typical`: it invents nothing."""
        found = _from_game(self.game, self.kind, typical)
        for name, spec in self.inputs.items():
            default = spec.typical if spec.default is None and typical else spec.default
            if default is not None:
                found[name] = _default(spec, default)
        hints = self.values.keys() & {"base", "level", "fighter"}
        if not self.kind and ("attack" in self.values or not hints):  # no class gives the attack bonus
            found["base"] = lambda s: s.value("attack") - s.shifts.get("attack", 0)
            del found["attack"]
        return {**found, **{name: formula.run for name, formula in self.rule.formulas.items()}, **self.rule.naturals}

    def survey(self, typical: bool) -> Survey:
        """What the answer could depend on, and which of those facts are lacking."""
        given = {name: UNKNOWN if isinstance(value, tuple) else value for name, value in self.values.items()}
        survey = Survey(given, self.formulas(typical), self.shifts)
        self.rule.decide(survey, lambda _: None)
        if self.damage_bonus:
            survey.value(self.damage_bonus)
        return survey

    def choice(self, outcome: Outcome) -> Choice | None:
        """How a partial result is taken, if that was said beforehand."""
        return next((choice for choice in outcome.choices if choice.name == self.words.get("choice")), None)

    @property
    def attacks(self) -> tuple[Dice, ...] | None:
        """The damage of each of the attacker's attacks, where it was given."""
        return self.words.get("damage", self.attacker and self.attacker.damage)  # type: ignore[no-any-return]

    @property
    def damage_bonus(self) -> str:
        """The name of the value to add to `weapon`, where that is only the usual one for the class."""
        kind = self.kind
        return f"{kind.name}.damage_bonus" if kind and kind is not self.game.monster and self.attacks is None else ""

    @property
    def weapon(self) -> Dice | None:
        if self.kind and self.damage_bonus:
            return self.kind.weapon
        return self.attacks[0] if self.attacks else None

    @property
    def swung(self) -> Dice | None:
        """The weapon with that bonus added, where the situation is a single one."""
        bonus = Survey(self.values, self.formulas(typical=False), self.shifts).value(self.damage_bonus)
        return self.weapon and self.weapon.add(0 if bonus is UNKNOWN else int(bonus))


_formula = lru_cache(Formula)


def _default(spec: Input, default: int | str) -> Run:
    if isinstance(default, str) and default.lower() not in spec.words:
        return lambda s: _formula(default).run(s)
    return constant(spec.words[default.lower()] if isinstance(default, str) else default)


def _from_game(game: Game, kind: Class | None, typical: bool) -> dict[str, Run]:
    """Where only `fighter` is known, the game's first class of that sort stands in."""

    def own(kind: Class, name: str) -> Run:
        return lambda s: kind.formulas[f"{kind.name}.{name}"].run(s)

    def either(name: str) -> Run:
        fighter, other = (own(game.typical[sort], name) for sort in (True, False))
        unsure = other if typical or name == "fb" else lambda s: s.missing(name)
        return lambda s: s.branch(s.value("fighter"), fighter, unsure)

    def target(name: str) -> Run:
        return lambda s: game.as_target[f"target.{name}"].run(s)

    kinds = [kind] if kind else game.typical.values()
    return {
        **{f"{kind.name}.{name}": own(kind, name) for kind in kinds for name in kind.values},
        **{f"target.{name}": target(name) for name in game.monster.values},
        **{name: own(kind, name) if kind else either(name) for name in PUBLIC},
        "defence": target("attack"),
        "foe_save": target("save"),
        "hd_plus": constant(0),
        "target.hd_plus": constant(0),
    }
