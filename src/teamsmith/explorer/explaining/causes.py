"""Which choices decide each requirement and objective."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Literal

import numpy as np

from teamsmith.explorer.explaining.factors import Column
from teamsmith.explorer.explaining.findings import Finding, Rule
from teamsmith.explorer.explaining.levers import contrasts_of, find_levers
from teamsmith.explorer.explaining.question import Question
from teamsmith.explorer.explaining.results import Results
from teamsmith.explorer.explaining.rules import find_rules
from teamsmith.explorer.wording import is_or_are
from teamsmith.model.criteria import Objective, Requirement
from teamsmith.model.expressions import references
from teamsmith.model.frozen import Frozen
from teamsmith.support.errors import counted

FALSE_ALARMS = 0.05  # bounds the chance that a whole explanation of pure noise names any cause
_SEARCHES = 3  # for single traits, for pairs of them, and for levers
_MOST_LEVERS = 3
_MOST_TOLD = 6  # JSON has all
_FEWEST_PASSING = 12  # with fewer, an objective is explained over all designs
_FEW_ON_A_SIDE = 10

RUNS_TO_THE_END = "runs to the end"


class Causes(Frozen):
    name: str
    text: str
    kind: Literal["requirement", "objective", "errors"]
    designs: int
    passes: int | None  # those whose verdict is met
    undecided: int = 0
    only_passing: bool = False  # it is about the designs that pass so far
    findings: tuple[Finding, ...]
    is_certain: bool  # all designs ran, and chance plays no part
    same_as: str | None = None  # an earlier one with the same findings

    @property
    def heading(self) -> str:
        title = self.name if self.name == self.text else f"{self.name} ({self.text})"
        if self.passes is None:
            passing = " that pass so far" if self.undecided else " that pass"
            return f"{title}, over the {counted(self.designs, 'design')}{passing if self.only_passing else ''}"
        verb = "run to the end without an error" if self.kind == "errors" else "meet it"
        counts = f"{self.passes:,} of {self.designs:,} designs {verb}"
        still_open = f", and {self.undecided:,} {is_or_are(self.undecided)} undecided" if self.undecided else ""
        basis = ". Counting those that pass so far" if self.undecided and self.findings else ""
        return f"{'Errors' if self.kind == 'errors' else title}: {counts}{still_open}{basis}"

    @property
    def sentences(self) -> list[str]:
        if self.same_as:
            return [f"As for {self.same_as}."]
        not_missed = (self.passes or 0) + self.undecided
        if self.findings or (self.passes is not None and not_missed in (0, self.designs)):
            return list(map(str, self.findings[:_MOST_TOLD]))
        if self.is_certain:
            return ["No rule was found. Chance plays no part, so the single changes show what each choice does."]
        fewest = self.designs // 3 if self.passes is None else min(not_missed, self.designs - not_missed)
        if fewest < _FEW_ON_A_SIDE:
            return ["The sample is too thin to tell a cause from chance."]
        return ["No choice stands out from chance."]

    def to_json(self) -> dict[str, Any]:
        return {**dict(self), "findings": [finding.to_json() for finding in self.findings]}


class Inquiry:
    def __init__(self, results: Results, *, is_complete: bool) -> None:
        self._results, self._is_certain = results, is_complete and not results.is_noisy
        self._contrasts = contrasts_of(results.factors, results.choices)
        names = np.array([row.design.algorithm or "" for row in results.rows])
        self._algorithms = {name: names == name for name in results.by_algorithm}
        self._sound = np.array([row.entry.error is None for row in results.rows], bool)
        criteria = results.criteria
        self._requirements = [each for each in criteria.requirements if each.needs_run]
        self._objectives = [each for each in criteria.objectives if criteria.is_measured(each)]
        questions = len(self._requirements) + len(self._objectives) + (not self._sound.all())
        scopes = 1 + len(self._algorithms) if len(self._algorithms) > 1 else 1
        self._most_chance = FALSE_ALARMS / (max(1, questions) * scopes * _SEARCHES)

    def causes(self) -> list[Causes]:
        errors = [] if self._sound.all() else [self._of_errors()]
        if not self._sound.any():
            return errors
        found = errors
        for each in (*map(self._of_requirement, self._requirements), *map(self._of_objective, self._objectives)):
            alike = next((other.name for other in found if each.sentences == other.sentences and each.findings), None)
            found.append(each.model_copy(update={"same_as": alike}))
        return found

    def _of_errors(self) -> Causes:
        sound = self._sound.astype(float)
        question = self._about_passing(sound, sound, np.ones_like(self._sound), ())
        return self._answered(RUNS_TO_THE_END, RUNS_TO_THE_END, "errors", question)

    def _of_requirement(self, requirement: Requirement) -> Causes:
        met = np.array([requirement.name not in (row.shared.broken or ()) for row in self._results.rows], float)
        read = [each.name for each in references(requirement.expression) if each.name in self._results.units]
        passing = np.array([requirement.name not in (row.ranked.broken or ()) for row in self._results.rows], float)
        question = self._about_passing(met, passing, self._sound, read)
        sound = (row.entry for row in self._results.rows if row.entry.error is None)
        verdicts = Counter(entry.requirements[requirement.name].verdict for entry in sound)
        causes = self._answered(requirement.name, requirement.text, "requirement", question)
        return causes.model_copy(update={"passes": verdicts["met"], "undecided": verdicts["undecided"]})

    def _of_objective(self, objective: Objective) -> Causes:
        passing = np.array([row.entry.passes_so_far for row in self._results.rows], bool)
        among, values = passing if passing.sum() >= _FEWEST_PASSING else self._sound, self._column(objective.text)
        question = Question(
            outcome=values,
            among=among,
            higher_is_better=objective.sense == "maximize",
            unit=objective.unit,
            measures={objective.text: (values, objective.unit)},
            most_chance=self._most_chance,
        )
        causes = self._answered(objective.name, objective.text, "objective", question)
        undecided = sum(row.entry.verdict == "undecided" for row in compress(self._results.rows, among))
        return causes.model_copy(update={"only_passing": bool((among != self._sound).any()), "undecided": undecided})

    def _about_passing(self, met: Column, passing: Column, among: np.ndarray, metrics: Sequence[str]) -> Question:
        return Question(
            outcome=met,
            among=among,
            passing=passing,
            higher_is_better=True,
            unit="",
            measures={name: (self._column(name), self._results.units[name]) for name in metrics},
            most_chance=self._most_chance,
        )

    def _answered(
        self, name: str, text: str, kind: Literal["requirement", "objective", "errors"], question: Question
    ) -> Causes:
        rules = find_rules(question, self._results.factors, self._algorithms)
        levers = find_levers(question, self._contrasts, self._algorithms)
        if question.is_requirement and self._is_certain and not rules:  # a rule without exception is then a fact
            rules = find_rules(replace(question, most_chance=math.inf), self._results.factors, self._algorithms)
        if question.is_requirement:
            levers = [lever for lever in levers if not self._is_covered(lever, rules)]
        else:  # a lever says by how much, which a rule can only hint at
            rules = [] if levers else rules[:2]
        side = question.side(question.among)
        decisive = sum(lever.is_decisive for lever in levers[:_MOST_LEVERS])
        findings = (*levers[:decisive], *rules, *levers[decisive:_MOST_LEVERS])
        return Causes(
            name=name,
            text=text,
            kind=kind,
            designs=side.designs,
            passes=side.passes,
            findings=tuple(each.model_copy(update={"of_errors": kind == "errors"}) for each in findings),
            is_certain=self._is_certain,
        )

    def _is_covered(self, lever: Finding, rules: Sequence[Rule]) -> bool:
        """Whether it would add nothing: rules are about the same choice, or leave nothing to explain."""
        covered = {r.algorithm for r in rules if not r.among and (r.is_exact or r.factors == lever.factors)}
        return bool({None, lever.algorithm} & covered) or covered >= self._algorithms.keys()

    def _column(self, name: str) -> Column:
        return np.array([row.shared.values.get(name, np.nan) for row in self._results.rows], float)
