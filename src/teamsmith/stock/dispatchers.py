"""Algorithms that give the jobs of `deliver` goals to robots. The most urgent jobs always go first."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from heapq import heappush, merge
from itertools import chain, filterfalse, islice, repeat
from operator import attrgetter
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Job, Point, Robot, Site
from teamsmith.stock.charging import Task
from teamsmith.stock.crew import Crew

_NO_WAY = 1e9  # s
_LOOKED_AT_ON_THE_WAY = 30  # jobs
_name_of = attrgetter("name")


class Dispatcher(Crew):
    """Write `pairs`. A robot with room to spare takes along what is on its way."""

    horizon: Annotated[int, ""] = 500
    """It looks at this many of the waiting jobs."""

    def __init__(self) -> None:
        super().__init__()
        self.fetching: dict[Robot, Job] = {}
        self.free_at: dict[Robot, tuple[float, Point]] = {}  # when and where each will have unloaded its last job
        self._too_far: dict[Robot, set[tuple[Site, Site]]] = {robot: set() for robot in self.robots}  # or cut off
        self._goals = [goal for goal in self.goals.values() if goal.action == "deliver"]
        self._sorts: dict[Robot, int] = {}
        self._sorted_for: object = None  # the goals' participants
        self._times: dict[str, tuple[float, float]] = {
            goal.name: (goal.options["load"], goal.options["unload"]) for goal in self._goals
        }

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        """Each is acted on before the next is asked for."""
        raise NotImplementedError

    def dispatch(self, free: list[Robot]) -> None:
        for robot in (self.fetching.keys() | self.free_at.keys()) & self.out_of_service.union(free):
            self.fetching.pop(robot, None)
            self.free_at.pop(robot, None)
        idle = free.copy()
        for robot in filter(attrgetter("carried"), free):
            idle.remove(robot)
            self._carry_on(robot)
        for robot, job in self.pairs(idle) if idle and self._has_open_jobs() else ():
            if not self._fetch(robot, job):
                self._too_far[robot].add((job.pickup, job.dropoff))
                self._sorted_for = None
            if robot not in self.fetching:
                self.wake()

    def _has_open_jobs(self) -> bool:
        taken = set(map(_name_of, self.fetching.values()))
        return not all(taken.issuperset(map(_name_of, goal.waiting_jobs[: len(taken) + 1])) for goal in self._goals)

    def jobs_for(self, robot: Robot, most: int | None = None) -> list[Job]:
        """Those that it can do and that nobody is fetching, the most urgent first and then the oldest."""
        taken, too_far = set(map(_name_of, self.fetching.values())), self._too_far[robot]
        queues = [goal.waiting_jobs for goal in self._goals if robot.max_jobs and self.can_work_for(robot, goal)]
        jobs = (
            job
            for job in (
                queues[0] if len(queues) == 1 else merge(*queues, key=lambda job: (-job.priority, job.released))
            )
            if job.name not in taken and job.weight <= robot.max_load
            if self.is_open(job.pickup) and self.is_open(job.dropoff)
            if not (too_far and (job.pickup, job.dropoff) in too_far)
        )
        return list(islice(jobs, most or max(1, self.horizon)))

    def sorts(self) -> Mapping[Robot, int]:
        """Robots of one sort can do the same jobs, in the same times. Sorts are numbered from 0."""
        if (participants := [goal.participants for goal in self._goals]) != self._sorted_for:
            self._sorted_for, numbers = participants, dict[object, int]()
            for robot in self.robots:
                goals = tuple(self.can_work_for(robot, goal) for goal in self._goals) if robot.max_jobs else ()
                sort = robot if self._too_far[robot] else (self.trips.like[robot], robot.max_load, goals)
                self._sorts[robot] = numbers.setdefault(sort, len(numbers))
        return self._sorts

    def offers_to(self, robots: Sequence[Robot], most: int | None = None) -> dict[Robot, list[Job]]:
        """The `jobs_for` each. Robots of one sort share one list."""
        sorts = list(map(self.sorts().__getitem__, robots))
        jobs = {sort: self.jobs_for(robot, most) for sort, robot in dict(zip(sorts, robots, strict=True)).items()}
        return dict(zip(robots, map(jobs.__getitem__, sorts), strict=True))

    def _note_failed(self, robot: Robot, parts: set[str | None]) -> None:
        super()._note_failed(robot, parts)
        self._sorted_for = None

    def carrying_time(self, robot: Robot, job: Job) -> float:
        return self.trips.measure(robot, job.pickup.position, job.dropoff.position)[1] + sum(self._times[job.goal])

    def _nearest_first(
        self, idle: list[Robot], most: int | None, rank: Callable[[Job], tuple[float, ...]]
    ) -> Iterator[tuple[Robot, Job]]:
        """Of the jobs that rank first, again and again the one that is nearest to an idle robot."""
        while offers := {robot: jobs for robot, jobs in self.offers_to(idle, most).items() if jobs}:
            lists = {self._sorts[robot]: jobs for robot, jobs in offers.items()}
            first = min(rank(jobs[0]) for jobs in lists.values())
            pickups = {
                sort: [job.pickup.position for job in jobs if rank(job) == first] for sort, jobs in lists.items()
            }
            bids = []
            for turn, robot in enumerate(offers):
                if own := pickups[self._sorts[robot]]:
                    distance = min(map(math.dist, repeat(robot.position), own))
                    bids.append((self.trips.at_least(robot, distance), turn, robot))
            found: list[tuple[float, float, int, Robot, Job]] = []
            for least, turn, robot in sorted(bids):
                if found and least > found[0][0]:
                    break
                time, index = self.trips.nearest(robot, robot.position, pickups[self._sorts[robot]])
                heappush(found, (time, offers[robot][index].released, turn, robot, offers[robot][index]))
            idle.remove(found[0][3])
            yield found[0][3:]

    def _task(self, *jobs: Job) -> Task:
        """To fetch the last, and to deliver them all."""
        places, seconds, weight = [jobs[-1].pickup.position], 0.0, 0.0
        for job in jobs:
            places.append(job.dropoff.position)
            seconds, weight = seconds + sum(self._times[job.goal]), weight + job.weight
        return Task(tuple(places), seconds, weight=weight)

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
        highest = max(job.priority for job in cargo)
        urgent = [job for job in cargo if job.priority == highest]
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
    """This dispatcher for `deliver` goals gives the oldest job to the nearest idle robot."""

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        return self._nearest_first(idle, 1, lambda job: (-job.priority, job.released))


class Nearest(Dispatcher):
    """This dispatcher for `deliver` goals pairs the idle robot and the job that are nearest to each other.

    Under heavy load, a far job can wait very long.
    """

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        return self._nearest_first(idle, None, lambda job: (-job.priority,))


class Assignment(Dispatcher):
    """This dispatcher for `deliver` goals matches all robots and jobs so that the jobs are done soonest in sum.

    It leaves a job to a busy robot that will be there first.
    """

    ageing: Annotated[float, ""] = 0.1
    """Each second of a job's wait outweighs this many seconds of driving. More shortens the longest waits."""

    def __init__(self) -> None:
        from scipy.optimize import linear_sum_assignment

        super().__init__()
        self._assign = linear_sum_assignment

    def pairs(self, idle: list[Robot]) -> Iterator[tuple[Robot, Job]]:
        now, sorts = self.time, self.sorts()
        starts = {robot: (now, robot.position) for robot in idle} | self.free_at
        one_of = dict(zip(map(sorts.__getitem__, starts), starts, strict=True))
        offers = {sort: (robot, self.jobs_for(robot)) for sort, robot in one_of.items()}
        for priority in sorted({job.priority for _, jobs in offers.values() for job in jobs}, reverse=True):
            for robot, job in self._match(starts, offers, priority):
                del starts[robot]
                if robot in idle:
                    yield robot, job
            if starts.keys().isdisjoint(idle):
                break

    def _match(
        self,
        starts: Mapping[Robot, tuple[float, Point]],
        offers: Mapping[int, tuple[Robot, list[Job]]],
        priority: float,
    ) -> list[tuple[Robot, Job]]:
        """Costs begin at the least that they can be, and only the trips that the matching wants are estimated."""
        jobs = list({job.name: job for _, own in offers.values() for job in own if job.priority == priority}.values())
        robots, now, (times, places) = list(starts), self.time, zip(*starts.values(), strict=True)
        by_sort = {}
        for sort, (robot, own) in offers.items():
            names = {job.name for job in own}
            carrying = (self.carrying_time(robot, job) if job.name in names else math.inf for job in jobs)
            rest = (time - self.ageing * (now - job.released) for time, job in zip(carrying, jobs, strict=True))
            by_sort[sort] = [*self.trips.bounds[robot], *rest]
        table = np.array([by_sort[self._sorts[robot]] for robot in robots] if len(offers) > 1 else [*by_sort.values()])
        besides = table[:, 2:] + abs(np.array(times) - now)[:, None]  # one that is overdue may well be as late again
        far = abs(_plane(places)[:, None] - _plane([job.pickup.position for job in jobs]))
        costs = np.minimum(besides + np.maximum(far - table[:, :1], 0.0) * table[:, 1:2], _NO_WAY).round(3)
        exact = set[tuple[int, int]]()
        while True:
            rows, columns = self._assign(costs)
            matched = list(zip(rows.tolist(), columns.tolist(), strict=True))
            if exact.issuperset(matched):
                return [(robots[row], jobs[column]) for row, column in matched if costs[row, column] < _NO_WAY]
            for pair in filterfalse(exact.__contains__, matched):
                fetching = self.trips.measure(robots[pair[0]], places[pair[0]], jobs[pair[1]].pickup.position)[1]
                costs[pair] = round(1e3 * min(besides.item(pair) + fetching, _NO_WAY)) / 1e3
            exact.update(matched)


def _plane(points: Sequence[Point]) -> NDArray[np.complex128]:
    return np.fromiter(chain.from_iterable(points), float, 2 * len(points)).view(complex)
