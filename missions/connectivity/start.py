import math

import numpy as np

from teamsmith.algorithm.toolbox import algebraic_connectivity, link_weights
from teamsmith.extend import Layout

SIDE_FOR_EIGHT = 1.8
LEAST_GAP = 0.2
LEAST_LAMBDA2 = 0.07
DRAWS = 200


def scattered(layout: Layout, link_range: float, width: float) -> None:
    """At random in a square, apart but connected. The square shrinks until that happens, as it must for large teams."""
    count, rng = len(layout.robots), layout.rng
    side = SIDE_FOR_EIGHT * math.sqrt(count / 8)
    while side**2 > 2 * count * LEAST_GAP**2:
        teams = np.zeros((DRAWS, count, 2))
        for robot in range(count):
            crowded = np.arange(DRAWS)
            while len(crowded):
                teams[crowded, robot] = rng.uniform(-side / 2, side / 2, (len(crowded), 2))
                gaps = np.linalg.norm(teams[crowded, :robot] - teams[crowded, robot, None], axis=2)
                crowded = crowded[(gaps <= LEAST_GAP).any(axis=1)]
        sound = (algebraic_connectivity(link_weights(teams, link_range, width=width)) > LEAST_LAMBDA2) | (count == 1)
        if sound.any():
            for name, place in zip(layout.robots, teams[sound.argmax()].tolist(), strict=True):
                layout.place_robot(name, place, heading=rng.uniform(-math.pi, math.pi))
            return
        side *= 0.95
    raise ValueError(f"{count} robots that are {LEAST_GAP} m apart cannot start connected with this range and width")
