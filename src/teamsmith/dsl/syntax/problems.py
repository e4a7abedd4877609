"""Collects the errors and warnings in a model, so that all of them can be shown at once."""

from teamsmith.dsl.syntax.source import Span
from teamsmith.support.errors import Diagnostic, ModelError

_MOST = 200


class MistakeError(Exception):
    """Abandons the statement or value being checked. `Problems.caught` records it."""

    def __init__(self, span: Span, message: str, suggestion: str = "") -> None:
        self.diagnostic = span.diagnostic("error", message, suggestion)
        self.others: tuple[Diagnostic, ...] = ()  # in a file that it names


class AlreadyReportedError(Exception):
    """Abandons what depends on a statement whose own mistake has been reported. `Problems.caught` adds nothing."""


class Problems:
    def __init__(self) -> None:
        # A type that three robots use is checked three times, but its mistakes are told once.
        self._found: dict[tuple[str, int, int, str], Diagnostic] = {}
        self.errors = 0

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [self._found[key] for key in sorted(self._found)]

    def error(self, span: Span, message: str, suggestion: str = "") -> None:
        self.add(span.diagnostic("error", message, suggestion))

    def warning(self, span: Span, message: str, suggestion: str = "") -> None:
        self.add(span.diagnostic("warning", message, suggestion))

    def add(self, diagnostic: Diagnostic) -> None:
        key = (diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.message)
        self.errors += diagnostic.severity == "error" and key not in self._found
        self._found[key] = diagnostic
        if self.errors >= _MOST:
            self.stop_if_any_error()

    def caught(self) -> "Problems":
        """For `with`. It is no generator, because every value in a model passes through it."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, mistake: BaseException | None, traceback: object) -> bool:
        if not isinstance(mistake, MistakeError):
            return isinstance(mistake, AlreadyReportedError)
        for diagnostic in (mistake.diagnostic, *mistake.others):
            self.add(diagnostic)
        return True

    def stop_if_any_error(self) -> None:
        if self.errors:
            raise ModelError(self.diagnostics)
