"""Reruns the experiments of Minelli et al. with 30 seeds, and sets the paper's claims beside our figures.

Name experiments to run only those. The studies are kept in build/connectivity, so a second run resumes.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from reporting import chosen, claim
from scipy.stats import ttest_rel

import teamsmith

SEEDS = 30
FOLDER = Path(__file__).parent.parent / "build" / "connectivity"
USUAL = {"robots": 8, "period": 50, "candidates": 250, "search": "random", "aim": "product"}
BASELINE = {"sigma": 2, "psi": 1, "zeta": 1}
SIZES = (3, 4, 6, 8)
# The paper's table 2: the mean and deviation of the rise, in per cent. Its row for our period and candidates is first.
TABLE_2 = {
    3: ((132, 144), (126, 132), (146, 157), (149, 160)),
    4: ((471, 344), (373, 231), (466, 300), (454, 289)),
    6: ((828, 502), (642, 444), (714, 389), (721, 462)),
    8: ((759, 284), (928, 420), (938, 430), (982, 509)),
}


def runs(algorithm="optimised", faults="none", constants=None, **parameters):
    """Each metric, as an array over the seeds."""
    fixed = {"faults": faults, **(constants or {})}
    mission = teamsmith.load("connectivity", pick=algorithm, set={**USUAL, **BASELINE, **parameters, **fixed})
    FOLDER.mkdir(parents=True, exist_ok=True)
    name = "-".join(f"{name}={value}" for name, value in fixed.items())
    study = mission.explore(FOLDER / f"{name}.study", repeats=SEEDS, final_repeats=0, timeout="10min")
    columns = defaultdict(list)
    for run in sorted(study.runs(), key=lambda run: run.seed):
        assert run.status == "ok", run.error
        for metric, value in run.metrics.items():
            columns[metric].append(value)
    assert len(columns["objective"]) == SEEDS
    return {metric: np.array(values, float) for metric, values in columns.items()}


def summary(found):
    means = ", ".join(f"{name} {found[name].mean():.2f}" for name in ("objective", "lambda2", "area", "robustness"))
    return f"{means}, {SEEDS - found['connected'].sum():.0f} split"


def change(found, name):
    return f"{name} {found[f'initial_{name}'].mean():.2f} to {found[name].mean():.2f}"


def fault_free():
    by_size = {size: runs(robots=size) for size in SIZES}
    eight, names = by_size[8], ("objective", "lambda2", "area")
    tests = {name: ttest_rel(eight[name], eight[f"initial_{name}"]).pvalue for name in names}
    rises = eight["objective"].mean() > eight["initial_objective"].mean()
    claim(
        1, rises and max(tests.values()) < 0.01, "; ".join(f"{change(eight, n)}, p {p:.0e}" for n, p in tests.items())
    )
    gains = {
        size: 100 * (found["objective"] / found["initial_objective"] - 1).mean() for size, found in by_size.items()
    }
    near = {size: [abs(gains[size] - mean) <= spread for mean, spread in rows] for size, rows in TABLE_2.items()}
    figures = (
        f"{size}: {gains[size]:.0f}%, within a deviation of {sum(rows)} rows{'' if rows[0] else ', but not the first'}"
        for size, rows in near.items()
    )
    claim(2, all(map(any, near.values())) and gains[3] < gains[4] < gains[8], "; ".join(figures))
    claim(3, (eight["robustness"] - eight["initial_robustness"]).mean() >= 0.2, change(eight, "robustness"))
    sigma, psi, zeta = (eight[f"mean_{name}"].mean() for name in BASELINE)
    claim(4, zeta < min(sigma, psi) / 2, f"sigma {sigma:.1f}, psi {psi:.1f}, zeta {zeta:.1f}")


def effort():
    settings = ((50, 250), (10, 250), (1, 250), (50, 400), (50, 2200), (50, 4000))
    finals = {each: runs(period=each[0], candidates=each[1])["objective"].mean() for each in settings}
    figures = ", ".join(f"{period} and {candidates}: {final:.2f}" for (period, candidates), final in finals.items())
    claim(5, all(abs(final / finals[50, 250] - 1) <= 0.25 for final in finals.values()), figures)


def packet_loss():
    lossy, clear, static = runs(faults="packet_loss"), runs(), runs("static", "packet_loss")
    claim(
        6, lossy["objective"].mean() >= 0.7 * clear["objective"].mean(), f"{summary(lossy)}; without: {summary(clear)}"
    )
    claim(9, lossy["objective"].mean() > static["objective"].mean(), f"the static baseline: {summary(static)}")
    claim(13, None, f"{change(lossy, 'lambda2')}, {change(lossy, 'area')}")
    for size in SIZES[:-1]:
        print(f"  {size} robots: {summary(runs(faults='packet_loss', robots=size))}")


def failures():
    found = runs(faults="failures")
    before = ", ".join(f"{name} {found[f'{name}_before_failures'].mean():.2f}" for name in ("objective", "area"))
    falls = found["area"].mean() < found["area_before_failures"].mean()
    claim(7, falls and found["connected"].all(), f"at step 231 {before}; at the end {summary(found)}")
    for size in SIZES[:-1]:
        print(f"  {size} robots: {summary(runs(faults='failures', robots=size))}")


def static():
    triples = [(sigma, psi, zeta) for sigma in range(3) for psi in range(3) for zeta in range(2)]
    finals = {each: runs("static", **dict(zip(BASELINE, each, strict=True)))["objective"].mean() for each in triples}
    optimised, mean = runs()["objective"].mean(), np.mean(list(finals.values()))
    better = {triple: round(float(final), 2) for triple, final in finals.items() if final > optimised}
    claim(
        8, optimised > mean, f"{optimised:.2f} against a mean of {mean:.2f}; (sigma, psi, zeta) that beat it: {better}"
    )


def aims():
    product, plain, normalised = (runs(aim=aim) for aim in ("product", "sum", "normalised_sum"))
    spreads = plain["area"].mean() > product["area"].mean() and plain["lambda2"].mean() < product["lambda2"].mean()
    claim(10, spreads, f"{summary(plain)}; the product: {summary(product)}")
    claim(11, abs(normalised["objective"].mean() / product["objective"].mean() - 1) <= 0.3, summary(normalised))


def searches():
    claim(
        12, None, "; ".join(f"{search}: {summary(runs(search=search))}" for search in ("random", "lagrangian", "grid"))
    )


def hardware():
    frames = {"own_frame": True, "range_noise": "1cm", "bearing_noise": "3deg"}
    for title, constants in (
        ("own frames", frames),
        ("own frames and slow searches", {**frames, "triple_time": "40ms"}),
    ):
        print(f"Under packet loss, with {title}: {summary(runs(faults='packet_loss', constants=constants))}")


EXPERIMENTS = {
    each.__name__: each for each in (fault_free, packet_loss, failures, aims, hardware, searches, static, effort)
}

if __name__ == "__main__":
    for name in chosen(EXPERIMENTS, "experiment"):
        EXPERIMENTS[name]()
