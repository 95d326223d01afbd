"""The Table page: odds, a ruling, and the referee's say over it."""

from pathlib import Path
from typing import Any

from flask import Blueprint, render_template, request

from derring.catalog.inputs import Input, tidy
from derring.catalog.rules import FATES
from derring.chances.odds import compute
from derring.chances.tables import at_a_glance
from derring.dice.faces import Faces
from derring.errors import InputError
from derring.files import one_of
from derring.report.markup import to_markup
from derring.ruling import history
from derring.ruling.roll import forbid, rule_on
from derring.situation import explain
from derring.situation.build import situate
from derring.situation.model import Situation
from derring.web.card import card
from derring.web.site import common, menu, settings, site

pages = Blueprint("table", __name__)
_SHOWN = 6


def _situation() -> Situation:
    form = request.form
    typed = {key.removeprefix("set."): value for key, value in form.items() if key.startswith("set.") and value.strip()}
    typed |= {"modifier": form["modifier"]} if form.get("modifier", "").strip() else {}
    at = situate(
        menu("rule").pick(form.get("rule", "")),
        tidy(typed, settings()),
        stunt=None if form.get("act") == "attack" else form.get("stunt", "")[:200],
        game=menu("game").pick(form["game"]) if form.get("game") else None,
        attacker=form.get("other", "").strip() or form.get("who") or None,
        target=form.get("pasted", "").strip() or form.get("foe") or None,
        table=site().table,
    )
    if at.sweeps:
        raise InputError(f"Give {next(iter(at.sweeps))} one value. For a range, use the Workshop.")
    return at.plain_attack() if form.get("act") == "attack" else at


def _rulings(undone: history.Entry | None = None) -> dict[str, Any]:
    entries = history.log(site().log, last=_SHOWN).rulings if Path(site().log).exists() else ()
    return {"entries": entries, "undone": undone, "fates": FATES}


@pages.get("/")
def table() -> str:
    foes, sample = site().table.monster_names(), not site().path
    return render_template("table.html", page="table", foes=foes, sample=sample, **common(), **_rulings())


@pages.get("/card")
def show_card() -> str:
    rules = menu("rule")
    return card(rules.pick(rules.usual), table=site().table).html


@pages.post("/odds")
def odds() -> dict[str, Any]:
    return {"html": {"odds": to_markup(at_a_glance(compute(explain.require(_situation()))), "html")}}


@pages.post("/roll")
def roll() -> dict[str, Any]:
    at, act = _situation(), request.form.get("act")
    attempt = "" if act == "attack" else request.form.get("stunt", "")[:200]
    faces = Faces(request.form.get("dice", "").strip()[:500] or None, None, None)
    ruling = forbid(at, attempt) if act == "forbid" else rule_on(explain.require(at), attempt, faces)[0]
    history.record(site().log, ruling, at, request.form.get("token", "")[:64] or None)
    return {"html": {"ruling": render_template("ruling.html", **_rulings())}}


@pages.post("/amend")
def amend() -> dict[str, Any]:
    form, act = request.form, request.form.get("act")
    entry = history.entry(site().log, Input(min=1, max=2**62).one("id", form.get("id")))
    ruling, picked = entry.ruling, list(dict.fromkeys(form.getlist("picked")))
    mark: tuple[str, object]
    if act == "undo":
        mark = "undone", True
    elif act == "override":
        mark = "override", one_of(form["override"], FATES, "result") if form.get("override") else None
    elif act == "pick":
        if len(picked) > ruling.to_pick or not {option.name for option in ruling.picks}.issuperset(picked):
            raise InputError(f"Pick at most {ruling.to_pick} of the effects listed.")
        mark = "picked", picked
    elif form.get("choice") in {option.name for option in ruling.choices}:
        mark = "choice", form["choice"]
    else:
        raise InputError("That is not one of this ruling's choices.")
    history.mark(site().log, entry.id, *mark)
    return {"html": {"ruling": render_template("ruling.html", **_rulings(entry if act == "undo" else None))}}
