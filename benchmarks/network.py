"""The packet radio beside real ns-2, and its cost at full size. Name parts to run only those."""

import os
import subprocess
import sys
import time
from statistics import mean, median
from unittest.mock import patch

import numpy as np
import psutil
from reporting import chosen

import teamsmith
from teamsmith.simulators.embedded.radio import EmbeddedRadio
from teamsmith.simulators.ns2.radio import Ns2Radio
from teamsmith.simulators.registry import find_simulator

REDUCED = {"areas": 10, "field": "small", "shared": True}
# Ten times the robots on ten times the ground, as nearly as the grids of strips and quarters allow.
TENFOLD = {"areas": 330, "strips": 31, "quarters": 6, "side": f"{5 * 10**0.5}km"}
ROUNDS = 3


def timed(mission, **options):
    started = time.process_time()
    run = mission.run(**options)
    assert run.status == "ok", run.error
    return time.process_time() - started, run.metrics


def seconds_in_ns2(mission, seed):
    """Of the `ns` process alone, which moves no robot and runs no protocol."""
    seconds, close = [], Ns2Radio.close

    def note_and_close(radio):
        (ns,) = (child for child in psutil.Process().children(recursive=True) if child.name() == "ns")
        seconds.append(sum(ns.cpu_times()[:2]))
        close(radio)

    with patch.object(Ns2Radio, "close", note_and_close):
        timed(mission, simulator="ns2", seed=seed)
    return seconds[0]


def seconds_here(mission, seed):
    """Of the whole run, and of its radio alone, which is the part that `ns` stands in for."""
    seconds, carry = [], EmbeddedRadio.carry

    def timed_carry(*arguments):
        started = time.process_time()
        carried = carry(*arguments)
        seconds.append(time.process_time() - started)
        return carried

    with patch.object(EmbeddedRadio, "carry", timed_carry):
        return timed(mission, seed=seed)[0], sum(seconds)


def agreement():
    for algorithm in ("Br", "BrCBr", "BrCLFl", "AdFH"):
        for rate in (0.4, 0.8):
            ours, theirs = [], []
            for seed, model in enumerate(("robot", "area", "cluster")):
                conditions = {"failure_model": model, "failure_rate": rate}
                mission = teamsmith.load("survivability", pick=algorithm, set=REDUCED | conditions)
                ours.append(timed(mission, seed=seed)[1])
                theirs.append(timed(mission, seed=seed, simulator="ns2")[1])
            pairs = list(zip(ours, theirs, strict=True))
            cd, crf = ([mean(run[name] for run in runs) for runs in (ours, theirs)] for name in ("cd", "crf"))
            print(
                f"{algorithm} at {rate}: CD {cd[0]:.1f} and {cd[1]:.1f} in ns-2, "
                f"at most {max(abs(a['cd'] - b['cd']) for a, b in pairs):.2f} apart; "
                f"CRF {crf[0]:.2f} and {crf[1]:.2f}, "
                f"at most {max(abs(a['crf'] / b['crf'] - 1) for a, b in pairs):.1%} apart",
                flush=True,
            )


def speed():
    for algorithm in ("Br", "BrCLFl", "AdFH"):
        mission = teamsmith.load("survivability", pick=algorithm, set={"shared": True, "failure_rate": 0.4})
        rounds = [(*seconds_here(mission, seed), seconds_in_ns2(mission, seed)) for seed in range(ROUNDS)]
        whole, radio, theirs = np.transpose(rounds)
        print(f"{algorithm}: {median(theirs):.1f} CPU seconds in `ns`")
        for part, ours in (("our radio", radio), ("our whole run", whole)):
            ratios = theirs / ours
            spread = f"{ratios.min():.0f} to {ratios.max():.0f}"
            print(f"  {part}: {median(ours):.2f}, {median(ratios):.0f} times faster ({spread})", flush=True)


def size():
    for algorithm in ("Br", "BrCBr", "BrCLFl", "AdLH", "AdFH", "gated", "Fl"):
        started = time.perf_counter()
        command = [sys.executable, "-m", "teamsmith", "run", "survivability", "--pick", algorithm]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        print(f"`run --pick {algorithm}`: {time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")


def growth():
    for algorithm in ("Br", "AdFH"):
        usual, large = (
            teamsmith.load("survivability", pick=algorithm, set={"shared": True, "failure_rate": 0.4, **scale})
            for scale in ({}, TENFOLD)
        )
        before, (seconds, metrics), after = timed(usual), timed(large), timed(usual)
        print(
            f"{algorithm}: 1,150 robots take {seconds:.1f} s, {2 * seconds / (before[0] + after[0]):.1f} times as long "
            f"as 115; mean degree {metrics['mean_degree']:.2f} and {before[1]['mean_degree']:.2f}",
            flush=True,
        )


PARTS = {each.__name__: each for each in (size, growth, speed, agreement)}

if __name__ == "__main__":
    names = chosen(PARTS)
    timed(teamsmith.load("survivability", set={"areas": 3}))  # loads the compiled code
    for name in names:
        if name in ("speed", "agreement") and not (status := find_simulator("ns2").status()).usable:
            print(f"The {name} is left out, as {status.detail}")
        else:
            PARTS[name]()
