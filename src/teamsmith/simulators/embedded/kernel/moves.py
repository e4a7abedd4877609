"""A robot's move: a straight piece in which it gains speed, turns and climbs evenly. Its state follows in closed form.

Asking for the state changes nothing in what follows, so a run is the same to the last bit whoever looks at it.
"""

import math

import numpy as np

from teamsmith.model.scenario import NEARLY_WHOLE_SECONDS
from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length, wrapped
from teamsmith.simulators.embedded.kernel.energy import use_energy
from teamsmith.support.compiling import compiled


@compiled
def instant(time: float) -> float:
    """As `model.scenario.instant`."""
    whole = np.rint(time * 1e3) / 1e3
    return float(whole if abs(time - whole) < NEARLY_WHOLE_SECONDS else np.rint(time * 1e9) / 1e9)


@compiled
def to_next_beat(robot: Record) -> float:
    """From the start of its move. Beats are the same for all, so that robots near each other decide together."""
    return float((math.floor(robot.began / robot.beat + 1e-5) + 1.0) * robot.beat - robot.began)


@compiled
def covered(robot: Record, seconds: float) -> float:
    return float((robot.pace + 0.5 * robot.gain * seconds) * seconds)


@compiled
def time_for(robot: Record, distance: float) -> float:
    """Infinite if it would stop short of that."""
    squared = robot.pace * robot.pace + 2.0 * robot.gain * distance
    if distance <= 0.0 or squared < 0.0:
        return 0.0 if distance <= 0.0 else math.inf
    return float(2.0 * distance / (robot.pace + math.sqrt(squared)))


@compiled
def begin_move(robot: Record, time: float, horizon: float) -> None:
    """It stands still until the horizon, unless the move is then given a motion."""
    robot.began, robot.span = time, horizon - time
    robot.from_x, robot.from_y, robot.from_z, robot.from_heading = robot.x, robot.y, robot.z, robot.heading
    robot.from_energy, robot.from_used, robot.from_distance = robot.energy, robot.energy_used, robot.distance
    robot.from_rolled, robot.from_wound, robot.from_waited, robot.waits = robot.rolled, robot.wound, robot.waited, 0
    robot.pace = robot.gain = robot.spin = robot.climbing = robot.stride = robot.length = 0.0
    robot.from_vx = robot.from_vy = robot.from_vz = robot.push_x = robot.push_y = robot.push_z = 0.0


@compiled
def set_motion(robot: Record, seconds: float, pace: float, gain: float) -> None:
    """In the direction `along`."""
    robot.span, robot.pace, robot.gain = seconds, pace, gain
    robot.from_vx, robot.from_vy = pace * robot.along_x, pace * robot.along_y
    robot.push_x, robot.push_y = gain * robot.along_x, gain * robot.along_y


@compiled
def place(robot: Record, seconds: float, time: float) -> None:
    """Its state at that time is the one so far into its move."""
    way, rise, turned = covered(robot, seconds), robot.climbing * seconds, robot.spin * seconds
    robot.known_at, robot.length = time, max(0.0, robot.stride - way)
    robot.x, robot.y = robot.from_x + robot.along_x * way, robot.from_y + robot.along_y * way
    robot.z, robot.vz = max(0.0, robot.from_z + rise), robot.from_vz + robot.push_z * seconds
    if turned != 0.0:
        robot.heading, robot.wound = wrapped(robot.from_heading + turned), robot.from_wound + turned
    robot.vx, robot.vy = robot.from_vx + robot.push_x * seconds, robot.from_vy + robot.push_y * seconds
    robot.speed, robot.rolled = length(robot.vx, robot.vy), robot.from_rolled + way + abs(rise)
    travelled = way if rise == 0.0 or robot.falling else length(way, rise)
    robot.distance, robot.waited = robot.from_distance + travelled, robot.from_waited + seconds * robot.waits
    use_energy(robot, seconds, travelled)


@compiled
def catch_up(robot: Record, time: float) -> None:
    if robot.known_at < time:
        place(robot, min(time - robot.began, robot.span), time)


@compiled
def end_move(robot: Record, time: float) -> None:
    """Before any change to its record. The next move is planned once all that happens at this instant has."""
    if robot.planned:
        catch_up(robot, time)
        if time > robot.began:
            robot.seen_vx, robot.seen_vy = robot.vx, robot.vy
        robot.planned, robot.due, robot.length, robot.logged_energy = 0, time, 0.0, robot.energy
