"""The `webots` target. Webots cannot be run here, so the world is checked against its node definitions."""

import json
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from support import load

import teamsmith

# Fields and their types, from resources/nodes/*.wrl in github.com/cyberbotics/webots.
POSE = {"translation": "SFVec3f", "rotation": "SFRotation", "children": "MFNode"}
SOLID = POSE | {"name": "SFString", "contactMaterial": "SFString", "boundingObject": "SFNode", "physics": "SFNode"}
NODES = {
    "WorldInfo": {"basicTimeStep": "SFFloat", "coordinateSystem": "SFString", "contactProperties": "MFNode"},
    "ContactProperties": {"material1": "SFString", "coulombFriction": "MFFloat", "bounce": "SFFloat"},
    "Viewpoint": {"orientation": "SFRotation", "position": "SFVec3f"},
    "Background": {"skyColor": "MFColor"},
    "DirectionalLight": {"direction": "SFVec3f", "intensity": "SFFloat"},
    "Group": {"children": "MFNode"},
    "Pose": POSE,
    "Solid": SOLID,
    "Robot": SOLID | {"controller": "SFString", "customData": "SFString", "supervisor": "SFBool"},
    "Emitter": SOLID | {"range": "SFFloat"},
    "Receiver": SOLID,
    "Shape": {"appearance": "SFNode", "geometry": "SFNode"},
    "PBRAppearance": {"baseColor": "SFColor", "roughness": "SFFloat", "metalness": "SFFloat"},
    "Box": {"size": "SFVec3f"},
    "Sphere": {"radius": "SFFloat", "subdivision": "SFInt32"},
    "Cylinder": {"radius": "SFFloat", "height": "SFFloat"},
    "Physics": {"density": "SFFloat", "mass": "SFFloat"},
    "HingeJoint": {"jointParameters": "SFNode", "device": "MFNode", "endPoint": "SFNode"},
    "HingeJointParameters": {"axis": "SFVec3f", "anchor": "SFVec3f"},
    "RotationalMotor": {"name": "SFString", "maxVelocity": "SFFloat", "maxTorque": "SFFloat", "sound": "SFString"},
}
NUMBERS = {"Float": 1, "Vec3f": 3, "Color": 3, "Rotation": 4}
PAIR = """
    type Node { radio { range 9 m } }
    robot a : Node at (1, 2) m { altitude 3 m   drive { speed 1 m/s   climb 0.5 m/s } }
    robot b : Node at (0, 0) m { drive { speed 1 m/s } }
    algorithm x = "own.py:Own" by team { motto "} \\ é #" }
"""


def value(kind, tokens):
    if kind.startswith("MF"):
        assert tokens.pop() == "["
        found = []
        while tokens[-1] != "]":
            found.append(value("SF" + kind[2:], tokens))
        tokens.pop()
        return found
    if kind == "SFNode":
        name, fields = tokens.pop(), {}
        known = NODES[name]
        assert tokens.pop() == "{"
        while (field := tokens.pop()) != "}":
            fields[field] = value(known[field], tokens)
        return {"node": name, **fields}
    if kind[2:] in NUMBERS:
        return [float(tokens.pop()) for _ in range(NUMBERS[kind[2:]])]
    return {"SFString": json.loads, "SFInt32": int, "SFBool": ["FALSE", "TRUE"].index}[kind](tokens.pop())


def nodes_in(text):
    header, _, body = text.partition("\n")
    assert header == "#VRML_SIM R2023b utf8"
    body = re.sub(r"(?m)^#.*", "", body)
    return value("MFNode", re.findall(r'"(?:[^"\\]|\\.)*"|\S+', f"[ {body} ]")[::-1])


def robots_of(mission):
    mission.generate("webots", "out")
    return [node for node in nodes_in(Path("out/worlds/mission.wbt").read_text()) if node["node"] == "Robot"]


@pytest.mark.parametrize("name", ["formation", "healthcare", "connectivity"])
def test_a_world_has_only_known_nodes_and_fields_and_says_that_it_never_ran(name):
    robots = robots_of(teamsmith.load(name))
    assert robots and all(Path("out/controllers", r["controller"], r["controller"] + ".py").exists() for r in robots)
    assert "never been run in Webots" in Path("out/README.md").read_text()


@pytest.mark.parametrize("wrong", ["Box { size 1 2 }", "Box { radius 1 }", "Ball { }", "Robot { supervisor 1 }"])
def test_the_check_notices_mistakes(wrong):
    with pytest.raises((KeyError, ValueError)):
        nodes_in(f"#VRML_SIM R2023b utf8\n{wrong}")


def test_a_filled_in_stub_steers_a_mock_robot(monkeypatch):
    flyer, rover = robots_of(load(PAIR))
    assert flyer["translation"] == [1, 2, 3.2] and "physics" not in flyer and "physics" in rover
    assert json.loads(rover["customData"])["settings"] == {"motto": "} \\ é #"}
    (stub,) = Path("out/controllers").rglob("*.py")
    stub.write_text(stub.read_text().replace("return 0.0, 0.0, 0.0", "return 5.0, 0.0, 5.0"))

    def stepped(node):
        robot = Mock(step=Mock(side_effect=[0, -1]), getCustomData=lambda: node["customData"])
        robot.getDevice().getQueueLength.return_value = 0
        robot.getSelf().getOrientation.return_value = [1, 0, 0, 0, 1, 0, 0, 0, 1]
        robot.getSelf().getField().getSFVec3f.return_value = node["translation"]
        monkeypatch.setitem(sys.modules, "controller", SimpleNamespace(Supervisor=lambda: robot))
        runpy.run_path(str(stub), run_name="__main__")
        return robot

    stepped(flyer).getSelf().getField().setSFVec3f.assert_called_once_with(pytest.approx([1.1, 2, 3.25]))
    stepped(rover).getDevice().setVelocity.assert_called_with(pytest.approx(1 / 0.06))
