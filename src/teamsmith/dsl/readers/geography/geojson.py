"""Reads GeoJSON."""

import json
import re
from typing import Any

from teamsmith.dsl.readers.geography.features import EXPORT, Feature, Position, tidied
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.support.errors import InputError, ModelError

_WGS_84 = re.compile(r"CRS:?84|\b(4326|4979)\b", re.IGNORECASE)  # the last has heights too


def read_geojson(source: Source) -> list[Feature]:
    try:
        document = json.loads(source.text, parse_int=float)
    except json.JSONDecodeError as error:
        span = Span(source, error.pos, error.pos + 1)
        raise ModelError([span.diagnostic("error", f"the JSON is broken here: {error.msg}")]) from None
    entries = document.get("features", [document]) if isinstance(document, dict) and "type" in document else None
    if not isinstance(entries, list):
        raise InputError(f"{source.name} is not GeoJSON, which has a 'type' such as FeatureCollection at its top")
    if (crs := document.get("crs")) and not _WGS_84.search(json.dumps(crs)):
        code = re.search(r"EPSG\D{1,20}(\d{4,6})\b", json.dumps(crs), re.IGNORECASE)
        system = f"EPSG:{code[1]}" if code else "its own"
        raise InputError(f"{source.name} is projected, or not in WGS 84: its CRS is {system}. {EXPORT}")
    features = []
    for number, entry in enumerate(entries, 1):
        features.append(feature := Feature("", number))
        try:
            feature.name = _name(entry)
            _add(feature, entry["geometry"] if entry["type"] == "Feature" else entry)
        except KeyError as error:
            raise InputError(f"in {source.name}, {feature.title} has no {error}") from None
        except (TypeError, AttributeError):
            raise InputError(f"in {source.name}, {feature.title} is not laid out as GeoJSON has it") from None
        except ValueError as error:
            raise InputError(f"in {source.name}, {feature.title} {error}") from None
    return features


def _name(entry: Any) -> str:
    properties = entry.get("properties") or {}
    named = (value for wanted in ("name", "id") for key, value in properties.items() if key.strip().lower() == wanted)
    name = next((each for each in (*named, entry.get("id")) if each != "" and type(each) in (str, float)), "")
    return tidied(name) if isinstance(name, str) else f"{name:.15g}"


def _add(feature: Feature, geometry: Any) -> None:
    if geometry is None:
        return
    if (kind := geometry["type"]) == "GeometryCollection":
        for member in geometry["geometries"]:
            _add(feature, member)
        return
    if (single := kind.removeprefix("Multi")) not in ("Point", "LineString", "Polygon"):
        raise ValueError(f"is of the type {kind[:60]!r}, which GeoJSON does not have")
    for part in filter(None, [geometry["coordinates"]] if kind == single else geometry["coordinates"]):
        if single == "Point":
            feature.points.append(_position(part))
        elif single == "LineString":
            feature.add_path(list(map(_position, part)))
        else:
            feature.polygons.append([list(map(_position, ring)) for ring in part])


def _position(written: Any) -> Position:
    match written:
        case [float(longitude), float(latitude), *_]:
            return longitude, latitude
    raise ValueError(f"has {json.dumps(written):.60} where two numbers belong: [longitude, latitude]")
