"""Optuna's tree-structured Parzen estimator, over one variable for each group and parameter."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.score import Score
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.explorer.strategies.stepwise import Stepwise
from teamsmith.model.design import Design, place_of
from teamsmith.model.mission import Group, Range
from teamsmith.model.values import Scalar
from teamsmith.programs.status import extra_advice
from teamsmith.support.errors import InputError

try:
    import optuna
except ImportError:
    raise InputError(f"the strategy 'tpe' needs Optuna. {extra_advice('tpe')}") from None

_MOST_CATEGORIES = 32
_TRIES = 30
_REPEATS = 2


class Tpe(Stepwise):
    """Optuna learns of designs that are ruled out without their costing a simulation."""

    def __init__(self, candidates: Candidates, options: SearchOptions) -> None:
        super().__init__(candidates, options)
        self._mission = candidates.space.mission
        self._copies = candidates.space.encoding.choices_of
        self._groups_under: dict[str, list[Group]] = defaultdict(list)
        for group in self._mission.groups:
            owner = self._mission.by_path[group.members[0]].owner
            # The parts of copies that are always there hang from the copy, so that they are chosen make by make.
            is_top = owner in self._copies and group.gate == self._mission.by_path[owner].gate
            self._groups_under[owner if is_top else group.gate].append(group)
        self._trials: dict[Design, optuna.Trial] = {}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            # The liar spreads a batch out. Before Optuna 5 it is off by default.
            seed = self.rng.getrandbits(32)
            sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True, constant_liar=True)
        self._study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def propose(self, count: int) -> Sequence[Design]:
        proposals: list[Design] = []
        for _ in range(count):
            if not (design := self._next()) or design in proposals:
                break
            proposals.append(design)
        return proposals

    def tell(self, design: Design, score: Score) -> None:
        super().tell(design, score)
        if trial := self._trials.pop(design, None):
            self._study.tell(trial, _as_one_number(score))

    def _next(self) -> Design | None:
        repeats = 0
        for _ in range(_TRIES):
            trial = self._study.ask()
            design = self._decoded(trial)
            shortfall = self.candidates.shortfall(design) if design else 1.0
            if design and not shortfall and design not in self.proposed and design not in self._trials:
                self._trials[design] = trial
                return design
            known = self.scores.get(design) if design else None
            if known or shortfall:
                self._study.tell(trial, _as_one_number(known or Score((1.0, shortfall))))
            else:  # its result is still to come, and TPE learns nothing from a failed trial
                self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
            if design and known and (repeats := repeats + 1) >= _REPEATS:  # it has settled, so try next door
                near = (self.candidates.near(design, self.rng) for _ in range(_TRIES))
                return next((each for each in near if each and each not in self.proposed), None)
        return None

    def _decoded(self, trial: optuna.Trial) -> Design | None:
        """Where a price cap or the like rules the team out, copies are taken away until it fits."""
        values = {each.name: _value(trial, each) for each in self._mission.parameters}
        chosen: set[str] = set()
        sizes: dict[Group, int] = {}
        self._choose("", trial, "", chosen, sizes)
        while True:
            team = set(chosen)
            for fleet in self._mission.fleets:
                group = next((group for group in sizes if group.members == fleet.copies), None)
                gate = self._mission.by_path[fleet.copies[0]].gate
                copies = fleet.copies[: sizes[group]] if group else fleet.copies if not gate or gate in chosen else ()
                self._equip(fleet.name, copies, trial, team)
            design = self.candidates.neighbours.settle(team, values)
            spare = [group for group, size in sizes.items() if size > group.minimum]
            if not spare or (design and self.candidates.admits(design)):
                return design
            sizes[max(spare, key=lambda group: sizes[group] / trial.params[f"{place_of(group.members[0])} count"])] -= 1

    def _equip(self, name: str, copies: Sequence[str], trial: optuna.Trial, team: set[str]) -> None:
        """Copies come in two makes. A variable for each copy would leave Optuna far more to learn."""
        second = round(len(copies) * trial.suggest_float(f"{name} mix", 0, 0.5)) if copies else 0
        for number, copy in enumerate(copies):
            team.add(copy)
            self._choose(copy, trial, "second " if number < second else "", team, {})

    def _choose(self, gate: str, trial: optuna.Trial, make: str, chosen: set[str], sizes: dict[Group, int]) -> None:
        for group in self._groups_under[gate]:
            name = make + place_of(group.members[0])
            if group.members[0] in self._copies:
                sizes[group] = trial.suggest_int(f"{name} count", group.minimum, group.maximum)
                continue
            counts = range(group.minimum, group.maximum + 1)
            ways = sum(math.comb(len(group.members), count) for count in counts)
            if ways <= max(_MOST_CATEGORIES, len(group.members)):
                subsets = [subset for count in counts for subset in combinations(group.members, count)]
                members = subsets[trial.suggest_categorical(name, range(len(subsets)))]
            else:
                members = tuple(
                    m for m in group.members if trial.suggest_categorical(make + place_of(m), (False, True))
                )
            for member in members:
                chosen.add(member)
                self._choose(member, trial, make, chosen, sizes)


def _value(trial: optuna.Trial, parameter: Range) -> Scalar:
    if parameter.continuous:
        return parameter.value_at(trial.suggest_float(parameter.name, 0, 1))
    if isinstance(parameter.default, float):
        return sorted(parameter.values)[trial.suggest_int(parameter.name, 0, len(parameter.values) - 1)]
    return parameter.values[trial.suggest_categorical(parameter.name, range(len(parameter.values)))]


def _as_one_number(score: Score) -> float:
    """TPE uses only the order of its values, and this keeps the order of scores, nearly."""
    deciding = score.objectives if score.passes else (score.shortfall,)
    return 4 * score[0] + sum(math.atan(math.asinh(value)) / math.pi * 1e-6**n for n, value in enumerate(deciding))
