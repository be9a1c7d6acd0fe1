"""What a ranker and a filter are.

Both judge a link by its two ends alone. So an engine may split a graph's links as it likes, by what fits in memory or
by partition, and the best of the parts are the best of the whole.
"""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from docsim.embedding.centring import Embeddings
from docsim.linking.graph import NeighbourGraph
from docsim.linking.vectors import Vectors
from docsim.runtime import Array
from docsim.settings import LinkSettings


class Ends(NamedTuple):
    """What an engine supplies: for a graph's own documents by row, and for the others by their numbers in it."""

    vectors: Vectors | None  # Whole vectors, when the run refines. In the second pass, those with context.
    fields: pa.Table | None  # Those that a ranker or a filter asked for.
    lengths: Array | None = None  # With context: the number of terms that each document has of its own.
    embeddings: Embeddings | None = None  # With meaning.

    def take(self, rows: Array) -> "Ends":
        vectors, fields, lengths, embeddings = self
        return Ends(
            vectors and vectors.take(rows),
            None if fields is None else fields.take(rows),
            None if lengths is None else lengths[rows],
            embeddings and embeddings.take(rows),
        )


class Ranker(NamedTuple):
    is_wanted: Callable[[LinkSettings], object]
    rank: Callable[[NeighbourGraph, Ends, Ends, LinkSettings], NeighbourGraph]  # The same rows, scored anew.
    fields: tuple[str, ...] = ()


class Filter(NamedTuple):
    is_wanted: Callable[[LinkSettings], object]
    allows: Callable[[NeighbourGraph, Ends, Ends, LinkSettings], Array]  # Whether to keep each of the graph's `others`.
    fields: tuple[str, ...] = ()
