"""The protocol's JSON Schema."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from teamsmith.algorithm.orders.base import built_in_orders
from teamsmith.middleware.commands import Command
from teamsmith.middleware.forms import from_algorithm, to_algorithm
from teamsmith.middleware.messages import PROTOCOL


class _Published(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        found = super().model_schema(schema)
        if not issubclass(schema["cls"], Command):
            found.pop("additionalProperties", None)  # later releases may add fields
        if "const" in (kind := found["properties"].get("type", {})):
            del kind["default"]
            found["required"] = ["type", *found.get("required", ())]
        return found


def protocol_schema() -> dict[str, Any]:
    sides: dict[str, Any] = {"ToAlgorithm": to_algorithm(), "FromAlgorithm": from_algorithm(built_in_orders())}
    found, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(union)) for name, union in sides.items()], schema_generator=_Published
    )
    return {
        "$schema": _Published.schema_dialect,
        "title": f"A message in version {PROTOCOL} of teamsmith's protocol",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in sides],
        "$defs": {**{name: {"oneOf": found[name, "validation"]["oneOf"]} for name in sides}, **shared["$defs"]},
    }
