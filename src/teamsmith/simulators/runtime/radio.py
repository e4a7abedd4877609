"""Carries packets between robots, one by one."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from teamsmith.algorithm import Packet
from teamsmith.algorithm.arguments import plain_copy
from teamsmith.model.errors import suggest
from teamsmith.simulators.runtime.link import Link
from teamsmith.simulators.runtime.stage import Stage


def transmit(stage: Stage, link: Link, sender: str, topic: str, data: Any, to: str | None) -> None:
    """To those in range now. It arrives in this step at the earliest, once the running hook has ended."""
    specs, number = stage.scenario.robots, stage.number_of[sender]
    if not (radio := specs[number].radio):
        raise ValueError(f"{sender} has no radio. Give it one in the model: radio {{ range 30 m }}")
    if to is not None and to not in stage.number_of:
        raise ValueError(f"this design has no robot {to!r}. {suggest(str(to), stage.number_of)}")
    packet, poses = Packet(sender=sender, topic=topic, data=plain_copy(data)), stage.poses()
    offsets = poses[number, :2] - poses[:, :2]
    distances = np.hypot(offsets[:, 0], offsets[:, 1])
    for other in np.flatnonzero(distances <= stage.radio_range(sender)).tolist():
        name, ear = specs[other].name, specs[other].radio
        if other == number or not ear or to not in (None, name) or name not in stage.onboard:
            continue
        luck = stage.luck("radio", sender, name)
        if radio.loss and luck.random() < radio.loss:
            continue
        heard, delay = link.disturb(sender, "packets", packet, name)
        if heard:
            distance = max(0.0, distances[other] + (ear.range_noise and luck.gauss(0, ear.range_noise)))
            bearing = math.atan2(offsets[other, 1], offsets[other, 0]) - poses[other, 2]
            bearing = math.remainder(bearing + (ear.bearing_noise and luck.gauss(0, ear.bearing_noise)), math.tau)
            heard = replace(heard, data=plain_copy(heard.data), range=float(distance), bearing=bearing)
            stage.at(stage.time + radio.delay + delay, partial(_deliver, stage, name, heard))


def _deliver(stage: Stage, robot: str, packet: Packet) -> None:
    if stage.radio_range(robot) >= 0:
        stage.tell_onboard(robot, packet)
