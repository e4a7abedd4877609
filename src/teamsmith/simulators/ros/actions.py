"""The action by which one robot's own navigation takes goals: move_base's in ROS 1, and nav2's in ROS 2."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum, auto

from teamsmith.codegen.ros_topics import MOVE_BASE, NAV2, NAV2_CANCEL, SPEED_LIMIT
from teamsmith.simulators.ros.link import Link
from teamsmith.simulators.ros.messages import Message, pose_message
from teamsmith.simulators.ros.options import RosOptions
from teamsmith.simulators.ros.plan import LinkError, Pose


class Outcome(Enum):
    REACHED = auto()
    GIVEN_UP = auto()
    CANCELLED = auto()
    REFUSED = auto()


class Action(ABC):
    """`on_end` gets a goal's id, its outcome and any words about it, perhaps more than once."""

    name: str

    def __init__(
        self, link: Link, namespace: str, options: RosOptions, on_end: Callable[[str, Outcome, str], None]
    ) -> None:
        self._link, self._bridge, self._options, self._on_end = link, link.bridge, options, on_end
        self._namespace = namespace

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def take_over(self) -> None:
        """Make sure that it is there, and cancel all its goals."""

    @abstractmethod
    def send(self, goal: str, pose: Pose) -> None: ...

    @abstractmethod
    def cancel(self, goal: str) -> None: ...

    @abstractmethod
    def limit_speed(self, share: float) -> None:
        """Of its top speed."""

    def _target(self, pose: Pose, version: int) -> Message:
        """A zero stamp asks for the newest transform."""
        return pose_message("geometry_msgs/PoseStamped", pose, 0.0, version, self._options.goal_frame)


class MoveBase(Action):
    _OUTCOMES = (  # by the numbers of actionlib_msgs/GoalStatus
        (2, Outcome.CANCELLED), (3, Outcome.REACHED), (4, Outcome.GIVEN_UP), (5, Outcome.REFUSED),
        (8, Outcome.CANCELLED),
    )  # fmt: skip

    def open(self) -> None:
        self.name, self._is_heard = f"/{self._namespace}/{MOVE_BASE}", False
        self._bridge.advertise(f"{self.name}/goal", "move_base_msgs/MoveBaseActionGoal")
        self._bridge.advertise(f"{self.name}/cancel", "actionlib_msgs/GoalID")
        self._bridge.subscribe(f"{self.name}/status", "actionlib_msgs/GoalStatusArray")
        self._link.listen(f"{self.name}/status", self._hear_status)

    def take_over(self) -> None:
        if not self._link.wait(lambda: self._is_heard, self._options.patience):
            raise LinkError(
                f"published nothing on {self.name}/status in {self._options.patience:g} s. "
                "move_base must run there, and rosbridge must allow its topics"
            )
        self.cancel("")

    def send(self, goal: str, pose: Pose) -> None:
        message = {"goal_id": {"id": goal}, "goal": {"target_pose": self._target(pose, 1)}}
        self._bridge.publish(f"{self.name}/goal", message)

    def cancel(self, goal: str) -> None:
        self._bridge.publish(f"{self.name}/cancel", {"id": goal})

    def limit_speed(self, share: float) -> None:
        raise LinkError(
            f"cannot make {self.name} drive at {share:.0%} of its top speed, as a goal of move_base has no speed. "
            "That rules out a trip's own `speed`, `speed_noise`, and whatever slows a robot"
        )

    def _hear_status(self, message: Message) -> None:
        self._is_heard = True
        for status in message["status_list"]:
            if outcome := dict(self._OUTCOMES).get(status["status"]):
                self._on_end(status["goal_id"]["id"], outcome, status["text"])


class Nav2(Action):
    _OUTCOMES = ((4, Outcome.REACHED), (5, Outcome.CANCELLED), (6, Outcome.GIVEN_UP))  # of action_msgs/GoalStatus

    def open(self) -> None:
        self.name, self._limit_topic = f"/{self._namespace}/{NAV2}", f"/{self._namespace}/{SPEED_LIMIT}"
        self._bridge.advertise(self._limit_topic, "nav2_msgs/SpeedLimit")
        self._link.listen(self.name, self._hear_result)

    def take_over(self) -> None:
        """rosbridge would wait for ever on a goal that has no server. An empty request cancels every goal."""
        service = f"/{self._namespace}/{NAV2_CANCEL}"
        if (objection := self._link.call(service, insists=True)) is not None:
            raise LinkError(f"has no action {self.name}, so nav2 must be started there: {objection}")

    def send(self, goal: str, pose: Pose) -> None:
        self._bridge.send_goal(self.name, "nav2_msgs/action/NavigateToPose", goal, {"pose": self._target(pose, 2)})

    def cancel(self, goal: str) -> None:
        self._bridge.cancel_goal(self.name, goal)

    def limit_speed(self, share: float) -> None:
        """A percentage, as nav2 would take a speed even above its own top one. Zero lifts the limit."""
        self._bridge.publish(self._limit_topic, {"percentage": True, "speed_limit": 100 * share if share < 1 else 0.0})

    def _hear_result(self, result: Message) -> None:
        outcome = dict(self._OUTCOMES).get(result["status"], Outcome.REFUSED) if result["result"] else Outcome.REFUSED
        self._on_end(result["id"], outcome, str(result["values"]))


ACTIONS: dict[str, type[Action]] = {"move_base": MoveBase, "nav2": Nav2}
