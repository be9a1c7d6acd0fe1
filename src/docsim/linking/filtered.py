"""A batch's links under filters. The join looks only among what passes the sieve, so that lists are full.

A filter that needs a link's score can still leave a list short. Those queries are joined again, for more candidates.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from docsim.linking.candidates import Candidates, find_candidates
from docsim.linking.collection import Collection, supply_for
from docsim.linking.conditions import nobody_has
from docsim.linking.graph import NeighbourGraph, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.sieve import Sieve
from docsim.linking.supply import Supply, Task
from docsim.runtime import Array, Run, ranges
from docsim.runtime.keys import KEY_BYTES

_CANDIDATES_PER_TASK = 1 << 19


class Filtered:
    """`supply` and `takes_part` are as `supply_for` gives them. The links come from `tasks`."""

    def __init__(self, collection: Collection, ranking: Ranking, run: Run) -> None:
        self._collection, self._ranking, self._run = collection, ranking, run
        with run.stage("filters"):
            self._sieve = sieve = Sieve.of(collection.fields, ranking.settings)
        for field in sieve.empty_fields if len(collection.catalogue) else ():
            run.warn(nobody_has(field))
        self._answers = replace(collection.catalogue, is_target=collection.catalogue.is_target & sieve.passes)
        if ranking.has_context:  # A document's context is that of the whole collection.
            self.supply, self.takes_part = supply_for(collection, ranking, run, answers=self._answers)
        self._joined = self._join(self._answers.is_query, ranking)
        if not ranking.has_context:
            narrowed = replace(collection, catalogue=self._answers)
            self.supply, self.takes_part = supply_for(narrowed, ranking, run, self._joined)

    def tasks(self, supply: Supply, pieces: list[Array]) -> Iterator[Task]:
        """As `supply.tasks`."""
        ranking, joined, run = self._ranking, self._joined, self._run
        if not (ranking.refills and pieces):
            return self._with(supply, joined, ranking).tasks(pieces)
        queries = waiting = np.concatenate(pieces)
        run.memory.require(KEY_BYTES * ranking.top_links * len(queries), "the filtered links")
        best = np.empty((len(queries), ranking.top_links), np.int64)

        def keep(ranked: Task) -> Array:
            """Gives the queries that are to be ranked again."""
            documents = (graph := ranked()).documents
            best[np.searchsorted(queries, documents)] = merge_best(documents, [graph], ranking.top_links)
            short = np.flatnonzero(graph.keys.sizes < ranking.top_links)
            counts = joined.of(documents[short], ranking.candidates).keys.sizes
            return documents[short[ranking.is_crowded(graph.keys.sizes[short], counts)]]

        def kept(piece: Array) -> NeighbourGraph:
            return ranking.finish(NeighbourGraph.of_table(piece, best[np.searchsorted(queries, piece)]))

        while True:
            some = [
                waiting[slice(*span)] for span in ranges(len(waiting), _CANDIDATES_PER_TASK // ranking.candidates + 1)
            ]
            with run.stage("refine"):
                waiting = np.concatenate(list(run.workers.map(keep, self._with(supply, joined, ranking).tasks(some))))
            if not len(waiting):
                return (partial(kept, piece) for piece in pieces)
            ranking, is_query = ranking.widened(), np.zeros(len(self._answers), bool)
            is_query[waiting] = True
            joined = self._join(is_query, ranking)

    def _join(self, is_query: Array, ranking: Ranking) -> Candidates:
        collection, name = self._collection, f"filtered join for {ranking.candidates}"
        sides = replace(self._answers, is_query=is_query)
        return find_candidates(
            sides, collection.cut, collection.term_count, ranking, self._run, name, self._sieve.traits
        )

    def _with(self, supply: Supply, joined: Candidates, ranking: Ranking) -> Supply:
        """The supply with these candidates, and with context also those of its own that pass."""
        sieve = self._sieve
        if sieve.traits is None and joined is self._joined and not ranking.has_context:
            return supply

        def candidates_of(documents: Array) -> NeighbourGraph:
            graph = joined.of(documents, ranking.candidates)
            if ranking.has_context:
                own = sieve.traits and sieve.traits.take(documents)
                return graph.united(sieve.applied(supply.candidates_of(documents), own))
            if sieve.traits is not None or not ranking.settings.refine:
                return graph  # The first copies need not be those that pass, and the join finds them all but always.
            return graph.united(supply.candidates_of(documents))  # Which has the copies.

        width = ranking.candidates + (supply.width if ranking.has_context else ranking.top_links)
        return supply._replace(candidates_of=candidates_of, width=width)
