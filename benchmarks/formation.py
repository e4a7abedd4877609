"""The dome's real-time factor, CPU time and errors against team size, on the embedded simulator and on Gazebo.

Name parts to run only those.
"""

from statistics import mean, median

from reporting import chosen, claim, span

import teamsmith
from teamsmith.simulators.registry import find_simulator

EXPERIMENTS = {"A": 5, "B": 10, "C": 15, "D": 20, "E": 30, "F": 40}
SEEDS = 5


def played(robots, seeds=SEEDS, simulator="embedded", pick="event_triggered", **settings):
    """The mean of each metric, and the median of each figure of usage."""
    mission = teamsmith.load("formation", pick=pick, set={"robots": robots, **settings})
    runs = [mission.run(seed=seed, simulator=simulator, usage=True) for seed in range(seeds)]
    assert all(run.status == "ok" for run in runs), [run.error for run in runs]
    found = {name: mean(run.metrics[name] for run in runs) for name in runs[0].metrics}
    found |= {name: median(run.usage[name] for run in runs) for name in runs[0].usage}
    return found | {"seconds": runs[0].simulated_seconds, "worst": max(r.metrics["final_edge_error"] for r in runs)}


def cells(found):
    return "{real_time_factor:,.1f} | {cpu_time:.2f} | {iae:.3f} | {itae:.2f} | {worst:.3f}".format(**found)


def claims():
    events, always, coarse = (
        [played(robots, **settings) for robots in EXPERIMENTS.values()]
        for settings in ({}, {"pick": "periodic"}, {"threshold": "0.05 m"})
    )
    finals, errors = ([found[name] for found in events] for name in ("worst", "iae"))
    claim(1, max(finals) < 0.02, f"the worst seed ends at {span(finals, '.4f')} m")
    claim(2, max(errors[:5]) <= 2 * min(errors[:5]), f"IAE {span(errors[:5], '.3f')}")
    times = errors[5] / errors[4], events[5]["itae"] / events[4]["itae"]
    claim(3, 1.5 <= times[0] <= 3, "F has {:.1f} times the IAE of E, and {:.1f} times its ITAE".format(*times))
    shares, rough = (
        [few["messages"] / many["messages"] for few, many in zip(each, always, strict=True)]
        for each in (events, coarse)
    )
    claim(4, max(shares) < 0.1, f"{span(shares, '.1%')} of the periodic messages")
    print(f"At 0.05 m: {span(rough, '.1%')}, ending at {span([each['worst'] for each in coarse], '.3f')} m")
    print(f"F in a dome of 1 m has the IAE {played(40, radius='1 m')['iae']:.3f}")


def table():
    gazebo = find_simulator("gazebo").status()
    print("For each simulator: real-time factor, CPU seconds, IAE, ITAE and the final edge error")
    for name, robots in EXPERIMENTS.items():
        ours = played(robots)
        theirs = played(robots, 1, "gazebo") if gazebo.usable else None
        print(f"| {name} | {robots} | {cells(ours)} | {cells(theirs) if theirs else gazebo.detail} |", flush=True)


def speed():
    if not (gazebo := find_simulator("gazebo").status()).usable:
        print(f"The speed is left out, as {gazebo.detail}")
        return
    rounds = [(played(40), played(40, 1, "gazebo")) for _ in range(3)]
    for figure in ("wall_time", "cpu_time"):
        ratios = [theirs[figure] / ours[figure] for ours, theirs in rounds]
        print(f"40 robots, by {figure}: {median(ratios):.0f} times faster than Gazebo ({span(ratios, '.0f')})")


def growth():
    for robots in (50, 200, 1000):
        found = played(robots, 3)
        each = 1e6 * found["cpu_time"] / (robots * found["seconds"])
        print(
            f"{robots} robots for {found['seconds']:.0f} s: real-time factor {found['real_time_factor']:.0f}, "
            f"{each:.0f} µs a robot-second, {found['memory'] / 1e6:.0f} MB; the worst seed ends at "
            f"{found['worst']:.4f} m, and robots {found['off_sphere']:.3f} m from the sphere",
            flush=True,
        )


PARTS = {each.__name__: each for each in (claims, table, speed, growth)}

if __name__ == "__main__":
    names = chosen(PARTS)
    played(5, 1)  # loads the compiled code
    for name in names:
        PARTS[name]()
