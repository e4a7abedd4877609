"""Stands in for MOOS-IvP by replaying its mail. Run with MOOS-IvP on PATH, this file records that anew."""

import json
import lzma
import re
import shutil
import socket
import struct
import sys
import tempfile
from pathlib import Path

RECORDING = Path(__file__).parent / "recordings" / "moos_bo_alpha.json.xz"


def short_mission(folder):
    """The first 200 s of Bo-Alpha, in which both vehicles pass obstacles, sweep once and swap."""
    import teamsmith

    shutil.copytree(Path(__file__).parent.parent / "missions", folder, dirs_exist_ok=True)
    model = Path(folder, "bo_alpha", "bo_alpha.mission")
    model.write_text(model.read_text().replace("duration 1200 s", "duration 200 s").replace("1190 s", "200 s"))
    return teamsmith.load(model, pick="energy_based,gilda.fast,henry.fast")


def traffic_in(kept):
    (file,) = Path(kept).glob("*/traffic.jsonl")
    return [json.loads(line) for line in file.read_text().splitlines()]


def record():
    with tempfile.TemporaryDirectory() as folder:
        run = short_mission(folder).run(simulator="moos", options={"keep": f"{folder}/kept", "warp": 10})
        assert run.status == "ok", run.error
        RECORDING.write_bytes(
            lzma.compress(json.dumps({"run": run.to_json(), "traffic": traffic_in(f"{folder}/kept")}).encode())
        )


def install(folder, traffic):
    """Programs with MOOS-IvP's names. Its pAntler serves the traffic."""
    from teamsmith.codegen.moos import VEHICLE_APPS

    folder.mkdir()
    (folder / "traffic.json").write_text(json.dumps(traffic))
    for name in ("MOOSDB", "pAntler", "pLogger", *VEHICLE_APPS):
        serve = f'exec "{sys.executable}" "{__file__}" "{folder}/traffic.json" "$1"' if name == "pAntler" else ""
        (folder / name).write_text(f"#!/bin/sh\n{serve}\n")
        (folder / name).chmod(0o755)


def serve(traffic, mission_file):
    """As a MOOSDB. What came after the first post is held back until the client has posted too."""
    from pymoos2.core import constants
    from pymoos2.core.MOOSCommPkt import pack, unpack
    from pymoos2.core.MOOSMsg import MOOSMsg

    settings = dict(re.findall(r"^(\w+) *= (\S+)", Path(mission_file).read_text(), re.MULTILINE))
    stages = [[]]
    for community, direction, *entry in json.loads(Path(traffic).read_text()):
        if community == settings["Community"] and direction == "sent":
            stages += [[]] if len(stages) == 1 else []
        elif community == settings["Community"]:
            time, name, value, source = entry
            payload = {"sval": value} if isinstance(value, str) else {"val": value}
            stages[-1].append(MOOSMsg(constants.MSG_NOTIFY, name, src=source, time=time, **payload))
    stream = socket.create_server(("127.0.0.1", int(settings["ServerPort"]))).accept()[0].makefile("rwb")

    def exchange(answer):
        size = stream.read(4)
        asked = unpack(size + stream.read(struct.unpack("<i", size)[0] - 4))
        stream.write(pack(answer(asked) or [MOOSMsg(constants.MSG_NULL)]))
        stream.flush()

    def mail(asked):
        wanted.update(each.key for each in asked if each.msg_type == constants.MSG_REGISTER)
        if any(each.msg_type == constants.MSG_NOTIFY for each in asked):
            due.extend(stages.pop() if stages else ())
        batch, due[:2000] = due[:2000], []
        return [each for each in batch if each.key in wanted]

    wanted, due = set(), stages.pop(0)
    stream.read(constants.PROTOCOL_STRING_BUFFER_SIZE)
    exchange(lambda asked: [MOOSMsg(constants.MSG_WELCOME)])
    while True:
        exchange(mail)


if __name__ == "__main__":
    serve(*sys.argv[1:]) if sys.argv[1:] else record()
