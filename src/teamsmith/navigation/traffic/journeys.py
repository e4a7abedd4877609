"""The two kinds of trip that the manager plans: to a goal by any way, and along a path."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from teamsmith.model.geometry import Point
from teamsmith.navigation.traffic.layout import NOBODY, NONE
from teamsmith.navigation.traffic.paths import Path
from teamsmith.navigation.traffic.schedule import Pose, Schedule
from teamsmith.navigation.traffic.ways import BRIEF, THOROUGH, Blocker, Way, Wayfinder

_HORIZON = 120.0  # s of a path that are reserved at a time
_BESIDE = 1.4  # times the spacing
_WIDEST_DETOUR = 4.0  # likewise, of the way that is added to a path to get round a robot


class Journey(ABC):
    """It finds ways, and the manager reserves them."""

    keeps_to_path = False

    def __init__(self, robot: int, schedule: Schedule, finder: Wayfinder, tolerance: float, goal: Point) -> None:
        self.robot, self.goal, self._schedule, self._finder, self._tolerance = robot, goal, schedule, finder, tolerance
        self.began, self.arrives = schedule.now, math.inf
        self.insists = False  # it waits for a robot on its goal as long as that one works there
        self.early = 0.0  # it ends where it can wait, this far before its goal. If it insists, only if that is taken
        self.is_queued = False  # it has ended so
        self.beside = 0.0  # it is content with this distance from its goal, which is taken
        self.course = 0j  # in which it last wanted to set off
        self.awaited = NOBODY
        self.hopeless_since, self.failures, self.was_overtaken = math.inf, 0, False

    @abstractmethod
    def find(self, pose: Pose | None = None) -> Way | None:
        """From that pose now, or else from the end of its plan."""

    @abstractmethod
    def retime(self, way: Way) -> Way | None:
        """Once its blockers have gone."""

    @abstractmethod
    def approach(self, way: Way, far: float, pose: Pose | None) -> Way | None:
        """To where it can wait, at most that far along a way that it has found."""

    def accept(self, way: Way) -> bool:
        """The way that it has last found is reserved. Returns whether that ends the journey."""
        return True

    def brakes(self, pose: Pose) -> None:  # noqa: B027
        """Before its plan is cut short."""

    def detour(self, blocker: Blocker) -> Way | None:
        """Round a robot that cannot move, if `find` does not see to that."""
        return None

    def waypoints_left(self, place: Point) -> int:
        return 1

    @property
    def is_whole(self) -> bool:
        """Walls have cut nothing off."""
        return True

    @property
    def has_turn(self) -> bool:
        """At a site or a charger."""
        return self.insists and not self.early

    @property
    def stops_short(self) -> bool:
        return bool(self.early) and not self.insists

    def settle_beside(self, holder: int) -> None:
        self.beside = _BESIDE * self._finder.spacing(self.robot, holder)


class FreeJourney(Journey):
    def find(self, pose: Pose | None = None) -> Way | None:
        finder, robot, short = self._finder, self.robot, max(self._tolerance, self.beside)
        way = finder.to(robot, self.goal, pose, short)
        if way or pose or finder.is_walled_in:
            return way
        # The shortest route can always be timed, and says who is in the way.
        holder, start = finder.holder, finder.start(robot, None)
        way = finder.along(robot, *finder.planner_of(robot).route_with_limits(start, self.goal), None, short)
        tolls = self._schedule.movers["toll"]
        if way and any(tolls[blocker.robot] == math.inf for blocker in way.blockers):
            way = finder.to(robot, self.goal, None, short, effort=THOROUGH) or way
        return way and way._replace(holder=holder)

    def retime(self, way: Way) -> Way | None:
        return self._finder.again(way)

    def approach(self, way: Way, far: float, pose: Pose | None) -> Way | None:
        place, gap = self._finder.waiting_place(way, self.goal, far), self._finder.spacing(self.robot, self.robot)
        if not place or (not pose and place.distance_to(self._schedule.end_of(self.robot)) < 1.5 * gap):
            return None
        return self._finder.to(self.robot, place, pose, 0.0, NONE, BRIEF)


class PathJourney(Journey):
    keeps_to_path = True

    def __init__(
        self, robot: int, schedule: Schedule, finder: Wayfinder, tolerance: float, route: Sequence[Point]
    ) -> None:
        super().__init__(robot, schedule, finder, tolerance, route[-1])
        self._route, self._path = route, Path(finder.planner_of(robot), Point(math.inf, math.inf), (), 0.0)
        self._stretch = (0.0, 0.0)  # of the way that it has last found
        self._back = 0.0  # the length of that way before it is on the path

    @property
    def is_whole(self) -> bool:
        return self._path.is_whole

    def find(self, pose: Pose | None = None) -> Way | None:
        if not self._path.planned and self._path.start != (start := self._finder.start(self.robot, pose)):
            self._path = Path(self._finder.planner_of(self.robot), start, self._route, self._tolerance)
        near, speed = self._near(pose), float(self._schedule.movers["speed"][self.robot])
        return self._along(
            near, min(self._path.horizon(near, _HORIZON * speed), max(near, self._path.length - self.beside)), pose
        )

    def retime(self, way: Way) -> Way | None:
        found = self.find()
        return None if found and found.blockers else found

    def approach(self, way: Way, far: float, pose: Pose | None) -> Way | None:
        near, least = self._near(pose), 0.0 if pose else 0.2 * self._finder.spacing(self.robot, self.robot)
        found = self._along(near, near + far - self._back, pose) if far - self._back > least else None
        return None if found and found.blockers else found

    def accept(self, way: Way) -> bool:
        self._path.plan_to(self._stretch[1], way.ends, self._stretch[0] if way.from_now or self._back else None)
        return self._path.planned >= self._path.length - self.beside - 1e-9

    def brakes(self, pose: Pose) -> None:
        if not self._path.planned:
            return
        near, before = self._near(pose), self._schedule.is_moving(self.robot)
        left = 0.5 * pose[3] ** 2 * float(self._schedule.movers["fall"][self.robot])
        is_on_it = before and self._path.at(near).distance_to(pose) < 1e-5
        seconds = 2 * left / pose[3] if left else 0.0
        self._path.plan_to(min(near + left * is_on_it, self._path.length), self._schedule.now + seconds + 1e-6, near)

    def detour(self, blocker: Blocker) -> Way | None:
        finder, path, gap = self._finder, self._path, self._finder.spacing(self.robot, blocker.robot)
        near, other = path.planned, self._schedule.end_of(blocker.robot)
        far = near + max(0.0, blocker.far - self._back)
        while far < path.length and (
            far < near + blocker.far - self._back + gap or path.at(far).distance_to(other) < 1.5 * gap
        ):
            far += gap / 2
        far = min(far, path.length)
        way = finder.to(self.robot, path.at(far), None, self.beside if far == path.length else 0.0, NONE, BRIEF)
        self._stretch = (near, far)
        return way if way and way.length < self._back + far - near + _WIDEST_DETOUR * gap else None

    def waypoints_left(self, place: Point) -> int:
        far = self._path.progress(self._schedule.legs(self.robot), self._schedule.now, place)
        return max(1, len(self._route) - self._path.waypoints_passed(far))

    def _near(self, pose: Pose | None) -> float:
        if not pose:
            return self._path.planned
        return self._path.progress(self._schedule.legs(self.robot), self._schedule.now, Point(pose[0], pose[1]))

    def _along(self, near: float, far: float, pose: Pose | None) -> Way | None:
        points, limits, self._back = self._path.piece(self._finder.start(self.robot, pose), near, far)
        self._stretch = (near, far)
        return self._finder.along(self.robot, points, limits, pose) if points else None
