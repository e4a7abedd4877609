"""The Jinja environment that all targets share, and users' own templates."""

import json
import math
import traceback
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from teamsmith.model.frozen import digest
from teamsmith.support.errors import InputError, closest
from teamsmith.usercode.hashing import hash_of_file
from teamsmith.usercode.inputs import note_input

_BUILT_IN = jinja2.PackageLoader("teamsmith", "templates")


class Templates:
    """A file in the user's folder takes the place of the built-in one of the same path."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder.resolve() if folder else None
        if folder and not folder.is_dir():
            raise InputError(f"there is no folder of templates at {folder}")
        self._own = jinja2.FileSystemLoader([self._folder] if self._folder else [], encoding="utf-8-sig")
        self._environment = _environment(jinja2.ChoiceLoader([self._own, _BUILT_IN])) if folder else _built_in()
        names = self._own.list_templates()
        for path in (Path(self._folder or "", name) for name in names if name.endswith(".j2")):
            note_input(path, hash_of_file(path))  # if this is for a run on an outside simulator
        if folder and not set(names).intersection(built_in_names()):
            meant = next(filter(None, (closest(name, built_in_names(), cutoff=0.5) for name in names)), None)
            raise InputError(
                f"no file in {folder} has the path of a template{f', such as {meant}' if meant else ''}. "
                "`teamsmith generate MODEL --target templates` writes copies to start from."
            )

    def render(self, template: str, **values: Any) -> str:
        try:
            return self._environment.get_template(template).render(**values)
        except Exception as error:
            if not self._folder:
                raise
            frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
            frames += [(error.filename or "", error.lineno)] if isinstance(error, jinja2.TemplateSyntaxError) else []
            in_templates = [each for each in frames if each[0].endswith(".j2")]
            file, line = in_templates[-1] if in_templates else (str(self._folder / template), 1)
            raise InputError(f"{file}:{line}: this template failed: {error}") from error

    def hash(self, target: str) -> str:
        """Of the user's own."""
        names = [name for name in self._own.list_templates() if name.startswith(f"{target}/") and name.endswith(".j2")]
        try:
            return digest([self._own.get_source(self._environment, name)[0] for name in names])
        except UnicodeError:
            raise InputError(f"a template in {self._folder} is not in UTF-8") from None


def render(template: str, **values: Any) -> str:
    return Templates().render(template, **values)


def built_in_names() -> list[str]:
    """Those that `generate` uses."""
    return [
        name
        for name in _BUILT_IN.list_templates()
        if name.endswith(".j2") and not name.startswith(("new/", "report/", "xmi/"))
    ]


def built_in_source(name: str) -> str:
    return _BUILT_IN.get_source(_built_in(), name)[0]


@cache
def _built_in() -> jinja2.Environment:
    return _environment(_BUILT_IN)


def _environment(loader: jinja2.BaseLoader) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=loader,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        autoescape=jinja2.select_autoescape(("sdf.j2", "xml.j2", "launch.j2", "argos.j2"), default_for_string=False),
        finalize=_shown,
    )
    environment.filters["quoted"] = json.dumps  # a string literal in JSON, YAML and Python alike
    environment.filters["degrees"] = math.degrees
    return environment


def _shown(value: Any) -> Any:
    """Plain decimals, which every format reads as a float."""
    if not isinstance(value, float):
        return value
    digits = f"{round(value, 9) + 0.0:.9f}".rstrip("0")
    return f"{digits}0" if digits.endswith(".") else digits
