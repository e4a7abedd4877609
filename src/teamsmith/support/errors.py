"""The errors that users see, and the located messages inside them."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from typing import Literal

_CLOSELY_COMPARED = 200
_SHOWN_WIDTH = 160


class TeamsmithError(Exception):
    """The work could not be finished."""


class InputError(TeamsmithError):
    """A file, name or option given by the user is wrong."""


class RefusedError(InputError):
    """Shows only when a run is set up. It refuses the model, where other errors fail one run."""


class TooLargeError(RefusedError):
    """A limit has been passed."""


class ProgramError(TeamsmithError):
    """A simulator, a broker or an algorithm's own process has failed."""


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning at a place in a file. Lines and columns count from 1."""

    severity: Literal["error", "warning"]
    message: str
    file: str
    line: int = 1
    column: int = 1
    length: int = 1
    source_line: str = ""
    suggestion: str = ""

    def __str__(self) -> str:
        lines = [f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}"]
        if self.source_line.strip():
            skipped = max(0, self.column - _SHOWN_WIDTH // 2) if len(self.source_line) > _SHOWN_WIDTH else 0
            shown = "".join(c if c.isprintable() else " " for c in self.source_line[skipped : skipped + _SHOWN_WIDTH])
            indent = self.column - 1 - skipped
            marker = "^" * max(1, min(self.length, len(shown) - indent))
            lines += [f"    {shown}", f"    {' ' * indent}{marker}"]
        if self.suggestion:
            lines.append(f"    {self.suggestion}")
        return "\n".join(lines)


class ModelError(InputError):
    """A model has errors. `diagnostics` holds all of them, and its warnings."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(tuple(diagnostics))
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n".join(str(diagnostic) for diagnostic in self.diagnostics)


def closest(name: str, known: Iterable[str], cutoff: float = 0.65) -> str | None:
    """The known name that `name` most likely misspells."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    wanted = name.lower()[:100]
    pairs = set(pairwise(wanted))  # a rough measure first, as the fine one is slow among thousands
    likely = heapq.nlargest(_CLOSELY_COMPARED, by_lower_case, key=lambda each: len(pairs.intersection(pairwise(each))))
    matches = get_close_matches(wanted, likely, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or else lists some."""
    names = list(dict.fromkeys(known))
    if match := closest(name, names):
        return f"Did you mean '{match}'?"
    return f"Choose from: {listed(names, most=16)}." if names else ""


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def whole_in_json(number: int) -> int | str:
    """JavaScript and many other readers round whole numbers above 2^53."""
    return number if number <= 2**53 else str(number)
