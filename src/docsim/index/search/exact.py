"""The documents that have a DOI, or a whole title."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from docsim.index.search.table import TABLE, dois_among
from docsim.index.search.words import run_together, split_folded
from docsim.index.snapshot import Snapshot
from docsim.index.store.lookup import find_numbers
from docsim.reading.fields.metadata import dois
from docsim.records import TEXT
from docsim.runtime import Array, digest


def with_dois(snapshot: Snapshot, written: Sequence[str | None]) -> list[list[int]]:
    """For each DOI in any of its forms, the live documents that have it as their DOI or their id, ascending."""

    def own(documents: Array) -> list[pa.Array]:
        records = snapshot.records(documents)
        return [records["doi"], dois_among(records["id"])]

    return _look_up(snapshot, "doi_lookup", dois(_strings(written)), own)


def with_titles(snapshot: Snapshot, titles: Sequence[str | None]) -> list[list[int]]:
    """For each title, the live documents that have it, ascending: markup, case, accents and punctuation aside."""
    return _with_titles(snapshot, run_together(split_folded(_strings(titles))))


def with_words(snapshot: Snapshot, words: list[str]) -> list[int]:
    """As `with_titles`, for one title whose folded words are at hand."""
    return _with_titles(snapshot, pa.array(["".join(words)], TEXT))[0]


def _with_titles(snapshot: Snapshot, wanted: pa.Array) -> list[list[int]]:
    return _look_up(snapshot, "title_lookup", wanted, lambda some: [run_together(split_folded(snapshot.titles(some)))])


def _look_up(
    snapshot: Snapshot, name: str, wanted: pa.Array, own: Callable[[Array], list[pa.Array]]
) -> list[list[int]]:
    """`own` gives the documents' values. They are compared, since half a hash can match by chance."""
    hashes, values = digest(wanted), wanted.to_pylist()
    pairs = [find_numbers(TABLE.of(segment), name, hashes) for segment in snapshot.segments]
    asked = np.concatenate([positions for positions, _ in pairs])
    documents = np.concatenate([numbers + first for (_, numbers), first in zip(pairs, snapshot.firsts, strict=False)])
    found: list[list[int]] = [[] for _ in values]
    if (is_live := snapshot.is_live(documents)).any():
        documents, rows = np.unique(documents[is_live], return_inverse=True)
        stored = list(zip(*(column.to_pylist() for column in own(documents)), strict=True))
        for position, row in zip(asked[is_live].tolist(), rows.tolist(), strict=True):
            if values[position] and values[position] in stored[row]:
                found[position].append(int(documents[row]))
    return found


def _strings(texts: Sequence[str | None]) -> pa.Array:
    return pa.array([text and text.encode(errors="replace") for text in texts], TEXT)
