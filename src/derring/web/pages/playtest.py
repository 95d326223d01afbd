"""The Playtest page: the party against some foes, many times over, under each rule and way of playing."""

from typing import Any

from derring.errors import InputError
from derring.fight.tactics import POLICY_WORDS
from derring.roster.table import TableFile
from derring.settings import registry as settings
from derring.settings.model import Task
from derring.web import shelf
from derring.web.study import WAYS, Display, Study, drawn
from derring.web.visit import Visit

FIGHTS = {str(number): f"{number:,}" for number in (10_000, 100_000, 1_000_000)}
_SETTINGS = (
    *(settings.CLEAVE, settings.SWEEP, settings.EXTRA_ATTACKS, settings.CLEAVE_FROM, settings.SWEEP_FROM),
    *(settings.FOE_POLICY, settings.TARGETS, settings.MORALE, settings.SAVE, settings.FOE_SAVE, *WAYS),
)


def stunts_of(study: Study) -> dict[str, str]:
    repertoire = study.table.repertoire
    return {settings.ANY: "whichever is best"} | {name: name for name in repertoire.stunts if repertoire.allows(name)}


def fight_settings(study: Study, task: Task) -> dict[str, Any]:
    rules, own = study.variants(), study.offer("More settings", study.bearing(_SETTINGS, task))
    for setting in (each for each in _SETTINGS if each.needs and each.name in own and each.needs.name not in own):
        raise InputError(f"{setting.label.capitalize()} needs {setting.needs.label if setting.needs else ''} as well.")
    return {"rule": rules, "game": shelf.game_named(study.desk, study.game), **own}


def show(visit: Visit) -> dict[str, Any]:
    study = Study(visit, several=True)
    table, typed = study.table, dict[str, Any]()
    party, stunts = [named.name for named in table.side("party")], stunts_of(study)
    people, policies = visit.ticked("who", party, party), visit.ticked("policy", POLICY_WORDS, ["never", "best"])
    against = visit.one_of("against", ("table", "typed"), "table") if table.lists["foes"] else "typed"
    own_stunt = str(visit.desk.table.settings.get(settings.STUNT.name))
    stunt = visit.one_of("stunt", stunts, own_stunt if own_stunt in stunts else settings.ANY)
    fights, way = visit.one_of("fights", FIGHTS, "10000"), visit.one_of("way", ("many", "one"), "many")
    seed = study.seeded()
    foes = visit.text("foes") if "foes" in visit.fields else "6 orcs"
    with visit.trying():
        typed = fight_settings(study, Task.PLAYTEST)
        study.ready()
        others = [part.strip() for part in visit.text("others").split(";") if part.strip()]
        if not (people or others) or not policies or (against == "typed" and not foes):
            raise InputError("Choose a party, its foes, and at least one way for it to play.")
        typed |= {"as_": people + others, "vs": [foes] if against == "typed" else None}
        typed |= {"policy": policies, "seed": seed or None}
        typed |= {"stunt": stunt} if policies != ["never"] else {}
    if visit.verb == "work":
        study.ready()
        visit.reply["results"] = drawn(visit, _one(study, typed) if way == "one" else _many(study, typed, fights))
    shown = {"party": party, "people": people, "policies": POLICY_WORDS, "ticked": policies, "against": against}
    shown |= {"stunts": stunts, "stunt": stunt, "way": way}
    return study.long_work(**shown, numbers=FIGHTS, fights=fights, foes=_own_foes(table))


def _own_foes(table: TableFile) -> list[str]:
    counts = [entry.get(settings.COUNT.name) for _, entry in table.members("foes")]
    return [
        f"{name} ({count})" if count else name for name, count in zip(table.foe_names("foes"), counts, strict=False)
    ]


def _many(study: Study, typed: dict[str, Any], fights: str) -> Display:
    from derring.fight.playtest import playtest

    played = playtest(study.table, fights=fights, progress=study.visit.progress, **typed)
    return Display([played.sentence], [played.picture()], played.report(), played.format("csv"))


def _one(study: Study, typed: dict[str, Any]) -> Display:
    """Under the last of whatever is ticked."""
    from derring.fight.narrate import narrate

    rule, policy = typed["rule"][-1], typed["policy"][-1]
    story = narrate(study.table, **typed | {"rule": rule, "policy": policy})
    lead = f"One fight under {rule.rule.title} ({rule}), with {POLICY_WORDS[policy]}."
    return Display([lead], [], story.report()[: None if not study.visit.hide else 1])
