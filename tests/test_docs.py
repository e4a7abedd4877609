"""The manual's examples run, and its tables are complete."""

import re
from pathlib import Path

import pytest
from support import ROOT

import teamsmith
from teamsmith.dsl.vocabulary import FORMS
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.connecting import MEASURES, OVER_TIME
from teamsmith.model.mission import SETTLED_TYPES
from teamsmith.model.properties import slots
from teamsmith.model.units import UNITS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def examples():
    """Each model or script, with the files that follow it: blocks whose first line is a comment with a file name."""
    found = {}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(r"^```(mission|python|csv)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if named := re.match(r"# (\w+\.\w+)\n", block[2]):
                list(found.values())[-1][2][named[1]] = block[2][named.end() :]
            else:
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
