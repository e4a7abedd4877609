"""The compiled radio: who hears each packet, and, on a shared channel, when it is sent and what it collides with.

Strength falls with a power of distance, and has log-normal shadowing for each packet and receiver. A shared channel
has the timing of IEEE 802.11b. A receiver locks on to the first signal that it senses, and keeps it only if each later
one is 10 dB weaker.
"""

import heapq
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teamsmith.support.compiling import compiled_into
from teamsmith.support.files import cache_folder

Array: TypeAlias = NDArray[Any]

_FLOATS = "rate loss shadowing exponent sensing queue attempt free_at busy_from busy_until locked_until locked_strength"
RADIO = np.dtype(
    [*((name, "f8") for name in (*_FLOATS.split(), "locked_on")), ("key", "u8"), ("draws", "u8"), ("shared", "i8")]
)
PREAMBLE_SECONDS, HEADER_BYTES = 192e-6, 28
_SLOT, _GAP, _WINDOW = 20e-6, 50e-6, 32
_CAPTURE_DB = 10.0
_HEARING_DEVIATIONS, _SENSING_DEVIATIONS = 4.75, 3.0  # further out are one reception in 10^6 and one signal in 700
_DB = 10 / math.log(10)
_NUMBER, _SENDER, _TO, _SIZE, _READY = range(5)
_compiled = compiled_into(cache_folder("radio"))


@_compiled
def carry(
    radios: Array, places: Array, ranges: Array, packets: Array, under_way: Array, until: float
) -> tuple[Array, Array]:
    """Returns when each packet ends (infinity if it still waits, -1 if it is dropped), and the receptions."""
    heard = [(row[0], row[1], row[2], row[3]) for row in under_way]
    rows = np.full(len(radios), -1)  # where in `heard` the packet is that each radio has locked on to
    for row in range(len(heard)):
        if radios[int(heard[row][1])].locked_on == heard[row][0]:
            rows[int(heard[row][1])] = row
    ends = np.full(len(packets), math.inf)
    following, heads = np.full(len(packets), -1), np.full(len(radios), -1)
    for index in np.argsort(packets[:, _READY], kind="mergesort")[::-1]:
        sender = int(packets[index, _SENDER])
        if ranges[sender] < 0:
            ends[index] = -1.0
        else:
            following[index], heads[sender] = heads[sender], index
    unadmitted, queued = heads.copy(), np.zeros(len(radios))
    attempts = [(_attempt(radios[n], packets[heads[n], _READY]), heads[n]) for n in np.flatnonzero(heads >= 0)]
    heapq.heapify(attempts)
    by_x = np.argsort(places[:, 0])
    xs, ys, zs = places[by_x, 0], places[by_x, 1], places[by_x, 2]
    while attempts and attempts[0][0] < until - 1e-9:
        time, index = heapq.heappop(attempts)
        sender = int(packets[index, _SENDER])
        radio = radios[sender]
        radio.attempt = -1.0
        if radio.shared and radio.busy_from < time - _SLOT / 4 and time < radio.busy_until + _GAP - 1e-9:
            heapq.heappush(attempts, (_attempt(radio, radio.busy_until), index))
            continue
        while unadmitted[sender] >= 0 and packets[unadmitted[sender], _READY] <= time:
            if queued[sender] < radio.queue:
                queued[sender] += 1
            else:
                ends[unadmitted[sender]] = -1.0
            unadmitted[sender] = following[unadmitted[sender]]
        queued[sender] -= 1
        size = packets[index, _SIZE]
        airtime = PREAMBLE_SECONDS + (size + HEADER_BYTES) / radio.rate if radio.shared else size / radio.rate
        ends[index] = radio.free_at = time + airtime
        if radio.shared and radio.locked_until > time:
            _spoil(heard, rows, sender)
        _radiate(radios, places[sender], ranges, by_x, xs, ys, zs, packets[index], time, heard, rows)
        index = following[index]
        while index >= 0 and ends[index] < 0:
            index = following[index]
        if index >= 0:
            heapq.heappush(attempts, (_attempt(radio, packets[index, _READY]), index))
    receptions, count = np.empty((len(heard), 4)), 0
    for number, receiver, time, size in heard:
        if receiver >= 0 and ranges[int(receiver)] >= 0:
            receptions[count, 0], receptions[count, 1] = number, receiver
            receptions[count, 2], receptions[count, 3] = time, size
            count += 1
    return ends, receptions[:count]


@_compiled
def _radiate(
    radios: Array,
    place: Array,
    ranges: Array,
    by_x: Array,
    xs: Array,
    ys: Array,
    zs: Array,
    packet: Array,
    time: float,
    heard: list[tuple[float, float, float, float]],
    rows: Array,
) -> None:
    sender = int(packet[_SENDER])
    radio, middle = radios[sender], ranges[sender]
    end, slope, shadowing, draw = radio.free_at, _DB * radio.exponent, radio.shadowing, _draw(radio)
    edge = middle * radio.sensing if radio.shared else middle
    spread, faintest = shadowing / slope, slope * math.log(middle / edge) if radio.shared else 0.0
    reach = max(middle * math.exp(_HEARING_DEVIATIONS * spread), edge * math.exp(_SENSING_DEVIATIONS * spread))
    # A Chernoff bound on the normal deviate turns most far receivers away before any logarithm is taken.
    bound, x, y, z = math.exp(8 * spread**2) * edge**4, place[0], place[1], place[2]
    for entry in range(np.searchsorted(xs, x - reach), np.searchsorted(xs, x + reach, side="right")):
        squared, receiver = (xs[entry] - x) ** 2 + (ys[entry] - y) ** 2 + (zs[entry] - z) ** 2, by_x[entry]
        if squared > reach * reach or receiver == sender:
            continue
        other = radios[receiver]
        luck = _mixed(draw ^ other.key)
        if _share(luck) * squared * squared > bound or ranges[receiver] < 0:
            continue
        strength = 0.5 * slope * math.log(max(middle * middle, 1e-300) / max(squared, 1e-12))
        if shadowing:
            strength += shadowing * math.sqrt(-2 * math.log(_share(luck))) * math.cos(math.tau * _share(_mixed(luck)))
        is_clear = True
        if radio.shared and other.shared and strength >= faintest:
            is_clear = _lock(other, strength, time, end, heard, rows, receiver)
        if is_clear and strength >= 0 and (packet[_TO] < 0 or packet[_TO] == receiver):
            if radio.loss and _share(_mixed(~luck)) < radio.loss:
                continue
            if radio.shared and other.shared:
                other.locked_on, rows[receiver] = packet[_NUMBER], len(heard)
            heard.append((packet[_NUMBER], float(receiver), end, packet[_SIZE]))


@_compiled
def _lock(radio: Any, strength: float, time: float, end: float, heard: Any, rows: Array, receiver: int) -> bool:
    """The radio senses a signal. Returns whether it was free to take it."""
    if time >= radio.busy_until:
        radio.busy_from = time
    radio.busy_until = max(radio.busy_until, end)
    if time >= radio.locked_until:
        radio.locked_until, radio.locked_strength, rows[receiver] = end, strength, -1
        return bool(time >= radio.free_at)
    if radio.locked_strength - strength < _CAPTURE_DB:
        radio.locked_until = max(radio.locked_until, end)
        _spoil(heard, rows, receiver)
    return False


@_compiled
def _spoil(heard: Any, rows: Array, receiver: int) -> None:
    if rows[receiver] >= 0:
        heard[rows[receiver]], rows[receiver] = (0.0, -1.0, 0.0, 0.0), -1


@_compiled
def _attempt(radio: Any, earliest: float) -> float:
    """When it will next try to send. A time that was drawn in an earlier call stands."""
    if radio.attempt < 0 or not radio.shared:
        radio.attempt = max(earliest, radio.free_at)
        if radio.shared:
            radio.attempt += _GAP + _SLOT * int(_WINDOW * _share(_draw(radio)))
    return float(max(radio.attempt, earliest))


@_compiled
def _draw(radio: Any) -> Any:
    radio.draws += np.uint64(1)
    return _mixed(radio.key + radio.draws * np.uint64(0x9E3779B97F4A7C15))


@_compiled
def _mixed(bits: Any) -> Any:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@_compiled
def _share(bits: Any) -> float:
    """Above 0 and below 1."""
    return (int(bits >> np.uint64(12)) + 0.5) / 2.0**52
