"""One running world: the kernel's arrays, and what the runtime may do with them."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.model.run import Wait
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import ENERGY, Floats, Numbers, Paths
from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.planner import Planner, RoadmapPlanner
from teamsmith.navigation.rays import gap_to_walls
from teamsmith.simulators.embedded.arenas import arena_for, empty_arena, room_for_signals
from teamsmith.simulators.embedded.kernel import commanding, footprints, layout, signals, stepping
from teamsmith.simulators.embedded.kernel.compiling import CACHE
from teamsmith.simulators.embedded.kernel.interface import RobotState, Signal, Trip, Watch
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.support.compiling import bare, compile_notice

_STATE_FIELDS = len(RobotState._fields)
_KNOTS, _KNOTS_PER_ROBOT = 1 << 15, 64  # in a stretch of the paths
_POINT = np.array([RobotState._fields.index(axis) for axis in "xyz"])


class Physics:
    """Everything happens at its own time, and a command takes effect at once. Robots go by number."""

    is_paced = False  # to the wall clock
    plans_plainly = False  # without the kernel's short cuts, which a test holds to this

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.news: list[tuple[str, int | None, Any]] = []  # of variables, from a driver
        self._clock, self._kernel = scenario.clock, _kernel()
        self._planners: dict[int, Planner] = {}
        self._arena = arena_for(scenario, seed, is_plain=self.plans_plainly)
        self._robots, self._schedule = self._arena.robots, self._arena.schedule
        self.by_name: list[int] = self._arena.by_name.tolist()
        self._states = self._robots.view(np.float64).reshape(len(self._robots), layout.ROBOT.itemsize // 8)
        self._time = self._all_known_at = self._paths_start = 0.0
        # These are read for most orders, and far faster through a view than through a record.
        self._known_at, self._modes = self._robots["known_at"].data, self._robots["mode"].data
        self._xs, self._ys, self._arrived = (self._robots[name].data for name in ("x", "y", "arrived"))

    @property
    def time(self) -> float:
        return self._time

    def advance(self, until: float) -> tuple[float, list[Signal]]:
        """Run towards that time, and no further than the first instant that has signals. Returns the time reached."""
        self._time, count = self._kernel.advance(self._arena, until)
        return self._time, list(map(Signal._make, self._arena.signals[:count].tolist())) if count else []

    def is_managed(self, robot: int) -> bool:
        """Whether a traffic manager plans its trips."""
        return False

    def stay(self, robot: int, until: float, shares: bool) -> None:
        """It cannot make way before then, or ever. If it `shares` its place, others may arrive beside it."""

    def set_top_speed(self, robot: int, speed: float) -> None:
        """At which it makes way, and to which a velocity command is held in wind."""
        self._robots[robot]["top_speed"] = speed

    def set_down(self, robot: int, place: Point) -> bool:
        """A lift takes it there, unless another robot is in the way. Only a traffic manager can tell."""
        return False

    def waited(self, robot: int) -> float:
        """For how long others have held it up on its trips."""
        self.state(robot)
        return float(self._robots[robot]["waited"])

    def waits(self) -> list[Wait]:
        """The squares in which they have been held up the longest."""
        self._all_states()
        robots, squares = self._robots, self._arena.waits
        if not robots["waited"].any():
            return []
        seconds = Counter({(column, row): time for column, row, time in squares[squares["seconds"] > 0].tolist()})
        for x, y, now, before in robots[robots["waited"] > robots["from_waited"]][
            ["x", "y", "waited", "from_waited"]
        ].tolist():
            seconds[x // signals.WAIT_SQUARE, y // signals.WAIT_SQUARE] += now - before
        longest = heapq.nsmallest(
            limits.WAITING_PLACES, ((-round(time, 3), *square) for square, time in seconds.items())
        )
        return [
            Wait((x + 0.5) * signals.WAIT_SQUARE, (y + 0.5) * signals.WAIT_SQUARE, -time)
            for time, x, y in longest
            if time
        ]

    def state(self, robot: int) -> RobotState:
        if self._known_at[robot] < self._time:
            self._kernel.bring_up_to_date(self._robots, self._time, robot, robot + 1)
        return RobotState._make(self._states[robot, :_STATE_FIELDS].tolist())

    def position(self, robot: int) -> Point:
        """Algorithms ask for this far more often than for the rest of a state."""
        if self._known_at[robot] < self._time:
            self._kernel.bring_up_to_date(self._robots, self._time, robot, robot + 1)
        return Point(self._xs[robot], self._ys[robot])

    def poses(self) -> Floats:
        """[robot, (x, y, heading)], good until the next `advance`."""
        return self._all_states()[:, :3]

    def points(self) -> Floats:
        """[robot, (x, y, z)], in a new array."""
        return self._all_states().take(_POINT, axis=1)

    def speeds(self) -> Floats:
        """Good until the next `advance`."""
        return self._all_states()[:, RobotState._fields.index("speed")]

    def planner(self, robot: int) -> Planner:
        """The one that its own trips are planned with."""
        if (size := int(self._robots[robot]["size_row"])) not in self._planners:
            self._planners[size] = RoadmapPlanner(self._arena.terrain, size)
        return self._planners[size]

    def watch(self, watches: Sequence[Watch]) -> None:
        """They are numbered from 0 in the order added."""
        for robot in {watch.robot for watch in watches}:
            self._opened(robot)["next_watch"] = 0.0
        added = [_watch_row(watch, number) for number, watch in enumerate(watches, len(self._arena.watches))]
        records = np.concatenate((self._arena.watches, np.array(added, layout.WATCH)))
        records["block_check"] = 0.0
        counts = np.bincount(records["robot"], minlength=len(self._robots))
        self._robots["last_watch"] = np.cumsum(counts)
        self._robots["first_watch"] = self._robots["last_watch"] - counts
        self._arena = self._arena._replace(
            watches=records[np.argsort(records["robot"], kind="stable")],
            signals=room_for_signals(len(self._robots), len(records)),
        )

    def move_watches(self, rows: Numbers, points: Floats, speed: float) -> float:
        """To their `rows` of the points, if they have one. Returns how long none can signal, moving at that speed."""
        way = _watch_mover()(self._arena, rows, points)
        return max(way, 0.0) / (speed + math.sqrt(2) * float(self._arena.frame[0]["fastest"]))  # ahead and up at once

    def keep_paths(self) -> None:
        """From the start. After PATHS_FULL, they must be taken before the next `advance`."""
        count = len(self._robots)
        self._arena = self._arena._replace(knots=np.empty((_KNOTS + _KNOTS_PER_ROBOT * count, signals.OWNER + 1)))
        self.take_paths()

    def take_paths(self) -> Paths:
        """All since they were last taken."""
        count, start, self._paths_start = len(self._robots), self._paths_start, self._time
        knots = np.empty((int(self._arena.frame[0]["knots"]) + 2 * count, ENERGY + 1))
        self._kernel.take_knots(self._arena, knots, firsts := np.zeros(count + 1, np.int64))
        return Paths(start, self._time, knots[: firsts[-1]], firsts)

    def drive(self, robot: int, trip: Trip) -> None:
        """Follow the route around robots and walls. It ends in ARRIVED, NO_ROUTE, NO_HEADWAY or STUCK."""
        route, count, room = trip.route, len(trip.route), self._arena.waypoints.shape[1]
        if count > room:
            waypoints = np.zeros((len(self._robots), room + count, 2))
            waypoints[:, :room] = self._arena.waypoints
            self._arena = self._arena._replace(waypoints=waypoints)
        self._arena.waypoints[robot].reshape(-1)[: 2 * count] = [*chain.from_iterable(route)]
        self._kernel.begin_trip(self._robots, self._schedule, self._time, robot, count, *trip[1:5], *route[-1])

    def is_driving(self, robot: int) -> bool:
        return self._modes[robot] == layout.DRIVING

    def is_kept_off(self, robot: int) -> tuple[bool, bool]:
        """Whether others have kept it off the goal of its last trip, and whether it is beside one that is on it."""
        return self._arrived[robot] > layout.ON_IT, self._arrived[robot] == layout.BESIDE_ITS_HOLDER

    def waypoints_left(self, robot: int) -> int:
        """Of the trip under way, with the one that it is heading for."""
        return int(self._robots[robot]["waypoints"] - self._robots[robot]["waypoint"])

    def set_speed(self, robot: int, speed: float) -> None:
        """For the rest of the trip under way."""
        record = self._opened(robot)
        record["cruise"] = record["asked"] = speed

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        """Each keeps to its (east, north), which is within its top speed, until it is halted or given a route.

        With a third column, for up, it forgets the altitude that it was to hold.
        """
        commanding.command(self._robots, self._schedule, self._time, robots, velocities)

    def halt(self, robot: int) -> None:
        """It brakes at its deceleration."""
        if self._modes[robot] in (layout.DRIVING, layout.CRUISING):
            self._kernel.halt(self._robots, self._schedule, self._time, robot)

    def set_altitude(self, robot: int, altitude: float | None, *, falling: bool) -> None:
        """A flyer climbs or sinks to it, whatever else it does. Falling takes no energy. With None it holds none."""
        record = self._opened(robot)
        if record["mode"] != layout.EMPTY:
            record["aim_z"], record["falling"] = layout.NO_ALTITUDE if altitude is None else altitude, falling

    def set_climb(self, robot: int, speed: float) -> None:
        """A flyer's top speed up and down, which is above 0 and at most its drive's."""
        self._opened(robot)["climb"] = speed

    def set_supply(self, robot: int, power: float, *, until_it_leaves: bool = False) -> None:
        """Charge its batteries at this rate, as far as they hold."""
        record = self._opened(robot)
        record["supply"], record["plugged_in"] = power, until_it_leaves

    def set_load(self, robot: int, power: float) -> None:
        """It draws this much more, until that is changed."""
        self._opened(robot)["load"] = power

    def set_consumption(self, robot: int, idle_power: float, travel_energy: float, hover_power: float) -> None:
        record = self._opened(robot)
        if record["plugged_in"] and record["supply"] >= record["idle_power"]:  # the charger gives what it draws
            record["supply"] = idle_power
        record["idle_power"], record["travel_energy"], record["hover_power"] = idle_power, travel_energy, hover_power

    def set_energy(self, robot: int, energy: float) -> None:
        self._opened(robot)["energy"] = energy

    def set_flow(self, robot: int, velocity: Point) -> None:
        """Of the air or water that it moves in."""
        record = self._opened(robot)
        record["flow_x"], record["flow_y"] = velocity

    def set_capacity(self, robot: int, energy: float) -> None:
        self._opened(robot)["capacity"] = energy

    def net_power(self, robot: int) -> float:
        """What goes into its batteries while it stands."""
        return self._kernel.open_record(self._robots, self._schedule, self._time, robot, 0.0)

    def spend(self, robot: int, energy: float) -> None:
        self._kernel.open_record(self._robots, self._schedule, self._time, robot, energy)

    def set_alarm(self, robot: int, energy: float) -> None:
        """Signal ENERGY_LOW once, when the energy is below this."""
        self._opened(robot)["alarm"] = max(energy, 0.0)

    def used_seed(self) -> bool:
        """Whether another seed, or another try, might have moved the robots differently."""
        return bool(self._arena.frame[0]["used_luck"])

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        """A variable that has a `topic` has been set. Only a driver would listen."""

    def _opened(self, robot: int) -> Record:
        self._kernel.open_record(self._robots, self._schedule, self._time, robot, 0.0)
        return self._robots[robot]

    def _all_states(self) -> Floats:
        if self._all_known_at < self._time:
            self._all_known_at = self._time
            self._kernel.bring_up_to_date(self._robots, self._time, 0, len(self._robots))
        return self._states


class _Kernel(NamedTuple):
    advance: Callable[[Arena, float], tuple[float, int]]
    begin_trip: Callable[..., None]
    halt: Callable[[Array, Array, float, int], None]
    bring_up_to_date: Callable[[Array, float, int, int], None]
    open_record: Callable[[Array, Array, float, int, float], float]
    take_knots: Callable[[Arena, Array, Array], None]


@cache
def _kernel() -> _Kernel:
    empty = empty_arena()
    first = empty.robots, empty.schedule, 0.0, 0
    return _Kernel(
        bare(stepping.advance, empty, 0.0),
        bare(commanding.begin_trip, *first, 0, 0.0, False, 0.0, False, 0.0, 0.0),
        bare(commanding.halt, *first),
        bare(commanding.bring_up_to_date, empty.robots, 0.0, 0, 0),
        bare(commanding.open_record, *first, 0.0),
        bare(signals.take_knots, empty, empty.knots, empty.by_name),
    )


@cache
def _watch_mover() -> Callable[[Arena, Numbers, Floats], float]:
    """Few missions have objects that move, so the others do not wait for this to be compiled."""
    empty = empty_arena()
    return bare(footprints.move_watches, empty, empty.by_name, empty.knots)


def _watch_row(watch: Watch, number: int) -> tuple[Any, ...]:
    return (*watch.point, *watch.footprint, 0.0, 0.0, math.inf, 0.0, 0.0, watch.robot, number, 0)


def load_kernel(notify: Callable[[str], None]) -> None:
    """Before any run, so that no run's time goes into compiling."""
    if not _kernel.cache_info().currsize:
        with compile_notice("the simulator", CACHE, notify):
            empty = empty_arena()
            gap_to_walls(empty.terrain.walls, 0.0, 0.0)
            commanding.command(empty.robots, empty.schedule, 0.0, np.empty(0, np.intp), np.empty((0, 2)))
            _kernel()
