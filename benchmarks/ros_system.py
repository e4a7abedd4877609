"""Starts a generated ROS 1 package with roslaunch, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from teamsmith.codegen.ros_topics import RESET_TOPIC
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program

BRIDGE_PORT, MASTER_PORT = 9090, 11311  # free, as the network is private
OPTIONS = {"address": f"ws://127.0.0.1:{BRIDGE_PORT}", "reset_topic": RESET_TOPIC}
_NESTS = ("", "rosbridge_suite")
_INSIDE = "TEAMSMITH_IN_PRIVATE_NETWORK"
_ISOLATE = "import os, sys, teamsmith.programs.network as n; n.isolate(); os.execv(sys.executable, sys.argv[1:])"


def lacking(*, bridge):
    """Why ROS cannot be started here, if it cannot. rosbridge is looked for on ROS_PACKAGE_PATH."""
    if not shutil.which("roslaunch"):
        return "ROS 1 is not installed"
    if not (is_private() or can_isolate()):
        return "this system allows no private network, and ROS listens on every interface"
    roots = filter(None, [*os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep), "/usr/share"])
    if bridge and not any((Path(root) / inner / "rosbridge_server").is_dir() for root in roots for inner in _NESTS):
        return "rosbridge_server is not on ROS_PACKAGE_PATH"
    return None


def is_private():
    return _INSIDE in os.environ


def python_in_private_network(*arguments, **options):
    command = [sys.executable, "-c", _ISOLATE, sys.executable, *arguments]
    return subprocess.run(command, env={**os.environ, _INSIDE: "1"}, **options)


def ros_python():
    """The interpreter that has rospy."""
    return Path(shutil.which("roslaunch")).read_text().splitlines()[0].removeprefix("#!").split()


def ros_environment(home):
    return {"ROS_IP": "127.0.0.1", "ROS_MASTER_URI": f"http://127.0.0.1:{MASTER_PORT}", "ROS_HOME": str(home)}


@contextmanager
def launched(folder, package, *arguments):
    """Gives the running roslaunch, once its bridge or else its master is listening."""
    assert is_private()
    path = os.pathsep.join(filter(None, [str(Path(folder).resolve()), os.environ.get("ROS_PACKAGE_PATH")]))
    with closing(Program("roslaunch", patience=60)) as launch:
        environment = {**ros_environment(launch.folder), "ROS_PACKAGE_PATH": path}
        launch.start(["roslaunch", package, "team.launch", *arguments], environment=environment, talks=False)
        port, deadline = BRIDGE_PORT if "bridge:=true" in arguments else MASTER_PORT, time.monotonic() + launch.patience
        while not _is_listening(port):
            if not launch.running or time.monotonic() > deadline:
                raise launch.failure("did not come up")
            time.sleep(0.1)
        yield launch


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
