"""What a ranker and a filter are.

Both judge a link by its two ends alone. So an engine may split a graph's links as it likes, by what fits in memory or
by partition, and the best of the parts are the best of the whole.
"""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from docsim.linking.graph import NeighbourGraph
from docsim.linking.vectors import Vectors
from docsim.runtime import Array
from docsim.settings import LinkSettings


class Ends(NamedTuple):
    """What an engine supplies: for a graph's own documents by row, and for the others by their numbers in it."""

    vectors: Vectors | None  # Whole vectors, when the run refines.
    fields: pa.Table | None  # Those that a ranker or a filter asked for.

    def take(self, rows: Array) -> "Ends":
        return Ends(self.vectors and self.vectors.take(rows), None if self.fields is None else self.fields.take(rows))


class Ranker(NamedTuple):
    is_wanted: Callable[[LinkSettings], object]
    rank: Callable[[NeighbourGraph, Ends, Ends, LinkSettings], NeighbourGraph]  # The same rows, scored anew.
    fields: tuple[str, ...] = ()


class Filter(NamedTuple):
    is_wanted: Callable[[LinkSettings], object]
    allows: Callable[[NeighbourGraph, Ends, Ends, LinkSettings], Array]  # Whether to keep each of the graph's `others`.
    fields: tuple[str, ...] = ()
