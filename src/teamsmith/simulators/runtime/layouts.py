"""Runs a scenario's layouts."""

import inspect
from collections.abc import Mapping
from typing import Any

from teamsmith.algorithm.layout import Layout
from teamsmith.algorithm.user_code import as_declared
from teamsmith.model.scenario import Scenario
from teamsmith.simulators.runtime.dice import Dice


def laid_out(scenario: Scenario, code: Mapping[str, Any], dice: Dice) -> Scenario:
    for named in scenario.layouts:
        function = code[named.code]
        layout = Layout(named.name, scenario, dice.generator("layout", named.name))
        declared = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
        function(layout, **{name: as_declared(value, declared.get(name)) for name, value in named.settings.items()})
        scenario = layout._finished()
    return scenario
