from pathlib import Path
from typing import Annotated

import typer

import teamsmith
from teamsmith.cli.options import AsJson, Force, StudyFile, print_json


def report(
    study: StudyFile,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The page to write.  [default: the study's name, with .html]"
        ),
    ] = None,
    replay: Annotated[
        bool | None,
        typer.Option(
            "--replay/--no-replay",
            help="Run the model's code if the study has no trace of the best design; or leave the replay out.",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a report: one HTML file that works offline."""
    opened = teamsmith.open_study(study)
    output = output or f"{Path(study).stem}.html"
    opened.report(output, replay=replay, force=force)
    if as_json:
        print_json({"file": output})
    else:
        typer.echo(f"Wrote {output}. Open it in a browser.")
