"""A batch's candidates by embedding. Words alone would never lead to a translation."""

import numpy as np

from docsim.corpus.catalogue import Catalogue
from docsim.embedding.centring import Embeddings
from docsim.linking import cells
from docsim.linking.dense import Points, unused_table
from docsim.runtime import Array, Ragged, Run, ranges
from docsim.runtime.keys import number_of

_PRODUCTS_PER_TASK = 1 << 28  # About a second's work, which is what Ctrl-C waits for.
_TARGETS_PER_TASK = 1 << 13


def nearest_by_embedding(embeddings: Embeddings, catalogue: Catalogue, size: int, run: Run) -> Array:
    """For each query, a row with the numbers of its `size` nearest targets, itself among them, or -1."""
    points, has_vector = Points(np.arange(len(catalogue)), embeddings), embeddings.squares > 0
    queries, targets = np.flatnonzero(catalogue.is_query & has_vector), np.flatnonzero(catalogue.is_target & has_vector)
    run.memory.require(4 * size * len(catalogue) + (48 << 20) * run.workers.threads, "the search by embedding")
    found = np.full((len(catalogue), size), -1, np.int32)
    if not (len(queries) and len(targets)):
        return found

    def look_at(span: tuple[int, int]) -> tuple[Array, Array]:
        some = points.take(targets[slice(*span)])
        return centres.nearest(some.embeddings, 1)[:, 0], cells.search_all(tested.embeddings.values, some, size)

    def search(span: tuple[int, int]) -> None:
        some = embeddings.take(queries[slice(*span)])
        best = cells.search(some.values, cells.by_cell(centres.nearest(some, probes)), members_of, size)
        found[queries[slice(*span)]] = number_of(best)

    def members_of(cell: int) -> Points:
        return points.take(members.get(cell, targets[:0]))

    with run.stage("cells"):
        sample = targets[cells.sampled(targets, cells.sample_size(len(targets)), len(targets))]
        centres = cells.train(embeddings.take(sample), cells.cell_count(len(targets)), run.workers)
    tested = points.take(queries[cells.sampled(queries, cells.TESTED_QUERIES, len(queries))])
    homes, exact = np.zeros(len(catalogue), np.int32), unused_table(len(tested.documents), size)
    spans = ranges(len(targets), _TARGETS_PER_TASK)
    for span, (own, best) in zip(spans, run.stream("cells", look_at, spans), strict=True):
        homes[targets[slice(*span)]], exact = own, cells.merged(exact, best)
    probes = cells.choose_probes(centres, tested, exact, homes[number_of(exact)], len(queries) * len(targets), run)
    members = {
        cell: own[cells.without_surplus(points.take(own), size)]
        for cell, own in Ragged.group(homes[targets], values=targets).filled()
    }
    per_task = min(max(_PRODUCTS_PER_TASK * len(centres) // (probes * len(targets)), 256), 1 << 14)
    run.each("search by embedding", search, ranges(len(queries), per_task))
    return found
