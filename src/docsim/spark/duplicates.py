"""`duplicates` over partitions. The steps and their kernels are those of `docsim.shared`."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.citations.citation import CITED_FIELDS
from docsim.corpus.scanning import Corpus
from docsim.overlap.copies import MOST_COPIES, pair_documents, warn_of_huge_groups
from docsim.overlap.descriptions import Describer
from docsim.overlap.duplicates import COLUMNS, judge_pairs, pair_columns
from docsim.overlap.fingerprints import phrase_hashes
from docsim.overlap.matches import Matches, with_descriptions
from docsim.overlap.phrase_index import index_sequence
from docsim.overlap.runs import warn_of_stock
from docsim.overlap.texts import Texts
from docsim.runtime.arrays import how_many
from docsim.runtime.jit import Array
from docsim.runtime.numbering import Numbering
from docsim.runtime.workers import ranges
from docsim.settings import DuplicateSettings
from docsim.spark.documents import Documents, home_of
from docsim.spark.flow import Flow, Here, Mail, Step, by_partition, partition_of
from docsim.spark.links import Finish
from docsim.spark.pairing import Matched, match_partitions
from docsim.spark.texts import IS_QUERY, IS_TARGET, Bundle, distinct_texts

_PLACES_AT_ONCE = 1 << 20
_PAIRS_AT_ONCE = 2048
_MOST_FILTER_BYTES = 1 << 25


def pair_partitions(
    flow: Flow, documents: Documents, two_sided: bool, settings: DuplicateSettings, finish: Finish
) -> Any:
    """An RDD of what `finish` makes of each partition's pairs."""
    firsts, texts = documents.firsts, distinct_texts(flow, documents)
    matched = match_partitions(flow, texts, documents.partitions, settings)
    warn_of_stock(settings.stock_df, flow.run)
    with_terms = flow.run.counts["documents"]

    def describe(here: Here, own: Matched, mail: list[tuple[int, tuple[Array, ...]]]) -> tuple[Array, Matches, Array]:
        matches = _described(own, mail, with_terms, settings, here)
        owners = np.arange(own.texts.size).repeat(np.diff(own.texts.member_bounds))
        order = np.argsort(own.texts.members, kind="stable")
        members, targets = own.texts.members[order], own.texts.having(IS_TARGET)
        # One text may have come here twice, as the first end of a pair and as the second. Its documents lead to one.
        same = owners[order][np.searchsorted(members, own.texts.members[own.texts.member_bounds[:-1]])]
        is_new = np.diff(members, prepend=-1) > 0
        members, nothing = members[is_new], np.empty(0, np.int64)
        grouped = Texts(nothing, nothing, nothing, targets, owners[order][is_new])
        matches = replace(matches, ends=same[matches.ends])
        sides = members & IS_QUERY > 0, members & IS_TARGET > 0
        pairs, group_sizes = pair_documents(*sides, not two_sided, grouped, matches, here.run)
        here.report = how_many(targets[matches.ends[matches.are_copies, 0]] > MOST_COPIES), group_sizes.max(initial=0)
        named, positions = np.unique(members[pairs.ends] >> 2, return_inverse=True)
        return named, replace(pairs, ends=positions.reshape(-1, 2)), group_sizes

    def ask(_: Here, own: tuple[Array, ...]) -> Mail:
        return ((home, own[0][rows]) for home, rows in by_partition(home_of(firsts, own[0])))

    def cite(here: Here, corpus: Corpus, mail: list[tuple[int, Array]]) -> Mail:
        records = corpus.fields.take(CITED_FIELDS).append_column("id", corpus.catalogue.ids) if mail else None
        return ((source, records.take(asked - firsts[here.number])) for source, asked in mail if records)

    def rows(
        here: Here, own: tuple[Array, Matches, Array], mail: list[tuple[int, pa.Table]]
    ) -> Iterator[pa.RecordBatch]:
        if mail:
            records = pa.concat_tables(table for _, table in mail).combine_chunks()
            judged = judge_pairs(own[1], own[2], records.take, settings, here.run)
            for _, columns in pair_columns(judged, records["id"].combine_chunks(), settings):
                yield pa.record_batch(columns, schema=pa.schema(COLUMNS))

    paired = flow.keep(
        "descriptions", describe, matched, _count_phrases(flow, texts, matched, documents.partitions, settings)
    )
    huge, largest = np.array(flow.reports(paired)).T
    if largest.any():
        warn_of_huge_groups(max(int(huge.sum()), 1), int(largest.max()), flow.run)
    cited = flow.send(cite, documents.corpora, flow.send(ask, paired))
    return flow.results(lambda here, *inputs: finish(here, rows(here, *inputs)), paired, cited)


def _count_phrases(flow: Flow, texts: Step, matched: Step, count: int, settings: DuplicateSettings) -> Step:
    """Mail with the collection's counts for the phrases of each partition's matched texts.

    A filter of a fixed greatest size spares sending the counts of most other phrases.
    """
    size = min(1 << (4 * settings.window * sum(flow.reports(matched))).bit_length(), _MOST_FILTER_BYTES)

    def phrases_of(own: Bundle) -> Array:
        parts = [np.unique(phrase_hashes(piece[1], settings.window)[0]) for piece in own.pieces(_PLACES_AT_ONCE)]
        return np.unique(np.concatenate([np.empty(0, np.uint64), *parts]))

    def mark(_: Here, own: Matched) -> list[Array]:
        bits, hashes = np.zeros(size, np.uint8), phrases_of(own.texts)
        np.bitwise_or.at(bits, (hashes >> np.uint64(3)) % np.uint64(size), 1 << (hashes.astype(np.uint8) & 7))
        return [bits]

    with flow.waiting("descriptions"):
        wanted = flow.context.broadcast(flow.results(mark, matched).treeReduce(np.bitwise_or, 3))

    def tell(_: Here, own: Bundle) -> Mail:
        copies = np.diff(own.member_bounds)
        for first, sequence, bounds in own.pieces(_PLACES_AT_ONCE):
            hashes, places = phrase_hashes(sequence, settings.window, wanted.value)
            distinct = np.unique(hashes)
            owners = np.arange(first, first + len(bounds) - 1).repeat(np.diff(bounds))[places]
            keys = np.sort(Numbering(distinct).find(hashes).astype(np.int64) << 32 | owners)
            weights = copies[keys & 0xFFFFFFFF]
            counts, df = (
                np.bincount(keys >> 32, some, len(distinct))
                for some in (weights, weights * (np.diff(keys, prepend=-1) > 0))
            )
            for home, rows in by_partition(partition_of(distinct, count)):
                yield home, (distinct[rows], counts[rows].astype(np.int32), df[rows].astype(np.int32))

    def ask(_: Here, own: Matched) -> Mail:
        hashes = phrases_of(own.texts)
        return ((home, hashes[rows]) for home, rows in by_partition(partition_of(hashes, count)))

    def add_up(_: Here, asked: list[tuple[int, Array]], told: list[tuple[int, tuple[Array, ...]]]) -> Mail:
        distinct = np.unique(np.concatenate([np.empty(0, np.uint64), *(hashes for _, hashes in asked)]))
        numbering, (counts, df) = Numbering(distinct), np.zeros((2, len(distinct) + 1), np.int64)
        for _source, (hashes, some_counts, some_df) in told:
            numbers = numbering.find(hashes)
            counts[numbers] += some_counts
            df[numbers] += some_df
        for source, hashes in asked:
            numbers = numbering.find(hashes)
            numbers = numbers[counts[numbers] >= settings.min_count]
            yield source, (distinct[numbers], counts[numbers].clip(max=2**31 - 1), df[numbers])

    return flow.send(add_up, flow.send(ask, matched), flow.send(tell, texts))


def _described(
    own: Matched, mail: list[tuple[int, tuple[Array, ...]]], documents: int, settings: DuplicateSettings, here: Here
) -> Matches:
    hashes = np.concatenate([np.empty(0, np.uint64), *(told[0] for _, told in mail)])
    counts, df = (np.concatenate([*(told[at] for _, told in mail), [0]]) for at in (1, 2))
    important, parts = Numbering(hashes), [own.matches.take(slice(0, 0))]
    for start, stop in ranges(len(own.matches), _PAIRS_AT_ONCE):
        some = own.matches.take(slice(start, stop))
        used, positions = np.unique(some.ends, return_inverse=True)
        texts = own.texts.take(used)
        describer = Describer(index_sequence(texts.sequence, texts.bounds, documents, settings), here.run)
        numbers = np.where(describer.counts > 0, important.find(describer.hashes), -1)
        describer.counts[:], describer.df[:] = counts[numbers], df[numbers]
        some = with_descriptions(replace(some, ends=positions.reshape(-1, 2)), describer, settings.min_shared)
        parts.append(replace(some, ends=used[some.ends]))
    return Matches(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Matches)))
