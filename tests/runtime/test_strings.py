"""The quick ways with many strings give what plain Python does."""

import random

import pyarrow as pa
import pytest

from docsim.records import TEXT
from docsim.runtime import Workers, arrays, number_sorted, numbering, rewrite
from docsim.runtime.numbering import number_strings


def random_strings(chance, count):
    """With long common beginnings, zero bytes and letters of several bytes."""
    heads = ["", "", "abcdefg", "abcdefgh", "https://doi.org/10."]
    return [chance.choice(heads) + "".join(chance.choices("\0abé😀", k=chance.randrange(6))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(12))
def test_numbers_are_in_code_point_order(seed, monkeypatch):
    monkeypatch.setattr(arrays, "_MANY_STRINGS", 1)
    strings = random_strings(chance := random.Random(seed), chance.choice([2, 3, 40, 3000]))
    numbers, distinct = number_sorted(pa.array(strings, TEXT)[1:])
    assert distinct.to_pylist() == sorted(set(strings[1:]))
    assert distinct.take(numbers).to_pylist() == strings[1:]


@pytest.mark.parametrize("per_share", [1, 100, 10**6])
def test_equal_strings_of_all_parts_get_one_number(per_share, monkeypatch):
    monkeypatch.setattr(numbering, "_STRINGS_PER_SHARE", per_share)
    parts = [random_strings(random.Random(count), count) for count in (0, 700, 1, 0, 300, 0)]
    numbers, distinct = number_strings([pa.array(part, TEXT) for part in parts], Workers(2))
    assert sorted(distinct.to_pylist()) == sorted(set().union(*parts))
    assert [distinct.take(own).to_pylist() for own in numbers] == parts


@pytest.mark.parametrize("length", [1, 5000])
def test_only_the_chosen_are_rewritten(length):
    strings = ["first", None, "x" * length, "y" * length, "z" * length, "next", "last"]
    where = pa.array([True, False, False, False, False, True, True]).to_numpy(zero_copy_only=False)
    assert rewrite(pa.array(strings, TEXT), where, str.upper).to_pylist() == ["FIRST", *strings[1:5], "NEXT", "LAST"]
