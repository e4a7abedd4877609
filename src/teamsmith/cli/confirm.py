from typing import TYPE_CHECKING, Annotated

import typer

import teamsmith
from teamsmith.api.errors import counted
from teamsmith.cli import options

if TYPE_CHECKING:
    from teamsmith.api.results import Assessment, Confirmation


def confirm(
    study: options.StudyFile,
    simulator: options.Simulator,
    top: Annotated[int, typer.Option(metavar="N", help="How many of the best designs to rerun.")] = 5,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="How many of each design's seeds.  [default: all]")
    ] = None,
    option: options.SimulatorOptions = None,
    middleware: options.Middleware = None,
    record: options.Record = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    as_json: options.AsJson = False,
) -> None:
    """Rerun a study's best designs on another simulator, and compare."""
    from teamsmith.cli.progress import progress_bar, resumable

    opened, own = teamsmith.open_study(study), options.simulator_options(option)
    with resumable(), progress_bar() as progress:
        confirmation = opened.confirm(
            simulator,
            top=top,
            repeats=repeats,
            options=own,
            middleware=middleware,
            record=record,
            workers=workers,
            timeout=timeout,
            progress=progress,
        )
    if as_json:
        options.print_json(confirmation.to_json())
    else:
        typer.echo("\n".join([*_summary(confirmation), *_details(confirmation)]))
    if failed := [each for each in confirmation.designs if each.second.error]:
        first = f"In {failed[0].design.id}: {failed[0].second.error}"
        typer.echo(f"error: {counted(len(failed), 'design')} failed on {simulator}. {first}", err=True)
        raise typer.Exit(options.Exit.NOTHING_FEASIBLE if confirmation.refutes_best else options.Exit.UNFINISHED)
    if confirmation.refutes_best or confirmation.best is None:
        raise typer.Exit(options.Exit.NOTHING_FEASIBLE)


def _summary(confirmation: "Confirmation") -> list[str]:
    (first, second), count = confirmation.simulators, len(confirmation.compared)
    if not count:
        return [f"No design ran to its end on {second}."]
    lines = []
    if confirmation.refutes_best:
        lines.append(
            f"{second} refutes the best design, {confirmation.best}. `explore --simulator {second}` chooses there."
        )
    elif confirmation.best is None:
        lines.append("The study shows no design to meet the requirements.")
    still_open = any(each.second.verdict == "undecided" != each.first.verdict for each in confirmation.compared)
    same = "outcome so far" if still_open else "verdict"
    lines.append(
        f"{first} and {second} give the same {same} on {confirmation.same_verdicts} of {counted(count, 'design')}."
    )
    if count > 1:
        best, tau = next(each for each in confirmation.designs if each.second_rank == 1), confirmation.rank_agreement
        lines += [
            "Both put the same design first." if confirmation.same_best else f"{second} puts {best.design.id} first.",
            "The designs all tie on at least one simulator, so there is no order to compare."
            if tau is None
            else f"Rank agreement: {tau:.2f} (Kendall's tau: 1 is the same order, -1 the reverse).",
        ]
    gaps = ", ".join(f"{name} {share:.1%}" for name, share in confirmation.median_differences.items())
    return [*lines, f"Median difference: {gaps}."] if gaps else lines


def _outcome(design: "Assessment") -> str:
    short = ", ".join(name for name, margin in design.requirements.items() if not margin.holds)
    if design.error:
        return "failed"
    if design.verdict == "undecided":
        return f"undecided, short of {short}" if short else "undecided, passes so far"
    return "met" if design.feasible else f"misses {short}" if short else "misses on other seeds"


def _details(confirmation: "Confirmation") -> list[str]:
    from teamsmith.api.results import describe, format_quantity

    units, tables = confirmation.criteria.shown_units, []
    for each in confirmation.designs:
        rows = [("", *confirmation.simulators, "")]
        rows.append(("rank", str(each.first_rank or "-"), str(each.second_rank or "-"), ""))
        rows.append(("requirements", _outcome(each.first), _outcome(each.second), "" if each.agrees else "differs"))
        for name, gap in each.differences.items():
            before, after = (format_quantity(side.metrics[name], units[name]) for side in (each.first, each.second))
            shown = ("+" if gap > 0 else "") + format_quantity(float(f"{gap:.2g}"), units[name])
            rows.append((name, before, after, shown if before != after else ""))
        tables.append((f"{each.design.id}  {describe(each.design, units)}", rows))
    widths = [max(len(row[column]) for _, rows in tables for row in rows) for column in range(3)]
    return [
        line.rstrip()
        for title, rows in tables
        for line in ("", title, *(f"  {a:{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}  {d}" for a, b, c, d in rows))
    ]
