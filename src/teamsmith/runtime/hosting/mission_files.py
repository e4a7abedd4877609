"""Finds the files that a mission's runs read."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from teamsmith.model.expressions import Call, Constant, Expression
from teamsmith.model.mission import Mission
from teamsmith.runtime.hosting.mission_code import MissionCode
from teamsmith.support.errors import InputError


def named_files(mission: Mission, code: MissionCode) -> set[Path]:
    """Its `data`, its commands' files, and its Python with the helpers that `import` statements name."""
    commands = (path for text in code.outside for path in code.command_files(text))
    return {*map(code.path, mission.data), *commands, *_python(code)}


def mentioned_files(mission: Mission, code: MissionCode) -> set[Path]:
    """Those under its folder whose names stand in a setting or in its Python."""
    folder = mission.folder
    mentioned = {folder / text for text in _text_settings(mission)}
    for path, tree in _python(code).items():
        values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
        literals = {value for value in values if isinstance(value, str) and not Path(value).anchor}
        mentioned |= {start / text for start in (folder, path.resolve().parent) for text in literals}
    # Unlike Path.is_file, this takes any text, however long.
    return {path for path in filter(os.path.isfile, mentioned) if path.resolve().is_relative_to(folder)}


def _python(code: MissionCode) -> dict[Path, ast.AST]:
    """A broken file is listed too."""
    found, nothing = dict[Path, ast.AST](), ast.Pass()
    for name, named in {named.rpartition(":")[0]: named for named in code.named()}.items():
        found.setdefault(code.path(name), nothing)
        with suppress(InputError):
            found[code.path(name)] = (file := code.file(named)).tree
            found |= {path: each.tree if each else nothing for path, each in file.helpers(code.tried.snapshot).items()}
    return found


def _text_settings(mission: Mission) -> set[str]:
    settings = [*(each.own_properties for each in mission.elements), *(goal.options for goal in mission.goals)]
    values = [value for each in settings for expression in each.values() for value in _constants(expression)]
    values += [value for each in (*mission.parameters, *mission.conditions) for value in each.values]
    return {value for value in values if isinstance(value, str) and not Path(value).anchor}


def _constants(expression: Expression) -> Iterator[object]:
    if isinstance(expression, Constant):
        yield expression.value
    elif isinstance(expression, Call):
        for argument in expression.arguments:
            yield from _constants(argument)
