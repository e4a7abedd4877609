from typing import Annotated

import typer

import teamsmith
from teamsmith.cli.options import (
    AsJson,
    DesignId,
    Exit,
    IdStudy,
    Middleware,
    Model,
    Picks,
    Record,
    Seed,
    Settings,
    Simulator,
    SimulatorOptions,
    WithLog,
    WithUsage,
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
    middleware: Middleware = None,
    record: Record = None,
    log: WithLog = False,
    usage: WithUsage = False,
    timeout: Annotated[str, typer.Option(metavar="T", help="The most wall time for the run.")] = "inf",
    as_json: AsJson = False,
) -> None:
    """Simulate one design: the default, changed by --pick and --set, unless --design names one."""
    mission = load_mission(model, pick, settings)
    result = mission.run(
        mission.design(design, study=study),
        seed=seed,
        simulator=simulator,
        options=simulator_options(options),
        middleware=middleware,
        record=record,
        usage=usage,
        timeout=timeout,
    )
    finish_with_run(result, mission, log, as_json)


def finish_with_run(result: "teamsmith.Run", mission: "teamsmith.Mission", log: bool, as_json: bool) -> None:
    from teamsmith.cli.display import show_run

    if as_json:
        print_json(result.to_json())
    else:
        show_run(result, mission, with_log=log)
    if result.status != "ok":
        typer.echo(f"error: the run failed at {result.simulated_seconds:g} s: {result.error}", err=True)
        raise typer.Exit(Exit.UNFINISHED)
