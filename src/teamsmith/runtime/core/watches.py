"""Calls back when a point enters or leaves a footprint around a robot."""

from collections.abc import Callable

from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint
from teamsmith.runtime.core.state import State
from teamsmith.simulators.embedded.kernel.interface import Watch
from teamsmith.support.errors import TooLargeError


class Watches:
    def __init__(self, state: State) -> None:
        self.new: list[Watch] = []  # that the physics has not been given yet
        self.callbacks: list[Callable[[bool], None]] = []  # by the watch's number
        self._state = state
        self._numbers: dict[tuple[str, object], int] = {}  # by robot and key
        self._inside: set[int] = set()

    def cross(self, number: int, is_inside: bool) -> None:
        (self._inside.add if is_inside else self._inside.discard)(number)
        self.callbacks[number](is_inside)

    def watch(
        self, robot: str, point: Point, footprint: Footprint, crossed: Callable[[bool], None], key: object = None
    ) -> None:
        if key and (number := self._numbers.setdefault((robot, key), len(self.callbacks))) < len(self.callbacks):
            self.callbacks[number] = crossed
            crossed(number in self._inside)
            return
        if len(self.callbacks) >= limits.WATCHED_PAIRS:
            raise TooLargeError(f"there are more than {limits.WATCHED_PAIRS:,} pairs of a sensor and an object")
        self.new.append(Watch(self._state.number_of[robot], point, footprint))
        self.callbacks.append(crossed)

    def hand_over(self) -> None:
        """The new ones, to the physics."""
        self._state.physics.watch(self.new)
        self.new.clear()
