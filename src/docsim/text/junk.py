"""Words that tell a reader nothing: bare numbers, and what is left of citations, addresses and markup.

They count as terms like any other. Only what is shown to a reader asks for them.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.runtime import Array, as_mask

_CITATIONS = "et ibid doi isbn issn pmid"
_ADDRESSES = "http https www com org edu gov mailto"
_MARKUP = """mathbb mathbf mathcal mathfrak mathit mathrm mathscr mathsf mathtt boldsymbol operatorname textbf textit
    textrm textsc textsf texttt textcolor textsuperscript textsubscript emph frac sqrt cdot cdots ldots leq geq infty
    overline widetilde widehat rightarrow citep citet href usepackage documentclass nbsp"""
_DEBRIS = f"{_CITATIONS} {_ADDRESSES} {_MARKUP}".split()
# These mean something beside the right word: Al Jazeera, pp collisions, HTML parser.
_VAGUE = "al cf pp vol eds fig vs dx io github html htm php pdf url amp lt gt quot nil nan".split()
_JUNK = frozenset(_DEBRIS + _VAGUE)


def is_junk(word: str) -> bool:
    """Whether a lower-case word tells nothing on its own, such as "et", "al", "x" or "2019"."""
    return word in _JUNK or word.isdigit() or (len(word) == 1 and word.isascii())


def are_junk(words: pa.Array) -> Array:
    return np.fromiter(map(is_junk, words.to_pylist()), bool, len(words))


def are_debris(words: pa.Array) -> Array:
    """The junk that also spoils the words around it, which are then a cited name or a part of an address."""
    return as_mask(pc.is_in(words, pa.array(_DEBRIS, words.type)))


def are_numbers(words: pa.Array) -> Array:
    return as_mask(pc.utf8_is_numeric(words))
