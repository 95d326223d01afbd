"""The `trial` command: a rule, played at its best in even fights."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from derring import files, links
from derring.attempt.stored import choose_rule
from derring.audience import in_a_row
from derring.catalog.definitions import is_path
from derring.catalog.games import Playing
from derring.catalog.repertoire import Repertoire
from derring.catalog.rules import Rule
from derring.errors import InputError, LimitError, MissingError, join
from derring.fight.arena import Compiled
from derring.fight.assumptions import numbers, of_rule, of_stunts
from derring.fight.best import Ready, make_ready
from derring.fight.plan import Plan
from derring.fight.playtest import read_fights
from derring.fight.setup import Names, Setup
from derring.fight.simulator import some_seed
from derring.fight.tactics import Tactics
from derring.fight.workers import Workers
from derring.roster.creature import Creature
from derring.roster.table import TableLike, load_table, starter
from derring.settings.kinds import Number
from derring.settings.model import TYPED, AnySetting, Facts, Task, settle
from derring.settings.reading import entries
from derring.settings.registry import AC, ATTACK, CLEAVE, FOE_POLICY, HD, LEVEL, MORALE, POLICY, STUNT
from derring.study.check import bearing_on_check, check
from derring.text import key
from derring.trials.cast import Foes, design, sized, twins, usual_party
from derring.trials.findings import Trial, post_kind
from derring.trials.record import TrialRow
from derring.trials.worth import Scale

_SIZING = 2_500  # fights at each size that is tried
_SEARCH = 2  # fights to find tactics, for each that measures them
_SHORT_LIST = 5  # of allowed stunts, that is tried whole
_MOST_ROWS = 600
_ITS_OWN = {name for each in (POLICY, MORALE, AC, HD) for name in (each.name, *each.also)}  # what a trial sets itself


def _typed(*values: tuple[AnySetting, object]) -> Facts:
    return settle(*(Facts.of(setting, value, TYPED) for setting, value in values))


class _Hearing:
    def __init__(self, setup: Setup, plan: Plan, fights: int, seed: int) -> None:
        """`plan` is any of the trial's fights, for its rule, its game and what was typed."""
        self.setup, self.rule, self.playing, self.fights, self.seed = setup, plan.rule, plan.playing, fights, seed
        self.typed = settle(plan.layers.typed, _typed((MORALE, False)))
        self.has_bonus = ATTACK.name in plan.attempt(plan.members[0], plan.members[-1]).plain_attack.survey(True).known
        self.done = 0
        self.assumed: dict[tuple[object, ...], list[str]] = {}

    def plan(self, party: Sequence[Creature], foes: Foes, *values: tuple[AnySetting, object]) -> Plan:
        sides = party, [foes.creature(self.playing)]
        return self.setup.plan(self.rule, self.playing, settle(self.typed, _typed(*values)), sides)

    def wins(self, plan: Plan, fights: int, workers: Workers) -> float:
        simulator, tactics, _ = make_ready(plan, self.seed, fights, workers)
        return simulator.play(tactics, fights)[0][0] / fights

    def bare(self, party: Sequence[Creature], foes: Foes, bonus: int = 0) -> Plan:
        """The fight with no stunts and no Cleave, and with a bonus to hit for the party."""
        plan = self.plan(party, foes, (POLICY, "never"), (FOE_POLICY, "never"), (CLEAVE, 0))
        members = list(plan.members)
        for kind, member in enumerate(plan.side(0)):
            attack = (member.creature.number(ATTACK.name, plan.game) or 0) + bonus
            members[kind] = (
                replace(member, creature=member.creature.adding(_typed((ATTACK, attack)))) if bonus else member
            )
        return replace(plan, members=tuple(members))

    def rows(
        self,
        pool: Workers,
        level: int,
        party: Sequence[Creature],
        name: str,
        stunts: Sequence[str],
        cleaves: Sequence[int],
    ) -> list[TrialRow]:
        """All of one encounter at one level. Encounters are played side by side, each on one core."""
        with Workers(1, pool.pause) as workers:
            rough = cache(lambda foes: self.wins(self.bare(party, foes), _SIZING, workers))
            foes = sized(design().encounters[name], level, rough)
            scale = Scale(lambda bonus: self.wins(self.bare(party, foes, bonus), self.fights, workers), self.fights)
            found, hints = [], dict[str, list[Tactics]]()
            for cleave in cleaves:
                never = self.wins(self.plan(party, foes, (POLICY, "never"), (CLEAVE, cleave)), self.fights, workers)
                for stunt in stunts:
                    plan = self.plan(party, foes, (POLICY, "best"), (CLEAVE, cleave), (STUNT, stunt))
                    ready = make_ready(plan, self.seed, _SEARCH * self.fights, workers, hints.get(stunt, ()))
                    hints[stunt], compiled = [ready.tactics], ready.simulator.compiled
                    self.assumed.setdefault((level, name), []).extend(_assumed(compiled))
                    attacking = TrialRow(level, name, str(foes), {"stunt": stunt, "cleave": cleave}, never, never)
                    found.append(self.valued(self.measured(attacking, ready), scale))
                    self.done += 1
            return found

    def measured(self, attacking: TrialRow, ready: Ready) -> TrialRow:
        """The row under the tactics that were found, unless fresh fights show them to be no better than attacking."""
        compiled = ready.simulator.compiled
        if not any(ready.tactics[kind].stunt or ready.tactics[kind].choice for kind in compiled.plan.searched):
            return attacking
        ends, tally = ready.simulator.play(ready.tactics, self.fights)
        if (best := ends[0] / self.fights) <= attacking.never:
            return attacking
        kinds, party = compiled.arena.units["kind"][1:], compiled.plan.side(0)
        own = tally[1:][kinds < len(party)]
        tries = [int(tally[1:]["tried"][kinds == kind].sum()) / self.fights for kind in range(len(party))]
        return replace(
            attacking,
            best=best,
            used=int(own["stunt_turns"].sum()) / max(1, int(own["turns"].sum())),
            tactics=ready.found,
            tries={member.creature.name: number for member, number in zip(party, tries, strict=True) if number},
        )

    def valued(self, row: TrialRow, scale: Scale) -> TrialRow:
        if not self.has_bonus:
            return row
        return replace(
            row,
            worth=scale.bonus(row.best),
            worth_interval=scale.interval(row.best),
            worth_never=scale.bonus(row.never),
        )

    def notes(self, parties: dict[int, list[Creature]]) -> Iterator[str]:
        game, armour = self.playing.game, self.playing.counting.shown(design().foe_ac)
        for level, party in parties.items():
            plan = self.plan(party, _any_foes(), (POLICY, "never"))
            told = (f"{member.creature.name} ({numbers(member, plan)})" for member in plan.side(0))
            yield f"At level {level} the party is {join(told)}."
        yield (
            f"The game is {game.title}. The foes have AC {armour} and never flee. "
            "They are sized so that the party wins about half the time with no stunts and no Cleave."
        )
        lines = (line for key in sorted(self.assumed) for line in self.assumed[key])
        yield from dict.fromkeys(lines)
        yield f"Tactics were searched for by playing, and each figure is from {self.fights:,} fresh fights."
        if self.has_bonus:
            yield "Worth is the bonus to hit for the whole party, with no stunts or Cleave, that would win as often."


def _assumed(compiled: Compiled) -> list[str]:
    """What holds for the whole trial, and not for one character at one level."""
    return [*of_stunts(compiled), *of_rule(compiled, only_defaults=True)]


def _any_foes() -> Foes:
    return Foes(next(iter(design().encounters.values())), 1, 4, 16)


def _several(setting: AnySetting, given: object, usual: Sequence[object], playing: Playing) -> list[object]:
    if given is None:
        return list(usual)
    return list(dict.fromkeys(setting.kind.each(setting.name, given, playing.counting)))


def _usual_stunts(rule: Rule, repertoire: Repertoire) -> list[str]:
    stunts = list(repertoire.allowed) if 0 < len(repertoire.allowed) <= _SHORT_LIST else design().stunts
    stunts = [name for name in stunts if repertoire.allows(name)] or list(repertoire.allowed[:_SHORT_LIST])
    return stunts if not all(rule.landing) else [name for name in rule.landing if name in stunts][:1] or stunts[:1]


def _parties(
    setup: Setup, playing: Playing, levels: object, own: Sequence[str | Creature] | None
) -> dict[int, list[Creature]]:
    """The party at each level. `own` names those of a party that is brought, and is empty for the table's."""
    if own is None:
        usual = dict.fromkeys(min(level, playing.game.levels) for level in design().levels)
        asked = (Number(1, 36).read("level", level) for level in _several(LEVEL, levels, list(usual), playing))
        return {level: usual_party(level, playing) for level in asked}
    party = [creature for creature, _ in setup.creatures(0, own, playing)]
    if levels is not None:
        raise InputError("A party of your own has its own levels. Leave out level, or use the trial's party.")
    known = [level for creature in party if (level := creature.number(LEVEL.name, playing.game)) is not None]
    if not known:
        raise MissingError("The foes are sized by the party's level. Give each character a class and a level.", "level")
    return {max(1, round(fmean(known))): party}


def _as_fields(plan: Plan) -> Iterator[tuple[str, str]]:
    """The rule and every setting that was typed or stored, as the Trial page names them."""
    rule = plan.rule
    word = rule.name if rule.shipped else links.OWN + key(Path(rule.name).stem)
    yield "rule", word
    if not rule.shipped:
        yield f"text.{word}", rule.text.replace("\r\n", "\n")
    for setting, fact in settle(plan.layers.stored, plan.layers.typed).items():
        if setting not in (POLICY, STUNT, CLEAVE, MORALE):
            value = setting.in_words(fact.value)
            yield f"of.{word}.{setting.name}" if setting in rule.own.values() else f"set.{setting.name}", value


def trial(
    rule: object = None,
    output: files.PathLike | None = None,
    *,
    game: object = None,
    table: TableLike = None,
    party: bool = False,
    as_: Names = None,
    fights: int | str | None = None,
    seed: int | None = None,
    cores: int | None = None,
    overwrite: bool = False,
    site: str | None = None,
    progress: Callable[[float], None] | None = None,
    **settings: object,
) -> Trial:
    """What a rule is worth. `party` brings the table's own, and a post is written to `output` if that is given.

    With the address of a `site` that has derring's pages, the post links to this trial there.
    """
    file, typed = load_table(table), entries(settings)
    if output:
        post_kind(output)
        files.check_spare(output, overwrite=overwrite)
    if site and not output:
        raise InputError("A site's address is only used in a post. Add -o post.html, or leave it out.")
    site = site and links.read_site(site)
    if wrong := typed.keys() & _ITS_OWN:
        raise InputError(f"A trial sets {min(wrong)} itself. Leave it out, or use playtest.")
    chosen, options = choose_rule(rule, file)
    if not chosen.has_stunts:
        raise InputError(f"{chosen.name} has no stunt to put on trial. Name a rule such as gambit.")
    playing, levels, cleave, stunt = (
        file.playing(game, chosen.game),
        *(typed.pop(n, None) for n in ("level", "cleave", "stunt")),
    )
    stunts = [str(name) for name in _several(STUNT, stunt, _usual_stunts(chosen, file.repertoire), playing)]
    cleaves = [Number().read("cleave", each) for each in _several(CLEAVE, cleave, design().cleave, playing)]
    written = typed | {"rule": rule, "game": game, "policy": "best"}
    is_own = party or as_ is not None
    names = file if file.name or not is_own else starter()
    setup = Setup(file, names, as_, None, written | {"stunt": stunts})
    parties = _parties(setup, playing, levels, setup.party if is_own else None)
    setup.party, setup.foes = list(next(iter(parties.values()))), [[_any_foes().creature(playing)]]
    plans = setup.plans(Task.PLAYTEST)
    if len(plans) > len(stunts):
        raise InputError("A trial compares level, stunt and cleave. Give each other setting one value.")
    jobs = list(product(parties, design().encounters))
    if (size := len(jobs) * len(stunts) * len(cleaves)) > _MOST_ROWS:
        raise LimitError(f"That trial has {size:,} rows, and the limit is {_MOST_ROWS}. Try fewer levels or stunts.")
    if site and (is_own or is_path(playing.game.name) or file.repertoire.own.keys() & set(stunts)):
        raise InputError("A link cannot carry your own party, game or stunts. Leave out the site's address.")
    hearing = _Hearing(setup, plans[0][0], read_fights(design().fights if fights is None else fights), some_seed(seed))
    with Workers(cores, lambda: progress(hearing.done / size) if progress else None) as pool:
        # Any compiling is done here, where Ctrl-C is heard.
        hearing.wins(hearing.bare(next(iter(parties.values())), _any_foes()), 1, pool)
        # The longest fights go first, so that no core is left with one at the end.
        heard = pool.each(lambda job: hearing.rows(pool, job[0], parties[job[0]], job[1], stunts, cleaves), jobs[::-1])
    rows = tuple(row for own in reversed(heard) for row in own)
    flaws = check(rule, game=playing, table=file, **bearing_on_check(typed, rule, playing, file))
    notes = tuple(hearing.notes(parties))
    found = Trial(
        chosen.name,
        in_a_row(options | typed),
        chosen.title,
        chosen.about,
        chosen.text,
        playing.game.name,
        rows,
        flaws,
        hearing.has_bonus,
        hearing.fights,
        hearing.seed,
        notes,
        {} if is_own else twins(playing.game),
    )
    if output:
        asked = [("game", playing.game.name), ("levels", ", ".join(map(str, parties)))]
        asked += [("stunt", name) for name in stunts] + [("cleave", str(number)) for number in cleaves]
        asked += [("fights", str(hearing.fights)), ("seed", str(hearing.seed))]
        link = links.link(site, "trial", [("seen", "1"), *_as_fields(plans[0][0]), *asked]) if site else ""
        found.save(output, overwrite=overwrite, link=link)
    return found
