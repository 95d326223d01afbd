"""The Play page: the odds, a ruling, and the referee's say over any ruling of the evening."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from markupsafe import Markup
from msgspec.structs import replace

from derring.attempt import explain
from derring.attempt.build import Declared, prepare
from derring.attempt.idle import refuse_idle, why_no_die
from derring.attempt.model import Attempt
from derring.catalog.repertoire import NONE
from derring.chances.tables import at_a_glance
from derring.chances.tally import Tally
from derring.dice.faces import Faces
from derring.errors import DerringError, InputError, LimitError
from derring.report.markup import to_markup
from derring.roster.creature import Creature
from derring.roster.summary import summary
from derring.ruling import history
from derring.ruling.entry import Entry
from derring.ruling.fray import Lasting, carried, in_force
from derring.ruling.judging import forbid
from derring.ruling.roll import rule_on
from derring.settings import registry as settings
from derring.settings.model import AnySetting, Task
from derring.web.amending import amend
from derring.web.controls import Control, control
from derring.web.visit import Visit

OTHER, PASTED, NOBODY = "*other", "*pasted", "*nobody"
_USUAL_FOES = ("Goblin", "Orc", "Ogre")
_USUAL_STUNTS = ("trip", "disarm", "grapple", "push", "net", "feint", "stun")
_FOES_OFFERED, _NAMES_OFFERED, _STUNTS_OFFERED, _RULINGS_SHOWN = 12, 40, 7, 15
_ONE_OFF = (settings.MODIFIER, settings.ADVANTAGE, settings.DISADVANTAGE)
_ALWAYS = (settings.DAMAGE, settings.REDUCTION, settings.ARMED)
_STARTS_AFRESH = {"attacker": {"who", "someone"}, "target": {"foe", "named", "pasted", "which"}}


class _Play:
    def __init__(self, visit: Visit) -> None:
        self.visit, self.table, self.rule, self.playing = visit, visit.desk.table, visit.desk.rule, visit.desk.playing
        self.party = [named.name for named in self.table.side("party")]
        self.who = visit.one_of("who", [*self.party, OTHER], next(iter(self.party), OTHER))
        in_books = self.table.bestiary_names
        own = [*self.table.foe_names(), *(in_books if len(in_books) <= _FOES_OFFERED else ()), *_USUAL_FOES]
        if "foe" in visit.changed and "which" not in visit.changed:
            visit.put("which", "")
        self.foes = list({name.lower(): name for name in reversed(own)}.values())[::-1][:_FOES_OFFERED]
        self.foe = visit.one_of("foe", [*self.foes, OTHER, PASTED, NOBODY], self.foes[0])
        repertoire = self.table.repertoire
        self.stunts = list(
            filter(repertoire.allows, dict.fromkeys([*repertoire.own, *_USUAL_STUNTS, *repertoire.stunts]))
        )
        self.stunt = visit.one_of("stunt", [*self.stunts, NONE, ""], "")
        self.needed: list[Control] = []
        self.more: list[Control] = []
        self.guess = self.numbers = ""

    def target(self) -> Creature | None:
        visit = self.visit
        text = {OTHER: visit.text("named"), PASTED: visit.text("pasted"), NOBODY: ""}.get(self.foe, self.foe)
        if not text and self.foe != NOBODY:
            raise InputError("Type the foe's name." if self.foe == OTHER else "Paste the foe's stat block.")
        found = self.table.find(text, self.playing, is_foe=True, is_whole=self.foe in self.foes) if text else None
        self.numbers = summary(found, self.playing.counting) if found else ""
        which = visit.one_of("which", list("123456789"), "")
        return replace(found, name=f"{found.name} {which}") if found and which else found

    def attempt(self, lasting: Sequence[Lasting]) -> Attempt:
        """Only the controls that are shown are read, so what is on the screen is what is used."""
        visit, words = self.visit, self.visit.text("words")
        who = visit.text("someone", "fighter 1") if self.who == OTHER else self.who
        attacker, target = self.table.find(who, self.playing) if who else None, self.target()
        declared = Declared(words, self.stunt or None) if words else Declared(self.stunt)

        def prepared(typed: dict[str, str]) -> Attempt:
            found = prepare(self.rule, typed, declared, attacker=attacker, target=target, table=self.table)
            return carried(found, lasting)

        with suppress(DerringError):
            meant = self.table.repertoire.meant(words, *(each.name if each else "" for each in (attacker, target)))
            self.guess = meant.name if meant.listed else ""
        bare = prepared({})
        typed = {setting.name: text for setting in self.offer(bare) if (text := visit.text(f"set.{setting.name}"))}
        attempt = prepared(typed) if typed else bare
        if attempt.sweeps:
            raise InputError(f"Give {next(iter(attempt.sweeps))} one value. For a range, use the Workshop.")
        refuse_idle(Task.ROLL, [attempt, attempt.plain_attack])
        return attempt

    def offer(self, bare: Attempt) -> Iterator[AnySetting]:
        """A control for all that the ruling could read. What is open is asked for, and the rest can be changed."""
        visit, rule = self.visit, bare.rule
        target = bare.target and replace(bare.target, facts=bare.target.facts.sure)
        sure = replace(bare, facts=bare.facts.sure, target=target)
        surveys = [sure.survey(typical=False), sure.plain_attack.survey(typical=False)]
        read = {name for survey in surveys for name in survey.known}
        asked = {explain.lacks(sure, trail).name for survey in surveys for trail in survey.lacking.values()}
        asked |= {settings.MODIFIER.name, *(each.name for each in rule.inputs.values() if each.words)}
        asked |= set() if settings.NEEDS_HIT in bare.facts else {settings.NEEDS_HIT.name}
        listed = [each for name, each in rule.settings.items() if name in read and each.owner != "table"]
        listed += [each for each in rule.state if each not in listed]
        listed += [each for each in _ONE_OFF if each not in listed and rule.has(each) and self.has_die(sure, each)]
        listed += [settings.STANCE, settings.FOE_STANCE] * (len(bare.game.stances) > 1) + list(_ALWAYS)
        for setting in listed:
            name, doubt = f"set.{setting.name}", bare.facts.doubts.get(setting)
            is_anothers = not visit.changed.isdisjoint(_STARTS_AFRESH.get(setting.owner, ()))
            if is_anothers and name not in visit.changed and not setting.one_off:
                visit.put(name, "")
            made = control(setting, name, visit.raw(name), bare.playing, None if doubt else _usual(sure, setting))
            (self.needed if doubt or setting.name in asked else self.more).append(made.guard(doubt, visit.hide))
            yield setting

    @staticmethod
    def has_die(attempt: Attempt, setting: AnySetting) -> bool:
        tried = attempt.adding({setting.name: 1})
        return not tried.modified.doubt and not why_no_die(setting, tried)

    def rule_on(self, attempt: Attempt) -> None:
        visit, is_plain = self.visit, self.visit.verb == "attack"
        if visit.unknown:
            raise InputError(f"{visit.unknown[0]} is no longer at the table. Check the choices, and try again.")
        attempt, words = (attempt.plain_attack, "") if is_plain else (attempt, visit.text("words") or self.named)
        if visit.verb == "forbid":
            ruling = forbid(attempt, words)
        else:
            faces = Faces(visit.text("dice") or None)
            ruling, _ = rule_on(attempt if attempt.obstacle else explain.require(attempt), words, faces)
        history.record(visit.desk.log, ruling, attempt, f"{visit.request.once[:40]} {visit.verb} {visit.digest()}")
        visit.put("dice", "")
        for name in (*(each.name for each in _ONE_OFF), *attempt.rule.resources):
            visit.put(f"set.{name}", "")
        visit.reply["reveal"] = "rulings"

    @property
    def named(self) -> str:
        return "" if self.stunt == NONE else self.stunt


def _usual(attempt: Attempt, setting: AnySetting) -> object:
    if setting is settings.DAMAGE:
        return (attempt.swung,) if attempt.swung else None
    if not setting.in_formulas:
        return attempt.facts.get(setting)
    number = attempt.lookup().number(setting.name)
    return None if number is None else number - attempt.shifts.get(setting.name, 0)


def _odds(visit: Visit, attempt: Attempt) -> Markup:
    explain.require(attempt)
    if visit.hide:
        return Markup('<p class="note">The odds are hidden, since they would give the foe\'s numbers away.</p>')
    try:
        return Markup(to_markup(at_a_glance(Tally(attempt))[1:], "html"))
    except LimitError:
        return Markup('<p class="note">This rule has too many dice for exact odds. It can still be rolled.</p>')


def show(visit: Visit) -> dict[str, Any]:
    log = visit.desk.log
    with visit.trying():
        amend(visit)
    evening: list[Entry] = []
    with visit.trying():
        evening += history.this_evening(log)
        if visit.verb in ("roll", "attack", "forbid"):
            before = _Play(visit)
            before.rule_on(before.attempt(in_force(evening)))
            visit.changed = set()
            evening += history.this_evening(log, after=evening[-1].id if evening else 0)
    play, lasting, odds, wanting = _Play(visit), in_force(evening), Markup(), ""
    try:
        odds = _odds(visit, play.attempt(lasting))
    except DerringError as error:
        wanting = visit.public(error)
    typed = visit.text("named").lower()
    names = (
        [name for name in play.table.monster_names if typed in name.lower()][:_NAMES_OFFERED]
        if play.foe == OTHER
        else []
    )
    entries = evening[::-1][: None if visit.text("all") else _RULINGS_SHOWN]
    shown = {
        "entries": entries,
        "has_more": len(evening) > _RULINGS_SHOWN,
        "lasting": lasting,
        "odds": odds,
        "wanting": wanting,
    }
    return shown | {"play": play, "names": names, "offered": _STUNTS_OFFERED}
