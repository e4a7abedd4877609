"""Where a robot wants to head, and how fast it gets its heading there."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import in_sight, length, wrapped
from teamsmith.navigation.timing import wind_triangle
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.simulators.embedded.kernel.moves import to_next_beat
from teamsmith.support.compiling import compiled

_SMALL_ANGLE = 0.03  # a lagging turn keeps the rate that it has at this error, so that it comes to an end
_LONGEST_SHARE, _GENTLE_TURN = 1 / 3, math.radians(7)  # of its lag, and about the most that it turns, in a long move
_ROOM_FOR_LONG_MOVES = 0.5  # of its sight
_ON_THE_LINE = 0.03  # of the lead
_HALF_TURN_SLACK = 1e-6  # rad


@compiled
def wanted_way(arena: Arena, index: int) -> tuple[float, float, bool]:
    """A vector, and whether it leads straight to the aim and not back onto the line between two waypoints."""
    robot = arena.robots[index]
    to_x, to_y = robot.aim_x - robot.x, robot.aim_y - robot.y
    if robot.lead > 0.0 and (robot.waypoint > 0 or robot.again) and robot.corners == 0 and robot.escape_until == 0:
        previous = (robot.waypoint - 1) % robot.waypoints
        line_x = robot.aim_x - arena.waypoints[index, previous, 0]
        line_y = robot.aim_y - arena.waypoints[index, previous, 1]
        whole = max(length(line_x, line_y), 1e-9)
        ahead, aside = (to_x * line_x + to_y * line_y) / whole, (to_y * line_x - to_x * line_y) / whole
        if ahead > robot.lead and abs(aside) > _ON_THE_LINE * robot.lead:
            share = min(ahead - robot.lead, whole) / whole
            by_x, by_y = to_x - share * line_x, to_y - share * line_y
            if in_sight(arena.terrain.walls, robot.x, robot.y, robot.x + by_x, robot.y + by_y, robot.berth):
                return by_x, by_y, False
    return to_x, to_y, True


@compiled
def heading_error(robot: Record, heading: float) -> float:
    """To go straight back it turns left, or rounding would choose the side."""
    error = wrapped(heading - robot.heading)
    return error + math.tau if error < _HALF_TURN_SLACK - math.pi else error


@compiled
def turn_rate_for(robot: Record, error: float, seconds: float) -> float:
    """The rate at which it makes good that error in its heading, in a move of that time."""
    if robot.steering_lag == 0.0:
        return float(robot.turn_rate)
    return float(min(robot.turn_rate, max(abs(error), _SMALL_ANGLE) / (robot.steering_lag + seconds / 2)))


@compiled
def time_to_steer(arena: Arena, robot: Record, error: float) -> float:
    """Until it next decides. One that answers its helm slowly holds a gentle turn for several beats, if it has room."""
    seconds = to_next_beat(robot)
    longest = robot.steering_lag * min(_LONGEST_SHARE, _GENTLE_TURN / max(abs(error), 1e-9))
    if longest < 2.0 * robot.beat or robot.escape_until:
        return seconds
    for entry in range(arena.frame[0].neighbours):
        other = arena.robots[arena.neighbours[entry]]
        if (other.x - robot.x) ** 2 + (other.y - robot.y) ** 2 < (_ROOM_FOR_LONG_MOVES * robot.sight) ** 2:
            return seconds
    return float(seconds + (math.floor(longest / robot.beat) - 1) * robot.beat)


@compiled
def share_in_turn(robot: Record, rate: float) -> float:
    """Of its speed."""
    return float(1.0 - (1.0 - robot.turn_speed) * rate / robot.turn_rate)


_wind_triangle = compiled(wind_triangle)


@compiled
def ground_speed(robot: Record, along_x: float, along_y: float, speed: float) -> float:
    return _wind_triangle(speed, robot.flow_x, robot.flow_y, along_x, along_y)


@compiled
def point_along(robot: Record, course: float) -> None:
    robot.along_x, robot.along_y = math.cos(course), math.sin(course)
