"""The simulators' targets, as far as their files can be judged without the simulators."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from PIL import Image
from support import ROOT, load, write

import teamsmith
from teamsmith.codegen.naming import plain_names
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.simulators.contract import Driver, Feedback, Simulator, SimulatorOptions

TARGETS = ("gazebo", "moos", "ros", "ros2", "webots", "argos", "ns2", "middleware")
EXAMPLES = {folder.name: "healthcare" for folder in (ROOT / "generated").iterdir()}
EXAMPLES |= {"moos": "bo_alpha", "argos": "connectivity", "ns2": "survivability", "webots": "formation"}
TWO_WAYS = "robot east : Rover at (0, 0) m\nrobot north : Rover at (5, 0.5) m facing 90 deg"
AWKWARD = """
robot Zoë : Rover at (0, 0) m { sensor œil { range 2 m } }   robot zoe : Rover at (2, 0) m
robot 机器 : Rover at (4, 0) m
robot shoreside : Rover at (6, 0) m   robot scenery : Rover at (8, 0) m   robot class[2] : Rover in yard
world { region yard = rectangle((0, 4) m, (9, 9) m)   layout odd = "odd.py:odd" }
"""
ODD = """
def odd(layout):
    for number, name in enumerate(["../../up", "<b a='1'>&--", "x\\n}", "$(whoami) `id`"]):
        layout.add_site(name, (number, -layout.rng.uniform(1, 2)))
        layout.add_object(name + "!", (number, -3), label=name)
"""


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def awkward():
    Path("odd.py").write_text(ODD)
    return load(AWKWARD, "")


@pytest.mark.parametrize("target", sorted(EXAMPLES))
def test_the_generated_example_is_fresh(target):
    teamsmith.load(EXAMPLES[target]).generate(target, "fresh")
    assert contents("fresh") == contents(ROOT / "generated" / target), "make generated"


@pytest.mark.slow
def test_output_depends_on_neither_locale_nor_hash_seed(awkward):
    script = (
        "import contextlib, locale, teamsmith\n"
        "with contextlib.suppress(locale.Error): locale.setlocale(locale.LC_ALL, '')\n"
        f"for target in {TARGETS}: teamsmith.load('m.mission').generate(target, 'there/' + target)"
    )
    subprocess.run([sys.executable, "-c", script], env={**os.environ, "LC_ALL": "de_DE.UTF-8", "PYTHONHASHSEED": "7"})
    for target in TARGETS:
        awkward.generate(target, f"here/{target}")
    assert contents("here") == contents("there")


@pytest.mark.parametrize("target", TARGETS)
def test_awkward_names_stay_inside_their_files_and_their_folder(awkward, target):
    before = set(Path().rglob("*"))
    awkward.generate(target, "a/b/out")
    written = [path for path in set(Path().rglob("*")) - before if path.is_file()]
    assert written and all(re.fullmatch(r"a/b/out(/\w[\w.]*)+", path.as_posix(), re.ASCII) for path in written)
    for path in written:
        if path.suffix in (".sdf", ".xml", ".launch", ".argos"):
            assert ElementTree.parse(path).find(".//b") is None
        if path.suffix in (".moos", ".bhv", ".sh", ".launch", ".tcl"):
            assert "whoami" not in path.read_text()
        if path.suffix == ".md":
            assert not re.search(r"<b|^}", re.sub(r"`[^`\n]*`", "", path.read_text()), re.MULTILINE)


def test_plain_names_differ_and_keep_those_that_are_plain():
    names = plain_names(["Zoë", "zoe", "ZOE", "scout[1]", "scout_1", "机", "器", "1st", "all"], reserved=["all"])
    assert list(names.values()) == ["zoe_2", "zoe", "zoe_3", "scout_1_2", "scout_1", "n", "n_2", "n_1st", "all_2"]


def test_a_layout_follows_the_seed(awkward):
    for seed in (0, 1):
        awkward.generate("gazebo", str(seed), seed=seed)
    assert Path("0/world.sdf").read_text() != Path("1/world.sdf").read_text()


def test_angles_are_in_each_simulators_frame():
    mission = load(TWO_WAYS)
    mission.generate("moos", "out")
    mission.generate("gazebo", "out")
    headings = [
        re.search(r"start_heading = (.*)", Path(f"out/{name}.moos").read_text())[1] for name in ("east", "north")
    ]
    assert headings == ["90.0", "0.0"]
    world = ElementTree.parse("out/world.sdf")
    yaws = [float(world.findtext(f".//model[@name='{name}']/pose").split()[5]) for name in ("east", "north")]
    assert yaws == pytest.approx([0, math.pi / 2])


@pytest.mark.parametrize(
    ("target", "named"),
    [
        ("gazebo", "work loss dock a.eye yard steer pose b.grip only"),
        ("moos", "work loss dock a.eye yard steer pose b.grip only fence can"),
    ],
)
def test_what_a_target_cannot_express_is_listed(cli, target, named):
    Path("m.mission").write_text((ROOT / "tests/everything.mission").read_text())
    Path("own.py").write_text("def more(layout, count): pass")
    result = cli("generate", "m.mission", "--target", target, "--pick", "a.eye,b.grip", "--set", "load=2", "--json")
    assert set(named.split()) <= set(re.findall(r"[\w.]+", " ".join(result.json["omissions"])))
    assert all(
        line in result.err and line in Path(target, "README.md").read_text() for line in result.json["omissions"]
    )


def test_any_design_can_be_named(cli):
    design = teamsmith.load("healthcare", pick="tb3_0,tb3_1,tb3_2").design()
    assert cli("generate", "healthcare", "--target", "gazebo", "--design", design.id).code == 0
    assert len(ElementTree.parse("generated/gazebo/world.sdf").findall(".//joint[@name='left_axle']")) == 3


def test_a_template_can_be_overridden(cli):
    write(TWO_WAYS)
    cli("generate", "m.mission", "--target", "templates", "-o", "mine")
    cli("generate", "m.mission", "--target", "moos", "-o", "plain")
    cli("generate", "m.mission", "--target", "moos", "-o", "copied", "--templates", "mine")
    assert contents("plain") == contents("copied")
    own = Path("mine/moos/community.moos.j2")
    own.write_text("\ufeff" + own.read_text().replace("LatOrigin  = 45", "LatOrigin = 12"), newline="\r\n")
    cli("generate", "m.mission", "--target", "moos", "-o", "copied", "--templates", "mine")
    assert b"\nLatOrigin = 12\n" in Path("copied/east.moos").read_bytes()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gazebo/world.sdf.j2", b"\n{{ robts }}", "world.sdf.j2:2: this template failed: 'robts' is undefined"),
        ("gazebo/world.sdf.j2", b"\n\n{% for %}", "world.sdf.j2:3: this template failed"),
        ("gazebo/world.sdf.j2", b"caf\xe9", "world.sdf.j2"),
        ("world.sdf.j2", b"", "has the path of a template, such as gazebo/world.sdf.j2"),
    ],
)
def test_a_bad_template_is_located(cli, name, text, message):
    Path("mine/gazebo").mkdir(parents=True)
    Path("mine", name).write_bytes(text)
    result = cli("generate", write(TWO_WAYS), "--target", "gazebo", "--templates", "mine")
    assert result.code == 2 and message in result.err and not Path("gazebo").exists()


def test_edited_files_and_links_are_left_alone():
    mission = load(TWO_WAYS)
    mission.generate("moos", "out")
    assert os.access("out/launch.sh", os.X_OK)
    Path("out/launch.sh").write_text(Path("out/launch.sh").read_text() + "echo\n")
    Path("out/east.bhv").unlink()
    Path("out/east.bhv").symlink_to("../elsewhere")
    outcomes = load(TWO_WAYS.replace("5,", "6,")).generate("moos", "out").files
    assert [outcomes[Path("out", name)] for name in ("launch.sh", "east.bhv", "north.moos", "east.moos")] == [
        "kept", "kept", "written", "unchanged",
    ]  # fmt: skip
    assert not Path("elsewhere").exists()


OUTDOORS = """
world {
  origin latlon(52.1 deg, 4.3 deg)   wind 2 m/s from west   current 0.1 m/s to north
  keep_out pond = rectangle((4, -2) m, (8, 2) m)
  keep_out bay = polygon((0, 5) m, (9, 5) m, (9, 9) m, (5, 6) m, (0, 9) m)
  object raft at (20, 0) m { adrift }
}
robot ada : Rover at (0, 0) m { power { tethered   ascent 9 J/m } }
"""


@pytest.mark.parametrize("target", [target for target in TARGETS if target != "middleware"])
def test_what_is_outdoors_is_carried_or_listed(target):
    said = "\n".join(load(OUTDOORS).generate(target, "out").omissions)
    assert all(each in said for each in ("the wind, current:", "motion of raft:", "the origin:", "power of ada:"))
    zones = {"moos": "keep-out zone bay:", "ros": "collisions with pond, bay:", "ros2": "collisions with pond, bay:"}
    assert zones.get(target, "keep-out zone pond, bay:") in said


def test_keep_out_zones_are_solid_in_the_map_and_obstacles_for_the_helm():
    mission = load(OUTDOORS)
    mission.generate("ros", "ros")
    mission.generate("moos", "moos")
    assert re.findall(r"pts=\{(.*)\}", Path("moos/ada.moos").read_text()) == ["4.0,-2.0:8.0,-2.0:8.0,2.0:4.0,2.0"]
    head, image = yaml.safe_load(Path("ros/maps/world.yaml").read_text()), Image.open("ros/maps/world.pgm")

    def is_free(x, y):
        column, row = (int((at - low) / head["resolution"]) for at, low in zip((x, y), head["origin"], strict=False))
        return bool(image.getpixel((column, image.height - 1 - row)))

    assert [is_free(*place) for place in ((6, 0), (1, 6), (2, 0), (5, 8))] == [False, False, True, True]


class Headlong(Driver):
    """It takes routes, and drives east whatever they say."""

    def set_route(self, robot, route):
        pass

    def step(self, move):
        return Feedback([(10 * move.until, 0, 0, 10)])


class Reckless(Simulator):
    name = "reckless"

    def open(self, scenario, seed):
        return Headlong()


@pytest.mark.slow
@pytest.mark.parametrize(("south", "error"), [(-1, "ada entered the keep-out zone strip near (5.00, 0.00) m"), (1, "")])
def test_a_driver_that_navigates_cannot_cross_a_keep_out_zone_unnoticed(south, error):
    body = f"world {{ keep_out strip = rectangle((4.2, {south}) m, (4.4, 3) m) }}   robot ada : Rover at (0, 0) m"
    mission = load(body, "", "2 s")
    run = MissionEvaluator(mission._checked.mission, Reckless(SimulatorOptions())).run(mission.design(), {}, 0)
    assert run.status == ("failed" if error else "ok") and error in (run.error or "")
