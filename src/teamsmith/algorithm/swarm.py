"""The array form of onboard code: one call steers all robots, each by what it has heard."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from teamsmith.model.geometry import Shape
from teamsmith.model.track import Floats

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, kw_only=True)
class Views:
    """Row i is robot i's picture of the team. Work out its velocity from that row alone."""

    positions: Floats  # [i, j, x or y]: where i believes j to be; its own place, if it does not know
    known: "NDArray[np.bool_]"  # [i, j]
    ages: Floats  # [i, j]: seconds since j was there; infinite if i does not know
    working: "NDArray[np.bool_]"  # [i]: a robot that is out of action ignores its velocity


class SwarmHost(Protocol):
    @property
    def time(self) -> float: ...
    def set_variable(self, name: str, value: Any, robot: int) -> None: ...


class Swarm:
    """Before each call of `control`, every robot broadcasts its picture, and keeps the newest word of each other."""

    # The model may set these.
    rate: float | None = None  # in Hz; by default at every step
    relay: bool = True  # a robot passes on what it has heard, one hop at a time
    memory: float = math.inf  # seconds after which it forgets a robot of which there is no word
    own_frame: bool = False  # it has only range and bearing, and works from where it is, with x ahead

    team: Sequence[str]  # the robots' names, by row
    top_speeds: Floats
    ranges: Floats  # of their radios, when sound
    regions: Mapping[str, Shape]
    parameters: Mapping[str, Any]
    duration: float
    rng: "np.random.Generator"
    _teamsmith_host: SwarmHost
    _teamsmith_settings = ("rate", "relay", "memory", "own_frame")

    @property
    def time(self) -> float:
        return self._teamsmith_host.time

    def set_variable(self, name: str, value: Any, robot: int) -> None:
        """That row's value of a `per_robot` variable, for goals and the central algorithm to see."""
        self._teamsmith_host.set_variable(name, value, robot)

    def on_start(self) -> None:
        """The mission begins."""

    def control(self, views: Views) -> "ArrayLike":
        """A velocity for each robot, as [robot, x or y]. It is cut down to the top speed."""
        raise NotImplementedError(f"{type(self).__name__} needs a method control(views)")
