"""One field's traits for some documents, in the compact form that filters test and an index stores."""

from typing import NamedTuple

import numpy as np

from docsim.linking.traits import LOW_BITS, are_one, first_alike
from docsim.runtime import Array, Ragged, kernel, signed, unsigned
from docsim.runtime.intrinsics import prefetch

_LOOK_AHEAD = 16


class TraitColumn(NamedTuple):
    traits: Array  # The distinct ones, ascending, after a 0 that stands for none.
    codes: Array  # Positions in those.
    bounds: Array  # Of each document's codes. Empty if none has several: there is then one code for each.

    @staticmethod
    def of(lists: Ragged) -> "TraitColumn":
        traits, codes = np.unique(np.append(0, lists.values), return_inverse=True)
        if lists.sizes.max(initial=0) > 1:
            return TraitColumn(traits, codes[1:].astype(np.uint32), lists.bounds.astype(np.uint32))
        single = np.zeros(lists.rows, np.min_scalar_type(len(traits)))
        single[lists.sizes > 0] = codes[1:]
        return TraitColumn(traits, single, np.empty(0, np.uint32))

    @property
    def is_empty(self) -> bool:
        return len(self.traits) == 1

    def traits_of(self, document: int) -> Array:
        start, stop = self.bounds[document : document + 2] if len(self.bounds) else (document, document + 1)
        codes = self.codes[start:stop]
        return self.traits[codes[codes > 0]]

    def matching(self, traits: Array) -> Array:
        """For each code, whether it stands for one of these."""
        is_match = np.zeros(len(self.traits), bool)
        _mark_matches(self.traits, traits, is_match)
        return is_match

    def between(self, first_year: int, last_year: int) -> Array:
        """As `matching`, for a column of years."""
        years = self.traits >> LOW_BITS
        return (years >= max(first_year, 1)) & (years <= last_year)

    def have(self, documents: Array, is_match: Array) -> Array:
        """Whether each document has one of the codes that match."""
        if self.is_empty or not len(self.bounds):
            return np.zeros(len(documents), bool) if self.is_empty else is_match.take(self.codes.take(documents))
        found = np.empty(len(documents), bool)
        _have(self.codes, self.bounds, documents.astype(np.int64, copy=False), is_match, found)
        return found


@kernel
def _mark_matches(traits: Array, wanted: Array, is_match: Array) -> None:
    for trait in wanted:
        at = first_alike(traits, 1, len(traits), trait)
        while at < len(traits) and traits[at] >> LOW_BITS == trait >> LOW_BITS:
            is_match[at] |= are_one(trait, traits[at])
            at += 1


@kernel
def _have(codes: Array, bounds: Array, documents: Array, is_match: Array, found: Array) -> None:
    last = len(documents) - 1
    for row, document in enumerate(documents):
        prefetch(bounds, documents[min(row + 2 * _LOOK_AHEAD, last)])
        prefetch(codes, signed(bounds[unsigned(documents[min(row + _LOOK_AHEAD, last)])]))
        has_one = False
        for at in range(bounds[document], bounds[document + 1]):
            has_one |= is_match[codes[unsigned(at)]]
        found[row] = has_one
