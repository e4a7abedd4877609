"""The short cuts that keep large jobs cheap give the answers of the plain way."""

import random
from itertools import product

import numpy as np
import pytest
from support import load, run

from teamsmith.algorithm import toolbox
from teamsmith.explorer.ordering import Front, dominates
from teamsmith.explorer.score import Score
from teamsmith.runtime.comms.gossip import _newest

YARD = "world { region yard = rectangle((0, 0) m, (90, 90) m) }"


@pytest.mark.parametrize(
    ("size", "rule", "holds"),
    [
        ("n", "true", lambda n, m: True),
        ("2 * n - 1", "count(a) + count(b) <= 70", lambda n, m: 2 * n - 1 + m <= 70),
        ("41 - n", "count(a) == count(b) + 3", lambda n, m: 41 - n == m + 3),
        ("n", "count(a, b) == 2 * m", lambda n, m: n == m),
    ],
)
def test_fleets_that_parameters_size_are_counted_and_listed_exactly(size, rule, holds):
    mission = load(f"""{YARD}   param n in 1..40   param m in 0..30   constraint {rule}
        robot a[{size}] : Rover in yard   robot b[m] : Rover in yard""")
    expected = {pair for pair in product(range(1, 41), range(31)) if holds(*pair)}
    designs = list(mission.designs())
    assert mission.design_count == len(designs) == len(expected)
    assert {(each.parameters["n"], each.parameters["m"]) for each in designs} == expected
    for design in designs:
        assert len(design.selected) == eval(size, dict(design.parameters)) + design.parameters["m"]


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_a_front_knows_what_it_dominates(objectives):
    luck, front, seen = random.Random(objectives), Front(), []
    scores = [Score((0, 0, *(luck.randrange(12) for _ in range(objectives)))) for _ in range(200)]
    for score in sorted(scores[:100]) + scores[100:]:
        assert not seen or front.dominates(score) == any(dominates(each, score) for each in seen)
        front.add(score)
        seen.append(score)


RING = np.exp(2j * np.pi * np.arange(30) / 30)
TEAMS = {
    "scattered": np.random.default_rng(1).uniform(0, 1.6, (30, 2)),
    "with a repeated eigenvalue": np.column_stack([RING.real, RING.imag]),
    "split": np.random.default_rng(2).uniform(0, 9, (30, 2)),
}


@pytest.mark.parametrize("team", TEAMS)
@pytest.mark.parametrize("absent", [0, 4, 29])
def test_a_large_team_has_the_connectivity_and_gradient_of_the_whole_spectrum(team, absent, monkeypatch):
    present = np.arange(30) >= absent
    weights = toolbox.link_weights(TEAMS[team], 0.6, width=0.4, present=present)

    def measured():
        value, gradient = toolbox.connectivity_gradient(TEAMS[team], weights, width=0.4, present=present)
        return [value, toolbox.algebraic_connectivity(weights, present), *gradient.ravel()]

    quick = measured()
    monkeypatch.setattr("teamsmith.algorithm.toolbox.connectivity._SMALL", 30)
    assert quick == pytest.approx(measured(), abs=1e-9)


def test_gossip_takes_the_newest_word_that_was_heard():
    luck = np.random.default_rng(0)
    heard, stamps = luck.random((9, 9)) < 0.3, luck.integers(0, 4, (9, 9)).astype(float)
    offered = np.where(heard[:, None, :], stamps.T, -np.inf)
    sources, newest = _newest(heard, stamps)
    assert (sources == offered.argmax(axis=2)).all() and (newest == offered.max(axis=2)).all()


def test_each_of_many_goals_is_met_at_its_own_time():
    count = 150
    places = "   ".join(f"p{n} at ({3 * (n + 1)}, 0) m" for n in range(count))
    goals = "   ".join(f"goal g{n} = visit(p{n})   metric t{n} = g{n}.time" for n in range(count))
    code = "def on_start(self):\n    for site in self.sites: self.robots[0].visit(site)"
    result = run(f"world {{ {places} }}   robot r : Rover at (0, 0) m   {goals}", code, "10 min")
    assert [result.metrics[f"t{n}"] for n in range(count)] == pytest.approx([3 * (n + 1) for n in range(count)], abs=1)
