"""The report as the one who signs reads it: the first screen, on paper, on a phone, by keyboard, and from a link."""

import re

import pytest
from browsing import column, leave_and_come_back, printed_pages, squeezed, type_in
from scipy.stats import ttest_1samp
from support import load

import teamsmith

pytestmark = pytest.mark.slow

GO = "def on_start(self): self.robots[0].visit(self.sites[0])"
CARTS = """
ownership 3 year
const way = 20 m   param pace in {1 m/s, 2 m/s, 3 m/s, 4 m/s}   param colour in {red, blue}
condition ground in {dry, mud}
world { sites spots { far at (way, 0 m) }   region depot = rectangle((-2, -2) m, (2, 2) m) }
robot cart_with_a_very_long_name[1..3] in depot {
  cost pace * 1000 s/m   running_cost 50 /year   drive { speed pace / if(ground == mud, 2, 1)   speed_noise 3 %% }
  sensor lidar { range 5 m   cost 12.5 }
}
goal trip = visit(spots)
metric time = trip.time
%s
require in_time: time <= %s
minimize total_cost
"""
MANY_METRICS = "   ".join(f"metric a_rather_long_name_{each} = time * {1000 + each}.7" for each in range(14))


def written(limit="20 s", more="", **options):
    study = load(CARTS % (more, limit), GO, **options).explore(workers=1)
    study.report("m.html")
    return study


def cells(page, rows):
    return [[cell.strip() for cell in row.split("\t")] for row in page.locator(rows).all_inner_texts()]


def plain(sentence):
    return squeezed(sentence.replace("`", ""))


def test_the_first_screen_and_the_first_printed_page_say_what_the_json_says(visit):
    told = written(set={"way": "24 m"}).explain().to_json()
    best, cheaper, page = told["best"], told["cheaper_miss"], visit("m.html")
    assert cells(page, "#best .bill tbody tr") == [
        ["robot cart_with_a_very_long_name", "1", "3,000", "3,000"],
        ["sensor lidar (for cart_with_a_very_long_name)", "1", "12.50", "12.50"],
    ]
    assert [each["unit_price"] for each in best["items"]] == [3000, 12.5] and best["total"] == 3012.5
    assert best["values"]["total_cost"] == pytest.approx(3162.5)
    [check] = best["requirements"]
    expected = [
        "Total to buy 3,012.50",
        "3,162 cost of owning for 3 years",
        "after any discount 150",
        "met in_time: time <= 20 s",
    ]
    expected += [check["margin"], check["confidence"], *told["assumptions"], cheaper["design"], "It misses in_time"]
    assert "--set way=24 m" in told["assumptions"][0]
    box = page.locator("#answer").bounding_box()
    assert box["y"] + box["height"] <= 900
    screen, paper = squeezed(page.inner_text("#answer")), printed_pages(page)[0].replace("✓", "")
    assert [each for each in expected if plain(each) not in screen] == []
    assert [each for each in expected if plain(each) not in paper] == []


def test_if_nothing_passes_the_first_screen_has_the_headline_of_explain(visit):
    headline = written("8 s").explain().to_json()["headline"]
    assert "with ground=mud, every design misses in_time" in headline and "least relaxation" in headline
    page = visit("m.html")
    assert squeezed(page.inner_text("#obstacles")) == plain(headline) and "What to buy" not in page.inner_text("main")
    assert "least relaxation".replace(" ", "") in printed_pages(page)[0]
    type_in(page.get_by_role("spinbutton"), re.search(r"`time <= ([\d.]+) s` in place", headline)[1])
    assert page.inner_text("#what-if").startswith("With these thresholds: 1 met, ")


def test_stale_results_are_no_advice_to_buy(visit):
    study = written()
    load(CARTS.replace("12.5", "99") % ("", "20 s"), GO)
    study.report("m.html")
    answer = visit("m.html").inner_text("#answer")
    assert answer.lstrip().startswith("Recommendation\nThese results are stale") and "What to buy" not in answer


@pytest.mark.parametrize("more", ["", MANY_METRICS], ids=["few columns", "many columns"])
def test_a4_has_every_figure_and_the_legends(visit, more):
    written(more=more)
    page = visit("m.html")
    figures = page.locator("#ranking tbody td:is(:not([class]), .met, .undecided, .id)").all_inner_texts()
    legends = page.locator(".legendtext").all_text_contents()
    paper = "".join(printed_pages(page))
    assert len(figures) >= 60 and {"threshold", "met", "missed", "best", "driving"} <= set(legends)
    notes = ["in_time: time <= 20 s", "★ is on the Pareto front", "✕ stopped robot", "The first 10 are shown."]
    assert [each for each in (*figures, *legends, *notes) if squeezed(each) not in paper] == []
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_the_trade_off_has_each_design_s_worst_run_and_follows_the_threshold(visit):
    study = written()
    times = {}
    for run in study.runs():
        times.setdefault(run.design.id, []).append(run.metrics["time"])
    entries, page = study.rank().to_json()["ranking"], visit("m.html")
    plot = page.locator("[data-kind=tradeoff] .js-plotly-plot")
    points, threshold = plot.evaluate("plot => plot.data.slice(0, 2)")
    assert points["y"] == pytest.approx([max(times[each["design"]]) for each in entries])
    lowest = [y - below for y, below in zip(points["y"], points["error_y"]["arrayminus"], strict=True)]
    assert lowest == pytest.approx([min(times[each["design"]]) for each in entries], rel=1e-5)
    assert points["x"] == pytest.approx([each["objectives"]["total_cost"] for each in entries])
    assert [symbol == "circle" for symbol in points["marker"]["symbol"]] == [each["feasible"] for each in entries]
    assert threshold["y"] == [20, 20]
    page.locator("[data-kind=tradeoff] select").select_option("time <= 20 s against fleet size")
    type_in(page.get_by_role("spinbutton"), "2")
    points, threshold = plot.evaluate("plot => plot.data.slice(0, 2)")
    assert points["x"] == [len(each["selected"]) for each in entries]
    assert set(points["marker"]["symbol"]) == {"x-thin-open"} and threshold["y"] == [2, 2]
    page.click("#reset")
    assert plot.evaluate("plot => plot.data[1].y") == [20, 20] and column(page, "in_time")[0].startswith("met")


def test_a_mean_has_its_interval_in_the_worst_case():
    study = load((CARTS % ("", "15 s")).replace("in_time: time", "in_time: mean(time)"), GO).explore(workers=1)
    best = study.rank().best
    times = [
        run.metrics["time"] for run in study.runs() if (run.design, run.conditions["ground"]) == (best.design, "mud")
    ]
    low, high = ttest_1samp(times, 0).confidence_interval()
    points = study.plot("tradeoff", "in_time").data[0]
    assert (points.y[0], points.error_y.array[0]) == pytest.approx(((low + high) / 2, (high - low) / 2), rel=1e-5)
    with pytest.raises(teamsmith.InputError, match="against fleet size"):
        study.plot("tradeoff", "speed")


@pytest.mark.parametrize("kind", ["tradeoff", "front"])
def test_hovering_on_the_star_names_the_best_design_and_those_under_it(visit, kind):
    best, twin, *_ = written().rank().to_json()["ranking"]
    page = visit("m.html")
    star = page.locator(f"[data-kind={kind}] .scatterlayer .trace").nth(-2).locator(".point")
    star.evaluate("star => star.scrollIntoView({ block: 'center' })")
    box = star.bounding_box()
    for nudge in (2, 0):
        page.mouse.move(box["x"] + box["width"] / 2 + nudge, box["y"] + box["height"] * 0.55)
    ids = re.findall(r"#\d+ (\w{12})", page.locator(f"[data-kind={kind}] .hovertext").text_content())
    assert ids[:2] == [best["design"], twin["design"]] and twin["objectives"] == best["objectives"]


def test_two_designs_side_by_side(visit):
    study = written()
    told, entries = study.explain().to_json(), study.rank().to_json()["ranking"]
    page = visit("m.html")
    lines = {name: rest for name, *rest in cells(page, "#pair tbody tr")}
    assert lines["design"][:2] == [told["best"]["design"], told["cheaper_miss"]["design"]]
    assert lines["cost"] == ["3,012", "2,012", "-1,000"]
    assert lines["robot cart_with_a_very_long_name"][:2] == ["1 × 3,000", "1 × 2,000"]
    page.get_by_role("button", name=entries[7]["design"]).click()
    assert page.input_value("#second") == entries[7]["design"] and entries[7]["design"] in page.inner_text("#pair")


def view_of(page):
    parts = ("#ranking", "#matches", "#pair", "#what-if", "#clock", "[data-kind=tradeoff] .xtitle")
    controls = page.locator("input, select").evaluate_all("all => all.map((each) => [each.value, each.checked])")
    return [page.locator(part).text_content() for part in parts], controls, page.locator("#map .paths").count()


def test_the_view_lives_in_the_link_and_survives_going_back(visit):
    written()
    page = visit("m.html")
    usual = view_of(page)
    page.fill("#filter", "pace>1")
    page.select_option("#status", "undecided")
    page.get_by_role("button", name="time", exact=True).click()
    page.select_option("#first", index=5)
    page.locator("[data-kind=tradeoff] select").select_option(index=1)
    page.get_by_role("slider", name="Threshold of time").press("PageUp")
    page.uncheck("#show-paths")
    page.locator("#events button").last.click()
    changed = view_of(page)
    assert all(now != before for now, before in zip(changed[0], usual[0], strict=True))
    assert view_of(visit(page.evaluate("location.href"))) == changed
    page.get_by_role("link", name="Designs").click()
    page.fill("#filter", "pace>3")
    page.evaluate("history.back()")
    page.wait_for_function("() => !location.hash")
    assert view_of(page) == changed
    leave_and_come_back(page)
    assert view_of(page) == changed


def test_nonsense_in_a_link_is_ignored(visit):
    written()
    page = visit("m.html")
    odd = visit(f"{page.url}?sort=99&first=<b>&tradeoff=x&t=never&speed=7&show=all")
    assert view_of(odd)[0] == view_of(page)[0]


def test_on_a_phone_nothing_is_cut_and_a_swipe_scrolls(visit):
    written(more=MANY_METRICS)
    page = visit("m.html", 360, has_touch=True)
    cut = """all => all.filter((each) => each.getBoundingClientRect().right > innerWidth
        || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)).map((each) => each.textContent)"""
    assert page.locator("td, tbody th, #robots span, .legendtext").evaluate_all(cut) == []
    assert set(page.locator(".js-plotly-plot").evaluate_all("all => all.map((it) => it.layout.dragmode)")) == {False}
    if visit.browser == "chromium":  # only there can a test make a swipe
        for picture in (page.locator(".js-plotly-plot").first, page.locator("#map")):
            picture.evaluate("it => it.scrollIntoView({ block: 'center' })")
            before, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
            for kind, y in (("touchStart", 450), *(("touchMove", y) for y in range(470, 600, 20)), ("touchEnd", None)):
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 180, "y": y}] if y else []})
            page.wait_for_function(f"() => scrollY < {before - 50}")


def test_a_plot_that_a_mouse_has_zoomed_can_be_reset(visit):
    written()
    page = visit("m.html")
    gallery = page.locator("[data-kind=tradeoff]")
    plot = gallery.locator(".js-plotly-plot")
    whole = plot.evaluate("plot => [...plot.layout.xaxis.range]")
    plot.evaluate("plot => { Plotly.relayout(plot, { 'xaxis.range': [1000, 2000] }); }")
    gallery.get_by_text("Reset zoom").click()
    assert plot.evaluate("plot => plot.layout.xaxis.range") == whole and gallery.get_by_text("Reset zoom").is_hidden()


def test_every_control_is_reached_and_worked_by_keyboard(visit):
    written()
    page = visit("m.html")
    page.evaluate("addEventListener('focusin', ({ target }) => (target.dataset.reached = ''))")
    controls = page.locator(":is(a, button, input, select, #map):visible:not(#events li + li button)")
    for _ in range(controls.count() + 3):
        page.keyboard.press("Tab")
    assert (
        controls.evaluate_all("all => all.filter((it) => !('reached' in it.dataset)).map((it) => it.outerHTML)") == []
    )
    page.locator("#events button").first.press("ArrowDown")
    page.keyboard.press("Enter")
    moment = float(page.locator("#events time").nth(1).inner_text().split()[0])
    assert float(page.inner_text("#clock").split()[0]) == pytest.approx(moment, abs=0.06)
    before = page.locator("#map .robots").get_attribute("d")
    page.locator("#map").press("ArrowLeft")
    assert page.locator("#map .robots").get_attribute("d") != before
    page.locator("#recentre").press("Enter")
    assert page.locator("#map .robots").get_attribute("d") == before


LEAST_CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((each) => ((each / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ground = (it) => {
    const colour = getComputedStyle(it).backgroundColor;
    return colour.startsWith("rgba") ? ground(it.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll("body *:not(svg *, script, option)")].filter(
    (it) => it.offsetParent && [...it.childNodes].some((node) => node.nodeType === 3 && node.data.trim()));
  const ratios = texts.map((it) => light(getComputedStyle(it).color) / light(ground(it)));
  return [Math.min(...ratios.map((each) => Math.max(each, 1 / each))), light(ground(document.body))];
}"""


@pytest.mark.parametrize("is_dark", [False, True])
def test_text_has_the_contrast_that_wcag_asks_for_and_verdicts_need_no_colour(visit, is_dark):
    written()
    page = visit("m.html", **({"color_scheme": "dark"} if is_dark else {}))
    contrast, lightness = page.evaluate(LEAST_CONTRAST)
    assert contrast >= 4.5 and (lightness < 0.1) == is_dark
    assert (page.locator("#map").evaluate("it => getComputedStyle(it).filter") != "none") == is_dark
    assert all(cell.split()[0] in ("met", "undecided", "missed") for cell in column(page, "in_time"))
    looks = page.locator("[data-kind=tradeoff] .js-plotly-plot").evaluate("plot => plot.layout.meta.markers")
    assert len({look["symbol"] for look in looks.values()}) == 3


def test_a_picture_is_saved_from_python_without_a_network(monkeypatch):
    import kaleido
    import plotly.io

    scripts, generate = [], kaleido.PageGenerator.generate_index

    def spy(generator, *file):  # early versions of Kaleido give it a file to write
        scripts.append(generate(generator))
        return generate(generator, *file)

    monkeypatch.setattr(kaleido.PageGenerator, "generate_index", spy)
    assert b"total_cost" in written().plot("tradeoff").to_image("svg")
    assert scripts and not re.search('src="http', scripts[0]) and plotly.io.defaults.mathjax is None
