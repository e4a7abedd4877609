"""A feature model as it was written, free of the parser's types."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from teamsmith.dsl.syntax.source import Span


@dataclass(frozen=True)
class Formula:
    """`operator` is UVL's sign or function, or else `name`, `number` or `text`. A run of &, | or + is one formula."""

    operator: str
    span: Span
    operands: tuple["Formula", ...] = ()
    text: str = ""  # of a name, number or text


@dataclass(eq=False)
class FeatureGroup:
    kind: str  # mandatory, optional or choice
    span: Span
    minimum: int
    maximum: int
    members: list["Feature"]


@dataclass(eq=False)
class Feature:
    name: str
    span: Span
    value_type: str = "Boolean"
    copies: str = ""  # its cardinality, unless that is one
    attributes: dict[str, Decimal | None] = field(default_factory=dict)  # None for what is not a number
    groups: list[FeatureGroup] = field(default_factory=list)

    def family(self) -> Iterator["Feature"]:
        """Itself and all below it, in the order written."""
        waiting = [self]
        while waiting:
            feature = waiting.pop()
            yield feature
            waiting += reversed([member for group in feature.groups for member in group.members])


@dataclass(frozen=True)
class FeatureModel:
    namespace: str
    imports: dict[str, Span]  # by the prefix of the imported features' names
    root: Feature
    constraints: list[Formula]
