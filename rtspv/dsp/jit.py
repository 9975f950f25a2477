"""How kernels are compiled, and how their state is laid out."""

import logging
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numba import extending
from numba.core import event

from rtspv.dsp.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# One element of a structured array. Kernels read its fields as attributes, Python by key. Unlike a tuple
# of arrays it passes between kernels as one pointer, and the compiler knows every length.
State: TypeAlias = Any

CACHE_LINE_BYTES = 64

# Numba's own annotations count the typing context among the arguments that a caller gives.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},  # vectorises, and keeps NaN checks
    "error_model": "numpy",
    # Else a call goes to whichever copy of the callee was loaded first, and copies round differently.
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # a kernel that allocates does not compile
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk where that is possible."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = KernelCache(function)
    return dispatcher


def specialise(template: Function, variant: str, **callees: Callable[..., Any]) -> Function:
    """Make a kernel of `template` in which the named callees are replaced.

    Only the variants in use are compiled, and each is cached, which a closure over kernels is not.
    """
    function = types.FunctionType(template.__code__, template.__globals__ | callees)
    function.__qualname__ = f"{template.__name__}_{variant.replace('-', '_')}"
    return kernel(function)  # type: ignore[return-value]


def layout(**fields: Any) -> np.dtype:
    """The type of a state. A field is a dtype, a `(dtype, shape)` pair or another layout."""
    packed = np.dtype(list(fields.items()), align=True)
    used = max(packed.fields[name][1] + packed[name].itemsize for name in fields)  # type: ignore[index]
    padding = CACHE_LINE_BYTES - used % CACHE_LINE_BYTES  # keeps a layout that follows it aligned
    return np.dtype([*fields.items(), ("_padding", np.uint8, padding)], align=True)


def new_state(state_layout: np.dtype) -> State:
    return aligned_zeros(1, state_layout)[0]


def boxed(state: State) -> np.ndarray:
    """The array of one that holds a `new_state`. From Python it enters a kernel 100 times faster."""
    return state.base


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE_BYTES)


def aligned(values: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(values.shape)
    copy[...] = values
    return copy


class _CompilationNotice(event.Listener):
    given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("rtspv."):
            self.given = True
            logging.getLogger("rtspv").warning("rtspv: compiling kernels for this machine; this happens once")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
