"""A design: chosen members, parameter values and an algorithm."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from teamsmith.model.frozen import Frozen, digest
from teamsmith.model.values import Scalar, tidy
from teamsmith.support.errors import InputError


def kind_of(robot: str) -> str:
    """`scout` for the copy `scout[3]`."""
    return robot.partition("[")[0]


def name_order(name: str) -> tuple[str, int]:
    """Ties go by this, never by the order of writing."""
    kind, _, number = name.partition("[")
    return kind, int(number.rstrip("]") or 0)


def place_of(path: str) -> str:
    """`scout.camera` for `scout[3].camera`: copies have no order, so only their number counts."""
    return re.sub(r"\[\d+]", "", path)


class Design(Frozen):
    algorithm: str | None
    selected: tuple[str, ...]
    """The chosen members, such as `ada.large`, in sorted order."""
    parameters: dict[str, Scalar]

    @cached_property
    def id(self) -> str:
        """A short name that depends on the choices alone, so it outlives edits to the rest of the model."""
        hashed = digest(self.algorithm, self.selected, self.parameters)
        # A leading letter keeps spreadsheets from reading an id as a number.
        return "abcdef"[int(hashed[-4:], 16) % 6] + hashed[:11]

    def __hash__(self) -> int:
        return hash(self.id)

    def to_json(self) -> dict[str, Any]:
        return {
            "design": self.id,
            "algorithm": self.algorithm,
            "selected": list(self.selected),
            "parameters": tidy(self.parameters),
        }


def only_design(found: Sequence[Design], id_start: str) -> Design:
    """`found` are a study's designs whose id starts like this."""
    if len(found) > 1:
        raise InputError(f"{len(found):,} designs have an id that starts with '{id_start}'; give more of it")
    if not found:
        raise InputError(f"the study has no design with the id '{id_start}'. `teamsmith rank` shows the ids.")
    return found[0]
