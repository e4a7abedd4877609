"""Where a mission lies on Earth: its plane is an azimuthal equidistant projection of WGS 84 about its origin."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from teamsmith.model.geometry import Point

if TYPE_CHECKING:
    from teamsmith.model.track import Floats


class LatLon(NamedTuple):
    """In degrees."""

    latitude: float
    longitude: float


@cache
def _projection(origin: LatLon) -> Any:
    from pyproj import Proj

    return Proj(proj="aeqd", lat_0=origin.latitude, lon_0=origin.longitude, ellps="WGS84")


def point_at(latitude: float, longitude: float, *origin: float) -> Point:
    return Point(*_projection(LatLon(*origin))(longitude, latitude))


def to_plane(origin: LatLon, degrees: "Floats") -> "Floats":
    """From rows of longitude and latitude to rows of metres east and north."""
    import numpy as np

    return np.column_stack(_projection(origin)(degrees[:, 0].tolist(), degrees[:, 1].tolist()))


def to_earth(origin: LatLon, metres: "Floats") -> "Floats":
    """The other way."""
    import numpy as np

    return np.column_stack(_projection(origin)(metres[:, 0].tolist(), metres[:, 1].tolist(), inverse=True))
