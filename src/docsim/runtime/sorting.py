"""A sort for kernels, which cannot call NumPy's."""

from docsim.runtime.jit import Array, helper


@helper
def sort_descending(keys: Array) -> None:
    """Shell sort: as quick as insertion for the usual few words, and not quadratic for two books."""
    gap = len(keys)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 16 else 1
        for unsorted in range(gap, len(keys)):
            key, at = keys[unsorted], unsorted
            while at >= gap and keys[at - gap] < key:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key
