"""Missions that put the traffic manager to the test: errands on a floor, and small mazes."""

import json
import random
from collections import deque
from itertools import combinations
from pathlib import Path

import numpy as np
import shapely

import teamsmith
from teamsmith.dsl.readers.occupancy import read_map

DRIVE = "drive { speed 1.2 m/s   acceleration 0.5 m/s^2   turn_rate 90 deg/s }"
SAFETY = """
goal clear = avoid_obstacles(team)
metric is_clear = clear.met
metric waited = mean(team.traffic_wait)
"""
APART = "goal apart = keep_apart(team) { clearance 0.6 m }   metric is_apart = apart.met"
ERRANDS = """
import json
from collections import Counter
from pathlib import Path
from teamsmith.algorithm import Algorithm

class Errands(Algorithm):
    dwell: float = 0.0

    def on_start(self):
        self.places = json.loads(Path(__file__).with_name("places.json").read_text())
        self.trips, self.gave_up = Counter({robot.name: 0 for robot in self.robots}), 0
        for robot in self.robots:
            robot.go_to(self.places[self.rng.integers(len(self.places))])
        self.set_timer("end", self.duration)

    def on_arrival(self, event):
        self.trips[event.robot.name] += event.robot.distance_to(event.position) < 1e-3
        if self.dwell:
            event.robot.wait(self.dwell)
        event.robot.go_to(self.places[self.rng.integers(len(self.places))])

    def on_blocked(self, event):
        self.gave_up += 1
        event.robot.go_to(self.places[self.rng.integers(len(self.places))])

    def on_timer(self, event):
        Path(__file__).with_name("counts.json").write_text(json.dumps([list(self.trips.values()), self.gave_up]))
"""


def reachable_floor(map_file, radius):
    """The largest stretch of a map in which a disc can move, by shapely alone."""
    outlines = sorted((shapely.Polygon(each.corners) for each in read_map(map_file)[1]), key=lambda each: -each.area)
    floor = shapely.Polygon(
        outlines[0].exterior, [each.exterior for each in outlines[1:] if outlines[0].contains(each)]
    )
    return max(
        shapely.get_parts(shapely.make_valid(floor).buffer(-1.1 * radius, quad_segs=4)), key=lambda each: each.area
    )


def racks(rows=10, blocks=4, aisle=2.0):
    """A drawn warehouse and its floor: racks of 10 m by 1.2 m, with cross aisles of 3 m."""
    corners = [(3 + 13 * block, 3 + (1.2 + aisle) * row) for row in range(rows) for block in range(blocks)]
    east, north = 3 + 13 * blocks, round(6 + (1.2 + aisle) * rows - aisle, 3)
    world = f"wall from (0, 0) m to ({east}, 0) m to ({east}, {north}) m to (0, {north}) m to (0, 0) m"
    for number, (x, y) in enumerate(corners):
        world += f"\nobstacle rack{number} = rectangle(({x}, {y:.3f}) m, ({x + 10}, {y + 1.2:.3f}) m)"
    floor = shapely.box(0, 0, east, north) - shapely.union_all([shapely.box(x, y, x + 10, y + 1.2) for x, y in corners])
    return world, floor.buffer(-0.33)


def errands(folder, world, floor, count, seconds, seed=0, dwell=0, drive=DRIVE, safety=SAFETY + APART):
    """A mission in which robots of radius 0.3 m drive from one random place on that floor to the next."""
    spots = np.random.default_rng(seed).uniform(floor.bounds[:2], floor.bounds[2:], (20_000, 2)).round(3)
    places, homes = spots[shapely.contains_xy(floor, *spots.T)], []
    for place in places:
        if len(homes) < count and all(np.hypot(*(place - home)) > 0.7 for home in homes):
            homes.append(place)
    robots = "\n".join(f"robot r{n} : Unit at ({x}, {y}) m" for n, (x, y) in enumerate(homes))
    Path(folder, "places.json").write_text(json.dumps(places.tolist()))
    Path(folder, "errands.py").write_text(ERRANDS)
    Path(folder, "m.mission").write_text(
        f"mission m {{ duration {seconds} s\nworld {{ {world} }}\ntype Unit {{ radius 0.3 m   {drive} }}\n{robots}\n"
        f'algorithm errands = "errands.py:Errands" {{ dwell {dwell} }}\n{safety} }}'
    )
    return teamsmith.load(Path(folder, "m.mission"))


def counts(folder):
    """Each robot's trips in the last run there, and how many were given up."""
    return json.loads(Path(folder, "counts.json").read_text())


TOURS = """
import json
from pathlib import Path
from teamsmith.algorithm import Algorithm

class Tours(Algorithm):
    def on_start(self):
        for robot, goals in zip(self.robots, json.loads(Path(__file__).with_name("goals.json").read_text())):
            for goal in goals:
                robot.go_to(goal)

    def on_blocked(self, event):
        Path(__file__).with_name("blocked.txt").write_text(f"{event.robot.name} at {self.time:.0f} s")

def unfinished(outcome):
    return sum(robot.busy for robot in outcome.robots)
"""


def _beside(cell):
    return [(cell[0] + x, cell[1] + y) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]


def _can_always_arrive(cells, starts, goals):
    """Whether each robot can get to each of its goals by steps from cell to cell, however the others have moved.

    Steps can be taken back, so it is enough that it can from the start.
    """
    seen, queue = {tuple(starts)}, deque([tuple(starts)])
    wanted = {(robot, goal) for robot, own in enumerate(goals) for goal in own}
    while queue and wanted:
        places = queue.popleft()
        wanted -= set(enumerate(places))
        for robot, place in enumerate(places):
            for step in _beside(place):
                after = (*places[:robot], step, *places[robot + 1 :])
                if step in cells and step not in places and after not in seen:
                    seen.add(after)
                    queue.append(after)
    return not wanted


def _maze(luck):
    """Corridors one cell wide, with dead ends and a few loops."""
    cells, size = [(0, 0)], luck.randint(6, 18)
    while len(cells) < size:
        cell = luck.choice(_beside(cells[-1] if luck.random() < 0.7 else luck.choice(cells)))
        if cell not in cells and (sum(each in cells for each in _beside(cell)) == 1 or luck.random() < 0.05):
            cells.append(cell)
    return cells


def maze(folder, seed):
    """Two to four robots of mixed sizes have three trips each, which can all be made. Some stall, slow down or die."""
    luck = random.Random(seed)
    while True:
        cells, count = _maze(luck), luck.randint(2, 4)
        dead = luck.sample(cells, luck.random() < 0.3)
        free = [cell for cell in cells if cell not in dead]
        starts, goals = luck.sample(free, count), [luck.choices(free, k=3) for _ in range(count)]
        if _can_always_arrive(set(free), starts, goals):
            break
    walls = [
        f"wall from ({(x + u) / 2 + (v - y) / 2}, {(y + v) / 2 + (u - x) / 2}) m"
        f" to ({(x + u) / 2 - (v - y) / 2}, {(y + v) / 2 - (u - x) / 2}) m"
        for x, y in cells
        for u, v in _beside((x, y))
        if (u, v) not in cells
    ]
    lines, radii = [], [round(luck.uniform(0.3, 0.42), 3) for _ in (*starts, *dead)]
    for number, (x, y) in enumerate([*starts, *dead]):
        inertia = luck.choice(("", "acceleration 0.5 m/s^2", "acceleration 1 m/s^2   deceleration 0.4 m/s^2"))
        drive = (
            f"drive {{ speed {luck.uniform(0.4, 1.5):.2f} m/s   turn_rate {luck.choice((60, 180))} deg/s   {inertia} }}"
        )
        lines.append(f"robot r{number} at ({x}, {y}) m {{ radius {radii[number]} m   {drive} }}")
        harm = luck.choice(("", "", f"fail r{number}", f"slow r{number} to 30 %"))
        if number == count:
            lines.append(f"fault dead {{ fail r{number} at 0 s }}")
        elif harm:
            lines.append(f"fault f{number} {{ {harm} at {luck.uniform(0, 40):.2f} s for {luck.uniform(1, 30):.2f} s }}")
    pairs = list(combinations(range(len(radii)), 2))
    lines += [f"goal apart{a}{b} = keep_apart(r{a}, r{b}) {{ clearance {radii[a] + radii[b]} m }}" for a, b in pairs]
    lines.append("metric is_apart = " + " and ".join(f"apart{a}{b}.violations == 0" for a, b in pairs))
    Path(folder, "goals.json").write_text(json.dumps(goals))
    Path(folder, "tours.py").write_text(TOURS)
    Path(folder, "blocked.txt").write_text("")
    Path(folder, "m.mission").write_text(
        "\n".join(
            ("mission m { duration 1 h   world {", *walls, "}", *lines, 'algorithm tours = "tours.py:Tours"', SAFETY)
        )
        + 'metric unfinished = "tours.py:unfinished"() }'
    )
    return teamsmith.load(Path(folder, "m.mission"))


def maze_trouble(folder, seed):
    """What went wrong, if anything."""
    run = maze(folder, seed).run()
    if run.status != "ok":
        return run.error
    blocked = Path(folder, "blocked.txt").read_text()
    troubles = {
        "robots touched": not run.metrics["is_apart"],
        "a robot touched a wall": not run.metrics["is_clear"],
        f"a trip was given up by {blocked}": blocked,
        "a trip never ended": run.metrics["unfinished"],
    }
    return ", ".join(trouble for trouble, happened in troubles.items() if happened)


CHAOS = """
import json
from pathlib import Path
from teamsmith.algorithm import Algorithm

class Chaos(Algorithm):
    def on_start(self):
        self.script = json.loads(Path(__file__).with_name("script.json").read_text())
        for number, (time, *_) in enumerate(self.script):
            self.set_timer(str(number), time)
        self.set_timer("look", 0.05, repeat=True)
        self.seen = []

    def on_timer(self, event):
        if event.name == "look":
            if self.time < 200:
                self.seen.append([robot.position for robot in self.robots])
            else:
                self.cancel_timer("look")
                Path(__file__).with_name("seen.json").write_text(json.dumps(self.seen))
            return
        _, number, order, arguments = self.script[int(event.name)]
        if order in ("visit", "go_to") and isinstance(arguments[0], int):
            arguments = [self.sites[arguments[0]]]
        getattr(self.robots[number], order)(*arguments)

    def on_blocked(self, event):
        Path(__file__).with_name("blocked.txt").write_text(f"{event.robot.name} at {self.time:.0f} s: {event.reason}")

def unfinished(outcome):
    return sum(robot.busy for robot in outcome.robots)
"""
ZONE = (4.5, 2.5, 7.5, 7.5)


def _grid_of_lanes(luck):
    """A one-way ring with two-way cross lanes, and a siding at each side."""
    lanes = ["lane from (1, 1) m to (11, 1) m to (11, 9) m to (1, 9) m to (1, 1) m { one_way }"]
    lanes += [f"lane from ({x}, -1) m to ({x}, 11) m {{ speed {luck.choice((0.3, 5))} m/s }}" for x in (3.5, 6, 8.5)]
    return [*lanes, "lane from (-1, 5) m to (13, 5) m"]


def chaos(folder, seed):
    """Robots in a hall get orders of all kinds at any moment, and fail for a while. Returns what went wrong, if any."""
    luck = random.Random(seed)
    has_lanes, has_strays, capacity = luck.random() < 0.3, luck.random() < 0.3, luck.choice((1, 2, 99))
    has_strays &= not has_lanes
    world = ["wall from (-2, -2) m to (14, -2) m to (14, 12) m to (-2, 12) m to (-2, -2) m"]
    world += (
        _grid_of_lanes(luck) if has_lanes else ["wall from (6, -2) m to (6, 1) m", "wall from (9, 5) m to (12, 6) m"]
    )
    world += [f"zone middle = rectangle({ZONE[:2]} m, {ZONE[2:]} m) {{ capacity {capacity} }}"] * (not has_strays)
    world += [f"sites s {{ a at (6, 9) m   b at (3.5, 5) m {{ capacity {luck.choice((1, 2))} }}   c at (13, 5) m }}"]
    homes = luck.sample(
        [(1, 2), (1, 3.5), (1, 7), (2.3, 9), (7.2, 9), (11, 7.5), (11, 3), (9.8, 1), (2.3, 1)], luck.randint(2, 8)
    )
    lines, script, radii = [], [], [round(luck.uniform(0.2, 0.4), 3) for _ in homes]

    def place():
        return luck.choice(
            (
                (1, luck.uniform(1, 9)),
                (luck.uniform(1, 11), 9),
                (3.5, luck.uniform(-1, 11)),
                (luck.uniform(1, 8), 5),
                (12, 2),
                (6, 4),
            )
        )

    for number, (home, radius) in enumerate(zip(homes, radii, strict=True)):
        kind = luck.choice(
            ("", "acceleration 0.5 m/s^2", "acceleration 2 m/s^2   deceleration 0.4 m/s^2", "tolerance 0.2 m")
        )
        kind += "   turn_speed 0.5" * (has_strays and number == 2)
        drive = f"drive {{ speed {luck.uniform(0.5, 1.5):.2f} m/s   {kind} }}"
        lines.append(f"robot r{number} at {home} m {{ radius {radius} m   {drive} }}")
        if harm := luck.choice(("", "", f"fail r{number}", f"fail r{number}.drive", f"slow r{number} to 40 %")):
            lines.append(
                f"fault f{number} {{ {harm} at {luck.uniform(0, 60):.2f} s for {luck.uniform(0.1, 20):.2f} s }}"
            )
        for _ in range(luck.randint(1, 7)):
            time, dice = round(luck.uniform(0, 80), 2), luck.random()
            script += [(time, number, "stop", [])] * (luck.random() < 0.5)
            if dice < 0.15 and has_strays:
                script.append((time, number, "set_velocity", [(luck.uniform(-1, 1), luck.uniform(-1, 1))]))
                script.append((time + luck.uniform(0.1, 6), number, *luck.choice((("stop", []), ("go_to", [place()])))))
            elif dice < 0.9:
                orders = (
                    ("go_to", [place()]),
                    ("follow", [[place() for _ in range(3)]]),
                    ("wait", [luck.uniform(0, 15)]),
                )
                script.append(
                    (
                        time,
                        number,
                        *luck.choice((*orders, ("visit", [luck.randrange(3)]), ("go_to", [luck.randrange(3)]))),
                    )
                )
    pairs = list(combinations(range(len(homes)), 2))
    lines += [
        f"goal apart{a}{b} = keep_apart(r{a}, r{b}) {{ clearance {radii[a] + radii[b] - 1e-5} m }}" for a, b in pairs
    ]
    lines.append("metric is_apart = " + " and ".join(f"apart{a}{b}.violations == 0" for a, b in pairs))
    lines += [
        'algorithm chaos = "chaos.py:Chaos"',
        'metric unfinished = "chaos.py:unfinished"()',
        "goal work = visit(s) { dwell 8 s }",
    ]
    Path(folder, "script.json").write_text(json.dumps(script))
    Path(folder, "chaos.py").write_text(CHAOS)
    Path(folder, "blocked.txt").write_text("")
    Path(folder, "m.mission").write_text(
        "\n".join(("mission m { duration 30 min   world {", *world, "}", *lines, SAFETY, "}"))
    )
    run = teamsmith.load(Path(folder, "m.mission")).run()
    if run.status != "ok":
        return run.error
    seen, blocked = np.array(json.loads(Path(folder, "seen.json").read_text())), Path(folder, "blocked.txt").read_text()
    inside = ((seen > np.add(ZONE[:2], 1e-4)) & (seen < np.add(ZONE[2:], -1e-4))).all(axis=2).sum(axis=1)
    troubles = {
        "robots touched": not run.metrics["is_apart"],
        "a robot touched a wall": not run.metrics["is_clear"] and not has_strays,
        "the zone was too full": inside.max() > capacity and not has_strays,
        "a robot jumped": np.linalg.norm(np.diff(seen, axis=0), axis=2).max() > 1.5 * 0.05 + 1e-4,
        f"a trip was given up by {blocked}": blocked and not has_strays,
        "a trip never ended": run.metrics["unfinished"],
    }
    return ", ".join(trouble for trouble, happened in troubles.items() if happened)
