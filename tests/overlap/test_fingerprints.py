"""Fingerprints equal the plain reference's, and so do the sorted keys that store them."""

import random

import numpy as np
import pytest

from docsim.index.store import lookup
from docsim.overlap.fingerprints import fingerprints, stock_table
from docsim.runtime import Ragged, Workers
from tests.oracles.phrases import plain_fingerprints, run_hash, runs

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("window", [1, 5])
@pytest.mark.parametrize("seed", range(6))
def test_fingerprints(seed, window):
    chance = random.Random(seed)
    terms = [chance.randrange(1, 2**64) for _ in range(chance.choice([2, 4, 50]))]
    texts = [[chance.choices(terms, k=chance.randint(0, 20)) for _ in range(chance.randint(0, 3))] for _ in range(20)]
    stock = {run_hash(run) for text in texts[:seed] for run, _ in runs(text, 3)}
    flat = [[term for field in text for term in (*field, 0)] for text in texts]
    sequences = Ragged.of(np.array([term for text in flat for term in text], np.uint64), np.array(list(map(len, flat))))
    hashes, rows = fingerprints(sequences.values, sequences.spans, stock_table(np.array([*stock], np.uint64)), window)
    assert list(zip(rows.tolist(), hashes.tolist(), strict=True)) == [
        (row, one)
        for row, text in enumerate(texts)
        for field in text
        for one in plain_fingerprints(field, stock, window)
    ]


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 5, 6, 1001])
def test_keys_sorted_in_shares(threads, count, monkeypatch):
    monkeypatch.setattr(lookup, "_KEYS_PER_SORT", 2)
    keys = np.random.default_rng(count).integers(300, size=count).astype(np.uint64) << np.uint64(55)
    assert lookup.sorted_keys(np.array_split(keys, 3), 2000, Workers(threads)).tolist() == sorted(keys.tolist())
