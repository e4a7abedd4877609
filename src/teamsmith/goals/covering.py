"""The goal of passing sensors over a region."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from teamsmith.algorithm import Detection
from teamsmith.goals.backing_off import BackOff
from teamsmith.goals.monitor import NEEDS, Monitor
from teamsmith.model.design import kind_of
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Footprint, Robot
from teamsmith.model.properties import Property
from teamsmith.model.track import Paths
from teamsmith.model.world import Wall

if TYPE_CHECKING:
    from teamsmith.goals.sweeping import Coverage, Viewer

_ROUNDING = 1e-9
_ROOM_IN_AN_ALLEY = 1.1  # times its width, that a robot needs
_BAR = 1e-3  # half a tool's length, over its width
_MOST_DISTANCES = 100_000  # for a bound on the time to come, which must cost less than it saves


class CoverOptions(Frozen):
    share: Annotated[float, Property("How much of the open ground must be covered", positive=True, most=1)] = 1.0
    cell: Annotated[float | None, Property("Asks for test points at most this far apart", "m", positive=True)] = None
    reach: Annotated[float | None, Property("A radius to use in place of the sensors", "m", positive=True)] = None
    needs: Annotated[str, NEEDS] = ""


class Cover(Monitor):
    """Pass a sensor's footprint or a tool over a region. What it finds on the way is what later goals derive from."""

    region = "needed"
    Options = CoverOptions
    results: ClassVar[Mapping[str, str]] = {"covered": ""}
    follows_track = is_work = True

    def prepare(self) -> None:
        self._covered = 0.0
        self._back_off = BackOff()
        self._finds: set[Point | str] = set()
        self.coverage: Coverage | None = None

    @property
    def covered(self) -> float:
        """The chance that a thing on the open ground has been detected."""
        self.context.catch_up()
        return self._covered

    @property
    def walls(self) -> tuple[Wall, ...]:
        world = self.context.scenario.world
        rings = ((each.name, each.shape.corners) for each in (*world.obstacles, *world.keep_outs))
        return *world.walls, *(Wall(name=name, outline=Shape(corners=(*ring, ring[0]))) for name, ring in rings)

    def share_done(self) -> float:
        return float(self.covered / self.settings.share)

    def on_start(self) -> None:
        from teamsmith.goals.ground import hiding_edges, sampled
        from teamsmith.goals.sweeping import Coverage

        if not self.regions:
            self._covered = 1.0
            self.change("completed", "there was nothing to do")
            return
        scenario = self.context.scenario
        self._team = [scenario.robots[self.context.number_of[name]] for name in self.participants]
        self._viewers = list(self._viewers_with_their_parts())
        viewers = [viewer for viewer, _ in self._viewers]
        swath = min((viewer.swath for viewer in viewers), default=math.inf)
        first = min(self._team or scenario.robots, key=lambda robot: robot.name, default=None)
        x, y, heading = (*first.home, first.heading) if first else (0.0, 0.0, 0.0)
        hint = Point(x + math.cos(heading), y + math.sin(heading))
        if not (ground := sampled(self.regions, scenario.world, swath, self.settings.cell, hint)):
            self.change("missed", "the region has no open ground")
        elif viewers:
            over_rows = all(viewer.is_a_bar for viewer in viewers)
            walls = tuple(wall for wall in scenario.world.walls if not (over_rows and wall.rows))
            edges = hiding_edges(walls, scenario.world.obstacles)
            self.coverage = Coverage(ground, edges, viewers, self.context.time)

    def on_paths(self, paths: Paths) -> None:
        if self.coverage and self._covered < 1.0:
            parts = [(self.participants[viewer.robot], part) for viewer, part in self._viewers]
            is_in_use, needed = self.context.is_in_use, self.settings.needs
            working = [is_in_use(robot, part) and is_in_use(robot, needed) for robot, part in parts]
            wanted = self.settings.share * (1 - _ROUNDING) if self._state == "started" else math.inf
            time = self.coverage.sweep(paths, working, wanted)
            self._covered = self.coverage.share
            if time is not None:
                self.change("completed", time=time)

    def on_event(self, event: Any) -> None:
        found = isinstance(event, Detection) and self._finds.isdisjoint((event.position, event.name))
        if found and any(shape.contains(event.position) for shape in self.regions):
            self._finds |= {event.position, event.name}  # by name too, as it may move
            self.single_out(event.robot.name, event.position)

    def on_deadline(self) -> None:
        if self._state == "started":
            causes = self.hindrances(*filter(None, map(self._misfit, self._team)))
            hint = ", and its share allows no gap at all" if self.settings.share == 1 and self._covered > 0.995 else ""
            self.change("missed", f"{min(self._covered, 0.999):.1%} covered{causes}{hint}")
        self.coverage = None  # it is large, and a goal that repeats has one for each window

    def quiet_for(self) -> float:
        """The time to sweep the area that is lacking, or else the time to get near enough to so much of it."""
        import numpy as np

        if not (coverage := self.coverage):
            return math.inf
        points, horizon, movers = self.context.points(), math.inf, []
        for viewer, _ in self._viewers:
            robot, shape = self._team[viewer.robot], viewer.footprint
            x, y, z = points[self.context.number_of[robot.name]].tolist()
            speed, climb = robot.top_ground_speed, robot.drive.climb if robot.drive else 0.0
            reach = min(shape.radius, math.hypot(shape.half_length, shape.half_width))
            if shape.spread < math.inf:  # it widens as the robot climbs
                horizon, reach = 1.0, min(reach, shape.spread * (z + climb))
            movers.append((x, y, reach, max(speed, _ROUNDING)))
        lacking, ground = self.settings.share * (1 - 2 * _ROUNDING) - self._covered, coverage.ground
        at_once = sum(math.pi * reach**2 for _, _, reach, _ in movers)
        quiet = (lacking * ground.area - at_once) / sum(2 * reach * speed + _ROUNDING for _, _, reach, speed in movers)
        if quiet < 1.0 and len(tiles := coverage.left.nonzero()[0]) * len(movers) <= _MOST_DISTANCES:
            (xs, ys, reaches, speeds), circles = np.array(movers).T[..., None], ground.circles[tiles]
            gaps = np.hypot(circles[:, 0] - xs, circles[:, 1] - ys) - reaches - circles[:, 2]
            times = (gaps / speeds).min(axis=0)
            order = times.argsort()
            enough = coverage.left[tiles[order]].cumsum()[:-1].searchsorted(lacking * coverage.total)
            quiet = max(quiet, float(times[order[enough]]))
        return min(max(quiet, self._back_off.least_wait(lacking, self.context.time)), horizon)

    def _misfit(self, robot: Robot) -> str:
        """Why it cannot do the job at all."""
        walls = (wall for wall in self.context.scenario.world.walls if wall.rows)
        rows = [row for row in walls if any(each.contains(row.outline.centre) for each in self.regions)]
        alley = min((row.spacing - row.thickness for row in rows), default=math.inf)
        if robot.drive and alley < 2 * _ROOM_IN_AN_ALLEY * (robot.radius + robot.drive.clearance):
            return f"{kind_of(robot.name)} is too wide for alleys of {alley:.3g} m"
        if not (tool := robot.tool(self.settings.needs)):
            return ""
        if tool.max_speed and robot.flow and robot.flow.speed >= tool.max_speed:
            return f"the wind or current is faster than the {tool.name}'s max_speed"
        if not (tool.width or self.settings.reach or robot.sensors):
            return f"the {tool.name} has no width"
        own = (math.dist(*row.outline.corners) for row in rows)
        seconds_a_metre = 1 / min(tool.max_speed or math.inf, (robot.drive and robot.drive.speed) or math.inf)
        dose, row = tool.per_metre + tool.per_second * seconds_a_metre, max(own, default=0.0)
        tank = next((each.capacity for each in robot.tanks if each.name == tool.uses_of), 0.0)
        too_small = f"a full tank of {kind_of(robot.name)} lasts for {tank / (dose or 1):,.0f} m"
        return f"{too_small}, and a row is {row:,.0f} m long" if dose * row > tank * (1 + _ROUNDING) else ""

    def _viewers_with_their_parts(self) -> "Iterator[tuple[Viewer, str]]":
        """Each counts while its robot and that part work."""
        from teamsmith.goals.sweeping import Viewer

        for number, robot in enumerate(self._team):
            tool = robot.tool(self.settings.needs)
            sensors = [each for each in robot.sensors if each.name == self.settings.needs] or robot.sensors
            if self.settings.reach:
                yield Viewer(number, Footprint(self.settings.reach, is_flat=True)), ""
                continue
            if tool and tool.width:
                yield Viewer(number, Footprint(math.inf, tool.width * _BAR, tool.width / 2), is_a_bar=True), ""
                continue
            for sensor in sensors:
                if (footprint := sensor.footprint) and sensor.probability:
                    yield Viewer(number, footprint, sensor.probability, sensor.interval), sensor.name
