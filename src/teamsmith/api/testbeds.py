"""Puts a mission on a simulator, as a command's options ask."""

import os
from collections.abc import Mapping
from pathlib import Path

from teamsmith.model.errors import InputError
from teamsmith.model.mission import Mission
from teamsmith.simulators.registry import find_simulator
from teamsmith.simulators.runtime.testbed import MissionTestbed


def make_testbed(
    mission: Mission,
    simulator: str,
    options: Mapping[str, object] | None = None,
    middleware: str | None = None,
    record: str | os.PathLike[str] | None = None,
) -> MissionTestbed:
    folder = None if record is None else Path(record).absolute()
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"cannot record in {record}: it is not a folder")
    return MissionTestbed(mission, find_simulator(simulator, options), None, middleware, folder)
