"""What the program is told before a run, and how it says that the run has failed."""

from typing import NamedTuple

from teamsmith.model.frozen import Frozen
from teamsmith.simulators.ros.options import RosOptions


class LinkError(Exception):
    """Its text follows the simulator's name in a sentence."""


class Pose(NamedTuple):
    x: float
    y: float
    heading: float
    z: float = 0.0


class RobotLink(NamedTuple):
    name: str
    pose_topic: str
    command_topic: str
    start: Pose
    flies: bool = False
    namespace: str = ""


class VariableLink(NamedTuple):
    name: str
    robot: int | None
    topic: str
    type: str


class Plan(Frozen):
    options: RosOptions
    control_step: float
    response: float
    clock_topic: str
    pose_type: str
    command_type: str
    is_command_type_given: bool  # or else it serves only where rosbridge cannot tell
    robots: list[RobotLink]
    variables: list[VariableLink]
    virtual_topics: list[str]  # for the poses of the robots that teamsmith moves itself
