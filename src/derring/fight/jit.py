"""Compiling the kernel with Numba, and keeping the result between runs."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import wraps
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.core.compiler import Compiler
from numba.extending import intrinsic, register_jitable

from derring.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba notices edits only in a compiled function's own file. Naming each one after all these files closes that gap.
_SOURCES = sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))).hexdigest()[:16]
# The kernel allocates nothing, so it can do without reference counts, which would cost more than the combat.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
DRIVERS: dict[str, Any] = {}  # by name, for the site's build to compile them for a browser


def shared(function: Function) -> Function:
    """A function that is compiled into any driver that calls it."""
    return register_jitable(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def _hinted(_: object, condition: Any) -> Any:
    def emit(context: Any, builder: Any, _: object, values: Any) -> Any:
        truth = context.is_true(builder, condition, values[0])
        signature = ir.FunctionType(truth.type, [truth.type, truth.type])
        expect = builder.module.declare_intrinsic("llvm.expect", [truth.type], signature)
        return builder.call(expect, [truth, truth.type(0)])

    return numba.boolean(condition), emit


# Whether a condition holds, with a hint that it usually does not, so that the processor need not wait to learn it.
seldom = cast(Callable[[object], bool], intrinsic(_hinted))


class _Unshared(Compiler):
    """Promises that no two of a driver's arrays overlap, so that a write to one leaves what it knows of the others."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()  # type: ignore[no-untyped-call]


def driver(function: Function) -> Function:
    function.__qualname__ += f"_{_SOURCES}{'_checked' if numba.config.BOUNDSCHECK else ''}"  # type: ignore[attr-defined]
    compiled = DRIVERS[function.__name__] = numba.njit(nogil=True, pipeline_class=_Unshared, **_OPTIONS)(function)  # type: ignore[call-overload]
    if compiled is not function:
        with suppress(RuntimeError):  # neither the code's folder nor the user's cache folder can be written
            compiled.enable_caching()

    @wraps(function)
    def run(*args: object) -> object:
        if compiled is function:
            raise InputError("Fights must be compiled, and NUMBA_DISABLE_JIT forbids that. Unset it, and try again.")
        try:
            return compiled(*args)
        except Exception:
            if compiled.signatures:
                raise
        compiled.recompile()  # It could not even be loaded, so forget a cache that may be damaged.
        return compiled(*args)

    return cast(Function, run)


class _Announcer(event.Listener):
    said = False

    def on_start(self, event: object) -> None:
        if not _Announcer.said:
            _Announcer.said = True
            print("Compiling. This takes a few seconds, once for playtests and once for duels.", file=sys.stderr)

    def on_end(self, event: object) -> None:
        pass


def announcing() -> AbstractContextManager[Any]:
    """Say so if anything has to be compiled."""
    return cast(AbstractContextManager[Any], event.install_listener("numba:compile", _Announcer()))
