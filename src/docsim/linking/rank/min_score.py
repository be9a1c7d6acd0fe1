"""Keeps the links that score at least `min_score`."""

from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank.steps import Ends, Filter
from docsim.linking.vectors import lowest_score
from docsim.runtime import Array
from docsim.settings import LinkSettings


def _allows(graph: NeighbourGraph, own: Ends, others: Ends, settings: LinkSettings) -> Array:
    return graph.scores >= lowest_score(settings.min_score)


MIN_SCORE = Filter(lambda settings: settings.min_score, _allows)
