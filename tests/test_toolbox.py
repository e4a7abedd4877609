"""The graph measures and the area, against worked examples, networkx, shapely and finite differences."""

import math

import networkx as nx
import numpy as np
import pytest
import shapely

from teamsmith.algorithm import toolbox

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


def test_coincident_robots_have_defined_measures():
    heap = np.zeros((3, 2))
    lambda2, gradient = toolbox.connectivity_gradient(heap, toolbox.link_weights(heap, 1, width=0.4), 0.4)
    assert (lambda2, toolbox.covered_area(heap, 1)) == pytest.approx((3, math.pi)) and not gradient.any()


def test_the_area_of_two_discs():
    assert toolbox.covered_area([(0, 0), (1, 0)], 1) == pytest.approx(4 * math.pi / 3 + math.sqrt(3) / 2)
    assert toolbox.covered_area([(5e6, 0), (5e6 + 2, 0)], 1) == pytest.approx(2 * math.pi)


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
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
