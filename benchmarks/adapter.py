"""The share of a Gazebo run's CPU time that is spent outside Gazebo.

The whole is that of teamsmith and of every process that it starts. Gazebo's part is what its calls to load and step
the world take, in which none of our code runs. The rest, the algorithm and the goals too, counts as the adapter's.
"""

import os
from statistics import median
from unittest.mock import patch

import teamsmith
from teamsmith.simulators.gazebo.driver import GazeboDriver
from teamsmith.simulators.registry import find_simulator

DESIGNS = 5


def measure(mission, design):
    """CPU seconds: the whole, and Gazebo's."""
    with patch.object(GazeboDriver, "start", autospec=True, side_effect=GazeboDriver.start) as start:
        before = sum(os.times()[:4])
        assert mission.run(design, simulator="gazebo").status == "ok"
        return sum(os.times()[:4]) - before, start.call_args.args[0].simulator_seconds


def main():
    if not (status := find_simulator("gazebo").status()).usable:
        print(f"Left out, as {status.detail}")
        return
    mission = teamsmith.load("healthcare")
    mission.run(simulator="gazebo")  # loads the kernel
    runs = [measure(mission, design) for design in mission.sample(DESIGNS)]
    shares = sorted(1 - inside / whole for whole, inside in runs)
    print(f"A run takes {median(whole for whole, _ in runs):.1f} CPU seconds at the median of {DESIGNS} designs.")
    print(f"The adapter's share: {median(shares):.0%} ({shares[0]:.0%} to {shares[-1]:.0%})")


if __name__ == "__main__":
    main()
