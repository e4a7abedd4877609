"""Holds a run of a random mission to geometry and arithmetic that share no code with the simulator."""

import math
import pickle
from itertools import combinations, count, takewhile
from pathlib import Path

import numpy as np
import shapely
from random_missions import DURATION, Writing, played, random_mission

STEP = 0.02


class Witnessed:
    """A run, with all robots' poses at each step."""

    def __init__(self, seed, folder):
        self.mission = random_mission(seed)
        self.run = played(self.mission, Writing(step=STEP), folder, witnessed=True)
        names, tracks, self.events = pickle.loads(Path(folder, "seen").read_bytes())
        times, *columns = map(np.concatenate, zip(*tracks, strict=True))
        self.times, kept = np.unique(times.round(6), return_index=True)
        self.points, self.headings, self.energies = (
            dict(zip(names, np.moveaxis(column[kept], 1, 0), strict=True)) for column in columns
        )
        self.robots = self.mission.robots.items()

    def logged(self, subject, event):
        return [entry.time for entry in self.run.log if (entry.subject, entry.event) == (subject, event)]

    def spells(self, robot, verb, *parts):
        for fault in self.mission.faults:
            if (fault.robot, fault.verb) == (robot, verb) and fault.part in parts:
                starts = (fault.start + number * fault.period if number else fault.start for number in count())
                for start in takewhile(lambda time: time <= DURATION, starts):
                    yield start, start + fault.length, fault.amount

    def works(self, robot, times, part="", margin=0.0):
        """With a margin, surely so; with a negative one, perhaps."""
        out = [(start, end) for start, end, _ in self.spells(robot, "fail", "", part)]
        out += [(time, math.inf) for time in self.logged(robot, "empty")]
        return ~np.any([np.zeros_like(times, bool), *((a - margin < times) & (times < b + margin) for a, b in out)], 0)

    def is_open(self, place, eyes, margin):
        """For each eye, whether no solid that is grown by the margin stands between it and that place."""
        clear = np.ones(len(eyes), bool)
        for solid, height in self.mission.solids:
            below_top = np.minimum(1, (height + margin) / np.maximum(eyes[:, 2:], 1e-9))
            ends = np.stack(np.broadcast_arrays(place, place + (eyes[:, :2] - place) * below_top), axis=1)
            grown = solid.buffer(margin, 32)
            if grown.is_empty:  # a thin wall
                ring = shapely.get_coordinates(solid.oriented_envelope)
                far = ring[np.linalg.norm(ring - ring[0], axis=1).argmax()]
                grown = shapely.LineString([ring[0] + (far - ring[0]) * share for share in (1e-3, 1 - 1e-3)])
            clear &= ~shapely.intersects(shapely.linestrings(ends), grown)
        return clear

    def sees(self, sensor, place, eyes, headings, margin):
        to = ((place - eyes[:, :2]) @ (1, 1j)) * np.exp(-1j * headings)
        inside = np.hypot(abs(to), eyes[:, 2]) <= sensor.get("range", math.inf) - margin
        inside &= abs(to.real) <= sensor.get("length", math.inf) / 2 - margin
        inside &= abs(to.imag) <= sensor.get("width", math.inf) / 2 - margin
        if "field_of_view" in sensor:
            inside &= (abs(np.angle(to)) - sensor["field_of_view"] / 2) * abs(to) <= -margin
        if "cone" in sensor:
            inside &= abs(to) <= eyes[:, 2] * math.tan(sensor["cone"] / 2) - margin
        if not sensor.get("through_walls"):
            inside[inside] = self.is_open(place, eyes[inside], margin)
        return inside


def nothing_overlaps(seen):
    solid = shapely.union_all([shape for shape, _ in seen.mission.solids])
    for name, robot in seen.robots:
        gaps = shapely.distance(shapely.points(seen.points[name][:, :2]), solid)
        assert gaps.min() > robot.body["radius"] - 1e-6, name
    for (first, one), (second, other) in combinations(seen.robots, 2):
        apart = seen.points[first] - seen.points[second]
        gaps = np.maximum(np.hypot(*apart.T[:2]), abs(apart[:, 2])) - one.body["radius"] - other.body["radius"]
        assert gaps.min() > -3e-3, (first, second)  # a track runs evenly between knots, even where the speed changes


def motion_keeps_its_limits(seen):
    seconds = np.diff(seen.times)
    for name, robot in seen.robots:
        moves, drive, slack = np.diff(seen.points[name], axis=0), robot.drive, 1e-5
        ways, top = np.hypot(*moves.T[:2]), np.full(len(seconds), drive["speed"])
        to_halt = drive["speed"] / drive.get("deceleration", drive.get("acceleration", math.inf))
        settling = to_halt + 12 * drive.get("velocity_lag", 0) + 0.1  # a track spreads the last braking over a beat
        capped = [(start + settling, end, share) for start, end, share in seen.spells(name, "slow", "")]
        capped += [(start + to_halt, end, 0) for start, end, _ in seen.spells(name, "fail", "", ".drive")]
        capped += [(time + to_halt, math.inf, 0) for time in seen.logged(name, "empty")]
        for start, end, share in capped:
            within = (seen.times[:-1] >= start) & (seen.times[1:] <= end)
            top[within] = np.minimum(top[within], share * drive["speed"])
        assert (ways <= top * seconds + slack).all(), (name, seen.times[np.argmax(ways - top * seconds)])
        assert (abs(moves[:, 2]) <= drive.get("climb", 0) * seconds + slack).all(), name
        assert (abs(np.diff(np.unwrap(seen.headings[name]))) <= drive["turn_rate"] * seconds + slack).all(), name
        if "acceleration" in drive:
            odometer = np.interp(np.arange(0, DURATION, 0.5), seen.times, [0, *ways.cumsum()])
            assert np.diff(odometer, 2).max() / 0.25 <= drive["acceleration"] * 1.05, name
        flown = np.linalg.norm(moves, axis=1).sum()
        assert ways.sum() - 1e-3 <= seen.run.metrics[f"{name}_distance"] <= flown * 1.01 + 1e-3, name


def energy_adds_up(seen):
    metrics, task = seen.run.metrics, seen.mission.work["energy"]
    for name, robot in seen.robots:
        capacity, used = (sum(pack[key] for pack in robot.packs) for key in ("capacity", "used"))
        assert seen.energies[name].min() >= -1e-9 and seen.energies[name].max() <= capacity + 1e-9, name
        rises = np.diff(seen.energies[name]) > 1e-9
        assert (seen.points[name][1:][rises, 2] < 2 * STEP + 0.005).all(), name  # it may take off within that step
        off = np.hypot(*(seen.points[name][1:][rises, :2] - seen.mission.charger).T)
        allowed = robot.drive.get("tolerance", 0) + 0.06 + 1.4 * (seen.mission.dock["slots"] - 1)
        assert (off <= allowed).all(), (name, off.max())
        if not rises.any() and not seen.logged(name, "charging"):
            assert math.isclose(
                capacity - used - metrics[f"{name}_energy_used"], metrics[f"{name}_energy"], abs_tol=1e-6
            )
        if not (
            any(seen.spells(name, "drain", ""))
            or any(seen.spells(name, "fail", ".pack0"))
            or seen.logged(name, "empty")
        ):
            tasks = sum(event[:3:2] == ("task", name) and event[-1] for event in seen.events)
            spells = [
                (start, min(end, DURATION)) for start, end, _ in seen.spells(name, "fail", "") if start < DURATION
            ]
            off = shapely.union_all([shapely.LineString([(start, 0), (end, 0)]) for start, end in spells]).length
            drawn = robot.power["idle"] * (DURATION - off) + robot.power["travel"] * metrics[f"{name}_distance"]
            assert math.isclose(metrics[f"{name}_energy_used"], drawn + tasks * task, rel_tol=1e-7, abs_tol=1e-6), name


def failures_come_on_time(seen):
    for name, _ in seen.robots:
        expected = []
        for part in ("", ".eye", ".drive", ".pack0"):
            until = -1
            for start, end, _ in sorted(seen.spells(name, "fail", part)):
                expected += [start] * (start > until + 1e-9)
                until = max(until, end)
        assert np.allclose(seen.logged(name, "failed"), sorted(expected), atol=1e-6), name


def tasks_are_done_on_the_spot(seen):
    dwell, done = seen.mission.work["dwell"], set()
    for _, time, name, where, _, site, counts in (event for event in seen.events if event[0] == "task"):
        robot, place = seen.mission.robots[name], seen.mission.sites[site]
        began = np.searchsorted(seen.times, time - dwell * counts)
        held = [
            np.hypot(*(seen.points[other][: began + 1, :2] - place).T).min() < 1.2
            for other, _ in seen.robots
            if other != name
        ]
        assert math.dist(where[:2], place) <= robot.drive.get("tolerance", 0) + 0.06 + 3 * any(held), (name, site)
        assert seen.is_open(np.array(place), np.array([(*where[:2], 0)]), -1e-4).all(), (name, site)
        assert seen.works(name, np.linspace(time - dwell * counts, time, 200), margin=-1e-6).all(), (name, site)
        done |= {site} if counts else set()
    assert seen.run.metrics["work_completed"] == len(done)


def sensors_detect_what_is_in_sight(seen):
    for name, robot in seen.robots:
        is_sure = not robot.sensor.keys() & {"probability", "interval", "max_speed"}
        for thing, place in seen.mission.objects.items():
            own = [event for event in seen.events if event[0] == "detection" and event[2::3] == (name, thing)]
            for _, time, _, where, heading, _ in own:
                assert seen.sees(robot.sensor, np.array(place), np.array([where]), np.array([heading]), -1e-4).all()
                assert seen.works(name, np.array([time]), ".eye", -1e-6).all(), (name, thing, time)
            if is_sure:
                poses = robot.sensor, np.array(place), seen.points[name], seen.headings[name]
                surely = seen.sees(*poses, 0.01) & seen.works(name, seen.times, ".eye", 1e-6)
                passes = np.cumsum(~seen.sees(*poses, -0.01))  # it stays the same within one
                for number, first in zip(*np.unique(passes[surely], return_index=True), strict=True):
                    since = seen.times[max(0, np.searchsorted(passes, number))] if number else 0
                    assert any(since - 1e-6 <= e[1] <= seen.times[surely][first] for e in own), (name, thing, since)


def patrol_gaps_are_those_of_the_track(seen):
    longest, sensor = [], {"range": seen.mission.guard["within"]}
    for margin in (-0.06, 0.06):  # more than a robot moves in a step
        gaps = []
        for place in seen.mission.sites.values():
            attended = np.zeros(len(seen.times), bool)
            for name, _ in seen.robots:
                eyes, near = (
                    seen.points[name],
                    np.hypot(*(seen.points[name][:, :2] - place).T) <= sensor["range"] - margin,
                )
                near[near] = seen.is_open(np.array(place), eyes[near], margin)
                attended |= near & seen.works(name, seen.times, margin=math.copysign(STEP, margin))
            lengths = np.diff([0, *seen.times[attended], DURATION])
            is_unbroken = np.diff([-1, *np.flatnonzero(attended), len(attended)]) == 1  # a track skips still times
            gaps.append(np.where(is_unbroken, 0, lengths).max())
        longest.append(max(gaps))
    assert longest[0] - 3 * STEP <= seen.run.metrics["guard_longest_gap"] <= longest[1] + 3 * STEP, longest
    if "every" in seen.mission.guard:
        assert seen.run.metrics["guard_met"] <= (seen.run.metrics["guard_longest_gap"] <= seen.mission.guard["every"])
        assert bool(seen.logged("guard", "violated")) == (
            seen.run.metrics["guard_longest_gap"] > seen.mission.guard["every"]
        )


def home_is_where_they_started(seen):
    for time in seen.logged("back", "completed"):
        for name, robot in seen.robots:
            where = [np.interp(time, seen.times, axis) for axis in seen.points[name].T[:2]]
            assert math.dist(where, robot.home) <= 0.5 + 0.01, name
    for name, robot in seen.robots:
        away = math.dist(seen.points[name][-1, :2], robot.home)
        assert math.isclose(seen.run.metrics[f"{name}_distance_from_home"], away, abs_tol=1e-6), name


ORACLES = (
    nothing_overlaps,
    motion_keeps_its_limits,
    energy_adds_up,
    failures_come_on_time,
    tasks_are_done_on_the_spot,
    sensors_detect_what_is_in_sight,
    patrol_gaps_are_those_of_the_track,
    home_is_where_they_started,
)
