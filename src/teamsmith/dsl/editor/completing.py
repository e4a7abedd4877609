"""What may be typed at the cursor."""

import inspect
from collections.abc import Iterable
from pathlib import Path

from lsprotocol.types import CompletionItem as Item
from lsprotocol.types import CompletionItemKind as Kind

from teamsmith.dsl.checks.faults import MESSAGE_KINDS
from teamsmith.dsl.checks.inheritance import ROOT_KINDS
from teamsmith.dsl.editor.describing import describe_slot
from teamsmith.dsl.editor.outline import Entry, Token
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.expressions.names import BUILT_IN
from teamsmith.dsl.expressions.operations import FUNCTIONS, OVER_RUNS
from teamsmith.dsl.expressions.scope import as_charge
from teamsmith.dsl.readers.finding import SUFFIX, bundled_folder
from teamsmith.dsl.syntax.vocabulary import CLAUSES, CRITERIA, EFFECTS, EXAMPLES, FORMS, MARKS, MISSION_WIDE, SETTABLE
from teamsmith.goals.actions import ACTIONS
from teamsmith.model.properties import Property
from teamsmith.model.run import USAGE, USAGE_PREFIX
from teamsmith.model.units import SPELLED_OUT, UNITS, describe, parse_unit
from teamsmith.stock import STOCK

_NAMED_BY = {
    "after": ("goal",),
    "by": ("robot", "choose"),
    "in": ("region",),
    "uses": ("variable",),
    "signal": ("variable",),
}


def complete(project: Project, offset: int) -> tuple[int, list[Item]]:
    """The offers, and where the text that they replace starts."""
    text, tokens = project.outline.source.text, project.outline.tokens
    typed = next((token for token in tokens if token.start < offset <= token.end and token.role != "sign"), None)
    if typed and typed.role == "text" and typed.entry and typed.entry.kind in ("import", "algorithm"):
        closed = offset == typed.end and typed.text.count('"') == 2
        offers = _files(Path(project.outline.source.name)) if typed.entry.kind == "import" else _stock()
        return typed.start + 1, [] if closed else offers
    if typed and typed.role in ("comment", "text", "number"):
        return offset, []
    start = typed.start if typed else offset
    owner, dot, _ = text[start:offset].rpartition(".")
    if dot:
        return start + len(owner) + 1, _once(_fields(project, owner))
    last = next((token for token in reversed(tokens) if token.end <= start and token.role != "comment"), None)
    if last is None:
        return start, _new_item(project, project.outline.file)
    if "\n" in text[last.end : start] and not last.depth:
        return start, _new_item(project, last.block)
    return start, _once(_after(project, last))


def _after(project: Project, last: Token) -> list[Item]:
    entry, rule = last.entry, project.rule_for(last)
    if entry and last.text == ":" and entry.kind not in CRITERIA:
        return _types(project, entry)
    if entry and entry.kind == "goal" and last.text == "=":
        return [Item(name, kind=Kind.Function, documentation=action.__doc__) for name, action in ACTIONS.items()]
    if entry and entry.kind == "metric" and last.text == "in":
        return _units(None)
    if last.text == "as" or (last.role == "keyword" and not last.wants_value):
        return []  # a new name
    if last.wants_value or last.role == "property":
        return _values(project, last, rule)
    units = _units(rule) if last.role == "number" or (last.text == ")" and rule and rule.form == "point") else []
    if last.depth or (rule and rule.unit and units):
        return units
    if entry is None:
        return units + _new_item(project, last.block)
    on_the_same_line = [] if last.block.kind in ("file", "mission") else _new_item(project, last.block)
    return ([] if entry.kind == "choose" else units) + _clauses(entry) + on_the_same_line


def _new_item(project: Project, block: Entry) -> list[Item]:
    keywords = project.keywords(block)
    if block.kind in ("choose", "option"):
        keywords = tuple(word for word in keywords if word not in (*MISSION_WIDE, "world"))
    optional, default = MARKS
    marks = [default if block.kind == "choose" else optional] if "choose" in keywords else []
    return [
        *(
            Item(name, kind=Kind.Property, detail=slot.rule.meaning, documentation=describe_slot(slot))
            for name, slot in project.properties(block).items()
        ),
        *(Item(word, kind=Kind.Keyword, detail=EXAMPLES.get(word)) for word in (*keywords, *marks)),
    ]


def _clauses(entry: Entry) -> list[Item]:
    form = (FORMS | EFFECTS).get(entry.kind)
    return _words((word for word in form.parts if word in CLAUSES) if form else (), Kind.Keyword)


def _types(project: Project, entry: Entry) -> list[Item]:
    types = [each for each in project.named("type") if each is not entry]
    offers = [
        Item(each.label, kind=Kind.Class, detail=f"type of {project.kind_of(each)}")
        for each in types
        if entry.kind in ("type", project.kind_of(each))
    ]
    return offers + _words(ROOT_KINDS, Kind.Keyword) if entry.kind == "type" else offers


def _values(project: Project, last: Token, rule: Property | None) -> list[Item]:
    kind = last.entry.kind if last.entry else ""
    settings = _names(project.named(*SETTABLE))
    if rule and (rule.choices or rule.form == "flag"):
        bare = _new_item(project, last.block) if rule.form == "flag" else []  # a flag needs no value
        return _words(rule.choices or ("true", "false"), Kind.EnumMember) + settings + bare
    if last.head in _NAMED_BY and kind not in SETTABLE and (rule is None or rule.form == "names"):
        names = [entry for entry in project.outer_names() if entry.kind in _NAMED_BY[last.head]]
        return _names(names) + _words(["team"] if last.head == "by" else [], Kind.Variable)
    if rule or kind in ("", *SETTABLE):
        return settings + _words(FUNCTIONS, Kind.Function)
    names = [entry for entry in project.outer_names() if entry is not last.entry]
    if kind in ("goal", *EFFECTS):
        names = [entry for entry in names if entry.kind not in ("metric", "fault", "variable", "algorithm")]
        return _names(names) + _words(["team", *(("any", *MESSAGE_KINDS) if kind in EFFECTS else ())], Kind.Variable)
    over_runs = OVER_RUNS if kind in CRITERIA and kind != "constraint" else ()
    return _names(names) + _words(BUILT_IN, Kind.Variable) + _words((*FUNCTIONS, *over_runs), Kind.Function)


def _fields(project: Project, owner: str) -> list[Item]:
    results = USAGE if f"{owner}." == USAGE_PREFIX else project.results(owner)
    entry = project.find(owner)
    has_totals = entry.kind in ("choose", *ROOT_KINDS) if entry else owner == "team"
    return [
        *(Item(name, kind=Kind.Field, detail=unit or None) for name, unit in results.items()),
        *_names(project.members(owner)),
        *_words(("cost", "mass") if has_totals else (), Kind.Field),
        *_words(["robots"] if entry and entry.kind == "goal" else [], Kind.Field),
    ]


def _units(rule: Property | None) -> list[Item]:
    if rule is None:
        symbols = [*UNITS, "m/s"]
    elif not rule.unit:
        symbols = ["%"] if rule.most <= 1 else []
    else:
        dimension, (_, slash, below) = parse_unit(rule.unit).dimension, rule.unit.partition("/")
        fitting = (dimension, as_charge(dimension)) if rule.energy else (dimension,)
        tried = [rule.unit, *UNITS, *(symbol + slash + below for symbol in UNITS), *SPELLED_OUT.values()]
        symbols = [symbol for symbol in tried if parse_unit(symbol).dimension in fitting]
    return [Item(symbol, kind=Kind.Unit, detail=describe(parse_unit(symbol).dimension)) for symbol in symbols]


def _files(path: Path) -> list[Item]:
    beside = [file.name for file in sorted(path.parent.glob(f"*{SUFFIX}")) if file.name != path.name]
    catalog = [f"catalog/{file.name}" for file in sorted(bundled_folder().glob(f"catalog/*{SUFFIX}"))]
    return _words((*beside, *catalog), Kind.File)


def _stock() -> list[Item]:
    return [Item(code, kind=Kind.Class, documentation=inspect.getdoc(kind)) for code, kind in STOCK.items()]


def _names(entries: Iterable[Entry]) -> list[Item]:
    return [Item(entry.label, kind=Kind.Variable, detail=entry.kind) for entry in entries]


def _words(words: Iterable[str], kind: Kind) -> list[Item]:
    return [Item(word, kind=kind) for word in words]


def _once(items: Iterable[Item]) -> list[Item]:
    first: dict[str, Item] = {}
    for item in items:
        first.setdefault(item.label, item)
    return list(first.values())
