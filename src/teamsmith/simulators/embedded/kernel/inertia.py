"""Drives that take time to gain and lose speed."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.navigation.timing import SLIGHT_BEND
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.support.compiling import compiled

_STRAIGHT = math.cos(SLIGHT_BEND)


@compiled
def distance_to_stop(arena: Arena, index: int, to_aim: float) -> float:
    """How far away the next place is at which it has to stand still, if that is near enough to matter."""
    robot, route = arena.robots[index], arena.waypoints
    on_the_spot = robot.turn_speed == 0.0
    if robot.escape_until or (on_the_spot and robot.corner < robot.corners):
        return to_aim
    distance, x, y = to_aim + robot.beyond_aim, robot.goal_x, robot.goal_y
    along_x, along_y = x - robot.x, y - robot.y
    for waypoint in range(robot.waypoint + 1, robot.waypoints):
        leg_x, leg_y = route[index, waypoint, 0] - x, route[index, waypoint, 1] - y
        leg = length(leg_x, leg_y)
        if on_the_spot and leg_x * along_x + leg_y * along_y < _STRAIGHT * leg * length(along_x, along_y):
            return float(distance)
        distance, x, y, along_x, along_y = distance + leg, x + leg_x, y + leg_y, leg_x, leg_y
        if distance - to_aim > max(robot.cruise, robot.speed) ** 2 / robot.deceleration:
            return math.inf
    return distance if robot.brakes or on_the_spot else math.inf


@compiled
def speed_profile(robot: Record, wanted: float, to_stop: float) -> tuple[float, float, float]:
    """Its speed now and its gain, towards the wanted speed but braking in time, and how long that gain holds."""
    speed, rise, fall = robot.speed, robot.acceleration, robot.deceleration
    if not robot.inert:
        return wanted, 0.0, math.inf
    if rise == math.inf:
        speed = max(speed, min(wanted, math.sqrt(2.0 * fall * to_stop)))
    spare = to_stop - 0.5 * speed * speed / fall
    if speed > 1e-9 and spare < 1e-8:
        rate = min(0.5 * speed * speed / max(to_stop, 1e-12), fall * (1.0 + 1e-4))
        return speed, -rate, speed / rate
    if speed > wanted + 1e-9:
        return speed, -fall, (speed - wanted) / fall
    if speed < wanted - 1e-9:
        peak = math.sqrt(fall * (2.0 * to_stop * rise + speed * speed) / (rise + fall))
        return speed, rise, (min(wanted, peak) - speed) / rise
    return speed, 0.0, spare / max(speed, 1e-30)


@compiled
def close_gap(gap: float, rate: float, lag: float, seconds: float) -> tuple[float, float]:
    """The gap to a commanded velocity closes with a lag, and no faster than a rate.

    Returns the share of it that is left after that time, and the mean of that share over the time.
    """
    if gap <= 0.0:
        return 0.0, 0.0
    steady = min(max(gap / rate - lag, 0.0), seconds)
    left = max(0.0, 1.0 - rate * steady / gap) if steady else 1.0
    total = 0.5 * (1.0 + left) * steady
    if steady < seconds:
        kept = math.exp((steady - seconds) / lag) if lag else 0.0
        total, left = total + left * lag * (1.0 - kept), left * kept
    return left, total / seconds


@compiled
def follow_velocity(
    robot: Record, vx: float, vy: float, wanted_x: float, wanted_y: float, lag: float, seconds: float
) -> tuple[float, float, float, float]:
    """Its velocity after that time, and the mean one until then."""
    by_x, by_y = wanted_x - vx, wanted_y - vy
    rate = robot.acceleration if by_x * vx + by_y * vy >= 0.0 else robot.deceleration
    left, mean = close_gap(length(by_x, by_y), rate, lag, seconds)
    return wanted_x - left * by_x, wanted_y - left * by_y, wanted_x - mean * by_x, wanted_y - mean * by_y
