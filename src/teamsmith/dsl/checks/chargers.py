"""Checks that each charger charges or swaps, and adds the price of its spare packs to its own."""

from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.model.expressions import Constant, call


def check_chargers(scope: Scope) -> None:
    for charger in scope.drafts_of("charger"):
        with scope.problems.caught():
            _check_swapping(charger) if "swap" in charger.spans else _check_charging(scope, charger)


def _check_charging(scope: Scope, charger: Draft) -> None:
    for name in sorted(charger.spans.keys() & {"packs", "pack_cost"}):
        raise MistakeError(
            charger.spans[name], "spare packs need a time to 'swap' them in", "Add it like this: swap 90 s"
        )
    if "rate" not in charger.spans and "rate" not in charger.properties and not scope.problems.errors:
        raise MistakeError(charger.span, "this charger needs a rate", "Add it to the block, like this: rate 10 W")
    if "rate" in charger.properties:
        for rate, when in possible_values(scope, charger.properties["rate"].expression, charger.span):
            if not rate:
                raise MistakeError(charger.spans["rate"], f"'rate' must be above 0 W{when}")


def _check_swapping(charger: Draft) -> None:
    given = charger.properties
    if "packs" not in charger.spans:
        raise MistakeError(charger.span, "this charger needs spare packs to swap", "Add them like this: packs 4")
    if "packs" in given and "pack_cost" in given:
        own = given["cost"].expression if "cost" in given else Constant(value=0.0)
        given["cost"] = Typed(
            (call("+", own, call("*", given["packs"].expression, given["pack_cost"].expression)),), "number"
        )
        charger.spans.setdefault("cost", charger.spans["pack_cost"])
    elif "packs" in given and "pack_cost" not in charger.spans and not isinstance(given["packs"].expression, Constant):
        message = "the number of spare packs is a choice, so they need a price"
        raise MistakeError(charger.spans["packs"], message, "Add pack_cost. If they are free, write: pack_cost 0")
