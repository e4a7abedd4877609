"""Finds out by running whether designs that drew nothing from their seeds vary all the same."""

from collections.abc import Callable, Sequence
from itertools import islice

from teamsmith.explorer.ordering import Standing, dominates
from teamsmith.explorer.runner import Runner
from teamsmith.model.cases import cases
from teamsmith.model.design import Design

_SECONDS_FOR_THE_FIRST, _SECONDS_FOR_OTHERS = 2.0, 0.1  # rare chance takes many runs to show
_MOST = 4  # of the Pareto front, and of the misses


def finds_unseeded_chance(
    runner: Runner,
    standings: Sequence[Standing],
    seeds: Sequence[int],
    probed: list[str],
    seconds_left: Callable[[], float],
) -> bool:
    """`probed` has the identities of runs that are known to repeat, and gains those that do so now."""
    for place, design in enumerate(_worth_probing(runner, standings)):
        identity = runner.evaluator.identity(design, cases(runner.evaluator.mission, design)[0])
        if identity in probed or (place and seconds_left() <= 0):
            continue
        if runner.varies(design, seeds, _SECONDS_FOR_OTHERS if place else _SECONDS_FOR_THE_FIRST):
            return True
        probed.append(identity)
    return False


def _worth_probing(runner: Runner, standings: Sequence[Standing]) -> list[Design]:
    """The best with each algorithm, the front, and the nearest misses that would have been better."""
    quiet = sorted((e for e in standings if not e.noisy and not e.has_failed), key=lambda e: (e.score, e.id))
    best: dict[str | None, Design] = {}
    front: list[Standing] = []
    algorithms = len(runner.evaluator.mission.of_kind("algorithm"))
    for standing in quiet:
        if len(best) < algorithms:
            (design,) = runner.store.designs(standing.id)
            best.setdefault(design.algorithm, design)
        has_room = len(front) < _MOST and standing.verdict == "met"
        if has_room and not any(dominates(other.score, standing.score) for other in front):
            front.append(standing)
    misses = (each for each in quiet if not each.passes and (not front or each.objectives < front[0].objectives))
    return [*best.values(), *(runner.store.designs(each.id)[0] for each in (*front, *islice(misses, _MOST)))]
