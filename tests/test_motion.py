"""The embedded physics, watched one step at a time."""

import math
import random
from itertools import pairwise

import networkx
import numpy as np
import pytest
from support import load

from teamsmith.model.geometry import Point, distance_to_segment
from teamsmith.model.resolve import Resolver
from teamsmith.simulators.embedded.kernel.interface import RobotState, SignalKind
from teamsmith.simulators.embedded.physics import Physics

RADIUS = 0.2
DISTANCE = RobotState._fields.index("distance")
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


def drive(walls, starts, goals, step=0.1, properties="speed 1 m/s", seed=0, seconds=400):
    """Each step's states, and the signal that ended each robot's trip."""
    lines = ["wall from " + " to ".join(f"({x}, {y}) m" for x, y in wall) for wall in walls]
    robots = [f"robot r{n} at ({x}, {y}) m {{ drive {{ {properties} }} }}" for n, (x, y) in enumerate(starts)]
    mission = load("\n".join([f"time_step {step} s", "world {", *lines, "}", *robots]), duration=f"{seconds} s")
    scenario = Resolver(mission._checked.mission).scenario(mission.design(), {})
    physics = Physics(scenario, seed)
    for number, goal in enumerate(goals):
        physics.drive(number, [Point(*goal)], scenario.robots[number].drive.speed, brakes=True)
    states, endings = [[physics.state(number) for number in range(len(starts))]], {}
    while len(endings) < len(goals) and len(states) <= seconds / step:
        endings |= {signal.robot: signal.kind for signal in physics.advance(len(states))[1]}
        states.append([physics.state(number) for number in range(len(starts))])
    return np.array(states), endings


def assert_nothing_overlaps(states, walls):
    places = states[:, :, :2]
    gaps = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1) + np.eye(places.shape[1])
    assert gaps.min() >= 2 * RADIUS - 1e-9
    pieces = [(Point(*a), Point(*b)) for wall in walls for a, b in pairwise(wall)]
    for place in places[::3].reshape(-1, 2).tolist():
        assert all(distance_to_segment(Point(*place), a, b) >= RADIUS - 1e-9 for a, b in pieces)


@pytest.mark.parametrize("step", [0.1, 1])
@pytest.mark.parametrize("scene", SCENES)
def test_everyone_arrives_and_nothing_overlaps(scene, step):
    walls, starts, goals = SCENES[scene]
    states, endings = drive(walls, starts, goals, step)
    assert list(endings.values()) == [SignalKind.ARRIVED] * len(goals)
    assert_nothing_overlaps(states, walls)
    misses = np.linalg.norm(states[-1, : len(goals), :2] - goals, axis=1)
    assert misses.max() < (3 if scene == "one depot" else 1e-6)


def test_a_robot_cannot_jump_one_that_blocks_the_only_way():
    walls = SCENES["single lane"][0]
    states, endings = drive(walls, [(1, 3), (5, 3)], [(9, 3)], step=2, properties="speed 5 m/s   patience 30 s")
    assert endings == {0: SignalKind.STUCK} and states[:, 0, 0].max() < 5


@pytest.mark.parametrize("turn_speed", [0, 0.7, 1])
def test_speed_and_turn_rate_are_limited(turn_speed):
    states, endings = drive(
        [], [(0, 0)], [(-1, 0.5)], properties=f"speed 2 m/s turn_rate 30 deg/s turn_speed {turn_speed}"
    )
    turns = (np.diff(states[:, 0, 2]) + math.pi) % math.tau - math.pi
    assert endings == {0: SignalKind.ARRIVED}
    assert np.abs(turns).max() == pytest.approx(math.radians(3))
    assert np.diff(states[:, 0, DISTANCE]).max() <= 0.2 + 1e-9
    assert (states[10, 0, DISTANCE] > 0) == (turn_speed > 0)


@pytest.mark.parametrize("step", [0.01, 0.1, 0.7])
def test_a_trip_takes_its_turn_plus_its_length(step):
    states, _ = drive([], [(0, 0)], [(0, 10)], step, "speed 2 m/s   turn_rate 45 deg/s")
    assert 7 - 1e-9 <= (len(states) - 1) * step <= 7 + step + 1e-9


def test_a_site_on_a_wall_is_reached_from_this_side():
    states, endings = drive([[(5, -9), (5, 9)]], [(0, 0)], [(5, 0)])
    assert endings == {0: SignalKind.ARRIVED} and 4.7 < states[-1, 0, 0] <= 4.8


@pytest.mark.parametrize(("width", "ending"), [(0.39, SignalKind.NO_ROUTE), (0.45, SignalKind.ARRIVED)])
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
    assert endings == {0: SignalKind.ARRIVED} and 0.6 * cells < states[-1, 0, DISTANCE] < cells
    assert_nothing_overlaps(states[::5], walls)


def test_a_repeated_route_that_leads_nowhere_ends():
    code = """
    def on_start(self): self.robots[0].follow([(5, 0), (5.5, 0)], repeat=True)
    def on_arrival(self, event): self.robots[0].go_to((0, 9)) if event.position.x else None
    """
    body = "robot one at (0, 0) m { drive { speed 1 m/s   tolerance 1 m } }   metric away = one.distance_from_home"
    assert load(body, code).run().metrics["away"] > 8
