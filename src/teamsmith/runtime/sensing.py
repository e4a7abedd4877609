"""Turns objects that enter a sensor's footprint into detections."""

import math
from functools import partial

from teamsmith.algorithm import Detection
from teamsmith.model.hardware import Sensor
from teamsmith.model.world import HiddenObject
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.state import Stage


class Senses:
    def __init__(self, stage: Stage, link: Link) -> None:
        self._stage = stage
        self._link = link
        self._labels = sorted({hidden.label for hidden in stage.scenario.world.objects})
        self._quiet_until: dict[tuple[str, str], float] = {}

    def watch_for_objects(self) -> None:
        for robot in self._stage.scenario.robots:
            for sensor in robot.sensors:
                if footprint := sensor.footprint:
                    for hidden in self._stage.scenario.world.objects:
                        look = partial(self._look, robot.name, sensor, hidden)
                        self._stage.watch_with(robot.name, sensor.name, hidden.position, footprint, look)

    def _look(self, robot: str, sensor: Sensor, hidden: HiddenObject) -> None:
        # The same draws for each pass, so that the time step has no bearing on what is seen.
        stage = self._stage
        luck = stage.luck("detection", robot, sensor.name, hidden.name)
        certain = sensor.probability == sensor.classification == 1
        seen, recognised, other = (0.0, 0.0, 0.0) if certain else (luck.random(), luck.random(), luck.random())
        ready = stage.time >= self._quiet_until.get((robot, sensor.name), -math.inf)
        if seen < sensor.probability**hidden.difficulty and ready:
            self._quiet_until[robot, sensor.name] = stage.time + sensor.interval
            wrong = [label for label in self._labels if label != hidden.label] or [""]
            label = hidden.label if recognised < sensor.classification else wrong[int(other * len(wrong))]
            stage.counts[robot, "detections"] += 1
            stage.note(robot, "detected", hidden.name + (f", as '{label}'" if label != hidden.label else ""))
            detection = Detection(
                robot=stage.robots[robot], sensor=sensor.name, name=hidden.name, label=label, position=hidden.position
            )
            self._link.announce(robot, detection)
