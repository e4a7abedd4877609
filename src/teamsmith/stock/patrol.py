"""The algorithm that keeps the sites of `patrol` goals visited."""

import math
from bisect import bisect_left
from functools import cache, partial
from itertools import accumulate

from teamsmith.algorithm import Actuator, Arrival, Goal, Robot, Site
from teamsmith.stock.charging import Task
from teamsmith.stock.crew import Crew
from teamsmith.stock.routing import Pool, untangled
from teamsmith.stock.trips import Trips


class _Round:
    """The sites that some robots patrol, in the order of driving."""

    def __init__(self, trips: Trips, sites: tuple[Site, ...]) -> None:
        self._trips, self._sites = trips, sites
        self.size = len(sites)
        self.stops: list[Site] = []
        self.number_of: dict[Site, int] = {}
        self.times = cache(self._times)

    def lay_out(self, robot: Robot) -> None:
        """Once, from where the first robot is that needs it."""
        if self.stops:
            return
        left = Pool([site.position for site in self._sites], range(self.size))
        while left:
            number = left.nearest(self._trips, robot, self.stops[-1].position if self.stops else robot.position)[1]
            left.discard(number)
            self.stops.append(self._sites[number])
        first = self.stops[0].position
        self.stops[1:] = untangled(self._trips, robot, first, self.stops[1:], first)
        self.number_of = {site: number for number, site in enumerate(self.stops)}

    def _times(self, robot: Robot) -> list[float]:
        """From the first stop to each, and last for the whole lap."""
        places = [site.position for site in (*self.stops, self.stops[0])]
        return list(accumulate(map(partial(self._trips.time, robot), places, places[1:]), initial=0.0))


class Patrol(Crew):
    """It sends the robots along one short round through the sites of `patrol` goals, evenly spaced.

    A robot that catches up with another holds back. They go on after the laps are done, unless a `return_home` goal has
    started.
    """

    def __init__(self) -> None:
        super().__init__()
        self._round_through, self._round_of = cache(partial(_Round, self.trips)), cache(self._round_for)
        self._heading_for: dict[Robot, Site] = {}
        self._left: dict[Site, tuple[float, Robot]] = {}  # when it was last, and by whom

    def on_arrival(self, event: Arrival) -> None:
        super().on_arrival(event)
        if event.robot not in self.charging:
            self.reported(event)

    def on_goal(self, event: object = None) -> None:
        self._round_of.cache_clear()  # a goal settles its sites as it starts
        self.wake()

    def dispatch(self, free: list[Robot]) -> None:
        crew = [robot for robot in self.robots if self.is_in_service(robot) and robot not in self.charging]
        goals = [goal for goal in self.goals.values() if self._is_on(goal)] if free else []
        own = {robot: [goal.name for goal in goals if self.can_work_for(robot, goal)] for robot in crew if free}
        rounds = {robot: self._round_of(robot, *names) for robot, names in own.items()}
        self._heading_for = {robot: site for robot, site in self._heading_for.items() if robot in crew}
        for robot in free:
            mates = [each for each in crew if rounds[each] is rounds[robot]][: rounds[robot].size]
            if robot in mates:
                rounds[robot].lay_out(robot)
                self._go_on(robot, rounds[robot], mates, goals)
            else:
                self.send_home(robot)

    def _is_on(self, goal: Goal) -> bool:
        """Gaps count even after its laps are done, so robots go on unless they are wanted at home."""
        if goal.action != "patrol" or goal.state in ("pending", "missed"):
            return False
        is_recalled = any(each.action == "return_home" and each.state != "pending" for each in self.goals.values())
        return goal.state != "completed" or not (goal.options["every"] or is_recalled)

    def _round_for(self, robot: Robot, *goals: str) -> _Round:
        sites = dict.fromkeys(site for goal in goals for site in self.goals[goal].sites)
        in_reach = (site for site in sites if self.trips.time(robot, robot.home, site.position) < math.inf)
        return self._round_through(tuple(in_reach))

    def _go_on(self, robot: Robot, own: _Round, mates: list[Robot], goals: list[Goal]) -> None:
        needed = {goal.options["needs"] for goal in goals if self.can_work_for(robot, goal)}
        tools = [each for each in robot.actuators if each.is_tool and each.name in needed]
        stops, here = own.stops, self._heading_for.get(robot)
        if here is None or here not in own.number_of:
            ahead = self._place_to_join(robot, own, mates)
        elif len(mates) == len(stops) and not any(goal.remaining for goal in goals):  # each keeps to a site of its own
            others = {self._heading_for.get(each) for each in mates if each is not robot}
            ahead = own.number_of[next(site for site in (here, *stops) if site not in others)]
            if stops[ahead] is here and robot.distance_to(here) < robot.radius / 4:
                self._refills_for(robot, here, tools)
                return
        elif len(stops) == 1:  # it has to leave in order to pass again
            del self._heading_for[robot]
            self.send_home(robot)
            return
        else:
            headway = 1 / sum(1 / (own.times(each)[-1] or 1.0) for each in mates)
            left_at, by = self._left.get(here, (-math.inf, robot))
            if by is not robot and (hold := left_at + headway - self.time) > 1e-3:
                self.set_timer(f"{robot.name} goes on", hold)
                return
            ahead, self._left[here] = own.number_of[here] + 1, (self.time, robot)
        for site in filter(self.is_open, (stops[(ahead + step) % own.size] for step in range(own.size))):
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

    def _place_to_join(self, robot: Robot, own: _Round, mates: list[Robot]) -> int:
        """Of evenly spaced places on the round, the one that is furthest from the others."""
        stops, headings = own.stops, (self._heading_for[each] for each in mates if each in self._heading_for)
        taken = [own.number_of[site] for site in headings if site in own.number_of]
        if not taken:
            return self.trips.nearest(robot, robot.position, [site.position for site in stops])[1]
        *times, lap = own.times(robot)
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
