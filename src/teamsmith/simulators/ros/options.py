"""What `--option` can set for the `ros` simulator."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from teamsmith.codegen.ros_topics import NAME_PATTERN
from teamsmith.simulators.outside.simulator import OutsideOptions, Seconds

_ADDRESS = re.compile(r"ws://(?:[A-Za-z0-9][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:]+\]):([0-9]{1,5})/?")


def _address(text: str) -> str:
    if not (match := _ADDRESS.fullmatch(text)) or not 0 < int(match[1]) < 65536:
        raise ValueError("it must have the form ws://HOST:PORT")
    return text.rstrip("/")


def _ros_name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text):
        raise ValueError("it must be a ROS name, such as /world/reset")
    return "/" + text.lstrip("/")


RosName = Annotated[str, AfterValidator(_ros_name)]


class RosOptions(OutsideOptions):
    address: Annotated[str, AfterValidator(_address)] | None = None
    label: str = ""  # any text; runs under another are not reused
    version: Annotated[int, Field(ge=1, le=2)] = 1  # of ROS, unless the navigation tells
    clock: Literal["topic", "wall"] | None = None  # by default the wall's if any robot is marked real
    frame: Literal["world", "start"] = "world"  # what poses are measured from
    stamped: bool | None = None  # whether commands are TwistStamped; by default, whichever each robot takes
    navigation: Literal["teamsmith", "nav2", "move_base"] = "teamsmith"  # what drives the trips
    goal_frame: Annotated[str, Field(min_length=1)] = "map"  # the tf frame that has the model's coordinates
    goal_tolerance: Annotated[float, Field(gt=0, le=1e6)] = 0.5  # m from a goal that is said to be reached
    guarded: bool = True  # goals go only to robots that cancel them when the link breaks
    stall: Seconds = 3.0  # simulated, of commands that bring no motion
    reset_topic: RosName | None = None
    reset_service: RosName | None = None
    start_tolerance: Annotated[float, Field(gt=0, le=1e6)] = 0.1  # m
    response: Seconds | None = None  # simulated; that steering takes, and so the most that the link may lag
    stale: Seconds = 1.0  # simulated, without a pose
    silence: Seconds = 3.0  # of wall time, without a request or a tick of the clock
    virtual_period: Seconds = 0.1  # between the published poses of a virtual robot
    patience: Seconds = 10.0
