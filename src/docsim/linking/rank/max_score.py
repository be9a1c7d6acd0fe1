"""Keeps the links that score at most `max_score`."""

from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank.steps import Ends, Filter
from docsim.linking.vectors import ONE
from docsim.runtime import Array
from docsim.settings import LinkSettings


def _allows(graph: NeighbourGraph, own: Ends, others: Ends, settings: LinkSettings) -> Array:
    return graph.scores / ONE <= settings.max_score


MAX_SCORE = Filter(lambda settings: settings.max_score < 1, _allows)
