import shlex
from typing import Annotated

import typer

import teamsmith


def new(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where to write it.")],
    source: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="Copy this bundled mission instead.")
    ] = None,
) -> None:
    """Write a small working mission and algorithm to start from."""
    model = teamsmith.new(folder, source)
    beside = model.with_name("algorithms.py") if source is None else "the files that go with it"
    typer.echo(f"Wrote {model} and {beside}.\nNext: teamsmith explore {shlex.quote(folder)}")
