from typing import Annotated

import typer

import teamsmith


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", help="Changes nothing; editors pass it.")] = False,
) -> None:
    """Serve an editor, over standard input and output. Runs none of a model's Python."""
    from teamsmith.api.editing import serve_editor

    if not serve_editor(teamsmith.__version__):
        raise typer.Exit(1)
