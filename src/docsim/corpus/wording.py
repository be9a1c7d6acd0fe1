"""What a short record's terms leave out of its meaning, as a field that can be kept."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import FIELDS, TEXT
from docsim.runtime import Ragged, as_mask, digest
from docsim.text.marks import NEGATIONS, NUMBER_WORDS, SHORT_WORDS
from docsim.text.words import Words

MARKS = "marks"  # No input has this field. It is read as null, and filled in when the words are known.
_MARK_WORDS = pa.array([*NEGATIONS, *NUMBER_WORDS, "t"], TEXT)  # The last is what splitting leaves of "n't".


def marks_of(words: Words) -> pa.Array:
    """For each record, a hash of its negations and numbers in their order; null if it is not short."""
    records = Ragged(words.tokens, words.bounds[::FIELDS])
    is_short, hashes = records.sizes < SHORT_WORDS, np.zeros(records.rows, np.uint64)
    if is_short.any():
        is_mark = as_mask(pc.is_in(words.spellings, _MARK_WORDS)) | as_mask(pc.utf8_is_numeric(words.spellings))
        short = records.take(np.flatnonzero(is_short))
        marks = short.where(is_mark[short.values])
        places = (np.arange(len(marks.values)) - marks.bounds[marks.owners]).astype(np.uint64)
        values = digest(words.spellings.take(marks.values)) * (2 * places + 1)
        np.add.at(hashes, np.flatnonzero(is_short)[marks.owners], values)
    return pa.array(hashes, mask=~is_short).cast(TEXT)
