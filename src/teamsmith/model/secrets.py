"""Keeps passwords out of what is stored and shown."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote

BROKER_PASSWORD = "TEAMSMITH_BROKER_PASSWORD"
MASK = "***"
_SHORTEST = 4  # a shorter password would be found inside other words
_SIGN = r"""(?: [^\s/"\\] | \\[^\s/"n] )"""  # no match crosses a quote or splits an escape, so JSON stays JSON
_IN_A_URL = re.compile(
    rf"""(?<!docker)(?<!oci)(?<!hf)  # these put a version there
    (:// (?: (?![:\[]) {_SIGN} ){{0,256}} :) (?!\d+[/?])  # not a port
    ({_SIGN}{{1,4096}} | (?: (?!@|://) {_SIGN} | / ){{1,256}} (?: @ {_SIGN}{{1,256}} )?) (?=@(?!sha256:))
    | ([?&;] (?:password|passwd|pwd|secret|token|access_token|api_?key) =) ((?: (?![&;\#']) {_SIGN} | / )+)""",
    re.VERBOSE | re.IGNORECASE,
)


def masked(text: str, known: Iterable[str] = ()) -> str:
    """Without the passwords in its URLs, and without the `known` ones wherever they stand."""
    for password in sorted((each for each in known if len(each) >= _SHORTEST), key=len, reverse=True):
        text = text.replace(password, MASK)
    return _IN_A_URL.sub(lambda match: (match[1] or match[3]) + MASK, text) if "://" in text else text


def passwords_in(text: str) -> set[str]:
    """Those in its URLs, both as written and as meant."""
    written = {match[2] or match[4] for match in _IN_A_URL.finditer(text)} if "://" in text else set()
    return written | set(map(unquote, written))


@contextmanager
def password_withheld() -> Iterator[None]:
    """Takes the broker's password out of the environment, so that no program started meanwhile inherits it."""
    password = os.environ.pop(BROKER_PASSWORD, None)
    try:
        yield
    finally:
        if password is not None:
            os.environ[BROKER_PASSWORD] = password
