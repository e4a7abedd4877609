"""Makes a mission from another tool's model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from teamsmith.api.mission import Mission, load
from teamsmith.codegen.rendering import render
from teamsmith.dsl.importers.conversion import convert
from teamsmith.dsl.syntax.source import decode
from teamsmith.support.errors import Diagnostic, InputError
from teamsmith.support.files import replacing


@dataclass(frozen=True)
class Imported:
    mission: Mission
    omissions: tuple[Diagnostic, ...]  # what could not be carried over, located in the foreign file
    renames: Mapping[str, str]  # the mission's names, by foreign name, where they differ
    assumptions: tuple[Diagnostic, ...] = ()  # what the foreign file leaves open
    hints: tuple[str, ...] = ()
    code: tuple[Path, ...] = ()  # the Python files beside the mission that it names


def import_model(
    file: str | os.PathLike[str], to: str | os.PathLike[str], *, fixed: bool = False, force: bool = False
) -> Imported:
    """Write the model in `file` as a checked mission. A different file at `to` is replaced only with `force`.

    A starting algorithm may be written beside it, unless a file of that name is there. The result has the
    `mission`, and `omissions`, `assumptions`, `renames`, `hints` and `code` as in the command's JSON.

    Raises `ModelError`, located in `file`, if that is damaged or has no valid design.
    """
    to = Path(to)
    if to.suffix != ".mission":
        raise InputError(f"the file to write needs a name that ends in .mission, not '{to}'")
    conversion = convert(Path(file), to, fixed=fixed)
    if not os.path.lexists(to) or (force and to.is_file() and not to.samefile(file)):
        with replacing(to) as output:
            output.write(conversion.text)
    elif not to.is_file() or decode(to.read_bytes()) != decode(conversion.text.encode()):
        raise InputError(
            f"{to} already exists and differs, so nothing was written. Choose another name, or give --force."
        )
    translation = conversion.translation
    code, hints = tuple(to.parent / name for name in translation.files), list(translation.hints)
    for path, (template, values) in zip(code, translation.files.values(), strict=True):
        if os.path.lexists(path):
            hints.append(f"{path} is already there, and is kept. For a fresh one, remove it and import again.")
        else:
            with replacing(path) as output:
                output.write(render(template, **values))
    return Imported(
        load(to) if code else Mission(conversion.checked, [], {}),  # the first check found the code missing
        tuple(conversion.omissions),
        translation.renames,
        tuple(conversion.assumptions),
        tuple(hints),
        code,
    )
