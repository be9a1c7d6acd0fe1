"""A collection's words are stemmed as an Arrow array, and a query's as a list."""

import pyarrow as pa
import pytest

from docsim.records import TEXT
from docsim.text.languages import LANGUAGES, built_in_stop_words, stem, stem_list


@pytest.mark.parametrize("language", LANGUAGES)
def test_both_ways_agree_and_no_stem_is_empty(language):
    words = [*sorted(filter(None, built_in_stop_words(language))), "running", "s", "häuser", "книгами", "ال", "珊瑚"]
    stems = stem(pa.array(words, TEXT), language).to_pylist()
    assert stems == stem_list(words, language)
    assert all(stems)
