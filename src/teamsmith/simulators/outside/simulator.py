"""The base of the outside simulators."""

import os
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import AfterValidator, Field

from teamsmith.model.frozen import Frozen
from teamsmith.model.scenario import Scenario
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Physics
from teamsmith.support.errors import InputError, RefusedError

Seconds = Annotated[float, Field(gt=0, le=1e6)]
_UNCONFINED = "TEAMSMITH_UNCONFINED"
_NO_BEARING = {"patience", "keep", "templates", "unconfined"}  # on results; templates count by their text


def _usable_folder(path: Path) -> Path:
    path = path.expanduser().absolute()
    nearest = next(filter(Path.exists, (path, *path.parents)))
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is not a folder")
    return path


Folder = Annotated[Path, AfterValidator(_usable_folder)]


class OutsideOptions(Frozen):
    patience: Seconds = 30.0  # of wall time without an answer
    keep: Folder | None = None  # for each run's files and logs
    # It may run where the system allows no private network.
    unconfined: bool = Field(default_factory=lambda: os.environ.get(_UNCONFINED) == "1")

    def close(self, program: Program) -> None:
        keep = self.keep
        try:
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                keep = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=keep))
        finally:
            program.close(keep)


OwnOptions = TypeVar("OwnOptions", bound=OutsideOptions)


class OutsideSimulator(ABC, Generic[OwnOptions]):
    name: str
    Options: ClassVar[type[Frozen]]
    most_workers: int | None = None
    listens_widely = True  # so it is kept in a network of its own

    def __init__(self, options: OwnOptions) -> None:
        self.options = options

    @property
    def version(self) -> str:
        status = self.status()
        if not status.usable:
            raise InputError(f"the simulator '{self.name}' cannot be used: {status.detail}. {status.advice}".strip())
        return status.detail

    @cached_property
    def settings(self) -> Any:
        from teamsmith.codegen.rendering import Templates

        templates = Templates(getattr(self.options, "templates", None))
        return [
            self.options.model_dump(mode="json", exclude=_NO_BEARING, exclude_defaults=True),
            templates.hash(self.name),
        ]

    def usual_timeout(self, duration: float, robots: int) -> float:
        return 120.0 + 3 * duration

    def check_confinement(self) -> None:
        if self.listens_widely and not self.options.unconfined and not can_isolate():
            raise RefusedError(
                f"the simulator '{self.name}' would listen on every interface, as this system allows no private "
                "network (`unshare -rn true` must work). "
                f"To run it all the same, give --option unconfined=true, or set {_UNCONFINED}=1."
            )

    def warm_up(self, notify: Callable[[str], None]) -> None:
        from teamsmith.simulators.outside.physics import load_outside_kernel

        if self.listens_widely and self.options.unconfined and not can_isolate():
            notify(
                f"This system allows no private network, so {self.name} may listen on every interface while it runs."
            )
        load_outside_kernel(notify)

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def open(self, scenario: Scenario, seed: int) -> Physics: ...
