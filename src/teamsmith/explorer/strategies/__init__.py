"""Ways to pick the next designs to simulate. Each is found by its name in the entry point group below."""

from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import TypeAlias, cast

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.strategies.contract import SearchOptions, Strategy
from teamsmith.support.errors import InputError, suggest

Maker: TypeAlias = Callable[[Candidates, SearchOptions], Strategy]

_GROUP = "teamsmith.strategies"
BUILT_IN = {
    "exhaustive": "listing:exhaustive",
    "random": "listing:random_order",
    "anneal": "anneal:Anneal",
    "guided": "guided:Guided",
    "cheapest": "cheapest:Cheapest",
    "pareto": "guided:Pareto",
    "tpe": "tpe:Tpe",
}


def find_strategy(name: str) -> Maker:
    """Only the one that is asked for is imported."""
    if name in BUILT_IN:
        return cast(Maker, EntryPoint(name, f"{__name__}.{BUILT_IN[name]}", _GROUP).load())
    installed = {entry.name: entry for entry in entry_points(group=_GROUP)}
    if name not in installed:
        raise InputError(f"there is no strategy '{name}'. {suggest(name, ('auto', *BUILT_IN, *installed))}")
    try:
        return cast(Maker, installed[name].load())
    except Exception as error:
        raise InputError(f"the strategy '{name}' cannot be loaded: {type(error).__name__}: {error}") from error
