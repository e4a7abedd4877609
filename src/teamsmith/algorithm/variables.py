"""The rules for using a model's variables."""

from collections.abc import Iterable, Mapping
from typing import Generic, Protocol, TypeVar

from teamsmith.algorithm.base import Behaviour
from teamsmith.algorithm.robot import Robot
from teamsmith.support.errors import suggest

SETTABLE = ("generic", "set_velocity")


class Declaration(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def tag(self) -> str: ...
    @property
    def per_robot(self) -> bool: ...


Variable = TypeVar("Variable", bound=Declaration)


class Variables(Generic[Variable]):
    def __init__(self, variables: Iterable[Variable], behaviours: Mapping[str, Behaviour]) -> None:
        self.by_name = {variable.name: variable for variable in variables}
        self._behaviours = behaviours

    def readable(self, name: str, robot: Robot | None) -> Variable:
        if name not in self.by_name:
            raise ValueError(f"the model declares no variable '{name}'. {suggest(name, self.by_name)}".strip())
        variable = self.by_name[name]
        if variable.per_robot != (robot is not None):
            raise ValueError(f"variable '{name}' {'needs a robot' if variable.per_robot else 'is not per_robot'}")
        return variable

    def settable(self, name: str, robot: Robot | None) -> Variable:
        variable = self.readable(name, robot)
        if variable.tag not in SETTABLE:
            raise ValueError(f"variable '{name}' is the simulator's {variable.tag}, which cannot be set")
        return variable

    def is_live(self, name: str) -> bool:
        users = [each.active for each in self._behaviours.values() if name in each.variables]
        return not users or any(users)
