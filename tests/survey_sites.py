"""Surveys of sites in GeoJSON files, measured with shapely and pyproj from the exported routes."""

import json
from pathlib import Path
from typing import NamedTuple

import pyproj
import shapely

import teamsmith

SEEN_RADIUS = 29.8
DRONE = "drive { speed 3 m/s   climb 3 m/s   holonomic }   sensor camera { cone 73.4 deg }"


class Measured(NamedTuple):
    covered: float
    own_covered: float
    intrusion: float
    length: float
    area: float


def survey_of(site, folder):
    features = json.loads(Path(site).read_text(encoding="utf-8"))["features"]
    has_zones = any(each["properties"]["name"].startswith("no_fly") for each in features)
    zones = f'keep_out zones from "{site}" {{ feature "no_fly_*" }}' * has_zones
    (model := Path(folder, "site.mission")).write_text(f"""mission site {{
      duration 12 h
      world {{ region site from "{site}" {{ feature "site" }}   {zones} }}
      robot ada in site {{ {DRONE} }}
      algorithm plan = "stock:Survey" {{ spacing 40 m   height 40 m }}
      goal sweep = cover(site) {{ share 99 % }}
      metric covered = sweep.covered
    }}""")
    return teamsmith.load(model)


def measured(mission, site, folder, seed=0):
    features = json.loads(Path(site).read_text(encoding="utf-8"))["features"]
    shapes = {each["properties"]["name"]: shapely.geometry.shape(each["geometry"]) for each in features}
    middle = shapes["site"].centroid
    to_plane = pyproj.Proj(proj="aeqd", lon_0=middle.x, lat_0=middle.y, ellps="WGS84")

    def flat(shape):
        return shapely.transform(shape, to_plane, interleaved=False)

    mission.generate("geojson", folder, seed=seed)
    route = flat(shapely.from_geojson(Path(folder, "routes.geojson").read_text(encoding="utf-8")).geoms[0])
    zones = shapely.union_all([flat(shape) for name, shape in shapes.items() if name.startswith("no_fly")])
    ground = flat(shapes["site"]) - zones
    covered = (route.buffer(SEEN_RADIUS) & ground).area / ground.area
    own = mission.run(seed=seed).metrics["covered"]
    return Measured(covered, own, (route & zones).length, route.length, ground.area)


def team_of(count, start, folder):
    """On a five-sided site of 1.81 km²."""
    (model := Path(folder, "team.mission")).write_text(f"""mission team {{
      duration 6 h
      world {{
        region site = polygon((0, 0) m, (1450, 0) m, (1580, 780) m, (820, 1417) m, (-100, 910) m)
        region pad = circle((750, -10) m, 8 m)
      }}
      robot drone[{count}] in {start} {{ {DRONE} }}
      algorithm plan = "stock:Survey" {{ spacing 40 m   height 40 m }}
      goal sweep = cover(site) {{ share 99 % }}
      metric time = sweep.time
    }}""")
    return teamsmith.load(model)
