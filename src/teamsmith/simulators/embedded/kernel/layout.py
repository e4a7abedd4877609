"""The arrays that Python and the kernel share."""

from typing import NamedTuple

from teamsmith.navigation.layout import Array, Terrain, record_of
from teamsmith.navigation.sight import FOOTPRINT_FIELDS

STANDING, DRIVING, EMPTY, CRUISING = 0, 1, 2, 3  # cruising is under a velocity command
ON_IT, BESIDE_ITS_HOLDER, IN_A_CROWD = 1, 2, 3  # how a robot has arrived
NO_ALTITUDE = -1.0  # to hold
NOBODY = -1
PLANNED_CORNERS = 24  # a longer way is planned again when these are used up
BEAT = 0.1  # s; how often a robot that has to steer decides anew, whatever the time step
BLOCK = 16  # robots that share a row of the schedule, and likewise watches
DUE, PACE = range(2)  # a row of the schedule: when the first of its robots is due, and the speed of the fastest

_STATE = "x y heading speed energy z energy_used distance vx vy "  # a RobotState
_BUILD = (
    "radius clearance berth separation sight beat turn_rate turn_speed steering_lag lead tolerance slip patience "
    "acceleration deceleration velocity_lag climb idle_power travel_energy capacity rounding "
    "hover_power ascent_energy top_speed flow_x flow_y "
)
_MOVE = (
    "began span ends due known_at along_x along_y pace gain spin climbing push_x push_y push_z stride "
    "length "  # of what is left of it
    "extra_power "  # for staying aloft, and for what the wind or current adds to its way
    "from_x from_y from_z from_heading from_vx from_vy from_vz from_energy from_used from_distance "
    "from_rolled from_wound from_waited "
)
_ORDERS = (
    "asked cruise "  # its speed on this trip: through the air or water, and over the ground
    "early not_before ended_at aim_x aim_y goal_x goal_y beyond_aim nearest "
    "recent_best overall_best headway_at best_at escape_until "
    "wanted_x wanted_y wanted_z aim_z commanded_at cadence cruise_until alarm supply load "
)
_BOOKS = (
    "vz seen_vx seen_vy "  # the velocity of its last move, which others go by
    "rolled wound waited "  # all that it has moved, turned and been held up
    "logged_wound logged_energy next_watch next_flip clear_until free_until cell_west cell_south "
)
_OUTSIDE = "reported_at to_x to_y to_z to_heading to_speed sent_x sent_y sent_z "
ROBOT = record_of(
    _STATE + _BUILD + _MOVE + _ORDERS + _BOOKS + _OUTSIDE,
    "block planned mode outside guided waits falling inert brakes insists halting holonomic again idle_trips "
    "in_flow gusty held_back plugged_in "
    "needs_plan off_course arrived waypoint waypoints corner corners plan_complete escapes blocker luck "
    "size_row first_watch last_watch filed cell_x cell_y next_in_bucket",
)
# The first of each BLOCK of a robot's watches has the least `next_check` and `flips_at` among them.
WATCH = record_of(
    f"x y {FOOTPRINT_FIELDS} next_check flips_after flips_at block_check block_flip", "robot number inside"
)
WAIT = record_of("column row seconds")
FRAME = record_of(
    "time horizon fastest widest neighbourhood longest_beat "
    "roamed",  # at least as far as any robot has moved since the start
    "plain "  # no short cuts: every robot is tested against everything at each beat
    "has_cells has_strays signals knots used_luck neighbours overhead",
)


class Arena(NamedTuple):
    terrain: Terrain
    frame: Array  # one FRAME: the scalars of the run
    robots: Array
    by_name: Array  # their numbers. What is due at one instant goes in this order, and not in that of writing
    schedule: Array  # for each block of those
    waypoints: Array  # [robot, index, x or y]
    planned: Array  # [robot, index] of roadmap nodes
    legs: Array  # [robot, index] of the plans of those that are guided
    waits: Array  # a hash table of squares of the floor
    watches: Array
    signals: Array  # [index, (kind, robot, watch)]
    knots: Array  # of the paths, in the order of time, with the robot in one more column; empty if nobody follows them
    buckets: Array  # the spatial hash of robots
    neighbours: Array  # of the robot that plans: those on its level from the front, and the others from the back
