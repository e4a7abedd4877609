"""Steps a Gazebo server inside this process. It runs in Gazebo's own Python, so it imports nothing of teamsmith."""

import json
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

gz_sim, gz_math, sdformat = map(import_module, sys.argv[1:])  # their names differ with Gazebo's version
_LEAST_UPRIGHT = 0.5  # the cosine of the tilt at which a robot has fallen over


class SimulatorError(Exception):
    pass


class Doorway:
    """The system that the world loads from this module, through which Gazebo hands over its entities."""

    entities: Any = None

    def configure(self, entity: int, element: Any, entities: Any, events: Any) -> None:
        Doorway.entities = entities


def get_system() -> Doorway:
    return Doorway()


def _model(entities: Any, name: str) -> Any:
    return gz_sim.Model(gz_sim.World(gz_sim.world_entity(entities)).model_by_name(entities, name))


class Flyer:
    def __init__(self, entities: Any, name: str, radius: float) -> None:
        self._entities, self._radius = entities, radius
        self._body = gz_sim.Link(_model(entities, name).link_by_name(entities, "body"))
        self._turn_rate = 0.0
        if not self._body.valid(entities):
            raise SimulatorError(f"has no model {name} with the link body")
        self._body.enable_velocity_checks(entities, True)

    def drive(self, command: list[float]) -> None:
        ahead, turn_rate, left, up = command
        self._body.set_linear_velocity(self._entities, gz_math.Vector3d(ahead, left, up))
        if turn_rate or self._turn_rate:
            self._body.set_angular_velocity(self._entities, gz_math.Vector3d(0, 0, turn_rate))
        self._turn_rate = turn_rate

    def pose(self) -> list[float]:
        pose, velocity = self._body.world_pose(self._entities), self._body.world_linear_velocity(self._entities)
        return [pose.x(), pose.y(), pose.yaw(), math.hypot(velocity.x(), velocity.y()), pose.z() - self._radius]


class Rover:
    def __init__(self, entities: Any, name: str, wheel_radius: float, track: float) -> None:
        model = _model(entities, name)
        self._entities, self._name, self._wheel_radius, self._track = entities, name, wheel_radius, track
        self._body = gz_sim.Link(model.link_by_name(entities, "body"))
        self._axles = [gz_sim.Joint(model.joint_by_name(entities, f"{side}_axle")) for side in ("left", "right")]
        self._command: list[float] | None = None
        if not all(part.valid(entities) for part in (self._body, *self._axles)):
            raise SimulatorError(f"has no model {name} with the link body and the joints left_axle and right_axle")
        self._body.enable_velocity_checks(entities, True)

    def drive(self, command: list[float]) -> None:
        """An axle is held at its speed by equal limits. These last, where a speed order needs Python in every step."""
        if command != self._command:
            self._command = speed, turn_rate, _, _ = command
            for axle, side in zip(self._axles, (-1, 1), strict=True):
                turning = (speed + side * turn_rate * self._track / 2) / self._wheel_radius
                axle.set_velocity_limits(self._entities, [gz_math.Vector2d(turning, turning)])

    def pose(self) -> list[float]:
        pose = self._body.world_pose(self._entities)
        rotation = pose.rot()
        if 1 - 2 * (rotation.x() ** 2 + rotation.y() ** 2) < _LEAST_UPRIGHT:
            raise SimulatorError(
                f"has tipped the robot {self._name} over. Give its drive a lower acceleration or turn_rate"
            )
        return [pose.x(), pose.y(), pose.yaw(), self._body.world_linear_velocity(self._entities).length(), 0.0]


class Session:
    def __init__(self, setup: dict[str, Any]) -> None:
        self._time = self._gazebo_seconds = 0.0
        world = str(Path(setup["world"]).absolute())
        with self._in_gazebo():
            self._step = _step_of(world, setup["control_step"])
            settings = gz_sim.ServerConfig()
            settings.set_sdf_file(world)
            self._server = gz_sim.Server(settings)
        self._run(1)  # the world's systems are loaded by then
        if Doorway.entities is None:
            raise SimulatorError("did not load the PythonSystemLoader plugin, which its world must have")
        self._robots = [(Rover if "track" in each else Flyer)(Doorway.entities, **each) for each in setup["robots"]]

    def step(self, request: dict[str, Any]) -> None:
        for robot, command in zip(self._robots, request["commands"], strict=True):
            robot.drive(command)
        self._run(max(1, round((request["time"] - self._time) / self._step)))
        self._time = request["time"]

    def answer(self) -> dict[str, Any]:
        return {"poses": [robot.pose() for robot in self._robots], "cpu": self._gazebo_seconds}

    def _run(self, steps: int) -> None:
        with self._in_gazebo():
            if not self._server.run(True, steps, False):
                raise SimulatorError("has stopped, or could not load its world")

    @contextmanager
    def _in_gazebo(self) -> Iterator[None]:
        before = time.process_time()
        yield
        self._gazebo_seconds += time.process_time() - before


def _step_of(world: str, control_step: float) -> float:
    root = sdformat.Root()
    try:
        root.load(world)
    except sdformat.SDFErrorsException as error:
        raise SimulatorError(f"cannot load its world: {' '.join(str(error).split())[:500]}") from None
    step = float(root.world_by_index(0).physics_default().max_step_size())
    if not step > 0 or not math.isclose(round(control_step / step) * step, control_step, rel_tol=1e-3):
        raise SimulatorError(f"steps by {step:g} s, which does not divide the {control_step:g} s between commands")
    return step


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Gazebo's own output goes to the log
    try:
        session = Session(json.loads(sys.stdin.readline()))
        answers.write(json.dumps(session.answer()) + "\n")
        for line in sys.stdin:
            session.step(json.loads(line))
            answers.write(json.dumps(session.answer()) + "\n")
    except SimulatorError as error:
        answers.write(json.dumps({"error": str(error)}) + "\n")
    os._exit(0)  # Gazebo's own shutdown is slow, and there is nothing to save


if __name__ == "__main__":
    main()
