"""Which designs are smaller versions of others, and whether the smaller have really never done better."""

from teamsmith.explorer.candidates import Candidates
from teamsmith.model.design import Design

_CLEARLY = 0.01  # of relative room


class SmallerIsWorse:
    """A design is smaller if it has only some of the other's members, and no parameter at a dearer value."""

    def __init__(self, candidates: Candidates) -> None:
        self.holds = True  # so far
        self._rooms: dict[Design, float] = {}
        self._misses: list[Design] = []
        self._looked_at: dict[Design, tuple[int, bool]] = {}  # how many of those, and whether it is smaller than any
        space, usual = candidates.space, candidates.space.one_per_algorithm()[0]
        self._dearer: dict[str, int] = {}
        for each in (each for each in space.mission.parameters if isinstance(each.default, float)):
            values = (min(each.values, key=float), max(each.values, key=float))
            ends = (
                space.nearest(
                    usual.selected, usual.parameters | {each.name: v}, None if each.continuous else (each.name, v)
                )
                for v in values
            )
            low, high = (candidates.price(end or usual) for end in ends)
            self._dearer[each.name] = (high > low) - (high < low)

    def learn(self, design: Design, room: float, *, passes: bool) -> None:
        pairs = [(design, miss) for miss in self._misses] + [(other, design) for other in self._rooms if not passes]
        self._rooms[design] = max(room, _CLEARLY) if passes else room
        for smaller, miss in pairs:
            if self._rooms[smaller] >= self._rooms[miss] + _CLEARLY and self._is_within(smaller, miss):
                self.holds = False
        self._misses += [] if passes else [design]

    def rules_out(self, design: Design) -> bool:
        """Since a larger one has missed."""
        count, is_smaller = self._looked_at.get(design, (0, False))
        is_smaller = is_smaller or any(self._is_within(design, miss) for miss in self._misses[count:])
        self._looked_at[design] = len(self._misses), is_smaller
        return self.holds and is_smaller

    def _is_within(self, design: Design, other: Design) -> bool:
        for name, value in design.parameters.items():
            way = self._dearer.get(name, 0)
            if value != other.parameters[name] and not (
                way and way * (float(other.parameters[name]) - float(value)) > 0
            ):
                return False
        return design.algorithm == other.algorithm and set(design.selected).issubset(other.selected)
