"""A slow command shows that it is alive, and leaves no trace of that in what it prints."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from support import write

pytestmark = pytest.mark.slow
UNTIL_SEEN = """
def on_start(self):
    import time
    while not os.path.exists({seen!r}):
        time.sleep(0.05)
"""


def test_a_silent_run_says_that_it_is_working_and_takes_that_back(tmp_path):
    seen = tmp_path / "seen"
    write("robot r : Rover at (0, 0) m   metric far = r.distance", UNTIL_SEEN.format(seen=str(seen)))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "teamsmith", "run", "m.mission", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # which is how a terminal tells of its end
            while more := os.read(screen, 4096):
                shown += more
                if b"Still working, after" in shown:
                    seen.touch()
        result = json.load(process.stdout)
    os.close(screen)
    assert (result["status"], result["metrics"]["far"]) == ("ok", 0)
    assert shown.rpartition(b" s\r")[2].startswith(b"\r\x1b[2K")
