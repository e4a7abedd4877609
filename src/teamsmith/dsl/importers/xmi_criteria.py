"""Proposes metrics, requirements and objectives from the goals. ATLAS keeps its own in code, outside the model."""

from collections.abc import Sequence

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.importers.xmi_goals import Goal
from teamsmith.dsl.importers.xmi_team import Team
from teamsmith.dsl.importers.xmi_text import paragraphs

_REQUIRED = ("visit", "patrol", "discover", "verify")
_MEASURES = {
    "visit": "completed",
    "patrol": "laps",
    "cover": "covered",
    "discover": "missing",
    "verify": "missing",
    "track_distances": "total",
    "track_energy": "used",
}


def criteria_lines(goals: Sequence[Goal], team: Team, names: Names) -> list[Line]:
    metrics, measures = [], {}
    for goal in goals:
        result = _MEASURES.get(goal.verb, "violations")
        measures[goal.name] = names.fresh(f"{goal.name}_{result}")
        metrics.append(f"metric {measures[goal.name]} = {goal.name}.{result}")
    if goals and team.always_on_batteries:  # or it could be infinite, which fails a run
        metrics.append(f"metric {names.fresh('energy_left')} = sum(team.energy)")
    work = [goal for goal in goals if goal.verb in _REQUIRED]
    sweeps = [goal for goal in goals if goal.verb == "cover" and not goal.derived]
    powered = [goal for goal in goals if goal.verb == "track_energy" and any(map(team.has_battery, goal.robots))]
    rules = [f"require {goal.name}.met" for goal in (*work, *powered)]
    if not work:
        rules += [f"maximize {measures[goal.name]}" for goal in sweeps]
    if times := [f"{goal.name}.time" for goal in work or sweeps]:
        name = names.fresh("completion_time")
        metrics.append(f"metric {name} = {times[0] if len(times) == 1 else 'max(' + ', '.join(times) + ')'}")
        rules.append(f"minimize {name}")
    rules += [f"minimize {measures[goal.name]}" for goal in goals if goal.verb not in _MEASURES]
    heading = ["# Proposed from the goals: an ATLAS model does not say how to judge a design."] if goals else []
    return paragraphs([[Line(text) for text in texts] for texts in ([*heading, *metrics], rules)])
