"""Whether a design is still the choice under other values of the constants."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple, Protocol

from teamsmith.explorer.assessment import assess
from teamsmith.explorer.formulas import Formula, Sample, by_case
from teamsmith.explorer.judging import Judge, Judgement, rounded
from teamsmith.explorer.ordering import Comparer, Standing
from teamsmith.explorer.sequential import RELIABILITY
from teamsmith.explorer.trial import Trial
from teamsmith.explorer.uncertainty import half_width
from teamsmith.explorer.verdicts import Terms
from teamsmith.model.design import Design

_MOST_SEEDS = 200  # a design counts as met if so many, going like those that it has run on, would show that
_FIRST_SEEDS, _HOPELESS = 2, 0.25  # a rival whose shortfall on so many is above this gets no more
_AT_A_TIME = 4  # rivals
_SURPRISE = 2  # a rival may gain this many times what any other has


class Variant(Protocol):
    """The model with those values."""

    judge: Judge

    def allows(self, design: Design) -> bool: ...
    def without_a_run(self, design: Design) -> list[Trial]: ...
    def as_explored(self, design: Design) -> list[Trial] | None: ...
    def simulated(self, designs: Sequence[Design], seeds: Sequence[int]) -> Iterator[list[Trial]]: ...


class Answer(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


class Upset(IntEnum):
    """Of the choice."""

    NONE = 0
    POSSIBLE = 1  # a better design is no longer shown to miss
    BY_VERDICT = 2  # its own verdict is no longer met
    SHOWN = 3


class Finding(NamedTuple):
    upset: Upset
    is_right: bool  # going by the runs, however few
    breaks: tuple[str, ...] = ()  # requirements
    trouble: str = ""  # if it is not those
    rivals: tuple[Design, ...] = ()  # that may have taken over, the likeliest first
    is_noisy: bool = False


class _Entrant(NamedTuple):
    design: Design
    trials: list[Trial]
    judgement: Judgement
    passes: Answer
    breaks: tuple[str, ...]


class _Threat(NamedTuple):
    takes_over: Answer
    distance: float  # from doing so: its shortfall, and the share by which it trails

    def has_risen_from(self, before: "_Threat") -> bool:
        """Fewer seeds alone can make a miss doubtful, which does not count."""
        is_nearer = self.takes_over == Answer.YES or self.distance < before.distance or not self.distance
        return self.takes_over > before.takes_over and is_nearer


_UNKNOWN = _Threat(Answer.NO, 0.0)


class Effort(NamedTuple):
    """That goes into one set of values."""

    seeds: Sequence[int]
    rivals: int  # the most that are simulated


class Contest:
    def __init__(
        self,
        chosen: Design,
        base: Variant,
        rivals: Sequence[Design],
        terms: Callable[[str], Terms],
        effort: Callable[[], Effort],
        newcomers: Callable[[Variant], Iterable[Design]],
    ) -> None:
        """The `effort` is asked only if something has to be simulated. `newcomers` were ruled out, so have no runs."""
        self._chosen, self._terms, self._effort, self._newcomers = chosen, terms, effort, newcomers
        leader, *others = (self._entrant(base, each, base.as_explored(each) or []) for each in (chosen, *rivals))
        self._before = {each.design: _threat(base.judge, each, leader) for each in others}
        self._rivals = sorted(rivals, key=lambda each: self._before[each].distance)

    def under(self, variant: Variant, among: Collection[Design] | None = None) -> Finding:
        """`among` are the only rivals that need a look."""
        if not variant.allows(self._chosen):
            return Finding(Upset.SHOWN, False, trouble="a constraint rules it out")
        trials = variant.as_explored(self._chosen)
        leader = self._entrant(variant, self._chosen, trials) if trials else self._run(variant, [self._chosen])[0]
        judgement, is_noisy = leader.judgement, not trials and bool(leader.judgement.noisy_cases)
        if leader.passes == Answer.NO:
            trouble = f"a run fails: {str(judgement.failed[0].error).splitlines()[0]}" if judgement.failed else ""
            return Finding(Upset.SHOWN, False, leader.breaks, trouble, is_noisy=is_noisy)
        field = [*self._newcomers(variant), *self._rivals] if among is None else among
        threats = dict(self._threats(variant, leader, field))
        risen = [each for each in threats if threats[each].has_risen_from(self._before.get(each, _UNKNOWN))]
        risen.sort(key=lambda each: (-threats[each].takes_over, threats[each].distance))
        is_right = judgement.score.passes and all(threats[each].distance > 0 for each in risen)
        if risen and threats[risen[0]].takes_over == Answer.YES:
            return Finding(Upset.SHOWN, False, rivals=tuple(risen), is_noisy=is_noisy)
        upset = Upset.BY_VERDICT if leader.passes == Answer.MAYBE else Upset.POSSIBLE if risen else Upset.NONE
        return Finding(upset, is_right, leader.breaks, rivals=tuple(risen), is_noisy=is_noisy)

    def _threats(self, variant: Variant, leader: _Entrant, field: Iterable[Design]) -> Iterator[tuple[Design, _Threat]]:
        """Of many that need runs, it tries the nearest first, and stops at those that are too far to catch up."""
        judge, waiting, gain = variant.judge, [], 0.0
        own = _known_objectives(judge, self._chosen, variant.without_a_run(self._chosen))
        static = Judge(judge.criteria.without_runs())
        for rival in filter(variant.allows, field):
            known = _known_objectives(judge, rival, unrun := variant.without_a_run(rival))
            may_be_better = known < own or (known == own and len(own) < len(judge.objectives))
            if not may_be_better or not static.score(rival.parameters, unrun).passes:
                continue
            if rival in self._before and (trials := variant.as_explored(rival)):
                yield rival, _threat(judge, self._entrant(variant, rival, trials), leader)
            else:
                waiting.append(rival)
        most = self._effort().rivals if waiting else 0
        for first in range(0, min(len(waiting), most), _AT_A_TIME):
            some = waiting[first:][:_AT_A_TIME]
            before = [self._before.get(each, _UNKNOWN).distance for each in some]
            if first and len(waiting) > most and before[0] > _SURPRISE * gain:
                return
            threats = [_threat(judge, entrant, leader) for entrant in self._run(variant, some)]
            yield from zip(some, threats, strict=True)
            gain = max(gain, *(then - now.distance for then, now in zip(before, threats, strict=True)))
            if any(
                now.takes_over == Answer.YES > self._before.get(each, _UNKNOWN).takes_over
                for each, now in zip(some, threats, strict=True)
            ):
                return

    def _run(self, variant: Variant, designs: Sequence[Design]) -> list[_Entrant]:
        """Only those that chance plays a part in get more seeds, and only for as long as they may pass."""
        entrants: dict[Design, _Entrant] = {}
        for count in (1, _FIRST_SEEDS, 2 * _FIRST_SEEDS, None):
            for design, trials in zip(designs, variant.simulated(designs, self._effort().seeds[:count]), strict=True):
                entrant = self._entrant(variant, design, trials, is_fresh=True)
                is_hopeless = (
                    count == _FIRST_SEEDS and design != self._chosen and entrant.judgement.score.shortfall > _HOPELESS
                )
                entrants[design] = entrant._replace(passes=Answer.NO) if is_hopeless else entrant
            noisy = (each for each in designs if entrants[each].judgement.noisy_cases)
            designs = [each for each in noisy if count == 1 or entrants[each].passes]
        return list(entrants.values())

    def _entrant(self, variant: Variant, design: Design, trials: list[Trial], *, is_fresh: bool = False) -> _Entrant:
        """Each is judged on the chosen design's terms, as it would be if it were the finalist."""
        terms = self._terms(self._chosen.id)
        trials = [trial._replace(final=True) for trial in trials] if is_fresh or design != self._chosen else trials
        judgement = Judgement(variant.judge, design.parameters, trials, terms)
        if judgement.score.has_failed:
            return _Entrant(design, trials, judgement, Answer.NO, ())
        margins = assess(variant.judge, design, trials, terms, flags=False).requirements
        if judgement.score.passes:
            is_met = judgement.verdict == "met" or judgement.seeds_to_decide() <= _MOST_SEEDS
            nearest = sorted((name for name in margins if not margins[name].met), key=lambda n: margins[n].probability)
            return _Entrant(
                design, trials, judgement, *((Answer.YES, ()) if is_met else (Answer.MAYBE, tuple(nearest[:1])))
            )
        # One bad run is enough for a miss, and yet the design may be reliable enough on other seeds.
        is_clear = any(each.verdict == "missed" and each.interval[1] < RELIABILITY for each in margins.values())
        is_clear = is_clear or any(_misses_on_average(each, judgement.samples) for each in variant.judge.requirements)
        breaks = tuple(name for name, margin in margins.items() if not margin.holds)
        return _Entrant(design, trials, judgement, Answer.NO if is_clear else Answer.MAYBE, breaks)


def _misses_on_average(requirement: Formula, samples: Sequence[Sample]) -> bool:
    """By Student's interval, in some case. A verdict needs more, as it may be looked at after each run."""
    margins = ([requirement.outcomes([each])[0].margin for each in own] for own in by_case(samples).values())
    is_pooled = any(each.overall or each.function != "mean" for each in requirement.statistics.values())
    return not is_pooled and any(len(own) > _FIRST_SEEDS and fmean(own) + half_width(own) < 0 for own in margins)


def _known_objectives(judge: Judge, design: Design, unrun: Sequence[Trial]) -> list[float]:
    """Up to the first that needs a run."""
    return list(map(rounded, takewhile(math.isfinite, judge.values(design.parameters, unrun))))


def _threat(judge: Judge, rival: _Entrant, leader: _Entrant) -> _Threat:
    if rival.judgement.score.has_failed:
        return _Threat(Answer.NO, 2.0)
    entrants: Mapping[str, _Entrant] = {each.design.id: each for each in (rival, leader)}
    comparer = Comparer(judge, lambda ids: [(entrants[id].design, entrants[id].trials) for id in ids])
    gap = comparer.gap(*(Standing.of(each.design.id, each.judgement) for each in (rival, leader)))
    if gap is None:
        return _Threat(Answer.NO, rival.judgement.score.shortfall + 1e-9)
    is_better = Answer.YES if gap.size < -gap.doubt else Answer.MAYBE if gap.size < gap.doubt else Answer.NO
    trails_by = max(gap.size, 0.0) / (2 * abs(leader.judgement.values[gap.objective]) + abs(gap.size))
    return _Threat(min(rival.passes, is_better), rival.judgement.score.shortfall + trails_by)
