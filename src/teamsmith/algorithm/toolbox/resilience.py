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
    return _two_hops(links, paths)[1]


def _two_hops(links: ArrayLike, paths: int) -> tuple[Array, Array]:
    graphs, shape = as_graphs(links)
    weak, shares = _weak_and_shares(graphs, int(paths))
    return weak.reshape(*shape, shape[-1]), shares.reshape(shape)


@compiled
def _weak_and_shares(graphs: Array, paths: int) -> tuple[Array, Array]:
    teams, count, _ = graphs.shape
    weak, shares = np.empty(graphs.shape, np.bool_), np.empty((teams, count))
    padded = (count + 15) // 16 * 16  # so that adding rows has no slow remainder
    links, ways, neighbours = np.zeros((count, padded), np.int32), np.zeros(padded, np.int32), np.empty(count, np.uintp)
    for team in range(teams):
        for i in range(count):
            for j in range(count):
                links[i, j] = graphs[team, i, j] > 0
            links[i, i] = 0
        for i in range(count):
            degree = far = weakly = 0
            for j in range(count):
                neighbours[degree] = j
                degree += links[i, j]
            ways[:] = 0
            for via in neighbours[:degree]:
                for j in range(padded):
                    ways[j] += links[via, j]
            ways[i] = 0
            for j in range(count):
                is_far = (ways[j] > 0) & (links[i, j] == 0)
                weak[team, i, j] = is_weak = is_far & (ways[j] <= paths)
                far, weakly = far + is_far, weakly + is_weak
            shares[team, i] = weakly / max(degree + far, 1)
    return weak, shares


@compiled
def _spread(neighbours: Array, firsts: Array, there: Array, source: int, order: Array, hops: Array) -> int:
    """A breadth-first search. Returns how many it reached, which are the first in `order`."""
    hops[:] = -1
    order[0], hops[source], done, reached = source, 0, 0, 1
    while done < reached:
        here = order[done]
        done += 1
        for link in range(firsts[here], firsts[here + 1]):
            other = neighbours[link]
            if hops[other] < 0 and there[other]:
                order[reached], hops[other] = other, hops[here] + 1
                reached += 1
    return reached


@compiled
def _betweenness(neighbours: Array, firsts: Array, there: Array, order: Array, hops: Array) -> Array:
    """By Brandes's algorithm. It multiplies by conditions, as branches on them would be hard to predict."""
    count = len(there)
    totals, ways, credit = np.zeros(count), np.zeros(count), np.zeros(count)
    for source in range(count):
        reached = _spread(neighbours, firsts, there, source, order, hops) if there[source] else 0
        ways[:], credit[:] = 0.0, 0.0
        ways[source] = 1.0
        for here in order[1:reached]:
            total = 0.0
            for link in range(firsts[here], firsts[here + 1]):
                total += ways[neighbours[link]] * (hops[neighbours[link]] == hops[here] - 1)
            ways[here] = total
        for place in range(reached - 1, 0, -1):
            here = order[place]
            totals[here] += credit[here]
            each_way = (1 + credit[here]) / ways[here]
            for link in range(firsts[here], firsts[here + 1]):
                before = neighbours[link]
                credit[before] += ways[before] * each_way * (hops[before] == hops[here] - 1)
    return totals


@compiled
def _levels(graphs: Array, present: Array) -> Array:
    teams, count = present.shape
    levels, order, hops = np.zeros(teams), np.zeros(count, np.uintp), np.zeros(count, np.int64)
    neighbours, firsts = np.empty(count * count, np.uint32), np.zeros(count + 1, np.uintp)
    for team in range(teams):
        there, links = present[team], 0
        for robot in range(count):
            for other in range(count):
                neighbours[links] = other
                links += graphs[team, robot, other] > 0
            firsts[robot + 1] = links
        size = left = there.sum()
        central = _betweenness(neighbours, firsts, there, order, hops)
        while left > 1 and _spread(neighbours, firsts, there, int(there.argmax()), order, hops) == left:
            first = -1
            for robot in range(count):
                if there[robot] and (first < 0 or central[robot] > central[first] + 1e-9):
                    first = robot
            there[first], left = False, left - 1
        levels[team] = (size - left) / max(size, 1)
    return levels
