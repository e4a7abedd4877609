"""Chargers serve robots in the order in which they arrive."""

from collections import defaultdict
from collections.abc import Callable

from teamsmith.model.world import Charger


class Stations:
    def __init__(self) -> None:
        self._queues: dict[str, dict[str, Callable[[], None]]] = defaultdict(dict)  # the first in each are served

    def join(self, charger: Charger, robot: str, serve: Callable[[], None]) -> bool:
        """Whether it is served at once."""
        queue = self._queues[charger.name]
        queue[robot] = serve
        if is_free := len(queue) <= charger.slots:
            serve()
        return is_free

    def leave(self, charger: Charger, robot: str) -> None:
        queue = self._queues[charger.name]
        was_served = robot in list(queue)[: charger.slots]
        del queue[robot]
        if was_served and len(queue) >= charger.slots:
            list(queue.values())[charger.slots - 1]()
