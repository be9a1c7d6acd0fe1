"""When a list of links counts as changed."""

import numpy as np

from docsim.runtime import Array, Ragged, kernel
from docsim.runtime.keys import number_of


def differ(old: Ragged, new: Ragged, exactly: bool) -> Array:
    """For each pair of lists of rank keys: whether they have other members, or `exactly`, any other key.

    Every change to a collection moves every score a little. Were that a change, each change set would be whole.
    """
    result = np.empty(old.rows, bool)
    _differ(old, new, exactly, result)
    return result


@kernel
def _differ(old: Ragged, new: Ragged, exactly: bool, result: Array) -> None:
    for row in range(len(result)):
        before, after = (
            old.values[old.bounds[row] : old.bounds[row + 1]],
            new.values[new.bounds[row] : new.bounds[row + 1]],
        )
        kept = 0
        for key in after:
            for other in before:
                kept += key == other if exactly else number_of(key) == number_of(other)
        result[row] = not kept == len(before) == len(after)
