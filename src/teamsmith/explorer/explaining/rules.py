"""Short rules that split designs by an outcome."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from teamsmith.explorer.explaining.factors import ALGORITHM, Factor, Mask
from teamsmith.explorer.explaining.findings import Rule
from teamsmith.explorer.explaining.question import Question
from teamsmith.explorer.explaining.splitting import Split, Trait, best_split, traits_of

_MOST_RULES = 3
_DEEPEST = 2
_ENTANGLED = 0.9  # the correlation from which two traits count as one


def find_rules(question: Question, factors: Sequence[Factor], algorithms: Mapping[str, Mask]) -> list[Rule]:
    """Where the algorithm matters, each one has rules of its own."""
    overall = list(islice(_rules(question, factors, question.among, None, ()), _MOST_RULES))
    if not any(ALGORITHM in rule.factors for rule in overall):
        return overall
    each_own = [
        rule
        for name, rows in algorithms.items()
        for rule in islice(_rules(question, factors, question.among & rows, name, ()), _MOST_RULES - 1)
    ]
    alone = _rules(question, [factor for factor in factors if factor.name == ALGORITHM], question.among, None, ())
    return [*each_own, *islice(alone, 1)] if each_own else overall


def _rules(
    question: Question, factors: Sequence[Factor], rows: Mask, algorithm: str | None, among: tuple[str, ...]
) -> Iterator[Rule]:
    traits = traits_of(factors, rows) if rows.any() else []
    if not (split := best_split(traits, question.outcome[rows], question.most_chance)):
        return
    having = np.zeros_like(rows)
    having[rows] = split.has
    lacking = rows & ~having
    sides = []  # those to go on in: none after a pair, or the sentences would be too long
    if len(split.traits) == 1:
        index = next(index for index, trait in enumerate(traits) if trait is split.traits[0])
        own, opposite = traits[index], traits[index ^ 1]
        if not question.is_better(having, lacking):  # say what helps
            own, opposite, having, lacking = opposite, own, lacking, having
        split = split._replace(traits=(own,), has=own.has)
        sides = [(having, own.phrase), (lacking, opposite.phrase)] if len(among) < _DEEPEST else []
    yield Rule(
        algorithm=algorithm,
        factors=tuple(trait.factor for trait in split.traits),
        traits=tuple(trait.phrase for trait in split.traits),
        among=among,
        having=question.side(having),
        lacking=question.side(lacking),
        chance=split.chance,
        unit=question.unit,
        entangled=_entangled(split, traits),
    )
    for side, phrase in sorted(sides, key=lambda each: -question.outcome[each[0]].var() * each[0].sum()):
        yield from _rules(question, factors, side, algorithm, (*among, phrase))


def _entangled(split: Split, traits: Sequence[Trait]) -> str | None:
    own = {trait.factor for trait in split.traits}
    centred = split.has - split.has.mean()
    for trait in (each for each in traits if each.factor not in own):
        covariance = centred[trait.has].sum() / len(centred)
        if covariance >= _ENTANGLED * centred.std() * trait.has.std():
            return trait.phrase
    return None
