"""What the commands share: arguments, options and exit codes."""

import json
from enum import IntEnum
from typing import Annotated, Any

import typer

import teamsmith
from teamsmith.api.errors import InputError, counted
from teamsmith.cli import completion


class Exit(IntEnum):
    UNFINISHED = 1
    BAD_INPUT = 2
    NOTHING_FEASIBLE = 3
    INTERRUPTED = 130


Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A .mission file, a folder that holds one, or a bundled mission's name.",
        autocompletion=completion.models,
    ),
]
StudyFile = Annotated[str, typer.Argument(metavar="STUDY", help="A study file that `explore` has made.")]
Picks = Annotated[
    list[str] | None,
    typer.Option("--pick", metavar="NAME[,NAME...]", help="Keep the designs with these members or algorithms."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Fix a parameter or condition, or override a constant."),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Simulator = Annotated[
    str, typer.Option(metavar="NAME", help="embedded, gazebo, moos, ros or ns2.", autocompletion=completion.simulators)
]
SimulatorOptions = Annotated[
    list[str] | None, typer.Option("--option", metavar="NAME=VALUE", help="One of the simulator's own options.")
]
Timeout = Annotated[
    str | None, typer.Option(metavar="T", help="The most wall time for one run.  [default: 60s if embedded]")
]
Workers = Annotated[int | None, typer.Option(metavar="N", help="How many runs go on at a time.")]
DesignId = Annotated[str | None, typer.Option(metavar="ID", help="A design's id, or the start of it.")]
IdStudy = Annotated[
    str | None, typer.Option(metavar="FILE", help="A study in which to look that id up, in a large space.")
]
Top = Annotated[int, typer.Option(metavar="N", min=0, help="Rows to show; 0 shows all. JSON always has all.")]
Middleware = Annotated[
    str | None,
    typer.Option(metavar="HOW", help="Run the algorithm in its own process: stdio, activemq or stomp://HOST:PORT."),
]
Record = Annotated[str | None, typer.Option(metavar="FOLDER", help="Keep each run's messages there, for `rescore`.")]
WithUsage = Annotated[bool, typer.Option("--usage", help="Measure its CPU time, memory and real-time factor.")]
WithLog = Annotated[bool, typer.Option("--log", help="Show what happened, and when.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace a file that teamsmith did not write, or that was edited.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def load_mission(
    model: str, picks: list[str] | None, settings: list[str] | None, *, quiet: bool = False
) -> "teamsmith.Mission":
    mission = teamsmith.load(model, pick=picks or (), set=by_name(settings, "--set", "speed=2m/s"))
    for warning in () if quiet else mission.warnings:
        typer.echo(warning, err=True)
    return mission


def simulator_options(options: list[str] | None) -> dict[str, str]:
    return by_name(options, "--option", "patience=60")


def by_name(pairs: list[str] | None, flag: str, example: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs or ():
        name, _, value = pair.partition("=")
        if not name.strip() or not value.strip():
            raise InputError(f"{flag} takes NAME=VALUE, as in {flag} {example}, not '{pair}'")
        values[name.strip()] = value.strip()
    return values


def print_json(document: Any) -> None:
    typer.echo(json.dumps(document, indent=2, allow_nan=False))


def how_many_designs(mission: "teamsmith.Mission") -> str:
    count = counted(mission.design_count, "design")
    count = count if mission.exact else f"about {count} (an estimate from a sample)"
    return count + (f", each with any {' and '.join(mission.continuous)}" if mission.continuous else "")
