"""Users' Python files, as they were when first read."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType

from teamsmith.model import limits
from teamsmith.support.errors import InputError
from teamsmith.usercode.hashing import hash_of_syntax

# With these, code can reach a class without writing its name.
_REFLECTION = {"globals", "locals", "eval", "exec", "modules", "__subclasses__", "__init_subclass__"}


class Snapshot:
    """Each file is read once, so an edit during a study changes none of its runs."""

    def __init__(self, sources: dict[Path, bytes] | None = None) -> None:
        self.sources = sources or {}
        self._compiled: dict[str, CodeType] = {}  # by file name, as frames have it

    def __reduce__(self) -> tuple[type["Snapshot"], tuple[dict[Path, bytes]]]:
        return Snapshot, (self.sources,)

    def source(self, path: Path) -> bytes:
        if path not in self.sources:
            self.sources[path] = path.read_bytes()
        return self.sources[path]

    def code(self, path: Path) -> CodeType:
        if (name := str(path)) not in self._compiled:
            self._compiled[name] = compile(self.source(path), name, "exec", dont_inherit=True)
        return self._compiled[name]

    def has_compiled(self, filename: str) -> bool:
        return filename in self._compiled

    def take_in(self, folder: Path) -> None:
        """Reads all that could be imported from it, since a run may import any of that later."""
        for inner, folders, files in os.walk(folder):
            folders[:] = [name for name in folders if os.path.isfile(Path(inner, name, "__init__.py"))]  # noqa: PTH113
            for path in (Path(inner, name) for name in files if name.endswith(".py")):
                with suppress(OSError):
                    if path.is_file() and path.stat().st_size <= limits.FILE_BYTES:
                        self.source(path)

    def is_edited(self) -> bool:
        try:
            return any(path.read_bytes() != source for path, source in self.sources.items())
        except OSError:
            return True


class UserFile:
    """A Python file that a model names. Nothing here runs it."""

    def __init__(self, path: Path, snapshot: Snapshot) -> None:
        self.path = path.resolve()
        try:
            self.tree = ast.parse(snapshot.source(self.path), str(self.path))
            snapshot.code(self.path)
        except FileNotFoundError:
            hint = "For an algorithm, `teamsmith generate MODEL --target python` writes a stub."
            raise InputError(f"the model names {path}, which does not exist. {hint}") from None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except SyntaxError as error:
            raise InputError(f"{path}:{error.lineno or 1}:{error.offset or 1}: error: {error.msg}") from None
        except ValueError as error:
            raise InputError(f"{path} is not a Python file in UTF-8: {error}") from None

    def reachable(self, name: str) -> list[ast.stmt]:
        """Its statements, less the classes that neither `name` nor the rest of the file mentions."""
        classes = {node.name: node for node in self.tree.body if isinstance(node, ast.ClassDef)}
        used = [node for node in self.tree.body if not isinstance(node, ast.ClassDef) or node.decorator_list]
        waiting = [name, *(word for node in used for word in _names_in(node))]
        while waiting:
            if found := classes.pop(waiting.pop(), None):
                used.append(found)
                waiting += _names_in(found)
        return used

    def fingerprint(self, name: str, *, whole: bool) -> str:
        """Changes when code in this file that `name` may use changes, or with `whole`, any code."""
        used = self.reachable(name)
        if whole or any(_reflects(node) for statement in used for node in ast.walk(statement)):
            return hash_of_syntax(self.tree.body)
        names = {node.name for node in used if isinstance(node, ast.ClassDef)}  # one may be defined twice
        return hash_of_syntax([node for node in self.tree.body if getattr(node, "name", "") in names or node in used])

    def helpers(self, snapshot: Snapshot) -> dict[Path, "UserFile | None"]:
        """The modules beside it that `import` statements name, directly or through each other. None if broken."""
        found, trees = dict[Path, UserFile | None](), [self.tree]
        while trees:
            for path in _imported_from(self.path.parent, trees.pop()):
                if path not in found:
                    found[path] = None
                    with suppress(InputError):
                        found[path] = helper = UserFile(path, snapshot)
                        trees.append(helper.tree)
        return found


def _names_in(node: ast.AST) -> list[str]:
    return [child.id for child in ast.walk(node) if isinstance(child, ast.Name)]


def _reflects(node: ast.AST) -> bool:
    word = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "name", None)
    return word in _REFLECTION or getattr(node, "arg", None) == "metaclass"


def _imported_from(folder: Path, tree: ast.AST) -> Iterator[Path]:
    tops = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            tops |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            tops.add(node.module.partition(".")[0])
    for top in tops - {"teamsmith"}:
        yield from (*folder.glob(f"{top}.py"), *sorted((folder / top).rglob("*.py")))
