"""Measures of a team's graph and spread, and the parts of formation control. Importing this loads NumPy and numba.

Each measure takes one team or a whole batch: any leading axes of its arrays are kept. `present` marks the robots that
count, as [..., robot].
"""

from teamsmith.algorithm.toolbox.area import covered_area
from teamsmith.algorithm.toolbox.avoidance import Repulsion
from teamsmith.algorithm.toolbox.connectivity import algebraic_connectivity, connectivity_gradient, link_weights
from teamsmith.algorithm.toolbox.formation import Formation, tether
from teamsmith.algorithm.toolbox.integrals import ErrorIntegrals
from teamsmith.algorithm.toolbox.resilience import robustness_level, vulnerability, weak_neighbours
from teamsmith.algorithm.toolbox.rigidity import flexes, rigidity_rank
from teamsmith.algorithm.toolbox.sharing import Trigger

__all__ = [
    "ErrorIntegrals",
    "Formation",
    "Repulsion",
    "Trigger",
    "algebraic_connectivity",
    "connectivity_gradient",
    "covered_area",
    "flexes",
    "link_weights",
    "rigidity_rank",
    "robustness_level",
    "tether",
    "vulnerability",
    "weak_neighbours",
]
