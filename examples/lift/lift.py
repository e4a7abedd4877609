"""An order of your own: robots queue for a goods lift, and carry parcels upstairs one at a time."""

from teamsmith.algorithm import Algorithm, Message, Robot, Site
from teamsmith.extend import Order, OrderContext, Steps


class Ride(Order):
    """Take the lift from one of its doors to the other."""

    entry: Site
    exit: Site
    seats: int
    seconds: float
    energy: float

    def run(self, context: OrderContext) -> Steps:
        yield context.drive(self.entry)
        yield context.acquire("lift", capacity=self.seats)
        context.log("boarded", self.entry.name)
        # A failure raises Interrupt here. We do not catch it, so the robot queues again if it recovers.
        yield context.wait(self.seconds)
        context.spend(self.energy)  # This takes no time, so it is not yielded.
        # The seat is released when the order ends. A robot that fails on its way out keeps it, and blocks the door.
        yield context.drive(self.exit)


class Deliver(Algorithm):
    """Send each robot that is in the store to the furthest room that still waits."""

    seats: int
    ride_time: float
    ride_energy: float

    def on_start(self) -> None:
        self.lower, self.upper = (site for site in self.sites if site.group == "doors")
        self.waiting = [site for site in self.sites if site.group == "rooms"]
        for robot in self.robots:
            self.dispatch(robot)

    def on_message(self, event: Message) -> None:
        self.dispatch(event.sender)

    def dispatch(self, robot: Robot) -> None:
        if not self.waiting:
            return
        # Long trips go first, so that none is left to the end. Unlike distance_to, estimate_trip knows the walls.
        room = max(self.waiting, key=lambda site: robot.estimate_trip(site, start=self.upper).time)
        self.waiting.remove(room)
        # Our order queues up among the built-in ones.
        robot.give(Ride(self.lower, self.upper, self.seats, self.ride_time, self.ride_energy))
        robot.visit(room)
        robot.give(Ride(self.upper, self.lower, self.seats, self.ride_time, self.ride_energy))
        robot.go_home()
        robot.report("back")
