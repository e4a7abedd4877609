"""Formats model files, and starts the language server."""

import os
from dataclasses import dataclass
from pathlib import Path

from teamsmith.dsl.readers.finding import bundled_missions, find_model, is_bundled
from teamsmith.dsl.syntax.source import read_source
from teamsmith.support.errors import InputError
from teamsmith.support.files import replacing


@dataclass(frozen=True)
class Formatted:
    path: Path
    data: bytes
    changed: bool
    recoded: bool = False

    def write(self) -> None:
        if is_bundled(self.path):
            raise InputError(f"{self.path} is bundled, so it is never rewritten. Use --stdout, or format a copy.")
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.path} is read-only. Use --stdout, or make it writable.")
        with replacing(self.path) as file:
            file.buffer.write(self.data)


def format_model(model: str | os.PathLike[str]) -> Formatted:
    """Writes nothing. The files that the model imports are not read."""
    from teamsmith.dsl.formatting import format_text
    from teamsmith.dsl.formatting.saving import saved_like

    path = find_model(model)
    source = read_source(path)
    text, original = format_text(source), path.read_bytes()
    if text == source.text:
        return Formatted(path, original, changed=False)
    saved = saved_like(original, source, text)
    return Formatted(path, saved.data, changed=True, recoded=saved.recoded)


def bundled_names() -> list[str]:
    return list(bundled_missions())


def serve_editor(version: str) -> bool:
    """Serves an editor on standard input and output. Returns whether that asked for a shutdown before it left."""
    from teamsmith.dsl.editor.server import serve

    return serve(version)
