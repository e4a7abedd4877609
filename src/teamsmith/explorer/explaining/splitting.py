"""Finds the one or two traits that best split designs by an outcome, if chance cannot explain the split."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr, softmax

from teamsmith.explorer.explaining.factors import Column, Factor, Mask

_MOST_THRESHOLDS = 32
_PAIR_WORK = 2e9  # past this many products, only the most telling traits are tried as the first of a pair
_FEWEST_FIRSTS = 16
_TESTED_EXACTLY = 12


class Trait(NamedTuple):
    """Something that a design has or lacks, from which rules are made."""

    phrase: str
    factor: str
    has: Mask  # by design


class Split(NamedTuple):
    traits: tuple[Trait, ...]
    has: Mask
    chance: float  # of a split this clear in noise, after allowing for all that were tried


def traits_of(factors: Sequence[Factor], among: Mask) -> list[Trait]:
    """Each way to split these designs once: a trait, and right after it its opposite."""
    found: dict[bytes, Trait] = {}
    splits = [
        (phrase, opposite, factor.name, has)
        for factor in sorted(factors, key=lambda factor: factor.form == "total")
        for phrase, opposite, has in _splits(factor, among)
        if has.any() and not has.all()
    ]
    for phrase, _, name, has in splits:
        found.setdefault(np.packbits(has).tobytes(), Trait(phrase, name, has))
    traits: dict[bytes, Trait] = {}
    for _, opposite, name, has in splits:
        key, other = np.packbits(has).tobytes(), np.packbits(~has).tobytes()
        if key not in traits:
            traits[key], traits[other] = found[key], found.get(other) or Trait(opposite, name, ~has)
    return list(traits.values())


def _splits(factor: Factor, among: Mask) -> Iterator[tuple[str, str, Mask]]:
    codes = factor.codes[among]
    used = np.unique(codes)
    if factor.levels[0].at_least:
        if len(used) > _MOST_THRESHOLDS:
            used = np.unique(np.quantile(codes, np.linspace(0, 1, _MOST_THRESHOLDS), method="lower"))
        yield from ((factor.levels[code].at_least, factor.levels[code].below, codes >= code) for code in used[1:])
        return
    if factor.form == "total":  # yes or no, where another total may have plainer words for the no
        yield factor.levels[1].phrase, factor.levels[0].phrase, codes == 1
        return
    for code in used:
        if phrase := factor.levels[code].phrase:
            bare = phrase.removeprefix("the ")
            opposite = f"no {bare}" if factor.members else f"anything but {phrase}"
            yield phrase, opposite, codes == code


def best_split(traits: Sequence[Trait], outcome: Column, most_chance: float) -> Split | None:
    """A pair counts only if each of its traits matters among the designs that have the other.

    If `most_chance` is infinite, only a split without any exception counts, by one trait rather than two.
    """
    if not traits or outcome.min() == outcome.max():
        return None
    table, scores = np.array([trait.has for trait in traits], np.float32), _scores(outcome)
    ways = len(traits) // 2
    alone = _strength(table.sum(axis=1), table @ scores, len(outcome))
    singles = [
        Split((traits[index],), traits[index].has, ways * chance_of(traits[index].has, outcome))
        for index in _strongest(alone)
    ]
    firsts = np.argsort(-alone, kind="stable")[: max(_FEWEST_FIRSTS, int(_PAIR_WORK / table.size))]
    together = _strength(table[firsts] @ table.T, (table[firsts] * scores) @ table.T, len(outcome))
    pairs = []
    for place in _strongest(together.ravel()):
        first, second = (traits[index] for index in sorted((firsts[place // len(traits)], place % len(traits))))
        parts = (chance_of(one.has[other.has], outcome[other.has]) for one, other in ((first, second), (second, first)))
        if all(ways * chance <= most_chance for chance in parts):
            both = first.has & second.has
            pairs.append(Split((first, second), both, 2 * ways * ways * chance_of(both, outcome)))
    if math.isinf(most_chance):
        exact = (each for each in (*singles, *pairs) if abs(outcome - each.has).sum() in (0, len(outcome)))
        return next(exact, None)
    best = min((*singles, *pairs), key=lambda split: split.chance)
    return best if best.chance <= most_chance else None


def chance_of(has: Mask, outcome: Column) -> float:
    """Two-sided: Fisher's exact test for yes or no, and otherwise the rank-sum test, in which ties count against it."""
    total, inside = len(outcome), int(has.sum())
    if not 0 < inside < total:
        return 1.0
    if np.isin(outcome, (0, 1)).all():
        return _fisher(total, int(outcome.sum()), inside, int(outcome[has].sum()))
    spread = math.sqrt(inside * (total - inside) * (total + 1) / 12)
    return float(2 * ndtr(-abs(_scores(outcome)[has].sum(dtype=float)) / spread))


def _fisher(total: int, passes: int, inside: int, hits: int) -> float:
    """Not scipy.stats.fisher_exact, whose import would make `explain` half as slow again."""
    counts = np.arange(max(0, inside + passes - total), min(inside, passes) + 1)
    cells = np.array([counts, passes - counts, inside - counts, total - passes - inside + counts])
    chances = softmax(-gammaln(cells + 1).sum(axis=0))
    return float(min(1.0, 2 * chances[counts <= hits].sum(), 2 * chances[counts >= hits].sum()))


def _scores(outcome: Column) -> np.ndarray:
    """Ranks about their middle, shared by equal values."""
    _, codes, counts = np.unique(outcome, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + len(outcome)) / 2)[codes].astype(np.float32)


def _strength(sizes: np.ndarray, sums: np.ndarray, total: int) -> np.ndarray:
    return np.asarray(np.abs(sums) / np.sqrt(np.maximum(sizes * (total - sizes), 1)))


def _strongest(strengths: np.ndarray) -> list[int]:
    return list(np.argsort(-strengths.round(4), kind="stable")[:_TESTED_EXACTLY].tolist())
