"""Finds simulators by name."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from pydantic import ValidationError

from teamsmith.simulators.contract import Simulator
from teamsmith.support.errors import InputError, suggest


@cache  # looking through the installed packages takes longer than a short run
def installed_simulators() -> Mapping[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="teamsmith.simulators")}


def find_simulator(name: str, options: Mapping[str, object] | None = None) -> Simulator:
    installed = installed_simulators()
    if name not in installed:
        raise InputError(f"no simulator called '{name}' is installed. {suggest(name, installed)}")
    kind = installed[name].load()
    if not (isinstance(kind, type) and issubclass(kind, Simulator)):
        raise InputError(f"the simulator '{name}' must be a class that extends teamsmith.extend.Simulator")
    for option in (options or {}).keys() - (known := kind.Options.model_fields).keys():
        raise InputError(f"the simulator '{name}' has no option '{option}'. {suggest(option, known)}".strip())
    try:
        simulator = kind(kind.Options(**(options or {})))
    except ValidationError as error:
        first = error.errors()[0]
        objection = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        raise InputError(f"the option {first['loc'][0]} cannot be {str(first['input'])!r}: {objection}") from None
    simulator.name = name
    return simulator
