"""A study made on Dask equals a local one. The scheduler and the workers are real, and listen on loopback only."""

import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from support import ROOT, load, write

import teamsmith
from teamsmith.explorer.cluster import bundle, executor
from teamsmith.explorer.executor import LocalExecutor
from teamsmith.explorer.jobs import Job

pytestmark = pytest.mark.slow

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
BODY = "robot a : Rover at (0, 0) m   metric far = a.distance   minimize far   param p in 1..60"
# On a worker that has HOLD set, one run gives its process's id and never ends.
HOLDS = """
    def on_start(self):
        if self.parameters["p"] == 40 and "HOLD" in os.environ:
            os.symlink(str(os.getpid()), os.environ["HOLD"])
            while True: pass
        self.robots[0].go_to((self.parameters["p"] / 9 + self.rng.random(), 1))
"""


def until(condition):
    for _ in range(6000):  # only so that a failure does not hang
        if found := condition():
            return found
        time.sleep(0.02)
    pytest.fail("it never happened")


def exported(study):
    teamsmith.open_study(study).export("export.json")
    return Path("export.json").read_bytes()


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


class Cluster:
    def __init__(self, folder):
        self.folder, self.started = folder, []
        (folder / "bare").mkdir()
        (folder / "bare/teamsmith.py").write_text("raise ImportError('not installed')")
        self.without_teamsmith = {"PYTHONPATH": str(folder / "bare")}
        file = folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file, **self.without_teamsmith)
        self.address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]

    def _dask(self, program, *arguments, **variables):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK]
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=os.environ | variables))
        return self.started[-1]

    def worker(self, threads=1, nanny=False, **variables):
        options = ["--nthreads", str(threads), "--nanny" if nanny else "--no-nanny", "--local-directory", self.folder]
        return self._dask("worker", self.address, *options, **variables)

    def explore(self, *arguments):
        command = [sys.executable, "-m", "teamsmith", "explore", "m.mission", "--scheduler", self.address, *arguments]
        self.started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        return self.started[-1]

    def copies(self):
        return list(self.folder.glob("dask-scratch-space/*/teamsmith-*"))

    def end(self, processes):
        for process in processes:
            for each in reversed(family(process)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()
            if process.stderr:
                process.stderr.close()


def family(process):
    if process.poll() is not None:
        return []
    return [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]


def held(cluster):
    """A worker, and the process in which it is stuck in the middle of a search."""
    worker, search = cluster.worker(HOLD=str(Path("hold").resolve())), cluster.explore("--final-repeats", "0")
    until(Path("hold").is_symlink)
    return worker, search, psutil.Process(int(str(Path("hold").readlink())))


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.end(cluster.started)


@pytest.fixture
def cluster(scheduler):
    yield scheduler
    scheduler.end([scheduler.started.pop() for _ in scheduler.started[1:]])
    for copy in scheduler.copies():
        shutil.rmtree(copy, ignore_errors=True)


def test_workers_that_cannot_see_the_files_give_the_same_export(cluster, tmp_path, monkeypatch):
    logic = """
import os, helper
from pathlib import Path
from teamsmith.algorithm import Algorithm

class Only(Algorithm):
    table: str

    def on_start(self):
        p, here = self.parameters["p"], Path(__file__).parent.parent / "model"
        if p == 3: os._exit(7)
        if p == 4: os.kill(os.getpid(), 9)
        if p == 5: helper.read(here / "absent.txt")
        while p == 20: pass
        names = [here / self.table, here / f"../tables/{p % 2:g}.txt", "literal.txt", here / "linked.txt"]
        self.robots[0].go_to((sum(map(helper.read, names)) + self.rng.random(), p / 9))
"""
    files = {"code/logic.py": logic, "code/helper.py": "def read(path):\n    return float(open(path).read())"}
    files |= {"tables/0.txt": "1", "tables/1.txt": "2", "model/literal.txt": "3", "model/setting.txt": "4", "far": "5"}
    for name, text in files.items():
        (tmp_path / "clïent" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "clïent" / name).write_text(text)
    monkeypatch.chdir("clïent/model")
    Path("linked.txt").symlink_to("../far")
    named = 'data "../tables", "linked.txt"   algorithm only = "../code/logic.py:Only" { table "setting.txt" }'
    local = load(f"{BODY} {named}").explore(tmp_path / "local.study", workers=1, timeout=2, final_repeats=3)
    errors = "".join(run.error or "" for run in local.runs())
    assert all(text in errors for text in ("code 7", "signal 9", "after 2 s", "clïent/model/absent", "helper.py:2"))

    search = cluster.explore("--study", tmp_path / "dask.study", "--timeout", "2s", "--final-repeats", "3")
    assert "has no workers" in search.stderr.readline()
    monkeypatch.chdir(tmp_path)
    Path("clïent").rename("hidden")
    worker = cluster.worker(threads=2, nanny=True)
    assert "Traceback" not in search.communicate()[1] and search.returncode == 0
    assert exported("dask.study") == exported("local.study")

    processes = [*family(worker), *family(cluster.scheduler)]
    listening = [each.laddr.ip for p in processes for each in p.net_connections() if each.status == psutil.CONN_LISTEN]
    assert len(listening) >= 5 and set(listening) == {"127.0.0.1"}
    assert not cluster.copies() and not [p for p in processes if "teamsmith.explorer.cluster.node" in p.cmdline()]


def test_a_search_without_workers_ends_with_its_time(cluster):
    load(BODY, HOLDS)
    search = cluster.explore("--time", "1s")
    assert "past their time limit" in " ".join(search.communicate()[1].split()) and search.returncode == 1


def test_a_search_ends_if_its_workers_are_not_replaced(cluster, monkeypatch):
    def end_the_job(done, planned):
        if done:
            cluster.end([worker])

    monkeypatch.setattr(executor, "REPLACEMENT_SECONDS", 1)
    mission, worker = load(BODY, HOLDS), cluster.worker(HOLD=str(Path("hold").resolve()))
    with pytest.raises(teamsmith.TeamsmithError, match="still has no workers"):
        mission.explore("m.study", scheduler=cluster.address, progress=end_the_job)
    assert list(teamsmith.open_study("m.study").runs())


def test_a_stock_algorithm_needs_no_file_on_the_workers(cluster):
    model = "param p in {1 W, 2 W}   robot a at (0, 0) m { power { idle p } }   metric used = a.energy_used"
    load(f'{model}   algorithm idle = "stock:Idle"').explore("local.study", workers=1)
    cluster.worker()
    search = cluster.explore()
    assert "2 new runs" in search.communicate()[1] and exported("m.study") == exported("local.study")


def test_killing_the_only_worker_midway_costs_nothing(cluster):
    load(BODY, HOLDS).explore("local.study", workers=1, final_repeats=0)
    worker, search, child = held(cluster)
    assert cluster.copies()
    worker.kill()
    until(lambda: gone(child) and not cluster.copies())
    cluster.worker()
    assert "Traceback" not in search.communicate()[1] and search.returncode == 0
    assert exported("m.study") == exported("local.study")


def test_ctrl_c_frees_the_worker_and_so_does_a_silent_client(cluster, monkeypatch):
    mission = load(BODY, HOLDS)
    worker, search, child = held(cluster)
    search.send_signal(signal.SIGINT)
    said = search.communicate()[1]
    assert "Interrupted" in said and "Traceback" not in said and not cluster.copies()
    until(lambda: gone(child))

    monkeypatch.setattr(executor, "IDLE_SECONDS", 0.5)
    evaluator, jobs = mission._evaluator("embedded"), [Job(mission.design(), {}, seed) for seed in range(300)]
    with closing(LocalExecutor(evaluator, 1, 60, print)) as here:
        wanted = [record[:2] for records in here.run(jobs) for record in records]
    with closing(executor.DaskExecutor(evaluator, cluster.address, 60, print)) as there:
        chunks = list(there.run(jobs))
        assert [record[:2] for records in chunks for record in records] == wanted and len(chunks) < 100
        until(lambda: not cluster.copies() and len(family(worker)) == 1)
        assert [record[:2] for records in there.run(jobs[:1]) for record in records] == wanted[:1]


@pytest.mark.parametrize("message", ["of the simulator 'embedded'", "cannot load teamsmith"])
def test_a_worker_with_another_simulator_or_none_is_refused(cluster, cli, message):
    shutil.copytree(ROOT / "src/teamsmith", "other/teamsmith")
    with Path("other/teamsmith/goals/metrics.py").open("a") as file:
        file.write("# another version\n")
    cluster.worker(**{"PYTHONPATH": str(Path("other").resolve())} if "sim" in message else cluster.without_teamsmith)
    result = cli("explore", write(BODY, ""), "--scheduler", cluster.address)
    assert result.code == 1 and message in result.err and not list(teamsmith.open_study("m.study").runs())


def test_what_cannot_work_is_refused_before_a_study_is_made(cli, monkeypatch):
    Path("big.bin").write_bytes(bytes(2**20))
    write(f'{BODY} data "big.bin"', "")
    monkeypatch.setattr(executor, "ANSWER_SECONDS", 0.3)

    def refusal(*options):
        result = cli("explore", "m.mission", "--scheduler", *options)
        assert result.code and not Path("m.study").exists()
        return result.err

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refusal(address)
        assert "--workers does not go with" in refusal(address, "--workers", 2)
        assert "must be an address" in refusal("tcp://127.0.0.1:port")
        monkeypatch.setattr(bundle, "MOST_BYTES", 2**20)
        assert "limit of 1 MiB" in refusal(address)
        monkeypatch.delitem(sys.modules, executor.__name__)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "[cluster]" in refusal(address)


def test_a_bundle_holds_what_is_named_and_stays_in_its_folder(tmp_path, monkeypatch):
    for name in ("outside.txt", "absolute.txt", "model/unnamed.txt", "model/broken.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("(")
    monkeypatch.chdir("model")
    Path("other.py").write_text("import broken")
    algorithms = 'algorithm a = "logic.py:Only"   algorithm b = "other.py:B"   algorithm c = "absent.py:C"'
    mission = load(f'data "{tmp_path}/absolute.txt"   choose 1 as way {{ {algorithms} }}', "name = '../outside.txt'")
    packed = pickle.loads(bundle.pack(mission._evaluator("embedded")))
    (tmp_path / "absolute.txt").unlink()
    packed.unpack(tmp_path / "copy")
    copied = {path.name for path in (tmp_path / "copy").rglob("*") if path.is_file()}
    assert copied == {"absolute.txt", "logic.py", "other.py", "broken.py"}

    packed.files[tmp_path / "absolute.txt"] = b"edited"
    with pytest.raises(teamsmith.TeamsmithError, match="differs"):
        packed.unpack(tmp_path / "edited")
    packed.files[Path("/../escaped")] = b""
    with pytest.raises(teamsmith.TeamsmithError, match="outside"):
        packed.unpack(tmp_path / "second")
    assert not (tmp_path / "escaped").exists()
