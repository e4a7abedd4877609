"""The `argos` target, in real ARGoS where `argos3` is on PATH."""

import math
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import load

import teamsmith

needs_argos = pytest.mark.skipif(not shutil.which("argos3"), reason="ARGoS is not on PATH")
TRIO = """
    world { wall from (9, 4) m to (11, 4) m }
    type Node { radius 8.5 cm   drive { speed 0.2 m/s }   radio { range 2 m } }
    robot a : Node at (0, 0) m facing 90 deg
    robot b : Node at (1.5, 0) m facing 200 deg { radius 4 cm }
    robot c : Node at (10, 3) m
    algorithm x = "own.py:Own" by team { pace 0.1 m/s   motto "<b> & c" }
"""
PROBE = """
function step()
   heard = heard or {}
   for _, message in ipairs(robot.range_and_bearing) do heard[#heard + 1] = message.range end
   set_velocity(0, tonumber(robot.params.pace))
end
function destroy()
   local at = robot.positioning.position
   print("END", robot.id, at.x, at.y, heard[1] or 0, robot.params.motto)
end
"""


def argos(folder):
    ended = subprocess.run(["argos3", "-n", "-c", "experiment.argos"], cwd=folder, capture_output=True, text=True)
    assert ended.returncode == 0 and ".lua" not in ended.stderr, ended.stderr
    return ended.stdout


def test_the_experiment_has_the_designs_robots_and_settings():
    generated = load(TRIO, duration="20 s").generate("argos", "out")
    root = ElementTree.parse("out/experiment.argos")
    assert [each.tag for each in root.find("arena")] == ["box", "foot-bot", "e-puck", "foot-bot"]
    assert root.find("arena/foot-bot/body").get("orientation") == "90.0,0,0"
    assert (
        root.find(".//params").get("motto") == "<b> & c" and Path("out", root.find(".//params").get("script")).exists()
    )
    assert "size of b: it is an e-puck or a foot-bot, whichever is nearer" in generated.omissions


@pytest.mark.parametrize("setting", ["shadowing 6", "rate 1 Mbit/s"])
def test_a_radio_that_argos_makes_ideal_is_named(setting):
    omissions = load(TRIO.replace("range 2 m", f"range 2 m   {setting}")).generate("argos", "out").omissions
    assert any(setting.split()[0] in line and "radio of a, b, c" in line for line in omissions)


def test_a_drone_that_argos_grounds_is_named():
    omissions = (
        load(f"{TRIO} robot kite at (5, 5) m {{ drive {{ speed 1 m/s   climb 1 m/s }} }}")
        .generate("argos", "out")
        .omissions
    )
    assert "flight of kite: it is a robot on the floor" in omissions


@pytest.mark.unpackaged
@needs_argos
@pytest.mark.parametrize("name", ["connectivity", "healthcare", "uuv_detection"])
def test_bundled_missions_load_and_run(name):
    teamsmith.load(name).generate("argos", "out")
    argos("out")


@pytest.mark.unpackaged
@needs_argos
def test_a_filled_in_stub_drives_hears_its_neighbours_and_meets_walls():
    load(TRIO, duration="20 s").generate("argos", "out")
    (stub,) = Path("out").glob("*.lua")
    stub.write_text(stub.read_text() + PROBE)
    lines = re.findall(r"END\t(\w+)\t(\S+)\t(\S+)\t(\S+)\t<b> & c", argos("out"))
    a, b, c = ([float(value) for value in line[1:]] for line in sorted(lines))
    assert math.dist(a[:2], (0, 2)) < 0.03 and math.dist(b[:2], (1.5, 2)) < 0.15
    assert c[1] == pytest.approx(4 - 0.085, abs=0.02)
    assert [a[2], b[2], c[2]] == pytest.approx([150, 150, 0], abs=1)
