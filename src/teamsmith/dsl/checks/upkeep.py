"""Checks that tools, tanks and supplies fit together, and what breaks down."""

from collections.abc import Sequence

from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed, of_kind
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import PARTS
from teamsmith.model.design import kind_of
from teamsmith.model.expressions import Constant
from teamsmith.model.units import LENGTH, MASS
from teamsmith.support.errors import suggest

_UPKEEP = {"mtbf": "reliability { mtbf 1000 year }", "running_cost": "running_cost 0 /year"}


def check_tanks(scope: Scope) -> None:
    """All that is said of the tanks of one name is by volume, or else all by mass."""
    tanks = {tank.name: tank for tank in reversed(scope.drafts_of("tank")) if "capacity" in tank.properties}
    for draft in scope.drafts if not scope.problems.errors else ():
        with scope.problems.caught():
            if draft.kind == "tank":
                _check_measure(draft, "capacity", tanks[draft.name])
                if draft.properties["capacity"].dimension == MASS:
                    draft.properties["density"] = Typed((Constant(value=1.0),), "number")
            elif draft.kind == "supply":
                for name, _ in possible_values(scope, draft.properties["fills"].expression, draft.span):
                    if name not in tanks:
                        raise MistakeError(draft.spans["fills"], f"no robot has a tank '{name}'", suggest(name, tanks))
                    _check_measure(draft, "rate", tanks[name])
            elif draft.kind == "actuator" and "uses" in draft.properties:
                _check_dose(scope, draft)


def check_reliabilities(scope: Scope) -> None:
    for draft in scope.drafts_of("reliability"):
        if _text(draft, "mtbf_of") not in ("", "work"):
            hint = "Write 'of work' for working time, or nothing for calendar time."
            scope.problems.error(draft.spans["mtbf"], f"there is no time of '{_text(draft, 'mtbf_of')}'", hint)
        if (holder := scope.symbols[draft.parent].members[0]).kind in PARTS:
            draft.properties["part"] = Typed((Constant(value=holder.name),), "text")


def check_like_upkeep(scope: Scope, rivals: Sequence[Draft]) -> None:
    """Of robots among which a design chooses, none is spared what another pays for."""
    for name, zero in (each for each in _UPKEEP.items() if scope.years_owned or each[0] != "running_cost"):
        stating = [robot for robot in rivals if any(name in each.spans for each in robot.family)]
        for robot in (each for each in rivals if stating and each not in stating):
            message = f"{kind_of(robot.name)} has no '{name}', which would favour it over {kind_of(stating[0].name)}"
            scope.problems.error(robot.span, message, f"Add one. If it is meant to have next to none, write: {zero}")
    tools = [tool for robot in rivals for tool in of_kind([robot], "actuator")]
    using = {tool.name for tool in tools if "uses" in tool.spans}
    for tool in (each for each in tools if each.name in using and "uses" not in each.spans):
        scope.problems.error(tool.span, f"this {tool.name} uses nothing, unlike its rivals", "Say what it 'uses'.")


def _check_dose(scope: Scope, tool: Draft) -> None:
    span, name, dimension = tool.spans["uses"], _text(tool, "uses_of"), tool.properties["uses"].dimension
    own = {tank.name: tank for tank in of_kind(scope.symbols[tool.owner].members, "tank")}
    if not name:
        raise MistakeError(span, "which tank does it take that from?", f"Add: of {next(iter(own), 'mix')}")
    if name not in own:
        hint = suggest(name, own) or f"Add one, like this: tank {name} {{ capacity 100 L }}"
        raise MistakeError(span, f"{kind_of(tool.owner)} has no tank '{name}'", hint)
    _check_measure(tool, "uses", own[name])
    per = own[name].properties["capacity"].dimension.times(dimension, -1)
    uses_per = "s" if per.second else "m" if per == LENGTH else "m^2"
    if uses_per == "m^2" and "width" not in tool.properties:
        raise MistakeError(span, "an amount for each area needs a width", "Add it like this: width 2.5 m")
    tool.properties["uses_per"] = Typed((Constant(value=uses_per),), "text")


def _check_measure(draft: Draft, name: str, tank: Draft) -> None:
    by_mass = tank.properties["capacity"].dimension == MASS
    if bool(draft.properties[name].dimension.kilogram) != by_mass:
        measure, unit = ("mass", "kg") if by_mass else ("volume", "L")
        message = f"the tank '{tank.name}' on {tank.span.place_seen_from(draft.span)} is measured by {measure}"
        raise MistakeError(draft.spans[name], message, f"Give this in {unit} too.")


def _text(draft: Draft, name: str) -> str:
    return str(getattr(draft.properties[name].expression, "value", "")) if name in draft.properties else ""
