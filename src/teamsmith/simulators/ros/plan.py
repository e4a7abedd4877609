"""What the program is told before a run, and how it says that the run has failed."""

from dataclasses import dataclass
from typing import Any, NamedTuple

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


class VariableLink(NamedTuple):
    name: str
    robot: int | None
    topic: str
    type: str


@dataclass(frozen=True)
class Plan:
    options: RosOptions
    control_step: float
    response: float
    clock_topic: str
    pose_type: str
    command_type: str
    robots: list[RobotLink]
    variables: list[VariableLink]
    virtual_topics: list[str]  # for the poses of the robots that teamsmith moves itself

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "options": self.options.model_dump(mode="json")}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Plan":
        typed: dict[str, Any] = {
            "options": RosOptions(**fields["options"]),
            "robots": [each._replace(start=Pose(*each.start)) for each in map(RobotLink._make, fields["robots"])],
            "variables": list(map(VariableLink._make, fields["variables"])),
        }
        return cls(**(fields | typed))
