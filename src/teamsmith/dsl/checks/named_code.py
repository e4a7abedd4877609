"""Checks the code that a model names. It only reads the files: a model is data."""

import ast
import inspect
import keyword
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from teamsmith.dsl.checks.properties import one_value, without_repeats
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Scope, Setting, Typed, as_charge
from teamsmith.dsl.syntax.nodes import Node, Phrase, Text, Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.middleware.outside_code import Command, outside_code
from teamsmith.model import limits
from teamsmith.model.units import UnknownUnitError, describe, parse_unit, si_symbol
from teamsmith.stock import PREFIX, STOCK, settings_of
from teamsmith.support.annotations import notes_on, parsed
from teamsmith.support.errors import closest, suggest

_PACKAGES = Path(__file__).parents[3]  # where `teamsmith` lies


def check_algorithm(scope: Scope, node: Node, phrases: Iterable[Phrase]) -> tuple[str, dict[str, Typed]]:
    """Like other code, but it may be a stock algorithm, a command or a queue too."""
    text = node.text if isinstance(node, Text) else ""
    try:
        outside = outside_code(text)
    except ValueError as error:
        raise MistakeError(node.span, str(error), 'Write "command: node nearest.js" or "queue: planner".') from None
    if not outside and not text.lower().startswith(PREFIX):
        return check_code(scope, node, phrases)
    settings = _settings(scope, phrases)
    if isinstance(outside, Command):
        scope.commands.append((outside, node.span))
    elif not outside:
        _check_stock(scope, text, node.span, settings)
    return text, {name: each.value for name, each in settings.items()}


def _check_stock(scope: Scope, code: str, span: Span, settings: Mapping[str, Setting]) -> None:
    if code not in STOCK:
        meant = closest(code[len(PREFIX) :].strip(), (each.removeprefix(PREFIX) for each in STOCK))
        hint = f'Did you mean "{PREFIX}{meant}"?' if meant else f"Choose from: {', '.join(STOCK)}."
        raise MistakeError(span, f'there is no stock algorithm "{code}"', hint)
    for name in settings.keys() - (known := settings_of(code)):
        hint = suggest(name, known) or "Remove it."
        scope.problems.error(settings[name].phrase.word.span, f"{code} has no setting '{name}'", hint)
    if settings:
        _check_dimensions(scope, Path(inspect.getfile(STOCK[code])), STOCK[code].__name__, settings)


def check_code(scope: Scope, node: Node, phrases: Iterable[Phrase] = ()) -> tuple[str, dict[str, Typed]]:
    """The "file.py:Name" that is written here, and the settings for it."""
    settings = _settings(scope, phrases)
    if isinstance(node, Text) and node.text in STOCK:
        hint = f"Write it like this, with no 'by': algorithm plan = \"{node.text}\""
        raise MistakeError(node.span, f"{node.text} is an algorithm that commands the whole team", hint)
    match = re.fullmatch(r"[^\0]+\.py:(\w+)", node.text.replace("\\", "/")) if isinstance(node, Text) else None
    if not match or not match[1].isidentifier() or keyword.iskeyword(match[1]):
        raise MistakeError(node.span, "this does not name a Python file and class", 'Write "algorithms.py:Nearest".')
    scope.named_code.append((match[0], node.span, settings))
    return match[0], {name: each.value for name, each in settings.items()}


def _settings(scope: Scope, phrases: Iterable[Phrase]) -> dict[str, Setting]:
    settings = {}
    for phrase in without_repeats(scope, phrases):
        with scope.problems.caught():
            name = python_attribute(phrase.word)
            settings[name] = Setting(phrase, Compiler(scope, SETTINGS).check_single(one_value(phrase)))
    return settings


def python_attribute(word: Word) -> str:
    if keyword.iskeyword(word.text) or word.text.startswith("_") or not word.text.isidentifier():
        raise MistakeError(word.span, f"Python cannot use '{word.text}' for a setting", "Rename it.")
    return word.text


def check_named_code(scope: Scope, folder: Path) -> None:
    for command, span in scope.commands:
        if reason := command.why_unstartable(folder):
            scope.problems.warning(span, reason)
        for file in command.missing_files(folder):
            scope.problems.warning(span, f"there is no file {file} beside the model")
    for code, span, settings in scope.named_code:
        file, _, name = code.rpartition(":")
        try:
            if not (folder / file).is_file():
                raise FileNotFoundError
            if (folder / file).stat().st_size > limits.FILE_BYTES:
                scope.problems.warning(span, f"{file} is too large to be checked")
                continue
            tree = parsed((folder / file).read_bytes())
        except OSError:
            hint = "For an algorithm, `teamsmith generate MODEL --target python` writes a stub."
            scope.problems.warning(span, f"there is no file {file} beside the model", hint)
            continue
        except (SyntaxError, ValueError, RecursionError) as error:
            scope.problems.warning(span, f"{file} is not valid Python: {str(error).replace('<unknown>, ', '')}")
            continue
        defined = [node.name for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
        if name not in defined and not re.search(rf"\b{re.escape(name)}\b|import \*", ast.unparse(tree)):
            scope.problems.warning(span, f"{file} does not define '{name}'", suggest(name, defined))
        if not settings:
            continue
        words = {getattr(node, "id", None) or getattr(node, "arg", None) or "" for node in ast.walk(tree)}
        for setting in settings.keys() - words:
            if meant := closest(setting, sorted(words), cutoff=0.8):
                message = f"{file} does not declare '{setting}'"
                scope.problems.warning(settings[setting].phrase.word.span, message, f"Did you mean '{meant}'?")
        _check_dimensions(scope, folder / file, name, settings)


def _check_dimensions(scope: Scope, file: Path, name: str, settings: Mapping[str, Setting]) -> None:
    """Against the units in annotations such as `reach: Annotated[float, "m"]`. Other text there is left alone."""
    for setting, unit in notes_on(file, name, (file.parent, _PACKAGES)).items():
        with suppress(KeyError, UnknownUnitError):
            (phrase, typed), (factor, dimension) = settings[setting], parse_unit(unit)
            span, symbol = phrase.values[0].span, si_symbol(dimension)
            if factor != 1:
                message = f"{name} declares '{setting}' in {unit}, but settings arrive in SI units"
                scope.problems.error(span, message, f'In {file.name}, write: Annotated[float, "{symbol}"]')
            elif typed.sort not in ("number", "random") or typed.dimension not in (dimension, as_charge(dimension)):
                message = f"{name} takes {describe(dimension)} for '{setting}', but this is {typed.description}"
                scope.problems.error(span, message, f"Write it like this: {setting} 10 {symbol}".strip())
