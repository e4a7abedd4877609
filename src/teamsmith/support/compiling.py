"""Compiles functions with numba, and keeps the result between runs."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from teamsmith.support.files import cache_folder
from teamsmith.support.garbage import count_all_as_old, no_collection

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


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that only runs within an entry point. numba would also link, optimise and assemble it on its own."""

    _codegen: Any

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized, self._codegen = True, copy(self._codegen)
        self._codegen.set_env = lambda *_: None  # it has no address to write that to


class _WholeLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Links each part once, after those that call it: the linker leaves out what nothing has called yet."""

    _linking_libraries: list[Any]

    def finalize(self) -> None:
        callees, waiting = {}, [self]
        while waiting:
            if (library := waiting.pop()) not in callees:
                is_unlinked = library is self or isinstance(library, _PartLibrary)
                callees[library] = library._linking_libraries if is_unlinked else []
                waiting += callees[library]
        self._linking_libraries = [*TopologicalSorter(callees).static_order()][-2::-1]
        super().finalize()
        count_all_as_old()


def _compiler_into(library: type) -> type:
    class Pipeline(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            with no_collection():
                return super().compile_extra(function)

    return Pipeline


_AS_PART = {**LEAN, "pipeline_class": _compiler_into(_PartLibrary), "no_cpython_wrapper": True}
_AS_WHOLE = {"error_model": "numpy", "pipeline_class": _compiler_into(_WholeLibrary)}


def folder_for(name: str, *packages: Path) -> Path | None:
    """A cache named after all these sources, because numba does not notice edits to a callee in another file."""
    own = Path(__file__), Path(__file__).with_name("reference.py")
    files = [*own, *(file for package in packages for file in sorted(package.glob("*.py")))]
    return cache_folder(f"{name}-{hashlib.blake2b(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}")


def compiled(function: Function) -> Function:
    """For a function that allocates nothing, and that only compiled functions call."""
    return _part(function, is_copied=True)


def compiled_apart(function: Function) -> Function:
    """Likewise, but not copied into its callers: it is large, and that would make compiling slow."""
    return _part(function, is_copied=False)


def _part(function: Function, *, is_copied: bool) -> Function:
    dispatcher = numba.njit(forceinline=is_copied, **_AS_PART)(function)
    # numba would compile it anew for each whole number that a caller writes out.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template_for(tuple(map(numba.types.unliteral, kinds)), named)
    return cast(Function, dispatcher)


def compiled_within(function: Function) -> Function:
    """Likewise, but only as a part of its one caller. numba optimises all that a function calls again with it."""
    return cast(Function, numba.njit(inline="always", **LEAN)(function))


def bare(function: Function, *example: object) -> Function:
    """A compiled function for arguments of exactly the example's types. Checking them takes as long as a small step."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))


def lean_into(folder: Path | None) -> Callable[[Function], Function]:
    """Like `compiled_into`, for a function that allocates nothing. It loads and runs faster."""

    def decorate(function: Function) -> Function:
        lean = numba.njit(**LEAN | _AS_WHOLE)(function)
        if folder:
            with _cached_in(folder):
                lean._cache = _LightCache(function)
        return cast(Function, lean)

    return decorate


def compiled_into(folder: Path | None) -> Callable[[Function], Function]:
    """A decorator, for a function that calls only those in its own file: numba's cache misses edits elsewhere."""

    def decorate(function: Function) -> Function:
        with _cached_in(folder):
            # Unless it is told, numba gives it a runtime only if the caller that first needs it has one.
            return cast(Function, numba.njit(cache=folder is not None, _nrt=True, **_AS_WHOLE)(function))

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
