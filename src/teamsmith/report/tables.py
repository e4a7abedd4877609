"""A study as rows: for the report's table, and for data frames."""

from collections.abc import Iterable
from typing import Any

from teamsmith.explorer.assessment import NEVER
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.export import Table, as_table
from teamsmith.explorer.wording import shown_margin
from teamsmith.model.criteria import Requirement
from teamsmith.model.describing import members
from teamsmith.model.design import Design
from teamsmith.model.purchase import Line
from teamsmith.model.run import USAGE_PREFIX, Run
from teamsmith.model.values import tidy
from teamsmith.report.plotting import numbers

_STATUSES = {"met": "passes", "undecided": "undecided", "missed": "misses"}


def design_table(results: Results) -> dict[str, Any]:
    """Rows are lists, since a large study has many. Each column says what kind of cell it has."""
    criteria, stakes = results.criteria, results.stakes
    has_teams = any(row.design.selected or row.design.parameters for row in results.rows)
    others = [name for name in results.units if name not in stakes]
    columns = [
        {"name": "rank", "kind": "rank"},
        {"name": "design", "kind": "id"},
        {"name": "algorithm", "kind": "text"},
        {"name": "team", "kind": "team" if has_teams else "none"},
        *({"name": name, "kind": "figure", "unit": results.units[name]} for name in stakes),
        *(
            {"name": each.name, "kind": "margin", "unit": each.shown_unit, "about": each.text}
            for each in criteria.requirements
        ),
        {"name": "seeds", "kind": "figure", "unit": ""},
        *({"name": name, "kind": "figure", "unit": results.units[name]} for name in others),
    ]

    def cells(row: Row) -> list[Any]:
        entry = row.entry
        status = "failed" if entry.error else "front" if entry.pareto else _STATUSES[entry.verdict]
        return [
            [entry.rank, status, *filter(None, [entry.error])],
            row.design.id,
            row.design.algorithm,
            members(row.design, criteria.shown_units),
            *(_figure(row, name) for name in stakes),
            *(_margin(row, each) for each in criteria.requirements),
            entry.seeds,
            *(_figure(row, name) for name in others),
        ]

    lines: dict[Line, int] = {}
    bills = [[lines.setdefault(line, len(lines)) for line in results.bill(row)] for row in results.rows]
    rows = list(map(cells, results.rows))
    return {"columns": columns, "rows": rows, "price": criteria.price, "lines": list(lines), "bills": bills}


def _figure(row: Row, name: str) -> Any:
    """A value. Where they matter, its interval's half width follows, and then a mark if a goal was never met."""
    if (value := row.ranked.values.get(name)) is None:
        return None
    half = row.ranked.half_widths.get(name, 0.0)
    if name in row.ranked.censored:
        return [*numbers((value, half)), NEVER]
    return numbers((value, half)) if half > 1e-9 * abs(value) else numbers([value])[0]


def _margin(row: Row, requirement: Requirement) -> list[Any] | None:
    """The margin, the verdict, whether the margin is worth showing, and the chance to pass with its interval."""
    if (margin := row.entry.requirements.get(requirement.name)) is None:
        return None
    chances = (round(chance, 3) for chance in (margin.probability, *margin.interval))
    return [*numbers([shown_margin(requirement, margin)]), margin.verdict, int(not margin.yes_or_no), *chances]


def flat_runs(runs: Iterable[Run]) -> Table:
    def record(run: Run) -> dict[str, Any]:
        readings = run.readings | {USAGE_PREFIX + name: value for name, value in run.usage.items()}
        return dict(run, **_columns_of(run.design), conditions=tidy(run.conditions), readings=readings, log=None)

    plain = ("design", "algorithm", "selected", "seed", "simulator", "status", "error", "final")
    records = list(map(record, runs))
    return as_table(lambda: records, plain, ("parameters", "conditions", "metrics", "readings"))


def flat_designs(results: Results) -> Table:
    def record(row: Row) -> dict[str, Any]:
        metrics = {name: value for name, value in row.ranked.values.items() if name not in row.design.parameters}
        margins = {f"{name}.margin": each.margin for name, each in row.entry.requirements.items()}
        margins |= {f"{name}.probability": each.probability for name, each in row.entry.requirements.items()}
        return dict(row.entry, **_columns_of(row.design), feasible=row.entry.feasible, metrics=metrics, margins=margins)

    plain = ("rank", "design", "algorithm", "selected", "verdict", "feasible", "pareto", "seeds", "error")
    return as_table(lambda: map(record, results.rows), plain, ("parameters", "metrics", "margins"))


def _columns_of(design: Design) -> dict[str, Any]:
    return design.to_json() | {"selected": design.selected}  # a tuple, which pandas can group by
