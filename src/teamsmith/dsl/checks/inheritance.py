"""Types: fills in what a robot, computer or part inherits."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from teamsmith.dsl.syntax.nodes import Phrase, Statement, Word
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.vocabulary import PARTS, a
from teamsmith.model import limits
from teamsmith.support.errors import suggest

Body = tuple[Statement | Phrase, ...]

ROOT_KINDS = ("robot", "computer", *PARTS)
_MERGED = (*PARTS, "reliability")
_ONE_IS_USUAL = ("battery", "drive", "power", "radio")


class Types:
    def __init__(self, statements: Iterable[Statement], problems: Problems) -> None:
        self.declared: dict[str, Statement] = {}
        self._resolved: dict[str, tuple[str, Body]] = {}
        self._depths: dict[str, int] = {}  # how many types lie below each resolved one
        for statement in statements:
            if earlier := self.declared.get(statement.label):
                place = earlier.span.place_seen_from(statement.span)
                problems.error(statement.span, f"there is already a type '{statement.label}', on {place}")
            else:
                self.declared[statement.label] = statement

    def expand(self, statement: Statement) -> Statement:
        """The statement with everything from its type written into it."""
        if statement.base is None:
            return statement
        kind, inherited = self.resolve(statement.base)
        if kind != statement.kind:
            hint = f"Declare it as `type {statement.base.text} : {statement.kind}`, or use another type."
            message = f"'{statement.base.text}' is a type of {kind}, so {a(statement.kind)} cannot have it"
            raise MistakeError(statement.base.span, message, hint)
        return replace(statement, base=None, body=_merge(inherited, statement.body))

    def resolve(self, name: Word, chain: Sequence[str] = ()) -> tuple[str, Body]:
        """The kind of thing that a type describes, and its whole body."""
        if name.text not in self.declared:
            if name.text in ROOT_KINDS:
                return name.text, ()
            hint = suggest(name.text, self.declared) or "Declare it with `type`, or import the file that does."
            raise MistakeError(name.span, f"there is no type '{name.text}'", hint)
        if name.text in chain:
            raise MistakeError(name.span, f"the type '{name.text}' extends itself", "Remove one of the `: Type` links.")
        if len(chain) + self._depths.get(name.text, 0) > limits.NESTING:
            raise MistakeError(name.span, f"types extend each other more than {limits.NESTING} deep")
        if name.text not in self._resolved:
            statement = self.declared[name.text]
            kind, inherited = self.resolve(statement.base, (*chain, name.text)) if statement.base else ("robot", ())
            self._resolved[name.text] = kind, _merge(inherited, statement.body)
            self._depths[name.text] = self._depths.get(statement.base.text, -1) + 1 if statement.base else 0
        return self._resolved[name.text]


def _key(item: Statement | Phrase) -> object:
    if isinstance(item, Phrase):
        return item.word.text
    return item.span if item.kind == "choose" and item.name is None else (item.kind, item.label)


def _merge(inherited: Body, own: Body) -> Body:
    """What is written again overrides. A part that is written again keeps the properties that it does not mention."""
    kept = {_key(item): item for item in inherited}
    merged: list[Statement | Phrase] = []
    for item in own:
        earlier = kept.pop(_key(item), None)
        if isinstance(item, Statement) and isinstance(earlier, Statement) and item.kind in _MERGED and not item.base:
            item = replace(
                item, base=earlier.base, mark=item.mark or earlier.mark, body=_merge(earlier.body, item.body)
            )
        merged.append(item)
    for kind in _ONE_IS_USUAL:
        stock = kept.get((kind, kind))
        if isinstance(stock, Statement):
            upgraded = [_instead_of(stock, item) for item in merged]
            if any(new is not old for new, old in zip(upgraded, merged, strict=True)):
                merged = upgraded
                del kept[kind, kind]
    return (*(item for item in inherited if _key(item) in kept), *merged)


def _instead_of(stock: Statement, item: Statement | Phrase) -> Statement | Phrase:
    """A named part takes the place of the type's unnamed one, and starts from its properties."""
    if isinstance(item, Phrase) or (item.mark and item.mark.text == "optional"):
        return item
    if item.kind == stock.kind:
        return replace(item) if item.base else replace(item, base=stock.base, body=_merge(stock.body, item.body))
    body = tuple(_instead_of(stock, inner) for inner in item.body) if item.kind in ("choose", "option") else item.body
    return replace(item, body=body) if any(new is not old for new, old in zip(body, item.body, strict=True)) else item
