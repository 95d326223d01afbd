"""The reader knows its doubts, and files with a structure are parsed."""

import datetime
import io
import json
import zipfile
from collections import Counter

import openpyxl
import pytest
import yaml
from conftest import cases, run, write
from readings import RIGHT, UNSURE, WRONG, verdict

import derring


def read(source, game="bx"):
    return derring.read(source, game).to_dict()


def one(text, game="bx"):
    found = read(text, game)
    assert (len(found["monsters"]), found["unread"]) == (1, [])
    return found["monsters"][0]


def judged(case):
    found, expect = read(write("case" + case.get("suffix", ".txt"), case["text"]), case["game"]), case["expect"]
    if "unread" in expect:
        return RIGHT if [each["name"] for each in found["unread"]] == [e["name"] for e in expect["unread"]] else WRONG
    wanted = expect.get("monsters", [expect])
    if len(wanted) != len(found["monsters"]):
        return WRONG
    return max(map(verdict, wanted, found["monsters"]), key=[RIGHT, UNSURE, WRONG].index)


def test_no_layout_is_misread_and_most_are_read_outright():
    verdicts = {case["style"]: judged(case) for case in cases("layouts.jsonl")}
    assert [style for style, found in verdicts.items() if found == WRONG] == []
    assert Counter(verdicts.values())[RIGHT] >= 0.8 * len(verdicts)


@pytest.mark.parametrize(
    ("book", "readings", "game", "least"),
    [
        ("ose-srd-monsters.md", "ose", "bx", 0.97),
        ("5e-srd-creatures.md", "5e", "5e", 0.97),
        ("5e-2024-srd-monsters.md", "5e-2024", "5e", 0.97),
        ("bfrpg-monsters.txt", "bfrpg", "bfrpg", 0.97),
        ("shadowdark-monsters.md", "shadowdark", "shadowdark", 0.97),
        ("shadowdark-monsters.json", "shadowdark", "shadowdark", 0.97),
        ("bx-monsters.csv", "bx", "bx", 0.97),
    ],
)
def test_real_bestiaries_are_read_and_never_misread(shared, book, readings, game, least):
    folder, waiting = shared / "cases" / "bestiaries", {}
    for monster in read(folder / book, game)["monsters"]:
        waiting.setdefault(monster["name"].lower(), []).append(monster)
    wanted = [json.loads(line) for line in (folder / f"{readings}-expected.jsonl").read_text("utf-8").splitlines()]
    verdicts = Counter(verdict(want, waiting[want["name"].lower()].pop(0)) for want in wanted)
    assert (verdicts[WRONG], verdicts[RIGHT] >= least * len(wanted)) == (0, True)


@pytest.mark.parametrize(
    "book", ["ose-srd-monsters.md", "bfrpg-monsters.txt", "bx-monsters.csv", "shadowdark-monsters.json"]
)
def test_a_monster_that_is_looked_up_is_the_one_that_is_listed(shared, book):
    path = shared / "cases" / "bestiaries" / book
    table = write("derring.toml", f"game = 'bx'\nbestiaries = ['{path}']")
    monsters = read(path)["monsters"]
    once = Counter(monster["name"] for monster in monsters)
    for monster in [each for each in monsters if once[each["name"]] == 1 and each["ac"]][::7]:
        assert derring.roll("attack", attack=0, vs=monster["name"], table=table, seed=1).inputs["ac"] == monster["ac"]


ACTION = (
    "AC 14, HP 22 (4d8 + 4)\nActions\n{}\nClaw. Melee Weapon Attack: +4 to hit, one target. Hit: 5 (1d6 + 2) damage."
)


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ("AC 5 or 7, HD 2", "ac"),
        ("AC 15 18, HD 2", "ac"),
        ("AC 5/7, HD 2", "ac"),
        ("AC 5 [12], HD 2", "ac"),
        ("AC 3 front 7 rear, HD 2", "ac"),
        ("AC varies, HD 2", "ac"),
        ("AC 5, HD 2, Armor 7", "ac"),
        ("AC 5, HD 120 hit points", "hd"),
        ("AC 5, HD varies, ML 7", "hd"),
        ("AC 5, HD 2 (9hp), hp 12", "hp"),
        ("AC 5, HD 2, hp 9 to 12", "hp"),
        ("AC 5, HD 2 (8hp per HD)", "hp"),
        ("AC 5, HD 2, THAC0 17 [+4]", "attack"),
        ("AC 5, HD 2, THAC0 17/15", "attack"),
        ("AC 5, HD 2, THAC0 17, Att bite +6 (1d6)", "attack"),
        ("AC 5, HD 2, Att sword +1 (1d8+1)", "attack"),
        ("AC 15, HD 2, To Hit 15", "attack"),
        ("AC 15, HD 2, Atk sword +6/+1 (1d8)", "damage"),
        ("AC 5, HD 6, Att 1d4 x bite (1d8)", "damage"),
        ("AC 5, HD 6, #AT 1-4, D 1-8", "damage"),
        ("AC 5, HD 6, #AT 3/2, D 1-8", "damage"),
        ("AC 5, HD 6, #AT 3, D 1-4/1-8", "damage"),
        ("AC 5, HD 6, #AT 1, D by weapon", "damage"),
        ("AC 5, HD 6, #AT 2 claws, 1 tail, D 1d4", "damage"),
        ("AC 5, HD 6, #AT 2, D 2-20 (+7)", "damage"),
        ("AC 5, HD 6, Att 2 x claw (1d4), 1 x bite", "damage"),
        ("AC 5, HD 6, Att horn (1d8)/hoof (1d6)", "damage"),
        ("AC 5, HD 6, Att 1 x club (1d8) or 1 x fist (1d4), 1 x bite (1d6)", "damage"),
        ("AC 5, HD 6, Att 1 x breath (1d6 per HD)", "damage"),
        ("AC 5, HD 6, bite 1d6, ML 7, tail 1d8", "damage"),
        ("AC 5, HD 6, D 500d6", "damage"),
        ("Init +1; Atk bite +2 melee (1d6) and claw +2 melee (1d4); AC 12; HD 2d8; Act 3d20", "damage"),
        (ACTION.format("Multiattack. It makes as many claw attacks as it has arms."), "damage"),
        (ACTION.format("Multiattack. It makes one claw attack. If that hits, it makes another."), "damage"),
        (ACTION.format("Multiattack. It makes three attacks: two with its claws."), "damage"),
        (ACTION.replace("5 (", "15 (").format(""), "damage"),
        ("AC 5, HD 2, Att 1 x spit (save or take 2d6)", "damage"),
        ("AC 5, HD 2, Atk 2 claws or 1 bite (1d4 or 1d8)", "damage"),
        ("AC 5, HD 5, #AT 1 per head, D 1-10", "damage"),
        ("AC 5, HD 5, #AT 1, D 1-10 (+2 strength)", "damage"),
        ("AC 5; F 9; hp 45; #AT 1; D 1d8+1", "hd"),
        ("AC 1-, HD 2", "ac"),
        ("AC 5, HD 2, ML 55%", "morale"),
        ("AC 5, HD 2, ML Elite (13-14)", "morale"),
        ("AC 5, HD 2, Save 12/14", "save"),
    ],
)
def test_what_is_not_all_explained_is_unsure_and_nothing_else_is(values, field):
    monster = one(f"Thing: {values}")
    assert (monster["unsure"], monster.get(field) or None) == ([field], None)
    assert monster["doubts"][field]["text"].lower().split()[0].strip(";,") in f"{values} 1d6/1d4".lower()


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ("AC 5 (7 in human form), HD 2, ML 8 (10 with leader)", {"ac": 14, "morale": 8}),
        ("AC 10 [9], HD 8+1d4 hp", {"ac": 9, "hd": 8}),
        ("AC 5, HD 2d8 (9)", {"hp": 9}),
        ("AC 5, HD 4, Attacks: 3 (2 claws, 1 bite), Damage: 1d4/1d8", {"damage": ["1d4", "1d4", "1d8"]}),
        ("AC 5, HD 4, Att 2 claws (1d4/1d4), bite (1d8)", {"damage": ["1d4", "1d4", "1d8"]}),
        ("AC 5, HD 4, #AT 1 bite, 1 gaze, D 1d10", {"damage": ["1d10"]}),
        ("AC 5, HD 4, #AT 3, D 1-3(x2)/2-8", {"damage": ["1d3", "1d3", "2d4"]}),
        ("AC 5, HD 4, #AT 1 horn/butt or 1 trample, D 1d4 butt, 2d4 trample", {"damage": ["1d4"]}),
        ("AC 5, HD 4, Att 2-handed sword (1d10)", {"damage": ["1d10"]}),
        ("AC 5, HD 4, Att 1 x gaze (stun for 1d4 rounds), 1 x bite (1d6)", {"damage": ["1d6"]}),
        ("AC 5, HD 4, #AT 1, D ages 10-40 years", {"damage": []}),
        ("AC 5, HD 4, #AT 1, D 1d4 + 2 turns paralysis", {"damage": ["1d4"]}),
        ("AC 5, HD 4, bite 1d8, attacks twice per round", {"damage": ["1d8", "1d8"]}),
        (
            "AC 15, HP 9\nAxe. {@atk mw} {@hit 4} to hit. {@h}5 ({@damage 1d6 + 2}) damage.",
            {"attack": 4, "damage": ["1d6+2"]},
        ),
        ("AC 5, HD 4, touch (2d8), ML 12", {"damage": ["2d8"]}),
        ("AC 5, HD 4, No. Appearing: 2d6, Lair 4d6", {"damage": []}),
    ],
)
def test_what_is_explained_is_sure(values, wanted):
    assert verdict(wanted, one(f"Thing: {values}")) == RIGHT


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("Four goblins lurk here", 4),
        ("Twenty goblins", None),
        ("Goblins (2d4)", None),
        ("2-8 goblins", None),
        ("Hydra, 5 Heads", 1),
    ],
)
def test_a_number_of_monsters_is_read_or_unsure(name, count):
    assert one(f"{name} (AC 6, HD 1-1, hp 3 each, #AT 1, D 1-6)")["count"] == count


ODD = "Gloom: AC 5, HD 3, #AT 1-4, D 1-8, ML 8"


def test_an_unsure_number_is_never_used_and_the_others_serve():
    assert derring.roll("gambit", "trip it", attack=0, vs=ODD, game="bx", dice=[14, 14]).stunt == "success"
    for job in (
        lambda: derring.duel(as_="fighter 3 ac 15", vs=ODD, game="bx"),
        lambda: derring.roll("attack", as_=ODD, ac=12, game="bx", seed=1),
        lambda: derring.odds("attack", as_=ODD, ac=12, game="bx"),
    ):
        with pytest.raises(derring.AmbiguousError, match='damage of Gloom, since "1-4; 1-8"'):
            job()
    assert derring.roll("attack", as_=ODD, ac=12, game="bx", damage="2d8", dice=[19]).damage_roll == "2d8"


@pytest.mark.parametrize(
    ("values", "rule", "cure"),
    [
        ("AC 5 or 7, HD 2", "attack", {"ac": 14}),
        ("AC 5, HD 2 to 6", "acks", {"hd": 4}),
        ("AC 5, HD 2, Save 12/14", "acks", {"foe_save": 12}),
        ("AC 5, HD 2, THAC0 17/15", "runequest", {"defence": 2}),
    ],
)
def test_a_printed_number_is_not_replaced_by_a_derived_or_a_usual_one(values, rule, cure):
    for job in (derring.odds, derring.roll):
        asked = {"as_": "fighter 3", "vs": f"Thing: {values}", "game": "bx"}
        with pytest.raises(derring.AmbiguousError, match=f"add {next(iter(cure))}="):
            job(rule, **asked)
        assert job(rule, **asked, **cure)


def test_an_entry_confirms_or_replaces_an_unsure_number():
    write("book.md", f"{ODD}\n\nMany Heads: AC 5, HD 5 to 12, D 1d10, ML 50%")
    entries = '[[monsters]]\nname = "gloom"\nstats = "gloom"\ndamage = "1d8/1d8"\n'
    entries += '[[monsters]]\nname = "heads"\nstats = "many"\nhd = 7\n'
    asked = {
        "table": write("derring.toml", f'game = "bx"\nbestiaries = ["book.md"]\n{entries}'),
        "as_": "fighter 3 ac 15",
    }
    assert "damage 1d8/1d8" in " ".join(derring.playtest(vs="gloom", fights=1, **asked).notes)
    with pytest.raises(derring.AmbiguousError, match="morale=false"):
        derring.playtest(vs="heads", fights=1, morale=True, **asked)
    assert "hp 7d8, attack +6" in " ".join(derring.playtest(vs="heads", fights=1, morale=False, **asked).notes)


@pytest.mark.parametrize(
    ("save", "needs"),
    [("SV D8 W9 P11 B10 S12 (8)", 11), ("Save F7", 10), ("Save As: Cleric: 5", 12), ("Sv NM", 16), ("Save 5", 5)],
)
def test_a_printed_save_is_the_one_that_is_rolled(save, needs):
    ruling = derring.roll("acks", attack=9, vs=f"Thing: AC 5, HD 1, {save}, ML 7", game="bx", dice=[19, 2])
    assert ruling.inputs["foe_save"] == needs


def test_what_looks_like_a_monster_is_named_and_prose_is_not():
    text = "Orc: AC 6, HD 1\n\nThe sack has AC 9, HP 5, and can be cut.\n\nLoup: CA 7, DV 2, PV 9, Dg 1d6, Mo 8\n"
    text += "\nShaman: as above, but hp 9\n"
    found = read(text + "\nCRAB | 3 | 4 [15] | 2 pincers (1d4) | 60\n")
    assert [[each["name"] for each in found[kind]] for kind in ("monsters", "unread")] == [
        ["Orc"],
        ["Loup", "Shaman", "CRAB"],
    ]


ROWS = [["Name", "AC", "HD", "Attacks", "Damage"], ["Bête", "7", "1/2", "1", "1-8"], ["Ogre", "5", "4+1", "2", "1d6×2"]]
OBJECTS = [dict(zip(["name", "armorClass", "hit_dice", "attacks", "dmg"], row, strict=True)) for row in ROWS[1:]]
CSV = "\r\n".join(map(",".join, ROWS))


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


DATED = ["Bête", 7.0, datetime.date(2026, 1, 2), 1, datetime.date(2026, 8, 1)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.csv", CSV.encode(encoding)) for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16")),
        ("a.txt", CSV.replace(",", "\t").encode("utf-16")),
        ("a.txt", CSV),
        ("a.csv", "sep=;\nMy monsters\n\n" + CSV.replace(",", ";") + "\nTotal;12;4;;"),
        ("a.csv", "\n".join(map(",".join, zip(*ROWS, strict=True)))),
        ("a.xlsx", workbook([["My monsters"], [], ROWS[0], DATED], [["Notes"]], [ROWS[0], ROWS[2]])),
        ("a.json", json.dumps(OBJECTS)),
        ("a.txt", json.dumps({"book": {"monsters": OBJECTS}}, indent=1)),
        ("a.json", json.dumps({each["name"]: {**each, "name": None} for each in OBJECTS})),
        ("a.json", json.dumps([{"name": each["name"], "stats": {**each, "name": None}} for each in OBJECTS])),
        ("a.jsonl", "\n".join(map(json.dumps, OBJECTS))),
        ("a.yaml", yaml.safe_dump(OBJECTS)),
        ("a.yml", yaml.safe_dump_all(OBJECTS)),
        ("a.md", "".join(f"```statblock\n{yaml.safe_dump(each)}```\n" for each in OBJECTS)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_every_kind_of_file_gives_the_same_monsters(name, content):
    found = [
        [m[key] for key in ("name", "ac", "hd", "damage", "unsure")] for m in read(write(name, content))["monsters"]
    ]
    assert found == [["Bête", 12, 0.5, ["1d8"], []], ["Ogre", 14, 4, ["1d6", "1d6"], []]]


def test_objects_within_a_monster_go_through_the_same_labels():
    attacks = [{"name": "claw", "count": 2, "bonus": 4, "damage": "1d4"}, {"name": "bite", "damage": "1d8"}]
    cat = {"name": "Cat", "ac": [{"type": "natural", "value": 14}], "hp": {"average": 22, "formula": "4d8+4"}}
    wanted = {"ac": 14, "hd": 4, "hp": 22, "attack": 4, "damage": ["1d4", "1d4", "1d8"]}
    assert verdict(wanted, one(json.dumps(cat | {"attacks": attacks}))) == RIGHT
    assert one(json.dumps(cat | {"attacks": [{"name": "claw", "swings": 2, "damage": "1d4"}]}))["unsure"] == ["damage"]
    assert one(json.dumps(cat | {"melee_damage_dice": "2d4"}))["unsure"] == ["damage"]


def test_front_matter_that_disagrees_with_its_text_is_unsure():
    assert one("---\nname: Moth\nac: 13\nhp: 9\n---\n# Moth\nAC 15, HP 9, ML 7\n")["unsure"] == ["ac"]


def test_a_formula_that_was_never_worked_out_is_unsure():
    assert one(write("a.xlsx", workbook([["Name", "AC", "HD"], ["Orc", "=9-3", 1]])))["unsure"] == ["ac"]


def zipped(size):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/a.xml", b" " * size)
    return saved.getvalue()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 35))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.7\xff", "a PDF.*paste its text"),
        ("a.txt", b"%PDF-1.7", "a PDF.*paste its text"),
        ("a.docx", lambda: zipped(9), "word processor.*paste its text"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("a.xlsx", b"PK\3\4 and no more", "cannot be opened"),
        ("a.xlsx", lambda: zipped(101_000_000), "limit"),
        ("a.bin", bytes(range(256)), "not text"),
        ("a.json", '[{"name": "Orc",\n"ac": }]', "JSON with a mistake on line 2"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.yaml", "name: Orc\nac: [1\n", "YAML with a mistake on line 3"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.yaml", BOMB, "over 1,000,000 values"),
        ("a.yaml", "&a [*a]", "nested|mistake"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_any_other_file_is_named_for_what_it_is(name, content, message):
    with pytest.raises(derring.DerringError, match=message):
        read(write(name, content() if callable(content) else content))


def test_a_yaml_tag_is_only_text():
    assert one(write("a.yaml", "name: !!python/name:os.getcwd Orc\nac: 6\nhd: 1"))["name"] == "Orc"


def test_the_shell_shows_a_doubt_with_its_text_and_succeeds():
    done = run("read", "-", "--game", "bx", stdin=ODD)
    assert (done.returncode, 'unsure of damage: "1-4; 1-8" is not one number of attacks' in done.stdout) == (0, True)
