import typer

from teamsmith.cli.options import AsJson, print_json


def doctor(as_json: AsJson = False) -> None:
    """Say which simulators and extras are usable, and how to get the rest."""
    from teamsmith.api.checkup import checkup

    groups = checkup()
    if as_json:
        print_json({title: [status._asdict() for status in group] for title, group in groups.items()})
        return
    width = max(len(status.name) for group in groups.values() for status in group)
    for title, group in groups.items():
        typer.echo(title.capitalize())
        for status in group:
            typer.echo(f"  {status.name:{width}}  {'usable ' if status.usable else 'missing'}  {status.detail}")
            if status.advice:
                typer.echo(f"  {'':{width + 9}}  {status.advice}")
