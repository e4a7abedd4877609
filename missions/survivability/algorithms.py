"""Ways of copying data items from robot to robot. Every robot stores what it hears."""

import math

from formulas import FAILURE_PROBABILITY, Member, shortfall

from teamsmith.algorithm import Copy, Distribution, Item, Neighbours, Onboard, Packet

HELLO_BYTES = 100  # not published; the same for every history, as in the paper


class Node(Onboard):
    """It only moves, so an item lives and dies with its maker."""

    def on_start(self) -> None:
        robot = self.robot
        self.is_scout = robot.kind == "scout"
        move = robot.patrol if robot.kind == "archivist" else robot.roam
        move(self.regions[robot.region], slowest=robot.properties["slowest"])


class Broadcast(Node):
    def on_item(self, item: Item) -> None:
        self.replicate(item)


class Flood(Node):
    """A packet carries the hops that it has left. A robot passes an item on once."""

    hops: int

    def on_item(self, item: Item) -> None:
        self.replicate(item, self.hops - 1)

    def on_copy(self, event: Copy) -> None:
        if event.new and event.data:
            self.replicate(event.item, event.data - 1)


class Cumulative(Node):
    """A scout broadcasts each item, and again when it next hears an archivist or a supervisor."""

    hello: Distribution
    hops = 1

    def on_start(self) -> None:
        super().on_start()
        self.backlog: list[Item] = []
        every = None if self.is_scout else self.hello
        Neighbours(self, every=every, lifetime=1, heard=self.send_backlog, size=HELLO_BYTES)

    def on_item(self, item: Item) -> None:
        self.replicate(item, 0)
        self.backlog.append(item)

    def send_backlog(self, _: Packet) -> None:
        for item in self.backlog:
            self.replicate(item, self.hops - 1)
        self.backlog.clear()


class CumulativeFlood(Cumulative):
    """The second sending is a flood, which a robot passes on once even if it holds the item from the first."""

    def on_start(self) -> None:
        super().on_start()
        self.passed_on: set[Item] = set()

    def on_copy(self, event: Copy) -> None:
        if event.data and event.item not in self.passed_on and event.item.maker != self.robot.name:
            self.passed_on.add(event.item)
            self.replicate(event.item, event.data - 1)


class Adaptive(Node):
    """Algorithm 1. A packet carries the share of the item's requirement that each receiver is to see to."""

    hello: Distribution
    model: str
    risk: float  # of a scout; the others never fail
    history: float = math.inf  # item ids in a HELLO
    lifetime = 12.0  # s; not published

    # These are not the paper's.
    gate = False  # send nothing if the robot alone is safe enough
    trust = 0.0  # the gate counts on this much more than the robot's own chance to survive

    def on_start(self) -> None:
        super().on_start()
        if self.model not in FAILURE_PROBABILITY or not 0 <= self.risk <= 1:
            raise ValueError(f"the model is one of {', '.join(FAILURE_PROBABILITY)}, and the risk is from 0 to 1")
        self.all_fail = FAILURE_PROBABILITY[self.model]
        self.own = Member(self.robot.kind, self.robot.region, self.risk * self.is_scout)
        self.safe_alone = 1 - self.own.risk + self.trust + 1e-12 if self.gate else -1.0
        self.delayed: list[tuple[Item, float]] = []
        self.neighbours = Neighbours(
            self, every=self.hello, lifetime=self.lifetime, tell=self.describe, heard=self.retry, size=HELLO_BYTES
        )

    def describe(self) -> Member:
        return Member(*self.own[:3], self.store.newest(self.history))

    def on_item(self, item: Item) -> None:
        self.secure(item, item.requirement)

    def on_copy(self, event: Copy) -> None:
        if event.data and event.new and self.is_scout:
            self.secure(event.item, event.data)

    def secure(self, item: Item, requirement: float) -> None:
        if requirement <= self.safe_alone:
            return
        lacking = [member for member in self.neighbours.values() if item not in member.holds]
        gap = shortfall(requirement, self.all_fail([self.own, *lacking]))
        if lacking:
            self.replicate(item, gap / len(lacking))
        elif gap:
            self.delayed.append((item, requirement))

    def retry(self, _: Packet) -> None:
        """The paper also retries on each item heard, but only a HELLO can bring a neighbour that lacks one."""
        delayed, self.delayed = self.delayed, []
        for item, requirement in delayed:
            self.secure(item, requirement)
