"""Starts the code that runs on robots, and gives each instance only what its robot could know."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from teamsmith.algorithm import Failure, Goal, Mesh, Message, Onboard, Packet, Store, Swarm, TaskDone
from teamsmith.algorithm.onboard import Brief, Transmit
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.payloads import plain_copy
from teamsmith.algorithm.settings import with_settings
from teamsmith.model.values import tidy
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.comms.network import Network
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.hosting.central import CentralContext
from teamsmith.runtime.hosting.timers import Timers, tick_at
from teamsmith.runtime.orders.robot import CommandedRobot
from teamsmith.simulators.radio import RadioChannel


class OnboardTeam:
    def __init__(
        self,
        state: State,
        events: EventQueue,
        streams: RandomStreams,
        link: Link,
        dispatcher: Dispatcher,
        central: CentralContext,
        goals: Mapping[str, Goal],
        open_radio: Callable[[], RadioChannel],
        *,
        all_contend: bool,
    ) -> None:
        self.state, self.events, self.dispatcher, self.central = state, events, dispatcher, central
        self._streams, self._link, self._open_radio = streams, link, open_radio
        self._all_contend = all_contend
        self.tables: dict[str, dict[str, Mapping[Any, Any]]] = defaultdict(dict)  # by their name, and then the robot's
        self.copy_hooks: list[Any] = [None for _ in state.robots]
        self.names = tuple(state.robots)
        self.briefs = {
            name: Brief(
                name=name, options=goal.options, participants=goal.participants, sites=goal.sites, regions=goal.regions
            )
            for name, goal in goals.items()
        }
        state.surveys.append(self._survey)

    @cached_property
    def network(self) -> Network:
        """Made for the first packet, as its compiled code takes time to load."""
        channel = self._open_radio()
        return Network(channel, self.state, self.events, self._streams, self._link, self.dispatcher, self.copy_hooks)

    def start(self, code: Mapping[str, Any], all_robots: Mapping[str, CommandedRobot]) -> None:
        """All exist before any starts, so that the first packets find their receivers."""
        scenario, starts = self.state.scenario, list[Callable[[], None]]()

        def made(kind: Any, settings: Mapping[str, Any], *names: str) -> Any:
            instance = with_settings(kind, settings)
            instance.regions = MappingProxyType(self.state.regions)
            instance.parameters, instance.duration = tidy(scenario.parameters), scenario.clock.duration
            instance.rng = self._streams.generator("onboard", *names)
            return instance

        has_array_code = False
        for part in (part for part in scenario.onboard if part.robots):
            kind, robots = code[part.code], [all_robots[name] for name in part.robots]
            if issubclass(kind, Swarm | Mesh):
                key = [part.name] if has_array_code else []  # the first has the same luck in every algorithm
                starts.append(self._array_start(made(kind, part.settings, *key), robots, key))
                has_array_code = True
            else:
                starts += [
                    _InstanceContext(made(kind, part.settings, robot.name), robot, self).start for robot in robots
                ]
        for start in starts:
            start()

    def phase_of(self, robot: str) -> float:
        """Of its ticks. Robots' clocks are not in step, or their packets would meet even on a quiet channel."""
        radio = self.state.scenario.robots[self.state.number_of[robot]].radio
        return self._streams.stream("phase", robot).random() if radio and (radio.contends or self._all_contend) else 0.0

    def _array_start(self, code: Swarm | Mesh, robots: list[CommandedRobot], key: list[str]) -> Callable[[], None]:
        """Imported late, so that other missions do not load the toolbox."""
        from teamsmith.runtime.hosting.array_team import ArrayTeam
        from teamsmith.runtime.hosting.mesh import MeshRunner
        from teamsmith.runtime.hosting.swarm import SwarmRunner

        runner = SwarmRunner if isinstance(code, Swarm) else MeshRunner
        team = ArrayTeam(code, robots, self.state, self.central)
        return runner(team, self.state, self.events, self._link, self._streams.generator("radio", *key)).start

    def _survey(self, robots: Collection[str]) -> tuple[int, int]:
        current = total = 0
        for copies in self.tables.values():
            held = [table for robot, table in copies.items() if robot in robots]
            for key in {key for table in held for key in table}:
                stamps = [table[key][:2] if key in table else () for table in held]
                current, total = current + stamps.count(max(stamps)), total + len(stamps)
        return current, total


class _OwnRobot(CommandedRobot):
    """Its orders need no link."""

    def __init__(self, seen_from_afar: CommandedRobot, announce_soon: Callable[[Message], object]) -> None:
        vars(self).update(vars(seen_from_afar), properties=dict(seen_from_afar.properties))
        self._seen_from_afar, self._announce_soon = seen_from_afar, announce_soon

    def report(self, topic: str, data: Any = None) -> None:
        if self.working and not self.busy:  # past the queue, which the next velocity command would clear
            self._announce_soon(Message(self._seen_from_afar, topic, plain_copy(data)))
        else:
            super().report(topic, plain_copy(data))

    def _send(self, order: Order) -> None:
        self._executor.receive(order)


class _InstanceContext(Timers):
    """The `OnboardContext` of one instance."""

    def __init__(self, instance: Onboard, robot: CommandedRobot, team: OnboardTeam) -> None:
        super().__init__(team.events, self._hand_over)
        self._instance, self._robot, self._team = instance, robot, team
        self._listeners: dict[str, Callable[[Packet], None]] = {}
        state, number, kind = team.state, robot._number, type(instance)
        instance._teamsmith_context = self
        instance.robot, instance.team = _OwnRobot(robot, self._announce_soon), team.names
        instance.sites, instance.chargers = list(state.scenario.world.sites), list(state.scenario.world.chargers)
        instance.supplies = list(state.scenario.world.supplies)
        instance.goals = {name: replace(brief, options=dict(brief.options)) for name, brief in team.briefs.items()}
        instance.store = Store(state.stores[number])
        team.dispatcher.onboard[robot.name] = self._hand_over
        state.item_hooks[number] = None if kind.on_item is Onboard.on_item else instance.on_item
        team.copy_hooks[number] = None if kind.on_copy is Onboard.on_copy else instance.on_copy

    def start(self) -> None:
        self._instance.__init__()  # type: ignore[misc]
        self._instance.on_start()
        for part in self._team.state.scenario.robots[self._robot._number].parts:
            if self._team.state.failures[self._robot.name, part.name]:
                self._hand_over(Failure(robot=self._robot, part=part.name))
        if type(self._instance).on_tick is not Onboard.on_tick:
            tick_at(self._events, self._instance.rate, self._tick, self._team.phase_of(self._robot.name))

    def set_variable(self, name: str, value: Any) -> None:
        self._team.central.set_variable(name, value, self._robot, is_onboard=True)

    @cached_property
    def transmit(self) -> Transmit:
        return self._team.network.transmitter(self._robot._number)

    def after(self, delay: float, action: Callable[[], None]) -> None:
        self._events.at(self._events.time + delay, action)

    def listen(self, topic: str, hear: Callable[[Packet], None]) -> None:
        if topic in self._listeners:
            raise ValueError("a robot can have only one Neighbours, and one Stigmergy of each name")
        self._listeners[topic] = hear

    def keep(self, table: str, entries: Mapping[Any, tuple[int, str, Any]]) -> None:
        self._team.tables[table][self._robot.name] = entries

    def _announce_soon(self, message: Message) -> None:
        self._events.soon(partial(self._team.dispatcher.announce, self._robot.name, message))

    def _tick(self) -> None:
        if self._robot.working:
            self._instance.on_tick()

    def _hand_over(self, event: Any) -> None:
        if not self._robot.working or isinstance(event, Message):
            return
        if isinstance(event, Packet):
            self._listeners.get(event.topic, self._instance.on_packet)(event)
            return
        own: dict[str, Any] = {"robot": self._instance.robot} if hasattr(event, "robot") else {}
        if isinstance(event, TaskDone) and event.goal:
            own["goal"] = self._instance.goals[event.goal.name]
        replace(event, **own).deliver_to(self._instance)
