from typing import Annotated

import typer

from teamsmith.api.errors import InputError, ModelError
from teamsmith.cli import completion
from teamsmith.cli.options import Exit


def format_models(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help=".mission files, folders that hold one, or bundled missions' names.",
            autocompletion=completion.models,
        ),
    ],
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and exit with 1 if any would change.")] = False,
    stdout: Annotated[bool, typer.Option("--stdout", help="Print the result, and leave the file as it is.")] = False,
) -> None:
    """Rewrite models in the canonical layout. Only white space changes."""
    if stdout and (check or len(models) > 1):
        raise InputError("--stdout takes one model, and no --check")
    code = 0
    for model in models:
        try:
            code = max(code, _format(model, check=check, stdout=stdout))
        except InputError as error:
            typer.echo(error if isinstance(error, ModelError) else f"error: {error}", err=True)
            code = Exit.BAD_INPUT
    raise typer.Exit(code)


def _format(model: str, *, check: bool, stdout: bool) -> int:
    from teamsmith.api.editing import format_model

    formatted = format_model(model)
    if stdout:
        typer.echo(formatted.data, nl=False)
    elif not formatted.changed:
        typer.echo(f"{formatted.path} is already formatted")
    elif check:
        typer.echo(f"{formatted.path} would change")
        return Exit.UNFINISHED
    else:
        formatted.write()
        typer.echo(f"Formatted {formatted.path}")
    if formatted.recoded:
        typer.echo(f"warning: {formatted.path} mixed UTF-8 with Windows-1252; the result is all UTF-8", err=True)
    return 0
