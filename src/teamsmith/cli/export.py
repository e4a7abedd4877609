from typing import Annotated

import typer

import teamsmith
from teamsmith.cli.options import Force, StudyFile


def export(
    study: StudyFile,
    format: Annotated[
        str | None, typer.Option(metavar="json|csv", help="The format.  [default: csv for a .csv file, or json]")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write.  [default: standard output]"),
    ] = None,
    superseded: Annotated[
        bool, typer.Option("--superseded", help="Add the runs of earlier models, and failed attempts.")
    ] = False,
    force: Force = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Write every run in a study."""
    teamsmith.open_study(study).export(
        output, format=format or ("json" if as_json else None), superseded=superseded, force=force
    )
