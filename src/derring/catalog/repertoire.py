"""The stunts that a table knows and allows, and which of them a player's words mean."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from derring.catalog.rules import Rule
from derring.catalog.stunts import Stunt, shipped_stunts
from derring.errors import InputError, join, nearest, place, quote, suggest
from derring.text import key, one_of

if TYPE_CHECKING:
    from derring.catalog.phrases import Sentence

NONE = "none"  # as the name of a stunt: none of the listed ones


class Repertoire:
    def __init__(self, own: Mapping[str, Stunt], allowed: tuple[str, ...] = ()) -> None:
        self.own, self.allowed = own, allowed

    @cached_property
    def stunts(self) -> Mapping[str, Stunt]:
        return {**shipped_stunts(), **self.own}

    def allows(self, name: str) -> bool:
        return not self.allowed or key(name) in self.allowed

    def specials(self) -> list[Stunt]:
        """Those that may be picked as further effects."""
        return [stunt for stunt in self.stunts.values() if stunt.special and self.allows(stunt.name)]

    def named(self, name: str) -> Stunt:
        """The listed stunt of that name."""
        called = (stunt for stunt in self.stunts.values() if key(name) in map(key, stunt.called))
        if found := self.stunts.get(key(name)) or next(called, None):
            return found
        raise InputError(f"There is no listed stunt {quote(name)}. {suggest(key(name), self.stunts)}")

    def effects(self, rule: Rule) -> dict[str, Stunt]:
        """The stunts that a rule's outcomes name. The table's own beat the rule's, and those beat the shipped ones."""
        found = {}
        for outcome in (outcome for outcome in rule.outcomes if outcome.effect):
            with place(outcome.where._replace(words=f"{outcome.where.words}, effect")):
                name = outcome.effect
                found[name] = self.own.get(name) or rule.stunts.get(name) or self.named(name)
        return found

    def check_stunts(self, rule: Rule) -> None:
        """Refuse a rule that names a stunt which this table does not know."""
        self.effects(rule)
        with place(f"{rule.name}, needs"):
            for name in rule.needs:
                one_of(name, [*self.stunts, *rule.stunts], "listed stunt")

    def declared(self, words: str, name: str | None = None, actor: str = "", foe: str = "") -> Stunt:
        """The stunt that is tried: the one named outright, or else the one that the words mean."""
        if name is None:
            stunt = self.meant(words, actor, foe)
        elif key(name) == NONE and NONE not in self.stunts:
            stunt = Stunt(words)
        else:
            stunt = self.named(name)
        if not self.allows(stunt.name):
            raise InputError(
                f"This table keeps to a list of stunts, and {quote(stunt.name)} is not on it. "
                + suggest(stunt.name, self.allowed)
            )
        return stunt

    def meant(self, words: str, actor: str = "", foe: str = "") -> Stunt:
        """The one listed stunt that the words say is being done. Any other words are a stunt of their own."""
        if key(words) in self.stunts:
            return self.stunts[key(words)]
        from derring.catalog.phrases import Sentence

        sentence = Sentence(words, actor, foe)
        found = [(span, stunt) for stunt in self.stunts.values() for span in _spans(sentence, stunt)]
        # "Shove him prone" holds "shove him", and wins over it. A table's own stunt wins over its equal.
        named = {stunt.name: stunt for span, stunt in found if not any(_beats(rival, (span, stunt)) for rival in found)}
        if len(named) == 1:
            (stunt,) = named.values()
            if stunt.needs_hit or not sentence.strikes:
                return stunt
            return Stunt(words, f"These words name {stunt.name} and a blow as well, so the effect is yours to rule.")
        if named:
            about = f"These words name {join(named)}, so the effect is yours to rule."
            return Stunt(words, about, needs_hit=any(stunt.needs_hit for stunt in named.values()))
        verbs = (sentence.words[start] for start in sentence.starts)
        near = next(filter(None, (nearest(verb, self.stunts, 0.75) for verb in verbs if verb not in self.stunts)), None)
        return Stunt(words, f'Did you mean "{near}"?' if near else "")


def _spans(sentence: "Sentence", stunt: Stunt) -> Iterator[range]:
    yield from sentence.spans(stunt.phrases)
    for name in (stunt.name, *stunt.called):
        yield from sentence.spans_alone(name)
        if stunt.own:
            yield from sentence.spans_of_own(name)


def _beats(one: tuple[range, Stunt], other: tuple[range, Stunt]) -> bool:
    (wider, mine), (span, theirs) = one, other
    if wider == span:
        return mine.own and not theirs.own
    return wider.start <= span.start and span.stop <= wider.stop
