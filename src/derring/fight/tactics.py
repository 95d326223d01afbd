"""When one member of a fight tries a stunt, and how that is put into words."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from derring.catalog.stunts import Stunt
from derring.errors import join
from derring.fight.plan import Member, Plan
from derring.text import capital

POLICY_WORDS = {
    "never": "no stunts",
    "best": "the best play",
    "renew": "stunts when the foe is free of them",
    "first": "a stunt on the first turn",
    "always": "stunts at every chance",
}


class Tactic(Struct, frozen=True, cache_hash=True):
    """A named policy, with the further conditions that a search may add to it."""

    policy: str = "never"
    stunt: Stunt | None = None
    choice: str | None = None  # where the member's choice was left open
    over: int = 0  # the target has more hit points than this
    within: int = 0  # and, unless it is 0, no more than this
    health: Literal["", "unhurt", "bloodied"] = ""  # the actor's own
    target: int | None = None  # only that entry of the fight
    crowd: int = 0  # at least that many enemies stand

    @classmethod
    def of(cls, member: Member) -> "Tactic":
        """The one that was set for a member."""
        return cls(member.policy, member.stunts[0]) if member.stunts else cls()

    @property
    def conditions(self) -> int:
        return sum(map(bool, (self.over, self.within, self.health, self.target is not None, self.crowd)))


Tactics = tuple[Tactic, ...]  # one for each member


def _when(tactic: Tactic, plan: Plan) -> str:
    target = "the target" if tactic.target is None else plan.members[tactic.target].creature.name
    clauses = {
        f"{target} is not already under it": tactic.policy == "renew",
        f"facing {target}": tactic.target is not None and tactic.policy != "renew",
        f"the target has over {tactic.over} hit points": tactic.over,
        f"the target has {tactic.within} hit points or fewer": tactic.within,
        "they have over half their own hit points": tactic.health == "unhurt",
        "they are down to half their own hit points": tactic.health == "bloodied",
        f"at least {tactic.crowd} enemies stand": tactic.crowd,
    }
    held = [words for words, is_held in clauses.items() if is_held]
    if tactic.policy == "first":
        return f"on the first turn only{f', if {join(held)}' if held else ''}"
    return f"whenever {join(held)}" if held else "at every chance"


def in_words(plan: Plan, tactics: Tactics, searched: Sequence[int]) -> Iterator[str]:
    """What the members do whose tactics were searched for."""
    alike: dict[Tactic, list[Member]] = {}
    for kind in searched:
        alike.setdefault(tactics[kind], []).append(plan.members[kind])
    for tactic, members in alike.items():
        who = join(f"each {each.creature.name}" if len(each.hp) > 1 else each.creature.name for each in members)
        is_everybody = 2 < len(members) == len(searched)
        who, ending = "everybody" if is_everybody else who, "ies" if is_everybody or len(members) == 1 else "y"
        if tactic.stunt:
            yield f"{capital(who)} tr{ending} {tactic.stunt.name} {_when(tactic, plan)}."
        if tactic.choice:
            whose = "they choose" if tactic.stunt else f"the choice of {who} is"
            yield f'On a partial result, {whose} "{tactic.choice}".'
    if not any(tactic.stunt for tactic in alike):
        stunts = {stunt.name: None for kind in searched for stunt in plan.members[kind].stunts}
        yield f"No way was found to gain by {join(stunts, 'or') if 0 < len(stunts) < 3 else 'a stunt'}, so all attack."
    elif not all(tactic.stunt for tactic in alike):
        yield "The others attack."
