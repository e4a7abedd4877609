"""One run as it unfolded, for a replay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from teamsmith.model.frozen import Frozen
from teamsmith.model.jobs import Ticket
from teamsmith.model.mishaps import Cause
from teamsmith.model.run import LogEntry, Run, Wait
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats

LAYOUT = 2  # of a stored scene


class Activity(IntEnum):
    DRIVING = 0
    WAITING_FOR_TRAFFIC = 1
    QUEUEING = 2
    WORKING = 3  # on the spot, as when it loads
    CHARGING = 4
    REFILLING = 5
    IDLE = 6
    OUT_OF_ACTION = 7

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


class CoveredGround(NamedTuple):
    """A goal's ground as a grid of square cells, whose rows run from south to north."""

    goal: str
    share: float
    west: float
    south: float
    cell: float
    reached: Floats  # the time, or infinity
    missed: Floats  # the share at the end, or NaN where there is no ground


class Rerun(Frozen):
    """The same run without some causes of its mishaps."""

    causes: tuple[Cause, ...]
    struck: tuple[str, ...]  # the robots, if a fault did
    run: Run


class Series(NamedTuple):
    times: Floats
    values: Floats  # [time], or [time, robot] for what each robot has; NaN while there is none
    unit: str


@dataclass(frozen=True, kw_only=True)
class RunTrace:
    run: Run
    scenario: Scenario  # as it was laid out for the run's seed
    times: Floats  # [frame]
    busy_until: float  # nothing moves after this, and only one more frame shows the run's end
    points: Floats  # [frame, robot, x or y or z]
    headings: Floats  # [frame, robot], as are the next four
    energies: Floats  # infinite without a battery
    working: Floats  # 1 or 0
    activities: Floats
    radio_ranges: Floats  # negative without a working radio
    fixed_links: Sequence[tuple[int, int]]  # of robots that talk to nobody else
    series: Mapping[str, Series]  # metrics as they stood, and variables
    log: Sequence[LogEntry]
    time_use: Floats  # [robot, activity] in seconds, until the last robot is done
    queues: Sequence[Wait]
    jobs: Sequence[Ticket]
    grounds: Sequence[CoveredGround]
    confirmed: Mapping[str, float]  # by object that a goal seeks: when it had all its witnesses, or infinity
    reruns: Sequence[Rerun] = ()


class StoredTrace(Frozen):
    """What a page needs to play a run. A study stores it, so that a report runs no code."""

    run: Run
    scene: dict[str, Any]  # as `report/scene.py` lays it out
    layout: int = 1
    reruns: tuple[Rerun, ...] = ()
