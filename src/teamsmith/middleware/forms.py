"""The form that each order and event has in the protocol, which follows from the fields that its class declares."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import or_
from typing import Annotated, Any, Literal, TypeVar, cast, get_args

import pydantic

from teamsmith.algorithm import Charger, Goal, Job, Point, Robot, Shape, Site
from teamsmith.algorithm.declared import Declared, Field
from teamsmith.algorithm.events import EVENTS, Event
from teamsmith.algorithm.goal import GoalState
from teamsmith.algorithm.orders.base import Order
from teamsmith.middleware import commands, messages

Function = TypeVar("Function")

# By what a field holds. Anything else is data, which `values.py` carries.
PLAIN = {
    bool: bool,
    float: float,
    str: str,
    Point: Point,
    Job: Job,
    GoalState: GoalState,
    int: commands.Whole,
    "unbounded": messages.Unbounded,
    "velocity": Annotated[tuple[float, ...], pydantic.Field(min_length=2, max_length=3)],
}
_IN_EVENTS = PLAIN | {"label": str, Robot: messages.RobotState, Site: str, Charger: str, Goal: str}
_IN_ORDERS = PLAIN | {
    "label": str,
    Robot: str,
    Site: commands.SiteOrName,
    Charger: str | Charger,
    "place": commands.Place,
    Shape: list[tuple[float, float]],
}


def _cached(function: Function) -> Function:
    """Within bounds, as users' classes are made anew for each run."""
    return cast(Function, lru_cache(maxsize=128)(cast(Any, function)))


@_cached
def event_form(event: type[Event]) -> type[messages.Turn]:
    fields = {name_in_event(field): _typed(field, _IN_EVENTS) for field in event.fields}
    return _model(event.__name__, event, messages.Turn, fields)  # type: ignore[no-any-return]


@_cached
def order_form(order: type[Order]) -> type[commands.RobotCommand]:
    fields = {field.name: _typed(field, _IN_ORDERS) for field in order.fields}
    return _model(order.kind.title().replace("_", ""), order, commands.RobotCommand, fields)  # type: ignore[no-any-return]


def name_in_event(field: Field) -> str:
    return "robot" if field.holds is Robot else field.name


def to_algorithm() -> Any:
    """The type of all messages in that direction."""
    return _one_of((messages.Start, *map(event_form, EVENTS.values()), messages.Answer, messages.End))


def from_algorithm(orders: Iterable[type[Order]]) -> Any:
    return _one_of(replies(orders).values())


def replies(orders: Iterable[type[Order]]) -> dict[str, type[commands.Command]]:
    return {each.model_fields["type"].default: each for each in (*map(order_form, orders), *get_args(commands.Reply))}


def _one_of(models: Iterable[Any]) -> Any:
    return Annotated[reduce(or_, models), pydantic.Field(discriminator="type")]


def _typed(field: Field, types: dict[Any, Any]) -> tuple[Any, Any]:
    held = types.get(field.holds, Any)
    held = list[held] if field.is_list else held  # type: ignore[valid-type]
    return held | None if field.is_optional and held is not Any else held, field.default


def _model(name: str, declared: type[Declared], base: Any, fields: dict[str, Any]) -> Any:
    kind: Any = (Literal[declared.kind], declared.kind)
    return pydantic.create_model(name, __base__=base, __doc__=declared.__doc__, type=kind, **fields)
