"""Tries each limit in the manual under a memory cap: at it the command must work, and past it name the cause.

`python benchmarks/limits.py [WORD ...]` makes only the trials whose names have one of the words.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir
from pathlib import Path

from PIL import Image

from teamsmith.explorer.cluster.bundle import MOST_BYTES
from teamsmith.model import limits

CAP = 4 << 30  # of address space, as with `ulimit -v`
PATIENCE_SECONDS = 120
FEWER_PACKETS = limits.PACKETS // 50
ONE = "robot a : Rover at (-5, -5) m\n"
CHECK, RUN, EXPLORE = "check m.mission", "run m.mission", "explore m.mission --workers 1"
PEER = """import json
print('{"type": "ready", "protocol": 1}')
%s
while True:
    print(json.dumps({"type": "done", "turn": json.loads(input())["turn"]}), flush=True)
"""


def model(body, command=CHECK, code="pass", base="Algorithm", duration="10 s", before=""):
    """Writes the model, and gives the arguments for Python."""
    Path("own.py").write_text(f"from teamsmith.algorithm import *\nclass Own({base}):\n    {code}\n")
    robots = "" if base == "Algorithm" else "by team"
    algorithm = "" if "algorithm " in body else f'algorithm own = "own.py:Own" {robots}'
    rover = "type Rover { drive { speed 1 m/s } }"
    Path("m.mission").write_text(f"{before}mission m {{ duration {duration}\n{rover}\n{body}\n{algorithm}\n}}\n")
    return ["-m", "teamsmith", *command.split()]


def each(pattern, count):
    return "".join(pattern.format(n=n, next=n + 1, x=3 * (n % 500), y=3 * (n // 500)) + "\n" for n in range(count))


def padded(file, size):
    with Path(file).open("a") as text:
        text.write("\n" * (size - text.tell()))


def long_file(size):
    arguments = model(each("# Note {n}", size // 14 - 20))
    padded("m.mission", size)
    return arguments


def tokens(count):
    """The rest of the model has 32. A formula costs the most for each."""
    thirds, left = divmod(count - 32, 3)
    return model(f"param p in 1 .. 2   metric x = sum({'p+p,' * thirds}{'p,' * left}p)")


def const_terms(count):
    return model(f"{ONE}param p in 1..2   const c = sum({', '.join(['p'] * (count - 1))})   minimize c", EXPLORE)


def imports(count, nested=False):
    for n in range(count):
        Path(f"{n}.mission").write_text(f'import "{n + 1}.mission"' if nested and n + 1 < count else f"const c{n} = 1")
    return model("", before=each('import "{n}.mission"', 1 if nested else count))


def cycle(length):
    arguments = imports(2, nested=True)
    Path("1.mission").write_text('import "0.mission"' * length)
    return arguments


def places(count, size=0):
    Path("p.csv").write_text("x,y\n" + each("{x},{y}", count))
    padded("p.csv", size)
    return model(ONE + 'world { sites all from "p.csv" }', RUN)


def fleet(count, parts="", more="", command=RUN, **options):
    depot = "world { region depot = rectangle((0, 0) m, (900, 900) m) }"
    return model(f"{depot}   robot r[{count}] : Rover in depot {{ {parts} }}\n{more}", command, **options)


def victims(cases):
    more = "condition c in 1..1000   fault f { fail any 1 of r at 1 s }   minimize cost"
    return fleet(-(-cases // 1000), more=more, command=EXPLORE)


def driving(seconds):
    code = "def on_start(self): self.robots[0].go_to((1e7, 0))"
    return model(ONE + "time_step 0.1 s", RUN, code, duration=f"{seconds} s")


def occupancy(width, height, solid=()):
    image = Image.new("L", (width, height), 254)
    for box in solid:
        image.paste(0, box)
    image.save("map.png")
    settings = "resolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2"
    Path("map.yaml").write_text(f"image: map.png\n{settings}")
    return model('world { map "map.yaml" }')


def stripes(edges):
    """The border has 8,000 edges, and each stripe 2,000."""
    return occupancy(2000, 2000, [(9, 8 * n + 8, 1007, 8 * n + 10) for n in range(-(-edges // 2000) - 4)])


def specks(outlines):
    spots = ((9 + 9 * (n % 70), 9 + 9 * (n // 70)) for n in range(outlines - 1))
    return occupancy(700, 700, [(x, y, x + 3, y + 3) for x, y in spots])


def sensed(pairs):
    objects = each("o{n} at ({x}, {y}) m", -(-pairs // 1000))
    return fleet(1000, "sensor eye { range 1 m }", f"world {{ objects all {{ {objects} }} }}")


def group(size):
    """Its members times one more than the most that it allows."""
    return model(f"choose {-(-size // 2000) - 1} {{ {each('option o{n}', 2000)} }}")


def diagram(nodes):
    """Each group takes just under a million."""
    groups = (f"choose 999 {{ {each(f'option g{group}_{{n}}', 1998)} }}" for group in range(-(-nodes // 10**6)))
    return model("\n".join(groups))


def designs(count, command):
    return model(f"{ONE}param p in 1..{-(-count // 1000)}   param q in 1..{min(count, 1000)}   minimize p", command)


def too_many_designs(count):
    """A range has at most 1,000 values."""
    arguments = designs(min(count, 10**6), f"{EXPLORE} --strategy exhaustive")
    if count > 10**6:
        Path("m.mission").write_text(Path("m.mission").read_text().replace("minimize", "optional option o   minimize"))
    return arguments


def bundle(size):
    model(ONE + 'data "big"')
    Path("big").write_bytes(bytes(size - Path("own.py").stat().st_size))
    pack = "from teamsmith.explorer.cluster.bundle import pack"
    return [
        "-c",
        f"import teamsmith\n{pack}\npack(teamsmith.load('m.mission')._evaluator('embedded'))",
    ]


def peer(says):
    Path("peer.py").write_text(PEER % says)
    return model(f"{ONE}algorithm own = \"command: '{sys.executable}' peer.py\"", RUN)


def message(size):
    start = '{"type": "set_timer", "name": "t", "delay": 1, "data": [0'
    return peer(f"print(('{start}' + ',0' * {size // 2 - 50}).ljust({size - 2}) + ']}}')")


def packets(count, steps=1):
    """One robot sends them, in equal shares over the steps."""
    code = f"""left = {count}
    def on_start(self): self.set_timer("t", 0.1, repeat=True)
    def on_timer(self, event):
        for _ in range(share := min(self.left, {-(-count // steps)})): self.broadcast("p")
        self.left -= share"""
    return model("robot a : Rover at (0, 0) m { radio { range 9 m } }", RUN, code, "Onboard", f"{steps / 10 + 1} s")


def items(count):
    goal = "goal keep = preserve(team) { every 1 s   size 1 B   survivability 50 % }"
    return fleet(100, "radio { range 1 m }", goal, duration=f"{-(-count // 100)} s")


def events(count):
    code = f"""left = {count}
    def on_start(self): self.set_timer("t", 1)
    def on_timer(self, event):
        self.left -= 1
        if self.left: self.set_timer("t", 0)"""
    return model(ONE, RUN, code)


def noisy(option):
    code = "def on_start(self): self.robots[0].go_to((self.rng.random(), 0))"
    return lambda n: model(f"{ONE}param p in 1..2   minimize a.distance", f"{EXPLORE} {option} {n}", code)


def swarm(count):
    code = f"def control(self, views): return [[0, 0]] * {count}"
    return fleet(count, "radio { range 50 m }", base="Swarm", code=code, duration="0.3 s")


def packets_in_a_run(count):
    """Under a lowered limit, since even the refusal takes minutes."""
    lowered = f"from teamsmith import cli; from teamsmith.model import limits; limits.PACKETS = {FEWER_PACKETS}"
    return ["-c", f"{lowered}; cli.main()", *packets(count, 100)[2:]]


# The name, the limit, what makes a trial of some size, and a smaller size where the limit itself takes many minutes.
TRIALS = (
    ("file bytes", limits.FILE_BYTES, long_file),
    ("tokens", limits.TOKENS, tokens),
    ("const terms", limits.CONST_TERMS, const_terms),
    ("imported files", limits.IMPORTED_FILES, imports),
    ("import depth", limits.NESTING, lambda n: imports(n, nested=True)),
    ("import cycles", 0, cycle),
    ("nested brackets", limits.NESTING, lambda n: model(f"const c = {'(' * (n - 1)}1{')' * (n - 1)}")),
    ("nested types", limits.NESTING, lambda n: model(each("type T{n} : T{next} {{ }}", n) + f"type T{n} {{ }}")),
    ("operators", limits.EXPRESSION_DEPTH, lambda n: model(f"{ONE}param p in 1..2   minimize p{' + p' * n}", EXPLORE)),
    ("elements", limits.ELEMENTS, lambda n: places(n - 4)),
    ("list bytes", limits.FILE_BYTES, lambda n: places(1000, n)),
    ("robots", limits.ROBOTS, fleet),
    ("choices", limits.CHOICES, lambda n: model(ONE + each("optional option o{n}", n), RUN)),
    ("parameter values", limits.PARAMETER_VALUES, lambda n: model(f"{ONE}param p in 1..{n}   minimize p", EXPLORE)),
    (
        "conditions",
        limits.CONDITION_CASES,
        lambda n: model(f"{ONE}condition c in 1..100   condition d in 1..{-(-n // 100)}   minimize cost", EXPLORE),
    ),
    ("victims", limits.CONDITION_CASES, victims),
    ("steps", limits.STEPS, lambda n: driving(n / 10)),
    ("distance", int(limits.COORDINATE_METRES), lambda n: model(f"robot a : Rover at ({n}, -{n}) m", RUN)),
    ("map cells", limits.MAP_CELLS, lambda n: occupancy(5000, -(-n // 5000))),
    ("map edges", limits.MAP_CELL_EDGES, stripes),
    ("map outlines", limits.MAP_OUTLINES, specks),
    ("sensor pairs", limits.WATCHED_PAIRS, sensed),
    ("group size", limits.DIAGRAM_NODES, group),
    ("diagram nodes", 2 * limits.DIAGRAM_NODES, diagram, 2_000_000),
    ("designs simulated", limits.LISTED_DESIGNS, too_many_designs, 5_000),
    ("designs listed", 100_000, lambda n: designs(n, "space m.mission --list")),
    ("cluster bytes", MOST_BYTES, bundle),
    ("message bytes", limits.MESSAGE_BYTES, message),
    (
        "commands",
        limits.COMMANDS_PER_EVENT,
        lambda n: peer(f"""print('{{"type":"stop","robot":"a"}}\\n' * {n - 1}, end="")"""),
    ),
    ("swarm robots", limits.SWARM_ROBOTS, swarm),
    ("packets at once", limits.PACKETS_AT_ONE_TIME, packets),
    ("packets in a run", FEWER_PACKETS, packets_in_a_run),
    ("data items", limits.DATA_ITEMS, items, 500_000),
    ("events", limits.EVENTS_AT_ONE_TIME, events),
    ("repeats", limits.REPEATS, noisy("--repeats"), 2_000),
    ("final repeats", limits.FINAL_REPEATS, noisy("--final-repeats"), 2_000),
    ("workers", limits.WORKERS, noisy("--workers"), 2),
)


def attempt(make, size):
    """The exit code, seconds, peak megabytes and the line with the error."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Path("printed").open("w+") as printed:
        command, started = [sys.executable, *make(size)], time.perf_counter()
        process = subprocess.Popen(command, stdout=printed, stderr=printed)
        impatience = threading.Timer(PATIENCE_SECONDS, os.kill, (process.pid, signal.SIGKILL))
        impatience.start()
        _, status, usage = os.wait4(process.pid, 0)
        impatience.cancel()
        printed.seek(0)
        errors = [line.strip() for line in printed if "error:" in line.lower()]
    return os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss / 1024, "".join(errors[:1])


def main(words):
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    print(f"{'limit':24} {'size':>11}  seconds  peak MB  outcome")
    wrong = 0
    for name, limit, make, *smaller in TRIALS:
        for size in (min([limit, *smaller]), limit + 1) if not words or set(words) & set(name.split()) else ():
            code, seconds, megabytes, error = attempt(make, size)
            right = code == 0 if size <= limit else code > 0 and "teamsmith failed" not in error
            wrong += not right
            outcome = f"{'' if right else 'WRONG, '}{f'exit {code}: {error[:150]}' if code else 'works'}"
            print(f"{name:24} {size:11,}  {seconds:7.1f}  {megabytes:7.0f}  {outcome}", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main(sys.argv[1:])
