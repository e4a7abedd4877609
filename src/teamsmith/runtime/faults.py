"""Makes a scenario's faults happen."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from teamsmith.algorithm import Failure, Recovery
from teamsmith.model.faults import Effect
from teamsmith.model.units import format_quantity
from teamsmith.model.values import draw
from teamsmith.runtime.comms.link import Disturbance, Link
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.orders.executor import Body

Undo = Callable[[], None] | None


class Saboteur:
    """Each subject has luck of its own, so that a robot meets the same faults in every team."""

    def __init__(self, stage: Stage, link: Link, bodies: Mapping[str, Body]) -> None:
        self._stage = stage
        self._link = link
        self._bodies = bodies

    def schedule(self) -> None:
        for fault in self._stage.scenario.faults:
            for number, effect in enumerate(fault.effects):
                key = (fault.name, number)
                if effect.chance == 1 or self._stage.luck("fault", *key).random() < effect.chance:
                    for subject in [""] if effect.message_kinds or effect.clustered else self._victims(key, effect):
                        self._plan(key, effect, subject, draw(effect.start, self._stage.luck("fault", *key, subject)))

    def _cluster(self, key: tuple[str, int], effect: Effect) -> Sequence[str]:
        """A region drawn at random, and those whose centres are nearest to its own."""
        centres = {name: self._stage.regions[name].centre for name in effect.subjects}
        middle = min(centres, key=lambda name: self._stage.luck("victim", *key, name).random(), default="")
        count = int(effect.share * len(centres) + 0.5) if effect.count is None else effect.count
        return sorted(centres, key=lambda name: centres[name].distance_to(centres[middle]))[:count]

    def _victims(self, key: tuple[str, int], effect: Effect) -> Sequence[str]:
        if effect.share == 1 and (effect.count is None or effect.count >= len(effect.subjects)):
            return effect.subjects
        lots = {subject: self._stage.luck("victim", *key, subject).random() for subject in effect.subjects}
        drawn = sorted(lots, key=lots.__getitem__)[: effect.count]
        return [subject for subject in effect.subjects if subject in drawn and lots[subject] < effect.share]

    def _plan(self, key: tuple[str, int], effect: Effect, subject: str, start: float) -> None:
        if effect.message_kinds and start == 0:
            self._strike(key, effect, subject, start)  # at once, so that it meets the very first orders
        elif start <= min(effect.end, self._stage.scenario.clock.duration):
            self._stage.at(start, partial(self._strike, key, effect, subject, start))

    def _strike(self, key: tuple[str, int], effect: Effect, subject: str, start: float) -> None:
        stage, luck = self._stage, self._stage.luck("fault", *key, subject)
        end = min(effect.end, start + draw(effect.length, luck))
        if effect.message_kinds:
            undoings = [self._disturb(Disturbance(key, effect))]
        else:
            victims = [subject] if effect.robots is None else self._inhabitants(key, effect, subject)
            undoings = [self._harm(key[0], effect, victim, luck) for victim in victims]
        for undo in filter(None, undoings if end < math.inf else ()):
            stage.at(end, undo)
        self._plan(key, effect, subject, start + max(draw(effect.period, luck), stage.scenario.clock.time_step))

    def _inhabitants(self, key: tuple[str, int], effect: Effect, region: str) -> list[str]:
        stage = self._stage
        shapes = [stage.regions[name] for name in (self._cluster(key, effect) if effect.clustered else [region])]
        places, inside = stage.poses()[:, :2], set[int]()
        for shape in shapes:
            near = np.flatnonzero(((places >= shape.bounds[:2]) & (places <= shape.bounds[2:])).all(axis=1))
            inside.update(number for number in near.tolist() if shape.contains(places[number].tolist()))
        names = (stage.scenario.robots[number].name for number in sorted(inside))
        return [name for name in names if name in (effect.robots or ())]

    def _harm(self, fault: str, effect: Effect, victim: str, luck: random.Random) -> Undo:
        robot, _, part = victim.partition(".")
        if not self._stage.is_in(robot, effect.region):
            return None
        if effect.verb == "fail":
            return self._fail(fault, robot, part or None)
        harm = {"slow": self._slow, "drain": self._drain, "weaken": self._weaken}[effect.verb]
        return harm(fault, robot, draw(effect.amount, luck), effect.relative)

    def _disturb(self, disturbance: Disturbance) -> Undo:
        fault, verb = disturbance.key[0], disturbance.effect.verb
        self._link.disturbances.append(disturbance)
        self._stage.note(fault, "began", f"it {verb}s messages")

        def undo() -> None:
            self._link.disturbances.remove(disturbance)
            self._stage.note(fault, "ended")

        return undo

    def _fail(self, fault: str, name: str, part: str | None) -> Undo:
        stage, robot = self._stage, self._stage.robots[name]

        def count(change: int) -> None:
            stage.failures[name, part] += change
            if stage.failures[name, part] == max(change, 0):  # faults may overlap
                event = Failure if change > 0 else Recovery
                stage.note(name, "failed" if change > 0 else "recovered", f"its {part}, by {fault}" if part else fault)
                stage.update_radio(name)
                self._bodies[name].reconsider()
                self._link.announce(name, event(robot=robot, part=part))
                stage.look_again(name)

        spec = stage.scenario.robots[stage.number_of[name]]
        sound = {each.name: each.capacity for each in spec.batteries if not stage.failures[name, each.name]}
        if part in sound:
            self._bodies[name].lose_energy(robot.energy * sound[part] / sum(sound.values()))
        count(1)
        return partial(count, -1)

    def _slow(self, fault: str, name: str, amount: float, relative: bool) -> Undo:
        body = self._bodies[name]
        limit = max(amount * self._stage.robots[name].top_speed if relative else amount, 1e-9)

        def undo() -> None:
            body.speed_limits.remove(limit)
            body.apply_speed_limits()
            self._stage.note(name, "recovered", fault)

        body.speed_limits.append(limit)
        body.apply_speed_limits()
        self._stage.note(name, "slowed", f"to {format_quantity(limit, 'm/s')}, by {fault}")
        return undo

    def _weaken(self, fault: str, name: str, amount: float, relative: bool) -> Undo:
        stage = self._stage
        if not (radio := stage.scenario.robots[stage.number_of[name]].radio):
            return None
        limit = amount * radio.range if relative else amount

        def undo() -> None:
            stage.range_limits[name].remove(limit)
            stage.update_radio(name)
            stage.note(name, "recovered", fault)

        stage.range_limits[name].append(limit)
        stage.update_radio(name)
        stage.note(name, "weakened", f"to {format_quantity(limit, 'm')}, by {fault}")
        return undo

    def _drain(self, fault: str, name: str, amount: float, relative: bool) -> Undo:
        capacity = self._stage.robots[name].capacity
        if capacity < math.inf:
            self._bodies[name].lose_energy(amount * capacity if relative else amount)
            self._stage.note(name, "drained", fault)
        return None
