"""Simulated robot-seconds per CPU second, here and in other simulators, in turn on one core.

Ours is timed through the public API, with set-up, algorithm, goals and metrics. A peer's set-up is left out.
"""

import csv
import logging
import os
import random
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

from peers import irsim_rate, vmas_rate
from reporting import chosen, span
from waypoints.algorithms import CORNERS

import teamsmith
from teamsmith.algorithm import Point, Shape, lawnmower

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests"))
from job_worlds import published_warehouse  # noqa: E402

CROWD = HERE / "spaces" / "crowd.mission"
ROUNDS = 3
SQUARES = [[(home + east, home + north) for east, north in ((0, 0), *CORNERS)] for home in (5, 15, 25, 35)]


def cpu_seconds():
    """With those of workers that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def compare(ours, peers):
    rounds = [(ours(), {name: peer() for name, peer in peers.items()}) for _ in range(ROUNDS)]
    print(f"  {'teamsmith':34} {median(own[0] for own, _ in rounds):12,.0f}  {rounds[0][0][1]}")
    for name in peers:
        ratios = [own[0] / theirs[name][0] for own, theirs in rounds]
        rate, driven = median(theirs[name][0] for _, theirs in rounds), rounds[0][1][name][1]
        print(f"  {name:34} {rate:12,.0f}  we are {median(ratios):,.2f} times that ({span(ratios, '.2f')}); {driven}")


def waypoints():
    print("Four robots drive round squares for 600 s (VMAS's batches for 60 s), with traffic local:")

    def ours(manner, length="600 s"):
        mission = teamsmith.load(HERE / "waypoints", set={"manner": manner, "length": length})
        design, started = mission.run().design, cpu_seconds()
        runs = [mission.run(design, seed=seed) for seed in range(500)]
        simulated = sum(4 * run.simulated_seconds for run in runs)
        return simulated / (cpu_seconds() - started), f"{runs[0].metrics['driven']:,.0f} m"

    def vmas(worlds):
        return lambda: vmas_rate(SQUARES, 60, 0.1, worlds=worlds, speed=1, tolerance=0.1)

    drive = {"radius": 0.2, "speed": 1, "turn_rate": 1, "tolerance": 0.1, "behaviour": {"name": "dash"}}
    peers = {f"ir-sim {version('ir-sim')}": lambda: irsim_rate(SQUARES, 600, 0.1, **drive)}
    batches = {f"VMAS {version('vmas')}, {n:,} worlds": vmas(n) for n in (16384, 65536, 262144)}
    compare(lambda: ours("local"), peers | batches)
    print("The same for an hour, over which our set-up counts for less:")
    compare(lambda: ours("local", "1 h"), {"VMAS, 65,536 worlds": vmas(65536)})
    print("For 600 s under managed traffic, which is the default, and which neither peer has:")
    compare(lambda: ours("managed"), peers | {"VMAS, 65,536 worlds": vmas(65536)})


def study():
    print("The whole study of uuv_detection, and in ir-sim four of its vehicles on their lanes for 600 s:")
    mission = teamsmith.load("uuv_detection")
    mission.run()

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            started = cpu_seconds()
            explored = mission.explore(Path(folder, "uuv.study"), workers=1)
            explored.rank()
            taken, runs = cpu_seconds() - started, list(explored.runs())
        simulated = sum(run.simulated_seconds * sum("." not in path for path in run.design.selected) for run in runs)
        return simulated / taken, f"{len(runs)} runs in {taken:.1f} s"

    strips = (Shape.rectangle(Point(-50 + 62.5 * n, -230), Point(12.5 + 62.5 * n, -30)) for n in range(4))
    lanes = [[(20 * n - 20, 0), *lawnmower(strip, 30, paired=True)] for n, strip in enumerate(strips)]
    drive = {"radius": 1, "speed": 1.4, "turn_rate": 0.68, "tolerance": 3}
    avoiding = {"name": "rvo", "vxmax": 1.4, "vymax": 1.4, "neighbor_threshold": 45}
    peers = {
        "ir-sim, steering round others": lambda: irsim_rate(lanes, 600, 0.25, **drive, behaviour=avoiding),
        "ir-sim, ignoring others": lambda: irsim_rate(lanes, 600, 0.25, **drive, behaviour={"name": "dash"}),
    }
    compare(ours, peers)


def traffic():
    print("50 robots under managed traffic at 1,800 jobs an hour, and in ir-sim 50 that drive between the stations:")
    floor = HERE.parent.parent / "shared" / "studies" / "mapd"
    with (floor / "stations.csv").open() as file:
        stations = [(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)]
    routes = [random.Random(robot).sample(stations, 8) for robot in range(50)]
    drive = {"radius": 0.35, "speed": 1, "turn_rate": 6, "tolerance": 0.3, "behaviour": {"name": "dash"}}
    with tempfile.TemporaryDirectory() as folder:
        mission = published_warehouse(folder, floor, 50, "rate 1800 /h   load 15 s   unload 15 s")
        mission.run()

        def ours():
            started, run = cpu_seconds(), mission.run()
            done = f"{run.metrics['done'] / run.metrics['released']:.0%} of the jobs done"
            return 50 * run.simulated_seconds / (cpu_seconds() - started), done

        compare(ours, {"ir-sim, ignoring others": lambda: irsim_rate(routes, 60, 0.1, **drive)})


def growth():
    print("Robots that roam at one density for 600 s:")
    for robots, runs in ((100, 30), (1000, 3), (10_000, 1)):
        mission = teamsmith.load(CROWD, set={"robots": robots})
        design = mission.design()
        teamsmith.load(CROWD, set={"length": "1 s"}).run()
        started = cpu_seconds()
        driven = [mission.run(design, seed=seed).metrics["driven"] for seed in range(runs)]
        cost = (cpu_seconds() - started) / (runs * robots * 600)
        print(f"  {robots:6,} robots: {1e6 * cost:.2f} us a robot-second; each drove {driven[0] / robots:.0f} m")


def fleet():
    print("100 robots with batteries for an hour, of which some drive round squares of their own:")
    for busy in (100, 2):
        mission = teamsmith.load(HERE / "waypoints" / "fleet.mission", set={"busy": busy})
        design, started = mission.run().design, cpu_seconds()
        runs = [mission.run(design, seed=seed) for seed in range(10)]
        cost = (cpu_seconds() - started) / (len(runs) * 100 * 3600)
        print(f"  {busy:3} are busy: {1e6 * cost:.3f} us a robot-second; they drove {runs[0].metrics['driven']:,.0f} m")


PARTS = {"waypoints": waypoints, "study": study, "traffic": traffic, "growth": growth, "fleet": fleet}

if __name__ == "__main__":
    logging.getLogger("teamsmith").setLevel(logging.ERROR)
    for name in chosen(PARTS):
        PARTS[name]()
        sys.stdout.flush()
