"""How kernels are compiled: without the GIL, and cached on disk under a name that cannot go stale.

numba renews a cached kernel only when the kernel's own file changes, although it has the kernels and
constants of other files compiled into it. So each kernel's name, which is also its cache file's name,
carries a fingerprint of its file and of everything that the file imports for its kernels to use.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _source_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _frozen_into_kernels(value: object) -> bytes:
    """What a kernel that names this global would have compiled into it."""
    if is_jitted(value):
        return value.py_func.__qualname__.encode()  # type: ignore[attr-defined]
    if isinstance(value, ModuleType) and value.__name__.startswith("traitlab."):
        return _fingerprint(vars(value)).encode()
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.tobytes()
    if isinstance(value, tuple):
        return b",".join(_frozen_into_kernels(item) for item in value)
    return repr(value).encode() if isinstance(value, int | float | np.number) else b""


def _fingerprint(namespace: dict[str, Any]) -> str:
    digest = hashlib.sha256(_source_digest(namespace["__file__"]) + _source_digest(__file__))
    digest.update(repr(numba.config.BOUNDSCHECK).encode())
    for value in list(namespace.values()):
        digest.update(_frozen_into_kernels(value))
    return digest.hexdigest()[:12]


def _compile(function: Function, **options: Any) -> Function:
    function.__qualname__ += "_" + _fingerprint(function.__globals__)
    usual = {"nogil": True, "cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**usual | options)(function)


def kernel(function: Function) -> Function:
    """Compile with strict floating-point arithmetic. Everything that simulates data uses this."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, so that they vectorise. The last bits vary by processor."""
    return _compile(function, fastmath={"reassoc", "contract"})


def brief_kernel(function: Function) -> Function:
    """A `kernel` that keeps the GIL, because handing it to another thread would take longer than the work."""
    return _compile(function, fastmath=False, nogil=False)


def inlined_kernel(function: Function) -> Function:
    """A `kernel` that is compiled as part of its one caller.

    A kernel is otherwise optimised again with each layer of kernels above it, which takes seconds.
    """
    return _compile(function, fastmath=False, inline="always")


class _CompilationCounter(event.Listener):
    """numba announces a compilation only when the cache has no copy to load."""

    running = 0

    def on_start(self, _: event.Event) -> None:
        self.running += 1

    def on_end(self, _: event.Event) -> None:
        self.running -= 1


_compilations = _CompilationCounter()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    """Whether some kernel is being compiled for the first time on this computer."""
    return _compilations.running > 0
