"""Checks written expressions and turns them into the model's."""

from collections.abc import Callable, Collection, Sequence
from itertools import permutations

from teamsmith.dsl.expressions.names import resolve_name
from teamsmith.dsl.expressions.operations import apply_function, apply_operator, each, place_on_earth
from teamsmith.dsl.expressions.quantities import plain_point, read_number, read_unit, refuse_decimal_commas
from teamsmith.dsl.expressions.scope import Scope, Sort, Typed
from teamsmith.dsl.syntax.nodes import Application, Brackets, Node, Number, Operation, Text, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.model.expressions import Constant, Expression, Reference, references
from teamsmith.model.units import LENGTH, PLAIN
from teamsmith.support.errors import suggest

# What an expression may depend on.
NOTHING: tuple[str, ...] = ()
SETTINGS = ("param", "condition")
DESIGN = ("param", "chosen")
EVERYTHING = ("param", "condition", "chosen", "run")

_DEPENDENCIES = {"param": "a parameter", "condition": "a condition", "chosen": "what is chosen", "run": "a simulation"}


def dependencies(scope: Scope, expression: Expression) -> set[str]:
    found = set()
    for reference in references(expression):
        if reference.source == "variable":
            found.add(scope.symbols[reference.name].kind)
        elif reference.source == "metric":
            found.add("run" if reference.name in scope.metrics_that_need_a_run else "chosen")
        else:
            found.add("chosen" if reference.source == "chosen" else "run")
    return found


class Compiler:
    def __init__(self, scope: Scope, may_depend_on: Collection[str]) -> None:
        self.scope = scope
        self._may_depend_on = may_depend_on

    def single(self, node: Node) -> Typed | None:
        """None if there was a mistake, which has then been reported."""
        return self._attempt(self.check_single, node)

    def check_single(self, node: Node) -> Typed:
        typed = self.check(node)
        if typed.many:
            functions = "all(...), any(...) or count(...)" if typed.sort == "flag" else "sum, mean, min or max(...)"
            raise MistakeError(node.span, f"this is {typed.description}", f"Make it one value with {functions}.")
        return typed

    def check_sort(self, node: Node, sorts: Collection[Sort], rule: str, example: str = "") -> Typed:
        """One value of one of these sorts. `rule` says which in words."""
        typed = self.check_single(node)
        if typed.sort not in sorts:
            hint = f"Write it like this: {example}" if example else ""
            raise MistakeError(node.span, f"{rule}, but this is {typed.description}", hint)
        return typed

    def check(self, node: Node) -> Typed:
        if isinstance(node, Number):
            return read_number(node)
        if isinstance(node, Text):
            return Typed((Constant(value=node.text),), "text")
        if isinstance(node, Word):
            return self._name(node)
        if isinstance(node, Operation):
            operands = self.operands(node.operands)
            self._warn_of_unlisted_text(node, operands)
            return apply_operator(node.operator, operands, node.span)
        if isinstance(node, Brackets):
            return self._brackets(node)
        if isinstance(node, Application) and isinstance(node.function, Word):
            refuse_decimal_commas(node.arguments)
            if node.function.text == "latlon":
                return place_on_earth(self.operands(node.arguments), self.scope.origin, node.span)
            return apply_function(node.function, self.operands(node.arguments), node.span)
        if isinstance(node, Application):
            message = "a Python function must be the whole of a metric"
            raise MistakeError(node.span, message, "Give it a metric of its own.")
        raise MistakeError(node.span, "this is not a value that can stand here", "Give a number, a name or a formula.")

    def operands(self, nodes: Sequence[Node]) -> list[Typed]:
        """All are checked before any mistake counts, so that each gets its message."""
        checked = [typed for node in nodes if (typed := self._attempt(self.check, node))]
        if len(checked) < len(nodes):
            raise AlreadyReportedError
        return checked

    def _attempt(self, check: Callable[[Node], Typed], node: Node) -> Typed | None:
        try:  # cheaper than `caught`, and nearly every value passes here
            return check(node)
        except MistakeError as mistake:
            self.scope.problems.add(mistake.diagnostic)
        except AlreadyReportedError:
            pass
        return None

    def _warn_of_unlisted_text(self, node: Operation, operands: Sequence[Typed]) -> None:
        for (one, _), (other, place) in permutations(zip(operands, node.operands, strict=True), 2):
            if isinstance(place, Text) and not one.many and isinstance(one.expression, Reference):
                values = self.scope.listed.get(one.expression.name, ()) if one.sort == other.sort else ()
                if values and place.text not in values:
                    message = f"{one.expression.name} is never '{place.text}'"
                    self.scope.problems.warning(place.span, message, suggest(place.text, map(str, values)))

    def _name(self, word: Word) -> Typed:
        typed = resolve_name(self.scope, word)
        needs = {need for expression in typed.expressions for need in dependencies(self.scope, expression)}
        if any(each.source == "metric" for expression in typed.expressions for each in references(expression)):
            needs.add("run")
        elif "chosen" not in self._may_depend_on and word.text.partition(".")[0] in ("team", "cost", "mass"):
            needs |= set() if word.text in self.scope.symbols else {"chosen"}
        for need in sorted(needs.difference(self._may_depend_on), reverse=True):
            hint = "Use `require` for that." if "chosen" in self._may_depend_on else "Use a number or a const."
            raise MistakeError(word.span, f"'{word.text}' depends on {_DEPENDENCIES[need]}, which this cannot", hint)
        return typed

    def _brackets(self, node: Brackets) -> Typed:
        refuse_decimal_commas(node.items, most=2)
        if len(node.items) > 2:
            raise MistakeError(node.span, "a point has two coordinates", "Write it like this: (1.5, -2) m")
        if point := plain_point(node):
            return point
        unit, items = read_unit(node.unit), self.operands(node.items)
        if node.unit:
            if any(item.sort != "number" or item.dimension != PLAIN for item in items):
                raise MistakeError(node.unit.span, "there is a unit both inside and after the brackets", "Keep one.")
            factor = Typed((Constant(value=float(unit.factor)),), "number")
            items = [each("*", (item, factor), "number", unit.dimension, node.span) for item in items]
        if len(items) == 1:
            return items[0]
        if any(item.sort != "number" or item.dimension != LENGTH for item in items):
            raise MistakeError(node.span, "a point's coordinates are lengths", "Write it like this: (1.5, -2) m")
        return each("point", items, "point", LENGTH, node.span)
