"""What each robot spends its time on, from a look at every frame."""

from collections import Counter

import numpy as np

from teamsmith.model import limits
from teamsmith.model.run import Wait
from teamsmith.model.trace import Activity
from teamsmith.model.track import Floats
from teamsmith.runtime.core.state import State


class ActivityRecorder:
    def __init__(self, state: State) -> None:
        self._state, self._held_up = state, np.zeros(len(state.working))

    def look(self) -> Floats:
        """For each robot, its activity and the time that traffic has held it up so far."""
        state = self._state
        without_orders = np.where(state.physics.speeds(), Activity.DRIVING, Activity.IDLE)
        activities = np.where(state.working, without_orders, Activity.OUT_OF_ACTION)
        for number, activity in state.activities():
            activities[number], self._held_up[number] = activity, state.physics.waited(number)
        return np.column_stack((activities, self._held_up))


class TimeUse:
    """What a frame shows is taken to last until the next."""

    def __init__(self, times: Floats, points: Floats, looks: Floats) -> None:
        self._points, self._spans = points, np.diff(times, append=times[-1])[:, None]
        self._seen, self._held_up = looks[..., 0].copy(), looks[..., 1]
        rises = np.diff(points[..., 2], axis=0, prepend=points[:1, :, 2], append=points[-1:, :, 2])
        is_climbing = rises[:-1] * rises[1:] > 0  # or sinking, for which an order only waits
        self._seen[is_climbing & ~np.isin(self._seen, (Activity.OUT_OF_ACTION, Activity.QUEUEING))] = Activity.DRIVING

    def activities(self) -> Floats:
        """[frame, robot]"""
        is_held_up = np.diff(self._held_up, axis=0, append=self._held_up[-1:]) > self._spans / 2
        return np.where(is_held_up & (self._seen == Activity.DRIVING), Activity.WAITING_FOR_TRAFFIC, self._seen)

    def seconds(self) -> Floats:
        """[robot, activity], until the last robot is done. The time lost to traffic is the simulator's own count."""
        active = np.flatnonzero((self._seen < Activity.IDLE).any(axis=1))
        frames = active[-1] + 1 if len(active) else len(self._seen)
        spans, seen = self._spans[:frames], self._seen[:frames]
        seconds = np.column_stack([(spans * (seen == each)).sum(axis=0) for each in Activity])
        seconds[:, Activity.WAITING_FOR_TRAFFIC] = np.minimum(self._held_up[-1], seconds[:, Activity.DRIVING])
        seconds[:, Activity.DRIVING] -= seconds[:, Activity.WAITING_FOR_TRAFFIC]
        return seconds

    def queues(self) -> list[Wait]:
        """The square metres in which robots have queued the longest."""
        frames, robots = np.nonzero(self._seen == Activity.QUEUEING)
        squares, seconds = np.floor(self._points[frames, robots, :2]) + 0.5, Counter[tuple[float, float]]()
        for (x, y), span in zip(squares.tolist(), self._spans[frames, 0].tolist(), strict=True):
            seconds[x, y] += span
        return [Wait(*square, time) for square, time in seconds.most_common(limits.WAITING_PLACES) if time]
