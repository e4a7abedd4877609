"""A ranking in the terminal: the answer first, then the table."""

import shlex
from collections.abc import Mapping, Sequence

import typer
from rich import box
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from teamsmith.api.errors import counted
from teamsmith.api.results import (
    NEVER,
    RankedDesign,
    Ranking,
    as_settings,
    describe,
    format_quantity,
    members,
    with_doubt,
    wording,
)

_TEAM = "algorithm and team"
_MOST_FLAGS = 4
_MORE_OF_THE_FRONT = 6
_COLOURS = {"met": "green", "undecided": "yellow", "missed": "red"}


def show_ranking(ranking: Ranking, top: int) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # a file or a pipe gets one line for each design
    for line in _answer(ranking):
        console.print(line)
    shown = list(ranking.entries[: top or None])
    if len(ranking.criteria.objectives) > 1:
        rest_of_the_front = [place for place in ranking.front_places if place >= len(shown)]
        shown += ranking.entries.at(rest_of_the_front[:_MORE_OF_THE_FRONT])
    if shown:
        console.print()
        console.print(_table(ranking, shown, console.width))
        console.print()
    for note in _notes(ranking, shown):
        console.print(note, style="dim")


def print_warnings(ranking: Ranking) -> None:
    if ranking.unseeded:
        typer.echo(f"warning: {wording.UNSEEDED}", err=True)
    if ranking.failed_count:
        first = ranking.entries[-ranking.failed_count]
        typer.echo(
            f"warning: {counted(ranking.failed_count, 'design')} failed. In {first.design.id}: {first.error}", err=True
        )


def _answer(ranking: Ranking) -> list[Text]:
    units, criteria = ranking.criteria.shown_units, ranking.criteria
    if best := ranking.best:
        values = ", ".join(
            f"{each.text} {_figure(best, each.name, best.objectives[each.name], each.unit)}"
            for each in criteria.objectives
        )
        team = (describe(best.design, units), "bold")
        lines = [
            Text.assemble(("Best: ", "bold green"), team, f"  (design {best.design.id})"),
            Text(" ".join(([f"{values}."] if values else []) + wording.about_the_best(ranking))),
            Text(wording.headline(ranking)),
        ]
        lines[1].highlight_regex(r"Refuted on [^,]+|This is unsettled|It is unstable", "bold red")
    else:
        lines = [Text(wording.headline(ranking), "bold red")]
    if miss := ranking.nearest_miss:
        lines.append(Text(f"Nearest miss: {describe(miss.design, units)}  (design {miss.design.id})"))
        lines += [Text(f"  {sentence}") for sentence in wording.misses(miss, ranking)]
    lines += [Text(f"  {line}" if place else line) for place, line in enumerate(wording.contenders(ranking))]
    if ranking.stale:
        lines.insert(0, Text("These results are stale. Explore again before you rely on them.", "bold red"))
    return [line for line in lines if line]


def _table(ranking: Ranking, entries: Sequence[RankedDesign], width: int) -> RenderableType:
    criteria = ranking.criteria
    several = len(criteria.objectives) > 1
    measured = next((entry.metrics for entry in entries if entry.metrics), {})
    columns: dict[str, list[Text]] = {
        "#": [Text(f"{entry.rank}{'*' if entry.pareto and several else ''}") for entry in entries],
        "design": [Text(entry.design.id) for entry in entries],
        _TEAM: [_team(entry, ranking) for entry in entries],
    }
    for each in criteria.objectives:
        columns[each.text] = [
            _figure(entry, each.name, entry.objectives.get(each.name), each.unit) for entry in entries
        ]
    if _is_out_of_order(ranking, entries):
        unit = criteria.objectives[0].unit
        columns["behind "] = [Text(format_quantity(entry.behind, unit) if entry.behind else "") for entry in entries]
    for requirement in criteria.requirements:
        columns[f"{requirement.name} "] = [_margin(entry, requirement.name) for entry in entries]
    if any(entry.seeds > 1 for entry in entries):
        columns["seeds "] = [Text(f"{entry.seeds:,}") for entry in entries]
    for name in measured:
        cells = [_figure(entry, name, entry.metrics.get(name), criteria.units[name], doubt=False) for entry in entries]
        # Metrics that decide nothing are the first to go in a narrow terminal.
        if sum(_width(*column) for column in (*columns.items(), (name, cells))) <= width:
            columns.setdefault(name, cells)
    teams = columns[_TEAM]
    room = width - sum(_width(header, cells) for header, cells in columns.items() if cells is not teams)
    if max(map(len, teams)) > 3 * room or max(len(word) for team in teams for word in ["", *team.plain.split()]) > room:
        below = {"design": columns["design"], _TEAM: columns.pop(_TEAM)}  # too long to stand beside the figures
        return Group(_laid_out(columns), "", _laid_out(below))
    return _laid_out(columns)


def _laid_out(columns: Mapping[str, Sequence[Text]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for header, cells in columns.items():
        unbroken = (word for cell in cells for word in (cell.plain.split() if header == _TEAM else [cell.plain]))
        justify: JustifyMethod = "left" if header in ("#", "design", _TEAM) else "right"
        least = max(map(len, unbroken), default=0) if len(columns) > 2 else None
        table.add_column(Text(header.strip()), justify=justify, overflow="fold", min_width=least)
    for row in zip(*columns.values(), strict=True):
        table.add_row(*row)
    return table


def _width(header: str, cells: Sequence[Text]) -> int:
    return 2 + max(len(header), *map(len, cells))


def _team(entry: RankedDesign, ranking: Ranking) -> Text:
    team = members(entry.design, ranking.criteria.shown_units)
    return Text.assemble(
        (entry.design.algorithm or "", "cyan"), f" {team}".rstrip(), (" FAILED" if entry.error else "", "red")
    )


def _figure(entry: RankedDesign, name: str, value: float | None, unit: str, *, doubt: bool = True) -> Text:
    if value is None:
        return Text()
    low, high = entry.intervals.get(name, (value, value))
    mark = f" {NEVER}" if name in entry.censored else ""
    return Text(with_doubt(value, (high - low) / 2 if doubt else 0.0, unit) + mark)


def _margin(entry: RankedDesign, name: str) -> Text:
    if (margin := entry.requirements.get(name)) is None:
        return Text()
    chance = f" ({min(max(margin.probability, 0.01), 0.99):.0%})" if 0 < margin.probability < 1 else ""
    return Text(f"{margin}{chance}", _COLOURS[margin.verdict])


def _is_marked(entry: RankedDesign) -> bool:
    figures = entry.metrics.keys() | entry.objectives.keys()
    return not figures.isdisjoint(entry.censored) or any(margin.never for margin in entry.requirements.values())


def _is_out_of_order(ranking: Ranking, entries: Sequence[RankedDesign]) -> bool:
    """Whether the luck of other seeds makes a design's first objective look better than that of one above it."""
    if not ranking.criteria.objectives or not (compared := [each for each in entries if each.behind is not None]):
        return False
    objective = ranking.criteria.objectives[0]
    sign, first = 1 if objective.sense == "minimize" else -1, compared[0].objectives[objective.name]
    return any(sign * (each.objectives[objective.name] - first) < 0 <= (each.behind or 0) for each in compared)


def _notes(ranking: Ranking, shown: Sequence[RankedDesign]) -> list[str]:
    criteria, entries = ranking.criteria, ranking.entries
    notes = [f"{each.name}: {each.text}" for each in criteria.requirements if each.name != each.text and entries]
    if len(criteria.objectives) > 1 and ranking.best:
        notes.append("* Pareto front: no other design that is met is as good on every objective and better on one.")
    if any(_is_marked(entry) for entry in shown):
        notes.append(wording.NEVER_NOTE)
    if entries and not criteria.objectives:
        notes.append("The model has no objective. Add `minimize` or `maximize` to put the designs in order.")
    if ranking.settings:
        notes.append(f"Explored with {' '.join(f'--set {name}={text}' for name, text in ranking.settings.items())}.")
    if ranking.ruled_out.count:
        notes.append(f"{counted(ranking.ruled_out.count, 'design')} ruled out without a simulation.")
    if len(shown) < len(entries):
        notes.append(f"{len(entries) - len(shown):,} more not shown; --top 0 shows all.")
    return notes + _notes_on_noise(ranking, shown) + _notes_on_flags(ranking, shown)


def _notes_on_noise(ranking: Ranking, shown: Sequence[RankedDesign]) -> list[str]:
    if not any(entry.noisy for entry in shown):
        is_certain = shown and ranking.settled and not any(entry.flags for entry in shown)
        return ["Chance plays no part in the runs of the designs shown."] if is_certain else []
    if all(entry.seeds == 1 for entry in shown):
        return ["Each design met one seed, and chance plays a part, so close results may swap."]
    notes = ["± is the 95 % interval of a mean. (90%) is the share of runs that pass, where not all do."]
    if any(entry.verdict == "undecided" for entry in shown):
        notes.append("Undecided: it has too few runs for a verdict. Runs go only to designs that may be the answer.")
    if _is_out_of_order(ranking, shown):
        first = ranking.criteria.objectives[0].text
        notes.append(f"behind: the gap in {first} to the first design, on the seeds that both have met.")
    for objective in (each for each in ranking.criteria.objectives if each.name in ranking.tie_gaps):
        gap = format_quantity(float(f"{ranking.tie_gaps[objective.name]:.2g}"), objective.unit)
        notes.append(f"Gaps to the best of up to {gap} in {objective.text} can be chance, and then count as ties.")
    return notes


def _notes_on_flags(ranking: Ranking, shown: Sequence[RankedDesign]) -> list[str]:
    notes, flags = [], [(entry, entry.flags[0]) for entry in shown if entry.flags]
    for entry, flag in flags[:_MOST_FLAGS]:
        changed = [f"{name}={text}" for name, text in ranking.settings.items() if name not in flag.conditions]
        changed += as_settings(flag.conditions, ranking.criteria.shown_units)
        settings = "".join(f" --set {shlex.quote(each)}" for each in changed)
        notes.append(
            f"{flag.kind.capitalize()}: {flag.detail}: `run --design {entry.design.id} --seed {flag.seed}{settings}`."
        )
    return notes
