"""The order to take off, to change height or to land."""

from teamsmith.algorithm.orders.base import Controls
from teamsmith.algorithm.orders.context import CROWDED, BlockedError, Drive, OrderContext, Steps, Wait
from teamsmith.algorithm.orders.immediate import SetAltitude


class ClimbTo(SetAltitude):
    """Climb or sink to this height before the next order begins. With 0, it lands."""

    def apply_to(self, controls: Controls) -> None:
        controls.enqueue(self)

    def run(self, context: OrderContext) -> Steps:
        context.hold(self.altitude)
        yield from wait_for_height(context, self.altitude, None)


def wait_for_height(context: OrderContext, altitude: float, way: Drive | None) -> Steps:
    """Idle robots that are in its way move off."""
    robot, patience = context.robot, context.spec.drive.patience if context.spec.drive else 0.0
    gives_up_at = context.time + patience
    while (gap := abs(robot.altitude - altitude)) > 0.01 * robot.radius:
        if robot.altitude > altitude:
            context.make_way(robot.position, 1)
        due = context.time + gap / robot.top_climb
        yield Wait(gap / robot.top_climb, is_estimate=True)
        if not (is_nearer := abs(robot.altitude - altitude) < gap):
            yield Drive((robot.position,), None)  # which lasts for as long as its drive is broken
        if is_nearer or abs(context.time - due) > 1e-6:  # only other robots try its patience, and faults do not
            gives_up_at = context.time + patience
        elif context.time >= gives_up_at:
            raise BlockedError(CROWDED, way)
