"""Small models for tests, written into the test's own folder."""

import csv
import textwrap
import time
from pathlib import Path

import psutil
import pytest

import teamsmith
from teamsmith.programs.network import can_isolate
from teamsmith.simulators.registry import find_simulator
from teamsmith.usercode.files import Snapshot, UserFile
from teamsmith.usercode.imports import Importer
from teamsmith.usercode.ownership import Ownership

ROOT = Path(__file__).resolve().parent.parent
ROVER = "type Rover { drive { speed 1 m/s } }"
ALGORITHM = 'algorithm only = "logic.py:Only"'


def shared(relative):
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"the reference file ../shared/{relative} is not here")
    return path


def needs_simulator(name):
    status = find_simulator(name).status()
    lacking = f"{name} is missing: {status.detail}" if not status.usable else "this system allows no network namespace"
    return pytest.mark.skipif(not (status.usable and can_isolate()), reason=lacking)


def published(relative):
    with shared(relative).open() as file:
        return list(csv.DictReader(file))


def write(body, code=None, duration="60 s", name="m"):
    """`code` is the body of the algorithm's class. The model's body starts on line 2."""
    path = Path(f"{name}.mission")
    algorithm = ALGORITHM if code is not None and "algorithm " not in body.replace("to_algorithm", "") else ""
    path.write_text(f"mission {name} {{ duration {duration}   {ROVER}\n{body}\n{algorithm}\n}}\n", encoding="utf-8")
    if code is not None:
        header = "import math, os, random\nfrom teamsmith.algorithm import *\n\nclass Only(Algorithm):\n"
        Path("logic.py").write_text(header + textwrap.indent(textwrap.dedent(code) or "pass", "    "), encoding="utf-8")
    return path


def load(body, code=None, duration="60 s", **options):
    return teamsmith.load(write(body, code, duration), **options)


def run(body, code="", duration="60 s", seed=0, **options):
    result = load(body, code, duration, **options).run(seed=seed)
    assert result.status == "ok", result.error
    return result


def errors(body):
    with pytest.raises(teamsmith.ModelError) as raised:
        load(body)
    return [diagnostic for diagnostic in raised.value.diagnostics if diagnostic.severity == "error"]


def value(expression, declarations=""):
    return run(f"{declarations}\nmetric x = {expression}").metrics["x"]


def when(result, subject, event):
    return [entry.time for entry in result.log if (entry.subject, entry.event) == (subject, event)]


def printed(capfd):
    """The lines that an algorithm has printed."""
    return [line for line in capfd.readouterr().err.splitlines() if not line.startswith("Compiling")]


def defined_in(path, name):
    """A class or function of a mission's own, imported as a run would."""
    snapshot = Snapshot()
    with Importer(snapshot, Ownership(path.parent)).loaded([(UserFile(path, snapshot), name)]) as (found,):
        return found


def descendants():
    return set(psutil.Process().children(recursive=True))


def eventually(holds, seconds=30):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never came to that"
        time.sleep(0.05)
