"""Checks written properties against the type that will hold them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import Any

from teamsmith.dsl.expressions.compiler import NOTHING, SETTINGS, Compiler
from teamsmith.dsl.expressions.quantities import refuse_decimal_commas
from teamsmith.dsl.expressions.scope import Scope, Sort, Typed, as_charge
from teamsmith.dsl.syntax.errors import stray_comma
from teamsmith.dsl.syntax.nodes import Node, Number, Operation, Phrase, Statement, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import CONTENTS, EXAMPLES, PROPERTIES, SETTABLE, a
from teamsmith.model import limits
from teamsmith.model.expressions import Constant, Expression, call, evaluate, references
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.properties import Property, Slot
from teamsmith.model.units import PLAIN, describe, parse_unit
from teamsmith.support.errors import closest, suggest

_MOST_COMBINATIONS = 2000  # past this, a value out of range is found when its design is simulated
_SORTS: dict[str, Sort] = {"number": "number", "whole": "number", "text": "text", "flag": "flag", "point": "point"}
_WANTED = {"text": 'text in "quotes"', "flag": "true or false", "point": "a point, such as (1, 2) m"}


def one_value(phrase: Phrase) -> Node:
    word = phrase.word
    if phrase.separator:
        hint = f"Write it like this: {word.text} {phrase.values[0].span.text}"
        raise MistakeError(phrase.separator.span, f"a property takes no '{phrase.separator.text}'", hint)
    refuse_decimal_commas(phrase.values, most=1)
    if not phrase.values:
        raise MistakeError(word.span, f"'{word.text}' needs one value", "Put it on the same line.")
    if phrase.values[1:]:
        comma = word.span.source.text.index(",", phrase.values[0].span.end)
        raise stray_comma(Span(word.span.source, comma, comma + 1))
    return phrase.values[0]


def without_repeats(scope: Scope, phrases: Iterable[Phrase]) -> Iterator[Phrase]:
    seen: dict[str, Span] = {}
    for phrase in phrases:
        word = phrase.word
        if word.text in seen:
            message = f"'{word.text}' is already given on {seen[word.text].place_seen_from(word.span)}"
            scope.problems.error(word.span, message, "Remove one of them.")
        else:
            seen[word.text] = word.span
            yield phrase


def check_properties(
    scope: Scope, statement: Statement, known: Mapping[str, Slot], *, complete: bool = True
) -> tuple[dict[str, Typed], dict[str, Span]]:
    """The sound properties, and where each that was written stands."""
    checked, spans, misspelt = {}, {}, set()
    for phrase in without_repeats(scope, statement.properties):
        name = phrase.word.text
        with scope.problems.caught():
            if name not in known:
                misspelt.add(closest(name, known))
                raise _unknown(phrase.word, statement.kind, known)
            spans[name] = phrase.values[0].span if phrase.values else phrase.word.span
            if not phrase.values and known[name].rule.form == "flag":
                checked[name] = Typed((Constant(value=True),), "flag")
            elif known[name].rule.form == "names":
                checked[name] = _names(phrase)
            elif known[name].rule.form == "points":
                checked[name] = _line(scope, phrase, known[name].rule)
            elif known[name].rule.many and phrase.values[1:]:
                checked[name] = _listing(scope, phrase, known[name].rule)
            elif known[name].rule.takes_of:
                checked |= _with_of(scope, name, one_value(phrase), known[name].rule)
            elif typed := check_value(scope, name, one_value(phrase), known[name].rule):
                checked[name] = typed
    for name, slot in known.items():
        if complete and slot.required and name not in spans and name not in misspelt:
            hint = f"Add it to the block, like this: {name} {f'10 {slot.rule.unit}'.strip()}"
            scope.problems.error(statement.span, f"this {statement.kind} needs {a(name)}", hint)
    return checked, spans


def check_names(scope: Scope, checked: Mapping[str, Typed], spans: Mapping[str, Span], key: str, kind: str) -> None:
    """The names in that property must be those of elements of this kind."""
    if key not in checked:
        return
    known = scope.names_of(kind)
    for names, _ in possible_values(scope, checked[key].expression, spans[key]):
        for name in (name for name in dict.fromkeys(names.split()) if name not in known):
            scope.problems.error(spans[key], f"there is no {kind} '{name}'", suggest(name, known))


def _names(phrase: Phrase) -> Typed:
    if not phrase.values or not all(isinstance(node, Word) for node in phrase.values):
        raise MistakeError(phrase.word.span, f"'{phrase.word.text}' takes names, with commas between them")
    return Typed((Constant(value=" ".join(node.span.text for node in phrase.values)),), "text")


def _with_of(scope: Scope, name: str, node: Node, rule: Property) -> dict[str, Typed]:
    """`0.25 L/m of mix`"""
    checked = {}
    if isinstance(node, Operation) and node.operator.text == "of":
        node, word = node.operands
        checked[f"{name}_of"] = Typed((Constant(value=word.span.text.strip('"')),), "text")
    return checked | {name: typed} if (typed := check_value(scope, name, node, rule)) else {}


def _line(scope: Scope, phrase: Phrase, rule: Property) -> Typed:
    nodes, each = phrase.values or (one_value(phrase),), replace(rule, form="point")
    points = [typed.expression for node in nodes if (typed := check_value(scope, phrase.word.text, node, each))]
    if len(points) < len(nodes):
        raise AlreadyReportedError
    return Typed((call("line", *points),), "shape")


def _listing(scope: Scope, phrase: Phrase, rule: Property) -> Typed:
    refuse_decimal_commas(phrase.values, most=1 if rule.unit else None)
    items = [typed for node in phrase.values if (typed := check_value(scope, phrase.word.text, node, rule))]
    if len(items) < len(phrase.values):
        raise AlreadyReportedError
    return Typed((call("listing", *(item.expression for item in items)),), "number", items[0].dimension)


def check_value(scope: Scope, name: str, node: Node, rule: Property) -> Typed | None:
    if rule.choices and isinstance(node, Word) and (node.text in rule.choices or node.text not in scope.symbols):
        if node.text not in rule.choices:
            raise MistakeError(node.span, f"'{node.text}' is not {a(name)}", suggest(node.text, rule.choices))
        return Typed((Constant(value=node.text),), "text")
    if rule.is_a_name and isinstance(node, Word) and getattr(scope.symbols.get(node.text), "kind", "") not in SETTABLE:
        return Typed((Constant(value=node.text),), "text")
    typed = Compiler(scope, SETTINGS).single(node)
    if typed is None:
        return None
    dimension = parse_unit(rule.unit).dimension
    sorts = (_SORTS[rule.form], "random") if rule.noisy else (_SORTS[rule.form],)
    others = [as_charge(dimension)] if rule.energy else [parse_unit(each).dimension for each in rule.other_units]
    if typed.sort not in sorts or typed.dimension not in (dimension, *others):
        hint = f"Give it in {rule.unit}, or in another unit of that kind." if rule.unit else ""
        if isinstance(node, Number) and PLAIN in (dimension, typed.dimension) and rule.form not in _WANTED:
            hint = f"Write it like this: {name} {node.digits} {rule.unit}".strip()
        is_unnamed = rule.other_units or "/kg" in rule.unit or rule.unit in ("/year", "kg/L")
        units = " or ".join((rule.unit, *rule.other_units))
        wanted = _WANTED.get(rule.form) or (f"a quantity in {units}" if is_unnamed else describe(dimension))
        raise MistakeError(node.span, f"'{name}' must be {wanted}, but this is {typed.description}", hint)
    for value, when in possible_values(scope, typed.expression, node.span):
        if objection := rule.objection(value):
            is_a_percentage = isinstance(node, Number) and not node.unit and rule.most == 1 < value <= 100
            raise MistakeError(
                node.span, f"'{name}' {objection}{when}", f"Write {value:g} %." if is_a_percentage else ""
            )
    return typed


def check_count(scope: Scope, node: Node) -> int | None:
    """None if it is not one, which has then been reported."""
    typed = Compiler(scope, NOTHING).single(node)
    if typed is None:
        return None
    value = typed.expression.value if isinstance(typed.expression, Constant) else None
    if isinstance(value, float) and typed.dimension == PLAIN and value >= 0 and value.is_integer():
        return int(value)
    scope.problems.error(node.span, f"'{node.span.text}' is not a count", "Use a whole number, 0 or more.")
    return None


def possible_values(scope: Scope, expression: Expression, span: Span) -> Iterator[tuple[Any, str]]:
    """Its value under each setting of the parameters and conditions that it reads, and words that say which."""
    if isinstance(expression, Constant):
        yield _within_reach(expression.value, span), ""
        return
    names = list(dict.fromkeys(reference.name for reference in references(expression)))
    for values in islice(product(*(scope.ranges[name].values for name in names)), _MOST_COMBINATIONS):
        case = dict(zip(names, values, strict=True))
        when = f" (as it is for some values of {' and '.join(names)})" if names else ""
        try:
            value = evaluate(expression, lambda reference, case=case: case[reference.name])  # type: ignore[misc]
        except ValueError as error:
            raise MistakeError(span, f"{error}{when}") from None
        yield _within_reach(value, span), when


def _within_reach(value: Any, span: Span) -> Any:
    for x, y in [value] if isinstance(value, Point) else value.corners if isinstance(value, Shape) else ():
        if not (abs(x) <= limits.COORDINATE_METRES and abs(y) <= limits.COORDINATE_METRES):
            raise MistakeError(span, f"this lies more than {limits.COORDINATE_METRES / 1000:,.0f} km from the origin")
    return value


def _unknown(word: Word, kind: str, known: Mapping[str, Slot]) -> MistakeError:
    name = word.text
    homes = [other for other in CONTENTS.get(kind, ()) if name in PROPERTIES.get(other, ())]
    if homes:
        hint = f"It belongs to {a(homes[0])}: {homes[0]} {{ {name} ... }}"
    elif not closest(name, known) and (keyword := closest(name, CONTENTS.get(kind, ()), cutoff=0.75)):
        hint = f"Did you mean this? {EXAMPLES[keyword]}"
    elif kind == "mission" and not closest(name, known):
        hint = f"{suggest(name, known)} Declare a value like this: const {name} = ..."
    elif closest(name, known) or "property" not in CONTENTS.get(kind, ()):
        hint = suggest(name, known) or "Remove it."
    else:
        hint = f"{suggest(name, known)} Declare one of your own like this: property {name} = ...".strip()
    return MistakeError(word.span, f"{a(kind)} has no property '{name}'", hint)
