"""Loads the Python that a model names, and finds out which source a result depends on."""

import ast
import inspect
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from teamsmith.model.errors import InputError, ProgramError, suggest
from teamsmith.model.frozen import digest

Instance = TypeVar("Instance")

_OWN_FOLDER = Path(__file__).parent.parent


class UserFile:
    """A Python file, read once. Each `loaded` runs it afresh, so that no run inherits another's state."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        try:
            self._source = path.read_bytes()
            self._tree = ast.parse(self._source, str(self.path))
            self._code = compile(self._tree, str(self.path), "exec", dont_inherit=True)
        except FileNotFoundError:
            hint = "For an algorithm, `teamsmith generate MODEL --target python` writes a stub."
            raise InputError(f"the model names {path}, which does not exist. {hint}") from None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except SyntaxError as error:
            raise InputError(f"{path}:{error.lineno or 1}:{error.offset or 1}: error: {error.msg}") from None
        except ValueError as error:
            raise InputError(f"{path} is not a Python file in UTF-8: {error}") from None

    def is_edited(self) -> bool:
        """Whether it, or a module beside it that it imports, has changed since it was read."""
        try:
            return any(file.path.read_bytes() != file._source for file in (self, *self._helpers.values()))
        except OSError:
            return True

    @contextmanager
    def loaded(self, name: str) -> Iterator[Any]:
        """Run the file, with its neighbours importable, and give the class or function of that name."""
        module = ModuleType(f"_teamsmith_user_{self.path.stem}")
        module.__file__ = str(self.path)
        folder, already_imported = str(self.path.parent), set(self._helpers) & sys.modules.keys()
        sys.path.insert(0, folder)
        sys.modules[module.__name__] = module
        try:
            exec(self._code, vars(module))
            if not hasattr(module, name):
                defined = [node.name for node in self._tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
                raise InputError(f"{self.path.name} does not define '{name}'. {suggest(name, defined)}".strip())
            yield getattr(module, name)
        finally:
            sys.path.remove(folder)
            for imported in (module.__name__, *(self._helpers.keys() - already_imported)):
                sys.modules.pop(imported, None)

    def fingerprint(self, name: str) -> str:
        """Changes when code that `name` may use changes. Comments and unrelated classes do not count."""
        classes = {node.name: node for node in self._tree.body if isinstance(node, ast.ClassDef)}
        used = [node for node in self._tree.body if not isinstance(node, ast.ClassDef) or node.decorator_list]
        waiting = [name, *(word for node in used for word in _names_in(node))]
        while waiting:
            if found := classes.pop(waiting.pop(), None):
                used.append(found)
                waiting += _names_in(found)
        helpers = {module: digest(file._source.hex()) for module, file in self._helpers.items()}
        return digest([ast.unparse(node) for node in used], helpers)

    @cached_property
    def _helpers(self) -> dict[str, "UserFile"]:
        """The modules beside this file that it imports, directly or through each other."""
        folder, found, trees = self.path.parent, {}, [self._tree]
        while trees:
            for path in _imported_from(folder, trees.pop()):
                module = ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
                if module not in found:
                    found[module] = UserFile(path)
                    trees.append(found[module]._tree)
        return found


def sources(path: Path) -> dict[Path, set[str]]:
    """The file and its helper modules, each with its string literals. A broken file is listed too."""
    folder, waiting, found = path.resolve().parent, [path], dict[Path, set[str]]()
    while waiting:
        if (file := waiting.pop()) not in found:
            found[file] = set()
            with suppress(InputError):
                tree = UserFile(file)._tree
                constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
                found[file] = {value for value in constants if isinstance(value, str)}
                waiting += _imported_from(folder, tree)
    return found


def _imported_from(folder: Path, tree: ast.AST) -> Iterator[Path]:
    for top in set(_imported_by(tree)) - {"teamsmith"}:
        yield from (*folder.glob(f"{top}.py"), *sorted((folder / top).rglob("*.py")))


def _names_in(node: ast.AST) -> list[str]:
    return [child.id for child in ast.walk(node) if isinstance(child, ast.Name)]


def _imported_by(tree: ast.AST) -> Iterable[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def with_settings(kind: type[Instance], settings: Mapping[str, Any]) -> Instance:
    """An instance that has the model's settings as attributes, and whose `__init__` is still to be called."""
    instance = object.__new__(kind)
    for name, value in settings.items():
        annotations = (inspect.get_annotations(base).get(name) for base in kind.__mro__)
        setattr(instance, name, as_declared(value, next(filter(None, annotations), type(getattr(kind, name, None)))))
    return instance


def as_declared(value: Any, declared: object) -> Any:
    """The model's numbers are floats. One that the code declares as an int becomes one."""
    return int(value) if declared in (int, "int") and isinstance(value, float) and value.is_integer() else value


def describe_failure(error: BaseException, folder: Path) -> str:
    """The error with the user's own frames only, and with paths that are the same on every machine."""
    if isinstance(error, ProgramError):
        return str(error)
    lines = [str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"]
    frames = [(Path(frame.filename), frame) for frame in traceback.extract_tb(error.__traceback__)]
    for path, frame in [(path, frame) for path, frame in frames if _is_users(path, folder)][-8:]:
        shown = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
        lines += [f"  {shown}:{frame.lineno}, in {frame.name}", f"    {frame.line}"]
    return "\n".join(lines)


def _is_users(path: Path, folder: Path) -> bool:
    if path.is_relative_to(_OWN_FOLDER):
        return path.is_relative_to(folder) and folder.is_relative_to(_OWN_FOLDER)  # a bundled mission
    return path.is_absolute() and not any(path.is_relative_to(prefix) for prefix in (sys.prefix, sys.base_prefix))
