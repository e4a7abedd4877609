"""The graph measures and the area, against worked examples, networkx, shapely and finite differences."""

import math

import networkx as nx
import numpy as np
import pytest
import shapely

from teamsmith.algorithm import toolbox
from teamsmith.algorithm.toolbox.spectrum import second_modes

BOWTIE = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 2)])


def matrix(graph):
    return nx.to_numpy_array(graph, nodelist=sorted(graph))


def teams(count, robots=8, side=1.3):
    return np.random.default_rng(robots).uniform(0, side, (count, robots, 2))


def lambda2_at(positions, width=0.4):
    return toolbox.algebraic_connectivity(toolbox.link_weights(positions, 0.6, width=width))


@pytest.mark.parametrize(
    ("graph", "lambda2", "robustness", "vulnerability"),
    [
        (nx.path_graph(5), (3 - math.sqrt(5)) / 2, 1 / 5, [1 / 2, 1 / 3, 1 / 2, 1 / 3, 1 / 2]),
        (nx.star_graph(4), 1, 1 / 5, [0, *[3 / 4] * 4]),
        (BOWTIE, 1, 1 / 5, [1 / 2, 1 / 2, 0, 1 / 2, 1 / 2]),
        (nx.complete_bipartite_graph(2, 3), 2, 2 / 5, [0] * 5),
        (nx.complete_graph(4), 4, 3 / 4, [0] * 4),
        (nx.cycle_graph(6), 1, 5 / 6, [1 / 2] * 6),
        (nx.cycle_graph([0, 2, 3, 1, 4, 5]), 1, 2 / 6, [1 / 2] * 6),
        (nx.Graph([(0, 1), (2, 3)]), 0, 0, [0] * 4),
        (nx.empty_graph(1), 0, 0, [0]),
        (nx.empty_graph(0), 0, 0, []),
    ],
)
def test_worked_examples(graph, lambda2, robustness, vulnerability):
    links = matrix(graph)
    assert toolbox.algebraic_connectivity(links) == pytest.approx(lambda2)
    assert toolbox.robustness_level(links) == pytest.approx(robustness)
    assert toolbox.vulnerability(links).tolist() == pytest.approx(vulnerability)


def plain_robustness(graph):
    central, rest = nx.betweenness_centrality(graph), graph.copy()
    for node in sorted(graph, key=lambda node: (-round(central[node], 9), node)):
        if len(rest) == 1 or not nx.is_connected(rest):
            break
        rest.remove_node(node)
    return 1 - len(rest) / len(graph)


def plain_vulnerability(graph, node, paths):
    hops = nx.single_source_shortest_path_length(graph, node, cutoff=2)
    weak = [other for other in hops if hops[other] == 2 and len(list(nx.common_neighbors(graph, node, other))) <= paths]
    return len(weak) / max(len(hops) - 1, 1)


@pytest.mark.parametrize(("robots", "side"), [(4, 0.8), (8, 1.3), (20, 1.8)])
def test_measures_agree_with_networkx(robots, side):
    positions = teams(40, robots, side)
    present = np.random.default_rng(1).random((40, robots)) < 0.85
    present[:, :2] = True
    weights = toolbox.link_weights(positions, 0.6, width=0.4, present=present)
    lambda2, robustness = toolbox.algebraic_connectivity(weights, present), toolbox.robustness_level(weights, present)
    assert 5 < np.count_nonzero(lambda2) < 40
    for team, points in enumerate(positions):
        there = np.flatnonzero(present[team]).tolist()
        graph = nx.random_geometric_graph(there, 0.6, pos={robot: points[robot] for robot in there})
        assert robustness[team] == pytest.approx(plain_robustness(graph))
        for paths in (1, 2):
            expected = [plain_vulnerability(graph, robot, paths) for robot in there]
            assert toolbox.vulnerability(weights, paths)[team, there].tolist() == pytest.approx(expected)
        for i, j in graph.edges:
            graph.edges[i, j]["weight"] = math.exp(-(math.dist(points[i], points[j]) ** 2) / 0.32)
        assert lambda2[team] == pytest.approx(nx.laplacian_spectrum(graph)[1], abs=1e-9)


def test_a_link_needs_both_radios():
    assert toolbox.link_weights([(0, 0), (2, 0), (0, 1)], [3, 1, 3]).tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]


def finite_differences(function, positions, by=1e-6):
    nudges = by * np.eye(positions.size).reshape(-1, *positions.shape)
    return ((function(positions + nudges) - function(positions - nudges)) / (2 * by)).reshape(positions.shape)


def test_the_gradient_agrees_with_finite_differences():
    positions = teams(30)
    lambda2, gradients = toolbox.connectivity_gradient(positions, toolbox.link_weights(positions, 0.6, width=0.4), 0.4)
    assert np.count_nonzero(lambda2) > 15
    for points, gradient in zip(positions, gradients, strict=True):
        assert gradient == pytest.approx(finite_differences(lambda2_at, points), abs=1e-7)


def test_a_repeated_eigenvalue_gives_a_gradient_as_symmetric_as_the_team():
    angles = 0.3 + np.arange(3) * math.tau / 3
    triangle = 0.2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    lambda2, gradient = toolbox.connectivity_gradient(triangle, toolbox.link_weights(triangle, 0.6, width=0.4), 0.4)
    assert gradient == pytest.approx(-lambda2 / 0.4**2 * triangle)


def plain_gradient(positions, weights, present, width):
    rows, gradient = np.flatnonzero(present), np.zeros(positions.shape)
    links, points = weights[np.ix_(rows, rows)], positions[rows]
    values, vectors = np.linalg.eigh(np.diag(links.sum(axis=1)) - links)
    if len(rows) < 2 or values[1] <= 1e-9:
        return 0.0, gradient
    modes = vectors[:, 1:][:, values[1:] - values[1] < 1e-9]
    pulls = links * ((modes[:, None] - modes) ** 2).mean(axis=2)
    gradient[rows] = (pulls[..., None] * (points - points[:, None])).sum(axis=1) / width**2
    return values[1], gradient


def large_teams(kind):
    rng, angles = np.random.default_rng(0), np.arange(36) * math.tau / 36
    grid = 0.5 * np.stack(np.divmod(np.arange(36), 6), axis=1)
    noise = rng.normal(size=(70, 36, 2))
    shaken = noise * np.r_[0, np.logspace(-14, -2, 69)][:, None, None]
    return {
        "alike": teams(1, 36, 1.8) + 0.01 * noise,
        "unrelated": teams(70, 36, 2.2),
        "huddled": 0.05 * noise,
        "line": np.stack([0.55 * np.arange(36), np.zeros(36)], axis=1) + shaken,
        "ring": 2.5 * np.stack([np.cos(angles), np.sin(angles)], axis=1) + shaken,
        "grid": grid + shaken,
        "halves": grid + (np.arange(36) >= 18)[:, None] * np.linspace((0, 0), (0.2, 0), 70)[:, None],
    }[kind]


@pytest.mark.parametrize("kind", ["alike", "unrelated", "huddled", "line", "ring", "grid", "halves"])
@pytest.mark.parametrize(("share_present", "width"), [(1, 0.4), (1, 0.1), (0.9, 0.4), (0.06, 0.4)])
def test_large_teams_agree_with_a_dense_solver(kind, share_present, width):
    positions = large_teams(kind)
    present = np.random.default_rng(1).random(positions.shape[:2]) < share_present
    weights = toolbox.link_weights(positions, 0.6, width=width)
    values, gradients = map(np.array, zip(*map(plain_gradient, positions, weights, present, [width] * 70), strict=True))
    lambda2, found = toolbox.connectivity_gradient(positions, weights, width, present)
    assert toolbox.algebraic_connectivity(weights, present) == pytest.approx(values, rel=1e-11, abs=1e-12)
    assert toolbox.algebraic_connectivity(weights[-1], present[-1]) == pytest.approx(values[-1], rel=1e-11, abs=1e-12)
    assert lambda2 == pytest.approx(values, rel=1e-11, abs=1e-12) and ((lambda2 == 0) == (values == 0)).all()
    assert found == pytest.approx(gradients, abs=1e-7 if kind in ("ring", "grid") else 1e-10)


@pytest.mark.parametrize("kind", ["alike", "unrelated", "line"])
def test_ordinary_large_teams_need_no_dense_solver(kind):
    weights = toolbox.link_weights(large_teams(kind)[:64], 0.6, width=0.4)
    assert np.isfinite(second_modes(weights, np.ones((64, 36), bool), True)[0]).all()


def test_coincident_robots_have_defined_measures():
    heap = np.zeros((3, 2))
    lambda2, gradient = toolbox.connectivity_gradient(heap, toolbox.link_weights(heap, 1, width=0.4), 0.4)
    assert (lambda2, toolbox.covered_area(heap, 1)) == pytest.approx((3, math.pi)) and not gradient.any()


def test_the_area_of_two_discs():
    assert toolbox.covered_area([(0, 0), (1, 0)], 1) == pytest.approx(4 * math.pi / 3 + math.sqrt(3) / 2)
    assert toolbox.covered_area([(5e6, 0), (5e6 + 2, 0)], 1) == pytest.approx(2 * math.pi)


@pytest.mark.parametrize(
    ("places", "radii", "discs"),
    [
        ([(0, 0), (2, 0), (0, 2)], 1, 3),
        ([(0, 0), (-1, 0), (0, 1)], [2, 1, 1], 4),
        ([(5, 7), (5.3, 7.4), (5.9, 8.2), (4.7, 6.6)], [1, 0.5, 0.5, 0.5], 1.25),
        ([(0, 0), (0.5 + 0.75e-12, 0)], [1, 0.5], 1),
        ([(0, 0), (0, 0), (1e-13, 0)], [1, 2, 2], 4),
        ([(0, 0), (1e-10, 0), (0, -1e-10)], 1, 1),
    ],
    ids=["touching", "touching inside", "touching to rounding", "just peeping out", "concentric", "nearly coincident"],
)
def test_the_area_of_discs_that_barely_cross(places, radii, discs):
    assert toolbox.covered_area(places, radii) == pytest.approx(discs * math.pi, rel=1e-9)


def test_an_area_does_not_depend_on_the_rest_of_its_batch():
    positions = large_teams("alike")
    assert toolbox.covered_area(positions, 0.6).tolist() == [toolbox.covered_area(each, 0.6) for each in positions]


@pytest.mark.parametrize("radii", [0.3, 0.6, np.linspace(0.05, 0.8, 12)])
def test_the_area_agrees_with_fine_polygons(radii):
    positions, present = teams(10, 12, 2), np.arange(12) != 3
    for points, area in zip(positions, toolbox.covered_area(positions, radii, present), strict=True):
        discs = shapely.buffer(shapely.points(points), radii, quad_segs=256)[present]
        assert area == pytest.approx(shapely.union_all(discs).area, rel=2e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: toolbox.covered_area([(0, math.nan)], 1), "must be finite"),
        (lambda: toolbox.covered_area([(0, 0)], -1), "at least 0"),
        (lambda: toolbox.link_weights([1, 2, 3], 1), "robot, x or y"),
        (lambda: toolbox.link_weights([(0, 0)], 1, width=0), "width must be above 0"),
        (lambda: toolbox.algebraic_connectivity(np.ones((2, 3))), "robot, robot"),
        (lambda: toolbox.algebraic_connectivity(np.roll(np.eye(5), 1, axis=0)), "both ways"),
        (lambda: toolbox.algebraic_connectivity(np.full((2, 2), math.inf)), "must be finite"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
