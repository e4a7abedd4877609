"""Surveys of sites in GeoJSON files, measured with shapely and pyproj from the exported routes."""

import cmath
import json
import math
import random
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


def random_survey(seed):
    """A model's body: a jagged site, a keep-out zone, and a team that has what it takes to cover it."""
    draw = random.Random(seed)
    size, corners = draw.choice((150, 300, 500)), draw.randint(4, 14)
    spokes = [
        cmath.rect(size * draw.uniform(0.5, 1), math.tau * (n + draw.random() / 2) / corners) for n in range(corners)
    ]
    outline = ", ".join(f"({each.real:.1f}, {each.imag:.1f}) m" for each in spokes)
    zone = draw.choice(
        (
            "",
            f"keep_out pond = circle(({size / 4}, 0) m, {size / 8} m)",
            "obstacle barn = rectangle((20, 20) m, (45, 60) m)",
        )
    )
    flies, is_powered = draw.random() < 0.6, draw.random() < 0.6
    flow = draw.choice(("", "{} 2 m/s from north_west", "{} 1.5 m/s from 100 deg {{ gust 3 m/s }}"))
    charger = draw.choice(("swap 150 s   packs 400", "rate 900 W", "swap 30 s   packs 2   rate 400 W   slots 2"))
    power = f"battery {{ capacity {size / 6} Wh }}   power {{ idle 5 W   {'hover 120 W' * flies}   travel 9 J/m }}"
    lines = [
        f"world {{ region site = polygon({outline})   {zone}   {flow.format('wind' if flies else 'current')}",
        f"  charger pad at (-15, -15) m {{ {charger} }} }}",
        f'algorithm plan = "stock:Survey" {{ {"height 20 m" * flies}   overlap {draw.choice((0, 20))} % }}',
        f"goal sweep = cover(site) {{ share {draw.choice((98, 99, 99.5))} % }}",
        "goal charged = track_energy(team)   metric covered = sweep.covered   metric time = sweep.time",
        "metric lasted = charged.met   metric met = sweep.met",
    ]
    for number in range(count := draw.randint(1, 4)):
        steering = draw.choice(("", "", "acceleration 2 m/s^2", "turn_speed 1   turn_rate 40 deg/s"))
        view = draw.choice(("range 25 m", "width 30 m   length 10 m", "cone 70 deg" if flies else "range 12 m"))
        drive = f"drive {{ speed {draw.choice((5, 8))} m/s   {'climb 2 m/s' * flies}   {steering} }}"
        lines.append(
            f"robot r{number} at ({-6 * number}, 0) m {{ {drive}   sensor eye {{ {view} }}   {power * is_powered} }}"
        )
    if count > 1 and draw.random() < 0.5:
        lines.append(f"fault loss {{ fail r0 at {draw.randint(20, 200)} s }}")
    return "\n".join(lines)
