"""The decorators that compile kernel functions."""

from pathlib import Path
from typing import Any, cast

import numba

from teamsmith.simulators.embedded.sources import kernel_hash
from teamsmith.support.compiling import LEAN, Function, lean_into
from teamsmith.support.files import cache_folder


def kernel_folder() -> Path | None:
    """Named after all kernel sources, because numba does not notice edits to a callee in another file."""
    return cache_folder(f"kernel-{kernel_hash()}")


def compiled(function: Function) -> Function:
    """For functions that only other kernel functions call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **LEAN)(function))


def compiled_apart(function: Function) -> Function:
    """Likewise, but not copied into its callers: it is large, and that would make compiling slow."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **LEAN)(function))


def entry_point(function: Function) -> Function:
    """For functions that Python calls."""
    return lean_into(kernel_folder())(function)


def bare(function: Function, *example: object) -> Function:
    """An entry point for arguments of exactly the example's types, which it does not check."""
    if numba.config.DISABLE_JIT:
        return function
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))
