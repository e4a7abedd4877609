"""What the explorer needs in order to have designs simulated."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar


class Evaluator(Protocol):
    """A mission on a simulator. It can be pickled and sent to a worker."""

    mission: Mission
    simulator_name: str
    simulator_version: str
    simulator_hash: str  # of its name, version and options, and of teamsmith's results version

    def files(self) -> list[Path]:
        """The files and folders that runs are known to read, as absolute paths with their links and `..` intact."""

    def portable(self) -> Callable[[Path], "Evaluator"]:
        """Can be pickled. It makes this evaluator where a folder that holds copies of `files` stands for the root."""

    def warm_up(self, notify: Callable[[str], None]) -> None: ...

    def close(self) -> None: ...

    def version(self) -> str:
        """A hash that changes whenever any design's identity may have."""

    def identity(self, design: Design, conditions: Mapping[str, Scalar]) -> str:
        """A hash of what the model says of the run, with the code and data that it names."""

    def watching(self) -> AbstractContextManager[dict[str, str]]:
        """For workers. Afterwards it holds the other files that were read: hashes, by ways from the model's folder."""

    def known_inputs(self) -> dict[str, str]:
        """Likewise, those that are read on import."""

    def known_without_run(self, design: Design, conditions: Mapping[str, Scalar]) -> dict[str, Any]:
        """The metrics and readings that need no simulation."""

    def run(self, design: Design, conditions: Mapping[str, Scalar], seed: int, *, record: bool = True) -> Run: ...
