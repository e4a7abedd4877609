"""Reads a model and the files that it imports."""

import os
from collections.abc import Callable
from pathlib import Path

from teamsmith.dsl.readers.finding import SUFFIX, bundled_folder
from teamsmith.dsl.syntax.nodes import Statement, Text
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.scanner import count_tokens
from teamsmith.dsl.syntax.source import Source, read_source
from teamsmith.model import limits
from teamsmith.support.errors import InputError, closest


def read_with_imports(
    path: Path, source: Source, problems: Problems, read_file: Callable[[Path], Source] = read_source
) -> list[Statement]:
    """Each file once, after those that it imports. The model's own file comes last."""
    files: list[Statement] = []
    seen, tokens = {path.resolve()}, 0

    def read(source: Source, chain: list[Path]) -> None:
        nonlocal tokens
        tokens = count_tokens(source, tokens)
        file = parse(source)
        for statement in file.statements:
            if statement.kind == "import" and isinstance(statement.value, Text):
                with problems.caught():
                    follow(statement.value, chain)
        files.append(file)

    def follow(name: Text, chain: list[Path]) -> None:
        target = locate_import(name, chain[-1].parent)
        if target.resolve() in (resolved := [each.resolve() for each in chain]):
            cycle = " -> ".join(each.name for each in [*chain[resolved.index(target.resolve()) :], target])
            raise MistakeError(name.span, f"these files import each other: {cycle}", "Move what they share to a third.")
        if target.resolve() in seen:
            return
        if len(chain) > limits.NESTING or len(seen) > limits.IMPORTED_FILES:
            most = f"{limits.IMPORTED_FILES} files, {limits.NESTING} deep"
            raise MistakeError(name.span, f"there are too many imports; the limit is {most}")
        seen.add(target.resolve())
        try:
            imported = read_file(target)
        except InputError as error:
            raise MistakeError(name.span, str(error)) from None
        read(imported, [*chain, target])

    with problems.caught():
        read(source, [path])
    return files


def locate_import(name: Text, folder: Path) -> Path:
    relative = name.text.replace("\\", "/")
    for candidate in (folder / relative, bundled_folder() / relative):
        if os.path.isfile(candidate):  # noqa: PTH113
            return Path(os.path.normpath(candidate))
    offered = [file.name for file in folder.glob(f"*{SUFFIX}")]
    offered += [f"catalog/{file.name}" for file in bundled_folder().glob(f"catalog/*{SUFFIX}")]
    match = closest(relative, offered, cutoff=0.5)
    hint = f'Did you mean "{match}"?' if match else "The path starts at the folder of this file."
    raise MistakeError(name.span, f'there is no file "{name.text}" to import', hint)
