"""Algorithms that a model names as "command: ..." or "queue: ..."."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

_KIND = re.compile(r"(command|queue)\s*:(.*)", re.DOTALL)
_FILE_NAME = re.compile(r"[\w./ -]*\w\.[a-z][a-z0-9]{0,3}")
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
        """The files of the same language beside its scripts."""
        scripts = (path for path in self.files(folder) if path.suffix in _SCRIPTS)
        return [other for path in scripts for other in path.parent.glob(f"*{path.suffix}")]

    def missing_files(self, folder: Path) -> list[str]:
        """The arguments that look like the names of files, and are not."""
        modules = {word for before, word in zip(self.words, self.words[1:], strict=False) if before == "-m"}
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
