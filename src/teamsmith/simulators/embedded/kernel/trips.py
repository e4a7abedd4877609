"""Where a robot is in its trip: what it aims at, and when it has got there."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import in_sight, length
from teamsmith.navigation.routes import berth_at, passes
from teamsmith.simulators.embedded.kernel.deadlock import back_off, is_stalled
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import NOBODY, ON_IT, STANDING, Arena
from teamsmith.simulators.embedded.kernel.planning import aim_at_corner, blocker, plan_way
from teamsmith.simulators.embedded.kernel.signals import signal
from teamsmith.support.compiling import compiled, compiled_apart

THERE = 1e-7  # m


@compiled
def has_slipped(robot: Record, distance: float) -> bool:
    robot.nearest = min(robot.nearest, distance)
    return bool(robot.nearest < robot.slip and distance > robot.nearest + 1e-6)


@compiled
def keep_aim(arena: Arena, index: int) -> bool:
    """Make sure that the robot aims at something that it can drive straight to. False if its trip ends here."""
    frame, robot = arena.frame[0], arena.robots[index]
    if robot.escape_until:
        if frame.time < robot.escape_until:
            return True
        robot.escape_until, robot.needs_plan, robot.recent_best = 0.0, 1, math.inf
    if robot.off_course and not robot.needs_plan:
        _rejoin_way(arena, index)
    if robot.needs_plan and not plan_way(arena, index):
        end_trip(arena, index, SignalKind.NO_ROUTE)
        return False
    if is_stalled(arena, robot):
        if frame.time - robot.best_at > robot.patience:
            end_trip(arena, index, SignalKind.NO_HEADWAY if robot.held_back else SignalKind.STUCK)
            return False
        if frame.neighbours and not robot.held_back:
            back_off(arena, robot)
    return True


@compiled
def _rejoin_way(arena: Arena, index: int) -> None:
    robot = arena.robots[index]
    robot.off_course = 0
    berth = berth_at(arena.terrain.walls, arena.terrain.roadmap.sizes[robot.size_row], robot.x, robot.y)
    if robot.corner < robot.corners - (not robot.plan_complete):
        robot.corner += 1
        aim_at_corner(arena, index)
        skips = passes(blocker(arena, robot), robot.x, robot.y, robot.aim_x, robot.aim_y)
        if skips and in_sight(arena.terrain.walls, robot.x, robot.y, robot.aim_x, robot.aim_y, berth):
            return
        robot.corner -= 1
        aim_at_corner(arena, index)
    robot.needs_plan = not in_sight(arena.terrain.walls, robot.x, robot.y, robot.aim_x, robot.aim_y, berth)


@compiled
def way_to_aim(robot: Record) -> float:
    """Until it counts as reached."""
    distance = length(robot.aim_x - robot.x, robot.aim_y - robot.y)
    if robot.escape_until:
        return distance
    return float(distance - max(robot.early - robot.beyond_aim, robot.tolerance * (robot.corner == robot.corners)))


@compiled
def _would_roll_past(robot: Record) -> bool:
    """The end of its trip, as when it is sent to where it is while it still moves."""
    if robot.corner < robot.corners or robot.waypoint + 1 < robot.waypoints:
        return False
    seconds = 0.5 * robot.speed / robot.deceleration
    beyond = length(robot.x + robot.vx * seconds - robot.aim_x, robot.y + robot.vy * seconds - robot.aim_y)
    return bool(beyond > robot.tolerance + 0.11 * robot.radius)


@compiled
def pass_aim_if_there(arena: Arena, index: int) -> bool:
    robot = arena.robots[index]
    if robot.needs_plan or robot.escape_until or robot.halting or way_to_aim(robot) > THERE:
        return False
    if robot.inert and robot.brakes and not robot.early and _would_roll_past(robot):
        robot.halting = robot.off_course = 1
        return False
    pass_aim(arena, index, robot.corner < robot.corners and robot.early < robot.beyond_aim, ON_IT)
    return True


@compiled_apart
def pass_aim(arena: Arena, index: int, was_corner: bool, arrived: int) -> None:
    robot = arena.robots[index]
    robot.nearest = math.inf
    if was_corner:
        robot.corner += 1
        if robot.corner == robot.corners and not robot.plan_complete:
            robot.needs_plan, robot.recent_best, robot.overall_best = 1, math.inf, math.inf
        else:
            aim_at_corner(arena, index)
    elif robot.waypoint + 1 < robot.waypoints:
        robot.waypoint += 1
        robot.needs_plan, robot.blocker, robot.recent_best, robot.overall_best = 1, NOBODY, math.inf, math.inf
    else:
        robot.arrived = arrived
        end_trip(arena, index, SignalKind.ARRIVED)


@compiled
def end_trip(arena: Arena, index: int, kind: SignalKind) -> None:
    robot = arena.robots[index]
    robot.mode, robot.ended_at = STANDING, arena.frame[0].time
    if not robot.inert and not robot.outside:
        robot.vx = robot.vy = robot.speed = 0.0
    signal(arena, kind, index, 0)
