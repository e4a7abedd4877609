"""Measures `sensitivity` and `fit`: `sensitivity.py [intervals] [flights] [missions]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from fit_trials import FORMULA, TRUTH, write_log  # noqa: E402

import teamsmith  # noqa: E402

TRIALS, BATCHES = 200, 5
NOISES = {"0.5 Wh": lambda energy: 0.5, "4 %": lambda energy: 0.04 * energy}


def intervals():
    print(f"Share of logs of 12 rows in which the 95 % interval holds the truth, in {BATCHES} batches of {TRIALS}")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "drone.mission")
        model.write_text(f"mission drone {{ duration 1 s {FORMULA} }}", "utf-8")
        for size, noise in NOISES.items():
            logs = (write_log(seed, noise=noise, path=Path(folder, "log.csv")) for seed in range(TRIALS * BATCHES))
            fits = [teamsmith.load(model).fit(log, TRUTH).constants for log in logs]
            for name, truth in TRUTH.items():
                held = [fit[name].interval[0] <= truth <= fit[name].interval[1] for fit in fits]
                shares = (f"{fmean(held[start : start + TRIALS]):.1%}" for start in range(0, len(held), TRIALS))
                print(f"noise of {size}, {name}:", *shares, f"and in all {fmean(held):.1%}")


def flights():
    log = ROOT.parent / "shared/studies/flights/flights.csv"
    print(teamsmith.load(ROOT / "examples/flights").fit(log, "power_per_mass,empty_mass,climb_rate,overhead"))


def missions():
    for name in ("warehouse", "survey"):
        with tempfile.TemporaryDirectory() as folder:
            for arguments in (("explore", name), ("sensitivity", f"{name}.study")):
                began, command = time.perf_counter(), [sys.executable, "-m", "teamsmith", *arguments, "--workers", "2"]
                said = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
                print(f"{' '.join(arguments)}: {time.perf_counter() - began:.0f} s")
            print(said)


if __name__ == "__main__":
    for part in (intervals, flights, missions):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
