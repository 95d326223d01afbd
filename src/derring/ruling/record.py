"""A finished ruling, as plain data. It is what the log keeps, so it never refers back to a rule.

Nor can it be part of a cycle, so gc=False spares the collector from walking a long log.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from derring.catalog.rules import PLAIN_ATTACK, Fate
from derring.dice.faces import Face
from derring.dice.model import Rolled
from derring.errors import join
from derring.report.blocks import Block, Cell, Table, Text
from derring.report.result import Result
from derring.text import capital

FOES_DAMAGE = "the target's damage"  # the name of that throw


def headline(fate: str, hit: bool, effects: int, critical: bool) -> str:
    with_hit = f", with a {'critical ' if critical else ''}hit" if hit else ""
    return f"{fate.upper()}{f', {effects} effects' if effects > 1 else ''}{with_hit}"


class ShownRoll(Struct, frozen=True, gc=False):
    """One roll, with all that explains it."""

    name: str
    dice: str
    faces: tuple[int, ...]
    bonuses: tuple[tuple[int, str], ...]  # each with where it came from
    total: int
    needs: str = ""
    defender: bool = False
    each: tuple[str, ...] = ()  # what each die came to, where one was rolled more than once
    summed: bool = True  # false where it is read only die by die

    @classmethod
    def of(
        cls,
        name: str,
        dice: str,
        rolled: Sequence[Rolled],
        bonuses: tuple[tuple[int, str], ...],
        total: int,
        needs: str,
    ) -> "ShownRoll":
        faces = tuple(face for die in rolled for face in die.faces)
        each = tuple(die.told for die in rolled) if len(faces) > len(rolled) else ()
        return cls(name, dice, faces, bonuses, total, needs, each=each)

    def __str__(self) -> str:
        return f"{self.title}: {self.brief}. {self.needs}".rstrip()

    @property
    def is_theirs(self) -> bool:
        return self.defender or self.name == FOES_DAMAGE

    @property
    def public(self) -> str:
        """The same, with nothing that gives away the target's numbers."""
        return f"{self.title} is hidden." if self.is_theirs else f"{self.title}: {self.brief}."

    @property
    def title(self) -> str:
        name = self.name.replace("_", " ")
        return f"The target's {'roll' if name == 'defender' else name}" if self.defender else capital(name)

    @property
    def brief(self) -> str:
        bonus = sum(amount for amount, _ in self.bonuses)
        if not self.summed or (len(self.each) == 1 and not bonus and self.each[0].startswith(f"{self.total} ")):
            return self._shown
        if bonus:
            return f"{self._shown}, and {bonus:+} makes {self.total}"
        return self._shown if self.faces in ((), (self.total,)) else f"{self._shown}, which makes {self.total}"

    @property
    def working(self) -> str:
        bonuses = "".join(f" {amount:+}{f' ({why})' if why else ''}" for amount, why in self.bonuses)
        return f"{self._shown}{bonuses} = {self.total}"

    @property
    def _shown(self) -> str:
        verb = "show" if " and " in self.dice else "shows"
        return f"{self.dice} {verb} {join(self.each or self.faces)}" if self.faces else self.dice


class Landed(Struct, frozen=True, gc=False):
    """A stunt that has taken effect."""

    stunt: str
    form: str
    on: str  # target or attacker
    lasting: str  # what lasts of it, if anything does
    attack: int = 0  # of that, what a later ruling reads
    ac: int = 0
    disarm: bool = False


class Aftermath(Struct, frozen=True, gc=False):
    """What happens once the dice have fallen and any choice is made. Its fields are those of a ruling."""

    damage: int | None
    damage_taken: int | None
    damage_roll: str | None
    landed: tuple[Landed, ...]
    dice: tuple[Face, ...]
    throws: tuple[ShownRoll, ...]
    consequences: tuple[str, ...]
    picks: tuple["Offered", ...]
    to_pick: int
    prompts: tuple[str, ...]
    blows: tuple[int, int] | None
    spent: dict[str, int] = {}
    secrets: tuple[str, ...] = ()


class Offered(Struct, frozen=True, gc=False, omit_defaults=True):
    name: str
    say: str
    then: Aftermath | None = None  # of a choice that is open: its dice are rolled now, so choosing again gains nothing
    deals_damage: bool = False  # of a further effect
    landed: Landed | None = None  # the same


class Ruling(Result, frozen=True, gc=False):
    stunt: Fate
    hit: bool
    effects: int
    rule: str
    game: str
    attempt: str  # the player's words
    attacker: str
    target: str
    say: str
    listed: str | None = None  # the stunt that the words were taken for
    unlisted: bool = False  # they were taken for none. The first release's log says neither
    armour: str = ""  # the target's, where the game counts down
    critical: bool = False
    damage: int | None = 0  # all that the target takes; None where dice are left to the player
    damage_taken: int | None = 0  # the same for the attacker
    damage_roll: str | None = None
    landed: tuple[Landed, ...] = ()
    spent: dict[str, int] = {}  # of each resource
    foe_stores: tuple[str, ...] = ()  # those of them that are the target's
    dice: tuple[Face, ...] = ()
    real_dice: bool = False  # their faces were typed in
    throws: tuple[ShownRoll, ...] = ()
    consequences: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()  # the parts of those that tell of the target's armour or stores
    chooser: str = "player"
    choices: tuple[Offered, ...] = ()
    choice: str | None = None
    picks: tuple[Offered, ...] = ()  # the further effects on offer
    to_pick: int = 0
    prompts: tuple[str, ...] = ()
    inputs: dict[str, int | bool] = {}
    unused: tuple[int, ...] = ()
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # where each number came from
    why: bool = False  # whether its report gives the notes
    blows: tuple[int, int] | None = None  # of a manoeuvre that passed its check: how many land, and of how many
    can_miss: bool = True  # false for a plain attack in a game that has no roll to hit
    forbidden: bool = False
    impossible: bool = False  # it is forbidden because it cannot affect the target
    if_hit_needed: "Ruling | None" = None  # the other answer, where the words leave that open

    def after(self, aftermath: Aftermath) -> "Ruling":
        return replace(self, **{field: getattr(aftermath, field) for field in aftermath.__struct_fields__})

    def choosing(self, name: str | None) -> "Ruling":
        """The ruling with one of its open choices made."""
        then = next((option.then for option in self.choices if option.name == name), None)
        return replace(self.after(then) if then else self, choice=name)

    def picking(self, names: list[str]) -> "Ruling":
        """The ruling with further effects picked. Any damage that they add is left to the player."""
        picked = [option for option in self.picks if option.name in names]
        lines = (f"{capital(option.name)} is picked: {option.say}." for option in picked)
        landed = (option.landed for option in picked if option.landed)
        ruling = replace(self, landed=(*self.landed, *landed), consequences=(*self.consequences, *lines))
        if not any(option.deals_damage for option in picked):
            return ruling
        return replace(ruling, damage_taken=None) if self.stunt == "reversal" else replace(ruling, damage=None)

    def public(self, words: str) -> str:
        """Some of its words, without what they tell of the target's armour or stores."""
        parts = (self, self.if_hit_needed, *(option.then for option in self.choices))
        for secret in sorted((secret for part in parts if part for secret in part.secrets), key=len, reverse=True):
            words = words.replace(secret, "")
        return words

    @property
    def heading(self) -> str:
        who = f"{self.attacker} tries" if self.attacker else "You try"
        what = f'"{self.attempt}"' if self.attempt else "an attack" if self.rule == PLAIN_ATTACK else "a stunt"
        taken = " (no listed stunt)" if self.unlisted else f" (taken as {self.listed})" if self.listed else ""
        return f"{who} {what}{taken}{f' against {self.target}' if self.target else ''}"

    @property
    def verdict(self) -> str:
        if self.forbidden:
            return "IT CANNOT BE DONE" if self.impossible else "FORBIDDEN"
        if self.stunt == "failure" and self.rule == PLAIN_ATTACK:
            return "CRITICAL HIT" if self.critical else "HIT" if self.hit or not self.can_miss else "MISS"
        return headline(self.stunt, self.hit, self.effects, self.critical)

    @property
    def spoken(self) -> str:
        """What the referee reads out after the verdict."""
        return f"Of your {self.blows[1]} attacks, {self.blows[0] or 'none'} hit." if self.blows else self.say

    def report(self) -> list[Block]:
        armour = f" The target has {self.armour}." if self.armour else ""
        blocks: list[Block] = [Text(f"{capital(self.heading)}.{armour}", "title")]
        blocks += [Text(str(throw), "item") for throw in self.throws]
        if other := self.if_hit_needed:
            blocks += self._answer("If it needs no attack roll: ")
            further = [Text(str(throw), "item") for throw in other.throws if throw not in self.throws]
            verdict, *rest = other._answer("If it must also hit: ")
            blocks += [verdict, *further, *rest]
        else:
            blocks += self._answer("")
        blocks += [Text(line, "note") for line in self.cautions]
        return [*blocks, Text("Why:"), *(Text(line, "item") for line in self.reasons())] if self.why else blocks

    def _answer(self, lead: str) -> Iterator[Block]:
        yield Text(f"{lead}{self.verdict}. {self.spoken}".strip(), "verdict")
        yield from (Text(line, "item") for line in self.consequences)
        if self.choices and not self.choice:
            yield Text(f"The {self.chooser} chooses:")
            yield from (Text(f"{option.name}: {option.say}", "item") for option in self.choices)
        if self.to_pick:
            yield Text(f"The {self.chooser} picks {self.to_pick} of these effects:")
            yield from (Text(f"{option.name}: {option.say}", "item") for option in self.picks)
        yield from map(Text, self.prompts)

    def reasons(self) -> list[str]:
        """Where each number came from."""
        workings = [f"{throw.title}: {throw.working}." for throw in self.throws if any(why for _, why in throw.bonuses)]
        return [f"The rule is {self.rule}, and the game is {self.game}.", *workings, *self.notes]

    def cells(self) -> dict[str, Cell]:
        """The ruling as one row of a spreadsheet."""
        return {
            "rule": self.rule,
            "game": self.game,
            "who": self.attacker,
            "against": self.target,
            "words": self.attempt,
            "listed": self.listed,
            "result": "forbidden" if self.forbidden else self.stunt,
            "hit": self.hit,
            "critical": self.critical,
            "effects": self.effects,
            "choice": self.choice,
            "modifier": self.inputs.get("modifier", 0),
            "damage": self.damage,
            "damage taken": self.damage_taken,
            "what happened": " ".join([self.spoken, *self.consequences]).strip(),
            "real dice": self.real_dice,
        }

    def faces(self) -> dict[str, Cell]:
        return {f"die {number}": rolled.face for number, rolled in enumerate(self.dice, 1)}

    def sheet(self) -> Table:
        row = self.cells() | self.faces()
        return Table(list(row), [list(row.values())])
