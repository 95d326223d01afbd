"""The rules and games that a page may name. A request picks among these, and never names a file."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from derring import files
from derring.audience import in_a_row
from derring.catalog.definitions import is_path, shipped, shipped_name
from derring.catalog.games import load_game
from derring.catalog.rule_file import load_rule, parse_rule, split_rule
from derring.catalog.rules import Rule
from derring.errors import DerringError, place
from derring.links import OWN
from derring.roster.table import Pointer
from derring.web.desk import Desk, safe


class Shelved(NamedTuple):
    name: str
    text: str = ""  # empty for a shipped rule
    whence: str = ""
    is_trusted: bool = False  # it is the file that the table names, and so may name a game's file in turn

    def rule(self, desk: Desk) -> Rule:
        if not self.text and not self.whence:
            return load_rule(self.name)
        return desk.rule if self.is_trusted else written_rule(self.text, self.name)

    def described(self, desk: Desk) -> tuple[str, str]:
        """Its title and one sentence."""
        with suppress(DerringError):
            rule = self.rule(desk)
            return f"{rule.title} ({self.name}{f', {self.whence}' * bool(self.whence)})", rule.summary
        return f"{self.name} ({self.whence})", "It has a mistake, which the Write page marks."


def written_rule(text: str, name: str) -> Rule:
    """A rule that was typed or sent. Its game is a shipped one, never a file."""
    rule = parse_rule(text, name)
    with place(name):
        return rule.in_game(shipped_name(rule.game, "game"))


def rules(desk: Desk) -> dict[str, Shelved]:
    """By the word that a form has for each: the table's own first."""
    found = {OWN + name: Shelved(name, files.read_text(path), "your draft") for name, path in desk.drafts().items()}
    rule = desk.rule
    if not rule.shipped and all(each.text != rule.text for each in found.values()):
        name = safe(rule.name) + "-in-use" * (OWN + safe(rule.name) in found)
        found = {OWN + name: Shelved(name, rule.text, "your table's", is_trusted=True)} | found
    return found | {name: Shelved(name) for name in shipped("rules")}


def in_use(desk: Desk, shelf: dict[str, Shelved]) -> str:
    rule = desk.rule
    return rule.name if rule.shipped else next(word for word, each in shelf.items() if each.text == rule.text)


def games(desk: Desk) -> dict[str, str]:
    """By the word that a form has for each, its title."""
    own = (
        {"own": f"{desk.table.own_game.title} (your own)"}
        if desk.table.own_game and is_path(desk.table.game or "")
        else {}
    )
    return own | {name: load_game(name).title for name in shipped("games")}


def game_in_use(desk: Desk) -> str:
    game = desk.table.own_game
    return "" if not game else "own" if is_path(desk.table.game or "") else game.name


def game_named(desk: Desk, word: str) -> str | None:
    return desk.table.game if word == "own" else word or None


def use_rule(desk: Desk, shelved: Shelved) -> str:
    """Make it the table's rule, and say which options of the old one had to go.

    A draft is copied, so that editing it further cannot upset an evening's play.
    """
    new, old = shelved.rule(desk), desk.rule
    if shelved.is_trusted:
        return ""
    pointer = new.name if new.shipped else desk.pointer(desk.keep(f"{new.name}.toml", new.text.encode()))
    spell_out_options(desk)
    dropped = {
        name: value for name, value in desk.table.settings.items() if name in old.own and not new.inherits(old, name)
    }
    with desk.editing() as editing:
        editing.set("rule", pointer)
        for name in dropped:
            editing.set(name, None)
    return f"What you had set for {old.name} was taken out with it: {in_a_row(dropped)}." if dropped else ""


def spell_out_options(desk: Desk) -> None:
    """Options that follow the rule's name, as in "m81:threshold=21", get a line each, so that each can be changed."""
    if options := split_rule(desk.table.rule)[1] if desk.table.rule else {}:
        with desk.editing() as editing:
            editing.set("rule", re.split(r"[:,] ?[\w-]+=", str(editing.get("rule")))[0])
            for name, value in options.items():
                editing.set(name, value)


def file_name(pointer: object) -> str:
    return Path(Pointer.of(pointer).path.replace("\\", "/")).name
