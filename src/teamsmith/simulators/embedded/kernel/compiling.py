"""The decorators that compile kernel functions."""

from pathlib import Path
from typing import Any, cast

import numba

from teamsmith.model.compiling import Function, cache_folder, compile_into
from teamsmith.simulators.embedded.sources import kernel_hash

# Without the runtime there is no reference counting, which would cost more than the arithmetic.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel_folder() -> Path | None:
    """Named after all kernel sources, because numba does not notice edits to a callee in another file."""
    return cache_folder(f"kernel-{kernel_hash()}")


def compiled(function: Function) -> Function:
    """For functions that only other kernel functions call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """For functions that Python calls."""
    return compile_into(kernel_folder(), function, **_OPTIONS)


def bare(function: Function, *example: object) -> Function:
    """An entry point for arguments of exactly the example's types, which it does not check."""
    if numba.config.DISABLE_JIT:
        return function
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))
