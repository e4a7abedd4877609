"""For how long robots and their parts have been out of action."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeAlias

Subject: TypeAlias = tuple[str, str | None]  # a robot and a part, or None for the robot with all of its parts


class Uptime:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.breakdowns: Counter[Subject] = Counter()
        self._clock, self._causes = clock, Counter[Subject]()
        self._lost: dict[Subject, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))  # seconds, up to a time

    def change(self, robot: str, part: str | None, causes: int, *, is_a_breakdown: bool = False) -> None:
        """There is one cause more, or one fewer."""
        for subject in {(robot, None), (robot, part)}:
            self._lost[subject] = self._downtime(subject), self._clock()
            self._causes[subject] += causes
            self.breakdowns[subject] += is_a_breakdown

    def availability(self, subject: Subject) -> float:
        return 1.0 - self._downtime(subject) / (self._clock() or 1.0)

    def _downtime(self, subject: Subject) -> float:
        seconds, until = self._lost[subject]
        return seconds + (self._clock() - until if self._causes[subject] else 0.0)
