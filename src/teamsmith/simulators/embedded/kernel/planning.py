"""Plans a robot's way to its waypoint, at the instant at which it needs one."""

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.navigation.routes import NO_DISC, NO_WAY, Disc, find_way, place_goal
from teamsmith.simulators.embedded.kernel.layout import DRIVING, NOBODY, PLANNED_CORNERS, Arena
from teamsmith.simulators.embedded.kernel.nearness import seen_now
from teamsmith.support.compiling import compiled, compiled_apart


@compiled_apart
def plan_way(arena: Arena, index: int) -> bool:
    """False if walls leave no way."""
    robot, terrain = arena.robots[index], arena.terrain
    size, waypoint = terrain.roadmap.sizes[robot.size_row], arena.waypoints[index, robot.waypoint]
    robot.goal_x, robot.goal_y = x, y = place_goal(terrain.walls, size, robot.x, robot.y, waypoint[0], waypoint[1])
    robot.needs_plan, robot.off_course, robot.corner, robot.corners, robot.plan_complete = 0, 0, 0, 0, 1
    if robot.blocker != NOBODY and arena.robots[robot.blocker].mode == DRIVING:
        robot.blocker = NOBODY
    while True:
        count = find_way(terrain, robot.size_row, robot.x, robot.y, x, y, blocker(arena, robot), arena.planned[index])
        if count != NO_WAY:
            break
        if robot.blocker == NOBODY:
            return False
        robot.blocker = NOBODY  # no way avoids it, so wait for it to move
    robot.corners, robot.plan_complete = min(count, PLANNED_CORNERS), count <= PLANNED_CORNERS
    aim_at_corner(arena, index)
    return True


@compiled
def aim_at_corner(arena: Arena, index: int) -> None:
    robot = arena.robots[index]
    robot.aim_x, robot.aim_y, robot.beyond_aim = robot.goal_x, robot.goal_y, 0.0
    for corner in range(robot.corners - 1, robot.corner - 1, -1):
        node = arena.terrain.roadmap.nodes[arena.planned[index, corner]]
        robot.beyond_aim += length(node.x - robot.aim_x, node.y - robot.aim_y)
        robot.aim_x, robot.aim_y = node.x, node.y


@compiled
def blocker(arena: Arena, robot: Record) -> Disc:
    """The parked robot that its plan goes around."""
    if robot.blocker == NOBODY:
        return NO_DISC
    other = seen_now(arena, robot.blocker)
    return other.x, other.y, robot.radius + other.radius
