"""From candidates to links. The batch, the index and Spark each find candidates and supply Ends, and call this."""

from copy import copy
from typing import Any

from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import brevity, cosine, max_score, min_score, model
from docsim.linking.rank.steps import Ends, Filter, Ranker
from docsim.linking.vectors import lowest_score
from docsim.settings import LinkSettings

# The wanted ones run in this order: the rankers, then the filters, then the cut.
RANKERS: list[Ranker] = [
    cosine.REFINE,
    brevity.BREVITY,
    model.MODEL,
]
FILTERS: list[Filter] = [
    max_score.MAX_SCORE,
    min_score.MIN_SCORE,
]
_WIDENING = 4


class Ranking:
    """What some settings ask for, in a collection of no more than `most` targets."""

    def __init__(self, settings: LinkSettings, most: int = 2**31) -> None:
        self.settings = settings
        self._rankers = [ranker for ranker in RANKERS if ranker.is_wanted(settings)]
        self._filters = [filter for filter in FILTERS if filter.is_wanted(settings)]
        # Where a filter other than the lowest score leaves a list short, further candidates may fill it.
        self.refills = self._filters not in ([], [min_score.MIN_SCORE])
        self.is_filtered = self.refills or settings.filters_by_field
        self._filters = [one for one in self._filters if not (self.refills and one is min_score.MIN_SCORE)]
        self.fields = sorted({name for step in self._rankers + self._filters for name in step.fields})
        self.top_links = min(settings.top_links, max(most, 1))
        # Where the join's own scores decide, it need find no more than are kept.
        is_final, self._most = not (self._rankers or self.refills), max(most, 1)
        self.candidates = self.top_links if is_final else min(max(settings.candidates, self.top_links), self._most)
        self.floor = 1 if self._rankers else lowest_score(settings.min_score)
        self.has_context, self.has_meaning = settings.similarity != "terms", settings.similarity == "meaning"
        # How many of the first pass's links, and of the nearest embeddings, are candidates in the second.
        self.nearest = min(max(settings.top_links, settings.candidates // 4), max(most, 1))
        self.by_embedding = self.nearest + 1  # A document finds itself too.

    def first_pass(self) -> "Ranking":
        """That which finds each document's `nearest`, from which its context is made. No filter applies to those."""
        first = copy(self)
        first._filters, first.top_links = [], self.nearest
        first.refills = first.is_filtered = False
        return first

    def is_crowded(self, links: Any, candidates: Any) -> Any:
        """From how many of each some queries had: whether each is to be ranked again, `widened`."""
        return (links < self.top_links) & (candidates >= self.candidates) & (self.candidates < self._most)

    def widened(self, candidates: int | None = None) -> "Ranking":
        """With so many candidates, or else with several times as many."""
        wider = copy(self)
        wider.candidates = candidates or min(_WIDENING * self.candidates, self._most)
        return wider

    def finish(self, graph: NeighbourGraph) -> NeighbourGraph:
        """If it `refills`, the lowest score applies only now: no further candidate mends what that leaves short."""
        return graph.where(graph.scores >= lowest_score(self.settings.min_score)) if self.refills else graph

    def adjust(self, graph: NeighbourGraph, own: Ends, others: Ends) -> NeighbourGraph:
        """What the rankers after refining make of these cosines."""
        for ranker in self._rankers[bool(self.settings.refine) :]:
            graph = ranker.rank(graph, own, others, self.settings)
        return graph

    def rank(self, graph: NeighbourGraph, own: Ends, others: Ends) -> NeighbourGraph:
        """The links among candidates that come with the cosines of their cut vectors."""
        for ranker in self._rankers:
            graph = ranker.rank(graph, own, others, self.settings)
        for filter in self._filters:
            graph = graph.where(filter.allows(graph, own, others, self.settings))
        return graph.best(self.top_links)
