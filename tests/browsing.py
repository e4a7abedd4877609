"""Pages in real browsers, which must neither complain nor ask for anything."""

import io
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

PROGRAMS = {"chromium": ("chromium",), "firefox": ("firefox", "firefox-esr")}
# Playwright cannot emulate these in Firefox, which has settings for them.
FIREFOX_SETTINGS = {
    "color_scheme": {"layout.css.prefers-color-scheme.content-override": 0},
    "has_touch": {"ui.primaryPointerCapabilities": 1, "ui.allPointerCapabilities": 1},
}
KEEP_DOWNLOADS = """() => {
  const toAddress = URL.createObjectURL;
  let file;
  URL.createObjectURL = (blob) => toAddress((file = blob));
  window.saved = new Promise((resolve) => {
    HTMLAnchorElement.prototype.click = async function () {
      resolve([this.download, file ? await file.text() : decodeURIComponent(this.href.replace(/^[^,]*,/, ""))]);
    };
  });
}"""


@pytest.fixture(scope="module")
def launch():
    running = {}

    def browser_for(name, options):
        if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
            pytest.skip(f"{name} is not on PATH")
        if name == "chromium":
            own = {}
        else:
            settings = {key: value for option in options for key, value in FIREFOX_SETTINGS[option].items()}
            own = {"channel": "moz-firefox", "firefox_user_prefs": settings}
        if (key := json.dumps(own)) not in running:
            running[key] = getattr(playwright, name).launch(executable_path=program, **own)
        return running[key]

    with sync_playwright() as playwright:
        yield browser_for
        for browser in running.values():
            browser.close()


@pytest.fixture(params=PROGRAMS)
def visit(request, launch):
    """Opens a file or an address. It takes `color_scheme="dark"` and `has_touch=True`."""
    contexts, troubles, opened = [], [], {Path("elsewhere.html").resolve().as_uri()}

    def open_page(file, width=1280, **options):
        context = launch(request.param, options).new_context(offline=True, **options)
        context.on("console", lambda message: message.type in ("error", "warning") and troubles.append(message.text))
        context.on("weberror", lambda error: troubles.append(str(error.error)))
        context.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        context.on(
            "request",
            lambda asked: asked.url.partition("?")[0].partition("#")[0] in opened or troubles.append(asked.url),
        )
        contexts.append(context)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        address = file if str(file).startswith("file:") else Path(file).resolve().as_uri()
        opened.add(address.partition("?")[0].partition("#")[0])
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    open_page.browser = request.param
    yield open_page
    for context in contexts:
        context.close()
    assert [each for each in troubles if not each.startswith(("blob:", "data:"))] == []


def saved_svg(page, button):
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        name, picture = download.value.suggested_filename, Path(download.value.path()).read_text(encoding="utf-8")
    else:  # Playwright hears of no download in Firefox
        page.evaluate(KEEP_DOWNLOADS)
        button.click()
        name, picture = page.evaluate("window.saved")
    assert name.endswith(".svg")
    return picture


def leave_and_come_back(page):
    Path("elsewhere.html").write_text(
        "<!doctype html><meta charset=utf-8><body onload='setTimeout(() => history.back())'>"
    )
    page.evaluate("addEventListener('pagehide', () => (sessionStorage.left = 'yes'))")
    page.evaluate("(address) => { setTimeout(() => (location = address)); }", Path("elsewhere.html").resolve().as_uri())
    page.wait_for_function(
        "() => sessionStorage.left && document.querySelector('main') && document.readyState == 'complete'"
    )


def printed_pages(page):
    """The text of each A4 page, without white space, since lines may break anywhere."""
    pages = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return [squeezed(each.extract_text()) for each in pages]


def squeezed(text):
    return "".join(text.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff").split())


def column(page, name):
    return page.locator(f"#ranking td[data-label='{name}']").all_inner_texts()


def type_in(box, text):
    """Playwright's `fill` does not clear a number in Firefox."""
    box.press("ControlOrMeta+a")
    box.press_sequentially(text)


def move_to(page, time):
    page.locator("#time").evaluate("(slider, time) => { slider.value = time; slider.oninput(); }", time)


def drawn(page, selector):
    """How many marks the paths of a map hold."""
    return sum(path.get_attribute("d").count("M") for path in page.locator(selector).all())
