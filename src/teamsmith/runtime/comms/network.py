"""Takes the packets that robots send to the radio channel, and hands over those that arrive."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from teamsmith.algorithm import Copy, Item, Packet
from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.onboard import Transmit
from teamsmith.algorithm.payloads import SCALARS, plain_copy, size_of
from teamsmith.model import limits
from teamsmith.model.scenario import NEARLY_WHOLE_SECONDS, instant
from teamsmith.model.track import Floats
from teamsmith.runtime.comms.accounts import Accounts
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.comms.rows import by_packet, pack_packet, ready_first
from teamsmith.runtime.core.events import EventQueue, Scheduled
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.simulators.embedded.kernel.interface import RobotState
from teamsmith.simulators.radio import READY, Carried, RadioChannel
from teamsmith.support.errors import InputError, suggest

Frame: TypeAlias = tuple[int, str, Any, Item | None]  # sender, topic, data
_INSTANT = 1e-9  # s
_LONGEST_WAY = 0.1  # of a range, which robots may drive between two runs of the channel
_NO_PACKETS = np.empty((0, 5))
_FLOOD = "A protocol that passes packets on needs a hop count, or a note of those that it has seen."


class Network:
    """Packets go on the air, and arrive, at their own times.

    With a `poll`, a robot's software gets packets and its own items at multiples of that. An answer to either leaves
    one poll after its cause, so that robots do not all send at once. If all have the same poll, nothing can tell what
    is on the air between two. Unless robots move far in that time, the channel then runs only at those, which is much
    faster.
    """

    def __init__(
        self,
        channel: RadioChannel,
        state: State,
        events: EventQueue,
        streams: RandomStreams,
        link: Link,
        dispatcher: Dispatcher,
        copy_hooks: Sequence[Callable[[Copy], None] | None],
    ) -> None:
        robots, self._copy_hooks = state.scenario.robots, copy_hooks
        self._state, self._link, self._accounts = state, link, Accounts(state, events)
        self._channel, self._events, self._streams, self._dispatcher = channel, events, streams, dispatcher
        self._names, self._radios = [robot.name for robot in robots], [robot.radio for robot in robots]
        self._delays = [radio.delay if radio else 0.0 for radio in self._radios]
        self._polls = [(radio.poll or channel.step) if radio else 0.0 for radio in self._radios]
        polls = {radio.poll for radio in self._radios if radio}
        way = max(filter(None, polls), default=0.0) * max((each.top_ground_speed for each in robots), default=0)
        is_settled = all(way <= _LONGEST_WAY * radio.range for radio in self._radios if radio)
        can_wait = len(polls) == 1 and is_settled and not (self._accounts.costs_energy or link.may_disturb_packets)
        self._period = (can_wait and polls.pop()) or channel.step  # of the channel's runs
        self._holds_back = any(poll and poll != self._period for poll in self._polls)
        self._ranges = state.radio_ranges.copy()
        self._frames: dict[int, Frame] = {}
        self._outbox = bytearray()  # rows for the channel, end to end
        self._arrived: list[Carried] = []
        self._wake: Scheduled | None = None
        self._wake_time, self._answer_time, self._sent = math.inf, 0.0, 0
        self._sent_before = (0.0, 0)  # a time, and the packets before it
        state.radio_listeners.append(self._on_radio_change)

    def transmitter(self, sender: int) -> Transmit:
        radio, events, frames = self._radios[sender], self._events, self._frames
        largest = (radio.max_packet or math.inf) if radio else -1.0
        item_lag = radio.poll if radio and radio.poll else -math.inf

        def transmit(topic: str, data: Any, to: str | None, size: Any, item: Item | None) -> None:
            if data.__class__ not in SCALARS:
                data = plain_copy(data)
            ready = self._answer_time or events.time
            if not item:
                size = size_of(data) if size is None else as_amount(size, "the size")
            elif item.time + item_lag > ready:
                ready = item.time + item_lag
            if size > largest:
                self._refuse(sender, size, largest)
            self._sent = number = self._sent + 1
            self._outbox += pack_packet(number, sender, -1.0 if to is None else self._number_of(to), size, ready)
            if ready < self._wake_time - self._period:
                self._wake_for_packet(ready)
            frames[number] = (sender, topic, data, item)

        return transmit

    def _refuse(self, sender: int, size: float, largest: float) -> None:
        name = self._names[sender]
        if largest < 0:
            raise ValueError(f"{name} has no radio. Give it one in the model: radio {{ range 30 m }}")
        raise ValueError(f"this packet has {size:,.0f} bytes, and the max_packet of {name}'s radio is {largest:,.0f}")

    def _number_of(self, name: str) -> int:
        if name not in self._state.number_of:
            raise ValueError(f"this design has no robot {name!r}. {suggest(str(name), self._names)}")
        return self._state.number_of[name]

    def _wake_for_packet(self, ready: float) -> None:
        self._wake_at(ready + 100 * _INSTANT if self._period else ready)  # it cannot arrive by a poll at that instant

    def _wake_at(self, time: float) -> None:
        if time < math.inf and (time := _next_multiple(time, self._period)) < self._wake_time:
            if self._wake:
                self._wake.cancel()
            is_early = instant(time) < time - _INSTANT  # the clock rounds what is nearly a whole millisecond
            self._wake_time, self._wake = time, self._events.at(time + 2 * NEARLY_WHOLE_SECONDS * is_early, self._run)

    def _run(self) -> None:
        self._wake_time = math.inf
        self._check_for_flood()
        self._carry()
        arrived, self._arrived = self._arrived, []
        for carried in arrived:
            receptions = carried.receptions
            if carried is not arrived[-1]:  # from before a radio's change
                receptions = receptions[np.array(self._state.working)[receptions[:, 1].astype(int)]]
            if len(receptions):
                self._hand_over(receptions)
            for number in carried.finished.astype(int).tolist():
                del self._frames[number]

    def _on_radio_change(self, robot: int) -> None:
        """What has ended by now still counts."""
        if self._frames:
            self._carry()
        self._ranges[robot] = self._state.radio_ranges[robot]
        if self._frames:
            self._carry()
            self._wake_at(self._events.time)

    def _carry(self) -> None:
        carried = self._channel.carry(self._take_ready(), self._ranges, self._events.time)
        self._accounts.enter(carried)
        if self._accounts.costs_energy:
            self._accounts.draw_power(self._channel.activity())
        self._arrived.append(carried)
        self._wake_at(carried.next_time)

    def _take_ready(self) -> Floats:
        if not self._outbox:
            return _NO_PACKETS
        rows, self._outbox = np.frombuffer(self._outbox).reshape(-1, 5), bytearray()
        if self._period or self._holds_back:
            rows, taken = ready_first(rows, self._ranges, self._events.time + _INSTANT)
            if taken < len(rows):
                self._outbox = bytearray(rows[taken:].data)
                self._wake_for_packet(rows.item(taken, READY))
            return rows[:taken]
        return rows

    def _check_for_flood(self) -> None:
        events = self._events
        if max(len(self._frames), self._sent - self._sent_before[1]) > limits.PACKETS_AT_ONE_TIME:
            raise InputError(f"more than {limits.PACKETS_AT_ONE_TIME:,} packets at {events.time:g} s. {_FLOOD}")
        if self._sent > limits.PACKETS:
            raise InputError(f"more than {limits.PACKETS:,} packets by {events.time:g} s. {_FLOOD}")
        if self._sent_before[0] < events.time:
            self._sent_before = (events.time, self._sent)

    def _hand_over(self, receptions: Floats) -> None:
        (numbers, firsts, lasts), (ends, sizes), receivers = (each.tolist() for each in by_packet(receptions))
        frames = map(self._frames.__getitem__, numbers)
        faulty, period = self._link.disturbs_packets, self._period
        stores, hooks, delays, names = self._state.stores, self._copy_hooks, self._delays, self._names
        is_watched, is_plain = any(hooks), not (faulty or self._holds_back)
        for frame, first, last, end, size in zip(frames, firsts, lasts, ends, sizes, strict=True):
            sender, _, data, item = frame
            if not is_plain or not item or delays[sender] or data.__class__ not in SCALARS:
                self._hand_over_singly(frame, receivers[first:last], end, size, faulty)
            elif is_watched:
                self._answer_time = period and end + period
                fresh = known = None  # its receivers share these
                for receiver in receivers[first:last]:
                    store = stores[receiver]
                    if store.setdefault(item, place := len(store)) == place:
                        event = fresh = fresh or Copy(item, names[sender], data, True)
                    else:
                        event = known = known or Copy(item, names[sender], data, False)
                    if hook := hooks[receiver]:
                        hook(event)
            else:
                for receiver in receivers[first:last]:
                    store = stores[receiver]
                    store.setdefault(item, len(store))
        self._answer_time = 0.0

    def _hand_over_singly(self, frame: Frame, receivers: Sequence[int], end: float, size: float, faulty: bool) -> None:
        state, (sender, topic, data, item) = self._state, frame
        name, can_change = self._names[sender], plain_copy(data) is not data
        origin, radio_delay = state.physics.state(sender), self._delays[sender]
        for receiver in receivers:
            event: Copy | Packet | None
            own = plain_copy(data) if can_change else data
            if item:
                event = Copy(item, name, own, False)
            else:
                distance, bearing = self._measured(origin, sender, receiver)
                event = Packet(sender=name, topic=topic, data=own, range=distance, bearing=bearing)
            event, delay = self._link.disturb(name, "packets", event, self._names[receiver]) if faulty else (event, 0.0)
            delay += radio_delay
            if event is None or delay:
                self._accounts.correct(receiver, size, -1)
            if event and delay:
                self._events.at(end + delay, partial(self._arrive_late, sender, receiver, event, size, end, delay))
            elif event:
                self._arrive(receiver, event, end)

    def _arrive_late(
        self, sender: int, receiver: int, event: Copy | Packet, size: float, end: float, delay: float
    ) -> None:
        if self._link.have_lasted([sender, receiver], since=end).all():
            self._accounts.correct(receiver, size, 1)
            self._arrive(receiver, event, end + delay)

    def _arrive(self, receiver: int, event: Copy | Packet, time: float) -> None:
        poll = self._polls[receiver]
        if poll and (due := _next_multiple(time, poll)) > self._events.time + _INSTANT:
            self._events.at(due, partial(self._deliver, receiver, event, time + poll))
        else:
            self._deliver(receiver, event, poll and time + poll)

    def _measured(self, origin: RobotState, sender: int, receiver: int) -> tuple[float, float]:
        own, ear = self._state.physics.state(receiver), self._radios[receiver]
        east, north = origin.x - own.x, origin.y - own.y
        distance, bearing = math.hypot(east, north, origin.z - own.z), math.atan2(north, east) - own.heading
        if ear and (ear.range_noise or ear.bearing_noise):
            luck = self._streams.stream("radio", self._names[sender], self._names[receiver])
            distance, bearing = luck.gauss(distance, ear.range_noise), luck.gauss(bearing, ear.bearing_noise)
        return max(0.0, distance), math.remainder(bearing, math.tau)

    def _deliver(self, receiver: int, event: Copy | Packet, answer_time: float) -> None:
        if not self._state.working[receiver]:
            return
        self._answer_time = answer_time and max(answer_time, self._events.time)
        if isinstance(event, Packet):
            self._dispatcher.tell_onboard(self._names[receiver], event)
        else:
            store = self._state.stores[receiver]
            event = replace(event, new=event.item not in store)
            store.setdefault(event.item, len(store))
            if hook := self._copy_hooks[receiver]:
                hook(event)
        self._answer_time = 0.0


def _next_multiple(time: float, period: float) -> float:
    return math.ceil((time - _INSTANT) / period) * period if period else time
