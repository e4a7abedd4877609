"""Gives routes to the IvP helm, which steers, and avoids vehicles and obstacles, by its own behaviours."""

import re
import sys
from collections.abc import Mapping
from typing import Any

from teamsmith.codegen.moos import beyond_the_helm, communities_of, mission_files
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import omission
from teamsmith.model.scenario import Scenario
from teamsmith.programs.network import can_isolate, free_ports
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Feedback, Move, Route
from teamsmith.simulators.outside.driver import ProgramDriver
from teamsmith.simulators.outside.simulator import TemplatedOptions
from teamsmith.support.errors import RefusedError


class MoosDriver(ProgramDriver):
    """Each route is a waypoint behaviour of its own, named by its number."""

    title = "MOOS-IvP"

    def __init__(self, scenario: Scenario, options: TemplatedOptions, warp: float) -> None:
        self._linked = [each for each in scenario.variables if each.topic and each.tag == "generic"]
        misnamed = (each.name for each in self._linked if not re.fullmatch(r"\w+", each.topic, re.ASCII))
        if refusals := (*beyond_the_helm(scenario), *omission("variable", misnamed, "its topic is no MOOS variable")):
            raise RefusedError(f"MOOS-IvP cannot honour {'; '.join(refusals)}")
        super().__init__(options)
        self._warp = warp
        self._communities = communities_of(scenario, free_ports(2 * len(scenario.robots) + 2))
        self._files = mission_files(
            scenario, Templates(options.templates), self._communities, warp=warp, logs=bool(options.keep)
        )
        self._under_way: dict[int, int] = {}  # by robot, its route's number
        self._updates: list[tuple[int, str]] = []

    def set_route(self, robot: int, route: Route | None) -> None:
        before = self._under_way.pop(robot, None)
        if before and not (route and route.number == before):
            self._updates.append((robot, f"name={before} # duration=0.001"))
        if route:
            number = self._under_way[robot] = route.number
            settings = [f"name={number}", f"speed={route.speed:.4f}", *(_waypoints(route) if number != before else ())]
            self._updates.append((robot, " # ".join(settings)))

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        self._post(variable, robot, value)

    def step(self, move: Move) -> Feedback:
        updates, self._updates = self._updates, []
        answer = self._request(move.until, trips=updates)
        arrived = [number for _, number in answer["done"]]
        self._under_way = {robot: number for robot, number in self._under_way.items() if number not in arrived}
        passed = [(number, behind) for _, number, behind in answer["passed"]]
        return Feedback(answer["poses"], arrived, passed, answer["news"])

    def _launch(self, program: Program) -> Mapping[str, Any]:
        for name, text in self._files.items():
            (program.folder / name).write_text(text, encoding="utf-8")
        program.start([sys.executable, "-P", "-m", f"{__package__}.program"], isolated=can_isolate())
        return {
            "communities": [[each.name, each.port] for each in self._communities],
            "variables": [[each.name, each.topic, each.per_robot] for each in self._linked],
            "warp": self._warp,
            "patience": self._options.patience,
            "keeps_traffic": bool(self._options.keep),
        }


def _waypoints(route: Route) -> list[str]:
    settings = ["points=" + ":".join(f"{x:.3f},{y:.3f}" for x, y in route.points)]
    if not route.is_velocity:
        settings += [f"endflag=TRIP_DONE={route.number}", f"wptflag=TRIP_PASSED={route.number}:$[NI]"]
    return [*settings, "lead_to_start=true"] if route.is_next_lap else settings
