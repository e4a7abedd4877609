"""The command line. Commands import the API only when they run, so that `--help` is instant."""

import atexit
import gc
import logging
import os
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

import teamsmith
from teamsmith.api.errors import InputError, ModelError, TeamsmithError, masked
from teamsmith.cli import (
    check,
    confirm,
    doctor,
    explain,
    explore,
    export,
    fit,
    formatting,
    generate,
    importing,
    lsp,
    new,
    rank,
    replay,
    report,
    rescore,
    run,
    sensitivity,
    space,
)
from teamsmith.cli.heartbeat import signs_of_life
from teamsmith.cli.options import Exit

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    new.new,
    check.check,
    space.space,
    run.run,
    explore.explore,
    rank.rank,
    explain.explain,
    sensitivity.sensitivity,
    fit.fit,
    report.report,
    replay.replay,
    rescore.rescore,
    export.export,
    generate.generate,
    confirm.confirm,
    doctor.doctor,
    lsp.lsp,
):
    app.command()(command)
app.command("format")(formatting.format_models)
app.command("import")(importing.import_model)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"teamsmith {teamsmith.__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of any error.")] = False,
) -> None:
    """Choose a robot team before buying one. Start with `teamsmith new FOLDER`."""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(f"{masked(record.getMessage())}\n")


def main(arguments: list[str] | None = None) -> None:
    is_watched = arguments is None and sys.argv[1:2] != ["lsp"]
    if arguments is None:
        arguments = sys.argv[1:]
        atexit.register(gc.freeze)  # or Python spends a fifth of a short command on its last collection
        if arguments[:1] == ["check"]:  # it keeps nearly all that it makes, and has no use for NumPy's threads
            gc.disable()
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log = logging.getLogger("teamsmith")
    log.handlers, log.propagate = [_ToStandardError()], False
    log.setLevel(logging.INFO)
    sys.set_int_max_str_digits(0)  # a count of designs can have thousands of digits
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        with signs_of_life() if is_watched else nullcontext():
            app([argument for argument in arguments if argument != "--debug"], prog_name="teamsmith")
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        sys.exit(Exit.UNFINISHED)
    except Exception as error:
        if "--debug" in arguments:
            raise
        typer.echo(masked(_message(error)), err=True)
        sys.exit(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.UNFINISHED)


def _message(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, TeamsmithError | OSError):
        return f"error: {error}"
    return f"error: teamsmith failed with {type(error).__name__}: {error}\nRun it with --debug for the traceback."
