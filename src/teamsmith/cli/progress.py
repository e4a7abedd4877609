"""A progress bar on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from teamsmith.cli.options import Exit

_REDRAW_SECONDS = 0.1
_LOG_LINE_SECONDS = 10.0


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Where there is no terminal, a line now and then instead."""
    console = Console(stderr=True)
    columns = ("Simulating", BarColumn(), MofNCompleteColumn(), "runs", TimeRemainingColumn())
    # No thread redraws it, because workers are forked while it shows.
    bar = Progress(*columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal)
    task, shown_at = bar.add_task("", total=None), 0.0

    def update(done: int, planned: int) -> None:
        nonlocal shown_at
        shown_at = shown_at or time.monotonic()
        bar.update(task, completed=done, total=planned)
        if time.monotonic() - shown_at >= (_REDRAW_SECONDS if console.is_terminal else _LOG_LINE_SECONDS):
            shown_at = time.monotonic()
            if console.is_terminal:
                bar.start()
                bar.refresh()
            else:
                console.print(f"Simulating: {done:,} of {planned:,} runs", highlight=False)

    try:
        yield update
    finally:
        if console.is_terminal:
            bar.stop()


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Interrupted. The finished runs are kept; the same command resumes.", err=True)
        raise typer.Exit(Exit.INTERRUPTED) from None
