"""The second eigenvalue of many sparse Laplacians at once, with a proof for each that it is right.

Teams in a batch tend to have much the same links. So a group of them shares one pattern for its factors L D Lᵀ, and
each innermost loop runs over the group's teams, in SIMD. Lanczos's method on the inverse nears λ₂ from above. The
proof is Sylvester's law: a shifted Laplacian has as many negative pivots as it has eigenvalues below the shift.
"""

import math
from typing import NamedTuple

import numpy as np

from teamsmith.algorithm.toolbox.batches import Array, compiled

EQUAL = 1e-9  # eigenvalues that are nearer than this are one, and one that is smaller is 0
_GROUP = 32
_STEPS_AT_A_TIME, _MOST_STEPS = 3, 90
_SETTLED = 1e-11  # a change of the estimate, after which next to none is left
# These are shares of a bound on a team's eigenvalues.
_LIFT = 1e-6  # makes a Laplacian invertible
_TOLERANCE = 1e-13
_CLEAR_GAP = 1e-8  # to λ₃, so that their vectors can be told apart
_MOST_GROWTH = 1e5  # of a factor's entries, which magnifies rounding


class _Pattern(NamedTuple):
    """Where a factor has entries. The diagonal's are the first slots, by robot; the columns follow in their order."""

    order: Array  # of the robots' elimination
    firsts: Array  # the first slot of each column, and the end of the last
    rows: Array  # the robot of each slot
    slots: Array  # [robot, robot]


@compiled
def second_modes(graphs: Array, there: Array, with_vectors: bool) -> tuple[Array, Array]:
    """λ₂, and its vector as [team, robot]. λ₂ is NaN if there is no proof, or if a wanted vector is unclear."""
    teams, count = there.shape
    values, vectors = np.full(teams, np.nan), np.zeros((teams, count if with_vectors else 0))
    for first in range(0, teams, _GROUP):
        group = slice(first, first + _GROUP)
        pattern, updates = _eliminate(_any_links(graphs[group]))
        if updates * (_GROUP + len(values[group])) < len(values[group]) * count**3 / 2:  # or a dense solver is faster
            _solve_group(pattern, graphs[group], there[group], values[group], vectors[group])
    return values, vectors


@compiled
def _solve_group(pattern: _Pattern, graphs: Array, there: Array, values: Array, vectors: Array) -> None:
    teams, count = there.shape
    laplacians, present, bounds = _laplacians(pattern, graphs, there)
    factors, shifts = np.empty(laplacians.shape), np.empty(teams)
    for team in range(teams):
        shifts[team] = -_LIFT * bounds[team]
    lowest = _factorise(pattern, laplacians, shifts, bounds, factors)
    inverses = _largest_of_inverses(pattern, factors, present)
    for team in range(teams):
        values[team] = 1 / inverses[team] + shifts[team] if lowest[team] == 0 else np.nan
        shifts[team] = values[team] + EQUAL + _CLEAR_GAP * bounds[team]
    above = _factorise(pattern, laplacians, shifts, bounds, factors) if vectors.size else np.full(teams, 2)
    for team in range(teams):
        shifts[team] = values[team] - _TOLERANCE * bounds[team]
    below = _factorise(pattern, laplacians, shifts, bounds, factors)
    for team in range(teams):
        if inverses[team] == 0 or values[team] <= EQUAL:
            values[team] = 0.0
        elif below[team] != 1 or above[team] != 2:
            values[team] = np.nan
    if vectors.size:
        modes = _any_start(present)
        for _ in range(3):
            _divide(pattern, factors, modes)
            _normalise(modes, present)
        for team in range(teams):
            for robot in range(count):
                vectors[team, robot] = modes[robot, team]


@compiled
def _any_links(graphs: Array) -> Array:
    teams, count, _ = graphs.shape
    linked, entries = np.zeros(count * count, np.bool_), graphs.reshape(teams, count * count)
    for team in range(teams):
        for entry in range(len(linked)):
            linked[entry] |= entries[team, entry] != 0
    return linked.reshape(count, count)


@compiled
def _eliminate(linked: Array) -> tuple[_Pattern, int]:
    """Takes the robot with the fewest links first, and links up its neighbours. Also counts a factorisation's work."""
    count = len(linked)
    order, firsts = np.empty(count, np.uintp), np.empty(count + 1, np.uintp)
    rows, slots = np.empty(count * (count + 1) // 2, np.uintp), np.empty((count, count), np.uint32)
    degrees, end, updates = np.zeros(count, np.intp), count, 0
    for robot in range(count):
        linked[robot, robot], rows[robot], slots[robot, robot] = True, robot, robot
        for other in range(count):
            degrees[robot] += linked[robot, other]
    for column in range(count):
        robot, first = int(degrees.argmin()), end
        order[column], firsts[column], degrees[robot] = robot, first, count + 1
        for other in range(count):
            if linked[robot, other] and other != robot:
                rows[end], slots[robot, other], slots[other, robot] = other, end, end
                end += 1
        for other in rows[first:end]:
            for each in rows[first:end]:
                degrees[other] += not linked[other, each]
                linked[other, each] = True
            linked[other, robot], degrees[other] = False, degrees[other] - 1
        updates += (end - first) ** 2 // 2
    firsts[count] = end
    return _Pattern(order, firsts, rows[:end], slots), updates


@compiled
def _laplacians(pattern: _Pattern, graphs: Array, there: Array) -> tuple[Array, Array, Array]:
    """As [slot, team]; who is present, as [robot, team]; and the bounds, which are absent robots' eigenvalues too."""
    teams, count = there.shape
    laplacians, present = np.zeros((len(pattern.rows), teams)), np.empty((count, teams))
    bounds = np.full(teams, 1000 * EQUAL)
    for robot in range(count):
        for team in range(teams):
            present[robot, team] = there[team, robot]
    for column, robot in enumerate(pattern.order):
        for slot in range(pattern.firsts[column], pattern.firsts[column + 1]):
            other = pattern.rows[slot]
            for team in range(teams):
                laplacians[slot, team] = -graphs[team, robot, other] * present[robot, team] * present[other, team]
            for team in range(teams):
                laplacians[robot, team] -= laplacians[slot, team]
            for team in range(teams):
                laplacians[other, team] -= laplacians[slot, team]
        for team in range(teams):
            bounds[team] = max(bounds[team], 3 * laplacians[robot, team])
    for robot in range(count):
        for team in range(teams):
            laplacians[robot, team] += (1 - present[robot, team]) * bounds[team]
    return laplacians, present, bounds


@compiled
def _factorise(pattern: _Pattern, laplacians: Array, shifts: Array, bounds: Array, factors: Array) -> Array:
    """Leaves 1 / D on the diagonal. Counts the eigenvalues below each shift; -1 if rounding could hide that."""
    order, firsts, rows, slots = pattern
    teams = len(shifts)
    negatives, growth, ratios = np.zeros(teams, np.intp), np.zeros(teams), np.empty((len(order), teams))
    for slot in range(len(rows)):
        for team in range(teams):
            factors[slot, team] = laplacians[slot, team] - shifts[team] * (slot < len(order))
    for column, robot in enumerate(order):
        first, end = firsts[column], firsts[column + 1]
        for team in range(teams):
            factors[robot, team] = 1 / factors[robot, team]
            negatives[team] += factors[robot, team] < 0
        for slot in range(first, end):
            row = rows[slot]
            for team in range(teams):
                ratios[row, team] = factors[slot, team] * factors[robot, team]
                growth[team] += abs(ratios[row, team] * factors[slot, team])
            for other in range(slot, end):
                target = slots[row, rows[other]]
                for team in range(teams):
                    factors[target, team] -= ratios[row, team] * factors[other, team]
            for team in range(teams):
                factors[slot, team] = ratios[row, team]
    for team in range(teams):
        if not growth[team] < _MOST_GROWTH * bounds[team]:
            negatives[team] = -1
    return negatives


@compiled
def _divide(pattern: _Pattern, factors: Array, vectors: Array) -> None:
    """Solves L D Lᵀ x = vector, in place."""
    order, firsts, rows, _ = pattern
    teams = vectors.shape[1]
    own = np.empty(teams)
    for column, robot in enumerate(order):
        for team in range(teams):
            own[team] = vectors[robot, team]
        for slot in range(firsts[column], firsts[column + 1]):
            row = rows[slot]
            for team in range(teams):
                vectors[row, team] -= factors[slot, team] * own[team]
    for column in range(len(order) - 1, -1, -1):
        robot = order[column]
        for team in range(teams):
            own[team] = vectors[robot, team] * factors[robot, team]
        for slot in range(firsts[column], firsts[column + 1]):
            row = rows[slot]
            for team in range(teams):
                own[team] -= factors[slot, team] * vectors[row, team]
        for team in range(teams):
            vectors[robot, team] = own[team]


@compiled
def _largest_of_inverses(pattern: _Pattern, factors: Array, present: Array) -> Array:
    """Their largest eigenvalue among vectors that sum to 0, by Lanczos's method."""
    count, teams = present.shape
    diagonal, beside = np.zeros((_MOST_STEPS, teams)), np.zeros((_MOST_STEPS + 1, teams))
    before, vectors, after = np.zeros(present.shape), _any_start(present), np.empty(present.shape)
    largest = np.zeros(teams)
    for step in range(_MOST_STEPS):
        for robot in range(count):
            for team in range(teams):
                after[robot, team] = vectors[robot, team]
        _divide(pattern, factors, after)
        for robot in range(count):
            for team in range(teams):
                after[robot, team] -= beside[step, team] * before[robot, team]
                diagonal[step, team] += after[robot, team] * vectors[robot, team]
        for robot in range(count):
            for team in range(teams):
                after[robot, team] -= diagonal[step, team] * vectors[robot, team]
        lengths = _normalise(after, present)
        for team in range(teams):
            beside[step + 1, team] = lengths[team]
        before, vectors, after = vectors, after, before
        if (step + 1) % _STEPS_AT_A_TIME == 0 and _raise_to_largest(largest, diagonal[: step + 1], beside):
            break
    return largest


@compiled
def _raise_to_largest(largest: Array, diagonal: Array, beside: Array) -> bool:
    """The largest eigenvalue of tridiagonal matrices, by bisection. Returns whether all have settled."""
    size, teams = diagonal.shape
    low, high, pivots, is_below = largest.copy(), np.zeros(teams), np.empty(teams), np.empty(teams, np.intp)
    for i in range(size):
        for team in range(teams):
            high[team] = max(high[team], diagonal[i, team] + beside[i, team] + beside[i + 1, team])
    for _ in range(54):
        for team in range(teams):
            pivots[team], is_below[team] = 1.0, 0
        for i in range(size):
            for team in range(teams):
                pivots[team] = (low[team] + high[team]) / 2 - diagonal[i, team] - beside[i, team] ** 2 / pivots[team]
                is_below[team] |= pivots[team] <= 0
        for team in range(teams):
            middle = (low[team] + high[team]) / 2
            low[team], high[team] = (middle, high[team]) if is_below[team] else (low[team], middle)
    have_settled = True
    for team in range(teams):
        have_settled &= not low[team] - largest[team] > _SETTLED * low[team]
        largest[team] = low[team]
    return have_settled


@compiled
def _any_start(present: Array) -> Array:
    vectors = np.empty(present.shape)
    for robot in range(len(present)):
        patternless = math.sin((robot + 1.0) ** 2)
        for team in range(present.shape[1]):
            vectors[robot, team] = patternless * present[robot, team]
    _normalise(vectors, present)
    return vectors


@compiled
def _normalise(vectors: Array, present: Array) -> Array:
    """To a sum of 0 and a length of 1, if it has any. Returns the lengths."""
    count, teams = vectors.shape
    means, sizes, lengths, shrink = np.zeros((4, teams))
    for robot in range(count):
        for team in range(teams):
            means[team] += vectors[robot, team]
            sizes[team] += present[robot, team]
    for team in range(teams):
        means[team] /= max(sizes[team], 1.0)
    for robot in range(count):
        for team in range(teams):
            vectors[robot, team] -= means[team] * present[robot, team]
            lengths[team] += vectors[robot, team] ** 2
    for team in range(teams):
        lengths[team] = math.sqrt(lengths[team])
        shrink[team] = 1 / lengths[team] if lengths[team] else 0.0
    for robot in range(count):
        for team in range(teams):
            vectors[robot, team] *= shrink[team]
    return lengths
