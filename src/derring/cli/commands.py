"""One function for each command."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

import derring as library
from derring import files
from derring.catalog.definitions import shipped
from derring.cli import shell
from derring.cli.shell import Arguments, as_json, game, options, overwrite, say, show, split, style, table, words
from derring.errors import AmbiguousError, InputError, quote, suggest
from derring.roster.table import DEFAULT, load_table


class _Commands(click.Group):
    command_class = shell.Worded

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].lower() == "help":
            click.echo(ctx.get_help())
            ctx.exit()
        if args[0].lower() not in self.commands and not ctx.resilient_parsing:
            raise InputError(f"There is no command {quote(args[0])}. {suggest(args[0], self.commands)}")
        return super().resolve_command(ctx, [args[0].lower(), *args[1:]])


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(library.__version__, message="derring %(version)s")
@click.pass_context
def derring(context: click.Context) -> None:
    """Combat stunts for old-school games: rulings, exact odds and playtests.

    \b
    Example:
      derring roll gambit "net the spider" --as "fighter 4" ac=14
    """
    if not context.invoked_subcommand:
        click.echo(context.get_help())


def _rule_and_words(given: tuple[str, ...], flags: Arguments) -> tuple[list[str | None], Arguments]:
    """A lone word is what the player says where the table has a rule, unless it names a rule."""
    plain, arguments = split(given, 2, flags, "rule", "stunt")
    arguments["table"] = own = load_table(arguments.get("table"))
    if plain and (own.rule or "rule" in arguments):
        word = plain[0].lower()
        if word not in shipped("rules") and not word.endswith(".toml") and "=" not in word:
            if plain[1:]:
                raise InputError(f"{quote(word)} is not a rule. For a stunt, use quotes: {quote(' '.join(plain))}.")
            return [arguments.pop("rule", None), plain[0]], arguments
        if not plain[1:] and word in shipped("rules") and own.repertoire.meant(word).listed:
            raise AmbiguousError(f'{quote(word)} is both a rule and a stunt. Write rule={word}, or "{word} him".')
    arguments = shell.with_words(arguments, **dict(zip(["rule"], plain, strict=False)))
    return [arguments.pop("rule", None), *plain[1:]], arguments


@derring.command()
@options(words, game, shell.who, shell.foe, table)
@shell.once("--dice", metavar="FACES", help="Faces already rolled: 12,4 or first=12,second=4.")
@shell.once("--log", type=click.Path(), help="Add the ruling to this log.")
@options(shell.seed, shell.why, as_json)
def roll(words: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Rule on a stunt. WORDS are a rule, the stunt, and settings. A bare +2 is the modifier.

    \b
    Example:
      derring roll gambit "net the spider" attack=3 ac=14 --dice 12,4
    """
    said, arguments = _rule_and_words(words, flags)
    show(library.roll(*said, **arguments, ask=shell.ask if shell.at_terminal() else None), as_json)


@derring.command()
@options(words, game, shell.who, shell.foe, table, shell.why, style, as_json)
def odds(words: tuple[str, ...], style: str | None, as_json: bool, **flags: Any) -> None:
    """Exact odds, for one situation or a range. WORDS are a rule, the stunt, and settings.

    \b
    Example:
      derring odds m81 attack=3 ac=10..20 fb=0..5
    """
    said, arguments = _rule_and_words(words, flags)
    show(library.odds(*said, **arguments), as_json, style)


@derring.command()
@click.argument("rule", required=False, shell_complete=shell.complete_rule)
@click.option("--toml", is_flag=True, help="Print its file, to copy and change.")
@options(table, as_json)
def rules(rule: str | None, toml: bool, table: str | None, as_json: bool) -> None:
    """List the rules, or explain one.

    \b
    Example:
      derring rules m81 --toml
    """
    if toml and not rule:
        raise InputError("Name the rule whose file you want, as in: derring rules m81 --toml")
    found = library.rules(rule, table=table if rule else None)
    if toml and not as_json:
        say(found.rules[0].text.rstrip())
    else:
        show(found, as_json)


@derring.command()
@click.argument("file", type=click.Path(allow_dash=True))
@options(game, table, as_json)
def read(file: str, game: str | None, table: str | None, as_json: bool) -> None:
    """Show what is read from stat blocks. FILE may be - for pasted text.

    \b
    Example:
      derring read "Ogre: AC 5, HD 4+1, D 1d10, ML 10" --game bx
    """
    from derring.roster.reader.sources import Document

    source = Document(files.read_stream(sys.stdin.buffer, "The pasted text")) if file == "-" else file
    found = library.read(source, game or load_table(table).game)
    show(found, as_json)
    if found.unread:
        name, why = found.unread[0]
        raise InputError(
            f"{len(found.unread)} could not be read{', the first' if len(found.unread) > 1 else ''}: {name}: {why}"
        )


@derring.command()
@click.argument("file", type=click.Path(), default=DEFAULT)
@options(overwrite, as_json)
def init(file: str, overwrite: bool, as_json: bool) -> None:
    """Start a file for your table: its game, rule and party.

    \b
    Example:
      derring init
    """
    library.init(file, overwrite=overwrite)
    next_step = 'Edit it, then try: derring roll "trip him" --as brannoc --vs ogre'
    say(json.dumps({"file": file}) if as_json else f"Wrote {file}. {next_step}")


@derring.command()
@options(words, game, shell.people, shell.foe, table, shell.chart, overwrite, style, as_json)
def compare(
    words: tuple[str, ...], chart: str | None, overwrite: bool, style: str | None, as_json: bool, **flags: Any
) -> None:
    """Set rules side by side. WORDS are rules and settings.

    \b
    Example:
      derring compare m74 m81 m81-d6 --game m81 --as "fighter 1..14" ac=14
    """
    named, settings = split(words, None, flags, "stunt")
    comparison = library.compare(*named, **settings)
    if chart:
        comparison.chart(chart, overwrite=overwrite)
    show(comparison, as_json, style)


@derring.command()
@options(words, game, table, style, as_json)
def check(words: tuple[str, ...], style: str | None, as_json: bool, **flags: Any) -> None:
    """Find a rule's flaws. WORDS are a rule and settings.

    \b
    Example:
      derring check m81
    """
    show(library.check(**_one("rule", words, flags)), as_json, style)


def _one(name: str, given: tuple[str, ...], flags: Arguments, *named: str) -> Arguments:
    """The arguments of a command that takes one plain word, which stands for `name`."""
    plain, arguments = split(given, 1, flags, "rule", *named)
    return shell.with_words(arguments, **dict(zip([name], plain, strict=False)))


@derring.command()
@click.option("--goal", "goals", metavar="GOAL", multiple=True, help='Such as "fighter 4=50%". May be repeated.')
@shell.once("--save", "-o", type=click.Path(), help="Write the best fit as a new rule file.")
@options(words, game, shell.foe, table, shell.chart, overwrite, style, as_json)
def tune(
    words: tuple[str, ...],
    save: str | None,
    chart: str | None,
    overwrite: bool,
    style: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the options that meet your goals. WORDS are a rule and ranges to try.

    \b
    Example:
      derring tune level target=11..25 per_level=1..3 --goal "fighter 2=30%" --goal "fighter 6=70%"
    """
    tuning = library.tune(**_one("rule", words, flags, "stunt"))
    if chart:
        tuning.chart(chart, overwrite=overwrite)
    if save:
        tuning.save(save, overwrite=overwrite)
        click.echo(f"Wrote {save}.", err=True)
    show(tuning, as_json, style)


@derring.command()
@options(words, game, shell.people, shell.foes, table, style, as_json)
def duel(words: tuple[str, ...], style: str | None, as_json: bool, **flags: Any) -> None:
    """Solve a fight of one against one. WORDS are a fight file and settings.

    \b
    Example:
      derring duel --as brannoc --vs ogre rule=m74 stunt=net
    """
    show(library.duel(**_one("fight", words, flags, "stunt")), as_json, style)


@derring.command()
@options(words, game, shell.people, shell.foes, table)
@shell.once("--fights", metavar="N", help="How many to play; by default 100,000.")
@click.option("--show", "tell", is_flag=True, help="Tell one fight, blow by blow.")
@options(shell.seed, shell.chart, overwrite, style, as_json)
def playtest(
    words: tuple[str, ...],
    tell: bool,
    chart: str | None,
    overwrite: bool,
    style: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Play a whole fight many times. WORDS are a fight file and settings.

    \b
    Example:
      derring playtest --vs "6 orcs" rule=m74,m81,gambit policy=best cleave=0,1
    """
    settings = _one("fight", words, flags, "stunt")
    if tell:
        if "fights" in settings or chart:
            other = "--chart" if chart else "--fights"
            raise InputError(f"--show tells one fight, so {other} can make no difference. Leave one out.")
        show(library.narrate(**settings), as_json, style)
        return
    with _progress() as progress:
        result = library.playtest(**settings, instructive=not as_json, progress=progress)
    if chart:
        result.chart(chart, overwrite=overwrite)
    show(result, as_json, style)


@derring.command()
@shell.once("--output", "-o", type=click.Path(), help="Also write a post for a blog, as .html or .md.")
@shell.once("--site", metavar="ADDRESS", help="Link the post to this trial, on a site that has derring's pages.")
@click.option("--party", is_flag=True, help="Use your table's own party.")
@shell.once("--fights", metavar="N", help="How many measure each figure; by default 20,000.")
@options(words, game, shell.people, table, shell.seed, overwrite, style, as_json)
def trial(words: tuple[str, ...], style: str | None, as_json: bool, **flags: Any) -> None:
    """Say what a rule is worth, as a bonus to hit. WORDS are a rule and settings.

    \b
    Example:
      derring trial gambit level=5 stunt=net,spin -o post.html
    """
    arguments = _one("rule", words, flags, "stunt")
    with _progress() as progress:
        result = library.trial(**arguments, progress=progress)
    show(result, as_json, style)
    if "output" in arguments:
        click.echo(f"Wrote {arguments['output']}.", err=True)


@contextmanager
def _progress() -> Iterator[Callable[[float], None]]:
    bar = click.progressbar(length=1000, label="Fighting", file=sys.stderr, hidden=not sys.stderr.isatty())
    try:
        yield lambda done: bar.update(int(1000 * done) - bar.pos)
    finally:
        if bar.pos:  # a run too short to report leaves no bar
            bar.update(0)
            bar.render_finish()


@derring.command()
@shell.once("--output", "-o", type=click.Path(), otherwise=lambda: "card.html", help="The file; by default card.html.")
@options(words, game, shell.people, table, overwrite, as_json)
def card(words: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Make a card to print, or to roll from on a phone. WORDS are a rule and settings.

    \b
    Example:
      derring card m81 -o card.html
    """
    show(library.card(**_one("rule", words, flags)), as_json)


@derring.command()
@click.argument("file", type=click.Path(), default="derring-log.sqlite")
@click.option("--find", metavar="WORDS", default="", help="Only rulings with these words: a stunt, a name or a rule.")
@click.option("--last", type=click.IntRange(1, 10**9), metavar="N", help="Only this many, the latest.")
@click.option("--tonight", is_flag=True, help="Only the last evening's rulings.")
@click.option("--undo", is_flag=True, help="Mark the latest ruling as undone.")
@options(style, as_json)
def log(file: str, style: str | None, as_json: bool, **flags: Any) -> None:
    """Look back over rulings.

    \b
    Example:
      derring log --find trip --format md
    """
    show(library.log(file, **flags), as_json, style)


@derring.command()
@click.option("--port", type=click.IntRange(0, 65535), help="By default 8420, or any free one if that is taken.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--log", type=click.Path(), default="derring-log.sqlite", show_default=True, help="Where rulings are kept."
)
@options(table, as_json)
def serve(no_browser: bool, as_json: bool, **flags: Any) -> None:
    """Open derring in a browser, on this computer only.

    \b
    Example:
      derring serve
    """

    def ready(address: str) -> None:
        say(json.dumps({"url": address}) if as_json else f"derring is at {address} until you press Ctrl-C.")

    library.serve(**flags, browser=not no_browser, ready=ready)
