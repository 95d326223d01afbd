"""Every setting that derring itself knows. To add one, add an entry here, and read it where it has its effect.

Typing it, storing it in a file, refusing it where it is idle, `--why` and the manual's table all follow from the entry.
"""

from typing import TypeVar

from derring import limits
from derring.formula.amounts import parse_attacks
from derring.formula.compiler import Formula
from derring.settings.kinds import ArmourClass, Descending, Flag, Number, Parsed, Word
from derring.settings.model import AnySetting, Setting, Task
from derring.settings.values import Attacks, parse_hit_points, parse_name, parse_names, with_slashes

T = TypeVar("T")

SETTINGS: list[AnySetting] = []
# What the commands take besides settings. No rule may have an input or an option of such a name.
ARGUMENTS = frozenset(
    {"game", "rule", "stunt", "table", "as", "vs", "seed", "ask", "dice", "log", "why"}
    | {"goals", "output", "overwrite", "fight", "fights", "cores", "progress", "site", "instructive"}
)
POLICIES = ("never", "always", "first", "renew", "best")
ANY = "any"  # as a stunt: whichever of the table's is best

_FIGHTS = frozenset({Task.DUEL, Task.PLAYTEST})
_CROWDS = frozenset({Task.ROLL, Task.CARD, Task.PLAYTEST})  # what matters only where there are several foes
_DAMAGE = frozenset(Task) - {Task.TUNE}
_OFF = {"off": 0, "false": 0}


def _add(setting: Setting[T]) -> Setting[T]:
    SETTINGS.append(setting)
    return setting


# fmt: off

# The attacker

ATTACK = _add(Setting(
    "attack", Number(signed=True), "attacker", "the bonus to hit",
    "The attacker's whole bonus to hit.",
    usual=(0, 10), also={"thac0": Descending(), "thaco": Descending()}, in_formulas=True, reserved=True,
    typing="You can give `thac0` in its place.",
    short="bonus to hit", own_help="Count strength and magic in.",
))
BASE = _add(Setting(
    "base", Number(signed=True), "attacker", "the class's part of the bonus to hit",
    "The part of the bonus to hit that comes from class and level.",
    in_formulas=True, reserved=True,
    short="class bonus",
))
LEVEL = _add(Setting(
    "level", Number(0), "attacker", "the level",
    "The attacker's level, or a monster's hit dice.",
    in_formulas=True, reserved=True,
))
FIGHTER = _add(Setting(
    "fighter", Flag("the attacker is a fighter", "the attacker is no fighter"), "attacker", "being a fighter",
    "Whether the attacker is of a fighting class.",
    in_formulas=True, reserved=True,
    title="Fighter", own_label="the class",
))
MAGE = _add(Setting(
    "mage", Flag("the attacker is a magic-user", "the attacker is no magic-user"), "attacker", "being a magic-user",
    "Whether the attacker is a magic-user.",
    in_formulas=True, reserved=True,
    title="Magic-user", own_label="the class",
))
CLERIC = _add(Setting(
    "cleric", Flag("the attacker is a cleric", "the attacker is no cleric"), "attacker", "being a cleric",
    "Whether the attacker is a cleric.",
    in_formulas=True, reserved=True,
    title="Cleric", own_label="the class",
))
FB = _add(Setting(
    "fb", Number(0, 5), "attacker", "the Fighter Bonus",
    "The attacker's Fighter Bonus.",
    in_formulas=True, reserved=True,
    short="Fighter Bonus",
))
SAVE = _add(Setting(
    "save", Number(), "attacker", "the saving throw",
    "The number that the attacker must reach on a d20 to save.",
    usual=(4, 17), in_formulas=True, reserved=True,
))
STRENGTH = _add(Setting(
    "strength", Number(1, 30), "attacker", "strength",
    "The attacker's strength score.",
    default=10, also={"str": None}, in_formulas=True, reserved=True,
    own_label="the strength",
))
DEXTERITY = _add(Setting(
    "dexterity", Number(1, 30), "attacker", "dexterity",
    "The attacker's dexterity score.",
    default=10, also={"dex": None}, in_formulas=True, reserved=True,
    own_label="the dexterity",
))
MISSILE = _add(Setting(
    "missile", Flag("the attack is thrown or shot", "the attack is made in melee"), "attacker", "using a missile",
    "Whether the attack is thrown or shot, and so made with dexterity.",
    default=False, in_formulas=True, reserved=True,
))
WEAPON_PLUS = _add(Setting(
    "weapon_plus", Number(signed=True), "attacker", "the magic weapon's bonus to hit",
    "What a magic weapon adds to the bonus to hit that a class gives. A whole `attack` counts it already.",
    default=0, in_formulas=True,
    own_help="This is added to the class's bonus to hit. Put its bonus to damage under the damage.",
))
DAMAGE = _add(Setting(
    "damage", Parsed(parse_attacks, with_slashes, has_commas=True), "attacker", "the weapon's damage",
    "The weapon, such as `1d8+1`, `2-7` or `2d6 x 10`, or `1d4/1d4/1d8` for several attacks. "
    "Otherwise it is the class's usual one.",
    reserved=True,
    own_label="the damage",
    own_help="Count strength in, as in 1d8+1. For several attacks, write 1d4/1d4/1d8.",
))
STANCE = _add(Setting(
    "stance", Parsed(parse_name), "attacker", "the stance",
    "One of the game's stances. What it is worth is added to the other numbers.",
    reserved=True,
))
MODIFIER = _add(Setting(
    "modifier", Number(signed=True), "attacker", "the modifier",
    "A one-off bonus to each of the attacker's d20s, or 5% a point on a d100.",
    default=0, in_formulas=True, reserved=True, one_off=True,
    typing="A bare `+2` or `-2` says the same.",
))
ADVANTAGE = _add(Setting(
    "advantage", Flag("the attacker has advantage", "the attacker has no advantage"), "attacker", "advantage",
    "Each of the attacker's d20s is rolled twice, and the better one is kept.",
    default=False, in_formulas=True, one_off=True,
))
DISADVANTAGE = _add(Setting(
    "disadvantage", Flag("the attacker has disadvantage", "the attacker has no disadvantage"), "attacker",
    "disadvantage",
    "Each of the attacker's d20s is rolled twice, and the worse one is kept. Advantage and disadvantage cancel.",
    default=False, in_formulas=True, one_off=True,
))

# The target

AC = _add(Setting(
    "ac", ArmourClass(), "target", "the armour class",
    "The target's armour class.",
    usual=(10, 20), in_formulas=True, reserved=True,
    also={"descending_ac": Descending(), "dac": Descending(), "ascending_ac": Number(), "aac": Number()},
    typing="`descending_ac` (`dac`) and `ascending_ac` (`aac`) leave no doubt which way it counts.",
    short="AC",
    own_help="From 10 up it ascends, and under 10 it is as your game counts. You can give both, as in 5 [14].",
))
DEFENCE = _add(Setting(
    "defence", Number(signed=True), "target", "the target's bonus to hit",
    "The target's own bonus to hit.",
    usual=(0, 10), also={"defense": None}, in_formulas=True, reserved=True, mirrors=ATTACK,
    own_label="the bonus to hit", short="foe's bonus to hit",
))
HD = _add(Setting(
    "hd", Number(0), "target", "the number of the target's hit dice",
    "The target's hit dice.",
    typical=Formula("level"), usual=(1, 12), in_formulas=True, reserved=True, mirrors=LEVEL,
    title="Target's hit dice", short="hit dice",
))
FOE_SAVE = _add(Setting(
    "foe_save", Number(), "target", "the target's saving throw",
    "The number that the target must reach on a d20 to save.",
    usual=(4, 17), in_formulas=True, reserved=True, mirrors=SAVE,
    own_label="the saving throw", short="foe's save",
))
RECKLESS = _add(Setting(
    "reckless", Flag("the target is reckless", "the target is not reckless"), "target", "being reckless",
    "Whether the target is in an attacking stance.",
    default=False, in_formulas=True, reserved=True,
    title="Reckless",
))
FOE_STANCE = _add(Setting(
    "foe_stance", Parsed(parse_name), "target", "the target's stance",
    "The target's stance.",
    reserved=True, mirrors=STANCE,
))
REDUCTION = _add(Setting(
    "reduction", Number(0), "target", "the damage reduction",
    "What is taken off each blow that the target suffers.",
    default=0, also={"dr": None},
    own_help="This much is taken off each blow that it suffers.",
))
ARMED = _add(Setting(
    "armed", Flag("the target has a weapon", "the target has no weapon"), "target", "having a weapon",
    "Whether the target has a weapon to lose. One whose attacks are all claws, bites and the like has none.",
    default=True,
))
IMMUNE = _add(Setting(
    "immune", Parsed(parse_names, ", ".join, has_commas=True), "target", "the target's immunity",
    "The stunts that cannot affect the target, such as `trip,net`.",
    default=(),
    own_help="These stunts cannot affect it, such as trip, net.",
))

# How the fight stands. A fight keeps count of these itself.

ROUND = _add(Setting(
    "round", Number(1, limits.LAST_ROUND), "table", "the round",
    f"The round of the fight. From round {limits.LAST_ROUND} on, it is {limits.LAST_ROUND}.",
    default=1, usual=(1, limits.LAST_ROUND), in_formulas=True,
))
ATTACK_NUMBER = _add(Setting(
    "attack_number", Number(1, limits.ATTACKS), "attacker", "the attack's number",
    "Which of the attacker's attacks this is in its turn.",
    default=1, usual=(1, 4), in_formulas=True,
))
BLOODIED = _add(Setting(
    "bloodied", Flag("the attacker is bloodied", "the attacker is not bloodied"), "attacker", "being bloodied",
    "Whether the attacker is at half its starting hit points or less.",
    default=False, in_formulas=True,
    title="Bloodied",
))
FOE_BLOODIED = _add(Setting(
    "foe_bloodied", Flag("the target is bloodied", "the target is not bloodied"), "target", "a bloodied target",
    "Whether the target is at half its starting hit points or less.",
    default=False, in_formulas=True, mirrors=BLOODIED,
))
STATE: tuple[AnySetting, ...] = (ROUND, ATTACK_NUMBER, BLOODIED, FOE_BLOODIED)

# One creature's entry

HP = _add(Setting(
    "hp", Parsed(parse_hit_points, with_slashes, has_commas=True), "creature", "the hit points",
    'Hit points: a number, dice such as `"2d8"`, or a list with one for each.',
))
COUNT = _add(Setting(
    "count", Number(1, limits.COMBATANTS), "creature", "their number",
    "How many of them there are.",
    default=1,
    own_label="the number",
))
NERVE = _add(Setting(
    "morale", Number(2, 12), "creature", "the morale score",
    "A morale score, from 2 to 12.",
))

# The stunt that is tried

NEEDS_HIT = _add(Setting(
    "needs_hit", Flag("the stunt needs a hit", "the stunt needs no hit"), "stunt", "needing a hit",
    "Whether an attack roll follows a passed check. A listed stunt says this itself.",
    default=False, in_formulas=True, reserved=True,
))
SAVE_AGAINST = _add(Setting(
    "save_against",
    Number(1, 5, words={
        "death": 1, "poison": 1, "wands": 2, "device": 2, "paralysis": 3, "breath": 4, "spells": 5, "magic": 5,
    }),
    "stunt", "the kind of saving throw",
    "Which saving throw decides a stunt: `death`, `wands`, `paralysis`, `breath` or `spells`.",
    default=3, in_formulas=True, reserved=True,
))

# The table's ways

NATURALS = _add(Setting(
    "naturals", Flag("a natural 20 always hits and a 1 misses", "a natural 20 or 1 is nothing special"),
    "table", "the rule of natural 20s and 1s",
    "Whether a natural 20 always hits and a natural 1 always misses. It is off in the Microlite games.",
    default=True, in_formulas=True, reserved=True, unread_is_fine=True,
    title="Natural 20s and 1s",
))
CRITICALS = _add(Setting(
    "criticals", Flag("a natural 20 is critical", "no hit is critical"), "table", "the rule of critical hits",
    "Whether a natural 20 that hits is critical.",
    default=False, in_formulas=True, reserved=True, serves=_DAMAGE,
    title="Critical hits",
))
TIES_HIT = _add(Setting(
    "ties_hit", Flag("a tie with the armour class hits", "a tie with the armour class misses"),
    "table", "the rule of ties",
    "Whether a total equal to the armour class hits.",
    default=True, in_formulas=True, reserved=True,
    title="Ties hit",
))
CHOICE = _add(Setting(
    "choice", Parsed(parse_name), "table", "the choice",
    "How a partial result is taken, such as `lesser` or `cost`. Odds and fights otherwise take the first.",
    reserved=True, serves=_DAMAGE,
))
PICKS = _add(Setting(
    "picks", Parsed(parse_names, ", ".join, has_commas=True), "table", "the pick of further effects",
    "Which further effects are picked where several are won, best first, such as `bleed,stun`.",
    default=(), serves=_DAMAGE,
))

# Fighter features

CLEAVE = _add(Setting(
    "cleave", Number(0, limits.ATTACKS, words=_OFF), "table", "Cleave",
    "Each kill on a fighter's own action earns a plain attack, up to this many a round.",
    default=0, reserved=True, serves=_CROWDS,
))
CLEAVE_FROM = _add(Setting(
    "cleave_from", Number(1), "table", "the first level for Cleave",
    "The level from which fighters cleave.",
    default=1, reserved=True, serves=_CROWDS, needs=CLEAVE,
))
SWEEP = _add(Setting(
    "sweep", Number(0, words=_OFF), "table", "the sweep",
    "Against a foe under this many hit dice, a fighter's first plain attack becomes one on each such foe in reach. "
    "It takes the place of the usual attacks if that is more.",
    default=0, reserved=True, serves=_CROWDS,
))
SWEEP_FROM = _add(Setting(
    "sweep_from", Number(1), "table", "the first level for the sweep",
    "The level from which fighters sweep.",
    default=1, reserved=True, serves=_CROWDS, needs=SWEEP,
))
REACH = _add(Setting(
    "reach", Number(1, limits.ATTACKS), "table", "the number of foes in reach",
    "How many foes a spin or a sweep can touch.",
    default=6, reserved=True, serves=_CROWDS,
))
EXTRA_ATTACKS = _add(Setting(
    "extra_attacks", Attacks(), "table", "the number of a fighter's attacks",
    'A fighter\'s attacks a round: `2`, `3/2` for two in odd rounds, `"3/2 from 7 and 2 from 13"`, `adnd`, `5e` or '
    "`off`. A 5E fighter has them already.",
    reserved=True, serves=_CROWDS | _FIGHTS,
))

# Fights

STUNT = _add(Setting(
    "stunt", Parsed(str), "table", "the party's stunt",
    "The stunt that the party tries in a fight. Under `best`, `any` picks among all the table's stunts.",
    default="trip", reserved=True, serves=_FIGHTS,
))
POLICY = _add(Setting(
    "policy", Word(*POLICIES), "table", "the party's policy",
    "When the party tries its stunt: `never`, `always`, `first`, `renew` or `best`. Only one side can play best.",
    default="never", reserved=True, serves=_FIGHTS,
))
FOE_POLICY = _add(Setting(
    "foe_policy", POLICY.kind, "table", "the foes' policy",
    "When the foes try their stunt.",
    default="never", reserved=True, serves=_FIGHTS,
))
FOE_STUNT = _add(Setting(
    "foe_stunt", STUNT.kind, "table", "the foes' stunt",
    "The stunt that the foes try, if it is not the party's.",
    reserved=True, serves=_FIGHTS, needs=FOE_POLICY,
))
FOE_CHOICE = _add(Setting(
    "foe_choice", CHOICE.kind, "table", "the foes' choice",
    "How the foes take a partial result.",
    reserved=True, serves=_FIGHTS,
))
TARGETS = _add(Setting(
    "targets", Word("random", "first", "weakest", "strongest"), "table", "the party's way of picking targets",
    "Whom the party attacks: `random`, `first`, or by mean hit points `weakest` or `strongest`.",
    default="random", reserved=True, serves=frozenset({Task.PLAYTEST}),
))
FOE_TARGETS = _add(Setting(
    "foe_targets", TARGETS.kind, "table", "the foes' way of picking targets",
    "Whom the foes attack, if they pick in another way than the party.",
    reserved=True, serves=frozenset({Task.PLAYTEST}),
))
MORALE = _add(Setting(
    "morale", Flag("morale is tested", "morale is not tested"), "table", "testing morale",
    "Whether morale is tested.",
    default=True, reserved=True, serves=_FIGHTS,
))
TACTICS: tuple[AnySetting, ...] = (STUNT, POLICY, CHOICE)  # a member of a side may have its own of these

# fmt: on
