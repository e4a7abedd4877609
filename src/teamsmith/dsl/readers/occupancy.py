"""Reads a ROS occupancy map as the outlines of its free space."""

import math
import re
import warnings
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teamsmith.dsl.syntax.source import read_source
from teamsmith.model import limits
from teamsmith.model.geometry import Point, Shape
from teamsmith.support.errors import InputError, closest, suggest

if TYPE_CHECKING:
    from PIL.Image import Image


_REQUIRED = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")
_NEGATE = {"0": False, "false": False, "no": False, "off": False, "1": True, "true": True, "yes": True, "on": True}
_SAVED_UNKNOWN = 205
_FINE_CELL = 0.06  # metres; no robot fits through one such cell
_TOLERANCES = (1.01, 1.5, 2.01)  # cells; the first is just enough to flatten a bump of one
_COARSE_CELL = 0.1  # metres
_FEW_CORNERS = 1_000
_MANY_CORNERS = limits.ROADMAP_CORNERS // 3

Cells = NDArray[np.bool_]
Ring = NDArray[np.float64]  # corners in cells, with the first repeated at the end


class _MapError(Exception):
    """The cause, to which `read_map` adds the file."""


class _Settings(NamedTuple):
    image: str
    resolution: float
    origin: Point
    yaw: float
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: str


def read_map(path: Path) -> tuple[Path, tuple[Shape, ...]]:
    """Its image's file, and outlines in metres that never cross. A point inside an odd number of them is free."""
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise InputError(f"{path} is an image, which has no scale. Name the map's YAML file instead.")
    try:
        settings = _settings(_entries(read_source(path).text))
        image = _find_image(path.parent, settings.image)
        free = _free_cells(*_read_image(image), settings)
        if settings.resolution <= _FINE_CELL:
            free = _without_slits(free)
        if not free.any():
            raise _MapError("the map has no free space. Check negate, mode and free_thresh.")
        return image, tuple(_in_world(ring, settings) for ring in _simplified(_traced(free), settings.resolution))
    except _MapError as error:
        raise InputError(f"{path}: {error}") from None


def _entries(text: str) -> dict[str, str | list[str]]:
    import yaml

    try:
        # Composing builds no objects, so tags do nothing. ROS takes tabs as spaces, which PyYAML refuses.
        root = yaml.compose(re.sub("[\t\xa0]", " ", text), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise _MapError(f"the YAML is broken{line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise _MapError("this cannot be read as YAML") from None
    if not isinstance(root, yaml.MappingNode):
        raise _MapError("this is not a map's YAML, which has lines such as 'resolution: 0.05'")

    def text_of(node: object) -> str:
        return str(node.value).strip() if isinstance(node, yaml.ScalarNode) else ""

    entries: dict[str, str | list[str]] = {}
    for key, node in root.value:
        name = text_of(key).lower()
        if name in entries and name in (*_REQUIRED, "mode"):
            raise _MapError(f"'{name}' is given twice")
        entries[name] = [text_of(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else text_of(node)
    return entries


def _settings(entries: dict[str, str | list[str]]) -> _Settings:
    for key in _REQUIRED:
        if not entries.get(key):
            near = closest(key, entries.keys() - _REQUIRED)
            raise _MapError(f"'{key}' is missing." + (f" Is '{near}' meant to be it?" if near else ""))
    origin, negate = entries["origin"], str(entries["negate"]).lower()
    mode = str(entries.get("mode", "trinary")).lower()
    if not isinstance(origin, list) or len(origin) != 3:
        raise _MapError("origin must be three numbers, [x, y, yaw], with decimal points")
    if negate not in _NEGATE:
        raise _MapError(f"negate must be 0 or 1, not '{negate}'")
    if mode not in _MODES:
        raise _MapError(f"'{mode}' is not a mode. {suggest(mode, _MODES)}")
    x, y, yaw = (_number("origin", item, -limits.COORDINATE_METRES, limits.COORDINATE_METRES) for item in origin)
    occupied, free = (_number(key, entries[key], 0, 1) for key in ("occupied_thresh", "free_thresh"))
    if free > occupied:
        raise _MapError(f"free_thresh ({free:g}) is above occupied_thresh ({occupied:g})")
    resolution = _number("resolution", entries["resolution"], 0.0001, 10_000)
    return _Settings(str(entries["image"]), resolution, Point(x, y), yaw, _NEGATE[negate], occupied, free, mode)


def _number(key: str, text: str | list[str], least: float, most: float) -> float:
    try:
        value = float(str(text))
    except ValueError:
        hint = " A decimal has a point, never a comma." if "," in text else ""
        raise _MapError(f"{key} must be a number, not '{text}'.{hint}") from None
    if not least <= value <= most:
        raise _MapError(f"{key} must be from {least:g} to {most:g}, not {text}")
    return value


def _find_image(folder: Path, written: str) -> Path:
    named = folder / written.replace("\\", "/")
    # Savers write absolute paths, which no longer hold once the two files are copied elsewhere.
    beside = [folder / named.name] if PureWindowsPath(written).root else []
    try:
        return next(path for path in (named, *beside) if path.is_file())
    except (StopIteration, OSError):
        raise _MapError(f"its image {named} does not exist, or is not a file") from None


def _read_image(path: Path) -> tuple[NDArray[np.uint16], Cells | None]:
    """The sum of red, green and blue in each cell, and the opaque cells if there is transparency."""
    from PIL import Image, UnidentifiedImageError

    too_large = f"larger than the limit of {limits.MAP_CELLS:,} cells. Crop it, or use a coarser resolution."
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=("PPM", "PNG", "BMP")) as image,
        ):
            if image.width * image.height > limits.MAP_CELLS:
                raise _MapError(f"its image {path} ({image.width} x {image.height}) is {too_large}")
            return _channels(image)
    except Image.DecompressionBombError:
        raise _MapError(f"its image {path} is {too_large}") from None
    except UnidentifiedImageError:
        raise _MapError(f"its image {path} is not a PGM, PNG or BMP file") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise _MapError(f"its image {path} is damaged or unreadable: {error}") from None


def _channels(image: "Image") -> tuple[NDArray[np.uint16], Cells | None]:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        deep = np.asarray(image).astype(np.uint16)
        return 3 * (deep >> 8), deep != image.info["transparency"] if image.has_transparency_data else None
    if image.mode == "L" and not image.has_transparency_data:
        return 3 * np.asarray(image).astype(np.uint16), None
    red, green, blue, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
    return red.astype(np.uint16) + green + blue, alpha == 255 if image.has_transparency_data else None


def _free_cells(sums: NDArray[np.uint16], opaque: Cells | None, settings: _Settings) -> Cells:
    """Row 0 is the southern one."""
    grey = np.arange(3 * 255 + 1) / 3
    if settings.mode == "raw":  # percentages, and unknown above 100
        passable = (grey / 100 <= settings.occupied_thresh) & (grey < 100)
    else:
        grey = 255 - grey if settings.negate else grey
        occupancy = (255 - grey) / 255
        if settings.mode == "trinary":
            passable = occupancy < settings.free_thresh
        else:  # between the thresholds a cell is known, and only costly
            passable = (occupancy <= settings.occupied_thresh) & (occupancy < 1)
        if settings.mode == "trinary" or opaque is None:
            # With nav2's free_thresh of 0.25, the thresholds alone would open everything unexplored.
            passable &= grey != _SAVED_UNKNOWN
    free: Cells = passable[sums] if opaque is None else passable[sums] & opaque
    return free[::-1]


def _without_slits(free: Cells) -> Cells:
    """Keep the cells of free 2 x 2 blocks. Stray laser rays and pinholes in walls would cost most of the corners."""
    blocks = np.pad(free[1:, 1:] & free[1:, :-1] & free[:-1, 1:] & free[:-1, :-1], 1)
    return blocks[1:, 1:] | blocks[1:, :-1] | blocks[:-1, 1:] | blocks[:-1, :-1]


def _traced(free: Cells) -> list[Ring]:
    import contourpy

    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    grid = np.pad(free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    advice = "Clean the specks from the image, or use a coarser resolution."
    if np.count_nonzero(grid[1:] != grid[:-1]) + np.count_nonzero(grid[:, 1:] != grid[:, :-1]) > limits.MAP_CELL_EDGES:
        raise _MapError(f"the map is too intricate: its outlines pass {limits.MAP_CELL_EDGES:,} cell edges. {advice}")
    # A tie goes to the low side, so solid cells that meet only at a corner are joined: diagonal walls stay closed.
    lines = contourpy.contour_generator(z=grid, line_type="Separate").lines(0.5)
    if len(lines) > limits.MAP_OUTLINES:
        raise _MapError(
            f"the map is too intricate: it has {len(lines):,} outlines, over {limits.MAP_OUTLINES:,}. {advice}"
        )
    return [_squared(np.asarray(line), grid) + np.array([columns[0], rows[0]]) - 0.5 for line in lines]


def _squared(line: Ring, grid: Cells) -> Ring:
    """Put back the right angles that contouring cuts off, or straight walls would come out slanted."""
    points = np.round(2 * line[:-1]) / 2
    steps = np.roll(points, -1, axis=0) - points
    before, after = np.roll(steps, 1, axis=0), np.roll(steps, -1, axis=0)
    cut = np.flatnonzero(steps.all(axis=1) & (before + after == 2 * steps).all(axis=1) & ~before.all(axis=1))
    corners = points[cut] + before[cut] / 2
    x, y = corners.astype(np.int64).T
    # Where two free cells meet at a corner, squaring both would make their outlines touch.
    apart = (grid[y, x] != grid[y + 1, x + 1]) | (grid[y + 1, x] != grid[y, x + 1])
    cut = cut[apart]
    kept = (steps != before).any(axis=1)
    kept[(cut + 1) % len(points)] = False
    points[cut], kept[cut] = corners[apart], True
    ring = points[kept]
    first = np.argmax(np.square(ring - ring.mean(axis=0)).sum(axis=1))  # simplifying keeps it, so take a true corner
    return np.vstack([ring[first:], ring[: first + 1]])


def _simplified(rings: list[Ring], resolution: float) -> list[Ring]:
    import shapely

    # In a small, coarse grid one cell may be a whole corridor, and there are no corners to save.
    scale = min(1, _COARSE_CELL / resolution) if sum(map(len, rings)) <= _FEW_CORNERS else 1
    # Simplified together, so that no outline crosses another and thin walls keep both of their faces.
    # As lines, because GEOS also drops a ring's first corner, which can double the error.
    together = shapely.MultiLineString(rings)
    for tolerance in _TOLERANCES:  # ragged walls give up some accuracy, to stay within reach of the planner
        simple = together.simplify(scale * tolerance)
        if shapely.get_num_coordinates(simple) - len(rings) <= _MANY_CORNERS:
            break
    return [shapely.get_coordinates(ring) for ring in shapely.get_parts(simple)]


def _in_world(ring: Ring, settings: _Settings) -> Shape:
    cos, sin = math.cos(settings.yaw), math.sin(settings.yaw)
    corners = settings.resolution * ring[:-1] @ np.array([[cos, sin], [-sin, cos]]) + settings.origin
    if np.abs(corners).max() > limits.COORDINATE_METRES:
        raise _MapError(f"the map reaches past {limits.COORDINATE_METRES:,.0f} m. Check origin and resolution.")
    return Shape(corners=tuple(Point(x, y) for x, y in corners.round(9).tolist()))
