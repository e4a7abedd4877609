"""Missions with jobs whose right results are known, for the tests and for benchmarks/jobs.py."""

import csv
import math
from pathlib import Path

import teamsmith

NIMBLE = "drive { speed 1 m/s   turn_rate 3600 deg/s }"


def loaded(folder, body, duration):
    path = Path(folder) / "m.mission"
    path.write_text(f"mission m {{ duration {duration}\n{body}\n}}\n", encoding="utf-8")
    return teamsmith.load(path)


def servers(folder, count, per_hour, service, hours):
    """A plain queue: the two sites are a hand apart, and the robots are specks that get anywhere at once."""
    robots = "\n".join(f"robot r{n} : Server at ({n / 100}, 0.05) m" for n in range(count))
    body = f"""time_step 1 s   world {{ a at (0, 0) m {{ capacity {count} }}   b at (0.1, 0) m }}
type Server {{ radius 1 mm   drive {{ speed 100 m/s   turn_rate 360000 deg/s }} }}
{robots}
algorithm first = "stock:FirstCome" {{ period 1 h }}
goal moves = deliver(a) to b {{ rate {per_hour} /h   load {service} }}
metric wait = moves.mean_wait   metric late = percentile(moves.waits, 95 %)   metric busy = moves.utilisation"""
    return loaded(folder, body, f"{hours} h")


def pollaczek_khinchine(per_hour, mean, variance):
    """The mean wait at one server."""
    rate = per_hour / 3600
    return rate * (variance + mean**2) / (2 * (1 - rate * mean))


def erlang_c(count, per_hour, mean):
    """The mean wait at several servers with exponential service."""
    load = per_hour / 3600 * mean
    queueing = load**count / math.factorial(count) / (1 - load / count)
    return queueing / (sum(load**n / math.factorial(n) for n in range(count)) + queueing) * mean / (count - load)


def published_warehouse(folder, study, robots, jobs, algorithm='"stock:Assignment"'):
    """`jobs` is a list's file, or the goal's settings as text."""
    work = jobs if isinstance(jobs, str) else f'jobs "{jobs}"'
    with (study / "starts.csv").open() as file:
        starts = [row for row in csv.DictReader(file) if int(row["robots"]) == robots]
    team = "\n".join(f"robot r{n} : Unit at ({row['x']}, {row['y']}) m" for n, row in enumerate(starts))
    body = f"""world {{ map "{study}/floor.yaml"   sites stations from "{study}/stations.csv" }}
type Unit {{ radius 0.35 m   {NIMBLE} }}
{team}
algorithm dispatcher = {algorithm}
goal moves = deliver(stations) {{ {work} }}
metric done = moves.completed   metric released = moves.released
metric lead = moves.mean_lead_time   metric late = percentile(moves.lead_times, 95 %)"""
    return loaded(folder, body, "3000 s")


def every_waypoint(folder, building, start, count=1):
    body = f"""world {{ building "{building}" }}
robot r{f"[{count}]" if count > 1 else ""} at {start} {{ radius 0.3 m   drive {{ speed 0.7 m/s }} }}
algorithm tour = "stock:Tour"
goal round = visit(waypoints)
goal clear = avoid_obstacles(team)
goal apart = keep_apart(team) {{ clearance 0.6 m }}
metric reached = round.completed   metric total = round.total   metric time = round.time
metric is_safe = clear.met and apart.met"""
    return loaded(folder, body, "3 h")
