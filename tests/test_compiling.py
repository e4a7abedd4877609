"""Compiled functions of each kind can call the others, whichever is compiled first."""

import numpy as np
import pytest

from teamsmith.support.compiling import compiled, compiled_apart, compiled_into, lean_into


@pytest.mark.slow
@pytest.mark.parametrize("outermost", [lean_into(None), compiled_into(None)], ids=["lean", "allocating"])
def test_parts_and_allocating_functions_are_linked_at_any_depth(outermost):
    @compiled
    def larger(one, other):
        return max(one, other)

    @compiled_into(None)
    def in_a_list(value):
        return [larger(value, 2.0)][0]

    @compiled_apart
    def first_of(values):
        return in_a_list(values[0]) + larger(values[1], 0.0)

    assert outermost(lambda values: larger(first_of(values), 1.0))(np.array([1.0, 5.0])) == 7
