"""Compiles functions with numba, and keeps the result between runs."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from teamsmith.support.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime there is no reference counting, which would cost more than the arithmetic.
LEAN = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@contextmanager
def _cached_in(folder: Path | None) -> Iterator[None]:
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = users_folder


class _LightCache(FunctionCache):  # type: ignore[misc]
    """Loads code without first setting up the compiler, which takes longer than all the rest of a short command."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def folder_for(name: str, *packages: Path) -> Path | None:
    """A cache named after all these sources, because numba does not notice edits to a callee in another file."""
    own = Path(__file__), Path(__file__).with_name("reference.py")
    files = [*own, *(file for package in packages for file in sorted(package.glob("*.py")))]
    return cache_folder(f"{name}-{hashlib.blake2b(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}")


def compiled(function: Function) -> Function:
    """For a function that allocates nothing, and that only compiled functions call."""
    return cast(Function, _once_for_all_values(numba.njit(no_cpython_wrapper=True, forceinline=True, **LEAN)(function)))


def compiled_apart(function: Function) -> Function:
    """Likewise, but not copied into its callers: it is large, and that would make compiling slow."""
    return cast(
        Function, _once_for_all_values(numba.njit(no_cpython_wrapper=True, forceinline=False, **LEAN)(function))
    )


def _once_for_all_values(dispatcher: Any) -> Any:
    """numba would compile it anew for each whole number that a caller writes out."""
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template_for(tuple(map(numba.types.unliteral, kinds)), named)
    return dispatcher


def compiled_within(function: Function) -> Function:
    """Likewise, but only as a part of its one caller. numba optimises all that a function calls again with it."""
    return cast(Function, numba.njit(inline="always", **LEAN)(function))


def bare(function: Function, *example: object) -> Function:
    """A compiled function for arguments of exactly the example's types. Checking them takes as long as a small step."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))


def lean_into(folder: Path | None) -> Callable[[Function], Function]:
    """Like `compiled_into`, for a function that allocates nothing. It loads and runs faster."""

    def decorate(function: Function) -> Function:
        lean = numba.njit(**LEAN)(function)
        if folder:
            with _cached_in(folder):
                lean._cache = _LightCache(function)
        return cast(Function, lean)

    return decorate


def compiled_into(folder: Path | None) -> Callable[[Function], Function]:
    """A decorator, for a function that calls only those in its own file: numba's cache misses edits elsewhere."""

    def decorate(function: Function) -> Function:
        with _cached_in(folder):
            return cast(Function, numba.njit(cache=folder is not None, error_model="numpy")(function))

    return decorate


def compile_notice(what: str, folder: Path | None, notify: Callable[[str], None]) -> AbstractContextManager[None]:
    """Tells the user, once, if anything inside it has to be compiled."""
    again = "Later runs start at once." if folder else "Set TEAMSMITH_CACHE to a folder to keep it."
    listener = _Once(lambda: notify(f"Compiling {what}, which takes some seconds. {again}"))
    return cast(AbstractContextManager[None], event.install_listener("numba:compile", listener))


class _Once(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], None]) -> None:
        self._actions = [action]

    def on_start(self, _: object) -> None:
        if self._actions:
            self._actions.pop()()

    def on_end(self, _: object) -> None:
        pass
