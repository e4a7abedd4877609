"""The one snapshot of a study: every design's verdict, and their order. All that is shown of a study reads it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, overload

from teamsmith.explorer.assessment import Assessment, Margin, assess
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.ordering import (
    Fetch,
)
from teamsmith.explorer.store import Fact
from teamsmith.explorer.verdicts import Terms
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen, digest
from teamsmith.model.values import tidy
from teamsmith.support.errors import whole_in_json

_PAGE = 1_000


class RankedDesign(Assessment):
    rank: int
    pareto: bool  # it is met, and no other that is met is as good on every objective and better on one
    behind: float | None  # the first design, in the first objective and on shared seeds; None if it is out

    def to_json(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            **self.design.to_json(),
            "verdict": self.verdict,
            "feasible": self.feasible,
            "pareto": self.pareto,
            "finalist": self.finalist,
            "runs": self.runs,
            "seeds": self.seeds,
            "failed_runs": self.failed_runs,
            **({} if self.error is None else {"error": self.error}),
            "metrics": self.metrics,
            "requirements": _margins_json(self.requirements),
            "objectives": self.objectives,
            "behind": self.behind,
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "censored": list(self.censored),
            "flags": [
                {**dict(flag), "seed": whole_in_json(flag.seed), "conditions": tidy(flag.conditions)}
                for flag in self.flags
            ],
        }


class Miss(Frozen):
    """A design with the requirements that its runs fall short of, the worst first."""

    design: Design
    missed: dict[str, Margin]

    @classmethod
    def of(cls, design: Design, margins: Mapping[str, Margin]) -> "Miss":
        missed = [(name, each) for name, each in margins.items() if not each.holds]
        return cls(design=design, missed=dict(sorted(missed, key=lambda each: -each[1].shortfall)))


class RuledOut(Frozen):
    """Designs that miss a requirement which needs no simulation."""

    count: int = 0
    nearest: Miss | None = None


RULED_OUT = Fact("ruled_out", RuledOut)


class Contender(NamedTuple):
    """An undecided design that would be the best if it were met."""

    design: Design
    passes_so_far: bool
    seeds: int  # about so many more would decide it
    runs: int  # which those seeds take

    def to_json(self) -> dict[str, Any]:
        return {**self.design.to_json(), "passes_so_far": self.passes_so_far, "runs_to_decide": self.runs}


class Place(NamedTuple):
    rank: int
    pareto: bool
    behind: float | None


class Entries(Sequence[RankedDesign]):
    """Past the first thousand they are read from the study when asked for, so that a large one needs little memory."""

    def __init__(self, places: dict[str, Place], judge: Judge, terms: Callable[[str], Terms], fetch: Fetch) -> None:
        self.ids, self.terms = list(places), terms
        self._places, self._judge, self._fetch = places, judge, fetch
        self._first = self._read(range(min(_PAGE, len(places))))

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> RankedDesign: ...
    @overload
    def __getitem__(self, index: slice) -> list[RankedDesign]: ...
    def __getitem__(self, index: int | slice) -> RankedDesign | list[RankedDesign]:
        places = range(len(self))[index]
        return self.at(places) if isinstance(places, range) else self.at([places])[0]

    def __iter__(self) -> Iterator[RankedDesign]:
        for start in range(0, len(self), _PAGE):
            yield from self[start : start + _PAGE]

    def at(self, places: Sequence[int]) -> list[RankedDesign]:
        return [self._first[place] for place in places] if max(places, default=0) < _PAGE else self._read(places)

    def _read(self, places: Sequence[int]) -> list[RankedDesign]:
        found = self._fetch([self.ids[place] for place in places])
        assessed = (assess(self._judge, design, trials, self.terms(design.id)) for design, trials in found)
        return [RankedDesign(**dict(each), **self._places[each.design.id]._asdict()) for each in assessed]


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Every simulated design, best first: those that are met, undecided and missed, then those with a failed run."""

    criteria: Criteria
    entries: Entries
    """The ranked designs, each with the fields of its JSON. An entry's `design` is a `Design`."""
    feasible_count: int
    """The number of designs that are met."""
    undecided_count: int
    failed_count: int
    winner_count: int  # those that share the first rank
    front_places: Sequence[int]  # of the Pareto front in `entries`
    tie_gaps: dict[str, float]  # by objective: the winner could not be told from a rival that is this much worse
    contenders: Sequence[Contender]  # the likeliest of them
    contender_count: int
    timed_out: Sequence[Design]  # the first few that are undecided for that reason
    settled: bool  # or else designs whose runs pass so far count as met
    unseeded: bool  # the code uses chance that does not follow the seed
    ruled_out: RuledOut = field(default_factory=RuledOut)
    settings: dict[str, str] = field(default_factory=dict)
    stale: bool = False  # something that the runs have read has changed, or teamsmith's results have
    notice: str = ""  # why, or else that the model is not there to tell
    refutations: dict[str, Miss] = field(default_factory=dict)  # what the best design misses, by simulator

    @property
    def best(self) -> RankedDesign | None:
        """None if no design is shown to meet the requirements."""
        return self.entries[0] if self.feasible_count else None

    @property
    def basis(self) -> str:
        """A hash that changes with the criteria, the designs, and the figures of the first."""
        first = [(each.runs, each.metrics, each.objectives) for each in self.entries[:1]]
        return digest(self.criteria.model_dump_json(), self.settings, self.entries.ids, first)

    @property
    def nearest_miss(self) -> Miss | None:
        """Only if no design passes, even so far."""
        if not self.entries:
            return self.ruled_out.nearest
        first = self.entries[0]
        return None if first.error or first.passes_so_far else Miss.of(first.design, first.requirements)

    def to_json(self) -> dict[str, Any]:
        return {"ranking": [entry.to_json() for entry in self.entries], **self.summary_json()}

    def summary_json(self) -> dict[str, Any]:
        miss = self.nearest_miss
        return {
            "best": self.best and self.best.design.id,
            "confidence": self.criteria.confidence,
            "settled": self.settled,
            "stale": self.stale,
            "notice": self.notice or None,
            "refuted_by": list(self.refutations),
            "contenders": [each.to_json() for each in self.contenders],
            "timed_out": [design.id for design in self.timed_out],
            "units": {name: unit for name, unit in self.criteria.units.items() if unit},
            "tie_gaps": self.tie_gaps,
            "set": self.settings,
            "ruled_out": self.ruled_out.count,
            "nearest_miss": miss and {**miss.design.to_json(), "requirements": _margins_json(miss.missed)},
        }


def _margins_json(margins: Mapping[str, Margin]) -> dict[str, Any]:
    shown = {"verdict", "met", "margin", "unit", "probability", "interval"}
    return {name: margin.model_dump(mode="json", include=shown) for name, margin in margins.items()}
