"""Sweeps footprints over the ground, and keeps for each point the chance that a thing there has been missed.

A stroke takes a footprint from one pose to another. The parts of it in which a point is in view are found in closed
form, so the answer does not depend on how a path is cut into moves.
"""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from teamsmith.goals.ground import Ground
from teamsmith.goals.moves import (
    CACHE,
    NO_LEAF,
    NOTHING,
    WHOLE,
    Part,
    Tree,
    between,
    entry_point,
    next_near,
    while_in_ball,
    while_positive,
)
from teamsmith.model.hardware import Footprint
from teamsmith.model.track import HEADING, SPEED, TIME, TURNED, Floats, Numbers, Paths, X, Y, Z
from teamsmith.navigation.layout import Array, Record, record_of
from teamsmith.support.compiling import compile_notice, compiled, compiled_apart
from teamsmith.support.reference import by_reference

Pose: TypeAlias = tuple[float, float, float, float, float]  # x, y, z, and the cosine and sine of the heading

_VIEWER = record_of(
    " ".join(Footprint._fields) + " probability interval swath longest sine cosine next_look x y z along_x along_y",
    "robot works has_looked was_blind",  # the last five floats are its pose when it last looked
)
_LARGEST_TURN = 0.05  # rad in one stroke, within which a point is taken to cross the footprint on a straight line
_LOOKS_TO_A_SWATH = 200
_FEW_EDGES = 64
_SLACK = 1e-9


class Viewer(NamedTuple):
    robot: int  # its number in the paths
    footprint: Footprint
    probability: float = 1.0
    interval: float = 0.0
    is_a_bar: bool = False  # a tool's footprint, which has next to no length

    @property
    def swath(self) -> float:
        """The least width of its footprint, which for a cone is that on the ground."""
        shape = self.footprint
        size = shape.half_width if self.is_a_bar else min(shape.radius, shape.half_length, shape.half_width)
        return 0.0 if shape.spread < math.inf else 2 * size * math.sin(min(shape.half_angle, math.pi / 2))


class _Field(NamedTuple):
    points: Floats
    tile_boxes: Floats
    tiles: Floats
    edge_boxes: Floats
    edges: Floats
    missed: Floats  # [tile, point]
    left: Floats  # its sum for each tile
    saved: Floats  # what `missed` was before this sweep, for the tiles that it has changed
    changed_in: Numbers  # the last sweep that has changed each tile
    hidden_by: Numbers  # the edge that last hid a point of each tile
    nearby: Numbers  # room for the edges between a tile and a stroke
    passes: Numbers  # room for those of a tile's points, in this stroke and in the look before
    sweep: int


class Coverage:
    """`missed` has that chance times the weight, for each of the ground's points."""

    def __init__(self, ground: Ground, edges: Tree, viewers: Sequence[Viewer], start: float) -> None:
        self.ground, self.missed, self.left = ground, ground.weights.copy(), ground.weights.sum(axis=1)
        self.total, self._sweeps = float(self.left.sum()), 0
        self._saved, self._changed_in = np.empty_like(self.missed), np.zeros(len(self.left), np.intp)
        room = (np.zeros(size, np.intp) for size in (len(self.left), len(edges.items), (2, self.missed.shape[1])))
        own = self.missed, self.left, self._saved, self._changed_in
        self._arrays = (ground.points, *ground.tiles, *edges, *own, *room)
        self._viewers, spacing = np.zeros(len(viewers), _VIEWER), math.sqrt(ground.area / self.total)
        # A short stroke has few edges between it and a tile, and each point has to try them all.
        among_solids = 16 * spacing if len(edges.items) > _FEW_EDGES else math.inf
        for number, viewer in enumerate(viewers):
            angle, swath = viewer.footprint.half_angle, viewer.swath or spacing
            first_look = math.ceil(start / viewer.interval - _SLACK) if viewer.interval else 0
            longest = math.inf if viewer.footprint.through_walls else among_solids
            settings = viewer.probability, viewer.interval, swath, longest, math.sin(angle), math.cos(angle), first_look
            self._viewers[number] = (*viewer.footprint, *settings, 0, 0, 0, 0, 0, viewer.robot, 0, 0, 0)
        with compile_notice("the goal cover", CACHE, logging.getLogger("teamsmith").info):
            nowhere = Paths(start, start, np.zeros((0, 8)), np.zeros(2 + self._viewers["robot"].max(), np.intp))
            self._stays_below(math.inf, nowhere, start, start)

    @property
    def share(self) -> float:
        return 1.0 - float(self.left.sum()) / self.total

    def sweep(self, paths: Paths, working: Sequence[bool], wanted: float) -> float | None:
        """Gives the time at which the wanted share is reached, if that is in this stretch."""
        self._viewers["works"] = working
        if self._stays_below(wanted, paths, -math.inf, paths.end):
            return None
        early, late = -math.inf, paths.end
        while early < (middle := (max(early, paths.start) + late) / 2) < late - _SLACK:
            early, late = (middle, late) if self._stays_below(wanted, paths, early, middle) else (early, middle)
        self._stays_below(math.inf, paths, early, paths.end)
        return paths.start if early < paths.start else min(max(round(late, 7), paths.start), paths.end)

    def _stays_below(self, wanted: float, paths: Paths, since: float, until: float) -> bool:
        """Sweeps that time, and takes it back if the share is reached."""
        self._sweeps += 1
        viewers, field = self._viewers.tobytes(), (*self._arrays, self._sweeps)
        _sweep(field, self._viewers, paths.knots, paths.firsts, float(since), float(until))
        if wanted > 1 or self.share < wanted:
            return True
        changed = self._changed_in == self._sweeps
        self.missed[changed] = self._saved[changed]
        self.left[changed] = self.missed[changed].sum(axis=1)
        self._viewers[:] = np.frombuffer(viewers, _VIEWER)
        return False


@entry_point
def _sweep(arrays: Record, viewers: Array, knots: Floats, firsts: Numbers, since: float, until: float) -> None:
    """All moves after one time and up to another."""
    field = by_reference(_Field(*arrays))
    for number in range(len(viewers)):
        viewer = viewers[number]
        is_round = viewer.half_angle >= math.pi and min(viewer.half_length, viewer.half_width) == math.inf
        for knot in range(firsts[viewer.robot] + 1, firsts[viewer.robot + 1]):
            start, end = knots[knot - 1], knots[knot]
            duration, turned = end[TIME] - start[TIME], abs(end[TURNED])
            length = math.sqrt((end[X] - start[X]) ** 2 + (end[Y] - start[Y]) ** 2 + (end[Z] - start[Z]) ** 2)
            if end[TIME] <= since or start[TIME] > until or duration + length + turned == 0.0:
                continue
            first, last = WHOLE
            if duration > 0.0:
                first, last = max(0.0, (since - start[TIME]) / duration), min(1.0, (until - start[TIME]) / duration)
            is_too_fast = (
                abs(end[SPEED]) > viewer.max_speed + _SLACK or turned > viewer.max_turn_rate * duration + _SLACK
            )
            sees, turned = viewer.works and not is_too_fast, 0.0 if is_round else turned
            bend = max(turned / _LARGEST_TURN, math.sqrt(250 * turned * length / viewer.swath))
            pieces = 1.0 + max(bend, min(length / viewer.longest, 8 * length / viewer.swath))
            strokes, look, looks = math.ceil(pieces * (last - first)), viewer.next_look, 0.0
            if viewer.interval > 0.0:
                looks = max(0.0, np.floor(min(end[TIME], until) / viewer.interval + _SLACK) + 1.0 - look)
                viewer.next_look += looks
                # Looks that hardly differ from their neighbours add nothing but time.
                widths = length / viewer.swath + turned / min(viewer.half_angle, 1.0)
                strokes = int(min(looks, 2.0 + _LOOKS_TO_A_SWATH * widths))
            if strokes > 0 and not sees:
                viewer.was_blind = True
                continue
            if strokes > 0 and viewer.was_blind and not looks:  # what it saw before and still sees gets no new chance
                pose = _pose(start, end, first, is_round)
                viewer.was_blind = False
                _stroke(field, viewer, pose, pose)
            for stroke in range(strokes):
                begin, finish = between(first, last, stroke / strokes), between(first, last, (stroke + 1) / strokes)
                if looks:
                    time = (look + np.rint(stroke * (looks - 1.0) / max(1, strokes - 1))) * viewer.interval
                    begin = finish = max(0.0, (time - start[TIME]) / duration) if duration > 0.0 else 1.0
                _stroke(field, viewer, _pose(start, end, begin, is_round), _pose(start, end, finish, is_round))


@compiled
def _pose(start: Floats, end: Floats, share: float, is_round: bool) -> Pose:
    x, y, z = between(start[X], end[X], share), between(start[Y], end[Y], share), between(start[Z], end[Z], share)
    if is_round:
        return x, y, z, 1.0, 0.0
    heading = end[HEADING] - (1.0 - share) * end[TURNED]
    return x, y, z, math.cos(heading), math.sin(heading)


@compiled_apart
def _stroke(field: _Field, viewer: Record, start: Pose, end: Pose) -> None:
    before, has_looked = (viewer.x, viewer.y, viewer.z, viewer.along_x, viewer.along_y), viewer.has_looked != 0
    viewer.x, viewer.y, viewer.z, viewer.along_x, viewer.along_y = end
    viewer.has_looked, is_look = True, start == end
    if has_looked and is_look and before == start:
        return
    goes_on = has_looked and viewer.probability < 1.0  # only then does it matter what was in view already
    reach = min(viewer.radius, math.sqrt(viewer.half_length**2 + viewer.half_width**2))
    if viewer.spread < math.inf:
        reach = min(reach, viewer.spread * max(start[2], end[2]))
    leaf, passes = NO_LEAF, field.passes
    while True:
        leaf = next_near(field.tile_boxes, leaf, start[0], start[1], end[0] - start[0], end[1] - start[1], reach)
        if leaf < 0:
            return
        tile = int(field.tiles[leaf, 0])
        if field.left[tile] == 0.0:
            continue
        # What the look before held too has stayed in view. That is all, if nothing came on the way from there.
        has_stayed = is_look and goes_on
        if has_stayed and not _count_passes(field, viewer, leaf, before, end, goes_on, passes[0]):
            continue
        if not _count_passes(field, viewer, leaf, start, end, goes_on and not is_look, passes[0]):
            continue
        has_stayed = has_stayed and _count_passes(field, viewer, leaf, before, before, not is_look, passes[1])
        is_saved, field.changed_in[tile], left = field.changed_in[tile] == field.sweep, field.sweep, 0.0
        for point in range(passes.shape[1]):
            if not is_saved:
                field.saved[tile, point] = field.missed[tile, point]
            for _ in range(passes[0, point] - (passes[1, point] if has_stayed else 0)):
                field.missed[tile, point] *= 1.0 - viewer.probability
            left += field.missed[tile, point]
        field.left[tile] = left


@compiled_apart
def _count_passes(
    field: _Field, viewer: Record, leaf: int, start: Pose, end: Pose, goes_on: bool, passes: Numbers
) -> bool:
    """How often each of a tile's points comes into view. What is in view at the start does not, if the view `goes_on`.

    Gives whether any does. If not, `passes` means nothing.
    """
    tile, x, y, radius = int(field.tiles[leaf, 0]), field.tiles[leaf, 1], field.tiles[leaf, 2], field.tiles[leaf, 3]
    (first, last), blind = _in_footprint(viewer, x, y, start, end, radius)
    if first > last:
        return False
    edges, nearby, count = field.edges, field.nearby, 0
    if not viewer.through_walls:
        corner = 0
        while corner < 4:
            corner_x, corner_y = x + radius * (corner // 2 * 2 - 1), y + radius * (corner % 2 * 2 - 1)
            begin, finish = _in_shadow(edges[field.hidden_by[tile]], corner_x, corner_y, start, end)
            corner = corner + 1 if begin <= first and last <= finish else 5
        if corner == 4:
            return False
        middle, edge = (first + last) / 2, NO_LEAF
        to_x, to_y = between(start[0], end[0], middle) - x, between(start[1], end[1], middle) - y
        margin = max(radius, (last - middle) * math.sqrt((end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2))
        while True:
            edge = next_near(field.edge_boxes, edge, x, y, to_x, to_y, margin)
            if edge < 0:
                break
            nearby[count] = edge
            count += 1
    if goes_on and count == 0 and blind[0] > blind[1] and _in_footprint(viewer, x, y, start, end, -radius)[0] == WHOLE:
        return False
    any_passes = False
    for point in range(len(passes)):
        passes[point] = 0
        if field.missed[tile, point] == 0.0:
            continue
        x, y = field.points[tile, point, 0], field.points[tile, point, 1]
        (share, last), blind = _in_footprint(viewer, x, y, start, end, 0.0)
        while share <= last:
            hidden_from = math.inf
            for rank in range(-1, count):
                begin, finish = blind if rank < 0 else _in_shadow(edges[nearby[rank]], x, y, start, end)
                if begin <= share <= finish:
                    share = finish + _SLACK  # over the seam between two shadows
                    if rank >= 0:
                        nearby[0], nearby[rank] = nearby[rank], nearby[0]
                        field.hidden_by[tile] = nearby[0]
                    break
                if share < begin <= finish:
                    hidden_from = min(hidden_from, begin)
            else:
                if share > 0.0 or not goes_on:
                    passes[point] += 1
                    any_passes = True
                share = hidden_from if viewer.probability < 1.0 or passes[point] == 0 else math.inf
    return any_passes


@compiled
def _in_footprint(viewer: Record, x: float, y: float, start: Pose, end: Pose, margin: float) -> tuple[Part, Part]:
    """While a point is in the footprint, widened by the margin. Then while it is behind a wedge of over 180 degrees."""
    x, y, to_x, to_y = x - start[0], y - start[1], x - end[0], y - end[1]
    part, blind = WHOLE, NOTHING
    if viewer.radius < math.inf:
        z, climb = (0.0, 0.0) if viewer.is_flat else (start[2], end[2] - start[2])
        part = while_in_ball(x, y, z, to_x - x, to_y - y, climb, max(0.0, viewer.radius + margin))
    if viewer.spread < math.inf:
        radius, to_radius = viewer.spread * start[2] + margin, viewer.spread * end[2] + margin
        begin, finish = _in_growing_disc(x, y, to_x - x, to_y - y, radius, to_radius - radius)
        part = while_positive((max(part[0], begin), min(part[1], finish)), radius, to_radius)
    if viewer.half_angle < math.pi or min(viewer.half_length, viewer.half_width) < math.inf:
        ahead, left = x * start[3] + y * start[4], y * start[3] - x * start[4]
        to_ahead, to_left = to_x * end[3] + to_y * end[4], to_y * end[3] - to_x * end[4]
        length, width = viewer.half_length + margin, viewer.half_width + margin
        blind = WHOLE if math.pi / 2 < viewer.half_angle < math.pi else NOTHING
        for side in (-1.0, 1.0):
            part = while_positive(part, length + side * ahead, length + side * to_ahead)
            part = while_positive(part, width + side * left, width + side * to_left)
            inward = viewer.sine * ahead + side * viewer.cosine * left
            to_inward = viewer.sine * to_ahead + side * viewer.cosine * to_left
            if viewer.half_angle <= math.pi / 2:
                part = while_positive(part, margin + inward, margin + to_inward)
            blind = while_positive(blind, margin - inward, margin - to_inward)
    return part, blind


@compiled_apart
def _in_growing_disc(x: float, y: float, way_x: float, way_y: float, radius: float, growth: float) -> Part:
    """Round the origin. It is not cut to the move, and holds only while the radius is positive."""
    squared = way_x * way_x + way_y * way_y - growth * growth
    half_linear, constant = x * way_x + y * way_y - radius * growth, x * x + y * y - radius * radius
    discriminant = half_linear * half_linear - squared * constant
    if squared >= 0.0 and (discriminant < 0.0 or (squared == 0.0 and half_linear == 0.0)):
        return WHOLE if constant <= 0.0 else NOTHING
    # This form of the roots stays exact while the leading term vanishes.
    scaled = -half_linear - math.copysign(math.sqrt(max(0.0, discriminant)), half_linear)
    one, other = (scaled / squared, constant / scaled) if scaled else (0.0, 0.0)
    if squared >= 0.0:
        return min(one, other), max(one, other)
    return (max(one, other), math.inf) if growth > 0.0 else (-math.inf, min(one, other))


@compiled
def _in_shadow(edge: Floats, x: float, y: float, start: Pose, end: Pose) -> Part:
    """While an upright face stands between a point of the ground and the eye."""
    right_x, right_y, left_x, left_y = edge[0] - x, edge[1] - y, edge[2] - x, edge[3] - y
    depth = right_x * left_y - right_y * left_x
    if depth == 0.0:
        return NOTHING
    if depth < 0.0:
        right_x, right_y, left_x, left_y, depth = left_x, left_y, right_x, right_y, -depth
    x, y, to_x, to_y = start[0] - x, start[1] - y, end[0] - x, end[1] - y
    # The eye is a sum of the ways to the two ends. Both weights are positive, and together above `depth`.
    right, to_right = x * left_y - y * left_x, to_x * left_y - to_y * left_x
    left, to_left = right_x * y - right_y * x, right_x * to_y - right_y * to_x
    part = while_positive(while_positive(WHOLE, right, to_right), left, to_left)
    beyond, to_beyond = right + left, to_right + to_left
    part = while_positive(part, beyond - depth, to_beyond - depth)
    if edge[4] < math.inf:
        part = while_positive(part, edge[4] * beyond - depth * start[2], edge[4] * to_beyond - depth * end[2])
    return part
