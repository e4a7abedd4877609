"""The goal of carrying jobs from site to site, and how well that went."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, ClassVar

from teamsmith.algorithm import Job, JobDone, NewJob
from teamsmith.goals.job_streams import DeliverOptions, tickets_of
from teamsmith.goals.monitor import Monitor
from teamsmith.model.jobs import Ticket
from teamsmith.model.run import BECAUSE, GROWING_BACKLOG
from teamsmith.model.scenario import instant
from teamsmith.model.units import format_quantity
from teamsmith.support.errors import counted, listed


class Deliver(Monitor):
    """Carry jobs from these sites `to` others. It is met once a list is done, or if the team keeps up with a rate."""

    target_kind = "site"
    Options = DeliverOptions
    results: ClassVar[Mapping[str, str]] = {
        "released": "",
        "completed": "",
        "backlog": "",
        "throughput": "Hz",
        "waits": "s",
        "mean_wait": "s",
        "lead_times": "s",
        "mean_lead_time": "s",
        "on_time": "",
        "utilisation": "",
    }
    samples = ("waits", "lead_times")

    def prepare(self) -> None:
        self._tickets: list[Ticket] = []
        self._done, self._since = 0, math.inf  # the results count from then
        self._add_dropoffs()

    @property
    def waiting_jobs(self) -> Sequence[Job]:
        return self.context.ledger.backlogs[self.name] if self.watching else ()

    @property
    def released(self) -> int:
        return len(self._counted)

    @property
    def completed(self) -> int:
        return sum(ticket.finished <= self._until for ticket in self._counted)

    @property
    def backlog(self) -> int:
        return len(self._tickets) - self._done

    @property
    def throughput(self) -> float:
        done = sum(self._since <= ticket.finished <= self._until for ticket in self._tickets)
        return done / self._span if self._span else 0.0

    @property
    def waits(self) -> list[float]:
        until = self._until
        return [min(ticket.started, until) - ticket.job.released for ticket in self._counted]

    @property
    def lead_times(self) -> list[float]:
        until = self._until
        return [min(ticket.finished, until) - ticket.job.released for ticket in self._counted]

    @property
    def mean_wait(self) -> float:
        return fmean(self.waits or [0.0])

    @property
    def mean_lead_time(self) -> float:
        return fmean(self.lead_times or [0.0])

    @property
    def on_time(self) -> float:
        """Of the jobs for which that is known by now."""
        until, timed = self._until, [(each.finished, each.job.due) for each in self._counted]
        known = [end <= min(due + 1e-6, until) for end, due in timed if due is not None and min(end, due) <= until]
        return fmean(known or [1.0])

    @property
    def utilisation(self) -> float:
        carriers = [
            robot for name in self.participants if (robot := self.context.robots[name]).top_speed and robot.max_jobs
        ]
        since, until, offered = self._since, self._until, self._span * len(carriers)
        spells = self.context.ledger.spells[self.name]
        return (
            sum(max(0.0, min(last, until) - max(first, since)) for first, last in spells) / offered if offered else 0.0
        )

    def share_done(self) -> float:
        return self._done / max(1, len(self.goal.job_list.rows if self.goal.job_list else self._tickets))

    def on_start(self) -> None:
        pickups, now = self.sites, self.context.time
        dropoffs, self._since = self._add_dropoffs() or pickups, now + self.settings.warm_up
        generator = partial(self.context.generator, "jobs", self.name)
        self._stream = tickets_of(self.goal, self.settings, now, pickups, dropoffs, generator)
        self._release(next(self._stream, None), is_due=False)

    def on_event(self, event: Any) -> None:
        if isinstance(event, JobDone) and event.job.goal == self.name:
            self._done += 1
            self.single_out(event.robot.name, event.job.dropoff.position)
            if self.goal.job_list and self._done == len(self.goal.job_list.rows):
                self.change("completed")

    def on_deadline(self) -> None:
        in_list = len(self.goal.job_list.rows) if self.goal.job_list else 0
        done = f"{self._done:,} of {counted(in_list or len(self._tickets), 'job')} done"
        if causes := list(self._obstacles()):  # however rare such jobs are, they pile up
            self.change("missed", f"{GROWING_BACKLOG}; {done}{BECAUSE}{listed(causes, 3)}")
        elif growth := self._growth():
            pace = format_quantity(float(f"{growth * 3600:.3g}"))
            self.change("missed", f"{GROWING_BACKLOG}, by about {pace} jobs an hour; {done}")
        self.change("missed" if in_list else "completed", done)

    @property
    def _until(self) -> float:
        return min(self.context.time, self.deadline)

    @property
    def _span(self) -> float:
        return max(0.0, self._until - self._since)

    @property
    def _counted(self) -> list[Ticket]:
        return [ticket for ticket in self._tickets if ticket.job.released >= self._since]

    def _add_dropoffs(self) -> tuple[Any, ...]:
        """To its sites. Returns them."""
        dropoffs = tuple(self.context.sites.named(self.goal.destinations))
        self.sites = tuple(dict.fromkeys((*self.sites, *dropoffs)))
        return dropoffs

    def _release(self, ticket: Ticket | None, is_due: bool = True) -> None:
        """All that are due come in before the algorithm hears of the first."""
        first = len(self._tickets)
        while ticket and is_due and instant(ticket.job.released) <= self.context.time:
            self._tickets.append(ticket)
            self.context.ledger.release(ticket)
            ticket = next(self._stream, None)
        if ticket and ticket.job.released <= self.deadline:
            self.context.at(ticket.job.released, partial(self._release, ticket))
        for new in self._tickets[first:]:
            self.context.tell_algorithm(NewJob(new.job))

    def _obstacles(self) -> Iterator[str]:
        """What keeps waiting jobs from every robot, however much time it has."""
        robots = [robot for name in self.participants if (robot := self.context.robots[name]).top_speed]
        waiting = self.context.ledger.backlogs[self.name]
        jobs = (ticket.job for ticket in self._tickets if ticket.finished < math.inf)
        served = {site for job in jobs for site in (job.pickup, job.dropoff)}
        unserved = dict.fromkeys(site for job in waiting for site in (job.pickup, job.dropoff) if site not in served)
        for site in unserved if robots else ():
            if not any(robot.estimate_trip(site, start=robot.home).route for robot in robots):
                yield f"no robot can reach {site.name}"
        most = max((robot.max_load for robot in robots), default=math.inf)
        if heavy := sum(job.weight > most + 1e-9 for job in waiting):
            yield f"no robot can lift {counted(heavy, 'job')}"

    def _growth(self) -> float:
        """Jobs a second, if some waited throughout the second half and more came in than chance would explain."""
        half, ledger = (self._since + self._until) / 2, self.context.ledger
        if not self._span or not ledger.backlogs[self.name] or ledger.cleared_at[self.name] > half:
            return 0.0
        came = sum(ticket.job.released > half for ticket in self._tickets)
        gained = came - sum(half < ticket.finished <= self._until for ticket in self._tickets)
        return gained / (self._span / 2) if gained > math.sqrt(came) else 0.0
