"""Runs the main job outside the checkout, from a wheel built from the sdist and from the local git URL."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def call(*command, cwd):
    environment = {**os.environ, "TEAMSMITH_CACHE": str(cwd / "cache")}
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


def main_job(teamsmith, folder):
    counts = json.loads(call(teamsmith, "space", "healthcare", "--json", cwd=folder).stdout)
    assert counts == {"configurations": 60, "designs": 120, "exact": True}, counts
    explored = call(teamsmith, "explore", "healthcare", "--json", cwd=folder)
    assert "Compiling" in explored.stderr, explored.stderr
    ranking = json.loads(explored.stdout)["ranking"]
    assert len(ranking) == 120 and ranking[0]["feasible"], ranking[0]
    call(teamsmith, "new", "yard", cwd=folder)
    assert "Compiling the simulator" not in call(teamsmith, "explore", "yard", cwd=folder).stderr
    assert "Compiling" not in call(teamsmith, "run", "yard", "--pick", "ada,bert", cwd=folder).stderr
    call(teamsmith, "report", "yard.study", cwd=folder)
    assert 'id="map"' in (folder / "yard.html").read_text(encoding="utf-8")
    call(teamsmith, "generate", "yard", "--target", "python", "-o", "stubs", cwd=folder)
    fleet = json.loads(call(teamsmith, "run", "warehouse", "--json", cwd=folder).stdout)
    assert fleet["status"] == "ok" and fleet["metrics"]["throughput"] > 0, fleet
    drones = json.loads(call(teamsmith, "run", "survey", "--json", cwd=folder).stdout)
    assert drones["status"] == "ok" and drones["metrics"]["time"] > 0, drones


def main():
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        call(sys.executable, "-m", "build", "--outdir", work, ROOT, cwd=work)  # builds the wheel from the sdist
        call(sys.executable, "-m", "venv", "venv", cwd=work)
        pip = work / "venv/bin/pip"
        for name, source in (("wheel", next(work.glob("*.whl"))), ("git", f"git+{ROOT.as_uri()}")):
            (work / name).mkdir()
            call(pip, "install", "--constraint", ROOT / "constraints.txt", source, cwd=work)
            main_job(work / "venv/bin/teamsmith", work / name)
            call(pip, "uninstall", "--yes", "teamsmith", cwd=work)
            print(f"The main job works from the {name} install.")


if __name__ == "__main__":
    main()
