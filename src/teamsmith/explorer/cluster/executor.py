"""Hands jobs to a Dask scheduler in chunks, and gives their records back in order."""

import math
import pickle
import re
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from statistics import median
from typing import Any, NamedTuple

from teamsmith.explorer.cluster.bundle import pack
from teamsmith.explorer.cluster.node import installation
from teamsmith.explorer.jobs import Evaluator, Job, Record
from teamsmith.programs.status import extra_advice
from teamsmith.support.errors import InputError, TeamsmithError

try:
    import distributed
except ImportError:
    raise InputError(f"--scheduler needs Dask. {extra_advice('cluster')}") from None

ANSWER_SECONDS = 5.0
IDLE_SECONDS = 120.0  # after which a worker takes the client for dead
REPLACEMENT_SECONDS = 600.0  # for which it waits once all workers have gone
_CHUNK_SECONDS = 0.5  # Dask spends about 4 ms on a task
_LARGEST_CHUNK = 256
_CHUNKS_PER_THREAD = 2  # one at work, and one ready
_MOST_LOSSES = 3  # of one chunk, each after Dask's own retries


class _Chunk(NamedTuple):
    first: int
    jobs: bytes
    losses: int = 0


class DaskExecutor:
    """Tasks go without the bundle. A worker that lacks it says so, and gets its chunk again with it."""

    def __init__(
        self,
        evaluator: Evaluator,
        address: str,
        timeout: float,
        notify: Callable[[str], None],
        deadline: float = math.inf,
    ) -> None:
        # Given no address, Dask would take one from its configuration, or start a cluster.
        if not isinstance(address, str) or not re.fullmatch(r"(\w+://)?[^\s/]+:[0-9]{1,5}", address):
            raise InputError(f"the scheduler must be an address such as tcp://HOST:8786, not {address!r}")
        self._address, self._notify = address, notify
        self._packed = pack(evaluator)
        self._id = uuid.uuid4().hex
        self._search = {
            "id": self._id,
            "simulator": evaluator.simulator_name,
            "simulator_version": installation(evaluator.simulator_version),
            "timeout": timeout,
            "idle_seconds": IDLE_SECONDS,
        }
        self._call, self._numbers = _caller(), count()
        self._bundle: Any = None
        self._flying: dict[Any, _Chunk] = {}
        self._landed = SimpleQueue[Any]()
        self._timings = deque[float](maxlen=64)
        self._threads, self._counted_at = -1, -math.inf
        self._deadline, self._gives_up_at = deadline, math.inf
        self._client = _connect(address)

    @property
    def workers(self) -> int:
        return max(1, self._threads)

    def run(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        done: dict[int, tuple[list[Record], Exception | None]] = {}
        sent = given_back = 0
        try:
            while given_back < len(jobs):
                self._count_threads()
                while sent < len(jobs) and len(self._flying) < _CHUNKS_PER_THREAD * self.workers:
                    own = list(jobs[sent : sent + self._chunk_size(len(jobs))])
                    self._submit(_Chunk(sent, pickle.dumps(own)))
                    sent += len(own)
                self._collect(done)
                while given_back in done:
                    records, error = done.pop(given_back)
                    given_back += len(records)
                    if records:
                        yield records
                    if error:
                        raise error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise TeamsmithError(
                f"lost the Dask scheduler at {self._address}. The finished runs are kept; the same command resumes."
            ) from error

    def close(self) -> None:
        try:
            if self._client.status == "running":
                with suppress(OSError):  # a worker that is out of reach clears up by itself
                    self._client.cancel(list(self._flying))
                    self._client.run(
                        self._call, "end_search", self._id, on_error="ignore", callback_timeout=ANSWER_SECONDS
                    )
        finally:
            with suppress(OSError):
                self._client.close()

    def _count_threads(self) -> None:
        if time.monotonic() - self._counted_at >= 1:
            threads = sum(self._client.nthreads(callback_timeout=6 * ANSWER_SECONDS).values())
            if self._threads and not threads:
                self._notify(f"The Dask scheduler at {self._address} has no workers. Waiting for one; Ctrl-C stops.")
                self._gives_up_at = self._end_of_patience()
            if not threads and time.monotonic() > self._gives_up_at:
                raise TeamsmithError(
                    f"the Dask scheduler at {self._address} still has no workers. If they are a cluster's jobs, they "
                    "may be queued, or past their time limit. The finished runs are kept; the same command resumes."
                )
            self._threads, self._counted_at = threads, time.monotonic()

    def _end_of_patience(self) -> float:
        """The first workers may be queued for hours, but those that have gone are often never replaced."""
        if self._deadline < math.inf:
            return max(self._deadline, time.monotonic() + ANSWER_SECONDS)
        return time.monotonic() + REPLACEMENT_SECONDS if self._threads > 0 else math.inf

    def _chunk_size(self, jobs: int) -> int:
        fitting = int(_CHUNK_SECONDS / max(median(self._timings), 1e-6)) if self._timings else 1
        return max(1, min(fitting, _LARGEST_CHUNK, math.ceil(jobs / (_CHUNKS_PER_THREAD * self.workers))))

    def _submit(self, chunk: _Chunk, unprepared: str | None = None) -> None:
        bundle = self._shared_bundle() if unprepared else None
        place = {"workers": [unprepared], "allow_other_workers": True} if unprepared else {}
        key = f"teamsmith-{self._id}-{next(self._numbers)}"
        future = self._client.submit(self._call, "run_chunk", self._search, chunk.jobs, bundle, key=key, **place)
        self._flying[future] = chunk
        future.add_done_callback(self._landed.put)

    def _shared_bundle(self) -> Any:
        """A task, which the scheduler can repeat if the workers that hold its result are lost."""
        if self._bundle is None or self._bundle.status == "error":
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._bundle = self._client.submit(bytes, self._packed, key=f"bundle-{self._id}-{next(self._numbers)}")
        return self._bundle

    def _collect(self, done: dict[int, tuple[list[Record], Exception | None]]) -> None:
        try:
            future = self._landed.get(timeout=1)
            kind, content = future.result(timeout=2 * ANSWER_SECONDS)
        except Empty:
            return
        except TimeoutError:  # its worker died with the result, so it is being run again
            future.add_done_callback(self._landed.put)
            return
        except distributed.KilledWorker:
            kind, content = "lost", None
        chunk = self._flying.pop(future)
        if kind == "done":
            done[chunk.first] = pickle.loads(content)
            self._timings.extend(record.seconds for record in done[chunk.first][0])
        elif kind == "unprepared":
            self._submit(chunk, content)
        elif kind == "refused":
            raise TeamsmithError(content)
        elif chunk.losses < _MOST_LOSSES:
            self._submit(chunk._replace(losses=chunk.losses + 1))
        else:
            raise TeamsmithError("one Dask worker after another died on the same runs. Their logs may say why.")


def _connect(address: str) -> Any:
    client: Any = distributed.Client
    try:
        return client(address, timeout=ANSWER_SECONDS, set_as_default=False, direct_to_workers=False)
    except ValueError as error:
        raise InputError(f"Dask cannot use the address {address}: {error}") from None
    except (OSError, TypeError, RuntimeError) as error:  # the last two are for TLS that is not set up
        cause = "" if isinstance(error, OSError) else f" ({error})"
        raise TeamsmithError(f"no Dask scheduler answers at {address}{cause}") from error


def _caller() -> Callable[..., Any]:
    """A nested function is pickled whole. So the scheduler needs no teamsmith, and a worker can say it has none."""

    def call(name: str, *arguments: Any) -> Any:
        try:
            from teamsmith.explorer.cluster import tasks
        except ImportError as error:
            return "refused", f"a Dask worker cannot load teamsmith ({error}). Install the same version on each."
        return getattr(tasks, name)(*arguments)

    return call
