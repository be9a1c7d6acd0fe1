"""Long texts cut down to the parts that they share, for a report on many pairs."""

import re
from typing import NamedTuple

import numpy as np

from docsim.overlap.fingerprints import own_places, run_hashes
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.phrase_index import MIN_LETTERS
from docsim.records import Query
from docsim.runtime import Array
from docsim.text.analysed import analyse, locate_terms
from docsim.text.analyser import Analyser

_BLOCK = re.compile(r".{1,400}(?:\s|\Z)|.{400}", re.DOTALL)
_GAP = "\n[…]\n"
_FEW_RUNS = 0.3  # Of the best block's. A long text shares some runs with any other, by chance.


class Blocks(NamedTuple):
    """A text in blocks of a few lines, and its runs of three terms that are not stock text."""

    texts: list[str]
    runs: Array
    owners: Array  # The block in which each run begins.

    @staticmethod
    def of(text: str, analyser: Analyser, stock: Array) -> "Blocks":
        texts, plain = _BLOCK.findall(text), Cleaner(analyser).clean(Query.of(text)).query.text
        ends = np.cumsum(list(map(len, texts))).tolist()
        fields = [plain[end - len(one) : end] for one, end in zip(texts, ends, strict=True)]
        located = locate_terms(analyse([fields], analyser, True)[0], MIN_LETTERS)
        runs = run_hashes(located.terms)
        counts = (runs != 0) & (own_places(located.terms, stock) > 0)
        return Blocks(texts, runs[counts], located.fields[counts].astype(np.int32))

    def shared_with(self, runs: Array, longest: int) -> tuple[str, Array]:
        """The blocks with many of these runs, and their neighbours, up to `longest` characters; and their runs."""
        sizes = np.array(list(map(len, self.texts)))
        if sizes.sum() <= longest:
            return "".join(self.texts), self.runs
        shared = np.bincount(self.owners[_is_among(self.runs, runs)], minlength=len(sizes))
        # In the text's order, so that two long copies show their beginnings, and not scattered blocks.
        order = np.flatnonzero(np.convolve(shared >= _FEW_RUNS * shared.max(), np.ones(3), "same"))
        chosen = order[np.cumsum(sizes[order]) <= longest]
        gaps = np.diff(chosen, prepend=-1) > 1
        text = "".join(_GAP * bool(gap) + self.texts[block] for block, gap in zip(chosen, gaps, strict=True))
        return (text + _GAP * bool(chosen[-1] < len(sizes) - 1)).strip(), self.runs[np.isin(self.owners, chosen)]


def abridge(one: Blocks, other: Blocks, longest: int) -> tuple[str, str]:
    """The second text is cut to match what is left of the first."""
    text, runs = one.shared_with(other.runs, longest)
    return text, other.shared_with(runs, longest)[0]


def _is_among(values: Array, wanted: Array) -> Array:
    """As `np.isin`, but it sorts only the values whose low bits fit: a book is held against many short texts."""
    may_be = np.zeros(1 << 16, bool)
    may_be[wanted.astype(np.uint16)] = True
    is_among = may_be[values.astype(np.uint16)]
    is_among[is_among] = np.isin(values[is_among], wanted)
    return is_among
