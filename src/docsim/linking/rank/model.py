"""Mixes in the cosine of the two documents' embeddings."""

import numpy as np

from docsim.embedding.centring import Embeddings
from docsim.linking.dense import dot
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank.steps import Ends, Ranker
from docsim.linking.vectors import ONE
from docsim.runtime import Array, Ragged, kernel, signed, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import number_of, rank_key, value_of
from docsim.settings import LinkSettings

# The model's share of a score. Where words cannot be expected to match, they say little.
_SHARE, _SHARE_WITHOUT_WORDS = 0.3, 0.5
_LOOK_AHEAD = 4


def _mix(graph: NeighbourGraph, own: Ends, others: Ends, settings: LinkSettings) -> NeighbourGraph:
    """A negative cosine counts as 0. A link with an end that has no vector keeps its score.

    A document without terms has only the model to go by.
    """
    assert own.embeddings and others.embeddings and own.lengths is not None and others.lengths is not None
    keys = graph.keys._replace(values=graph.keys.values.copy())
    _mix_keys(keys, own.embeddings, others.embeddings, own.lengths, others.lengths)
    return graph._replace(keys=keys)


MODEL = Ranker(lambda settings: settings.similarity == "meaning", _mix)


@kernel
def _mix_keys(graph: Ragged, own: Embeddings, others: Embeddings, own_lengths: Array, lengths: Array) -> None:
    keys, bounds = graph
    width = others.values.shape[1]
    for row in range(len(bounds) - 1):
        vector = own.values[row]
        for place in range(bounds[row], bounds[row + 1]):
            ahead = number_of(keys[min(place + _LOOK_AHEAD, len(keys) - 1)])
            for at in range(0, width + 63, 64):
                prefetch(others.values, ahead * width + at)
            other = unsigned(number_of(keys[place]))
            squares = signed(own.squares[row]) * others.squares[other]
            if not squares:
                continue
            is_comparable = own.languages[row] == others.languages[other] and lengths[other] > 0
            share = (_SHARE if is_comparable else _SHARE_WITHOUT_WORDS) if own_lengths[row] else 1.0
            score = (1 - share) * value_of(keys[place]) + share * ONE * max(
                dot(vector, others.values[other]), 0
            ) / np.sqrt(squares)
            keys[place] = rank_key(signed(score + 0.5), signed(other))
