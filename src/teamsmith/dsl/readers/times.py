"""Reads a clock time or a date, as spreadsheets and warehouse systems write them."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from teamsmith.dsl.readers.cells import Cell
from teamsmith.dsl.syntax.problems import MistakeError

DAY = 86_400
NUMBER, CLOCK, DATE = "a number", "a clock time", "a date"

_LONGEST = 80
_CLOCK = re.compile(
    r"(?:(?P<day>.+?)(?:t|,? (?:at |- )?))?"
    r"(?P<hours>[0-9]{1,4})(?=:| ?[ap]\.? ?m)"
    r"(?::(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)?"
    r" ?(?P<zone>(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<ahead>[01]?[0-9]):?(?P<and_minutes>[0-5][0-9])?)?)"
)
_MINUTES_AND_SECONDS = re.compile(r"([0-9]{1,6}):([0-5][0-9](?:[.,][0-9]+)?)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_SERIAL_ZERO, _UNIX_ZERO = date(1899, 12, 30).toordinal(), date(1970, 1, 1).toordinal()

# A date's ordinal for each order in which it can be read, as only the whole file can tell which is meant.
Day = dict[str, int]
ORDERS = ("dmy", "mdy", "ymd")


class Moment(NamedTuple):
    cell: Cell
    kind: str
    seconds: float | None  # after midnight, unless it is a number. A date may have none.
    day: Day | None = None
    zone: float | None = None  # seconds ahead of UTC


def minutes_and_seconds(text: str) -> float | None:
    match = _MINUTES_AND_SECONDS.fullmatch(text)
    return int(match[1]) * 60 + float(match[2].replace(",", ".")) if match else None


def counted_moment(cell: Cell, seconds: float, in_days: bool) -> Moment:
    """A number, unless it is decades: then it is a spreadsheet's day serial or Unix time."""
    if seconds < 1e9:
        return Moment(cell, NUMBER, seconds)
    days, rest = divmod(seconds, DAY)
    day = dict.fromkeys(ORDERS, int(days) + (_SERIAL_ZERO if in_days else _UNIX_ZERO))
    return Moment(cell, DATE, round(rest, 3), day, None if in_days else 0)


def written_moment(cell: Cell, days: dict[str, Day]) -> Moment | None:
    """`days` keeps the dates read so far, as a file has few and each is slow to read."""
    text = cell.text.lower().removeprefix("'")
    if len(text) > _LONGEST:
        return None
    clock = _CLOCK.fullmatch(text)
    written = clock["day"] if clock else text
    if written and written not in days:
        days[written] = _day(written)
    if written and not days[written]:
        return None
    if not clock:
        return Moment(cell, DATE, None, days[written]) if written else None
    hours, zone = int(clock["hours"]), None
    if hours > (12 if clock["half"] else 24) and (clock["half"] or written):
        raise MistakeError(cell.span, f"'{cell.text}' has an hour that no clock shows")
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] == "p")
    if clock["zone"]:
        zone = (int(clock["ahead"] or 0) * 60 + int(clock["and_minutes"] or 0)) * (-60 if clock["sign"] == "-" else 60)
        if not written and clock["sign"] == "-":
            return None  # a window, as in 08:00-09:00
    seconds = hours * 3600 + int(clock["minutes"] or 0) * 60 + float((clock["seconds"] or "0").replace(",", "."))
    return Moment(cell, DATE if written else CLOCK, seconds, days.get(written), zone)


def _day(text: str) -> Day:
    with suppress(ValueError):
        return dict.fromkeys(ORDERS, date.fromisoformat(text).toordinal())
    parts = re.findall(r"[0-9]+|[^\W0-9]+", re.sub(r"(?<=[0-9])(?:st|nd|rd|th)\b", "", _WEEKDAY.sub("", text)))
    if len(parts) != 3:
        return {}
    named = next((at for at, part in enumerate(parts) if part.isalpha()), None)
    if named is not None:
        months = [n for n, month in enumerate(calendar.month_name) if month.lower().startswith(parts[named])]
        parts[named] = str(months[0]) if len(months) == 1 else ""
    if len(parts[0]) == 4:
        only = "ymd"
    elif named is not None:
        only = "dmy" if named else "mdy"
    else:
        only = ""
    day: Day = {}
    # A short year stands first only in the manner of ISO, with dashes.
    for order in [only] if only else ORDERS[: 3 if "-" in text else 2]:
        year = "Y" if len(parts[order.index("y")]) == 4 else "y"
        with suppress(ValueError):
            day[order] = datetime.strptime(
                " ".join(parts), " ".join(f"%{n}" for n in order).replace("y", year)
            ).toordinal()
    return dict.fromkeys(ORDERS, day[only]) if only in day else day
