"""What an importer is, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from teamsmith.dsl.syntax.source import Source, Span


class Line(NamedTuple):
    """A line of a mission. The checker's complaints about it are shown at its origin in the foreign file."""

    text: str
    origin: Span | None = None


class Omission(NamedTuple):
    """Something that could not be carried over."""

    span: Span
    message: str


class Code(NamedTuple):
    """A Python file to be rendered."""

    template: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class Translation:
    lines: Sequence[Line]
    omissions: Sequence[Omission] = ()
    renames: Mapping[str, str] = field(default_factory=dict)  # by foreign name
    assumptions: Sequence[Omission] = ()  # what the foreign file leaves open
    hints: Sequence[str] = ()
    files: Mapping[str, Code] = field(default_factory=dict)  # code that the mission names, to stand beside it


@dataclass(frozen=True)
class Importer:
    description: str  # completes "this is ..."
    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool]  # from the text alone, and without any optional library
    translate: Callable[[Source, bool], Translation]  # the flag is --fixed; may raise MistakeError
