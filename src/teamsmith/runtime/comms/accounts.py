"""Counts each robot's packets and bytes, and takes the energy that they cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamsmith.runtime.core.state import Stage
from teamsmith.simulators.contract import Carried


class Accounts:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        radios = [robot.radio for robot in stage.scenario.robots]
        self._joules_per_byte = {
            way: np.array([getattr(radio, power) / radio.rate if radio and radio.rate else 0.0 for radio in radios])
            for way, power in (("sent", "send_power"), ("received", "receive_power"))
        }
        self._costs_energy = any(each.any() for each in self._joules_per_byte.values())

    def enter(self, carried: Carried) -> None:
        count = len(self._stage.radio_ranges)
        for way, rows in (("sent", carried.sent), ("received", carried.receptions)):
            robots = rows[:, 1].astype(int)
            self.add(way, np.bincount(robots, minlength=count), np.bincount(robots, rows[:, 3], count))

    def add(self, way: str, packets: NDArray[Any], sizes: NDArray[Any]) -> None:
        """By robot number."""
        traffic = self._stage.traffic
        traffic[f"packets_{way}"] += packets
        traffic[f"bytes_{way}"] += sizes
        if self._costs_energy:
            traffic["radio_energy"] += (energies := sizes * self._joules_per_byte[way])
            for robot in np.flatnonzero(energies).tolist():
                self._stage.physics.spend(robot, energies[robot])

    def strike_out(self, receiver: int, size: float) -> None:
        """A fault has dropped a packet that the radio took in."""
        self._stage.traffic["packets_received"][receiver] -= 1
        self._stage.traffic["bytes_received"][receiver] -= size
