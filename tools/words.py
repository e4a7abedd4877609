"""How the grammar's comments and the manual's reference both put the vocabulary."""

import re
from collections.abc import Iterator
from itertools import groupby

from teamsmith.goals.actions import ACTIONS
from teamsmith.model.properties import Slot, slots
from teamsmith.model.units import UNITS, describe

NOTICE = "Derived from the source by `make generated`. Edit that, and not this file."
OPTIONS = {name: slots(action.Options) for name, action in ACTIONS.items()}


def sort_of(slot: Slot) -> str:
    rule = slot.rule
    plain = {"flag": "flag", "text": "text", "names": "names", "whole": "whole number"}.get(rule.form, "number")
    return " or ".join(rule.choices) or (rule.unit.replace("rad", "deg") or plain) + ", may be random" * rule.noisy


def units() -> Iterator[tuple[str, list[str]]]:
    for dimension, symbols in groupby(UNITS, lambda symbol: UNITS[symbol].dimension):
        yield describe(dimension).split(" ", 1)[1].replace("plain number", "share"), list(symbols)


def signature(name: str) -> str:
    kind, other = ACTIONS[name].target_kind, "region" if ACTIONS[name].region == "needed" else "robots"
    return f"{name}({f'{kind}s' if kind else other})"


def results_of(name: str) -> list[str]:
    return [each for each in ACTIONS[name].results if not re.match("(first|lowest|highest|mean)_", each)]
