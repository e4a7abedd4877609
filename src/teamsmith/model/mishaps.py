"""What lies behind a run's mishaps, and the same scenario without it."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from teamsmith.model.hardware import Robot
from teamsmith.model.run import LogEntry
from teamsmith.model.scenario import Scenario

BREAKDOWN = "a breakdown"  # as the log names it, where it otherwise ends with the name of a fault
_LASTING = 1_000  # times a battery's capacity


class Cause(NamedTuple):
    kind: Literal["fault", "breakdown", "battery"]
    name: str  # of the fault or the robot

    def __str__(self) -> str:
        phrases = {"fault": "the fault {}", "breakdown": "the breakdowns of {}", "battery": "the empty battery of {}"}
        return phrases[self.kind].format(self.name)


def cause_of(entry: LogEntry) -> Cause | None:
    if entry.event == "empty":
        return Cause("battery", entry.subject)
    if entry.event == "began":
        return Cause("fault", entry.subject)
    if entry.event not in ("failed", "slowed", "weakened", "drained"):
        return None
    is_a_breakdown = BREAKDOWN in entry.detail
    return Cause("breakdown", entry.subject) if is_a_breakdown else Cause("fault", entry.detail.rpartition(" ")[2])


def without(scenario: Scenario, causes: Collection[Cause]) -> Scenario:
    def spared(robot: Robot) -> Robot:
        if Cause("breakdown", robot.name) in causes:
            robot = robot.model_copy(update={"reliabilities": ()})
        if Cause("battery", robot.name) in causes:
            larger = (each.model_copy(update={"capacity": _LASTING * each.capacity}) for each in robot.batteries)
            robot = robot.model_copy(update={"batteries": tuple(larger)})
        return robot

    faults = tuple(fault for fault in scenario.faults if Cause("fault", fault.name) not in causes)
    return scenario.model_copy(update={"faults": faults, "robots": tuple(map(spared, scenario.robots))})
