"""Scenes in other simulators. Each function gives robot-seconds per CPU second, and the distance driven."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np


def irsim_rate(routes, seconds, step, *, radius, speed, turn_rate, tolerance, behaviour):
    """Differential drives that start at the first point of their route, and go round it."""
    import irsim

    robots = [
        {
            "kinematics": {"name": "diff"},
            "shape": {"name": "circle", "radius": radius},
            "state": [*route[0], 0],
            "goal": [[*point, 0] for point in route[1:]],
            "goal_threshold": tolerance,
            "vel_max": [speed, turn_rate],
            "vel_min": [-speed, -turn_rate],
            "behavior": {**behaviour, "loop": True},
        }
        for route in routes
    ]
    world = {"height": 600, "width": 600, "offset": [-300, -300], "step_time": step, "collision_mode": "unobstructed"}
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.yaml")
        scene.write_text(json.dumps({"world": world, "robot": robots}))
        env = irsim.make(str(scene), display=False, disable_all_plot=True, log_level="ERROR")
    started = time.process_time()
    for _ in range(round(seconds / step)):
        env.step()
    taken = time.process_time() - started
    tracks = (np.array(robot.trajectory)[:, :2, 0] for robot in env.robot_list)
    driven = sum(np.linalg.norm(np.diff(track, axis=0), axis=1).sum() for track in tracks)
    return len(routes) * seconds / taken, f"{driven:,.0f} m"


def vmas_rate(routes, seconds, step, *, worlds, speed, tolerance):
    """Its cheapest robots: points that turn at once and never collide."""
    import torch
    from vmas.simulator.core import Agent, World

    torch.set_num_threads(1)
    world = World(worlds, torch.device("cpu"), dt=step, drag=0)
    for number, route in enumerate(routes):
        world.add_agent(agent := Agent(f"robot{number}", collide=False, rotatable=False))
        agent.set_pos(torch.tensor(route[0], dtype=torch.float32), batch_index=None)
    goals = [torch.tensor(route[1:], dtype=torch.float32) for route in routes]
    reached = [torch.zeros(worlds, dtype=torch.long) for _ in routes]
    started, integrating, driven = time.process_time(), 0.0, 0.0
    for _ in range(round(seconds / step)):
        for agent, own, count in zip(world.agents, goals, reached, strict=True):
            way = own[count % len(own)] - agent.state.pos
            distance = way.norm(dim=1, keepdim=True)
            count += distance[:, 0] < tolerance
            agent.state.force = agent.mass * (way * speed / distance.clamp(min=1e-9) - agent.state.vel) / step
        before = time.process_time()
        world.step()
        integrating += time.process_time() - before
        driven += step * sum(float(agent.state.vel[0].norm()) for agent in world.agents)
    taken = time.process_time() - started
    return worlds * len(routes) * seconds / taken, f"{driven:,.0f} m; {integrating / taken:.0%} of it in World.step"
