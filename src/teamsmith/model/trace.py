"""One run as it unfolded, for a replay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from teamsmith.model.frozen import Frozen
from teamsmith.model.run import LogEntry, Run
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats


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
    headings: Floats  # [frame, robot], as are the next three
    energies: Floats  # infinite without a battery
    working: Floats  # 1 or 0
    radio_ranges: Floats  # negative without a working radio
    fixed_links: Sequence[tuple[int, int]]  # of robots that talk to nobody else
    series: Mapping[str, Series]  # metrics as they stood, and variables
    log: Sequence[LogEntry]


class StoredTrace(Frozen):
    """What a page needs to play a run. A study stores it, so that a report runs no code."""

    run: Run
    scene: dict[str, Any]  # as `report/scene.py` lays it out
