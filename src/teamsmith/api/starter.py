"""A small working mission to start from."""

import os
import re
import unicodedata
from pathlib import Path

from teamsmith.codegen.rendering import render
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.support.errors import InputError
from teamsmith.support.files import replacing


def new(folder: str | os.PathLike[str]) -> Path:
    """Write a mission and its algorithms into the folder, which may exist. Returns the model's path."""
    folder = Path(folder)
    stem = folder.resolve().name
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", stem)).strip("_")
    model = folder / f"{stem}.mission"
    templates = {model: "new/model.mission.j2", folder / "algorithms.py": "new/algorithms.py.j2"}
    for path in templates:
        if os.path.lexists(path):
            raise InputError(f"{path} already exists, so nothing was written. Choose another folder.")
    for path, template in templates.items():
        with replacing(path) as file:
            file.write(render(template, name=name if is_name(name) else "inspection"))
    return model
