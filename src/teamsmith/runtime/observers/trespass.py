"""Fails a run in which an outside simulator takes a robot into a keep-out zone, as the kernel never would."""

import numpy as np
import shapely

from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.state import State
from teamsmith.support.errors import ProgramError


def guard_keep_outs(state: State, events: EventQueue) -> None:
    """It looks at each step's whole move, so no narrow zone is jumped."""
    zones, robots = state.scenario.world.keep_outs, state.scenario.robots
    tree = shapely.STRtree([shapely.make_valid(shapely.Polygon(zone.shape.corners)) for zone in zones])
    before, step = state.physics.points()[:, :2], 0

    def look() -> None:
        nonlocal before, step
        now, step = state.physics.points()[:, :2], step + 1
        moves = np.asarray(shapely.linestrings(np.stack((before, now), axis=1)))
        for robot, zone in tree.query(moves, "intersects").T:
            where = f"near ({now[robot, 0]:.2f}, {now[robot, 1]:.2f}) m, {events.time:.1f} s into the run"
            raise ProgramError(f"{robots[robot].name} entered the keep-out zone {zones[zone].name} {where}")
        before = now
        if step <= events.clock.step_at(events.clock.duration):
            events.at(events.clock.time_of(step), look)

    events.soon(look)
