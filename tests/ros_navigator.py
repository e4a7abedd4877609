"""A mock rosbridge whose robot has a navigation of its own, which speaks as move_base or as nav2."""

import math

from ros_mock import BEAT, MockRobot

_STATUSES = {  # as move_base and nav2 number them
    "reached": (3, 4),
    "aborted": (4, 6),
    "cancelled": (2, 5),
    "refused": (5, 0),
}


class MockNavigator(MockRobot):
    """It heads straight for its goal at 1 m/s, whatever becomes of the link. `log` has each goal's place and end."""

    def __init__(self, kind, *, guarded=True, served=True, verdict=None, ignored_cancels=0, **options):
        super().__init__(version=1 + (kind == "nav2"), **options)
        self.kind, self.guarded, self.served, self.ignored_cancels = kind, guarded, served, ignored_cancels
        self.verdict = verdict or (lambda place: None)
        self.goal, self.place, self.speed, self.log, self.resumed = None, None, 1.0, [], []

    def on_operation(self, operation):
        if operation["op"] == "send_action_goal":
            assert (operation["action"], operation["action_type"]) == (
                "/a/navigate_to_pose",
                "nav2_msgs/action/NavigateToPose",
            )
            self.begin(operation["id"], operation["args"]["pose"])
        elif operation["op"] == "cancel_action_goal":
            self.cancel(operation["id"])
        else:
            super().on_operation(operation)

    def on_call(self, service):
        if self.served and service == "/a/navigate_to_pose/_action/cancel_goal":
            self.cancel("")
            return {"result": True, "values": {"return_code": 0, "goals_canceling": []}}
        return super().on_call(service)

    def on_publish(self, topic, message):
        if topic == "/a/move_base/goal":
            self.begin(message["goal_id"]["id"], message["goal"]["target_pose"])
        elif topic == "/a/move_base/cancel":
            self.cancel(message["id"])
        elif topic == "/a/speed_limit":
            assert message["percentage"]
            self.speed = message["speed_limit"] / 100 or 1.0
        elif topic == BEAT and message["data"] < 0:
            if self.guarded:
                self.publish("/a/goal_guard", {})
            if self.served:
                self.publish("/a/move_base/status", {"status_list": []})
        super().on_publish(topic, message)

    def begin(self, goal, target):
        assert self.started, "no beat has armed the guard"
        assert not self.goal and target["header"]["frame_id"] == "map" and not any(target["header"]["stamp"].values())
        self.goal, self.place = goal, (target["pose"]["position"]["x"], target["pose"]["position"]["y"])
        if self.log[-1:] == [(self.place, "cancelled")]:  # a busy machine may cause such a pause at any time
            self.resumed.append(self.log.pop())
        if verdict := self.verdict(self.place):
            self.end(verdict)

    def cancel(self, goal):
        if self.goal and goal in ("", self.goal):
            self.ignored_cancels -= 1
            if self.ignored_cancels < 0:
                self.end("cancelled")

    def end(self, how):
        goal, self.goal, status = self.goal, None, _STATUSES[how][self.kind == "nav2"]
        self.log.append((self.place, how))
        if self.kind == "nav2":
            result = {"status": status, "result": how != "refused", "values": {} if status else "it is inactive"}
            self.send({"op": "action_result", "action": "/a/navigate_to_pose", "id": goal, **result})
        else:
            entry = {"goal_id": {"id": goal}, "status": status, "text": "it is inactive"}
            self.publish("/a/move_base/status", {"status_list": [entry]})

    def tick(self, seconds):
        if self.goal:
            (x, y, yaw), way = self.pose, math.dist(self.pose[:2], self.place)
            share = min(1, self.speed * seconds / way) if way else 1
            self.pose = x + share * (self.place[0] - x), y + share * (self.place[1] - y), yaw
        super().tick(seconds)
        if self.goal and math.dist(self.pose[:2], self.place) < 1e-9:
            self.end("reached")
