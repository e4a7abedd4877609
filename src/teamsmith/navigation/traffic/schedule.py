"""The table of all robots' plans. Each ends where its robot may stand for ever, and no two clash."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Robot
from teamsmith.model.world import Door, World, Zone
from teamsmith.navigation.heap import new_heap
from teamsmith.navigation.layout import BARRIER, LEG, Array, Record, column_of
from teamsmith.navigation.planner import RoadmapPlanner
from teamsmith.navigation.terrain import build_terrain
from teamsmith.navigation.timing import SLIGHT_BEND
from teamsmith.navigation.traffic import editing, layout, search
from teamsmith.navigation.traffic.layout import Table, Workspace
from teamsmith.navigation.traffic.stripes import new_stripes
from teamsmith.support.compiling import bare, compile_notice

Pose = tuple[float, float, float, float]  # x, y, heading and speed

_FIRST_LEGS = 8  # room for more is made when it is needed
_DOORWAY = 0.1  # m deep
MOST_TRIES = 12_000


def start_of(leg: Record) -> Point:
    return Point(float(leg["x"]), float(leg["y"]))


def course_of(leg: Record) -> complex:
    return complex(leg["along_x"], leg["along_y"])


def copy_of(legs: Array) -> Array:
    """numpy would copy them field by field."""
    return np.frombuffer(bytearray(legs.tobytes()), LEG)


def gap_to(legs: Array, place: Point) -> float:
    along = (complex(*place) - legs["x"] - 1j * legs["y"]) * (legs["along_x"] - 1j * legs["along_y"])
    return float(abs(along - along.real.clip(0, legs["length"])).min())


class Compiled(NamedTuple):
    search: Callable[..., Any]
    reserve: Callable[..., bool]
    brake: Callable[..., int]
    find_victims: Callable[..., bool]
    find_lay_by: Callable[..., tuple[float, float]]


class Schedule:
    """Robots go by number. Changes since a `mark` can be taken back, until the schedule is `published`."""

    def __init__(self, robots: Sequence[Robot], size_rows: Sequence[int], world: World) -> None:
        self.movers = np.array(list(map(_mover_row, robots, size_rows)), layout.MOVER)
        self.table = _table(self.movers, world)
        self.compiled = load_traffic(logging.getLogger("teamsmith").info)
        self.now = 0.0
        self.ends = [0.0 for _ in robots]  # when each plan does
        self._journal: list[tuple[int, float, bytes]] = []  # what each change has replaced
        self._counts, self._is_victim = column_of(self.movers, "legs"), np.zeros(len(robots), bool)
        self._xs, self._ys = (column_of(self.table.legs, name) for name in "xy")

    def is_moving(self, robot: int) -> bool:
        """Or is yet to."""
        return self.ends[robot] > self.now + 1e-6

    def legs(self, robot: int) -> Array:
        return self.table.legs[robot, : self._counts[robot]]

    def waiting_share(self, robot: int) -> float:
        """Of its plan, that it stands or turns."""
        legs = self.legs(robot)[:-1]
        driving = sum((legs["arrives"] - legs["departs"]).tolist())
        return float(1 - driving / (self.ends[robot] - legs["since"][0])) if len(legs) else 0.0

    def end_of(self, robot: int) -> Point:
        last = robot, self._counts[robot] - 1
        return Point(self._xs[last], self._ys[last])

    def reserve(self, robot: int, legs: Array, ends: float, *, from_now: bool) -> None:
        """In place of its plan, or after it."""
        self._journal.append((robot, self.ends[robot], self.legs(robot).tobytes()))
        self._write(robot, legs, ends, from_now)

    def brake(self, robot: int, pose: Pose) -> None:
        """Its plan becomes to stop as soon as it can, whoever wanted to pass there."""
        found = self.table.work.found
        count = self.compiled.brake(self.movers, self.table.legs, robot, self.now, pose, found)
        self.reserve(robot, found[:count], float(found["since"][count - 1]), from_now=True)

    def put(self, robot: int, place: Point) -> None:
        """As if it stood there."""
        self.brake(robot, (*place, 0.0, 0.0))

    def victims(self, robot: int) -> list[int]:
        """Those whose plans no longer hold, after that one has braked."""
        if not self.compiled.find_victims(self.table, robot, self.now, self._is_victim):
            return []
        self._is_victim[marked := self._is_victim.nonzero()[0]] = False
        return list(filter(self.is_moving, marked.tolist()))

    def mark(self) -> int:
        return len(self._journal)

    def changed_since(self, mark: int) -> list[int]:
        return list({entry[0]: None for entry in self._journal[mark:]})

    def take_back(self, mark: int) -> None:
        while len(self._journal) > mark:
            robot, ends, legs = self._journal.pop()
            self._write(robot, np.frombuffer(legs, LEG), ends, True)

    def published(self) -> list[int]:
        """The robots whose plans have changed."""
        changed, self._journal = self.changed_since(0), []
        return changed

    def _write(self, robot: int, legs: Array, ends: float, from_now: bool) -> None:
        self.ends[robot] = ends
        while not self.compiled.reserve(*self.table[:3], robot, self.now, legs, from_now):
            wider = np.concatenate((self.table.legs, np.zeros_like(self.table.legs)), axis=1)
            self.table = self.table._replace(legs=wider, **_room_to_scan(wider.size))
            self._xs, self._ys = (column_of(wider, name) for name in "xy")


def _mover_row(robot: Robot, size_row: int) -> tuple[Any, ...]:
    row: dict[str, float] = dict.fromkeys(layout.MOVER.names or (), 0) | {
        "radius": robot.radius,
        "size_row": size_row,
        "legs": 1,
        "gone_by": math.inf,
    }
    if drive := robot.drive:
        rise, fall = (1 / (rate or math.inf) for rate in (drive.acceleration, drive.deceleration or drive.acceleration))
        straight = math.cos(SLIGHT_BEND if fall else 1e-6)
        row |= {"separation": drive.separation, "speed": drive.speed, "turn_rate": drive.turn_rate}
        row |= {"rise": rise, "fall": fall, "straight": straight}
    return tuple(row.values())


def _doorway(door: Door) -> tuple[Zone, complex]:
    """A thin zone for one robot, and its delay. Time spent inside cannot be skipped or paid twice by a new plan."""
    first, last = (complex(*post) for post in door.outline.corners)
    across = 1j * (last - first) / abs(last - first)
    corners = [post + side * across * _DOORWAY / 2 for post, side in ((first, 1), (last, 1), (last, -1), (first, -1))]
    shape = Shape(corners=tuple(Point(corner.real, corner.imag) for corner in corners))
    return Zone(name=door.name, shape=shape, capacity=1), across * door.opening / _DOORWAY


def _table(movers: Array, world: World) -> Table:
    delayed = [*((zone, 0j) for zone in world.zones), *map(_doorway, world.doors)]
    zones = [zone for zone, _ in delayed]
    legs = np.zeros((len(movers), _FIRST_LEGS), LEG)
    sides = np.zeros(sum(len(zone.shape.corners) for zone in zones), BARRIER)
    legs["arrives"] = math.inf
    sides["x"], sides["y"] = np.reshape([corner for zone in zones for corner in zone.shape.corners], (-1, 2)).T
    lasts = np.cumsum([len(zone.shape.corners) for zone in zones], dtype=int).tolist()
    rows = [
        (*zone.shape.bounds, delay.real, delay.imag, zone.capacity, last - len(zone.shape.corners), last, 0, 0)
        for (zone, delay), last in zip(delayed, lasts, strict=True)
    ]
    return Table(
        movers,
        legs,
        new_stripes(movers),
        np.zeros(1, layout.WINDOW),
        np.array(rows, layout.ZONE),
        sides,
        keep_off=np.zeros(0, BARRIER),
        work=_workspace(),
        **_room_to_scan(legs.size),
    )


def _room_to_scan(legs: int) -> dict[str, Any]:
    return {"boxes": np.empty((6, legs)), "boxed": np.empty((legs, 2), np.int64), "hits": np.empty(legs, bool)}


@cache
def _workspace() -> Workspace:
    """Nothing in it outlasts a search, so all runs share it."""
    tries = 16 * MOST_TRIES
    return Workspace(
        query=np.zeros(1, layout.QUERY),
        run=np.zeros(4096, LEG),
        probe=np.zeros(2, LEG),
        clashes=np.zeros(1 << 16, layout.CLASH),
        full=np.zeros(1 << 16, layout.CLASH),
        states=np.zeros(MOST_TRIES, layout.STATE),
        buckets=np.zeros(4096, np.int64),
        tries=np.zeros(tries, layout.TRY),
        heap=new_heap(tries),
        found=np.zeros(1 << 14, LEG),
    )


_loaded: list[Compiled] = []


def load_traffic(notify: Callable[[str], None]) -> Compiled:
    """Before any run that has traffic, so that no run's time goes into compiling."""
    if not _loaded:
        table, terrain = _table(np.zeros(0, layout.MOVER), World()), build_terrain(World(), ())
        found = table.work.found
        with compile_notice("the traffic manager", layout.CACHE, notify):
            compiled = Compiled(
                bare(search.search, table, terrain),
                bare(editing.reserve, *table[:3], 0, 0.0, found, False),
                bare(editing.brake, table.movers, table.legs, 0, 0.0, (0.0, 0.0, 0.0, 0.0), found),
                bare(editing.find_victims, table, 0, 0.0, np.zeros(0, bool)),
                bare(editing.find_lay_by, table, terrain, 0, found, 0.0),
            )
            RoadmapPlanner(terrain, 0)  # for the few searches that fail, and for paths
        _loaded.append(compiled)
    return _loaded[0]
