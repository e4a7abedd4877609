"""Varies the speed of a wind or a current. Every design meets the same gusts for a seed."""

from functools import partial

from teamsmith.model.world import Flow
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State


def start_gusts(state: State, events: EventQueue, streams: RandomStreams) -> None:
    def change(name: str, flow: Flow, robots: list[int], turn: int) -> None:
        """It is as often below the mean as above, and never reverses."""
        spread = (flow.gust or 0.0) - flow.speed
        speed = max(0.0, flow.speed + streams.stream("gusts", name).uniform(-spread, spread))
        for robot in robots:
            state.physics.set_flow(robot, flow.model_copy(update={"speed": speed}).velocity)
        events.at((turn + 1) * flow.period, partial(change, name, flow, robots, turn + 1))

    world = state.scenario.world
    for name, flows in (("wind", world.winds), ("current", world.currents)):
        for flow in (each for each in flows if (each.gust or 0.0) > each.speed):
            if robots := [number for number, robot in enumerate(state.scenario.robots) if robot.flow is flow]:
                change(name, flow, robots, 0)
