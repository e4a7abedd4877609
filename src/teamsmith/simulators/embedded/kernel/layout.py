"""The arrays that Python and the kernel share."""

from typing import NamedTuple

from teamsmith.model.hardware import Footprint
from teamsmith.navigation.layout import Array, Terrain, record_of

STANDING, DRIVING, EMPTY, CRUISING = 0, 1, 2, 3  # cruising is under a velocity command
NO_ALTITUDE = -1.0  # to hold
NOBODY = -1
PLANNED_CORNERS = 24  # a longer way is planned again when these are used up
MOVES_PER_STEP = 6

ROBOT = record_of(
    # The first ten are a RobotState.
    "x y heading speed energy z energy_used distance "
    "along_x along_y straight_left cruise idle_power travel_energy alarm rounding next_watch "
    "time_step stride energy_before used_before distance_before cell_west cell_south "
    "steering_lag turning_rate lead supply capacity momentum acceleration deceleration "
    "radius clearance berth separation turn_rate turn_speed tolerance slip patience sight nearest "
    "climb climbing velocity_lag followed followed_in aim_z free_until "
    "wanted_x wanted_y wanted_z aim_x aim_y goal_x goal_y beyond_aim recent_best overall_best",
    "due asleep asleep_since known_at mode outside falling inert brakes holonomic again "
    "next_look needs_plan off_course arrived waypoint waypoints corner corners plan_complete "
    "headway_step best_step escapes escape_until blocker luck "
    "size_row first_watch last_watch filed cell_x cell_y next_in_bucket",
)
WATCH = record_of(f"x y {' '.join(Footprint._fields)} reach next_check", "is_disc robot number inside")
FRAME = record_of(
    "time_step duration fastest widest neighbourhood room_above room_below "
    "longest_stride "  # of any robot that has slept
    "roamed",  # at least the sum over all steps of the longest move in each
    "plain "  # no short cuts: every robot is steered, and tested against everything, in every step
    "moving "  # the robot whose turn it is; those before it have made this step
    "sleepless has_cells step signals neighbours samples used_luck",
)


class Arena(NamedTuple):
    terrain: Terrain
    frame: Array  # one FRAME: the scalars of the run
    robots: Array
    waypoints: Array  # [robot, index, x or y]
    planned: Array  # [robot, index] of roadmap nodes
    watches: Array
    signals: Array  # [index, (kind, robot, watch)]
    track: Array  # [sample, robot, (x, y, z)]; empty if nobody follows it
    track_facts: Array  # [sample, robot, (heading, speed, energy)]
    track_steps: Array
    buckets: Array  # the spatial hash of robots
    neighbours: Array  # those near the robot that is being moved
