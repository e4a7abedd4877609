"""Reads a geographic file in the format that its ending names."""

from pathlib import Path

from teamsmith.dsl.readers.geography.features import Drawing
from teamsmith.dsl.readers.geography.geojson import read_geojson
from teamsmith.dsl.readers.geography.kml import read_kml, unpack_kmz
from teamsmith.dsl.syntax.source import read_source
from teamsmith.support.errors import InputError


def read_drawing(path: Path) -> Drawing:
    try:
        match path.suffix.lower():
            case ".geojson" | ".json":
                return Drawing(read_geojson(read_source(path)))
            case ".kml":
                return Drawing(read_kml(read_source(path)))
            case ".kmz":
                return Drawing(read_kml(unpack_kmz(path)))
    except RecursionError:
        raise InputError(f"what {path} holds is nested too deeply") from None
    raise InputError(f"{path} is not a .geojson, .json, .kml or .kmz file. Export it as GeoJSON, in EPSG:4326.")
