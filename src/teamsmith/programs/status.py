"""Whether something that teamsmith can use is here."""

from typing import NamedTuple


class Status(NamedTuple):
    name: str
    usable: bool
    detail: str  # its version, or what is lacking
    advice: str = ""  # how to get it, or to use it


def extra_advice(extra: str) -> str:
    return f"In a clone of teamsmith, run: pip install '.[{extra}]'"
