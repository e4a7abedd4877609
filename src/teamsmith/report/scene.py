"""A trace as the data that the player in a page needs."""

import base64
import math
from operator import attrgetter
from typing import Any

import numpy as np

from teamsmith.model.design import kind_of
from teamsmith.model.drifting import Course, courses_in
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Footprint
from teamsmith.model.mishaps import cause_of
from teamsmith.model.trace import LAYOUT, Activity, CoveredGround, RunTrace, Series, StoredTrace
from teamsmith.model.track import Floats
from teamsmith.model.world import Flow
from teamsmith.report.plotting import COLOURS, colour, numbers

_MOST_EVENTS = 2_000
_MOST_CURVES = 12
_ROOMY = 3  # what is this many times wider than the action is left out of the first view
_ENDLESS = 1e12  # JSON has no infinity
_LEVELS = 65_535


def to_store(trace: RunTrace) -> StoredTrace:
    return StoredTrace(run=trace.run, scene=_scene_of(trace), layout=LAYOUT, reruns=tuple(trace.reruns))


def _scene_of(trace: RunTrace) -> dict[str, Any]:
    world, robots = trace.scenario.world, trace.scenario.robots
    capacities = np.array([robot.capacity if robot.batteries else 1.0 for robot in robots])
    done = _done_at(trace)
    confirmed = done | {name: numbers([time])[0] if time < math.inf else None for name, time in trace.confirmed.items()}
    marked: dict[str, Any] = {
        "site": world.sites,
        "object": world.objects,
        "charger": world.chargers,
        "supply": world.supplies,
    }
    mishaps = [entry for entry in trace.log if entry.is_a_mishap][:_MOST_EVENTS]
    others = sorted((entry for entry in trace.log if not entry.is_a_mishap), key=attrgetter("is_routine"))
    shown = {*map(id, mishaps), *map(id, others[: _MOST_EVENTS - len(mishaps)])}
    return {
        "times": numbers(trace.times),
        "end": numbers([trace.busy_until])[0],
        "bounds": bounds_of(trace),
        "walls": [{"corners": wall.outline.corners, "thickness": wall.thickness} for wall in world.walls],
        "obstacles": [_area(each.name, each.shape) for each in world.obstacles],
        "keepOuts": [_area(each.name, each.shape) for each in world.keep_outs],
        "flows": [*(_flow("wind", each) for each in world.winds), *(_flow("current", each) for each in world.currents)],
        "courses": {name: course._asdict() for name, course in courses_shown(trace).items()},
        "regions": [_area(each.name, each.shape) for each in (*world.regions, *world.zones)],
        "levels": [{"name": level.name, "bounds": level.shape.bounds} for level in world.levels if world.levels[1:]],
        "doors": [door.outline.corners for door in world.doors],
        "lanes": [{"corners": lane.outline.corners, "oneWay": lane.one_way} for lane in world.lanes],
        "places": [
            {"name": place.name, "kind": kind, "at": place.position, "done": confirmed.get(place.name)}
            | ({"seen": done.get(place.name)} if kind == "object" else {})
            for kind, places in marked.items()
            for place in places
        ]
        + [
            {"name": lift.name, "kind": "lift", "at": stop, "done": None}
            for lift in world.lifts
            for stop in lift.outline.corners
        ],
        "robots": [
            {
                "name": robot.name,
                "colour": colour(kind),
                "radius": robot.radius,
                "flies": robot.flies,
                "battery": bool(robot.batteries),
                "footprints": [_footprint(sensor.footprint) for sensor in robot.sensors if sensor.footprint],
            }
            for robot, kind in zip(robots, kinds_of(trace), strict=True)
        ],
        "frames": {
            **{axis: _packed(trace.points[..., index]) for index, axis in enumerate("xyz")},
            "heading": _packed(trace.headings % math.tau),
            "charge": _packed(np.minimum(trace.energies / capacities, 1.0)),
            "working": _packed(trace.working),
            "range": _packed(trace.radio_ranges),
            "activity": _packed(trace.activities),
        },
        "links": trace.fixed_links,
        "activities": [each.text for each in Activity],
        "timeUse": list(map(numbers, trace.time_use)),
        "waits": {"traffic": trace.run.waits, "queues": list(map(numbers, trace.queues))},
        "queued": [[*numbers([e.time]), e.subject, e.detail] for e in trace.log if e.event == "queued"],
        "jobs": _jobs(trace),
        "grounds": [_ground(each, trace.times[-1]) for each in trace.grounds],
        "events": [
            [*numbers([entry.time]), entry.text, entry.is_a_mishap, str(cause_of(entry) or "")]
            for entry in trace.log
            if id(entry) in shown
        ],
        "moreEvents": len(trace.log) - len(shown),
        "series": [_curves(name, series) for name, series in trace.series.items() if _is_a_curve(series)],
    }


def kinds_of(trace: RunTrace) -> list[int]:
    """A number for each robot's colour: its own in a small team, and otherwise one for all of its copies."""
    names = [robot.name for robot in trace.scenario.robots]
    kinds = names if len(names) <= len(COLOURS) else list(map(kind_of, names))
    index = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    return [index[kind] for kind in kinds]


def bounds_of(trace: RunTrace) -> list[float]:
    """West, south, east and north of the action, and its height."""
    world = trace.scenario.world
    solid = [
        *(wall.outline for wall in world.walls),
        *(lane.outline for lane in world.lanes),
        *(each.shape for each in world.obstacles),
    ]
    places = [site.position for site in world.places] + [each.position for each in world.objects]
    points = np.array([*trace.points[..., :2].reshape(-1, 2), *places, *(c for shape in solid for c in shape.corners)])
    points = points if len(points) else np.zeros((1, 2))
    width = max(np.ptp(points, axis=0).max(), 1.0)
    areas = (each.shape.corners for each in (*world.regions, *world.keep_outs))
    courses = (course.corners for course in courses_shown(trace).values())
    near = [corners for corners in (*areas, *courses) if np.ptp(corners, axis=0).max() <= _ROOMY * width]
    points = np.concatenate([points, *near])
    margin = max((0.03 * width, *(2 * robot.radius for robot in trace.scenario.robots)))
    return [*(points.min(axis=0) - margin), *(points.max(axis=0) + margin), trace.points[..., 2].max(initial=0.0)]


def courses_shown(trace: RunTrace) -> dict[str, Course]:
    return courses_in(trace.scenario.world, trace.busy_until)


def outlines_of(shape: Shape) -> list[list[Point]]:
    """Lines along its edges, but not along those by which it goes in to a hole and comes back."""
    edges, lines = set(shape.edges()), list[list[Point]]()
    for start, end in shape.edges():
        if (end, start) not in edges:
            if not lines or lines[-1][-1] != start:
                lines.append([start])
            lines[-1].append(end)
    return lines


def _area(name: str, shape: Shape) -> dict[str, Any]:
    outlines = outlines_of(shape)
    return {"name": name, "corners": shape.corners} | ({"outlines": outlines} if outlines[1:] else {})


def _flow(name: str, flow: Flow) -> dict[str, Any]:
    gusts = f", gusting to {flow.gust:.3g}" if flow.gust and flow.gust > flow.speed else ""
    return {"text": f"{name} {flow.speed:.3g} m/s{gusts}", "course": flow.course}


def _jobs(trace: RunTrace) -> list[list[Any]]:
    """Each with its pickup and its last carrier, and when it came in, was begun and was done."""
    carriers = {entry.detail.partition(" at ")[0]: entry.subject for entry in trace.log if entry.event == "loaded"}
    return [
        [ticket.job.pickup.name, ticket.carrier or carriers.get(ticket.job.name), *numbers(np.minimum(times, _ENDLESS))]
        for ticket in trace.jobs
        if (times := (ticket.job.released, ticket.started, ticket.finished))
    ]


def _ground(ground: CoveredGround, end: float) -> dict[str, Any]:
    """A cell that is never reached is so after the end, and one without ground has a negative share missed."""
    reached, missed = np.minimum(ground.reached, 2 * end + 1), np.nan_to_num(ground.missed, nan=-1.0)
    rows, columns = missed.shape
    return ground._asdict() | {"rows": rows, "columns": columns, "reached": _packed(reached), "missed": _packed(missed)}


def _done_at(trace: RunTrace) -> dict[str, float | None]:
    """When each place was first served or seen."""
    entries = (entry for entry in reversed(trace.log) if entry.event in ("task done", "detected"))
    return {entry.detail.partition(",")[0]: numbers([entry.time])[0] for entry in entries}


def _footprint(footprint: Footprint) -> dict[str, Any]:
    """Rays by their angle from the heading and their reach, which the player shortens to fit the altitude."""
    half, corner = footprint.half_angle, math.atan2(footprint.half_width, footprint.half_length)
    corners = [angle for angle in (corner, -corner, math.pi - corner, corner - math.pi) if abs(angle) < half]
    angles = np.sort([*np.linspace(-half, half, 33), *corners])
    with np.errstate(divide="ignore"):
        sides = footprint.half_length / np.abs(np.cos(angles)), footprint.half_width / np.abs(np.sin(angles))
    reaches = np.minimum(np.minimum(*sides), _ENDLESS)
    rays = [*zip(angles, reaches, strict=True), *([(0.0, 0.0)] if half < math.pi else [])]
    radius, spread = min(footprint.radius, _ENDLESS), footprint.spread if footprint.spread < math.inf else None
    return {"rays": list(map(numbers, rays)), "radius": radius, "spread": spread}


def _packed(values: Floats) -> dict[str, Any]:
    """In two bytes each, between the lowest and the highest. Values that are all equal take none."""
    low, span = (float(values.min()), float(np.ptp(values))) if values.size else (0.0, 0.0)
    levels = ((values - low) / span * _LEVELS).round().astype("<u2") if span else np.empty(0)
    return {"low": low, "step": span / _LEVELS, "levels": base64.b64encode(levels.tobytes()).decode()}


def _is_a_curve(series: Series) -> bool:
    """Not a result that comes only at the end, or a quantity that is set just once."""
    known = series.values[:-1][np.isfinite(series.values[:-1])]
    return len(np.unique(known)) > 1 + bool(series.unit)


def _curves(name: str, series: Series) -> dict[str, Any]:
    columns = series.values.reshape(len(series.times), -1).T[:_MOST_CURVES]
    return {"name": name, "unit": series.unit, "times": numbers(series.times), "curves": list(map(numbers, columns))}
