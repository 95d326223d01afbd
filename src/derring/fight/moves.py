"""Consequences as rows: each is one blow on one creature, and says what comes next."""

from collections.abc import Iterator, Sequence
from typing import Literal, assert_never

from msgspec import Struct
from msgspec.structs import replace

from derring.attempt.consequence import (
    Afflict,
    Again,
    Choose,
    Option,
    Pick,
    Spend,
    Stakes,
    Step,
    Strike,
    resolve,
    resolve_again,
)
from derring.catalog.rules import Role, Verdict
from derring.catalog.stunts import Stunt
from derring.fight.plan import Member

Move = Literal["plain"] | Stunt | Again


class Row(Struct, frozen=True, cache_hash=True):
    strike: Strike | None = None
    afflicts: tuple[Afflict, ...] = ()
    back: bool = False  # both fall on the actor
    fan: Again | None = None  # queued before the strike, while the target still stands among the others
    then: tuple["Row", ...] = ()  # next, on the same target; of several, one is chosen
    chooser: Role = "attacker"
    spent: tuple[Spend, ...] = ()
    rolled: Move | None = None  # the move whose dice led here
    lands: bool = False  # it makes the stunt a success
    undecided: bool = False  # a later blow may still do so
    choice: str = ""  # the one that led here
    say: str = ""

    def onward(self) -> Iterator["Row"]:
        """This row, and all that can follow it on the same target."""
        yield self
        for row in self.then:
            yield from row.onward()


class Moves:
    """The rows of one actor with one weapon on one target."""

    def __init__(self, stakes: Stakes, actor: Member, target: Member) -> None:
        self.stakes, self.actor, self.target = stakes, actor, target

    def plain(self, verdict: Verdict) -> Row:
        """For stakes of the plain attack."""
        return replace(self.chain(resolve(self.stakes, verdict).steps), rolled="plain", say=self._told(verdict))

    def stunt(self, verdict: Verdict) -> Row:
        consequence = resolve(self.stakes, verdict)
        if picks := self.picks(consequence.steps):
            consequence = resolve(replace(self.stakes, picks=(*self.stakes.picks, *picks)), verdict)
        row, (fate, hit, _) = self.chain(consequence.steps), consequence.result
        undecided = fate == "failure" and bool(row.fan and row.fan.rolled)
        say: str = "too few effects for that" if consequence.out_of_reach else fate
        say += ", with a hit" if hit else ""
        return replace(row, rolled=self.stakes.stunt, lands=fate == "success", undecided=undecided, say=say)

    def again(self, again: Again, attack: Verdict | None) -> Row:
        row = self.chain(resolve_again(self.stakes, again, attack))
        if attack:
            return replace(row, rolled=again, lands=bool(row.afflicts), say=self._told(attack))
        return row if again.back else replace(row, say="lands another blow" if row.strike else "does no harm")

    def picks(self, steps: Sequence[Step]) -> list[str]:
        """The further effects that would do something, strongest first."""
        found: list[str] = []
        for step in steps:
            if isinstance(step, Choose):
                found += [name for option in step.options for name in self.picks(option.steps)]
            elif isinstance(step, Pick):
                found += [offer.stunt.name for offer in step.offered if self.is_useful(offer)]
        return found

    def is_useful(self, offer: Afflict) -> bool:
        victim, effect = self.stakes.attacker if offer.back else self.stakes.target, offer.effect
        return bool(effect.damage or effect.condition or offer.stunt.several or (effect.bypass and victim.reduction))

    def considered(self, choose: Choose) -> Sequence[Option]:
        chooser = self.target if choose.chooser == "defender" else self.actor
        if chosen := choose.named(chooser.choice):
            return [chosen]
        return choose.options if chooser.policy == "best" else choose.options[:1]

    def chain(self, steps: Sequence[Step]) -> Row:
        """The first row of these steps, which holds the others."""
        first, spent = self._linked(steps), tuple(step for step in steps if isinstance(step, Spend))
        return replace(first, spent=spent) if spent else first

    def _linked(self, steps: Sequence[Step]) -> Row:
        blows = {
            False: Row(say="follows through"),
            True: Row(back=True, say="suffers in return"),
        }  # on the target, and on the actor
        fans, more = [], []
        for step in steps:
            match step:
                case Choose():
                    return self.choice(step)
                case Strike() if blows[step.back].strike:
                    more.append(Row(step, back=step.back, say=blows[step.back].say))
                case Strike():
                    blows[step.back] = replace(blows[step.back], strike=step)
                case Afflict():
                    blows[step.back] = replace(blows[step.back], afflicts=(*blows[step.back].afflicts, step))
                case Again():
                    fans.append(step)
                case Pick() | Spend():
                    pass  # no pick that is left would do anything, and the first row pays
                case _:
                    assert_never(step)
        rows = [row for row in blows.values() if row.strike or row.afflicts] + more or [Row()]
        if fans:
            rows[:1] = [*(Row(fan=fan) for fan in fans[1:]), replace(rows[0], fan=fans[0])]
        first = rows.pop()
        while rows:
            first = replace(rows.pop(), then=(first,))
        return first

    def choice(self, choose: Choose) -> Row:
        rows = [replace(self.chain(each.steps), choice=each.name) for each in self.considered(choose)]
        return rows[0] if len(rows) == 1 else Row(then=tuple(rows), chooser=choose.chooser)

    def _told(self, attack: Verdict) -> str:
        can_miss = any(outcome.strikes for outcome in self.stakes.plain)
        return (
            "lands a critical" if attack.critical else "hits" if attack.hit else "misses" if can_miss else "this roll"
        )
