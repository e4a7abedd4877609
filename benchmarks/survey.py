"""Measures `stock:Survey`: `survey.py [sites] [teams] [explore]`."""

import csv
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from survey_sites import measured, survey_of, team_of  # noqa: E402

from teamsmith.stock.coverage import campaign, planning  # noqa: E402

STUDY = ROOT.parent / "shared/studies/survey"
SEEDS = range(5)
AUTHORS_MINUTES = {1: 193.1, 2: 96.5, 3: 65.1, 5: 40.0, 15: 13.8}


def sites():
    """Each figure is the worst of the seeds."""
    spent = []

    def timed(*arguments, **more):
        before = time.process_time()
        found = planning.plan(*arguments, **more)
        spent.append(time.process_time() - before)
        return found

    campaign.plan = timed
    print("site  covered  ours off by  intrusion  length  over ETH's  over area/spacing  planning  plans made")
    with (STUDY / "published.csv").open(encoding="utf-8") as rows, tempfile.TemporaryDirectory() as folder:
        for row in csv.DictReader(rows):
            site = STUDY / f"site_{row['site']}.geojson"
            mission = survey_of(site, folder)
            spent.clear()
            planning.plan.cache_clear()
            for seed in SEEDS:
                mission.run(seed=seed)
            seconds, plans = sum(spent), planning.plan.cache_info().misses
            runs = [measured(mission, site, folder, seed) for seed in SEEDS]
            length = max(run.length for run in runs)
            print(
                f"{row['site']:>4}  {min(run.covered for run in runs):7.2%}"
                f"  {max(abs(run.covered - run.own_covered) for run in runs):11.2%}"
                f"  {max(run.intrusion for run in runs):7.1f} m  {length:6.0f}  {length / float(row['ethz_m']):10.2f}"
                f"  {length / (runs[0].area / 40):17.3f}  {seconds:6.2f} s  {plans:10}"
            )


def teams():
    print(f"Minutes to cover 99 %, as the mean of {len(SEEDS)} seeds, and the speed-up beside the authors")
    with tempfile.TemporaryDirectory() as folder:
        for start, where in (("site", "spread over the site"), ("pad", "from one pad at its edge")):
            print(where)
            minutes = {}
            for count, theirs in AUTHORS_MINUTES.items():
                mission = team_of(count, start, folder)
                minutes[count] = statistics.fmean(mission.run(seed=seed).metrics["time"] / 60 for seed in SEEDS)
                ours, authors = minutes[1] / minutes[count], AUTHORS_MINUTES[1] / theirs
                print(f"{count:4}  {minutes[count]:6.1f}  {ours:5.2f}, or {ours / authors:.2f} of {authors:.2f}")


def explore():
    with tempfile.TemporaryDirectory() as folder:
        before = time.monotonic()
        subprocess.run([sys.executable, "-m", "teamsmith", "explore", "survey"], cwd=folder, check=True)
        print(f"explore survey took {time.monotonic() - before:.0f} s")


if __name__ == "__main__":
    sections = {"sites": sites, "teams": teams, "explore": explore}
    for section in sys.argv[1:] or sections:
        sections[section]()
