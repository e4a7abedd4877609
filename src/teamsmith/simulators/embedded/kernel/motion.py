"""Moves one robot through one step, where that takes more than going straight on."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length, room_before_walls, wrapped
from teamsmith.simulators.embedded.kernel.crowd import goal_is_taken, room_before_robots, steer
from teamsmith.simulators.embedded.kernel.deadlock import is_stalled
from teamsmith.simulators.embedded.kernel.footprints import sweep_watches
from teamsmith.simulators.embedded.kernel.inertia import change_speed, distance_to_stop
from teamsmith.simulators.embedded.kernel.layout import DRIVING, MOVES_PER_STEP, Arena
from teamsmith.simulators.embedded.kernel.nearness import look_around
from teamsmith.simulators.embedded.kernel.steering import turn, wanted_way
from teamsmith.simulators.embedded.kernel.trips import has_slipped, keep_aim, pass_aim
from teamsmith.support.compiling import compiled, compiled_apart

_BRAKING_SECONDS = 0.4


@compiled_apart
def navigate(arena: Arena, index: int, seconds: float) -> None:
    robot = arena.robots[index]
    look_around(arena, index)
    robot.straight_left = 0.0
    started_at, left = robot.distance, seconds
    for _ in range(MOVES_PER_STEP):
        if not keep_aim(arena, index):
            break
        distance = length(robot.aim_x - robot.x, robot.aim_y - robot.y)
        heads_for_goal = robot.corner == robot.corners and robot.escape_until == 0
        slack = robot.tolerance if heads_for_goal else 0.0
        slipped = heads_for_goal and has_slipped(robot, distance)
        if distance <= slack + 1e-9 or slipped or (robot.escape_until == 0 and goal_is_taken(arena, robot)):
            if robot.escape_until:
                break
            pass_aim(arena, index, distance <= slack + 1e-9 and not heads_for_goal)
        elif left > 1e-12:
            left -= _move(arena, index, distance, slack, left)
            if left <= 1e-12 and heads_for_goal and _just_goes_on(arena, robot, distance - robot.cruise * seconds):
                break
        else:
            break
        if robot.mode != DRIVING:
            break
    if robot.mode != DRIVING:
        robot.speed = 0.0
    elif robot.straight_left > 0.0:
        robot.speed = robot.cruise
    else:
        robot.speed = (robot.distance - started_at) / seconds


@compiled
def _just_goes_on(arena: Arena, robot: Record, least_distance: float) -> bool:
    """Whether another look at the end of the step would change nothing. Without walls, none can have hidden its aim."""
    if arena.frame[0].plain or len(arena.terrain.walls.barriers):
        return False
    is_far = min(least_distance, robot.nearest) > max(robot.tolerance, robot.slip) + 1e-6
    return is_far and not (is_stalled(arena, robot) or goal_is_taken(arena, robot))


@compiled
def _move(arena: Arena, index: int, distance: float, slack: float, seconds: float) -> float:
    """Turn and drive towards the aim, for at most that long. Returns the time taken."""
    robot = arena.robots[index]
    way_x, way_y, is_direct = wanted_way(arena, index)
    wanted = math.atan2(way_y, way_x)
    swerve, room = 0.0, math.inf
    if arena.frame[0].neighbours:
        swerve, room = steer(arena, robot, way_x, way_y, distance - slack)
    heading = robot.heading
    turning = turn(robot, wanted + swerve, seconds)
    speed = min(robot.cruise, max(room / _BRAKING_SECONDS, 0.3 * robot.cruise))
    rate = robot.turning_rate
    in_turn = speed * (1.0 - (1.0 - robot.turn_speed) * rate / robot.turn_rate)
    # Slow enough that the aim is not inside the turning circle, or it would be orbited for ever.
    if 2.0 * in_turn * turning > distance + robot.slip:
        sine = max(math.sin(min(turning * rate, math.pi / 2)), 1e-9)
        in_turn = min(in_turn, rate * (distance + robot.slip) / (2.0 * sine))
    while_turning = in_turn * min(turning, seconds)
    possible = while_turning + speed * max(seconds - turning, 0.0)
    to_stop = math.inf
    if robot.inert:
        to_stop = distance_to_stop(arena, index, distance - slack)
        possible = change_speed(robot, possible / seconds, to_stop, seconds)
        speed = max(possible / seconds, 1e-12)
        while_turning = speed * min(turning, seconds)
    on_course = is_direct and swerve == 0.0 and turning <= seconds
    wished = min(min(possible, room), distance - slack)
    moved = room_before_robots(arena, robot, robot.along_x, robot.along_y, wished)
    if moved > 0.0:
        moved = room_before_walls(
            arena.terrain.walls, robot.x, robot.y, robot.along_x, robot.along_y, robot.radius, moved
        )
        robot.x += robot.along_x * moved
        robot.y += robot.along_y * moved
        robot.distance += moved
        robot.off_course = not on_course
    if robot.distance >= robot.next_watch:
        in_turn, turned = min(while_turning, moved), wrapped(robot.heading - heading)
        pace = speed if moved > in_turn else moved / seconds
        sweep_watches(arena, index, in_turn, turned if abs(turned) > 1e-9 else 0.0, moved - in_turn, pace)
    if moved < min(possible, distance - slack):
        robot.momentum = min(robot.momentum, moved / seconds)  # a crash stop
    unhindered = on_course and room == math.inf and moved == wished and robot.escape_until == 0
    robot.straight_left = distance - slack - moved if unhindered else 0.0
    if robot.inert:
        before_braking = to_stop - moved - 0.5 * robot.cruise**2 / robot.deceleration
        at_full_speed = abs(robot.momentum - robot.cruise) < 1e-9
        robot.straight_left = min(robot.straight_left, before_braking) if at_full_speed else 0.0
    return float(seconds - (possible - moved) / speed if unhindered else seconds)
