"""Compiles functions with numba, and keeps the result between runs."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def cache_folder(name: str) -> Path | None:
    folder = Path(os.environ.get("TEAMSMITH_CACHE") or user_cache_path("teamsmith")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def compile_into(folder: Path | None, function: Function, **options: Any) -> Function:
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(cache=folder is not None, **options)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def compiled_into(folder: Path | None) -> Callable[[Function], Function]:
    """A decorator, for a function that calls only those in its own file: numba's cache misses edits elsewhere."""
    return lambda function: compile_into(folder, function, error_model="numpy")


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
