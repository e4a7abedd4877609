"""The order to do a goal's task."""

from collections.abc import Sequence

from teamsmith.algorithm.arguments import as_speed
from teamsmith.algorithm.events import Arrival, TaskDone
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import SAME_INSTANT, OrderContext, Steps, Wait, WaitForGoals
from teamsmith.algorithm.orders.turns import resource_of, take_turn
from teamsmith.model.world import Site


class Visit(Order):
    """Drive to a site and do a goal's task there."""

    needs = ("sites",)
    site: Site
    speed: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.site, Site):
            raise TypeError(f"visit() takes one site, such as self.sites[0], not {self.site!r}")
        self._settle(speed=as_speed(self.speed))

    def run(self, context: OrderContext) -> Steps:
        yield from take_turn(context, self.site, self.speed, may_stand_beside=True)
        context.announce(Arrival(context.robot, self.site.position, self.site))
        yield SAME_INSTANT
        driven = context.odometer
        while not (task := context.task_at(self.site)):
            context.release(resource_of(self.site)[0])  # another may have to do the task that this goal waits for
            yield WaitForGoals()
            if context.odometer > driven and context.task_at(self.site):  # it has made way meanwhile
                yield from take_turn(context, self.site, self.speed, may_stand_beside=True)
                driven = context.odometer
        yield Wait(task.seconds, task.is_possible)
        context.spend(task.energy)
        context.log("task done" if task.goal else "had no task", self.site.name)
        context.announce(TaskDone(context.robot, self.site, task.goal))

    def assigned_sites(self) -> Sequence[Site]:
        return (self.site,)
