"""Small helpers for files and folders."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TextIO

from platformdirs import user_cache_path

from teamsmith.support.errors import InputError

_LOCAL_FILE_SYSTEMS = "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs tmpfs overlay apfs hfs ntfs refs"


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text file that takes the place and the mode of `path` only once it is complete."""
    special = path.exists() and not path.is_file()  # such as /dev/stdout, which must not be replaced
    draft = path if special else path.resolve().with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("w", encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"cannot write {path}: {why_unwritable(path.resolve().parent) or error.strerror}") from None
    try:
        with file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
        if not special:
            draft.replace(path.resolve())
    finally:
        if not special:
            draft.unlink(missing_ok=True)


@cache
def cache_folder(name: str) -> Path | None:
    folder = Path(os.environ.get("TEAMSMITH_CACHE") or user_cache_path("teamsmith")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def why_unwritable(path: Path) -> str | None:
    if not os.path.exists(path) or os.access(path, os.W_OK):  # noqa: PTH110 - it never raises
        return None
    return f"the {'folder' if path.is_dir() else 'file'} {path} is read-only"


def is_among(path: Path, places: Iterable[Path]) -> bool:
    """Whether this file, which exists, is one of these or lies in one of them."""
    real = path.resolve()
    return any(real.is_relative_to(each.resolve()) for each in places)


def way_to(path: Path, start: Path) -> str:
    """Both are absolute. The way is relative unless they are on different drives."""
    return Path(os.path.relpath(path, start) if path.anchor == start.anchor else path).as_posix()


def is_on_local_disk(path: Path) -> bool:
    """A kind of file system that is not known here counts as remote."""
    import psutil

    try:
        mounts = [each for each in psutil.disk_partitions(all=True) if path.resolve().is_relative_to(each.mountpoint)]
    except OSError:
        return False
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    return bool(mount and mount.fstype.lower() in _LOCAL_FILE_SYSTEMS.split() and "remote" not in mount.opts.split(","))
