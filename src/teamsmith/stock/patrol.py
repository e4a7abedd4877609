"""The algorithm that keeps the sites of `patrol` goals visited."""

import math
from bisect import bisect_left
from functools import cache, partial
from itertools import accumulate

from teamsmith.algorithm import Actuator, Arrival, Goal, Robot, Site
from teamsmith.stock.charging import Task
from teamsmith.stock.crew import Crew


class Patrol(Crew):
    """Robots drive one short round through all sites, evenly spaced. One that catches up with another holds back."""

    def __init__(self) -> None:
        super().__init__()
        self._rounds: dict[tuple[Site, ...], list[Site]] = {}  # by its sites
        self._lap_time, self._beat = cache(self.trips.time), cache(self._sites_of)
        self._heading_for: dict[Robot, Site] = {}
        self._left: dict[Site, tuple[float, Robot]] = {}  # when it was last, and by whom

    def on_arrival(self, event: Arrival) -> None:
        super().on_arrival(event)
        if event.robot not in self.charging:
            self.reported(event)

    def dispatch(self, free: list[Robot]) -> None:
        crew = [robot for robot in self.robots if self.is_in_service(robot) and robot not in self.charging]
        goals = [goal for goal in self.goals.values() if self._is_on(goal)] if free else []
        own = {robot: [goal.sites for goal in goals if self.can_work_for(robot, goal)] for robot in crew if free}
        beats = {robot: self._beat(robot, *sites) for robot, sites in own.items()}
        self._heading_for = {robot: site for robot, site in self._heading_for.items() if robot in crew}
        for robot in free:
            mates = [each for each in crew if beats[each] == beats[robot]][: len(beats[robot])]
            if robot in mates:
                self._go_on(robot, self._round(robot, beats[robot]), mates, goals)
            else:
                self.send_home(robot)

    def _is_on(self, goal: Goal) -> bool:
        """Gaps count even after its laps are done, so robots go on unless they are wanted at home."""
        if goal.action != "patrol" or goal.state in ("pending", "missed"):
            return False
        is_recalled = any(each.action == "return_home" and each.state != "pending" for each in self.goals.values())
        return goal.state != "completed" or not (goal.options["every"] or is_recalled)

    def _sites_of(self, robot: Robot, *groups: tuple[Site, ...]) -> tuple[Site, ...]:
        sites = dict.fromkeys(site for group in groups for site in group)
        return tuple(site for site in sites if self.trips.time(robot, robot.home, site.position) < math.inf)

    def _round(self, robot: Robot, sites: tuple[Site, ...]) -> list[Site]:
        if sites not in self._rounds:
            left, order = list(sites), list[Site]()
            while left:
                here = order[-1].position if order else robot.position
                order.append(left.pop(self.trips.nearest(robot, here, [site.position for site in left])[1]))
            self._rounds[sites] = [
                order[0],
                *self.trips.untangled(robot, order[0].position, order[1:], order[0].position),
            ]
        return self._rounds[sites]

    def _go_on(self, robot: Robot, stops: list[Site], mates: list[Robot], goals: list[Goal]) -> None:
        needed = {goal.options["needs"] for goal in goals if self.can_work_for(robot, goal)}
        tools = [each for each in robot.actuators if each.is_tool and each.name in needed]
        wants_laps = any(goal.remaining for goal in goals)
        places, here = [site.position for site in (*stops, stops[0])], self._heading_for.get(robot)
        if here not in stops:
            ahead = self._place_to_join(robot, stops, mates)
        elif len(mates) == len(stops) and not wants_laps:  # each keeps to a site of its own
            others = {self._heading_for.get(each) for each in mates if each is not robot}
            ahead = stops.index(next(site for site in (here, *stops) if site not in others))
            if stops[ahead] is here and robot.distance_to(here) < robot.radius / 4:
                self._refills_for(robot, here, tools)
                return
        elif len(stops) == 1:  # it has to leave in order to pass again
            del self._heading_for[robot]
            self.send_home(robot)
            return
        else:
            headway = 1 / sum(1 / (self._lap_time(each, *places) or 1.0) for each in mates)
            left_at, by = self._left.get(here, (-math.inf, robot))
            if by is not robot and (hold := left_at + headway - self.time) > 1e-3:
                self.set_timer(f"{robot.name} goes on", hold)
                return
            ahead, self._left[here] = stops.index(here) + 1, (self.time, robot)
        for site in filter(self.is_open, (*stops[ahead:], *stops[:ahead])):
            if self._refills_for(robot, site, tools):
                break
            draw = sum(each.working_draw for each in tools)
            task = Task((site.position,), energy=draw and draw * self.trips.time(robot, robot.position, site.position))
            if self.send(robot, task, partial(_go_and_work, robot, site, tools)):
                self._heading_for[robot] = site
                break

    def drive_home(self, robot: Robot) -> None:
        for tool in (each for each in robot.actuators if each.is_tool):
            robot.switch(tool.name, False)
        super().drive_home(robot)

    def _refills_for(self, robot: Robot, site: Site, tools: list[Actuator]) -> bool:
        """If a tank would not last until a period after it is there."""
        for tool in (each for each in tools if each.uses_of):
            metres, seconds = self.trips.measure(robot, robot.position, site.position)
            seconds = max(seconds, metres / (tool.max_speed or math.inf)) + self.period
            if robot.levels[tool.uses_of] <= tool.per_metre * metres + tool.per_second * seconds:
                return self.refill(robot, tool.uses_of)
        return False

    def _place_to_join(self, robot: Robot, stops: list[Site], mates: list[Robot]) -> int:
        """Of evenly spaced places on the round, the one that is furthest from the others."""
        taken = [stops.index(site) for each in mates if (site := self._heading_for.get(each)) in stops]
        if not taken:
            return self.trips.nearest(robot, robot.position, [site.position for site in stops])[1]
        places = [site.position for site in (*stops, stops[0])]
        *times, lap = accumulate(map(partial(self.trips.time, robot), places, places[1:]), initial=0.0)
        marks = ((times[taken[0]] + lap * n / len(mates) - 1e-6) % (lap or 1.0) for n in range(1, len(mates)))
        posts = [post for mark in marks if (post := bisect_left(times, mark) % len(stops)) not in taken]

        def room(post: int) -> float:
            return min(abs(math.remainder(times[post] - times[other], lap or 1.0)) for other in taken)

        return max(posts or range(len(stops)), key=room)


def _go_and_work(robot: Robot, site: Site, tools: list[Actuator]) -> None:
    """Its tools are on from its first site until it leaves the round."""
    robot.go_to(site)
    for tool in tools:
        robot.switch(tool.name)
