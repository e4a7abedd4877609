"""Reads KML, and the KML in a KMZ."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from teamsmith.dsl.readers.geography.features import Feature, Ring, tidied
from teamsmith.dsl.syntax.source import Source, decode
from teamsmith.model import limits
from teamsmith.support.errors import Diagnostic, InputError, ModelError


def unpack_kmz(path: Path) -> Source:
    """Its doc.kml, or else its first KML file."""
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} {'is not a ZIP archive, as a KMZ file is' if path.exists() else 'does not exist'}")
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if re.search(r"(^|/)[^./][^/]*\.kml$", name.lower())]
            if not names:
                raise InputError(f"{path} holds no KML file")
            with archive.open(name := "doc.kml" if "doc.kml" in names else names[0]) as file:
                data = file.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot unpack {path}: {error}") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"unpacked, {path} is larger than the limit of {limits.FILE_BYTES >> 20} MiB")
    return Source(f"{path}/{name}", decode(data))


def read_kml(source: Source) -> list[Feature]:
    root, features = _parse(source), []
    for number, (placemark, folders) in enumerate(_placemarks(root, ()), 1):
        features.append(feature := Feature(tidied(placemark.findtext("name", "")), number, folders))
        try:
            _add(feature, placemark)
        except ValueError as error:
            raise InputError(f"in {source.name}, {feature.title} {error}") from None
    if not features and root.find(".//NetworkLink") is not None:
        hint = "Open it in Google Earth, and save the places themselves."
        raise InputError(
            f"{source.name} has only a link to another file (a NetworkLink), which is not followed. {hint}"
        )
    return features


def _parse(source: Source) -> Element:
    """Namespaces are dropped: there are several for KML, and some programs use prefixes that they never declare."""

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{source.name} declares XML entities, which are never expanded. Remove its DOCTYPE.")

    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")  # the text is decoded already
    parser.StartElementHandler = lambda tag, _: builder.start(tag.rpartition(":")[2], {})
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    text = source.text.lstrip()
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        line = error.lineno + source.text.count("\n", 0, len(source.text) - len(text))
        message, shown = f"the XML is broken here: {expat.ErrorString(error.code)}", source.text.split("\n")[line - 1]
        raise ModelError([Diagnostic("error", message, source.name, line, error.offset + 1, 1, shown)]) from None
    return builder.close()


def _placemarks(element: Element, folders: tuple[str, ...]) -> Iterator[tuple[Element, tuple[str, ...]]]:
    if element.tag == "Placemark":
        yield element, folders
    elif element.tag in ("kml", "Document", "Folder"):
        if len(folders) > limits.NESTING + 1:  # besides <kml> and its document
            raise RecursionError
        inside = (*folders, tidied(element.findtext("name", "")))
        for child in element:
            yield from _placemarks(child, inside)


def _add(feature: Feature, holder: Element) -> None:
    for geometry in holder:
        if geometry.tag == "MultiGeometry":
            _add(feature, geometry)
        elif geometry.tag == "Point":
            feature.points += _positions(geometry)
        elif geometry.tag == "LineString":
            feature.add_path(_positions(geometry))
        elif geometry.tag == "LinearRing":
            feature.polygons.append([_positions(geometry)])
        elif geometry.tag == "Polygon":
            holes = [_positions(ring) for ring in geometry.iterfind("innerBoundaryIs/LinearRing")]
            feature.polygons.append([_positions(geometry, "outerBoundaryIs/LinearRing/coordinates"), *holes])


def _positions(geometry: Element, path: str = "coordinates") -> Ring:
    positions = []
    for written in re.sub(" ?, ?", ",", tidied(geometry.findtext(path, ""))).split():
        try:
            longitude, latitude, *height = map(float, written.split(","))
            if len(height) > 1:  # as with decimal commas
                raise ValueError
        except ValueError:
            raise ValueError(f"has {written[:60]!r} where longitude,latitude belongs, as in 24.409,40.93") from None
        positions.append((longitude, latitude))
    return positions
