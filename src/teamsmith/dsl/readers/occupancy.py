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
_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF")
IMAGE_SUFFIXES = (".pgm", ".ppm", ".pbm", ".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff")
_SAVED_UNKNOWN, _BLUR_OF_JPEG = 205, 15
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


class _Picture(NamedTuple):
    greys: NDArray[np.uint8]
    opaque: Cells | None  # if there is transparency
    blur: int  # by which compression may have changed a grey


class Map(NamedTuple):
    image: Path
    outlines: tuple[Shape, ...]  # in metres. They never cross, and a point inside an odd number of them is free
    yaw: float


def read_map(path: Path) -> Map:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"{path} is an image, which has no scale. Name the map's YAML file instead.")
    try:
        settings = _settings(_entries(read_source(path).text))
        image = _find_image(path.parent, settings.image)
        picture = _read_image(image)
        if not (rings := outlines_of(_free_cells(picture, settings), settings.resolution)):
            is_transparent = picture.opaque is not None and not picture.opaque.all()
            advice = _PAINT if is_transparent else "Check negate, mode and free_thresh."
            raise MapError(f"the map has no free space. {advice}")
        return Map(image, tuple(_in_world(ring, settings) for ring in rings), settings.yaw)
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


def _read_image(path: Path) -> _Picture:
    from PIL import Image, UnidentifiedImageError

    too_large = f"larger than the limit of {limits.MAP_CELLS:,} cells. Crop it, or use a coarser resolution."
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            if image.width * image.height > limits.MAP_CELLS:
                raise MapError(f"its image {path} ({image.width} x {image.height}) is {too_large}")
            return _Picture(*_channels(image), _BLUR_OF_JPEG if image.format in ("JPEG", "MPO") else 0)
    except Image.DecompressionBombError:
        raise MapError(f"its image {path} is {too_large}") from None
    except UnidentifiedImageError:
        raise MapError(f"its image {path} is not a PGM, PNG, BMP, JPEG or TIFF file") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise MapError(f"its image {path} is damaged or unreadable: {error}") from None


def _channels(image: "Image") -> tuple[NDArray[np.uint8], Cells | None]:
    if image.mode.startswith(("I", "F")):  # 16-bit grey, which Pillow would clip rather than scale
        if (deep := np.asarray(image)).dtype.kind == "f" or deep.min() < 0 or deep.max() >> 16:
            raise ValueError("its greys are not whole numbers of 8 or 16 bits")
        return (deep >> 8).astype(np.uint8), deep != image.info["transparency"] if image.has_transparency_data else None
    if not image.has_transparency_data:
        return np.asarray(image.convert("L")), None
    greys, alphas = map(np.asarray, image.convert("RGBA").convert("LA").split())
    return greys, alphas == 255


def _free_cells(picture: _Picture, settings: _Settings) -> Cells:
    """Row 0 is the southern one. A grey on a threshold goes as in nav2's map server, which has single precision."""
    grey = np.arange(256, dtype=np.float32)
    if settings.mode == "raw":  # percentages, and unknown above 100
        passable = (grey / 100 <= settings.occupied_thresh) & (grey < 100)
    else:
        occupancy = grey / 255 if settings.negate else 1 - grey / 255
        passable = occupancy <= settings.free_thresh
        if settings.mode == "scale":  # between the thresholds a cell is known, and only costly
            passable |= occupancy < settings.occupied_thresh
        if settings.mode == "trinary" or picture.opaque is None:
            # With nav2's free_thresh of 0.25, the thresholds alone would open everything unexplored.
            passable &= abs((255 - grey if settings.negate else grey) - _SAVED_UNKNOWN) > picture.blur
    free: Cells = passable[picture.greys] if picture.opaque is None else passable[picture.greys] & picture.opaque
    return free[::-1]


def _in_world(ring: Ring, settings: _Settings) -> Shape:
    cos, sin = math.cos(settings.yaw), math.sin(settings.yaw)
    corners = settings.resolution * ring @ np.array([[cos, sin], [-sin, cos]]) + settings.origin
    if np.abs(corners).max() > limits.COORDINATE_METRES:
        raise MapError(f"the map reaches past {limits.COORDINATE_METRES:,.0f} m. Check origin and resolution.")
    return Shape(corners=tuple(Point(x, y) for x, y in corners.round(9).tolist()))
