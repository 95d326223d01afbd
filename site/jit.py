"""Takes the place of derring/fight/jit.py in a browser, where the drivers are those that kernel.py compiled."""

import ctypes
import json
from contextlib import nullcontext as announcing
from pathlib import Path

import numpy as np

__all__ = ["announcing", "driver", "seldom", "shared"]

seldom = bool

_KERNEL = ctypes.CDLL(str(Path(__file__).with_name("kernel.wasm")))
_ABOUT = json.loads(Path(__file__).with_name("kernel.json").read_text())
_RETURNED = (0, -2)  # Numba's codes for a value and for None


def shared(function):
    return function


def _flat(values):
    for value in values:
        yield from _flat(value) if isinstance(value, tuple) else [value]


def _slots(value, dtype):
    """An argument as Numba passes it: a number, a pointer to a record, or the parts of an array."""
    if not dtype:
        return [value.__array_interface__["data"][0] if isinstance(value, np.void) else int(value) % 2**64]
    if value.dtype.str != dtype or not value.flags.c_contiguous:
        raise TypeError(f"The kernel was compiled for a contiguous array of {dtype}, and not for {value.dtype}.")
    return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]


def driver(function):
    entry, about = _KERNEL[f"run{function.__name__}"], _ABOUT[function.__name__]

    def run(*arguments):
        given = zip(_flat(arguments), about["dtypes"], strict=True)
        slots = np.array([0, 0, *(slot for each in given for slot in _slots(*each))], np.uint64)
        if len(slots) != 2 + about["slots"] or entry(ctypes.c_void_p(slots.ctypes.data)) not in _RETURNED:
            raise RuntimeError("The kernel failed.")
        return int(slots[0])

    return run
