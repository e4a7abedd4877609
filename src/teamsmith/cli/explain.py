from typing import Annotated

import typer

import teamsmith
from teamsmith.cli.options import AsJson, Middleware, SimulatorOptions, StudyFile, print_json, simulator_options


def explain(
    study: StudyFile,
    design: Annotated[
        str | None, typer.Option(metavar="ID", help="List this design's single changes, and tell of its worst run.")
    ] = None,
    try_changes: Annotated[
        bool, typer.Option("--try-changes", help="First simulate the single changes that the study lacks.")
    ] = False,
    option: SimulatorOptions = None,
    middleware: Middleware = None,
    as_json: AsJson = False,
) -> None:
    """Say why designs pass or fail, and what each single change would cost and buy."""
    from rich.console import Console
    from rich.padding import Padding

    from teamsmith.cli.progress import progress_bar, resumable

    opened = teamsmith.open_study(study)
    with resumable(), progress_bar() as progress:
        explanation = opened.explain(
            design, try_changes=try_changes, options=simulator_options(option), middleware=middleware, progress=progress
        )
    console = Console(markup=False, highlight=False, emoji=False)
    if as_json:
        print_json(explanation.to_json())
    elif not console.is_terminal:
        typer.echo(explanation)
    else:
        for heading, sentences in explanation.sections():
            console.print(heading, style="bold")
            for sentence in sentences:
                console.print(Padding(console.render_str(sentence), (0, 0, 0, 2), expand=False))
            console.print()
