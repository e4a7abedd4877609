"""Time and peak memory of `teamsmith check` on long models, which should grow in step with their length."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINES = (2_500, 5_000, 10_000, 20_000)
TIMES = 3


def building(lines):
    """Rooms on a grid, each with a site and three walls."""
    rooms = [(n, 6 * (n % 70), 6 * (n // 70)) for n in range((lines - 12) // 4)]
    walls = "".join(
        f"    wall from ({x}, {y}) m to ({x + 6}, {y}) m {{ thickness 0.2 m }}\n"
        f"    wall from ({x}, {y}) m to ({x}, {y + 2.5}) m\n"
        f"    wall from ({x}, {y + 3.5}) m to ({x}, {y + 6}) m\n"
        for _, x, y in rooms
    )
    sites = "".join(f"      room{n} at ({x + 3}, {y + 3}) m\n" for n, x, y in rooms)
    return f"""mission building {{
  duration 8 h
  world {{
{walls}    sites rooms {{
{sites}    }}
  }}
  type Cart {{ drive {{ speed 1 m/s }} }}
  choose 1..2 {{ robot a : Cart at (1.5, 1.5) m   robot b : Cart at (4.5, 1.5) m }}
  goal service = visit(rooms) {{ dwell 30 s }}
  require service.completed == service.total
  minimize service.time
}}
"""


def fleet(lines):
    """Robots of twenty types, each with parts to choose and a constraint on them."""
    types = "".join(
        f"  type Model{n} {{\n    cost {900 + 50 * n}\n    drive {{ speed {1 + n / 10:g} m/s   turn_rate 90 deg/s }}\n"
        f"    power {{ idle {4 + n} W   travel 20 J/m }}\n  }}\n"
        for n in range(20)
    )
    robots = "".join(
        f"""  optional robot r{n} : Model{n % 20} at ({2 * (n % 50)}, {2 * (n // 50)}) m facing 90 deg {{
    choose 1 {{
      battery small {{ capacity {20 + n % 7} Wh   cost 80 }}
      battery large {{ capacity {60 + n % 11} Wh   cost 200 }}
    }}
    optional sensor camera : Camera
    radio {{ range {30 + n % 13} m }}
    property payload = {1 + n % 5} kg
  }}
  constraint r{n}.camera implies r{n}.large
"""
        for n in range((lines - 110) // 10)
    )
    return f"""mission fleet {{
  duration 1 h
  type Camera : sensor {{ range 5 m   draw 2 W   cost 150 }}
{types}{robots}  world {{ objects litter {{ can at (-5, -5) m }} }}
  goal search = discover(litter)
  metric left = min(team.energy) in Wh
  require sum(team.payload) >= 10 kg
  minimize cost
  maximize left
}}
"""


def measure(model):
    """Seconds, seconds of CPU and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "teamsmith", "check", model], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{model} failed")
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def report(name, model):
    seconds, cpu, megabytes = map(statistics.median, zip(*(measure(model) for _ in range(TIMES)), strict=True))
    print(f"{name:24} {seconds:7.2f}  {cpu:11.2f}  {megabytes:7.0f}", flush=True)


def main():
    print(f"{'model':24} seconds  CPU seconds  peak MB")
    report("healthcare", "healthcare")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "long.mission")
        for shape in (building, fleet):
            for lines in LINES:
                model.write_text(shape(lines))
                report(f"{shape.__name__}, {lines:,} lines", model)


if __name__ == "__main__":
    main()
