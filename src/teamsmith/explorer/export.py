"""Writes runs as JSON or CSV."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from typing import Any, TextIO, TypeAlias

Rows: TypeAlias = Callable[[], Iterable[dict[str, Any]]]  # can be read twice, so that none need be kept in memory

_FIXED = ("design", "algorithm", "selected", "seed", "simulator", "simulated_seconds", "status", "error", "units")
_NESTED = ("parameters", "conditions", "metrics", "readings", "usage")
_ID = re.compile(r"[0-9a-f]{12}")
_LONGEST_HEADER = 1_000_000


def write_json(rows: Rows, out: TextIO) -> None:
    out.write("[")
    for index, row in enumerate(rows()):
        out.write(("," if index else "") + "\n" + json.dumps(row))
    out.write("\n]\n")


def write_csv(rows: Rows, out: TextIO) -> None:
    columns: dict[tuple[str, str], None] = {}
    superseded = False
    for row in rows():
        columns |= {(part, name): None for part in _NESTED for name in row.get(part, ())}
        superseded |= "superseded" in row
    plain = [*_FIXED, *("superseded", "results_version") * superseded]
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


def is_an_export(file: TextIO) -> bool:
    """Whether it has just the shape that these writers give, which a program that saves it again would change."""
    first = file.readline(_LONGEST_HEADER)
    if first == "[\n":
        return all(line.startswith('{"design": "') or line == "]\n" for line in file)
    if not (first.startswith(",".join(_FIXED)) and first.endswith("\n")) or first.endswith("\r\n"):
        return False
    width = len(next(csv.reader([first])))
    try:
        return all(len(row) == width and _ID.fullmatch(row[0]) for row in csv.reader(file))
    except csv.Error:
        return False


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


WRITERS = {"json": write_json, "csv": write_csv}
