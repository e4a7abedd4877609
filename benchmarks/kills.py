"""Kills `explore` at random moments, resumes it, and compares its export with that of an unbroken study.

Usage: python benchmarks/kills.py [KILLS]
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

MODEL = """mission yard {
  duration 60 s
  param pace in 0.5 m/s .. 2 m/s step 0.1 m/s
  param spare in 1..4
  condition load in {1 s, 3 s}
  world { sites jobs { near at (5, 0) m   far at (10, 4) m } }
  robot ada at (0, 0) m { drive { speed pace }   cost 1000 * pace / (1 m/s) + spare }
  algorithm go = "logic.py:Go"
  goal work = visit(jobs) { dwell normal(load, 0.5 s) }
  require probability(work.time <= 17 s) >= 80 %
  minimize cost
}
"""
LOGIC = """import subprocess
import helper
from teamsmith.algorithm import Algorithm

class Go(Algorithm):
    def on_start(self):
        if self.parameters["spare"] == 3 and self.parameters["pace"] < 1:
            raise ValueError("this design always fails")
        if self.rng.random() < 0.02:
            subprocess.Popen(["sleep", "600"], start_new_session=True)
        helper.visit_all(self.robots[0], self.sites)
"""
HELPER = "def visit_all(robot, sites):\n    for site in sites:\n        robot.visit(site)\n"
SEARCHES = (["--strategy", "exhaustive"], ["--strategy", "guided", "--budget", "25"])
WAYS = {
    "SIGKILL": lambda pid: os.kill(pid, signal.SIGKILL),
    "SIGKILL to its group": lambda pid: os.killpg(pid, signal.SIGKILL),
    "SIGTERM": lambda pid: os.kill(pid, signal.SIGTERM),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
}
PATIENCE = 5.0  # seconds that processes may take to go
MARK = uuid.uuid4().hex  # in the environment of all that is started here


def start(folder, *arguments, output=subprocess.DEVNULL):
    return subprocess.Popen(
        [sys.executable, "-m", "teamsmith", *arguments],
        cwd=folder,
        env=os.environ | {"KILLS_MARK": MARK},
        stdout=output,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def marked():
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.environ().get("KILLS_MARK") == MARK else []
    return found


def left_over():
    deadline = time.monotonic() + PATIENCE
    while (found := marked()) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in found:
        process.kill()
    return len(found)


def explore(folder, study, search):
    return start(folder, "explore", ".", "--study", study, "--workers", "2", *search)


def exported(folder, study):
    return start(folder, "export", study, "--superseded", output=subprocess.PIPE).communicate()[0]


def main(kills):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on that it ignores Ctrl-C
    luck, counts = random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("yard.mission", MODEL), ("logic.py", LOGIC), ("helper.py", HELPER)):
            Path(folder, name).write_text(text)
        start(folder, "run", ".").wait()
        unbroken = []
        for number, search in enumerate(SEARCHES):
            started = time.perf_counter()
            code = explore(folder, f"whole{number}.study", search).wait()
            seconds, export = time.perf_counter() - started, exported(folder, f"whole{number}.study")
            unbroken.append((search, seconds, code, export))
            print(f"{' '.join(search)}: {len(json.loads(export))} runs in {seconds:.1f} s, exit code {code}")
        for attempt in range(10 * kills):
            (search, seconds, code, wanted), way, study = (
                luck.choice(unbroken),
                luck.choice(list(WAYS)),
                f"{attempt}.study",
            )
            process = explore(folder, study, search)
            with suppress(subprocess.TimeoutExpired):
                process.wait(luck.uniform(0, seconds))
                continue
            WAYS[way](process.pid)
            process.wait()
            counts["kills"] += 1
            counts["after the study was made"] += Path(folder, study).exists()
            counts["processes left"] += left_over()
            is_same = explore(folder, study, search).wait() == code and exported(folder, study) == wanted
            counts["identical exports"] += is_same
            counts["processes left"] += left_over()
            if not is_same:
                print(f"Study {attempt} differs after {way}, with {' '.join(search)}")
            if counts["kills"] == kills:
                break
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return counts["processes left"] > 0 or counts["identical exports"] < kills


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
