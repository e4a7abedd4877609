"""Names that every simulator takes, and that are safe as parts of a path."""

import re
import unicodedata
from collections.abc import Iterable

from teamsmith.support.naming import claim

_LONGEST = 48


def plain_name(name: str) -> str:
    """`scout_1` for `scout[1]`, `zoe` for `Zoë`: a small ASCII letter, then letters, digits and single underscores."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    plain = re.sub(r"[^a-z0-9]+", "_", letters)[:_LONGEST].strip("_")
    return plain if plain[:1].isalpha() else f"n_{plain}".rstrip("_")


def plain_names(names: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """No two alike. A name that is plain already stays as it is."""
    names, taken = list(names), set(reserved)
    found = {name: name for name in names if plain_name(name) == name and name not in taken}
    taken.update(found)
    return {name: found.get(name) or claim(plain_name(name), taken) for name in dict.fromkeys(names)}
