"""The arrays that the traffic manager shares with its compiled searches."""

from pathlib import Path
from typing import NamedTuple

from teamsmith.navigation.layout import Array, record_of
from teamsmith.support.compiling import folder_for, lean_into

CACHE = folder_for("traffic", Path(__file__).parent, Path(__file__).parent.parent)
entry_point = lean_into(CACHE)

NOBODY = -1
MARGIN = 1.02  # plans keep robots this many times as far apart as when they touch

MOVER = record_of(
    "radius separation speed turn_rate "
    "rise fall "  # seconds to gain and to lose 1 m/s
    "straight "  # the cosine of the widest bend that it takes without stopping
    "toll until "  # what a way through the end of its plan counts as in seconds, and more before that time
    "gone_by "  # when it is expected to have left there. Others may count on that
    "west south east north "
    "reach fee",  # for the search under way: how far to keep from it, and its toll
    "legs size_row absent sized_for",  # the last is the number of the window that its reach and fee are for
)
# The box in which a search has looked so far. Only the plans and zones that meet it are scanned.
WINDOW = record_of("west south east north x y goal_x goal_y", "number")
# A doorway is a zone that takes so many seconds more for each metre across it, east and north.
ZONE = record_of("west south east north delay_x delay_y", "capacity first_side last_side first_full last_full")
# A run may not depart between these times. They lie that far along it, and on that leg of its own and of the other's.
# In a zone that is full, the other's leg is -1 less the zone's number.
CLASH = record_of("first last near far", "robot leg own_leg")
QUERY = record_of(
    "now x y heading speed goal_x goal_y "
    "short "  # it ends this far before its goal
    "free_at root_time",
    "robot from_now "  # or else from the end of its plan
    "on_rails start_node goal_node "  # it keeps to the roadmap's edges
    "keep_offs "  # with any, it has no goal, and seeks a spot that is clear of them
    "passes "  # NONE, MOVABLE or ALL of those that stand
    "most_tries most_steps "
    "is_timeless "  # it minds only where the others end, as if they were there already
    "boxes clashes states tries tried holder found",
)
NONE, MOVABLE, ALL = range(3)
# A place where the robot is at rest, in one safe interval: from `time`, and at most `until`.
STATE = record_of(
    "x y heading time until departs moving toll left", "parent node edge aim steps key bucket next_in_bucket"
)
TRY = record_of("x y not_before time moving toll left", "kind parent node edge aim steps depth")


class Workspace(NamedTuple):
    query: Array  # one QUERY
    run: Array  # the legs from one rest to the next
    probe: Array  # two LEGs, of which the second is for zones
    clashes: Array
    full: Array  # the times at which zones are, as clashes
    states: Array
    buckets: Array
    tries: Array
    heap: Array
    found: Array  # the legs of the result


class Stripes(NamedTuple):
    width: float
    bits: Array  # [axis, stripe, word], with a bit for each robot whose plan crosses that stripe
    met: Array  # [axis, word]
    near: Array  # the robots last found


class Table(NamedTuple):
    movers: Array
    legs: Array  # [robot, index]
    stripes: Stripes
    window: Array  # one WINDOW
    zones: Array
    sides: Array  # of the zones, as barriers
    boxes: Array  # [(west, south, east, north, since, arrives), entry] round the others' legs, to be scanned quickly
    boxed: Array  # [entry, (robot, leg)]
    hits: Array  # by entry
    keep_off: Array  # barriers
    work: Workspace
