"""What the kernel is asked to look out for, and what it tells. Importing this loads no compiler."""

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
    TRACK_FULL = 7


class Signal(NamedTuple):
    kind: int
    robot: int
    watch: int  # for ENTERED and LEFT


class Watch(NamedTuple):
    """Asks for signals when a point enters or leaves a footprint around a robot."""

    robot: int
    point: Point
    footprint: Footprint


class RobotState(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float
    energy: float
    z: float
    energy_used: float
    distance: float
    along_x: float  # the way that it moves, which is not its heading if it is holonomic
    along_y: float
