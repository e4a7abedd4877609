"""The jobs that a `deliver` goal releases. They follow from the seed alone, so every design gets the same."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, count, cycle
from typing import TYPE_CHECKING, Annotated

from teamsmith.goals.monitor import NEEDS
from teamsmith.model.frozen import Frozen
from teamsmith.model.jobs import Job, ListedJob, Ticket
from teamsmith.model.properties import Property
from teamsmith.model.scenario import Goal, instant
from teamsmith.model.values import Distribution, Listing, Noisy, items_of
from teamsmith.model.world import Site

if TYPE_CHECKING:
    import numpy as np
    from numpy.random import Generator
    from numpy.typing import NDArray

_AT_A_TIME = 64


class DeliverOptions(Frozen):
    rate: Annotated[float | Listing | None, Property("Jobs at random times; one for each shift", "/h", many=True)] = (
        None
    )
    shift: Annotated[float | Listing | None, Property("How long each rate lasts", "s", least=1, many=True)] = None
    every: Annotated[Noisy | None, Property("Time from one job to the next", "s", positive=True, noisy=True)] = None
    jobs: Annotated[str, Property("A CSV file that lists the jobs", form="text")] = ""
    starts_at: Annotated[float | None, Property("The time on that file's clock at the goal's start", "s")] = None
    load: Annotated[Noisy, Property("Time that loading takes", "s", noisy=True)] = 0.0
    unload: Annotated[Noisy, Property("Time that unloading takes", "s", noisy=True)] = 0.0
    weight: Annotated[Noisy, Property("Weight of a job", "kg", noisy=True)] = 0.0
    priority: Annotated[float, Property("The higher, the more urgent", least=-1e3, most=1e3)] = 0.0
    due: Annotated[Noisy | None, Property("Time from release by which a job is to be done", "s", noisy=True)] = None
    needs: Annotated[str, NEEDS] = ""
    warm_up: Annotated[float, Property("Time at its start that the results leave out", "s")] = 0.0


def tickets_of(
    goal: Goal,
    options: DeliverOptions,
    start: float,
    pickups: Sequence[Site],
    dropoffs: Sequence[Site],
    generator: Callable[[str], "Generator"],
) -> Iterator[Ticket]:
    """In the order of release. Each figure has chance of its own, so that changing one leaves the others alone."""
    luck, by_name = cache(generator), {site.name: site for site in (*pickups, *dropoffs)}
    shares = cache(lambda end: _draws(luck(end).random))
    choices = {
        end: sorted(sites, key=lambda site: site.name) for end, sites in (("pickup", pickups), ("dropoff", dropoffs))
    }

    def figure(name: str, listed: float | None = None) -> float:
        value = getattr(options, name) if listed is None else listed
        return float(value.draws(luck(name), 1)[0] if isinstance(value, Distribution) else value)

    def site(end: str, listed: str, other: str) -> Site | None:
        sites = choices[end]
        if listed or len(sites) < 2:
            return by_name.get(listed) if listed else next(iter(sites), None)
        while (drawn := sites[int(next(shares(end)) * len(sites))]).name == other:
            pass
        return drawn

    if goal.job_list:
        rows: Iterator[ListedJob] = iter(goal.job_list.rows)
    else:
        times = (
            _poisson(options, luck("rate")) if options.every is None else accumulate(figure("every") for _ in count())
        )
        rows = (ListedJob(time, "", "") for time in times)
    only_dropoff = dropoffs[0].name if len(dropoffs) == 1 else ""
    for number, row in enumerate(rows, 1):
        pickup = site("pickup", row.pickup, row.dropoff or only_dropoff)
        dropoff = pickup and site("dropoff", row.dropoff, pickup.name)
        if not pickup or not dropoff:
            raise ValueError(f"a job of the goal {goal.name} needs a site that this design or its region lacks")
        allowed = None if options.due is None else figure("due")
        due = row.due if row.due is not None or allowed is None else row.release + allowed
        job = Job(
            name=f"{goal.name}[{number}]",
            goal=goal.name,
            pickup=pickup,
            dropoff=dropoff,
            released=instant(start + row.release),
            weight=figure("weight", row.weight),
            priority=figure("priority", row.priority),
            due=None if due is None else instant(start + due),
        )
        yield Ticket(job, figure("load", row.load), figure("unload", row.unload))


def _draws(draw: Callable[[int], "NDArray[np.float64]"]) -> Iterator[float]:
    """The same numbers as one at a time, for far less."""
    while True:
        yield from draw(_AT_A_TIME).tolist()


def _poisson(options: DeliverOptions, luck: "Generator") -> Iterator[float]:
    """Arrivals at a rate of 1, stretched by the rate of each shift. The shifts repeat."""
    rates = items_of(options.rate or 0.0)
    lengths = [length for length, _ in zip(cycle(items_of(options.shift or 1.0)), rates)]
    starts, expected = (
        [0.0, *accumulate(each)] for each in (lengths, map(math.prod, zip(rates, lengths, strict=True)))
    )
    for total in accumulate(_draws(luck.standard_exponential)) if expected[-1] else ():
        rounds, rest = divmod(total, expected[-1])
        shift = bisect_right(expected, rest) - 1
        yield rounds * starts[-1] + starts[shift] + (rest - expected[shift]) / rates[shift]
