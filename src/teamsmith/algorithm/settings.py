"""Hands a model's settings to users' classes and functions."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

Instance = TypeVar("Instance")


def with_settings(kind: type[Instance], settings: Mapping[str, Any]) -> Instance:
    """An instance that has the model's settings as attributes, and whose `__init__` is still to be called."""
    instance = object.__new__(kind)
    for name, value in settings.items():
        annotations = (inspect.get_annotations(base).get(name) for base in kind.__mro__)
        setattr(instance, name, as_declared(value, next(filter(None, annotations), type(getattr(kind, name, None)))))
    return instance


def as_declared(value: Any, declared: object) -> Any:
    """The model's numbers are floats. One that the code declares as an int becomes one."""
    return int(value) if declared in (int, "int") and isinstance(value, float) and value.is_integer() else value
