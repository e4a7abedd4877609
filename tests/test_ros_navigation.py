"""Trips that are handed to a robot's own navigation, against a mock of move_base and of nav2."""

import signal

import pytest
from ros_navigator import MockNavigator
from ros_support import FAR, ROBOT, command_line_run, endless_drive, failure, run_on
from support import eventually, printed

from teamsmith.extend import RefusedError

pytestmark = pytest.mark.slow

pytest.importorskip("roslibpy")

KINDS = pytest.mark.parametrize("kind", ["move_base", "nav2"])
CANCELLED = [((50, 0), "cancelled")]


def after_a_second(action):
    return f"{FAR}; self.set_timer('now', 1)\ndef on_timer(self, event): {action}"


@KINDS
def test_each_point_of_a_route_is_a_goal_and_one_that_is_given_up_is_blocked(kind, capfd):
    code = """
    def on_start(self): self.robots[0].follow([(1, 0), (9, 9), (1, 2)])
    def on_blocked(self, event): print("blocked")
    """
    bridge = MockNavigator(kind, verdict=lambda place: place == (9, 9) and "aborted")
    result = run_on(bridge, ROBOT, code, navigation=kind)
    assert bridge.log == [((1, 0), "reached"), ((9, 9), "aborted"), ((1, 2), "reached")]
    assert result.metrics == {"away": pytest.approx(5**0.5)} and printed(capfd) == ["blocked"]
    assert not bridge.sent_on("/a/cmd_vel")


@KINDS
def test_the_end_of_a_run_cancels_until_that_is_confirmed(kind):
    bridge = MockNavigator(kind, ignored_cancels=1)
    assert run_on(bridge, navigation=kind).metrics == {"away": pytest.approx(5)}
    assert bridge.log == CANCELLED


@KINDS
def test_stop_cancels_and_the_next_goal_waits_for_that(kind):
    bridge = MockNavigator(kind)
    code = after_a_second("self.robots[0].stop(); self.robots[0].go_to((1, 1))")
    assert run_on(bridge, ROBOT, code, navigation=kind).status == "ok"
    assert bridge.log == [*CANCELLED, ((1, 1), "reached")]


@pytest.mark.parametrize(
    ("more", "code", "said"),
    [
        ("", after_a_second("self.robots[0].stop()"), None),
        ("fault dead { fail a   at 1 s }", FAR, None),
        ("", after_a_second("raise ValueError('oops')"), "oops"),
        (
            "world { region pen = rectangle((-1, -1) m, (1, 1) m) }\ngoal safe = stay_in(pen) { fence }",
            FAR,
            "outside the fence safe",
        ),
        ("world { keep_out pit = rectangle((1, -1) m, (2, 1) m) }", FAR, "pit"),
    ],
    ids=["stop", "fault", "error", "fence", "keep-out zone"],
)
def test_whatever_must_stop_a_robot_cancels_its_goal(more, code, said):
    bridge = MockNavigator("nav2")
    result = run_on(bridge, ROBOT + more, code, navigation="nav2")
    assert said in result.error if said else result.status == "ok"
    assert bridge.log == CANCELLED and 0.9 < bridge.pose[0] < 1.5


def test_the_goal_is_cancelled_when_teamsmith_is_killed():
    with MockNavigator("nav2") as bridge:
        with command_line_run(endless_drive(), {"address": bridge.address, "navigation": "nav2"}) as end_with:
            eventually(lambda: bridge.goal, 120)
            assert end_with(signal.SIGKILL) == -9
        assert bridge.log == [((9000, 0), "cancelled")]


def test_a_goal_is_withdrawn_while_the_algorithm_thinks_and_then_sent_again():
    bridge = MockNavigator("nav2")
    code = after_a_second("__import__('time').sleep(1.5)")
    assert run_on(bridge, ROBOT, code, navigation="nav2", silence=60).status == "ok"
    assert bridge.resumed and bridge.log == CANCELLED and bridge.pose[0] > 4


@KINDS
@pytest.mark.parametrize(
    ("verdict", "said"),
    [
        ("refused", "active? It said: it is inactive"),
        ("cancelled", "cancelled by someone else"),
        ("reached", "is reached, but /a/odom puts it 50.00 m away"),
    ],
)
def test_an_end_that_cannot_be_trusted_fails_the_run(kind, verdict, said):
    bridge = MockNavigator(kind, verdict=lambda place: verdict)
    assert said in failure(bridge, navigation=kind) and len(bridge.log + bridge.resumed) == 1


@pytest.mark.parametrize(
    ("kind", "lack", "said"),
    [
        ("move_base", {"served": False}, "published nothing on /a/move_base/status"),
        ("nav2", {"served": False}, "has no action /a/navigate_to_pose"),
        ("nav2", {"guarded": False}, "has no guard that answers on /a/goal_guard"),
    ],
)
def test_no_goal_is_sent_without_a_server_and_a_guard(kind, lack, said):
    bridge = MockNavigator(kind, **lack)
    assert said in failure(bridge, navigation=kind, patience=2) and not (bridge.goal or bridge.log)


def test_a_lost_link_without_a_guard_says_that_robots_may_drive_on():
    def drop(bridge):
        raise EOFError

    error = failure(MockNavigator("nav2", guarded=False, trouble=drop), navigation="nav2", guarded=False)
    assert "dropped the connection" in error and "they may drive on" in error


def test_a_robot_that_will_not_cancel_fails_the_run():
    bridge = MockNavigator("move_base", ignored_cancels=10**6)
    code = after_a_second("self.robots[0].stop()").replace("50", "1e6")
    error = failure(bridge, ROBOT, code, "24 h", navigation="move_base", silence=1)
    assert "has not cancelled the goal of a" in error and "have not confirmed" in error


def test_goals_that_bring_no_motion_fail_the_run():
    bridge = MockNavigator("nav2")
    bridge.speed = 0
    error = failure(bridge, ROBOT, FAR, "60 s", navigation="nav2")
    assert "has never moved a, in 15." in error and "stamped" in error and bridge.log == CANCELLED


def test_a_lower_speed_is_a_limit_for_nav2_and_fails_on_move_base():
    code = "def on_start(self): self.robots[0].go_to((50, 0), speed=0.4)"
    bridge = MockNavigator("nav2")
    assert run_on(bridge, ROBOT, code, navigation="nav2").metrics == {"away": pytest.approx(2)} and bridge.speed == 1
    bridge = MockNavigator("move_base")
    assert "at 40% of its top speed" in failure(bridge, ROBOT, code, navigation="move_base") and not bridge.log


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ("robot a at (0, 0) m { drive { speed 1 m/s   climb 1 m/s } }", FAR, "the flight of a"),
        (ROBOT + "robot b : Rover at (0, 5) m { real }", FAR, "the virtual robot a"),
        (ROBOT, after_a_second("self.robots[0].set_velocity((1, 0))"), "a was given a velocity"),
    ],
)
def test_what_a_goal_cannot_say_is_refused(body, code, said):
    bridge = MockNavigator("nav2")
    with pytest.raises(RefusedError, match=said):
        run_on(bridge, body, code, navigation="nav2")
    assert not bridge.goal
