"""How a robot sweeps: all that a plan depends on, so that robots with the same pattern can share one."""

import math
from collections.abc import Collection
from typing import NamedTuple

from teamsmith.algorithm import Actuator, Goal, Robot
from teamsmith.stock.coverage.route import time_for_a_stop

_SPARE = 1.1  # on the gap to walls, so that no waypoint is refused


class Pattern(NamedTuple):
    spacing: float
    reach: float  # half the swath
    is_round: bool  # so that it sees past the end of a lane
    run_in: float  # that it drives before it sees the whole swath
    gap: float  # from its centre to walls
    turning_radius: float
    stop: float  # the way that it could have gone in the time that a stop at a bend takes
    drift: complex  # the wind or current over its speed
    direction: float | None  # of lanes, anticlockwise from east
    is_tool: bool = False  # which reaches over rows, and is off between its passes


class View(NamedTuple):
    reach: float
    is_round: bool = True
    run_in: float = 0.0
    probability: float = 1.0
    max_speed: float = math.inf
    tool: Actuator | None = None  # that has to be on


def widest_view(robot: Robot, goal: Goal, height: float, failed: Collection[str | None]) -> View | None:
    """Of the ground, from that height."""
    needed = goal.options["needs"]
    tool = next((each for each in robot.actuators if each.name == needed and each.is_tool), None)
    limit = (tool and tool.max_speed) or math.inf
    if reach := goal.options["reach"] or (tool and (tool.width or 0.0) / 2):
        view = View(reach, bool(goal.options["reach"]), max_speed=limit + math.hypot(*robot.flow), tool=tool)
        return view if speed_for(robot, view) > math.hypot(*robot.flow) else None
    views = []
    for sensor in [each for each in robot.sensors if each.name == needed] or robot.sensors:
        if (shape := sensor.footprint) and sensor.probability and sensor.name not in failed:
            cone = shape.spread * height if shape.spread < math.inf else math.inf
            radius = min(math.sqrt(max(shape.radius**2 - height**2, 0.0)), cone)
            half_angle = min(shape.half_angle, math.pi / 2)
            reach = min(radius * math.sin(half_angle), shape.half_width, shape.half_length * math.tan(half_angle))
            is_round = shape.half_angle == math.pi and shape.half_length >= reach
            run_in = reach / math.tan(half_angle) if half_angle < math.pi / 2 else 0.0
            views.append(View(reach, is_round, run_in, sensor.probability, min(limit, shape.max_speed), tool))
    usable = (view for view in views if view.reach > 0 and speed_for(robot, view) > math.hypot(*robot.flow))
    return max(usable, key=lambda view: view.reach * view.probability * speed_for(robot, view), default=None)


def speed_for(robot: Robot, view: View) -> float:
    """Through the air or water, so that it is not blind even with the flow behind it."""
    return min(robot.top_speed, view.max_speed - math.hypot(*robot.flow))


def pattern_for(robot: Robot, view: View, spacing: float, direction: float | None) -> Pattern:
    assert robot.drive
    drive, speed, flow = robot.drive, speed_for(robot, view), complex(*robot.flow)
    seconds_a_radian = max(drive.turn_speed / drive.turn_rate, drive.steering_lag)
    return Pattern(
        spacing=spacing,
        reach=max(view.reach, spacing / 2),  # gaps that were asked for are not to be filled
        is_round=view.is_round,
        run_in=view.run_in,
        gap=_SPARE * (robot.radius + drive.clearance),
        turning_radius=(speed + abs(flow)) * seconds_a_radian,
        stop=speed * time_for_a_stop(drive, speed),
        drift=flow / speed,
        direction=direction,
        is_tool=bool(view.tool),
    )
