"""A run's sites or objects, by the names that goals give them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from teamsmith.model.world import HiddenObject, Site

Place = TypeVar("Place", Site, HiddenObject)


class Directory(Generic[Place]):
    def __init__(self, places: Sequence[Place]) -> None:
        self._places: Sequence[Place] = places
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, place in enumerate(places):
            for name in (place.name, place.group):
                self._numbers[name].append(number)

    def named(self, names: Iterable[str]) -> list[Place]:
        """Or in a group of such a name. They keep the world's order."""
        return [self._places[each] for each in sorted({n for name in names for n in self._numbers.get(name, ())})]
