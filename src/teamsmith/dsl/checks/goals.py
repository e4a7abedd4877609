"""Checks goals, and orders them by what they wait for."""

from collections.abc import Sequence
from dataclasses import replace

from teamsmith.dsl.checks.energy import check_energy_terms
from teamsmith.dsl.checks.jobs import check_jobs
from teamsmith.dsl.checks.named_code import check_code, python_attribute
from teamsmith.dsl.checks.properties import check_names, check_properties, check_value, one_value, possible_values
from teamsmith.dsl.checks.subjects import check_subjects
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Scope, Symbol, Typed, of_kind
from teamsmith.dsl.syntax.nodes import Application, Phrase, Statement, Text, Word, range_ends
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, check_form
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.custom import CustomMonitor
from teamsmith.goals.delivering import Deliver
from teamsmith.goals.monitor import COMMON_RESULTS, FLAG, Monitor
from teamsmith.goals.patrolling import Patrol
from teamsmith.goals.preserving import Preserve
from teamsmith.goals.shifts import OVER_WINDOWS
from teamsmith.model.expressions import Constant, Expression, Reference, call
from teamsmith.model.hardware import FAILING_PARTS
from teamsmith.model.mission import GoalPlan
from teamsmith.model.properties import Property, slots
from teamsmith.model.scenario import Casting
from teamsmith.support.errors import suggest

_MOMENT, _PERIOD = Property("A time", "s"), Property("A time", "s", positive=True)


def check_goals(scope: Scope, statements: Sequence[Statement]) -> tuple[GoalPlan, ...]:
    plans = []
    for statement, symbol in scope.declare_all(statements, broken=True):
        with scope.problems.caught():
            plans.append(_goal(scope, statement, symbol))
    return _in_order(scope, plans)


def _goal(scope: Scope, statement: Statement, symbol: Symbol) -> GoalPlan:
    value = statement.value
    assert value
    if not isinstance(value, Application):
        raise MistakeError(value.span, "a goal is an action on something", f"Write it like this: {EXAMPLES['goal']}")
    name, is_custom = value.function.text, isinstance(value.function, Text)
    if not is_custom and name not in ACTIONS:
        raise MistakeError(value.function.span, f"there is no action '{name}'", suggest(name, ACTIONS))
    action = CustomMonitor if is_custom else ACTIONS[name]
    if is_custom:
        name, options = check_code(scope, value.function, statement.properties)
    else:
        options = _options(scope, replace(statement, keyword=Word(statement.keyword.span, f"{name} goal")), action)
    own_results, symbol.broken = _own_results(scope, statement, is_custom), False
    for result, like in {**_results(scope, action), **own_results}.items():
        symbol.results[result] = replace(
            like, expressions=(Reference(source="goal", name=statement.label, field=result),)
        )
    errors, subjects = scope.problems.errors, check_subjects(scope, statement, value, action)
    is_sound = errors == scope.problems.errors
    if action is Preserve and "size" in options:
        _check_item_size(scope, statement, options["size"], subjects.robots)
    job_lists = check_jobs(scope, statement, symbol, options, subjects) if action is Deliver and is_sound else {}
    if action is Patrol and all(phrase.word.text != "every" for phrase in statement.properties):
        symbol.lacking |= dict.fromkeys(Patrol.samples, "its goal does not say how often, as in: { every 30 min }")
    window = check_window(scope, statement.clause("during"))
    return GoalPlan(
        name=statement.label,
        action=name,
        robots=tuple(subjects.robots),
        casting=Casting(add=tuple(subjects.robots_of), remove=tuple(subjects.not_robots_of), most=subjects.most),
        targets=tuple(dict.fromkeys(subjects.targets)),
        regions=tuple(subjects.regions),
        around=subjects.around,
        options={option: typed.expression for option, typed in options.items()},
        results={result: typed.expression for result, typed in own_results.items()},
        after=tuple(dict.fromkeys((*_earlier_goals(scope, statement.clause("after")), *subjects.earlier_goals))),
        window=window,
        period=_period(scope, statement, window, {*action.results, *own_results}),
        destinations=tuple(subjects.destinations),
        job_lists=job_lists,
    )


def _results(scope: Scope, action: type[Monitor]) -> dict[str, Typed]:
    return {
        name: Typed((), "flag")
        if unit == FLAG
        else Typed((), "sample" if name in action.samples else "number", scope.result_dimension(unit))
        for name, unit in {**COMMON_RESULTS, **action.results}.items()
    }


def _own_results(scope: Scope, statement: Statement, is_custom: bool) -> dict[str, Typed]:
    results: dict[str, Typed] = {}
    for inner in statement.statements:
        with scope.problems.caught():
            check_form(inner, "goal")
            assert inner.name and inner.value
            if not is_custom:
                raise MistakeError(inner.keyword.span, "only an action of your own has results to declare")
            if inner.label in (*COMMON_RESULTS, *results, *(phrase.word.text for phrase in statement.properties)):
                raise MistakeError(inner.span, f"this goal already has '{inner.label}'", "Rename the result.")
            typed = Compiler(scope, SETTINGS).check_sort(inner.value, ["number", "flag"], "a result is a number")
            results[python_attribute(inner.name)] = typed
    return results


def _options(scope: Scope, statement: Statement, action: type[Monitor]) -> dict[str, Typed]:
    known = slots(action.Options)
    options, spans = check_properties(scope, statement, known)
    for name, typed in options.items():
        if known[name].rule.energy:
            check_energy_terms(scope, typed, known[name].rule.unit, spans[name], "goal")
    check_names(scope, options, spans, "signal", "variable")
    if "needs" in options:
        parts = [draft.name for draft in scope.drafts if draft.kind in FAILING_PARTS]
        for part, _ in possible_values(scope, options["needs"].expression, spans["needs"]):
            if part and part not in parts:
                scope.problems.error(spans["needs"], f"no robot has a part '{part}' to work with", suggest(part, parts))
    return options


def _check_item_size(scope: Scope, statement: Statement, size: Typed, robots: Sequence[str]) -> None:
    span = next(phrase.values[0].span for phrase in statement.properties if phrase.word.text == "size")
    for robot in robots:
        radios = of_kind(scope.symbols[robot].members, "radio")
        for radio in (each for each in radios if "max_packet" in each.properties):
            largest = radio.properties["max_packet"].expression
            for too_large, when in possible_values(scope, call(">", size.expression, largest), span):
                if too_large:
                    message = f"an item of this size is larger than the max_packet of {robot}'s radio{when}"
                    raise MistakeError(span, message, "Make the items smaller, or raise max_packet.")


def _earlier_goals(scope: Scope, clause: Phrase | None) -> tuple[str, ...]:
    found = []
    for node in clause.values if clause else ():
        name = node.span.text
        if scope.is_a_goal(name):
            found.append(name)
        else:
            goals = scope.names_of("goal")
            hint = suggest(name, goals) if isinstance(node, Word) else "For times, write: during 10 s .. 5 min"
            scope.problems.error(node.span, f"there is no goal '{name}' to wait for", hint)
    return tuple(found)


def check_window(scope: Scope, clause: Phrase | None) -> tuple[Expression, Expression] | None:
    if clause is None:
        return None
    node = one_value(clause)
    if not (ends := range_ends(node)):
        raise MistakeError(node.span, "'during' takes a range of times", "Write it like this: during 10 s .. 5 min")
    hint = "Write the earlier time first. Times count from the mission's start, so a night is 22 h .. 30 h."
    start, end = (check_value(scope, "during", each, _MOMENT) for each in ends)
    if start and end and call("<", end.expression, start.expression) == Constant(value=True):
        raise MistakeError(node.span, "this ends before it starts", hint)
    return (start.expression, end.expression) if start and end else None


def _period(
    scope: Scope, statement: Statement, window: tuple[Expression, Expression] | None, results: set[str]
) -> Expression | None:
    if not (clause := statement.clause("every")):
        return None
    if not statement.clause("during"):
        hint = "Write: during 18 h .. 30 h every 1 d. How often a patrol must pass goes in its block."
        raise MistakeError(clause.word.span, "'every' repeats a window, and this goal has none", hint)
    if lost := sorted(results - OVER_WINDOWS.keys()):
        hint = "Give it a rate for each shift." if "backlog" in lost else "Write a goal for each window."
        raise MistakeError(clause.word.span, f"this goal cannot repeat, as '{lost[0]}' is of one window only", hint)
    if not (period := check_value(scope, "every", one_value(clause), _PERIOD)) or not window:
        return None
    span, length = clause.values[0].span, call("-", window[1], window[0])
    for overlaps, when in possible_values(scope, call(">", length, period.expression), span):
        if overlaps:
            raise MistakeError(span, f"this window would come again before it is over{when}")
    return period.expression


def _in_order(scope: Scope, plans: Sequence[GoalPlan]) -> tuple[GoalPlan, ...]:
    position = {plan.name: index for index, plan in enumerate(plans)}
    waits = [(name, plan.name) for plan in plans for name in plan.after if name in position]
    if all(position[earlier] < position[later] for earlier, later in waits):
        return tuple(plans)  # the usual case, which spares importing networkx
    import networkx

    graph = networkx.DiGraph(waits)
    graph.add_nodes_from(position)
    if networkx.is_directed_acyclic_graph(graph):
        return tuple(plans[position[name]] for name in networkx.lexicographical_topological_sort(graph, position.get))
    cycle = [later for _, later in reversed(networkx.find_cycle(graph))]
    message = f"these goals wait for each other: {' after '.join([*cycle, cycle[0]])}"
    scope.problems.error(scope.symbols[cycle[0]].span, message, "Remove one 'after'.")
    return tuple(plans)
