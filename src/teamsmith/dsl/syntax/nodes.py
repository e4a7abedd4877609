"""A model as it is written, before any name or unit is checked."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from teamsmith.dsl.syntax.source import Span


@dataclass(frozen=True, slots=True)
class Word:
    """A keyword, a name or a dotted path."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Text:
    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Number:
    span: Span
    digits: str
    unit: Word | None


@dataclass(frozen=True, slots=True)
class Application:
    span: Span
    function: Word | Text
    arguments: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Brackets:
    span: Span
    items: tuple["Node", ...]
    unit: Word | None


@dataclass(frozen=True, slots=True)
class Braces:
    span: Span
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Operation:
    span: Span
    operator: Word
    operands: tuple["Node", ...]


Node: TypeAlias = Word | Text | Number | Application | Brackets | Braces | Operation


@dataclass(frozen=True, slots=True)
class Phrase:
    """A word and its values: a property such as `speed 2 m/s`, or a clause such as `after service`."""

    word: Word
    values: tuple[Node, ...]
    separator: Word | None = None


@dataclass(frozen=True, slots=True)
class Statement:
    keyword: Word
    name: Word | None = None
    mark: Word | None = None
    base: Word | None = None
    copies: Node | None = None
    value: Node | None = None
    clauses: tuple[Phrase, ...] = ()
    body: tuple["Statement | Phrase", ...] = ()
    implicit: bool = False  # `room1 at ...` has no keyword; it is a site or an object

    @property
    def kind(self) -> str:
        return self.keyword.text

    @property
    def label(self) -> str:
        return self.name.text if self.name else self.kind

    @property
    def span(self) -> Span:
        return (self.name or self.keyword).span

    @property
    def statements(self) -> list["Statement"]:
        return [item for item in self.body if isinstance(item, Statement)]

    @property
    def properties(self) -> list[Phrase]:
        return [item for item in self.body if isinstance(item, Phrase)]

    def without(self, name: str) -> "Statement":
        """Less the properties of this name."""
        kept = (item for item in self.body if isinstance(item, Statement) or item.word.text != name)
        return replace(self, body=tuple(kept))

    def clause(self, word: str) -> Phrase | None:
        return next((clause for clause in self.clauses if clause.word.text == word), None)


def range_ends(node: Node) -> tuple[Node, ...] | None:
    return node.operands if isinstance(node, Operation) and node.operator.text == ".." else None
