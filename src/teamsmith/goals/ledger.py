"""Where each job of a run is: waiting at its pickup, on a robot, or done."""

import math
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

from teamsmith.model import limits
from teamsmith.model.jobs import Job, Ticket
from teamsmith.model.scenario import Scenario
from teamsmith.support.errors import TooLargeError


class LedgerContext(Protocol):
    scenario: Scenario
    number_of: dict[str, int]
    after_changes: list[Callable[[], None]]

    @property
    def time(self) -> float: ...

    @property
    def monitors(self) -> Mapping[str, Any]: ...

    def part_works(self, robot: str, part: str) -> bool: ...

    def weigh_down(self, robot: str, load: float) -> None: ...


class Backlog(Sequence[Job]):
    """The most urgent first. Algorithms read it as it stands, since a copy would cost as much as it is long."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._places: dict[str, tuple[float, int]] = {}

    def __len__(self) -> int:
        return len(self._jobs)

    def __getitem__(self, index: Any) -> Any:
        return self._jobs[index]

    def __iter__(self) -> Iterator[Job]:
        return iter(self._jobs)

    def __repr__(self) -> str:
        return repr(self._jobs)

    def _add(self, job: Job) -> None:
        """One that comes back gets its old place."""
        self._places.setdefault(job.name, (-job.priority, len(self._places)))
        insort(self._jobs, job, key=self._place)

    def _remove(self, job: Job) -> None:
        del self._jobs[bisect_left(self._jobs, self._place(job), key=self._place)]

    def _place(self, job: Job) -> tuple[float, int]:
        return self._places[job.name]


class Ledger:
    def __init__(self, context: LedgerContext) -> None:
        self.backlogs: dict[str, Backlog] = defaultdict(Backlog)  # by goal, as are the next two
        self.spells: dict[str, list[list[float]]] = defaultdict(list)  # from when until when a robot worked for it
        self.cleared_at: dict[str, float] = defaultdict(float)  # when its backlog was last empty
        self._context = context
        self._tickets: dict[str, Ticket] = {}
        self._cargo: dict[str, list[Ticket]] = defaultdict(list)  # by robot, as are the next two
        self._working_for: dict[str, str] = {}
        self._open_spells: dict[str, list[float]] = {}

    @cached_property
    def _drives(self) -> dict[str, str]:
        return {robot.name: robot.drive.name if robot.drive else "" for robot in self._context.scenario.robots}

    def release(self, ticket: Ticket) -> None:
        if not self._tickets:
            self._context.after_changes.append(self._mind_breakdowns)
        if len(self._tickets) >= limits.JOBS:
            raise TooLargeError(f"there are more than {limits.JOBS:,} jobs in one run")
        self._tickets[ticket.job.name] = ticket
        self._queue(ticket.job)

    def tickets(self) -> list[Ticket]:
        return list(self._tickets.values())

    def ticket(self, job: str) -> Ticket:
        if job not in self._tickets:
            raise ValueError(f"no job '{job[:100]}' has been released")
        return self._tickets[job]

    def carried_by(self, robot: str) -> list[Job]:
        return [ticket.job for ticket in cargo if not ticket.is_stranded] if (cargo := self._cargo[robot]) else []

    def work_on(self, robot: str, ticket: Ticket | None) -> None:
        if ticket:
            self._working_for[robot] = ticket.job.goal
        else:
            del self._working_for[robot]
        self._keep_time(robot)

    def refusal(self, robot: str, ticket: Ticket) -> str:
        job, spec = ticket.job, self._context.scenario.robots[self._context.number_of[robot]]
        others = [each for each in self.carried_by(robot) if each is not job]
        if ticket.finished < math.inf:
            return f"{job.name} is done"
        if ticket.carrier not in (None, robot) and not ticket.is_stranded:
            return f"{ticket.carrier} has {job.name}"
        if robot not in self._context.monitors[job.goal].participants:
            return f"it takes no part in {job.goal}"
        if not self.is_equipped(robot, ticket):
            return "it has no working part of the kind that the job needs"
        if len(others) >= spec.max_jobs:
            return f"{job.name} would be more than its max_jobs"
        if spec.max_load is not None and job.weight + sum(each.weight for each in others) > spec.max_load + 1e-9:
            return f"{job.name} would be more than its max_load"
        return ""

    def is_equipped(self, robot: str, ticket: Ticket) -> bool:
        return self._context.part_works(robot, self._context.monitors[ticket.job.goal].settings.needs)

    @contextmanager
    def loading(self, robot: str, ticket: Ticket) -> Iterator[None]:
        started = ticket.started
        self._take_off(ticket)
        ticket.carrier, ticket.started = robot, min(started, self._context.time)
        self.backlogs[ticket.job.goal]._remove(ticket.job)
        try:
            yield
        except BaseException:
            ticket.carrier, ticket.started = None, started
            self._queue(ticket.job)
            raise
        self._cargo[robot].append(ticket)
        self._weigh(robot)
        self._strand(robot)

    def take_back(self, ticket: Ticket) -> None:
        if ticket.is_stranded and ticket.carrier and self._can_drive(ticket.carrier):
            ticket.is_stranded = False
            self.backlogs[ticket.job.goal]._remove(ticket.job)

    def finish(self, ticket: Ticket) -> None:
        if ticket.is_stranded:
            self.backlogs[ticket.job.goal]._remove(ticket.job)
        self._take_off(ticket)
        ticket.finished = self._context.time

    def _queue(self, job: Job) -> None:
        if not self.backlogs[job.goal]:
            self.cleared_at[job.goal] = self._context.time
        self.backlogs[job.goal]._add(job)

    def _take_off(self, ticket: Ticket) -> None:
        if robot := ticket.carrier:
            self._cargo[robot].remove(ticket)
            ticket.carrier, ticket.is_stranded = None, False
            self._weigh(robot)

    def _weigh(self, robot: str) -> None:
        self._context.weigh_down(robot, sum(ticket.job.weight for ticket in self._cargo[robot]))

    def _can_drive(self, robot: str) -> bool:
        return self._context.part_works(robot, self._drives[robot])

    def _keep_time(self, robot: str) -> None:
        if spell := self._open_spells.pop(robot, None):
            spell[1] = self._context.time
        if robot in self._working_for and self._can_drive(robot):
            self._open_spells[robot] = [self._context.time, math.inf]
            self.spells[self._working_for[robot]].append(self._open_spells[robot])

    def _mind_breakdowns(self) -> None:
        for robot in self._working_for:
            self._keep_time(robot)
        for robot in self._cargo:
            self._strand(robot)

    def _strand(self, robot: str) -> None:
        """What it cannot go on with."""
        for ticket in self._cargo[robot]:
            if not ticket.is_stranded and not (self._can_drive(robot) and self.is_equipped(robot, ticket)):
                ticket.is_stranded = True
                self._queue(ticket.job)
