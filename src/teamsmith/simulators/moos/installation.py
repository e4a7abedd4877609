"""Finds MOOS-IvP's programs, which have no package."""

import shutil
from importlib.util import find_spec

from teamsmith.codegen.moos import VEHICLE_APPS
from teamsmith.programs.status import Status, extra_advice, version_in_output
from teamsmith.support.errors import listed

_NEEDED = ("MOOSDB", "pAntler", "pLogger", *VEHICLE_APPS)
_ADVICE = "Build it by the guide at github.com/moos-ivp/moos-ivp, and put its bin folder on PATH."


def moos_status() -> Status:
    missing = [app for app in _NEEDED if not shutil.which(app)]
    if missing:
        lacking = "MOOS-IvP is" if len(missing) == len(_NEEDED) else f"of MOOS-IvP, {listed(missing)} is"
        return Status("moos", False, f"{lacking} not on PATH", _ADVICE)
    if not find_spec("pymoos2"):
        return Status("moos", False, "its client, pymoos2, is not installed", extra_advice("moos"))
    version = version_in_output((shutil.which("pHelmIvP") or "", "--version"), r"Version (\S+)")
    return Status("moos", True, f"MOOS-IvP {version or 'of an unknown version'}")
