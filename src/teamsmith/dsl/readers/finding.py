"""Finds the model that a user names: a file, a folder or a bundled mission."""

import os
from pathlib import Path

from teamsmith.support.errors import InputError, closest, listed

SUFFIX = ".mission"


def bundled_folder() -> Path:
    """Inside the package in a wheel, and at the root of a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "missions" if (package / "missions").is_dir() else package.parent.parent / "missions"


def is_bundled(path: Path) -> bool:
    return path.resolve().is_relative_to(bundled_folder().resolve())


def bundled_missions() -> dict[str, Path]:
    return {file.stem: file for file in sorted(bundled_folder().glob(f"*/*{SUFFIX}")) if file.stem == file.parent.name}


def find_model(model: str | os.PathLike[str]) -> Path:
    """A file, a folder NAME that holds NAME.mission, or the name of a bundled mission."""
    path = Path(model)
    bundled = bundled_missions()
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return path
    if os.path.isdir(path):  # noqa: PTH112
        inside = sorted(path.glob(f"*{SUFFIX}"))
        wanted = path / f"{path.resolve().name}{SUFFIX}"
        if wanted in inside or len(inside) == 1:
            return wanted if wanted in inside else inside[0]
        if str(model) not in bundled:
            found = f" Name one of these: {listed([str(file) for file in inside])}" if inside else ""
            raise InputError(f"the folder {path} holds no {wanted.name}.{found}")
    if str(model) in bundled:
        return bundled[str(model)]
    nearby = [str(file) for file in Path().glob(f"*{SUFFIX}")]
    match = closest(str(model), [*bundled, *nearby])
    hint = f"Did you mean '{match}'?" if match else f"The bundled missions are: {', '.join(bundled)}."
    raise InputError(f"'{model}' is not a file, a folder or a bundled mission. {hint}")
