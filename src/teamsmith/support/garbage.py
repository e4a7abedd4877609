"""Keeps Python's garbage collector out of the way of work that makes many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def rare_collection() -> Iterator[None]:
    """A run makes many objects that live to its end, and it is slow to look them over again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *usual[1:])
    before = gc.get_stats()  # only now, as asking could itself set off a collection
    try:
        yield
    finally:
        if gc.get_stats() != before:  # some of the run now counts as old, and would pile up from run to run
            gc.collect()
        gc.set_threshold(*usual)


@contextmanager
def no_collection() -> Iterator[None]:
    """For reading a model or a study, or compiling, where nearly all that is made is kept."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def count_all_as_old() -> None:
    """Or else the next collection looks over all that is new. This puts off the full ones, so do it rarely."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
