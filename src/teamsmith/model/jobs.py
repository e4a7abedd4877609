"""The work of a `deliver` goal."""

import math
from dataclasses import dataclass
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
    """The name of the goal that has released it."""
    pickup: Site
    dropoff: Site
    released: float
    weight: float
    priority: float
    """The higher it is, the more urgent the job."""
    due: float | None
    """The time by which it is to be unloaded."""

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(slots=True, eq=False)
class Ticket:
    """A job as the run knows it. Algorithms do not learn its times beforehand."""

    job: Job
    load: float
    unload: float
    started: float = math.inf  # when its loading did
    finished: float = math.inf
    carrier: str | None = None  # from the start of loading
    is_stranded: bool = False  # its carrier has broken down, so it can be loaded anew at its pickup
