"""Other programs end with their run, whatever they or teamsmith do."""

import os
import signal
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support import eventually

from teamsmith.programs.network import can_isolate, free_ports
from teamsmith.programs.program import Program
from teamsmith.programs.supervisor import is_alive
from teamsmith.support.errors import ProgramError

pytestmark = pytest.mark.slow

STUBBORN = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(600)"
# Its child leaves an orphan in a session of its own, which ignores SIGTERM.
FAMILY = f"""
import os, subprocess, sys, time
if not os.fork():
    orphan = subprocess.Popen([sys.executable, "-c", {STUBBORN!r}], start_new_session=True, stdout=subprocess.PIPE)
    orphan.stdout.readline()
    print([os.getppid(), orphan.pid], flush=True)
    os._exit(0)
os.wait()
sys.stdin.readline()
"""


def started(script, patience=30, **options):
    program = Program("the mock", patience)
    program.start([sys.executable, "-c", textwrap.dedent(script)], **options)
    return closing(program)


def test_every_descendant_ends_and_a_namesake_lives():
    with subprocess.Popen([sys.executable, "-c", STUBBORN], stdout=subprocess.DEVNULL) as namesake:
        try:
            with started(FAMILY) as program:
                family = list(map(psutil.Process, program.receive()))
                assert all(map(is_alive, family))
            assert not any(map(is_alive, family)) and not program.folder.exists()
            assert namesake.poll() is None
        finally:
            namesake.kill()


def test_descendants_end_with_a_program_that_ends_by_itself():
    with started(FAMILY) as program:
        family = list(map(psutil.Process, program.receive()))
        program.send("go")
        with pytest.raises(ProgramError, match="the mock ended with exit code 0"):
            program.receive()
        assert not any(map(is_alive, family))


def test_descendants_end_when_teamsmith_is_killed():
    script = f"""
import sys, time
from teamsmith.programs.program import Program
program = Program("the mock", 30)
program.start([sys.executable, "-c", {FAMILY!r}])
print(program.folder, *program.receive(), flush=True)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as parent:
        folder, *numbers = parent.stdout.readline().split()
        family = [psutil.Process(int(number)) for number in numbers]
        parent.kill()
    eventually(lambda: not any(map(is_alive, family)) and not Path(folder).exists())


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("import sys; sys.exit('\\x1b[31mout of fuel')", "ended with exit code 1. Its log ends:\n  out of fuel$"),
        (f"import os; os.kill(os.getpid(), {int(signal.SIGKILL)})", "was killed by signal 9"),
        ("print('hello'); input()", "wrote something that is not JSON: 'hello'"),
        ("print('1' * 20_000_000)", "wrote a line of more than 16,777,216 bytes"),
    ],
)
def test_a_failure_says_what_happened(script, message):
    with started(script) as program, pytest.raises(ProgramError, match=message):
        program.receive()


def test_a_program_that_neither_reads_nor_writes_is_given_up():
    with started("import time; time.sleep(600)", patience=0.3) as program:
        for attempt in (program.receive, lambda: program.send("x" * 1_000_000)):
            with pytest.raises(ProgramError, match=r"has not answered for 0\.3 s"):
                attempt()


def test_a_missing_program_is_named():
    with closing(Program("the mock", 30)) as program:
        program.start(["no-such-program"])
        with pytest.raises(ProgramError, match="cannot start no-such-program"):
            program.receive()


@pytest.mark.skipif(not can_isolate(), reason="this system allows no network namespace")
def test_isolated_programs_have_only_loopback_and_ports_of_their_own():
    script = f"""
        import json, os, socket
        server = socket.create_server(("127.0.0.1", {free_ports(1)[0]}))
        socket.create_connection(server.getsockname())
        routes = open("/proc/net/route").read().splitlines()[1:]
        print(json.dumps([os.readlink("/proc/self/ns/net"), os.getcwd(), routes]), flush=True)
        input()
    """
    with started(script, isolated=True) as one, started(script, isolated=True) as other:
        (network, folder, routes), (other_network, other_folder, _) = one.receive(), other.receive()
    assert len({network, other_network, str(Path(f"/proc/{os.getpid()}/ns/net").readlink())}) == 3
    assert folder != other_folder and routes == []
