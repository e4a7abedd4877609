"""Reads a job list's columns of times, weights and priorities."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from teamsmith.dsl.readers.cells import NO_VALUE, Cell, Numbers
from teamsmith.dsl.readers.job_columns import plainly_spelled
from teamsmith.dsl.readers.tables import Column, Row, Table, cells_of
from teamsmith.dsl.readers.times import (
    CLOCK,
    DATE,
    DAY,
    NUMBER,
    ORDERS,
    Day,
    Moment,
    counted_moment,
    minutes_and_seconds,
    written_moment,
)
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.model.units import MASS, PLAIN, TIME, Dimension

_Value = TypeVar("_Value")

_PRIORITIES = {"low": -1.0, "normal": 0.0, "medium": 0.0, "high": 1.0, "urgent": 2.0}
_TIME_FORMS = "Write a time such as 90 s, 8:05, 8:05:30 PM or 2026-12-31 08:05."


class JobValues:
    """Each method gives values by row, with none for a blank cell or a missing column."""

    def __init__(self, table: Table, columns: dict[str, Column], rows: Sequence[Row], problems: Problems) -> None:
        self._columns, self._problems = columns, problems
        self._cells = {role: cells_of(rows, column) for role, column in columns.items() if role not in ("from", "to")}
        numbers = (cell for cells in self._cells.values() for cell in cells if "." in cell.text or "," in cell.text)
        self._marks = table.marks_in(cell for cell in numbers if ":" not in cell.text)
        self._days: dict[str, Day] = {}
        self.used: set[str] = set()

    def weights(self) -> dict[int, float]:
        return self._each("weight", MASS, lambda cell, numbers: self._amount(cell, numbers, "kg", "lb"))

    def priorities(self) -> dict[int, float]:
        def priority(cell: Cell, numbers: Numbers) -> float:
            hint = f"Write a number, higher for more urgent, or one of: {', '.join(_PRIORITIES)}."
            return _PRIORITIES[word] if (word := cell.text.lower()) in _PRIORITIES else numbers.in_si(cell, hint)

        column = self._columns.get("priority")
        if column and re.search(r"\b[01]\W*(is )?(high|top|most|urgent)", column.note):
            self._problems.error(
                column.heading.span, "a higher priority must be the more urgent", "Negate the numbers."
            )
        return self._each("priority", PLAIN, priority)

    def lengths(self, role: str) -> dict[int, Moment]:
        return self._of_one_kind(self._each(role, TIME, self._length))

    def moments(self, role: str, date_role: str) -> dict[int, Moment]:
        """Clock times take their day from the column of dates, if there is one."""
        moments = self._of_one_kind(self._each(role, TIME, self._moment))
        for cell in self._cells[role] if role == "release" else ():
            if cell.text.lower() in NO_VALUE:
                self._problems.error(cell.span, "this job has no time of release")
        first = next(iter(moments.values()), None)
        if first and all(moment.seconds is None for moment in moments.values()):
            hint = "Add it to the date, or in a column of its own."
            self._problems.error(first.cell.span, f"'{first.cell.text}' has no time of day", hint)
        if first and first.kind == CLOCK and date_role in self._columns:
            dates = self._each(date_role, TIME, self._date)
            for row, moment in moments.items():
                if date := dates.get(row):
                    cell = date.cell._replace(text=f"{date.cell.text} {moment.cell.text}")
                    moments[row] = Moment(cell, DATE, moment.seconds, date.day, moment.zone)
                elif (blank := self._cells[date_role][row]).text.lower() in NO_VALUE:
                    self._problems.error(blank.span, f"this job has no {date_role}")
        return moments

    def _each(self, role: str, dimension: Dimension, read: Callable[[Cell, Numbers], _Value]) -> dict[int, _Value]:
        if role not in self._columns:
            return {}
        self.used.add(role)
        cells = enumerate(self._cells[role])
        filled = {row: plainly_spelled(cell) for row, cell in cells if cell.text.lower() not in NO_VALUE}
        counted = (cell for cell in filled.values() if ":" not in cell.text)
        numbers, values = Numbers(role, counted, self._columns[role].unit, self._marks, dimension), {}
        for row, cell in filled.items():
            with self._problems.caught():
                values[row] = read(cell, numbers)
        return values

    def _of_one_kind(self, moments: dict[int, Moment]) -> dict[int, Moment]:
        first = next(iter(moments.values()), None)
        for (text, span), kind, *_ in moments.values():
            if first and kind != first.kind:
                message = f"'{text}' is {kind}, but {first.cell.span.place_seen_from(span)} has {first.kind}"
                self._problems.error(span, message, "Write the whole column in one way.")
                break
        return moments

    def _amount(self, cell: Cell, numbers: Numbers, *examples: str) -> float:
        amount = numbers.in_si(cell)
        if not numbers.has_unit:
            heading = self._columns[numbers.name].heading
            hint = f"Add the unit, as in {' or '.join(repr(f'{numbers.name} ({unit})') for unit in examples)}."
            if "d" in examples:
                hint += " The last is for a spreadsheet's day serials."
            raise MistakeError(heading.span, f"the numbers under '{heading.text}' have no known unit", hint)
        if amount < 0:
            raise MistakeError(cell.span, f"{numbers.name} is '{cell.text}', but cannot be negative")
        return amount + 0.0

    def _moment(self, cell: Cell, numbers: Numbers) -> Moment:
        column = self._columns[numbers.name]
        if quantity := numbers.quantities.get(cell.text):
            seconds, unit = self._amount(cell, numbers, "s", "min", "d"), quantity.unit or numbers.bare
            return counted_moment(cell, seconds, in_days=bool(unit and unit.factor == DAY))
        if (elapsed := minutes_and_seconds(cell.text)) is not None:
            if re.match("m+(in)?:s", column.note):
                return Moment(cell, NUMBER, elapsed)
            # Handling takes seconds as often as minutes, so 0:30 is in doubt there too.
            is_short = column.unit.factor < 3600 if column.unit else numbers.name in ("load", "unload")
            if is_short and not re.match("h+:m", column.note):
                message = f"'{column.heading.text}' does not say whether its times are h:mm or mm:ss"
                hint = f"Head it '{numbers.name} (mm:ss)' or '{numbers.name} (h:mm)'."
                raise MistakeError(column.heading.span, message, hint)
        return self._written(cell, numbers.name, _TIME_FORMS)

    def _length(self, cell: Cell, numbers: Numbers) -> Moment:
        if cell.text in numbers.quantities:
            return Moment(cell, NUMBER, self._amount(cell, numbers, "s", "min"))
        if not re.fullmatch("[0-9]+:[0-9:.,]+", cell.text):
            hint = "Write one such as 90 s or 0:01:30. If the column holds something else, rename it."
            raise MistakeError(cell.span, f"{numbers.name} is '{cell.text}', which is not a length of time", hint)
        return self._moment(cell, numbers)

    def _date(self, cell: Cell, numbers: Numbers) -> Moment:
        is_serial = re.fullmatch("[2-9][0-9]{4}", cell.text)
        hint = "Write a date such as 2026-12-31."
        date = (
            counted_moment(cell, int(cell.text) * DAY, True) if is_serial else self._written(cell, numbers.name, hint)
        )
        if not date.day:
            raise MistakeError(cell.span, f"'{cell.text}' is not a date", hint)
        return date

    def _written(self, cell: Cell, role: str, hint: str) -> Moment:
        moment, note = written_moment(cell, self._days), self._columns[role].note
        if not moment:
            raise MistakeError(cell.span, f"{role} is '{cell.text}', which is no time or date", hint)
        if moment.day and note and (stated := re.match(r"([dmy])\1*\W([dmy])\2*\W([dmy])", note)):
            ordinal = moment.day.get("".join(stated.groups()))
            if not ordinal:
                raise MistakeError(cell.span, f"'{cell.text}' is no date of the form {note}")
            return moment._replace(day=dict.fromkeys(ORDERS, ordinal))
        return moment
