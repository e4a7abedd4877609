"""Finds out what this machine can use."""

from importlib.metadata import PackageNotFoundError, version

from teamsmith.middleware.activemq import broker_status
from teamsmith.programs.network import can_isolate
from teamsmith.programs.status import Status, extra_advice
from teamsmith.simulators.registry import find_simulator, installed_simulators
from teamsmith.support.errors import RefusedError

_EXTRAS = {"cluster": "distributed", "nlopt": "nlopt", "tpe": "optuna", "uvl": "uvlparser"}


def checkup() -> dict[str, list[Status]]:
    """It starts no simulator, and connects to nothing."""
    return {
        "simulators": [_simulator(name) for name in sorted(installed_simulators())],
        "others": [broker_status(), _isolation(), *(_extra(*each) for each in _EXTRAS.items())],
    }


def _simulator(name: str) -> Status:
    try:
        return find_simulator(name).status()
    except RefusedError as error:
        return Status(name, False, str(error))
    except Exception as error:  # a broken plug-in must not hide the rest
        return Status(name, False, f"it cannot be loaded: {error}")


def _isolation() -> Status:
    if can_isolate():
        return Status("isolation", True, "Gazebo and MOOS-IvP run in a network of their own")
    advice = (
        "Confining them needs Linux with unprivileged user namespaces: `unshare -rn true` must work. "
        "To run them all the same, give --option unconfined=true."
    )
    return Status("isolation", False, "Gazebo and MOOS-IvP are refused: they would listen on every interface", advice)


def _extra(name: str, package: str) -> Status:
    try:
        return Status(name, True, f"{package} {version(package)}")
    except PackageNotFoundError:
        return Status(name, False, f"{package} is not installed", extra_advice(name))
