from typing import Annotated

import typer

from teamsmith.cli.options import (
    AsJson,
    DesignId,
    Exit,
    IdStudy,
    Model,
    Picks,
    Seed,
    Settings,
    Simulator,
    SimulatorOptions,
    load_mission,
    print_json,
    simulator_options,
)


def run(
    model: Model,
    design: DesignId = None,
    study: IdStudy = None,
    seed: Seed = 0,
    pick: Picks = None,
    settings: Settings = None,
    simulator: Simulator = "embedded",
    options: SimulatorOptions = None,
    log: Annotated[bool, typer.Option("--log", help="Show what happened, and when.")] = False,
    as_json: AsJson = False,
) -> None:
    """Simulate one design: the default, changed by --pick and --set, unless --design names one."""
    from teamsmith.cli.display import show_run

    mission = load_mission(model, pick, settings)
    result = mission.run(
        mission.design(design, study=study), seed=seed, simulator=simulator, options=simulator_options(options)
    )
    if as_json:
        print_json(result.to_json())
    else:
        show_run(result, mission, with_log=log)
    if result.status != "ok":
        typer.echo(f"error: the run failed at {result.simulated_seconds:g} s: {result.error}", err=True)
        raise typer.Exit(Exit.UNFINISHED)
