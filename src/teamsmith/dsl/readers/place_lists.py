"""Reads a list of sites or objects from CSV."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamsmith.dsl.readers.cells import NO_VALUE, Cell, Numbers, is_summary, joined_words, quantity_in
from teamsmith.dsl.readers.tables import (
    Column,
    Row,
    Table,
    cell_of,
    cells_of,
    headed,
    no_header,
    possible_tables,
    read_sheet,
)
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.model.units import ANGLE, LENGTH, PLAIN, UNITS, Dimension
from teamsmith.support.errors import ModelError

Value = tuple[float | bool | str, Dimension]
Axis = Callable[[str], str | None]  # gives x or y for the key of such a column

_KINDS = ("site", "room", "place", "object", "location", "waypoint", "station", "point", "target")
_NAME_HEADINGS = ("name", *(f"{kind}_name" for kind in _KINDS), *_KINDS, "id", *(f"{kind}_id" for kind in _KINDS))
_AXES = {"x": "x", "east": "x", "easting": "x", "y": "y", "north": "y", "northing": "y"}
_AXIS_WORDS = ("pos", "position", "coord", "coordinate")
_ANGLES = dict.fromkeys(("lon", "long", "lng", "longitude"), "x") | dict.fromkeys(("lat", "latitude"), "y")
_ANGLE_WORDS = (
    *_AXIS_WORDS,
    *_KINDS,
    "gps",
    "wgs",
    "84",
    "wgs84",
    "dd",
    "decimal",
    "degrees",
    "n",
    "e",
    "north",
    "east",
)
_PROJECT = "Give metres east and north, or head the columns latitude and longitude."
_IN_DEGREES = "Give decimal degrees, which are negative to the south and to the west."
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class ListedPlace:
    """`position` and `properties` are in SI units. A blank cell gives no property."""

    name: str
    position: Point
    properties: dict[str, Value]
    line: int
    is_in_degrees: bool = False  # then `position` is the longitude and the latitude


def read_places(path: Path) -> list[ListedPlace]:
    source, problems = read_sheet(path), Problems()
    try:
        table, axis = _table(source)
        rows = table.body("places")
        columns = _columns(table.header, axis)
        if is_in_degrees := axis is _angle:
            columns |= {key: columns[key]._replace(unit=columns[key].unit or UNITS["deg"]) for key in "xy"}
        else:
            _check_axes(columns)
    except MistakeError as mistake:
        raise ModelError([mistake.diagnostic]) from None
    first = min(column.number for column in columns.values())
    rows = [row for row in rows if not _is_comment(row, columns) and table.lines_up(row, first, problems)]
    stem = stem_of(path)
    naming = next((columns.pop(key) for key in _NAME_HEADINGS if key in columns), None)
    names = _names(cells_of(rows, naming), stem, problems) if naming else [f"{stem}_{n + 1}" for n in range(len(rows))]
    marks = table.marks_in(cells_of(rows, columns["x"]) + cells_of(rows, columns["y"]))
    along = ANGLE if is_in_degrees else LENGTH
    values = {key: _values(column, cells_of(rows, column), marks, along, problems) for key, column in columns.items()}
    problems.stop_if_any_error()
    places = []
    for number, (name, row) in enumerate(zip(names, rows, strict=True)):
        own = {key: column[number] for key, column in values.items() if number in column}
        position = Point(float(own.pop("x")[0]), float(own.pop("y")[0]))
        position = Point(*map(math.degrees, position)) if is_in_degrees else position
        places.append(ListedPlace(name, position, own, source.line_of(row[0].span.start), is_in_degrees))
    return places


def stem_of(path: Path) -> str:
    """What the names of its places start with, where they need something."""
    words = joined_words(path.stem)
    return words if is_name(words) else f"place_{words}".rstrip("_")


def _table(source: Source) -> tuple[Table, Axis]:
    for axis in (_axis, _angle):
        for table in possible_tables(source):
            if {"x", "y"} <= {axis(headed(0, cell, axis).key) for cell in table.header}:
                return table, axis
    raise no_header(source, "x and y (or east and north, or latitude and longitude)", "name,x,y", "places")


def _column(number: int, heading: Cell, axis: Axis) -> Column:
    column = headed(number, heading, axis)
    return column._replace(key=axis(column.key) or column.key)


def _angle(key: str) -> str | None:
    return _ANGLES.get("_".join(word for word in key.split("_") if word not in _ANGLE_WORDS))


def _axis(key: str) -> str | None:
    return _AXES.get("_".join(word for word in key.split("_") if word not in _AXIS_WORDS))


def _columns(header: Row, axis: Axis) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for number, heading in enumerate(header):
        column = _column(number, heading, axis)
        if not column.key:
            continue
        if not is_name(column.key):
            column = column._replace(key=f"column_{column.key}")
        if column.key in columns:
            message = f"'{columns[column.key].heading.text}' and '{heading.text}' are both the column {column.key}"
            raise MistakeError(heading.span, message, "Rename or remove one.")
        if re.search("(?<! in)[_ ]min$", heading.text, re.IGNORECASE):
            hint = f"Write '{column.key} (min)' or 'min_{column.key}'."
            raise MistakeError(heading.span, f"'{heading.text}' may mean minutes or a minimum", hint)
        columns[column.key] = column
    return columns


def _check_axes(columns: dict[str, Column]) -> None:
    for axis, other in ((columns["x"], columns["y"]), (columns["y"], columns["x"])):
        text, span = axis.heading
        if axis.unit.dimension != LENGTH if axis.unit else text.endswith((")", "]", "\uff09")):
            hint = _PROJECT if re.search("deg|°|lat|lon", text, re.IGNORECASE) else "Use m, mm, cm, km or ft."
            raise MistakeError(span, f"'{text}' does not have a unit of length", hint)
        if not axis.unit and other.unit and other.unit.dimension == LENGTH and other.unit.factor != 1:
            raise MistakeError(span, f"'{text}' has no unit, but '{other.heading.text}' has", "Give both their unit.")


def _is_comment(row: Row, columns: dict[str, Column]) -> bool:
    return row[0].text.startswith("#") and not any(quantity_in(cell_of(row, columns[axis]).text) for axis in "xy")


def _names(cells: Sequence[Cell], stem: str, problems: Problems) -> list[str]:
    names: list[str] = []
    first: dict[str, Span] = {}
    for text, span in cells:
        words = joined_words(text)
        name = words if is_name(words) else f"{stem}_{words}"
        if not words:
            problems.error(span, "this place has no name", "Give it one with a letter or digit in it.")
        elif is_summary(text):
            problems.error(span, f"'{text}' looks like a summary, not a place", "Remove the row, or rename the place.")
        elif first.setdefault(name, span) is not span:
            problems.error(span, f"the name {name} is already used on {first[name].place_seen_from(span)}")
        names.append(name)
    return names


def _values(
    column: Column, cells: Sequence[Cell], marks: str, along: Dimension, problems: Problems
) -> dict[int, Value]:
    """By row. A column holds one sort of value, so that a mistyped number does not pass as text."""
    is_axis = column.key in ("x", "y")
    name = column.heading.text if is_axis and along == ANGLE else column.key
    filled = {row: cell for row, cell in enumerate(cells) if is_axis or cell.text.lower() not in NO_VALUE}
    numbers = Numbers(name, filled.values(), column.unit, marks, along if is_axis else None)
    is_text = column.note == "text" or column.key == "label"
    if is_text or not (is_axis or column.unit):
        if not is_text and filled and all(cell.text.lower() in _TRUTH for cell in filled.values()):
            return {row: (_TRUTH[cell.text.lower()], PLAIN) for row, cell in filled.items()}
        are_codes = any(re.fullmatch("0[0-9]+", cell.text) for cell in filled.values())
        found = sum(cell.text in numbers.quantities for cell in filled.values())
        if is_text or are_codes or not found or 2 * found < len(filled):
            return {row: (cell.text, PLAIN) for row, cell in enumerate(cells) if cell.text}
    as_text = f"If the column is text, head it '{column.key} (text)'."
    values: dict[int, Value] = {}
    for row, cell in filled.items():
        with problems.caught():
            values[row] = _coordinate(cell, numbers) if is_axis else numbers.in_si(cell, as_text), numbers.dimension
    return values


def _coordinate(cell: Cell, numbers: Numbers) -> float:
    if not cell.text:
        raise MistakeError(cell.span, f"this place has no {numbers.name}")
    if numbers.dimension == ANGLE:
        return numbers.in_si(cell, _IN_DEGREES)
    quantity, farthest = numbers.quantities.get(cell.text), limits.COORDINATE_METRES
    hint = _PROJECT if quantity and quantity.unit and quantity.unit.dimension.radian else ""
    return numbers.in_si(cell, hint, farthest, f"Positions lie within {farthest:,.0f} m of the origin.")
