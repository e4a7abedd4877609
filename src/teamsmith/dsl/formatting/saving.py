"""Turns formatted text back into bytes, the way its file was saved."""

import re
from collections import Counter
from typing import NamedTuple

from teamsmith.dsl.syntax.source import Source, normalise
from teamsmith.support.errors import InputError

_ENCODINGS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


class Saved(NamedTuple):
    data: bytes
    recoded: bool  # the file mixed two encodings, and is now all UTF-8


def like(original: str, text: str) -> str:
    """The text with the byte order mark and the commonest line end of the original."""
    line_ends = Counter(re.findall("\r\n|\r|\n", re.sub("\r+\n", "\r\n", original))) or Counter("\n")
    mark = "\ufeff" if original.startswith("\ufeff") else ""
    return mark + text.replace("\n", line_ends.most_common(1)[0][0])


def saved_like(original: bytes, source: Source, text: str) -> Saved:
    """`source` is what was read from `original`, so the file's encoding is the one that gives the same."""
    for encoding in _ENCODINGS:
        try:
            if normalise(decoded := original.decode(encoding)) == source.text:
                return Saved(like(decoded, text).encode(encoding), recoded=False)
        except UnicodeError:
            continue
    if (unreadable := source.text.find("\ufffd")) >= 0 or b"\0" in original:  # the second is damaged UTF-16
        place = f"{source.name}:{source.line_of(unreadable)}" if unreadable >= 0 else source.name
        raise InputError(f"{place} has bytes in an unknown encoding, which formatting would lose. Save it as UTF-8.")
    return Saved(like(original.decode("utf-8", errors="replace"), text).encode(), recoded=True)
