"""Generated files stay within what the programs that read them can take."""

import ast
import math
import re
from pathlib import Path

import pytest
import shapely
from support import load

import teamsmith

BOAT = "robot a at (0, 0) m { drive { speed 1 m/s } }"


@pytest.mark.parametrize(("corners", "long", "turn"), [(32, 1, 1), (33, 1, -1), (80, 1, 1), (500, 20, -1), (120, 3, 1)])
def test_an_obstacle_of_many_corners_fits_a_line_of_a_moos_file(corners, long, turn):
    angles = (turn * math.tau * corner / corners for corner in range(corners))
    outline = shapely.Polygon([(-1234 + 9 * long * math.cos(each), -567 + 9 * math.sin(each)) for each in angles])
    points = ", ".join(f"({x}, {y}) m" for x, y in outline.exterior.coords[:-1])
    load(f"world {{ obstacle rock = polygon({points}) }}   {BOAT}", "").generate("moos", "out")
    text = Path("out/a.moos").read_text()
    lists = (re.findall(r"([^:,]+),([^:,]+)", each) for each in re.findall(r"pts=\{(.*)\}", text))
    pieces = [shapely.Polygon([(float(x), float(y)) for x, y in each]) for each in lists]
    assert max(map(len, text.splitlines())) < 2000 and (len(pieces) == 1) == (corners <= 32)
    assert shapely.union_all(pieces).symmetric_difference(outline).area < 1e-6


@pytest.mark.parametrize(("mission", "target"), [("formation", "webots"), ("healthcare", "ros")])
def test_scripts_for_other_programs_need_only_python_3_8(mission, target):
    teamsmith.load(mission).generate(target, "out")
    trees = [ast.parse(path.read_text(), feature_version=(3, 8)) for path in Path("out").rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    used = {node.arg for node in nodes if isinstance(node, ast.keyword)}
    used |= {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
    assert trees and not used & {"strict", "pairwise", "removeprefix", "removesuffix", "cache"}
