"""What has happened in a run, for people to read."""

from collections.abc import Callable
from operator import attrgetter

from teamsmith.model import limits
from teamsmith.model.run import LogEntry
from teamsmith.runtime.core.events import EventQueue
from teamsmith.usercode.failures import storable


class EventLog:
    def __init__(self, events: EventQueue, *, is_whole: bool) -> None:
        self.entries: list[LogEntry] = []
        self._events, self._is_whole = events, is_whole
        self.listener: Callable[[LogEntry], None] | None = None
        self._routine = self._late_mishaps = 0

    def note(self, subject: str, event: str, detail: str = "") -> None:
        entry = LogEntry(self._events.time, subject, event, detail)
        if self.listener:
            self.listener(entry)
        if len(self.entries) <= limits.LOGGED_EVENTS or self._is_whole:
            self._routine += entry.is_routine
            if self._is_whole or not entry.is_routine or self._routine <= limits.LOGGED_ROUTINE + 1:
                self.entries.append(entry)
        elif entry.is_a_mishap and self._late_mishaps < limits.LOGGED_MISHAPS:
            self._late_mishaps += 1
            self.entries.append(entry)

    def in_order(self) -> list[LogEntry]:
        """Goals that follow the track learn of things late, so their entries are sorted in."""
        return sorted(map(_storable, self.entries), key=attrgetter("time"))


def _storable(entry: LogEntry) -> LogEntry:
    """It may hold text from users' code."""
    text = entry.event + entry.detail
    is_plain = text.isascii() and "://" not in text
    return entry if is_plain else entry._replace(event=storable(entry.event), detail=storable(entry.detail))
