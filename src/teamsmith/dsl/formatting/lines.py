"""Indents lines, and lines up the columns of neighbours that are alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from teamsmith.dsl.formatting.pieces import Piece

_INDENT = 2
_WIDTH = 120  # only the column after a name may push a line past this
# The eye follows a name to its value, or code to its comment, across more space than anything else.
_MOST_PADDING = {"=": 16, ":": 24, "in": 24, "#": 16}
_USUAL_PADDING = 6


@dataclass
class _Line:
    pieces: list[Piece]
    indent: int = 0
    after_blank: bool = False
    hangs_from: "_Opening | None" = None  # the bracket whose contents it continues

    @property
    def text(self) -> str:
        first, *others = self.pieces
        return " " * self.indent + first.text + "".join(" " * piece.gap + piece.text for piece in others)

    def place(self, piece: Piece) -> int:
        before = [each for each in self.pieces if each.start < piece.start]
        return self.indent + sum(len(each.text) + each.gap for each in before) + piece.gap - self.pieces[0].gap


_Row = tuple[_Line, list[Piece]]  # with the pieces that are still to be lined up


class _Opening(NamedTuple):
    piece: Piece
    line: _Line
    margin: int  # of the statement that it belongs to


def lay_out(pieces: Sequence[Piece]) -> str:
    lines = [_Line(list(group)) for _, group in groupby(pieces, lambda piece: piece.line)]
    _indent(lines)
    for before, line in pairwise(lines):
        at_an_edge = _last_code(before).text == "{" or line.pieces[0].text == "}"
        line.after_blank = line.pieces[0].line > before.pieces[0].line + 1 and not at_an_edge
    paragraphs = list(_paragraphs(lines))
    for paragraph in paragraphs:
        for _, alike in groupby(paragraph, lambda line: line.pieces[0].item):
            _align_columns([(line, _columns(line)) for line in alike])
    for line in lines:
        if line.hangs_from:
            line.indent = line.hangs_from.line.place(line.hangs_from.piece) + 1
    for paragraph in paragraphs:
        _align([(line, line.pieces[-1]) for line in paragraph if line.pieces[-1] is not _last_code(line)], "#")
    return "".join(("\n" if line.after_blank else "") + line.text + "\n" for line in lines)


def _last_code(line: _Line) -> Piece:
    return line.pieces[-2] if line.pieces[-1].is_comment and len(line.pieces) > 1 else line.pieces[-1]


def _indent(lines: Iterable[_Line]) -> None:
    opened: list[_Opening] = []
    for line in lines:
        first, inner = line.pieces[0], opened[-1] if opened else None
        margin = next((each.margin + _INDENT for each in reversed(opened) if each.piece.is_block), 0)
        if inner and first.text in (")", "]", "}"):
            margin = inner.margin
            line.indent = margin if first.is_block else inner.line.indent
        elif inner and not inner.piece.is_block:
            line.indent = inner.line.indent + _INDENT
            line.hangs_from = None if inner.piece is _last_code(inner.line) else inner
        else:
            line.indent = margin if first.item or first.is_comment or first.is_block else margin + 2 * _INDENT
        for piece in line.pieces:
            if piece.text in ("(", "[", "{"):
                opened.append(_Opening(piece, line, margin))
            elif piece.text in (")", "]", "}") and opened:
                opened.pop()


def _paragraphs(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    paragraph: list[_Line] = []
    for line in lines:
        if paragraph and (line.after_blank or line.indent != paragraph[-1].indent):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _columns(line: _Line) -> list[Piece]:
    """A line that continues another, or opens a block of several lines, stands on its own."""
    if not line.pieces[0].item or _last_code(line).text == "{":
        return []
    marked = [piece for piece in line.pieces[1:] if piece.column]
    heading = list(takewhile(lambda piece: not piece.item and piece.column != "{", marked))
    has_value = any(piece.column == "=" for piece in heading)  # values vary too much to line up a block after
    block = [] if has_value else [piece for piece in marked[len(heading) :][:1] if piece.column == "{"]
    return [*heading, *block, *(piece for piece in marked if piece.item)]


def _align_columns(rows: list[_Row]) -> None:
    """Lines share a column only if they share all those before it."""
    pending = [rows]
    while pending:
        for column, group in groupby(pending.pop(), lambda row: row[1][0].column if row[1] else ""):
            alike = list(group)
            if column and len(alike) > 1:
                _align([(line, columns[0]) for line, columns in alike], column)
                pending.append([(line, columns[1:]) for line, columns in alike])


def _align(cells: Sequence[tuple[_Line, Piece]], column: str) -> None:
    """Where one line is far longer than those before it, a new column starts."""
    most = _MOST_PADDING.get(column, _USUAL_PADDING)
    runs: list[list[tuple[Piece, int]]] = []
    left = right = furthest = 0
    for line, piece in cells:
        place = line.place(piece)
        room = most if column in ("=", ":") else max(0, _WIDTH - len(line.text))
        left, right, furthest = min(left, place), max(right, place), min(furthest, place + room)
        if not runs or right > min(left + most, furthest):
            runs.append([])
            left, right, furthest = place, place, place + room
        runs[-1].append((piece, place))
    for run in runs:
        target = max(place for _, place in run)
        for piece, place in run:
            piece.gap += target - place
