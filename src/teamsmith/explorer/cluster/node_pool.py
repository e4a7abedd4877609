"""What a Dask worker keeps for one search: the unpacked files, and a node for each thread."""

import json
import pickle
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from teamsmith.explorer.cluster.bundle import Bundle, below
from teamsmith.explorer.cluster.node import Node
from teamsmith.explorer.jobs import Job, Record
from teamsmith.support.errors import TeamsmithError


class NodePool:
    def __init__(self, packed: bytes, parent_folder: str, installation: str, timeout: float) -> None:
        bundle: Bundle = pickle.loads(packed)
        self._scratch = Path(tempfile.mkdtemp(prefix="teamsmith-", dir=parent_folder)).resolve()
        try:
            self._evaluator = bundle.unpack(self._scratch)
        except BaseException:
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise
        folders = self._scratch, below(self._scratch, bundle.working_folder)
        self._new_node = partial(Node, self._evaluator.simulator_name, installation, *folders)
        self._timeout = timeout
        self._lock = threading.Lock()
        self._idle: list[Node] = []
        self._busy: set[Node] = set()
        self._last_used = time.monotonic()
        self.closed = False

    @property
    def idle_seconds(self) -> float:
        return 0.0 if self._busy else time.monotonic() - self._last_used

    def run(self, jobs: Sequence[Job]) -> Iterator[Record]:
        with self._node() as node:
            yield from map(self._as_on_the_client, node.run(self._evaluator, self._timeout, jobs))

    def close(self) -> None:
        """A thread that is at work finds its node gone, and cannot start another."""
        with self._lock:
            self.closed = True
            for node in self._busy:
                node.stop()
            while self._idle:
                self._idle.pop().close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    @contextmanager
    def _node(self) -> Iterator[Node]:
        with self._lock:
            if self.closed:
                raise TeamsmithError("the search has ended")
            self._busy.add(node := self._idle.pop() if self._idle else self._new_node())
        finished = False
        try:
            yield node
            finished = True
        finally:
            with self._lock:
                self._last_used = time.monotonic()
                self._busy.remove(node)
                if finished and not self.closed:
                    self._idle.append(node)
                else:
                    node.close()

    def _as_on_the_client(self, record: Record) -> Record:
        """An error such as FileNotFoundError quotes a path. The two parts of a record escape text differently."""
        in_result, in_log = (json.dumps(str(self._scratch), ensure_ascii=each)[1:-1] for each in (False, True))
        return record._replace(result=record.result.replace(in_result, ""), log=record.log.replace(in_log, ""))
