"""Puts a job list's releases and due times on one scale, in seconds from its start."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from teamsmith.dsl.readers.times import CLOCK, DATE, DAY, NUMBER, ORDERS, Moment
from teamsmith.dsl.syntax.problems import MistakeError

_NAME_THE_ORDER = "Write dates as 2026-12-31, or end the heading with (dd/mm/yyyy) or (mm/dd/yyyy)."


class Timeline:
    def __init__(self, releases: Sequence[Moment], dues: Sequence[Moment], start: float | None) -> None:
        dated = [moment for moment in (*releases, *dues) if moment.day]
        self._moments, self._order = releases, _order_of(dated)
        self._first_day = dated[0].day[self._order] if dated and dated[0].day else 0
        for one, other in pairwise([*releases, *(due for due in dues if due.day or due.zone is not None)]):
            if one.kind == other.kind and (one.zone is None) != (other.zone is None):
                message = f"only one of '{one.cell.text}' and '{other.cell.text}' has a time zone"
                raise MistakeError(other.cell.span, message, "Give every time its zone, or none.")
        self._midnights = [self._midnight(moment) for moment in releases]
        if releases[0].kind == CLOCK:
            days = _days_passed([moment.seconds or 0 for moment in releases])
            self._midnights = [midnight + day * DAY for midnight, day in zip(self._midnights, days, strict=True)]
        times = [midnight + (each.seconds or 0) for midnight, each in zip(self._midnights, releases, strict=True)]
        first = times.index(min(times))
        if releases[0].kind == NUMBER:
            self._zero = 0.0
        else:
            self._zero = times[first] if start is None else self._midnights[first] + start
        if times[first] < self._zero:
            cell = releases[first].cell
            raise MistakeError(cell.span, f"'{cell.text}' is before the start", "Start earlier, or remove the order.")
        self.releases = [round(time - self._zero, 9) for time in times]

    def due(self, row: int, due: Moment, is_length: bool) -> float:
        release, released, (text, span) = self._moments[row], self.releases[row], due.cell
        seconds = due.seconds or 0
        if is_length or (due.kind == NUMBER and release.kind != NUMBER):
            return round(released + seconds, 9)
        if due.kind != release.kind and (due.kind, release.kind) != (CLOCK, DATE):
            hint = "Write both in the same way, or give the time allowed under a heading such as 'due in (min)'."
            raise MistakeError(span, f"'{text}' is {due.kind}, but its release is {release.kind}", hint)
        midnight = self._midnights[row] if due.kind == CLOCK else self._midnight(due)
        if due.kind == CLOCK and due.zone is not None and release.zone is not None:
            midnight += release.zone - due.zone
        time = round(midnight + seconds - self._zero, 9)
        if due.kind == CLOCK and DAY / 2 < released - time <= DAY:
            return time + DAY
        if time < released:
            hint = "If it is the time allowed after the release, head the column 'due in'." if not due.day else ""
            raise MistakeError(span, f"the due time '{text}' is before its release '{release.cell.text}'", hint)
        return time

    def _midnight(self, moment: Moment) -> float:
        return (moment.day[self._order] - self._first_day if moment.day else 0) * DAY - (moment.zone or 0)


def _order_of(dated: Sequence[Moment]) -> str:
    """Of day, month and year. Any will do among those that put the dates equally far apart."""
    orders, days = list(ORDERS), [(moment.cell, moment.day or {}) for moment in dated]
    for cell, day in days:
        orders = [order for order in orders if order in day]
        if not orders:
            message = f"'{cell.text}' has its day and month in another order than the dates before it"
            raise MistakeError(cell.span, message, "Write all dates in one way, such as 2026-12-31.")
    for cell, day in days if len(orders) > 1 else ():
        if len({day[order] - days[0][1][order] for order in orders}) > 1:
            raise MistakeError(cell.span, f"'{cell.text}' is ambiguous: which part is the day?", _NAME_THE_ORDER)
    return orders[0]


def _days_passed(clocks: Sequence[float]) -> list[int]:
    """Midnight shows only in a list that is otherwise in order, with the oldest or the newest first."""
    for direction in (1, -1):
        steps_back = [earlier - later for earlier, later in pairwise(clocks[::direction])]
        if all(step <= 0 or DAY / 2 < step <= DAY for step in steps_back):
            return list(accumulate((int(step > 0) for step in steps_back), initial=0))[::direction]
    return [0] * len(clocks)
