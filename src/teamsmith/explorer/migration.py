"""Opens studies of earlier formats."""

import json
import math
import re
import sqlite3

from teamsmith.model.units import parse_unit

_SECONDS = parse_unit("s").dimension


def from_format_1(connection: sqlite3.Connection, *, in_place: bool) -> None:
    """A reader sees the new form through a view, and leaves the file as it is."""
    connection.create_function("with_unmet_goals", 2, _with_unmet_goals, deterministic=True)
    connection.executescript(
        "BEGIN; UPDATE runs SET result = with_unmet_goals(result, log); PRAGMA user_version = 2; COMMIT;"
        if in_place
        else "CREATE TEMP VIEW runs AS SELECT number, identity, seed, design, standing, final, "
        "with_unmet_goals(result, log) AS result, log FROM main.runs"
    )


def _with_unmet_goals(result: str, log: str) -> str:
    """Format 1 has them only in the log, and gives their times as the mission's duration."""
    run, progress = json.loads(result), {}
    for _, goal, event, detail in json.loads(log):
        if event in ("missed", "violated"):
            done = re.match(r"(\d+) of ([1-9]\d*) |([\d.]+)% covered", detail)
            progress[goal] = 0.0 if not done else float(done[3]) / 100 if done[3] else int(done[1]) / int(done[2])

    def is_censored(name: str, value: float) -> bool:
        if name.endswith(".time") and name in run["readings"]:
            return name.removesuffix(".time") in progress
        unit = parse_unit(run["units"].get(name, ""))
        return unit.dimension == _SECONDS and math.isclose(value * float(unit.factor), run["simulated_seconds"])

    values = (run["metrics"] | run["readings"]).items() if progress else ()
    censored = {name: math.inf for name, value in values if is_censored(name, value)}
    return json.dumps({**run, "censored": censored, "progress": progress})
