"""Feeds a goal's monitor with paths that a test has made up, so that no simulator comes between it and its oracle."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np

from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.directory import Directory
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.track import HEADING, SPEED, TIME, TURNED, Paths, X, Y, Z
from teamsmith.model.world import Area, World


def shape(corners):
    return Shape(corners=tuple(Point(*map(float, corner)) for corner in corners))


def star(rng, centre, radius, corners=7):
    """The corners of a concave outline, either way round."""
    angles = (np.arange(corners) + rng.uniform(0, 0.8, corners)) * 2 * np.pi / corners * rng.choice([-1, 1])
    return centre + radius * rng.uniform(0.4, 1, (corners, 1)) * np.column_stack((np.cos(angles), np.sin(angles)))


def path(times, points, headings=0.0, energies=np.inf):
    """Knots from their times, and places with or without an altitude. Headings are not wrapped."""
    points, knots = np.array(points, float), np.zeros((len(times), 8))
    knots[:, TIME], knots[:, X : X + points.shape[1]], knots[:, HEADING], knots[:, -1] = (
        times,
        points,
        headings,
        energies,
    )
    knots[1:, TURNED] = np.diff(knots[:, HEADING])
    knots[1:, SPEED] = np.hypot(*np.diff(points[:, :2], axis=0).T) / np.maximum(np.diff(times), 1e-12)
    return knots


def at(knots, times, columns=(X, Y, Z)):
    return np.stack([np.interp(times, knots[:, TIME], knots[:, column]) for column in columns], axis=-1)


def stretch(knots, start, end):
    own = knots[(knots[:, TIME] > start) & (knots[:, TIME] < end)]
    ends = at(knots, [start, end], range(8))
    ends[:, TIME], ends[1, SPEED] = (start, end), knots[min(knots[:, TIME].searchsorted(end), len(knots) - 1), SPEED]
    own = np.vstack((ends[0], own, ends[1]))
    own[:, TURNED] = np.diff(own[:, HEADING], prepend=own[0, HEADING])
    own[:, HEADING] = (own[:, HEADING] + np.pi) % (2 * np.pi) - np.pi
    return own


def follow(action, robots, paths, *, regions=(), world=None, cuts=(), start=0.0, works=None, check=None, **options):
    """The monitor at its deadline. `works(robot, part, time)` is asked for the middle of each stretch."""
    areas = tuple(Area(name=f"r{number}", shape=each) for number, each in enumerate(regions))
    end, names = paths[0][-1, TIME], tuple(robot.name for robot in robots)
    world = (world or World()).model_copy(update={"regions": areas})
    context = SimpleNamespace(
        scenario=SimpleNamespace(world=world, robots=robots, clock=SimpleNamespace(duration=end)),
        robots={robot.name: robot for robot in robots},
        number_of={name: number for number, name in enumerate(names)},
        monitors={},
        sites=Directory(world.sites),
        objects=Directory(world.objects),
        time=start,
        changes={},
        catch_up=lambda: None,
        reading=lambda robot, result: 0.0,
        points=lambda: np.array([at(own, context.time) for own in paths]),
        is_in_use=lambda robot, part: not works or works(robot, part, context.middle),
        goal_changed=lambda monitor, time, detail: context.changes.update({monitor.state: time}),
    )
    casting = SimpleNamespace(add=(), remove=(), most=None)
    goal = SimpleNamespace(name="g", robots=names, options=options, targets=(), around={}, casting=casting, latest=end)
    goal.action, goal.regions, goal.confined = action, [area.name for area in areas], bool(areas)
    monitor = ACTIONS[action](goal, context)
    monitor.start()
    for since, until in pairwise([start, *sorted(cut for cut in cuts if start < cut < end), end]):
        own = [stretch(knots, since, until) for knots in paths]
        context.time, context.middle = until, (since + until) / 2
        monitor.on_paths(Paths(since, until, np.vstack(own), np.cumsum([0, *map(len, own)])))
        if check and monitor.active:
            check(monitor)
    monitor.on_deadline()
    return monitor
