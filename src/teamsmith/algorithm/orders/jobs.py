"""The orders to load and to unload a job."""

from collections.abc import Callable
from functools import partial

from teamsmith.algorithm.arguments import as_speed
from teamsmith.algorithm.events import Arrival, JobDone, JobLoaded
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import SAME_INSTANT, BlockedError, OrderContext, Steps, Wait
from teamsmith.algorithm.orders.turns import take_turn
from teamsmith.model.jobs import Job, Ticket
from teamsmith.model.world import Site


class LoadJob(Order):
    """Drive to the pickup of the job of that name, and load it."""

    needs = ("jobs",)
    job: str
    speed: float | None = None

    def __post_init__(self) -> None:
        self._settle(job=_name_of(self.job), speed=as_speed(self.speed))

    def run(self, context: OrderContext) -> Steps:
        jobs, robot, ticket = context.jobs, context.robot.name, context.jobs.ticket(self.job)
        if ticket.carrier == robot and not jobs.refusal(robot, ticket):
            jobs.take_back(ticket)
        else:
            jobs.work_on(robot, ticket)
            try:
                yield from _get_to(context, ticket.job.pickup, self.speed, partial(jobs.refusal, robot, ticket))
                with jobs.loading(robot, ticket):
                    yield Wait(ticket.load, partial(jobs.is_equipped, robot, ticket))
            finally:
                jobs.work_on(robot, None)
            context.log("loaded", f"{self.job} at {ticket.job.pickup.name}")
        context.announce(JobLoaded(context.robot, ticket.job))


class UnloadJob(LoadJob):
    """Drive to the dropoff of the job of that name, and unload it."""

    def run(self, context: OrderContext) -> Steps:
        jobs, robot, ticket = context.jobs, context.robot.name, context.jobs.ticket(self.job)
        jobs.work_on(robot, ticket)
        try:
            if ticket.carrier == robot:
                jobs.take_back(ticket)
            yield from _get_to(context, ticket.job.dropoff, self.speed, partial(_why_not_unload, context, ticket))
            jobs.take_back(ticket)  # it may have broken down on the way
            yield Wait(ticket.unload, partial(jobs.is_equipped, robot, ticket))
            if reason := _why_not_unload(context, ticket):
                raise BlockedError(reason)
            jobs.finish(ticket)
        finally:
            jobs.work_on(robot, None)
        context.log("unloaded", f"{self.job} at {ticket.job.dropoff.name}")
        context.announce(JobDone(context.robot, ticket.job))


def _get_to(context: OrderContext, site: Site, speed: float | None, refusal: Callable[[], str]) -> Steps:
    """It gives up before it sets off, and again when it is there, if the job is not to be had."""
    if not refusal():
        yield from take_turn(context, site, speed, may_stand_beside=True)
        context.announce(Arrival(context.robot, site.position, site))
        yield SAME_INSTANT
    if reason := refusal():
        raise BlockedError(reason)


def _why_not_unload(context: OrderContext, ticket: Ticket) -> str:
    if ticket.carrier != context.robot.name:
        return f"it does not carry {ticket.job.name}"
    return "" if context.jobs.is_equipped(context.robot.name, ticket) else "the part that the job needs does not work"


def _name_of(job: object) -> str:
    if not isinstance(job, Job | str):
        raise TypeError(f"this takes one job, such as event.job, not {job!r}")
    return job.name if isinstance(job, Job) else job
