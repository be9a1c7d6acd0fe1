"""The stored phrase index: each important phrase's counts, the stock text, and what they say of a new document."""

import numpy as np

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.lookup import add_keys, find_keys, sorted_keys, tagged
from docsim.overlap.descriptions import Describer
from docsim.overlap.fingerprints import stock_table
from docsim.overlap.phrase_index import SHARED_RUN, PhraseIndex, index_sequence
from docsim.overlap.runs import stock_limit
from docsim.overlap.trie import LENGTH, TEXTS
from docsim.runtime import Array, Ragged, Run, ranges
from docsim.runtime.keys import first_of, pair, second_of
from docsim.settings import IndexSettings

_NODES_PER_TASK = 1 << 14


def write_phrases(writer: FileWriter, index: PhraseIndex, stock_df: int, run: Run) -> tuple[Array, int]:
    """Returns the table of stock text, and the occurrences of all important phrases together."""
    describer = Describer(index, run)
    writer.add("description_counts", np.sort(describer.count_sums()), np.int64)
    with run.stage("store phrases"):
        limit = stock_limit(stock_df)
        is_stock = index.trie.by_node(
            lambda nodes, _: (nodes[:, LENGTH] == SHARED_RUN) & (nodes[:, TEXTS] >= limit), bool, run
        )
        stock = stock_table(describer.hashes[is_stock])
        writer.add("stock", stock)
        run.memory.require(10 * len(is_stock), "the phrases")
        _write_counts(writer, describer, run)
    return stock, int(describer.counts.sum(dtype=np.int64))


def _write_counts(writer: FileWriter, describer: Describer, run: Run) -> None:
    """The important phrases by their hashes. Sorting keys that hold a node is much quicker than finding an order."""

    def keys_of(span: tuple[int, int]) -> Array:
        nodes = np.flatnonzero(describer.counts[slice(*span)]) + span[0]
        return tagged(describer.hashes[nodes], nodes)

    def look_up(part: Array) -> Array:
        """Returns the hashes, and replaces each key by the pair of its count and df."""
        nodes = second_of(part.view(np.int64))
        hashes = describer.hashes[nodes]
        order = np.argsort(hashes, kind="stable")  # All but in order already.
        part[:] = pair(describer.counts[nodes], describer.df[nodes])[order]
        return hashes[order]

    spans = ranges(len(describer.hashes), _NODES_PER_TASK)
    keys = sorted_keys(run.workers.map(keys_of, spans), len(describer.hashes), run.workers)
    starts = keys[_NODES_PER_TASK::_NODES_PER_TASK]
    parts = np.split(keys, np.searchsorted(keys, tagged(starts, np.zeros_like(starts))))
    add_keys(writer, "phrases", run.workers.map(look_up, parts), len(keys))
    for name, half in (("counts", first_of), ("df", second_of)):
        with writer.array(name, np.int32) as append:
            for part in parts:
                append(half(part.view(np.int64)))


def description_count(phrases: DataFile, sequence: Array, documents: int, settings: IndexSettings) -> int:
    """How often the phrases of a sequence's description occur in the index."""
    index = index_sequence(Ragged(sequence, np.array([0, len(sequence)])), documents, settings)
    describer = Describer(index, Run(1))
    nodes = np.flatnonzero(describer.counts)
    known, rows = find_keys(phrases, "phrases", describer.hashes[nodes])
    describer.counts[:] = 0
    describer.counts[nodes[known]], describer.df[nodes[known]] = phrases.take("counts", rows), phrases.take("df", rows)
    return int(describer.count_sums()[0])


def percentile_of(phrases: DataFile, count: int) -> float:
    counts = phrases.whole("description_counts")
    return float(np.round(100 * np.searchsorted(counts, count) / max(len(counts), 1), 4))
