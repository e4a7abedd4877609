"""Reads a list of sites or objects from CSV, as spreadsheets really save it."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Source, Span, read_source
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.model.units import LENGTH, PLAIN, SPELLED_OUT, Dimension, Unit, UnknownUnitError, describe, parse_unit
from teamsmith.support.errors import InputError, ModelError

Value = tuple[float | bool | str, Dimension]

_TITLE_ROWS = 100
_LONGEST_HEADING = 200
_LINE = re.compile(r'^(?:(?<!\w)"[^"]{0,200}"|.){1,200}', re.MULTILINE)  # its start; a quoted heading may wrap
_KINDS = ("site", "room", "place", "object", "location", "waypoint", "station", "point", "target")
_NAME_HEADINGS = ("name", *(f"{kind}_name" for kind in _KINDS), *_KINDS, "id", *(f"{kind}_id" for kind in _KINDS))
_AXES = {"x": "x", "east": "x", "easting": "x", "y": "y", "north": "y", "northing": "y"}
_AXIS_WORDS = ("pos", "position", "coord", "coordinate")
_GEOGRAPHIC = {"lat", "latitude", "lon", "long", "lng", "longitude"}
_PROJECT = "Convert them to metres east and north of a point of your choice, in columns x and y."
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_NO_VALUE = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"}
_ANY_CASE_UNITS = {
    symbol.lower(): symbol for symbol in ("m", "mm", "cm", "km", "ft", "s", "min", "h", "kg", "deg", "kJ", "Wh", "kWh")
}
_NO_SUFFIX = re.compile("[AC]|(?i:[ld]|day|week|year|yr)")  # as in wing_A, temperature_C and model_year
_MINUS_SIGNS = str.maketrans("\u2212\u2010\u2011\u2012\u2013\u2019", "-----'")
_QUANTITY = re.compile(r"'?([+-]?) ?([.,]?[0-9](?:[0-9.,' ]*[0-9])?[.]?)([eE][+-]?[0-9]{1,3})? ?(.*)")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_WITH_DECIMAL_MARK = {
    mark: re.compile(rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*)(?:[{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class ListedPlace:
    """`position` and `properties` are in SI units. A blank cell gives no property."""

    name: str
    position: Point
    properties: dict[str, Value]
    line: int


class _Cell(NamedTuple):
    text: str
    span: Span


class _Column(NamedTuple):
    number: int
    heading: _Cell
    key: str
    unit: Unit | None = None
    is_text: bool = False


class _Quantity(NamedTuple):
    sign: str
    digits: str
    exponent: str
    unit: Unit | None
    marks: str  # the decimal marks with which the digits make sense


def read_places(path: Path) -> list[ListedPlace]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Save the sheet as CSV.")
    source, problems = read_source(path), Problems()
    try:
        delimiter, header, rows = _table(source)
        columns = _columns(header)
        _check_axes(columns)
    except MistakeError as mistake:
        raise ModelError([mistake.diagnostic]) from None
    rows = [row for row in rows if _fits(row, header, columns, problems)]
    stem = _words(path.stem) if is_name(_words(path.stem)) else f"place_{_words(path.stem)}".rstrip("_")
    naming = next((columns.pop(key) for key in _NAME_HEADINGS if key in columns), None)
    names = _names(_cells(rows, naming), stem, problems) if naming else [f"{stem}_{n + 1}" for n in range(len(rows))]
    coordinates = _cells(rows, columns["x"]) + _cells(rows, columns["y"])
    # Semicolons come from regions that write a thousand as 1.000.
    marks = _decimal_marks(coordinates) or ("" if delimiter == ";" else ".")
    values = {key: _values(column, _cells(rows, column), marks, problems) for key, column in columns.items()}
    problems.stop_if_any_error()
    places = []
    for number, (name, row) in enumerate(zip(names, rows, strict=True)):
        own = {key: column[number] for key, column in values.items() if number in column}
        position = Point(float(own.pop("x")[0]), float(own.pop("y")[0]))
        places.append(ListedPlace(name, position, own, source.line_of(row[0].span.start)))
    return places


def _table(source: Source) -> tuple[str, list[_Cell], list[list[_Cell]]]:
    """The delimiter, the header and the rows below it. Only a header is sniffed, as decimal commas would mislead."""
    declared = re.match(r'\s*"?sep=([^"\n])', source.text, re.IGNORECASE)
    sniffer, geographic = csv.Sniffer(), None
    sniffer.preferred = [declared[1]] if declared else ["\t", ";", ",", "|"]  # a heading may well hold a comma
    for line in islice(_LINE.finditer(source.text), _TITLE_ROWS):
        try:
            delimiter = sniffer.sniff(line[0], "".join(sniffer.preferred)).delimiter
        except csv.Error:
            continue  # a title
        rows = _rows(source, delimiter, line.start())
        header = next(rows, [])
        keys = [_column(0, cell).key for cell in header]
        if "x" in keys and "y" in keys:
            body = list(islice(rows, limits.ELEMENTS + 1))
            if not 0 < len(body) <= limits.ELEMENTS:
                count = f"more than {limits.ELEMENTS:,}" if body else "no"
                raise MistakeError(header[0].span, f"there are {count} places below this header")
            return delimiter, header, body
        angles = [cell for cell, key in zip(header, keys, strict=True) if _GEOGRAPHIC & set(key.split("_"))]
        geographic = geographic or (angles[0] if len(angles) > 1 else None)
    if geographic:
        raise MistakeError(geographic.span, "latitude and longitude cannot be used as positions", _PROJECT)
    hint = (
        "Put a row such as name,x,y above the places, with commas, semicolons or tabs between the columns. "
        "If a heading holds another of these, start the file with a line such as sep=,"
    )
    raise MistakeError(Span(source, 0, len(source.text)), "no row names the columns x and y (or east and north)", hint)


def _rows(source: Source, delimiter: str, start: int) -> Iterator[list[_Cell]]:
    """The rows that are not blank. A row's last cell is an empty one that spans the whole row."""
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    stream = io.StringIO(source.text)
    stream.seek(start)
    try:
        for texts in read(stream):
            end, at, row = stream.tell(), start, []
            if "\n" in (written := source.text[start:end].rstrip()):
                list(read(io.StringIO(written), strict=True))  # a quote left open would swallow the rows below it
            for text in texts:
                found = source.text.find(text.strip(), at, end)  # misses a cell with doubled quotes
                at, length = (at, 0) if found < 0 else (found, len(text.strip()))
                visible = " ".join(re.sub("[\u200b-\u200f\u2060\ufeff]", "", text).split())
                row.append(_Cell(visible, Span(source, at, at + length)))
                at = source.text.find(delimiter, at + length, end) + 1 or at + length
            if any(cell.text for cell in row):
                yield [*row, _Cell("", Span(source, start, end))]
            start = end
    except csv.Error:
        message = "a quote in this row is not closed, or a cell never ends"
        raise MistakeError(Span(source, start, len(source.text)), message) from None


def _words(text: str) -> str:
    kept = (letter if f"_{letter}".isidentifier() else " " for letter in unicodedata.normalize("NFKC", text))
    return "_".join("".join(kept).split())


def _unit(text: str) -> Unit | None:
    word = text.lower()
    symbol = _ANY_CASE_UNITS.get(word) or SPELLED_OUT.get(word.removesuffix("s")) or text
    if prefixed := re.fullmatch("(milli|centi|kilo)met(?:er|re)s?", word):
        symbol = f"{prefixed[1][0]}m"
    try:
        return parse_unit(symbol) if symbol else None
    except UnknownUnitError:
        return None


def _column(number: int, heading: _Cell) -> _Column:
    title, unit, is_text = unicodedata.normalize("NFKC", heading.text[:_LONGEST_HEADING]), None, False
    if bracketed := re.fullmatch(r"(.+?) ?[(\[] ?(?:in )?(.+?) ?[)\]]", title):
        unit, is_text = _unit(bracketed[2]), bracketed[2].lower() == "text"
        if unit or is_text or _key(bracketed[1]) in ("x", "y"):
            title = bracketed[1]
    elif (suffixed := re.fullmatch(r"(.+?)(?: in | ?/ ?|[_ ])([^_ ]+)", title)) and not _NO_SUFFIX.fullmatch(
        suffixed[2]
    ):
        unit = _unit(suffixed[2])
        title = suffixed[1] if unit else title
    key = _key(title)
    return _Column(number, heading, key, unit, is_text or key == "label")


def _key(title: str) -> str:
    key = _words(title).lower()
    return _AXES.get("_".join(word for word in key.split("_") if word not in _AXIS_WORDS), key)


def _columns(header: list[_Cell]) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for number, heading in enumerate(header):
        column = _column(number, heading)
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


def _check_axes(columns: dict[str, _Column]) -> None:
    for axis, other in ((columns["x"], columns["y"]), (columns["y"], columns["x"])):
        text, span = axis.heading
        if axis.unit.dimension != LENGTH if axis.unit else text.endswith((")", "]", "\uff09")):
            hint = _PROJECT if re.search("deg|°|lat|lon", text, re.IGNORECASE) else "Use m, mm, cm, km or ft."
            raise MistakeError(span, f"'{text}' does not have a unit of length", hint)
        if not axis.unit and other.unit and other.unit.dimension == LENGTH and other.unit.factor != 1:
            raise MistakeError(span, f"'{text}' has no unit, but '{other.heading.text}' has", "Give both their unit.")


def _fits(row: list[_Cell], header: list[_Cell], columns: dict[str, _Column], problems: Problems) -> bool:
    """Whether the row is a place whose cells line up with the header."""
    if row[0].text.startswith("#") and not any(_quantity(_cells([row], columns[axis])[0].text) for axis in "xy"):
        return False
    first = min(column.number for column in columns.values())  # row numbers often stand to the left, unheaded
    for number, cell in enumerate(row[first:], first):
        if cell.text and (number >= len(header) or not header[number].text):
            hint = "Name the column. If commas separate the cells, a number with a decimal comma needs quotes."
            problems.error(cell.span, f"'{cell.text}' is in a column with no heading", hint)
            return False
    return True


def _cells(rows: Sequence[list[_Cell]], column: _Column) -> list[_Cell]:
    return [row[min(column.number, len(row) - 1)] for row in rows]


def _names(cells: Sequence[_Cell], stem: str, problems: Problems) -> list[str]:
    names: list[str] = []
    first: dict[str, Span] = {}
    for text, span in cells:
        words = _words(text)
        name = words if is_name(words) else f"{stem}_{words}"
        if not words:
            problems.error(span, "this place has no name", "Give it one with a letter or digit in it.")
        elif words.lower() in ("total", "totals", "grand_total", "subtotal", "sum", "average"):
            problems.error(span, f"'{text}' looks like a summary, not a place", "Remove the row, or rename the place.")
        elif first.setdefault(name, span) is not span:
            problems.error(span, f"the name {name} is already used on {first[name].place_seen_from(span)}")
        names.append(name)
    return names


def _quantity(text: str) -> _Quantity | None:
    match = _QUANTITY.fullmatch(text.translate(_MINUS_SIGNS))
    if not match:
        return None
    unit = _unit(match[4])
    marks = "".join(mark for mark, form in _WITH_DECIMAL_MARK.items() if form.fullmatch(match[2]))
    return _Quantity(match[1], match[2], match[3] or "", unit, marks) if marks and (unit or not match[4]) else None


def _decimal_marks(cells: Sequence[_Cell]) -> str:
    """The marks that these cells prove to be in use."""
    return "".join({found.marks for cell in cells if (found := _quantity(cell.text)) and len(found.marks) == 1})


def _values(column: _Column, cells: Sequence[_Cell], marks: str, problems: Problems) -> dict[int, Value]:
    """By row. A column holds one sort of value, so that a mistyped number does not pass as text."""
    is_axis = column.key in ("x", "y")
    filled = {row: cell for row, cell in enumerate(cells) if is_axis or cell.text.lower() not in _NO_VALUE}
    found = [quantity for cell in filled.values() if (quantity := _quantity(cell.text))]
    if column.is_text or not (is_axis or column.unit):
        if not column.is_text and filled and all(cell.text.lower() in _TRUTH for cell in filled.values()):
            return {row: (_TRUTH[cell.text.lower()], PLAIN) for row, cell in filled.items()}
        are_codes = any(re.fullmatch("0[0-9]+", cell.text) for cell in filled.values())
        if column.is_text or are_codes or not found or 2 * len(found) < len(filled):
            return {row: (cell.text, PLAIN) for row, cell in enumerate(cells) if cell.text}
    units = [quantity.unit for quantity in found if quantity.unit]
    dimension = LENGTH if is_axis else (column.unit or (units[0] if units else parse_unit(""))).dimension
    # A bare number among cells in other units could be in either.
    plain = Unit(Decimal(1), dimension)
    bare = column.unit or (plain if all(unit == plain for unit in units if unit.dimension == dimension) else None)
    marks = "".join({*marks, *_decimal_marks(cells)})
    is_settled = marks == _decimal_marks(cells) and len(marks) == 1  # by this very column
    values: dict[int, Value] = {}
    for row, cell in filled.items():
        with problems.caught():
            values[row] = _in_si(cell, column.key, dimension, bare, marks, is_settled), dimension
    return values


def _in_si(cell: _Cell, key: str, dimension: Dimension, bare: Unit | None, marks: str, is_settled: bool) -> float:
    is_axis, quantity = key in ("x", "y"), _quantity(cell.text)
    as_text = "" if is_axis else f"If the column is text, head it '{key} (text)'."
    if not quantity:
        message = f"{key} is '{cell.text}', which is not a number with a known unit or none"
        raise MistakeError(cell.span, message if cell.text else f"this place has no {key}", as_text)
    unit = quantity.unit or bare
    if not unit:
        raise MistakeError(cell.span, f"'{cell.text}' has no unit, though others in its column have", "Add its unit.")
    if unit.dimension != dimension:
        message = f"{key} must be {describe(dimension)}, but '{cell.text}' is {describe(unit.dimension)}"
        raise MistakeError(cell.span, message, _PROJECT if is_axis and unit.dimension.radian else as_text)
    mark, digits = quantity.marks[0], quantity.digits
    if _EITHER_WAY.fullmatch(digits):
        mark = marks if is_settled and not quantity.exponent else digits[-4]
        if marks != mark and not quantity.exponent:
            hint = f"Write {digits.replace(mark, '')} for thousands, or {digits}0 for a decimal."
            raise MistakeError(cell.span, f"'{cell.text}' is ambiguous: '{mark}' may mark thousands or decimals", hint)
    number = re.sub(f"[^0-9{mark}]", "", digits).replace(mark, ".")
    value = float(Decimal(quantity.sign + number + quantity.exponent) * unit.factor) if len(number) < 400 else math.inf
    if not math.isfinite(value) or (is_axis and abs(value) > limits.COORDINATE_METRES):
        hint = f"Positions lie within {limits.COORDINATE_METRES:,.0f} m of the origin." if is_axis else ""
        raise MistakeError(cell.span, f"'{cell.text}' is too large", hint)
    return value
