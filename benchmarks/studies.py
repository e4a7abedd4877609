"""Sets the bundled missions beside the results that the ATLAS authors published, for docs/papers/atlas.md."""

import csv
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median, mode

import teamsmith

PUBLISHED = Path(__file__).resolve().parents[2] / "shared" / "studies" / "atlas"


def letter(design, robot, letters):
    return next((short for part, short in letters.items() if f"{robot}.{part}" in design.selected), "x")


def healthcare_key(design):
    batteries = "".join(letter(design, f"tb3_{number}", {"high": "H", "standard": "S"}) for number in range(3))
    return batteries + "-g" + "".join(name[1] for name in design.selected if name[0] == "g"), design.algorithm


def uuv_key(design):
    sonars = (letter(design, name, {"narrow": "N", "wide": "W"}) for name in ("gilda", "frank", "henry", "ella"))
    return "".join(sonars), design.algorithm


def bo_alpha_key(design):
    def vehicle(name):
        speed = letter(design, name, {"slow": "slow", "fast": "fast"})
        return f"{name[0]}-{speed}-{letter(design, name, {'standard': '2800', 'large': '5000'})}"

    return f"{vehicle('gilda')}_{vehicle('henry')}", design.algorithm


def simulate(name, key, repeats, **options):
    """Each design's runs in the order of their seeds, under the authors' name for it."""
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for run in (
            teamsmith.load(name, **options).explore(Path(folder, "runs.study"), repeats=repeats, final_repeats=0).runs()
        ):
            runs[key(run.design)].append(run)
    return runs


def published(name):
    rows = defaultdict(list)
    with (PUBLISHED / f"{name}.csv").open() as file:
        for row in csv.DictReader(file):
            rows[row["config"], row["ci"]].append(row)
    return rows


def spread(values):
    values = sorted(map(float, values))
    return f"{values[0]:g}" if values[0] == values[-1] else f"{values[0]:.0f} to {values[-1]:.0f}"


def tally(values):
    return ", ".join(f"{value:g}: {count}" for value, count in sorted(Counter(values).items()))


def errors_text(pairs):
    errors = [ours / float(theirs) - 1 for ours, theirs in pairs]
    return f"{median(map(abs, errors)):.1%} at the median of {len(errors)}, {min(errors):+.0%} to {max(errors):+.0%}"


def show_repeats(name, runs, columns):
    for key, rows in published(f"{name}_repeats").items():
        for column, metric in columns.items():
            ours = spread(run.metrics[metric] for run in runs[key][: len(rows)])
            print(f"  {len(rows)} repeats of {key}, {metric}: published {spread(r[column] for r in rows)}, ours {ours}")


def healthcare():
    runs = simulate("healthcare", healthcare_key, 10)
    rows = {key: (row, runs[key][0].metrics) for key, (row,) in published("healthcare").items()}
    differing = [key for key, (row, ours) in rows.items() if ours["rooms_completed"] != int(row["rooms_completed"])]
    print(f"healthcare, seed 0: rooms differ in {len(differing)} of {len(rows)} rows: {differing}")
    times = [
        (ours["completion_time"], row["completion_time_s"]) for row, ours in rows.values() if row["timed_out"] == "0"
    ]
    print(f"  time is off by {errors_text(times)}")
    for algorithm in ("standard", "energy_aware"):
        own = [each[0].metrics for (_, name), each in runs.items() if name == algorithm]
        finished = spread(each["completion_time"] for each in own if each["completion_time"] < 335)
        print(f"  {algorithm}: rooms {tally(each['rooms_completed'] for each in own)}; time {finished}")
    show_repeats("healthcare", runs, {"rooms_completed": "rooms_completed", "completion_time_s": "completion_time"})


def usual(runs):
    """The commonest count and the median of any other metric, over the first five seeds."""
    values = {name: [run.metrics[name] for run in runs[:5]] for name in runs[0].metrics}
    return {name: mode(each) if isinstance(each[0], int) else median(each) for name, each in values.items()}


def rows_of(name, algorithm, runs):
    return [(row, usual(runs[key])) for key, (row,) in published(name).items() if key[1] == algorithm]


def uuv_detection():
    runs = simulate("uuv_detection", uuv_key, 30)
    print("uuv_detection, the usual outcome of five seeds")
    for algorithm in ("standard", "advanced"):
        rows = rows_of("uuv_detection", algorithm, runs)
        differing = {row["config"]: (int(row["missed_detections"]), ours["missed_detections"]) for row, ours in rows}
        differing = {config: pair for config, pair in differing.items() if pair[0] != pair[1]}
        print(f"  {algorithm}: misses differ in {len(differing)} of {len(rows)} rows (published, ours): {differing}")
        times = [
            (ours["sweep_completion_time"], row["sweep_completion_time_s"])
            for row, ours in rows
            if row["timed_out"] == "0"
        ]
        print(f"    time is off by {errors_text(times)}")
        own = {config: usual(each) for (config, name), each in runs.items() if name == algorithm}
        print(f"    missed {tally(each['missed_detections'] for each in own.values())}")
        times = [each["sweep_completion_time"] for each in own.values()]
        print(f"    time {spread(times)}, {times.count(2400)} timed out")
        perfect = [config for config, each in own.items() if not each["missed_detections"]]
        print(f"    no miss, by gilda's sonar: {Counter(config[0] for config in perfect)} {perfect[:10]}")
        by_seed = [
            sum(not runs[config, algorithm][seed].metrics["missed_detections"] for config in own) for seed in range(30)
        ]
        print(f"    configurations with no miss, seed by seed: {spread(by_seed)}, median {median(by_seed):g}")
        repeats = [run.metrics for run in runs["WWWW", algorithm]]
        times = [each["sweep_completion_time"] for each in repeats]
        missed = tally(each["missed_detections"] for each in repeats)
        print(f"    WWWW: missed {missed}; {times.count(2400)} timed out; median {median(times):.0f}")
    show_repeats("uuv_detection", runs, {"sweep_completion_time_s": "sweep_completion_time"})


def bo_alpha():
    runs = simulate("bo_alpha", bo_alpha_key, 30)
    print("bo_alpha")
    for algorithm in ("standard", "energy_based"):
        rows = rows_of("bo_alpha", algorithm, runs)
        sweeps = [(int(row["completed_sweeps"]), ours["completed_sweeps"]) for row, ours in rows]
        close = sum(abs(theirs - ours) <= 1 for theirs, ours in sweeps)
        print(f"  {algorithm}: sweeps within one in {close} of {len(rows)} (published, ours): {sweeps}")
        own = [usual(each) for (_, name), each in runs.items() if name == algorithm]
        print(f"    sweeps {tally(each['completed_sweeps'] for each in own)}")
        empty = sum(not each["total_energy_left"] for each in own)
        home = sum(each["mean_final_distance"] <= 50 for each in own)
        hits = sum(each["obstacle_hits"] for each in own)
        print(f"    no energy left in {empty}, within 50 m in {home}, obstacle hits {hits}")
    columns = ("completed_sweeps", "total_energy_left_mah", "mean_final_distance_m")
    show_repeats("bo_alpha", runs, {column: column.removesuffix("_mah").removesuffix("_m") for column in columns})


if __name__ == "__main__":
    for study in (healthcare, uuv_detection, bo_alpha):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
