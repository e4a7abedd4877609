"""What hooks are told. Each hook gets one event, so that events can gain fields without breaking anyone's code.

The docstrings of events are published in the protocol's JSON Schema.
"""

import sys
from typing import Any, ClassVar

from teamsmith.algorithm.declared import Declared, Label, Payload, Unbounded
from teamsmith.algorithm.goal import Goal, GoalState
from teamsmith.algorithm.robot import Robot
from teamsmith.model.faults import MessageKind
from teamsmith.model.geometry import Point
from teamsmith.model.jobs import Job
from teamsmith.model.world import Charger, Site


class Event(Declared):
    """One of kind K calls the hook on_K."""

    travels_as: ClassVar[MessageKind] = "status"  # for faults

    def deliver_to(self, listener: object) -> None:
        getattr(listener, _HOOKS[self.kind])(self)


class Arrival(Event):
    """A robot has reached the end of a trip."""

    robot: Robot
    position: Point  # where it was sent
    site: Site | None


class Blocked(Event):
    """A robot has given up a trip."""

    robot: Robot
    position: Point  # where it was sent
    site: Site | None
    reason: str


class TaskDone(Event):
    """A robot has finished a `visit`."""

    robot: Robot
    site: Site
    goal: Goal | None  # None if no goal had a task there


class NewJob(Event, kind="job"):
    """A `deliver` goal has released a job."""

    job: Job


class JobLoaded(Event):
    """A robot has finished a `load_job`."""

    robot: Robot
    job: Job


class JobDone(Event):
    """A robot has finished an `unload_job`."""

    robot: Robot
    job: Job


class EnergyLevel(Event, kind="energy"):
    """A robot's energy has passed an `alert_below` level, or has run out."""

    robot: Robot
    energy: Payload[Unbounded]
    empty: bool


class Charged(Event):
    """A robot has finished a `charge`."""

    robot: Robot
    charger: Charger
    energy: Payload[Unbounded]


class Refilled(Event):
    """A robot has finished a `refill`."""

    robot: Robot
    supply: Site


class TankEmpty(Event):
    """A tool has used up a tank."""

    robot: Robot
    tank: str


class Detection(Event):
    """A sensor has detected an object."""

    travels_as = "detections"
    robot: Robot
    sensor: str
    name: str  # the object's
    label: str
    position: Point


class Failure(Event):
    """A fault or a breakdown has put a robot or a part out of action."""

    robot: Robot
    part: str | None  # None for the whole robot


class Recovery(Event):
    """A failure is over."""

    robot: Robot
    part: str | None


class Message(Event):
    """A robot's `report` has arrived."""

    travels_as = "reports"
    sender: Robot
    topic: Label
    data: Payload[Any]


class Timer(Event):
    """A timer is due."""

    name: Label
    data: Any


class VariableChange(Event, kind="variable"):
    """A `to_algorithm` variable has a new value."""

    name: str
    robot: Robot | None
    value: Payload[Any]


class GoalChange(Event, kind="goal"):
    """A goal has changed its state."""

    goal: Goal
    state: GoalState


class Packet(Declared):
    """For onboard code. One from the central algorithm has no sender, range or bearing."""

    sender: str | None
    topic: str
    data: Payload[Any]
    range: float | None = None  # as measured when it was sent
    bearing: float | None = None  # anticlockwise from the receiver's heading


EVENTS = {event.kind: event for event in Event.__subclasses__()}
_HOOKS = {kind: sys.intern(f"on_{kind}") for kind in EVENTS}  # Python caches lookups only by interned names
