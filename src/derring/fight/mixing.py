"""The SplitMix64 generator of Steele, Lea and Flood: its nth number is `mix(n * GOLDEN)`."""

from typing import TypeVar

import numpy as np

from derring.chances.folding import Array
from derring.fight.jit import shared

Bits = TypeVar("Bits", np.uint64, Array)
GOLDEN, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@shared
def mix(bits: Bits) -> Bits:
    bits = (bits ^ bits >> np.uint64(30)) * _FIRST
    bits = (bits ^ bits >> np.uint64(27)) * _SECOND
    mixed: Bits = bits ^ bits >> np.uint64(31)
    return mixed
