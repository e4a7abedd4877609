"""Checks faults and their effects."""

from collections.abc import Mapping, Sequence
from typing import cast

from teamsmith.dsl.checks.energy import check_energy_terms
from teamsmith.dsl.checks.goals import check_window
from teamsmith.dsl.checks.properties import check_value, one_value, possible_values
from teamsmith.dsl.checks.selections import Selection, read_selection
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.names import find_members
from teamsmith.dsl.expressions.scope import Scope, Symbol, of_kind
from teamsmith.dsl.syntax.nodes import Application, Node, Number, Phrase, Statement, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.vocabulary import EFFECTS, EXAMPLES, check_parts
from teamsmith.model.expressions import Constant, Expression
from teamsmith.model.faults import EffectPlan, FaultPlan, Harm, MessageKind, Verb
from teamsmith.model.hardware import FAILING_PARTS
from teamsmith.model.properties import Property
from teamsmith.model.resolve import VICTIM_SEPARATOR
from teamsmith.model.units import PLAIN
from teamsmith.support.errors import InputError, suggest

# By effect: the clause that says how much, and its unit. All but a delay can be a share too.
AMOUNTS = {"slow": ("to", "m/s"), "weaken": ("to", "m")}
AMOUNTS |= {"drain": ("by", "J"), "delay": ("by", "s"), "corrupt": ("by", "m")}
MESSAGE_KINDS: dict[str, tuple[MessageKind, ...]] = {
    "messages": ("orders", "reports", "detections", "status", "packets"),
    "packets": ("packets",),
    "orders": ("orders",),
    "reports": ("reports",),
    "detections": ("detections",),
}
_SHARE = Property("A share", most=1)
TIMING = {
    "at": ("start", Property("A time", "s", noisy=True)),
    "for": ("length", Property("A time", "s", noisy=True)),
    "every": ("period", Property("A time", "s", noisy=True, positive=True)),
    "chance": ("chance", _SHARE),
}


def check_faults(scope: Scope, statements: Sequence[Statement], overrides: Mapping[str, str]) -> tuple[FaultPlan, ...]:
    plans = []
    for statement in statements:
        with scope.problems.caught():
            scope.declare(statement.label, Symbol("fault", statement.span))
            plan = _fault(scope, statement)
            plans.append(_overridden(plan, overrides[plan.name]) if plan.name in overrides else plan)
    return tuple(plans)


def _fault(scope: Scope, statement: Statement) -> FaultPlan:
    effects: list[EffectPlan] = []
    for item in statement.body:
        with scope.problems.caught():
            if isinstance(item, Phrase) or not item.clauses or item.clauses[0].word != item.keyword:
                message = "this fault cannot be read"
                raise MistakeError(statement.span, message, f"Write it like this: {EXAMPLES['fault']}")
            if item.mark and any(effect.in_turn for effect in effects):
                message = "a fault can have only one 'any'"
                raise MistakeError(item.mark.span, message, "Give this effect a fault of its own.")
            effects.append(_effect(scope, item))
    when = Compiler(scope, SETTINGS).single(statement.value) if statement.value else None
    if statement.value and when and when.sort != "flag":
        raise MistakeError(statement.value.span, f"'when' takes true or false, but this is {when.description}")
    return FaultPlan(
        name=statement.label, when=when.expression if when else Constant(value=True), effects=tuple(effects)
    )


def _effect(scope: Scope, statement: Statement) -> EffectPlan:
    verb = statement.kind
    if verb not in EFFECTS:
        hint = "Write: during 0 s .. 60 s" if verb == "until" else suggest(verb, EFFECTS)
        raise MistakeError(statement.span, f"'{verb}' is not an effect of a fault", hint)
    form, clauses = EFFECTS[verb], _clauses(statement)
    selection = read_selection(statement.clauses[0].values, form.example)
    values = _timing(scope, clauses)
    kinds: tuple[MessageKind, ...] = ()
    robots, amount, clustered = None, selection.amount, False
    if "from" in form.parts:
        subjects, kinds = _messages(scope, selection, clauses)
    elif all(_names_regions(scope, word) for word in selection.included):
        subjects, robots = _regions_and_robots(scope, selection)
    else:
        subjects = _victims(scope, selection, ("robot", *FAILING_PARTS) if verb == "fail" else ("robot",))
    if isinstance(amount, Application) and amount.function.text == "cluster":
        if robots is None or statement.mark or len(amount.arguments) != 1:
            hint = "Write it like this: fail cluster(3) of plot at 60 s"
            raise MistakeError(amount.span, "a cluster is a number of neighbouring regions, drawn at random", hint)
        amount, clustered = amount.arguments[0], True
    if amount:
        values |= _how_many(scope, amount, counts=not kinds)
    if amount and "count" in values:
        _check_enough(scope, amount, values["count"], len(subjects))
    if statement.mark and "count" not in values:
        raise MistakeError(statement.mark.span, "'any' needs a number of robots or parts", "Write: any 1 of team")
    relative = False
    if verb in AMOUNTS:
        values["amount"], relative = _amount(scope, verb, one_value(clauses[AMOUNTS[verb][0]]))
    harm = Harm(
        verb=cast(Verb, verb),
        subjects=subjects,
        robots=robots,
        clustered=clustered,
        message_kinds=kinds,
        relative=relative,
        region=_region(scope, clauses),
    )
    return EffectPlan(harm=harm, values=values, in_turn=statement.mark is not None)


def _clauses(statement: Statement) -> dict[str, Phrase]:
    form, clauses = EFFECTS[statement.kind], {clause.word.text: clause for clause in statement.clauses[1:]}
    if "when" in clauses:
        raise MistakeError(clauses["when"].word.span, "'when' cannot stand here", "Write: fault NAME when ... { }")
    if check_parts(statement, form) >= {"at", "during"}:
        last = max(clauses["at"].word.span, clauses["during"].word.span, key=lambda span: span.start)
        raise MistakeError(last, "this effect says that twice", f"Write it like this: {form.example}")
    if "every" in clauses and "for" not in clauses and "for" in form.parts:
        raise MistakeError(clauses["every"].word.span, "an effect that repeats needs a length", "Add one: for 10 s")
    return clauses


def _value(scope: Scope, name: str, node: Node, rule: Property) -> Expression:
    typed = check_value(scope, name, node, rule)
    if typed is None:
        raise AlreadyReportedError
    if rule.energy:
        check_energy_terms(scope, typed, rule.unit, node.span, "fault")
    return typed.expression


def _timing(scope: Scope, clauses: Mapping[str, Phrase]) -> dict[str, Expression]:
    values = {
        name: _value(scope, word, one_value(clauses[word]), rule)
        for word, (name, rule) in TIMING.items()
        if word in clauses
    }
    if window := check_window(scope, clauses.get("during")):
        values["start"], values["end"] = window
    return values


def _how_many(scope: Scope, node: Node, *, counts: bool) -> dict[str, Expression]:
    """Of robots and parts, a whole number is a count and `20 %` a chance for each. Messages cannot be counted."""
    is_share = not counts or "%" in node.span.text or (isinstance(node, Number) and not float(node.digits).is_integer())
    if is_share and isinstance(node, Number) and not node.unit and float(node.digits) > 1:
        raise MistakeError(node.span, "this is a share, which cannot be above 1", f"Write {node.digits} %.")
    if is_share:
        return {"share": _value(scope, "share", node, _SHARE)}
    return {"count": _value(scope, "count", node, Property("A count", form="whole"))}


def _check_enough(scope: Scope, node: Node, count: Expression, candidates: int) -> None:
    for wanted, when in possible_values(scope, count, node.span):
        if wanted > candidates:
            raise MistakeError(node.span, f"this asks for {wanted:g}, but there are only {candidates}{when}")


def _amount(scope: Scope, verb: str, node: Node) -> tuple[Expression, bool]:
    (word, unit), typed = AMOUNTS[verb], Compiler(scope, SETTINGS).single(node)
    relative = verb != "delay" and typed is not None and typed.dimension == PLAIN
    rule = Property("An amount", unit, noisy=True, positive=verb == "slow", energy=verb == "drain")
    if relative:
        rule = Property("A share", noisy=True, positive=verb == "slow", most=1)
    return _value(scope, word, node, rule), relative


def _victims(scope: Scope, selection: Selection, kinds: Sequence[str]) -> tuple[str, ...]:
    def paths(word: Word) -> list[str]:
        members = find_members(scope, word)
        found = of_kind(members, "robot") or [d for member in members for d in member.family if d.kind in kinds]
        if not found or any(draft.owner and scope.symbols[draft.owner].kind != "robot" for draft in found):
            wanted = "robots or their parts" if len(kinds) > 1 else "robots"
            raise MistakeError(word.span, f"'{word.text}' has no {wanted}", "To cut a computer off, drop messages.")
        return [draft.path for draft in found]

    spared = {path for word in selection.excluded for path in paths(word)}
    named = dict.fromkeys(path for word in selection.included for path in paths(word))
    return tuple(path for path in named if not {path, path.partition(".")[0]} & spared)


def _names_regions(scope: Scope, word: Word) -> bool:
    members = find_members(scope, word)
    return bool(of_kind(members, "region")) and not of_kind(members, "robot")


def _regions_and_robots(scope: Scope, selection: Selection) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`except` spares regions and robots alike."""
    spared = {each.path for word in selection.excluded for one in find_members(scope, word) for each in one.family}
    regions = (each.path for word in selection.included for each in of_kind(find_members(scope, word), "region"))
    robots = tuple(draft.path for draft in scope.drafts_of("robot") if draft.path not in spared)
    return tuple(path for path in dict.fromkeys(regions) if path not in spared), robots


def _messages(
    scope: Scope, selection: Selection, clauses: Mapping[str, Phrase]
) -> tuple[tuple[str, ...], tuple[MessageKind, ...]]:
    for word in (*selection.included, *selection.excluded):
        if word.text not in MESSAGE_KINDS:
            raise MistakeError(word.span, f"'{word.text}' is not a kind of message", suggest(word.text, MESSAGE_KINDS))
    spared = {kind for word in selection.excluded for kind in MESSAGE_KINDS[word.text]}
    kinds = [kind for word in selection.included for kind in MESSAGE_KINDS[word.text] if kind not in spared]
    robots = tuple(draft.path for draft in scope.drafts_of("robot"))
    for clause in (clauses[word] for word in ("from", "to") if word in clauses):
        kinds = [kind for kind in kinds if (kind == "orders") == (clause.word.text == "to")]
        ends = read_selection(clause.values, EFFECTS["delay"].example)
        if not kinds or ends.amount:
            hint = "Name the robots: with 'to' for orders, and with 'from' for all other messages."
            raise MistakeError(clause.word.span, "no such messages go this way", hint)
        robots = _victims(scope, ends, ("robot",))
    if not kinds:
        raise MistakeError(selection.excluded[0].span, "this leaves no messages")
    return robots, tuple(dict.fromkeys(kinds))


def _region(scope: Scope, clauses: Mapping[str, Phrase]) -> str:
    if "in" not in clauses:
        return ""
    span, regions = one_value(clauses["in"]).span, scope.names_of("region")
    if span.text not in regions and f"{span.text}[1]" in regions:
        raise MistakeError(span, f"'{span.text}' is several regions", f"Name one, such as {span.text}[1].")
    if span.text not in regions:
        raise MistakeError(span, f"there is no region '{span.text}'", suggest(span.text, regions))
    return span.text


def _overridden(plan: FaultPlan, text: str) -> FaultPlan:
    """`--set` switches a fault off, or names the victims of its `any`."""
    if text == "none":
        return plan.model_copy(update={"when": Constant(value=False)})
    victims = text.split(VICTIM_SEPARATOR)
    candidates = [path for effect in plan.effects if effect.in_turn for path in effect.harm.subjects]
    for victim in (each for each in victims if each not in candidates):
        raise InputError(f"cannot set the fault {plan.name} to '{text}'. {suggest(victim, ['none', *candidates])}")

    def narrowed(effect: EffectPlan) -> EffectPlan:
        harm = effect.harm.model_copy(update={"subjects": tuple(path for path in candidates if path in victims)})
        return EffectPlan(harm=harm, values=effect.values | {"count": Constant(value=len(victims))}, in_turn=True)

    return plan.model_copy(update={"effects": tuple(narrowed(each) if each.in_turn else each for each in plan.effects)})
