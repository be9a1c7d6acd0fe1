"""Vectors that travel as counts arrive with their weights."""

import numpy as np
import pytest

from docsim.linking.vectors import UNIT, Vectors
from docsim.runtime import Ragged
from docsim.runtime.keys import pair
from docsim.spark.counted import as_counted, as_vectors, roots_of

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("follows_formula", [True, False])
def test_the_terms_that_the_receiver_has(follows_formula):
    chance = np.random.default_rng(0)
    numbers, idf = np.append(np.arange(300), [70_000, 2**30]), chance.uniform(0.5, 12, 302)
    lists = []
    for size in [0, 1, *chance.integers(1, 90, 60)]:
        own = chance.choice(len(numbers), size, replace=False)
        weights = (1 + np.log(chance.geometric(0.5, size))) * np.sqrt(idf[own]) if follows_formula else idf[own] ** 3
        lists.append(pair(numbers[own], np.rint(weights * UNIT / (np.linalg.norm(weights) or 1)).astype(np.int64)))
    sent = as_counted(Vectors.of(Ragged.of(np.concatenate(lists), list(map(len, lists)))), roots_of(numbers, idf))
    assert (len(sent.codes.values) > 20 * len(sent.others.values)) == follows_formula

    is_known = (numbers < 250) & (numbers % 7 > 0) | (numbers == 70_000)
    spans, entries = as_vectors(sent, roots_of(numbers[is_known], idf[is_known]))
    for (start, stop), expected in zip(spans, lists, strict=True):
        found, expected = np.sort(entries[start:stop]), np.sort(expected)
        matters = np.isin(expected >> 32, numbers[is_known])
        assert (found >> 32).tolist() == (expected >> 32).tolist()
        assert found[matters].tolist() == expected[matters].tolist()
