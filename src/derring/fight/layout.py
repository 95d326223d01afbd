"""The records that a compiled fight is made of.

Records of fixed size with unsigned fields let Numba index with one instruction, which doubles the simulator's speed.
Combatants are numbered from 1, so that 0 can mean nobody.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from derring import limits
from derring.chances.folding import Array

Packed = Any
INITIATIVE, STRIKE, BLEED, MORALE, OVER = range(5)  # phases
UP, FALLING, DOWN, FLED, ABSENT = range(5)  # FALLING: struck down in a tied round, and so still to act
BY_ENEMY, BY_ITSELF = 1, 2
PLAIN, STUNT = 0, 1  # the first moves; next come the actor's other stunts, and the further blows of manoeuvres
UNHURT, BLOODIED = 1, 2
INITIATIVE_BLOCK, MORALE_BLOCK, FIRST_BLOCK = range(3)


def record(whole_numbers: str, *others: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype([*((name, "u4") for name in whole_numbers.split()), *others])


# What does not change in a fight.


class Unit(NamedTuple):
    """One combatant."""

    kind: int = 0  # its entry in the fight
    side: int = 0
    first_block: int = 0  # of its own. They are laid out by weapon, then by kind of target, and then by move
    weapon_stride: int = 0  # from one weapon's blocks to the next's
    as_target: int = 0  # how far into a weapon's blocks those against it begin
    weapons: int = 0
    halves: int = 0  # attacks in two rounds
    cleave: int = 0
    sweep: int = 0
    half_hd: int = 0
    nerve: int = 0
    hp_row: int = 0  # the row whose damage is its hit points
    number_row: int = 0  # the same for how many of its kind there are, if it is the first and that is rolled
    ordinal: int = 0  # among its kind, where their number is rolled
    order: int = 0  # the combatant that comes at this place, as the enemy picks targets


class Side(NamedTuple):
    start: int
    size: int
    random: bool
    can_flee: bool


class TacticRecord(NamedTuple):
    """When one entry of the fight makes a `move` in place of a plain attack. Every condition must hold."""

    move: int
    options: int  # more than 1 where the driver is to choose
    unless: int  # a bit for each condition that the target must not be under
    first: bool  # on its first turn only
    over: int  # the target's hit points
    within: int
    health: int  # its own
    target: int  # one more than an entry's number, or 0 for any
    crowd: int
    choice: int  # as a block has it


class BlockRecord(NamedTuple):
    """The rows of which one follows a move, with one weapon, on one kind of target."""

    first_row: int = 0
    rows: int = 0
    chances: int = 0
    stride: int = 0  # from one set of its chances to the next, by the pair of shifts
    state_stride: int = 0  # the same by the state, or 0 if its rule reads none
    choice: int = 0  # where it is one of several options: one more than its place among the rule's choices
    theirs: bool = False  # the target chooses


class RowRecord(NamedTuple):
    amounts: int
    spread: int
    least: int
    back: bool  # it falls on the actor
    marks: int  # a bit for each condition
    then: int  # the block that follows at once, on the same target, or the first of several to choose from
    options: int
    fan: int  # the move of a manoeuvre's other blows
    targets: int
    blows: int
    plain: bool  # an ordinary attack
    tried: bool  # the roll for a stunt
    lands: bool  # it makes the stunt a success
    undecided: bool  # a later blow may still do so
    spends: int  # what it adds to the actor's part of the state
    drains: int  # and to the target's


class Strides(NamedTuple):
    """What one more of each thing adds to the state, and where the two counts stop."""

    round: int
    made: int
    bloodied: int
    foe_bloodied: int
    last_round: int
    last_made: int


class Standing(NamedTuple):
    """What a set of conditions comes to."""

    attack_shift: int
    ac_shift: int
    idle: bool
    disarmed: bool
    bleeding: int  # the block of its damage


def table(kind: type[NamedTuple], records: Sequence[tuple[int, ...]]) -> Array:
    """Each record is padded to a power of two, so that finding one takes a shift and no multiplication."""
    size = 4 << (len(kind._fields) - 1).bit_length()
    return np.array(records, np.dtype({"names": kind._fields, "formats": ["u4"] * len(kind._fields), "itemsize": size}))


AMOUNT = record(
    "", ("chance", "f8"), ("keep", "u4"), ("other", "u4")
)  # of damage, with its alias. `keep` is in 2**32nds

# The state: what happens next, and how each combatant stands. A blow is `free` if a stunt may take its place.
TURN = record(
    "phase side actor target move then options weapon fresh left cleaves owed queued second tie odd round made free",
    *((name, "u4", (2,)) for name in ("standing", "willing", "tested", "focus")),
)
# `ring` lists each side's standing members, and the two `queue` fields the blows to come. A timer counts half rounds.
# At `half` hit points or less it is bloodied, and `sudden` says whose turn made it so, if this round is tied.
BODY = record(
    "status marks pending place ring queue_target queue_move spent drained sudden turns",
    ("hp", "i4"),
    ("half", "i4"),
    ("timers", "u1", (limits.CONDITIONS,)),
)


class Arena(NamedTuple):
    """A fight compiled to numbers. Combat never sees a formula."""

    units: Array
    sides: Array
    tactics: Array
    blocks: Array
    rows: Array
    chances: Array  # cumulative, for each block's rows in each state and under each pair of shifts
    amounts: Array
    effects: Array  # how a combatant stands, by its marks
    durations: Array  # of each condition; 0 for the whole fight
    counting: Array  # one record, or none if no rule in play has any state
    reach: int
    has_stunts: bool
    whole_action: bool
    leader: int  # the side that goes first in a tie, so that best play sees nothing of the other's rolls
    alternating: bool  # somebody's attacks differ between odd and even rounds
