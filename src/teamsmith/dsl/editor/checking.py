"""Checks a buffer as `teamsmith check` would, and places what it finds in that buffer."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from teamsmith.dsl.editor.buffers import Buffer
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.loader import load_model
from teamsmith.dsl.readers.finding import SUFFIX
from teamsmith.dsl.syntax.source import Source
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import Diagnostic, InputError, ModelError, counted

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_MOST_NEIGHBOURS = 50
_MOST_SPELT_OUT = 10**15


class Findings(NamedTuple):
    diagnostics: list[types.Diagnostic]
    lens: types.CodeLens | None = None


def check_buffer(buffer: Buffer, open_buffer: Callable[[Path], Buffer], open_paths: Iterable[Path]) -> Findings:
    def read_file(path: Path) -> Source:
        return open_buffer(path).source

    project = Project(buffer.source, read_file)
    model = buffer.source if project.mission else _model_around(buffer, read_file, open_paths)
    lens = None
    try:
        checked = load_model(Path(model.name), source=model, read_file=read_file)
        found = checked.warnings
        if mission := project.mission:
            place = buffer.range(mission.start, mission.start + len(mission.kind))
            lens = types.CodeLens(place, types.Command(_how_many(checked.space), ""))
    except ModelError as error:
        found = list(error.diagnostics)
    except InputError as error:
        found = [Diagnostic("error", str(error), buffer.source.name)]
    placed = (_place(diagnostic, buffer, project, open_buffer) for diagnostic in found)
    return Findings([each for each in placed if each], lens)


def _model_around(buffer: Buffer, read_file: Callable[[Path], Source], open_paths: Iterable[Path]) -> Source:
    """A file of shared parts may use its importer's names, so it is checked in a mission that imports it."""
    for path in (*open_paths, *sorted(buffer.path.parent.glob(f"*{SUFFIX}"))[:_MOST_NEIGHBOURS]):
        with suppress(InputError):
            other = Project(read_file(path), read_file)
            if other.mission and buffer.path.resolve() in other.imports:
                return other.outline.source
    if not buffer.path.is_file() or '"' in buffer.path.name:
        return buffer.source  # nothing could import it
    return Source(f"{buffer.path}.importer", f'import "{buffer.path.name}"   mission stand_in {{ duration 1 s }}')


def _place(
    found: Diagnostic, buffer: Buffer, project: Project, open_buffer: Callable[[Path], Buffer]
) -> types.Diagnostic | None:
    """A mistake in another file shows on the line that brings that file in, with a link."""
    message, path = f"{found.message}\n{found.suggestion}".strip(), Path(found.file)
    severity = _SEVERITIES[found.severity]
    if path.resolve() == buffer.path.resolve():
        return types.Diagnostic(_range(found, buffer), message, severity, source="teamsmith")
    origin = project.imports.get(path.resolve())
    texts = [token for token in project.outline.tokens if token.role == "text"]
    naming = [token for token in texts if (token.entry is origin if origin else path.name in token.text)]
    if not naming and not project.mission:
        return None  # the importer's own mistake
    related = []
    with suppress(InputError):
        other = open_buffer(path)
        location = types.Location(other.uri, _range(found, other))
        related.append(types.DiagnosticRelatedInformation(location, found.message))
    place = buffer.range(naming[0].start, naming[0].end) if naming else buffer.range(0, 0)
    message = f"{path.name}:{found.line}:{found.column}: {message}"
    return types.Diagnostic(place, message, severity, source="teamsmith", related_information=related)


def _range(found: Diagnostic, buffer: Buffer) -> types.Range:
    line, column = found.line - 1, found.column - 1
    return types.Range(buffer.position(line, column), buffer.position(line, column + max(1, found.length)))


def _how_many(space: DesignSpace) -> str:
    count = counted(space.size, "design") if space.size < _MOST_SPELT_OUT else f"{Decimal(space.size):.2e} designs"
    continuous = " and ".join(each.name for each in space.continuous)
    return ("" if space.exact else "about ") + count + (f", each with any {continuous}" if continuous else "")
