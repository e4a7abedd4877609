"""A goal as algorithms see it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

from teamsmith.model.geometry import Shape
from teamsmith.model.jobs import Job
from teamsmith.model.world import Site, Wall

GoalState: TypeAlias = Literal["pending", "started", "completed", "violated", "missed"]


class Goal(Protocol):
    """A goal of the mission, as it stands now."""

    @property
    def name(self) -> str: ...

    @property
    def action(self) -> str:
        """The kind of goal, such as "visit"."""

    @property
    def state(self) -> GoalState:
        """One of "pending", "started", "completed", "violated" and "missed"."""

    @property
    def options(self) -> Mapping[str, Any]:
        """Its settings, such as `dwell`. For a random one, the mean."""

    @property
    def participants(self) -> tuple[str, ...]:
        """The names of the robots that count towards it."""

    @property
    def sites(self) -> tuple[Site, ...]:
        """The sites that it is about."""

    @property
    def remaining(self) -> tuple[Site, ...]:
        """Those of its sites that still need a visit."""

    @property
    def waiting_jobs(self) -> Sequence[Job]:
        """The jobs that are yet to be loaded: the most urgent first, and of those the oldest."""

    @property
    def regions(self) -> tuple[Shape, ...]:
        """The areas that it is about, or is confined to."""

    @property
    def walls(self) -> tuple[Wall, ...]:
        """For a `cover` goal, all that robots cannot cross: walls, and the outlines of obstacles and keep-out zones."""
