"""Choose a robot team before buying one. Start with `teamsmith.load`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from teamsmith.support.version import VERSION

if TYPE_CHECKING:
    from teamsmith.api.errors import InputError, ModelError, TeamsmithError
    from teamsmith.api.importing import import_model
    from teamsmith.api.mission import Mission, load
    from teamsmith.api.results import Design, Ranking, Run
    from teamsmith.api.starter import new
    from teamsmith.api.study import Study, open_study

__version__ = VERSION

__all__ = [
    "Design",
    "InputError",
    "Mission",
    "ModelError",
    "Ranking",
    "Run",
    "Study",
    "TeamsmithError",
    "import_model",
    "load",
    "new",
    "open_study",
]

# Names load on first use, so that `teamsmith --help` imports nothing heavy.
_HOMES = {
    "errors": ("InputError", "ModelError", "TeamsmithError"),
    "importing": ("import_model",),
    "mission": ("Mission", "load"),
    "results": ("Design", "Ranking", "Run"),
    "starter": ("new",),
    "study": ("Study", "open_study"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"teamsmith.api.{module}"), name)
    raise AttributeError(f"module 'teamsmith' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
