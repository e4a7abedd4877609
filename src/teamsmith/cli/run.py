from typing import Annotated

import typer

import teamsmith
from teamsmith.cli import options


def run(
    model: options.Model,
    design: options.DesignId = None,
    study: options.IdStudy = None,
    seed: options.Seed = 0,
    pick: options.Picks = None,
    settings: options.Settings = None,
    simulator: options.Simulator = "embedded",
    option: options.SimulatorOptions = None,
    middleware: options.Middleware = None,
    record: options.Record = None,
    log: options.WithLog = False,
    usage: options.WithUsage = False,
    timeout: Annotated[str, typer.Option(metavar="T", help="The most wall time for the run.")] = "inf",
    as_json: options.AsJson = False,
) -> None:
    """Simulate one design: the default, changed by --pick and --set, unless --design names one."""
    mission = options.load_mission(model, pick, settings)
    result = mission.run(
        mission.design(design, study=study),
        seed=seed,
        simulator=simulator,
        options=options.simulator_options(option),
        middleware=middleware,
        record=record,
        usage=usage,
        timeout=timeout,
    )
    finish_with_run(result, mission, log, as_json)


def finish_with_run(result: "teamsmith.Run", mission: "teamsmith.Mission", log: bool, as_json: bool) -> None:
    from teamsmith.cli.display import show_run

    if as_json:
        options.print_json(result.to_json())
    else:
        show_run(result, mission, with_log=log)
    if result.status != "ok":
        typer.echo(f"error: the run failed at {result.simulated_seconds:g} s: {result.error}", err=True)
        raise typer.Exit(options.Exit.UNFINISHED)
