from pathlib import Path
from typing import Annotated

import typer

import teamsmith
from teamsmith.cli.options import AsJson, StudyFile, print_json


def report(
    study: StudyFile,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="[default: the study's name, with .html]")
    ] = None,
    no_replay: Annotated[
        bool, typer.Option("--no-replay", help="Leave out the best design's replay, so that nothing is simulated.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a report: one HTML file that works offline."""
    opened = teamsmith.open_study(study)
    output = output or f"{Path(study).stem}.html"
    opened.report(output, replay=not no_replay)
    if as_json:
        print_json({"file": output})
    else:
        typer.echo(f"Wrote {output}. Open it in a browser.")
