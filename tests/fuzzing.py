"""Coverage-guided fuzzing with atheris: `python tests/fuzzing.py models|importers|middleware SECONDS [FOLDER]`.

A fault is an exception that is not teamsmith's own, a hang or runaway memory. Each distinct one is saved in FOLDER,
beside the corpus, and the run goes on. With 0 seconds, the saved inputs are replayed. Inputs are only read and checked.
"""

import io
import json
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import Mock

import atheris

ROOT = Path(__file__).resolve().parent.parent
HANG_SECONDS = 15
MEMORY_BYTES = 4 << 30
TOKEN = re.compile(rb'"[^"\n]{0,40}"|[\w.]+|\s+|.', re.DOTALL)
EXTREMES = (b"0", b"-1", b"1e308", b"-1e308", b"1e-320", b"1e999", b"NaN", b"9" * 30, b"9" * 5000, b"null", b"[]", b"")
LEAVES_THE_FOLDER = re.compile(rb"""(?:["']|:\s)\s*[/\\]\w|\.\.[/\\]""")


def models():
    from teamsmith.dsl.formatting import format_text
    from teamsmith.dsl.loader import load_model
    from teamsmith.dsl.syntax.source import read_source

    for folder in (ROOT / "missions").iterdir():
        shutil.copytree(folder, ".", dirs_exist_ok=True) if folder.is_dir() else None
    seeds = [file.read_text() for file in (*ROOT.glob("missions/*/*.mission"), *ROOT.glob("[bet]*/**/*.mission"))]
    for page in ROOT.glob("docs/**/*.md"):
        for example in re.findall(r"```mission\n(.*?)```", page.read_text(), re.DOTALL):
            seeds.append(example if "mission " in example else f"mission m {{ duration 9 s\n{example}}}")

    def read(data):
        path = written("input.mission", data)
        format_text(read_source(path)) if len(data) % 8 == 0 else load_model(path)

    return read, [seed.encode() for seed in seeds]


def importers():
    from PIL import Image

    from teamsmith.dsl.importers.conversion import convert
    from teamsmith.dsl.readers.occupancy import read_map
    from teamsmith.dsl.readers.place_lists import read_places

    shared = ROOT.parent / "shared"
    seeds = [b"x" + file.read_bytes() for file in shared.glob("studies/atlas/models/*.model")]
    seeds += [b"u" + file.read_bytes() for file in shared.glob("uvl/*.uvl")]
    seeds += [b'cname,x (m),y_cm,dwell,urgent\nWard 1,1.5,"-2,000.5",3 min,yes\n', b"csep=;\nid;East;North\n7;1,5;2e1"]
    settings = b"image: map\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
    for mode, kind in (("L", "PPM"), ("L", "PNG"), ("RGBA", "PNG"), ("P", "BMP")):
        Image.radial_gradient("L").resize((12, 12)).convert(mode).save(image := io.BytesIO(), kind)
        seeds.append(b"m" + settings + b"\0" + image.getvalue())

    def read(data):
        kind, content = data[:1], data[1:]
        if kind == b"c":
            read_places(written("input.csv", content))
        elif kind == b"m":
            written("map", content.partition(b"\0")[2])
            read_map(written("input.yaml", content.partition(b"\0")[0]))
        else:
            file = written("input.uvl" if kind == b"u" else "input.model", content)
            convert(file, Path("output.mission"), fixed=len(data) % 8 == 0)

    return read, seeds


def middleware():
    """The seeds are lines of a real run. Commands go to mirrored robots, which check them and do nothing."""
    from support import load

    from teamsmith.algorithm.robot import ORDERS
    from teamsmith.middleware import commands, forms, remote
    from teamsmith.middleware.interpreter import Interpreter
    from teamsmith.middleware.recording import read_recording
    from teamsmith.middleware.session import Session
    from teamsmith.support.errors import ProgramError

    mission = load(
        """world { sites rooms { r1 at (4, 0) m }   charger dock at (0, 2) m { rate 9 W } }
        robot a : Rover at (0, 0) m { battery { capacity 99 J }   power { idle 0 W } }   param gain in {1, 2}
        variable note   behaviour quiet { uses note }   goal work = visit(rooms)   goal done = return_home(a) after work
        metric far = gain * a.distance   metric share = work.completed / work.total""",
        """def on_start(self):
        import numpy
        a, (site,) = self.robots[0], self.sites
        a.visit(site); a.follow([(1, 1), site]); a.wait(1); a.charge(); a.go_home(); a.alert_below(5)
        for data in (site, self.chargers[0], a, a.home, {1: (2.5, {3})}, numpy.eye(2), math.inf, {"k": [None]}):
            a.report("news", data); self.set_timer("t", 9, data=data); self.set_variable("note", data)
        a.roam(Shape(corners=((0, 0), (1, 0), (1, 1)))); self.cancel_timer("t"); self.behaviours["quiet"].active = False
        a.set_velocity((1, 0)); a.stop()""",
    )
    mission.run(record="recordings")
    (file,) = Path("recordings").iterdir()
    start, lines = read_recording(file).start, file.read_bytes().splitlines(keepends=True)
    asks = [{"robot": "a"}, {"goal": "work"}, {"goal": "work", "field": "remaining"}, {"variable": "note"}]
    others = [*(commands.Ask(**ask) for ask in asks), commands.Subscribe(events=["timer"]), commands.Fail(error="no")]
    others += [commands.Ask(robot="a", to="r1")]
    kinds = forms.replies(ORDERS.values())
    others += [kinds["tell"](robot="a", topic="t"), kinds["set_altitude"](robot="a", altitude=1)]
    seeds = [line for line in lines if json.loads(line)["type"] in kinds] + list(map(bytes, others))
    seeds += [b"".join(lines), b"".join(lines[:2] + lines[-1:])]
    facts = {"robot": start.robots[0].model_dump(), "goal": start.goals[0].model_dump()}

    def answer(ask):
        if ask.to:
            return {"route": [], "distance": None, "time": None}
        return None if ask.variable else facts["robot"] if ask.robot else facts["goal"][ask.field]

    def read(data):
        if b'"recording"' in data[:40]:
            mission.rescore(written("input.jsonl", data))
            return
        session, algorithm = Session(start, bytes, answer), remote.RemoteAlgorithm()
        vars(algorithm).update(robots=list(session.robots.values()), sites=start.world.sites, goals=session.goals)
        vars(algorithm).update(chargers=start.world.chargers, behaviours=session.behaviours, _teamsmith_context=session)
        replies = [bytes(commands.Ready(protocol=1)), *data.splitlines(), bytes(commands.Done(turn=0))]
        algorithm._channel = Mock(receive_line=iter(replies).__next__, failure=ProgramError)
        algorithm._interpreter = Interpreter(algorithm, start)
        algorithm._take_turn(start)

    return read, seeds


def written(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def mutator(seeds):
    """Most changes of a byte end at the parser. Changes of a word or a line reach what lies behind it."""
    words = sorted({word for seed in seeds for word in TOKEN.findall(seed)})
    lines = [line for seed in seeds for line in seed.splitlines(keepends=True)]

    def mutate(data, most, seed):
        dice = random.Random(seed)
        by_line = dice.random() < 0.3
        parts = data.splitlines(keepends=True) if by_line else TOKEN.findall(data)
        if dice.random() < 0.25 or not (places := [n for n, part in enumerate(parts) if by_line or part[:1] > b" "]):
            return atheris.Mutate(data, most)
        at = dice.choice(places)
        other = dice.choice(dice.choice([parts, lines if by_line else words]))
        if numbers := (
            [n for n in places if re.fullmatch(rb'"?-?[0-9.]+"?', parts[n])] if dice.random() < 0.35 else []
        ):
            parts[at] = re.sub(rb"-?[0-9.]+", dice.choice(EXTREMES), parts[at := dice.choice(numbers)])
        else:
            parts[at] = dice.choice([other, other, other + b" " + parts[at], b""])
        return b"".join(parts)[:most]

    return mutate


class Hang(BaseException):
    """Not an Exception, so that nothing on its way takes it for a failure of users' code."""


def hang(*_):
    raise Hang


def main(target, seconds, folder):
    corpus, faults = folder / target / "corpus", folder / target / "faults"
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, hang)
    if target == "middleware":  # the kernel makes its seeds, and numba cannot compile instrumented code
        import teamsmith.simulators.embedded.physics  # noqa: F401
    with atheris.instrument_imports(include=["teamsmith"] if seconds else ["none"]):
        from teamsmith.support.errors import TeamsmithError

        read, seeds = {"models": models, "importers": importers, "middleware": middleware}[target]()
    seen = set()

    def attempt(data):
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            with suppress(TeamsmithError):
                LEAVES_THE_FOLDER.search(data.replace(b'"//@', b"")) or read(data)
        except (Exception, Hang) as fault:
            ours = [frame for frame in traceback.extract_tb(fault.__traceback__) if "teamsmith" in frame.filename]
            name = f"{type(fault).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
            if name not in seen:
                seen.add(name)
                (faults / name).write_bytes(data)
                print(f"FAULT {faults / name}\n{traceback.format_exc(-6)[-2000:]}", file=sys.stderr)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    corpus.mkdir(parents=True, exist_ok=True)
    faults.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_bytes(seed)
    if seconds:
        options = [f"-max_total_time={seconds}", "-max_len=20000", "-rss_limit_mb=0", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], str(corpus), *options], attempt, custom_mutator=mutator(seeds))
        atheris.Fuzz()
    saved = [file.read_bytes() for file in (*faults.iterdir(), *corpus.iterdir())]
    for data in saved:
        attempt(data)
    print(f"{len(saved):,} inputs, {len(seen)} distinct faults")
    sys.exit(bool(seen))


if __name__ == "__main__":
    kept = Path(sys.argv[3] if sys.argv[3:] else Path(tempfile.gettempdir(), "teamsmith-fuzzing")).resolve()
    (kept / sys.argv[1] / "work").mkdir(parents=True, exist_ok=True)
    with chdir(kept / sys.argv[1] / "work"):
        main(sys.argv[1], int(sys.argv[2]), kept)
