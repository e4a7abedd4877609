"""What each single change to a design costs and buys."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from teamsmith.explorer.explaining.comparing import Difference, between, worth_telling
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.verdicts import Verdict
from teamsmith.model.choice_tree import ChoiceTree
from teamsmith.model.describing import in_unit
from teamsmith.model.design import Design, place_of
from teamsmith.model.frozen import Frozen
from teamsmith.support.errors import listed


class Change(Frozen):
    change: str
    design: str
    verdict: Verdict
    feasible: bool
    error: str | None
    censored: bool  # a goal is not always met, and its time is in the differences
    comparable: bool  # both designs have figures
    missed: tuple[str, ...]
    mended: tuple[str, ...]  # requirements that the unchanged design misses
    differences: dict[str, Difference]

    @property
    def outcome(self) -> str:
        if self.error:
            return "a run fails"
        mended = f"mends {listed(self.mended)} {'but' if self.missed else 'and'} " if self.mended else ""
        outcome = mended + (f"misses {listed(self.missed)}" if self.missed else "passes")
        outcome = f"{outcome} so far, undecided" if self.verdict == "undecided" else outcome
        return f"{outcome}, but does not always finish" if self.censored and not self.missed else outcome

    @property
    def effects(self) -> str:
        return ", ".join(f"{name} {gap}" for name, gap in self.differences.items()) or "no difference"

    def __str__(self) -> str:
        return f"{self.change}: {self.outcome}{f'; {self.effects}' if self.comparable else ''}."

    def to_json(self) -> dict[str, Any]:
        return {"text": str(self), **self.model_dump(mode="json")}


def changes_to(results: Results, row: Row) -> list[Change]:
    """Those that were simulated: first the ones that save money, and otherwise in the order of the ranking."""
    price = results.criteria.price
    return sorted(_changes(results, row), key=lambda c: price not in c.differences or c.differences[price].mean >= 0)


def _changes(results: Results, row: Row) -> Iterator[Change]:
    for other in results.rows:
        if change := change_between(row.design, other.design, results.choices, results.criteria.shown_units):
            gaps = {name: between(results, row, other, name) for name in results.stakes}
            broken, was_broken = other.ranked.broken, row.ranked.broken or frozenset()
            mended = frozenset() if broken is None else was_broken - broken
            yield Change(
                change=change,
                design=other.design.id,
                verdict=other.entry.verdict,
                feasible=other.entry.feasible,
                error=other.entry.error,
                censored=not other.ranked.censored.isdisjoint(results.stakes),
                comparable=bool(row.ranked.values and not other.entry.error),
                missed=tuple(name for name, margin in other.entry.requirements.items() if not margin.holds),
                mended=tuple(name for name in row.entry.requirements if name in mended),
                differences=worth_telling(gaps),
            )


def change_between(design: Design, other: Design, choices: ChoiceTree, units: Mapping[str, str]) -> str | None:
    """In words, if one change leads from the design to the other."""
    changes = [f"Use algorithm {other.algorithm}"] if design.algorithm != other.algorithm else []
    changes += [
        f"Set {name} to {in_unit(value, units.get(name, ''))}"
        for name, value in other.parameters.items()
        if design.parameters.get(name) != value
    ]
    if len(changes) > 1:
        return None
    (named, makes), (other_named, other_makes) = _parted(design), _parted(other)
    if named != other_named:
        changes.append(_exchange(named - other_named, other_named - named, choices))
    gone, new = makes - other_makes, other_makes - makes
    if changes and design.algorithm == other.algorithm:  # the size of a tied fleet follows from such a change
        sizes = Counter(min(make) for make in other_makes.elements())
        resized = set(choices.tied_fleets) & ({min(make) for make in gone} ^ {min(make) for make in new})
        gone, new = (Counter({make: n for make, n in side.items() if min(make) not in resized}) for side in (gone, new))
        if changes[0] and (counts := [f"{sizes[fleet]} {fleet}" for fleet in sorted(resized) if sizes[fleet]]):
            changes[0] += f" ({listed(counts)})"
    if gone or new:
        changes.append(_change_of_copies(gone, new, choices))
    return changes[0] or None if len(changes) == 1 else None


def _parted(design: Design) -> tuple[set[str], Counter[frozenset[str]]]:
    """The named members, and how many copies there are of each make."""
    copies = defaultdict(set)
    for path in (each for each in design.selected if "[" in each):
        copies[path.partition(".")[0]].add(place_of(path))
    return {path for path in design.selected if "[" not in path}, Counter(map(frozenset, copies.values()))


def _change_of_copies(gone: Counter[frozenset[str]], new: Counter[frozenset[str]], choices: ChoiceTree) -> str:
    if gone.total() > 1 or new.total() > 1:
        return ""
    before, after = (next(iter(makes), frozenset()) for makes in (gone, new))
    if not (before and after):
        robot, *parts = sorted(before or after)
        make = f" ({', '.join(part.rpartition('.')[2] for part in parts)})" if parts else ""
        return f"{'Add' if after else 'Drop'} one {robot}{make}"
    if min(before) != min(after) or not (exchange := _exchange(before - after, after - before, choices)):
        return ""
    kept = [part.rpartition(".")[2] for part in sorted(before & after)[1:]]
    return exchange.replace(f" on {min(before)}", f" on one {min(before)}" + (f" ({', '.join(kept)})" if kept else ""))


def _exchange(gone: Collection[str], new: Collection[str], choices: ChoiceTree) -> str:
    """Empty unless at most one member goes and one comes, in the same group, each with its own parts."""
    outer_gone, outer_new = (
        [path for path in paths if path not in choices.offer_of or choices.offer_of[path].gate not in paths]
        for paths in (gone, new)
    )
    if len(outer_gone) > 1 or len(outer_new) > 1:
        return ""
    if not outer_new:
        return f"Drop {choices.phrase(outer_gone[0])}"
    parts = sorted(path.rpartition(".")[2] for path in new if path != outer_new[0])
    coming = choices.phrase(outer_new[0]) + (f" ({', '.join(parts)})" if parts else "")
    if not outer_gone:
        return f"Add {coming}"
    same_group = choices.offer_of.get(outer_gone[0]) is choices.offer_of.get(outer_new[0])
    return f"Take {coming} in place of {outer_gone[0].rpartition('.')[2]}" if same_group else ""
