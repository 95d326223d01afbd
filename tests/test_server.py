"""The server's guards, and what the pages do to files. What they show is tested in a browser."""

import base64
import io
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from html import unescape
from pathlib import Path

import pytest
from conftest import RULES, logged, write

import derring
from derring.web.server import create_app

RULING = {"who": "Brannoc", "foe": "Ogre", "stunt": "trip", "dice": "12 12"}
SECRET = 'title = "the secret"\npasses = "x > 3"\n[rolls]\nx = "d6"'
TABLE = '# Friday night\nrule = "m81"  # ours\ngame = "bx"\n\n'
TABLE += '[[party]]  # the veteran\nname = "Osk"\nas = "fighter 3"\nac = 4\n'
PAGES = ("play", "table", "creature", "stunt", "read", "file", "log", "card")
STUDIES = ("write", "compare", "check", "tune", "playtest", "duel", "trial")


def body(page, fields=None, act="", upload=None, **more):
    pairs = list((fields or {}).items())
    sent = upload and {"name": upload[0], "content": base64.b64encode(upload[1]).decode()}
    return {"page": page, "fields": pairs, "changed": [name for name, _ in pairs], "act": act, "upload": sent, **more}


@pytest.fixture
def client():
    return create_app().test_client()


@pytest.fixture
def ask(client):
    return lambda *request, **more: client.post("/answer", json=body(*request, **more)).json


def trouble(answer):
    shown = re.findall(r'class="(?:error|wanting)"[^>]*>([^<]+)', answer.get("html", ""))
    return answer.get("error") or unescape(" ".join(shown))


def files_here():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_a_ruling_sent_twice_is_logged_once(ask):
    for once in ("a", "a", "b"):
        assert not trouble(ask("play", RULING, "roll", once=once))
    assert len(logged()) == 2


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_foreign_host_or_post_is_refused(client, headers):
    for request in (body("play", RULING, "roll"), body("table", {"rule": "m81"})):
        assert client.post("/answer", json=request, headers=headers).status_code in (400, 403)
    assert files_here() == []


def test_a_foreign_host_cannot_even_look(client):
    statuses = [client.get("/", headers={"Host": host}).status_code for host in ("evil.example", "localhost:8420")]
    assert statuses == [400, 200]


@pytest.mark.parametrize(
    ("page", "fields", "act"),
    [
        ("play", RULING | {"foe": "*pasted", "pasted": "secret.toml", "set.table": "secret.toml"}, "roll"),
        ("play", RULING | {"foe": "*other", "named": "secret.toml", "rule": "secret.toml"}, "roll"),
        ("table", {"rule": "secret.toml", "game": "secret.toml"}, ""),
        ("table", {}, "bring-back ../../secret"),
        ("read", {"file": "secret.toml", "waiting": "../../secret.toml"}, "save"),
        ("write", {"draft": "../../secret"}, "copy secret.toml"),
        ("compare", {"rule": "secret.toml", "game": "secret.toml"}, ""),
        ("compare", {"rule": "own:a", "text.own:a": 'game = "secret.toml"\n' + SECRET}, ""),
        ("playtest", {"rule": "secret.toml", "against": "typed", "foes": "secret.toml"}, "work"),
        ("../secret", {}, ""),
    ],
)
def test_no_file_that_a_request_names_is_read(ask, monkeypatch, page, fields, act):
    write("secret.toml", SECRET)
    opened, original = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.append(path.name) or original(path, *a, **k))
    assert "the secret" not in str(ask(page, fields, act)).replace(SECRET, "").replace("&#34;the secret", "")
    assert "starter.toml" in opened
    assert "secret.toml" not in opened


def test_nothing_is_written_but_the_tables_own_files(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    client, parcel = create_app().test_client(), io.BytesIO()
    with zipfile.ZipFile(parcel, "w") as archive:
        archive.writestr("derring.toml", 'bestiaries = ["../out.txt"]')
        archive.writestr("../out.txt", "Imp: AC 12, HD 1")
        archive.writestr("../drafts/../../drafts/out.toml", SECRET)
    for request in (
        body("write", {}, "open", ("../../out.toml", SECRET.encode())),
        body("write", {"draft": "out", "called": "../../../moved"}, "rename"),
        body("write", {"draft": "../../../typed", "text": SECRET}),
        body("read", {}, "upload", ("..\\..\\out.txt", b"Imp: AC 12, HD 1")),
        body("table", {}, "load", ("table.zip", parcel.getvalue())),
    ):
        assert client.post("/answer", json=request).status_code == 200
    monkeypatch.chdir(tmp_path)
    assert len(files_here()) > 4
    assert [name for name in files_here() if not name.startswith("home/derring-files/")] == ["home/derring.toml"]


@pytest.mark.parametrize(
    ("page", "fields", "message"),
    [
        ("play", {"foe": "*pasted", "pasted": "x" * 3_000_000}, "limit"),
        ("compare", {"rule": "m81", "ac": "10..9999"}, "values"),
        (
            "check",
            {
                "rule": "own:a",
                "text.own:a": 'passes = "a*b + b*c > a*c + ac"\n[rolls]\na = "d100"\nb = "d100"\nc = "d100"',
            },
            "too many",
        ),
    ],
)
def test_size_and_work_are_bounded(ask, page, fields, message):
    assert message in trouble(ask(page, fields))


def test_a_change_keeps_the_users_comments_and_what_was_edited_outside(ask):
    write("derring.toml", TABLE)
    assert "Osk" in ask("table")["html"]
    write("derring.toml", outside := TABLE + '\n# joined in May\n[[party]]\nname = "Wenna"\nas = "thief 2"\n')
    assert "Wenna" in ask("table", {"set.criticals": "yes"})["html"]
    saved = Path("derring.toml").read_text()
    assert [line for line in saved.splitlines() if line not in outside.splitlines()] == ["criticals = true"]
    assert set(outside.splitlines()) <= set(saved.splitlines())


def test_a_box_that_was_changed_outside_too_is_not_overwritten_unasked(ask):
    write("derring.toml", TABLE + "hp = 20\n")
    form = {"side": "party", "number": "0", "was.hp": "12", "hp": "15"}
    assert 'changed elsewhere meanwhile, to "20"' in trouble(ask("creature", form, "save"))
    assert "hp = 20" in Path("derring.toml").read_text()
    assert ask("creature", form | {"was.hp": "20"}, "save")["go"] == "#table"
    assert "hp = 15" in Path("derring.toml").read_text()


def test_an_edit_follows_its_character_when_others_are_removed_meanwhile(ask):
    write("derring.toml", TABLE + '[[party]]\nname = "Fenn"\nas = "thief 1"\n')
    form = {"side": "party", "number": "1", "was.name": "Osk", "name": "Osk", "was.hp": "", "hp": "27"}
    assert ask("creature", form, "save")["go"] == "#table"
    saved = Path("derring.toml").read_text()
    assert saved.index("hp = 27") < saved.index("Fenn")
    gone = ask("creature", form | {"was.name": "Hild", "name": "Hild"}, "save")
    assert ("removed or renamed" in trouble(gone), "Fenn" in gone["html"]) == (True, False)
    assert Path("derring.toml").read_text() == saved


def test_a_bonus_that_was_typed_is_marked_when_the_level_changes(ask):
    write("derring.toml", TABLE + "attack = 5\n")
    assert "does not follow the level" in ask("creature", {"side": "party", "number": "0", "level": "7"})["html"]


def test_a_draft_that_was_changed_outside_too_is_kept_both_ways(ask):
    was = re.search(r'name="was" value="(\w+)"', ask("write", {}, "copy m81")["html"])[1]
    write("derring-files/drafts/my-m81.toml", "# theirs")
    ask("write", {"draft": "my-m81", "was": was, "text": "# mine"})
    assert sorted(path.read_text() for path in Path("derring-files/drafts").iterdir()) == ["# mine", "# theirs"]


def test_a_change_of_game_never_turns_an_armour_class_round(ask):
    write("derring.toml", TABLE)
    ask("table", {"game": "lotfp"})
    assert derring.odds("attack", attack=0, vs="Osk", table="derring.toml").to_dict()["rows"][0]["inputs"]["ac"] == 15


@pytest.mark.skipif(os.name == "nt", reason="it needs SIGKILL")
def test_a_process_that_is_killed_while_saving_leaves_one_whole_table():
    texts = [f"# {letter * 900_000}\n" for letter in "ab"]
    saving = (
        "from derring.web.desk import Desk\ndesk = Desk('derring.toml', 'log')\nprint(flush=True)\n"
        "while True:\n  for letter in 'ab': desk.save(f'# {letter * 900_000}\\n', desk.text)"
    )
    write("derring.toml", texts[0])
    for pause in (0.011, 0.023, 0.037, 0.059):
        with subprocess.Popen([sys.executable, "-c", saving], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(pause)
            process.send_signal(signal.SIGKILL)
        assert process.returncode == -signal.SIGKILL
        assert Path("derring.toml").read_text() in texts


def test_a_download_unpacked_anywhere_is_the_same_table(ask, tmp_path, monkeypatch):
    Path("books").mkdir()
    write("books/swamp.md", "Bog Wight: AC 3 [16], HD 3")
    write("mine.toml", derring.rules("m81").rules[0].text)
    write("derring.toml", 'bestiaries = ["books/swamp.md"]\n' + TABLE.replace('"m81"', '"mine.toml"'))
    ask("write", {}, "copy margin")
    ask("play", {"foe": "*other", "named": "bog wight", "dice": "19 1"}, "roll")
    odds, rulings = (
        derring.odds(as_="Osk", vs="bog wight", table="derring.toml").to_dict()["rows"][0]["outcomes"],
        logged(),
    )
    zipfile.ZipFile(io.BytesIO(base64.b64decode(ask("table", {}, "download")["file"]["content"]))).extractall("away")
    monkeypatch.chdir(tmp_path / "away")
    assert (
        derring.odds(as_="Osk", vs="bog wight", table="derring.toml").to_dict()["rows"][0]["outcomes"],
        logged(),
    ) == (
        odds,
        rulings,
    )
    assert Path("derring-files/drafts/my-margin.toml").read_text() == derring.rules("margin").rules[0].text
    assert "# the veteran" in Path("derring.toml").read_text()


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04 cut short", b"\xff\xfe\x00", b"rule = 'nonesuch'", b"rule = 'a.toml'"]
)
def test_a_table_that_cannot_be_loaded_changes_nothing(ask, content):
    write("derring.toml", TABLE)
    assert trouble(ask("table", {}, "load", ("table.zip", content)))
    assert (files_here(), Path("derring.toml").read_text()) == (["derring.toml"], TABLE)


def test_only_a_rulings_own_choices_can_be_made(ask):
    ask("play", RULING, "roll")
    for act in ("choose 1 cost", "undo 9", "override 1 99", "undo x"):
        assert trouble(ask("play", RULING, act))
    assert (logged()[0]["choice"], logged()[0]["override"]) == (None, None)


def test_a_bookmark_of_the_first_releases_workshop_still_opens_its_rule(client):
    address = client.get("/workshop", query_string={"draft": SECRET, "rule": "m81"}).location
    assert address.startswith("/#compare?text.own%3Ayour-rule=title")


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "attack"])
def test_no_page_speaks_the_command_lines_language(ask, rule):
    ask("table", {"rule": rule})
    answers = [ask(page) for page in (*PAGES, *STUDIES) if page not in ("file", "card")]
    answers += [ask("play", {"foe": "*nobody", "who": "*other", "someone": who}, "roll") for who in ("", "wizzard 2")]
    answers += [ask("play", RULING | {"foe": "*pasted", "pasted": text}, "roll") for text in ("Imp: HD 2", "AC 5 or 7")]
    for answer in answers:
        words = unescape(re.sub(r'(?s)<section class="panel" id="help">.*?</section>|<[^>]*>', " ", answer["html"]))
        assert not re.findall(r".{0,40}(?:\s--[a-z]+|\b[a-z_]+=|`derring |Traceback).{0,40}", words)


@pytest.mark.parametrize(("dice", "damage"), [("15 5", 7), ("15", None)])
def test_a_choice_made_on_the_page_deals_its_damage(ask, dice, damage):
    ask("table", {"rule": "defenders-choice"})
    ask("play", RULING | {"dice": dice}, "roll")
    shown = ask("play", {}, "choose 1 damage")["html"]
    assert (logged()[0]["damage"], logged()[0]["landed"]) == (damage, [])
    assert ("Damage: 7" if damage else "Damage: roll 1d8+2") in shown
    ask("play", {}, "choose 1 stunt")
    assert (logged()[0]["damage"], logged()[0]["landed"][0]["stunt"]) == (0, "trip")


@pytest.mark.parametrize(
    ("old", "new", "threshold"), [("Nothing comes", "Naught comes", 23), ("default = 20", "default = 18", 18)]
)
def test_a_tables_option_serves_an_edited_copy_of_its_rule_unless_the_copy_changes_it(ask, old, new, threshold):
    write("derring.toml", 'rule = "m81"\nthreshold = 23')
    ask("write", {}, "open", ("mine.toml", derring.rules("m81").rules[0].text.replace(old, new).encode()))
    ask("write", {"draft": "mine"}, "use")
    row = derring.odds(as_="thief 1", ac=14, table="derring.toml").to_dict()["rows"][0]
    assert (row["inputs"]["threshold"], "mine" in row["rule"]) == (threshold, True)


def test_nothing_is_saved_that_is_too_large_to_be_read_again(ask):
    huge = b"# " + b"x" * 1_100_000
    for page, act in (("table", "load"), ("write", "open")):
        assert "limit" in trouble(ask(page, {}, act, ("huge.toml", huge)))
    assert files_here() == []


def test_hidden_numbers_stay_out_of_a_ruling_and_its_export(ask):
    fields = {"foe": "Ogre", "set.reduction": "2", "dice": "19 3"}
    assert "less 2 for" in ask("play", fields, "attack")["html"]
    shown = ask("play", {}, hide=True)["html"]
    sheet = base64.b64decode(ask("log", {}, "export csv", hide=True)["file"]["content"]).decode()
    assert [("Damage: 3." in text, "less 2" in text) for text in (shown, sheet)] == [(True, False)] * 2


def test_a_nameless_part_of_a_zip_file_and_a_stray_comma_are_passed_over(ask):
    with zipfile.ZipFile(parcel := io.BytesIO(), "w") as archive:
        archive.writestr("derring.toml", TABLE)
        archive.writestr("Q", "")
    assert "Osk" in ask("table", {}, "load", ("t.zip", parcel.getvalue().replace(b"QPK", b"\0PK")))["html"]
    assert ask("creature", {"side": "party", "number": "0", "hp": "14,"}, "save")["go"] == "#table"
    assert "hp 14" in ask("table")["html"]


@pytest.mark.parametrize("games", [["lotfp"], ["osric"], [""], ["osric", "5e", "", "bx"]])
def test_another_game_leaves_every_armour_class_as_it_was_meant(ask, games):
    write("book.txt", "Zog: AC 5, HD 2, D 1-6\nMoth: AC 9, HD 1, THAC0 19, D 1-4\nMerman: AC as leather, HD 1, D 1-6")
    write("party.csv", "Name,Class,Level,AC\nWenna,fighter,2,3")
    hag = '[[monsters]]\nstats = "Hag: AC 9, HD 3, D 1-4"\n[[foes]]\nstats = "zog"\nname = "Zag"'
    hag += '\n[[monsters]]\nname = "Kit"\nas = "fighter 3 ac 2"'
    write("derring.toml", f'bestiaries = ["book.txt"]\ncharacters = ["party.csv"]\n{TABLE}{hag}')
    for game in games:
        assert not trouble(ask("table", {"game": game}))
    packed = base64.b64decode(ask("table", act="download")["file"]["content"])
    assert not trouble(ask("table", act="load", upload=("table.zip", packed)))
    meant = {"Zog": 14, "Zag": 14, "Moth": 10, "Hag": 10, "Osk": 15, "Wenna": 16, "Merman": 12, "Kit": 17}
    rulings = {name: derring.roll("attack", attack=0, vs=name, table="derring.toml") for name in meant}
    assert {name: ruling.inputs["ac"] for name, ruling in rulings.items()} == meant


def test_a_corrected_bestiary_takes_the_place_of_the_old_one_and_another_does_not(ask):
    write("derring.toml", TABLE)
    books = [
        ("bog.md", "Cat: AC 6, HD 2\nEel: AC 7, HD 1"),
        ("fen.md", "Hag: AC 3, HD 4"),
        ("bog.md", "Cat: AC 2, HD 2"),
    ]
    for name, text in books:
        assert not trouble(ask("read", {"kind": "bestiaries"}, "save", (name, text.encode())))
        if name == "fen.md":  # the copy is still one of a book for B/X
            ask("table", {"game": "lotfp"})
    armour = [derring.roll("attack", attack=0, vs=name, table="derring.toml").inputs["ac"] for name in ("cat", "hag")]
    assert armour == [17, 16]
    ask("read", {"kind": "bestiaries"}, "save", ("moor.md", b"Hag: AC 1, HD 4\nImp: AC 2, HD 1"))
    assert "fen.md" in Path("derring.toml").read_text()


@pytest.mark.parametrize(
    ("box", "typed", "before", "elsewhere"),
    [("game", "bfrpg", '"bx"', '"osric"'), ("rule", "m74", '"m81"', '"m81-d6"'), ("set.cleave", "1", "= 2", "= 3")],
)
def test_the_table_page_does_not_replace_a_setting_that_was_changed_elsewhere(ask, box, typed, before, elsewhere):
    def change(shown):
        was = re.search(f'name="was.{box}" value="(.*?)"', shown["html"])[1]
        return ask("table", {box: typed, f"was.{box}": was})

    write("derring.toml", text := f"cleave = 2\n{TABLE}")
    shown = ask("table")
    write("derring.toml", text := text.replace(before, elsewhere))
    assert "changed elsewhere" in trouble(shown := change(shown))
    assert Path("derring.toml").read_text() == text
    assert not trouble(change(shown))
    assert typed in Path("derring.toml").read_text()


def test_a_foe_that_is_tapped_is_never_another_whose_name_begins_so(ask):
    write("derring.toml", f'{TABLE}[[monsters]]\nstats = "Orc Chief: AC 2, HD 4, D 1-10"')
    ask("play", {"who": "Osk", "foe": "Orc", "stunt": "trip"}, "roll")
    assert [entry.ruling.target for entry in derring.log().rulings] == ["Orc"]


def test_the_options_that_go_with_an_old_rule_are_named(ask):
    write("derring.toml", f"Threshold = 22\n{TABLE}")
    assert "threshold 22" in ask("table", {"rule": "gambit"})["html"]
    assert "22" not in Path("derring.toml").read_text()


def test_an_entry_for_another_game_shows_its_armour_class_in_this_ones_way(ask):
    write("derring.toml", f'{TABLE}[[monsters]]\nname = "Zog"\nhd = 2\nac = 5\nwritten_for = "osric"')
    assert 'name="was.ac" value="4 [15]"' in ask("creature", {"side": "monsters", "number": "0"})["html"]


@pytest.mark.parametrize("game", ["osric", "lotfp"])
def test_a_sheet_that_comes_again_keeps_its_game_and_says_what_it_replaces(ask, game):
    def upload(hp, act, more=""):
        return ask(
            "read",
            {"kind": "characters"},
            act,
            ("p.csv", f"Name,Class,Level,HP,AC\nTib,cleric,2,{hp},4{more}".encode()),
        )

    write("derring.toml", TABLE)
    upload(8, "save")
    ask("table", {"game": game})
    assert "This replaces the table's hp 8." in unescape(upload(11, "upload")["html"])
    assert not trouble(upload(11, "save", "\nOdo,cleric,1,5,6"))
    assert derring.roll("attack", attack=0, vs="odo", table="derring.toml").inputs["ac"] == 13
    assert derring.roll("attack", attack=0, vs="tib", table="derring.toml").inputs["ac"] == 15


def test_a_monster_whose_name_is_taken_is_pointed_out_before_it_is_kept(ask):
    write("derring.toml", TABLE)
    ask("read", {"pasted": "Eel: AC 5, HD 2\nNewt: AC 7, HD 1"}, "save")
    assert "has Eel already" in trouble(ask("read", {"pasted": "Eel: AC 3, HD 2"}, "save"))
    assert derring.roll("attack", attack=0, vs="eel", table="derring.toml").inputs["ac"] == 14
    assert "has one of this name too" in ask("read", act="upload", upload=("fen.md", b"Newt: AC 2, HD 3"))["html"]


@pytest.mark.parametrize("ac", [4, 8, 9])
def test_a_low_armour_class_that_counts_up_is_kept_as_it_was_shown(ask, ac):
    write("derring.toml", 'game = "5e"')
    ask("read", {"kind": "characters"}, "save", ("p.csv", f"Name,Class,Level,AC\nTib,wizard,2,{ac}".encode()))
    assert derring.roll("attack", attack=0, vs="tib", table="derring.toml").inputs["ac"] == ac


def test_a_magic_weapon_from_a_sheet_follows_the_level_and_the_game(ask):
    def bonus():
        return derring.roll("attack", as_="hilda", ac=14, table="derring.toml").inputs["attack"]

    write("derring.toml", 'game = "bx"')
    sheet = b"Name,Class,Level,Str,Weapon\nHilda,Fighter,3,16,Sword +1 (1d8+3)"
    ask("read", {"kind": "characters"}, "save", ("p.csv", sheet))
    assert bonus() == 0 + 2 + 1
    ask("table", {"game": "bfrpg"})
    assert bonus() == 2 + 2 + 1
    ask("creature", {"side": "party", "number": "0", "level": "7"}, "save")
    assert bonus() == 5 + 2 + 1
    ask("read", {"kind": "characters"}, "save", ("p.csv", sheet.replace(b"Sword +1", b"Sword")))
    assert bonus() == 2 + 2
