"""How often `explain` finds a planted cause or invents one, and what a report of a large study takes."""

import logging
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from reporting import chosen

import teamsmith

PLANTED = Path(__file__).parent / "spaces" / "planted"
# By the model's `cause`: what it is, and the choices that a finding has to name.
CAUSES = {
    1: ("one part", {"bert's eye"}),
    2: ("two parts together", {"ada's pack", "cleo's eye"}),
    3: ("a threshold", {"pace"}),
    4: ("one part, with one algorithm", {"ada's eye"}),
    5: ("either of two parts, but not both", {"ada's eye", "bert's pack"}),
}


def explained(folder, cause, salt, strategy="random", budget=200):
    study = Path(folder) / f"{cause}-{salt}-{strategy}-{budget}.study"
    mission = teamsmith.load(PLANTED, set={"cause": cause, "salt": salt})
    return mission.explore(study, strategy=strategy, budget=budget, seed=salt, workers=1, final_repeats=0).explain()


def named(causes):
    return {factor for finding in causes.findings for factor in finding.factors} - {"algorithm"}


def recovery(folder, studies=20):
    for cause, (text, factors) in CAUSES.items():
        found = [named(explained(folder, cause, salt).causes[0]) for salt in range(studies)]
        whole, exact = sum(factors <= each for each in found), sum(factors == each for each in found)
        print(f"{text}: found in {whole} of {studies} studies, and nothing else named in {exact}")


def false_alarms(folder):
    for strategy, budget, studies in (("random", 200, 200), ("exhaustive", 960, 50), ("guided", 100, 50)):
        explanations = (explained(folder, 0, salt, strategy, budget) for salt in range(studies))
        alarms = sum(any(each.findings for each in explanation.causes) for explanation in explanations)
        print(f"pure noise, {budget} designs by {strategy}: a cause in {alarms} of {studies} studies")


def large(folder):
    for paces in (63, 625):
        model = Path(folder) / str(paces) / "planted"
        shutil.copytree(PLANTED, model)
        text = (model / "planted.mission").read_text()
        (model / "planted.mission").write_text(text.replace("pace in 1..6", f"pace in 1..{paces}"))
        study = teamsmith.load(model, set={"cause": 2}).explore(model / "large.study", strategy="exhaustive")
        print(f"{len(study.rank().entries):,} designs")
        timed("explain", study.explain)
        timed("report", partial(study.report, model / "large.html"))
        print(f"  the page has {(model / 'large.html').stat().st_size / 1e6:.0f} MB")
        read(model / "large.html")


def read(file):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        firefox = shutil.which("firefox") or shutil.which("firefox-esr")
        for launch in (
            partial(playwright.chromium.launch, executable_path=shutil.which("chromium")),
            partial(playwright.firefox.launch, executable_path=firefox, channel="moz-firefox"),
        ):
            page, name = (browser := launch()).new_page(), browser.browser_type.name
            time.sleep(5)  # a browser that has just started is busy with itself
            timed(f"{name}: opening, with every plot drawn", partial(painted, page, file))
            timed(f"{name}: sorting", page.get_by_role("button", name="score", exact=True).click)
            timed(f"{name}: filtering", partial(page.fill, "#filter", "ada.large score>2"))
            timed(f"{name}: moving a threshold", partial(page.locator(".limit [type=range]").press, "PageUp"))
            browser.close()


def painted(page, file):
    page.goto(file.as_uri())
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def timed(label, action):
    started = time.perf_counter()
    action()
    print(f"  {label}: {time.perf_counter() - started:.2f} s")


PARTS = {"recovery": recovery, "noise": false_alarms, "large": large}

if __name__ == "__main__":
    logging.getLogger("teamsmith").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as temporary:
        for name in chosen(PARTS):
            PARTS[name](temporary)
