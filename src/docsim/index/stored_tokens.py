"""Reads documents' tokens from a segment, which has them in three bytes or in four."""

import numpy as np

from docsim.index.store.data_file import DataFile
from docsim.index.store.manifest import damaged
from docsim.records import FIELDS
from docsim.runtime import Array, Ragged, bounds_of, kernel, unsigned
from docsim.runtime.intrinsics import load_eight_bytes


def read_tokens(segment: DataFile, documents: Array, term_count: int) -> Ragged:
    """Kernels may rely on each document having its fields, and on each term being under `term_count`."""
    stored, starts, stops = segment.located("terms", segment.whole("term_rows")[documents])
    bounds = bounds_of(stops - starts)
    tokens = np.empty(bounds[-1], np.uint32)
    if not _copy_tokens(stored.view(np.uint8), stored.itemsize, starts, bounds, term_count, tokens):
        raise damaged(segment.path.parent, "a document's terms are not valid")
    return Ragged(tokens, bounds)


@kernel
def _copy_tokens(stored: Array, width: int, starts: Array, bounds: Array, term_count: int, tokens: Array) -> bool:
    """Whether they are valid. The bytes that it reads past the last are there, since a file ends with its checksums."""
    mask, is_valid = unsigned((1 << 8 * width) - 1), True
    for document in range(len(starts)):
        place, token, highest, fields = starts[document] * width, unsigned(0), unsigned(0), 0
        for at in range(unsigned(bounds[document]), unsigned(bounds[document + 1])):
            tokens[at] = token = load_eight_bytes(stored, place) & mask
            place, highest, fields = place + width, max(highest, token), fields + (token == 0)
        is_valid &= fields == FIELDS and token == 0 and highest >> unsigned(1) <= unsigned(term_count)
    return is_valid
