"""The arrays that Python and the kernel share."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teamsmith.model.hardware import Footprint

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of a structured array

STANDING, DRIVING, EMPTY, CRUISING = 0, 1, 2, 3  # cruising is under a velocity command
NO_ALTITUDE = -1.0  # to hold
PLANNED_CORNERS = 24  # a longer way is planned again when these are used up
MOVES_PER_STEP = 6
PLANNING_MARGIN = 1.01  # ways are planned for a slightly wider robot, so that rounding never blocks one


def _record(floats: str, integers: str = "") -> np.dtype[Any]:
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()], align=True)


ROBOT = _record(
    # The first ten are the contract's RobotState.
    "x y heading speed energy z energy_used distance "
    "along_x along_y straight_left cruise idle_power travel_energy alarm next_watch "
    "steering_lag turning_rate lead supply capacity momentum acceleration deceleration "
    "radius clearance berth separation turn_rate turn_speed tolerance slip patience sight nearest "
    "climb climbing velocity_lag followed followed_in aim_z free_until "
    "wanted_x wanted_y wanted_z aim_x aim_y goal_x goal_y beyond_aim recent_best overall_best",
    "mode outside falling inert brakes holonomic again "
    "next_look needs_plan off_course arrived waypoint waypoints corner corners plan_complete "
    "headway_step best_step escapes escape_until blocker luck "
    "first_node last_node seen_offset first_watch last_watch cell_x cell_y next_in_bucket",
)
BARRIER = _record("x y along_x along_y length half_width")
NODE = _record("x y cost estimate", "previous closed")
WATCH = _record(f"x y {' '.join(Footprint._fields)} reach next_check", "is_disc robot number inside")
FRAME = _record(
    "time_step duration fastest widest neighbourhood west south cell room_above room_below "
    "roamed",  # the sum over all steps of the longest move in each
    "plain "  # no short cuts: every robot is steered, and tested against everything, in every step
    "columns rows step signals indexed_step neighbours samples used_luck",
)


class Arena(NamedTuple):
    frame: Array  # one FRAME: the scalars of the run
    robots: Array
    waypoints: Array  # [robot, index, x or y]
    planned: Array  # [robot, index] of roadmap nodes
    watches: Array
    signals: Array  # [index, (kind, robot, watch)]
    track: Array  # [sample, robot, (x, y, z)]; empty if nobody follows it
    track_facts: Array  # [sample, robot, (heading, speed, energy)]
    track_steps: Array
    barriers: Array
    cell_starts: Array  # where each grid cell's part of cell_barriers begins
    cell_barriers: Array
    nodes: Array  # the roadmap corners of each robot size
    seen: Array  # for each pair of nodes: 0 not tested yet, 1 in sight, 2 hidden
    buckets: Array  # the spatial hash of robots
    neighbours: Array  # those near the robot that is being moved
