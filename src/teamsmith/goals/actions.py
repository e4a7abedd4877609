"""The built-in goal actions, by the name that models use."""

from teamsmith.goals.connecting import KeepConnected
from teamsmith.goals.covering import Cover
from teamsmith.goals.delivering import Deliver
from teamsmith.goals.keeping import AvoidObstacles, KeepApart, StayIn, TrackEnergy
from teamsmith.goals.measuring import TrackDistances, TrackError, TrackNeighbours
from teamsmith.goals.monitor import Monitor
from teamsmith.goals.patrolling import Patrol
from teamsmith.goals.preserving import Preserve
from teamsmith.goals.searching import Discover, Verify
from teamsmith.goals.visiting import ReturnHome, Visit

ACTIONS: dict[str, type[Monitor]] = {
    "visit": Visit,
    "deliver": Deliver,
    "patrol": Patrol,
    "cover": Cover,
    "discover": Discover,
    "verify": Verify,
    "return_home": ReturnHome,
    "avoid_obstacles": AvoidObstacles,
    "keep_apart": KeepApart,
    "keep_connected": KeepConnected,
    "preserve": Preserve,
    "stay_in": StayIn,
    "track_distances": TrackDistances,
    "track_energy": TrackEnergy,
    "track_error": TrackError,
    "track_neighbours": TrackNeighbours,
}
