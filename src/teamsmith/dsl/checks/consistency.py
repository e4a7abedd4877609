"""Checks that need the whole model and its valid designs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any

from teamsmith.dsl.checks.named_code import check_named_code
from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.expressions.scope import Draft, Scope, of_kind
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import a
from teamsmith.model.design import kind_of
from teamsmith.model.expressions import Constant
from teamsmith.model.geometry import Point, distance_to_segment
from teamsmith.model.hardware import Robot
from teamsmith.model.mission import Mission
from teamsmith.model.scenario import LOCAL
from teamsmith.model.world import TRAFFIC_RULES
from teamsmith.space.encoding import Encoding, TooIntricateError
from teamsmith.space.space import DesignSpace

NO_VALID_DESIGN = "this constraint leaves no valid design"
_MOST_ALTERNATIVES_AT_ONE_SPOT = 50
_OUTLINES = {"wall": "outline", "obstacle": "shape", "keep_out": "shape"}
_SMALLEST_CELL = 1e-6  # metres; with less, the number of a cell could overflow


def check_consistency(
    scope: Scope, mission: Mission, span: Span, constraint_spans: Sequence[Span]
) -> DesignSpace | None:
    try:
        encoding = Encoding(mission)
    except TooIntricateError as error:
        scope.problems.error(span, str(error), "Split the largest group, or give copies fewer choices.")
        return None
    if encoding.impossible is not None:
        hint = "Loosen it, or one of the constraints and groups before it."
        scope.problems.error(constraint_spans[encoding.impossible], NO_VALID_DESIGN, hint)
        return None
    space = DesignSpace(encoding)
    if not space.size:
        message = f"the choices are too entangled to count, and none of {space.draws:,} random designs is valid"
        hint = "Loosen the constraints, or write related choices near each other."
        scope.problems.error(constraint_spans[min(encoding.deferred)], message, hint)
        return None
    algorithms = scope.drafts_of("algorithm")
    _check_one_algorithm(scope, encoding, algorithms)
    check_named_code(scope, mission.folder)
    _check_parts(scope, encoding)
    _check_starts(scope, encoding)
    _check_traffic(scope, encoding, mission)
    return space


def constant(draft: Draft, name: str, default: Any = None) -> Any:
    """None if it varies."""
    if name not in draft.properties:
        return default
    expression = draft.properties[name].expression
    return expression.value if isinstance(expression, Constant) else None


def _possible(encoding: Encoding, drafts: Sequence[Draft], fewest: int, most: int) -> bool:
    flags = [encoding.taken(draft.gate) for draft in drafts]
    return (encoding.valid & encoding.between(fewest, most, flags)).satisfiable()


def _check_one_algorithm(scope: Scope, encoding: Encoding, algorithms: Sequence[Draft]) -> None:
    hint = "Put the algorithms in one group: choose 1 { ... }"
    if len(algorithms) > 1 and _possible(encoding, algorithms, 2, len(algorithms)):
        scope.problems.error(algorithms[1].span, "a design could have more than one algorithm", hint)
    elif algorithms and _possible(encoding, algorithms, 0, 0):
        scope.problems.error(algorithms[0].span, "a design could have no algorithm", hint)


def _check_parts(scope: Scope, encoding: Encoding) -> None:
    for owner in scope.drafts:
        for kind in ("drive", "power", "radio") if owner.kind == "robot" else ():
            parts = of_kind([owner], kind)
            if len(parts) > 1 and _possible(encoding, parts, 2, len(parts)):
                message = f"a robot could have this {kind} and another"
                scope.problems.error(parts[1].span, message, "Put them in one group: choose 1 { ... }")
        if owner.kind == "sensor":
            _check_footprint(scope, owner)
        if owner.kind == "robot" and constant(owner, "altitude", 0.0) != 0.0:
            _check_flyer(scope, owner)
        if owner.kind == "robot" and owner.name in (kind_of(owner.name), f"{kind_of(owner.name)}[1]"):
            _check_cones(scope, encoding, owner)
        if owner.kind == "radio":
            _check_radio(scope, owner)
        if owner.kind == "computer":
            parts = [part for part in owner.family if part.kind not in ("algorithm", "onboard", "option", "computer")]
            for part in parts:
                if idle := sorted(part.properties.keys() - {"cost", "running_cost", "mass"} & part.spans.keys()):
                    message = f"a computer's parts count only by cost and mass, so '{idle[0]}' has no effect"
                    scope.problems.warning(part.spans[idle[0]], message, "Use a robot with no drive for a station.")


def _check_flyer(scope: Scope, robot: Draft) -> None:
    drives = of_kind([robot], "drive")
    if not drives or any(constant(drive, "climb", 0.0) == 0.0 for drive in drives):
        hint = "Give its drive a climb, such as: climb 1 m/s"
        scope.problems.error(robot.spans["altitude"], "only a robot that flies can have an altitude", hint)


def _check_cones(scope: Scope, encoding: Encoding, robot: Draft) -> None:
    for sensor in (each for each in of_kind([robot], "sensor") if "cone" in each.properties):
        climbing = [drive for drive in of_kind([robot], "drive") if constant(drive, "climb", 0.0) != 0.0]
        together = any(encoding.with_all([sensor.gate, drive.gate]).satisfiable() for drive in climbing)
        if not together and encoding.with_all([sensor.gate]).satisfiable():
            message = f"a cone looks down, so it sees nothing from {kind_of(robot.name)}, which cannot fly"
            hint = "Give its drive a climb, such as: climb 1 m/s. For a view ahead, use range and field_of_view."
            scope.problems.error(sensor.spans["cone"], message, hint)


def _check_radio(scope: Scope, radio: Draft) -> None:
    for name in ("shared", "poll", "queue", "send_power", "receive_power"):
        if name in radio.spans and "rate" not in radio.spans and constant(radio, name) not in (False, 0.0):
            message = f"'{name}' needs a radio whose packets take time"
            scope.problems.error(radio.spans[name], message, "Give it a rate, such as: rate 250 kbit/s")


def _check_footprint(scope: Scope, sensor: Draft) -> None:
    sides = sensor.spans.keys() & {"width", "length"}
    if sensor.spans.keys() & {"range", "cone"} or len(sides) == 2:
        return
    if sides:
        scope.problems.error(sensor.span, "a rectangular footprint has a width and a length", "Add the other.")
    elif sensor.spans.keys() & {"probability", "classification", "field_of_view"}:
        scope.problems.warning(sensor.span, "this sensor has no footprint, so it detects nothing", "Add a range.")


def _check_traffic(scope: Scope, encoding: Encoding, mission: Mission) -> None:
    """Only a traffic manager makes robots keep to lanes and zones, and use doors and lifts."""
    rules = {each.gate: each for kind in TRAFFIC_RULES for each in scope.drafts_of(kind)}
    for rule in list(rules.values())[:1]:
        if any(value == LOCAL for value, _ in possible_values(scope, mission.traffic, rule.span)):
            scope.problems.error(
                rule.span, f"robots keep to {a(rule.kind)} only in managed traffic", "Say: traffic managed"
            )
    for drive in scope.drafts_of("drive") if rules else ():
        swerves = [name for name in ("turn_speed", "steering_lag") if constant(drive, name, 0.0) != 0.0]
        if scope.drafts_of("current") and constant(drive, "medium") != "ground" and not constant(drive, "climb", 0.0):
            message = "a robot in a current keeps to no lane, zone, door or lift"
            scope.problems.error(drive.span, message, "If it drives on land, give it: medium ground")
        together = (each for gate, each in rules.items() if encoding.with_all([gate, drive.gate]).satisfiable())
        if swerves and constant(drive, "climb", 0.0) == 0.0 and (met := next(together, None)):
            message = (
                f"only a robot that turns on the spot keeps to the {met.kind} on {met.span.place_seen_from(drive.span)}"
            )
            scope.problems.error(drive.spans[swerves[0]], message, f"Remove '{swerves[0]}', or the {met.kind}.")


def _check_starts(scope: Scope, encoding: Encoding) -> None:
    default_radius = Robot.model_fields["radius"].default
    robots = scope.drafts_of("robot")
    found = ((constant(robot, "home"), constant(robot, "radius", default_radius), robot) for robot in robots)
    starts = sorted((start for start in found if start[0] and start[1]), key=lambda start: start[0])
    widest = max((radius for _, radius, _ in starts), default=0.0)
    cell = max(2 * widest, _SMALLEST_CELL)
    cells: dict[tuple[int, int], list[tuple[Point, float, Draft]]] = {}

    def refuse(robot: Draft, other: Draft, message: str) -> bool:
        together = encoding.with_all([robot.gate, other.gate]).satisfiable()
        if together:
            scope.problems.error(robot.spans["home"], message, "Move it, or give it a smaller radius.")
        return together

    for home, radius, robot in sorted(starts, key=lambda start: start[2].span.start):
        column, row = int(home.x // cell), int(home.y // cell)
        near = (each for x in (-1, 0, 1) for y in (-1, 0, 1) for each in cells.get((column + x, row + y), ()))
        touching = [(other, size) for place, size, other in near if home.distance_to(place) < radius + size - 1e-9]
        level = (other for other, size in touching if _are_level(robot, other, radius + size))
        any(refuse(robot, other, f"{robot.name} would start on top of {other.name}") for other in level)
        if len(touching) < _MOST_ALTERNATIVES_AT_ONE_SPOT:
            cells.setdefault((column, row), []).append((home, radius, robot))
    for (home, _, robot), (outlines, span) in product(starts, scope.maps):
        if sum(outline.contains(home) for outline in outlines) % 2 == 0:
            message = (
                f"{robot.name} would start outside the free space of the map on {span.place_seen_from(robot.span)}"
            )
            scope.problems.error(robot.spans["home"], message, "Check the map's origin and resolution.")
    eastings = [home.x for home, _, _ in starts]
    for solid, pieces in solids(scope):
        ends = [point.x for piece in pieces for point in piece[:2]]
        reach = widest + pieces[0][2]
        first, last = bisect_left(eastings, min(ends) - reach), bisect_right(eastings, max(ends) + reach)
        for home, radius, robot in starts[first:last]:
            gaps = (distance_to_segment(home, start, end) - half for start, end, half in pieces)
            if min(gaps) < radius - 1e-9 or (solid.kind != "wall" and constant(solid, "shape").contains(home)):
                place = solid.span.place_seen_from(robot.span)
                refuse(robot, solid, f"{robot.name} would start in the {solid.kind} on {place}")


def _are_level(robot: Draft, other: Draft, within: float) -> bool:
    first, second = (constant(each, "altitude", 0.0) for each in (robot, other))
    return first is not None and second is not None and abs(first - second) < within - 1e-9


def solids(scope: Scope) -> Iterator[tuple[Draft, list[tuple[Point, Point, float]]]]:
    """Walls, obstacles and keep-out zones, each with its straight pieces: both ends, and half the width."""
    for draft in scope.drafts:
        if draft.kind in _OUTLINES and (shape := constant(draft, _OUTLINES[draft.kind])):
            edges = pairwise(shape.corners) if draft.kind == "wall" else shape.edges()
            yield draft, [(start, end, (constant(draft, "thickness") or 0.0) / 2) for start, end in edges]
