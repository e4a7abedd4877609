"""The text in an editor, and the way between its positions and the checker's offsets."""

import re
import unicodedata
from pathlib import Path

from lsprotocol.types import Position, Range
from pygls.workspace import PositionCodec

from teamsmith.dsl.syntax.source import Source, normalise


class Buffer:
    """An editor counts UTF-16 units in the text as typed; the checker counts characters with accents composed."""

    def __init__(self, path: Path, typed: str, codec: PositionCodec, uri: str = "") -> None:
        self.path, self.uri = path, uri or path.as_uri()  # an editor knows an open file only by its own spelling
        self.typed = typed
        self._codec = codec
        self._lines = re.split("\r\n|\r|\n", typed)
        self.source = Source(str(path), normalise("\n".join(self._lines)))

    @property
    def whole(self) -> Range:
        return Range(Position(0, 0), Position(len(self._lines) - 1, self._codec.client_num_units(self._lines[-1])))

    def offset(self, position: Position) -> int:
        if position.line >= len(self._lines):
            return len(self.source.text)
        line, units, column = self._lines[position.line], 0, 0
        while column < len(line) and units < position.character:
            units += self._codec.client_num_units(line[column])
            column += 1
        return len(normalise("\n".join([*self._lines[: position.line], line[:column]])))

    def position(self, line: int, column: int) -> Position:
        """Both count from 0, as the checker sees the text."""
        line = min(line, len(self._lines) - 1)
        typed = self._lines[line]
        column += len(typed) - len(typed.lstrip("\ufeff")) if line == 0 else 0
        if not unicodedata.is_normalized("NFC", typed):
            ends = range(len(typed) + 1)
            column = max(end for end in ends if len(unicodedata.normalize("NFC", typed[:end])) <= column)
        return Position(line, self._codec.client_num_units(typed[:column]))

    def range(self, start: int, end: int) -> Range:
        text, line_of = self.source.text, self.source.line_of
        return Range(*(self.position(line_of(at) - 1, at - text.rfind("\n", 0, at) - 1) for at in (start, end)))
