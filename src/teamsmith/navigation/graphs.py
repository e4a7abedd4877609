"""Points in the plane, and straight links between them. It needs no compiler, so the checker can use it too."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.model.world import Lane
from teamsmith.navigation.layout import Array

JOINED = 1e-3  # m; lanes and places this near to each other meet


class Size(NamedTuple):
    radius: float
    clearance: float

    @property
    def berth(self) -> float:
        """Ways are planned for a slightly wider robot, so that rounding never blocks one."""
        return self.radius * 1.01 + self.clearance


class Graph(NamedTuple):
    size: Size
    points: Array
    links: Array  # [link, (one node, the other)]
    reach: float = math.inf  # all nodes that are nearer than this, and in sight, are linked
    limits: Array = np.zeros((0, 2))  # [link, (speed limit from the one, and back)], if it is one of lanes


def counted_up(counts: Array) -> tuple[Array, Array]:
    """Each index as often as its count says, and beside it 0, 1, 2 and so on."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def subdivided(graph: Graph, spacing: float, most_nodes: int) -> Graph:
    """With nodes along its links, at which a robot can stop. The old ones keep their numbers."""
    starts, ends = (graph.points[each] for each in graph.links.T)
    lengths = np.hypot(*(ends - starts).T)
    counts = np.maximum(lengths // max(spacing, lengths.sum() / most_nodes), 1).astype(np.int64)
    link, piece = counted_up(counts)
    inner = starts[link] + (ends - starts)[link] * (piece / counts[link])[:, None]
    firsts = np.where(piece, len(graph.points) + np.cumsum(piece > 0) - 1, graph.links[link, 0])
    lasts = np.where(piece + 1 < counts[link], np.roll(firsts, -1), graph.links[link, 1])
    points = np.concatenate((graph.points, inner[piece > 0]))
    return graph._replace(points=points, links=np.column_stack((firsts, lasts)), limits=graph.limits[link])


def pieces_of(lanes: Sequence[Lane]) -> tuple[Array, Array]:
    """The two ends of each straight piece, and its speed limits there and back."""
    pieces = [(piece, lane) for lane in lanes for piece in pairwise(lane.outline.corners) if piece[0] != piece[1]]
    limits = [(lane.speed or math.inf, 0.0 if lane.one_way else lane.speed or math.inf) for _, lane in pieces]
    return np.reshape([piece for piece, _ in pieces], (-1, 2, 2)), np.reshape(limits, (-1, 2))


def noded(pieces: Array, limits: Array, size: Size, stops: Sequence[Point] = ()) -> Graph:
    """Joins pieces wherever they meet, with nodes at these stops too. Of two that overlap, the higher limit holds."""
    import shapely

    lines = np.asarray(shapely.linestrings(pieces))
    one, other = shapely.STRtree(lines).query(lines, "crosses")
    points = np.concatenate(
        (
            np.reshape(stops, (-1, 2)),
            pieces.reshape(-1, 2),
            shapely.get_coordinates(shapely.intersection(lines[one], lines[other])),
        )
    )
    same, first = shapely.STRtree(np.asarray(shapely.points(points))).query(shapely.points(points), "dwithin", JOINED)
    points = points[np.setdiff1d(same, same[first < same])]
    line, node = shapely.STRtree(np.asarray(shapely.points(points))).query(lines, "dwithin", JOINED)
    order = np.lexsort((((points[node] - pieces[line, 0]) * (pieces[line, 1] - pieces[line, 0])).sum(axis=1), line))
    line, node = line[order], node[order]
    is_link = line[1:] == line[:-1]
    links, speeds = np.column_stack((node[:-1], node[1:]))[is_link], limits[line[1:][is_link]]
    speeds = np.where(links[:, :1] < links[:, 1:], speeds, speeds[:, ::-1])
    links, which = np.unique(np.sort(links), axis=0, return_inverse=True)
    np.maximum.at(merged := np.zeros((len(links), 2)), which.ravel(), speeds)
    return Graph(size, points, links, limits=merged)


def with_spur(graph: Graph, link: int, spur: Sequence[Point]) -> tuple[Graph, int]:
    """With a spur that begins on that link. Returns the node at its end too."""
    ends, count = graph.links[link].tolist(), len(graph.points)
    added = [point for point, before in zip(spur[1:], spur, strict=False) if math.dist(point, before) > 1e-6]
    foot = next((end for end in ends if math.dist(graph.points[end], spur[0]) < 1e-6), count + len(added))
    chain = [foot, *range(count, count + len(added))]
    links = np.concatenate((graph.links, np.reshape(list(pairwise(chain)), (-1, 2)).astype(np.int64)))
    limits = np.concatenate((graph.limits, np.full((len(added), 2), math.inf)))
    if foot not in ends:
        added.append(spur[0])
        links, limits = np.vstack((links, (foot, ends[1]))), np.vstack((limits, limits[link]))
        links[link, 1] = foot
    points = np.concatenate((graph.points, np.reshape(added, (-1, 2))))
    return graph._replace(points=points, links=links, limits=limits), chain[-1]
