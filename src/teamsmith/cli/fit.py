from typing import Annotated

import typer

from teamsmith.cli import options


def fit(
    model: options.Model,
    log: Annotated[str, typer.Argument(metavar="LOG.csv", help="A row for each real run.")],
    free: Annotated[list[str], typer.Option(metavar="NAME[,NAME...]", help="The constants to fit.")],
    pick: options.Picks = None,
    settings: options.Settings = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The page of plots.  [default: NAME-fit.html]")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Seeds for each row, if chance plays a part.  [default: 8]")
    ] = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Fit constants to measured runs. The model is left as it is."""
    from teamsmith.cli.progress import progress_bar

    mission = options.load_mission(model, pick, settings)
    with progress_bar() as progress:
        found = mission.fit(log, free, repeats=repeats, workers=workers, timeout=timeout, progress=progress)
    output = output or f"{mission.name}-fit.html"
    if as_json:
        options.print_json({**found.to_json(), "file": output})
    else:
        typer.echo(found)
    found.save(output, force=force)  # last, so that a file in the way does not cost the answer
    typer.echo(f"\nWrote {output}, which plots measured against predicted.", err=as_json)
