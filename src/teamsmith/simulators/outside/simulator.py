"""The base of the outside simulators."""

import os
import platform
import tempfile
import time
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Simulator, SimulatorOptions
from teamsmith.support.errors import RefusedError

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


class OutsideOptions(SimulatorOptions):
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


class TemplatedOptions(OutsideOptions):
    templates: Folder | None = None


class OutsideSimulator(Simulator):
    Options: ClassVar[type[SimulatorOptions]] = TemplatedOptions
    listens_widely = True  # so it is kept in a network of its own

    def __init__(self, options: Any) -> None:
        if platform.system() == "Windows":  # it has no signal on which a program could stop its robots
            raise RefusedError("outside simulators do not run on Windows. Use WSL, Linux or macOS.")
        super().__init__(options)

    @cached_property
    def settings(self) -> Any:
        from teamsmith.codegen.rendering import Templates

        templates = Templates(getattr(self.options, "templates", None))
        return [
            self.options.model_dump(mode="json", exclude=_NO_BEARING, exclude_defaults=True),
            templates.hash(self.name),
        ]

    def check_reach(self) -> None:
        if self.listens_widely and not self.options.unconfined and not can_isolate():
            raise RefusedError(
                f"the simulator '{self.name}' would listen on every interface, as this system allows no private "
                "network (`unshare -rn true` must work). "
                f"To run it all the same, give --option unconfined=true, or set {_UNCONFINED}=1."
            )

    def remark(self) -> str:
        if self.listens_widely and self.options.unconfined and not can_isolate():
            return f"This system allows no private network, so {self.name} may listen on every interface while it runs."
        return ""
