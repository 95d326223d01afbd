"""The Write page: drafts of rules, each kept as it is typed, with its odds and its flaws beside it."""

from typing import Any

from markupsafe import Markup

from derring import files
from derring.catalog.rules import Rule
from derring.errors import DerringError, FileError, InputError
from derring.settings.reading import READABLE
from derring.study import verdicts
from derring.study.check import check
from derring.study.compare import compare
from derring.web import shelf
from derring.web.desk import readable, safe
from derring.web.study import Display, drawn
from derring.web.visit import Visit, digest

_ARMOUR = 14


def _save(visit: Visit, name: str) -> str:
    """Keep what was typed. If the file was changed elsewhere too, this goes into a draft of its own."""
    text, path = visit.raw("text"), visit.desk.drafts().get(name)
    saved = _text(visit, name) if path else None
    if "text" not in visit.changed or saved == text:
        return name
    if path and digest(saved or "") == visit.raw("was"):
        files.write(path, readable(text), overwrite=True)
        return name
    visit.said = "That draft was changed elsewhere meanwhile, so what you typed is kept under a new name."
    return visit.desk.add_draft(name, text)


def _text(visit: Visit, name: str) -> str:
    return files.read_text(visit.desk.draft(name)).replace("\r\n", "\n")


def _act(visit: Visit, name: str) -> str:
    """Gives the name of the draft that is then open."""
    desk, upload, rules = visit.desk, visit.request.upload, shelf.rules(visit.desk)
    if visit.verb == "copy" and visit.object in rules:
        source = rules[visit.object]
        return desk.add_draft(f"my-{source.name.removeprefix('my-')}", source.text or source.rule(desk).text)
    if visit.verb == "open" and upload:
        try:
            return desk.add_draft(upload.name.removesuffix(".toml"), upload.content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise FileError(f"{upload.name} is not a rule's file, which is plain text.") from None
    if visit.verb == "rename" and (new := safe(visit.text("called"))) != name:
        if new in desk.drafts():
            raise InputError(f"You have a draft called {new} already.")
        return desk.draft(name).rename(desk.draft(name).with_name(f"{new}.toml")).stem
    if visit.verb == "delete":
        desk.draft(name).unlink()
        return next(iter(desk.drafts()), "")
    if visit.verb == "download":
        visit.download(f"{name}.toml", _text(visit, name).encode())
    if visit.verb == "use":
        visit.said = shelf.use_rule(desk, shelf.Shelved(name, _text(visit, name), "your draft"))
    return name


def _studied(visit: Visit, rule: Rule, game: str) -> Markup:
    table, named = visit.desk.table.for_names(), shelf.game_named(visit.desk, game) or rule.game
    comparison = compare(rule, game=named, table=table, ac=_ARMOUR, needs_hit=True if rule.passes else None)
    flaws = check(rule, game=named, table=table)
    lead = verdicts.sentences(comparison.field)[:2]
    return drawn(visit, Display(lead, [comparison.field.picture()], [*flaws.report(), *comparison.small_print()]))


def show(visit: Visit) -> dict[str, Any]:
    desk, asked = visit.desk, visit.text("draft")
    name = asked if asked in desk.drafts() or "text" in visit.changed else next(iter(desk.drafts()), "")
    with visit.trying():
        name = _save(visit, name) if name else name
        name = _act(visit, name)
    is_saved = name in desk.drafts()
    text = visit.raw("text") if visit.error and "text" in visit.changed else _text(visit, name) if is_saved else ""
    if name and name != asked:
        visit.reply["address"] = f"#write?draft={name}"
    games = {"": "The one that the rule names"} | shelf.games(desk)
    game, fault, results = (
        visit.one_of("game", games, "") if "game" in visit.fields else shelf.game_in_use(desk),
        None,
        Markup(),
    )
    try:
        results = _studied(visit, shelf.written_rule(text, name), game) if name else results
    except DerringError as error:
        fault = error
    return {
        "name": name,
        "text": text,
        "was": digest(_text(visit, name)) if is_saved else "",
        "fault": fault,
        "line": fault.line if fault else 0,
        "results": results,
        "games": games,
        "game": game,
        "drafts": desk.drafts(),
        "rules": shelf.rules(desk) if not name or (visit.text("adding") and name == asked) else {},
        "is_in_use": not desk.rule.shipped and desk.rule.text == text,
        "beside": shelf.in_use(desk, shelf.rules(desk)),
        "names": READABLE,
    }
