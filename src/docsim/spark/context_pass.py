"""Between the two passes on Spark: each partition fetches its documents' neighbours, and makes their context."""

from typing import NamedTuple

import numpy as np

from docsim.linking.context import Neighbourhoods, blend, positions_in, widen
from docsim.linking.graph import NeighbourGraph
from docsim.linking.vectors import Vectors, term_of
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import distinct
from docsim.spark.documents import home_of
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail


class Surroundings(NamedTuple):
    """One partition after the first pass."""

    around: Neighbourhoods
    whole: Vectors


class Fetched(NamedTuple):
    documents: Array
    vectors: Ragged
    neighbours: Array


def fetch_neighbours(flow: Flow, surroundings: Step, firsts: Array) -> Step:
    """Mail with what was Fetched of each partition's neighbours, in ascending order."""

    def ask(here: Here, own: Surroundings) -> Letters[Array]:
        wanted = distinct(own.around.neighbours[own.around.neighbours >= 0])
        return here.scatter(wanted, home_of(firsts, wanted))

    def answer(here: Here, own: Surroundings, letters: Letters[Array]) -> Letters[Fetched]:
        for sender, documents in letters:
            rows = documents - firsts[here.number]
            yield sender, Fetched(documents, own.whole.copy(rows), own.around.neighbours[rows])

    return flow.exchange(answer, surroundings, flow.exchange(ask, surroundings), is_streamed=True)


def second_pass(
    own: Surroundings, mail: Mail[Fetched], first: int, queries: Array, *more: Array
) -> tuple[Vectors, NeighbourGraph]:
    """The vectors with context of all of a partition's documents, and the candidates of its queries."""
    (around, whole), (documents, vectors, further) = own, mail.all()
    neighbours = positions_in(documents, around.neighbours)
    term_count = 1 + max(
        int(term_of(one.values.max(initial=0))) for one in (vectors, whole.copy(np.arange(len(whole.spans))))
    )
    blended = blend(whole, neighbours, around.shares, Vectors.of(vectors), term_count)
    further = np.vstack([further, around.neighbours[:1]])[neighbours[queries]]
    return blended, widen(queries + first, around.take(queries), further, *(table[queries] for table in more))
