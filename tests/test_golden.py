"""Every bundled mission still gives the runs that were recorded for this results version. Only public names are used.

If a change to teamsmith is meant to change them, raise RESULTS_VERSION and run `python tests/test_golden.py`.
If you have edited a mission itself, name it: `python tests/test_golden.py healthcare`.
"""

import json
import sys
from itertools import cycle, islice
from pathlib import Path

import pytest

import teamsmith

GOLDEN = Path(__file__).resolve().parent / "golden"
MISSIONS = sorted(path.stem for path in GOLDEN.parents[1].glob("missions/*/*.mission") if path.stem == path.parent.name)
SETTINGS = {  # the algorithms take turns at these
    # Later its robots huddle, which amplifies the rounding that differs between processors.
    "connectivity": [
        {"faults": each, "robots": 4, "length": "12 s"} for each in ("none", "none", "packet_loss", "packet_loss")
    ],
    "formation": [{"robots": each} for each in (5, 5, 10, 10)],
    "warehouse": [{"robots": each} for each in (3, 5, 7)],
    "survivability": [{"failure_model": each, "failure_rate": 0.4} for each in ("robot", "area", "cluster")],
}
RESULTS = ("design", "conditions", "seed", "status", "simulated_seconds", "noisy", "metrics", "readings")
LOGGED = 40  # events from each end of the log


def runs_of(name):
    """Each algorithm's default design, and where there are no settings two sampled ones with another seed."""
    algorithms = sorted({design.algorithm for design in teamsmith.load(name).sample(60)})
    settings = SETTINGS.get(name, [{}])
    for algorithm, values in islice(zip(cycle(algorithms), cycle(settings)), max(len(algorithms), len(settings))):
        mission = teamsmith.load(name, pick=algorithm, set=values)
        yield mission.run().to_json()
        yield from (mission.run(design, seed=1).to_json() for design in mission.sample(0 if values else 2))


def flattened(run):
    log = [(entry["time"], f"{entry['subject']} {entry['event']}") for entry in run["log"]]
    ends = log if len(log) <= 2 * LOGGED else log[:LOGGED] + log[-LOGGED:]
    flat = {"events": len(log), **{f"{place} {event}": time for place, (time, event) in enumerate(ends)}}
    for key in RESULTS:
        flat |= (
            {f"{key}.{name}": each for name, each in run[key].items()}
            if isinstance(run[key], dict)
            else {key: run[key]}
        )
    return flat


def measured(name):
    runs = list(runs_of(name))
    return runs[0]["results_version"], list(map(flattened, runs))


def recorded(name):
    version, *runs = map(json.loads, (GOLDEN / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return version["results_version"], [{key: nearly(value) for key, value in run.items()} for run in runs]


def nearly(value):
    return pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) else value


def test_every_bundled_mission_has_golden_runs():
    assert sorted(path.stem for path in GOLDEN.glob("*.jsonl")) == MISSIONS and len(MISSIONS) >= 7


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if name == "survivability" else name for name in MISSIONS]
)
def test_the_runs_are_those_of_this_results_version(name):
    (version, runs), (golden_version, golden) = measured(name), recorded(name)
    assert version == golden_version, "record the golden runs of this results version"
    for run, wanted in zip(runs, golden, strict=True):
        assert run == wanted


if __name__ == "__main__":
    for name in MISSIONS:
        (version, runs), file = measured(name), GOLDEN / f"{name}.jsonl"
        if file.exists() and name not in sys.argv and (before := recorded(name))[0] == version:
            if runs != before[1]:
                sys.exit(f"The runs of {name} have changed. Raise RESULTS_VERSION, or name it if you edited it.")
        else:
            lines = ({"results_version": version}, *runs)
            file.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
