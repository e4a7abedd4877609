"""A study as rows: for the report's table, and for data frames."""

from collections.abc import Iterable, Mapping
from typing import Any

from teamsmith.explorer.assessment import NEVER
from teamsmith.explorer.explaining.sheet import Row, Sheet
from teamsmith.model.describing import members
from teamsmith.model.run import USAGE_PREFIX, Run
from teamsmith.model.values import tidy
from teamsmith.report.plotting import numbers

_STATUSES = {"met": "passes", "undecided": "undecided", "missed": "misses"}


def design_table(sheet: Sheet) -> dict[str, Any]:
    """Rows are lists, since a large study has many. Each column says what kind of cell it has."""
    criteria, stakes = sheet.criteria, sheet.stakes
    has_teams = any(row.design.selected or row.design.parameters for row in sheet.rows)
    others = [name for name in sheet.units if name not in stakes]
    columns = [
        {"name": "rank", "kind": "rank"},
        {"name": "design", "kind": "id"},
        {"name": "algorithm", "kind": "text"},
        {"name": "team", "kind": "team" if has_teams else "none"},
        *({"name": name, "kind": "figure", "unit": sheet.units[name]} for name in stakes),
        *(
            {"name": each.name, "kind": "margin", "unit": each.unit, "about": each.text}
            for each in criteria.requirements
        ),
        {"name": "seeds", "kind": "figure", "unit": ""},
        *({"name": name, "kind": "figure", "unit": sheet.units[name]} for name in others),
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
            *(_margin(row, each.name) for each in criteria.requirements),
            entry.seeds,
            *(_figure(row, name) for name in others),
        ]

    return {"columns": columns, "rows": list(map(cells, sheet.rows))}


def _figure(row: Row, name: str) -> Any:
    """A value. Where they matter, its interval's half width follows, and then a mark if a goal was never met."""
    if (value := row.ranked.values.get(name)) is None:
        return None
    half = row.ranked.half_widths.get(name, 0.0)
    if name in row.ranked.censored:
        return [*numbers((value, half)), NEVER]
    return numbers((value, half)) if half > 1e-9 * abs(value) else numbers([value])[0]


def _margin(row: Row, name: str) -> list[Any] | None:
    """The margin, the verdict, whether the margin is worth showing, and the chance to pass with its interval."""
    if (margin := row.entry.requirements.get(name)) is None:
        return None
    chances = (round(chance, 3) for chance in (margin.probability, *margin.interval))
    return [*numbers([margin.margin]), margin.verdict, int(not margin.yes_or_no), *chances]


def run_records(runs: Iterable[Run]) -> list[dict[str, Any]]:
    return [
        _joined(
            {
                "design": run.design.id,
                "algorithm": run.design.algorithm,
                "selected": run.design.selected,
                "seed": run.seed,
                "simulator": run.simulator,
                "status": run.status,
                "error": run.error,
                "final": run.final,
            },
            parameters=tidy(run.design.parameters),
            conditions=tidy(run.conditions),
            metrics=run.metrics,
            readings=run.readings | {USAGE_PREFIX + name: value for name, value in run.usage.items()},
        )
        for run in runs
    ]


def design_records(sheet: Sheet) -> list[dict[str, Any]]:
    return [
        _joined(
            {
                "rank": row.entry.rank,
                "design": row.design.id,
                "algorithm": row.design.algorithm,
                "selected": row.design.selected,
                "verdict": row.entry.verdict,
                "feasible": row.entry.feasible,
                "pareto": row.entry.pareto,
                "seeds": row.entry.seeds,
                "error": row.entry.error,
            },
            parameters=tidy(row.design.parameters),
            metrics={name: value for name, value in row.ranked.values.items() if name not in row.design.parameters},
            margins={f"{name}.margin": each.margin for name, each in row.entry.requirements.items()},
            chances={f"{name}.probability": each.probability for name, each in row.entry.requirements.items()},
        )
        for row in sheet.rows
    ]


def _joined(record: dict[str, Any], **parts: Mapping[str, Any]) -> dict[str, Any]:
    """A name that is taken gets its part's in front, as in `metrics.seed`."""
    for part, values in parts.items():
        record |= {f"{part}.{name}" if name in record else name: value for name, value in values.items()}
    return record
