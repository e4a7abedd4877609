"""Compares designs on the seeds that they share, since a design that has met other seeds has had other luck."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from operator import le
from statistics import fmean
from typing import NamedTuple, TypeAlias

from teamsmith.explorer.judging import BySeed, Judge, Judgement, rounded
from teamsmith.explorer.score import Score
from teamsmith.explorer.trial import Trial
from teamsmith.explorer.uncertainty import differences, half_width
from teamsmith.explorer.verdicts import Terms, Verdict
from teamsmith.model.design import Design
from teamsmith.model.values import Scalar

Fetch: TypeAlias = Callable[[Sequence[str]], Iterable[tuple[Design, list[Trial]]]]
StoredDesigns: TypeAlias = Callable[[], Iterable[tuple[str, dict[str, Scalar], list[Trial]]]]

FEWEST_SEEDS_FOR_A_TIE = 10  # with fewer, designs that are far apart would tie
_TIE_CONFIDENCE = 0.99  # above 95 %, since the winner is compared with several others


class Group(IntEnum):
    """In the order of a ranking."""

    MET = 0
    UNDECIDED = 1
    MISSED = 2
    FAILED = 3


class Standing(NamedTuple):
    """The little that is kept of every design in a study."""

    id: str
    verdict: Verdict
    group: Group
    score: Score
    penalties: tuple[float, ...]  # that are in the score's objectives
    seeds: frozenset[int]
    fresh_seeds: int
    noisy: bool

    @classmethod
    def of(cls, id: str, judgement: Judgement) -> "Standing":
        seeds = _one_copy(frozenset(trial.seed for trial in judgement.sound))
        fresh = len({trial.seed for trial in judgement.sound if trial.final})
        penalties = judgement.penalties if any(judgement.penalties) else ()
        noisy = bool(judgement.noisy_cases)
        return cls(id, judgement.verdict, _group(judgement), judgement.score, penalties, seeds, fresh, noisy)

    @property
    def passes(self) -> bool:
        """So far."""
        return self.score.passes

    @property
    def objectives(self) -> tuple[float, ...]:
        """On its own seeds. Lower is better."""
        return self.score.objectives

    @property
    def has_failed(self) -> bool:
        return self.group == Group.FAILED


def _group(judgement: Judgement) -> Group:
    if judgement.score.has_failed:
        return Group.FAILED
    if judgement.terms.unsettled and not judgement.score.passes:
        return Group.MISSED  # the runs so far are all that the order goes by
    return Group[judgement.verdict.upper()]


@lru_cache(maxsize=1024)
def _one_copy(seeds: frozenset[int]) -> frozenset[int]:
    return seeds


def judge_all(
    judge: Judge, designs: StoredDesigns, terms: Callable[[str], Terms], *, unseeded: bool = False
) -> tuple[list[Standing], bool]:
    """Also whether any design has used chance that ignores the seed. Then no design's single run is trusted."""
    standings = []
    for id, parameters, trials in designs():
        judgement = Judgement(judge, parameters, trials, terms(id)._replace(unseeded=unseeded))
        if not unseeded and judgement.is_unseeded:
            return judge_all(judge, designs, terms, unseeded=True)
        standings.append(Standing.of(id, judgement))
    return standings, unseeded


class Gap(NamedTuple):
    """Between a rival and a leader, in the first objective in which they differ. Above 0 the rival is worse."""

    objective: int
    size: float
    doubt: float  # a gap up to this may be chance


class Comparer:
    """It reads runs only where it must, and remembers what it has worked out from them until more are added."""

    def __init__(self, judge: Judge, fetch: Fetch) -> None:
        self._judge = judge
        self._runs = lru_cache(maxsize=256)(lambda id, seeds: next(iter(fetch([id]))))
        self._values = cache(self._values_on)
        self._by_seed = lru_cache(maxsize=256)(self._values_by_seed)

    def scores(self, standings: Sequence[Standing], reference: Standing) -> dict[str, Score]:
        """As if all had met the usual seeds. The reference tells how much luckier a design's own seeds are."""
        ((usual, _),) = Counter(each.seeds for each in standings).most_common(1)
        usual = usual if usual <= reference.seeds else reference.seeds
        return {
            each.id: each.score if each.seeds is usual else self._score(each, reference, usual) for each in standings
        }

    def by_seed(self, standing: Standing) -> list[BySeed]:
        return self._by_seed(standing.id, standing.seeds)

    def paired(self, rival: Standing, leader: Standing) -> list[list[float]]:
        """For each objective, the rival's value less the leader's on each seed that both have met."""
        return list(map(differences, self.by_seed(rival), self.by_seed(leader)))

    def gap(self, rival: Standing, leader: Standing) -> Gap | None:
        """None if they are alike in all."""
        shared = rival.seeds & leader.seeds
        if rival.penalties != leader.penalties or not shared:
            return Gap(0, 1.0 if rival.objectives > leader.objectives else -1.0, 0.0)
        for index, paired in enumerate(self.paired(rival, leader)):
            if not self._judge.objectives[index].is_a_mean:
                own, leading = (self._values(each.id, each.seeds, shared) for each in (rival, leader))
                if size := rounded(own[index]) - rounded(leading[index]):
                    return Gap(index, size, 0.0 if len(shared) >= FEWEST_SEEDS_FOR_A_TIE else abs(size))
            elif any(paired):
                from_one_seed = abs(paired[0]) if len(set(self.by_seed(leader)[index].values())) > 1 else 0.0
                doubt = half_width(paired, _TIE_CONFIDENCE) if len(paired) > 1 else from_one_seed
                return Gap(index, fmean(paired), doubt)
        return None

    def is_as_good(self, standing: Standing, other: Standing) -> bool:
        """On every objective."""
        return dominates(self._score(standing, other, other.seeds), other.score)

    def with_leader_first(self, ordered: list[Standing], leader: Standing) -> list[Standing]:
        """A race's winner gives way only to those that are shown to be better."""
        ahead, behind = ordered[: (place := ordered.index(leader))], ordered[place + 1 :]
        better = {each.id for each in ahead if (gap := self.gap(each, leader)) and gap.size < -gap.doubt}
        return [*(e for e in ahead if e.id in better), leader, *(e for e in ahead if e.id not in better), *behind]

    def _score(self, standing: Standing, reference: Standing, usual: frozenset[int]) -> Score:
        if standing.has_failed or standing.seeds == usual or standing.seeds.isdisjoint(reference.seeds):
            return standing.score
        penalties = standing.penalties or (0.0,) * len(self._judge.objectives)
        is_within = standing.seeds <= reference.seeds
        shared = standing.seeds if is_within else standing.seeds & reference.seeds
        is_known = is_within and not standing.penalties
        own = standing.objectives if is_known else self._values(standing.id, standing.seeds, shared)
        as_usual, there = (self._values(reference.id, reference.seeds, seeds) for seeds in (usual, shared))
        figures = zip(own, as_usual, there, penalties, strict=True)
        objectives = (rounded(rounded(a) - rounded(c) + b) + penalty for a, b, c, penalty in figures)
        return Score((*standing.score[:2], *objectives))

    def _values_on(self, id: str, all_seeds: frozenset[int], seeds: frozenset[int]) -> list[float]:
        design, trials = self._runs(id, all_seeds)
        return self._judge.values(design.parameters, [each for each in trials if each.seed in seeds and not each.error])

    def _values_by_seed(self, id: str, seeds: frozenset[int]) -> list[BySeed]:
        design, trials = self._runs(id, seeds)
        return self._judge.values_by_seed(design.parameters, [each for each in trials if not each.error])


def reigning(leaders: Sequence[str], standings: Iterable[Standing]) -> Standing | None:
    """The first of these past winners that is among the designs, with the runs that it won by."""
    found = {each.id: each for each in standings if each.fresh_seeds}
    return next((found[id] for id in leaders if id in found), None)


def most_tested(standings: Iterable[Standing]) -> Standing:
    return min(standings, key=lambda each: (each.fresh_seeds - len(each.seeds), -each.fresh_seeds, each.score, each.id))


def dominates(score: Score, other: Score) -> bool:
    """Whether it is at least as good on every objective."""
    return all(map(le, score.objectives, other.objectives))


class Front:
    """Scores that come roughly in order. With two objectives, testing another then takes one step."""

    def __init__(self) -> None:
        self._scores: dict[Score, None] = {}
        self._lowest: tuple[float, ...] = ()

    def __contains__(self, score: Score) -> bool:
        return score in self._scores

    def add(self, score: Score) -> None:
        self._lowest = tuple(map(min, self._lowest, score.objectives)) if self._scores else score.objectives
        self._scores[score] = None

    def dominates(self, score: Score) -> bool:
        sets_no_record = all(map(le, self._lowest, score.objectives))
        return sets_no_record and any(dominates(each, score) for each in reversed(self._scores))
