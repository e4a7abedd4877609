"""Regions, obstacles, keep-out zones, sites and objects that a statement reads `from` a geographic file."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from teamsmith.dsl.checks.data_files import read_data_file
from teamsmith.dsl.checks.properties import one_value
from teamsmith.dsl.expressions.compiler import NOTHING, Compiler
from teamsmith.dsl.expressions.scope import Scope
from teamsmith.dsl.readers.buildings.names import Names
from teamsmith.dsl.readers.geography.features import Drawing, Feature, tidied
from teamsmith.dsl.readers.geography.reading import read_drawing
from teamsmith.dsl.readers.place_lists import ListedPlace, read_places, stem_of
from teamsmith.dsl.syntax.nodes import Node, Statement, Text
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import AREAS
from teamsmith.model.geography import LatLon
from teamsmith.model.geometry import Point, Shape
from teamsmith.support.errors import closest, listed

_DRAWN = (".geojson", ".json", ".kml", ".kmz", ".shp", ".gpkg", ".gpx")  # the last three get advice


def file_of(statement: Statement) -> Node:
    clause = statement.clause("from")
    assert clause
    return one_value(clause)


def shapes_from(scope: Scope, statement: Statement) -> list[Shape]:
    from teamsmith.dsl.readers.geography.polygons import shapes_of

    shapes, origin = [], scope.origin or LatLon(0, 0)  # there is none if no polygon has a corner
    for feature in features_from(scope, statement):
        try:
            shapes += [shape for rings in feature.polygons for shape in shapes_of(rings, origin)]
        except ValueError as error:
            hint = "Mend it in the program that drew it."
            raise MistakeError(file_of(statement).span, f"{feature.title} {error}", hint) from None
    return shapes


def places_from(scope: Scope, statement: Statement) -> list[ListedPlace]:
    node = file_of(statement)
    if isinstance(node, Text) and node.text.lower().endswith(_DRAWN):
        places = _places_in(_drawing(scope, statement), stem_of(Path(node.text.replace("\\", "/"))))
        return [place for feature in features_from(scope, statement) for place in places[feature]]
    for phrase in (each for each in statement.properties if each.word.text == "feature"):
        raise MistakeError(phrase.word.span, "only a GeoJSON, KML or KMZ file has features", "Remove it.")
    return read_data_file(scope, node, read_places, f'{statement.kind} rooms from "rooms.csv"')


def features_from(scope: Scope, statement: Statement) -> list[Feature]:
    """In the order of the file."""
    drawing, node = _drawing(scope, statement), file_of(statement)
    wanted = "polygon" if statement.kind in AREAS else "point"
    chosen: set[Feature] = set()
    for pattern, place in list(_patterns(scope, statement)) or [(None, node)]:
        found = drawing.features if pattern is None else drawing.matching(pattern)
        if not found and pattern is not None:
            raise MistakeError(place.span, f"{node.span.text} has no feature '{pattern}'", _offer(drawing, pattern))
        if not (fitting := [each for each in found if (each.polygons if wanted == "polygon" else each.points)]):
            message = f"{node.span.text} has no {wanted}" + (f" for '{pattern}'" if pattern else "")
            raise MistakeError(place.span, message + (f": {found[0].title} is {found[0].description}" if found else ""))
        chosen.update(fitting)
        may_be_meant = wanted == "polygon" and (pattern or statement.kind != "region")
        if may_be_meant and (path := next((each for each in found if each.has_open_path), None)):
            message = f"{path.title} has a path that is not closed, which is left out"
            scope.problems.warning(place.span, message, "If it is meant as an area, draw it as a polygon.")
    return sorted(chosen, key=lambda feature: feature.number)


def _drawing(scope: Scope, statement: Statement) -> Drawing:
    return read_data_file(scope, file_of(statement), read_drawing, f'{statement.kind} field from "field.geojson"')


def _patterns(scope: Scope, statement: Statement) -> Iterator[tuple[str | None, Node]]:
    for phrase in (each for each in statement.properties if each.word.text == "feature"):
        for node in phrase.values if phrase.values[1:] else [one_value(phrase)]:
            typed = Compiler(scope, NOTHING).check_sort(node, ["text"], "a feature's name is text", 'feature "site"')
            yield tidied(getattr(typed.expression, "value", "")), node


def _offer(drawing: Drawing, pattern: str) -> str:
    names: Sequence[str] = [name[:60] for name in drawing.by_name | drawing.by_folder]
    if not names:
        return "Its features have no names. Give them an attribute 'name', or leave 'feature' out."
    meant = f"Did you mean '{match}'? " if (match := closest(pattern, names)) else ""
    return f"{meant}It has: {listed(list(map(repr, names)), most=16)}."


@lru_cache(maxsize=1)
def _places_in(drawing: Drawing, stem: str) -> dict[Feature, list[ListedPlace]]:
    """All are named together, so that a point has the same name whichever statement takes it."""
    names = iter(Names().claim([feature.name for feature in drawing.features for _ in feature.points], stem))
    return {
        feature: [ListedPlace(next(names), Point(*point), {}, 0, is_in_degrees=True) for point in feature.points]
        for feature in drawing.features
    }
