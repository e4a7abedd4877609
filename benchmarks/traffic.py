"""Measures managed traffic: `traffic.py [maps] [aisle] [mazes] [routes] [speed]`. `aisle` also draws its plot."""

import math
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import shapely

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from traffic_worlds import DRIVE, chaos, counts, errands, maze_trouble, racks, reachable_floor  # noqa: E402

import teamsmith  # noqa: E402
from teamsmith.dsl.readers.occupancy import read_map  # noqa: E402
from teamsmith.model.geometry import Point, Shape  # noqa: E402
from teamsmith.model.world import Wall, World  # noqa: E402
from teamsmith.navigation import roadmaps  # noqa: E402
from teamsmith.navigation.graphs import Size  # noqa: E402
from teamsmith.navigation.layout import Terrain  # noqa: E402
from teamsmith.navigation.planner import RoadmapPlanner  # noqa: E402
from teamsmith.navigation.terrain import walls_for  # noqa: E402

SHARED = ROOT.parent / "shared"
DRIVES = {"heavy": DRIVE, "nimble": "drive { speed 1 m/s }"}
FLEETS, SEEDS = (1, 2, 4, 6, 10, 15, 20), range(5)


def floor_of(name):
    file = SHARED / "maps" / f"{name}.yaml"
    return racks() if name == "racks" else (f'map "{file}"', reachable_floor(file, 0.3))


def maps():
    print("An hour of errands: trips, those over ten robots', and the fewest of any robot over the median")
    for name, drive in product(sorted(each.stem for each in SHARED.glob("maps/*.yaml")), DRIVES):
        (world, floor), totals, cells = floor_of(name), [], []
        for count in (10, 20, 30, 40):
            with tempfile.TemporaryDirectory() as folder:
                metrics = errands(folder, world, floor, count, 3600, drive=DRIVES[drive]).run().metrics
                trips, gave_up = counts(folder)
            totals.append(sum(trips))
            troubles = ["touched"] * (not metrics["is_apart"] or not metrics["is_clear"]) + ["gave up"] * gave_up
            fairness = min(trips) / statistics.median(trips)
            cells.append(f"{count}: {totals[-1]:5} {totals[-1] / totals[0]:.2f} {fairness:.2f} {' '.join(troubles)}")
        print(f"{name:11}{drive:8}", " | ".join(cells), flush=True)


def aisle():
    print("Trips an hour through the aisle: the mean of five seeds, the least, and how many were given up")
    case, curves = SHARED / "cases" / "traffic" / "aisle-gridlock", {}
    for traffic in ("managed", "local"):
        with tempfile.TemporaryDirectory() as folder:
            text = (case / "m.mission").read_text().replace("duration", f"traffic {traffic}   duration")
            Path(folder, "a.py").write_text((case / "a.py").read_text() + COUNTING)
            Path(folder, "m.mission").write_text(text.replace("a.py:Shuttle", "a.py:Counted"))
            for count in FLEETS:
                mission, runs = teamsmith.load(Path(folder, "m.mission"), set={"n": count}), []
                for seed in SEEDS:
                    mission.run(seed=seed)
                    runs.append(counts(folder))
                totals = [sum(trips) for trips, _ in runs]
                fairness = min(min(trips) / max(1, statistics.median(trips)) for trips, _ in runs)
                curves.setdefault(traffic, []).append(statistics.mean(totals))
                print(
                    f"{traffic:8}{count:3} robots {curves[traffic][-1]:5.0f} {min(totals):4} "
                    f"{sum(gave_up for _, gave_up in runs):5}   fewest over the median {fairness:.2f}",
                    flush=True,
                )
    (ROOT / "docs/images/aisle.svg").write_text(plotted(curves))


COUNTING = """
class Counted(Shuttle):
    def on_start(self):
        self.own = {robot.name: 0 for robot in self.robots}
        super().on_start()

    def on_arrival(self, event):
        self.own[event.robot.name] += 1
        super().on_arrival(event)

    def on_timer(self, event):
        with open(__file__.replace("a.py", "counts.json"), "w") as file:
            file.write(str([list(self.own.values()), self.gave_up]))
"""


def plotted(curves):
    top = 100 * (1 + int(max(map(max, curves.values())) // 100))

    def at(count, trips):
        return round(60 + 22 * count, 1), round(250 - 230 * trips / top, 1)

    def label(place, text, more='text-anchor="middle"'):
        return f'<text x="{place[0]}" y="{place[1]}" {more}>{text}</text>'

    parts = [
        label((280, 292), "Robots"),
        label((-135, 16), "Trips an hour", 'text-anchor="middle" transform="rotate(-90)"'),
    ]
    parts += [label((at(count, 0)[0], 270), count) for count in FLEETS]
    for trips in range(0, top + 1, 100):
        y = at(0, trips)[1]
        parts += [f'<path d="M60 {y}H510" stroke="#dfe4ea"/>', label((54, y + 4), trips, 'text-anchor="end"')]
    for (name, values), colour in zip(curves.items(), ("#0b63a5", "#c2571a"), strict=True):
        points = list(map(at, FLEETS, values))
        line = " ".join(f"{x},{y}" for x, y in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points]
        parts.append(label((points[-1][0] + 14, points[-1][1] + 4), name, f'fill="{colour}"'))
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="590" height="300" font-family="sans-serif" font-size="13">'
    return "\n".join((head, '<rect width="590" height="300" fill="white"/>', *parts, "</svg>\n"))


def mazes():
    for title, trouble_in in (("mazes", maze_trouble), ("halls with orders and faults at any moment", chaos)):
        with tempfile.TemporaryDirectory() as folder:
            troubles = {seed: trouble for seed in range(1000) if (trouble := trouble_in(folder, seed))}
        print(f"{len(troubles)} of 1,000 {title} went wrong", *troubles.items(), flush=True)


def routes():
    print("200 routes on each map, over the shortest by all of its corners: the mean and the most")
    for name in ("bookstore", "cumberland", "hospital", "warehouse"):
        outlines, floor = read_map(SHARED / "maps" / f"{name}.yaml")[1], floor_of(name)[1]
        walls = [Wall(name="", outline=Shape(corners=(*each.corners, each.corners[0]))) for each in outlines]
        spots = np.random.default_rng(0).uniform(floor.bounds[:2], floor.bounds[2:], (2000, 2))
        places, lengths = list(map(Point._make, spots[shapely.contains_xy(floor, *spots.T)][:201].tolist())), []
        for few in (roadmaps._FEW_CORNERS, math.inf):
            with patch.object(roadmaps, "_FEW_CORNERS", few):
                barriers = walls_for(World(walls=walls), 0.45)
                roadmap = roadmaps.roadmap_of([roadmaps.graph_around(barriers, Size(0.3, 0.0))])
            lengths.append(list(map(RoadmapPlanner(Terrain(barriers, roadmap), 0).cost, places, places[1:])))
        print(f"{name:11}{np.divide(*lengths).mean():.3f} {np.divide(*lengths).max():.2f}", flush=True)


def shift(name, drive):
    with tempfile.TemporaryDirectory() as folder:
        world, floor = floor_of(name)
        errands(folder, world, floor, 2, 1, safety="").run()  # compiles, if need be
        mission, before = (
            errands(folder, world, floor, 100, 8 * 3600, drive=DRIVES[drive], safety=""),
            time.process_time(),
        )
        assert mission.run().status == "ok"
        return time.process_time() - before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, *counts(folder)


def speed():
    print("100 robots for 8 h")
    for name, drive in product(("warehouse", "racks"), DRIVES):
        with ProcessPoolExecutor(1) as apart:
            seconds, megabytes, trips, gave_up = apart.submit(shift, name, drive).result()
        print(
            f"{name:11}{drive:8}{seconds:5.1f} CPU s, {8 * 3600 / seconds:5.0f} times real time, {megabytes:4.0f} MB, "
            f"{sum(trips):6} trips, {gave_up} given up, "
            f"fewest over the median {min(trips) / statistics.median(trips):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    for section in sys.argv[1:] or ("maps", "aisle", "mazes", "routes", "speed"):
        {"maps": maps, "aisle": aisle, "mazes": mazes, "routes": routes, "speed": speed}[section]()
