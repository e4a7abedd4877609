"""Writes runs as JSON or CSV."""

import csv
import json
from collections.abc import Callable, Iterable
from typing import Any, TextIO, TypeAlias

Rows: TypeAlias = Callable[[], Iterable[dict[str, Any]]]  # can be read twice, so that none need be kept in memory

_NESTED = ("parameters", "conditions", "metrics", "readings", "usage")


def write_json(rows: Rows, out: TextIO) -> None:
    out.write("[")
    for index, row in enumerate(rows()):
        out.write(("," if index else "") + "\n" + json.dumps(row))
    out.write("\n]\n")


def write_csv(rows: Rows, out: TextIO) -> None:
    fixed = ("design", "algorithm", "selected", "seed", "simulator", "simulated_seconds", "status", "error", "units")
    columns: dict[tuple[str, str], None] = {}
    superseded = False
    for row in rows():
        columns |= {(part, name): None for part in _NESTED for name in row.get(part, ())}
        superseded |= "superseded" in row
    plain = [*fixed, *["superseded"] * superseded]
    nested = sorted(columns, key=lambda column: _NESTED.index(column[0]))
    names = [*plain, *(name for _, name in nested)]
    writer = csv.writer(out, lineterminator="\n")
    headers = (f"{part}.{name}" if names.count(name) > 1 else name for part, name in nested)
    writer.writerow(map(_as_cell, (*plain, *headers)))
    for row in rows():
        row["selected"] = " ".join(row["selected"])
        row["units"] = "; ".join(f"{name}: {unit}" for name, unit in row["units"].items())
        cells = (*(row.get(name) for name in plain), *(row.get(part, {}).get(name) for part, name in nested))
        writer.writerow(map(_as_cell, cells))


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


WRITERS = {"json": write_json, "csv": write_csv}
