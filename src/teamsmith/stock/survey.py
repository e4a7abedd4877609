"""The algorithm that covers the regions of `cover` goals."""

import cmath
import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np

from teamsmith.algorithm import Arrival, Blocked, Goal, GoalChange, Point, Robot, TankEmpty
from teamsmith.stock.charging import Task, contents
from teamsmith.stock.coverage.pattern import pattern_for, speed_for, widest_view
from teamsmith.stock.coverage.route import Route, as_points
from teamsmith.stock.coverage.turns import Pose
from teamsmith.stock.crew import Crew

if TYPE_CHECKING:
    from teamsmith.stock.coverage.campaign import Campaign, Stint, Sweeper

_WORTH_A_TRIP = 0.03  # of its battery or its tank, spent on work
_BLOCKED_PERIODS = 10  # for which a tool leaves a pass alone after it could not get through


@dataclass
class _Sortie:
    stint: "Stint"
    turns_back_at: float  # a mark
    seen_at: float  # a time
    has_ended: bool = False  # even if it could not get to all of its places
    is_blocked: bool = False


class Survey(Crew):
    """It plans lanes over the regions of `cover` goals, shares them out, and then sends the robots home.

    Each robot follows its route while its battery and its tank last, and comes back to where it left off.
    """

    spacing: Annotated[float | None, "m"] = None
    """The greatest distance between lanes, for all robots. By default the swath and the overlap give it."""
    overlap: Annotated[float, ""] = 0.0
    """The share of a swath that the next lane sees again."""
    height: Annotated[float | None, "m"] = None
    """The height at which a flyer works. By default that is the height at which it starts."""
    direction: Annotated[float | None, "rad"] = None
    """The direction of the lanes, anticlockwise from east. By default it is the quickest."""
    reserve: Annotated[float, ""] = 0.2
    charge_below: Annotated[float, ""] = 0.0
    charge_to: Annotated[float, ""] = 0.0  # so it takes on only what its next sortie needs

    def __init__(self) -> None:
        super().__init__()
        if not 0 <= self.overlap < 1:
            raise ValueError(f"overlap is a share of the swath under 100 %, such as 30 %, and not {self.overlap:g}")
        for name in ("spacing", "height"):
            if not ((value := getattr(self, name)) is None or value > 0):
                raise ValueError(f"the {name} must be above 0 m")
        self._heights = {robot: (self.height or robot.altitude) if robot.top_climb else 0.0 for robot in self.robots}
        self._at_home -= {robot for robot in self.robots if robot.altitude}
        self._campaigns: dict[str, Campaign] = {}
        self._sweepers: dict[object, Sweeper | None] = {}
        self._last_as: dict[Robot, Sweeper] = {}
        self._sorties: dict[Robot, _Sortie] = {}

    def on_arrival(self, event: Arrival) -> None:
        super().on_arrival(event)
        if sortie := self._sorties.get(event.robot):
            sortie.has_ended |= abs(complex(*event.position) - sortie.stint.route.at(sortie.turns_back_at)) < 1e-6
            self.reported(event)

    def on_blocked(self, event: Blocked) -> None:
        super().on_blocked(event)
        if sortie := self._sorties.get(event.robot):
            sortie.is_blocked = bool(sortie.stint.sweeper.tool)  # which ends its order there
            sortie.has_ended = not sortie.is_blocked

    def on_tank_empty(self, event: TankEmpty) -> None:
        if event.robot in self._sorties:
            self.recall(event.robot)

    def on_goal(self, event: GoalChange) -> None:  # type: ignore[override]
        """A goal that repeats has a campaign for each window."""
        is_new_window = event.state == "started" or event.goal.state in ("pending", "started")
        if is_new_window and (campaign := self._campaigns.pop(event.goal.name, None)):
            campaign.update({}, is_over=True, is_met=False)
        self.wake()

    def dispatch(self, free: list[Robot]) -> None:
        for robot in list(self._sorties):
            self._keep_track(robot, robot in free)
        for goal in (each for each in self.goals.values() if each.action == "cover" and each.state != "pending"):
            if goal.state == "started" or goal.name in self._campaigns:
                free = self._work_for(goal, free)
        for robot in [each for each, sortie in self._sorties.items() if not sortie.stint.length]:
            self.recall(robot)
        for robot in free:
            self.send_home(robot)

    def via(self, robot: Robot, start: Point, end: Point) -> list[Point]:
        if not (sweeper := self._last_as.get(robot)):
            return []
        way = [complex(*start), *sweeper.ways.corners(complex(*start), complex(*end)), complex(*end)]
        return as_points(sweeper.ways.steered(_pose_of(robot), way[1:]) if start == robot.position else way)[1:-1]

    def drive_home(self, robot: Robot) -> None:
        super().drive_home(robot)
        if robot.altitude:
            robot.climb_to(0)

    def _charge(self, robot: Robot, task: Task, *, may_queue: bool = True) -> bool:
        """A flyer waits for its turn at home and on the ground, if it can get there."""
        if robot.top_climb and self._batteries.energy_for(robot, robot.position, Task((robot.home,))) <= robot.energy:
            may_queue = False
        return super()._charge(robot, task, may_queue=may_queue)

    def _work_for(self, goal: Goal, free: list[Robot]) -> list[Robot]:
        """Returns those that it has no work for."""
        from teamsmith.stock.coverage.campaign import Campaign  # its libraries take a while to load

        campaign = self._campaigns.setdefault(goal.name, Campaign(goal.options["share"]))
        able = (robot for robot in self.robots if self.is_in_service(robot) and self.can_work_for(robot, goal))
        crew = {robot: sweeper for robot in able if (sweeper := self._sweeper(robot, goal))}
        campaign.update(crew, is_over=goal.state != "started", is_met=goal.state == "completed")
        idle = []
        for robot in sorted(free, key=lambda each: each not in campaign.stints):
            if sweeper := crew.get(robot):
                self._last_as[robot] = sweeper
                if stint := campaign.find_work(robot, sweeper, partial(self._can_start, robot), self.time):
                    self._send(robot, stint)
                    continue
            idle.append(robot)
        return idle

    def _sweeper(self, robot: Robot, goal: Goal) -> "Sweeper | None":
        from teamsmith.stock.coverage.campaign import Sweeper
        from teamsmith.stock.coverage.field import field_of

        if (key := (robot, goal.name, frozenset(self._failed[robot]))) in self._sweepers:
            return self._sweepers[key]
        self._sweepers[key] = None
        if robot.top_climb and not self._heights[robot]:
            raise ValueError(f'{robot.name} flies, so the survey needs a height: "stock:Survey" {{ height 40 m }}')
        if math.hypot(*robot.flow) >= robot.top_speed:  # it could not come back. It tries, so that the log says why
            upwind = complex(*robot.position) - complex(*robot.flow) * self.period
            self.give(robot, partial(robot.go_to, as_points([upwind])[0]))
        elif view := widest_view(robot, goal, self._heights[robot], self._failed[robot]):
            pattern = pattern_for(robot, view, self.spacing or 2 * view.reach * (1 - self.overlap), self.direction)
            rules = (each for each in self.goals.values() if each.action == "stay_in" and each.state == "started")
            fences = tuple(rule.regions for rule in rules if robot.name in rule.participants)
            field = field_of(goal.regions, goal.walls, fences, pattern, lambda at: bool(robot.estimate_trip(at).route))
            pattern = pattern._replace(direction=field.blocks[-1].direction) if field.blocks else pattern
            self._sweepers[key] = Sweeper(pattern, field, speed_for(robot, view), view.probability, view.tool)
        return self._sweepers[key]

    def _keep_track(self, robot: Robot, is_free: bool) -> None:
        """By where it is, since reports may be lost."""
        sortie, here = self._sorties[robot], complex(*robot.position)
        stint, pattern = sortie.stint, sortie.stint.sweeper.pattern
        at_most = 1.5 * (robot.top_speed + math.hypot(*robot.flow)) * (self.time - sortie.seen_at) + pattern.reach
        stint.done = stint.route.mark_of(here, stint.done, min(stint.done + at_most, sortie.turns_back_at))
        sortie.seen_at = self.time
        if is_free or not self.is_in_service(robot):
            near = 3 * pattern.gap + (robot.drive.tolerance + robot.drive.slip if robot.drive else 0.0)
            if is_free and (sortie.has_ended or (sortie.turns_back_at - stint.done <= near and not pattern.is_tool)):
                stint.done = sortie.turns_back_at
            elif pattern.is_tool and stint.route.end_of_pass(stint.done) < stint.done - near:
                stint.done = max(0.0, stint.done - near - 2 * pattern.stop)  # it may have rolled on with its tool off
            for campaign in self._campaigns.values() if sortie.is_blocked else ():
                campaign.put_off(robot, self.time + _BLOCKED_PERIODS * self.period)
            del self._sorties[robot]
        elif robot.capacity < math.inf:
            has_to_spare = robot.energy - self._batteries.need(robot, robot.position, Task())
            if has_to_spare < -self.reserve / 2 * robot.capacity:  # gusts and swerves have used half of its reserve
                self.recall(robot)

    def _can_start(self, robot: Robot, route: Route) -> bool:
        if not (sweeper := self._last_as[robot]).supplied(robot, route):
            full = robot.tanks[sweeper.tank].capacity
            return bool(sweeper.supplied(robot, route, full) and self.supply_for(robot, sweeper.tank))
        return bool(self._longest(robot, route, robot.position, robot.energy) or self._after_a_charge(robot, route))

    def _refills_for(self, robot: Robot, route: Route, part: Route | None, tank: str) -> bool:
        """If what it has will not do, and it has next to none or is nearer to a supply than to its work."""
        if (part and part.length >= route.length - 1e-3) or not (supply := self.supply_for(robot, tank)):
            return False
        is_near = robot.distance_to(supply) < robot.distance_to(as_points(route.points)[0])
        is_low = robot.levels[tank] < (0.9 if is_near else _WORTH_A_TRIP) * robot.tanks[tank].capacity
        return (is_low or not part) and self.refill(robot, tank)

    def _send(self, robot: Robot, stint: "Stint") -> None:
        route = stint.left()
        assert route
        tool, part = stint.sweeper.tool, stint.sweeper.supplied(robot, route)
        if self._refills_for(robot, route, part, stint.sweeper.tank):
            return
        if not (sortie := part and self._longest(robot, part, robot.position, robot.energy)):
            if not (part and self._charge(robot, self._after_a_charge(robot, part) or Task())):
                self.send_home(robot)
            return
        here, ways = _pose_of(robot), stint.sweeper.ways
        way = [here.place, route.start.place]
        if abs(way[1] - way[0]) > stint.sweeper.pattern.gap:
            way = ways.steered(here, ways.between(here, route.start)[1:])
        if not ways.is_clear(way):
            way = [complex(*each) for each in robot.estimate_trip(as_points(way)[-1]).route] or way
        stint.route = Route(np.append(way[:-1], route.points), np.append([False] * (len(way) - 1), route.works))
        stint.done, stint.end = 0.0, math.inf
        end = stint.route.length - route.length + sortie[0]
        self._sorties[robot] = _Sortie(stint, end, self.time)

        def order() -> None:
            if robot.top_climb:
                robot.climb_to(self._heights[robot])
            places, speed = as_points(stint.route.up_to(end)), stint.sweeper.speed
            if tool:  # which holds it to its speed only while it is on
                transit = (np.flatnonzero(~stint.route.works[: len(places) - 1]) + 1).tolist()
                steers = stint.sweeper.pattern.turning_radius  # its turns are planned for that speed
                robot.work(tool.name, places, transit=transit, speed=speed if steers else None)
            else:
                robot.follow(places[1:], speed=speed)

        self.give(robot, order)

    def _after_a_charge(self, robot: Robot, route: Route) -> Task | None:
        sorties = (self._longest(robot, route, each.position, robot.capacity) for each in self.chargers)
        tasks = (task for _, task in sorted(filter(None, sorties), key=lambda sortie: -sortie[0]))
        return next((task for task in tasks if self._batteries.offer(robot, task, self.time)), None)

    def _longest(self, robot: Robot, route: Route, start: Point, energy: float) -> tuple[float, Task] | None:
        """The mark that it can work up to with that energy, and that task. None if it is not worth the trip."""
        if energy == math.inf:
            return route.length, Task()
        assert robot.drive
        speed, tool = self._last_as[robot].speed, self._last_as[robot].tool
        per_metre = robot.travel_energy + robot.power.travel_per_mass * contents(robot)
        moving, turning = route.times(robot.drive, speed, complex(*robot.flow))

        def task(mark: float) -> Task:
            driven, turned = (float(np.interp(mark, route.marks, each)) for each in (moving, turning))
            first, last = as_points([route.start.place, route.at(mark)])
            travel = driven * speed * per_metre + (driven + turned) * (tool.working_draw if tool else 0.0)
            return Task((first,), driven + turned, travel, height=self._heights[robot], end=last)

        def need(mark: float) -> float:
            return self._batteries.need(robot, start, task(mark))

        if need(route.length) <= energy:
            return route.length, task(route.length)
        if need(0.0) + _WORTH_A_TRIP * robot.capacity > energy:
            return None
        low, high = 0.0, route.length
        while high - low > route.length / 4096:  # going on never brings it home cheaper, so the need only grows
            middle = (low + high) / 2
            low, high = (middle, high) if need(middle) <= energy else (low, middle)
        low = (self._last_as[robot].field.blocks and route.end_of_pass(low)) or low
        return (low, task(low)) if low else None


def _pose_of(robot: Robot) -> Pose:
    return Pose(complex(*robot.position), cmath.rect(1, robot.heading))
