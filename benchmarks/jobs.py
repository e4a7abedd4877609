"""Measures jobs, dispatchers and buildings: `jobs.py [queues] [mapd] [buildings] [warehouse]`."""

import csv
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from scipy import stats

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from job_worlds import every_waypoint, pollaczek_khinchine, published_warehouse, servers  # noqa: E402

import teamsmith  # noqa: E402

SHARED = ROOT.parent / "shared"
SEEDS, JOBS = range(10), 50_000
# Servers, jobs an hour, the service time as a model writes it, and its law, mean and variance.
QUEUES = {
    "M/D/1": (1, 30, "80 s", ("Deterministic", 80), 80, 0),
    "M/G/1": (1, 30, "uniform(20 s, 140 s)", ("Uniform", 20, 140), 80, 1200),
    "M/M/1": (1, 30, "exponential(80 s)", ("Exponential", 1 / 80), 80, 6400),
    # Robots lose 0.3 s a job in getting past each other, and Ciw's servers do not. Long jobs leave only the queue.
    "M/D/3": (3, 10, "800 s", ("Deterministic", 800), 800, 0),
    "M/G/5": (5, 18, "uniform(200 s, 1400 s)", ("Uniform", 200, 1400), 800, 120_000),
}


def with_interval(values):
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{statistics.mean(values):6.2f} ± {half:4.2f} s"


def our_wait(name, seed):
    with tempfile.TemporaryDirectory() as folder:
        return servers(folder, *QUEUES[name][:3], JOBS / QUEUES[name][1]).run(seed=seed).metrics["wait"]


def ciws_wait(name, seed):
    import ciw

    count, per_hour, _, (law, *figures), _, _ = QUEUES[name]
    ciw.seed(seed)
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(per_hour / 3600)],
        service_distributions=[getattr(ciw.dists, law)(*figures)],
        number_of_servers=[count],
    )
    (simulation := ciw.Simulation(network)).simulate_until_max_time(JOBS / per_hour * 3600)
    return statistics.fmean(record.waiting_time for record in simulation.get_all_records())


def queues():
    print(f"The mean wait in {len(SEEDS)} runs of about {JOBS:,} jobs, with its 95 % interval")
    with ProcessPoolExecutor() as pool:
        for name, (count, per_hour, _, _, mean, variance) in QUEUES.items():
            ours = list(pool.map(partial(our_wait, name), SEEDS))
            if count == 1:
                other = pollaczek_khinchine(per_hour, mean, variance)
                source = f"Pollaczek-Khinchine {other:6.2f} s"
            else:
                theirs = list(pool.map(partial(ciws_wait, name), SEEDS))
                other, source = statistics.mean(theirs), f"Ciw {with_interval(theirs)}"
            print(f"{name}  {with_interval(ours)}  {statistics.mean(ours) / other - 1:+.1%} of {source}", flush=True)
    runs = [teamsmith.load(SHARED / "models" / "queue.mission").run(seed=seed).metrics for seed in SEEDS]
    print(f"queue.mission waits {with_interval([run['wait'] for run in runs])}, and should wait 110 s")


def lead_time(row):
    study, before = SHARED / "studies" / "mapd", time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        run = published_warehouse(folder, study, int(row["robots"]), study / f"jobs_{row['jobs_per_second']}.csv").run()
    return run.metrics["done"], run.metrics["lead"], time.process_time() - before


def mapd():
    print("Mean lead time with stock:Assignment, and that over CENTRAL's and over LNS-PBS's")
    with (SHARED / "studies" / "mapd" / "published.csv").open() as file:
        rows, ratios = list(csv.DictReader(file)), []
    with ProcessPoolExecutor() as pool:
        for row, (done, lead, seconds) in zip(rows, pool.map(lead_time, rows), strict=True):
            ratios.append((lead / float(row["central_s"]), lead / float(row["lns_pbs_s"])))
            shown = "{:.2f} {:.2f}".format(*ratios[-1])
            print(
                f"{row['jobs_per_second']:>3} a second, {row['robots']} robots: {done} done, {lead:5.1f} s  {shown}",
                end="",
            )
            print(f"  {seconds:.1f} CPU s", flush=True)
    for name, own in zip(("CENTRAL", "LNS-PBS"), zip(*ratios, strict=True), strict=True):
        print(f"Over {name}: median {statistics.median(own):.2f}, worst {max(own):.2f}")


def buildings():
    print("A tour of all named waypoints")
    for name, count in (("office", 1), ("office", 3), ("clinic", 1), ("clinic", 8)):
        with tempfile.TemporaryDirectory() as folder:
            run = every_waypoint(folder, SHARED / "layouts" / f"{name}.building.yaml", "parking_spots", count).run()
        print(f"{name}, {count} robots: {run.metrics}", flush=True)


def warehouse():
    with tempfile.TemporaryDirectory() as folder:
        before = time.monotonic()
        subprocess.run([sys.executable, "-m", "teamsmith", "explore", "warehouse"], cwd=folder, check=True)
        print(f"explore warehouse took {time.monotonic() - before:.0f} s")


if __name__ == "__main__":
    sections = {"queues": queues, "mapd": mapd, "buildings": buildings, "warehouse": warehouse}
    for section in sys.argv[1:] or sections:
        sections[section]()
