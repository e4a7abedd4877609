"""Imports a mission of the ATLAS tool, saved as XMI."""

import re
from pathlib import Path

from teamsmith.dsl.importers.contract import Code, Importer, Line, Translation
from teamsmith.dsl.importers.naming import Names, valid_name
from teamsmith.dsl.importers.xmi_actions import ROOM_ACTIONS, actions_of
from teamsmith.dsl.importers.xmi_criteria import criteria_lines
from teamsmith.dsl.importers.xmi_document import Node, link, parse_xmi, shown
from teamsmith.dsl.importers.xmi_faults import Faults
from teamsmith.dsl.importers.xmi_goals import WORK, Goals
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_signals import signal_lines
from teamsmith.dsl.importers.xmi_team import Team
from teamsmith.dsl.importers.xmi_text import block, indented, number, paragraphs
from teamsmith.dsl.importers.xmi_variation import FIXED_HINT, Variation
from teamsmith.dsl.importers.xmi_world import World
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span

_OPENING = re.compile(r"\s*+<.{0,4000}?(?:omg\.org/(?:spec/)?XMI|/atlas-middleware/)", re.S)
_REFERENCES = (
    *("members", "participants", "staticRobots", "objects", "staticRegion", "behaviours", "bvars", "from", "to"),
    *("dependencies", "parentGoal", "relativeToGoal", "affectedComponent", "affectedMessage", "affectedField"),
)
_USUAL_DURATION = 600.0
_UNITS = (
    "# ATLAS stores no units. Assumed: metres, seconds and joules.",
    "# If the model counts charge, write mAh for J and mAh/s for W. The ranking is the same.",
)


def _translate(source: Source, fixed: bool) -> Translation:
    mission, names, notes = _read(source), Names(()), Notes()
    name = valid_name(Path(source.name).stem[:60])
    duration = _duration(mission, notes)
    variation = Variation(mission, notes, fixed=fixed)
    team = Team(variation, names, notes)
    has_rooms = any(actions_of(mission, *ROOM_ACTIONS))
    sought = {each for _, action in actions_of(mission, "DiscoverObjects") for each in action.links.get("objects", ())}
    world = World(mission, variation, names, notes, rooms=has_rooms, sought=sought)
    goals = Goals(mission, duration, variation, team, world, names, notes)
    faults = Faults(duration, variation, team, world, names, notes).lines(mission)
    if not mission.flag("stopVehicleOnNoEnergy") and any(map(team.has_battery, team.robots)):
        notes.assume(mission, "a robot stops when its battery is empty, although stopVehicleOnNoEnergy is not set")
    algorithm, files = _starter(mission, name, goals, names, notes)
    sections = [
        [*map(Line, _UNITS), Line(f"duration {number(duration)} s", mission.span_of("endTime")), Line("traffic local")],
        world.lines(),
        team.lines(goals.rates),
        variation.constraints(),
        algorithm,
        signal_lines(mission, names, notes),
        [line for goal in goals.all for line in goal.lines],
        faults,
        criteria_lines(goals.all, team, names),
    ]
    notes.omit_unread(mission)
    return Translation(
        [Line(f"mission {name} {{", mission.span), *indented(paragraphs(sections)), Line("}")],
        notes.omissions,
        notes.renames,
        notes.assumptions,
        [FIXED_HINT] if variation.looks_generated else [],
        files,
    )


def _read(source: Source) -> Node:
    if not source.text.lstrip().startswith("<"):
        message = "this is not an ATLAS model, which is XML" if source.text.strip() else "this file is empty"
        raise MistakeError(Span(source, 0, 1), message)
    root = parse_xmi(source)
    if root.feature == "XMI" and len(root.elements) == 1:
        root = root.elements[0]
        root.parent = None
    hint = "Give the file whose root element is an ATLAS Mission."
    if root.feature != "Mission":
        raise MistakeError(root.span, f"this is not a mission: its root element is <{shown(root.feature)}>", hint)
    if root.namespace and "atlas" not in root.namespace.lower():
        raise MistakeError(root.span, f"this is not a mission of ATLAS, but of {shown(root.namespace)}", hint)
    link(root, _REFERENCES)
    return root


def _duration(mission: Node, notes: Notes) -> float:
    if end := mission.number("endTime"):
        if end < 0:
            raise MistakeError(mission.span_of("endTime"), "endTime cannot be negative")
        return end
    deadlines = (
        t.number("latestFinishTime") for goal in mission.children("goals") for t in goal.children("requirements")
    )
    last = max([0.0, *deadlines])
    basis = "the last deadline" if last else "a placeholder"
    notes.assume(mission, f"there is no endTime, so the duration is {basis}: {number(last or _USUAL_DURATION)} s")
    return last or _USUAL_DURATION


def _starter(mission: Node, name: str, goals: Goals, names: Names, notes: Notes) -> tuple[list[Line], dict[str, Code]]:
    """Without an algorithm no robot would move, and all designs would tie."""
    work = [goal for goal in goals.all if goal.verb in WORK]
    if not work:
        if goals.reserve:
            notes.omit(mission, "the energyThreshold is left out because no goal sends a robot anywhere")
        return [], {}
    file = f"{name}_algorithm.py"
    notes.assume(mission, f"ATLAS models name no algorithm, so {file} has a simple one to start from")
    settings = [f"reserve {number(goals.reserve)} J"] if goals.reserve else []
    values = {
        "mission": name,
        "reserve": bool(goals.reserve),
        "jobs": {goal.name: goal.verb for goal in work if goal.verb in ("visit", "patrol", "cover")},
        "verifies": any(goal.verb == "verify" for goal in work),
    }
    code = Code("xmi/algorithm.py.j2", values)
    return block(f'algorithm {names.fresh("starter")} = "{file}:Starter"', mission, settings), {file: code}


IMPORTER = Importer("an ATLAS model in XMI", (".model", ".xmi"), _OPENING, _translate)
