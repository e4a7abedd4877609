"""The `python` target: a typed stub for each algorithm class that the model names."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from teamsmith.algorithm.events import EVENTS
from teamsmith.codegen.rendering import Templates
from teamsmith.middleware.outside_code import outside_code
from teamsmith.model.cases import default_case
from teamsmith.model.design import Design
from teamsmith.model.expressions import Constant, evaluate
from teamsmith.model.mission import Element, Mission
from teamsmith.model.resolve import Choices
from teamsmith.stock import STOCK

_PYTHON_TYPES = ("bool", "float", "str")


def python_stubs(mission: Mission, design: Design, templates: Templates) -> dict[str, str]:
    """File contents by relative path. Stock algorithms, commands and queues get none."""
    choices = Choices(design, default_case(mission, design))
    classes: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    on_board = set()
    for algorithm in (*mission.of_kind("algorithm"), *mission.of_kind("onboard")):
        if not (code := choices.settle(algorithm.properties)["code"]) or outside_code(code) or code in STOCK:
            continue
        file, _, class_name = code.rpartition(":")
        settings = {name: type(evaluate(value, choices)).__name__ for name, value in algorithm.own_properties.items()}
        if algorithm.kind == "onboard":
            on_board.add((_inside_folder(file), class_name))
            settings.pop("rate", None)
        classes[_inside_folder(file)][class_name].update(settings)
    if not mission.of_kind("algorithm"):
        classes["algorithms.py"]["Coordinator"] = {}
    hooks = {hook: EVENTS[hook.removeprefix("on_")].__name__ for hook in _hooks_for(mission)}
    files, has_items = {}, any(goal.action == "preserve" for goal in mission.goals)
    for file, own in classes.items():
        onboard = [name for name in own if (file, name) in on_board]
        imports = _own_types(own)
        if len(onboard) < len(own):
            imports |= {"Algorithm", *hooks.values()}
        if onboard:
            imports |= {"Onboard", "Packet", "Copy", "Item"} if has_items else {"Onboard", "Packet"}
        files[file] = templates.render(
            "python/algorithms.py.j2",
            mission=mission.name,
            classes=own,
            onboard=onboard,
            hooks=hooks,
            has_items=has_items,
            goals=[goal for goal in mission.goals if goal.action == "visit"],
            imports=sorted(imports),
        )
    return files


def _own_types(classes: dict[str, dict[str, str]]) -> set[str]:
    return {kind for settings in classes.values() for kind in settings.values() if kind not in _PYTHON_TYPES}


def _inside_folder(file: str) -> str:
    path = PurePosixPath(file)
    return path.name if path.is_absolute() or ".." in path.parts or ":" in file else str(path)


def _hooks_for(mission: Mission) -> list[str]:
    """The hooks that can be called in some design of this mission."""
    kinds = {element.kind for element in mission.elements}
    failures = [effect for fault in mission.faults for effect in fault.effects if effect.harm.verb == "fail"]
    called: dict[str, Any] = {
        "on_arrival": "drive" in kinds,
        "on_blocked": "drive" in kinds,
        "on_task_done": any(goal.action == "visit" for goal in mission.goals),
        **dict.fromkeys(("on_job", "on_job_loaded", "on_job_done"), any(g.action == "deliver" for g in mission.goals)),
        "on_energy": "battery" in kinds,
        "on_charged": "charger" in kinds,
        "on_refilled": "supply" in kinds,
        "on_tank_empty": "tank" in kinds,
        "on_failure": failures or "reliability" in kinds,
        "on_recovery": "reliability" in kinds or any(effect.values.keys() & {"length", "end"} for effect in failures),
        "on_detection": kinds & {"object", "layout"} and any(map(_can_detect, mission.of_kind("sensor"))),
        "on_message": "robot" in kinds and "computer" in kinds,
        "on_timer": True,
        "on_variable": any(_is_forwarded(variable) for variable in mission.of_kind("variable")),
        "on_goal": any(goal.after or goal.window for goal in mission.goals),
    }
    return [hook for hook, is_called in called.items() if is_called]


def _can_detect(sensor: Element) -> bool:
    return bool(sensor.properties.keys() & {"range", "width", "cone"})


def _is_forwarded(variable: Element) -> bool:
    return variable.properties.get("to_algorithm", Constant(value=False)) != Constant(value=False)
