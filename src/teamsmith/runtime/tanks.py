"""What a robot's tanks hold."""

from collections.abc import Callable, Sequence

from teamsmith.model.hardware import Actuator, Tank


class Tanks:
    """Levels are worked out when they are asked for, from the way and the time since the last change."""

    def __init__(self, tanks: Sequence[Tank], gauges: Callable[[], tuple[float, float]]) -> None:
        """`gauges` gives the robot's odometer and the time."""
        self._tanks, self._gauges, self._since = {tank.name: tank for tank in tanks}, gauges, (0.0, 0.0)
        self._before = {tank.name: (tank.capacity, 0.0) for tank in tanks}  # the level then, and what had been used
        self._users: Sequence[Actuator] = ()
        self._inflows = dict.fromkeys(self._tanks, 0.0)

    @property
    def weight(self) -> float:
        return sum(level * self._tanks[name].density for name, level in self.levels().items())

    def levels(self) -> dict[str, float]:
        return {name: self._now(name)[0] for name in self._tanks}

    def reading(self, tank: str, result: str) -> float:
        return self._now(tank)[result == "used"]

    def fill(self, tank: str, rate: float) -> None:
        self.use(self._users)
        self._inflows[tank] = rate

    def use(self, tools: Sequence[Actuator]) -> None:
        """From now on, these take from them."""
        self._before, self._since = {name: self._now(name) for name in self._tanks}, self._gauges()
        self._users = tools

    def least_time_for(self, share: float, speed: float) -> float | None:
        """Until a tank has given that share of its capacity, or is empty. None if nothing is taken."""
        rates = ((name, level, self._taken(name, speed, 1.0)) for name, level in self.levels().items())
        return min((min(left, share * self._tanks[n].capacity) / rate for n, left, rate in rates if rate), default=None)

    def _taken(self, tank: str, metres: float, seconds: float) -> float:
        return sum(each.per_metre * metres + each.per_second * seconds for each in self._users if each.uses_of == tank)

    def _now(self, tank: str) -> tuple[float, float]:
        metres, seconds = (now - then for now, then in zip(self._gauges(), self._since, strict=True))
        (level, used), full = self._before[tank], self._tanks[tank].capacity
        taken = min(level, self._taken(tank, metres, seconds))
        level = min(full, level - taken + self._inflows[tank] * seconds)
        return level if level > 1e-9 * full else 0.0, used + taken
