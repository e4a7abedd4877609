"""A process that runs any Python algorithm, unchanged, over its standard streams."""

import os
import pickle
import random
import signal
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from teamsmith.algorithm import Algorithm
from teamsmith.algorithm.base import has_own_hook
from teamsmith.algorithm.chance import seeded_generator, seeded_globals
from teamsmith.algorithm.events import EVENTS
from teamsmith.algorithm.settings import with_settings
from teamsmith.middleware import commands, messages
from teamsmith.middleware.forms import to_algorithm
from teamsmith.middleware.session import Session
from teamsmith.usercode.failures import describe_failure
from teamsmith.usercode.files import Snapshot, UserFile
from teamsmith.usercode.imports import Importer
from teamsmith.usercode.inputs import watching
from teamsmith.usercode.ownership import Ownership


class _Client:
    def __init__(self, inputs_file: Path) -> None:
        """Takes the standard streams for itself, so that not even a C library or a child can print into them."""
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._inputs_file = inputs_file
        self._reader: TypeAdapter[Any] = TypeAdapter(to_algorithm())
        self._subscribed: list[Any] | None = None

    def serve(self, file: Path, name: str, folder: Path, snapshot: Snapshot, generators: tuple[Any, Any]) -> None:
        start, ownership = self._hear(), Ownership(folder)
        self._say(commands.Ready(protocol=messages.PROTOCOL))
        rng, drew_own = seeded_generator(start.seed, "algorithm")
        last: commands.Command
        with seeded_globals(start.seed) as drew_globally, watching(snapshot, ownership) as inputs:
            try:
                with Importer(snapshot, ownership).loaded([(UserFile(file, snapshot), name)]) as (kind,):
                    random.setstate(generators[0])
                    np.random.set_state(generators[1])
                    last_turn = self._play(with_settings(kind, start.settings), start, rng)
            except BaseException as failure:
                last = commands.Fail(
                    error=describe_failure(failure, ownership), used_seed=drew_own() or drew_globally()
                )
            else:
                last = commands.Done(turn=last_turn, used_seed=drew_own() or drew_globally())
        self._inputs_file.write_bytes(pickle.dumps(inputs))
        self._say(last)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that files which the algorithm left open are written out
        self._flush()

    def _play(self, algorithm: Algorithm, start: messages.Start, rng: np.random.Generator) -> int:
        algorithm._teamsmith_context = session = Session(start, self._say, self._ask)
        algorithm.robots = list(session.robots.values())
        algorithm.sites, algorithm.chargers = start.world.sites, start.world.chargers
        algorithm.supplies, algorithm.regions = start.world.supplies, start.world.regions
        algorithm.behaviours = dict(session.behaviours)
        algorithm.goals = dict(session.goals)
        algorithm.parameters, algorithm.duration, algorithm.rng = start.parameters, start.duration, rng
        algorithm.__init__()  # type: ignore[misc]
        algorithm.on_start()
        turn = start.turn
        while True:
            self._subscribe(algorithm)
            self._say(commands.Done(turn=turn))
            message = self._hear()
            if isinstance(message, messages.End):
                return message.turn
            turn = message.turn
            session.event(message).deliver_to(algorithm)

    def _subscribe(self, algorithm: Algorithm) -> None:
        """After every hook, since one may assign another."""
        wanted: list[Any] = [kind for kind in EVENTS if has_own_hook(algorithm, f"on_{kind}")]
        if wanted != self._subscribed:
            self._subscribed = wanted
            self._say(commands.Subscribe(events=wanted))

    def _say(self, command: commands.Command) -> None:
        self._output.write(bytes(command) + b"\n")

    def _ask(self, question: commands.Ask) -> Any:
        self._say(question)
        return self._hear().value

    def _hear(self) -> Any:
        self._flush()
        if not (line := self._input.readline()):
            os._exit(0)  # teamsmith has given up the run
        return self._reader.validate_json(line)

    def _flush(self) -> None:
        sys.stderr.flush()
        self._output.flush()


if __name__ == "__main__":
    sys.path[:], *orders = pickle.loads(Path(sys.argv[1]).read_bytes())
    _Client(Path(sys.argv[2])).serve(*orders)
