from pathlib import Path
from typing import Annotated

import typer

import teamsmith
from teamsmith.cli.options import (
    AsJson,
    Force,
    Middleware,
    Simulator,
    SimulatorOptions,
    StudyFile,
    by_name,
    print_json,
    simulator_options,
)


def replay(
    study: StudyFile,
    design: Annotated[
        str | None, typer.Option(metavar="ID", help="A design's id, or the start of it.  [default: the best]")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The run's seed.  [default: the design's first, or its worst if it does not pass]"
        ),
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="The run with this value of a condition.")
    ] = None,
    simulator: Simulator = "embedded",
    option: SimulatorOptions = None,
    middleware: Middleware = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="The page to write.  [default: STUDY-DESIGN.html]"),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Simulate a run again, and write it as an animation in one HTML file."""
    conditions = by_name(settings, "--set", "weather=rain")
    replayed = teamsmith.open_study(study).replay(
        design,
        seed=seed,
        conditions=conditions,
        simulator=simulator,
        options=simulator_options(option),
        middleware=middleware,
    )
    output = output or f"{Path(study).stem}-{replayed.run.design.id}.html"
    replayed.save(output, force=force)
    if as_json:
        print_json({"file": output, "run": replayed.run.to_json()})
    else:
        typer.echo(f"Wrote {output}: design {replayed.run.design.id}, seed {replayed.run.seed}. Open it in a browser.")
