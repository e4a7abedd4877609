from typing import Annotated

import typer

from teamsmith.cli import completion, options
from teamsmith.cli.rank import finish_with_ranking


def explore(
    model: options.Model,
    study: Annotated[
        str | None, typer.Option(metavar="FILE", help="Where runs are kept.  [default: NAME.study]")
    ] = None,
    strategy: Annotated[
        str,
        typer.Option(metavar="S", help=completion.one_of(completion.STRATEGIES), autocompletion=completion.strategies),
    ] = "auto",
    budget: Annotated[int | None, typer.Option(metavar="N", help="The most designs to simulate.")] = None,
    time: Annotated[str | None, typer.Option(metavar="T", help="The most wall time, such as 90s or 10min.")] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="How many seeds each design is run with.")] = 1,
    final_repeats: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most seeds that settling adds to a design, or 0.  [default: 1000]"),
    ] = None,
    seed: options.Seed = 0,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many runs go on at a time.  [default: all cores]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Dask scheduler's workers, not here.")
    ] = None,
    batch: Annotated[int, typer.Option(metavar="N", help="Designs that a learning strategy picks at a time.")] = 1,
    timeout: options.Timeout = None,
    pick: options.Picks = None,
    settings: options.Settings = None,
    simulator: options.Simulator = "embedded",
    option: options.SimulatorOptions = None,
    middleware: options.Middleware = None,
    record: options.Record = None,
    temperature: Annotated[
        float | None, typer.Option(metavar="X", help="For anneal, the starting temperature.")
    ] = None,
    cooling: Annotated[float | None, typer.Option(metavar="X", help="For anneal, the share kept each step.")] = None,
    neighbourhood: Annotated[float | None, typer.Option(metavar="X", help="For anneal, how fast it narrows.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Go on with a study whose model has moved and changed.")
    ] = False,
    top: options.Top = 10,
    as_json: options.AsJson = False,
) -> None:
    """Search the designs, store the runs and rank them. Run again, it resumes."""
    from teamsmith.cli.progress import progress_bar, resumable

    mission = options.load_mission(model, pick, settings)
    anneal = {"temperature": temperature, "cooling": cooling, "neighbourhood": neighbourhood}
    with resumable(), progress_bar() as progress:
        explored = mission.explore(
            study,
            strategy=strategy,
            budget=budget,
            time=time,
            repeats=repeats,
            final_repeats=final_repeats,
            batch=batch,
            timeout=timeout,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            simulator=simulator,
            options=options.simulator_options(option),
            middleware=middleware,
            record=record,
            anneal={name: value for name, value in anneal.items() if value is not None},
            progress=progress,
            force=force,
        )
    finish_with_ranking(explored.rank(), top, as_json)
