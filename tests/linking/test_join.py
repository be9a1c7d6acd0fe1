"""The join's lists equal those of scoring every pair, to the last bit."""

import numpy as np
import pytest

from docsim.linking.join import Join
from docsim.linking.vectors import ONE, UNIT, Vectors, to_score
from docsim.runtime import Ragged, Run
from docsim.runtime.keys import pair, rank_key

pytestmark = pytest.mark.kernels


def random_weights(chance, count, terms, longest):
    """Every vector has the first term, whose list so spans several blocks. Some weights are as small as can be."""
    weights = np.zeros((count, terms))
    for row in weights:
        own = np.append(0, (chance.random(chance.integers(longest)) ** 3 * terms).astype(int))
        row[own] = chance.random(len(own)) ** chance.choice([1, 8]) + 1e-12
    scaled = weights / np.linalg.norm(weights, axis=1, keepdims=True) * UNIT
    return np.maximum(np.rint(scaled), weights > 0).astype(np.int64)


@pytest.mark.parametrize(
    ("seed", "count", "terms", "longest", "size"),
    [
        (0, 1153, 40, 23, 1000),
        (1, 2200, 3000, 23, 61),
        (2, 129, 5, 23, 200),
        (3, 1500, 300, 23, 2),
        (4, 260, 5000, 2000, 9),
    ],
)
def test_the_best_of_all_pairs(seed, count, terms, longest, size):
    """With thousands of terms, those of one vector share rows of the sketch."""
    chance = np.random.default_rng(seed)
    weights = random_weights(chance, count, terms, longest)
    rows, columns = np.nonzero(weights)
    vectors = Vectors.of(Ragged.of(pair(columns, weights[rows, columns]), np.bincount(rows)))
    is_query, is_target = chance.random((2, count)) < (1 if seed % 2 == 0 else 0.8)
    floors = chance.choice([1, 1, 300_000, ONE], count)

    products = np.zeros((count, count), np.int64)
    for own in weights.T:
        having = np.flatnonzero(own)
        products[np.ix_(having, having)] += np.outer(own[having], own[having])
    scores = to_score(products)
    np.fill_diagonal(scores, ONE)
    keys = np.where(is_target & (scores >= floors[:, None]), rank_key(scores, np.arange(count)), rank_key(0, -1))
    expected = np.sort(np.pad(keys, ((0, 0), (size, 0)), constant_values=rank_key(0, -1)))[:, -size:]

    found = Join(vectors, is_target, np.ones(terms, bool), size, Run(2)).best(0, is_query, floors)
    assert np.array_equal(found[is_query], expected[is_query])
