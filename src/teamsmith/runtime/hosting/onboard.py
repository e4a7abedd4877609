"""Starts the code that runs on robots, and gives each instance only what its robot could know."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from numpy.random import Generator

from teamsmith.algorithm import Failure, Item, Mesh, Message, Onboard, Packet, Stigmergy, Store, Swarm, TaskDone
from teamsmith.algorithm.events import HOOKS
from teamsmith.algorithm.onboard import Brief
from teamsmith.algorithm.orders import Command
from teamsmith.algorithm.payloads import plain_copy
from teamsmith.algorithm.settings import with_settings
from teamsmith.model.values import tidy
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.comms.network import Network
from teamsmith.runtime.core.randomness import Dice
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.hosting.central import AlgorithmHost
from teamsmith.runtime.hosting.timers import Timers, tick_at
from teamsmith.runtime.orders.robot import CommandedRobot


class Crew:
    def __init__(self, stage: Stage, link: Link, host: AlgorithmHost, robots: Mapping[str, CommandedRobot]) -> None:
        self.stage, self.link, self.host = stage, link, host
        self.tables: dict[str, dict[str, Stigmergy]] = defaultdict(dict)  # by their name, and then the robot's
        self.copy_hooks: list[Any] = [None for _ in robots]
        self.team, self._robots = tuple(robots), robots
        self.briefs = {
            name: Brief(
                name=name, options=goal.options, participants=goal.participants, sites=goal.sites, regions=goal.regions
            )
            for name, goal in stage.monitors.items()
        }
        stage.surveys.append(self._survey)

    @cached_property
    def network(self) -> Network:
        """Made for the first packet, as its compiled code takes time to load."""
        return Network(self.stage, self.link, self.copy_hooks)

    def start(self, code: Mapping[str, Any], dice: Dice) -> None:
        """All exist before any starts, so that the first packets find their receivers."""
        scenario, starts = self.stage.scenario, list[Callable[[], None]]()

        def made(kind: Any, settings: Mapping[str, Any], *names: str) -> Any:
            instance = with_settings(kind, settings)
            instance.regions = MappingProxyType(self.stage.regions)
            instance.parameters, instance.duration = tidy(scenario.parameters), scenario.clock.duration
            instance.rng = dice.generator("onboard", *names)
            return instance

        has_array_code = False
        for part in (part for part in scenario.onboard if part.robots):
            kind, robots = code[part.code], [self._robots[name] for name in part.robots]
            if issubclass(kind, Swarm | Mesh):
                key = [part.name] * has_array_code  # each has its own luck, but the first the same in every algorithm
                starts.append(self._array_start(made(kind, part.settings, *key), robots, dice.generator("radio", *key)))
                has_array_code = True
            else:
                starts += [_Seat(made(kind, part.settings, robot.name), robot, self).start for robot in robots]
        for start in starts:
            start()

    def _array_start(self, code: Swarm | Mesh, robots: list[CommandedRobot], luck: Generator) -> Callable[[], None]:
        """Imported late, so that other missions do not load the toolbox."""
        from teamsmith.runtime.hosting.array_team import Squad
        from teamsmith.runtime.hosting.mesh import MeshRunner
        from teamsmith.runtime.hosting.swarm import SwarmRunner

        runner = SwarmRunner if isinstance(code, Swarm) else MeshRunner
        return runner(Squad(code, robots, self.stage, self.host), self.link, luck).start

    def _survey(self, robots: Collection[str]) -> tuple[int, int]:
        current = total = 0
        for copies in self.tables.values():
            held = [table for robot, table in copies.items() if robot in robots]
            for key in {key for table in held for key in table}:
                stamps = [table._stamp(key) for table in held]
                current, total = current + stamps.count(max(stamps)), total + len(stamps)
        return current, total


class _OwnRobot(CommandedRobot):
    """Its orders need no link."""

    def __init__(self, seen_from_afar: CommandedRobot) -> None:
        vars(self).update(vars(seen_from_afar), properties=dict(seen_from_afar.properties))
        self._seen_from_afar = seen_from_afar

    def _send(self, order: Command) -> None:
        if isinstance(order, Message):
            order = replace(order, sender=self._seen_from_afar, data=plain_copy(order.data))
            if self.working and not self.busy:  # past the queue, which the next velocity command would clear
                self._stage.soon(partial(self._link.announce, self.name, order))
                return
        self._body.receive(order)


class _Seat(Timers):
    """The host of one instance."""

    def __init__(self, instance: Onboard, robot: CommandedRobot, crew: Crew) -> None:
        super().__init__(crew.stage, self._hand_over)
        self._instance, self._robot, self._crew = instance, robot, crew
        self._listeners: dict[str, Callable[[Packet], None]] = {}
        world = crew.stage.scenario.world
        instance._teamsmith_host, instance.robot, instance.team = self, _OwnRobot(robot), crew.team
        instance.sites, instance.chargers = list(world.sites), list(world.chargers)
        instance.goals = {name: replace(brief, options=dict(brief.options)) for name, brief in crew.briefs.items()}
        number, kind = robot._number, type(instance)
        instance.store = Store(crew.stage.stores[number])
        crew.stage.onboard[robot.name] = self._hand_over
        crew.stage.item_hooks[number] = None if kind.on_item is Onboard.on_item else instance.on_item
        crew.copy_hooks[number] = None if kind.on_copy is Onboard.on_copy else instance.on_copy

    def start(self) -> None:
        self._instance.__init__()  # type: ignore[misc]
        self._instance.on_start()
        for part in self._stage.scenario.robots[self._robot._number].parts:
            if self._stage.failures[self._robot.name, part.name]:
                self._hand_over(Failure(robot=self._robot, part=part.name))
        if type(self._instance).on_tick is not Onboard.on_tick:
            tick_at(self._stage, self._instance.rate, self._tick)

    def set_variable(self, name: str, value: Any) -> None:
        self._crew.host.set_variable(name, value, self._robot)

    @cached_property
    def transmit(self) -> Callable[[str, Any, str | None, float | None, Item | None], None]:
        return partial(self._crew.network.transmit, self._robot._number)

    def after(self, delay: float, action: Callable[[], None]) -> None:
        self._stage.at(self._stage.time + delay, action)

    def listen(self, topic: str, hear: Callable[[Packet], None]) -> None:
        if topic in self._listeners:
            raise ValueError("a robot can have only one Neighbours, and one Stigmergy of each name")
        self._listeners[topic] = hear

    def keep(self, table: Stigmergy) -> None:
        self._crew.tables[table.name][self._robot.name] = table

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
        getattr(self._instance, HOOKS[type(event)])(replace(event, **own))
