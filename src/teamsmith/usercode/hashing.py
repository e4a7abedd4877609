"""Hashes of files. Python is hashed by its syntax, so comments, spacing and line ends do not count."""

import ast
import hashlib
import os
import stat
from functools import lru_cache
from pathlib import Path
from typing import Any

from teamsmith.model.frozen import digest

ABSENT = ""  # the hash of what is not a readable file


def hash_of_file(path: Path) -> str:
    try:
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _hash_of_version(os.fspath(path), version) if stat.S_ISREG(status.st_mode) else ABSENT
    except (OSError, ValueError):
        return ABSENT


@lru_cache(maxsize=100_000)
def _hash_of_version(name: str, version: tuple[int, ...]) -> str:
    with Path(name).open("rb") as file:
        if name.endswith(".py"):
            return hash_of_source(file.read())
        return hashlib.file_digest(file, "blake2b").hexdigest()[:32]


@lru_cache(maxsize=256)
def hash_of_source(source: bytes) -> str:
    try:
        return hash_of_syntax(ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError):
        return digest(source.hex())


def hash_of_syntax(statements: list[ast.stmt]) -> str:
    return digest([[type(node).__name__, _fields(node)] for statement in statements for node in ast.walk(statement)])


def _fields(node: ast.AST) -> dict[str, Any]:
    """Empty ones are left out, as each version of Python adds some. A child stands here only by its place."""

    def shown(value: Any) -> Any:
        return list(map(shown, value)) if isinstance(value, list) else isinstance(value, ast.AST) or ascii(value)

    return {name: shown(value) for name, value in ast.iter_fields(node) if value is not None and value != []}
