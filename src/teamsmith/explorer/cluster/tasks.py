"""What the client calls on a Dask worker. Only built-in types pass, so that another version can still refuse."""

import pickle
import threading
import time
from typing import Any

from distributed import get_worker

from teamsmith.explorer.cluster.node import NodeEndedError, check_installation
from teamsmith.explorer.cluster.node_pool import NodePool
from teamsmith.explorer.jobs import Record
from teamsmith.support.errors import TeamsmithError, TooLargeError

_lock = threading.Lock()
_pools: dict[str, NodePool] = {}
_ended: set[str] = set()  # a cancelled task may still arrive


def run_chunk(search: dict[str, Any], jobs: bytes, bundle: bytes | None) -> tuple[str, Any]:
    """A kind of answer, and its content.

    "done" has the pickled records and any error that cut them short, "unprepared" the worker's address, "refused" the
    reason, and "lost" nothing.
    """
    worker = get_worker()
    records: list[Record] = []
    pool = None
    try:
        if pool := _pool(search, bundle, worker.local_directory):
            for record in pool.run(pickle.loads(jobs)):
                records.append(record)
    except TooLargeError as error:  # the model's fault, on any machine
        return "done", pickle.dumps((records, error))
    except (TeamsmithError, OSError) as error:
        if not (pool and pool.closed):
            reason = f"the Dask worker {worker.address} cannot run this search: {error}"
            return ("lost", None) if isinstance(error, NodeEndedError) else ("refused", reason)
    if not pool or pool.closed:  # closing kills processes, which is no job's fault
        return "unprepared", worker.address
    return "done", pickle.dumps((records, None))


def end_search(id: str) -> None:
    """Runs on the worker's event loop, so it must not wait for a thread that is unpacking."""
    _ended.add(id)
    _close(id)


def _pool(search: dict[str, Any], bundle: bytes | None, folder: str) -> NodePool | None:
    id, wanted = search["id"], search["simulator_version"]
    with _lock:
        if id not in _pools and id not in _ended:
            check_installation(search["simulator"], wanted)
            if bundle is not None:
                pool = _pools[id] = NodePool(bundle, folder, wanted, search["timeout"])
                threading.Thread(target=_expire, args=(id, pool, search["idle_seconds"]), daemon=True).start()
        if id in _ended:
            _close(id)
        return _pools.get(id)


def _expire(id: str, pool: NodePool, seconds: float) -> None:
    """A client that is killed cannot end its search. One that is only slow sends the bundle again."""
    while not pool.closed:
        time.sleep(1)
        with _lock:
            if not pool.closed and pool.idle_seconds > seconds:
                _close(id)


def _close(id: str) -> None:
    if pool := _pools.pop(id, None):
        pool.close()
