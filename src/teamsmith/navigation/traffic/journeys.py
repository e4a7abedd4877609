"""The two kinds of trip that the manager plans: to a goal by any way, and along a path."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Drive
from teamsmith.navigation.traffic.layout import NOBODY, NONE
from teamsmith.navigation.traffic.paths import Path
from teamsmith.navigation.traffic.schedule import Pose, Schedule
from teamsmith.navigation.traffic.ways import BRIEF, THOROUGH, Blocker, Way, Wayfinder

_WORTH_LEAVING = 8.0  # s that a robot must gain by stepping off its path to let another pass
_HORIZON = 120.0  # s of a path that are reserved at a time
# Times the spacing: how near it gets to a goal that stays taken, and how much way it adds to a path to pass a robot.
_BESIDE, _WIDEST_DETOUR = 1.4, 4.0


class Journey(ABC):
    """It finds ways, and the manager reserves them."""

    keeps_to_path = False

    def __init__(self, robot: int, drive: Drive, route: Sequence[Point], schedule: Schedule, finder: Wayfinder) -> None:
        self.robot, self.goal, self.patience, self._tolerance = robot, route[-1], drive.patience, drive.tolerance
        self._route, self._schedule, self._finder = route, schedule, finder
        self.began, self.arrives = schedule.now, math.inf
        self.insists = False  # it waits for a robot on its goal as long as that one works there
        self.early = 0.0  # it ends where it can wait, this far before its goal. If it insists, only if that is taken
        self.is_queued = False  # it has ended so
        self.beside = 0.0  # it is content with this distance from its goal, which stays taken
        self.course = 0j  # in which it wants to go on from the end of its plan
        self.let_go_in_vain: set[int] = set()  # robots that it has let go first, and that were in its way again
        self.awaited, self.hopeless_since, self.failures, self.was_overtaken = NOBODY, math.inf, 0, False

    @property
    def has_turn(self) -> bool:
        """At a site or a charger."""
        return self.insists and not self.early

    @property
    def stops_short(self) -> bool:
        return bool(self.early) and not self.insists

    @property
    def is_whole(self) -> bool:
        """Walls have cut nothing off."""
        return True

    @abstractmethod
    def find(self, pose: Pose | None = None) -> Way | None:
        """From that pose now, or else from the end of its plan."""

    @abstractmethod
    def retime(self, way: Way) -> Way | None:
        """Once its blockers have gone."""

    @abstractmethod
    def approach(self, way: Way, far: float, pose: Pose | None) -> Way | None:
        """To where it can wait, at most that far along a way that it has found."""

    def ends_with(self, way: Way) -> bool:
        return True

    def accept(self, way: Way) -> bool:
        """That way is reserved. Returns whether it ends the journey."""
        return True

    def brakes(self, pose: Pose) -> None:  # noqa: B027
        """Before its plan is cut short."""

    def stop_before(self, blocker: Blocker) -> bool:
        """The next way that it finds ends there. False if it is there already."""
        return False

    def detour(self, blocker: Blocker) -> Way | None:
        """Round a robot that cannot move, if `find` does not see to that."""
        return None

    def waypoints_left(self, place: Point) -> int:
        return 1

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
    _path: Path | None = None  # it begins where the robot is when it first sets off
    _stop = 0.0  # how far along it the robot is to stop next, unless it is there

    @property
    def is_whole(self) -> bool:
        return not self._path or self._path.is_whole

    def find(self, pose: Pose | None = None) -> Way | None:
        start = self._finder.start(self.robot, pose)
        if not self._path or (not self._path.planned and not self._stop and self._path.start != start):
            self._path = Path(self._finder.planner_of(self.robot), start, self._route, self._tolerance)
        path, near = self._path, self._near(self._path, pose)
        horizon = path.horizon(near, _HORIZON * float(self._schedule.movers["speed"][self.robot]))
        stop = self._stop if self._stop > path.planned + 1e-6 else math.inf
        return self._along(path, near, min(horizon, stop, max(near, path.length - self.beside)), pose)

    def retime(self, way: Way) -> Way | None:
        found = self.find()
        return None if found and found.blockers else found

    def approach(self, way: Way, far: float, pose: Pose | None) -> Way | None:
        (near, _, back), least = way.stretch, 0.0 if pose else 0.2 * self._finder.spacing(self.robot, self.robot)
        found = self._along(self._path, near, near + far - back, pose) if self._path and far - back > least else None
        return None if found and found.blockers else found

    def ends_with(self, way: Way) -> bool:
        return not self._path or way.stretch[1] >= self._path.length - self.beside - 1e-9

    def accept(self, way: Way) -> bool:
        near, far, back = way.stretch
        assert self._path
        self._path.plan_to(far, way.ends, near if way.from_now or back else None)
        return self.ends_with(way)

    def brakes(self, pose: Pose) -> None:
        if (path := self._path) and path.planned:
            near, seconds = self._near(path, pose), pose[3] * float(self._schedule.movers["fall"][self.robot])
            rolled = 0.5 * pose[3] * seconds if path.at(near).distance_to(pose) < 1e-5 else 0.0
            path.plan_to(min(near + rolled, path.length), self._schedule.now + seconds + 1e-6, near)

    def stop_before(self, blocker: Blocker) -> bool:
        way, gap = self.find(), self._finder.spacing(self.robot, blocker.robot)
        if not way or (ahead := blocker.far - way.stretch[2] - 0.5 * gap) < 0.5 * gap:
            return False
        self._stop = way.stretch[0] + ahead
        return True

    def detour(self, blocker: Blocker) -> Way | None:
        assert self._path
        finder, path, gap = self._finder, self._path, self._finder.spacing(self.robot, blocker.robot)
        near, others = path.planned, [self._schedule.end_of(each) for each in range(len(self._schedule.ends))]
        others = [
            place for each, place in enumerate(others) if each != self.robot and not self._schedule.is_moving(each)
        ]
        far = near + 1.5 * gap
        while far < path.length and min(map(path.at(far).distance_to, others), default=math.inf) < 1.2 * gap:
            far += gap / 2
        far = min(far, path.length)
        short = (
            _BESIDE * gap
            if far == path.length and path.at(far).distance_to(self._schedule.end_of(blocker.robot)) < gap
            else 0.0
        )
        way = finder.to(self.robot, path.at(far), None, short, NONE, BRIEF)
        longest = finder.start(self.robot, None).distance_to(path.at(near)) + far - near + _WIDEST_DETOUR * gap
        return way._replace(stretch=(near, far, 1e-9)) if way and way.length < longest else None

    def waypoints_left(self, place: Point) -> int:
        if not (path := self._path):
            return len(self._route)
        far = path.progress(self._schedule.legs(self.robot), self._schedule.now, place)
        return max(1, len(self._route) - path.waypoints_passed(far))

    def _near(self, path: Path, pose: Pose | None) -> float:
        if not pose:
            return path.planned
        return path.progress(self._schedule.legs(self.robot), self._schedule.now, Point(pose[0], pose[1]))

    def _along(self, path: Path, near: float, far: float, pose: Pose | None) -> Way | None:
        far = min(far, path.length)
        points, limits, back = path.piece(self._finder.start(self.robot, pose), near, far)
        way = self._finder.along(self.robot, points, limits, pose) if points else None
        if points and not self._finder.has_lanes and (not way or way.waiting > _WORTH_LEAVING):
            other = self._finder.along(self.robot, points, limits, pose, may_step_aside=True)
            is_better = other and not other.blockers and (not way or other.ends < way.ends - _WORTH_LEAVING)
            way = other if is_better else way
        return way and way._replace(stretch=(near, far, back))
