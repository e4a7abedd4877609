"""What every simulator must do."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

import psutil
import pytest

from teamsmith.api.mission import Mission
from teamsmith.model.run import Run
from teamsmith.support.errors import RefusedError
from teamsmith.testing.missions import Suite

CRAFT = """
type Craft {
  radius 0.5 m
  drive { speed 1 m/s   turn_rate 60 deg/s   turn_speed 30 %
          tolerance 1 m   slip 2 m   separation 1 m   clearance 1.5 m }
}
"""


class SimulatorSuite(Suite):
    simulator: str  # the name of its entry point
    slack = 2.0  # seconds by which an order may be late, or a halt may take

    def system_for(self, mission: Mission) -> AbstractContextManager[Mapping[str, object]]:
        """Starts what the simulator connects to, if anything, and gives its options."""
        return nullcontext({})

    def _run(self, body: str, code: str, duration: str = "30 s", status: str = "ok", seed: int = 0) -> Run:
        mission = self._load(CRAFT + body, code, duration)
        with self.system_for(mission) as options:
            before = psutil.Process().children(recursive=True)
            try:
                result = mission.run(simulator=self.simulator, options=options, seed=seed)
            except RefusedError as refusal:  # which is better than a wrong result
                pytest.skip(str(refusal))
            assert set(psutil.Process().children(recursive=True)) <= set(before), "it has left a process running"
        assert result.status == status, result.error
        return result

    def test_frames_clock_and_events(self, capfd: pytest.CaptureFixture[str]) -> None:
        result = self._run(
            """
            robot east : Craft at (0, 0) m
            robot north : Craft at (-20, 5) m facing 90 deg
            metric driven = east.distance
            """,
            """
            def on_start(self):
                print(*(value for robot in self.robots for value in (*robot.position, robot.heading)))
                self.robots[0].go_to((11, 0))
                self.robots[1].go_to((-20, 22))
                self.set_timer("look", 5)
            def on_timer(self, event):
                print(self.time, *(value for robot in self.robots for value in (*robot.position, robot.heading)))
            def on_arrival(self, event):
                print(self.time, event.robot.distance_to(event.position))
            """,
        )
        start, later, first, second = (
            [float(word) for word in line.split()] for line in capfd.readouterr().err.splitlines()[-4:]
        )
        assert (result.simulated_seconds, result.simulator) == (30, self.simulator)
        assert start == pytest.approx([0, 0, 0, -20, 5, math.pi / 2])
        time, east_x, east_y, east_heading, north_x, north_y, north_heading = later
        assert time == 5
        assert [east_x, north_y - 5] == pytest.approx([5, 5], abs=self.slack)
        assert [east_y, east_heading, north_x, north_heading] == pytest.approx([0, 0, -20, math.pi / 2], abs=0.2)
        assert [first[0], second[0]] == pytest.approx([10, 16], abs=self.slack)
        assert max(first[1], second[1]) <= 1.01
        assert result.metrics["driven"] == pytest.approx(10, abs=self.slack)

    def test_tasks_sensors_and_energy(self) -> None:
        result = self._run(
            """
            world {
              sites stops { far at (12, 0) m }
              objects things { near at (6, 1.5) m   wide at (6, 4) m }
            }
            robot a : Craft at (0, 0) m {
              sensor eye { range 2 m }   battery { capacity 1000 J }   power { idle 2 W   travel 10 J/m }
            }
            goal work = visit(stops) { dwell 5 s   energy 100 J }
            goal find = discover(things)
            metric done = work.time
            metric found = find.completed
            metric left = a.energy
            metric driven = a.distance
            """,
            "def on_start(self): self.robots[0].visit(self.sites[0])",
        )
        assert result.metrics["done"] == pytest.approx(11 + 5, abs=self.slack)
        assert result.metrics["found"] == 1
        assert _when(result, "a", "detected") == pytest.approx([6 - math.sqrt(4 - 1.5**2)], abs=self.slack)
        assert result.metrics["left"] == pytest.approx(1000 - 100 - 2 * 30 - 10 * result.metrics["driven"])

    def test_robots_halt_when_told_empty_or_failed(self) -> None:
        result = self._run(
            """
            robot told : Craft at (0, 0) m
            robot empty : Craft at (0, 20) m { battery { capacity 80 J }   power { idle 10 W } }
            robot broken : Craft at (0, 40) m
            robot slowed : Craft at (0, 60) m
            fault trouble { fail broken at 8 s   slow slowed to 0.25 m/s at 4 s }
            metric told_way = told.distance
            metric empty_way = empty.distance
            metric broken_way = broken.distance
            metric slowed_way = slowed.distance
            """,
            """
            def on_start(self):
                for robot in self.robots:
                    robot.go_to((100, robot.home.y))
                self.set_timer("stop", 8)
            def on_timer(self, event):
                self.robots[0].stop()
            """,
            "20 s",
        )
        assert list(result.metrics.values()) == pytest.approx([8] * 4, abs=self.slack)
        assert _when(result, "empty", "empty") == pytest.approx([8], abs=0.11)

    def test_robots_get_round_an_obstacle_and_each_other(self) -> None:
        result = self._run(
            """
            world {
              obstacle rock = circle((12, 30.5) m, 2 m)
              sites ends { one at (20, 0) m   two at (0, 0.3) m   three at (24, 30) m }
            }
            robot a : Craft at (0, 0) m
            robot b : Craft at (20, 0.3) m facing 180 deg
            robot c : Craft at (0, 30) m
            goal work = visit(ends)
            goal apart = keep_apart(team) { clearance 1 m }
            goal clear = avoid_obstacles(team)
            metric done = work.completed
            metric meetings = apart.violations
            metric touches = clear.violations
            """,
            """
            def on_start(self):
                for robot, site in zip(self.robots, self.sites):
                    robot.visit(site)
            """,
            "50 s",
        )
        assert result.metrics == {"done": 3, "meetings": 0, "touches": 0}

    def test_a_new_order_replaces_a_repeated_route(self) -> None:
        result = self._run(
            """
            robot a : Craft at (0, 0) m
            metric laps = a.laps
            metric away = a.distance_from_home
            """,
            """
            def on_start(self):
                self.robots[0].follow([(6, 0), (6, 6), (0, 6)], repeat=True)
                self.arrivals = 0
            def on_arrival(self, event):
                self.arrivals += 1
                if self.arrivals == 2:
                    event.robot.stop()
                    event.robot.go_to((-8, 6))
            """,
            "80 s",
        )
        assert result.metrics["laps"] == 2
        assert result.metrics["away"] == pytest.approx(math.hypot(7, 6), abs=self.slack)

    def test_velocity_commands_replace_a_trip_and_each_other(self, capfd: pytest.CaptureFixture[str]) -> None:
        self._run(
            "robot a : Craft at (0, 0) m",
            """
            def on_start(self):
                self.robots[0].go_to((-50, 0))
                self.robots[0].set_velocity((0.5, 0))
                self.set_timer("faster", 10, data=(9, 0))
                self.set_timer("halt", 15, data=(0, 0))
                self.set_timer("look", 19, data=(0, 0))
            def on_timer(self, event):
                self.robots[0].set_velocity(event.data)
                print(self.robots[0].position.x)
            """,
            "20 s",
        )
        assert list(map(float, capfd.readouterr().err.splitlines()[-3:])) == pytest.approx([5, 10, 10], abs=self.slack)

    def test_a_flyer_climbs(self) -> None:
        result = self._run(
            "robot a at (0, 0) m { drive { speed 1 m/s   climb 1 m/s } }\nmetric flown = a.distance",
            "def on_start(self): self.robots[0].set_altitude(6)",
            "12 s",
        )
        assert result.metrics["flown"] == pytest.approx(6, abs=0.5)

    def test_a_run_that_claims_to_repeat_does(self) -> None:
        trip = (
            "robot a : Craft at (0, 0) m\nmetric driven = a.distance",
            "def on_start(self): self.robots[0].go_to((9, 9))",
        )
        first = self._run(*trip, "5 s")
        assert first.noisy or self._run(*trip, "5 s", seed=1).metrics == first.metrics, "its driver is not repeatable"

    def test_an_algorithm_that_raises_fails_the_run(self) -> None:
        result = self._run(
            "robot a : Craft at (0, 0) m\nmetric driven = a.distance",
            """
            def on_start(self):
                self.robots[0].go_to((50, 0))
                self.set_timer("fail", 2)
            def on_timer(self, event):
                raise ValueError("no more")
            """,
            status="failed",
        )
        assert (result.simulated_seconds, result.metrics) == (2, {})
        assert str(result.error).startswith("ValueError: no more")


def _when(run: Run, subject: str, event: str) -> list[float]:
    return [entry.time for entry in run.log if (entry.subject, entry.event) == (subject, event)]
