import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import run, write

from derring.cli.commands import derring

COMMAND = [sys.executable, "-m", "derring"]
EXAMPLES = {name: shlex.split(command.help.split("Example:")[1])[1:] for name, command in derring.commands.items()}
posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal and signals")


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "serve"])
def test_the_example_in_each_help_runs_and_has_json(name):
    if name == "log":
        run("roll", "gambit", "trip", "attack=3", "ac=14", "--log", "derring-log.sqlite")
    done = run(*EXAMPLES[name], "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rol gambit", 'mean "roll"'),
        ("roll gambti attack=3 ac=14", 'mean "gambit"'),
        ("roll gambit atack=3 ac=14", 'mean "attack"'),
        ("roll gambit attack=3", "needs ac"),
        ("roll gambit net the spider attack=3 ac=14", "quotes"),
        ("roll gambit attack=3 ac=14 ac=15", "twice"),
        ("roll gambit attack=3 ac=14 dac=4", "twice"),
        ("roll gambit attack=3 ac=10..20", "use odds"),
        ("roll gambit attack=3 ac=14 –seed 1", "long dash"),
        ("odds m81 ac=10–20", "ac=10..20"),
        ("odds m81 penalty=3", "belongs to the rule"),
        ("odds m81 --game lotpf", 'mean "lotfp"'),
        ("odds m81 attack=0..999 aac=0..999 level=1..9", "limit"),
        ("odds missing.toml", "Cannot read missing.toml"),
        ("card m81 -o no/such/folder.html", "Cannot write"),
        ("card m81 -o rule.toml", ".html"),
        ("roll gambit --as fighter 4 ac=14", "quotes"),
        ("roll gambit attack=3 ac=14 2", "needs its sign"),
        ("roll gambit attack=3 ac=14 +2 modifier=1", "twice"),
        ("roll gambit 'trip him +2' attack=3 ac=14", "by itself"),
        ("roll gambit attack=3 ac=14 --seed 1 --dice 3,4", "no difference"),
        ("playtest --show --fights 10", "no difference"),
        ("roll gambit attack=3 --vs orc --vs ogre", "twice"),
        ("odds m81:threshold=21 threshold=23", "twice"),
        ("log nothing.db", "no log"),
    ],
)
def test_a_mistake_exits_two_with_one_message(line, message):
    done = run(*shlex.split(line), "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_settings_may_be_typed_loosely():
    done = run("ROLL", "Gambit", "Attack=−1", "AC", "=", "14", "Naturals=NO", "--dice", "15, 14", "--json")
    assert json.loads(done.stdout)["stunt"] == "partial"


@pytest.mark.parametrize(("word", "modifier"), [("+2", 2), ("-2", -2), ("−3", -3), ("-12", -12)])
def test_a_bare_bonus_is_the_modifier(word, modifier):
    ruling = json.loads(run("roll", "attack", word, "attack", "=", "-1", "ac=14", "--seed", "-2", "--json").stdout)
    assert (ruling["inputs"]["modifier"], ruling["inputs"]["attack"]) == (modifier, -1)


def test_a_lone_word_is_the_stunt_where_the_table_has_a_rule():
    run("init")
    ruling = json.loads(run("roll", "trip him", "--as", "brannoc", "--vs", "ogre", "--json").stdout)
    assert (ruling["rule"], ruling["attempt"]) == ("gambit", "trip him")
    assert "both a rule and a stunt" in run("roll", "shove", "--as", "brannoc", "--vs", "ogre").stderr


def test_read_prints_what_it_could_and_exits_two_for_the_rest():
    done = run("read", "-", "--json", stdin="Orc: AC 6 [13], HD 1\nLurker: AC 7, HD 2")
    found = json.loads(done.stdout)
    assert (done.returncode, found["monsters"][0]["name"], found["unread"][0]["name"]) == (2, "Orc", "Lurker")


def test_a_roll_loads_no_heavy_library():
    script = "import derring, sys; derring.roll('m81', as_='fighter 3', vs='ogre'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "derring.ruling.roll" in loaded
    assert not {"numpy", "numba", "flask", "vl_convert"}.intersection(loaded)


@pytest.mark.parametrize(
    "line", ["odds m81", "odds gambit attack=3", "rules m74", "compare m74 m81", "roll gambit 網 attack=3 ac=14"]
)
def test_output_fits_sixty_columns_of_ascii(line):
    done = run(*line.split(), COLUMNS="60", PYTHONIOENCODING="ascii")
    assert done.returncode == 0
    assert done.stdout.isascii()
    assert "\x1b" not in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 60


def test_a_strangers_rule_cannot_steer_the_terminal():
    write("r.toml", 'title = "\\u001b[2J"\npasses = "x > 3"\n[rolls]\nx = "d6"')
    assert "r.toml: [2J" in run("rules", "r.toml").stdout


def test_completion_and_version():
    completed = run(_DERRING_COMPLETE="bash_complete", COMP_WORDS="derring odds m8", COMP_CWORD="2").stdout
    assert completed.split() == ["plain,m81", "plain,m81-d6"]
    assert run("--version").stdout.startswith("derring 0.")


@posix
@pytest.mark.parametrize(("no_color", "styled"), [("", True), ("1", False)])
def test_a_terminal_is_asked_for_what_is_missing(no_color, styled):
    ours, theirs = os.openpty()
    os.write(ours, b"fourteen\n14\n30\n4\n3\n2\n")
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run(
        [*COMMAND, "roll", "gambit", "attack=3", "--dice", "12"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=env,
        check=True,
        timeout=60,
    )
    os.write(theirs, b"END")
    shown = ""
    while "END" not in shown:
        shown += os.read(ours, 9999).decode()
    os.close(ours), os.close(theirs)
    assert all(words in shown for words in ("whole number", "no face", "no choice", "chooses: Take the full effect"))
    assert ("\x1b[1m" in shown) == styled


@posix
@pytest.mark.parametrize("line", ["odds m81 --json", "rules"])
def test_a_closed_pipe_is_silent(line):
    with subprocess.Popen([*COMMAND, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@posix
def test_a_full_disk_leaves_no_half_written_file():
    import resource

    def limited(*words):
        with Path("out.txt").open("w") as out:
            return subprocess.run(
                [*COMMAND, *words],
                stdout=out,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
                check=False,
            )

    run("card", "m74")
    old = Path("card.html").read_text()
    for done in (
        limited("card", "m81"),
        limited("rules"),
        limited("roll", "attack", "attack=1", "ac=19", "--log", "log.db"),
    ):
        assert (done.returncode, done.stderr.count("\n"), done.stderr[:6]) == (2, 1, "Cannot")
    assert {path.name for path in Path().iterdir() if path.stat().st_size} <= {"card.html", "out.txt"}
    assert Path("card.html").read_text() == old


@posix
def test_a_long_playtest_shows_progress_and_stops_on_ctrl_c():
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "playtest", "--fights", "1000000000"],
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        shown = ""
        while "Fighting" not in shown:
            shown += os.read(ours, 9999).decode()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    while "Stopped" not in shown:
        shown += os.read(ours, 9999).decode()
    os.close(ours), os.close(theirs)
    assert "Traceback" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")
def test_under_a_cap_on_memory_the_pages_have_their_charts_and_a_saved_one_is_refused():
    def capped(code):
        cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2); "
        return subprocess.run([sys.executable, "-c", cap + code], capture_output=True, text=True)

    assert capped("from derring.web.server import vega; assert 'vegaEmbed' in vega()").returncode == 0
    saved = capped("import derring; derring.compare('m74', ac=14).chart('chart.svg')")
    assert "LimitError: A chart cannot be saved" in saved.stderr
