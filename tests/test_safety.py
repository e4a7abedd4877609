"""No command loses a file or a run, leaks a password, or runs code unasked."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from support import load, needs_simulator, write

import teamsmith
from teamsmith.model.secrets import masked

pytestmark = pytest.mark.slow

BODY = (
    "robot a : Rover at (0, 0) m   world { dock at (9, 0) m }   goal g = visit(dock)   require g.met   minimize g.time"
)
GO = "def on_start(self): self.robots[0].visit(self.sites[0])"
MAP = "image: floor.png\nresolution: 1\norigin: [-5, -5, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2"
WRITERS = [("export",), ("export", "--format", "csv"), ("report",), ("replay",)]


def all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("with_errors", [False, True])
def test_no_file_that_the_model_reads_is_replaced_even_by_force(cli, with_errors):
    Path("tables").mkdir()
    inputs = {"rooms.csv": "name,x,y\nhall,3,3", "floor.yaml": MAP, "parts.txt": "", "tables/t": "1", "read.json": "1"}
    for name, text in inputs.items():
        Path(name).write_text(text)
    Image.new("L", (20, 20), 254).save("floor.png")
    write(
        BODY + ' world { map "floor.yaml"   sites rooms from "rooms.csv" }   data "tables"', GO + "; open('read.json')"
    )
    Path("m.mission").write_text('import "parts.txt"\n' + Path("m.mission").read_text())
    assert cli("explore", "m.mission").code == 0
    Path("m.mission").write_text(Path("m.mission").read_text() + "nonsense" * with_errors)
    Path("link.csv").symlink_to("rooms.csv")
    before = all_files()
    for name in (*inputs, "floor.png", "link.csv", "m.mission", "logic.py", "m.study"):
        result = cli("export", "m.study", "-o", name, "--force")
        assert result.code == 2 and "destroy" in result.err, name
    assert all_files() == before


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_only_a_file_as_teamsmith_wrote_it_is_replaced_unless_forced_and_its_mode_is_kept(cli, command):
    load(BODY, GO).explore()
    out, arguments = Path("out.txt"), (command[0], "m.study", *command[1:], "-o", "out.txt")
    assert cli(*arguments).code == 0 and cli(*arguments).code == 0
    ours = out.read_bytes()
    for text in (
        b"<h1>My own notes</h1>",
        b"design,algorithm\n",
        ours + b"a note of mine\n",
        ours.replace(b"\n", b"\r\n"),
        ours.replace(b"embedded", b"my notes"),
    ):
        out.write_bytes(text)
        out.chmod(0o600)
        result = cli(*arguments)
        assert result.code == 2 and "--force" in result.err and out.read_bytes() == text
    assert cli(*arguments, "--force").code == 0 and out.read_bytes() == ours
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_generate_replaces_an_edited_file_only_by_force_and_never_the_models_code(cli):
    load(BODY, GO).generate("gazebo", "out")
    Path("out/world.sdf").write_text("mine")
    assert load(BODY, GO).generate("gazebo", "out").files[Path("out/world.sdf")] == "kept"
    assert cli("generate", "m.mission", "--target", "gazebo", "-o", "out", "--force").code == 0
    assert "<sdf" in Path("out/world.sdf").read_text()
    assert cli("generate", "m.mission", "--target", "python", "--force", "--json").json["files"] == {"logic.py": "kept"}


def test_no_recording_is_replaced_and_none_is_kept_twice():
    for pace in (1, 2, 1, 2):
        load(BODY.replace(": Rover at (0, 0) m", f"at (0, 0) m {{ drive {{ speed {pace} m/s }} }}"), GO).run(record="r")
    recordings = sorted(Path("r").iterdir())
    assert sorted(teamsmith.load("m.mission").rescore(each).readings["g.time"] for each in recordings) == [4.5, 9]


def test_a_failed_attempt_is_kept_and_makes_its_design_unstable(cli):
    write(BODY, GO + "; assert os.path.exists('ready'), 'rare crash'")
    assert [cli("explore", "m.mission").code for _ in range(2)] == [3, 3]
    Path("ready").touch()
    result = cli("explore", "m.mission")
    assert "It is unstable" in result.out and "rare crash" in result.out
    (flag,) = cli("rank", "m.study", "--json").json["ranking"][0]["flags"]
    assert (flag["kind"], flag["seed"]) == ("unstable", 0)
    runs = cli("export", "m.study", "--superseded", "--json").json
    assert [(run["status"], "superseded" in run) for run in runs] == [("ok", False), ("failed", True)]


def test_a_crash_that_an_edit_has_mended_makes_nothing_unstable():
    Path("helper.py").write_text("import os\ndef act(): os._exit(1)")
    mission = load(BODY, "import helper\n" + GO + "; self.helper.act()")
    assert mission.explore().rank().failed_count == 1
    Path("helper.py").write_text("def act(): pass")
    assert mission.explore().rank().best.flags == ()


@needs_simulator("ns2")
def test_a_confirmation_stays_while_its_own_design_is_unchanged(cli):
    code = "from teamsmith.algorithm import Onboard\nclass A(Onboard): x = 1\nclass B(Onboard): y = 1\n"
    radios = "robot a at (0, 0) m { radio { range 9 m } }   robot b at (5, 0) m { radio { range 9 m } }"
    write(radios + ' choose 1 { algorithm one = "c.py:A" by team   algorithm two = "c.py:B" by team }', duration="1 s")

    def confirmed_after(text):
        Path("c.py").write_text(text)
        cli("explore", "m.mission")
        return [run["algorithm"] for run in cli("export", "m.study", "--json").json if run["simulator"] == "ns2"]

    assert confirmed_after(code) == [] and cli("confirm", "m.study", "--simulator", "ns2").code == 0
    assert confirmed_after(code.replace("y = 1", "y = 2")) == ["one"]
    assert sorted(confirmed_after(code)) == ["one", "two"]


def test_another_model_cannot_take_over_a_study(cli):
    write(BODY, GO)
    for folder, place in (("a", "9"), ("b", "8")):
        Path(folder).mkdir()
        Path(folder, "m.mission").write_text(Path("m.mission").read_text().replace("(9,", f"({place},"))
        shutil.copy("logic.py", folder)
    cli("explore", "a")
    before = Path("m.study").read_bytes()
    for arguments in (["b"], ["b", "--force"], ["m.mission"]):
        result = cli("explore", *arguments)
        assert result.code == 2 and "another model, a/m.mission" in result.err
    Path("a").rename("moved")
    assert "give --force" in cli("explore", "b").err and Path("m.study").read_bytes() == before
    assert "0 new runs" in cli("explore", "moved").err
    shutil.rmtree("moved")
    assert "1 stored run kept" in cli("explore", "b", "--force").err


def test_a_read_only_folder_is_named_as_the_cause(cli, monkeypatch):
    load(BODY, GO).explore()
    # Root may write anywhere, so the system's answer is stood in for.
    monkeypatch.setattr(os, "access", lambda path, mode, **options: mode != os.W_OK or not Path(path).is_dir())
    for study in ("m.study", "new.study"):
        result = cli("explore", "m.mission", "--study", study)
        assert result.code == 2 and f"the folder {Path.cwd()} is read-only" in result.err
    assert cli("rank", "m.study").code == 0


def test_a_damaged_record_is_named(cli):
    load(BODY, GO).explore()
    with closing(sqlite3.connect("m.study")) as connection, connection:
        connection.execute("UPDATE facts SET value = json_set(value, '$.searches', 7) WHERE name = 'history'")
    result = cli("rank", "m.study")
    assert result.code == 2 and "is damaged: at 'History.searches'" in result.err


def test_exports_name_every_unit_and_their_seeds_survive_javascript(cli):
    ranges = "param cap in {20 Wh}   condition pause in {2 min}   metric paused = pause in min"
    write(f"{ranges}   robot a at (0, 0) m   minimize machine.cpu_time", "")
    cli("explore", "m.mission", "--seed", 2**53, "--repeats", 2, "--final-repeats", 0)
    runs = json.loads(cli("export", "m.study").out, parse_int=float)
    assert [int(run["seed"]) for run in runs] == [2**53, 2**53 + 1]
    units = {"cap": "J", "pause": "s", "paused": "min", "wall_time": "s", "cpu_time": "s", "memory": "B"}
    assert runs[0]["units"] == units and (runs[0]["parameters"], runs[0]["conditions"]) == (
        {"cap": 72e3},
        {"pause": 120},
    )
    assert "; ".join(map(": ".join, units.items())) in cli("export", "m.study", "--format", "csv").out


def test_reading_a_study_runs_none_of_the_models_code(cli):
    more = ' param p in 1..3   world { layout l = "logic.py:lay" }   metric x = "logic.py:lay"()   require p >= 1'
    write(BODY + more + "   minimize p", GO)
    Path("logic.py").write_text(Path("logic.py").read_text() + "\nopen('RAN', 'w')\ndef lay(it): return 1\n")
    cli("explore", "m.mission")
    Path("RAN").unlink()
    commands = [(name, "m.study") for name in ("rank", "explain", "export", "report")]
    commands += [(name, "m.mission") for name in ("check", "space", "format")]
    assert {cli(*command).code for command in commands} == {0} and 'id="scene"' in Path("m.html").read_text()
    Path("m.mission").write_text(Path("m.mission").read_text().replace("p >= 1", "p >= 2"))
    assert "report --replay" in cli("report", "m.study").err and 'id="scene"' not in Path("m.html").read_text()
    assert not Path("RAN").exists()
    assert cli("report", "m.study", "--replay").code == 0 and 'id="scene"' in Path("m.html").read_text()
    assert "logic.py for the layout l" in cli("generate", "m.mission", "--target", "gazebo").err


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see https://bob:pw@host/a@b now", "see https://bob:***@host/a@b now"),
        ("amqp://me@firm.example:p@ss:1@host:5672", "amqp://me@firm.example:***@host:5672"),
        ("redis://:a/b#c@d@host/e", "redis://:***@host/e"),
        ("stomp://bob:2024#secret@host", "stomp://bob:***@host"),
        ("docker://planner:v1@sha256:ab", "docker://planner:v1@sha256:ab"),
        (json.dumps(["ftp://zoë:pä\\ß@host", "x@y"]), json.dumps(["ftp://zoë:***@host", "x@y"])),
        ("https://host/x?user=a&Password=b/c&n=1", "https://host/x?user=a&Password=***&n=1"),
        *(
            (text, text)
            for text in ("http://host:80/a@b", "http://[::1]:80/a@b", "ws://host:1 a@b", "ssh://me@host:22")
        ),
    ],
)
def test_passwords_in_urls_are_masked_and_nothing_else(text, shown):
    assert masked(text) == shown


@pytest.mark.parametrize("declared", ['const key = ""', 'param key in {"", "a"}', 'condition key in {"", "a"}'])
def test_a_password_reaches_the_algorithm_and_nothing_that_is_stored_or_shown(cli, declared):
    code = """
        url: str
        def on_start(self):
            password = self.url.partition("@")[0].rpartition(":")[2]
            assert password[::-1] == "321WPEKAF"
            self.robots[0].visit(self.sites[0])
            if self.parameters["p"] == 2: raise ValueError(f"{password} is refused at {self.url}")
    """
    write(f'{BODY}   param p in 1..2   {declared}   algorithm go = "logic.py:Only" {{ url key }}', code)
    setting = ("--set", "key=https://bob:FAKEPW123@planner.invalid/")
    results = [cli("explore", "m.mission", *setting, "--record", "r"), cli("run", "m.mission", *setting, "--json")]
    results += [cli("generate", "m.mission", *setting, "--target", each, "-o", each) for each in ("middleware", "uvl")]
    results += [cli(command, "m.study") for command in ("rank", "explain", "export", "report")]
    assert {each.code for each in results} == {0} and "*** is refused at https://bob:***@" in results[0].err
    assert not any("FAKEPW123" in each.out + each.err or "stale" in each.err for each in results)
    assert [path for path, content in all_files().items() if b"FAKEPW123" in content] == []


@pytest.mark.parametrize("code", ["command: sh p.sh", "logic.py:Only"])
def test_the_brokers_password_is_kept_from_programs_and_algorithms(cli, monkeypatch, code):
    monkeypatch.setenv("TEAMSMITH_BROKER_PASSWORD", "FAKEPW123")
    Path("p.sh").write_text("env > seen; echo found FAKEPW123 elsewhere >&2; exit 1")
    write(
        f'{BODY}   algorithm go = "{code}"', "def on_start(self): os.system('env > seen'); raise OSError('FAKEPW123')"
    )
    assert cli("explore", "m.mission").code == 3 and "PATH=" in Path("seen").read_text()
    assert b"FAKEPW123" not in Path("seen").read_bytes() + Path("m.study").read_bytes()
    assert os.environ["TEAMSMITH_BROKER_PASSWORD"] == "FAKEPW123"
