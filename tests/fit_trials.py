"""Logs that are made up from known constants, to hold `fit` to them."""

import random
from pathlib import Path

TRUTH = {"idle": 350.0, "per_kg": 140.0}
FORMULA = """const idle = 200 W   const per_kg = 90 W/kg   const load = 0 kg   const time = 1 min
    metric energy = (idle + per_kg * load) * time in Wh"""
SIMULATED = """const idle = 200 W   const per_kg = 90 W/kg   const load = 0 kg   const time = 1 min
    robot ada at (0, 0) m { mass load   power { idle idle   idle_per_mass per_kg } }   algorithm none = "stock:Idle"
    goal used = track_energy(team) during 0 s .. time   metric energy = used.used in Wh"""


def write_log(seed, rows=12, noise=lambda energy: 0.5, path="log.csv"):
    draw, lines = random.Random(seed), ["run,load (g),time (min),energy (Wh)"]
    for run in range(rows):
        grams, minutes = draw.choice((0, 250, 500, 900)), draw.randint(1, 6)
        energy = (TRUTH["idle"] + TRUTH["per_kg"] * grams / 1000) * minutes / 60
        lines.append(f"{run},{grams},{minutes},{draw.gauss(energy, noise(energy)):.4f}")
    Path(path).write_text("\n".join(lines), encoding="utf-8")
    return path
