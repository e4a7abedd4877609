"""Orders that take their turn in the queue, and do not drive."""

from typing import Any

from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.declared import Label, Payload, Unbounded
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import OrderContext, Steps, Wait


class Pause(Order, kind="wait"):
    """Stand still."""

    is_work = False
    seconds: Payload[Unbounded]

    def __post_init__(self) -> None:
        self._settle(seconds=as_amount(self.seconds, "the time to wait"))

    def run(self, context: OrderContext) -> Steps:
        yield Wait(self.seconds)


class Report(Order):
    """Send a `message` once the earlier orders are done."""

    takes_over = False
    topic: Label
    data: Payload[Any] = None

    def run(self, context: OrderContext) -> None:
        context.report(self.topic, self.data)
