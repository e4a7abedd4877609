"""Refuses a robot that would get its energy for free, because its battery or a power figure is left out."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

from teamsmith.dsl.checks.drafts import constant
from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.checks.upkeep import check_like_upkeep
from teamsmith.dsl.expressions.scope import Draft, Scope, of_kind
from teamsmith.model.design import kind_of
from teamsmith.model.expressions import Constant, Expression, references
from teamsmith.model.mission import Mission
from teamsmith.space.encoding import Encoding

_FIGURES = {
    "idle": ("idle", "idle_per_mass"),
    "travel": ("travel", "travel_per_mass"),
    "hover": ("hover", "hover_per_mass"),
}
_ALL_FIGURES = (*_FIGURES["idle"], *_FIGURES["travel"], *_FIGURES["hover"], "ascent")
_ZEROS = {"idle": "idle 0 W", "travel": "travel 0 J/m", "hover": "hover 0 W"}


def check_omitted_energy(scope: Scope, mission: Mission, encoding: Encoding, deciding: Iterable[Expression]) -> None:
    """`deciding` are the formulas of the metrics that requirements and objectives read."""
    if not mission.goals and not mission.of_kind("algorithm"):
        return  # it only describes a space of designs
    robots = scope.drafts_of("robot")
    metered = _metered(mission, deciding) if scope.drafts_of("power") else set()
    accounted = [robot for robot in robots if robot.name in metered or of_kind([robot], "battery")]
    for robot in accounted:
        _check_it_draws(scope, encoding, robot, is_metered=robot.name in metered)
    # Copies are alike, so one does for the rest. The last is a choice if any is.
    kinds = list({kind_of(robot.name): robot for robot in robots}.values())
    accounted = list({kind_of(robot.name): robot for robot in accounted}.values())
    _check_like_figures(scope, [robot for robot in accounted if robot.gate and _moves(robot)])
    _check_standing_rivals(scope, [robot for robot in accounted if robot.gate])
    for robot in accounted:
        _check_like_draws(scope, robot)
    for robot in filter(_moves, accounted):
        _check_like_figures(scope, of_kind([robot], "power"))
    for robot in kinds:
        _check_mass(scope, robot)
    check_like_upkeep(scope, [robot for robot in kinds if robot.gate])
    for moving in (True, False):
        _check_batteries(scope, mission, [robot for robot in kinds if _moves(robot) == moving], kinds)


def _metered(mission: Mission, formulas: Iterable[Expression]) -> set[str]:
    """The robots whose use of energy is judged."""
    read = [reference for formula in formulas for reference in references(formula)]
    goals = {each.name for each in read if (each.source, each.field) == ("goal", "used")}
    tracked = (name for goal in mission.goals if goal.name in goals for name in goal.robots)
    return {*tracked, *(each.name for each in read if (each.source, each.field) == ("robot", "energy_used"))}


def _check_it_draws(scope: Scope, encoding: Encoding, robot: Draft, *, is_metered: bool) -> None:
    drives = of_kind([robot], "drive")
    stating = [part for part in of_kind([robot], "power") if part.spans.keys() & _ALL_FIGURES]
    stating += [drive for drive in drives if "draw" in drive.spans]
    if not drives or any(part.gate == robot.gate for part in stating):
        return
    moves, draws, has_battery = (
        reduce(or_, (encoding.taken(part.gate) for part in parts), encoding.never)
        for parts in (drives, stating, [robot] if is_metered else of_kind([robot], "battery"))
    )
    if (moves & has_battery & ~draws & encoding.valid).satisfiable():
        why = "moves and is judged by its energy" if is_metered else "has a battery and moves"
        message = f"{kind_of(robot.name)} {why}, but {'in some designs ' if stating else ''}nothing says what it draws"
        hint = "Add: power { idle 5 W   travel 20 J/m }. If it is meant to draw nothing, write: power { idle 0 W }"
        scope.problems.error(robot.span, message, hint)


def _check_like_figures(scope: Scope, rivals: Sequence[Draft]) -> None:
    """Of robots, or of one robot's power blocks, among which a design chooses."""
    for figure, names in _FIGURES.items() if len(rivals) > 1 else ():
        payer = next((rival for rival in rivals if _draws(rival, names)), None)
        for rival in (each for each in rivals if payer and (figure != "hover" or _may_fly(scope, each))):
            is_idle_given = figure == "idle" and any("draw" in each.spans for each in of_kind([rival], "drive"))
            for power in of_kind([rival], "power"):
                # One whose figures are all 0 has said that it draws nothing.
                if payer and _draws(power, _ALL_FIGURES) and not power.spans.keys() & names and not is_idle_given:
                    _refuse(scope, rival, figure, payer, _ZEROS[figure])


def _check_standing_rivals(scope: Scope, rivals: Sequence[Draft]) -> None:
    """One that never moves may do without a power figure only as long as its rivals do."""
    payer = next((rival for rival in rivals if _draws(rival, _FIGURES["idle"])), None)
    for rival in rivals:
        if payer and not _moves(rival) and not _states(rival.family, (*_FIGURES["idle"], "draw")):
            _refuse(scope, rival, "idle", payer, "power { idle 0 W }")


def _check_like_draws(scope: Scope, robot: Draft) -> None:
    """A part without a `draw` is included in its robot's `idle`, so there has to be one."""
    parts = [] if _states(robot.family, _FIGURES["idle"]) else [p for p in robot.family if p.gate != robot.gate]
    for part in parts:
        payer = next((each for each in parts if each.kind == part.kind and constant(each, "draw", 0.0) != 0.0), None)
        if payer and "draw" not in part.spans:
            _refuse(scope, part, "draw", payer, "draw 0 W")


def _refuse(scope: Scope, rival: Draft, figure: str, payer: Draft, zero: str) -> None:
    message = f"{kind_of(rival.name)} has no figure for '{figure}', so it gets free what {kind_of(payer.name)} pays for"
    scope.problems.error(rival.span, message, f"Add one. If 0 is meant, write: {zero}")


def _states(parts: Iterable[Draft], names: Iterable[str]) -> bool:
    return any(part.spans.keys() & names for part in parts)


def _check_mass(scope: Scope, robot: Draft) -> None:
    if _draws(robot, ("idle_per_mass", "travel_per_mass", "hover_per_mass")) and not any(
        "mass" in part.spans for part in robot.family if part.gate == robot.gate
    ):
        message = f"{kind_of(robot.name)} draws power by its mass, but has none"
        scope.problems.error(robot.span, message, "Give it a mass. If 0 is meant, write: mass 0 kg")


def _check_batteries(scope: Scope, mission: Mission, rivals: Sequence[Draft], team: Sequence[Draft]) -> None:
    """A robot without a battery never runs out, so a design must not be able to take it for one that does."""
    limited = [robot for robot in rivals if of_kind([robot], "battery")]
    endless = [r for r in rivals if r.gate and not of_kind([r], "battery") and not _draws(r, ("tethered",))]
    at_risk = next((r for r in limited if r.gate and _may_run_out(scope, mission, r)), None) if endless else None
    limited += [robot for robot in team if robot.gate and of_kind([robot], "battery")]  # whether they move or not
    for robot in endless:
        if rival := at_risk or (limited[0] if limited and _draws(robot, _ALL_FIGURES) else None):
            message = f"{kind_of(robot.name)} has no battery, so it would never run out as {kind_of(rival.name)} can"
            hint = "Give it a battery. If it is meant to need none, write: power { tethered }"
            scope.problems.error(robot.span, message, hint)


def _may_run_out(scope: Scope, mission: Mission, robot: Draft) -> bool:
    """It errs towards yes: the smallest battery against all its parts at once, at top speed throughout."""

    def values(draft: Draft, name: str) -> list[float]:
        typed = draft.properties.get(name)
        return [value for value, _ in possible_values(scope, typed.expression, draft.span)] if typed else [0.0]

    def most(name: str) -> float:
        return sum(max(values(part, name)) for part in robot.family)

    tasks = (goal.options.get("energy", Constant(value=0.0)) != Constant(value=0.0) for goal in mission.goals)
    drains = (effect.harm.verb == "drain" for fault in mission.faults for effect in fault.effects)
    reserves = ("reserve" in goal.options for goal in mission.goals)
    is_loaded = of_kind([robot], "tank") or any(goal.action == "deliver" for goal in mission.goals)
    if is_loaded and (most("idle_per_mass") or most("travel_per_mass") or most("hover_per_mass")):
        return True
    if any(tasks) or any(drains) or any(reserves) or not all(map(_is_plain, robot.family)):
        return True
    power = (
        most("idle") + most("idle_per_mass") * most("mass") + most("draw") + most("working_draw") + most("send_power")
    )
    power += (most("travel") + most("travel_per_mass") * most("mass")) * (most("speed") + most("climb"))
    power += most("hover") + most("hover_per_mass") * most("mass") + most("ascent") * most("climb")
    duration = max(value for value, _ in possible_values(scope, mission.clock["duration"], robot.span))
    stored = (min(values(each, "capacity")) - max(values(each, "used")) for each in of_kind([robot], "battery"))
    return bool((power + most("receive_power")) * duration >= min(stored))


def _is_plain(part: Draft) -> bool:
    """A charge that was converted with the voltages of batteries on offer depends on what is chosen."""
    return all(each.source == "variable" for typed in part.properties.values() for each in references(typed.expression))


def _may_fly(scope: Scope, holder: Draft) -> bool:
    robot = scope.symbols[holder.owner].members if holder.owner else [holder]
    return any("climb" in drive.spans for drive in of_kind(robot, "drive"))


def _moves(robot: Draft) -> bool:
    return bool(of_kind([robot], "drive"))


def _draws(holder: Draft, names: Iterable[str]) -> bool:
    """Whether any of these figures can be other than 0."""
    return any(constant(power, name, 0.0) != 0.0 for power in of_kind([holder], "power") for name in names)
