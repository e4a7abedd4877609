"""What the tests on real ROS share."""

import functools
import inspect
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest
from ros_system import is_private, lacking, python_in_private_network, ros_environment, ros_python
from support import ROOT, descendants, load, write

from teamsmith.programs import supervisor
from teamsmith.programs.program import Program

ROBOT = "robot a : Rover at (0, 0) m\nmetric away = a.distance_from_home\n"
FAR = "def on_start(self): self.robots[0].go_to((50, 0))"


def run_on(bridge, body=ROBOT, code=FAR, duration="5 s", **options):
    before = descendants()
    with bridge:
        result = load(body, code, duration).run(simulator="ros", options={"address": bridge.address, **options})
    assert descendants() <= before
    return result


def failure(bridge, *model, **options):
    result = run_on(bridge, *model, **options)
    assert (result.status, result.metrics) == ("failed", {})
    return result.error


def needs_ros(*, bridge):
    """For a test or a class. Each test runs in a pytest of its own, in a network that has only loopback."""

    def decorate(target):
        if inspect.isclass(target):
            for name in (name for name in dir(target) if name.startswith("test_")):
                setattr(target, name, decorate(getattr(target, name)))
            return target

        @functools.wraps(target)
        def in_private_network(*arguments, **fixtures):
            if reason := lacking(bridge=bridge):
                pytest.skip(reason)
            if is_private():
                return target(*arguments, **fixtures)
            test = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
            again = ("-m", "pytest", "-p", "no:cacheprovider", "-q", "-rP", test)
            ended = python_in_private_network(*again, cwd=ROOT, capture_output=True, text=True)
            print(ended.stdout)
            assert ended.returncode == 0 and "1 passed" in ended.stdout, ended.stdout + ended.stderr
            return None

        return pytest.mark.unpackaged(in_private_network) if bridge else in_private_network

    return decorate


@contextmanager
def peer(job):
    """A node that does one of the jobs in ros_peer.py."""
    with closing(Program("the peer node", patience=60)) as node:
        node.start(
            [*ros_python(), Path(__file__).with_name("ros_peer.py"), job], environment=ros_environment(node.folder)
        )
        yield node


def endless_drive():
    code = "def on_start(self): self.robots[0].go_to((9000, 0))"
    return write("robot a : Rover at (0, 0) m", code, "2 h")


@contextmanager
def command_line_run(model, options):
    """Gives a function that sends `teamsmith run` a signal, and returns its exit code once nothing is left of it."""
    arguments = [f"--option={name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "teamsmith", "run", model, "--simulator", "ros", *arguments]
    process = subprocess.Popen(command)

    def end_with(number):
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        code = process.wait(30)
        supervisor.wait_for(family)
        assert len(family) >= 2 and not any(map(supervisor.is_alive, family))
        return code

    try:
        yield end_with
    finally:
        process.kill()
        process.wait()
