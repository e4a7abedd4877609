"""The work of a `deliver` goal."""

from typing import NamedTuple

from teamsmith.model.frozen import Frozen
from teamsmith.model.world import Site


class ListedJob(NamedTuple):
    """A row of a job list. What it leaves open is as the goal says."""

    release: float  # after the goal's start, as is `due`
    pickup: str  # a site's name, or empty for any
    dropoff: str
    weight: float | None = None
    priority: float | None = None
    due: float | None = None
    load: float | None = None
    unload: float | None = None


class JobList(Frozen):
    rows: tuple[ListedJob, ...]  # in the order of release


class Job(Frozen):
    """Something to be carried from one site to another."""

    name: str
    goal: str
    pickup: Site
    dropoff: Site
    released: float
    weight: float
    priority: float  # the higher, the more urgent
    due: float | None  # by when it is to be unloaded

    def __hash__(self) -> int:
        return hash(self.name)
