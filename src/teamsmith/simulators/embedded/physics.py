"""One running world: the kernel's arrays, and what the runtime may do with them."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Drive, Footprint, Robot
from teamsmith.model.randomness import stream_seed
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers, Track
from teamsmith.navigation.layout import Array, Record, Terrain
from teamsmith.navigation.planner import Planner, VisibilityPlanner
from teamsmith.navigation.rays import gap_to_walls
from teamsmith.navigation.terrain import Size, build_terrain
from teamsmith.simulators.embedded.kernel import commanding, layout, stepping
from teamsmith.simulators.embedded.kernel.compiling import CACHE
from teamsmith.simulators.embedded.kernel.crowd import PERSONAL_SPACE
from teamsmith.simulators.embedded.kernel.deadlock import LUCK_MODULUS
from teamsmith.simulators.embedded.kernel.interface import RobotState, Signal, Watch
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.support.compiling import bare, compile_notice

_ROBOT_STEPS_PER_CALL = 2_000_000  # compiled code cannot see Ctrl-C, so it must return now and then
_FEW = 24  # robots; up to here it is quicker to try them all than to file them in cells
_STATE_FIELDS = len(RobotState._fields)
_FIRST_WAYPOINTS = 4  # room for more is made when it is needed
_TRACK_SAMPLES, _TRACK_POSES = 10_000, 1 << 18
_POINT = np.array([RobotState._fields.index(axis) for axis in "xyz"])
_FACTS = slice(2, 5)  # of a robot's fields: heading, speed and energy
_BLANK = dict.fromkeys(layout.ROBOT.names or (), 0)
_as_record = itemgetter(*_BLANK)
# These go into a robot's record as they are.
_FROM_DRIVE = "clearance separation climb velocity_lag steering_lag lead slip turn_rate turn_speed tolerance patience"
_NO_DRIVE = Drive(name="", speed=0)


class Physics:
    """Time moves in whole steps, and a command takes effect in the step that follows it. Robots go by number."""

    is_paced = False  # to the wall clock
    steps_plainly = False  # without the kernel's short cuts, which a test holds to this

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.news: list[tuple[str, int | None, Any]] = []  # of variables, from a driver
        sizes = sorted(set(map(_size, scenario.robots)))
        terrain = build_terrain(tuple(scenario.world.barriers()), tuple(sizes))
        self._clock, self._kernel, time_step = scenario.clock, _kernel(), scenario.clock.time_step
        self._planners: dict[int, Planner] = {}
        rows = [_robot_row(robot, sizes, time_step, seed) for robot in scenario.robots]
        self._robots = np.array([_as_record(_BLANK | row) for row in rows], layout.ROBOT)
        self._states = self._robots.view(np.float64).reshape(len(rows), layout.ROBOT.itemsize // 8)
        self._step, self._steps_per_call = 0, 1 + _ROBOT_STEPS_PER_CALL // (len(rows) + 1)
        self._all_known_at = 0
        # These are read and written for most orders, and far faster through a view than through a record.
        self._asleep, self._modes, self._speeds = (self._robots[name].data for name in ("asleep", "mode", "speed"))
        self._xs, self._ys = self._robots["x"].data, self._robots["y"].data
        self._arena = _arena(terrain, self._robots)
        spaces = (row["sight"] + (PERSONAL_SPACE * row["radius"] + row["separation"]) for row in rows)
        for name, value in {
            "time_step": time_step,
            "duration": scenario.clock.duration,
            "plain": self.steps_plainly,
            "sleepless": self.steps_plainly,
            "has_cells": len(rows) > _FEW and not self.steps_plainly,
            "fastest": max((max(row["cruise"], row["climb"]) for row in rows), default=0.0),
            "widest": max((row["radius"] for row in rows), default=0.0),
            "neighbourhood": 2 * max(spaces, default=0.0),
        }.items():
            self._arena.frame[name] = value

    def advance(self, until_step: int) -> tuple[int, list[Signal]]:
        """Run towards that step, and no further than the first that has signals. Returns the step reached."""
        self._step, count = self._kernel.advance(self._arena, min(until_step, self._step + self._steps_per_call))
        return self._step, list(map(Signal._make, self._arena.signals[:count].tolist())) if count else []

    def state(self, robot: int) -> RobotState:
        if self._asleep[robot]:
            self._kernel.bring_up_to_date(self._robots, self._step, robot, robot + 1)
        return RobotState._make(self._states[robot, :_STATE_FIELDS].tolist())

    def position(self, robot: int) -> Point:
        """Algorithms ask for this far more often than for the rest of a state."""
        if self._asleep[robot]:
            self._kernel.bring_up_to_date(self._robots, self._step, robot, robot + 1)
        return Point(self._xs[robot], self._ys[robot])

    def poses(self) -> Floats:
        """[robot, (x, y, heading)], good until the next `advance`."""
        return self._all_states()[:, :3]

    def points(self) -> Floats:
        """[robot, (x, y, z)], in a new array."""
        return self._all_states().take(_POINT, axis=1)

    def planner(self, robot: int) -> Planner:
        """The one that its own trips are planned with."""
        if (size := int(self._robots[robot]["size_row"])) not in self._planners:
            self._planners[size] = VisibilityPlanner(self._arena.terrain, size)
        return self._planners[size]

    def watch(self, watches: Sequence[Watch]) -> None:
        """They are numbered from 0 in the order added."""
        for robot in {watch.robot for watch in watches}:
            self._awake(robot)["next_watch"] = 0.0
        added = [_watch_row(watch, number) for number, watch in enumerate(watches, len(self._arena.watches))]
        records = np.concatenate((self._arena.watches, np.array(added, layout.WATCH)))
        counts = np.bincount(records["robot"], minlength=len(self._robots))
        self._robots["last_watch"] = np.cumsum(counts)
        self._robots["first_watch"] = self._robots["last_watch"] - counts
        self._arena = self._arena._replace(
            watches=records[np.argsort(records["robot"], kind="stable")],
            signals=_room_for_signals(len(self._robots), len(records)),
        )

    def keep_track(self) -> None:
        """From the start. After TRACK_FULL, the track must be taken before the next `advance`."""
        samples = max(2, min(_TRACK_SAMPLES, _TRACK_POSES // (len(self._robots) + 1)))
        points, facts, steps = *np.empty((2, samples, len(self._robots), 3)), np.empty(samples, np.int64)
        points[0], facts[0], steps[0] = self.points(), self._states[:, _FACTS], self._step
        self._arena = self._arena._replace(track=points, track_facts=facts, track_steps=steps)
        self._arena.frame[0]["samples"] = 1

    def take_track(self) -> Track:
        """All since it was last taken."""
        arena, count = self._arena, self._arena.frame[0]["samples"]
        headings, speeds, energies = arena.track_facts[:count].transpose(2, 0, 1)
        energies[-1] = self._robots["energy"]  # tasks and faults take energy between steps
        times = np.minimum(arena.track_steps[:count] * self._clock.time_step, self._clock.duration).round(9)
        self.keep_track()
        return Track(times=times, points=arena.track[:count], headings=headings, speeds=speeds, energies=energies)

    def drive(self, robot: int, route: Sequence[Point], speed: float, *, brakes: bool) -> None:
        """Follow the route around robots and walls. It ends in ARRIVED, NO_ROUTE or STUCK."""
        count, room = len(route), self._arena.waypoints.shape[1]
        if count > room:
            waypoints = np.zeros((len(self._robots), room + count, 2))
            waypoints[:, :room] = self._arena.waypoints
            self._arena = self._arena._replace(waypoints=waypoints)
        self._arena.waypoints[robot].reshape(-1)[: 2 * count] = [*chain.from_iterable(route)]
        self._kernel.begin_trip(self._robots, self._step, robot, count, speed, brakes, *route[-1])

    def waypoints_left(self, robot: int) -> int:
        """Of the trip under way, with the one that it is heading for."""
        return int(self._robots[robot]["waypoints"] - self._robots[robot]["waypoint"])

    def set_speed(self, robot: int, speed: float) -> None:
        """For the rest of the trip under way."""
        record = self._awake(robot)
        record["cruise"], record["straight_left"] = speed, 0.0

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        """Each keeps to its (east, north), which is within its top speed, until it is halted or given a route.

        With a third column, for up, it forgets the altitude that it was to hold.
        """
        commanding.command(self._robots, self._step, robots, velocities)

    def halt(self, robot: int) -> None:
        if self._asleep[robot]:
            self._awake(robot)
        if self._modes[robot] != layout.EMPTY:
            self._modes[robot], self._speeds[robot] = layout.STANDING, 0.0  # type: ignore[call-overload]

    def set_altitude(self, robot: int, altitude: float | None, *, falling: bool) -> None:
        """A flyer climbs or sinks to it, whatever else it does. Falling takes no energy. With None it holds none."""
        record = self._awake(robot)
        if record["mode"] != layout.EMPTY:
            record["aim_z"], record["falling"] = layout.NO_ALTITUDE if altitude is None else altitude, falling

    def set_climb(self, robot: int, speed: float) -> None:
        """A flyer's top speed up and down, which is above 0 and at most its drive's."""
        self._awake(robot)["climb"] = speed

    def set_supply(self, robot: int, power: float) -> None:
        """Charge its batteries at this rate, as far as they hold."""
        self._awake(robot)["supply"] = power

    def net_power(self, robot: int) -> float:
        """What goes into its batteries while it stands."""
        return self._kernel.wake_up(self._robots, self._step, robot, 0.0)

    def spend(self, robot: int, energy: float) -> None:
        self._kernel.wake_up(self._robots, self._step, robot, energy)

    def set_alarm(self, robot: int, energy: float) -> None:
        """Signal ENERGY_LOW once, when the energy is below this."""
        self._awake(robot)["alarm"] = max(energy, 0.0)

    def used_seed(self) -> bool:
        """Whether another seed, or another try, might have moved the robots differently."""
        return bool(self._arena.frame[0]["used_luck"])

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        """A variable that has a `topic` has been set. Only a driver would listen."""

    def _awake(self, robot: int) -> Record:
        self._kernel.wake_up(self._robots, self._step, robot, 0.0)
        return self._robots[robot]

    def _all_states(self) -> Floats:
        if self._all_known_at < self._step:
            self._all_known_at = self._step
            self._kernel.bring_up_to_date(self._robots, self._step, 0, len(self._robots))
        return self._states


class _Kernel(NamedTuple):
    advance: Callable[[Arena, int], tuple[int, int]]
    begin_trip: Callable[..., None]
    bring_up_to_date: Callable[[Array, int, int, int], None]
    wake_up: Callable[[Array, int, int, float], float]


@cache
def _kernel() -> _Kernel:
    empty = empty_arena()
    return _Kernel(
        bare(stepping.advance, empty, 0),
        bare(commanding.begin_trip, empty.robots, 0, 0, 0, 0.0, False, 0.0, 0.0),
        bare(commanding.bring_up_to_date, empty.robots, 0, 0, 0),
        bare(commanding.wake_up, empty.robots, 0, 0, 0.0),
    )


def empty_arena() -> Arena:
    return _arena(build_terrain((), ()), np.zeros(0, layout.ROBOT))


def _arena(terrain: Terrain, robots: Array) -> Arena:
    count = len(robots)
    return Arena(
        terrain=terrain,
        frame=np.zeros(1, layout.FRAME),
        robots=robots,
        waypoints=np.zeros((count, _FIRST_WAYPOINTS, 2)),
        planned=np.zeros((count, layout.PLANNED_CORNERS), np.int64),
        watches=np.zeros(0, layout.WATCH),
        signals=_room_for_signals(count, 0),
        track=np.zeros((0, 0, 3)),
        track_facts=np.zeros((0, 0, 3)),
        track_steps=np.zeros(0, np.int64),
        buckets=np.full(1 << (2 * count).bit_length(), layout.NOBODY, np.int64),
        neighbours=np.zeros(count, np.int64),
    )


def _room_for_signals(robots: int, watches: int) -> Array:
    return np.empty((1 + 2 * robots + 2 * layout.MOVES_PER_STEP * watches, 3), np.int64)


def _watch_row(watch: Watch, number: int) -> tuple[Any, ...]:
    footprint = watch.footprint
    reach = min(footprint.radius, math.hypot(footprint.half_length, footprint.half_width))
    return (*watch.point, *footprint, reach, 0.0, footprint == Footprint(footprint.radius), watch.robot, number, 0)


def _size(robot: Robot) -> Size:
    return Size(robot.radius, (robot.drive or _NO_DRIVE).clearance)


def _robot_row(robot: Robot, sizes: Sequence[Size], time_step: float, seed: int) -> dict[str, Any]:
    drive = robot.drive or _NO_DRIVE
    fastest = drive.fastest
    return {
        **{name: getattr(drive, name) for name in _FROM_DRIVE.split()},
        "x": robot.home.x,
        "y": robot.home.y,
        "z": robot.altitude,
        "aim_z": layout.NO_ALTITUDE,
        "heading": robot.heading,
        "along_x": math.cos(robot.heading),
        "along_y": math.sin(robot.heading),
        "energy": robot.start_energy,
        "idle_power": robot.idle_power,
        "travel_energy": robot.travel_energy,
        "radius": robot.radius,
        "capacity": robot.capacity,
        # So that a level which is met exactly does not hang on how the steps were summed.
        "rounding": 1e-10 * robot.capacity if robot.batteries else 0.0,
        "berth": _size(robot).berth,
        "cruise": fastest,
        "holonomic": drive.holonomic or robot.flies,
        "inert": bool(drive.acceleration or drive.deceleration),
        "acceleration": drive.acceleration or math.inf,
        "deceleration": drive.deceleration or drive.acceleration or math.inf,
        "sight": max(5 * robot.radius, fastest * max(2.0, 2 * time_step, 2 * drive.steering_lag), drive.lookahead),
        "luck": 1 + stream_seed(seed, "deadlock", robot.name) % (LUCK_MODULUS - 1),
        "size_row": sizes.index(_size(robot)),
        "time_step": time_step,
    }


def load_kernel(notify: Callable[[str], None]) -> None:
    """Before any run, so that no run's time goes into compiling."""
    if not _kernel.cache_info().currsize:
        with compile_notice("the simulator", CACHE, notify):
            empty = empty_arena()
            gap_to_walls(empty.terrain.walls, 0.0, 0.0)
            commanding.command(empty.robots, 0, np.empty(0, np.intp), np.empty((0, 2)))
            _kernel()
