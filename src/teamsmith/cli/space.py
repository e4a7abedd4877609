from typing import Annotated, Any

import typer

from teamsmith.api.errors import InputError, counted, whole_in_json
from teamsmith.cli.options import AsJson, Model, Picks, Seed, Settings, how_many_designs, load_mission, print_json

_MOST_LISTED = 100_000


def space(
    model: Model,
    list_all: Annotated[bool, typer.Option("--list", help="List every design.")] = False,
    sample: Annotated[int | None, typer.Option(metavar="N", help="List N designs drawn at random.")] = None,
    seed: Seed = 0,
    pick: Picks = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Count the valid designs, and list them."""
    from teamsmith.api.mission import shown_units
    from teamsmith.api.results import describe

    mission = load_mission(model, pick, settings)
    if list_all and sample is None and mission.design_count > _MOST_LISTED:
        raise InputError(f"{mission.design_count:,} designs are too many to list. Use --sample N, or --pick some.")
    designs = mission.sample(sample, seed=seed) if sample is not None else mission.designs() if list_all else None
    if as_json:
        counts = {
            "configurations": whole_in_json(mission.configuration_count),
            "designs": whole_in_json(mission.design_count),
        }
        continuous = {"continuous": mission.continuous} if mission.continuous else {}
        listing: dict[str, Any] = {} if designs is None else {"list": [design.to_json() for design in designs]}
        print_json({**counts, "exact": mission.exact, **continuous, **listing})
        return
    configurations = ("" if mission.exact else "about ") + counted(mission.configuration_count, "configuration")
    typer.echo(f"{configurations}, {how_many_designs(mission)}")
    for design in designs or ():
        typer.echo(f"{design.id}  {describe(design, shown_units(mission))}")
