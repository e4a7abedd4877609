"""Every design of `healthcare` through rosbridge on the stand-in nodes, beside the embedded simulator.

Give it a folder for the studies, and it resumes where it was interrupted.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ros_system import OPTIONS, is_private, lacking, launched, python_in_private_network

import teamsmith

TEAMSMITH = [sys.executable, "-m", "teamsmith"]


def explore(study, *more):
    arguments = ["explore", "healthcare", "--study", study, "--strategy", "exhaustive", "--final-repeats", "0", *more]
    if subprocess.run([*TEAMSMITH, *arguments], stdout=subprocess.DEVNULL).returncode not in (0, 3):
        sys.exit(f"{study} is not finished")


def runs_in(study):
    runs = json.loads(subprocess.check_output([*TEAMSMITH, "export", study, "--format", "json"]))
    return {(run["design"], run["seed"]): run for run in runs}


def report(embedded, ros):
    pairs = [(embedded[key]["metrics"], run["metrics"]) for key, run in ros.items() if run["status"] == "ok"]
    print(f"{len(pairs)} of {len(embedded)} designs ran to their end on ROS")
    for run in ros.values():
        if run["status"] != "ok":
            print(f"  {run['design']}: {run['error']}")
    rooms = [abs(ours["rooms_completed"] - theirs["rooms_completed"]) for ours, theirs in pairs]
    print(f"the same number of rooms in {rooms.count(0)}; the largest difference is {max(rooms):g}")
    duration = next(iter(embedded.values()))["simulated_seconds"]
    times = [(ours["completion_time"], theirs["completion_time"]) for ours, theirs in pairs]
    finished = [(ours, theirs) for ours, theirs in times if max(ours, theirs) < duration]
    on_one = sum(min(pair) < duration for pair in times) - len(finished)
    print(f"the team gets home in time on both in {len(finished)}, and on only one in {on_one}")
    if shares := [theirs / ours - 1 for ours, theirs in finished]:
        median, within = statistics.median(shares), sum(abs(share) <= 0.15 for share in shares)
        print(f"completion time on ROS: median {median:+.1%}, from {min(shares):+.1%} to {max(shares):+.1%}")
        print(f"within 15% in {within} of {len(shares)}")


def compare(folder):
    explore(folder / "embedded.study", "--workers", "1")
    teamsmith.load("healthcare", pick=["tb3_0", "tb3_1", "tb3_2"]).generate("ros", folder / "package")
    options = [f"--option={name}={value}" for name, value in {**OPTIONS, "response": 0.1}.items()]
    with launched(folder / "package", "healthcare_team", "bridge:=true", "lockstep:=true", "speed:=5"):
        explore(folder / "ros.study", "--simulator", "ros", *options)
    report(runs_in(folder / "embedded.study"), runs_in(folder / "ros.study"))


def main():
    if reason := lacking(bridge=True):
        sys.exit(reason)
    if not is_private():
        sys.exit(python_in_private_network(*sys.argv).returncode)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        folder.mkdir(parents=True, exist_ok=True)
        compare(folder)


if __name__ == "__main__":
    main()
