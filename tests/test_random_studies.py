"""On studies drawn at random, every sentence agrees with the runs, and every moved threshold with `rank`."""

import pytest
from browsing import column
from random_studies import RandomStudy
from sentence_checks import check
from study_facts import Facts

import teamsmith

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("number", range(36))
def test_every_sentence_of_an_explanation_is_true(number):
    drawn = RandomStudy(number)
    facts = Facts(drawn)
    forms = [check(facts, text) for heading, lines in drawn.study.explain().sections() for text in (heading, *lines)]
    assert len(set().union(*forms)) > 10


def test_a_false_or_unknown_sentence_is_noticed():
    facts = Facts(RandomStudy(0))
    for sentence in ("71 of 72 simulated designs met the requirements.", "All is well."):
        with pytest.raises(AssertionError):
            check(facts, sentence)


def telling_values(drawn, bound, facts):
    """At and around designs' own figures, where verdicts turn, and far to both sides."""
    tested = sorted(facts.sound, key=lambda id: -len(facts.runs[id]))
    readings = [bound.reading(facts.runs[id]) for id in (tested[0], drawn.luck.choice(tested))]
    values = [reading * share for reading in readings for share in (1, 0.999, drawn.luck.uniform(0.8, 1.2))]
    values += [readings[0] * share for share in (0.5, 0.9, 0.97, 1.03, 1.1, 3)]
    return {float(f"{min(value, 100):.10g}") for value in values} - {bound.value}


@pytest.mark.parametrize("number", range(100, 106))
def test_a_moved_threshold_gives_the_verdicts_of_rank(visit, number):
    drawn = RandomStudy(number + 6 * (visit.browser == "firefox"))
    drawn.study.report("m.html")
    page, facts, moved = visit("m.html"), Facts(drawn), {}
    for bound in drawn.bounds:
        box = page.get_by_role("spinbutton", name=f"{bound.figure} {bound.sign}")
        for value in telling_values(drawn, bound, facts):
            box.evaluate("(box, text) => link.set(box, text)", f"{value:.10g}")
            moved = ({} if "both" in drawn.requirements else moved) | {bound.figure: value}
            entries = drawn.ranking_with(moved)["ranking"]
            shown = page.evaluate("Object.fromEntries(designs.rows.map((row, i) => [row[1], thresholds.verdicts[i]]))")
            assert shown == {entry["design"]: entry["verdict"] for entry in entries}, moved
    met = [entry["design"] for entry in entries if entry["verdict"] == "met"]
    assert page.inner_text("#what-if").startswith(f"With these thresholds: {len(met)} met, ")
    assert not met or any(
        id in page.inner_text("#what-if") for id in met if facts.cost(id) == min(map(facts.cost, met))
    )
    name = next(iter(drawn.requirements))
    margins = {entry["design"]: entry["requirements"].get(name, {}) for entry in entries}
    scale = 100 if drawn.bounds[0].unit == "%" else 1
    for id, cell in zip(column(page, "design"), column(page, name), strict=True):
        verdict, size, *_ = *cell.split(), None, None
        assert verdict == margins[id].get("verdict")
        if size and size[0] in "+-":
            assert float(size) == pytest.approx(margins[id]["margin"] * scale, rel=1e-3, abs=1e-5)


NESTED = [
    "time <= {} s or score > 11",
    "probability(time <= {} s) >= 80 %",
    "ground == mud implies not time > {} s",
    "score > 11 or mean(time) < {} s",
    "probability(time > {} s and score > 0) <= 20 %",
]


@pytest.mark.parametrize("form", NESTED)
def test_a_threshold_deep_in_a_requirement_gives_the_verdicts_of_rank_too(form):
    drawn = RandomStudy(102)
    drawn.noise = "speed_noise 10 %"
    drawn.rewrite({"deep": [form.format(12)]})
    results = teamsmith.load("m.mission").explore(workers=1, final_repeats=90)._results()
    [limit] = (each for each in results.limits if each.value == 12)
    steps = {row.design.id: limit.steps(it := results.judgement(row), it.verdict_if) for row in results.sound.rows}
    turns = sorted({point for each in steps.values() for point in each.points})
    assert results.is_noisy and turns
    for value in (turn * share for turn in drawn.luck.choices(turns, k=5) for share in (0.9999, 1, 1.0001)):
        drawn.rewrite({"deep": [form.format(repr(value))]})
        verdicts = {entry.design.id: entry.verdict for entry in drawn.study.rank().entries if not entry.error}
        assert verdicts == {id: each.at(value) for id, each in steps.items()}
