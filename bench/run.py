"""Times derring beside its peers, then every command through each interface, and rewrites docs/speed.md.

Run it under Python 3.12 or later, on Linux or macOS, with gcc, Chromium and the tools that build the site on PATH:
pip install -e ".[bench]" && python bench/run.py
"""

import compileall
import json
import os
import platform
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path
from statistics import median
from urllib.request import urlopen

import browser
import peers
import tactics
import workloads

import derring
from derring.report.blocks import Table
from derring.report.markup import to_markup

HERE = Path(__file__).parent.resolve()
DERRING = str(Path(sys.executable).with_name("derring"))
SKIRMISH = HERE / "skirmish.toml"
# A child's peak memory starts at its parent's, so it is measured from a small go-between.
WATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def best(work, times=3, before=lambda: None):
    seconds = []
    for _ in range(times):
        before()
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def process(*command, times=3, **env):
    """The least seconds and megabytes of a whole process."""
    watch = [sys.executable, "-S", "-c", WATCH, *map(str, command)]
    runs = [subprocess.check_output(watch, env=os.environ | env).split() for _ in range(times)]
    assert all(status == b"0" for status, *_ in runs), command
    return min(float(run[1]) for run in runs), min(float(run[2]) for run in runs)


def forget():
    """Empty every cache, so that even the rule's and the game's files are read and compiled again."""
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("derring.") else ():
            if hasattr(type(value), "cache_clear"):
                value.cache_clear()


def ms(seconds):
    return f"{1000 * seconds:,.{int(seconds < 0.01)}f} ms"


def against_peers():
    def row(work, peer, theirs, ours, goal):
        return [work, peer, ms(theirs), ms(ours), f"{theirs / ours:,.2f}", goal]

    attack, ac, third = peers.AXES
    for rule, peer, more in (
        ("m74", peers.dyce_m74, {"defence": third, "fighter": True}),
        ("m81", peers.dyce_m81, {"fb": third}),
    ):

        def grid(rule=rule, more=more):
            odds = derring.odds(rule, attack=attack, ac=ac, **more)
            return [odds.chance("failure", hit=False), odds.chance("failure", hit=True), odds.chance("success")]

        assert [list(cell) for cell in zip(*(chances.ravel() for chances in grid()), strict=True)] == peer()
        dyce = f"dyce {version('dyce')}", best(peer, 5)
        yield row(f"2,400 situations of {rule}", *dyce, best(grid, 20, forget), "20")
        yield row("the same, once its rule and game have been read", *dyce, best(grid, 20), "")

    def pools():
        sizes = dict(zip(("mine", "theirs", "lead"), peers.POOLS, strict=True))
        return derring.odds(HERE / "pools.toml", **sizes).chance("success")

    assert pools().ravel().tolist() == peers.dyce_pools()
    yield row(
        "2,400 opposed pools", f"dyce {version('dyce')}", best(peers.dyce_pools, 10), best(pools, 10, forget), "2"
    )

    d20 = process(sys.executable, "-c", "import d20; d20.roll('1d20')", times=15)[0]
    roll = process(DERRING, "roll", "gambit", "net the spider", "--as", "fighter 4", "ac=14", times=15)[0]
    yield row("a whole process that rolls", f"d20 {version('d20')}", d20, roll, "2")

    Path("duel.toml").write_text(re.sub(r"hp = \d+", "hp = 60", (HERE / "duel.toml").read_text()))
    exact = []
    icepool = best(lambda: exact.extend(peers.icepool_duel(60, 60)), 1)
    assert abs(derring.duel("duel.toml").win - exact[0]) < 1e-9
    yield row(
        "a duel, 60 hit points each",
        f"icepool {version('icepool')}",
        icepool,
        best(lambda: derring.duel("duel.toml"), 5, forget),
        "1,000",
    )

    subprocess.run(["gcc", "-O3", "-march=native", HERE / "fight.c", "-o", "fight"], check=True)
    c = 1e6 / float(subprocess.check_output(["./fight"]).split()[0])
    rule, policy = slowest_play()
    for work, settings, goal in (
        ("a million skirmishes on every core", {}, ""),
        ("the same on one core", {"cores": 1}, "0.25"),
        (f"the same under the slowest rule and policy, {rule} and {policy}", with_stunts(rule, policy), "0.083"),
    ):
        ours = best(lambda s=settings: derring.playtest(SKIRMISH, fights=10**6, **s), 3)
        yield row(work, "fight.c, one core", c, ours, goal)


def with_stunts(rule, policy):
    """The skirmish's settings on one core, with Cleave and all the facts that any rule asks for."""
    facts = {"level": 3, "hd": 1, "mage": True, "cleric": True}
    return {"rule": rule, "policy": policy, "cores": 1, "cleave": 1, "seed": 1, **facts}


def slowest_play():
    def seconds(pair):
        """For a million fights. What is done only once is told apart by a run of one fight."""
        once, many = (
            best(lambda n=n: derring.playtest(SKIRMISH, fights=n, **with_stunts(*pair)), 1) for n in (1, 10**5)
        )
        return once + 10 * (many - once)

    return max(product(workloads.RULES, ("always", "first", "renew", "best")), key=seconds)


def words(command, given, settings):
    line = [DERRING, command, *given]
    for name, value in settings.items():
        flag = {"as_": "--as", "goals": "--goal", "output": "-o"}.get(name, f"--{name}")
        if name in ("as_", "goals", "output", "vs", "table", "game", "fights", "find", "log", "last"):
            line += [word for each in (value if isinstance(value, list) else [value]) for word in (flag, each)]
        else:
            line.append(f"{name}={value}")
    return line


@cache
def every_command():
    """For each command and size, its seconds through the library, and its seconds and megabytes from the shell."""
    return {
        label: [
            (
                best(lambda c=command, g=given, s=settings: str(getattr(derring, c)(*g, **s)), 2),
                *process(*words(command, given, settings), times=2),
            )
            for given, settings in sizes
        ]
        for label, command, sizes in workloads.commands()
    }


def commands(column, shown):
    for label, sizes in every_command().items():
        yield [label, *(shown(size[column]) for size in sizes), *[""] * (3 - len(sizes))]


@contextmanager
def server(table, log):
    with subprocess.Popen(
        [DERRING, "serve", "--port", "0", "--no-browser", "--json", "--table", table, "--log", log],
        stdout=subprocess.PIPE,
    ) as child:
        address = json.loads(child.stdout.readline())["url"]

        def post(request):
            path = "work/bench" if request["act"] == "work" else "answer"
            start = time.perf_counter()
            with urlopen(address + path, json.dumps(request).encode()) as response:
                answer = json.load(response)
            assert not (answer.get("error") or answer.get("failed")), answer
            return time.perf_counter() - start

        try:
            yield post
        finally:
            child.terminate()


def pages(opened):
    rows = {}
    for table, log, requests in workloads.pages():
        shutil.copy(log, "fresh.db")
        with opened(table, "fresh.db") as post:
            for label, *asked in requests:
                times = [post(workloads.request(*asked, n)) for n in range(6 if asked[0] == "play" else 4)]
                rows.setdefault(label, [label]).append(ms(median(times[1:])))
    return rows.values()


def other_figures():
    axes = "attack=range(100), aac=range(100), defence=range(100)"
    grid = f"import derring; derring.odds('m74', {axes}, fighter=True).chance('success')"
    yield [
        "the memory for a million situations of m74",
        f"{process(sys.executable, '-c', grid, times=1)[1]:.0f} MB",
        "1,000 MB",
    ]
    for command, file in (("playtest", SKIRMISH), ("duel", HERE / "duel.toml")):
        seconds, _ = process(DERRING, command, file, times=1, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir="."))
        yield [f"the first {command}, which compiles", f"{seconds:.1f} s", "15 s"]
    few, many = (process(DERRING, "playtest", SKIRMISH, "policy=never", "--fights", n, times=1) for n in (10**5, 10**7))
    yield ["the memory for 10,000,000 fights, beside 100,000", f"{many[1] / few[1]:.2f} times", "1 time"]
    slowest = max((best(lambda r=rule: derring.check(r)), rule) for rule in workloads.RULES)
    yield [f"checking the slowest rule, {slowest[1]}", ms(slowest[0]), "1,000 ms"]
    plain = best(lambda: derring.playtest(SKIRMISH, fights=2 * 10**6), 1) * 10
    seconds = best(lambda: derring.trial("gambit", seed=1), 1)
    yield ["a default trial, beside 20,000,000 skirmishes", f"{seconds / plain:.2f} times", "1 time"]
    two = {"as_": "fighter 5 ac 16 hp 60", "vs": "Brute: AC 14, HD 5, hp 60, damage 1d8", "game": "bx"}
    seconds = best(lambda: derring.duel(rule="runequest", stunt="trip", **two), 1)
    yield ["a duel under runequest, with 60 hit points a side", f"{seconds:.1f} s", "2 s"]
    Path("locked.toml").write_text(workloads.LOCKED)
    Path("sure.toml").write_text(workloads.SURE)
    assert derring.playtest("locked.toml", fights=100).results[0].draw == 1
    yield [
        "100,000 fights that a sure stun has locked",
        f"{best(lambda: derring.playtest('locked.toml'), 1):.1f} s",
        "",
    ]
    for settings in (
        {"rule": "gambit", "stunt": "net"},
        {"rule": "margin", "stunt": "trip"},
        {"rule": "gambit", "stunt": "any"},
    ):
        never, found = (
            best(lambda p=p, s=settings: derring.playtest(SKIRMISH, policy=p, **s)) for p in ("never", "best")
        )
        yield [
            "best beside never, under {rule} with {stunt}".format(**settings),
            f"{found / never:.1f} times",
            "5 times",
        ]
    bare, booked = (
        process(DERRING, "roll", "m74", "--as", "fighter 4", *words, times=7)[0]
        for words in (["--vs", "orc"], ["--vs", "beast 17 of", "--table", "table3000.toml"])
    )
    yield ["a ruling with a bestiary of 3,000, beside one without", f"{booked / bare:.1f} times", "2 times"]
    chart = derring.compare("m74", "m81", "m81-d6", ac=14)
    yield ["drawing a chart", ms(best(lambda: chart.chart("chart.svg"))), ""]


def make_logs():
    derring.roll("gambit", "trip him", attack=3, ac=14, dice=[12, 4], log="1.db")  # a partial result is the longest
    for size in (1000, 10_000):
        shutil.copy("1.db", f"{size}.db")
        with closing(sqlite3.connect(f"{size}.db")) as db, db:
            copy = (
                "INSERT INTO rulings (at, words, ruling, odds) SELECT at, words, ruling, odds FROM rulings WHERE id = 1"
            )
            db.executemany(copy, [()] * (size - 1))


SIZES = ["small input", "usual input", "ten times that"]
SECTIONS = {
    "peers": (["work", "peer", "peer's time", "ours", "times as fast", "goal"], against_peers),
    "library": (["command", *SIZES], lambda: commands(0, ms)),
    "shell": (["command", *SIZES], lambda: commands(1, ms)),
    "memory": (["command", *SIZES], lambda: commands(2, "{:,.0f} MB".format)),
    "served": (["request", *SIZES], lambda: pages(server)),
    "hosted": (["request", *SIZES], lambda: pages(browser.at_table)),
    "site": (["what", "measured", "goal"], browser.figures),
    "other": (["what", "measured", "goal, at most"], other_figures),
    "best": (["what", "measured", "goal"], tactics.figures),
}


def main(names):
    page = HERE.parent / "docs" / "speed.md"
    machine = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores."
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        workloads.write_files()
        make_logs()
        compileall.compile_dir(Path(derring.__file__).parent, quiet=1)  # as pip has done for the peers
        for name in ["machine", *(names or SECTIONS)]:
            head, measure = SECTIONS.get(name, ([], None))
            text = to_markup([Table(head, list(measure()))], "md") if measure else machine + "\n"
            print(text, flush=True)
            start, end = f"<!-- measured:{name} -->\n", "<!-- /measured -->"
            before, _, rest = page.read_text("utf-8").partition(start)
            page.write_text(before + start + text + rest[rest.index(end) :], "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
