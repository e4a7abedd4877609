"""Checks metrics, requirements and objectives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from teamsmith.dsl.checks.named_code import check_code
from teamsmith.dsl.checks.omitted_values import without_a_value
from teamsmith.dsl.checks.owning import check_expense
from teamsmith.dsl.expressions.compiler import EVERYTHING, NOTHING, Compiler, dependencies
from teamsmith.dsl.expressions.names import reads_machine, resolve_name
from teamsmith.dsl.expressions.quantities import read_unit
from teamsmith.dsl.expressions.scope import Reading, Scope, Typed
from teamsmith.dsl.syntax.nodes import (
    Application,
    Brackets,
    Node,
    Number,
    Operation,
    Statement,
    Text,
    Word,
    spelled,
)
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, JUDGEMENTS
from teamsmith.model.criteria import COST, TOTAL_COST, Criteria, Metric, Objective, Requirement, Threshold
from teamsmith.model.expressions import (
    AGGREGATES,
    COMPARISONS,
    SUMMARIES,
    Call,
    Constant,
    Expression,
    Reference,
    paths_to,
    references,
)
from teamsmith.model.mission import GoalPlan
from teamsmith.model.run import USAGE, USAGE_PREFIX
from teamsmith.model.units import PLAIN, describe, parse_unit, si_symbol
from teamsmith.support.errors import suggest

_OVER_RUNS = {"mean": "mean_of_runs", "min": "min_of_runs", "max": "max_of_runs", "probability": "mean_of_runs"}
_ONE_WAY = ("and", "or", "not", "implies", "<", "<=", ">", ">=")


class CriteriaChecker(Compiler):
    """Whatever a requirement or objective reads becomes a metric, so that thresholds can change without new runs."""

    def __init__(self, scope: Scope, goals: Sequence[GoalPlan]) -> None:
        super().__init__(scope, EVERYTHING)
        self._with_earlier: dict[str, set[str]] = {}  # each goal, and all that it waits for
        for goal in goals:
            self._with_earlier[goal.name] = {goal.name}.union(*(self._with_earlier.get(n, ()) for n in goal.after))
        self._goal_results: dict[str, set[Reference]] = {}  # that each metric reads
        self._tolerant: list[Expression] = []  # the probabilities and percentiles in the last formula
        self._per_run = Compiler(scope, EVERYTHING)
        self.metrics: dict[str, Metric] = {}
        self._worst_is_highest: dict[Span, bool] = {}  # for the places where worst(...) has a direction

    def check_all(self, statements: Sequence[Statement], confidence: float) -> Criteria:
        for statement, symbol in self.scope.declare_all(each for each in statements if each.kind not in JUDGEMENTS):
            with self.scope.problems.caught():
                is_metric = statement.kind == "metric"
                symbol.value = self._metric(statement) if is_metric else check_expense(self.scope, statement)
            symbol.broken = symbol.value is None
        requirements, objectives, names, tolerant = [], [], set(), []
        for statement in (each for each in statements if each.kind in JUDGEMENTS):
            assert statement.value
            name = statement.name.text if statement.name else spelled(statement.value)
            with self.scope.problems.caught():
                if name in names:
                    raise MistakeError(statement.span, f"'{name}' is there twice", "Rename or remove one.")
                if statement.kind != "require" and name in self.metrics and name != spelled(statement.value):
                    message = f"'{name}' is the name of a metric"
                    raise MistakeError(statement.span, message, "Give the objective another.")
                names.add(name)
                self._tolerant = []
                if statement.kind == "require":
                    requirements.append(self._requirement(name, statement.value))
                    tolerant += self._tolerant
                else:
                    objectives.append(self._objective(name, statement.value, statement.kind == "minimize"))
        self._measure_costs()
        total = self.metrics.get(TOTAL_COST) if self.scope.years_owned else None
        units = {name: each.unit for name, each in self.scope.ranges.items()}
        units |= {name: metric.unit for name, metric in self.metrics.items()}
        judged: list[Requirement | Objective] = [*requirements, *objectives]
        return Criteria(
            confidence=confidence,
            units=units,
            written_units=self.scope.written_units,
            requirements=tuple(requirements),
            objectives=tuple(objectives),
            goals={each.name: goals for each in judged if (goals := self._goals_behind([each.expression]))},
            price=TOTAL_COST if self.scope.years_owned else COST,
            price_needs_run=bool(total and total.needs_run),
            ownership=self.scope.ownership,
            tolerated_goals=self._goals_behind(tolerant),
            timed_objectives=tuple(
                each.name for each in objectives if any(read.field == "time" for read in self._results(each.expression))
            ),
        )

    def metrics_behind(self, criteria: Criteria) -> dict[str, Metric]:
        """Those that the requirements and objectives read, directly or through others."""
        judged: list[Requirement | Objective] = [*criteria.requirements, *criteria.objectives]
        found, waiting = dict[str, Metric](), [each.expression for each in judged]
        while waiting:
            for name in (each.name for each in references(waiting.pop()) if each.source == "metric"):
                if name not in found:
                    found[name] = self.metrics[name]
                    waiting.append(found[name].expression)
        return found

    def check(self, node: Node) -> Typed:
        if isinstance(node, Word) and reads_machine(self.scope, node):
            return self._as_metric(node, _usage(node))
        if isinstance(node, Word):
            return self._as_metric(node, self._per_run.check(node))
        if isinstance(node, Operation) and node.operator.text in ("<", "<=", ">", ">="):
            left, right = node.operands
            self._worst_is_highest[left.span] = "<" in node.operator.text
            self._worst_is_highest[right.span] = ">" in node.operator.text
        if isinstance(node, Application) and isinstance(node.function, Word):
            function = node.function.text
            if function == "overall":
                return self._overall(node)
            if function in SUMMARIES and self._is_sample(node):
                return self._as_metric(node, self._per_run.check(node))
            if function == "percentile":
                return self._percentile(node)
            if function in ("worst", "probability") or (function in _OVER_RUNS and self._is_one_value(node)):
                return self._statistic(function, node)
            if function in AGGREGATES:
                return self._as_metric(node, self._per_run.check(node))
        typed = super().check(node)
        if isinstance(node, Operation) and node.operator.text in COMPARISONS:
            self._refuse_impossible_probability(node)
        return typed

    def _results(self, expression: Expression) -> Iterator[Reference]:
        """The goals' results that it reads, directly or through metrics."""
        for reference in references(expression):
            if reference.source == "goal":
                yield reference
            elif reference.source == "metric":
                yield from self._goal_results[reference.name]

    def _goals_behind(self, expressions: Sequence[Expression]) -> tuple[str, ...]:
        read = (result.name for expression in expressions for result in self._results(expression))
        return tuple(sorted({goal for name in read for goal in self._with_earlier.get(name, ())}))

    def _measure_costs(self) -> None:
        """Even if nothing reads them, so that a study can name its cheapest design. That needs every price."""
        priced = next((draft for draft in self.scope.drafts if COST in draft.properties), None)
        if not priced or self.scope.problems.errors or without_a_value(self.scope, Reading(COST)):
            return
        for name in (COST, TOTAL_COST) if self.scope.years_owned else (COST,):
            if name not in self.metrics and name not in self.scope.symbols:
                total = resolve_name(self.scope, Word(priced.span, name))
                self._add(Metric(name=name, unit="", expression=total.expression, declared=False))

    def _refuse_impossible_probability(self, comparison: Operation) -> None:
        for side, other in permutations(comparison.operands):
            is_chance = isinstance(side, Application) and side.function.text == "probability"
            if is_chance and isinstance(other, Number) and not other.unit and float(other.digits) > 1:
                raise MistakeError(other.span, "a probability cannot be above 1", f"Write {other.digits} %.")

    def _is_sample(self, node: Application) -> bool:
        first = node.arguments[0] if node.arguments else None
        is_name = isinstance(first, Word) and not reads_machine(self.scope, first)
        return is_name and self._per_run.operands(node.arguments[:1])[0].sort == "sample"

    def _is_one_value(self, node: Application) -> bool:
        if len(node.arguments) == 1 and reads_machine(self.scope, node.arguments[0]):
            return True
        return len(node.arguments) == 1 and not self._per_run.operands(node.arguments)[0].many

    def _statistic(self, function: str, node: Application) -> Typed:
        sort = "flag" if function == "probability" else "number"
        inner = self.operands(node.arguments)
        if len(inner) != 1 or inner[0].sort != sort or inner[0].many:
            example = "probability(done >= 10)" if sort == "flag" else f"{function}(time)"
            raise MistakeError(node.span, f"{function}(...) takes one value of each run", f"For example: {example}")
        if function == "worst":
            if node.span not in self._worst_is_highest:
                message = "worst(...) must be a whole objective, or one side of <, <=, > or >="
                raise MistakeError(node.span, message, "Elsewhere use min(...) or max(...).")
            function = "max" if self._worst_is_highest[node.span] else "min"
        if function == "probability":
            self._tolerant.append(inner[0].expression)
        return Typed(
            (Call(function=_OVER_RUNS[function], arguments=inner[0].expressions),), "number", inner[0].dimension
        )

    def _overall(self, node: Application) -> Typed:
        match self.operands(node.arguments):
            case [Typed(expressions=(Call(function="mean_of_runs", arguments=arguments),)) as mean]:
                return replace(mean, expressions=(Call(function="overall_of_runs", arguments=arguments),))
        message = "overall(...) takes a mean or a probability over runs"
        raise MistakeError(node.span, message, "For example: overall(mean(time))")

    def _percentile(self, node: Application) -> Typed:
        hint = "For example: percentile(time, 95 %)"
        if len(node.arguments) != 2:
            raise MistakeError(node.span, "percentile(...) takes one value of each run, and a share", hint)
        (value,), share = self.operands(node.arguments[:1]), Compiler(self.scope, NOTHING).check(node.arguments[1])
        if value.sort != "number" or value.many:
            message = f"percentile(...) takes one number of each run, but this is {value.description}"
            raise MistakeError(node.arguments[0].span, message, hint)
        amount = share.expression.value if not share.many and isinstance(share.expression, Constant) else None
        if not isinstance(amount, float) or share.dimension != PLAIN or not 0 < amount < 1:
            raise MistakeError(node.arguments[1].span, "a percentile's share lies between 0 % and 100 %", hint)
        self._tolerant.append(value.expression)
        percentile = Call(function="percentile_of_runs", arguments=(value.expression, share.expression))
        return Typed((percentile,), "number", value.dimension)

    def _as_metric(self, node: Node, typed: Typed) -> Typed:
        if typed.many or typed.sort == "sample" or isinstance(typed.expression, Constant):
            return typed
        if isinstance(typed.expression, Reference) and typed.expression.source in ("metric", "variable"):
            return typed
        name = spelled(node)
        self._add(Metric(name=name, unit=si_symbol(typed.dimension), expression=typed.expression, declared=False))
        return replace(typed, expressions=(Reference(source="metric", name=name),))

    def _add(self, metric: Metric) -> None:
        needs_run = "run" in dependencies(self.scope, metric.expression)
        self.metrics[metric.name] = metric.model_copy(update={"needs_run": needs_run})
        self._goal_results[metric.name] = set(self._results(metric.expression))
        if needs_run:
            self.scope.metrics_that_need_a_run.add(metric.name)

    def _metric(self, statement: Statement) -> Typed:
        assert statement.value
        word = clause.values[0] if (clause := statement.clause("in")) else None
        if isinstance(statement.value, Application) and isinstance(statement.value.function, Text):
            typed = self._in_python(statement.value, word if isinstance(word, Word) else None)
        else:
            typed = self._per_run.check_single(statement.value)
        if typed.sort not in ("number", "flag"):
            hint = "Make it one value with mean, max or percentile(..., 95 %)." if typed.sort == "sample" else ""
            raise MistakeError(statement.value.span, f"a metric is a number, but this is {typed.description}", hint)
        unit = si_symbol(typed.dimension)
        if isinstance(word, Word):
            unit, dimension = word.text, read_unit(word).dimension
            if dimension != typed.dimension or typed.sort == "flag":
                raise MistakeError(word.span, f"'{unit}' is for {describe(dimension)}, but this is {typed.description}")
        self._add(Metric(name=statement.label, unit=unit, expression=typed.expression))
        return replace(typed, expressions=(Reference(source="metric", name=statement.label),))

    def _in_python(self, node: Application, unit: Word | None) -> Typed:
        """The function returns a number in SI units, of the kind that `in` names."""
        function = Reference(source="code", name=check_code(self.scope, node.function)[0])
        checked = self._per_run.operands(node.arguments)
        arguments = (Call(function="list", arguments=t.expressions) if t.many else t.expression for t in checked)
        return Typed((Call(function="python", arguments=(function, *arguments)),), "number", read_unit(unit).dimension)

    def _requirement(self, name: str, node: Node) -> Requirement:
        typed = self.check_sort(node, ["flag"], "a requirement is true or false", EXAMPLES["require"])
        unit, top = "", node
        while isinstance(top, Brackets):
            top = top.items[0]
        if isinstance(top, Operation) and top.operator.text in COMPARISONS:
            unit = self._unit_of(self.operands(top.operands))
        return Requirement(
            name=name,
            text=spelled(node),
            expression=typed.expression,
            unit=unit,
            needs_run="run" in dependencies(self.scope, typed.expression),
            thresholds=tuple(self._thresholds(node, typed.expression)),
        )

    def _thresholds(self, node: Node, whole: Expression) -> Iterator[Threshold]:
        """It goes only where a threshold that is moved one way can only help, or only harm."""
        inner: Sequence[Node] = node.items if isinstance(node, Brackets) else ()
        if isinstance(node, Application) and node.function.text in ("probability", "overall"):
            inner = node.arguments
        elif isinstance(node, Operation) and node.operator.text in _ONE_WAY:
            inner = node.operands
        if isinstance(node, Operation) and node.operator.text in COMPARISONS.keys() - {"!="}:
            sides, paths = self.operands(node.operands), list(paths_to(self.check(node).expressions[0], whole))
            is_plain = len(paths) == 1 and all(each.sort == "number" and not each.many for each in sides)
            for (figure, own), (value, other) in permutations(zip(node.operands, sides, strict=True)):
                if is_plain and isinstance(other.expression, Constant) and not isinstance(own.expression, Constant):
                    is_a_share = isinstance(value, Number) and value.unit and value.unit.text == "%"
                    unit = self._unit_of(sides) or ("%" if is_a_share else "")
                    yield Threshold(path=paths[0], written=spelled(node), figure=spelled(figure), unit=unit)
        for each in inner:
            yield from self._thresholds(each, whole)

    def _objective(self, name: str, node: Node, minimized: bool) -> Objective:
        self._worst_is_highest[node.span] = minimized
        typed = self.check_single(node)
        if typed.sort != "number":
            hint = "Use `require`, or probability(...)." if typed.sort == "flag" else ""
            raise MistakeError(node.span, f"an objective is a number, but this is {typed.description}", hint)
        return Objective(
            name=name,
            text=spelled(node),
            sense="minimize" if minimized else "maximize",
            expression=typed.expression,
            unit=self._unit_of([typed]),
        )

    def _unit_of(self, sides: Sequence[Typed]) -> str:
        """That of a metric which is read, if it fits: margins then appear in the unit that the user chose."""
        read = (
            reference for side in sides for reference in references(side.expression) if reference.source == "metric"
        )
        units = (self.metrics[reference.name].unit for reference in read)
        fitting = (unit for unit in units if unit and parse_unit(unit).dimension == sides[0].dimension)
        return next(fitting, si_symbol(sides[0].dimension))


def _usage(word: Word) -> Typed:
    if (name := word.text.removeprefix(USAGE_PREFIX)) not in USAGE:
        raise MistakeError(word.span, f"the machine has no '{name}'", suggest(name, USAGE))
    return Typed((Reference(source="machine", name=name),), "number", parse_unit(USAGE[name]).dimension)
