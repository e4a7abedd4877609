"""Lays out crop or panel rows in a region."""

import cmath
import math
from typing import Any

import numpy as np
import shapely
from shapely.affinity import rotate

from teamsmith.dsl.checks.drafts import constant
from teamsmith.dsl.checks.properties import check_properties, one_value
from teamsmith.dsl.expressions.names import find_symbol
from teamsmith.dsl.expressions.scope import Scope, Typed, of_kind
from teamsmith.dsl.readers.geography.polygons import as_one_shape
from teamsmith.dsl.syntax.nodes import Statement, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.vocabulary import PROPERTIES, check_form
from teamsmith.model import limits
from teamsmith.model.expressions import Constant
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Rows
from teamsmith.support.errors import suggest


def check_rows(scope: Scope, statement: Statement, gate: str) -> tuple[Typed, list[dict[str, Typed]]]:
    """The shape of the planted ground, and the properties of each row's wall."""
    errors, span = scope.problems.errors, one_value(statement.clauses[0]).span
    given, spans = check_properties(scope, statement, PROPERTIES["rows"])
    for inner in statement.statements:
        check_form(inner, "rows")
    if span.text not in scope.symbols:
        hint = suggest(span.text, scope.names_of("region"))
        raise MistakeError(span, f"no region '{span.text}' is written above these rows", hint)
    regions = of_kind(find_symbol(scope, Word(span, span.text), span.text).members, "region")
    shapes: list[Any] = [constant(each, "shape") if each.gate in ("", gate) else None for each in regions]
    if not shapes or not all(shapes):
        raise MistakeError(span, f"'{span.text}' is not a region that is the same in every design and run")
    for name in (name for name, typed in given.items() if not isinstance(typed.expression, Constant)):
        raise MistakeError(spans[name], "rows cannot depend on a parameter or a condition", "Use a number or a const.")
    if scope.problems.errors > errors:
        raise AlreadyReportedError
    rows = Rows(**{name: getattr(typed.expression, "value", None) for name, typed in given.items()})
    if rows.thickness >= rows.spacing:
        raise MistakeError(spans["thickness"], "rows as thick as their spacing leave no alleys")
    try:
        planted, lines = _laid_out(rows, shapes)
    except ValueError as error:
        raise MistakeError(statement.span, str(error), "Check the spacing and the headland.") from None
    shared = {name: given[name] for name in given.keys() & {"spacing", "thickness", "height"}}
    shared["rows"] = Typed((Constant(value=statement.label),), "text")
    return _typed(planted), [shared | {"outline": _typed(line)} for line in lines]


def _laid_out(rows: Rows, shapes: list[Shape]) -> tuple[Shape, list[Shape]]:
    """Whole alleys fill the ground inside the headland, so the first and the last have a row on one side only."""
    polygons = shapely.make_valid([shapely.Polygon(each.corners) for each in shapes], method="structure")
    ground = shapely.union_all(polygons).buffer(-rows.headland, join_style="mitre")
    if ground.is_empty:
        raise ValueError("the headland leaves no ground for rows")
    sides = np.diff(shapely.get_coordinates(shapely.oriented_envelope(ground)) @ [1, 1j])[:2]
    longest = max(sides.tolist(), key=lambda side: (round(abs(side), 6), abs(side.real)))
    direction = cmath.phase(longest) % math.pi if rows.direction is None else rows.direction
    ground = rotate(ground, -direction, origin=(0, 0), use_radians=True)
    west, south, east, north = ground.bounds
    alleys = math.floor((north - south) / rows.spacing + 1e-6)
    if not 2 <= alleys <= limits.ROWS + 1:
        raise ValueError(f"there would be {max(alleys - 1, 0):,} rows, and there can be 1 to {limits.ROWS:,}")
    ys = (south + north) / 2 + rows.spacing * (np.arange(alleys + 1) - alleys / 2)
    lines = shapely.linestrings([[(west - 1, y), (east + 1, y)] for y in ys[1:-1]]) & ground
    planted = ground & shapely.box(west - 1, ys[0] + rows.thickness / 2, east + 1, ys[-1] - rows.thickness / 2)
    parts, pieces = (
        shapely.get_parts(rotate(each, direction, origin=(0, 0), use_radians=True))
        for each in (shapely.orient_polygons(planted), shapely.GeometryCollection(shapely.get_parts(lines).tolist()))
    )
    walls = [Shape(corners=(Point(*each.coords[0]), Point(*each.coords[-1]))) for each in pieces if each.length > 1e-3]
    return as_one_shape([part for part in parts if part.area]), walls


def _typed(shape: Shape) -> Typed:
    return Typed((Constant(value=shape),), "shape")
