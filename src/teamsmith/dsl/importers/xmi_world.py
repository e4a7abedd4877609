"""Writes ATLAS's objects, obstacles and regions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.importers.xmi_document import Node
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_shapes import Outline, read_outline, read_point
from teamsmith.dsl.importers.xmi_text import Item, block, point
from teamsmith.dsl.importers.xmi_variation import Component, Variation
from teamsmith.model.geometry import Point


class Place(NamedTuple):
    name: str
    group: str
    position: Point
    is_site: bool
    is_hazard: bool


class World:
    def __init__(
        self, mission: Node, variation: Variation, names: Names, notes: Notes, *, rooms: bool, sought: Collection[Node]
    ) -> None:
        """With `rooms`, objects are sites to visit, except in groupings where some are `sought`."""
        self._mission, self._variation, self._names, self._notes = mission, variation, names, notes
        self.places: dict[Node, Place] = {}
        self._regions: dict[str, str] = {}  # names by shape
        self._areas: list[Item] = []
        self._lists: list[Item] = []
        for grouping in variation.groupings:
            objects = grouping.node.children("objects")
            are_sites = rooms and not any(each in sought for each in objects)
            for each in grouping.family():
                each.kind = "option" if each.parent else "sites" if are_sites else "objects"
                each.name = each.path = notes.name(names, each.node, "name", "part" if each.parent else "places")
            self._read_places(objects, grouping.name, are_sites)
        loose: dict[str, list[Node]] = defaultdict(list)
        for node in mission.children("objects"):
            is_room = rooms and node not in sought
            loose["rooms" if is_room else "hazards" if node.flag("isHazard") else "benign"].append(node)
        for label, nodes in loose.items():
            name, kind = names.fresh(label), "sites" if label == "rooms" else "objects"
            self._read_places(nodes, name, kind == "sites")
            self._lists.append(block(f"{kind} {name}", nodes[0], items=[self._place(node) for node in nodes]))
        self.obstacles = [item for node in mission.children("obstacles") if (item := self._obstacle(node))]
        for node in mission.children("regions"):
            self._plain_region(node, node, "area")
        for node in mission.children("obstacleRegion"):
            self._plain_region(node, node.child("region"), "obstacle_area")

    def region(self, outline: Outline, node: Node, wanted: str) -> str:
        """Its name. Equal shapes share one."""
        if outline.text not in self._regions:
            name = self._regions[outline.text] = self._names.fresh(wanted)
            self._areas.append(block(f"region {name} = {outline.text}", node))
        return self._regions[outline.text]

    def add_sites(self, positions: Sequence[Point], node: Node, stem: str) -> str:
        name = self._names.fresh(f"{stem}_points")
        sites = [f"{self._names.fresh(f'{stem}_{n}')} at {point(each)}" for n, each in enumerate(positions, 1)]
        self._lists.append(block(f"sites {name}", node, items=[block(site, node) for site in sites]))
        return name

    def mention(self, places: Iterable[Place]) -> str:
        """Whole groups go by their own name."""
        chosen = dict.fromkeys(places)
        partial = {place.group for place in self.places.values() if place not in chosen}
        return ", ".join(dict.fromkeys(place.name if place.group in partial else place.group for place in chosen))

    def lines(self) -> list[Line]:
        groupings = self._variation.arrange(self._variation.groupings, self._grouping)
        items = [*self._areas, *self.obstacles, *groupings, *self._lists]
        return block("world", self._mission, items=items) if items else []

    def _read_places(self, nodes: Sequence[Node], group: str, are_sites: bool) -> None:
        for node in nodes:
            name = self._names.fresh(f"{'room' if are_sites else 'object'}{node.text('label').strip()[:40] or 0}")
            position = read_point(node.child("location") or node, self._notes)
            self.places[node] = Place(name, group, position, are_sites, node.flag("isHazard"))

    def _place(self, node: Node) -> Item:
        place = self.places[node]
        if place.is_site:
            settings = ["property isHazard = true"] if place.is_hazard else []
        else:
            settings = ['label "hazard"' if place.is_hazard else 'label "benign"']
        return block(f"{place.name} at {point(place.position)}", node, settings)

    def _grouping(self, grouping: Component) -> Item:
        if grouping.parent:
            self._notes.drop(grouping.node, "a part of an object grouping is only a name that is chosen or not")
        places = [] if grouping.parent else [self._place(node) for node in grouping.node.children("objects")]
        items = [*places, *self._variation.arrange(grouping.children, self._grouping)]
        return block(f"{grouping.kind} {grouping.name}", grouping.node, items=items)

    def _obstacle(self, node: Node) -> Item:
        if outline := read_outline(node.child("poly"), self._notes, "Polygon"):
            return block(f"obstacle {self._notes.name(self._names, node, 'label', 'rock')} = {outline.text}", node)
        self._notes.drop(node, "an obstacle that has no area is left out")
        return []

    def _plain_region(self, node: Node, shape: Node | None, name: str) -> None:
        if outline := read_outline(shape, self._notes):
            self.region(outline, node, name)
        else:
            self._notes.drop(node, f"a {node.kind or 'region'} that has no known area is left out")
