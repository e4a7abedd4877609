"""Builds the graph of straight ways that a disc can take around walls.

With few corners it links all that see each other, so its shortest ways are exact. With many it keeps a node every few
radii and links only neighbours, so it grows with the floor's area and not with the noise of a map.
"""

import math
from collections.abc import Sequence

import numpy as np

from teamsmith.navigation import layout
from teamsmith.navigation.graphs import Graph, Size, counted_up
from teamsmith.navigation.heap import new_heap
from teamsmith.navigation.layout import Array, Roadmap, Walls
from teamsmith.navigation.rays import are_in_sight, gaps_to_walls

_WIDE, _TIGHT = 1.3, 1.02  # how wide robots swing round a corner, in radii: with room to spare where there is any
_FINER = 4  # times as many points round a corner
_FEW_CORNERS = 400
_SPACING, _MOST_OPEN_NODES = 4.0, 40_000  # of the nodes on open floor, in berths
_SIGHTS = 1 << 18
_REACH = 2.0  # of a link, in spacings


def roadmap_of(graphs: Sequence[Graph]) -> Roadmap:
    """The nodes of a graph whose reach has no end keep their order."""
    sizes, cell_starts = np.zeros(len(graphs), layout.SIZE), [np.zeros(0, np.int64)]
    points, links, limits = [np.zeros((0, 2))], [np.zeros((0, 2), np.int64)], [np.zeros((0, 2))]
    for row, graph in enumerate(graphs):
        origin, cell = graph.points.min(axis=0, initial=1e9), min(graph.reach / 2, 1e10)
        cells = ((graph.points - origin) // cell).astype(np.int64)
        columns, rows = cells.max(axis=0, initial=0) + 1
        keys, before = cells[:, 1] * columns + cells[:, 0], sum(map(len, points))
        order = np.argsort(keys, kind="stable")
        sizes[row] = (
            *graph.size,
            graph.size.berth,
            graph.reach,
            *origin,
            cell,
            columns,
            rows,
            sum(map(len, cell_starts)),
        )
        cell_starts.append(before + np.searchsorted(keys[order], np.arange(columns * rows + 1)))
        points.append(graph.points[order])
        links.append(before + np.argsort(order)[graph.links])
        limits.append(graph.limits if len(graph.limits) else np.full(graph.links.shape, math.inf))
    places, ends, speeds = np.concatenate(points), np.concatenate(links), np.concatenate(limits)
    order = np.argsort(np.concatenate(ends.T), kind="stable")
    ends, speeds = np.concatenate((ends, ends[:, ::-1]))[order], np.concatenate((speeds, speeds[:, ::-1]))[order]
    nodes, edges = np.zeros(len(places), layout.NODE), np.zeros(len(ends), layout.EDGE)
    firsts = np.searchsorted(ends[:, 0], np.arange(len(nodes) + 1))
    (nodes["x"], nodes["y"]), nodes["first_edge"], nodes["last_edge"] = places.T, firsts[:-1], firsts[1:]
    edges["length"], edges["to"] = np.hypot(*(places[ends[:, 0]] - places[ends[:, 1]]).T), ends[:, 1]
    edges["limit"], edges["limit_back"] = speeds.T
    tree, heap = np.zeros(1, layout.TREE), new_heap(len(nodes) + len(edges) + 1)
    return Roadmap(
        sizes,
        nodes,
        edges,
        np.concatenate(cell_starts),
        tree,
        heap,
        np.zeros(1 + min(len(nodes) ** 2, _SIGHTS) * any(not len(graph.limits) for graph in graphs), np.int64),
    )


def graph_around(walls: Walls, size: Size) -> Graph:
    corners = _corners(walls, size) if len(walls.barriers) else np.zeros((0, 2))
    if len(corners) > _FEW_CORNERS:
        return _thinned_graph(walls, size, corners)
    return Graph(size, corners, _in_sight(walls, size, corners, np.column_stack(np.triu_indices(len(corners), 1))))


def with_sidings(graph: Graph, length: float, walls: Walls, berth: float) -> Graph:
    """A short dead end at the start of each link: to its right, or else to its left, where walls leave room."""
    starts, ends = (graph.points[each] for each in graph.links.T)
    rights = (ends - starts)[:, ::-1] * (length, -length) / np.hypot(*(ends - starts).T)[:, None]
    fits = [_sees(walls, Size(0.0, berth), starts, starts + side * rights) for side in (1, -1)]
    has_room = fits[0] | fits[1]
    tips = np.where(fits[0][:, None], starts + rights, starts - rights)[has_room]
    links = np.column_stack((graph.links[has_room, 0], len(graph.points) + np.arange(len(tips))))
    limits = np.concatenate((graph.limits, np.full(links.shape, math.inf)))
    return graph._replace(
        points=np.concatenate((graph.points, tips)), links=np.concatenate((graph.links, links)), limits=limits
    )


def _gaps(walls: Walls, points: Array) -> Array:
    gaps_to_walls(walls, np.ascontiguousarray(points), gaps := np.empty(len(points)))
    return gaps


def _sees(walls: Walls, size: Size, starts: Array, ends: Array) -> Array:
    if len(found := np.empty(len(starts), bool)):
        are_in_sight(walls, starts, ends, size.berth, found)
    return found


def _in_sight(walls: Walls, size: Size, points: Array, pairs: Array) -> Array:
    return pairs[_sees(walls, size, points[pairs[:, 0]], points[pairs[:, 1]])]


def _out_from(size: Size, feet: Array, angles: Array, widths: Array, stretch: Array, margin: float) -> Array:
    reach = (widths + size.clearance + size.radius * margin) * stretch
    return np.asarray(feet + np.column_stack((np.cos(angles), np.sin(angles))) * reach[:, None])


def _beside(walls: Walls, size: Size, feet: Array, angles: Array, widths: Array, stretch: Array) -> Array:
    """Points out from these of the walls: with room to spare, and close by as well where it is narrow."""
    wide, tight = (_out_from(size, feet, angles, widths, stretch, margin) for margin in (_WIDE, _TIGHT))
    room, least = ((_gaps(walls, each) - size.clearance) / size.radius + 1e-7 for each in (wide, tight))
    return np.stack((wide, tight), axis=1)[np.column_stack((room > 1.08, (room < _WIDE) & (least > _TIGHT)))]


def _corners(walls: Walls, size: Size) -> Array:
    """Points around each corner that juts out. Shortest ways bend only there."""
    barriers = walls.barriers
    starts, alongs = barriers["x"] + 1j * barriers["y"], barriers["along_x"] + 1j * barriers["along_y"]
    tips = np.column_stack((starts, starts + alongs * barriers["length"])).ravel()
    angles = np.angle(np.outer(alongs, (1, -1))).ravel()
    _, firsts, which = np.unique((tips + 0.123e-7 * (1 + 1j)).round(7), return_index=True, return_inverse=True)
    order = np.lexsort((angles, firsts[which]))
    corner, angles = firsts[which][order], angles[order]
    widths, opening = np.zeros(len(tips)), np.searchsorted(corner, corner)
    np.maximum.at(widths, corner, barriers["half_width"][order // 2])
    is_last = np.append(corner[1:] != corner[:-1], True)
    bends = np.where(is_last, angles[opening] + math.tau, np.roll(angles, -1)) - angles - math.pi
    pieces = np.maximum(np.ceil(bends / (math.pi / 4) - 1e-6), 0).astype(np.int64)
    each, piece = counted_up(pieces)
    feet, share = tips[corner[each]], bends[each] / pieces[each]
    outwards = angles[each] + math.pi / 2 + share * (piece + 0.5)
    points, width, stretch = np.column_stack((feet.real, feet.imag)), widths[corner[each]], 1 / np.cos(share / 2)
    # Where even the tight point only just fails to fit, a rounder way may.
    tight = _out_from(size, points, outwards, width, stretch, _TIGHT)
    room = (_gaps(walls, tight) - size.clearance) / size.radius + 1e-7
    near, part = counted_up(_FINER * ((room > 0.85) & (room <= _TIGHT)))
    turned = outwards[near] + share[near] * ((part + 0.5) / _FINER - 0.5)
    finer = _out_from(size, points[near], turned, width[near], 1 / np.cos(share[near] / 2 / _FINER), _TIGHT)
    return np.concatenate(
        (_beside(walls, size, points, outwards, width, stretch), finer[_gaps(walls, finer) > size.berth])
    )


def _along_walls(walls: Walls, size: Size, spacing: float) -> Array:
    counts = (walls.barriers["length"] // spacing).astype(np.int64)
    each, number = counted_up(2 * counts)
    barriers = walls.barriers[each]
    far = barriers["length"] * (number // 2 + 1) / (counts[each] + 1)
    feet = np.column_stack((barriers["x"] + far * barriers["along_x"], barriers["y"] + far * barriers["along_y"]))
    outwards = np.arctan2(barriers["along_y"], barriers["along_x"]) + math.pi * (number % 2 - 0.5)
    return _beside(walls, size, feet, outwards, barriers["half_width"], np.ones(len(feet)))


def _thinned_graph(walls: Walls, size: Size, corners: Array) -> Graph:
    """A few of the points by the walls stand for those near them. Others are kept where no way would be left."""
    from scipy.sparse import coo_array
    from scipy.spatial import KDTree

    grid = walls.grid[0]
    extent = np.array([grid["columns"], grid["rows"]]) * grid["cell"]
    spacing = max(_SPACING * size.berth, math.sqrt(extent.prod() / _MOST_OPEN_NODES), extent.max() / _MOST_OPEN_NODES)
    rim = np.concatenate((corners, _along_walls(walls, size, spacing / 2)))
    floor = (
        np.indices((extent // spacing + 3).astype(int)).reshape(2, -1).T * spacing
        + (grid["west"], grid["south"])
        - spacing / 2
    )
    floor = floor[(_gaps(walls, floor) > size.berth) & (KDTree(rim).query(floor)[0] > spacing / 2)]
    guards, guard_of = np.unique(_guards(walls, size, rim, spacing / 2), return_inverse=True)

    def linked(points: Array) -> Array:
        return _in_sight(walls, size, points, KDTree(points).query_pairs(_REACH * spacing, output_type="ndarray"))

    points = np.concatenate((rim[guards], floor))
    one, other = np.concatenate((linked(points), np.tile(np.arange(len(points)), (2, 1)).T)).T
    near = coo_array((np.ones(len(one), bool), (one, other))).tocsr()
    near = (near + near.T) @ (near + near.T)
    pairs = KDTree(rim).query_pairs(0.75 * spacing, output_type="ndarray")
    if len(pairs):
        pairs = _in_sight(walls, size, rim, pairs[~near[guard_of[pairs[:, 0]], guard_of[pairs[:, 1]]]])
    needed = pairs[np.unique(np.sort(guard_of[pairs]), axis=0, return_index=True)[1]]
    points = np.concatenate((points, rim[np.setdiff1d(needed, guards)]))
    return Graph(size, points, linked(points), _REACH * spacing)


def _guards(walls: Walls, size: Size, points: Array, side: float) -> Array:
    """For each point, the one that stands for it: in the same square, and in sight."""
    squares, guards, left = (points // side) @ (1, 1j), np.zeros(len(points), np.int64), np.arange(len(points))
    while len(left):
        _, firsts, which = np.unique(squares[left], return_index=True, return_inverse=True)
        guards[left] = left[firsts][which]
        left = left[~_sees(walls, size, points[left], points[guards[left]])]
    return guards
