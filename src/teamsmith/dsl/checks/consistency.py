"""Checks that need the whole model and its valid designs."""

from collections.abc import Sequence

from teamsmith.dsl.checks.drafts import constant
from teamsmith.dsl.checks.named_code import check_named_code
from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.checks.start_clashes import check_starts
from teamsmith.dsl.expressions.scope import Draft, Scope, of_kind
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import a
from teamsmith.model.design import kind_of
from teamsmith.model.hardware import flow_kind
from teamsmith.model.mission import Mission
from teamsmith.model.scenario import LOCAL
from teamsmith.model.world import TRAFFIC_RULES
from teamsmith.space.encoding import Encoding, TooIntricateError
from teamsmith.space.space import DesignSpace

NO_VALID_DESIGN = "this constraint leaves no valid design"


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
    check_starts(scope, encoding)
    _check_traffic(scope, encoding, mission)
    return space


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
        flow = flow_kind(constant(drive, "medium", "auto") or "auto", flies=False)
        if flow and scope.drafts_of(flow) and not constant(drive, "climb", 0.0):
            message = f"a robot in a {flow} keeps to no lane, zone, door or lift"
            scope.problems.error(drive.span, message, "If it drives on land, give it: medium ground")
        together = (each for gate, each in rules.items() if encoding.with_all([gate, drive.gate]).satisfiable())
        if swerves and constant(drive, "climb", 0.0) == 0.0 and (met := next(together, None)):
            message = (
                f"only a robot that turns on the spot keeps to the {met.kind} on {met.span.place_seen_from(drive.span)}"
            )
            scope.problems.error(drive.spans[swerves[0]], message, f"Remove '{swerves[0]}', or the {met.kind}.")
