"""Makes a scenario's faults happen."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter

import numpy as np

from teamsmith.algorithm import Failure, Recovery
from teamsmith.model.design import name_order
from teamsmith.model.faults import Disturbance, Effect
from teamsmith.model.scenario import instant
from teamsmith.model.units import format_quantity
from teamsmith.model.values import draw
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.events import FAULTS, EventQueue
from teamsmith.runtime.core.log import EventLog
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.orders.executor import OrderExecutor
from teamsmith.runtime.sensing import Sensors

Undo = Callable[[], None] | None
_SHORTEST_PERIOD = 1e-3  # s; a random one may come out as 0


class FaultInjector:
    """Each subject has luck of its own, so that a robot meets the same faults in every team."""

    def __init__(
        self,
        state: State,
        events: EventQueue,
        log: EventLog,
        streams: RandomStreams,
        link: Link,
        dispatcher: Dispatcher,
        sensors: Sensors,
        executors: Mapping[str, OrderExecutor],
        catch_up: Callable[[], None],
    ) -> None:
        """Goals `catch_up` before any change, so that they judge each stretch by what held in it."""
        self._catch_up = catch_up
        self._state, self._events, self._note, self._luck = state, events, log.note, streams.stream
        self._disturbances, self._executors = link.disturbances, executors
        self._announce, self._look_again = dispatcher.announce, sensors.look_again

    def schedule(self) -> None:
        for fault in sorted(self._state.scenario.faults, key=attrgetter("name")):
            for number, effect in enumerate(fault.effects):
                key = (fault.name, number)
                if effect.chance == 1 or self._luck("fault", *key).random() < effect.chance:
                    for subject in [""] if effect.message_kinds or effect.clustered else self._victims(key, effect):
                        self._plan(key, effect, subject, draw(effect.start, self._luck("fault", *key, subject)))

    def _cluster(self, key: tuple[str, int], effect: Effect) -> Sequence[str]:
        """A region drawn at random, and those whose centres are nearest to its own."""
        centres = {name: self._state.regions[name].centre for name in effect.subjects}
        middle = min(centres, key=lambda name: self._luck("victim", *key, name).random(), default="")
        count = int(effect.share * len(centres) + 0.5) if effect.count is None else effect.count
        return sorted(
            centres, key=lambda name: (round(centres[name].distance_to(centres[middle]), 6), name_order(name))
        )[:count]

    def _victims(self, key: tuple[str, int], effect: Effect) -> Sequence[str]:
        if effect.share == 1 and (effect.count is None or effect.count >= len(effect.subjects)):
            return sorted(effect.subjects)
        lots = {subject: self._luck("victim", *key, subject).random() for subject in effect.subjects}
        drawn = sorted(lots, key=lots.__getitem__)[: effect.count]
        return [subject for subject in sorted(drawn) if lots[subject] < effect.share]

    def _plan(self, key: tuple[str, int], effect: Effect, subject: str, start: float) -> None:
        if start == 0:
            self._strike(key, effect, subject, start)  # at once, so that it meets the very first orders
        elif start < effect.end and instant(start) <= self._state.scenario.clock.duration:
            self._events.at(start, partial(self._strike, key, effect, subject, start), FAULTS)

    def _strike(self, key: tuple[str, int], effect: Effect, subject: str, start: float) -> None:
        self._catch_up()
        luck = self._luck("fault", *key, subject)
        end = min(effect.end, start + draw(effect.length, luck))
        if effect.message_kinds:
            undoings = [self._disturb(Disturbance(key, effect))]
        else:
            victims = [subject] if effect.robots is None else self._inhabitants(key, effect, subject)
            undoings = [self._harm(key[0], effect, victim, luck) for victim in victims]
        # The next spell is planned first, so that there is no recovery between two that meet.
        self._plan(key, effect, subject, start + max(draw(effect.period, luck), _SHORTEST_PERIOD))
        for undo in filter(None, undoings if end < math.inf else ()):
            self._events.at(end, partial(self._undo, undo), FAULTS)

    def _undo(self, undo: Callable[[], None]) -> None:
        self._catch_up()
        undo()

    def _inhabitants(self, key: tuple[str, int], effect: Effect, region: str) -> list[str]:
        state = self._state
        shapes = [state.regions[name] for name in (self._cluster(key, effect) if effect.clustered else [region])]
        places, inside = state.physics.poses()[:, :2], set[int]()
        for shape in shapes:
            near = np.flatnonzero(((places >= shape.bounds[:2]) & (places <= shape.bounds[2:])).all(axis=1))
            inside.update(number for number in near.tolist() if shape.contains(places[number].tolist()))
        names = (state.scenario.robots[number].name for number in inside)
        return sorted(name for name in names if name in (effect.robots or ()))

    def _harm(self, fault: str, effect: Effect, victim: str, luck: random.Random) -> Undo:
        robot, _, part = victim.partition(".")
        if not self._state.is_in(robot, effect.region):
            return None
        if effect.verb == "fail":
            return self.fail(fault, robot, part or None, part or None)
        harm = {"slow": self._slow, "drain": self._drain, "weaken": self._weaken}[effect.verb]
        return harm(fault, robot, draw(effect.amount, luck), effect.relative)

    def _disturb(self, disturbance: Disturbance) -> Undo:
        fault, verb = disturbance.key[0], disturbance.effect.verb
        self._disturbances.append(disturbance)
        self._note(fault, "began", f"it {verb}s messages")

        def undo() -> None:
            self._disturbances.remove(disturbance)
            self._note(fault, "ended")

        return undo

    def fail(self, fault: str, name: str, part: str | None, blamed: str | None) -> Callable[[], None]:
        """Puts that part out of action, or the whole robot, until what it returns is called."""
        state, robot = self._state, self._state.robots[name]

        def count(change: int) -> None:
            state.uptime.change(name, blamed, change, is_a_breakdown=not state.failures[name, part])
            state.failures[name, part] += change
            if state.failures[name, part] == max(change, 0):  # faults may overlap
                event = Failure if change > 0 else Recovery
                self._note(name, "failed" if change > 0 else "recovered", f"its {part}, by {fault}" if part else fault)
                if part in state.packs(name):
                    self._switch_pack(name, str(part), is_on=change < 0)
                state.refresh(name)
                state.settle_consumption(name)
                self._executors[name].reconsider()
                announce = partial(self._announce, name, event(robot=robot, part=part))
                if self._events.time:
                    announce()
                else:  # nobody listens yet
                    self._events.soon(announce, FAULTS)
                self._look_again(name)

        count(1)
        return partial(count, -1)

    def _switch_pack(self, name: str, pack: str, *, is_on: bool) -> None:
        physics, number, packs = self._state.physics, self._state.number_of[name], self._state.packs(name)
        if is_on:
            packs.recover(pack)
        else:
            physics.spend(number, packs.fail(pack))
        physics.set_capacity(number, packs.capacity)
        self._state.run_out_if_empty(name)

    def _slow(self, fault: str, name: str, amount: float, relative: bool) -> Undo:
        drivetrain = self._executors[name].drivetrain
        limit = max(amount * self._state.robots[name].top_speed if relative else amount, 1e-9)
        self._note(name, "slowed", f"to {format_quantity(limit, 'm/s')}, by {fault}")
        return self._impose(fault, name, limit, drivetrain.speed_limits, drivetrain.apply_speed_limits)

    def _weaken(self, fault: str, name: str, amount: float, relative: bool) -> Undo:
        state = self._state
        if not (radio := state.scenario.robots[state.number_of[name]].radio):
            return None
        limit = amount * radio.range if relative else amount
        self._note(name, "weakened", f"to {format_quantity(limit, 'm')}, by {fault}")
        return self._impose(fault, name, limit, state.range_limits[name], partial(state.refresh, name))

    def _impose(self, fault: str, name: str, limit: float, limits: list[float], apply: Callable[[], None]) -> Undo:
        def undo() -> None:
            limits.remove(limit)
            apply()
            self._note(name, "recovered", fault)

        limits.append(limit)
        apply()
        return undo

    def _drain(self, fault: str, name: str, amount: float, relative: bool) -> Undo:
        capacity = self._state.robots[name].capacity
        if capacity < math.inf:
            self._state.packs(name)  # before and after, as it may be charging
            self._state.physics.spend(self._state.number_of[name], amount * capacity if relative else amount)
            self._state.packs(name)
            self._state.run_out_if_empty(name)
            self._note(name, "drained", fault)
        return None
