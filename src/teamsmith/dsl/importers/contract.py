"""What an importer is, and what it hands back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.support.errors import Diagnostic


class Line(NamedTuple):
    """A line of a mission. The checker's complaints about it are shown at its origin in the foreign file."""

    text: str
    origin: Span | None = None


class Code(NamedTuple):
    """A Python file to be rendered."""

    template: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class Translation:
    lines: Sequence[Line]
    omissions: Sequence[Diagnostic] = ()  # what could not be carried over
    renames: Mapping[str, str] = field(default_factory=dict)  # by foreign name
    assumptions: Sequence[Diagnostic] = ()  # what the foreign file leaves open
    hints: Sequence[str] = ()
    files: Mapping[str, Code] = field(default_factory=dict)  # code that the mission names, to stand beside it


@dataclass(frozen=True)
class Importer:
    description: str  # completes "this is ..."
    suffixes: tuple[str, ...]
    opening: re.Pattern[str]  # recognises the format from the text alone, and without any optional library
    translate: Callable[[Source, bool], Translation]  # the flag is --fixed; may raise MistakeError
