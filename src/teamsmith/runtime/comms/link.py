"""The line between the algorithm and the robots, on which faults drop, delay and corrupt messages."""

import dataclasses
import math
import random
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from teamsmith.algorithm import Detection, Message, Point, events
from teamsmith.model.faults import Effect, MessageKind
from teamsmith.model.values import draw
from teamsmith.runtime.core.state import Stage

_KINDS: dict[type, MessageKind] = {Detection: "detections", Message: "reports"}
_PAYLOADS = ("position", "route", "data", "value", "energy", "seconds", "altitude")


class Disturbance(NamedTuple):
    key: tuple[str, int]  # the fault, and the effect's place in it
    effect: Effect


class Link:
    def __init__(self, stage: Stage) -> None:
        self.disturbances: list[Disturbance] = []
        self._stage = stage
        self._busy_until: dict[tuple[str, bool], int] = {}  # messages in one direction keep their order

    def announce(self, robot: str, event: Any) -> None:
        """Goals and the robot's own code learn the truth at once; the algorithm gets what arrives."""
        self._stage.tell_goals(robot, event)
        self._stage.tell_onboard(robot, event)
        self.to_algorithm(robot, event)

    def to_algorithm(self, robot: str, event: Any) -> None:
        hook = getattr(self._stage.algorithm, events.HOOKS[type(event)])
        self.carry(robot, _KINDS.get(type(event), "status"), event, hook)

    def carry(self, robot: str, traffic: MessageKind, message: Any, deliver: Callable[[Any], None]) -> None:
        stage = self._stage
        message, delay = self.disturb(robot, traffic, message)
        if message is None:
            return
        direction = (robot, traffic == "orders")
        if delay or self._busy_until.get(direction, -1) >= stage.step:
            due = max(stage.scenario.clock.step_at(stage.time + delay), self._busy_until.get(direction, 0))
            self._busy_until[direction] = due
            stage.agenda.add(due, partial(deliver, message))
        else:
            deliver(message)

    def disturb(self, robot: str, traffic: MessageKind, message: Any, *receiver: str) -> tuple[Any, float]:
        """The message as faults leave it, or None, and its delay."""
        stage, delay = self._stage, 0.0
        for key, effect in self.disturbances:
            if traffic in effect.message_kinds and robot in effect.subjects and stage.is_in(robot, effect.region):
                luck = stage.luck("message", *key, robot, traffic, *receiver)
                if effect.share < 1 and luck.random() >= effect.share:
                    continue
                if effect.verb == "drop":
                    return None, 0.0
                if effect.verb == "delay":
                    delay += draw(effect.amount, luck)
                else:
                    message = _corrupted(message, draw(effect.amount, luck), effect.relative, luck)
        return message, delay


def _corrupted(message: Any, amount: float, relative: bool, luck: random.Random) -> Any:
    """A length moves each position by up to that much, and a share changes each number. Named sites stay true."""

    def spoiled(value: Any) -> Any:
        if isinstance(value, Point):
            reach, angle = 0.0 if relative else amount * math.sqrt(luck.random()), luck.uniform(0, math.tau)
            return Point(value.x + reach * math.cos(angle), value.y + reach * math.sin(angle))
        if isinstance(value, float) and relative:
            return value * max(0.0, 1 + luck.uniform(-amount, amount))
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            return np.reshape([spoiled(each) for each in value.ravel().tolist()], value.shape).astype(value.dtype)
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(spoiled, value))
        return {name: spoiled(each) for name, each in value.items()} if type(value) is dict else value

    payloads = () if getattr(message, "site", None) else _PAYLOADS
    return dataclasses.replace(message, **{n: spoiled(getattr(message, n)) for n in payloads if hasattr(message, n)})
