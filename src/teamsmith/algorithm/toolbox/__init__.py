"""Measures of a team's graph and spread. Importing this loads NumPy and numba.

Each function takes one team or a whole batch: any leading axes of its arrays are kept. `present` marks the robots that
count, as [..., robot].
"""

from teamsmith.algorithm.toolbox.area import covered_area
from teamsmith.algorithm.toolbox.connectivity import algebraic_connectivity, connectivity_gradient, link_weights
from teamsmith.algorithm.toolbox.resilience import robustness_level, vulnerability, weak_neighbours

__all__ = [
    "algebraic_connectivity",
    "connectivity_gradient",
    "covered_area",
    "link_weights",
    "robustness_level",
    "vulnerability",
    "weak_neighbours",
]
