"""The manual's examples run, its tables are complete, and its site works without a network."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from manual import COMMAND, PAGES, TAUGHT, blocks, follow
from support import ROOT

import teamsmith
from teamsmith.dsl.syntax.vocabulary import FORMS
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.connecting import MEASURES, OVER_TIME
from teamsmith.model.mission import SETTLED_TYPES
from teamsmith.model.properties import slots
from teamsmith.model.units import UNITS

pytestmark = pytest.mark.slow


def examples():
    """Each model or script, with the files that follow it. A file in a folder is for the page's commands."""
    found = {}
    for page in PAGES:
        for block in blocks(page):
            if block.language in ("mission", "python", "csv") and not block.file:
                found[f"{page.name}:{block.line}"] = (block.language, block.text, files := [])
            elif block.file and "/" not in block.file:
                files.append(block)
    return [pytest.param(*example, id=place) for place, example in found.items()]


@pytest.mark.parametrize(("language", "text", "files"), examples())
def test_example(language, text, files):
    for file in files:
        file.save()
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
    follow(page, cli)


def test_every_word_of_the_language_is_documented():
    holders = [*SETTLED_TYPES.values(), *(action.Options for action in ACTIONS.values())]
    words = {*FORMS, *UNITS, *ACTIONS, *(name for holder in holders for name in slots(holder))}
    words |= {name for action in ACTIONS.values() for name in action.results}
    words -= {when + name for when in OVER_TIME for name in MEASURES}
    words |= {*OVER_TIME}
    assert words - {"site", "object"} - TAUGHT == set()


@pytest.mark.parametrize("name", ["README.md", "CONTRIBUTING.md"])
def test_links_beside_the_site_lead_somewhere(name):
    links = re.findall(r"\]\(([\w./-]+)[#)]", (ROOT / name).read_text("utf-8"))
    assert links and [link for link in links if not (ROOT / link).exists()] == []


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The build is strict, so a broken link or anchor, or a page that is not in the menu, fails it."""
    folder = tmp_path_factory.mktemp("site")
    built = subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", folder], cwd=ROOT, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    return folder


def test_the_site_can_be_searched_without_a_network(site, launch):
    page, asked = launch("chromium", {}).new_page(offline=True), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((site / "index.html").as_uri())
    page.get_by_placeholder("Search").press_sequentially("QGroundControl", delay=50)
    page.locator(".md-search-result__link[href*='flight-plans']").first.click()
    page.get_by_role("heading", name="What a pilot must check").wait_for()
    assert [url for url in asked if not url.startswith(("file:", "data:"))] == []
