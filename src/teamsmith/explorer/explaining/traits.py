"""Things that a design has or lacks, from which rules are made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from teamsmith.explorer.explaining.factors import Factor, Mask

_MOST_THRESHOLDS = 32


class Trait(NamedTuple):
    phrase: str
    factor: str
    has: Mask  # by design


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
