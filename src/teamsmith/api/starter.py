"""A working mission to start from: a small one, or a copy of a bundled one."""

import os
import re
import unicodedata
from pathlib import Path

from teamsmith.codegen.rendering import render
from teamsmith.dsl.readers.finding import SUFFIX, bundled_missions
from teamsmith.dsl.readers.imports import locate_import
from teamsmith.dsl.syntax.nodes import Text
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.source import read_source
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.support.errors import InputError, suggest
from teamsmith.support.files import way_to, why_unwritable

_LEFT_OUT = re.compile(r"__pycache__|\..*|.*\.study(-wal|-shm)?")


def new(folder: str | os.PathLike[str], source: str | None = None) -> Path:
    """Write a small mission and its algorithms, or a copy of the bundled mission `source`, into the folder.

    The folder may exist, but nothing in it is overwritten. Returns the model's path.
    """
    folder = Path(folder)
    model = Path(f"{folder.resolve().name}{SUFFIX}")
    files = _small_mission(model) if source is None else _copy_of(source, model)
    for file in files:
        for path in (folder / part for part in (file, *file.parents)):
            if os.path.lexists(path) and (path == folder / file or not path.is_dir()):
                raise InputError(f"{path} already exists, so nothing was written. Choose another folder.")
            if reason := why_unwritable(path):
                raise InputError(f"cannot write {folder / file}: {reason}")
    for file, content in files.items():
        path = folder / file
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
    return folder / model


def _name_for(model: Path, otherwise: str) -> str:
    """A study is called after its mission, so two copies must not share a name."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", model.stem)).strip("_")
    return name if is_name(name) else otherwise


def _small_mission(model: Path) -> dict[Path, bytes]:
    templates = {model: "new/model.mission.j2", Path("algorithms.py"): "new/algorithms.py.j2"}
    return {
        path: render(template, name=_name_for(model, "inspection")).encode() for path, template in templates.items()
    }


def _copy_of(name: str, model: Path) -> dict[Path, bytes]:
    bundled = bundled_missions()
    if name not in bundled:
        raise InputError(f"there is no bundled mission '{name}'. {suggest(name, bundled)}")
    main, home = bundled[name], bundled[name].parent
    inside = {file: file.relative_to(home) for file in sorted(home.rglob("*")) if file.is_file()}
    places = {file: place for file, place in inside.items() if not any(map(_LEFT_OUT.fullmatch, place.parts))}
    for file, place in places.items():
        if str(place).casefold() == str(model).casefold():  # some file systems ignore case
            places[file] = place.with_stem(f"{name}_{place.stem}")
    places[main] = model
    files, waiting = {}, list(places)
    for file in waiting:
        if file.suffix != SUFFIX:
            files[places[file]] = file.read_bytes()
            continue
        source = read_source(file)
        text = source.text
        for statement in reversed(parse(source).statements):
            if statement.kind == "mission" and file == main:
                text = text[: statement.span.start] + _name_for(model, name) + text[statement.span.end :]
            elif statement.kind == "import" and isinstance(written := statement.value, Text):
                imported = locate_import(written, file.parent)
                if imported not in places:
                    places[imported] = imported.relative_to(home.parent)
                    waiting.append(imported)
                way = way_to(home / places[imported], (home / places[file]).parent)
                text = f'{text[: written.span.start]}"{way}"{text[written.span.end :]}'
        files[places[file]] = text.encode()
    return files
