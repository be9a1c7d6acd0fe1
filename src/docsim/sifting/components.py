"""Rows that are joined by shared keys. Those of two components never meet, so any process can sift one."""

import numpy as np

from docsim.runtime import Array, helper, kernel


class Components:
    def __init__(self, count: int) -> None:
        self._parents = np.arange(count, dtype=np.int32)

    def join(self, rows: Array, others: Array) -> None:
        _join(self._parents, rows.astype(np.int32, copy=False), others.astype(np.int32, copy=False))

    def roots(self) -> Array:
        """For each row, the lowest of its component."""
        roots = self._parents
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        return roots


@helper
def _root(parents: Array, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def _join(parents: Array, rows: Array, others: Array) -> None:
    for edge in range(len(rows)):
        one, other = _root(parents, rows[edge]), _root(parents, others[edge])
        parents[max(one, other)] = min(one, other)
