"""The Python that a mission names: read once, checked against the model before any run, and loaded for each run."""

import hashlib
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from teamsmith.algorithm import Algorithm
from teamsmith.algorithm.chance import seeded_globals
from teamsmith.algorithm.user_code import UserFile, describe_failure
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.custom import GoalAction
from teamsmith.middleware.outside_code import Command, Queue, outside_code
from teamsmith.model.errors import InputError
from teamsmith.model.expressions import Constant, references
from teamsmith.model.frozen import digest
from teamsmith.model.mission import Mission
from teamsmith.model.scenario import Scenario
from teamsmith.simulators.runtime.code_checks import check_class, check_function, check_layout, check_onboard


class MissionCode:
    def __init__(self, mission: Mission, root: Path | None = None) -> None:
        self._mission = mission
        self._root = root
        read = (reference for metric in mission.metrics for reference in references(metric.expression))
        self.drew_globally = False  # in the code that was last loaded
        self.metrics = [reference.name for reference in read if reference.source == "code"]
        self.data_hashes = self._hash_data()
        algorithms = (each.properties["code"] for each in mission.of_kind("algorithm"))
        texts = (str(each.value) for each in algorithms if isinstance(each, Constant))
        self.outside = {text: code for text in texts if (code := outside_code(text))}  # commands and queues
        self._outside_hashes = self._hash_outside()
        self._files: dict[str, UserFile] = {}
        self._fingerprints: dict[tuple[str, str], str] = {}

    def is_edited(self) -> bool:
        other_files = self._hash_data() != self.data_hashes or self._hash_outside() != self._outside_hashes
        return other_files or any(file.is_edited() for file in self._files.values())

    def named(self) -> list[str]:
        """Every "file.py:Name" in the mission."""
        named = [each.properties.get("code") for each in self._mission.elements]
        codes = [str(each.value) for each in named if isinstance(each, Constant)] + self.metrics
        codes = [code for code in codes if code and code not in self.outside]
        return codes + [goal.action for goal in self._mission.goals if goal.action not in ACTIONS]

    def version(self) -> str:
        """Of all the code that the mission names. An algorithm that was not picked need not work."""
        fingerprints = dict(self._outside_hashes)
        for code in self.named():
            with suppress(InputError):
                fingerprints[code] = self._file(code).fingerprint(code.rpartition(":")[2])
        return digest(fingerprints)

    def fingerprints(self, scenario: Scenario) -> dict[str, str]:
        """By "file.py:Name". Code that cannot work is bad input, not a failed run."""
        if scenario.algorithm is None:
            example = 'algorithm first = "algorithms.py:First"'
            raise InputError(f"mission {self._mission.name} has no algorithm to simulate. Add one: {example}")
        algorithm = scenario.algorithm
        uses: list[tuple[str, str, Callable[[Any, str], None]]] = [("", code, check_function) for code in self.metrics]
        uses += [(algorithm.name, algorithm.code, partial(check_class, Algorithm, algorithm.settings))] * bool(
            algorithm.code
        )
        uses += [(each.name, each.code, partial(check_onboard, each.settings)) for each in scenario.onboard]
        uses += [(each.name, each.code, partial(check_layout, each.settings)) for each in scenario.layouts]
        for goal in (goal for goal in scenario.goals if goal.action not in ACTIONS):
            uses.append((goal.name, goal.action, partial(check_class, GoalAction, [*goal.options, *goal.results])))
        return {code: self._fingerprint(user, code, check) for user, code, check in uses}

    @contextmanager
    def loaded(self, codes: Collection[str], seed: int) -> Iterator[dict[str, Any]]:
        """Users' code may print, and may draw from the global generators, without spoiling output or repeatability."""
        with ExitStack() as stack:
            drew = stack.enter_context(seeded_globals(seed))
            stack.enter_context(redirect_stdout(sys.stderr))
            python = (code for code in codes if code not in self.outside)
            try:
                yield {code: stack.enter_context(self._file(code).loaded(code.rpartition(":")[2])) for code in python}
            finally:
                self.drew_globally = drew()

    def check_metrics(self) -> None:
        for code in self.metrics:
            self._fingerprint("", code, check_function)

    def path(self, name: str) -> Path:
        path = Path(name)
        return self._root.joinpath(*path.parts[1:]) if self._root and path.anchor else self._mission.folder / path

    def command_files(self) -> list[Path]:
        return [path for code in self.outside.values() for path in _files_of(code, self._mission.folder)]

    def _hash_outside(self) -> dict[str, str]:
        """Of what can be known about them from here."""
        folder = self._mission.folder
        return {
            text: digest(text, list(map(_hash_file, _files_of(code, folder)))) for text, code in self.outside.items()
        }

    def _hash_data(self) -> list[str]:
        hashes = []
        for named in map(self.path, self._mission.data):
            for path in sorted(filter(Path.is_file, (named, *named.rglob("*")))):
                hashes.append(f"{path.relative_to(named).as_posix()} {_hash_file(path)}")
        return hashes

    def _file(self, code: str) -> UserFile:
        name = code.rpartition(":")[0]
        if name not in self._files:
            self._files[name] = UserFile(self.path(name))
        return self._files[name]

    def _fingerprint(self, user: str, code: str, check: Callable[[Any, str], None]) -> str:
        if code in self.outside:
            return self._outside_hashes[code]
        if (user, code) not in self._fingerprints:
            file, _, name = code.rpartition(":")
            try:
                with self.loaded([code], 0) as found:
                    check(found[code], code)
            except InputError:
                raise
            except (Exception, SystemExit) as failure:
                cause = describe_failure(failure, self._mission.folder)
                raise InputError(f"{file} cannot be loaded: {cause}") from failure
            self._fingerprints[user, code] = self._file(code).fingerprint(name)
        return self._fingerprints[user, code]


def _files_of(code: Command | Queue, folder: Path) -> list[Path]:
    return code.files(folder) if isinstance(code, Command) else []


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "blake2b").hexdigest()
