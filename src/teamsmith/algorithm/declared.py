"""The base of orders and events. A class declares its fields once, and all else follows from their annotations."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    TypeAlias,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

from teamsmith.model.geometry import Point
from teamsmith.model.world import Site

Value = TypeVar("Value")
Payload: TypeAlias = Annotated[Value, "payload"]  # faults that corrupt messages change it, as they do any point
Place: TypeAlias = Annotated[Site | Point | Sequence[float], "place"]
Label: TypeAlias = Annotated[str, "label"]  # a topic or a timer's name, which Python lets be any value
Unbounded: TypeAlias = Annotated[float, "unbounded"]  # it may be infinite
Velocity: TypeAlias = Annotated[Sequence[float], "velocity"]


class Field(NamedTuple):
    name: str
    holds: Any  # a class, or the word in one of the aliases above
    is_list: bool
    is_optional: bool
    is_payload: bool
    default: Any  # ... if it has none

    def each(self, function: Callable[[Any], Any], value: Any) -> Any:
        """The value, with that function applied to what it holds."""
        if value is None and self.is_optional:
            return None
        return tuple(map(function, value)) if self.is_list else function(value)


@dataclass_transform(frozen_default=True)
class Declared:
    """Each subclass becomes a frozen dataclass."""

    kind: ClassVar[str]  # its `type` in the protocol; by default the class's name in snake case
    fields: ClassVar[tuple[Field, ...]]
    payloads: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, kind: str = "") -> None:
        hints, declared = get_type_hints(cls, include_extras=True), dataclasses.dataclass(frozen=True)(cls)
        cls.kind = kind or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        cls.fields = tuple(_field(each, hints[each.name]) for each in dataclasses.fields(declared))  # type: ignore[arg-type]
        cls.payloads = tuple(each.name for each in cls.fields if each.is_payload)


def _field(field: "dataclasses.Field[Any]", hint: Any) -> Field:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else ()
    if is_optional := len(choices) == 2 and NoneType in choices:
        hint = choices[choices[0] is NoneType]
    origin, items = get_origin(hint), get_args(hint)
    if is_list := bool(items) and (origin in (list, Sequence) or (origin is tuple and items[-1] is ...)):
        hint = items[0]
    hint, *words = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    holds = next((word for word in words if isinstance(word, str) and word != "payload"), hint)
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    default = ... if default is dataclasses.MISSING else default
    return Field(field.name, holds, is_list, is_optional, "payload" in words or holds in (Point, "place"), default)
