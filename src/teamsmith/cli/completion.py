"""What the shell offers at a tab. Built-in names are listed here, because loading their modules would delay it."""

from pathlib import Path

STRATEGIES = ("auto", "exhaustive", "random", "anneal", "guided", "cheapest", "pareto", "tpe")
_SIMULATORS_TARGETS = ("gazebo", "moos", "ros", "ros2", "webots", "argos", "ns2")
TARGETS = ("python", "middleware", *_SIMULATORS_TARGETS, "geojson", "qgc", "uvl", "templates")


def one_of(names: tuple[str, ...]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}."


def models(incomplete: str) -> list[str]:
    """Given nothing, the shell completes paths itself, and does it better."""
    from teamsmith.api.editing import bundled_names

    bundled = [name for name in bundled_names() if name.startswith(incomplete)]
    if not bundled:
        return []
    here = [path for path in Path().iterdir() if not path.name.startswith(".")]
    fitting = (path for path in here if path.is_dir() or path.suffix == ".mission")
    return bundled + [f"{path.name}/" if path.is_dir() else path.name for path in fitting]


def strategies() -> list[str]:
    return [*STRATEGIES, *_installed("teamsmith.strategies")]


def targets() -> list[str]:
    return list(TARGETS)


def simulators() -> list[str]:
    return _installed("teamsmith.simulators")


def _installed(group: str) -> list[str]:
    from importlib.metadata import entry_points

    return sorted(entry_points(group=group).names)
