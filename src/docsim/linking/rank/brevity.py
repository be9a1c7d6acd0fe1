"""Damps the links to short documents.

Two titles that share a word have a high cosine, so records without an abstract would link mostly to each other.
"""

import numpy as np

from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank.steps import Ends, Ranker
from docsim.linking.vectors import ONE
from docsim.runtime import Array, Ragged, kernel, signed, unsigned
from docsim.runtime.keys import number_of, rank_key, value_of
from docsim.settings import LinkSettings

_UNSEEN_TERMS = 5  # A document is taken to have this many more, which match nothing.


def _damp(graph: NeighbourGraph, own: Ends, others: Ends, settings: LinkSettings) -> NeighbourGraph:
    """By `sqrt(terms / (terms + 5))`, and ever less as the score nears 1: a copy of a title is still a copy."""
    assert others.lengths is not None
    keys = graph.keys.values.copy()
    _damp_keys(keys, others.lengths)
    return NeighbourGraph(graph.documents, Ragged(keys, graph.keys.bounds))


BREVITY = Ranker(lambda settings: settings.similarity != "terms", _damp)


@kernel
def _damp_keys(keys: Array, lengths: Array) -> None:
    for at in range(len(keys)):
        score, length = value_of(keys[at]) / ONE, lengths[unsigned(number_of(keys[at]))]
        factor, square = np.sqrt(length / (length + _UNSEEN_TERMS)), score * score
        keys[at] = rank_key(signed(ONE * score * (factor + (1 - factor) * square * square) + 0.5), number_of(keys[at]))
