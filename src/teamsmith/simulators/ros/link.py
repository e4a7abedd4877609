"""The live link to the robots: sorts what comes in, and sends beats.

A *beat* goes out on a topic to which we also subscribe. During a run it is the time for which the robots have commands,
so its echo shows how far the link lags. A negative beat marks a place in the stream: when it comes back, rosbridge has
dealt with all that was sent before it. Each run numbers its marks from a start of its own, and so can tell another's.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from teamsmith.codegen.ros_topics import BEAT_TOPIC
from teamsmith.simulators.ros.bridge import ANSWERED, CLOSED, OPENED, Bridge, Event
from teamsmith.simulators.ros.messages import Message, pose_in, pose_message, seconds_in
from teamsmith.simulators.ros.plan import LinkError, Plan, Pose
from teamsmith.simulators.ros.sampling import Sampler, from_start
from teamsmith.simulators.ros.variables import Variables

REQUEST, END = "request", "end"  # events from teamsmith
_POLL_SECONDS = 0.05
_AGAIN_SECONDS = 0.25  # a new topic loses what is sent before ROS has connected it
STOP_SECONDS, _CLOSE_SECONDS = 1.3, 0.3  # together within the supervisor's grace
_LISTEN_SECONDS = 0.3  # for another run to speak up
_STALE_STEPS = 2
_BEAT_TYPE = "std_msgs/Float64"


class EndOfRun(Exception):  # noqa: N818 - not an error
    """teamsmith has finished, or is gone."""


class ClashError(LinkError):
    """The robots are another run's, so they must not even be stopped."""


class Link:
    def __init__(self, plan: Plan, events: "SimpleQueue[Event]") -> None:
        assert plan.options.address
        self._plan = plan
        self._events = events
        self._robot_of = {robot.pose_topic: number for number, robot in enumerate(plan.robots)}
        self._stamps: dict[int, float] = {}
        self._epoch = time.time() - time.monotonic()
        self._first_mark = self._marks_sent = self._marks_heard = secrets.randbits(48)
        self._listeners: dict[str, Callable[[Message], None]] = {}
        self._answers: list[str | None] = []
        self._last_beat, self._beaten_at = -1.0, 0.0
        self._restart_as_running: bool | None = None  # at the next mark
        self._running = self._ending = False
        self.is_open = False
        self.requests: deque[Any] = deque()
        self.repeats_beats = False  # so that a slow step is not taken for a broken link
        self.last_ticked = time.monotonic()
        self.last_echo = 0.0
        self.sampler = self._new_sampler()
        self.variables = Variables(plan.variables)
        self.bridge = Bridge(plan.options.address, plan.options.version, events)

    def connect(self, open_more: Callable[[], None]) -> None:
        """It returns only if no other run has the robots."""
        plan, patience = self._plan, self._plan.options.patience
        if not self.wait(lambda: self.is_open, patience):
            raise LinkError(f"cannot be reached: no answer in {patience:g} s")
        open_more()
        for robot in plan.robots:
            self.bridge.subscribe(robot.pose_topic, plan.pose_type)
        for topic in plan.virtual_topics:
            self.bridge.advertise(topic, plan.pose_type)
        if plan.options.clock == "topic":
            self.bridge.subscribe(plan.clock_topic, "rosgraph_msgs/Clock")
        if plan.options.reset_topic:
            self.bridge.advertise(plan.options.reset_topic, "std_msgs/Empty")
        for topic, message_type in (*((each.topic, each.type) for each in plan.variables), (BEAT_TOPIC, _BEAT_TYPE)):
            self.bridge.advertise(topic, message_type)
            self.bridge.subscribe(topic, message_type)
        if not self.mark(patience):
            raise LinkError(f"passed nothing on {BEAT_TOPIC} in {patience:g} s. rosbridge must allow that topic")
        self.wait(lambda: False, _LISTEN_SECONDS)

    def listen(self, topic: str, listener: Callable[[Message], None]) -> None:
        """It hears even what comes while the run is ending."""
        self._listeners[topic] = listener

    def call(self, service: str, *, insists: bool = False) -> str | None:
        """Returns the last objection, if any. It insists for as long as a service may take to be discovered."""
        patience = self._plan.options.patience
        deadline = time.monotonic() + patience * insists
        while True:
            self.bridge.call(service)
            if not self.wait(lambda: self._answers, patience):
                raise LinkError(f"gave no answer from the service {service}. Does rosbridge allow it?")
            if (objection := self._answers.pop()) is None or time.monotonic() >= deadline:
                return objection and objection[:300]
            self.wait(lambda: False, _AGAIN_SECONDS)

    def restart_sampling(self, *, running: bool) -> None:
        """From a mark in the stream, so that nothing older counts."""
        self._restart_as_running = running
        if not self.mark(self._plan.options.silence):
            raise LinkError(f"has not answered for {self._plan.options.silence:g} s")

    def wait(self, is_done: Callable[[], object], seconds: float) -> bool:
        """Takes in events until it is done. False if the time is up first."""
        deadline = time.monotonic() + seconds
        while not is_done():
            left = deadline - time.monotonic()
            with suppress(Empty):
                self._take(*self._events.get(timeout=max(0.0, min(left, _POLL_SECONDS))))
            for _ in range(self._events.qsize()):
                self._take(*self._events.get())
            if self._plan.options.clock == "wall":
                self._tick(self._wall_time())
            if self.repeats_beats and time.monotonic() > self._beaten_at + _AGAIN_SECONDS:
                self._repeat_beat()
            if left <= 0:
                return bool(is_done())
        return True

    def insist(self, send: Callable[[], None], is_done: Callable[[], object], seconds: float) -> bool:
        """Sends again and again until it is done. False if the time is up first."""
        deadline = time.monotonic() + seconds
        while self.is_open and (left := deadline - time.monotonic()) > 0:
            send()
            if self.wait(is_done, min(left, _AGAIN_SECONDS)):
                return True
        return False

    def show_virtual(self, poses: Iterable[Pose], stamp: float) -> None:
        plan = self._plan
        for topic, pose in zip(plan.virtual_topics, poses, strict=True):
            self.bridge.publish(topic, pose_message(plan.pose_type, pose, stamp, plan.options.version))

    def beat(self, value: float) -> None:
        self._last_beat, self._beaten_at = value, time.monotonic()
        self.bridge.publish(BEAT_TOPIC, {"data": value})

    def mark(self, seconds: float) -> bool:
        """Whether a new mark has come back in time."""
        self._marks_sent += 1
        return self.insist(self.send_mark, lambda: self._marks_heard == self._marks_sent, seconds)

    def send_mark(self) -> None:
        self.beat(-float(self._marks_sent))

    def begin_to_end(self) -> None:
        """From now on, nothing that comes in is an error."""
        self._ending = True

    def close(self) -> None:
        if self.is_open:
            self.bridge.close()
            self.wait(lambda: not self.is_open, _CLOSE_SECONDS)

    def _repeat_beat(self) -> None:
        if self._last_beat >= 0:
            self.beat(self._last_beat)

    def _take(self, kind: str, content: Any) -> None:
        if kind == OPENED:
            self.is_open = True
        elif kind == CLOSED:
            was_open, self.is_open = self.is_open, False
            if not self._ending:
                raise LinkError("dropped the connection" if was_open else f"cannot be reached: {content.rstrip('.')}")
        elif self._ending and kind != BEAT_TOPIC and kind not in self._listeners:
            return
        elif kind == END:
            raise EndOfRun
        elif kind == REQUEST:
            self.requests.append(content)
        elif kind == ANSWERED:
            self._answers.append(content)
        else:
            try:
                self._hear(kind, content)
            except (AttributeError, KeyError, TypeError, ValueError):
                if not self._ending:
                    raise LinkError(f"sent a message on {kind} that cannot be used: {str(content)[:300]}") from None

    def _hear(self, topic: str, message: Message) -> None:
        if topic in self._robot_of:
            self._hear_pose(self._robot_of[topic], message)
        elif topic == self._plan.clock_topic:
            self._tick(seconds_in(message["clock"]))
        elif topic == BEAT_TOPIC:
            self._hear_beat(float(message["data"]))
        elif self._running and topic in self.variables.by_topic:
            self.variables.hear(topic, message, self.sampler.now)
        if listener := self._listeners.get(topic):
            listener(message)

    def _hear_pose(self, robot: int, message: Message) -> None:
        stamp, pose = seconds_in(message["header"]["stamp"]), pose_in(message)
        if not self._plan.robots[robot].flies:
            pose = pose._replace(z=0.0)  # it may be that of a marker on its top
        if self._plan.options.frame == "start":
            pose = from_start(self._plan.robots[robot].start, pose)
        if self._plan.options.clock == "wall":  # a robot's own clock need not agree with ours, but it must move
            previous, self._stamps[robot] = self._stamps.get(robot, stamp), stamp
            if stamp == previous:
                return
            stamp = self._wall_time()
        self.sampler.add(robot, stamp, pose)

    def _hear_beat(self, value: float) -> None:
        if value >= 0 and self._running:
            self.last_echo = value
        elif not self._first_mark < -value <= self._marks_sent:
            self._hear_another_run()
        elif -value == self._marks_sent:
            self._marks_heard = self._marks_sent
            if self._restart_as_running is not None and not self._ending:
                self._running, self._restart_as_running = self._restart_as_running, None
                self.sampler = self._new_sampler()

    def _hear_another_run(self) -> None:
        """The run that is under way keeps the robots, and says so. What precedes our first mark may be old."""
        if self._running:
            self._repeat_beat()
        elif self._marks_heard > self._first_mark and not self._ending:
            raise ClashError(f"is in use by another run of teamsmith, which beats on {BEAT_TOPIC}. Wait for it to end")

    def _tick(self, now: float) -> None:
        if now != self.sampler.now:
            self.last_ticked = time.monotonic()
        self.sampler.tick(now)

    def _wall_time(self) -> float:
        return self._epoch + time.monotonic()

    def _new_sampler(self) -> Sampler:
        stale = max(self._plan.options.stale, _STALE_STEPS * self._plan.control_step)
        return Sampler(self._plan.robots, stale, running=self._running)
