"""Motion on the embedded simulator, watched one step at a time."""

import ast
import math
import random
from pathlib import Path

import networkx
import numpy as np
import pytest
import shapely
from support import load, run

RADIUS = 0.2
DISTANCE = 3  # in a state, after x, y and the heading
ROOM = [[(0, 0), (10, 0), (10, 6), (0, 6), (0, 0)]]
WEST, EAST = [(1, 1 + n) for n in range(4)], [(9, 1 + n) for n in range(4)]
RING = [(6 * math.cos(n * math.tau / 12), 6 * math.sin(n * math.tau / 12)) for n in range(12)]
SCENES = {
    "head on": ([], [(0, 0), (5, 0)], [(5, 0), (0, 0)]),
    "ring": ([], RING, [(-x, -y) for x, y in RING]),
    "one depot": ([], RING, [(0, 0)] * 12),
    "one door": ([*ROOM, [(5, 0), (5, 2.7)], [(5, 3.3), (5, 6)]], WEST + EAST, EAST + WEST),
    "single lane": (
        [*ROOM, [(3, 0), (3, 2.7), (7, 2.7), (7, 0)], [(3, 6), (3, 3.3), (7, 3.3), (7, 6)]],
        [(1, 3), (9, 3)],
        [(9, 3), (1, 3)],
    ),
    "parked in a door": (
        [*ROOM, [(5, 0), (5, 0.7)], [(5, 1.3), (5, 4.7)], [(5, 5.3), (5, 6)]],
        [(1, 1), (5, 1)],
        [(9, 1)],
    ),
}


ARRIVED, NO_ROUTE, STUCK = "arrived", "walls leave no way there", "something was in the way for too long"
WATCHING = """
def on_start(self):
    self.states, self.endings = [], {}
    for robot, goal in zip(self.robots, GOALS):
        robot.go_to(goal)
    self.set_timer("look", STEP, repeat=True)
    self.on_timer(None)
def on_arrival(self, event): self.endings[self.robots.index(event.robot)] = "arrived"
def on_blocked(self, event): self.endings[self.robots.index(event.robot)] = event.reason
def on_timer(self, event):
    # Each metre takes one joule.
    self.states.append([(*robot.position, robot.heading, robot.capacity - robot.energy) for robot in self.robots])
    if len(self.endings) == len(GOALS) or self.time >= self.duration:
        self.cancel_timer("look")
        open("seen", "w").write(repr((self.states, self.endings)))
"""


def drive(walls, starts, goals, step=0.1, properties="speed 1 m/s", seed=0, seconds=400, traffic="local"):
    """Each step's states, and how each robot's trip ended."""
    lines = ["wall from " + " to ".join(f"({x}, {y}) m" for x, y in wall) for wall in walls]
    parts = f"drive {{ {properties} }}   battery {{ capacity 2000 J }}   power {{ travel 1 J/m }}"
    robots = [f"robot r{n} at ({x}, {y}) m {{ {parts} }}" for n, (x, y) in enumerate(starts)]
    code = WATCHING.replace("GOALS", repr(goals)).replace("STEP", str(step))
    run(
        "\n".join([f"time_step {step} s   traffic {traffic}", "world {", *lines, "}", *robots]),
        code,
        f"{seconds} s",
        seed,
    )
    states, endings = ast.literal_eval(Path("seen").read_text())
    return np.array(states), endings


def assert_nothing_overlaps(states, walls):
    places = states[:, :, :2]
    gaps = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1) + np.eye(places.shape[1])
    assert gaps.min() >= 2 * RADIUS - 1e-9
    if walls:
        assert shapely.distance(shapely.points(places), shapely.MultiLineString(walls)).min() >= RADIUS - 1e-9


@pytest.mark.parametrize("step", [0.1, 1])
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("traffic", ["managed", "local"])
def test_everyone_arrives_and_nothing_overlaps(traffic, scene, step):
    walls, starts, goals = SCENES[scene]
    states, endings = drive(walls, starts, goals, step, traffic=traffic)
    assert list(endings.values()) == [ARRIVED] * len(goals)
    assert_nothing_overlaps(states, walls)
    misses = np.linalg.norm(states[-1, : len(goals), :2] - goals, axis=1)
    assert misses.max() < (3 if scene == "one depot" else 1e-6)


def test_a_robot_cannot_jump_one_that_blocks_the_only_way():
    walls = SCENES["single lane"][0]
    states, endings = drive(walls, [(1, 3), (5, 3)], [(9, 3)], step=2, properties="speed 5 m/s   patience 30 s")
    assert endings == {0: STUCK} and states[:, 0, 0].max() < 5


@pytest.mark.parametrize("turn_speed", [0, 0.7, 1])
def test_speed_and_turn_rate_are_limited(turn_speed):
    states, endings = drive(
        [], [(0, 0)], [(-1, 0.5)], properties=f"speed 2 m/s turn_rate 30 deg/s turn_speed {turn_speed}"
    )
    turns = (np.diff(states[:, 0, 2]) + math.pi) % math.tau - math.pi
    assert endings == {0: ARRIVED}
    assert np.abs(turns).max() == pytest.approx(math.radians(3))
    assert np.diff(states[:, 0, DISTANCE]).max() <= 0.2 + 1e-9
    assert (states[10, 0, DISTANCE] > 0) == (turn_speed > 0)


@pytest.mark.parametrize("step", [0.01, 0.1, 0.7])
def test_a_trip_takes_its_turn_plus_its_length(step):
    states, _ = drive([], [(0, 0)], [(0, 10)], step, "speed 2 m/s   turn_rate 45 deg/s")
    assert 7 - 1e-9 <= (len(states) - 1) * step <= 7 + step + 1e-9


def test_a_site_on_a_wall_is_reached_from_this_side():
    states, endings = drive([[(5, -9), (5, 9)]], [(0, 0)], [(5, 0)])
    assert endings == {0: ARRIVED} and 4.7 < states[-1, 0, 0] <= 4.8


@pytest.mark.parametrize(("width", "ending"), [(0.39, NO_ROUTE), (0.45, ARRIVED)])
def test_a_door_must_be_wider_than_the_robot(width, ending):
    assert drive([*ROOM, [(5, 0), (5, 3)], [(5, 3 + width), (5, 6)]], [(4, 1)], [(6, 5)])[1] == {0: ending}


@pytest.mark.parametrize("seed", range(5))
def test_the_way_through_a_maze_is_found_and_is_no_longer_than_its_cells(seed):
    size, rng = 12, random.Random(seed)
    grid = networkx.grid_2d_graph(size, size)
    networkx.set_edge_attributes(grid, {edge: rng.random() for edge in grid.edges}, "weight")
    passages = networkx.minimum_spanning_tree(grid)
    walls = [[(0, 0), (size, 0), (size, size), (0, size), (0, 0)]]
    walls += [
        [(max(a[0], b[0]), max(a[1], b[1])), (min(a[0], b[0]) + 1, min(a[1], b[1]) + 1)]
        for a, b in grid.edges
        if not passages.has_edge(a, b)
    ]
    states, endings = drive(walls, [(0.5, 0.5)], [(size - 0.5, size - 0.5)])
    cells = networkx.shortest_path_length(passages, (0, 0), (size - 1, size - 1))
    assert endings == {0: ARRIVED} and 0.6 * cells < states[-1, 0, DISTANCE] < cells
    assert_nothing_overlaps(states[::5], walls)


def test_a_repeated_route_that_leads_nowhere_ends():
    code = """
    def on_start(self): self.robots[0].follow([(5, 0), (5.5, 0)], repeat=True)
    def on_arrival(self, event): self.robots[0].go_to((0, 9)) if event.position.x else None
    """
    body = "robot one at (0, 0) m { drive { speed 1 m/s   tolerance 1 m } }   metric away = one.distance_from_home"
    assert load(body, code).run().metrics["away"] > 8
