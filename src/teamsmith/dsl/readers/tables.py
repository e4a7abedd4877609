"""Finds the header, rows and columns of a CSV file, as spreadsheets really save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from teamsmith.dsl.readers.cells import Cell, decimal_marks, joined_words, unit_named
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Source, Span, read_source
from teamsmith.model import limits
from teamsmith.model.units import Unit
from teamsmith.support.errors import InputError

Row = list[Cell]  # its last cell is an empty one that spans the whole row

_TITLE_ROWS = 100
_LONGEST_HEADING = 200
_LINE = re.compile(r'^(?:(?<!\w)"[^"]{0,200}"|.){1,200}', re.MULTILINE)  # its start; a quoted heading may wrap
_NO_SUFFIX = re.compile("[AC]|(?i:[ld]|day|week|month|year|yr)")  # as in wing_A, temperature_C and model_year


class Column(NamedTuple):
    number: int
    heading: Cell
    key: str
    unit: Unit | None = None
    note: str = ""  # what the heading has in brackets, in lower case


class Table(NamedTuple):
    delimiter: str
    header: Row
    below: Iterator[Row]

    def body(self, things: str) -> list[Row]:
        rows = list(islice(self.below, limits.ELEMENTS + 1))
        if not 0 < len(rows) <= limits.ELEMENTS:
            count = f"more than {limits.ELEMENTS:,}" if rows else "no"
            raise MistakeError(self.header[0].span, f"there are {count} {things} below this header")
        return rows

    def marks_in(self, numbers: Iterable[Cell]) -> str:
        # Semicolons come from regions that write a thousand as 1.000.
        return decimal_marks(numbers) or ("" if self.delimiter == ";" else ".")

    def lines_up(self, row: Row, first: int, problems: Problems) -> bool:
        """From the column `first` on, as row numbers often stand to the left, unheaded."""
        for number, cell in enumerate(row[first:], first):
            if cell.text and (number >= len(self.header) or not self.header[number].text):
                hint = "Name the column. If commas separate the cells, a number with a decimal comma needs quotes."
                problems.error(cell.span, f"'{cell.text}' is in a column with no heading", hint)
                return False
        return True


def read_sheet(path: Path) -> Source:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Save the sheet as CSV.")
    return read_source(path)


def possible_tables(source: Source, *, may_have_one_column: bool = False) -> Iterator[Table]:
    """One for each line that may be the header. Only that line is sniffed, as decimal commas would mislead."""
    declared = re.match(r'\s*"?sep=([^"\n])', source.text, re.IGNORECASE)
    sniffer = csv.Sniffer()
    sniffer.preferred = [declared[1]] if declared else ["\t", ";", ",", "|"]  # a heading may well hold a comma
    titles = []
    for line in islice(_LINE.finditer(source.text), _TITLE_ROWS):
        try:
            delimiter = sniffer.sniff(line[0], "".join(sniffer.preferred)).delimiter
        except csv.Error:
            titles.append(line.start())
            continue
        rows = _rows(source, delimiter, line.start())
        yield Table(delimiter, next(rows, []), rows)
    for rows in (_rows(source, "\t", start) for start in titles if may_have_one_column):
        yield Table("\t", next(rows, []), rows)


def no_header(source: Source, wanted: str, example: str, things: str) -> MistakeError:
    hint = (
        f"Put a row such as {example} above the {things}, with commas, semicolons or tabs between the columns. "
        "If a heading holds another of these, start the file with a line such as sep=,"
    )
    return MistakeError(Span(source, 0, len(source.text)), f"no row names the columns {wanted}", hint)


def _rows(source: Source, delimiter: str, start: int) -> Iterator[Row]:
    """The rows that are not blank."""
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    stream = io.StringIO(source.text)
    stream.seek(start)
    try:
        for texts in read(stream):
            end, at, row = stream.tell(), start, []
            if "\n" in (written := source.text[start:end].rstrip()):
                list(read(io.StringIO(written), strict=True))  # a quote left open would swallow the rows below it
            for text in texts:
                found = source.text.find(text.strip(), at, end)  # misses a cell with doubled quotes
                at, length = (at, 0) if found < 0 else (found, len(text.strip()))
                visible = " ".join(re.sub("[\u200b-\u200f\u2060\ufeff]", "", text).split())
                row.append(Cell(visible, Span(source, at, at + length)))
                at = source.text.find(delimiter, at + length, end) + 1 or at + length
            if any(cell.text for cell in row):
                yield [*row, Cell("", Span(source, start, end))]
            start = end
    except csv.Error:
        message = "a quote in this row is not closed, or a cell never ends"
        raise MistakeError(Span(source, start, len(source.text)), message) from None


def headed(number: int, heading: Cell, is_known: Callable[[str], object]) -> Column:
    """Brackets that hold no unit stay in the key, unless the key is known without them."""
    title, unit, note = unicodedata.normalize("NFKC", heading.text[:_LONGEST_HEADING]), None, ""
    if bracketed := re.fullmatch(r"(.+?) ?[(\[] ?(?:in )?(.+?) ?[)\]]", title):
        unit, note = unit_named(bracketed[2]), bracketed[2].lower()
        if unit or note == "text" or is_known(joined_words(bracketed[1]).lower()):
            title = bracketed[1]
    elif (suffixed := re.fullmatch(r"(.+?)(?: in | ?/ ?|[_ ])([^_ ]+)", title)) and not _NO_SUFFIX.fullmatch(
        suffixed[2]
    ):
        unit = unit_named(suffixed[2])
        title = suffixed[1] if unit else title
    return Column(number, heading, joined_words(title).lower(), unit, note)


def cell_of(row: Row, column: Column) -> Cell:
    return row[min(column.number, len(row) - 1)]


def cells_of(rows: Iterable[Row], column: Column) -> list[Cell]:
    return [cell_of(row, column) for row in rows]
