"""The records that a compiled fight is made of.

Records of fixed size with unsigned fields let Numba index with one instruction, which doubles the simulator's speed.
Combatants are numbered from 1, so that 0 can mean nobody.
"""

from typing import Any, NamedTuple

import numpy as np

from derring import limits
from derring.chances.grid import Array

Record = Any
INITIATIVE, STRIKE, BLEED, MORALE, OVER = range(5)  # phases
UP, FALLING, DOWN, FLED = range(4)  # FALLING: struck down in a tied round, and so still to act
PLAIN, STUNT = 0, 1  # the first two moves; the others are what these lead to
INITIATIVE_BLOCK, MORALE_BLOCK, FIRST_BLOCK = range(3)


def record(whole_numbers: str, *others: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype([*((name, "u4") for name in whole_numbers.split()), *others])


# What does not change in a fight.
UNIT = record("kind side slot weapons halves cleave sweep half_hd nerve hp_row order")
# `willing` counts those willing to fight at first, and is 0 if none can flee.
SIDE = record("start size first_move options targets blows random willing")
BLOCK = record("first_row rows chances stride advice")  # what can follow one move, with one weapon, on one kind
ROW = record("amounts spread least back marks next options fan fate")
AMOUNT = record("", ("chance", "f8"), ("keep", "f4"), ("other", "u4"))  # of damage; the last two are its alias
EFFECT = record("attack_shift ac_shift idle disarmed bleeding")  # what a set of conditions comes to

# The state: what happens next, and how each combatant stands.
TURN = record(
    "phase side actor target move options weapon fresh left cleaves owed queued queued_move second tie odd",
    *((name, "u4", (2,)) for name in ("standing", "tested", "focus")),
)
# `ring` lists each side's standing members, and `queue` the blows to come. A timer counts half rounds.
BODY = record("status marks pending place ring queue", ("hp", "i4"), ("timers", "u1", (limits.CONDITIONS,)))


class Arena(NamedTuple):
    """A fight compiled to numbers. Combat never sees a formula."""

    units: Array
    sides: Array
    blocks: Array
    rows: Array
    chances: Array  # cumulative, for each block's rows under each pair of shifts
    amounts: Array
    effects: Array
    durations: Array  # of each condition; 0 for the whole fight
    kinds: int
    moves: int
    reach: int
    whole_action: bool
    leader: int  # the side that goes first in a tie, so that best play sees nothing of the other's rolls
    alternating: bool  # somebody's attacks differ between odd and even rounds
