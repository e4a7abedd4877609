"""Moves the robots by velocity commands, and notices when those have no effect."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from teamsmith.simulators.ros.link import Link
from teamsmith.simulators.ros.messages import Message, stamped, twist
from teamsmith.simulators.ros.motion import Motion, has_moved
from teamsmith.simulators.ros.plan import LinkError, Plan, Pose

_PLAIN, _STAMPED = "geometry_msgs/Twist", "geometry_msgs/TwistStamped"
_REST_STEPS = 10  # a robot at rest is told so only this often
_ASKING_SECONDS = 1.5
_CLEAR_WAY, _CLEAR_TURN = 0.2, 0.5  # m and rad; commands that add up to this much must show


class Steering(Motion):
    def __init__(self, plan: Plan, link: Link) -> None:
        super().__init__(plan, link)
        self._types = dict.fromkeys(range(len(plan.robots)), plan.command_type) if plan.is_command_type_given else {}
        self._commands: list[Sequence[float]] = []
        self._resting = [0] * len(plan.robots)
        self._stills: dict[int, _Standstill] = {}

    def open(self) -> None:
        for robot, message_type in self._types.items():
            self._link.bridge.advertise(self._plan.robots[robot].command_topic, message_type)

    def take_over(self) -> None:
        self.stop()

    def get_ready(self) -> None:
        """rosbridge gives a topic without a type the one that its subscriber has, so the echo of a stop shows that."""
        link = self._link
        topics = {n: robot.command_topic for n, robot in enumerate(self._plan.robots) if n not in self._types}

        def ask() -> None:
            for robot in topics.keys() - self._types.keys():
                link.bridge.subscribe(topics[robot], None)
                self._command(robot)

        for robot, topic in topics.items():
            link.listen(topic, partial(self._learn_type, robot))
        link.insist(ask, lambda: topics.keys() <= self._types.keys(), _ASKING_SECONDS)
        for robot, topic in topics.items():
            link.bridge.unsubscribe(topic)
            link.bridge.advertise(topic, self._types.setdefault(robot, self._plan.command_type))

    def order(self, request: dict[str, Any]) -> None:
        self._commands = request["commands"]
        for robot, velocities in enumerate(self._commands):
            moves = any(velocities)
            if moves or self._resting[robot] % _REST_STEPS == 0:
                self._command(robot, *velocities)
            self._resting[robot] = 0 if moves else self._resting[robot] + 1

    def follow(self, poses: Sequence[Pose], seconds: float) -> dict[str, Any]:
        for robot, (pose, velocities) in enumerate(zip(poses, self._commands, strict=True)):
            still = self._stills.get(robot)
            if not still or not any(velocities) or has_moved(still.pose, pose):
                self._stills[robot] = _Standstill(pose)
            elif still.defies(velocities, seconds) and still.seconds >= self._plan.options.stall:
                raise self._unmoved(robot, still.seconds)
        return {}

    def stop(self) -> None:
        for robot in range(len(self._plan.robots)):
            self._command(robot)

    def account(self, *, is_confirmed: bool) -> str:
        if is_confirmed:
            return "rosbridge has confirmed the order to stop"
        return "The order to stop may not have reached the robots"

    def _command(self, robot: int, *velocities: float) -> None:
        message_type, options = self._types.get(robot), self._plan.options
        message = twist(*velocities) if message_type else {}  # with no fields, it is a stop of either type
        if message_type == _STAMPED:  # a robot ages a command by its stamp, and takes zero for its own present
            message = stamped(message, self._link.sampler.now if options.clock == "topic" else 0.0, options.version)
        self._link.bridge.publish(self._plan.robots[robot].command_topic, message)

    def _learn_type(self, robot: int, message: Message) -> None:
        self._types.setdefault(robot, _STAMPED if "twist" in message else _PLAIN)

    def _unmoved(self, robot: int, seconds: float) -> LinkError:
        link, is_stamped = self._plan.robots[robot], self._types[robot] == _STAMPED
        return LinkError(
            f"has not moved {link.name} in {seconds:.1f} s of commands, sent as {self._types[robot]} on "
            f"{link.command_topic}. If it takes the other type, use --option stamped={str(not is_stamped).lower()}. "
            "Otherwise it listens on another topic, rosbridge does not allow this one, its motors are off, or it is "
            "blocked. If it is only slow to start, raise --option stall"
        )


class _Standstill:
    """What a robot has been told to do since it was last seen to move."""

    def __init__(self, pose: Pose) -> None:
        self.pose, self.seconds, self._due = pose, 0.0, [0.0] * 4

    def defies(self, velocities: Sequence[float], seconds: float) -> bool:
        self.seconds += seconds
        self._due = [due + velocity * seconds for due, velocity in zip(self._due, velocities, strict=True)]
        ahead, turn, left, up = self._due
        return math.hypot(ahead, left, up) > _CLEAR_WAY or abs(turn) > _CLEAR_TURN
