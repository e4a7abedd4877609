"""What ten times the input costs, in CPU time and in memory, for each way in which a job can be large.

Each size is measured in a process of its own, after a tiny job of the same kind has loaded the simulator.
"""

import json
import logging
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reporting import chosen

import teamsmith

ALLOWED = 12
ROUNDS = 3
CODE = """
from teamsmith.algorithm import Algorithm, Point, Shape

class InTurn(Algorithm):
    def on_start(self):
        for number, site in enumerate(self.sites):
            self.robots[number % len(self.robots)].visit(site)

class Roam(Algorithm):
    def on_start(self):
        for robot in self.robots:
            robot.roam(self.regions["yard"])

class RoamNearHome(Algorithm):
    def on_start(self):
        side = self.regions["yard"].bounds.east
        for robot in self.robots:
            corners = (Point(*(min(max(at + far, 0), side) for at in robot.home)) for far in (-30, 30))
            robot.roam(Shape.rectangle(*corners))
"""
ROBOT = "robot ada at (0, 0) m { drive { speed 2 m/s } }"
IN_TURN, ROAM, IDLE = (f'algorithm x = "{code}"' for code in ("code.py:InTurn", "code.py:Roam", "stock:Idle"))


def places(count):
    return "\n".join(f"p{n} at ({1 + n % 100}, {n // 100}) m" for n in range(count))


def yard(side):
    return f"region yard = rectangle((0, 0) m, ({side}, {side}) m)"


def roaming(robots, seconds):
    return f"""duration {seconds} s   traffic local   world {{ {yard(math.sqrt(100 * robots))} }}
        robot r[{robots}] in yard {{ drive {{ speed 1 m/s }} }}   {ROAM}
        goal apart = keep_apart(team) {{ clearance 0.5 m }}   goal inside = stay_in(yard)"""


def managed(robots):
    return roaming(robots, 120).replace("traffic local", "")


def sites(count, more=""):
    world = f"world {{ sites all {{ {places(count)} }} }}"
    return f"duration {3 * count} s   {world}   {ROBOT}   {IN_TURN}   goal round = visit(all)   {more}"


def goals(count):
    own = "\n".join(f"goal g{n} = visit(p{n})   require g{n}.met" for n in range(count))
    return f"duration {3 * count} s   world {{ {places(count)} }}   {ROBOT}   {IN_TURN}   {own}"


def jobs(count):
    """They come twice as fast as they are done, so that the backlog grows too."""
    return f"""duration {5 * count} s   world {{ sites shelves {{ {places(10)} }}   bench at (0, 5) m }}   {ROBOT}
        algorithm x = "stock:Nearest"   goal moves = deliver(shelves) to bench {{ rate 720 /h   load 3 s }}"""


def obstacles(count):
    side = math.isqrt(count)
    corners = ((2 + 3 * (n % side), 2 + 3 * (n // side)) for n in range(count))
    boxes = "\n".join(f"obstacle o{x}_{y} = rectangle(({x}, {y}) m, ({x + 1}, {y + 1}) m)" for x, y in corners)
    far = f"sites all {{ far at ({3 * side + 1}, {2 * side + 0.5}) m }}"
    return f"duration 1 h   world {{ {far}   {boxes} }}   {ROBOT}   {IN_TURN}   goal round = visit(all)"


def map_cells(count):
    """A hall with a pillar every 5 m."""
    side = math.isqrt(count)
    rows = (bytes(0 if x % 100 > 89 and y % 100 > 89 else 254 for x in range(side)) for y in range(100))
    block = b"".join(rows)
    Path("hall.pgm").write_bytes(f"P5 {side} {side} 255\n".encode() + (block * (side // 100 + 1))[: side * side])
    settings = "resolution: 0.05\norigin: [-2, -2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
    Path("hall.yaml").write_text(f"image: hall.pgm\n{settings}")
    far = 5 * (side // 100 - 1)
    return f"""duration 1 h   world {{ map "hall.yaml"   sites all {{ far at ({far}, {far + 1}) m }} }}
        {ROBOT}   {IN_TURN}   goal round = visit(all)"""


def fleets(count, *names):
    own = (f"param {n} in 1..{count}   robot {n}_cart[{n}] in yard {{ drive {{ speed 1 m/s }} }}" for n in names)
    return f"duration 1 s   world {{ {yard(90)} }}   {'   '.join(own)}   {IDLE}"


def designs(count, objectives="minimize cost"):
    return f"""duration 1 s   param n in 1..{count // 10}   param k in 0..9   {IDLE}
        robot ada at (0, 0) m {{ cost 10 * n + k   property payload = (10 * n + k) * 1 kg }}
        require ada.distance < 1 m   {objectives}"""


def run(mission):
    assert (result := mission.run()).status == "ok", result.error


def count_designs(mission):
    assert mission.design_count


def explore(mission, **options):
    mission.explore(Path(tempfile.mkdtemp(dir="."), "m.study"), strategy="exhaustive", workers=1, **options).rank()


# By name: the smaller size, the model of a size, and what is done with it.
KINDS = {
    "robots": (200, lambda n: roaming(n, 120), run),
    "robots, managed": (1_000, lambda n: managed(n).replace("code.py:Roam", "code.py:RoamNearHome"), run),
    "the same, on far trips": (1_000, managed, run),
    "duration": (20_000, lambda n: roaming(4, n), run),
    "sites": (500, sites, run),
    "patrol sites": (300, lambda n: sites(n, "goal watch = patrol(all)"), run),
    "sites of stock:Tour": (500, lambda n: sites(n).replace("code.py:InTurn", "stock:Tour"), run),
    "sites of stock:Patrol": (
        500,
        lambda n: sites(n, "goal w = patrol(all)").replace("code.py:InTurn", "stock:Patrol"),
        run,
    ),
    "goals": (200, goals, run),
    "jobs": (2_000, jobs, run),
    "obstacles": (400, obstacles, run),
    "map cells": (1_000_000, map_cells, run),
    "a fleet's size": (100, lambda n: fleets(n, "size"), count_designs),
    "two fleets' sizes": (50, lambda n: fleets(n, "small", "big"), count_designs),
    "designs": (500, designs, explore),
    "designs on the front": (500, lambda n: designs(n, "minimize cost   maximize ada.payload"), explore),
    "stored runs": (500, lambda n: f"const runs = {n}   {designs(10)}", None),
}


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(kind, size):
    smaller, model, action = KINDS[kind]
    Path("code.py").write_text(CODE)
    for own in (smaller // 10, size):
        Path("m.mission").write_text(f"mission m {{ {model(own)} }}")
        started, mission = cpu_seconds(), teamsmith.load("m.mission")
        action(mission) if action else explore(mission, repeats=own // 10)
    peaks = (resource.getrusage(whose).ru_maxrss for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return cpu_seconds() - started, max(peaks) / 1024


def measured_apart(kind, size):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), "--one", kind, str(size)]
        return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


def main():
    print(f"{'':22}{'sizes':>22}{'CPU seconds':>18}{'ratio':>7}{'peak MB':>14}{'ratio':>7}")
    for kind in chosen(KINDS, "kind"):
        sizes = KINDS[kind][0], 10 * KINDS[kind][0]
        rounds = [[measured_apart(kind, size) for size in sizes] for _ in range(ROUNDS)]
        (small, low), (large, high) = (min(each) for each in zip(*rounds, strict=True))
        flag = "  TOO MUCH" if max(large / small, high / low) > ALLOWED else ""
        figures = f"{small:9.2f}{large:9.2f}{large / small:7.1f}{low:7.0f}{high:7.0f}{high / low:7.1f}"
        print(f"{kind:22}{sizes[0]:11,}{sizes[1]:11,}{figures}{flag}", flush=True)


if __name__ == "__main__":
    logging.getLogger("teamsmith").setLevel(logging.ERROR)
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]))))
    else:
        main()
