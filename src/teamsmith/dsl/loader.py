"""From a model's files to a checked `Mission`."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from teamsmith.dsl.checks.buildings import finish_buildings
from teamsmith.dsl.checks.chargers import check_chargers
from teamsmith.dsl.checks.consistency import check_consistency
from teamsmith.dsl.checks.criteria import CriteriaChecker
from teamsmith.dsl.checks.data_files import check_data
from teamsmith.dsl.checks.elements import ElementChecker, Spot
from teamsmith.dsl.checks.energy import settle_energy
from teamsmith.dsl.checks.faults import check_faults
from teamsmith.dsl.checks.figures import check_figures
from teamsmith.dsl.checks.flows import check_drift
from teamsmith.dsl.checks.goals import check_goals
from teamsmith.dsl.checks.inheritance import Types
from teamsmith.dsl.checks.jobs import check_job_times
from teamsmith.dsl.checks.lanes import warn_of_useless_lanes
from teamsmith.dsl.checks.levels import check_levels
from teamsmith.dsl.checks.lints import warn_of_idle_plans
from teamsmith.dsl.checks.omitted_energy import check_omitted_energy
from teamsmith.dsl.checks.omitted_values import check_omitted_values
from teamsmith.dsl.checks.onboard import check_onboard
from teamsmith.dsl.checks.owning import check_ownership
from teamsmith.dsl.checks.placement import place_at_sites
from teamsmith.dsl.checks.properties import check_names, check_properties, possible_values
from teamsmith.dsl.checks.reachability import warn_of_cut_off_places
from teamsmith.dsl.checks.start_positions import assign_start_positions
from teamsmith.dsl.checks.upkeep import check_reliabilities, check_tanks
from teamsmith.dsl.checks.variables import check_variables, refuse_unknown_settings
from teamsmith.dsl.expressions.compiler import DESIGN, Compiler
from teamsmith.dsl.expressions.scope import Scope, Symbol
from teamsmith.dsl.readers.imports import read_with_imports
from teamsmith.dsl.syntax.nodes import Statement, Word
from teamsmith.dsl.syntax.problems import Problems
from teamsmith.dsl.syntax.source import Source, Span, read_source
from teamsmith.dsl.syntax.vocabulary import (
    CONTENTS,
    EXAMPLES,
    JUDGEMENTS,
    MISSION_WIDE,
    PROPERTIES,
    SETTABLE,
    check_form,
)
from teamsmith.model import limits
from teamsmith.model.criteria import TOTAL_COST
from teamsmith.model.expressions import Constant, Expression, call
from teamsmith.model.figures import Figure
from teamsmith.model.mission import Mission
from teamsmith.model.scenario import MANAGED, TAGS, Clock
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import Diagnostic, closest
from teamsmith.support.garbage import no_collection

_MAY_BE_ON_EARTH = re.compile(r'latlon|origin|from\s*["#]')


class CheckedModel(NamedTuple):
    mission: Mission
    space: DesignSpace
    warnings: list[Diagnostic]
    path: Path
    files: list[Path]  # that were read: its own, its imports, its maps and its lists of places
    figures: dict[str, Figure | str]  # its constants, or else why each cannot be varied
    unused: frozenset[str]  # those of its constants that nothing reads


@no_collection()
def load_model(
    path: Path,
    overrides: Mapping[str, str] | None = None,
    source: Source | None = None,
    read_file: Callable[[Path], Source] = read_source,
) -> CheckedModel:
    """Raises ModelError with every mistake. `source` stands in for the file's text, and `read_file` reads imports."""
    problems = Problems()
    files = read_with_imports(path, source or read_file(path), problems, read_file)
    problems.stop_if_any_error()
    scope = Scope(problems)
    root, statements = _top_level(scope, files)

    def written(*kinds: str) -> list[Statement]:
        return [statement for statement in statements if statement.kind in kinds]

    overrides = overrides or {}
    if any(map(_MAY_BE_ON_EARTH.search, (*(file.span.source.text for file in files), *overrides.values()))):
        from teamsmith.dsl.checks.origin import find_origin

        scope.origin = find_origin(scope, statements, overrides)
    check_variables(scope, written(*SETTABLE), overrides)
    figures = check_figures(scope, written("const"))
    types = Types(written("type"), problems)
    clock, confidence = _check_mission_properties(scope, root)
    elements = _check_elements(scope, types, [each for each in statements if each.kind not in MISSION_WIDE])
    groups, fleets = elements.groups, elements.fleets
    check_onboard(scope)
    finish_buildings(scope)
    place_at_sites(scope)
    check_levels(scope)
    check_drift(scope)
    assign_start_positions(scope)
    settle_energy(scope)
    check_chargers(scope)
    check_tanks(scope)
    check_reliabilities(scope)
    _check_variables_fit_their_tags(scope)
    for behaviour in scope.drafts_of("behaviour"):
        check_names(scope, behaviour.properties, behaviour.spans, "uses", "variable")
    goals = check_goals(scope, written("goal"))
    faults = check_faults(scope, written("fault"), overrides)
    refuse_unknown_settings(scope, overrides)
    judge = CriteriaChecker(scope, goals)
    criteria = judge.check_all(written("expense", "metric", *JUDGEMENTS), confidence)
    constraints = elements.rules | _check_constraints(scope, written("constraint"))
    mission = Mission(
        name=root.label,
        folder=path.resolve().parent,
        data=check_data(scope, [phrase for phrase in root.properties if phrase.word.text == "data"], path.parent),
        traffic=clock.pop("traffic", Constant(value=MANAGED)),
        repair_crew=clock.pop("repair_crew", None),
        clock=clock,
        origin=scope.origin,
        elements=tuple(draft.finished() for draft in scope.drafts),
        groups=tuple(groups),
        fleets=tuple(fleets),
        parameters=tuple(each for name, each in scope.ranges.items() if scope.symbols[name].kind == "param"),
        conditions=tuple(each for name, each in scope.ranges.items() if scope.symbols[name].kind == "condition"),
        constraints=tuple(constraints.values()),
        goals=goals,
        faults=faults,
        metrics=tuple(judge.metrics.values()),
        criteria=criteria,
        passwords=scope.passwords,
    )
    check_job_times(scope, mission)
    # These checks still mean something beside other mistakes, unless a group has lost its rule.
    grouped = {member for group in groups for member in group.members}
    whole = all(element.path in grouped for element in mission.elements if element.is_choice)
    space = check_consistency(scope, mission, root.span, list(constraints)) if whole else None
    problems.stop_if_any_error()
    assert space
    deciding = judge.metrics_behind(criteria)
    formulas = [*written("constraint", *JUDGEMENTS), *(each for each in written("metric") if each.label in deciding)]
    formulas += written("expense") if TOTAL_COST in deciding else []
    check_omitted_values(scope, formulas, written("type"))
    check_omitted_energy(scope, mission, space.encoding, (metric.expression for metric in deciding.values()))
    problems.stop_if_any_error()
    warn_of_idle_plans(scope, mission)
    warn_of_cut_off_places(scope)
    warn_of_useless_lanes(scope)
    read = [Path(file.span.source.name) for file in files] + scope.data_files
    return CheckedModel(
        mission, space, problems.diagnostics, path, read, figures, frozenset(figures.keys() - scope.values_read)
    )


def _top_level(scope: Scope, files: Sequence[Statement]) -> tuple[Statement, list[Statement]]:
    """The mission, and the well-formed statements in and around it."""
    problems, statements = scope.problems, []
    missions = [statement for statement in files[-1].statements if statement.kind == "mission"]
    if not missions:
        words = [item.keyword if isinstance(item, Statement) else item.word for item in files[-1].body]
        near = next((word for word in words if closest(word.text, ["mission"])), files[-1].keyword)
        problems.error(near.span, "this file has no mission", f"Write it like this: {EXAMPLES['mission']}")
        problems.stop_if_any_error()
    for holder in (*files, missions[0]):
        for phrase in holder.properties if holder.kind == "file" else ():
            message = f"'{phrase.word.text}' cannot stand outside the mission"
            problems.error(phrase.word.span, message, "Move it inside.")
        for statement in holder.statements:
            sound = False
            with problems.caught():
                check_form(statement, holder.kind)
                sound = True
            if statement.mark and statement.kind in (*MISSION_WIDE, *CONTENTS["file"]):
                problems.error(statement.mark.span, f"'{statement.mark.text}' cannot stand before '{statement.kind}'")
            if statement.kind == "mission" and statement is not missions[0]:
                problems.error(statement.span, "a model has only one mission", "Keep shared parts in their own file.")
            elif sound and statement.kind not in ("mission", "import"):
                statements.append(statement)
            elif not sound and statement.name:
                scope.symbols.setdefault(statement.label, Symbol(statement.kind, statement.span, broken=True))
    return missions[0], statements


def _check_mission_properties(scope: Scope, root: Statement) -> tuple[dict[str, Expression], float]:
    """The clock with the traffic and the repair crew, and the confidence."""
    own = Statement(root.keyword, root.name, body=tuple(each for each in root.properties if each.word.text != "data"))
    checked, spans = check_properties(scope, own, PROPERTIES["mission"])
    clock = {name: typed.expression for name, typed in checked.items()}
    check_ownership(scope, clock.pop("ownership", None), clock.pop("discount", None), spans)
    confidence: float = PROPERTIES["mission"]["confidence"].default
    match clock.pop("confidence", Constant(value=confidence)):
        case Constant(value=float(written)):
            confidence = written
        case _:
            message = "the confidence is the whole study's, so it cannot depend on a parameter or a condition"
            scope.problems.error(spans["confidence"], message, "Write it like this: confidence 99 %")
    if "duration" in clock:
        step = clock.get("time_step", Constant(value=Clock.model_fields["time_step"].default))
        steps = possible_values(scope, call("/", clock["duration"], step), spans["duration"])
        if any(count > limits.STEPS for count, _ in steps):
            message = f"the mission would take more than {limits.STEPS:,} steps"
            scope.problems.error(spans["duration"], message, "Shorten it, or give it a longer time_step.")
    return clock, confidence


def _check_elements(scope: Scope, types: Types, statements: Sequence[Statement]) -> ElementChecker:
    values = dict(scope.symbols)
    checker = ElementChecker(scope, types)
    for statement in statements:
        checker.check(statement, Spot("mission"))
    # A type is checked on its own too, since nothing may use it yet.
    for name, statement in types.declared.items():
        apart = Scope(scope.problems, dict(values), ranges=scope.ranges, listed=scope.listed, origin=scope.origin)
        with scope.problems.caught():
            kind, body = types.resolve(Word(statement.span, name))
            sample = Statement(Word(statement.keyword.span, kind), Word(statement.span, f"type {name}"), body=body)
            ElementChecker(apart, types, complete=False).check_sound(sample, Spot("mission"), is_choice=False)
    return checker


def _check_variables_fit_their_tags(scope: Scope) -> None:
    for draft in scope.drafts_of("variable"):
        given = {name: typed.expression for name, typed in draft.properties.items()}
        about_a_robot = given.get("tag") in [Constant(value=tag) for tag in TAGS if tag not in ("generic", "time")]
        if about_a_robot and given.get("per_robot") != Constant(value=True):
            scope.problems.error(draft.spans["tag"], "each robot has its own value of this", "Add per_robot.")


def _check_constraints(scope: Scope, statements: Sequence[Statement]) -> dict[Span, Expression]:
    constraints = {}
    for statement in statements:
        assert statement.value
        with scope.problems.caught():
            rule = "a constraint is true or false"
            typed = Compiler(scope, DESIGN).check_sort(statement.value, ["flag"], rule, EXAMPLES["constraint"])
            constraints[statement.value.span] = typed.expression
    return constraints
