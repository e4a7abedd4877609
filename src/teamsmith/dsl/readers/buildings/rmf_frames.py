"""Finds how each level of a traffic-editor file turns from the pixels of its drawing into metres."""

import cmath
from collections import Counter
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from teamsmith.dsl.readers.buildings.plan import BuildingError
from teamsmith.dsl.readers.buildings.rmf_format import BuildingMap, Level
from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.support.errors import listed, suggest

_SYSTEMS = ("reference_image", "cartesian_meters")
_COMPARED_FIDUCIALS = 30  # each is compared with each other
_TINY = 1e-6

_Pairs = list[tuple[complex, complex]]  # a fiducial on the reference level, and the same one on another


class Frame(NamedTuple):
    factor: complex = 1  # scales and turns
    offset: complex = 0
    y_sign: int = -1  # a drawing's y runs down
    is_aligned: bool = True  # with the reference level

    def in_metres(self, x: float, y: float, element: str) -> Point:
        place = self.factor * complex(x, self.y_sign * y) + self.offset
        if not (abs(place.real) <= limits.COORDINATE_METRES and abs(place.imag) <= limits.COORDINATE_METRES):
            raise BuildingError(f"{element} lies past the limit of {limits.COORDINATE_METRES:,.0f} m. Check the scale.")
        return Point(place.real, place.imag)


def frames_of(building: BuildingMap, reference: str, remarks: list[str]) -> dict[str, Frame]:
    system, levels = building.coordinate_system, building.levels
    if system in ("wgs84", "web_mercator"):
        raise BuildingError(
            f"its coordinate_system is {system}, and places on the globe cannot be used as positions. "
            "Convert it to cartesian_meters."
        )
    if system not in _SYSTEMS:
        raise BuildingError(f"{system!r:.60} is not a coordinate_system. {suggest(system, _SYSTEMS)}")
    if system == "cartesian_meters":
        return dict.fromkeys(levels, Frame(y_sign=1))
    marks = _fiducials(levels[reference])
    shared = {
        name: [(marks[mark], place) for mark, place in _fiducials(level).items() if mark in marks]
        for name, level in levels.items()
    }
    fits = {name: fit for name, pairs in shared.items() if (fit := _fit(pairs))}
    measured = next((name for name in (reference, *fits) if levels[name].measurements), None)
    if measured is None:
        raise _no_scale(reference, "")
    scale = _scale(measured, levels[measured])
    if measured != reference:
        scale /= abs(fits[measured])
        remarks.append(f"Level {reference} has no measurement, so its scale comes from level {measured}.")
    frames = {}
    for name, level in levels.items():
        if name == reference or not (level.vertices or name in fits):
            frames[name] = Frame(scale)
        elif name in fits or level.measurements:
            factor, pairs = scale * fits[name] if name in fits else _scale(name, level), shared[name]
            offset = sum(scale * there - factor * here for there, here in pairs) / max(1, len(pairs))
            frames[name] = Frame(factor, offset, is_aligned=name in fits)
        else:
            raise _no_scale(name, f", or two fiducials that level {reference} has too")
    if loose := [name for name, frame in frames.items() if not frame.is_aligned]:
        remarks.append(
            f"Levels that share fewer than two fiducials with {reference} are scaled by their own measurements, "
            f"and may not line up with it: {listed(loose)}."
        )
    return frames


def _no_scale(level: str, other_way: str) -> BuildingError:
    return BuildingError(
        f"level {level} is in pixels and has no scale. Add a measurement in traffic-editor{other_way}."
    )


def _scale(name: str, level: Level) -> float:
    """Metres per pixel."""
    scales = []
    for number, measurement in enumerate(level.measurements):
        start, end = level.vertices[measurement.start], level.vertices[measurement.end]
        if (pixels := abs(complex(end.x - start.x, end.y - start.y))) < _TINY:
            raise BuildingError(f"level {name}, measurement {number} has both its ends in one place")
        if measurement.distance < _TINY:
            raise BuildingError(f"level {name}, measurement {number} needs a distance above 0")
        scales.append(measurement.distance / pixels)
    return fmean(scales)


def _fiducials(level: Level) -> dict[str, complex]:
    """A name that is used twice marks no one place."""
    uses = Counter(mark.name for mark in level.fiducials)
    return {mark.name: complex(mark.x, -mark.y) for mark in level.fiducials if uses[mark.name] == 1}


def _fit(pairs: _Pairs) -> complex | None:
    """The factor from a level's pixels to the reference level's: the mean stretch and turn, as Open-RMF has them."""
    spans = ((a[0] - b[0], a[1] - b[1]) for a, b in combinations(pairs[:_COMPARED_FIDUCIALS], 2))
    ratios = [here / there for there, here in spans if min(abs(here), abs(there)) > _TINY]
    if not ratios:
        return None
    return cmath.rect(1 / fmean(map(abs, ratios)), -cmath.phase(sum(ratio / abs(ratio) for ratio in ratios)))
