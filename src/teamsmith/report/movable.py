"""The thresholds that a reader can move. The page gets each design's verdict for every value, and judges nothing."""

import math
from typing import Any

from teamsmith.explorer.explaining.results import Results
from teamsmith.explorer.judging import Judgement
from teamsmith.explorer.thresholds import Limit
from teamsmith.model.units import from_si

_CODES = {"met": "0", "undecided": "1", "missed": "2"}  # a design's is the highest of its requirements'
_NOTCHES = 100  # of a slider, at least


def movable_thresholds(results: Results) -> dict[str, Any]:
    movable = [each for each in results.limits if each.loosens]
    steps: dict[Limit, list[Any]] = {each: [] for each in movable}
    floors = []
    for judgement in map(results.judgement, results.rows if movable else ()):
        floors.append(_CODES[judgement.verdict_by_failures])
        for limit, own in steps.items():
            own.append(_steps(limit, judgement) if judgement.is_measured else None)
    limits = [
        {
            "number": results.limits.index(limit),
            "requirement": limit.requirement.name,
            "figure": limit.figure,
            "sign": limit.sign,
            "unit": limit.unit,
            "value": _shown(limit, limit.value),
            "movesMargin": limit.loosens * limit.is_necessary,
            "slider": _slider(limit, [point for each in own if each for point in each[1:]]),
            "steps": own,
        }
        for limit, own in steps.items()
    ]
    return {"limits": limits, "floors": "".join(floors)}


def _steps(limit: Limit, judgement: Judgement) -> list[Any]:
    """The verdicts as digits, and then the points at which they change."""
    points, verdicts = limit.steps(judgement, judgement.verdict_if)
    return ["".join(_CODES[each] for each in verdicts), *(_shown(limit, point) for point in points)]


def _shown(limit: Limit, value: float) -> float:
    return float(f"{from_si(value, limit.unit):.12g}")


def _slider(limit: Limit, points: list[float]) -> dict[str, str]:
    """Over the values at which verdicts change, but not so far that the threshold's neighbourhood is lost."""
    value = _shown(limit, limit.value)
    nearest = min((abs(point - value) for point in points), default=0.0)
    reach = 2 * max(abs(value), nearest) or math.inf
    near = [0.75 * value, 1.25 * value, *(point for point in points if abs(point - value) <= reach)]
    span = (max(near) - min(near)) or abs(value) or 1.0
    step = 10.0 ** math.floor(math.log10(span / _NOTCHES))
    low, high = math.floor((min(near) - span / 10) / step) * step, math.ceil((max(near) + span / 10) / step) * step
    ends = {"min": max(low, 0.0) if min(near) >= 0 else low, "max": high, "step": step}
    return {name: f"{each:.10g}" for name, each in ends.items()}
