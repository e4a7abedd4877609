"""Counts each robot's packets and bytes, and takes the energy that they cost."""

import numpy as np

from teamsmith.runtime.core.state import State
from teamsmith.simulators.radio import Carried


class Accounts:
    def __init__(self, state: State) -> None:
        self._state = state
        radios = [robot.radio for robot in state.scenario.robots]
        self._joules_per_byte = {
            way: np.array([getattr(radio, power) / radio.rate if radio and radio.rate else 0.0 for radio in radios])
            for way, power in (("sent", "send_power"), ("received", "receive_power"))
        }
        self._costs_energy = any(each.any() for each in self._joules_per_byte.values())

    def enter(self, carried: Carried) -> None:
        radio_counts, count = self._state.radio_counts, len(self._state.radio_ranges)
        for way, rows in (("sent", carried.sent), ("received", carried.receptions)):
            robots = rows[:, 1].astype(int)
            radio_counts[f"packets_{way}"] += np.bincount(robots, minlength=count)
            radio_counts[f"bytes_{way}"] += (sizes := np.bincount(robots, rows[:, 3], count))
            if self._costs_energy:
                radio_counts["radio_energy"] += (energies := sizes * self._joules_per_byte[way])
                for robot in np.flatnonzero(energies).tolist():
                    self._state.physics.spend(robot, energies[robot])

    def strike_out(self, receiver: int, size: float) -> None:
        """A fault has dropped a packet that the radio took in."""
        self._state.radio_counts["packets_received"][receiver] -= 1
        self._state.radio_counts["bytes_received"][receiver] -= size
