"""What the Workshop's pages share: the rules that are chosen, their settings, and how a result is shown.

A study takes nothing from the table unseen. The table's settings only fill in its controls, so its address is whole.
"""

import json
import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from derring.attempt.idle import why_idle
from derring.attempt.stored import stored_facts
from derring.catalog.games import Playing
from derring.catalog.rule_file import Variant
from derring.catalog.rules import Rule
from derring.errors import DerringError, InputError, join, quote
from derring.links import OWN
from derring.report import charts
from derring.report.blocks import Block, Table, Text
from derring.report.markup import to_markup
from derring.settings.kinds import Sweep
from derring.settings.model import AnySetting, Facts, Task
from derring.settings.registry import CRITICALS, NATURALS, TIES_HIT
from derring.web import shelf
from derring.web.app import templates
from derring.web.controls import Control, control, shown, swept
from derring.web.desk import safe
from derring.web.visit import Visit, digest

WAYS = (NATURALS, CRITICALS, TIES_HIT)


class Display(NamedTuple):
    """A result as it is shown: first a sentence and a chart, and then the rest."""

    lead: Sequence[str]
    charts: Sequence[charts.Chart]
    rest: Sequence[Block]
    sheet: str = ""  # as CSV
    post: str = ""  # as a web page, with an empty figure for each chart


def drawn(visit: Visit, outcome: Display) -> Markup:
    specs = [json.dumps(charts.spec(chart, visit.request.narrow)) for chart in outcome.charts]
    notes = [block for block in outcome.rest if isinstance(block, Text) and block.tone == "note"]
    rest = [block for block in outcome.rest if isinstance(block, Table) or block.tone != "note"]
    parts = {"rest": Markup(to_markup(rest, "html")), "notes": Markup(to_markup(notes, "html"))}
    return Markup(templates().get_template("outcome.html").render(outcome=outcome, specs=specs, visit=visit, **parts))


class Study:
    def __init__(self, visit: Visit, *, several: bool = False) -> None:
        self.visit, self.desk, self.several = visit, visit.desk, several
        self.table = self.desk.table.for_names()
        self.shelf = shelf.rules(self.desk)
        self.sent = self._with_rules_in_the_address()
        usual = shelf.in_use(self.desk, self.shelf)
        self.chosen = visit.ticked("rule", self.shelf, [usual])[: None if several else 1] or [usual] * (not several)
        self.rules: dict[str, Rule] = {}
        with visit.trying():
            if unknown := set(visit.fields.get("rule", ())) - self.shelf.keys():
                raise InputError(f"There is no rule {safe(min(unknown))} here. Choose another.")
        for word in self.chosen:
            with visit.trying():
                self.rules[word] = self.shelf[word].rule(self.desk)
        self.games = shelf.games(self.desk)
        home = next((rule.game for rule in self.rules.values() if rule.game in self.games), "bx")
        self.game = visit.one_of("game", self.games, shelf.game_in_use(self.desk) or home)
        self.playing: Playing = self.table.playing(shelf.game_named(self.desk, self.game), home)
        self.controls: dict[str, list[Control]] = {}  # by the heading that they stand under

    def _with_rules_in_the_address(self) -> list[str]:
        """Those that differ from any draft of their name, or that have none. They are kept only if that is asked."""
        visit, sent = self.visit, []
        for field in [name for name in visit.fields if name.startswith(f"text.{OWN}")]:
            word, text = field.removeprefix("text."), visit.raw(field)
            name, own = safe(word.removeprefix(OWN)), self.shelf.get(word)
            if (own and own.text == text) or visit.request.act == f"mine {word}":
                continue
            if visit.request.act == f"keep {word}":
                visit.go(f"#write?draft={self.desk.add_draft(name, text)}")
            self.shelf = {word: shelf.Shelved(name, text, "from the address")} | {
                other: each for other, each in self.shelf.items() if other != word
            }
            sent.append(word)
        return sent

    def stored(self, rule: Rule) -> Facts:
        try:
            return stored_facts(self.desk.table, rule, self.playing).facts
        except DerringError:  # the Table page tells of it
            return Facts()

    def offer(
        self, heading: str, settings: Iterable[AnySetting], prefix: str = "set.", rule: Rule | None = None
    ) -> dict[str, Any]:
        """Put controls on the page, and give what they hold. One that is new there starts as the table has it."""
        stored, visit, given = self.stored(rule or self.desk.rule), self.visit, dict[str, Any]()
        for setting in settings:
            name, fact = prefix + setting.name, stored.fact(setting)
            is_new = name not in visit.fields and (visit.is_fresh or "rule" in visit.changed)
            if is_new and fact and not isinstance(fact.value, Sweep):
                visit.put(name, shown(setting, fact.value, self.playing))
            self.controls.setdefault(heading, []).append(control(setting, name, visit.raw(name), self.playing))
            given |= {setting.name: swept(value)} if (value := visit.text(name)) else {}
        return given

    def variants(self, without: Iterable[AnySetting] = ()) -> list[Variant]:
        """Each chosen rule, with its own options and inputs."""
        found, left_out = [], set(without)
        for word, rule in self.rules.items():
            own = (setting for setting in rule.own.values() if setting not in left_out)
            found.append(Variant(rule, self.offer(f"Options of {rule.name}", own, f"of.{word}.", rule)))
        return found

    def bearing(self, settings: Iterable[AnySetting], task: Task) -> list[AnySetting]:
        """Those that can affect the answer under some chosen rule."""

        def matters(setting: AnySetting, rule: Rule) -> bool:
            is_read = not setting.in_formulas or (rule.has(setting) and setting.name in rule.reads)
            return is_read and (setting.needs is not None or not why_idle(setting, rule, Facts(), task))

        return [setting for setting in settings if any(matters(setting, rule) for rule in self.rules.values())]

    def ready(self) -> None:
        if self.visit.error:
            raise InputError(self.visit.error)
        if self.visit.unknown and not (self.visit.changed or self.visit.verb):
            names = join(map(quote, self.visit.unknown[:5]))
            raise InputError(f"This address names {names}, which your table lacks. Choose what to use instead.")
        if not self.rules:
            raise InputError("Tick a rule.")

    def seeded(self) -> str:
        """Long work is done when Run is pressed, and again whenever its address is opened."""
        visit = self.visit
        if visit.verb == "run" and not visit.text("seed"):
            visit.put("seed", str(random.randrange(1_000_000)))
        return visit.text("seed")

    def shown(self, **more: object) -> dict[str, Any]:
        return {"study": self, **more}

    def long_work(self, **more: object) -> dict[str, Any]:
        """The page, with what tells its script whether the result that it shows is that of these settings."""
        visit = self.visit
        for word in self.chosen:
            visit.put(f"text.{word}", self.shelf[word].text)
        mark = visit.digest(
            "ran", *(name for name in visit.fields if name.startswith("text.") and name[5:] not in self.chosen)
        )
        ran = mark if visit.verb == "run" and not visit.error else visit.text("ran")
        return self.shown(
            ran="" if visit.error else ran,
            is_wanted=ran == mark and not visit.error,
            key=digest(mark + self.desk.text + str(visit.hide)),
            **more,
        )
