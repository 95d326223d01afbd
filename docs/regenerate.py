"""Rewrites the figures and the pictures of the docs: python docs/regenerate.py"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

import derring
from derring.catalog.definitions import shipped
from derring.catalog.games import load_game
from derring.catalog.stunts import shipped_stunts
from derring.cli.commands import derring as command_line
from derring.report.blocks import Table, word
from derring.report.markup import to_markup
from derring.settings.model import Task
from derring.settings.registry import SETTINGS, STATE
from derring.text import capital

DOCS = Path(__file__).parent
BLOCK = re.compile(r"<!-- (derring .+?|rules|stunts|games|settings) -->\n.*?<!-- end -->", re.DOTALL)
OWNERS = {
    "attacker": "the attacker",
    "target": "the target",
    "creature": "one creature",
    "stunt": "the stunt",
    "table": "the table",
}


def rules():
    for rule in derring.rules().rules:
        options = ", ".join(f"`{name}={word(spec.default)}`" for name, spec in rule.options.items())
        yield f"## {rule.name}\n\n**{rule.title}.** {rule.about} {rule.origin}\n"
        facts = f"Home game `{rule.game}`. Dice: {', '.join(rule.rolls)}.{f' Options: {options}.' if options else ''}"
        yield "".join(f"- {line}\n" for line in (facts, *rule.readings))


def stunts():
    rows = [
        [
            stunt.name + (" (special)" if stunt.special else "") + ("" if stunt.needs_hit else " (needs no hit)"),
            f"{stunt.full.say} {capital(stunt.describe(stunt.full))}.".strip(),
            f"{capital(stunt.describe(stunt.lesser))}.",
        ]
        for stunt in shipped_stunts().values()
    ]
    yield to_markup([Table(["stunt", "in full", "lesser"], rows, labels=3)], "md")


def games():
    for game in map(load_game, shipped("games")):
        stances = [
            f"`{name}` ({f'{s.attack:+} to hit' if s.attacks else 'no attack'}, {s.ac:+} AC)"
            for name, s in game.stances.items()
            if name != "standard"
        ]
        lines = [f"Classes: {', '.join(game.classes)}.", *([f"Stances: {', '.join(stances)}."] if stances else [])]
        yield f"## {game.name}: {game.title}\n\nSource: {game.origin}\n"
        yield "".join(f"- {line}\n" for line in (*lines, *game.caveats))


def settings():
    yield "| setting | it is about | meaning | unless given | a formula can read it |\n|---|---|---|---|---|"
    for setting in SETTINGS:
        default = setting.kind.shown(setting.default) if setting.default not in (None, ()) else ""
        about = "a fight" if setting in STATE or Task.ROLL not in setting.serves else OWNERS[setting.owner]
        meaning = f"{setting.help} {setting.typing}".strip()
        yield f"| `{setting.name}` | {about} | {meaning} | {default} | {'yes' * setting.in_formulas} |"
    yield ""


def output(line):
    """A command, with the parts of its answer that are listed after the # as `table 1` or `text 2`."""
    typed, _, wanted = line.partition(" # ")
    result = CliRunner().invoke(command_line, [*shlex.split(typed)[1:], "--format", "md"], catch_exceptions=False)
    parts = re.sub(r"(?m)^(\*\*.*\*\*)\n\n\|", r"\1\0|", result.stdout).split("\n\n")
    found = {
        "table": [part.replace("\0", "\n\n") for part in parts if "\n|" in part],
        "text": [part for part in parts if part[0].isalpha() and "\n|" not in part],
    }
    yield f"```sh\n{typed}\n```\n"
    for kind, number in re.findall(r"(table|text) (\d+)", wanted):
        yield ("> " if kind == "text" else "") + found[kind][int(number) - 1].strip() + "\n"


def fresh(text):
    def fill(block):
        name = block[1].split()[0]
        makers = {"rules": rules, "stunts": stunts, "games": games, "settings": settings}
        parts = output(block[1]) if name == "derring" else makers[name]()
        return f"<!-- {block[1]} -->\n" + "\n".join(parts) + "<!-- end -->"

    return BLOCK.sub(fill, text)


def chart(path):
    derring.compare("m74", "m81", "m81-d6", game="m81", ac=14).chart(path, overwrite=True)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(fresh(page.read_text("utf-8")), "utf-8")
    chart(DOCS / "microlite.svg")
    subprocess.run([sys.executable, DOCS / "pictures.py", DOCS], check=True)
