"""Finds simulators by name."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from pydantic import ValidationError

from teamsmith.simulators.contract import Simulator, SimulatorOptions
from teamsmith.support.errors import InputError, suggest


@cache  # looking through the installed packages takes longer than a short run
def installed_simulators() -> Mapping[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="teamsmith.simulators")}


def find_simulator(name: str, options: Mapping[str, object] | None = None) -> Simulator:
    installed = installed_simulators()
    if name not in installed:
        raise InputError(f"no simulator called '{name}' is installed. {suggest(name, installed)}")
    try:
        kind = installed[name].load()
    except Exception as error:
        raise InputError(f"the simulator '{name}' cannot be loaded: {type(error).__name__}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, Simulator) and issubclass(kind.Options, SimulatorOptions)):
        raise InputError(f"the simulator '{name}' must extend Simulator, and any Options must extend SimulatorOptions")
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
