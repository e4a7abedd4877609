"""Compiled loops over the rows that go to the radio channel, and come from it."""

import struct

import numpy as np

from teamsmith.model.track import Floats, Numbers
from teamsmith.simulators.radio import READY, SENDER
from teamsmith.support.compiling import compiled_into
from teamsmith.support.files import cache_folder

pack_packet = struct.Struct("5d").pack
_compiled = compiled_into(cache_folder("runtime"))


@_compiled
def ready_first(packets: Floats, ranges: Floats, until: float) -> tuple[Floats, int]:
    """Those that the channel takes now, and then those that wait, each by their time; and how many it takes."""
    order, taken = np.argsort(packets[:, READY].copy(), kind="mergesort"), 0
    rows, filled = np.empty(packets.shape), 0
    for takes_waiting in (False, True):
        taken = filled
        for row in order:
            if (packets[row, READY] > until and ranges[int(packets[row, SENDER])] >= 0) == takes_waiting:
                for column in range(packets.shape[1]):
                    rows[filled, column] = packets[row, column]
                filled += 1
    return rows, taken


@_compiled
def by_packet(receptions: Floats) -> tuple[Numbers, Floats, Numbers]:
    """[(number, first row, end of its rows), packet], [(time, size), packet], and each row's receiver."""
    spans, facts = np.empty((3, len(receptions)), np.intp), np.empty((2, len(receptions)))
    receivers, last = np.empty(len(receptions), np.intp), -1
    for row in range(len(receptions)):
        if last < 0 or receptions[row, 0] != spans[0, last]:
            last += 1
            spans[0, last], spans[1, last] = receptions[row, 0], row
            facts[0, last], facts[1, last] = receptions[row, 2], receptions[row, 3]
        spans[2, last], receivers[row] = row + 1, receptions[row, 1]
    return spans[:, : last + 1], facts[:, : last + 1], receivers


@_compiled
def count_up(rows: Floats, robot_column: int, packets: Floats, sizes: Floats) -> None:
    """A row's last column is its size."""
    for row in range(len(rows)):
        packets[int(rows[row, robot_column])] += 1
        sizes[int(rows[row, robot_column])] += rows[row, -1]
