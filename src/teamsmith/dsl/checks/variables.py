"""Constants, parameters and conditions, and the values that `--set` gives them."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from teamsmith.dsl.checks.properties import one_value
from teamsmith.dsl.expressions.compiler import NOTHING, SETTINGS, Compiler
from teamsmith.dsl.expressions.quantities import refuse_decimal_commas
from teamsmith.dsl.expressions.scope import Scope, Typed
from teamsmith.dsl.syntax.nodes import Braces, Node, Number, Phrase, Statement, Word, range_ends
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Source
from teamsmith.dsl.syntax.vocabulary import SETTABLE
from teamsmith.model import limits
from teamsmith.model.expressions import Call, Constant, Expression, Reference, nearly_equal
from teamsmith.model.mission import Range
from teamsmith.model.secrets import masked
from teamsmith.model.units import PLAIN, si_symbol
from teamsmith.support.errors import InputError, closest, suggest

_NOISY = {"number", "random"}


def check_variables(scope: Scope, statements: Sequence[Statement], overrides: Mapping[str, str]) -> None:
    for statement, symbol in scope.declare_all(statements):
        with scope.problems.caught():
            check = _constant if statement.kind == "const" else _ranged
            symbol.value = check(scope, statement, overrides.get(statement.label))
        symbol.broken = symbol.value is None
    cases = math.prod(len(scope.ranges[name].values) for name in scope.names_of("condition") if name in scope.ranges)
    if cases > limits.CONDITION_CASES:
        last = scope.symbols[scope.names_of("condition")[-1]]
        scope.problems.error(last.span, f"the conditions have more than {limits.CONDITION_CASES:,} combinations")


def refuse_unknown_settings(scope: Scope, overrides: Mapping[str, str]) -> None:
    known = scope.names_of(*SETTABLE, "fault")
    for name in overrides:
        if name not in known and not scope.problems.errors:
            hint = suggest(name, known) or "This model declares none."
            raise InputError(f"there is no const, param or condition '{name}' to set. {hint}")


def _value(typed: Typed) -> Any:
    assert isinstance(typed.expression, Constant)
    return typed.expression.value


def _fixed(scope: Scope, node: Node) -> Typed:
    return Compiler(scope, NOTHING).check_single(node)


def _constant(scope: Scope, statement: Statement, override: str | None) -> Typed:
    assert statement.value
    typed = Compiler(scope, SETTINGS).check_single(statement.value)
    _refuse_if_huge(typed.expression, statement)
    return typed if override is None else _overridden(scope, statement.label, override, typed)


def _refuse_if_huge(expression: Expression, statement: Statement) -> None:
    """A const that reads a parameter is written out wherever it is used, so a chain of them can double at each link."""
    level, room, deepest = [expression], limits.CONST_TERMS, limits.EXPRESSION_DEPTH + limits.NESTING
    for _ in range(deepest + 1):
        room -= len(level)
        if room < 0:
            break
        level = list(islice((part for each in level if isinstance(each, Call) for part in each.arguments), room + 1))
        if not level:
            return
    excess = f"has more than {limits.CONST_TERMS:,} terms" if room < 0 else f"is more than {deepest} operations deep"
    raise MistakeError(statement.span, f"with the consts in it written out, this {excess}", "Simplify it.")


def _ranged(scope: Scope, statement: Statement, override: str | None) -> Typed:
    name, clause = statement.label, statement.clause("in")
    assert clause
    node = one_value(clause)
    continuous = not isinstance(node, Braces) and not statement.clause("step") and not _has_whole_ends(scope, node)
    if continuous and statement.kind == "condition" and range_ends(node):
        raise MistakeError(node.span, "a condition's range needs a step", "Add one, as in: 1 m .. 3 m step 0.5 m")
    if isinstance(node, Braces):
        like, values = _listed(scope, node, statement.clause("step"))
    else:
        like, values = _stepped(scope, node, statement.clause("step"), continuous)
    continuous &= len(values) > 1
    default = values[0]
    if written := statement.clause("default"):
        wanted = _alike(like, _member(scope, one_value(written)), written.values[0])
        default = next((value for value in values if nearly_equal(value, wanted)), None)
        default = wanted if continuous and values[0] <= wanted <= values[1] else default
        if default is None:
            raise MistakeError(written.values[0].span, f"the default is not one of the values of '{name}'")
    if (written_unit := _first_unit(node)) not in ("", si_symbol(like.dimension)):
        scope.written_units[name] = written_unit
    if override is not None:
        default = _value(_overridden(scope, name, override, like))
        if written_unit == "%" and "%" not in override and abs(default) > max(1, *map(abs, values)):
            raise InputError(f"cannot set {name} to '{override}', which is {100 * default:,g} %. Write {override}%.")
        if isinstance(default, str) and default not in values and (meant := closest(default, values)):
            scope.problems.warning(node.span, f"'{name}' is set to '{default}'", f"Did you mean '{meant}'?")
    scope.listed[name] = (*values, default)
    if override is not None:
        values, continuous = [default], False
    if isinstance(default, str):
        values, default = _without_passwords(scope, values, node), masked(default)
    unit = si_symbol(like.dimension)
    scope.ranges[name] = Range(name=name, unit=unit, values=tuple(values), default=default, continuous=continuous)
    return Typed((Reference(source="variable", name=name),), like.sort, like.dimension)


def _without_passwords(scope: Scope, values: list[str], node: Node) -> list[str]:
    for value in values:
        if masked(value) != value and scope.passwords.setdefault(masked(value), value) != value:
            raise MistakeError(node.span, "two values differ only in their passwords, which a study does not keep")
    return list(map(masked, values))


def _first_unit(node: Node) -> str:
    first = node.items[0] if isinstance(node, Braces) else (range_ends(node) or [node])[0]
    return first.unit.text if isinstance(first, Number) and first.unit else ""


def _member(scope: Scope, node: Node) -> Typed:
    """In a set of values, a word that names no constant is itself a value."""
    if isinstance(node, Word) and node.text not in (*scope.names_of("const"), "true", "false"):
        return Typed((Constant(value=node.text),), "text")
    return _fixed(scope, node)


def _alike(like: Typed, typed: Typed, node: Node) -> Any:
    if (typed.sort, typed.dimension) != (like.sort, like.dimension):
        message = f"this is {typed.description}, but the first value is {like.description}"
        raise MistakeError(node.span, message, "Give every value its unit.")
    if typed.sort not in ("number", "flag", "text"):
        raise MistakeError(node.span, f"{typed.description} cannot be one of these values", "Use numbers or words.")
    return _value(typed)


def _listed(scope: Scope, node: Braces, step: Phrase | None) -> tuple[Typed, list[Any]]:
    if step:
        raise MistakeError(step.word.span, "a list of values cannot have a step", "Write a range: 1..9 step 2")
    refuse_decimal_commas(node.items)
    if len(node.items) > limits.PARAMETER_VALUES:
        raise MistakeError(node.span, f"there are more than {limits.PARAMETER_VALUES:,} values")
    like, values = _member(scope, node.items[0]), []
    for item in node.items:
        value = _alike(like, _member(scope, item), item)
        if value in values:
            raise MistakeError(item.span, "this value is listed twice", "Remove it.")
        values.append(value)
    return like, values


def _has_whole_ends(scope: Scope, node: Node) -> bool:
    """`1..9` counts in ones, and `1.0..9.0` or `1 m .. 9 m` is continuous."""
    ends = [(end, _fixed(scope, end)) for end in range_ends(node) or ()]
    plain = all(typed.sort == "number" and typed.dimension == PLAIN and _value(typed).is_integer() for _, typed in ends)
    return plain and not any(isinstance(end, Number) and (end.unit or "." in end.digits) for end, _ in ends)


def _stepped(scope: Scope, node: Node, step_clause: Phrase | None, continuous: bool) -> tuple[Typed, list[Any]]:
    ends = range_ends(node)
    like = _fixed(scope, ends[0]) if ends else None
    if not ends or not like or like.sort != "number":
        raise MistakeError(node.span, "this is not a range or a list of values", "Write 1..3, or {1, 2, 3}.")
    low, high, step = _value(like), _alike(like, _fixed(scope, ends[1]), ends[1]), 1.0
    if step_clause:
        step = _alike(like, _fixed(scope, one_value(step_clause)), step_clause.values[0])
    if step <= 0 or high < low:
        raise MistakeError(node.span, "a range runs upwards, in steps above 0", "Write the smaller end first.")
    if continuous:
        return like, list(dict.fromkeys((low, high)))
    if (high - low) / step >= limits.PARAMETER_VALUES:
        raise MistakeError(node.span, f"this range has more than {limits.PARAMETER_VALUES:,} values", "Step further.")
    count = math.floor((high - low) / step + 1e-9) + 1
    digits = 11 - math.floor(math.log10(max(abs(low), abs(high), step)))  # so that 0.1 + 2 * 0.1 is 0.3
    return like, list(dict.fromkeys(round(low + index * step, digits) + 0.0 for index in range(count)))


def _overridden(scope: Scope, name: str, text: str, like: Typed) -> Typed:
    if like.sort == "text":
        return Typed((Constant(value=text.strip('"')),), "text")
    own = Scope(Problems(), scope.symbols, origin=scope.origin)
    typed = None
    with own.problems.caught():
        body = parse(Source("--set", f"value {text}")).body
        if len(body) == 1 and isinstance(body[0], Phrase):
            typed = Compiler(own, NOTHING).single(one_value(body[0]))
    if typed and typed.dimension == like.dimension and (typed.sort == like.sort or {typed.sort, like.sort} == _NOISY):
        return typed
    unit = si_symbol(like.dimension)
    cause = f"it must be {like.description}" + (f", with a unit such as {unit}" if unit else "")
    if own.problems.errors:
        cause = f"{own.problems.diagnostics[0].message}; {cause}"
    raise InputError(f"cannot set {name} to '{text}': {cause}")
