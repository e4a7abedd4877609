"""A driver that talks to a program, which holds the simulator or the connection to it.

The program reads and writes lines of JSON. It is sent its set-up, and then a request for each move. It answers each
with an `error`, or with `poses`, any `news` of variables and the simulator's `cpu` seconds so far.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Driver
from teamsmith.simulators.outside.simulator import OutsideOptions

_START_SECONDS = 30.0  # more than its usual patience, for a simulator to come up


class ProgramDriver(Driver):
    def __init__(self, options: OutsideOptions) -> None:
        self._options = options
        self._program: Program | None = None
        self._posts: list[tuple[str, int | None, Any]] = []

    def start(self) -> None:
        self._program = Program(self.title, self._options.patience)
        self._ask(self._launch(self._program), _START_SECONDS + self._options.patience)

    def close(self) -> None:
        program, self._program = self._program, None
        if program:
            self._options.close(program)

    @abstractmethod
    def _launch(self, program: Program) -> Mapping[str, Any]:
        """Write the simulator's files and start the program. Returns the set-up to send."""

    def _post(self, variable: str, robot: int | None, value: Any) -> None:
        """It goes with the next request."""
        try:
            self._posts.append((variable, robot, json.loads(json.dumps(value, allow_nan=False))))
        except (TypeError, ValueError):
            raise TypeError(f"variable '{variable}' goes to {self.title}, which cannot take {value!r}") from None

    def _request(self, until: float, **request: Any) -> Any:
        posts, self._posts = self._posts, []
        return self._ask({**request, "time": until, "posts": posts}, self._options.patience)

    def _ask(self, message: Mapping[str, Any], patience: float) -> Any:
        assert self._program
        self._program.send(message)
        if "error" in (answer := self._program.receive(patience)):
            raise self._program.failure(answer["error"])
        return answer
