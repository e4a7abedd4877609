"""What the checker knows so far: every name, and the elements as drafts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from teamsmith.dsl.syntax.nodes import Phrase, Statement
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.dsl.syntax.source import Span
from teamsmith.middleware.outside_code import Command
from teamsmith.model.expressions import Constant, Expression, Reference
from teamsmith.model.geography import LatLon
from teamsmith.model.geometry import Shape
from teamsmith.model.mission import Element, Group, Range
from teamsmith.model.units import CHARGE, ENERGY, PLAIN, Dimension, describe, parse_unit
from teamsmith.model.values import Scalar

Sort: TypeAlias = Literal["number", "flag", "text", "point", "shape", "random", "sample"]

_SORT_NAMES = {"flag": "true or false", "text": "text", "point": "a point", "shape": "a shape"}


@dataclass(slots=True)
class Typed:
    """A checked expression. With `many`, there is one for each member of a group."""

    expressions: tuple[Expression, ...]
    sort: Sort
    dimension: Dimension = PLAIN
    many: bool = False

    @property
    def expression(self) -> Expression:
        return self.expressions[0]

    @property
    def description(self) -> str:
        drawn = {"random": " drawn at random", "sample": " for each job or site"}.get(self.sort, "")
        one = _SORT_NAMES.get(self.sort) or describe(self.dimension) + drawn
        return f"{one} for each member of a group" if self.many else one


@dataclass(slots=True, eq=False)
class Draft:
    """An element while it is being checked."""

    kind: str
    name: str
    path: str
    parent: str
    owner: str
    gate: str
    span: Span
    properties: dict[str, Typed] = field(default_factory=dict)
    own_properties: dict[str, Typed] = field(default_factory=dict)
    spans: dict[str, Span] = field(default_factory=dict)
    children: list["Draft"] = field(default_factory=list)
    family: list["Draft"] = field(default_factory=list)  # itself and all that it holds, in the order written
    _ancestors: list["Draft"] = field(default_factory=list)

    @property
    def presence(self) -> Expression:
        return Reference(source="chosen", name=self.gate) if self.gate else Constant(value=True)

    def add_to(self, parent: "Draft | None") -> None:
        self._ancestors = [*parent._ancestors, self] if parent else [self]
        for ancestor in self._ancestors:
            ancestor.family.append(self)
        if parent:
            parent.children.append(self)

    def finished(self) -> Element:
        return Element(
            kind=self.kind,
            name=self.name,
            path=self.path,
            parent=self.parent,
            owner=self.owner,
            gate=self.gate,
            properties={name: typed.expression for name, typed in self.properties.items()},
            own_properties={name: typed.expression for name, typed in self.own_properties.items()},
        )


@dataclass
class Symbol:
    kind: str  # the keyword that declared it
    span: Span
    value: Typed | None = None  # of a const, param, condition or metric, once it has been checked
    members: list[Draft] = field(default_factory=list)  # an element itself, or the members of a group
    results: dict[str, Typed] = field(default_factory=dict)  # of a goal
    lacking: dict[str, str] = field(default_factory=dict)  # results that this goal has no value for, each with why
    broken: bool = False  # its mistake has been reported, so using it is not another


class Reading(NamedTuple):
    """A property that a formula adds up over each of these members, or with none, over the whole design."""

    field: str
    members: Sequence[Draft] = ()


class Setting(NamedTuple):
    phrase: Phrase
    value: Typed


@dataclass
class Scope:
    problems: Problems
    symbols: dict[str, Symbol] = field(default_factory=dict)
    drafts: list[Draft] = field(default_factory=list)
    ranges: dict[str, Range] = field(default_factory=dict)
    metrics_that_need_a_run: set[str] = field(default_factory=set)
    groups: dict[str, Group] = field(default_factory=dict)  # by each of their members
    readings: dict[Span, Reading] = field(default_factory=dict)
    named_code: list[tuple[str, Span, dict[str, Setting]]] = field(default_factory=list)
    listed: dict[str, tuple[Scalar, ...]] = field(default_factory=dict)  # a range's values as written, and as set
    written_units: dict[str, str] = field(default_factory=dict)  # of parameters and conditions, where not SI
    onboard: list[tuple[Draft, Phrase]] = field(default_factory=list)  # each with its `by`
    unplaced: list[tuple[Draft, Phrase]] = field(default_factory=list)  # robots, each with its `in`
    at_sites: list[tuple[Draft, Statement]] = field(default_factory=list)  # placed by name, once all sites are known
    building_groups: dict[str, Symbol] = field(default_factory=dict)  # for names that the model leaves free
    unrated_chargers: Span | None = None  # a building that does not say how fast they are
    has_unread_building: bool = False
    commands: list[tuple[Command, Span]] = field(default_factory=list)
    maps: list[tuple[tuple[Shape, ...], Span]] = field(default_factory=list)  # the outlines of their free space
    data_files: list[Path] = field(default_factory=list)  # maps, their images and lists of places
    files_read: dict[tuple[Path, Any], Any] = field(default_factory=dict)  # contents or error, by path and reader
    origin: LatLon | None = None
    largest_parts: dict[str, Draft] = field(default_factory=dict)  # of regions that a file gives in several parts
    passwords: dict[str, str] = field(default_factory=dict)  # as in a `Mission`
    ownership: Expression | None = None
    years_owned: Expression | None = None  # in seconds: what a cost for each time is multiplied by
    values_read: set[str] = field(default_factory=set)
    counts_charge: bool = False  # batteries have a charge and no voltage, so all energy is charge

    def declare(self, name: str, symbol: Symbol) -> Symbol:
        if earlier := self.symbols.get(name):
            first, second = sorted(
                (earlier, symbol), key=lambda each: (each.span.source is symbol.span.source, each.span.start)
            )
            place = first.span.place_seen_from(second.span)
            message = f"'{name.rpartition('.')[2]}' is already the name of the {first.kind} on {place}"
            raise MistakeError(second.span, message, "Give each its own name.")
        self.symbols[name] = symbol
        return symbol

    def declare_all(self, statements: Iterable[Statement], *, broken: bool = False) -> list[tuple[Statement, Symbol]]:
        """Before any is checked, since they may name each other. One whose name is taken is left out."""
        declared = []
        for statement in statements:
            with self.problems.caught():
                symbol = Symbol(statement.kind, statement.span, broken=broken)
                declared.append((statement, self.declare(statement.label, symbol)))
        return declared

    def drafts_of(self, kind: str) -> list[Draft]:
        return [draft for draft in self.drafts if draft.kind == kind]

    def is_a_goal(self, name: str) -> bool:
        return name in self.symbols and self.symbols[name].kind == "goal"

    def names_of(self, *kinds: str) -> list[str]:
        return [name for name, symbol in self.symbols.items() if symbol.kind in kinds]

    def result_dimension(self, unit: str) -> Dimension:
        return self.energy_dimension(unit) if unit == "J" else parse_unit(unit).dimension

    def energy_dimension(self, unit: str) -> Dimension:
        """The dimension of an energy-like unit in this mission."""
        dimension = parse_unit(unit).dimension
        return as_charge(dimension) if self.counts_charge else dimension


def as_charge(dimension: Dimension) -> Dimension:
    return dimension.times(ENERGY, -1).times(CHARGE)


def of_kind(drafts: Iterable[Draft], kind: str) -> list[Draft]:
    """Those of this kind among the drafts and all that they hold."""
    return [member for draft in drafts for member in draft.family if member.kind == kind]
