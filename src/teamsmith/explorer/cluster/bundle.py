"""Carries an evaluator and its files to another machine.

There a folder stands for the client's root. So `../` and links lead where they do on the client, and a path in an error
text becomes the client's by dropping its start.
"""

import os
import pickle
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from teamsmith.explorer.jobs import Evaluator
from teamsmith.support.errors import InputError, TeamsmithError

MOST_BYTES = 100 * 2**20


@dataclass
class Bundle:
    """Its paths are absolute, and lead through no link."""

    make: Callable[[Path], Evaluator]
    version: str
    working_folder: Path
    folders: set[Path] = field(default_factory=set)
    files: dict[Path, bytes] = field(default_factory=dict)
    programs: set[Path] = field(default_factory=set)  # the files that are executable
    links: dict[Path, Path] = field(default_factory=dict)
    size: int = 0

    def add(self, named: Path) -> None:
        if not os.path.exists(named):  # noqa: PTH110 - it never raises. An algorithm that was not picked may be missing.
            return
        path = self._follow(named)
        if path.is_dir():
            self.folders.add(path)
        elif path.is_file() and path not in self.files:
            self.size += path.stat().st_size
            if self.size > MOST_BYTES:
                raise InputError(
                    f"with {path}, the model's files pass the limit of {MOST_BYTES // 2**20} MiB for a cluster"
                )
            self.files[path] = path.read_bytes()
            if path.stat().st_mode & stat.S_IXUSR:
                self.programs.add(path)

    def unpack(self, root: Path) -> Evaluator:
        """Into an empty folder. Links come last, so that nothing is written through one."""
        for folder in (self.working_folder, *self.folders):
            below(root, folder).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            below(root, path).write_bytes(content)
        for path in self.programs:
            below(root, path).chmod(0o700)
        for path, target in self.links.items():
            below(root, path).symlink_to(below(root, target))
        evaluator = self.make(root)
        if evaluator.version() != self.version:
            raise TeamsmithError("its copy of the model's code or data differs from what the search began with")
        return evaluator

    def _follow(self, named: Path) -> Path:
        """Resolves it, and notes the folders and links on the way."""
        path = Path(named.anchor)
        for part in named.parts[1:]:
            self.folders.add(path)
            step = path / part
            path = step.resolve()
            if step.is_symlink():
                self.links[step] = path
                self.folders.add(path.parent)
        return path


def pack(evaluator: Evaluator) -> bytes:
    bundle = Bundle(evaluator.portable(), evaluator.version(), Path.cwd())
    waiting, opened = evaluator.files(), set()
    while waiting:
        path = waiting.pop()
        try:
            bundle.add(path)
            if path.is_dir() and path.resolve() not in opened:
                opened.add(path.resolve())
                waiting += path.iterdir()
        except OSError as error:
            raise InputError(f"cannot read {path} to send it to the workers: {error.strerror}") from None
    return pickle.dumps(bundle)


def below(root: Path, path: Path) -> Path:
    place = root.joinpath(*path.parts[1:])
    if not place.resolve().is_relative_to(root):
        raise TeamsmithError(f"{path} would be unpacked outside the search's folder")
    return place
