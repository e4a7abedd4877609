"""Counts each robot's packets and bytes, and draws the power that its radio takes while they are on the air."""

import numpy as np

from teamsmith.model.track import Floats
from teamsmith.runtime.comms.rows import count_up
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.state import State
from teamsmith.simulators.radio import Carried


class Accounts:
    def __init__(self, state: State, events: EventQueue) -> None:
        self._counts, self._physics, self._events = state.radio_counts, state.physics, events
        radios = [robot.radio for robot in state.scenario.robots]
        self._powers = np.array([(radio.send_power, radio.receive_power) if radio else (0.0, 0.0) for radio in radios])
        self.costs_energy = bool(self._powers.any())
        self._loads, self._loads_since = np.zeros(len(radios)), 0.0
        state.meters["radio_energy"] = lambda robot: self._energies()[robot]

    def enter(self, carried: Carried) -> None:
        counts = self._counts
        count_up(carried.sent, 0, counts["packets_sent"], counts["bytes_sent"])
        count_up(carried.receptions, 1, counts["packets_received"], counts["bytes_received"])

    def correct(self, receiver: int, size: float, packets: int) -> None:
        """For a packet that the radio took in, and that is dropped, or counts only once it has arrived."""
        self._counts["packets_received"][receiver] += packets
        self._counts["bytes_received"][receiver] += packets * size

    def draw_power(self, activity: Floats) -> None:
        loads = (activity * self._powers).sum(axis=1)
        self._counts["radio_energy"], self._loads_since = self._energies(), self._events.time
        for robot in np.flatnonzero(loads != self._loads).tolist():
            self._physics.set_load(robot, loads[robot])
        self._loads = loads

    def _energies(self) -> Floats:
        return self._counts["radio_energy"] + self._loads * (self._events.time - self._loads_since)
