"""Ragged arrays and packed keys agree with lists of lists."""

import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from docsim.runtime.keys import distinct, first_of, number_of, pair, rank_key, second_of, value_of
from docsim.runtime.ragged import Ragged, invert

pytestmark = pytest.mark.kernels


def as_lists(ragged):
    return [ragged.values[start:stop].tolist() for start, stop in pairwise(ragged.bounds)]


@pytest.mark.parametrize("seed", range(20))
def test_against_lists(seed):
    chance = random.Random(seed)
    lists = [[chance.randint(-1, 6) for _ in range(chance.randint(0, 9))] for _ in range(chance.choice([0, 1, 12]))]
    ragged = Ragged.of(np.array(sum(lists, []), np.int32), np.array(list(map(len, lists)), np.int64))  # noqa: RUF017
    rows = np.array(chance.choices(range(len(lists)), k=len(lists)), np.int64)
    assert as_lists(ragged.take(rows)) == [lists[row] for row in rows]
    assert as_lists(ragged.heads(2)) == [one[:2] for one in lists]
    assert as_lists(ragged.where(ragged.values > 2)) == [[value for value in one if value > 2] for one in lists]
    assert ragged.sums(ragged.values).tolist() == list(map(sum, lists))
    assert [one for _, piece in ragged.pieces(7) for one in as_lists(piece)] == lists
    having = [[row for row, one in enumerate(lists) for value in one if value == label] for label in range(7)]
    assert as_lists(Ragged.group(ragged.values, 7, ragged.owners)) == having
    once = [sorted(set(rows)) for rows in having]
    assert as_lists(invert(list(map(len, once)), [(ragged.values, ragged.owners)], np.int32, once=True)) == once
    counts = Counter(ragged.values.tolist())
    assert distinct(ragged.values, 3).tolist() == sorted(value for value in counts if counts[value] >= 3)


def test_keys_order_and_come_apart():
    values, numbers = np.array([5, 5, 9, 0], np.int32), np.array([2**31 - 1, 0, 7, 3], np.int32)
    pairs, keys = np.sort(pair(values, numbers)), np.sort(rank_key(values, numbers))[::-1]
    assert (first_of(pairs).tolist(), second_of(pairs).tolist()) == ([0, 5, 5, 9], [3, 0, 2**31 - 1, 7])
    assert (value_of(keys).tolist(), number_of(keys).tolist()) == ([9, 5, 5, 0], [7, 0, 2**31 - 1, 3])
