"""Turns objects that come into a sensor's view into detections."""

from functools import partial
from operator import attrgetter

from teamsmith.algorithm import Detection
from teamsmith.model.hardware import Sensor
from teamsmith.model.world import HiddenObject
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.core.events import EventQueue, Scheduled
from teamsmith.runtime.core.log import EventLog
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.core.watches import Watches
from teamsmith.runtime.moving_objects import MovingObjects


class Sensors:
    """A sensor has one try each time that an object is in view, as soon as it works and its interval is over."""

    def __init__(
        self, state: State, events: EventQueue, log: EventLog, streams: RandomStreams, dispatcher: Dispatcher
    ) -> None:
        self._state, self._events, self._log, self._streams = state, events, log, streams
        self._announce = dispatcher.announce
        self._labels = sorted({hidden.label for hidden in state.scenario.world.objects})
        self._resting: set[tuple[str, str]] = set()  # by robot and sensor, as is the next
        self._untried: dict[tuple[str, str], dict[str, HiddenObject]] = {}
        self._moving = MovingObjects(state, events)
        self._hops: dict[tuple[str, str, str], Scheduled] = {}  # by robot, sensor and object: when it counts as gone

    def watch_for_objects(self, watches: Watches) -> None:
        objects = sorted(self._state.scenario.world.objects, key=attrgetter("name"))  # for those that come at once
        moving: dict[int, str] = {}
        for robot in self._state.scenario.robots if objects else ():
            for sensor in sorted(robot.sensors, key=attrgetter("name")):
                if footprint := sensor.footprint:
                    self._untried[robot.name, sensor.name] = {}
                    for hidden in objects:
                        if hidden.name in self._moving:
                            moving[len(watches.callbacks)] = hidden.name
                        watches.watch(
                            robot.name, hidden.position, footprint, partial(self._cross, robot.name, sensor, hidden)
                        )
        self._moving.start(watches, moving)

    def look_again(self, robot: str) -> None:
        """After a recovery, for what came into view while a sensor was out."""
        for sensor in sorted(self._state.scenario.robots[self._state.number_of[robot]].sensors, key=attrgetter("name")):
            self._look(robot, sensor)

    def _cross(self, robot: str, sensor: Sensor, hidden: HiddenObject, inside: bool) -> None:
        """An object that moves in steps may hop out of view and back, which must not earn the sensor another try."""
        key, untried = (robot, sensor.name, hidden.name), self._untried[robot, sensor.name]
        if not inside:
            if not untried.pop(hidden.name, None) and hidden.name in self._moving:
                self._hops[key] = self._events.at(
                    self._events.time + self._moving.step + 1e-6, partial(self._lose, key)
                )
            else:
                self._lose(key)
        elif key in self._hops:
            self._hops.pop(key).cancel()
        else:
            untried[hidden.name] = hidden
            self._look(robot, sensor)

    def _lose(self, key: tuple[str, str, str]) -> None:
        self._hops.pop(key, None)
        self._state.sightings.pop(key, None)

    def _look(self, robot: str, sensor: Sensor) -> None:
        untried = self._untried.get((robot, sensor.name))
        while untried and (robot, sensor.name) not in self._resting and self._state.part_works(robot, sensor.name):
            self._try(robot, sensor, untried.pop(next(iter(untried))))

    def _try(self, robot: str, sensor: Sensor, hidden: HiddenObject) -> None:
        state, seen, recognised, other = self._state, 0.0, 0.0, 0.0
        if not sensor.probability == sensor.classification == 1:
            luck = self._streams.stream("detection", robot, sensor.name, hidden.name)
            seen, recognised, other = luck.random(), luck.random(), luck.random()
        if seen >= sensor.probability**hidden.difficulty:
            return
        if sensor.interval:
            self._resting.add((robot, sensor.name))
            self._events.at(self._events.time + sensor.interval, partial(self._end_rest, robot, sensor))
        wrong = [label for label in self._labels if label != hidden.label] or [""]
        label = hidden.label if recognised < sensor.classification else wrong[int(other * len(wrong))]
        state.counts[robot, "detections"] += 1
        self._log.note(robot, "detected", hidden.name + (f", as '{label}'" if label != hidden.label else ""))
        position = self._moving.position(hidden)
        detection = state.sightings[robot, sensor.name, hidden.name] = Detection(
            robot=state.robots[robot], sensor=sensor.name, name=hidden.name, label=label, position=position
        )
        self._announce(robot, detection)

    def _end_rest(self, robot: str, sensor: Sensor) -> None:
        self._resting.remove((robot, sensor.name))
        self._look(robot, sensor)
