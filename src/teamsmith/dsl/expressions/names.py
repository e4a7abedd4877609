"""What a name or dotted path means in an expression."""

import math
from collections.abc import Iterable, Sequence

from teamsmith.dsl.expressions.scope import Draft, Reading, Scope, Symbol, Typed, of_kind
from teamsmith.dsl.syntax.nodes import Node, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.vocabulary import PROPERTIES, a
from teamsmith.goals.metrics import ROBOT_RESULTS, part_results
from teamsmith.model.criteria import COST, TOTAL_COST
from teamsmith.model.expressions import Constant, Expression, Reference, call
from teamsmith.model.run import USAGE_PREFIX
from teamsmith.model.units import MASS, PLAIN, TIME, UNITS, parse_unit, unit_meant
from teamsmith.support.errors import closest, suggest

TOTALS = {"cost": PLAIN, "mass": MASS}
BUILT_IN = ("team", *TOTALS)
_VALUE_KINDS = ("const", "param", "condition", "metric", "expense")
RATE = PLAIN.times(TIME, -1)
ADD_AN_OWNERSHIP = "Say in the mission how long the team is kept: ownership 5 year"


def find_symbol(scope: Scope, word: Word, name: str) -> Symbol:
    symbol = scope.symbols.get(name)
    if symbol is None and name == "team":
        return Symbol("choose", word.span, members=scope.drafts_of("robot"))
    if symbol is None:
        words = [value for values in scope.listed.values() for value in values if isinstance(value, str)]
        hint = f"Did you mean '{match}'?" if (match := closest(name, [*scope.symbols, *BUILT_IN, *words])) else ""
        if name == TOTAL_COST:
            hint = ADD_AN_OWNERSHIP
        elif name in UNITS:
            hint = "A unit goes directly after its number."
        elif word.span.source.text[word.span.start - 1] == "/" and not match and (meant := unit_meant(name)):
            hint = f"As a unit, it is written '{meant}'."
        span = word.span.up_to(word.span.start + len(name))
        raise MistakeError(span, f"nothing is called '{name}'", hint or "Declare it, or put text in double quotes.")
    if symbol.broken:
        raise AlreadyReportedError
    return symbol


def find_members(scope: Scope, word: Word) -> list[Draft]:
    """The elements that a name stands for. `team.sonar` is that part, or group of parts, of each robot that has it."""
    owner, _, part = word.text.rpartition(".")
    if word.text in scope.symbols or not owner:
        return find_symbol(scope, word, word.text).members
    robots = of_kind(find_symbol(scope, word, owner).members, "robot")
    symbols = [scope.symbols[path] for robot in robots if (path := f"{robot.path}.{part}") in scope.symbols]
    if not symbols:
        prefixes = [f"{robot.path}." for robot in robots[:20]]
        known = [path.partition(".")[2] for prefix in prefixes for path in scope.symbols if path.startswith(prefix)]
        raise MistakeError(word.span, f"'{owner}' has no part '{part}'", suggest(part, known))
    return [member for symbol in symbols for member in symbol.members]


def reads_machine(scope: Scope, node: Node) -> bool:
    return isinstance(node, Word) and node.text.startswith(USAGE_PREFIX) and USAGE_PREFIX[:-1] not in scope.symbols


def resolve_name(scope: Scope, word: Word) -> Typed:
    if reads_machine(scope, word):
        hint = "Use it directly in a requirement or an objective."
        raise MistakeError(word.span, f"'{word.text}' differs from one try to the next, which this cannot", hint)
    symbol = scope.symbols.get(word.text)
    if word.text in ("true", "false"):
        return Typed((Constant(value=word.text == "true"),), "flag")
    # `metric cost = cost` publishes the built-in total under its own name.
    is_free = symbol is None or (symbol.kind == "metric" and symbol.value is None)
    if word.text == TOTAL_COST and is_free and scope.years_owned:
        return _total_cost(scope, word, scope.years_owned)
    if word.text in TOTALS and is_free:
        scope.readings[word.span] = Reading(word.text)
        return Typed((_total(scope.drafts, word.text),), "number", TOTALS[word.text])
    if symbol is None and any(word.text in values for values in scope.listed.values()):
        return Typed((Constant(value=word.text),), "text")
    if symbol is None and word.text == "pi":
        return Typed((Constant(value=math.pi),), "number")
    owner, field = word.text, ""
    while "." in owner and owner not in scope.symbols:
        owner, _, last = owner.rpartition(".")
        field = f"{last}.{field}".rstrip(".")
    symbol = find_symbol(scope, word, owner)
    if symbol.kind in _VALUE_KINDS:
        if field:
            raise MistakeError(word.span, f"'{owner}' is {a(symbol.kind)}, which has no '{field}'")
        if symbol.value is None:
            raise MistakeError(word.span, f"'{owner}' is used before it has a value", "Move its line above this one.")
        scope.values_read.add(owner)
        return symbol.value
    if symbol.kind == "goal":
        if field in symbol.lacking:
            raise MistakeError(word.span, f"'{word.text}' has no value, since {symbol.lacking[field]}")
        if field not in symbol.results:
            message = f"the goal '{owner}' has no result '{field}'" if field else f"'{owner}' is a goal, not a value"
            raise MistakeError(word.span, message, suggest(word.text, [f"{owner}.{name}" for name in symbol.results]))
        return symbol.results[field]
    if symbol.kind in ("variable", "fault"):
        message = f"'{owner}' is a {symbol.kind}, which a formula cannot read"
        raise MistakeError(word.span, message, "Use a goal's results.")
    many = symbol.kind in ("choose", "sites", "objects")
    if not field:
        return Typed(tuple(member.presence for member in symbol.members), "flag", many=symbol.kind == "choose")
    members = symbol.members[0].children if symbol.kind in ("sites", "objects") else symbol.members
    return _field_of(scope, word, members, field, many)


def _total_cost(scope: Scope, word: Word, years_owned: Expression) -> Typed:
    once, running = [_total(scope.drafts, COST)], [_total(scope.drafts, "running_cost")]
    for name in scope.names_of("expense"):
        if not (expense := find_symbol(scope, word, name).value):
            raise MistakeError(word.span, f"the expense '{name}' has no value yet", "Move its line above this one.")
        (running if expense.dimension == RATE else once).append(expense.expression)
    scope.readings[word.span] = Reading(COST)
    return Typed((call("sum", *once, call("*", years_owned, call("sum", *running))),), "number")


def _part_result(scope: Scope, members: Sequence[Draft], field: str, many: bool) -> Typed | None:
    """Such as `ada.mix.used`, where the members are that part, or `team.mix.used`."""
    name, _, result = field.rpartition(".")
    found = (_part(scope, f"{robot.path}.{name}") for robot in of_kind(members, "robot"))
    parts = [symbol.members[0] for symbol in found if symbol] if name else members
    if not parts or any(result not in part_results(each.kind) or result in each.own_properties for each in parts):
        return None
    held = parts[0].properties.get("capacity") if result in ("level", "used") else None
    values = (_if_there(p, Reference(source="robot", name=p.owner, field=f"{p.name}.{result}")) for p in parts)
    return Typed(tuple(values), "number", held.dimension if held else PLAIN, many or len(parts) > 1)


def _field_of(scope: Scope, word: Word, members: Sequence[Draft], field: str, many: bool) -> Typed:
    robots = of_kind(members, "robot")
    if result := _part_result(scope, members, field, many):
        return result
    parts = [symbol.members[0] for robot in robots if (symbol := _part(scope, f"{robot.path}.{field}"))]
    if parts:
        return Typed(tuple(part.presence for part in parts), "flag", many=True)
    is_own = field in part_results("drive") and any(field in d.own_properties for m in members for d in m.family)
    if field in ROBOT_RESULTS and robots and not is_own:
        if field == "energy" and (bare := [robot for robot in robots if not of_kind([robot], "battery")]):
            message = f"{bare[0].name} has no battery, so it has no energy left to measure"
            raise MistakeError(word.span, message, "Give it a battery, or use energy_used.")
        dimension = scope.result_dimension(ROBOT_RESULTS[field])
        values = (_if_there(robot, Reference(source="robot", name=robot.path, field=field)) for robot in robots)
        return Typed(tuple(values), "number", dimension, many or len(robots) > 1)
    written = [typed for member in members for draft in member.family if (typed := _number(draft, field))]
    if len({typed.dimension for typed in written}) > 1:
        raise MistakeError(word.span, f"'{field}' does not have the same unit everywhere, so it cannot be added up")
    if written or field in TOTALS:
        scope.readings[word.span] = Reading(field, members)
        holders = [m for m in members if field in TOTALS or any(_number(draft, field) for draft in m.family)]
        totals = (_if_there(member, _total(member.family, field)) for member in holders)
        return Typed(tuple(totals), "number", written[0].dimension if written else TOTALS[field], many)
    if scope.problems.errors and any(field in draft.spans for member in members for draft in member.family):
        raise AlreadyReportedError
    known = [*(ROBOT_RESULTS if robots else ()), *TOTALS]
    for draft in (draft for member in members[:50] for draft in member.family):
        known += [name for name in (*draft.properties, *draft.own_properties) if _number(draft, name)]
        known += [draft.name] if draft.owner else []
        known += [f"{draft.name}.{each}" if robots else each for each in part_results(draft.kind)]
    raise MistakeError(word.span, f"'{word.text.removesuffix('.' + field)}' has no '{field}'", suggest(field, known))


def _part(scope: Scope, path: str) -> Symbol | None:
    symbol = scope.symbols.get(path)
    return symbol if symbol and symbol.kind != "choose" and symbol.members else None


def _number(draft: Draft, name: str) -> Typed | None:
    """A numeric property as written, or its default."""
    typed = draft.properties.get(name) or draft.own_properties.get(name)
    slot = PROPERTIES.get(draft.kind, {}).get(name) if typed is None and name not in TOTALS else None
    if slot and type(slot.default) in (float, int) and not slot.rule.energy:
        return Typed((Constant(value=float(slot.default)),), "number", parse_unit(slot.rule.unit).dimension)
    return typed if typed and typed.sort == "number" else None


def _if_there(draft: Draft, value: Expression) -> Expression:
    return call("when", draft.presence, value) if draft.gate else value


def _total(drafts: Iterable[Draft], name: str) -> Expression:
    # An algorithm's settings are its own business, whatever they are called.
    found = ((draft, _number(draft, name)) for draft in drafts if draft.kind not in ("algorithm", "onboard", "layout"))
    return call("sum", *(_if_there(draft, typed.expression) for draft, typed in found if typed))
