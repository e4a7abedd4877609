"""Turns a building's file into the elements that a user could have written."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from teamsmith.dsl.checks.data_files import read_data_file
from teamsmith.dsl.checks.properties import check_properties
from teamsmith.dsl.expressions.scope import Draft, Scope, Sort, Symbol, Typed
from teamsmith.dsl.syntax.nodes import Statement, Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, PROPERTIES, check_form
from teamsmith.model.expressions import Constant, call
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.units import LENGTH, PLAIN, parse_unit

_SORTS: dict[type, Sort] = {bool: "flag", float: "number", Point: "point", Shape: "shape"}
# By kind of element: its properties that the building's block gives, each with its name there.
_OPTIONS = {
    "charger": {"rate": "charge_rate"},
    "door": {"opening": "door_opening"},
    "lift": {"opening": "lift_opening", "speed": "lift_speed"},
}
_IDLE_RATE = 1.0  # W; for chargers in a model without a battery


def add_building(scope: Scope, statement: Statement, declare: Callable[[Statement, Draft | None], Draft]) -> None:
    """`declare` makes an element, in another if that is given."""
    from teamsmith.dsl.readers.buildings.reading import read_building

    node = statement.value
    assert node
    options, spans = check_properties(scope, statement, PROPERTIES["building"])
    for inner in statement.statements:
        check_form(inner, "building")
    if "graph" in options and not isinstance(options["graph"].expression, Constant):
        raise MistakeError(spans["graph"], "'graph' cannot depend on a parameter or a condition")
    graph = getattr(options["graph"].expression, "value", None) if "graph" in options else None
    scope.has_unread_building = True
    building = read_data_file(scope, node, partial(read_building, graph=graph or None), EXAMPLES["building"])
    scope.has_unread_building = False

    def add(kind: str, name: str, values: Mapping[str, Any], parent: Draft | None = None) -> Draft:
        draft = declare(Statement(Word(node.span, kind), Word(node.span, name) if name else None), parent)
        draft.properties = {key: _typed(kind, key, value) for key, value in values.items() if value is not None}
        for key, option in _OPTIONS.get(kind, {}).items():
            if option in options:
                draft.properties[key], draft.spans[key] = options[option], spans[option]
        return draft

    levels = {
        each.name: add("level", each.name, {"shape": each.shape, "elevation": each.elevation})
        for each in building.levels
    }
    for level in levels.values() if len(levels) > 1 else ():
        enclose(level, add("wall", "", {}))
    for wall in building.walls:
        add("wall", "", {"outline": wall.outline})
    for lane in building.lanes:
        add("lane", "", {"outline": lane.outline, "one_way": lane.one_way, "speed": lane.speed})
    for kind, passages in (("door", building.doors), ("lift", building.lifts)):
        for passage in passages:
            add(kind, passage.name, {"outline": passage.outline})
    for waypoint in building.waypoints:
        site = add("site", waypoint.name, {"position": waypoint.position}, levels[waypoint.level])
        for group in ("waypoints", "parking_spots")[: 1 + waypoint.is_parking]:
            scope.building_groups.setdefault(group, Symbol("choose", node.span)).members.append(site)
        if waypoint.is_charger:
            charger = add("charger", f"{waypoint.name}.charger", {"position": waypoint.position, "rate": _IDLE_RATE})
            if "charge_rate" not in spans:
                charger.spans["rate"] = scope.unrated_chargers = node.span
    if building.ignored or building.remarks:
        ignoring = f"these parts of the file are ignored: {'; '.join(building.ignored)}"
        scope.problems.warning(
            node.span, ignoring if building.ignored else "the file is read with changes", " ".join(building.remarks)
        )


def finish_buildings(scope: Scope) -> None:
    """Once all elements are known."""
    for name, group in scope.building_groups.items():
        scope.symbols.setdefault(name, group)
    if scope.unrated_chargers and scope.drafts_of("battery"):
        hint = f"Write it like this: building {scope.unrated_chargers.text} {{ charge_rate 200 W }}"
        scope.problems.error(scope.unrated_chargers, "this file does not say how fast its chargers are", hint)
    if scope.has_unread_building:  # or each use of a waypoint's name would be another error
        scope.problems.stop_if_any_error()


def enclose(level: Draft, wall: Draft) -> None:
    wall.properties["outline"] = Typed((call("border", level.properties["shape"].expression),), "shape")


def _typed(kind: str, name: str, value: Any) -> Typed:
    slot, sort = PROPERTIES[kind].get(name), _SORTS[type(value)]
    dimension = parse_unit(slot.rule.unit).dimension if slot else LENGTH if sort == "point" else PLAIN
    return Typed((Constant(value=value),), sort, dimension)
