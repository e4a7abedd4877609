"""Turns YAML and JSON into lists and dictionaries, and refuses keys that are given twice."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from teamsmith.dsl.readers.buildings.plan import BuildingError
from teamsmith.model import limits

_NULLS = ("", "~", "null", "Null", "NULL")
_TOO_DEEP = "its lists and blocks are nested too deeply"


def from_json(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = _place(text, error.lineno - 1, error.colno - 1)
        raise BuildingError(f"the JSON is broken{place}: {error.msg}") from None
    except ValueError:
        raise BuildingError("a number in it has thousands of digits") from None
    except RecursionError:
        raise BuildingError(_TOO_DEEP) from None


def _place(text: str, line: int, column: int) -> str:
    rest = "".join(text.split("\n")[line : line + 1])[column : column + 20]
    return f" at line {line + 1}" + (f", at {rest!r}" if rest else "")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(entries := dict(pairs)) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        owner = next((f" where {key} is {value!r:.60}" for key, value in pairs if key.endswith("Id")), "")
        raise BuildingError(f"{repeated!r:.60} is given twice{owner}")
    return entries


def from_yaml(text: str) -> object:
    """Every scalar is text or None, so that a level called 01 or a vertex called no keeps its name."""
    try:
        events = yaml.parse(text.replace("\xa0", " "), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        builder = _YamlBuilder(events)
        documents = [builder.value(next(events)) for event in events if isinstance(event, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        place = _place(text, mark.line, mark.column) if (mark := error.problem_mark) else ""
        raise BuildingError(f"the YAML is broken{place}: {error.problem}") from None
    except (yaml.YAMLError, ValueError):
        raise BuildingError("this cannot be read as YAML") from None
    filled = [document for document in documents if document is not None]
    if len(filled) > 1:
        raise BuildingError("it holds several YAML documents, where a building is one")
    return filled[0] if filled else None


class _YamlBuilder:
    """PyYAML's own builder overflows the C stack on deep nesting, and puts no bound on what aliases multiply."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[object, int]] = {}
        self._size = 0  # with the aliases written out

    def value(self, event: Any, depth: int = 0) -> object:
        if depth > limits.NESTING:
            raise _at(event, _TOO_DEEP)
        value: object
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            return self._aliased(event)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _mapping(self, depth: int) -> dict[str, object]:
        entries: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(key := self.value(event, depth) or "", str):
                raise _at(event, "a key must be a name, not a list or a block")
            if key in entries:
                raise _at(event, f"{key!r:.60} is given twice")
            entries[key] = self.value(next(self._events), depth)
        merged = entries.get("<<")
        for defaults in merged if isinstance(merged, list) else [merged]:
            if isinstance(defaults, dict):
                entries.pop("<<", None)
                entries.update({key: value for key, value in defaults.items() if key not in entries})
        return entries

    def _aliased(self, event: Any) -> object:
        if event.anchor not in self._anchors:
            raise _at(event, f"the alias *{event.anchor:.60} stands for nothing that ends before it")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > limits.FILE_BYTES:
            raise _at(event, f"written out, its aliases pass the limit of {limits.FILE_BYTES >> 20} MiB")
        return value


def _at(event: Any, problem: str) -> BuildingError:
    return BuildingError(f"line {event.start_mark.line + 1}: {problem}")
