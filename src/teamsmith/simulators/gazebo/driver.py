"""Steps a Gazebo server inside this process. It runs in Gazebo's own Python, so it imports nothing of teamsmith."""

import json
import os
import sys
import traceback
from typing import Any

import gz.math  # the bindings need its types registered
import gz.sim

_LEAST_UPRIGHT = 0.5  # the cosine of the tilt at which a robot has fallen over


class Robot:
    def __init__(self, world: Any, entities: Any, name: str, wheel_radius: float, track: float) -> None:
        model = gz.sim.Model(world.model_by_name(entities, name))
        self.name, self._wheel_radius, self._track = name, wheel_radius, track
        self._body = gz.sim.Link(model.link_by_name(entities, "body"))
        self._axles = [gz.sim.Joint(model.joint_by_name(entities, f"{side}_axle")) for side in ("left", "right")]
        if not all(part.valid(entities) for part in (self._body, *self._axles)):
            raise DriverError(f"has no model {name} with the link body and the joints left_axle and right_axle")
        self._body.enable_velocity_checks(entities, True)

    def wheel_speeds(self, speed: float, turn_rate: float) -> list[tuple[Any, list[float]]]:
        swing = turn_rate * self._track / 2
        speeds = ([(speed - swing) / self._wheel_radius], [(speed + swing) / self._wheel_radius])
        return [(axle.set_velocity, each) for axle, each in zip(self._axles, speeds, strict=True)]

    def pose(self, entities: Any) -> list[float]:
        pose, velocity = self._body.world_pose(entities), self._body.world_linear_velocity(entities)
        rotation = pose.rot()
        if 1 - 2 * (rotation.x() ** 2 + rotation.y() ** 2) < _LEAST_UPRIGHT:
            raise DriverError(f"has {self.name} falling over. Give its drive a lower acceleration or turn_rate")
        return [pose.x(), pose.y(), pose.yaw(), velocity.length()]


class DriverError(Exception):
    pass


class Driver:
    """Talks from within Gazebo's loop, which waits for it. Leaving and entering that loop would cost more."""

    def __init__(self, setup: dict[str, Any], answers: Any) -> None:
        self._setup, self._answers = setup, answers
        self._robots: list[Robot] | None = None
        self._wheels: list[tuple[Any, list[float]]] = []
        self._steps_left, self._time = 0, 0.0

    def before_step(self, info: Any, entities: Any) -> None:
        try:
            if not self._steps_left:
                self._exchange(info, entities)
            self._steps_left -= 1
            for turn, speed in self._wheels:  # a joint forgets its order after each step
                turn(entities, speed)
        except DriverError as error:
            self.give_up(str(error))
        except BaseException:  # Gazebo would swallow it
            traceback.print_exc()
            os._exit(1)

    def give_up(self, error: str) -> None:
        self._answer({"error": error})
        os._exit(1)

    def _exchange(self, info: Any, entities: Any) -> None:
        if self._robots is None:
            world = gz.sim.World(gz.sim.world_entity(entities))
            self._robots = [Robot(world, entities, **each) for each in self._setup["robots"]]
            if abs(info.dt.total_seconds() - self._setup["step"]) > 2e-6:
                raise DriverError(f"must step by {self._setup['step']:g} s, and its world says otherwise")
        self._answer({"poses": [robot.pose(entities) for robot in self._robots]})
        if not (line := sys.stdin.readline()):
            os._exit(0)
        request = json.loads(line)
        self._steps_left = max(1, round((request["time"] - self._time) / self._setup["step"]))
        self._time = request["time"]
        commands = zip(self._robots, request["commands"], strict=True)
        self._wheels = [wheel for robot, command in commands for wheel in robot.wheel_speeds(*command)]

    def _answer(self, answer: dict[str, Any]) -> None:
        self._answers.write(json.dumps(answer) + "\n")
        self._answers.flush()


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Gazebo's own output goes to the log
    setup = json.loads(sys.stdin.readline())
    driver = Driver(setup, answers)
    fixture = gz.sim.TestFixture(os.path.abspath(setup["world"]))  # noqa: PTH100
    fixture.on_pre_update(driver.before_step)
    fixture.finalize()
    fixture.server().run(True, 0, False)
    driver.give_up("has stopped, or could not load its world")


if __name__ == "__main__":
    main()
