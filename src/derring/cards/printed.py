"""All that is printed on a card, which must be enough to rule from with real dice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derring.attempt import explain
from derring.attempt.model import Attempt
from derring.cards import faces
from derring.cards.procedure import Procedure
from derring.cards.wording import Columns, called
from derring.catalog.features import grant
from derring.catalog.stunts import Stunt
from derring.errors import join
from derring.settings.model import TYPED
from derring.settings.registry import AC, DEFENCE, FOE_SAVE, HD, NEEDS_HIT
from derring.text import capital


class Quick(NamedTuple):
    """One table of faces."""

    across: str
    values: Sequence[int]
    rows: list[tuple[str, list[faces.FaceRow]]]  # each character's name and lines


class PaperCard:
    def __init__(self, common: Attempt, party: Sequence[Attempt]) -> None:
        self.common, self.party, self.rule, self.game = common, party, common.rule, common.game
        self.names = [attempt.attacker.name if attempt.attacker else "" for attempt in party]
        self.columns: Columns = {}
        self.stunt = Procedure(party, self.columns)
        self.plain = (
            Procedure([attempt.plain_attack for attempt in party], self.columns) if self.rule.has_stunts else None
        )
        self.procedures = [each for each in (self.stunt, self.plain) if each]
        self.open = list(dict.fromkeys(setting for each in self.procedures for setting in each.open))
        self.columns |= dict(self._other_columns())
        reads_hit_dice = AC not in self.stunt.open and not {HD, DEFENCE, FOE_SAVE}.isdisjoint(self.stunt.open)
        self.across = HD.name if reads_hit_dice else AC.name

    def _other_columns(self) -> Iterator[tuple[str, list[str]]]:
        for name in self.rule.resources:
            stores = [attempt.lookup().number(name) for attempt in self.party]
            if None not in stores:
                yield f"{called(name)} at first", list(map(str, stores))
        if any(each.rule.can_hit for each in self.procedures):
            weapons = [attempt.swung for attempt in self.party]
            yield "damage", [str(weapon or "its weapon's") for weapon in weapons]
            if self.stunt.has_criticals:
                yield "critical damage", [str(each.critical(self.game.critical) if each else "") for each in weapons]
        if any(also := list(map(_also, self.party))):
            yield "also", also

    @property
    def is_as_written(self) -> bool:
        """Whether its options are the usual ones, so that its own words about it are true."""
        return all(
            self.common.values.get(name, each.default) == each.default for name, each in self.rule.options.items()
        )

    @property
    def title(self) -> str:
        is_true = self.is_as_written or not any(map(str.isdigit, self.rule.title))
        return self.rule.title if is_true else f"The rule {self.rule.name}, with this table's options"

    def quick_tables(self) -> Iterator[Quick]:
        lines: dict[str, list[list[faces.FaceRow]]] = {
            name: [[] for _ in self.party] for name in (self.across, AC.name)
        }
        for i, attempt in enumerate(self.party):
            lines[self.across][i] += faces.face_lines(attempt, self.stunt, self.across)
            if self.plain:
                lines[AC.name][i] += faces.face_lines(attempt.plain_attack, self.plain, AC.name, "plain attack ")
                lines[self.across][i] += faces.chance_line(attempt, self.stunt, self.across)
        for across, each in lines.items():
            if rows := [(name, faces.merged(own)) for name, own in zip(self.names, each, strict=True) if own]:
                yield Quick(across, faces.ACROSS[across], rows)

    @property
    def chances_are_for(self) -> str:
        assumed = faces.chances_are_for(self.party[0], self.stunt, self.across)
        return join(assumed) if assumed else ""

    def foes(self) -> Iterator[tuple[str, list[int | None]]]:
        """A monster's numbers by its hit dice, for one that prints none."""
        for setting in (each for each in (DEFENCE, FOE_SAVE) if each in self.open):
            values = [self.party[0].adding({HD.name: hd}).lookup().number(setting.name) for hd in faces.ACROSS[HD.name]]
            if None not in values:
                yield called(setting.name), values

    def glossary(self) -> Iterator[tuple[str, str]]:
        """What each thing that the referee must supply is."""
        for setting in (each for each in self.open if each not in (AC, HD, NEEDS_HIT, DEFENCE, FOE_SAVE)):
            words = [f"{word} {number}" for word, number in setting.words.items()]
            meaning = [explain.meaning(setting)] if setting.help else []
            usual = [f"usually {setting.in_words(setting.default)}"] if setting.default is not None else []
            yield called(setting.name), "; ".join([*meaning, *([join(words, "or")] if words else []), *usual])

    def settings(self) -> Iterator[tuple[str, str]]:
        """What the card was made under: each setting's words, and its value."""
        common, facts = self.common, self.common.lookup()
        typed = [setting for setting, fact in common.facts.items() if fact.source == TYPED]
        own = [each for each in self.rule.own.values() if each.default is not None and each not in self.open]
        for setting in dict.fromkeys([*own, *typed]):
            value = facts.number(setting.name) if setting.in_formulas else common.facts.get(setting)
            words = capital(explain.meaning(setting) if setting.help else called(setting.name))
            yield words, "as each character has it" if value is None else setting.in_words(value)

    def flag(self, name: str) -> bool:
        return bool(self.common.lookup().number(name))

    @property
    def takes_modifier(self) -> bool:
        modified = self.rule.modified(True, False)
        return bool(modified.rolls) and not modified.doubt

    @property
    def has_lesser(self) -> bool:
        partial = [step.outcome for step in self.stunt.steps if step.outcome.fate == "partial"]
        return any(not each.choices or any(choice.effect == "lesser" for choice in each.choices) for each in partial)

    @property
    def stunts(self) -> list[Stunt]:
        """Those that can land under this rule, at this table."""
        repertoire = self.common.repertoire
        declared = "" in self.rule.landing or self.rule.counts_effects
        listed = {name: stunt for name, stunt in repertoire.stunts.items() if declared and repertoire.allows(name)}
        return list((listed | self.common.effects).values())


def _also(attempt: Attempt) -> str:
    """What else is built into a character's numbers, or open to it."""
    facts = attempt.lookup()
    stance = [f"stance {attempt.shifts['attack']:+} included"] if "attack" in attempt.shifts else []
    return "; ".join(
        stance + grant(attempt.facts, attempt.kind, facts.number("fighter"), facts.number("level")).describe()
    )
