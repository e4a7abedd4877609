"""The lines that a recording has besides the protocol's own, and how one is read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import ValidationError

from teamsmith.algorithm.goal import GoalState
from teamsmith.middleware.messages import PROTOCOL, GoalFacts, RobotState, Start, Wire
from teamsmith.model import limits
from teamsmith.model.design import Design
from teamsmith.model.run import LogEntry, Wait
from teamsmith.model.values import Scalar
from teamsmith.support.errors import InputError

# What formulas can read, by name. Numbers that JSON lacks are text, since null stands for an absent value.
Readings = dict[str, bool | int | float | Literal["inf", "-inf", "nan"] | list[float] | None]
Line = TypeVar("Line", bound=Wire)


class Header(Wire):
    type: Literal["recording"] = "recording"
    protocol: int = PROTOCOL
    mission: str
    design: Design
    conditions: dict[str, Scalar]
    seed: int
    simulator: str
    scenario: str  # a hash, which tells whether more than the criteria has changed


class GoalResult(Wire):
    """At each change of a goal, whether or not the algorithm hears of it."""

    type: Literal["goal_result"] = "goal_result"
    time: float
    goal: str
    state: GoalState
    detail: str
    results: Readings


class FinalRobot(RobotState):
    results: Readings


class FinalGoal(GoalFacts):
    results: Readings


class Results(Wire):
    type: Literal["results"] = "results"
    time: float
    finished: bool  # the simulation did, though a metric may have failed
    error: str | None
    noisy: bool
    metrics: dict[str, bool | int | float]
    progress: dict[str, float] = {}  # noqa: RUF012 - of the goals that were not met
    robots: list[FinalRobot]
    goals: list[FinalGoal]
    log: list[LogEntry]
    waits: list[Wait] = []  # noqa: RUF012


class Recording(NamedTuple):
    header: Header
    start: Start | None  # None if the run failed before it
    results: Results


def read_recording(path: Path) -> Recording:
    try:
        with path.open(encoding="utf-8-sig") as file:
            is_ours = file.read(limits.FILE_BYTES).lstrip().startswith("{")
            file.seek(0)
            return _read(path, file if is_ours else ())
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name one of the recordings in it.") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not a recording: it is not text in UTF-8") from None


def _read(path: Path, lines: Iterable[str]) -> Recording:
    header = start = results = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        entry, where = _entry(line), f"{path}:{number}"
        if not header:
            if entry.get("type") != "recording":
                break
            if isinstance(version := entry.get("protocol"), int) and version != PROTOCOL:
                raise InputError(f"{path} is in protocol {version}, and this teamsmith reads {PROTOCOL}")
            header = _checked(Header, line, where)
        elif results or entry.get("type") == "recording":
            raise InputError(f"{where}: there is more than one run's recording here")
        elif "type" not in entry and line.endswith("\n"):
            raise InputError(f"{where}: the recording is damaged: this line is not a message")
        elif entry.get("type") == "start":
            start = _checked(Start, line, where)
        elif entry.get("type") == "results":
            results = _checked(Results, line, where)
    if not header:
        raise InputError(f"{path} is not a recording. `teamsmith run MODEL --record FOLDER` makes one.")
    if not results:
        raise InputError(f"{path} ends before its results: the file was cut short, or its run was stopped")
    if results.finished and not (start and _agree(start, results)):
        raise InputError(f"{path} is damaged: its results do not belong to a 'start' line in it")
    return Recording(header, start, results)


def _agree(start: Start, results: Results) -> bool:
    sites = {site.name for site in start.world.places}
    pairs = (start.robots, results.robots), (start.goals, results.goals)
    same = all([each.name for each in first] == [each.name for each in last] for first, last in pairs)
    return same and all(sites.issuperset(goal.sites + goal.remaining) for goal in results.goals)


def _entry(line: str) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}


def _checked(kind: type[Line], line: str, where: str) -> Line:
    try:
        return kind.model_validate_json(line, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][:4]))
        raise InputError(f"{where}: the recording is damaged at '{field}': {first['msg'].lower()}") from None
