"""How easily failures would split a team, by the measures in Minelli et al. (2019). Any weight above 0 is a link."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_graphs, compiled, for_each_robot


def robustness_level(links: ArrayLike, present: ArrayLike | None = None) -> Any:
    """The share of robots, taken by falling betweenness, whose loss splits the rest. Ties go to the first robot.

    It is 0 for a team that is split already, and (n - 1) / n for one that never splits.
    """
    graphs, shape = as_graphs(links)
    return _levels(graphs, for_each_robot(present, shape, bool)).reshape(shape[:-1])[()]


def weak_neighbours(links: ArrayLike, paths: int = 1) -> Array:
    """[..., i, j]: whether j is two hops from i, by way of no more than that many robots."""
    return _two_hops(links, paths)[0]


def vulnerability(links: ArrayLike, paths: int = 1) -> Array:
    """[..., robot]: the share of weak neighbours among all that are within two hops; 0 if there are none."""
    weak, near = _two_hops(links, paths)
    shares: Array = weak.sum(axis=-1) / np.maximum(near.sum(axis=-1), 1)
    return shares


def _two_hops(links: ArrayLike, paths: int) -> tuple[Array, Array]:
    graphs, shape = as_graphs(links)
    weak, near = _weak_and_near(graphs, int(paths))
    return weak.reshape(*shape, shape[-1]), near.reshape(*shape, shape[-1])


@compiled
def _weak_and_near(graphs: Array, paths: int) -> tuple[Array, Array]:
    teams, count, _ = graphs.shape
    weak, near = np.zeros(graphs.shape, np.bool_), np.zeros(graphs.shape, np.bool_)
    ways = np.zeros(count, np.int64)
    for team in range(teams):
        for i in range(count):
            ways[:] = 0
            for via in range(count):
                for j in range(count if via != i and graphs[team, i, via] > 0 else 0):
                    ways[j] += j != via and graphs[team, via, j] > 0
            for j in range(count):
                near[team, i, j] = j != i and (graphs[team, i, j] > 0 or ways[j] > 0)
                weak[team, i, j] = j != i and not graphs[team, i, j] > 0 and 0 < ways[j] <= paths
    return weak, near


@compiled
def _spread(graph: Array, there: Array, source: int, order: Array, hops: Array) -> int:
    """A breadth-first search. Returns how many it reached, which are the first in `order`."""
    hops[:] = -1
    order[0], hops[source], done, reached = source, 0, 0, 1
    while done < reached:
        here = order[done]
        done += 1
        for other in range(len(there)):
            if hops[other] < 0 and there[other] and graph[here, other] > 0:
                order[reached], hops[other] = other, hops[here] + 1
                reached += 1
    return reached


@compiled
def _betweenness(graph: Array, there: Array, order: Array, hops: Array) -> Array:
    """By Brandes's algorithm."""
    count = len(there)
    totals, ways, credit = np.zeros(count), np.zeros(count), np.zeros(count)
    for source in range(count):
        reached = _spread(graph, there, source, order, hops) if there[source] else 0
        ways[:], credit[:] = 0.0, 0.0
        ways[source] = 1.0
        for here in order[1:reached]:
            for before in range(count):
                if hops[before] == hops[here] - 1 and graph[before, here] > 0:
                    ways[here] += ways[before]
        for place in range(reached - 1, 0, -1):
            here = order[place]
            totals[here] += credit[here]
            for before in range(count):
                if hops[before] == hops[here] - 1 and graph[before, here] > 0:
                    credit[before] += ways[before] / ways[here] * (1 + credit[here])
    return totals


@compiled
def _levels(graphs: Array, present: Array) -> Array:
    teams, count = present.shape
    levels, order, hops = np.zeros(teams), np.zeros(count, np.int64), np.zeros(count, np.int64)
    for team in range(teams):
        graph, there = graphs[team], present[team]
        size = left = there.sum()
        central = _betweenness(graph, there, order, hops)
        while left > 1 and _spread(graph, there, int(there.argmax()), order, hops) == left:
            first = -1
            for robot in range(count):
                if there[robot] and (first < 0 or central[robot] > central[first] + 1e-9):
                    first = robot
            there[first], left = False, left - 1
        levels[team] = (size - left) / max(size, 1)
    return levels
