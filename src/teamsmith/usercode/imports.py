"""Runs users' Python afresh for each run, from a snapshot, and keeps helpers of the same name apart."""

import ast
import builtins
import importlib
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from teamsmith.model.secrets import password_withheld
from teamsmith.support.errors import InputError, suggest
from teamsmith.usercode.files import Snapshot, UserFile
from teamsmith.usercode.hashing import hash_of_file, hash_of_source
from teamsmith.usercode.inputs import note_input
from teamsmith.usercode.ownership import Ownership

_SCOPE = "__teamsmith_scope__"


@dataclass
class _Scope:
    """What one named file and its helpers see of Python's import system."""

    path: list[str]
    modules: dict[str, ModuleType] = field(default_factory=dict)


class Importer:
    """A user's own modules last for one run, wherever they lie. Libraries stay imported."""

    def __init__(self, snapshot: Snapshot, ownership: Ownership) -> None:
        self.snapshot = snapshot
        self.folders: set[str] = set()  # that users' code has had on its path
        self.last_named = Path()  # the file that was run last
        self._ownership = ownership
        self._libraries = {"__main__", "__mp_main__"}  # names of modules
        self._with_only_libraries = 0, ""
        self._named: list[str] = []  # the modules of the files that the model names
        self._lasting: dict[Path, str] = {}  # the files of own packages that cannot be imported twice, with hashes

    @contextmanager
    def loaded(self, wanted: Sequence[tuple[UserFile, str]]) -> Iterator[list[Any]]:
        """Runs each file, and gives its class or function of that name."""
        host, working_folder = _Scope(sys.path[:], self._taken_modules()), Path.cwd()
        folders = {file.path: str(file.path.parent) for file, _ in wanted}
        lent = _lent(host.modules, list(folders.values()))
        self._scopes = {path: _Scope([folder, *host.path], lent) for path, folder in folders.items()}
        self._scope, self._depth = _Scope(host.path), 0
        self._executed: dict[tuple[str, str], ModuleType] = {}
        self._named = []
        sys.meta_path.insert(0, self)
        try:
            with password_withheld(), self._imports_by_caller(), self._code_from_snapshot():
                yield [self._execute(file, name) for file, name in wanted]
        finally:
            sys.meta_path.remove(self)
            for name in self._named:
                sys.modules.pop(name, None)
            self._switch_to(host)
            self.folders |= {entry for scope in self._scopes.values() for entry in scope.path} - set(host.path)
            self._scopes, self._executed = {}, {}
            os.chdir(working_folder)
            for path, hash in self._lasting.items():
                note_input(path, hash)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        finders = (each for each in sys.meta_path if not isinstance(each, Importer) and hasattr(each, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if not spec and path is None:  # a shared helper may have set the path up, and it runs only once
            spec = PathFinder.find_spec(name, [entry for scope in self._scopes.values() for entry in scope.path])
        entries = sys.path if path is None else path
        spec = spec or self._removed(name, entries)
        if spec and not (spec.origin and self._ownership.owns(spec.origin)):
            return spec
        self._note_what_would_come_first(name, entries, Path(spec.origin or "") if spec else None)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            shared = None if target else self._executed.get((name, spec.origin))  # a target is being reloaded
            spec.loader = _SharingLoader(name, spec.origin, self, shared)
        elif spec:
            file = Path(getattr(spec.loader, "archive", spec.origin or ""))  # a zip file, or compiled code
            note_input(file, hash_of_file(file))
        return spec

    def _removed(self, name: str, entries: Sequence[str]) -> ModuleSpec | None:
        """Since the snapshot was taken."""
        files = (Path(entry, f"{name.rpartition('.')[2]}.py") for entry in entries)
        return next((spec_from_file_location(name, file) for file in files if file in self.snapshot.sources), None)

    def _note_what_would_come_first(self, name: str, entries: Sequence[str], found: Path | None) -> None:
        """Making one of these files would be an edit."""
        for start in (Path(entry, name.rpartition(".")[2]) for entry in entries):
            for file in (start / "__init__.py", start.with_name(f"{start.name}.py")):
                if file == found:
                    return
                if file.is_relative_to(self._ownership.folder) and self._ownership.owns(str(file)):
                    note_input(file, hash_of_file(file))

    def _execute(self, file: UserFile, name: str) -> Any:
        self.last_named = file.path
        self._switch_to(self._scopes[file.path])
        module = ModuleType(f"_teamsmith_user_{file.path.stem}")
        while module.__name__ in self._named:
            module.__name__ += "_"
        self._named.append(module.__name__)
        module.__file__, sys.modules[module.__name__] = str(file.path), module
        self._run(self.snapshot.code(file.path), module)
        if not hasattr(module, name):
            defined = [node.name for node in file.tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
            raise InputError(f"{file.path.name} does not define '{name}'. {suggest(name, defined)}".strip())
        return getattr(module, name)

    def _run(self, code: CodeType, module: ModuleType) -> None:
        vars(module)[_SCOPE] = self._scope
        self._depth += 1
        try:
            exec(code, vars(module))
        finally:
            self._depth -= 1

    @contextmanager
    def _code_from_snapshot(self) -> Iterator[None]:
        """Also for a file that is loaded by its path. Bytecode is left alone, as that can be out of date."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not self._ownership.owns(str(path := Path(loader.path).absolute())):
                return usual(loader, name)
            note_input(path, hash_of_source(self.snapshot.source(path)) if path.suffix == ".py" else hash_of_file(path))
            return self.snapshot.code(path)

        loaders: Any = SourceFileLoader
        loaders.get_code = get_code
        try:
            yield
        finally:
            loaders.get_code = usual

    @contextmanager
    def _imports_by_caller(self) -> Iterator[None]:
        """An import inside a function may come at any time, so with several files each import picks its scope."""
        usual: tuple[Any, Any] = builtins.__import__, importlib.import_module
        if len(self._scopes) > 1:
            builtins.__import__, importlib.import_module = map(self._in_callers_scope, usual)
        try:
            yield
        finally:
            builtins.__import__, importlib.import_module = usual

    def _in_callers_scope(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            before, scope = self._scope, sys._getframe().f_back and sys._getframe(1).f_globals.get(_SCOPE)
            if scope is before or not any(scope is each for each in self._scopes.values()):
                return function(*arguments, **keywords)
            assert scope
            self._switch_to(scope)
            try:
                return function(*arguments, **keywords)
            finally:
                if self._depth:  # another module is half way through its own import
                    self._switch_to(before)

        return call

    def _switch_to(self, scope: _Scope) -> None:
        self._scope.path, self._scope.modules = sys.path[:], self._taken_modules()
        self._scope, sys.path[:] = scope, scope.path
        sys.modules.update(scope.modules)

    def _taken_modules(self) -> dict[str, ModuleType]:
        """Takes the user's own out of `sys.modules`."""
        if self._state_of_modules() == self._with_only_libraries:
            return {}
        specs = {name: _spec_of(sys.modules.get(name)) for name in sys.modules.keys() - self._libraries}
        own = {name: spec for name, spec in specs.items() if spec and self._is_own(spec)}
        compiled = {name.partition(".")[0] for name in own if isinstance(own[name].loader, ExtensionFileLoader)}
        for name in [name for name in own if name.partition(".")[0] in compiled]:
            path = Path(own.pop(name).origin or "")
            self._lasting[path] = hash_of_file(path)
        self._libraries |= specs.keys() - own.keys()
        taken = {name: sys.modules.pop(name) for name in own}
        self._with_only_libraries = self._state_of_modules()
        return taken

    def _state_of_modules(self) -> tuple[int, str]:
        """It changes with any import, and is far quicker to look at than the modules are."""
        named = sys.modules.keys() & self._named
        return len(sys.modules) - len(named), next(name for name in reversed(sys.modules) if name not in named)

    def _is_own(self, spec: ModuleSpec) -> bool:
        places = [spec.origin] if spec.origin else [each + os.sep for each in spec.submodule_search_locations or ()]
        return bool(places) and all(map(self._ownership.owns, places))


class _SharingLoader(SourceFileLoader):
    """Scopes that find the same file share its module."""

    def __init__(self, name: str, path: str, importer: Importer, shared: ModuleType | None) -> None:
        super().__init__(name, path)
        self._importer = importer
        self._shared = shared

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._shared

    def exec_module(self, module: ModuleType) -> None:
        if module is not self._shared and (code := self.get_code(self.name)):
            self._importer._run(code, module)
            self._importer._executed[self.name, self.path] = module


def _lent(modules: dict[str, ModuleType], folders: list[str]) -> dict[str, ModuleType]:
    """A run in the caller's own process shares the caller's modules, unless it has its own of the same name."""
    if multiprocessing.parent_process():
        return {}
    return {name: each for name, each in modules.items() if not PathFinder.find_spec(name.partition(".")[0], folders)}


def _spec_of(module: object) -> ModuleSpec | None:
    """Without waking a lazy module."""
    is_module = issubclass(type(module), ModuleType)
    return object.__getattribute__(module, "__dict__").get("__spec__") if is_module else None
