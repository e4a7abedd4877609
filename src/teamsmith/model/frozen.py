"""The base of all model types, and the one way in which things are hashed."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict

_as_json = json.JSONEncoder(sort_keys=True).encode  # json.dumps would make a new encoder each time


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants")


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same in every process and on every machine."""
    return hashlib.blake2b(_as_json(parts).encode(), digest_size=16).hexdigest()
