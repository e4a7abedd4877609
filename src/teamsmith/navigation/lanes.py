"""Turns lanes into a roadmap: joined where they meet, and with a spur to each place beside them."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely

from teamsmith.model.geometry import Point
from teamsmith.model.world import World
from teamsmith.navigation import routes
from teamsmith.navigation.graphs import JOINED, Graph, Size, noded, pieces_of, subdivided, with_spur
from teamsmith.navigation.layout import Array, Terrain
from teamsmith.navigation.planner import Planner, RoadmapPlanner
from teamsmith.navigation.rays import are_in_sight, gaps_to_walls
from teamsmith.navigation.roadmaps import roadmap_of
from teamsmith.navigation.terrain import build_terrain

_MOST_NODES = 200_000
_ON_A_LANE = 1e-5  # m
_FEET_TRIED = 8


@lru_cache(maxsize=8)
def lane_planner(world: "Lanes", size: Size, speed: float) -> "LanePlanner":
    return LanePlanner(world, size, speed)


class Lanes:
    """Those of a world, with the places that trips usually begin and end at."""

    def __init__(self, world: World, homes: Sequence[Point]) -> None:
        self.world = world
        stops = (stop for lift in world.lifts for stop in lift.outline.corners)
        self.places = tuple(sorted({*(each.position for each in world.places), *homes, *stops}))
        self._key = world.lanes, world.walls, world.obstacles, world.keep_outs, self.places

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lanes) and self._key == other._key


class LanePlanner(Planner):
    """Its routes are the quickest at that speed. A lane that is too near a wall for the robot is closed to it."""

    def __init__(self, lanes: Lanes, size: Size, speed: float) -> None:
        terrain = build_terrain(lanes.world, (size,))
        self._walls, self._size, self._speed, self._free = terrain.walls, size, speed, RoadmapPlanner(terrain, 0)
        self._graph = self._open_part(noded(*pieces_of(lanes.world.lanes), size))
        spurs = [spur for place in lanes.places if (spur := self._spur(place)[1])]
        pieces = np.reshape([piece for spur in spurs for piece in pairwise(spur)], (-1, 2, 2))
        ends, limits = self._graph.points[self._graph.links], self._graph.limits
        graph = noded(
            np.concatenate((ends, pieces)),
            np.concatenate((limits, np.full((len(pieces), 2), math.inf))),
            size,
            [spur[0] for spur in spurs],
        )
        self._graph = subdivided(graph, 1.05 * size.radius, _MOST_NODES)
        roadmap = roadmap_of([self._graph])
        # With a spare node and two edges from it, for a start that is between two nodes.
        nodes, edges = (
            np.concatenate((each, np.zeros(spare, each.dtype)))
            for each, spare in ((roadmap.nodes, 1), (roadmap.edges, 2))
        )
        nodes["first_edge"][-1], nodes["last_edge"][-1] = len(edges) - 2, len(edges)
        self._terrain = Terrain(self._walls, roadmap._replace(nodes=nodes, edges=edges))
        self._links = shapely.STRtree(np.asarray(shapely.linestrings(self._graph.points[self._graph.links])))
        self._nodes = {_rounded(point): number for number, point in enumerate(self._graph.points.tolist())}
        self._nodes |= {_rounded(place): self._nodes[end] for place in lanes.places if (end := self._end(place))}

    def rails(self, start: Point, goal: Point) -> tuple[Terrain, int, int] | None:
        """A roadmap that has both as nodes, and their numbers. None if either cannot get to a lane."""
        graph, nodes, last = self._graph, [], self._nodes.get(_rounded(goal))
        if _rounded(start) not in self._nodes and (last is not None or goal == start) and self._put_spare_node(start):
            spare = len(self._terrain.roadmap.nodes) - 1
            return self._terrain, spare, spare if last is None else last
        for point in (start, goal):
            if (node := self._nodes.get(_rounded(point))) is None:
                link, spur = self._spur(point, graph)
                if not spur:
                    return None
                graph, node = with_spur(graph, link, spur)
            nodes.append(node)
        return self._terrain if graph is self._graph else Terrain(self._walls, roadmap_of([graph])), nodes[0], nodes[1]

    def route(self, start: Point, goal: Point) -> list[Point]:
        return self.route_with_limits(start, goal)[0]

    def route_with_limits(self, start: Point, goal: Point) -> tuple[list[Point], list[float]]:
        points, edges = self._way(start, goal)
        if not len(points):
            return [], []
        ways, limits = np.diff(points, axis=0) @ (1, 1j), edges["limit"]
        is_kept = (abs(np.angle(ways[1:] / ways[:-1])) > 1e-7) | (limits[1:] != limits[:-1])
        kept = np.flatnonzero(np.append(is_kept, True)[: len(ways)])
        return [start, *map(Point._make, points[kept + 1].tolist())], limits[kept].tolist()

    def waiting_place(self, start: Point, goal: Point, far: float, gap: float) -> Point | None:
        """At most that far along the route, and not where a robot that comes back would have to pass."""
        points, edges = self._way(start, goal)
        along = np.append(0.0, np.cumsum(edges["length"]))
        last = max(0, int(np.searchsorted(along, far, "right")) - 1)
        if edges["limit_back"][last:].any():
            is_fork = np.append(False, edges["forks"]) | np.append(edges["limit_back"] == 0, False)
            forks = np.flatnonzero(is_fork & (along < far + gap))
            last = min(last, int(np.searchsorted(along, along[forks[-1]] - gap, "right")) - 1) if len(forks) else 0
        return Point(*points[last].tolist()) if last > 0 else None

    def first_reachable(self, start: Point, first: Point, last: Point) -> Point | None:
        """The line between two places is no lane."""
        return None

    def _put_spare_node(self, point: Point) -> bool:
        """False unless that is on a lane."""
        if not len(near := self._links.query(shapely.Point(point), "dwithin", _ON_A_LANE)):
            return False
        roadmap, link = self._terrain.roadmap, near.min()
        roadmap.nodes["x"][-1], roadmap.nodes["y"][-1] = point
        for row, end, limit in zip((-2, -1), self._graph.links[link], self._graph.limits[link][::-1], strict=True):
            roadmap.edges[row] = max(math.dist(point, self._graph.points[end]), 1e-9), limit, 0.0, end
        return True

    def _way(self, start: Point, goal: Point) -> tuple[Array, dict[str, Array]]:
        found = np.empty(0, np.int64)
        terrain, first, last = self.rails(start, goal) or (self._terrain, routes.NO_WAY, routes.NO_WAY)
        nodes, edges, count = terrain.roadmap.nodes, terrain.roadmap.edges, routes.NO_WAY
        if first != routes.NO_WAY:
            count = routes.plan_on_edges(terrain, first, last, self._speed, found := np.empty(len(nodes), np.int64))
        taken = edges[found[: max(count, 0)]]
        passed = nodes[np.append(first, taken["to"])[: count + 1]]
        columns = {name: taken[name] for name in ("length", "limit", "limit_back")}
        columns["forks"] = (passed["last_edge"] - passed["first_edge"])[1:] > 2
        return np.column_stack((passed["x"], passed["y"])), columns

    def _open_part(self, graph: Graph) -> Graph:
        (starts, ends), width = (graph.points[each] for each in graph.links.T), sum(self._size) - 1e-9
        are_in_sight(self._walls, starts, ends, width, is_open := np.empty(len(starts), bool))
        gaps_to_walls(self._walls, graph.points, gaps := np.empty(len(graph.points)))
        is_open &= (gaps[graph.links] >= width).all(axis=1)
        return graph._replace(links=graph.links[is_open], limits=graph.limits[is_open])

    def _spur(self, place: Point, graph: Graph | None = None) -> tuple[int, list[Point]]:
        """The link that is nearest by the way there, and that way from it to where the robot fits."""
        ends = (graph or self._graph).points[(graph or self._graph).links] @ (1, 1j)
        ways = ends[:, 1] - ends[:, 0]
        feet = ends[:, 0] + ways * np.clip(((complex(*place) - ends[:, 0]) / ways).real, 0, 1)
        gaps, best, least = abs(feet - complex(*place)), (0, list[Point]()), math.inf
        for link in np.argsort(gaps.round(6), kind="stable")[:_FEET_TRIED].tolist():
            if gaps[link] >= least - 1e-6:
                break
            foot = Point(float(feet[link].real), float(feet[link].imag))
            way = [foot] if gaps[link] < JOINED else self._free.route(foot, place)
            if way and (length := sum(map(math.dist, way, way[1:]))) < least:
                best, least = (link, way), length
        return best

    def _end(self, place: Point) -> Point | None:
        """Of the spur to a place, which may be too near a wall to stand on."""
        if _rounded(place) in self._nodes or not (spur := self._spur(place)[1]):
            return None
        nearest = self._graph.points[np.hypot(*(self._graph.points - spur[-1]).T).argmin()]
        return _rounded(nearest.tolist()) if math.dist(nearest, spur[-1]) < 2 * JOINED else None


def _rounded(point: Sequence[float]) -> Point:
    return Point(round(point[0], 6), round(point[1], 6))
