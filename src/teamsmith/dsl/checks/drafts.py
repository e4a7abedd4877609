"""What checks read off the elements of a model."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from teamsmith.dsl.expressions.scope import Draft, Scope
from teamsmith.model.expressions import Constant
from teamsmith.model.geometry import Point

_OUTLINES = {"wall": "outline", "obstacle": "shape", "keep_out": "shape"}


def constant(draft: Draft, name: str, default: Any = None) -> Any:
    """None if it varies."""
    if name not in draft.properties:
        return default
    expression = draft.properties[name].expression
    return expression.value if isinstance(expression, Constant) else None


def solids(scope: Scope) -> Iterator[tuple[Draft, list[tuple[Point, Point, float]]]]:
    """Walls, obstacles and keep-out zones, each with its straight pieces: both ends, and half the width."""
    for draft in scope.drafts:
        if draft.kind in _OUTLINES and (shape := constant(draft, _OUTLINES[draft.kind])):
            edges = pairwise(shape.corners) if draft.kind == "wall" else shape.edges()
            yield draft, [(start, end, (constant(draft, "thickness") or 0.0) / 2) for start, end in edges]
