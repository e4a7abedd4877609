"""The topics of a scenario, on which the generated packages and the `ros` simulator agree."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from teamsmith.codegen.naming import plain_names
from teamsmith.model.scenario import Scenario, SimulatorVariable

BEAT_TOPIC = "/teamsmith/beat"
RESET_TOPIC = "/teamsmith/reset"
# In each robot's namespace, for its own navigation:
MOVE_BASE, NAV2, SPEED_LIMIT, GUARD = "move_base", "navigate_to_pose", "speed_limit", "goal_guard"
NAV2_CANCEL = f"{NAV2}/_action/cancel_goal"
NAME_PATTERN = r"/?[A-Za-z](_?[A-Za-z0-9])*_?(/[A-Za-z](_?[A-Za-z0-9])*_?)*"  # what both versions of ROS take
_TYPE = re.compile(r"([a-z][a-z0-9_]*)/(?:msg/)?([A-Z][A-Za-z0-9]*)")
_ROS_OWN_NAMES = (
    "teamsmith", "clock", "map", "map_server", "rosbridge_websocket", "rosdistro", "roslaunch", "rosout", "rosversion",
    "run_id", "use_sim_time",
)  # fmt: skip
_USUAL_TOPICS = {"position": "odom", "set_velocity": "cmd_vel", "time": "clock"}
_TYPES = {  # the usual one first
    "position": ("nav_msgs/Odometry", "geometry_msgs/PoseStamped", "geometry_msgs/PoseWithCovarianceStamped"),
    "set_velocity": ("geometry_msgs/Twist", "geometry_msgs/TwistStamped"),
    "time": ("rosgraph_msgs/Clock",),
}


class Channel(NamedTuple):
    topic: str  # with no leading slash, so that it can go into a namespace
    type: str  # as in ROS 1: package/Name
    variable: str = ""
    per_robot: bool = False


@dataclass
class Wiring:
    namespaces: list[str]  # in the order of the robots
    tagged: dict[str, Channel]
    generic: list[Channel] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # why a variable cannot be honoured, by its name

    def topics(self, channel: Channel) -> list[str]:
        if channel.per_robot:
            return [f"/{namespace}/{channel.topic}" for namespace in self.namespaces]
        return [f"/{channel.topic}"]

    def all_topics(self) -> list[str]:
        channels = (*self.tagged.values(), *self.generic)
        return [BEAT_TOPIC, RESET_TOPIC, *(topic for channel in channels for topic in self.topics(channel))]


def virtual_robots(scenario: Scenario) -> list[int]:
    """If none is marked real, ROS has them all."""
    unmarked = [number for number, robot in enumerate(scenario.robots) if not robot.real]
    return unmarked if len(unmarked) < len(scenario.robots) else []


def wiring_of(scenario: Scenario) -> Wiring:
    namespaces = plain_names((robot.name for robot in scenario.robots), _ROS_OWN_NAMES)
    usual = {tag: Channel(topic, _TYPES[tag][0], per_robot=tag != "time") for tag, topic in _USUAL_TOPICS.items()}
    wiring = Wiring(list(namespaces.values()), usual)
    for variable in sorted(scenario.variables, key=lambda each: each.tag == "generic"):
        if variable.topic or (variable.type and variable.tag in _TYPES):
            try:
                _connect(variable, wiring)
            except ValueError as problem:
                wiring.problems[variable.name] = str(problem)
    return wiring


def _connect(variable: SimulatorVariable, wiring: Wiring) -> None:
    tag, replaced = variable.tag, wiring.tagged.get(variable.tag)
    if tag != "generic" and not replaced:
        raise ValueError(f"teamsmith works out each robot's {tag} itself, and reads it from no topic")
    if variable.topic and not re.fullmatch(NAME_PATTERN, variable.topic):
        raise ValueError(f"{variable.topic!r} is not the name of a ROS topic")
    topic = variable.topic.lstrip("/") or _USUAL_TOPICS[tag]
    channel = Channel(topic, _type_of(variable), variable.name, replaced.per_robot if replaced else variable.per_robot)
    if replaced and replaced.variable:
        if channel[:2] != replaced[:2]:
            raise ValueError(f"'{replaced.variable}' gives the {tag} another topic or type")
        return
    taken = set(wiring.all_topics()).difference(wiring.topics(replaced) if replaced else ())
    if clashes := taken.intersection(wiring.topics(channel)):
        raise ValueError(f"its topic {min(clashes)} has another use")
    if replaced:
        wiring.tagged[tag] = channel
    else:
        wiring.generic.append(channel)


def _type_of(variable: SimulatorVariable) -> str:
    allowed = _TYPES.get(variable.tag)
    if allowed and not variable.type:
        return allowed[0]
    if not (parts := _TYPE.fullmatch(variable.type)):
        given = f", not {variable.type!r}" if variable.type else ""
        raise ValueError(f'it needs a ROS message type, as in type "std_msgs/String"{given}')
    name = "/".join(parts.groups())
    if allowed and name not in allowed:
        raise ValueError(f"its type must be {' or '.join(allowed)}, not {name}")
    return name
