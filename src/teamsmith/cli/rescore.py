from typing import Annotated

import typer

from teamsmith.cli.options import AsJson, Model, Settings, WithLog, load_mission
from teamsmith.cli.run import finish_with_run


def rescore(
    model: Model,
    recording: Annotated[str, typer.Argument(metavar="RECORDING", help="A file that --record has written.")],
    settings: Settings = None,
    log: WithLog = False,
    as_json: AsJson = False,
) -> None:
    """Work out the model's metrics again from a recorded run, without simulating."""
    mission = load_mission(model, None, settings)
    finish_with_run(mission.rescore(recording), mission, log, as_json)
