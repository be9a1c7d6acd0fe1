"""The stored phrase index: each important phrase's counts, the stock text, and what they say of a new document."""

import numpy as np

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.lookup import add_keys, find_keys
from docsim.overlap.descriptions import Describer
from docsim.overlap.fingerprints import stock_table
from docsim.overlap.phrase_index import SHARED_RUN, PhraseIndex, index_sequence
from docsim.overlap.runs import stock_limit
from docsim.overlap.trie import LENGTH, TEXTS
from docsim.runtime import Array, Ragged, Run
from docsim.settings import IndexSettings

_RANGE_BITS = 6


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
        # One range of hashes at a time, which takes less memory and sorts within the cache.
        ranges = np.empty(len(is_stock), np.uint8)
        np.right_shift(describer.hashes, np.uint64(64 - _RANGE_BITS), out=ranges, casting="unsafe")
        ranges[describer.counts == 0] = 1 << _RANGE_BITS

        def in_order(number: int) -> Array:
            nodes = np.flatnonzero(ranges == number).astype(np.int32)
            return nodes[np.argsort(describer.hashes[nodes])]

        parts = list(run.workers.map(in_order, range(1 << _RANGE_BITS)))
        for name, values in (("counts", describer.counts), ("df", describer.df)):
            with writer.array(name, np.int32) as append:
                for part in run.workers.map(values.__getitem__, parts):
                    append(part)
        add_keys(writer, "phrases", run.workers.map(describer.hashes.__getitem__, parts), sum(map(len, parts)))
    return stock, int(describer.counts.sum(dtype=np.int64))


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
