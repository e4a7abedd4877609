"""A run in the terminal."""

import typer

import teamsmith
from teamsmith.api.mission import case_count, criteria_of, shown_units
from teamsmith.api.results import NEVER, Margin, Run, as_settings, describe, format_quantity


def show_run(run: Run, mission: "teamsmith.Mission", *, with_log: bool) -> None:
    typer.echo(f"Design {run.design.id}  {describe(run.design, shown_units(mission))}")
    under = "".join(f", {setting}" for setting in as_settings(run.conditions, shown_units(mission)))
    typer.echo(
        f"{format_quantity(run.simulated_seconds, 's')} on the {run.simulator} simulator, seed {run.seed}{under}"
    )
    judged, cases = mission.judge([run]), case_count(mission, run.design)
    rows = [
        (name, format_quantity(value, run.units.get(name, "")) + (f" {NEVER}" if name in run.censored else ""))
        for name, value in run.metrics.items()
    ]
    objectives = {each.name: each for each in criteria_of(mission).objectives if each.text not in run.metrics}
    rows += [
        (name, format_quantity(value, objectives[name].unit) + (f" {NEVER}" if name in judged.censored else ""))
        for name, value in judged.objectives.items()
        if name in objectives and objectives[name].text in run.readings
    ]
    rows += [(f"require {name}", _outcome(margin)) for name, margin in judged.requirements.items()]
    width = max((len(name) for name, _ in rows), default=0)
    typer.echo("".join(f"\n  {name:{width}}  {value}" for name, value in rows))
    if any(NEVER in value for _, value in rows):
        typer.echo(
            f"\n  {NEVER} A goal was never met. Its time fails any upper bound, and shows as the mission's duration."
        )
    if cases > 1 or any(margin.verdict == "undecided" for margin in judged.requirements.values()):
        extent = f"1 of {cases:,} cases" if cases > 1 else "one seed, and chance plays a part"
        typer.echo(f"\n  This is {extent}. `teamsmith explore` gives the design's verdict.")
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


def _outcome(margin: Margin) -> str:
    if margin.verdict != "undecided":
        return str(margin)
    return f"{'holds' if margin.holds else 'fails'} in this run {margin.size}".rstrip()
