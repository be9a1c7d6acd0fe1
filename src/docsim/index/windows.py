"""The indexed documents that are most related to each short stretch of a text: where a reworded one may be from."""

import numpy as np
import pyarrow as pa

from docsim.index import sequences
from docsim.index.candidates import best_matches
from docsim.index.snapshot import Snapshot
from docsim.linking.weighting import weigh_few
from docsim.records import FIELDS, TEXT
from docsim.runtime import Array, Ragged
from docsim.text.analysed import Analysed

_TERMS, _STEP = 40, 20
_DOCUMENTS_PER_WINDOW = 10


def related_to_windows(snapshot: Snapshot, document: Analysed, words: Array) -> Array:
    """For the terms at these positions among the document's words. The documents ascend."""
    lexicon, settings = snapshot.lexicon, snapshot.settings.for_links(refine=False, top_terms=_TERMS)
    stems = pa.array(document.stems, TEXT).fill_null("").dictionary_encode()
    terms = lexicon.numbers(stems.dictionary)[stems.indices.to_numpy()][document.tokens[words]]
    tokens = ((terms[terms < len(lexicon)] + 1) << 1).astype(np.uint32)
    if not len(tokens):
        return np.empty(0, np.int64)
    starts = np.arange(0, max(len(tokens) - _STEP, 1), _STEP)
    windows = Ragged.gather(tokens, starts, np.minimum(starts + _TERMS, len(tokens)))
    batch, numbers = sequences.as_batch(np.insert(windows.values, windows.bounds[1:].repeat(FIELDS), 0), lexicon)
    cut, _, order = weigh_few(batch, lexicon.df[numbers] + 1, lexicon.documents + 1, settings)
    found = [
        best_matches(snapshot, None, cut.entries[start:stop], numbers[order], _DOCUMENTS_PER_WINDOW)
        for start, stop in cut.spans.tolist()
    ]
    return np.unique(np.concatenate(found))
