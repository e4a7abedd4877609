"""What the kernel is asked to look out for, and what it tells. Importing this loads no compiler."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint


class SignalKind(IntEnum):
    ARRIVED = 0
    NO_ROUTE = 1
    STUCK = 2
    ENERGY_LOW = 3
    ENERGY_GONE = 4
    ENTERED = 5
    LEFT = 6
    PATHS_FULL = 7
    OBSTRUCTED = 8  # a robot could not keep to its plan
    NO_HEADWAY = 9  # against the wind or current


class Signal(NamedTuple):
    kind: int
    robot: int
    watch: int  # for ENTERED and LEFT


class Watch(NamedTuple):
    """Asks for signals when a point enters or leaves a footprint around a robot."""

    robot: int
    point: Point
    footprint: Footprint


class Trip(NamedTuple):
    route: Sequence[Point]
    speed: float
    brakes: bool = True  # for its end, or else another trip follows at once
    early: float = 0.0  # it ends this far before its goal
    insists: bool = False  # a crowd round the goal does not end it, but only a robot that is on it
    keeps_to_path: bool = False  # in managed traffic, even if it has only one place


class RobotState(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float
    energy: float
    z: float
    energy_used: float
    distance: float
    vx: float
    vy: float
