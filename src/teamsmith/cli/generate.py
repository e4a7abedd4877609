from typing import Annotated

import typer

from teamsmith.cli import completion
from teamsmith.cli.options import AsJson, DesignId, Force, IdStudy, Model, Picks, Settings, load_mission, print_json

_SAID = {
    "written": "Wrote {}",
    "unchanged": "{} is up to date",
    "kept": "Kept {} as it is, since it was edited or the model reads it. For a fresh one, name a folder with -o.",
    "removed": "Removed {}, which was from an earlier run",
}


def generate(
    model: Model,
    target: Annotated[
        str,
        typer.Option(metavar="T", help=completion.one_of(completion.TARGETS), autocompletion=completion.targets),
    ],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the files.  [default: beside the model]"),
    ] = None,
    design: DesignId = None,
    study: IdStudy = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For a layout's world, and the run that routes show.")] = 0,
    pick: Picks = None,
    settings: Settings = None,
    templates: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="A folder with templates of your own.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write algorithm stubs, a simulator's files, routes or flight plans. A file that has been edited is kept."""
    mission = load_mission(model, pick, settings, quiet=True)
    generated = mission.generate(
        target, output, design=mission.design(design, study=study), seed=seed, templates=templates, force=force
    )
    if generated.omissions:
        typer.echo("\n  ".join(["warning: these files cannot express", *generated.omissions]), err=True)
    if as_json:
        files = {str(path): outcome for path, outcome in generated.files.items()}
        print_json({"files": files, "omissions": generated.omissions})
        return
    for path, outcome in generated.files.items():
        typer.echo(_SAID[outcome].format(path))
