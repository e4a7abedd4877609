"""What a release has promised: programs that follow its manual keep working, and what it stored keeps opening.

Files in releases/ are never edited. A later release adds its own programs, and a study with
`python tests/test_release.py`.
"""

import importlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from manual import TAUGHT
from support import ROOT

import teamsmith
from teamsmith.model.run import RESULTS_VERSION

pytestmark = pytest.mark.slow

RELEASES = sorted((ROOT / "tests" / "releases").iterdir())
MODULES = ("teamsmith", "teamsmith.algorithm", "teamsmith.algorithm.toolbox", "teamsmith.extend")
PROGRAMS = sorted(program for release in RELEASES for program in release.glob("programs/*.py"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def exported():
    modules = map(importlib.import_module, MODULES)
    return {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}


def is_kept(old, new):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and is_kept(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def test_the_manual_teaches_every_exported_name():
    assert {name.rpartition(".")[2] for name in exported()} - TAUGHT == set()


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: f"{path.parent.parent.name}/{path.stem}")
def test_its_program_still_works(program, monkeypatch):
    shutil.copytree(program.parent.parent, ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    ended = subprocess.run([sys.executable, program.name], cwd="programs", capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


@each_release
def test_its_commands_still_work(release, cli):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    for line in Path("programs/commands.txt").read_text(encoding="utf-8").splitlines()[1:]:
        result = cli(*line.removeprefix("!").split())
        is_refused = line.startswith("!")
        assert result.code == (2 if is_refused else 0) and "Usage:" not in result.err, f"{line}\n{result.err}"


@each_release
def test_its_study_opens_whole_without_its_model(release, cli):
    shutil.copy(release / "sample.study", ".")
    for command in ("export", "rank"):
        stored = json.loads((release / f"{command}.json").read_text(encoding="utf-8"))
        if command == "rank":
            stored.pop("notice", None)  # which now says that the model is missing
        assert is_kept(stored, cli(command, "sample.study", "--json").json)
    assert cli("explain", "sample.study", "--json").json["cheapest"] and cli("report", "sample.study").code == 0
    assert Path("sample.study").read_bytes() == (release / "sample.study").read_bytes()


@each_release
def test_its_study_is_ranked_explained_reported_replayed_and_resumed(release, cli):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    stored = json.loads(Path("rank.json").read_text(encoding="utf-8"))["ranking"]
    ranked = cli("rank", "sample.study", "--json")
    assert {each["design"] for each in ranked.json["ranking"]} == {each["design"] for each in stored}
    runs = json.loads(Path("export.json").read_text())
    is_older = runs[0].get("results_version", 1) < RESULTS_VERSION
    assert (ranked.json["best"], ranked.json["stale"]) == (stored[0]["design"], is_older)
    assert ("older results version" in ranked.err) == is_older
    assert cli("explain", "sample.study", "--json").json["untried_changes"] == 0
    assert cli("report", "sample.study", "--replay").code == 0 and 'id="scene"' in Path("sample.html").read_text()
    assert cli("replay", "sample.study").code == 0
    assert Path("sample.study").read_bytes() == (release / "sample.study").read_bytes()
    resumed = cli("explore", "sample.mission", "--final-repeats", 0, "--json")
    assert ("20 stored runs kept" if is_older else "0 new runs, 20 reused") in resumed.err
    assert (resumed.json["best"], resumed.json["stale"]) == (ranked.json["best"], False)
    exported = cli("export", "sample.study", "--superseded", "--json").json
    assert is_kept(runs, [run for run in exported if run.get("superseded", False) == is_older])


@pytest.mark.parametrize(
    ("file", "old", "new"), [("sample.mission", "(6, 0)", "(7, 0)"), ("algorithms.py", "def ", "x = 1\n    def ")]
)
def test_a_study_of_format_1_knows_that_its_model_has_changed(cli, file, old, new):
    shutil.copytree(ROOT / "tests" / "releases" / "0.1.0", ".", dirs_exist_ok=True)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert "changed since these runs" in cli("replay", "sample.study").err


def test_a_password_in_a_study_of_format_1_is_masked(cli):
    shutil.copytree(ROOT / "tests" / "releases" / "0.1.0", ".", dirs_exist_ok=True)
    url = "https://bob:FAKEPW123@planner.invalid/"
    with closing(sqlite3.connect("sample.study")) as connection, connection:
        connection.execute("UPDATE designs SET choices = json_set(choices, '$.parameters.key', ?)", [url])
        connection.execute("UPDATE facts SET value = json_set(value, '$.key', ?) WHERE name = 'settings'", [url])
    shown = [cli(command, "sample.study", "--json").out for command in ("rank", "export", "explain")]
    assert all("bob:***@" in text and "FAKEPW123" not in text for text in shown)
    cli("explore", "sample.mission", "--final-repeats", 0)
    assert b"FAKEPW123" not in Path("sample.study").read_bytes()
    assert len(cli("export", "sample.study", "--superseded", "--json").json) == 40


@pytest.mark.parametrize("with_model", [True, False])
def test_a_noisy_study_of_format_1_gets_verdicts_from_its_runs(cli, with_model):
    shutil.copytree(ROOT / "tests" / "releases" / "0.1.0", ".", dirs_exist_ok=True)
    if not with_model:
        Path("noisy.mission").unlink()
    result = cli("rank", "noisy.study", "--json")
    verdicts = {each["parameters"]["pace"]: (each["verdict"], each["runs"]) for each in result.json["ranking"]}
    assert verdicts == {1: ("met", 90), 2: ("undecided", 30), 0.2: ("missed", 90), 0.1: ("missed", 90)}
    assert (result.code, result.json["stale"]) == (0, True)


def test_a_settled_study_of_format_2_keeps_its_finalist_prices_and_trace(cli):
    shutil.copy(ROOT / "tests/releases/0.2.0/noisy.study", ".")
    best = cli("rank", "noisy.study", "--json").json["ranking"][0]
    assert (best["parameters"], best["verdict"], best["finalist"]) == ({"pace": 1}, "met", True)
    assert cli("explain", "noisy.study", "--json").json["best"]["items"]
    assert cli("report", "noisy.study").code == 0 and 'id="scene"' in Path("noisy.html").read_text()


def test_writing_to_a_study_of_format_1_upgrades_it_and_loses_nothing(cli):
    shutil.copytree(ROOT / "tests" / "releases" / "0.1.0", ".", dirs_exist_ok=True)
    before = cli("export", "noisy.study", "--json").json
    assert cli("explore", "noisy.mission", "--json").json["ranking"][0]["parameters"] == {"pace": 1}
    after = cli("export", "noisy.study", "--superseded", "--json").json
    assert is_kept(before, [run for run in after if run.get("superseded")]) and len(before) == 300


if __name__ == "__main__":
    os.chdir(ROOT / "tests" / "releases" / teamsmith.__version__)  # which has both models and their code
    teamsmith.load("noisy.mission").explore()
    study = teamsmith.load("sample.mission").explore(final_repeats=0)
    study.export("export.json")
    Path("rank.json").write_text(json.dumps(study.rank().to_json()) + "\n", encoding="utf-8")
