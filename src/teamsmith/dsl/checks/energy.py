"""Settles whether a mission counts energy or charge, and converts between them with the batteries' voltages."""

from collections.abc import Iterator

from teamsmith.dsl.expressions.scope import Draft, Scope, Typed, of_kind
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import PROPERTIES
from teamsmith.model.expressions import Constant, Expression, call
from teamsmith.model.units import CHARGE, VOLTAGE, parse_unit

MIXED = "mixing charge and energy needs a voltage"
ADD_VOLTAGE = "Add one to each battery, like this: voltage 11.1 V"


def settle_energy(scope: Scope) -> None:
    batteries = [draft for draft in scope.drafts if draft.kind == "battery" and "capacity" in draft.properties]
    scope.counts_charge = any(
        battery.properties["capacity"].dimension == CHARGE and "voltage" not in battery.spans for battery in batteries
    )
    for draft in scope.drafts:
        for name, typed, is_charge in _energy_properties(draft):
            if is_charge == scope.counts_charge:
                continue
            voltage = _voltage(scope, draft)
            if voltage is None:
                hint = ADD_VOLTAGE if draft.owner else f"Give it in {'A' if scope.counts_charge else 'W'}."
                scope.problems.error(draft.spans[name], MIXED, hint)
            else:
                converted = call("*" if is_charge else "/", typed.expression, voltage)
                dimension = typed.dimension.times(VOLTAGE, 1 if is_charge else -1)
                draft.properties[name] = Typed((converted,), "number", dimension)
    for battery in batteries:
        capacity, used = battery.properties["capacity"].expression, battery.properties.get("used")
        if used and call(">", used.expression, capacity) == Constant(value=True):
            scope.problems.error(battery.spans["used"], "more is used than the battery holds")


def _energy_properties(draft: Draft) -> Iterator[tuple[str, Typed, bool]]:
    for name, typed in list(draft.properties.items()):
        if (slot := PROPERTIES.get(draft.kind, {}).get(name)) and slot.rule.energy:
            yield name, typed, typed.dimension != parse_unit(slot.rule.unit).dimension


def _voltage(scope: Scope, draft: Draft) -> Expression | None:
    """A battery's own, or for another part the highest among the batteries of its robot."""
    if draft.kind == "battery":
        return draft.properties["voltage"].expression if "voltage" in draft.properties else None
    batteries = of_kind(scope.symbols[draft.owner].members, "battery") if draft.owner else []
    if not batteries or any("voltage" not in battery.properties for battery in batteries):
        return None
    voltages = (call("when", battery.presence, battery.properties["voltage"].expression) for battery in batteries)
    return call("max", Constant(value=1e-9), *voltages)


def check_energy_terms(scope: Scope, typed: Typed, unit: str, span: Span, holder: str) -> None:
    """A goal or a fault concerns many robots, so its energy must be in the mission's own terms."""
    if typed.dimension != scope.energy_dimension(unit):
        hint = f"Give it as charge, or use a voltage. {ADD_VOLTAGE}" if scope.counts_charge else "Give it as energy."
        scope.problems.error(span, f"{MIXED}, and a {holder} has none", hint)
