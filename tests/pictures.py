"""Follows the three guides, and takes their pictures anew. It needs Chromium."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from manual import follow
from playwright.sync_api import sync_playwright
from support import ROOT

IMAGES = ROOT / "docs/images"
# By guide: the page that it has the reader write, and the parts of that page that it shows.
PICTURES = {
    "fleet": ("site.html", {"report": "#answer", "replay": "#map"}),
    "survey": ("farm.html", {"report": "#answer", "replay": "#map"}),
    "algorithm": ("yard.html", {"tradeoff": "#tradeoff", "replay": "#map"}),
}


def cli(*arguments):
    done = subprocess.run([sys.executable, "-m", "teamsmith", *arguments], capture_output=True, text=True)
    return SimpleNamespace(code=done.returncode, out=done.stdout, err=done.stderr)


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for guide, (file, parts) in PICTURES.items():
            follow(ROOT / f"docs/guides/{guide}.md", cli)
            page = browser.new_page(viewport={"width": 1000, "height": 1400})
            page.goto(Path(file).resolve().as_uri())
            page.locator("#time").press("End")
            for name, selector in parts.items():
                page.locator(selector).scroll_into_view_if_needed()
                page.wait_for_timeout(1500)  # a plot is drawn once it is in view
                page.locator(selector).screenshot(path=IMAGES / f"{guide}-{name}.png")
        shutil.copy("site/floor.png", IMAGES / "fleet-floor.png")
