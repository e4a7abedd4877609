from typing import Annotated

import typer

import teamsmith
from teamsmith.cli import options


def sensitivity(
    study: options.StudyFile,
    design: options.DesignId = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Seeds for each value.  [default: what fits a few minutes]")
    ] = None,
    samples: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draws of the uncertain constants.  [default: what fits a few minutes]"),
    ] = None,
    option: options.SimulatorOptions = None,
    middleware: options.Middleware = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how far each constant may be off before the choice changes."""
    from teamsmith.cli.progress import progress_bar, resumable

    opened = teamsmith.open_study(study)
    with resumable(), progress_bar() as progress:
        found = opened.sensitivity(
            design,
            repeats=repeats,
            samples=samples,
            options=options.simulator_options(option),
            middleware=middleware,
            workers=workers,
            timeout=timeout,
            progress=progress,
        )
    if as_json:
        options.print_json(found.to_json())
    else:
        typer.echo(found)
