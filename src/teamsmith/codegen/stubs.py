"""Onboard code in another simulator: a stub for each kind, and the settings that it can be given."""

from collections.abc import Iterable
from typing import NamedTuple

from teamsmith.codegen.naming import plain_names
from teamsmith.model.scenario import Scenario

_SCALAR = str | int | float


class Stub(NamedTuple):
    name: str
    settings: dict[str, str | int | float]


def stubs_of(scenario: Scenario, idle: str, reserved: Iterable[str] = ()) -> list[Stub]:
    """One for each robot. Those without onboard code get the stub `idle`."""
    names = plain_names((part.name for part in scenario.onboard), (idle, *reserved))
    stubs = {
        robot: Stub(
            names[part.name], {key: value for key, value in part.settings.items() if isinstance(value, _SCALAR)}
        )
        for part in scenario.onboard
        for robot in part.robots
    }
    return [stubs.get(robot.name, Stub(idle, {})) for robot in scenario.robots]


def compound_settings(scenario: Scenario) -> list[str]:
    """Those that no stub gets."""
    return [key for part in scenario.onboard for key, value in part.settings.items() if not isinstance(value, _SCALAR)]
