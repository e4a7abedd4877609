"""Reads a log of real runs from a CSV file: what was set in each, and what was measured."""

from collections.abc import Mapping
from typing import NamedTuple

from teamsmith.dsl.readers.cells import NO_VALUE, Cell, Numbers, is_summary
from teamsmith.dsl.readers.job_columns import plainly_spelled, with_row_of_units
from teamsmith.dsl.readers.tables import Column, Row, Table, cell_of, cells_of, headed, no_header, possible_tables
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.model.units import PLAIN, describe, parse_unit, si_symbol
from teamsmith.support.errors import listed


class Measurement(NamedTuple):
    settings: dict[str, str]  # as `--set` would take them
    measured: dict[str, float]  # in SI units
    span: Span


class Log(NamedTuple):
    rows: list[Measurement]
    columns: dict[str, Span]  # of the names that it sets or measures
    ignored: list[str]  # headings


def read_log(source: Source, inputs: Mapping[str, str | None], metrics: Mapping[str, str]) -> Log:
    """Each name comes with the unit that the model gives it. An input that is no number has None."""
    problems, units = Problems(), {**inputs, **metrics}
    log = Log([], {}, [])
    with problems.caught():
        table, columns = _table(source, units, metrics)
        rows = [row for row in table.body("runs") if not is_summary(next(cell.text for cell in row if cell.text))]
        numeric = {name: column for name, column in columns.items() if units[name] is not None}
        marks = table.marks_in(cell for column in numeric.values() for cell in cells_of(rows, column))
        readers = {name: _reader(name, column, rows, marks, units[name] or "") for name, column in numeric.items()}
        first = next(number for number, heading in enumerate(table.header) if heading.text)
        for row in (each for each in rows if table.lines_up(each, first, problems)):
            with problems.caught():
                cells = {name: cell_of(row, column) for name, column in columns.items()}
                log.rows.append(_measurement(cells, readers, metrics, row[-1].span))
        used = {column.number for column in columns.values()}
        log.ignored.extend(each.text for number, each in enumerate(table.header) if each.text and number not in used)
        log.columns.update((name, column.heading.span) for name, column in columns.items())
    problems.stop_if_any_error()
    return log._replace(rows=[row for row in log.rows if row.measured])


def _table(source: Source, units: Mapping[str, object], metrics: Mapping[str, str]) -> tuple[Table, dict[str, Column]]:
    in_any_case = {name.lower(): name for name in units}

    def named(number: int, heading: Cell) -> tuple[str | None, Column]:
        if heading.text in units:  # such as `time_s`, whose end is then no unit
            return heading.text, Column(number, heading, heading.text)
        column = headed(number, plainly_spelled(heading), in_any_case.get)._replace(heading=heading)
        return in_any_case.get(column.key), column

    for table in possible_tables(source, may_have_one_column=True):
        if any(named(0, heading)[0] in metrics for heading in table.header):
            table, columns = with_row_of_units(table), dict[str, Column]()
            for name, column in (named(number, heading) for number, heading in enumerate(table.header)):
                if name and columns.setdefault(name, column) is not column:
                    raise MistakeError(column.heading.span, f"two columns are named for '{name}'", "Rename one.")
            return table, columns
    example = ",".join(f"{name} ({unit})" if unit else name for name, unit in list(metrics.items())[:3])
    raise no_header(source, f"of any metric, such as {listed(list(metrics), 5)}", example, "runs")


def _reader(name: str, column: Column, rows: list[Row], marks: str, unit: str) -> Numbers:
    dimension, span, example = parse_unit(unit).dimension, column.heading.span, f"Head it: {name} ({unit})"
    if column.unit and column.unit.dimension != dimension:
        message = f"'{name}' is {describe(dimension)}, but this column is {describe(column.unit.dimension)}"
        raise MistakeError(span, message, example if unit else "Remove its unit.")
    if column.note and not column.unit and dimension != PLAIN:
        raise MistakeError(span, f"'{column.note}' is not a unit", example)
    numbers = Numbers(name, map(plainly_spelled, cells_of(rows, column)), column.unit, marks, dimension)
    if not numbers.has_unit and unit != si_symbol(dimension):
        raise MistakeError(span, f"this column could be in {unit} or in {si_symbol(dimension) or 'shares'}", example)
    return numbers


def _measurement(
    cells: Mapping[str, Cell], readers: Mapping[str, Numbers], metrics: Mapping[str, str], span: Span
) -> Measurement:
    """A metric may be left empty."""
    given = {name: cell for name, cell in cells.items() if cell.text.lower() not in NO_VALUE}
    values = {name: readers[name].in_si(plainly_spelled(cell)) for name, cell in given.items() if name in readers}
    measured, settings = {name: value for name, value in values.items() if name in metrics}, {}
    for name in (name for name in cells if name not in metrics and measured):
        if name not in (values if name in readers else [each for each in cells if cells[each].text]):
            raise MistakeError(span, f"this run has no value for '{name}'", "Fill it in, or remove the row.")
        word = cells[name].text.lower() if cells[name].text.lower() in ("true", "false") else cells[name].text
        settings[name] = f"{values[name]!r} {si_symbol(readers[name].dimension)}" if name in values else word
    return Measurement(settings, measured, span)
