"""Designs and runs as text."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import typer

import teamsmith
from teamsmith.api.results import Design, Margin, Run, format_quantity


def members(design: Design, units: Mapping[str, str]) -> str:
    """A robot is not listed apart from its parts, and like copies are counted: 3*scout(camera,large)."""
    owners = {path.rpartition(".")[0] for path in design.selected}
    copies: dict[str, list[str]] = defaultdict(list)
    for robot, _, part in (path.partition(".") for path in design.selected if "[" in path):
        copies[robot] += [part] * bool(part)
    makes = Counter(robot.partition("[")[0] + f"({','.join(parts)})" * bool(parts) for robot, parts in copies.items())
    named = (path for path in design.selected if path not in owners and "[" not in path)
    return " ".join(
        [*named, *(f"{count}*{make}" for make, count in makes.items()), *as_settings(design.parameters, units)]
    )


def describe(design: Design, units: Mapping[str, str]) -> str:
    return ": ".join(filter(None, (design.algorithm, members(design, units))))


def margin_text(margin: Margin) -> str:
    amount = format_quantity(abs(margin.margin), margin.unit)
    if margin.yes_or_no or not margin.margin:
        return "met" if margin.met else "missed"
    return f"met +{amount}" if margin.met else f"missed -{amount}"


def show_run(run: Run, mission: "teamsmith.Mission", *, with_log: bool) -> None:
    typer.echo(f"Design {run.design.id}  {describe(run.design, mission.units)}")
    under = "".join(f", {setting}" for setting in as_settings(run.conditions, mission.units))
    typer.echo(
        f"{format_quantity(run.simulated_seconds, 's')} on the {run.simulator} simulator, seed {run.seed}{under}"
    )
    verdict = mission.judge([run])
    rows = [(name, format_quantity(value, run.units.get(name, ""))) for name, value in run.metrics.items()]
    rows += [(f"require {name}", margin_text(margin)) for name, margin in verdict.requirements.items()]
    width = max((len(name) for name, _ in rows), default=0)
    typer.echo("".join(f"\n  {name:{width}}  {value}" for name, value in rows))
    if usage := run.usage:
        typer.echo(
            f"\n  Real-time factor {usage['real_time_factor']:,.2f}: {usage['wall_time']:.3g} s of wall time, "
            f"{usage['cpu_time']:.3g} s of CPU time, {usage['memory'] / 1e6:,.0f} MB"
        )
    shown = [
        entry for entry in run.log if with_log or entry.event in ("empty", "blocked", "failed", "missed", "violated")
    ]
    if shown:
        typer.echo()
    for entry in shown if with_log else shown[:10]:
        typer.echo(f"  {entry.time:8.1f} s  {entry.subject} {entry.event}{': ' * bool(entry.detail)}{entry.detail}")


def as_settings(values: Mapping[str, float | bool | str], units: Mapping[str, str]) -> list[str]:
    """As `--set` would take them."""
    shown = {
        name: f"{value:.10g}" if isinstance(value, float) else format_quantity(value) for name, value in values.items()
    }
    return [f"{name}={text}{units.get(name, '')}" for name, text in shown.items()]
