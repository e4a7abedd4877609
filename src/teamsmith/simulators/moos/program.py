"""Launches the communities in this folder, and relays between them and teamsmith."""

import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pymoos2.core.time import moos_time, set_moos_time_warp

from teamsmith.simulators.moos.community import CLIENT, POSE, Community, Mail

TRAFFIC_FILE = "traffic.jsonl"
_HELM = ("IVPHELM_STATE", "DEPLOY", "TRIP_DONE", "TRIP_PASSED")
_LONGEST_LAG = 20.0  # mission seconds, by which orders may come late
_POLL_SECONDS = 0.004
_COMPLAINT = re.compile(r"error|fail|fatal|unhandled|unknown|not found|problem|abort|has quit", re.IGNORECASE)
_COMPLAINTS_SHOWN, _SEARCHED = 5, 100_000


class SimulatorError(Exception):
    pass


class Session:
    def __init__(self, setup: dict[str, Any]) -> None:
        self._patience = 0.8 * setup["patience"]  # so that teamsmith hears why
        self._variables = {name: (topic, per_robot) for name, topic, per_robot in setup["variables"]}
        self._names = {where: name for name, where in self._variables.items()}
        self._apps: dict[str, set[str]] = {}
        self._started_at = math.inf
        self._answer: dict[str, list[Any]] = {"done": [], "passed": [], "news": []}
        traffic = Path(TRAFFIC_FILE).open("w", buffering=1) if setup["keeps_traffic"] else None  # noqa: SIM115
        set_moos_time_warp(setup["warp"])
        self._launchers = {name: _launch(name) for name, _ in setup["communities"]}
        self._shore, *self._vehicles = (
            Community(name, port, self._wanted(is_vehicle=number > 0), traffic)
            for number, (name, port) in enumerate(setup["communities"])
        )

    def wait_until_ready(self) -> dict[str, Any]:
        for community in (self._shore, *self._vehicles):
            self._read_until(community, self._is_ready, "has not come up")
            self._apps[community.name] = _apps_in(community)
        return {"poses": [vehicle.pose_at(math.inf) for vehicle in self._vehicles]}

    def step(self, request: dict[str, Any]) -> dict[str, Any]:
        for robot, order in request["trips"]:
            self._vehicles[robot].post("TRIP", order)
        for name, robot, value in request["posts"]:
            community = self._shore if robot is None else self._vehicles[robot]
            community.post(self._variables[name][0], _as_moos(value))
        if self._started_at == math.inf:
            self._deploy()
        now = self._started_at + request["time"]
        if moos_time() - now > _LONGEST_LAG:
            raise SimulatorError(
                f"got more than {_LONGEST_LAG:g} s ahead of the algorithm. Free some cores, or lower --option warp"
            )
        for vehicle in self._vehicles:
            self._read_until(vehicle, lambda each: each.posed_until() >= now, "has stopped reporting")
        while self._shore.latest["DB_TIME"].time < now and (mail := self._shore.next_mail()):
            self._take(self._shore, mail)
        if not self._shore.connected:
            raise SimulatorError(f"has lost the MOOSDB of {self._shore.name}")
        answer, self._answer = self._answer, {name: [] for name in self._answer}
        return {"poses": [vehicle.pose_at(now) for vehicle in self._vehicles], **answer}

    def _wanted(self, is_vehicle: bool) -> list[str]:
        own = [topic for topic, per_robot in self._names if per_robot == is_vehicle]
        return ["DB_CLIENTS", *own, *((*POSE, *_HELM) if is_vehicle else ("DB_TIME", "DEPLOY"))]

    def _is_ready(self, community: Community) -> bool:
        """Every app that its file runs is connected, and any helm is in drive."""
        text = Path(f"{community.name}.moos").read_text(encoding="utf-8")
        runs = (line.partition("=")[2] for line in text.splitlines() if line.partition("=")[0].strip().lower() == "run")
        apps = {(run.partition("~")[2] or run.partition("@")[0]).strip() for run in runs} - {"MOOSDB"}
        if community is self._shore:
            return "DB_TIME" in community.latest and apps <= _apps_in(community)
        helm = community.latest.get("IVPHELM_STATE")
        return bool(apps <= _apps_in(community) and community.posed_until() > 0 and helm and helm.value == "DRIVE")

    def _deploy(self) -> None:
        """The mission's clock starts with the echo of this post."""
        for community in (*self._vehicles, self._shore):
            community.post("DEPLOY", "true")
        self._read_until(self._shore, lambda each: "DEPLOY" in each.latest, "has stopped reporting")
        self._started_at = self._shore.latest["DEPLOY"].time

    def _read_until(self, community: Community, is_done: Callable[[Community], bool], trouble: str) -> None:
        deadline = time.monotonic() + self._patience
        while not is_done(community):
            if mail := community.next_mail():
                self._take(community, mail)
            elif community.name in self._apps and not community.connected:
                raise SimulatorError(f"has lost the MOOSDB of {community.name}")
            elif self._launchers[community.name].poll() is not None:
                raise SimulatorError(f"has lost the community {community.name}, whose pAntler has ended")
            else:
                time.sleep(_POLL_SECONDS)
            if time.monotonic() > deadline:
                raise SimulatorError(f"has a community, {community.name}, that {trouble}")

    def _take(self, community: Community, mail: Mail) -> None:
        robot = None if community is self._shore else self._vehicles.index(community)
        if mail.name == "DB_CLIENTS" and (lost := self._apps.get(community.name, set()) - _apps_in(community)):
            raise SimulatorError(f"has lost {', '.join(sorted(lost))} on {community.name}")
        if mail.name == "IVPHELM_STATE" and mail.value == "MALCONFIG":
            raise SimulatorError(f"cannot use {community.name}.bhv, or the helm's settings")
        if mail.name == "TRIP_DONE":
            self._answer["done"].append([robot, int(mail.value)])
        if mail.name == "TRIP_PASSED":
            self._answer["passed"].append([robot, *map(int, mail.value.split(":"))])
        if (name := self._names.get((mail.name, robot is not None))) and mail.source != CLIENT:
            self._answer["news"].append([name, robot, mail.value])


def _launch(community: str) -> "subprocess.Popen[bytes]":
    with Path(f"{community}.out").open("wb") as log:
        return subprocess.Popen(["pAntler", f"{community}.moos"], stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def _log_complaints() -> None:
    """The apps print so much that the end of their output would tell nothing."""
    for log in sorted(Path().glob("*.out")):
        text = log.read_text(errors="replace")
        ends = f"{text[:_SEARCHED]}\n{text[-_SEARCHED:]}".splitlines()
        complaints = dict.fromkeys(line.strip() for line in ends if _COMPLAINT.search(line))
        sys.stderr.writelines(f"{log.stem}: {line[:200]}\n" for line in list(complaints)[:_COMPLAINTS_SHOWN])
    sys.stderr.flush()


def _apps_in(community: Community) -> set[str]:
    clients = community.latest.get("DB_CLIENTS")
    return set(clients.value.split(",")) - {"", CLIENT} if clients else set()


def _as_moos(value: Any) -> float | str:
    """MOOS has numbers and text. Its truth values are the words."""
    return value if isinstance(value, int | float | str) and not isinstance(value, bool) else json.dumps(value)


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever the client prints goes to the log
    try:
        session = Session(json.loads(sys.stdin.readline()))
        answers.write(json.dumps(session.wait_until_ready()) + "\n")
        for line in sys.stdin:
            answers.write(json.dumps(session.step(json.loads(line))) + "\n")
    except SimulatorError as error:
        _log_complaints()
        answers.write(json.dumps({"error": str(error)}) + "\n")


if __name__ == "__main__":
    main()
