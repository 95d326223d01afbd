"""A fight as its file and the command line describe it, with each combination of the settings that are compared."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod

from msgspec.structs import replace

from derring import limits
from derring.attempt.stored import choose_rule, stored_facts
from derring.audience import either, with_value
from derring.catalog.games import Playing
from derring.catalog.repertoire import Repertoire
from derring.catalog.rule_file import rule_with
from derring.catalog.rules import PLAIN_ATTACK, Rule
from derring.dice.model import Dice
from derring.dice.weights import dice_weights
from derring.errors import AmbiguousError, FileError, InputError, LimitError, join, place, quote
from derring.fight.idle import refuse_idle
from derring.fight.plan import Layers, Member, Plan, enlist
from derring.formula.amounts import parse_dice
from derring.roster.counts import split_name
from derring.roster.creature import Creature
from derring.roster.names import Named, pasted
from derring.roster.table import TableLike, is_character, load_table, starter
from derring.settings import registry
from derring.settings.kinds import Counting
from derring.settings.model import TYPED, Facts, Task, settle
from derring.settings.reading import OWN_TACTICS, TOP, Entries, entries
from derring.settings.registry import ANY, CHOICE, COUNT, HP, POLICY, STUNT
from derring.text import key, plain

Names = str | Sequence[str] | None
Combination = dict[str, int]  # for each setting that was typed, which of its values is meant
Labels = dict[str, int | str]
Sides = Sequence[Sequence[str | Creature]]  # who is named for the party and for the foes
FOES = "foes"  # the label of a sweep of them
_WHICH_FOES = "--vs"  # in a variant; no setting can have this name
_AND_OTHERS = r"[;\n]|(?:,| and|, and) (?=\d+ |\d*d\d|an? )"  # 4 orcs and an ogre
_TOO_MANY = limits.VARIANTS + 1
_THEIRS = {POLICY: registry.FOE_POLICY, STUNT: registry.FOE_STUNT, CHOICE: registry.FOE_CHOICE}


class Setup:
    def __init__(self, fight: TableLike, table: TableLike, party: Names, foes: Names, settings: Entries) -> None:
        self.file = load_table(fight or table or starter())
        self.names = load_table(table) if fight and table else self.file
        self.party: Sequence[str | Creature] = _names(party)
        self.foes: Sequence[Sequence[str | Creature]] = _alternatives(_names(foes))
        self.written = {name: value for name, value in entries(settings).items() if not _is_empty(value)}
        self.rules = _listed("rule", self.written.get("rule"))
        self.games = _listed("game", self.written.get("game"))
        self.chosen = [
            choose_rule(rule or (None if self.file.rule else PLAIN_ATTACK), self.file) for rule in self.rules
        ]
        own = (setting for rule, _ in self.chosen for setting in rule.own.values())
        TOP.plus(own).check(self.written.keys() - {"rule", "game"}, rule_with)
        self.repertoire = Repertoire(
            {**self.names.repertoire.own, **self.file.repertoire.own}, self.file.repertoire.allowed
        )

    def be_instructive(self) -> None:
        """Where nobody was told when to stunt, set never beside best. Where no stunt was named, let it be any."""
        members = [
            entry for table in (self.file, self.names) for side in ("party", "foes") for _, entry in table.members(side)
        ]
        given = {name for written in (self.written, self.file.settings, *members) for name in written}
        if given.isdisjoint((POLICY.name, registry.FOE_POLICY.name)) and any(
            rule.has_stunts for rule, _ in self.chosen
        ):
            self.written[POLICY.name] = ["never", "best"]
            self.written |= {} if STUNT.name in given else {STUNT.name: ANY}

    def plans(self, task: Task) -> list[tuple[Plan, Labels]]:
        """Each fight that is asked for, with the settings that tell it from the others."""
        sizes = {_WHICH_FOES: len(self.foes)} | {name: self._size(name) for name in self.written}
        if not 0 < prod(sizes.values()) <= limits.VARIANTS:
            raise LimitError(f"A playtest may have {limits.VARIANTS} rows, one for each mix of values. Give fewer.")
        variants = [dict(zip(sizes, chosen, strict=True)) for chosen in product(*map(range, sizes.values()))]
        plans = [self._plan(variant) for variant in variants]
        refuse_idle(task, [plan for plan, _ in plans])
        return plans

    def _playing(self, number: int) -> Playing:
        """One game serves every rule of a sweep, or the comparison would not be fair."""
        return self.file.playing(self.games[number], self.chosen[0][0].game)

    def _values(self, name: str, rule: Rule, playing: Playing) -> Sequence[object]:
        _, kind = rule.vocabulary.spellings[name]
        return kind.each(name, self.written[name], playing.counting)

    def _size(self, name: str) -> int:
        if name in ("rule", "game"):
            return len(self.rules if name == "rule" else self.games)
        return min(
            len(self._values(name, rule, self._playing(0))) for rule, _ in self.chosen if name in rule.vocabulary
        )

    def _plan(self, variant: Combination) -> tuple[Plan, Labels]:
        (rule, options), playing = self.chosen[variant.get("rule", 0)], self._playing(variant.get("game", 0))
        typed, labels = rule.vocabulary.read(options, TYPED, playing.counting, sweeps=False), Labels()
        foes = self.foes[variant.pop(_WHICH_FOES)]
        labels |= {FOES: join(foes)} if len(self.foes) > 1 else {}
        for name, number in variant.items():
            if name in ("rule", "game"):
                labels[name] = str((self.rules if name == "rule" else self.games)[number])
                continue
            owner = (
                rule if name in rule.vocabulary else next(each for each, _ in self.chosen if name in each.vocabulary)
            )
            setting, value = owner.vocabulary.setting(name), self._values(name, owner, playing)[number]
            labels[setting.name] = value if isinstance(value, int) else setting.kind.shown(value)
            if setting in typed and typed.get(setting) != value:
                raise InputError(f"{setting.name} is given twice, once as {name}={self.written[name]}. Keep one.")
            typed = settle(typed, Facts.of(setting, value, TYPED)) if owner is rule else typed
        return self.plan(rule, playing, typed, (self.party, foes)), labels

    def plan(self, rule: Rule, playing: Playing, typed: Facts, sides: Sides | None = None) -> Plan:
        layers = Layers(stored_facts(self.file, rule, playing).facts, typed)
        if swept := next(iter(layers.stored.sweeps), None):
            raise InputError(
                f"{self.file.name}: a fight's file takes one value for {swept.name}. Type a range instead."
            )
        members = [
            self._with_tactics(
                replace(enlist(creature, side, rule, playing.game, layers), number=number), creature, rule, layers
            )
            for side, named in enumerate(sides or (self.party, self.foes[0]))
            for creature, number in self.creatures(side, named, playing)
        ]
        if len({member.side for member in members if member.policy == "best"}) > 1:
            raise InputError("Only one side can play best. Give the other a policy such as renew.")
        if len(members) > limits.KINDS or sum(len(member.hp) for member in members) > limits.COMBATANTS:
            raise LimitError(
                f"A fight may have {limits.KINDS} entries and {limits.COMBATANTS:,} combatants. Use count."
            )
        facts = settle(layers.stored, typed)
        targets = facts[registry.TARGETS], facts.get(registry.FOE_TARGETS) or facts[registry.TARGETS]
        return Plan(rule, playing, self.repertoire, layers, tuple(members), targets)

    def _with_tactics(self, member: Member, creature: Creature, rule: Rule, layers: Layers) -> Member:
        """Its own tactics beat those at the top of the file, and what is typed beats both."""

        def of_side(facts: Facts) -> Facts:
            return settle(*(facts.renamed(_THEIRS[each] if member.side else each, each) for each in _THEIRS))

        with place(creature.name):
            own = OWN_TACTICS.read(OWN_TACTICS.known(creature.written), creature.source, Counting(), sweeps=False)
        party = settle(layers.stored, layers.typed).renamed(STUNT, STUNT)  # the foes' too, unless they have another
        given = settle(of_side(layers.stored), own, of_side(layers.typed))
        facts = settle(party, given)
        policy, words = facts[POLICY], facts[STUNT]
        tries = policy != "never" and rule.has_stunts
        is_any = key(words) == ANY and ANY not in self.repertoire.stunts
        if is_any and tries and policy != "best":
            remedy = f"Name a stunt for {creature.name} to try {policy}."
            raise InputError(f"With {with_value('stunt', ANY)} only best can pick one. {remedy}")
        if is_any:
            stunts = [stunt for name, stunt in self.repertoire.stunts.items() if self.repertoire.allows(name)]
        elif tries or (STUNT in given and (member.side or given.source(STUNT) != layers.stored.source(STUNT))):
            meant = self.repertoire.declared(words)
            stunts = [meant if meant.listed else self.repertoire.named(words)]  # which says that it has no effects
        chosen = tuple(stunts) if tries else ()
        return replace(member, policy=policy, stunts=chosen, any_stunt=is_any and tries, choice=facts.get(CHOICE))

    def creatures(
        self, side: int, named: Sequence[str | Creature], playing: Playing
    ) -> Iterator[tuple[Creature, Dice | None]]:
        """Each entry of a side, with the dice for its number if that is rolled."""
        for text in named:
            if isinstance(text, Creature):
                yield text, None
                continue
            number, rest = _rolled(text)
            blocks = [] if is_character(split_name(rest)[0], playing.game) else pasted(rest)
            for _, make in blocks:
                yield _so_many(make(playing), number.most if number else None), number
                number = None  # the dice were for the first
            for part in (
                self._beside(text, blocks) if blocks else filter(None, map(str.strip, re.split(_AND_OTHERS, text)))
            ):
                number, rest = _rolled(part)
                name, count = split_name(re.sub("^an? ", "", rest))
                found = self.names.find(name, playing, is_foe=bool(side))
                count = None if key(found.name) == key(rest) else count  # the 3 of "3 Headed Dog" is no count
                yield _so_many(found, number.most if number else count), number
        if not named:
            kind = ("party", "foes")[side]
            listed = self.file.side(kind, self.names) or (self.names.side(kind) if side == 0 else [])
            if not listed:
                raise FileError(
                    either(
                        f"{self.file.name} has no {kind}. Add [[{kind}]] tables, or use {('--as', '--vs')[side]}.",
                        f"Choose the {kind}.",
                    )
                )
            yield from ((make(playing), None) for _, make in listed)

    def _beside(self, text: str, blocks: Sequence[Named]) -> list[str]:
        """Lines such as "3 orcs" that stand among pasted stat blocks, and are the name of none of them."""
        taken = {key(block.name) for block in blocks}
        lines = {
            line: key(split_name(re.sub("^an? ", "", _rolled(line)[1]))[0])
            for line in map(str.strip, text.splitlines())
        }
        short = {
            line: name for line, name in lines.items() if re.fullmatch(r"(?:[\dd+-]+ )?[^\W\d][^:,;.\d]{1,30}", line)
        }
        others = {line: name for line, name in short.items() if name not in taken}
        known = set(map(key, self.names.monster_names)) if others else set()
        return [line for line, name in others.items() if line[0].isdigit() or name in known]


def _rolled(text: str) -> tuple[Dice | None, str]:
    """Any dice for their number, as in "2d6 orcs", and the rest of the words."""
    dice = re.match(r"(?i) *(\d*d\d+(?: ?[-+\u2212\u2013] ?\d+)?) +(?=[^\W\d])", text)
    if not dice:
        return None, text
    if min(dice_weights(number := parse_dice(dice[1]))) < 1:
        raise InputError(f"{quote(text)} could be nobody at all. Use dice that come to at least 1.")
    return number, text[dice.end() :]


def _so_many(creature: Creature, count: int | None) -> Creature:
    if count is None:
        return creature
    points = creature.facts.sure.get(HP)
    alike = Facts.of(HP, points[:1] if points else None, creature.source)
    return replace(creature, facts=settle(creature.facts, alike, Facts.of(COUNT, count, creature.source)))


def _alternatives(foes: list[str]) -> list[list[str]]:
    """Each side that is meant: "8 orcs | 2 ogres" is two, and "4..6 orcs" is three. A pasted table is left whole."""

    def counted(text: str) -> list[str]:
        span = re.search(
            r"(?:^|(?<=, )|(?<= and )) *(\d{1,4}) ?(?:\.\.\.?|-| to ) ?(\d{1,4})(?= +[^\W\d])", plain(text)
        )
        if not span or (span.start() and pasted(text)):
            return [text]
        if "-" in span[0]:
            low, high = span.groups()
            raise AmbiguousError(f"{quote(text)} could be a sweep or a roll. Write {low}..{high}, or dice such as 2d6.")
        head, tail, (low, high) = (
            plain(text)[: span.start()],
            plain(text)[span.end() :],
            sorted(map(int, span.groups())),
        )
        return list(islice((whole for n in range(low, high + 1) for whole in counted(f"{head}{n}{tail}")), _TOO_MANY))

    def split(text: str) -> list[str]:
        parts = [part.strip() for part in text.split("|")]
        is_sweep = all(parts) and "\n" not in text.strip() and (not pasted(text) or all(map(pasted, parts)))
        return [each for part in (parts if is_sweep else [text]) for each in counted(part)]

    return list(map(list, islice(product(*map(split, foes)), _TOO_MANY)))


def _is_empty(given: object) -> bool:
    return isinstance(given, list | tuple) and not given


def _names(given: object) -> list[str]:
    names = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    for name in names:
        if not isinstance(name, str):
            raise InputError(f'Name a character or monster in words, such as "fighter 4", not {quote(name)}.')
    return list(map(str, names))


def _listed(name: str, given: object) -> list[object]:
    """The rules or games to compare. In m74,level:target=19,cap=15 an option stays with the rule before it."""
    if not isinstance(given, str):
        return list(given) if isinstance(given, list | tuple) else [given]
    parts: list[str] = []
    for part in (given if name == "rule" else plain(given)).split(","):
        if parts and "=" in part.partition(":")[0]:
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return [part.strip() for part in parts]
