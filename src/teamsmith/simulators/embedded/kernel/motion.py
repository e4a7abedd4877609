"""Plans the next move of a robot that is on a trip.

With nobody in its way, it turns and drives in moves that are exact. Where it has to steer, a move lasts one beat.
"""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.navigation.timing import LEAST_HEADWAY, SLIGHT_BEND
from teamsmith.simulators.embedded.kernel.crowd import goal_is_taken, room_ahead, steer
from teamsmith.simulators.embedded.kernel.inertia import distance_to_stop, speed_profile
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import DRIVING, NOBODY, ON_IT, Arena
from teamsmith.simulators.embedded.kernel.moves import covered, instant, set_motion, time_for, to_next_beat
from teamsmith.simulators.embedded.kernel.nearness import look_around, time_unwatched
from teamsmith.simulators.embedded.kernel.steering import (
    ground_speed,
    heading_error,
    point_along,
    share_in_turn,
    time_to_steer,
    turn_rate_for,
    wanted_way,
)
from teamsmith.simulators.embedded.kernel.trips import (
    THERE,
    end_trip,
    has_slipped,
    keep_aim,
    pass_aim,
    pass_aim_if_there,
    way_to_aim,
)
from teamsmith.support.compiling import compiled, compiled_apart

_BRAKING_SECONDS = 0.4
_ON_COURSE = 1e-6  # rad


@compiled_apart
def navigate(arena: Arena, index: int) -> None:
    """It may also end the trip, or find that the robot must first come to a halt."""
    robot = arena.robots[index]
    if robot.not_before < 0.0:
        robot.not_before = instant(robot.began + to_next_beat(robot))
    if robot.began < robot.not_before:
        robot.span = robot.not_before - robot.began
        return
    robot.halting = robot.halting and robot.speed > 1e-6
    look_around(arena, index)
    while robot.mode == DRIVING and not robot.halting and keep_aim(arena, index):
        if pass_aim_if_there(arena, index) or robot.halting:
            continue
        distance = length(robot.aim_x - robot.x, robot.aim_y - robot.y)
        arrived = 0
        if not robot.escape_until:
            has_passed = robot.corner == robot.corners and has_slipped(robot, distance)
            arrived = ON_IT if has_passed else goal_is_taken(arena, robot)
        if arrived:
            pass_aim(arena, index, False, arrived)
            continue
        if distance <= THERE:  # it has backed off far enough
            robot.span, robot.waits = to_next_beat(robot), 1
        elif not robot.in_flow or _makes_headway(robot, distance):
            _head_for_aim(arena, index, distance)
        elif robot.gusty or robot.escape_until or robot.blocker != NOBODY:
            # It waits: for a lull, or for a robot that it can neither back off from nor go round.
            robot.halting, robot.span = robot.inert and robot.speed > 1e-6, to_next_beat(robot)
            robot.needs_plan, robot.blocker = robot.needs_plan or robot.blocker != NOBODY, NOBODY
        else:
            end_trip(arena, index, SignalKind.NO_HEADWAY)
        break


@compiled
def _makes_headway(robot: Record, distance: float) -> bool:
    """Sets its speed over the ground, for the straight way to its aim."""
    speed = ground_speed(robot, (robot.aim_x - robot.x) / distance, (robot.aim_y - robot.y) / distance, robot.asked)
    makes_headway = bool(speed > LEAST_HEADWAY * robot.asked)
    robot.held_back = not (makes_headway or robot.escape_until) and robot.blocker == NOBODY
    if makes_headway:
        robot.cruise = speed
    return makes_headway


@compiled
def _head_for_aim(arena: Arena, index: int, distance: float) -> None:
    robot = arena.robots[index]
    way = way_to_aim(robot)
    way_x, way_y, is_direct = wanted_way(arena, index)
    swerve, room, to_stop = 0.0, math.inf, math.inf
    if arena.frame[0].neighbours:
        swerve, room = steer(arena, robot, way_x, way_y, way)
    error = heading_error(robot, math.atan2(way_y, way_x) + swerve)
    is_free = is_direct and swerve == 0.0 and room == math.inf
    seconds = time_to_steer(arena, robot, error) if room == math.inf else to_next_beat(robot)
    on_the_spot = robot.turn_speed == 0.0 and robot.steering_lag == 0.0
    if robot.inert:
        to_aim = distance - robot.tolerance if robot.early else way  # it need not brake for an early end
        to_stop = distance_to_stop(arena, index, to_aim)
        has_to_turn = is_free and on_the_spot and abs(error) > SLIGHT_BEND
        if _must_halt(robot, has_to_turn, to_stop, distance):
            robot.halting = 1
            return
    if is_free and abs(error) < _ON_COURSE:
        robot.along_x, robot.along_y = way_x / distance, way_y / distance
        pace, gain, holds = speed_profile(robot, robot.cruise, max(to_stop, 0.0))
        longest = to_next_beat(robot) if gain or robot.escape_until else max(seconds, time_unwatched(robot))
        set_motion(robot, min(holds, longest), pace, gain)
        robot.off_course = 0
    else:
        stands = is_free and on_the_spot
        ends_on_course = _turn(robot, seconds, error, room, distance, max(to_stop, 0.0), is_free, stands)
        robot.off_course = not ends_on_course
    robot.span = min(robot.span, time_for(robot, way))
    stride = covered(robot, robot.span)
    room = room_ahead(arena, robot, stride) if stride > 0.0 else 0.0
    if room < stride - 1e-9:  # an emergency stop
        turned, seconds = robot.spin * robot.span, to_next_beat(robot)
        set_motion(robot, seconds, min(room / seconds, max(robot.pace, robot.speed)), 0.0)
        robot.spin = math.copysign(min(abs(turned) / seconds, abs(robot.spin)), turned)
    robot.off_course &= stride > 0.0
    robot.waits = robot.escape_until > 0.0 or robot.pace == robot.gain == robot.spin == 0.0


@compiled
def _must_halt(robot: Record, has_to_turn: bool, to_stop: float, distance: float) -> bool:
    """It has to turn on the spot, is drifting sideways, or cannot stop at its aim."""
    speed = robot.speed
    if speed <= 1e-6:
        return False
    drifts = robot.holonomic and robot.vx * math.cos(robot.heading) + robot.vy * math.sin(robot.heading) < 0.9 * speed
    overshoot = 0.5 * speed * speed / robot.deceleration - to_stop
    return bool(has_to_turn or drifts or (to_stop <= distance and overshoot > robot.tolerance + 0.1 * robot.radius))


@compiled
def _turn(
    robot: Record,
    seconds: float,
    error: float,
    room: float,
    distance: float,
    to_stop: float,
    is_free: bool,
    stands: bool,
) -> bool:
    """Turns by that angle, and drives as far as that and the room allow. Returns whether it ends up on course."""
    rate = turn_rate_for(robot, error, seconds)
    needed = abs(error) / rate
    if stands and not (robot.inert and robot.speed > 1e-6):
        robot.span, robot.spin = min(needed, time_unwatched(robot)), math.copysign(rate, error)
        point_along(robot, robot.heading + error)
        return True
    gets_there = needed <= seconds + 1e-9  # turning back by as much as in the last beat is a tie
    top = robot.cruise
    if robot.in_flow:  # off the straight way, it meets the flow at another angle
        course = robot.heading + (error if gets_there else math.copysign(0.5 * rate * seconds, error))
        top = max(ground_speed(robot, math.cos(course), math.sin(course), robot.asked), LEAST_HEADWAY * robot.asked)
    in_comfort = min(room / _BRAKING_SECONDS, math.sqrt(2.0 * robot.deceleration * room) if room else 0.0)
    speed = min(top, max(in_comfort, 0.3 * top))
    in_turn = speed if stands else speed * share_in_turn(robot, rate)
    # Slow enough that the aim is not inside the turning circle, or it would be orbited for ever.
    if 2.0 * in_turn * needed > distance + robot.slip:
        sine = max(math.sin(min(abs(error), math.pi / 2)), 1e-9)
        in_turn = min(in_turn, rate * (distance + robot.slip) / (2.0 * sine))
    if is_free:
        seconds = min(seconds, needed)
    turning = min(needed, seconds)
    wanted = (in_turn * turning + speed * (seconds - turning)) / seconds
    robot.spin = math.copysign(rate * turning / seconds, error)
    point_along(robot, robot.heading + (error if gets_there else 0.5 * robot.spin * seconds))
    pace, gain, holds = speed_profile(robot, wanted, to_stop)
    if holds < seconds and gain and abs(pace + gain * holds - wanted) < 1e-9 and (wanted or to_stop > pace * seconds):
        gain, holds = gain * holds / seconds, seconds  # one move to a beat is enough
    set_motion(robot, min(holds, seconds), pace, gain)
    return is_free and needed <= robot.span
