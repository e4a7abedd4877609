import json
import sys

import typer

import teamsmith
from teamsmith.cli.options import AsJson, Exit, StudyFile, Top


def rank(study: StudyFile, top: Top = 10, as_json: AsJson = False) -> None:
    """Rank the designs in a study."""
    finish_with_ranking(teamsmith.open_study(study).rank(), top, as_json)


def finish_with_ranking(ranking: "teamsmith.Ranking", top: int, as_json: bool) -> None:
    from teamsmith.cli.ranking_view import print_warnings, show_ranking

    if as_json:
        _print_ranking_json(ranking)
    else:
        show_ranking(ranking, top)
    print_warnings(ranking)
    if ranking.best is None:
        raise typer.Exit(Exit.NOTHING_FEASIBLE)


def _print_ranking_json(ranking: "teamsmith.Ranking") -> None:
    """One design to a line, written as it is read, so that a large ranking needs little memory."""
    sys.stdout.write('{"ranking": [')
    for place, entry in enumerate(ranking.entries):
        sys.stdout.write(("," if place else "") + "\n" + json.dumps(entry.to_json(), allow_nan=False))
    sys.stdout.write("\n], " + json.dumps(ranking.summary_json(), allow_nan=False)[1:] + "\n")
