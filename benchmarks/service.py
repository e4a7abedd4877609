"""Measures breakdowns, and the vineyard and the guards: `service.py [availability] [guards] [explore]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from service_worlds import repair_formula, repair_shop  # noqa: E402

import teamsmith  # noqa: E402


def availability():
    print("Availability over 100,000 h, with 10 h up and 4 h of repair\nrobots  crew  ours    formula")
    with tempfile.TemporaryDirectory() as folder:
        for robots, crew in ((1, None), (4, None), (4, 1), (4, 2), (10, 2), (10, 4)):
            path = Path(folder, "shop.mission")
            path.write_text(f"mission shop {{ duration 100000 h {repair_shop(robots, crew, 10, 4)} }}", "utf-8")
            ours = teamsmith.load(path).run().metrics["up"]
            print(f"{robots:6}  {crew or '-':>4}  {ours:.4f}  {repair_formula(robots, crew, 10, 4):.4f}")


def guards():
    print(
        "Share of time on which the worst post is up to date, over 8 seeds\nguards  mean    seeds on which it is worse"
    )
    before = [0.0] * 8
    for count in range(1, 7):
        mission = teamsmith.load(ROOT / "examples/guards", set={"robots": count})
        shares = [mission.run(seed=seed).metrics["service"] for seed in range(8)]
        print(f"{count:6}  {fmean(shares):.4f}  {sum(now < then for now, then in zip(shares, before, strict=True))}")
        before = shares


def explore():
    for name in ("vineyard", "guards"):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            command = [sys.executable, "-m", "teamsmith", "explore", ROOT / "examples" / name, "--workers", "2"]
            said = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
            print(f"{name}: {time.perf_counter() - began:.0f} s", *said.splitlines()[:2], sep="\n  ")


if __name__ == "__main__":
    for part in (availability, guards, explore):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
