"""Turns the poses that another simulator reports into moves, so that all else is the same as for the kernel's own."""

from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.rays import length, wrapped
from teamsmith.simulators.embedded.kernel.commanding import interrupt
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.layout import DRIVING
from teamsmith.simulators.embedded.kernel.moves import set_motion
from teamsmith.support.compiling import compiled

_TREMOR = 1e-5  # m and rad; a standing robot's pose is never quite still


@entry_point
def follow(robots: Array, schedule: Array, time: float, until: float, poses: Array) -> None:
    """Each will be at its row of [robot, (x, y, heading, speed, z)] by then."""
    for index in range(len(robots)):
        robot = robots[index]
        if robot.outside:
            interrupt(robot, schedule, time)
            x, y, heading, z = poses[index, 0], poses[index, 1], poses[index, 2], max(poses[index, 4], 0.0)
            has_moved = length(x - robot.x, y - robot.y) > _TREMOR
            robot.reported_at, robot.to_speed = until, abs(poses[index, 3]) if has_moved else 0.0
            robot.to_x, robot.to_y = (x, y) if has_moved else (robot.x, robot.y)
            robot.to_heading = heading if abs(wrapped(heading - robot.heading)) > _TREMOR else robot.heading
            robot.to_z = z if robot.climb > 0.0 and abs(z - robot.z) > _TREMOR else robot.z


@compiled
def move_as_reported(robot: Record) -> None:
    seconds = robot.reported_at - robot.began
    if seconds <= 0.0:  # no time passes before the next report
        robot.from_vx, robot.from_vy = robot.vx, robot.vy
        return
    distance = length(robot.to_x - robot.x, robot.to_y - robot.y)
    if distance > 0.0:
        robot.along_x, robot.along_y = (robot.to_x - robot.x) / distance, (robot.to_y - robot.y) / distance
    set_motion(robot, seconds, distance / seconds, 0.0)
    robot.from_vx, robot.from_vy = robot.to_speed * robot.along_x, robot.to_speed * robot.along_y
    robot.spin, robot.climbing = wrapped(robot.to_heading - robot.heading) / seconds, (robot.to_z - robot.z) / seconds
    robot.waits = robot.mode == DRIVING and distance == robot.spin == 0.0
