"""Algorithms that give the jobs of `deliver` goals to robots. The most urgent jobs always go first."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from heapq import merge
from itertools import islice
from typing import Annotated

import numpy as np

from teamsmith.algorithm import Job, Point, Robot, Site
from teamsmith.stock.charging import Task
from teamsmith.stock.crew import Crew

_NO_WAY = 1e9  # s
_LOOKED_AT_ON_THE_WAY = 30  # jobs


class Dispatcher(Crew):
    """Write `pairs`. A robot with room to spare takes along what is on its way."""

    horizon: Annotated[int, ""] = 500  # it looks at so many of the waiting jobs

    def __init__(self) -> None:
        super().__init__()
        self.fetching: dict[Robot, Job] = {}
        self.free_at: dict[Robot, tuple[float, Point]] = {}  # when and where each will have unloaded its last job
        self._too_far: dict[Robot, set[tuple[Site, Site]]] = {robot: set() for robot in self.robots}  # or cut off
        self._goals = [goal for goal in self.goals.values() if goal.action == "deliver"]
        self._times: dict[str, tuple[float, float]] = {
            goal.name: (goal.options["load"], goal.options["unload"]) for goal in self._goals
        }

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        """Each is acted on before the next is asked for."""
        raise NotImplementedError

    def dispatch(self, free: list[Robot]) -> None:
        at_work = set(filter(self.is_in_service, (self.fetching.keys() | self.free_at.keys()).difference(free)))
        self.fetching = {robot: job for robot, job in self.fetching.items() if robot in at_work}
        self.free_at = {robot: end for robot, end in self.free_at.items() if robot in at_work}
        for robot in (each for each in free if each.carried):
            self._carry_on(robot)
        idle = [robot for robot in free if not robot.carried]
        for robot, job in self.pairs(idle) if idle and self._has_open_jobs() else ():
            if not self._fetch(robot, job):
                self._too_far[robot].add((job.pickup, job.dropoff))
            if robot not in self.fetching:
                self.wake()

    def _has_open_jobs(self) -> bool:
        taken = {job.name for job in self.fetching.values()}
        return any(job.name not in taken for goal in self._goals for job in goal.waiting_jobs)

    def jobs_for(self, robot: Robot, most: int | None = None) -> list[Job]:
        """Those that it can do and that nobody is fetching, the most urgent first and then the oldest."""
        taken, too_far = {job.name for job in self.fetching.values()}, self._too_far[robot]
        queues = [goal.waiting_jobs for goal in self._goals if robot.max_jobs and self.can_work_for(robot, goal)]
        jobs = (
            job
            for job in merge(*queues, key=lambda job: (-job.priority, job.released))
            if job.weight <= robot.max_load and job.name not in taken
            if self.is_open(job.pickup) and self.is_open(job.dropoff)
            if not (too_far and (job.pickup, job.dropoff) in too_far)
        )
        return list(islice(jobs, most or max(1, self.horizon)))

    def sort_of(self, robot: Robot) -> object:
        """Robots of one sort can do the same jobs, in the same times."""
        goals = tuple([self.can_work_for(robot, goal) for goal in self._goals]) if robot.max_jobs else ()
        return robot if self._too_far[robot] else (self.trips.like[robot], robot.max_load, goals)

    def offers_to(self, robots: Iterable[Robot], most: int | None = None) -> dict[Robot, list[Job]]:
        """The `jobs_for` each. Robots of one sort share one list."""
        sorts = {robot: self.sort_of(robot) for robot in robots}
        jobs = self._jobs_by_sort(sorts, most)
        return {robot: jobs[sort] for robot, sort in sorts.items()}

    def _jobs_by_sort(self, sorts: Mapping[Robot, object], most: int | None = None) -> dict[object, list[Job]]:
        return {sort: self.jobs_for(robot, most) for sort, robot in {s: r for r, s in sorts.items()}.items()}

    def carrying_time(self, robot: Robot, job: Job) -> float:
        return self.trips.measure(robot, job.pickup.position, job.dropoff.position)[1] + sum(self._times[job.goal])

    def _task(self, *jobs: Job) -> Task:
        """To fetch the last, and to deliver them all."""
        places = (jobs[-1].pickup.position, *(job.dropoff.position for job in jobs))
        return Task(places, sum(sum(self._times[job.goal]) for job in jobs), weight=sum(job.weight for job in jobs))

    def _fetch(self, robot: Robot, job: Job) -> bool:
        task = self._task(job)
        time = self.trips.time(robot, robot.position, *task.places)
        if time == math.inf or not self.send(robot, task, partial(robot.load_job, job)):
            return False
        if robot not in self.charging:
            self.fetching[robot], self.free_at[robot] = job, (self.time + time + task.seconds, job.dropoff.position)
        return True

    def _carry_on(self, robot: Robot) -> None:
        cargo, here = robot.carried, robot.position
        urgent = [job for job in cargo if job.priority == max(each.priority for each in cargo)]
        time, index = self.trips.nearest(robot, here, [job.dropoff.position for job in urgent])
        first = urgent[index]
        if len(cargo) < robot.max_jobs and (job := self._on_the_way(robot, first)):
            self.fetching[robot] = job
            self.give(robot, partial(robot.load_job, job))
        else:
            self.give(robot, partial(robot.unload_job, first))
            if len(cargo) == 1:
                self.free_at[robot] = self.time + time + self._times[first.goal][1], first.dropoff.position

    def _on_the_way(self, robot: Robot, first: Job) -> Job | None:
        """The job that adds least, if taking it along takes less time than coming back for it."""
        here, end, time = robot.position, first.dropoff.position, partial(self.trips.time, robot)
        best, least, room = None, math.inf, robot.max_load - sum(job.weight for job in robot.carried)
        jobs = self.jobs_for(robot, _LOOKED_AT_ON_THE_WAY)
        for job in (each for each in jobs if each.priority >= first.priority and each.weight <= room):
            pickup, dropoff = job.pickup.position, job.dropoff.position
            detour = time(here, pickup, end) - time(here, end)
            added = detour + time(end, dropoff)
            is_worth_it = added < min(least, time(end, pickup, dropoff)) - 1e-6 and detour <= time(here, end) / 2
            if is_worth_it and self.can_afford(robot, self._task(*robot.carried, job)):
                best, least = job, added
        return best


class FirstCome(Dispatcher):
    """The oldest job goes to the nearest idle robot."""

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        def order(pair: tuple[Robot, Job]) -> tuple[float, ...]:
            robot, job = pair
            return -job.priority, job.released, round(self.trips.time(robot, robot.position, job.pickup.position), 6)

        while offers := [(robot, job) for robot, jobs in self.offers_to(idle, 1).items() for job in jobs]:
            robot, job = min(offers, key=order)
            idle.remove(robot)
            yield robot, job


class Nearest(Dispatcher):
    """The idle robot and the job that are nearest to each other go together."""

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        while offers := [self._offer(robot, jobs) for robot, jobs in self.offers_to(idle).items() if jobs]:
            _, robot, job = min(offers, key=lambda offer: offer[0])
            idle.remove(robot)
            yield robot, job

    def _offer(self, robot: Robot, jobs: list[Job]) -> tuple[tuple[float, ...], Robot, Job]:
        jobs = [job for job in jobs if job.priority == jobs[0].priority]
        time, index = self.trips.nearest(robot, robot.position, [job.pickup.position for job in jobs])
        return (-jobs[index].priority, time, jobs[index].released), robot, jobs[index]


class Assignment(Dispatcher):
    """Robots and jobs are matched so that the jobs are done soonest in sum. Robots that will soon be free count too."""

    ageing: Annotated[float, ""] = 0.1  # each second that a job has waited outweighs so many of driving

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        starts = {robot: (self.time, robot.position) for robot in idle} | self.free_at
        sorts = {robot: self.sort_of(robot) for robot in starts}
        offers = self._jobs_by_sort(sorts)
        for priority in sorted({job.priority for jobs in offers.values() for job in jobs}, reverse=True):
            for robot, job in self._match(starts, sorts, offers, priority):
                del starts[robot]
                if robot in idle:
                    yield robot, job
            if starts.keys().isdisjoint(idle):
                break

    def _match(
        self,
        starts: Mapping[Robot, tuple[float, Point]],
        sorts: Mapping[Robot, object],
        offers: Mapping[object, list[Job]],
        priority: float,
    ) -> list[tuple[Robot, Job]]:
        """Costs begin at the least that they can be, and only the trips that the matching wants are estimated."""
        from scipy.optimize import linear_sum_assignment

        jobs = list({job.name: job for own in offers.values() for job in own if job.priority == priority}.values())
        robots, pickups = list(starts), np.array([job.pickup.position for job in jobs])
        table = np.array([(time, place.x, place.y) for time, place in starts.values()])
        rows_of: dict[object, list[int]] = {}
        for row, robot in enumerate(robots):
            rows_of.setdefault(sorts[robot], []).append(row)
        besides, fetching = np.empty((2, len(robots), len(jobs)))
        for sort, rows in rows_of.items():
            robot, own = robots[rows[0]], {job.name for job in offers[sort]}
            besides[rows] = [self.carrying_time(robot, job) if job.name in own else math.inf for job in jobs]
            fetching[rows] = self.trips.at_least(robot, table[rows, None, 1:], pickups)
        besides += abs(table[:, :1] - self.time)  # a robot that is overdue may well be as late again
        ages, exact = np.array([self.time - job.released for job in jobs]), set[tuple[int, int]]()
        while True:
            costs = np.minimum(besides + fetching - self.ageing * ages, _NO_WAY).round(3)
            matched = set(zip(*(each.tolist() for each in linear_sum_assignment(costs)), strict=True))
            if matched <= exact:
                return [(robots[row], jobs[column]) for row, column in sorted(matched) if costs[row, column] < _NO_WAY]
            for row, column in matched - exact:
                robot = robots[row]
                fetching[row, column] = self.trips.time(robot, starts[robot][1], jobs[column].pickup.position)
            exact |= matched
