"""Finds where on Earth a mission lies, before anything is placed."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from teamsmith.dsl.checks.drawn import features_from, file_of, places_from
from teamsmith.dsl.checks.properties import one_value, possible_values, without_repeats
from teamsmith.dsl.checks.variables import check_variables
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.operations import in_degrees
from teamsmith.dsl.expressions.scope import Scope
from teamsmith.dsl.readers.geography.features import EXPORT, Position
from teamsmith.dsl.syntax.nodes import Application, Node, Phrase, Statement, Word
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.dsl.syntax.vocabulary import AREAS, LISTS, SETTABLE
from teamsmith.model import limits
from teamsmith.model.expressions import Call, Constant
from teamsmith.model.geography import LatLon
from teamsmith.model.track import Floats

_EARTH_RADIUS = 6_371_000.0  # m
_ORDER = "GeoJSON and KML put the longitude first, and latlon(...) puts the latitude first."


class _Located(NamedTuple):
    title: str
    span: Span
    positions: Sequence[Position]
    varies: bool = False


def find_origin(scope: Scope, statements: Sequence[Statement], overrides: Mapping[str, str]) -> LatLon | None:
    """None if nothing is placed on Earth. Mistakes in files and formulas are left to the checks of their statements."""
    # A const can be a point, and a point can read a const, so they are tried out apart.
    trial = Scope(Problems(), data_files=scope.data_files, files_read=scope.files_read)
    check_variables(trial, [each for each in statements if each.kind in SETTABLE], overrides)
    constants = {each.label: _as_set(trial, each, overrides) for each in statements if each.kind == "const"}
    located: list[_Located] = []
    for item in _within([*(each for each in statements if each.kind != "const"), *filter(None, constants.values())]):
        trial.problems = Problems()
        with trial.problems.caught():
            located += _locate(trial, item)
    given, errors = _given_origin(scope, trial, statements, constants), scope.problems.errors
    for each in located:
        with scope.problems.caught():
            _check_range(each)
    if not located:
        return None
    positions = np.unique(
        np.concatenate([each.positions for each in located if not each.varies] or [located[0].positions]), axis=0
    )
    if scope.problems.errors == errors:
        directions = _directions(positions)
        central = positions[np.linalg.norm(directions - np.median(directions, axis=0), axis=1).argmin()]
        if _are_near(scope, located, central, "the rest of the mission") and (
            given is None or _are_near(scope, located, np.array(given), "the origin")
        ):
            return LatLon(*given[::-1]) if given else _middle(positions, central)
    scope.problems.stop_if_any_error()  # nothing can be placed
    return None


def _as_set(trial: Scope, constant: Statement, overrides: Mapping[str, str]) -> Node | None:
    if "latlon" in (text := overrides.get(constant.label, "")):
        with trial.problems.caught():
            return next((one_value(each) for each in parse(Source("--set", f"value {text}")).properties), None)
    return constant.value


def _within(items: Iterable[Statement | Phrase | Node]) -> Iterator[Statement | Phrase | Node]:
    waiting = list(items)
    while waiting:
        yield (item := waiting.pop())
        if isinstance(item, Statement):
            waiting += filter(None, (item.value, *item.clauses, *item.body))
        else:
            waiting += (
                part for name in ("values", "arguments", "items", "operands") for part in getattr(item, name, ())
            )


def _locate(trial: Scope, item: Statement | Phrase | Node) -> Iterator[_Located]:
    if isinstance(item, Application) and isinstance(item.function, Word) and item.function.text == "latlon":
        latitude, longitude = in_degrees(Compiler(trial, SETTINGS).operands(item.arguments), item.span)
        both = Call(function="list", arguments=(longitude.expression, latitude.expression))
        positions = [tuple(value) for value, _ in possible_values(trial, both, item.span)]
        yield _Located("this point", item.span, positions, any(type(each) is not Constant for each in both.arguments))
    elif isinstance(item, Statement) and item.kind in AREAS and item.clause("from"):
        for feature in features_from(trial, item):
            if corners := [corner for rings in feature.polygons for ring in rings for corner in ring]:
                yield _Located(feature.title, file_of(item).span, corners)
    elif isinstance(item, Statement) and item.kind in LISTS and item.clause("from"):
        for place in (each for each in places_from(trial, item) if each.is_in_degrees):
            yield _Located(f"the place {place.name}", file_of(item).span, [place.position])


def _given_origin(
    scope: Scope, trial: Scope, statements: Sequence[Statement], constants: Mapping[str, Node | None]
) -> Position | None:
    worlds = (each for each in statements if each.kind == "world")
    for phrase in list(
        without_repeats(scope, (p for each in worlds for p in each.properties if p.word.text == "origin"))
    ):
        with scope.problems.caught():
            node = one_value(phrase)
            written = constants.get(node.text) or node if isinstance(node, Word) else node
            found = list(_locate(Scope(scope.problems, trial.symbols, ranges=trial.ranges), written))
            if not found or found[0].varies:
                hint = "Write it like this: origin latlon(40.93 deg, 24.41 deg)"
                raise MistakeError(node.span, "the origin is one fixed latitude and longitude", hint)
            return found[0].positions[0]
    return None


def _check_range(located: _Located) -> None:
    for longitude, latitude in located.positions:
        if abs(latitude) <= 90 and abs(longitude) <= 360:
            continue
        message = f"{located.title} has the latitude {latitude:.10g} and the longitude {longitude:.10g}"
        if abs(longitude) <= 90 and abs(latitude) <= 360:
            raise MistakeError(located.span, f"{message}, which look swapped", _ORDER)
        if located.span.text.startswith('"') and 360 < max(abs(longitude), abs(latitude)) < math.inf:
            message = f"this file looks projected: {located.title} is at {longitude:.10g}, {latitude:.10g}"
            raise MistakeError(located.span, f"{message}, which are not degrees", EXPORT)
        raise MistakeError(located.span, f"{message}, which is nowhere on Earth", "Give both in degrees.")


def _are_near(scope: Scope, located: Sequence[_Located], anchor: Floats, what: str) -> bool:
    """Of each file, only the first that is not gets an error."""
    positions = np.concatenate([each.positions for each in located])
    owners = np.repeat(range(len(located)), [len(each.positions) for each in located])
    distances, swapped = _distances(positions, anchor), _distances(positions[:, ::-1], anchor)
    far = {located[owners[row]].span: row for row in np.flatnonzero(distances > limits.GEOGRAPHY_METRES)[::-1]}
    for span, row in far.items():
        message = f"{located[owners[row]].title} lies {distances[row] / 1000:,.0f} km from {what}"
        message += f", which is at latitude {anchor[1]:.4f}, longitude {anchor[0]:.4f}"
        if swapped[row] <= limits.GEOGRAPHY_METRES:
            scope.problems.error(span, f"{message}: latitude and longitude look swapped, here or there", _ORDER)
        else:
            scope.problems.error(span, message, f"All must lie within {limits.GEOGRAPHY_METRES / 1000:.0f} km.")
    return not far


def _directions(positions: Floats) -> Floats:
    """From the centre of the Earth, so that the date line is nothing special."""
    longitude, latitude = np.radians(positions).T
    return np.column_stack(
        (np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude))
    )


def _distances(positions: Floats, anchor: Floats) -> Floats:
    cosines = (_directions(positions) * _directions(anchor[None])).sum(axis=1)
    return np.asarray(_EARTH_RADIUS * np.arccos(cosines.clip(-1, 1)))


def _middle(positions: Floats, central: Floats) -> LatLon:
    offsets = (positions - central + 180) % 360 - 180
    longitude, latitude = (central + (offsets.min(axis=0) + offsets.max(axis=0)) / 2).tolist()
    return LatLon(round(latitude, 6) + 0.0, round(math.remainder(longitude, 360), 6) + 0.0)
