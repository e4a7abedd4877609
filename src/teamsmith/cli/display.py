"""A run in the terminal."""

import typer

import teamsmith
from teamsmith.api.mission import shown_units
from teamsmith.api.results import Run, as_settings, describe, format_quantity


def show_run(run: Run, mission: "teamsmith.Mission", *, with_log: bool) -> None:
    typer.echo(f"Design {run.design.id}  {describe(run.design, shown_units(mission))}")
    under = "".join(f", {setting}" for setting in as_settings(run.conditions, shown_units(mission)))
    typer.echo(
        f"{format_quantity(run.simulated_seconds, 's')} on the {run.simulator} simulator, seed {run.seed}{under}"
    )
    verdict = mission.judge([run])
    rows = [(name, format_quantity(value, run.units.get(name, ""))) for name, value in run.metrics.items()]
    rows += [(f"require {name}", str(margin)) for name, margin in verdict.requirements.items()]
    width = max((len(name) for name, _ in rows), default=0)
    typer.echo("".join(f"\n  {name:{width}}  {value}" for name, value in rows))
    if usage := run.usage:
        typer.echo(
            f"\n  Real-time factor {usage['real_time_factor']:,.2f}: {usage['wall_time']:.3g} s of wall time, "
            f"{usage['cpu_time']:.3g} s of CPU time, {usage['memory'] / 1e6:,.0f} MB"
        )
    shown = [entry for entry in run.log if with_log or entry.is_a_mishap]
    if shown:
        typer.echo()
    for entry in shown if with_log else shown[:10]:
        typer.echo(f"  {entry.time:8.1f} s  {entry.text}")
