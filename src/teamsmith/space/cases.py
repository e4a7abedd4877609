"""Spells out a constraint as the combinations of decisions that it forbids, for formats that have no arithmetic."""

from collections.abc import Iterator
from itertools import islice

from oxidd.util import DDMemoryError

from teamsmith.model.expressions import Expression, references
from teamsmith.space.decisions import Decision
from teamsmith.space.encoding import Encoding


def forbidden_cases(encoding: Encoding, constraint: Expression, most: int) -> list[dict[Decision, bool]] | None:
    """None if there are more than `most`. What the groups rule out anyway is not repeated."""
    try:
        cases = list(islice(_cases(encoding, constraint), most + 1))
    except DDMemoryError:
        return None
    return cases if len(cases) <= most else None


def _cases(encoding: Encoding, constraint: Expression) -> Iterator[dict[Decision, bool]]:
    named = {reference.name for reference in references(constraint)}
    read = [each for each in encoding.decisions if (each if isinstance(each, str) else each[0]) in named]
    allowed = encoding.structure & encoding.allowed_by(constraint)
    unexplained = encoding.structure & ~allowed
    while (example := unexplained.pick_cube()) is not None:
        values = {decision: bool(example[encoding.level[decision]]) for decision in read}
        # Leave out each decision that the verdict does not need; the noes first, as they read worst.
        order = sorted(read, key=values.__getitem__)
        flags = [encoding.taken(each) if values[each] else ~encoding.taken(each) for each in order]
        later = [encoding.always]
        for flag in reversed(flags):
            later.append(later[-1] & flag)
        needed, designs = set(), encoding.always
        for decision, flag, rest in zip(order, flags, reversed(later[:-1]), strict=True):
            if (designs & rest & allowed).satisfiable():
                needed.add(decision)
                designs &= flag
        unexplained &= ~designs
        yield {decision: values[decision] for decision in read if decision in needed}
