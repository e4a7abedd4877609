"""Checks a document against a declared format, names the element that is wrong, and notes what goes unused."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from teamsmith.dsl.readers.buildings.plan import BuildingError
from teamsmith.model import limits
from teamsmith.support.errors import listed

_BLANKS: tuple[object, ...] = ("", "0", "0.0", "false", "False", [], {})
_KINDS = ("level", "lane", "wall", "door", "lift", "measurement", "fiducial", "layout", "node", "edge", "station")
_SINGULARS = {"vertices": "vertex", "controlPoints": "control point"} | {f"{kind}s": kind for kind in _KINDS}
_NO_BLOCK = "should be a block of keys and values"
_PROBLEMS = {
    "list_type": "should be a list",
    "dict_type": _NO_BLOCK,
    "model_type": _NO_BLOCK,
    "string_type": "should be text",
    "too_short": "should not be empty",
    "string_too_short": "should not be empty",
}


def _no_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


_Item = TypeVar("_Item")
Many = Annotated[list[_Item], Field(fail_fast=True)]
Number = Annotated[float, BeforeValidator(_no_flag)]
Coordinate = Annotated[
    float, Field(ge=-limits.COORDINATE_METRES, le=limits.COORDINATE_METRES), BeforeValidator(_no_flag)
]


def phrases_by_key(keys_by_phrase: Mapping[str, str]) -> dict[str, str]:
    return {key: phrase for phrase, keys in keys_by_phrase.items() for key in keys.split()}


class Record(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)
    unused: ClassVar[Mapping[str, str]] = {}  # what users call each key that we skip; empty if it cannot matter
    usual: ClassVar[Mapping[str, object]] = {}  # values that mean the same as leaving the key out

    @classmethod
    def entries_of(cls, written: Any) -> Any:
        return written

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, written: object) -> object:
        entries = cls.entries_of(written)
        if not isinstance(entries, dict):
            return entries
        return {key: value for key, value in entries.items() if value is not None}

    @model_validator(mode="after")
    def _note_unused(self, info: ValidationInfo) -> Self:
        for key, value in (self.model_extra or {}).items():
            if info.context is not None and value not in _BLANKS and value != self.usual.get(key):
                info.context[key] = self.unused.get(key)
        return self


_Format = TypeVar("_Format", bound=Record)


def checked(form: type[_Format], document: object) -> tuple[_Format, list[str]]:
    """The document, and the kinds of thing in it that the format does not use."""
    skipped: dict[str, str | None] = {}
    try:
        record = form.model_validate(document, context=skipped)
    except ValidationError as errors:
        error = errors.errors(include_url=False)[0]
        element, value = _element(document, error["loc"]), error["input"]
        if error["type"] == "missing":
            raise BuildingError(f"{element} is missing") from None
        problem = _PROBLEMS.get(error["type"]) or re.sub("^(Input|Value error,) |, unable .*", "", error["msg"])
        given = f", not {value!r:.60}" if value and not isinstance(value, list | dict) else ""
        raise BuildingError(f"{element} {problem}{given}") from None
    ignored = sorted(phrase for phrase in skipped.values() if phrase)
    unknown = sorted(f"{key!r:.60}" for key, phrase in skipped.items() if phrase is None)
    return record, ignored + ([f"unknown keys ({listed(unknown)})"] if unknown else [])


def _element(document: Any, location: Sequence[str | int]) -> str:
    """Such as "level L2, lane 14, speed_limit". An item that has an id goes by that."""
    parts: list[str] = []
    for step in location:
        try:
            document = document[step]
        except (LookupError, TypeError):
            document = None
        if parts and (parts[-1] in _SINGULARS or isinstance(step, int)):
            kind = _SINGULARS.get(parts[-1], parts[-1])
            label = document.get(f"{kind}Id") if isinstance(document, dict) else None
            is_fit = label and isinstance(label, str) and label.isprintable()
            parts[-1] = f"{kind} {label if is_fit else step!s:.60}"
        else:
            parts.append(f"{step!s:.60}")
    return ", ".join(parts) or "the file"
