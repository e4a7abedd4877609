"""Puts passes in an order that makes a short closed tour: nearest neighbours, insertion and 2-opt."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from teamsmith.stock.coverage.pattern import Pattern
from teamsmith.stock.coverage.route import A_POINT, Line, Route
from teamsmith.stock.coverage.turns import Pose
from teamsmith.stock.coverage.ways import Ways

_TRIES = 12  # of the choices that look best as the crow flies
_MOST_SWEEPS = 8
_SHORT_LINK = 3  # spacings. What is seen from such a link counts, so it is never left out


class Ordering:
    """The ends of pass n have the numbers 2n and 2n + 1, so `end ^ 1` is the other."""

    def __init__(self, passes: list[Line], ways: Ways, pattern: Pattern) -> None:
        self._ways, self._spacing = ways, pattern.spacing
        self._short_link = 0.0 if pattern.is_tool else _SHORT_LINK * pattern.spacing
        self._lines: list[Line] = []  # from each end
        self._links: dict[tuple[int, int], tuple[float, list[complex]]] = {}
        self._add(passes)
        self._entries, unused = [0], np.arange(len(self._lines)) > 1
        while unused.any():
            last = self._entries[-1] ^ 1
            nearest = self._hopeful(np.where(unused, abs(self._places - self._places[last]), np.inf))
            best = np.inf, 0
            for least, end in nearest:
                if least < best[0]:
                    best = min(best, (self._length(last, end), end))
            self._entries.append(best[1])
            unused[[best[1], best[1] ^ 1]] = False
        self._untangle()

    def insert(self, passes: list[Line]) -> None:
        for new in self._add(passes):
            entries = np.array(self._entries)
            exits, nexts, now = entries ^ 1, np.roll(entries, -1), self._link_lengths()
            options = []
            for end in (new, new + 1):
                least = abs(self._places[exits] - self._places[end]) + abs(self._places[nexts] - self._places[end ^ 1])
                for _, slot in self._hopeful(least - now, 3):
                    more = self._length(exits[slot], end) + self._length(end ^ 1, nexts[slot]) - now[slot]
                    options.append((round(more, 6), slot, end))
            _, slot, end = min(options)
            self._entries.insert(slot + 1, end)
        self._untangle()

    def tour(self) -> Route:
        def pieces() -> Iterator[tuple[Line, bool]]:
            for entry, following in pairwise([*self._entries, self._entries[0]]):
                length, link = self._link(entry ^ 1, following)
                line, works = self._lines[entry], length < self._short_link and self._ways.is_clear(link)
                if not works or length < A_POINT or abs(np.diff(line)).sum() > A_POINT:  # or it would stop to turn
                    yield line, True
                yield np.array(link), works

        return self._ways.rounded(Route.through(pieces()))

    def _add(self, passes: list[Line]) -> range:
        first = len(self._lines)
        self._lines += [line for each in passes for line in (each, each[::-1])]
        self._places = np.array([line[0] for line in self._lines])
        return range(first, len(self._lines), 2)

    def _untangle(self) -> None:
        for _ in range(_MOST_SWEEPS):
            before, entries, now = self._entries, np.array(self._entries), self._link_lengths()
            for one in range(len(entries)):
                if now[one] < 1.01 * self._spacing:
                    continue
                exits, nexts = entries ^ 1, np.roll(entries, -1)
                least = abs(self._places[exits] - self._places[exits[one]])
                least += abs(self._places[nexts] - self._places[nexts[one]]) - now - now[one]
                least[one] = np.inf
                for _, other in self._hopeful(np.where(least < -1e-4, least, np.inf)):
                    lengths = self._length(exits[one], exits[other]), self._length(nexts[one], nexts[other])
                    if sum(lengths) < now[one] + now[other] - 1e-4:
                        low, high = sorted((one, other))
                        entries[low + 1 : high + 1] = entries[high:low:-1] ^ 1
                        now[low : high + 1] = lengths[0], *now[high - 1 : low : -1], lengths[1]
                        break
            self._entries = entries.tolist()
            if self._entries == before:
                break

    @staticmethod
    def _hopeful(costs: np.ndarray, tries: int = _TRIES) -> Iterable[tuple[float, int]]:
        costs = costs.round(6)
        bound = np.partition(costs, tries)[tries] if len(costs) > tries else np.inf
        few = np.flatnonzero((costs <= bound) & (costs < np.inf))
        return sorted(zip(costs[few].tolist(), few.tolist(), strict=True))[:tries]

    def _link_lengths(self) -> np.ndarray:
        return np.array([self._length(a ^ 1, b) for a, b in pairwise([*self._entries, self._entries[0]])])

    def _length(self, one: int, other: int) -> float:
        return self._link(min(one, other), max(one, other))[0]

    def _link(self, one: int, other: int) -> tuple[float, list[complex]]:
        if one > other:
            length, way = self._link(other, one)
            return length, way[::-1]
        if (one, other) not in self._links:
            (a, behind), (b, ahead) = self._lines[one][:2].tolist(), self._lines[other][:2].tolist()
            way = self._ways.between(Pose(a, (a - behind) / abs(a - behind)), Pose(b, (ahead - b) / abs(ahead - b)))
            self._links[one, other] = round(sum(abs(q - p) for p, q in pairwise(way)), 6), way
        return self._links[one, other]
