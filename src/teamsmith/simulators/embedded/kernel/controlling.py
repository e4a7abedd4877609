"""Drives robots that another simulator moves: from each one's trip and true pose to a speed and a turn rate."""

import math

from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.rays import in_sight, length, room_before_walls, wrapped
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.crowd import goal_is_taken, room_before_robots, steer
from teamsmith.simulators.embedded.kernel.cruising import stride_sideways
from teamsmith.simulators.embedded.kernel.flying import choose_climb
from teamsmith.simulators.embedded.kernel.inertia import distance_to_stop, share_followed
from teamsmith.simulators.embedded.kernel.layout import CRUISING, DRIVING, MOVES_PER_STEP, Arena
from teamsmith.simulators.embedded.kernel.nearness import look_around
from teamsmith.simulators.embedded.kernel.steering import wanted_way
from teamsmith.simulators.embedded.kernel.trips import has_slipped, keep_aim, pass_aim
from teamsmith.support.compiling import compiled
from teamsmith.support.reference import by_reference

_NEAR_ENOUGH = 0.1  # of the radius: a real robot never hits a point exactly
_WIDEST_DRIVEN_ERROR = 0.35  # rad; with more, a robot that turns on the spot stands still
_PRESSED = 0.9  # of the radius: a robot may brush a wall, but not push into it


@entry_point
def control(arrays: Arena, commands: Array, seconds: float, response: float, grip: float) -> None:
    """Fills in [robot, (ahead, turn, left, up)] for the next `seconds`. Errors are made good within `response`."""
    arena = by_reference(arrays)
    for index in range(len(arena.robots)):
        robot = arena.robots[index]
        if not robot.outside:
            continue
        if robot.climb > 0.0:
            choose_climb(robot, seconds, response)
            commands[index, 3] = robot.climbing
        if robot.mode == CRUISING and robot.holonomic:
            speed = stride_sideways(robot, seconds) / seconds
            course = math.atan2(robot.along_y, robot.along_x) - robot.heading
            commands[index, 0], commands[index, 2] = speed * math.cos(course), speed * math.sin(course)
            continue
        speed, turn_rate = 0.0, 0.0
        if robot.mode == DRIVING:
            look_around(arena, index)
            if _find_aim(arena, index, seconds):
                speed, turn_rate = _controls(arena, index, seconds, response)
            elif robot.arrived and not robot.brakes:
                speed = robot.momentum  # the next lap follows at once
        elif robot.mode == CRUISING:
            look_around(arena, index)
            robot.cruise = length(robot.wanted_x, robot.wanted_y)
            wanted = math.atan2(robot.wanted_y, robot.wanted_x) if robot.cruise else robot.heading
            speed, turn_rate = _towards(arena, robot, wanted, math.inf, response)
            speed += (1.0 - share_followed(robot, seconds)) * (robot.momentum - speed)
            speed = min(speed, robot.momentum + robot.acceleration * seconds)
        sharpest = grip / max(robot.speed, speed, 1e-9)  # in a sharper turn it would skid
        robot.momentum = commands[index, 0] = speed
        commands[index, 1] = min(max(turn_rate, -sharpest), sharpest)


@compiled
def _find_aim(arena: Arena, index: int, seconds: float) -> bool:
    """False if there is nowhere to drive in this step."""
    robot = arena.robots[index]
    if not (robot.needs_plan or robot.escape_until or robot.off_course):
        robot.off_course = not in_sight(
            arena.terrain.walls, robot.x, robot.y, robot.aim_x, robot.aim_y, _PRESSED * robot.radius
        )
    for _ in range(MOVES_PER_STEP):
        if not keep_aim(arena, index):
            return False
        distance = length(robot.aim_x - robot.x, robot.aim_y - robot.y)
        heads_for_goal = robot.corner == robot.corners and robot.escape_until == 0
        is_behind = (robot.aim_x - robot.x) * robot.along_x + (robot.aim_y - robot.y) * robot.along_y < 0.0
        overshot = robot.speed * seconds if is_behind else 0.0
        reached = distance <= max(max(_NEAR_ENOUGH * robot.radius, overshot), robot.tolerance * heads_for_goal)
        if robot.escape_until:
            return not reached
        if not (reached or (heads_for_goal and has_slipped(robot, distance)) or goal_is_taken(arena, robot)):
            return True
        pass_aim(arena, index, reached and not heads_for_goal)
        if robot.mode != DRIVING:
            break
    return False


@compiled
def _controls(arena: Arena, index: int, seconds: float, response: float) -> tuple[float, float]:
    robot = arena.robots[index]
    distance = length(robot.aim_x - robot.x, robot.aim_y - robot.y)
    way_x, way_y, is_direct = wanted_way(arena, index)
    wanted = math.atan2(way_y, way_x)
    swerve, room = 0.0, math.inf
    if arena.frame[0].neighbours:
        swerve, room = steer(arena, robot, way_x, way_y, distance)
    robot.off_course = swerve != 0.0 or not is_direct or robot.turn_speed > 0.0  # in arcs, it hits no corner exactly
    speed, turn_rate = _towards(arena, robot, wanted + swerve, room, response)
    rate, error = abs(turn_rate), _error(robot, wanted + swerve)
    speed = min(speed, distance / response)
    if abs(error) > 1e-6:  # slow enough that the aim is not inside the turning circle
        speed = min(speed, rate * (distance + robot.slip) / (2.0 * math.sin(min(abs(error), math.pi / 2))))
    if robot.inert:
        to_stop = max(0.0, distance_to_stop(arena, index, distance) - robot.momentum * seconds)
        speed = min(speed, robot.momentum + robot.acceleration * seconds)
        if robot.deceleration < math.inf:
            speed = min(speed, math.sqrt(2.0 * robot.deceleration * max(to_stop, _NEAR_ENOUGH * robot.radius)))
            speed = max(
                speed,
                min(robot.momentum - robot.deceleration * seconds, _room(arena, robot, room, response) / response),
            )
    return speed, turn_rate


@compiled
def _towards(arena: Arena, robot: Record, heading: float, room: float, response: float) -> tuple[float, float]:
    error = _error(robot, heading)
    rate = min(robot.turn_rate, abs(error) / (response + robot.steering_lag))
    speed = min(robot.cruise * _share_in_turn(robot, error, rate), _room(arena, robot, room, response) / response)
    return speed, math.copysign(rate, error)


@compiled
def _error(robot: Record, heading: float) -> float:
    return wrapped(heading - robot.heading)


@compiled
def _room(arena: Arena, robot: Record, most: float, response: float) -> float:
    room = room_before_robots(arena, robot, robot.along_x, robot.along_y, min(most, robot.cruise * response))
    return room_before_walls(
        arena.terrain.walls, robot.x, robot.y, robot.along_x, robot.along_y, _PRESSED * robot.radius, room
    )


@compiled
def _share_in_turn(robot: Record, error: float, rate: float) -> float:
    if robot.turn_speed == 0.0:
        return max(0.0, 1.0 - (error / _WIDEST_DRIVEN_ERROR) ** 2)
    return float(1.0 - (1.0 - robot.turn_speed) * rate / robot.turn_rate)
