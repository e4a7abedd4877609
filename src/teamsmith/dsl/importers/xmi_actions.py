"""What each of ATLAS's goal actions becomes, and what actions say about the team and the world."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from teamsmith.dsl.importers.xmi_document import Node
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_text import number
from teamsmith.dsl.importers.xmi_world import Place, World

ROOM_ACTIONS = ("CheckRoomsCompleted", "CheckRoomsCompletedGaussianEnergy")
_PLAIN = {
    "Visit": "visit",
    "Patrol": "patrol",
    "Cover": "cover",
    "StayInRegion": "stay_in",
    "TrackDistances": "track_distances",
    "TrackEnergyConsumption": "track_energy",
}


class LeftOutError(Exception):
    """Completes "it is left out because ..."."""


@dataclass
class Action:
    verb: str
    places: list[Place] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    suffix: str = ""  # for the name, where one goal becomes several


def actions_of(mission: Node, *kinds: str) -> Iterator[tuple[Node, Node]]:
    """Goals with their actions of those classes."""
    for goal in mission.children("goals"):
        if (action := goal.child("action")) and action.kind in kinds:
            yield goal, action


def read_action(node: Node | None, mission: Node, world: World, notes: Notes) -> list[Action]:
    if node is None:
        raise LeftOutError("it has no action")
    if node.kind in _PLAIN:
        return [Action(_PLAIN[node.kind])]
    if node.kind in ROOM_ACTIONS:
        return [_rooms(node, mission, world, notes)]
    if node.kind == "DiscoverObjects":
        return _discover(node, world, notes)
    if node.kind == "SensorCover":
        node.flag("collective")
        notes.assume(node, "a region is covered by all participants together, with any of their sensors")
        return [Action("cover")]
    if node.kind == "ReturnOnLowEnergy":
        notes.assume(node, "going home on low energy is the algorithm's job; the goal is that no battery runs out")
        return [Action("track_energy")]
    if node.kind == "AvoidOthers":
        if (clearance := node.number("clearance")) <= 0:
            raise LeftOutError("it has no clearance")
        return [Action("keep_apart", settings=[f"clearance {number(clearance)} m"])]
    if node.kind == "Avoid":
        if not world.obstacles:
            raise LeftOutError("there is no obstacle to avoid")
        notes.assume(node, "Avoid means keeping off the obstacles")
        return [Action("avoid_obstacles")]
    raise LeftOutError(f"its action has the unknown class '{node.kind}'")


def _rooms(node: Node, mission: Node, world: World, notes: Notes) -> Action:
    rooms = [place for place in world.places.values() if place.is_site]
    if not rooms:
        raise LeftOutError("there are no rooms")
    notes.assume(node, "a room takes no time; give the goal a `dwell`")
    # Older files keep the cost of a room with the other energy figures.
    holders = [node, *(action for _, action in actions_of(mission, "TrackEnergyConsumption"))]
    mean = node.number("energyPerRoomMean") or next(filter(None, (each.number("energyPerRoom") for each in holders)), 0)
    deviation = node.number("energyPerRoomStdDev")
    energy = f"normal({number(mean)} J, {number(deviation)} J)" if deviation else f"{number(mean)} J"
    return Action("visit", rooms, [f"energy {energy}"] if mean or deviation else [])


def _discover(node: Node, world: World, notes: Notes) -> list[Action]:
    places = [world.places[each] for each in node.targets("objects", "objects") if each in world.places]
    if not places:
        raise LeftOutError("it names no objects")
    benign, hazard = (
        max(node.whole("robotsNeededPerObject"), 1 + node.whole(f"verifications{kind}"))
        for kind in ("Benign", "Malicious")
    )
    if node.attributes.keys() & {"verificationsBenign", "verificationsMalicious"}:
        notes.assume(node, "an object's witnesses are its finder and one more robot for each verification")
    hazards, others = [p for p in places if p.is_hazard], [p for p in places if not p.is_hazard]
    if benign != hazard and hazards and others:
        return [_witnessed(others, benign, "_benign"), _witnessed(hazards, hazard, "_hazards")]
    return [_witnessed(places, hazard if hazards else benign, "")]


def _witnessed(places: Sequence[Place], witnesses: int, suffix: str) -> Action:
    if witnesses <= 1:
        return Action("discover", list(places), suffix=suffix)
    return Action("verify", list(places), [f"witnesses {witnesses}"], suffix)
