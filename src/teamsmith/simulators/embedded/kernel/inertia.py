"""Drives that take time to gain and lose speed."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.support.compiling import compiled

_STRAIGHT = math.cos(math.radians(2))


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
        if distance - to_aim > robot.cruise**2 / robot.deceleration:
            return math.inf
    return distance if robot.brakes or on_the_spot else math.inf


@compiled
def share_followed(robot: Record, seconds: float) -> float:
    """How much of the way to a commanded velocity its inner loop gets in that time."""
    if robot.velocity_lag == 0.0:
        return 1.0
    if robot.followed_in != seconds:
        robot.followed_in, robot.followed = seconds, 1.0 - math.exp(-seconds / robot.velocity_lag)
    return float(robot.followed)


@compiled
def change_speed(robot: Record, wanted: float, to_stop: float, seconds: float) -> float:
    """Bring its momentum towards the wanted speed, braking in time. Returns the distance that this covers."""
    before = robot.momentum
    if robot.deceleration < math.inf and to_stop < math.inf:
        if to_stop <= 0.5 * before * seconds + 1e-9:
            robot.momentum = max(0.0, before - 2.0 * robot.deceleration * seconds)
            return max(to_stop, 0.5 * (before + robot.momentum) * seconds)
        # The speed at the end of this move from which the rest of the way is just enough to stop in.
        half = 0.5 * robot.deceleration * seconds
        wanted = min(wanted, math.sqrt(half * half + 2.0 * (robot.deceleration * to_stop - half * before)) - half)
        if wanted < before:
            robot.momentum = max(wanted, before - robot.deceleration * seconds)
            return float(0.5 * (before + robot.momentum) * seconds)
    rate = robot.acceleration if wanted > before else robot.deceleration
    changing = abs(wanted - before) / rate
    robot.momentum = wanted if changing <= seconds else before + math.copysign(rate * seconds, wanted - before)
    return float(robot.momentum * seconds - 0.5 * (robot.momentum - before) * min(changing, seconds))
