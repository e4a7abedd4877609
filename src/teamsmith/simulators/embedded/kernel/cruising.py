"""Plans the next move of a robot that keeps a velocity, or brakes. It slides along whatever it meets."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length, nearest_wall
from teamsmith.simulators.embedded.kernel.crowd import room_ahead
from teamsmith.simulators.embedded.kernel.inertia import follow_velocity
from teamsmith.simulators.embedded.kernel.layout import BEAT, CRUISING, Arena
from teamsmith.simulators.embedded.kernel.moves import covered, set_motion, time_for, to_next_beat
from teamsmith.simulators.embedded.kernel.nearness import feel_around
from teamsmith.simulators.embedded.kernel.steering import (
    ground_speed,
    heading_error,
    point_along,
    share_in_turn,
    turn_rate_for,
)
from teamsmith.support.compiling import compiled, compiled_apart

_SLIDES = 3
_TOUCHING = 1e-7  # m


@compiled_apart
def cruise(arena: Arena, index: int) -> None:
    robot = arena.robots[index]
    if robot.mode != CRUISING:
        robot.along_x, robot.along_y = robot.vx / robot.speed, robot.vy / robot.speed
        set_motion(robot, min(to_next_beat(robot), robot.speed / robot.deceleration), robot.speed, -robot.deceleration)
    elif robot.speed < 1e-12 and abs(robot.vz) < 1e-12 and robot.wanted_x == robot.wanted_y == robot.wanted_z == 0.0:
        return
    else:
        if robot.began >= robot.cruise_until - 1e-6:
            robot.cadence = min(BEAT, 2.0 * robot.cadence)
            robot.cruise_until = robot.began + robot.cadence
        east, north = robot.wanted_x, robot.wanted_y
        if robot.in_flow:
            _want_what_it_can(robot)
        if robot.holonomic:
            _glide(robot, robot.cruise_until - robot.began)
        else:
            _roll(robot, robot.cruise_until - robot.began)
        robot.wanted_x, robot.wanted_y = east, north
    feel_around(arena, index)
    if arena.frame[0].neighbours or len(arena.terrain.walls.barriers):
        _give_way(arena, robot)


@compiled
def _want_what_it_can(robot: Record) -> None:
    """A commanded velocity is over the ground, and its top speed is through the air or water."""
    wanted = length(robot.wanted_x, robot.wanted_y)
    if wanted > 0.0:
        share = min(
            1.0, ground_speed(robot, robot.wanted_x / wanted, robot.wanted_y / wanted, robot.top_speed) / wanted
        )
        robot.wanted_x, robot.wanted_y = share * robot.wanted_x, share * robot.wanted_y


@compiled
def _glide(robot: Record, seconds: float) -> None:
    """A holonomic drive keeps its heading."""
    vx, vy, mean_x, mean_y = follow_velocity(
        robot, robot.vx, robot.vy, robot.wanted_x, robot.wanted_y, robot.velocity_lag, seconds
    )
    mean = length(mean_x, mean_y)
    if mean > 0.0:
        robot.along_x, robot.along_y = mean_x / mean, mean_y / mean
    _set_mean_motion(robot, seconds, mean, robot.vx * robot.along_x + robot.vy * robot.along_y, vx, vy, mean_x, mean_y)


@compiled
def _roll(robot: Record, seconds: float) -> None:
    """Any other turns towards the wanted velocity."""
    wanted = length(robot.wanted_x, robot.wanted_y)
    error = heading_error(robot, math.atan2(robot.wanted_y, robot.wanted_x)) if wanted > 0.0 else 0.0
    if abs(error) > 1e-9 and robot.inert and robot.speed > 1e-6 and robot.turn_speed == 0.0:
        if _swerve(robot, seconds):
            return
        wanted = 0.0
    elif abs(error) > 1e-9:
        rate = turn_rate_for(robot, error, seconds)
        seconds, wanted = min(seconds, abs(error) / rate), wanted * share_in_turn(robot, rate)
        robot.spin = math.copysign(rate, error)
    speed, _, mean, _ = follow_velocity(robot, robot.speed, 0.0, wanted, 0.0, robot.velocity_lag, seconds)
    turned = robot.spin * seconds
    point_along(robot, robot.heading + turned)
    end_x, end_y = robot.along_x, robot.along_y
    if turned:
        point_along(robot, robot.heading + 0.5 * turned)
    _set_mean_motion(robot, seconds, mean, robot.speed, speed * end_x, speed * end_y, mean * end_x, mean * end_y)


@compiled
def _swerve(robot: Record, seconds: float) -> bool:
    """It bends its way no faster than it can change its velocity. False if it has to halt and turn on the spot."""
    vx, vy, _, _ = follow_velocity(
        robot, robot.vx, robot.vy, robot.wanted_x, robot.wanted_y, robot.velocity_lag, seconds
    )
    turned = heading_error(robot, math.atan2(vy, vx))
    if length(vx, vy) < 1e-6 or abs(turned) > turn_rate_for(robot, turned, seconds) * seconds:
        return False
    _glide(robot, seconds)
    robot.spin = turned / seconds
    return True


@compiled
def _set_mean_motion(
    robot: Record, seconds: float, mean: float, pace: float, vx: float, vy: float, mean_x: float, mean_y: float
) -> None:
    """It ends with the velocity vx, vy. If that is also the mean one, it has it at once."""
    is_sudden = vx == mean_x and vy == mean_y
    pace = mean if is_sudden else min(max(pace, 0.0), 2.0 * mean)
    robot.span, robot.pace, robot.gain = seconds, pace, 2.0 * (mean - pace) / seconds
    robot.from_vx, robot.from_vy = (vx, vy) if is_sudden else (robot.vx, robot.vy)
    robot.push_x, robot.push_y = (vx - robot.from_vx) / seconds, (vy - robot.from_vy) / seconds


@compiled
def _give_way(arena: Arena, robot: Record) -> None:
    for _ in range(_SLIDES):
        stride = covered(robot, robot.span)
        room = room_ahead(arena, robot, stride) if stride > 0.0 else 0.0
        if room >= stride:
            return
        if room > _TOUCHING:
            shortest = 0.25 * robot.span  # or it would follow close behind another in ever shorter moves
            until_contact = time_for(robot, room)
            if until_contact >= shortest:
                robot.span = min(robot.span, until_contact)
            else:
                set_motion(robot, shortest, room / shortest, 0.0)
            return
        # A move that reaches its speed early gains too much towards its end, and the slide must not keep that.
        last = length(robot.from_vx + robot.push_x * robot.span, robot.from_vy + robot.push_y * robot.span)
        share, gain = _deflect(arena, robot), min(robot.gain, max(0.0, last - robot.pace) / robot.span)
        set_motion(robot, robot.span, share * robot.pace, share * gain)
    set_motion(robot, robot.span, 0.0, 0.0)


@compiled_apart
def _deflect(arena: Arena, robot: Record) -> float:
    """Point it along what it has run into. Returns the share of its move that is left."""
    gap, away_x, away_y = nearest_wall(arena.terrain.walls, robot.x, robot.y)
    into = -(robot.along_x * away_x + robot.along_y * away_y) if gap < robot.radius + 2.0 * _TOUCHING else 0.0
    for entry in range(arena.frame[0].neighbours):
        other = arena.robots[arena.neighbours[entry]]
        x, y = robot.x - other.x, robot.y - other.y
        along = min(max(x * other.along_x + y * other.along_y, 0.0), other.length)
        x, y = x - along * other.along_x, y - along * other.along_y
        distance = length(x, y)
        is_touching = 0.0 < distance < (robot.radius + other.radius) * (1.0 + 1e-6) + 2.0 * _TOUCHING
        if is_touching and -(robot.along_x * x + robot.along_y * y) > into * distance:
            into, away_x, away_y = -(robot.along_x * x + robot.along_y * y) / distance, x / distance, y / distance
    x, y = robot.along_x + (into + 1e-9) * away_x, robot.along_y + (into + 1e-9) * away_y
    share = length(x, y)
    if into <= 0.0 or share < 1e-6:
        return 0.0
    robot.along_x, robot.along_y = x / share, y / share
    return share
