import shlex
from dataclasses import asdict
from typing import Annotated

import typer

import teamsmith
from teamsmith.api.errors import counted, whole_in_json
from teamsmith.cli.options import AsJson, Force, print_json


def import_model(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An ATLAS model (XMI) or a UVL feature model.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="OUT.mission", help="The mission to write.")],
    fixed: Annotated[bool, typer.Option("--fixed", help="Read a generated ATLAS variant as one design.")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make a mission from another tool's model, and list what could not be carried over."""
    imported = teamsmith.import_model(file, output, fixed=fixed, force=force)
    mission = imported.mission
    for omission in imported.omissions:
        typer.echo(f"{omission.file}:{omission.line}:{omission.column}: warning: {omission.message}", err=True)
    for assumption in imported.assumptions:
        typer.echo(f"{assumption.file}:{assumption.line}:{assumption.column}: assumed: {assumption.message}", err=True)
    for hint in imported.hints:
        typer.echo(f"hint: {hint}", err=True)
    if as_json:
        print_json(
            {
                "file": str(mission.path),
                "configurations": whole_in_json(mission.configuration_count),
                "designs": whole_in_json(mission.design_count),
                "omissions": [asdict(omission) for omission in imported.omissions],
                "renames": dict(imported.renames),
                "assumptions": [asdict(assumption) for assumption in imported.assumptions],
                "hints": list(imported.hints),
                "code": [str(path) for path in imported.code],
            }
        )
        return
    notes = f" Its first lines list {counted(len(imported.renames), 'changed name')}." if imported.renames else ""
    typer.echo(f"Wrote {mission.path}: {counted(mission.configuration_count, 'configuration')}.{notes}")
    for path in imported.code:
        typer.echo(f"Its algorithm is in {path}, for you to improve.")
    if imported.code:
        typer.echo(f"Next: teamsmith explore {shlex.quote(str(mission.path))}")
