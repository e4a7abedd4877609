"""Writes runs as JSON or CSV, and flattens results into a table."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TextIO, TypeAlias

Rows: TypeAlias = Callable[[], Iterable[dict[str, Any]]]  # can be read twice, so that none need be kept in memory
Table: TypeAlias = tuple[list[str], Iterator[list[Any]]]  # headings, and rows of cells

_FIXED = ("design", "algorithm", "selected", "seed", "simulator", "simulated_seconds", "status", "error", "units")
_NESTED = ("parameters", "conditions", "metrics", "readings", "usage")
_ID = re.compile(r"[0-9a-f]{12}")
_LONGEST_HEADER = 1_000_000


def write_json(rows: Rows, out: TextIO) -> None:
    out.write("[")
    for index, row in enumerate(rows()):
        out.write(("," if index else "") + "\n" + json.dumps(row))
    out.write("\n]\n")


def as_table(rows: Rows, plain: Sequence[str], nested: Sequence[str]) -> Table:
    """A column for each plain key, then for each name in the nested ones: `metrics.seed` if `seed` is not unique."""
    found = {(part, name): None for row in rows() for part in nested for name in row.get(part, ())}
    columns = sorted(found, key=lambda column: nested.index(column[0]))
    uses = Counter([*plain, *(name for _, name in columns)])
    cells = ([*map(row.get, plain), *(row.get(part, {}).get(name) for part, name in columns)] for row in rows())
    return [*plain, *(f"{part}.{name}" if uses[name] > 1 else name for part, name in columns)], cells


def write_csv(rows: Rows, out: TextIO, *, superseded: bool) -> None:
    def as_text() -> Iterator[dict[str, Any]]:
        for row in rows():
            units = "; ".join(f"{name}: {unit}" for name, unit in row["units"].items())
            yield row | {"selected": " ".join(row["selected"]), "units": units}

    older = ("superseded", "results_version") if superseded and any("superseded" in row for row in rows()) else ()
    headings, cells = as_table(as_text, (*_FIXED, *older), _NESTED)
    csv.writer(out, lineterminator="\n").writerows(map(_as_cell, row) for row in chain([headings], cells))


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
