"""What users' code has raised, as text that can be stored."""

import signal
import traceback
from collections.abc import Iterable
from pathlib import Path

from teamsmith.model.secrets import masked
from teamsmith.support.errors import InputError, ProgramError
from teamsmith.usercode.ownership import Ownership

_LONGEST_MESSAGE = 10_000
_MOST_FRAMES = 8


def is_interrupt(error: BaseException) -> bool:
    """A worker ignores Ctrl-C, so there only users' code can have raised one."""
    return isinstance(error, KeyboardInterrupt) and signal.getsignal(signal.SIGINT) is not signal.SIG_IGN


def describe_failure(
    error: BaseException, ownership: Ownership, passwords: Iterable[str] = (), plug_in: str = ""
) -> str:
    """With only the frames of the user and of that package, and with paths that are the same on every machine."""
    try:
        message = storable(str(error), passwords)[:_LONGEST_MESSAGE]
    except Exception:
        message = "(its message cannot be shown)"
    if isinstance(error, ProgramError):
        return message
    lines = [message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"]
    modules = (frame.f_globals.get("__name__", "?") for frame, _ in traceback.walk_tb(error.__traceback__))
    named = zip(traceback.extract_tb(error.__traceback__), modules, strict=False)
    frames = [frame for frame, name in named if ownership.owns(frame.filename) or name.partition(".")[0] == plug_in]
    for frame in frames[-_MOST_FRAMES:]:
        path, folder = Path(frame.filename), ownership.folder
        shown = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
        lines += [f"  {shown}:{frame.lineno}, in {frame.name}", f"    {frame.line}"]
    return storable("\n".join(lines), passwords)


def storable(text: str, passwords: Iterable[str] = ()) -> str:
    """Without passwords, and with bytes that were never text written out."""
    return masked(text, passwords).encode(errors="backslashreplace").decode()
