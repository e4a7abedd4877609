"""Moves a flyer up and down, apart from whatever it does in the plane."""

from teamsmith.navigation.layout import Record
from teamsmith.simulators.embedded.kernel.inertia import share_followed
from teamsmith.simulators.embedded.kernel.layout import CRUISING, NO_ALTITUDE, Arena
from teamsmith.simulators.embedded.kernel.nearness import feel_around
from teamsmith.support.compiling import compiled, compiled_apart


@compiled
def choose_climb(robot: Record, seconds: float, response: float) -> None:
    """Sets its upward speed for that time. An error in its altitude is made good within `response`."""
    if robot.aim_z != NO_ALTITUDE:
        robot.climbing = min(max((robot.aim_z - robot.z) / response, -robot.climb), robot.climb)
    elif robot.mode == CRUISING:
        change = share_followed(robot, seconds) * (robot.wanted_z - robot.climbing)
        most = (robot.acceleration if change * robot.climbing >= 0.0 else robot.deceleration) * seconds
        robot.climbing += min(max(change, -most), most)
    else:
        robot.climbing = 0.0
    robot.climbing = max(robot.climbing, -robot.z / response)


@compiled_apart
def fly(arena: Arena, index: int, seconds: float) -> float:
    """Returns how far it rose. It stops at the ground, and at a robot above or below."""
    frame, robot = arena.frame[0], arena.robots[index]
    choose_climb(robot, seconds, seconds)
    if robot.climbing == 0.0:
        return 0.0
    feel_around(arena, index)
    rise = min(max(robot.climbing * seconds, -frame.room_below), frame.room_above)
    robot.z, robot.climbing = max(0.0, robot.z + rise), rise / seconds
    return float(rise)
