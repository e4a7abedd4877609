"""What one choice does, measured between designs that differ in nothing else, so that no other can pose as it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from teamsmith.explorer.explaining.factors import ALGORITHM, Column, Factor, Mask
from teamsmith.explorer.explaining.findings import Lever
from teamsmith.explorer.explaining.question import Question
from teamsmith.explorer.uncertainty import half_width
from teamsmith.model.choice_tree import ChoiceTree

_MOST_LEVELS = 8  # with more, only neighbouring amounts are compared
_FEWEST_PAIRS = 6  # fewer could never rule chance out


class Contrast(NamedTuple):
    """Two levels of a factor, in the designs that have a like one at the other level."""

    factor: Factor
    levels: tuple[int, int]
    rows: tuple[Mask, Mask]
    strata: NDArray[np.intp]  # by row: designs with the same number agree in all other choices

    def within(self, among: Mask) -> "Contrast":
        first, second = (rows & among for rows in self.rows)
        matched = np.isin(self.strata, np.intersect1d(self.strata[first], self.strata[second]))
        return self._replace(rows=(first & matched, second & matched))

    def differences(self, values: Column) -> Column:
        """In each stratum, the second level's mean less the first's."""
        means = []
        for rows in self.rows:
            _, strata = np.unique(self.strata[rows], return_inverse=True)
            means.append(np.bincount(strata, values[rows]) / np.bincount(strata))
        return np.where(np.isclose(means[0], means[1], rtol=1e-9, atol=0), 0.0, means[1] - means[0])


def contrasts_of(factors: Sequence[Factor], choices: ChoiceTree) -> list[Contrast]:
    own = [factor for factor in factors if factor.form != "total"]
    draws = np.random.default_rng(0)  # only to hash the levels
    keys = [draws.integers(2**63, size=len(factor.levels), dtype=np.uint64)[factor.codes] for factor in own]
    whole, found = np.sum(keys, axis=0, dtype=np.uint64), []
    for factor, key in zip(own, keys, strict=True):
        rest = whole - key
        for other, other_key in zip(own, keys, strict=True):
            if other.members and any(choices.is_within(other.members[0], member) for member in factor.members):
                rest = rest - other_key  # a robot's parts come and go with it
        _, strata, sizes = np.unique(rest, return_inverse=True, return_counts=True)
        if (sizes > 1).sum() < _FEWEST_PAIRS or factor.name == ALGORITHM:
            continue
        codes = [code for code, level in enumerate(factor.levels) if level.phrase]
        for levels in combinations(codes, 2) if len(codes) <= _MOST_LEVELS else pairwise(codes[: _MOST_LEVELS**2]):
            rows = (factor.codes == levels[0], factor.codes == levels[1])
            found.append(Contrast(factor, levels, rows, strata))
    return found


def find_levers(question: Question, contrasts: Sequence[Contrast], algorithms: Mapping[str, Mask]) -> list[Lever]:
    """The strongest first, and one for each choice. It is given by algorithm where it does not work for all."""
    tried, found = len(contrasts) * (len(question.measures) + question.is_requirement), []
    for contrast in contrasts:
        by_algorithm = [
            lever
            for name, rows in (algorithms.items() if len(algorithms) > 1 else ())
            if (lever := _lever(question, contrast.within(question.among & rows), name, tried))
        ]
        for_all = len(by_algorithm) == len(algorithms) and len({lever.to for lever in by_algorithm}) == 1
        overall = _lever(question, contrast.within(question.among), None, tried)
        found += [overall] if overall and (for_all or not by_algorithm) else by_algorithm
    strongest: dict[tuple[object, ...], Lever] = {}
    for lever in sorted(found, key=_strength, reverse=True):
        strongest.setdefault((lever.algorithm, lever.factors), lever)
    return list(strongest.values())


def _strength(lever: Lever) -> tuple[bool, float, float]:
    """A choice without which nothing passes comes first."""
    return lever.is_decisive, round(lever.having.share - lever.lacking.share, 9), abs(lever.difference)


def _lever(question: Question, contrast: Contrast, algorithm: str | None, tried: int) -> Lever | None:
    if min(rows.sum() for rows in contrast.rows) < _FEWEST_PAIRS:
        return None
    gain = contrast.differences(question.outcome).mean() * (1 if question.higher_is_better else -1)
    if gain < 0:
        contrast = contrast._replace(levels=contrast.levels[::-1], rows=contrast.rows[::-1])
    for measure, unit, differences in _gauges(question, contrast) if gain else ():
        agreeing = int((differences * differences.mean() > 0).sum())
        moved = int(np.count_nonzero(differences))
        if moved and (chance := tried * 2 * bdtr(moved - agreeing, moved, 0.5)) <= question.most_chance:
            before, after = (contrast.factor.levels[code] for code in contrast.levels)
            return Lever(
                algorithm=algorithm,
                factors=(contrast.factor.name,),
                to=after.phrase,
                instead_of=before.phrase if len(contrast.factor.members) == 1 else before.label,
                having=question.side(contrast.rows[1]),
                lacking=question.side(contrast.rows[0]),
                chance=chance,
                measure=measure,
                unit=unit,
                difference=differences.mean(),
                half_width=half_width(differences.tolist()),
                agreeing=agreeing,
                pairs=len(differences),
            )
    return None


def _gauges(question: Question, contrast: Contrast) -> Iterator[tuple[str | None, str, Column]]:
    for name, (values, unit) in question.measures.items():
        yield name, unit, contrast.differences(values)
    if question.is_requirement:
        yield None, "", contrast.differences(question.outcome)
