"""A line to drive, which knows where it does work."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Drive, Point
from teamsmith.stock.coverage.turns import Pose

Line: TypeAlias = NDArray[np.complex128]
A_POINT = 2e-3  # m; a pass that is shorter only marks a place to pass
_TINY = 1e-6  # m
SLIGHT_BEND = 0.035  # rad, which it takes without a stop


class Route:
    def __init__(self, points: Line, works: NDArray[np.bool_]) -> None:
        """`works` has a flag for each leg. The other legs are only transit."""
        is_real = abs(np.diff(points)) > _TINY
        self.points, self.works = points[np.append(True, is_real)], works[is_real]
        self.marks = np.append(0.0, abs(np.diff(self.points)).cumsum())
        self.length = float(self.marks[-1])

    @classmethod
    def through(cls, pieces: Iterable[tuple[Line, bool]]) -> "Route":
        """Each piece begins where the last has ended."""
        lines, flags = zip(*pieces, strict=True)
        return cls(
            np.concatenate([lines[0][:1], *(line[1:] for line in lines)]),
            np.repeat(flags, [len(line) - 1 for line in lines]),
        )

    @cached_property
    def backwards(self) -> "Route":
        return Route(self.points[::-1], self.works[::-1])

    @property
    def start(self) -> Pose:
        return self.pose_at(0.0, "right")

    def pose_at(self, mark: float, side: Literal["left", "right"]) -> Pose:
        """At a bend, it faces as it does before ("left") or after that."""
        leg = min(max(int(self.marks.searchsorted(mark, side)), 1), len(self.works))
        return Pose(self.at(mark), complex((ahead := self.points[leg] - self.points[leg - 1]) / abs(ahead)))

    def legs(self, start: float, end: float) -> list[tuple[Line, bool]]:
        """Between those marks, each with whether it is work."""
        points, works = self._between(start, end)
        return [(points[n : n + 2], flag) for n, flag in enumerate(works.tolist())]

    def _between(self, start: float, end: float) -> tuple[Line, NDArray[np.bool_]]:
        low, high = self.marks.searchsorted(start, "right"), self.marks.searchsorted(end)
        return np.concatenate(([self.at(start)], self.points[low:high], [self.at(end)])), self.works[low - 1 : high]

    @cached_property
    def bends(self) -> NDArray[np.float64]:
        sides = np.diff(self.points)
        return np.asarray(abs(np.angle(sides[1:] / sides[:-1])))

    def at(self, mark: float) -> complex:
        return complex(np.interp(mark, self.marks, self.points))

    def up_to(self, mark: float) -> Line:
        return np.append(self.points[: max(1, int(self.marks.searchsorted(mark - _TINY)))], self.at(mark))

    def part(self, start: float, end: float = np.inf) -> "Route | None":
        """Without transit at its ends. None if it has no work."""
        first, last = self.trimmed(np.array(start), np.array(end))
        if last - first <= 2 * _TINY:
            return None
        return Route(*self._between(float(first), float(last)))

    def trimmed(self, starts: NDArray[np.float64], ends: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        """Each start moves on to where there is work, and each end back."""
        begins, finishes = self.marks[:-1][self.works], self.marks[1:][self.works]
        next_begins = np.append(begins, self.length)[finishes.searchsorted(starts + _TINY)]
        last_finishes = np.append(0.0, finishes)[begins.searchsorted(ends - _TINY)]
        return np.maximum(starts, next_begins), np.minimum(ends, last_finishes)

    def passes(self) -> list[Line]:
        """Its unbroken stretches of work."""
        changes = np.flatnonzero(np.diff(self.works, prepend=False, append=False)).reshape(-1, 2)
        return [self.points[first : last + 1] for first, last in changes]

    def end_of_pass(self, mark: float) -> float:
        """Of the last that is whole by that mark, or 0."""
        ends = np.append(0.0, self.marks[1:][self.works & ~np.append(self.works[1:], False)])
        return float(ends[ends <= mark + A_POINT][-1])

    def mark_of(self, place: complex, earliest: float = 0.0, latest: float = np.inf) -> float:
        """Where, between those marks, it comes nearest to that place. Of equals, the first."""
        sides = np.diff(self.points)
        marks = self.marks[:-1] + ((place - self.points[:-1]) * np.conj(sides)).real / abs(sides)
        marks = marks.clip(self.marks[:-1], self.marks[1:]).clip(earliest, latest)
        return float(marks[abs(np.interp(marks, self.marks, self.points) - place).round(4).argmin()])

    def paces(self, speed: float, flow: complex) -> NDArray[np.float64]:
        """Seconds a metre on each leg, by the wind triangle. The flow must be slower than the robot."""
        sides = np.diff(self.points)
        relative = flow * np.conj(sides) / abs(sides)
        return np.asarray(1 / (relative.real + np.sqrt(speed**2 - relative.imag**2)))

    def times(self, drive: Drive, speed: float, flow: complex) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Up to each point: at that speed, and what turning and stopping add."""
        sides, bends = np.diff(self.points), self.bends
        turning = (bends - drive.turn_speed * np.sin(bends)) / drive.turn_rate
        turning += (bends > SLIGHT_BEND) * time_for_a_stop(drive, speed)
        return np.append(0.0, (self.paces(speed, flow) * abs(sides)).cumsum()), np.append([0.0, 0.0], turning.cumsum())


def time_for_a_stop(drive: Drive, speed: float) -> float:
    """That a bend costs a robot which turns on the spot."""
    rates = filter(None, (drive.acceleration, drive.deceleration or drive.acceleration))
    return 0.0 if drive.turn_speed else sum(speed / (2 * rate) for rate in rates)


def as_points(line: Iterable[complex]) -> list[Point]:
    return [Point(each.real, each.imag) for each in map(complex, line)]
