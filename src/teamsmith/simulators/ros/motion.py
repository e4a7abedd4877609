"""What a run needs of a way to move the robots."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from teamsmith.simulators.ros.link import Link
from teamsmith.simulators.ros.plan import Plan, Pose

_NOISE_WAY, _NOISE_TURN = 0.05, 0.1  # m and rad; a standing robot's pose may wander this much


class Motion(ABC):
    """By velocities, or by goals."""

    def __init__(self, plan: Plan, link: Link) -> None:
        self._plan, self._link = plan, link

    @abstractmethod
    def open(self) -> None:
        """Name its topics, but send nothing: another run may have the robots."""

    @abstractmethod
    def take_over(self) -> None:
        """End whatever the robots were doing."""

    @abstractmethod
    def get_ready(self) -> None:
        """The robots are up, and at their starts."""

    @abstractmethod
    def order(self, request: dict[str, Any]) -> None: ...

    @abstractmethod
    def follow(self, poses: Sequence[Pose], seconds: float) -> dict[str, Any]:
        """A step of this length has ended. Returns what to add to the answer."""

    @abstractmethod
    def stop(self) -> None:
        """Until the next order. It may be called again and again."""

    def has_stopped(self) -> bool:
        """As far as the robots tell."""
        return True

    @abstractmethod
    def account(self, *, is_confirmed: bool) -> str:
        """Of the last stop, for an error."""

    def hand_back(self) -> None:  # noqa: B027
        """Undo any setting that the run has made."""


def has_moved(before: Pose, after: Pose) -> bool:
    way = math.hypot(after.x - before.x, after.y - before.y, after.z - before.z)
    return way > _NOISE_WAY or abs(math.remainder(after.heading - before.heading, math.tau)) > _NOISE_TURN
