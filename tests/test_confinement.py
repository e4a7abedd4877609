"""Generated launch files and outside simulators stay on loopback, unless the user says otherwise."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from ros_support import needs_ros
from ros_system import MASTER_PORT
from support import eventually, load, write

import teamsmith
from teamsmith.api import checkup
from teamsmith.extend import Status
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.simulators.outside import simulator as outside
from teamsmith.simulators.registry import find_simulator

pytestmark = pytest.mark.slow

ROVER = "robot a : Rover at (0, 0) m\nmetric driven = a.distance\nminimize driven"
PROGRAMS = {"gazebo": "gz", "moos": "pAntler", "ros": "roslaunch", "ros2": "ros2", "webots": "webots"}
FOLDER = r"a \new folder"
# One of MOOS-IvP's communities is enough.
LISTENER = """
import json, os, socket, sys
if sys.argv[-1] != "a.moos":
    with socket.create_server(("", 9000)) as server:
        print(json.dumps(os.readlink("/proc/self/ns/net")), flush=True)
        while True:
            server.accept()[0].sendall(b'"heard"\\n')
"""
CALLER = "import socket; print(socket.create_connection(('127.0.0.1', 9000)).makefile().readline())"
needs_namespace = pytest.mark.skipif(not can_isolate(), reason="this system allows no network namespace")


def mocked(target, **programs):
    """Generates the target, and gives an environment in which these scripts are on PATH."""
    load(ROVER, "").generate(target, FOLDER)
    Path("bin").mkdir()
    for name, text in programs.items():
        Path("bin", name).write_text(text)
        Path("bin", name).chmod(0o755)
    return {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}


def launch(environment, *arguments):
    return subprocess.run([f"{FOLDER}/launch.sh", *arguments], env=environment, capture_output=True, text=True)


@needs_namespace
@pytest.mark.parametrize("target", PROGRAMS)
def test_launch_sh_starts_in_a_network_that_only_join_reaches(target):
    environment = mocked(target, **{PROGRAMS[target]: f"#!{sys.executable}{LISTENER}"})
    script = """
        echo "\\"$(readlink /proc/self/ns/net)\\""
        "$0/launch.sh" &
        read -r go
        "$1" -c "$2" || echo '"unreachable"'
        "$0/launch.sh" --join "$1" -c "$2" | head -n 1
        wait
    """
    with closing(Program("the launch", 60)) as shell:
        command = ["sh", "-c", script, Path(FOLDER).absolute(), sys.executable, CALLER]
        shell.start(command, environment=environment, isolated=True)
        outer, inner = shell.receive(), shell.receive()
        assert inner != outer
        shell.send("go")
        assert [shell.receive(), shell.receive()] == ["unreachable", "heard"]
    ended = launch(environment, "--join", "true")
    assert ended.returncode == 2 and "nothing runs in this folder's private network" in ended.stderr


@pytest.mark.parametrize(
    ("target", "started"),
    [
        ("gazebo", "sim -r x:=1 {}/world.sdf"),
        ("moos", "a.moos\nshoreside.moos"),
        ("ros", "m_team team.launch unconfined:=true x:=1"),
        ("ros2", "launch m_team team.launch.xml unconfined:=true x:=1"),
        ("webots", "x:=1 {}/worlds/mission.wbt"),
    ],
)
def test_launch_sh_refuses_without_a_namespace_unless_allowed(target, started):
    echo = '#!/bin/sh\nprintf "%s\\n" "$*$GZ_IP$ROS_HOSTNAME$ROS_LOCALHOST_ONLY"'
    environment = mocked(target, unshare="#!/bin/sh\necho not permitted >&2; exit 1", **{PROGRAMS[target]: echo})
    refused = launch(environment)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "(not permitted)" in refused.stderr and "./launch.sh --unconfined" in refused.stderr
    allowed = launch(environment, "--unconfined", "x:=1")
    assert allowed.returncode == 0
    assert sorted(allowed.stdout.splitlines()) == started.format(Path(FOLDER).resolve()).splitlines()


@pytest.mark.parametrize("file", ["team", "bridge"])
def test_ros_2_launch_files_limit_discovery_before_any_node_starts(file):
    load(ROVER, "").generate("ros2", "out")
    root = ElementTree.parse(f"out/launch/{file}.launch.xml").getroot()
    assert root.find("arg[@name='unconfined']").get("default") == "false"
    assert [(each.tag, *each.attrib.values()) for each in root if each.tag != "arg"][:2] == [
        ("set_env", "$(var unconfined)", "ROS_LOCALHOST_ONLY", "1"),
        ("set_env", "$(var unconfined)", "ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
    ]


def listening():
    """The addresses in this process's network on which the stand-in listens, and whether a master does."""
    sockets = [each for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN and each.pid]
    own = [each.laddr.ip for each in sockets if "stand_in.py" in " ".join(psutil.Process(each.pid).cmdline())]
    return own, any(each.laddr.port == MASTER_PORT for each in sockets)


@needs_ros(bridge=False)
def test_ros_nodes_listen_on_loopback_unless_allowed():
    load(ROVER, "").generate("ros", "out")
    for command, address in (
        (["roslaunch", "m_team", "team.launch"], "127.0.0.1"),
        ([Path("out/launch.sh").absolute(), "--unconfined"], "0.0.0.0"),
    ):
        with closing(Program("roslaunch", 60)) as ros:
            environment = {"ROS_HOME": str(ros.folder), "ROS_PACKAGE_PATH": f"{Path.cwd()}/out", "ROS_IP": "0.0.0.0"}
            ros.start(command, environment=environment, talks=False)
            eventually(lambda: len(listening()[0]) == 2, 60)
            assert listening() == ([address] * 2, True)


@needs_ros(bridge=False)
def test_launch_sh_hides_the_ros_master_too():
    load(ROVER, "").generate("ros", "out")
    ask = "import os, xmlrpc.client as x; print(x.ServerProxy(os.environ['ROS_MASTER_URI']).getSystemState('/t'))"
    join = ["out/launch.sh", "--join", sys.executable, "-c", ask]
    with closing(Program("roslaunch", 60)) as ros:
        ros.start([Path("out/launch.sh").absolute()], environment={"ROS_HOME": str(ros.folder)}, talks=False)
        eventually(lambda: b"/a/cmd_vel" in subprocess.run(join, capture_output=True).stdout, 60)
        assert psutil.net_connections("inet") == []


@pytest.fixture(params=["gazebo", "moos"])
def unconfinable(request, monkeypatch):
    """A simulator that seems to be installed, on a system that allows no namespace. It starts nothing."""

    def launch(driver):
        raise teamsmith.InputError("it would have started")

    name = request.param
    monkeypatch.delenv("TEAMSMITH_UNCONFINED", raising=False)
    monkeypatch.setattr(outside, "can_isolate", lambda: False)
    monkeypatch.setattr(type(find_simulator(name)), "status", lambda self: Status(name, True, "a mock"))
    monkeypatch.setattr(f"teamsmith.simulators.{name}.driver.{name.title()}Driver.start", launch)
    return name


def test_a_simulator_that_cannot_be_confined_is_refused_before_any_study_changes(cli, unconfinable):
    cli("explore", write(ROVER, ""), "--workers", "1", "--final-repeats", "0")
    before = {path: path.read_bytes() for path in Path().glob("*.study")}
    for command in ("run m.mission", "explore m.mission", "confirm m.study", "replay m.study"):
        result = cli(*command.split(), "--simulator", unconfinable)
        assert result.code == 2 and "allows no private network" in result.err, command
        assert "--option unconfined=true" in result.err
    assert {path: path.read_bytes() for path in Path().glob("*.study")} == before != {}


def test_a_worker_that_cannot_confine_it_refuses_too(unconfinable):
    with pytest.raises(teamsmith.InputError, match="allows no private network"):
        load(ROVER, "")._evaluator(unconfinable).run(load(ROVER, "").design(), {}, 0)  # as a worker does


def test_the_user_can_allow_it_and_runs_keep_their_identity(cli, unconfinable, monkeypatch):
    usual, allowed = find_simulator(unconfinable), find_simulator(unconfinable, {"unconfined": "true"})
    assert (usual.version, usual.settings) == (allowed.version, allowed.settings)
    command = ("run", write(ROVER, ""), "--simulator", unconfinable)
    result = cli(*command, "--option", "unconfined=true")
    assert "it would have started" in result.out + result.err and "may listen on every interface" in result.err
    monkeypatch.setenv("TEAMSMITH_UNCONFINED", "1")
    result = cli(*command)
    assert "it would have started" in result.out + result.err
    assert "allows no private network (" in cli(*command, "--option", "unconfined=false").err


def test_a_study_is_still_explained(cli, unconfinable):
    options = ("--simulator", unconfinable, "--option", "unconfined=true", "--workers", "1", "--final-repeats", "0")
    cli("explore", write(ROVER, ""), *options)
    result = cli("explain", f"m-{unconfinable}.study")
    assert result.code in (0, 3) and result.out and "private network" not in result.err


def test_simulators_that_listen_nowhere_are_not_refused(monkeypatch):
    monkeypatch.setattr(outside, "can_isolate", lambda: False)
    for name in ("ns2", "ros"):
        find_simulator(name).check_reach()


def test_doctor_names_the_refusal_and_the_way_round_it(cli, monkeypatch):
    monkeypatch.setattr(checkup, "can_isolate", lambda: False)
    shown = cli("doctor").out
    assert "Gazebo and MOOS-IvP are refused" in shown and "--option unconfined=true" in shown
