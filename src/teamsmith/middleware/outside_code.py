"""Algorithms that a model names as "command: ..." or "queue: ..."."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

_KIND = re.compile(r"(command|queue)\s*:(.*)", re.DOTALL)
_FILE_NAME = re.compile(r"[\w./ -]*\w\.[a-z][a-z0-9]{0,3}")
_MOST_HELPERS = 1_000  # files, and folders looked into
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".lua", ".rb", ".jl", ".pl", ".R", ".m")


class Queue(NamedTuple):
    name: str


class Command(NamedTuple):
    words: tuple[str, ...]

    def files(self, folder: Path) -> list[Path]:
        """Those that it names from the model's folder."""
        # Unlike Path.is_file, this takes any text, however long.
        return [path for name in self._relative_names() if os.path.isfile(path := folder / name)]  # noqa: PTH113

    def likely_helpers(self, folder: Path) -> list[Path]:
        """The files of the same language beside and below its scripts, or the folder's own for `python -m`."""
        scripts = {(path.parent, path.suffix) for path in self.files(folder) if path.suffix in _SCRIPTS}
        scripts |= {(folder, ".py")} if "-m" in self.words and "python" in self.words[0] else set()
        found = (path for start, suffix in sorted(scripts) for path in _files_below(start) if path.suffix == suffix)
        return list(islice(found, _MOST_HELPERS))

    def missing_files(self, folder: Path) -> list[str]:
        """The arguments that look like the names of files, and are not."""
        modules = {word for before, word in pairwise(self.words) if before == "-m"}
        likely = (name for name in self._relative_names() if _FILE_NAME.fullmatch(name) and name not in modules)
        return [name for name in likely if name != self.words[0] and not os.path.exists(folder / name)]  # noqa: PTH110

    def why_unstartable(self, folder: Path) -> str | None:
        program = self.words[0]
        if shutil.which(folder.absolute() / program if "/" in program else program):
            return None
        if not os.path.isfile(folder / program):  # noqa: PTH113
            return f"there is no program '{program}' {'from the folder of the model' if '/' in program else 'on PATH'}"
        return f"'{program}' is not executable" if "/" in program else f"'{program}' is not on PATH; write ./{program}"

    def _relative_names(self) -> list[str]:
        names = (word.partition("=")[2] if word.startswith("-") else word for word in self.words)
        return [name for name in names if name and not Path(name).anchor]


def _files_below(start: Path) -> Iterator[Path]:
    """Not installed packages, nor what is hidden."""
    for folder, inner, names in islice(os.walk(start), _MOST_HELPERS):
        is_installed = "pyvenv.cfg" in names or Path(folder).name == "node_modules"
        inner[:] = () if is_installed else sorted(name for name in inner if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names))


def outside_code(code: str) -> Command | Queue | None:
    """None for Python. Raises `ValueError` if it is ill-formed."""
    if not (match := _KIND.fullmatch(code)):
        return None
    kind, rest = match[1], match[2].strip()
    if kind == "queue":
        if not re.fullmatch(r"[\w.-]{1,200}", rest, re.ASCII):
            raise ValueError("a queue's name is made of letters, digits, dots, dashes and underscores")
        return Queue(rest)
    try:
        words = shlex.split(rest)
    except ValueError as error:
        raise ValueError(f"this command cannot be split into words: {str(error).lower()}") from None
    if not words or not words[0] or "\0" in rest:
        raise ValueError("this command names no program")
    return Command(tuple(words))
