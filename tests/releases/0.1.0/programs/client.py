"""A program that speaks protocol 1 itself and sends every command, and a recording of it that the release has made."""

import json
import sys
from pathlib import Path

YARD = [[0, 20], [12, 20], [12, 26], [0, 26]]
EVENTS = ["task_done", "energy", "charged", "message", "timer", "variable", "goal"]


def send(type, **fields):
    print(json.dumps({"type": type, **fields}), flush=True)


def ask(**about):
    send("ask", **about)
    answer = json.loads(input())
    assert answer["type"] == "answer"
    return answer["value"]


def start(message):
    assert (message["protocol"], message["seed"], message["duration"], message["settings"]) == (1, 0, 60, {"laps": 2})
    assert message["world"].keys() >= {"sites", "chargers", "regions"} and message["robots"][0]["position"] == [0, 0]
    assert message.keys() >= {"goals", "variables", "behaviours"}
    send("subscribe", events=EVENTS)
    send("alert_below", robot="ada", energy=990)
    send("visit", robot="ada", site="east")
    send("charge", robot="ada", charger="dock", until=995)
    send("go_to", robot="ada", place=[3, 5], speed=1)
    send("follow", robot="ada", route=["east", [3, 0]], repeat=False)
    send("go_home", robot="ada")
    send("wait", robot="ada", seconds=1)
    send("report", robot="ada", topic="home", data={"laps": 2})
    send("tell", robot="bert", topic="echo", data=[1.5])
    send("set_altitude", robot="kite", altitude=3)
    send("roam", robot="kite", region=YARD, slowest=0.5, pause=1)
    send("set_timer", name="turn", delay=10, repeat=True, data="note")
    send("set_variable", name="level", value=7)
    send("set_behaviour", name="navigate", active=False)
    state = ask(robot="ada")
    assert state.keys() >= {"name", "position", "altitude", "heading", "energy", "working"}
    assert (state["busy"], state["assigned"], ask(goal="round", field="remaining")) == (True, ["east"], ["east"])
    assert ask(variable="level") == 7 and ask(goal="round")["sites"] == ["east"]


def turn(message):
    assert (message["name"], message["data"]) == ("turn", "note")
    send("cancel_timer", name="turn")
    send("stop", robot="kite")
    state = ask(robot="kite")
    assert not state["busy"] and abs(state["altitude"] - 3) < 1e-6
    send("set_velocity", robot="kite", velocity=[0.5, 0, 0])
    send("patrol", robot="bert", region=YARD)


def answer():
    heard = []
    for message in map(json.loads, sys.stdin):
        heard.append(message.get("topic", message["type"]))
        if message["type"] == "start":
            send("ready", protocol=1)
            if message["parameters"]["gives_up"]:
                send("fail", error="no plan", used_seed=False)
                continue
            start(message)
        elif message["type"] == "timer":
            turn(message)
        elif message["type"] == "charged":
            assert (message["robot"]["name"], message["charger"]) == ("ada", "dock") and message["energy"] > 994
        elif message["type"] == "end":
            assert sorted(heard) == sorted({"start", "end", "home", "echo", *EVENTS} - {"message"}), heard
        send("done", turn=message["turn"], used_seed=False)


if sys.argv[1:] == ["answer"]:
    answer()
else:
    import teamsmith

    mission = teamsmith.load("client.mission")
    run = mission.run(record="recordings")
    assert run.status == "ok" and 3.9 < run.metrics["took"] < 5, run.error or run.metrics
    assert "no plan" in teamsmith.load("client.mission", set={"gives_up": True}).run().error
    (recording,) = Path("recordings").iterdir()
    assert mission.rescore(recording).metrics == run.metrics
    released = json.loads(Path("client.jsonl").read_text().splitlines()[-1])
    assert mission.rescore("client.jsonl").metrics == released["metrics"]
