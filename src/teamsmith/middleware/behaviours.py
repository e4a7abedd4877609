"""A behaviour that tells when it is switched."""

from collections.abc import Callable
from typing import Any

from teamsmith.algorithm import Behaviour
from teamsmith.middleware.commands import SetBehaviour


class WatchedBehaviour(Behaviour):
    def __init__(self, like: Any, tell: Callable[[SetBehaviour], None]) -> None:
        super().__init__(name=like.name, type=like.type, variables=like.variables, active=like.active)
        self._tell = tell

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "active" and hasattr(self, "_tell"):
            self._tell(SetBehaviour(name=self.name, active=bool(value)))
