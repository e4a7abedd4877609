"""The manual's examples run, and its tables are complete."""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT

import teamsmith
from teamsmith.dsl.syntax.vocabulary import FORMS
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.connecting import MEASURES, OVER_TIME
from teamsmith.model.mission import SETTLED_TYPES
from teamsmith.model.properties import slots
from teamsmith.model.units import UNITS

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
COMMAND = re.compile(r"^teamsmith (.*)$", re.MULTILINE)
# Other programs, a change to the user's shell, a file of the reader's own, or many minutes.
NEEDS_MORE = re.compile(r"--simulator|--scheduler|--install|ward\.m|team\.m|cart\.|missions/|explore survivability")


def examples():
    """Each model or script, with the files that follow it: blocks whose first line is a comment with a file name."""
    found = {}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(r"^```(mission|python|csv)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if named := re.match(r"# (\w+\.\w+)\n", block[2]):
                list(found.values())[-1][2][named[1]] = block[2][named.end() :]
            elif not re.match(r"# \w+/\w+\.\w+\n", block[2]):  # such a file is for the page's commands
                found[f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}"] = (block[1], block[2], {})
    return [pytest.param(*example, id=place) for place, example in found.items()]


@pytest.mark.parametrize(("language", "text", "files"), examples())
def test_example(language, text, files):
    for name, content in files.items():
        Path(name).write_text(content, encoding="utf-8")
    if language == "python":
        exec(text, {})
        return
    if not re.search(r"^mission \w+", text, re.MULTILINE):
        text = f"mission example {{ duration 60 s\n{text}}}"
    if not re.search(r"^\s*algorithm ", text, re.MULTILINE):
        text = text.rstrip()[:-1] + 'algorithm idle = "algorithms.py:Idle" }'
    Path("example.mission").write_text(text, encoding="utf-8")
    mission = teamsmith.load("example.mission")
    mission.generate("python")
    ranking = mission.explore(workers=1).rank()
    assert ranking.entries and not [entry.error for entry in ranking.entries if entry.error]
    assert ranking.best


@pytest.mark.parametrize(
    "page", [page for page in PAGES if COMMAND.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_commands(page, cli):
    """A `diff` block edits the file that it names, and a `text` block is part of what was printed before it."""
    printed = None
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if named := re.match(r"# ([\w/]+\.\w+)\n", text):
            Path(named[1]).parent.mkdir(exist_ok=True)
            Path(named[1]).write_text(text[named.end() :], encoding="utf-8")
        elif language == "diff":
            apply(text)
        elif language == "text" and printed:
            assert [line for line in text.splitlines() if line.strip() not in printed] == []
        printed = None
        for command in COMMAND.findall(text) if language == "sh" else ():
            arguments = shlex.split(command, comments=True)
            if NEEDS_MORE.search(command):
                assert cli(*arguments, "--help").code == 0, command  # which still refuses an unknown option
                printed = None
                continue
            if "yard" in command and arguments[0] != "new" and not Path("yard").exists():
                cli("new", "yard"), cli("explore", "yard")
            done = cli(*arguments)
            assert done.code in (0, 3), f"{command}\n{done.err}"
            printed = (printed or "") + done.out


def apply(diff):
    header, *lines = diff.splitlines(keepends=True)
    file = Path(header.removeprefix("--- ").strip())
    old, new = ("".join(line[1:] or line for line in lines if line[0] != mark) for mark in "+-")
    text = file.read_text(encoding="utf-8")
    assert not old or text.count(old) == 1, old
    file.write_text(text.replace(old, new) if old else text + new, encoding="utf-8")


def test_every_word_of_the_language_is_documented():
    holders = [*SETTLED_TYPES.values(), *(action.Options for action in ACTIONS.values())]
    words = {*FORMS, *UNITS, *ACTIONS, *(name for holder in holders for name in slots(holder))}
    words |= {name for action in ACTIONS.values() for name in action.results}
    words -= {when + name for when in OVER_TIME for name in MEASURES}
    words |= {*OVER_TIME}
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", MANUAL, re.DOTALL))
    assert words - {"site", "object"} - set(re.findall(r"\w+|[%°]", code)) == set()


def test_links_lead_somewhere():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
    assert set(PAGES[1:]) <= set(links)
