"""Whatever robots queue for."""

from collections.abc import Callable

from teamsmith.algorithm.orders.spares import Spares
from teamsmith.model.world import World


class Resource:
    """It has so many places, and serves in the order of asking."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._holders: set[str] = set()
        self._expected: set[str] = set()  # until they release it
        self._queue: dict[str, Callable[[], None]] = {}
        self._is_serving = False

    def expect(self, robot: str) -> int:
        """It is on its way. Returns how many are, or are there."""
        self._expected.add(robot)
        return len(self._expected)

    @property
    def demand(self) -> int:
        """How many hold it, wait for it, or are on their way."""
        return len(self._expected.union(self._holders, self._queue))

    def request(self, robot: str, granted: Callable[[], None]) -> bool:
        """Whether it has a place at once. If not, `granted` is called when it gets one."""
        if len(self._holders) < self.capacity and not self._queue:
            self._holders.add(robot)
        elif robot not in self._holders:
            self._queue[robot] = granted
        return robot in self._holders

    def release(self, robot: str) -> None:
        """It gives up its place, or leaves the queue."""
        self._holders.discard(robot)
        self._expected.discard(robot)
        self._queue.pop(robot, None)
        if self._is_serving:  # the loop below goes on, where recursion would overflow in a long queue
            return
        self._is_serving = True
        while self._queue and len(self._holders) < self.capacity:
            self._holders.add(first := next(iter(self._queue)))
            self._queue.pop(first)()
        self._is_serving = False


class Resources:
    """Those of the world, and any other that an order names."""

    def __init__(self, world: World) -> None:
        self.spares = {charger.name: Spares(charger) for charger in world.chargers if charger.swap is not None}
        self._by_name = {each.name: Resource(each.slots) for each in (*world.chargers, *world.supplies)}

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def named(self, name: str, capacity: int | None) -> Resource:
        resource = self._by_name.get(name) or self._by_name.setdefault(name, Resource(capacity or 1))
        if capacity not in (None, resource.capacity):
            raise ValueError(f"the resource '{name}' has the capacity {resource.capacity}, and not {capacity}")
        return resource
