"""The compiled radio: who hears each packet, and, on a shared channel, when it is sent and what it collides with.

Strength falls with a power of distance and in solids, and has log-normal shadowing for each packet and receiver. A
shared channel has the timing of IEEE 802.11b. A receiver locks on to the first signal that it senses, and keeps it only
if each later one is 10 dB weaker.
"""

import heapq
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.propagation.solids import (
    LOSS_FIELDS,
    SLACK,
    SOURCES,
    Solids,
    decibels_lost,
    distance_between,
    passage,
    place_in,
)
from teamsmith.simulators.radio import NUMBER, READY, SENDER, SIZE, TO
from teamsmith.support.compiling import compiled, compiled_apart, compiled_into, folder_for

# A signal is a packet at one receiver: its number, the receiver, its end, size, sender, shadowing and role there.
SIGNAL_COLUMNS = 7
_RECEIVER, _END, _FROM, _FADE, _ROLE = 1, 2, 4, 5, 6
_NOISE, _SPOILT, _INTACT = 0.0, 1.0, 2.0

_SETTINGS = f"{LOSS_FIELDS} rate loss shadowing sensing queue"
_CHANNEL = "attempt free_at busy_from busy_until locked_until locked_strength locked_on"
_ON_AIR = "number size sending receiving"  # the number is 0 if it sends nothing
RADIO = np.dtype(
    [
        *((name, "f8") for name in f"{_SETTINGS} {_CHANNEL} {_ON_AIR}".split()),
        *((name, "u8") for name in ("key", "draws")),
        *((name, "i8") for name in ("contends", "head", "tail", "queued")),
    ]
)
# The radios' queues are chains of these. The first is never used, and leads to the free ones.
SLOT = np.dtype([("number", "f8"), ("to", "f8"), ("size", "f8"), ("next", "i8")])

PREAMBLE_SECONDS, HEADER_BYTES = 192e-6, 28
_SLOT_SECONDS, _GAP, _WINDOW = 20e-6, 50e-6, 32
_CAPTURE_DB = 10.0
_HEARING_DEVIATIONS, _SENSING_DEVIATIONS = 4.75, 3.0  # further out are one reception in 10^6 and one signal in 700
_DB = 10 / math.log(10)
_INSTANT = 1e-9
CACHE = folder_for("radio", Path(__file__).parent, *SOURCES)
_allocating = compiled_into(CACHE)


class _Field(NamedTuple):
    """The radios from west to east."""

    robots: Array
    places: Array  # [x or y or z, entry]
    keys: Array
    hopeful: Array  # room for the robots that a packet may reach


@_allocating
def carry(
    radios: Array, slots: Array, solids: Solids, places: Array, ranges: Array, packets: Array, air: Array, until: float
) -> tuple[Array, Array, Array, float, Array]:
    """`air` holds the signals that are under way. Returns the fields of `Carried`, and then the new `air`."""
    sent, finished = [0.0][:0], [0.0][:0]
    signals = np.empty((len(air) + 4 * len(packets) + len(radios), SIGNAL_COLUMNS))
    count = _keep_under_way(radios, solids, places, ranges, air, signals)
    rows = np.full(len(radios), -1)  # where in `signals` the one is that each radio has locked on to
    for row in range(count):
        if radios[int(signals[row, _RECEIVER])].locked_on == signals[row, NUMBER]:
            rows[int(signals[row, _RECEIVER])] = row
    if _silence(radios, slots, ranges, finished, until):
        _sense_again(radios, signals[:count], until)
    attempts = [_turn_of(radios, slots, sender) for sender in range(len(radios)) if radios[sender].queued]
    heapq.heapify(attempts)
    field, taken = _by_x(radios[:0], places[:0]), 0
    while True:
        if taken < len(packets) and (len(attempts) == 0 or min(packets[taken, READY], until) <= attempts[0][0]):
            sender = int(packets[taken, SENDER])
            if ranges[sender] < 0 or radios[sender].queued >= radios[sender].queue:
                finished.append(packets[taken, NUMBER])
            elif _enqueue(radios[sender], slots, packets, taken) == 1:
                _draw_attempt(radios[sender], packets[taken, READY])
                heapq.heappush(attempts, _turn_of(radios, slots, sender))
            taken += 1
            continue
        if len(attempts) == 0 or attempts[0][0] > until + _INSTANT:
            break
        time, _, sender = heapq.heappop(attempts)
        radio = radios[sender]
        if _must_defer(radio):
            _draw_attempt(radio, radio.busy_until)
        else:
            _complete(radios, sender, sent, finished)
            packet = _dequeue(radio, slots)
            radio.number, radio.size = packet.number, packet.size
            overhead = PREAMBLE_SECONDS + HEADER_BYTES / radio.rate if radio.contends else 0.0
            radio.free_at = time + overhead + packet.size / radio.rate
            if radio.contends and radio.locked_until > time:
                _spoil(signals, rows, sender)
            if len(field.robots) == 0:
                field = _by_x(radios, places)
            if count + len(radios) > len(signals):
                signals = _doubled(signals)
            count = _radiate(
                radios, solids, places, ranges, field, sender, packet.to, time, until, signals, count, rows
            )
            if radio.queued:
                _draw_attempt(radio, time)
        if radio.queued:
            heapq.heappush(attempts, _turn_of(radios, slots, sender))
    next_time = math.inf
    for sender, radio in enumerate(radios):
        if radio.free_at <= until + _INSTANT:
            _complete(radios, sender, sent, finished)
        radio.sending, radio.receiving = radio.number > 0, 0.0
        if radio.number:
            next_time = min(next_time, radio.free_at)
        elif radio.queued:
            next_time = min(next_time, max(radio.attempt, radio.busy_until) if _must_defer(radio) else radio.attempt)
    receptions, air = _sort_out(radios, signals[:count], until)
    return np.array(sent).reshape(-1, 2), receptions, np.array(finished), next_time, air


@_allocating
def _doubled(signals: Array) -> Array:
    more = np.empty((2 * len(signals), SIGNAL_COLUMNS))
    for row in range(len(signals)):
        for column in range(SIGNAL_COLUMNS):
            more[row, column] = signals[row, column]
    return more


@compiled
def _put(signals: Array, row: int, signal: tuple[float, ...]) -> int:
    """Returns the next row."""
    for column in range(SIGNAL_COLUMNS):
        signals[row, column] = signal[column]
    return row + 1


@compiled_apart
def _keep_under_way(radios: Array, solids: Solids, places: Array, ranges: Array, air: Array, signals: Array) -> int:
    """A packet is lost to a receiver that either robot's failure or motion takes out of its reach."""
    count = 0
    for row in air:
        sender, receiver, role = int(row[_FROM]), int(row[_RECEIVER]), row[_ROLE]
        if ranges[sender] >= 0 and ranges[receiver] >= 0:
            if role != _NOISE:
                here, there = place_in(places, sender), place_in(places, receiver)
                strength = _strength(radios[sender], ranges[sender], distance_between(here, there)) + row[_FADE]
                role = role if strength >= decibels_lost(radios[sender], passage(solids, here, there)) else _NOISE
            count = _put(signals, count, (row[0], row[1], row[2], row[3], row[4], row[5], role))
    return count


@_allocating
def _silence(radios: Array, slots: Array, ranges: Array, finished: list[float], time: float) -> bool:
    """Radios that are out of action lose their packets. Returns whether one was on the air."""
    is_cut_off = False
    for number, radio in enumerate(radios):
        if ranges[number] < 0:
            while radio.queued:
                finished.append(_dequeue(radio, slots).number)
            if radio.number:
                finished.append(radio.number)
                radio.number, radio.free_at, is_cut_off = 0.0, time, True
            radio.busy_until = radio.locked_until = -1.0
    return is_cut_off


@_allocating
def _sense_again(radios: Array, signals: Array, time: float) -> None:
    """A packet has been cut off, so the channel may be clear sooner than the others had reckoned."""
    ends = np.full(len(radios), time)
    for signal in signals:
        if radios[int(signal[_FROM])].contends:
            ends[int(signal[_RECEIVER])] = max(ends[int(signal[_RECEIVER])], signal[_END])
    for number, radio in enumerate(radios):
        if radio.busy_until > ends[number]:
            radio.busy_until, radio.locked_until = ends[number], min(radio.locked_until, ends[number])
            if radio.queued:
                _draw_attempt(radio, radio.busy_until)


@_allocating
def _sort_out(radios: Array, signals: Array, until: float) -> tuple[Array, Array]:
    """Into receptions, and what is still under way."""
    receptions, air, heard, open_ = np.empty((len(signals), 4)), np.empty((len(signals), SIGNAL_COLUMNS)), 0, 0
    for row in range(len(signals)):
        if signals[row, _END] > until + _INSTANT:
            for column in range(SIGNAL_COLUMNS):
                air[open_, column] = signals[row, column]
            open_, radio = open_ + 1, radios[int(signals[row, _RECEIVER])]
            if signals[row, _ROLE] != _NOISE and not (radio.contends and radio.number):
                radio.receiving = 1.0
        elif signals[row, _ROLE] == _INTACT:
            for column in range(4):
                receptions[heard, column] = signals[row, column]
            heard += 1
    return receptions[:heard], air[:open_]


@compiled_apart
def _radiate(
    radios: Array,
    solids: Solids,
    places: Array,
    ranges: Array,
    field: _Field,
    sender: int,
    to: float,
    time: float,
    until: float,
    signals: Array,
    count: int,
    rows: Array,
) -> int:
    """Adds to the first `count` signals, and returns their new number."""
    radio, middle, (x, y, z) = radios[sender], ranges[sender] + SLACK, place_in(places, sender)
    end, slope, shadowing, draw = radio.free_at, _DB * radio.exponent, radio.shadowing, _draw(radio)
    edge = middle * radio.sensing if radio.contends else middle
    spread, faintest = shadowing / slope, slope * math.log(middle / edge)
    reach = max(middle * math.exp(_HEARING_DEVIATIONS * spread), edge * math.exp(_SENSING_DEVIATIONS * spread))
    bound = math.exp(8 * spread**2) * edge**4
    for entry in range(_pick_hopeful(field, (x, y, z), edge * (1.001 + SLACK / middle), reach, bound, draw)):
        receiver = field.hopeful[entry]
        if receiver == sender or ranges[receiver] < 0:
            continue
        other, (own_x, own_y, own_z) = radios[receiver], place_in(places, receiver)
        squared, luck, fade = (own_x - x) ** 2 + (own_y - y) ** 2 + (own_z - z) ** 2, _mixed(draw ^ other.key), 0.0
        if shadowing:
            fade = shadowing * math.sqrt(-2 * math.log(_share(luck))) * math.cos(math.tau * _share(_mixed(luck)))
        strength = _strength(radio, ranges[sender], math.sqrt(squared)) + fade
        if len(solids.edges) and strength >= faintest:
            strength -= decibels_lost(radio, passage(solids, (x, y, z), place_in(places, receiver)))
        if strength < faintest:
            continue
        is_sensed, role = radio.contends and other.contends, _NOISE
        is_clear = not is_sensed or _lock(other, strength, time, end, signals, rows, receiver)
        if strength >= 0 and (to < 0 or to == receiver):
            role = _INTACT if is_clear and not (radio.loss and _share(_mixed(~luck)) < radio.loss) else _SPOILT
        if role == _INTACT and is_sensed:
            other.locked_on, rows[receiver] = radio.number, count
        if role == _INTACT or end > until:
            count = _put(signals, count, (radio.number, float(receiver), end, radio.size, float(sender), fade, role))
    return count


@_allocating
def _by_x(radios: Array, places: Array) -> _Field:
    count = len(radios)
    robots, columns, keys = np.argsort(places[:, 0].copy()), np.empty((3, count)), np.empty(count, np.uint64)
    for entry, robot in enumerate(robots):
        columns[0, entry], columns[1, entry], columns[2, entry] = place_in(places, robot)
        keys[entry] = radios[robot].key
    return _Field(robots, columns, keys, np.empty(count, np.int64))


@compiled
def _pick_hopeful(field: _Field, at: tuple[float, ...], edge: float, reach: float, bound: float, draw: Any) -> int:
    """Turns most far receivers away, in SIMD and before any logarithm is taken.

    One test is a Chernoff bound on the normal deviate. The other is that beyond the edge it must be positive.
    """
    x, y, z = at
    robots, places, keys, hopeful = field
    first, end, count = _place_among(places, x - reach), _place_among(places, np.nextafter(x + reach, math.inf)), 0
    for entry in range(first, end):
        squared = (places[0, entry] - x) ** 2 + (places[1, entry] - y) ** 2 + (places[2, entry] - z) ** 2
        luck = _mixed(draw ^ keys[entry])
        is_too_far = (squared > reach * reach) | (_share(luck) * squared * squared > bound)
        hopeful[entry] = not is_too_far | ((squared > edge * edge) & (abs(_share(_mixed(luck)) - 0.5) < 0.249))
    for entry in range(first, end):
        passes, hopeful[count] = hopeful[entry], robots[entry]
        count += passes
    return count


@compiled
def _place_among(places: Array, x: float) -> Any:
    """How many are to the west. Unsigned, since numba's test for a negative index keeps a loop from SIMD."""
    first, count = 0, places.shape[1]
    while count > 1:
        first += count // 2 * (places[0, first + count // 2] < x)
        count -= count // 2
    return np.uintp(first + (places[0, first] < x))


@compiled
def _strength(radio: Record, middle: float, distance: float) -> float:
    """In the open, in dB above the weakest signal that can be received."""
    return float(_DB * radio.exponent * math.log((middle + SLACK) / max(distance, SLACK)))


@compiled
def _lock(radio: Record, strength: float, time: float, end: float, signals: Array, rows: Array, receiver: int) -> bool:
    """The radio senses a signal. Returns whether it was free to take it."""
    if time >= radio.busy_until:
        radio.busy_from = time
    radio.busy_until = max(radio.busy_until, end)
    if time >= radio.locked_until:
        radio.locked_until, radio.locked_strength, rows[receiver] = end, strength, -1
        return bool(time >= radio.free_at)
    if radio.locked_strength - strength < _CAPTURE_DB:
        radio.locked_until = max(radio.locked_until, end)
        _spoil(signals, rows, receiver)
    return False


@compiled
def _spoil(signals: Array, rows: Array, receiver: int) -> None:
    if rows[receiver] >= 0:
        signals[rows[receiver], _ROLE], rows[receiver] = min(signals[rows[receiver], _ROLE], _SPOILT), -1


@compiled
def _enqueue(radio: Record, slots: Array, packets: Array, row: int) -> int:
    """Returns how many wait now."""
    place, slot, packet = slots[0].next, slots[slots[0].next], packets[row]
    slots[0].next, slot.number, slot.to, slot.size = slot.next, packet[NUMBER], packet[TO], packet[SIZE]
    if radio.queued:
        slots[radio.tail].next = place
    else:
        radio.head = place
    radio.tail, radio.queued = place, radio.queued + 1
    return int(radio.queued)


@compiled
def _dequeue(radio: Record, slots: Array) -> Record:
    """The slot is good until the next packet is queued."""
    place, slot = radio.head, slots[radio.head]
    radio.head, radio.queued = slot.next, radio.queued - 1
    slot.next, slots[0].next = slots[0].next, place
    return slot


@_allocating
def _complete(radios: Array, sender: int, sent: list[float], finished: list[float]) -> None:
    radio = radios[sender]
    if radio.number:
        sent.append(float(sender))
        sent.append(radio.size)
        finished.append(radio.number)
        radio.number = 0.0


@compiled
def _turn_of(radios: Array, slots: Array, sender: int) -> tuple[float, float, int]:
    """Of those that contend at one instant, luck puts one first. Others go in the order in which they were sent."""
    radio = radios[sender]
    return (
        radio.attempt,
        _share(_mixed(radio.key ^ radio.draws)) if radio.contends else slots[radio.head].number,
        sender,
    )


@compiled
def _must_defer(radio: Record) -> bool:
    is_noticed = radio.contends and radio.busy_from < radio.attempt - _SLOT_SECONDS / 4
    return bool(is_noticed and radio.attempt < radio.busy_until + _GAP - _INSTANT)


@compiled
def _draw_attempt(radio: Record, earliest: float) -> None:
    """When it will next try to send."""
    radio.attempt = max(earliest, radio.free_at)
    if radio.contends:
        radio.attempt += _GAP + _SLOT_SECONDS * int(_WINDOW * _share(_draw(radio)))


@compiled
def _draw(radio: Any) -> Any:
    radio.draws += np.uint64(1)
    return _mixed(radio.key + radio.draws * np.uint64(0x9E3779B97F4A7C15))


@compiled
def _mixed(bits: Any) -> Any:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def _share(bits: Any) -> float:
    """Above 0 and below 1."""
    return (int(bits >> np.uint64(12)) + 0.5) / 2.0**52
