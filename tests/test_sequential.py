"""Confidence sequences against known truths, and interval arithmetic against sampling."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from teamsmith.explorer.finals import POT, Finals
from teamsmith.explorer.ranges import range_of
from teamsmith.explorer.sequential import Bounds, clean_runs
from teamsmith.model.expressions import Call, Constant, Reference, evaluate

LOOKS = (59, 70, 85, 100, 130, 170, 220, 300, 400)


def ever_wrong(draw, interval, truth, studies=300):
    """The share of studies in which the lower end, and the upper end, excludes the truth at some look."""
    rng, wrong = np.random.default_rng(1), np.zeros(2)
    for _ in range(studies):
        values = draw(rng, max(LOOKS)).tolist()
        ends = np.array([interval(Bounds(0.05, seeds, 59), values[:seeds]) for seeds in LOOKS])
        wrong += (ends[:, 0] > truth).any(), (ends[:, 1] < truth).any()
    return wrong / studies


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng, n: rng.exponential(17, n), 17),
        (lambda rng, n: rng.lognormal(0, 1, n), math.exp(0.5)),
        (lambda rng, n: rng.normal(10, 1, n) + 100 * (rng.random(n) < 0.06), 16),
    ],
    ids=["exponential", "lognormal", "rare disasters"],
)
def test_a_mean_is_covered_at_every_look(draw, truth):
    assert max(ever_wrong(draw, Bounds.of_a_mean, truth)) <= 0.05


def test_a_percentile_is_covered_at_every_look():
    def interval(bounds, values):
        return bounds.of_a_percentile(sorted(values), 0.9)

    assert max(ever_wrong(lambda rng, n: rng.exponential(1, n), interval, math.log(10))) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("truth", [0.5, 0.9, 0.98])
def test_the_exact_chance_that_a_share_is_ever_overrated(truth):
    """All paths of 300 runs, with a look after each."""
    alive, wrong = np.ones(1), 0.0
    for seeds in range(1, 301):
        alive = np.convolve(alive, [1 - truth, truth])
        hits = seeds
        while Bounds(0.05, seeds, 0).of_a_share(hits, seeds)[0] > truth:
            wrong, alive[hits], hits = wrong + alive[hits], 0.0, hits - 1
    assert 0.01 < wrong <= 0.05


def test_a_share_s_interval_is_less_than_twice_as_wide_as_one_that_allows_a_single_look():
    low, high = Bounds(0.05, 400, 0).of_a_share(352, 400)
    once = beta.ppf(0.05, 352, 49), beta.ppf(0.95, 353, 48)
    assert low < once[0] < once[1] < high and high - low < 2 * (once[1] - once[0])
    assert clean_runs(0.05) == 59


def test_stakes_that_do_not_come_back_never_exceed_the_pot():
    finals = Finals(pot=POT)
    for number in range(40):
        finals.enter(f"design {number}")
        finals.note_verdict(f"design {number}", "met" if number % 3 == 0 else "undecided")
    held = sum(stake for number, stake in enumerate(finals.stakes.values()) if number % 3)
    assert held + 40 * finals.terms("design 0", 40).share == pytest.approx(1) and finals.stakes["design 1"] > 0.5


numbers = st.recursive(
    st.sampled_from([Reference(source="metric", name=name) for name in "ab"] + [Constant(value=1.5)]),
    lambda parts: (
        st.builds(Call, function=st.sampled_from(["+", "-", "*", "/", "min"]), arguments=st.tuples(parts, parts))
        | st.builds(Call, function=st.sampled_from(["abs", "negate", "sqrt", "round"]), arguments=st.tuples(parts))
    ),
    max_leaves=5,
)
tests = st.builds(Call, function=st.sampled_from(["<=", ">", "==", "!="]), arguments=st.tuples(numbers, numbers))
three = st.lists(st.integers(-8, 8).map(lambda whole: whole / 2), min_size=3, max_size=3).map(sorted)


@given(numbers | tests, three, three)
def test_a_range_holds_every_value_that_its_parts_allow(expression, a, b):
    low, high = range_of(expression, {"a": (a[0], a[2]), "b": (b[0], b[2])}.get)
    value = evaluate(expression, lambda reference: {"a": a[1], "b": b[1]}[reference.name])
    assert value != value or low - 1e-9 <= value <= high + 1e-9
