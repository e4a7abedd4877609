"""The algorithm that does the sites of `visit` goals."""

import math
from collections import deque
from functools import partial
from typing import Annotated

import numpy as np

from teamsmith.algorithm import Goal, Point, Robot, Site, TaskDone
from teamsmith.stock.charging import Task
from teamsmith.stock.crew import Crew
from teamsmith.stock.routing import Pool, untangled


class Tour(Crew):
    """It does the tasks of `visit` goals by short routes, and then sends the robots home.

    It shares the sites out so that all robots finish early, and again whenever one drops out or comes back.
    """

    charge_below: Annotated[float, ""] = 0.0

    def __init__(self) -> None:
        super().__init__()
        self._routes: dict[Robot, deque[Site]] = {}
        self._heading_for: dict[Robot, Site] = {}
        self._too_far: set[tuple[Robot, Site]] = set()  # for its battery
        self._shared_for: object = None
        self._unshared: set[Site] = set()  # that no robot could be given then
        self._goals_at: dict[Site, list[Goal]] = {}  # that still need it, as of the last look
        self._goes_to_plan = False  # since then, so that the sites need no other look

    def on_goal(self, event: object = None) -> None:
        self._goes_to_plan = False
        self.wake()

    def on_task_done(self, event: TaskDone) -> None:
        if self._heading_for.get(event.robot) == event.site and self._goals_at.get(event.site) == [event.goal]:
            del self._heading_for[event.robot]
        else:
            self._goes_to_plan = False
        self.reported(event)

    def dispatch(self, free: list[Robot]) -> None:
        crew = [robot for robot in self.robots if self.is_in_service(robot) and robot not in self.charging]
        heading_for = {r: site for r, site in self._heading_for.items() if r in crew and r not in free}
        self._goes_to_plan &= len(heading_for) == len(self._heading_for) and all(map(self.is_in_service, self.robots))
        self._heading_for = heading_for
        if free:
            self._update_routes(crew, has_run_out=any(not self._routes.get(robot, True) for robot in free))
        for robot in free:
            if self._routes.get(robot):
                self._visit(robot, self._routes[robot].popleft())
            else:
                self._routes.pop(robot, None)
                self.send_home(robot)

    def _update_routes(self, crew: list[Robot], *, has_run_out: bool) -> None:
        goals = [goal for goal in self.goals.values() if goal.action == "visit" and goal.state == "started"]
        work = [(goal, [robot for robot in crew if self.can_work_for(robot, goal)]) for goal in goals]
        situation = [(goal.name, robots) for goal, robots in work], len(self._too_far)
        is_new = has_run_out or situation != self._shared_for
        if self._goes_to_plan and not is_new:
            return
        self._goals_at = {}
        for goal in goals:
            for site in goal.remaining:
                self._goals_at.setdefault(site, []).append(goal)
        left = set(filter(self.is_open, self._goals_at))
        self._goes_to_plan = len(left) == len(self._goals_at)
        left.difference_update(self._heading_for.values())
        if is_new or left.difference(self._unshared, *self._routes.values()):
            self._routes = {robot: deque(route) for robot, route in self._share(crew, work, left).items()}
            self._shared_for, self._unshared = situation, left.difference(*self._routes.values())
        else:
            self._routes = {robot: deque(filter(left.__contains__, route)) for robot, route in self._routes.items()}

    def _visit(self, robot: Robot, site: Site) -> None:
        options = self._goals_at[site][0].options
        if not self.send(
            robot, Task((site.position,), options["dwell"], options["energy"]), partial(robot.visit, site)
        ):
            self._too_far.add((robot, site))
        elif robot not in self.charging:
            self._heading_for[robot] = site
            return
        self._goes_to_plan = False
        self.wake()

    def _share(
        self, crew: list[Robot], work: list[tuple[Goal, list[Robot]]], left: set[Site]
    ) -> dict[Robot, list[Site]]:
        """Again and again, the robot that would be done soonest with its nearest site gets that."""
        sites = [site for site in self.sites if site in left]
        places, dwell = [site.position for site in sites], dict[Site, float]()
        may = {robot: np.zeros(len(sites), bool) for robot in crew}
        for goal, robots in work:
            dwell |= (own := dict.fromkeys(goal.remaining, goal.options["dwell"]))
            for robot in robots:
                may[robot] |= np.array([site in own and (robot, site) not in self._too_far for site in sites], bool)
        starts = {r: self._heading_for[r].position if r in self._heading_for else r.position for r in crew}
        times = {r: self.trips.time(r, r.position, starts[r]) + dwell.get(self._heading_for.get(r), 0.0) for r in crew}  # type: ignore[arg-type]
        routes: dict[Robot, list[Site]] = {robot: [] for robot in crew}
        masks = {own.tobytes(): own for own in may.values()}
        shared = {key: Pool(places, np.flatnonzero(own).tolist()) for key, own in masks.items()}
        pool_of = {robot: shared[own.tobytes()] for robot, own in may.items()}

        def offer(robot: Robot, start: Point) -> tuple[float, int]:
            time, number = pool_of[robot].nearest(self.trips, robot, start)
            return (times[robot] + time + dwell[sites[number]], number) if time < math.inf else (time, -1)

        offers = {robot: offer(robot, starts[robot]) for robot in crew}
        while offers and offers[first := min(offers, key=offers.__getitem__)][0] < math.inf:
            times[first], taken = offers[first]
            routes[first].append(sites[taken])
            for pool in shared.values():
                pool.discard(taken)
            for robot in crew:
                if offers[robot][1] == taken:
                    offers[robot] = offer(robot, routes[robot][-1].position if routes[robot] else starts[robot])
        return {r: untangled(self.trips, r, starts[r], route, r.home) for r, route in routes.items() if route}
