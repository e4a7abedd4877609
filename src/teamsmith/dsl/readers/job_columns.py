"""Tells from a job list's headings what each column holds."""

import re
import unicodedata
from itertools import chain, islice

from teamsmith.dsl.readers.cells import NO_VALUE, Cell, unit_named
from teamsmith.dsl.readers.tables import Column, Row, Table, headed, no_header, possible_tables
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source
from teamsmith.model.units import MASS

_LONGEST_CELL = 1000  # normalising a longer run of accents is slow
_PLURAL_SYMBOL = re.compile(r"(?i)(?:(?<=(?<![a-z])min)|(?<=(?<![a-z])kg))s\b")
_RELEASED = "(released?|created?|creation|order(ed)?|request(ed)?|ready|arrival|placed)"
_WHEN = "(at|on|time|datetime|timestamp)"
_WHERE = "(site|location|loc|station|point|place|room|bin)?(name|id|code)?"
# Each role under its plain name, and the headings that claim it, in lower case and without spaces.
_HEADINGS = {
    "release": f"(?!order$){_RELEASED}{_WHEN}?(utc)?|(time|datetime|dateandtime|timestamp)(utc)?|time{_RELEASED}",
    "date": f"{_RELEASED}?date|date{_RELEASED}",
    "from": f"(from|pickup|pick(?!$)|source|src|origin){_WHERE}|pick(up)?from",
    "to": f"(to|dropoff|drop|destination|dest|target|delivery){_WHERE}|deliverto",
    "weight": "(gross|load|payload)?(weight|mass)|payload",
    "priority": "priority|prio|urgency",
    "due": f"(due|deadline)({_WHEN}|by|in|after|within)?|deliverby|(time)?allowed(time)?",
    "due date": "(due|deadline)date",
    "load": "load(ing)?(time|duration)?",
    "unload": "unload(ing)?(time|duration)?",
}


def job_table(source: Source) -> Table:
    nearest = None
    for table in possible_tables(source):
        roles = {_role(_column(0, heading)) for heading in table.header} - {None}
        if roles & {"release", "date"} and roles & {"from", "to"}:
            return with_row_of_units(table)
        if len(roles) > (len(nearest[1]) if nearest else 0):
            nearest = table.header, roles
    if nearest and len(nearest[1]) > 1:
        missing = "the time of release" if nearest[1] & {"from", "to"} else "where jobs go from or to"
        hint = "Head the columns as in release (s),from,to."
        raise MistakeError(nearest[0][-1].span, f"no column here gives {missing}", hint)
    raise no_header(source, "release and from or to", "release (s),from,to", "jobs")


def columns_by_role(header: Row) -> dict[str, Column]:
    claims: dict[str, list[Column]] = {}
    for number, heading in enumerate(header):
        if role := _role(column := _column(number, heading)):
            claims.setdefault(role, []).append(column)
    columns = {}
    for role, claiming in claims.items():
        chosen, *others = [column for column in claiming if column.key == role.replace(" ", "_")] or claiming
        if others:
            message = f"'{chosen.heading.text}' and '{others[0].heading.text}' could both be the column {role}"
            raise MistakeError(others[0].heading.span, message, f"Head only the one to use '{role}'.")
        columns[role] = chosen
    for time, date in (("release", "date"), ("due", "due date")):
        if date in columns and time not in columns:
            columns[time] = columns.pop(date)
    return columns


def is_time_allowed(due: Column, release: Column) -> bool:
    # In 'release in min' and 'due in min', the 'in' belongs to the unit.
    says_in = [bool(re.search(r"(?i)\w in \w", column.heading.text)) for column in (due, release)]
    return says_in == [True, False] or bool(re.search("allowed|(in|after)$", due.key))


def plainly_spelled(cell: Cell) -> Cell:
    text = _PLURAL_SYMBOL.sub("", unicodedata.normalize("NFKC", cell.text[:_LONGEST_CELL]))
    return cell if text == cell.text else Cell(text, cell.span)


def with_row_of_units(table: Table) -> Table:
    """Some exports give the units below the headings."""
    peeked = list(islice(table.below, 1))
    units = {at: plainly_spelled(cell).text.strip("()[]") for row in peeked for at, cell in enumerate(row)}
    units = {at: text for at, text in units.items() if text not in NO_VALUE}
    if not units or not all(
        unit_named(text) or re.fullmatch("(?i)[dmyhs]+([ :./-][dmyhs]+)+", text) for text in units.values()
    ):
        return table._replace(below=chain(peeked, table.below))
    header = [
        Cell(f"{cell.text} ({units[at]})", cell.span)
        if at in units and cell.text and not cell.text.endswith(f"({units[at]})")
        else cell
        for at, cell in enumerate(table.header)
    ]
    return table._replace(header=header)


def _column(number: int, heading: Cell) -> Column:
    return headed(number, plainly_spelled(heading), _role_named)._replace(heading=heading)


def _role(column: Column) -> str | None:
    role = _role_named(column.key)
    return "weight" if role == "load" and column.unit and column.unit.dimension == MASS else role


def _role_named(key: str) -> str | None:
    return next((role for role, form in _HEADINGS.items() if re.fullmatch(form, key.replace("_", ""))), None)
