"""The paper's equations 1 to 3, and the arithmetic of its algorithm 1."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Member(NamedTuple):
    """A robot, as its HELLO describes it."""

    kind: str
    area: str
    risk: float  # the failure rate that it expects
    holds: Any = ()


def robots_fail(members: Sequence[Member]) -> float:
    return math.prod([member.risk for member in members])


def areas_fail(members: Sequence[Member]) -> float:
    return math.prod({member.area: member.risk for member in members}.values())


def cluster_fails(members: Sequence[Member]) -> float:
    """Each kind of robot has its own kind of area."""
    return math.prod({member.kind: member.risk for member in members}.values())


# The chance that a whole neighbourhood is lost, by failure model.
FAILURE_PROBABILITY: dict[str, Callable[[Sequence[Member]], float]] = {
    "robot": robots_fail,
    "area": areas_fail,
    "cluster": cluster_fails,
}


def shortfall(requirement: float, failure_probability: float) -> float:
    gap = requirement - (1 - failure_probability)
    return gap if gap > 1e-12 else 0.0
