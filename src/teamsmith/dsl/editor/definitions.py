"""Where a name, an import or a piece of Python is defined."""

import ast
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lsprotocol.types import Location, Position, Range

from teamsmith.dsl.editor.buffers import Buffer
from teamsmith.dsl.editor.outline import Token
from teamsmith.dsl.editor.project import Project, imported_path
from teamsmith.model import limits


def find_definition(project: Project, offset: int, open_buffer: Callable[[Path], Buffer]) -> Location | None:
    token = project.outline.token_at(offset)
    if token and token.role == "text":
        return _named_file(token, Path(project.outline.source.name).parent)
    entry = project.declaration(token, offset) if token else None
    if entry is None or entry.name is None:
        return None
    buffer = open_buffer(Path(entry.source.name))
    return Location(buffer.uri, buffer.range(entry.name.start, entry.name.end))


def _named_file(token: Token, folder: Path) -> Location | None:
    written = token.text.strip('"').replace("\\", "/")
    file, _, name = written.rpartition(":") if ".py:" in written else (written, "", "")
    path = imported_path(token.entry) if token.entry and token.entry.kind == "import" else folder / file
    if path is None or not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return None
    start = Position(_line_of(name, path) if name else 0, 0)
    return Location(Path(os.path.normpath(path)).as_uri(), Range(start, start))


def _line_of(name: str, path: Path) -> int:
    """The top of the file, if it does not define the name or cannot be parsed."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        for node in ast.parse(path.read_bytes()).body if path.stat().st_size <= limits.FILE_BYTES else ():
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
                return node.lineno - 1
    return 0
