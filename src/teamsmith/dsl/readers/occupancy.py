"""Reads a ROS occupancy map as the outlines of its free space."""

import math
import re
import warnings
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teamsmith.dsl.readers.outlines import Cells, MapError, Ring, outlines_of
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
_PAINT = "Transparent cells count as unknown, so save the image with a white floor and no transparency."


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
        sums, opaque = _read_image(image)
        if not (rings := outlines_of(_free_cells(sums, opaque, settings), settings.resolution)):
            is_transparent = opaque is not None and not opaque.all()
            advice = _PAINT if is_transparent else "Check negate, mode and free_thresh."
            raise MapError(f"the map has no free space. {advice}")
        return image, tuple(_in_world(ring, settings) for ring in rings)
    except MapError as error:
        raise InputError(f"{path}: {error}") from None


def _entries(text: str) -> dict[str, str | list[str]]:
    import yaml

    try:
        # Composing builds no objects, so tags do nothing. ROS takes tabs as spaces, which PyYAML refuses.
        root = yaml.compose(re.sub("[\t\xa0]", " ", text), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MapError(f"the YAML is broken{line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise MapError("this cannot be read as YAML") from None
    if not isinstance(root, yaml.MappingNode):
        raise MapError("this is not a map's YAML, which has lines such as 'resolution: 0.05'")

    def text_of(node: object) -> str:
        return str(node.value).strip() if isinstance(node, yaml.ScalarNode) else ""

    entries: dict[str, str | list[str]] = {}
    for key, node in root.value:
        name = text_of(key).lower()
        if name in entries and name in (*_REQUIRED, "mode"):
            raise MapError(f"'{name}' is given twice")
        entries[name] = [text_of(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else text_of(node)
    return entries


def _settings(entries: dict[str, str | list[str]]) -> _Settings:
    for key in _REQUIRED:
        if not entries.get(key):
            near = closest(key, entries.keys() - _REQUIRED)
            raise MapError(f"'{key}' is missing." + (f" Is '{near}' meant to be it?" if near else ""))
    origin, negate = entries["origin"], str(entries["negate"]).lower()
    mode = str(entries.get("mode", "trinary")).lower()
    if not isinstance(origin, list) or len(origin) != 3:
        raise MapError("origin must be three numbers, [x, y, yaw], with decimal points")
    if negate not in _NEGATE:
        raise MapError(f"negate must be 0 or 1, not '{negate}'")
    if mode not in _MODES:
        raise MapError(f"'{mode}' is not a mode. {suggest(mode, _MODES)}")
    if "nan" in origin[2].lower():  # as ROS 1's map_saver can write it
        raise MapError(
            f"the yaw, which is the third number of origin, is {origin[2]}. Write 0 if the map is not turned."
        )
    x, y, yaw = (_number("origin", item, -limits.COORDINATE_METRES, limits.COORDINATE_METRES) for item in origin)
    occupied, free = (_number(key, entries[key], 0, 1) for key in ("occupied_thresh", "free_thresh"))
    if free > occupied:
        raise MapError(f"free_thresh ({free:g}) is above occupied_thresh ({occupied:g})")
    resolution = _number("resolution", entries["resolution"], 0.0001, 10_000)
    return _Settings(str(entries["image"]), resolution, Point(x, y), yaw, _NEGATE[negate], occupied, free, mode)


def _number(key: str, text: str | list[str], least: float, most: float) -> float:
    try:
        value = float(str(text))
    except ValueError:
        hint = " A decimal has a point, never a comma." if "," in text else ""
        raise MapError(f"{key} must be a number, not '{text}'.{hint}") from None
    if not least <= value <= most:
        raise MapError(f"{key} must be from {least:g} to {most:g}, not {text}")
    return value


def _find_image(folder: Path, written: str) -> Path:
    named = folder / written.replace("\\", "/")
    # Savers write absolute paths, which no longer hold once the two files are copied elsewhere.
    beside = [folder / named.name] if PureWindowsPath(written).root else []
    try:
        return next(path for path in (named, *beside) if path.is_file())
    except (StopIteration, OSError):
        raise MapError(f"its image {named} does not exist, or is not a file") from None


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
                raise MapError(f"its image {path} ({image.width} x {image.height}) is {too_large}")
            return _channels(image)
    except Image.DecompressionBombError:
        raise MapError(f"its image {path} is {too_large}") from None
    except UnidentifiedImageError:
        raise MapError(f"its image {path} is not a PGM, PNG or BMP file") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise MapError(f"its image {path} is damaged or unreadable: {error}") from None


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


def _in_world(ring: Ring, settings: _Settings) -> Shape:
    cos, sin = math.cos(settings.yaw), math.sin(settings.yaw)
    corners = settings.resolution * ring @ np.array([[cos, sin], [-sin, cos]]) + settings.origin
    if np.abs(corners).max() > limits.COORDINATE_METRES:
        raise MapError(f"the map reaches past {limits.COORDINATE_METRES:,.0f} m. Check origin and resolution.")
    return Shape(corners=tuple(Point(x, y) for x, y in corners.round(9).tolist()))
