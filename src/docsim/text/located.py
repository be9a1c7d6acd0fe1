"""A document's terms, each with its place in the text as it was given."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.records import TEXT
from docsim.runtime.hashing import digest
from docsim.runtime.jit import Array
from docsim.text.analysed import Analysed


class Located(NamedTuple):
    """One document's words, stop words among them."""

    words: Array  # A hash of each folded word.
    spans: Array  # Each word's start and end, in characters.
    kept: Array  # The positions of the words that are terms.
    terms: Array  # A hash of the stem of each of those,
    fields: Array  # and the number of its field.


def locate_terms(document: Analysed, min_letters: int) -> Located:
    """A word under `min_letters` is no term, unless it is a number."""
    is_term = [
        stem is not None and (len(word) >= min_letters or word.isdigit())
        for word, stem in zip(document.words, document.stems, strict=True)
    ]
    kept = np.flatnonzero(np.array(is_term, bool)[document.tokens])
    words, stems = (digest(pa.array(strings, TEXT)) for strings in (document.words, document.stems))
    fields = np.searchsorted(document.bounds, kept, "right") - 1
    return Located(words[document.tokens], document.spans, kept, stems[document.tokens[kept]], fields)
